package emit

import (
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

// names keeps the source's names where it can, and lets none hide another.
type names struct {
	taken     map[string]bool
	scope     []string // the names that will be free again
	imports   map[string]string
	variables map[*ir.Var]string
	handles   map[*ir.Var]string // of arrays
	symbols   map[*affine.Symbol]string
	templates map[*plan.Template]string
	places    map[plan.Layout]string

	spmd, runtime, team, rank string
}

// builtins are the names that the output uses without the source doing so.
var builtins = strings.Fields("min max len int error func true false nil new float32 float64 complex64 complex128 int32 int64 uint8 bool")

func newNames(p *plan.Plan) *names {
	n := &names{taken: maps.Clone(p.UsedNames), imports: maps.Clone(p.Imports), variables: map[*ir.Var]string{}, handles: map[*ir.Var]string{},
		symbols: map[*affine.Symbol]string{}, templates: map[*plan.Template]string{}, places: map[plan.Layout]string{}}
	for _, name := range slices.AppendSeq(slices.Clone(builtins), maps.Keys(p.Imports)) {
		n.taken[name] = true
	}
	n.taken[rankFunctionName(p)], n.taken[wholeFunctionName(p)] = true, true
	n.spmd, n.runtime = n.imported(p, "spmd", module+"/partition/spmd"), n.imported(p, "runtime", module+"/runtime")
	all := slices.Concat(p.Parameters, p.Constants)
	for _, node := range ir.Each[ir.Node](p.Body) {
		switch node := node.(type) {
		case *ir.Make:
			all = append(all, node.Array)
		case *ir.Swap:
			all = append(all, node.To...)
		}
		for _, piece := range slices.Concat(ir.CodeOf(node), p.SymbolCode(node)).Pieces() {
			if piece.Access != nil {
				all = append(all, piece.Access.Var)
			}
		}
	}
	for _, v := range all {
		if n.variables[v] == "" && !v.Global {
			n.variables[v] = n.fresh(v.Name)
		}
	}
	for _, v := range all {
		if v.Kind == ir.Array && n.handles[v] == "" {
			n.handles[v] = n.fresh(n.variables[v] + "Array")
		}
	}
	n.team, n.rank = n.fresh("team"), n.fresh("rank")
	return n
}

func (n *names) imported(p *plan.Plan, name, path string) string {
	for name = n.fresh(name); p.Declared(name); {
		name = n.fresh(name)
	}
	n.imports[name] = path
	return name
}

func (n *names) fresh(base string) string {
	name := base
	for i := 2; n.taken[name] || token.IsKeyword(name); i++ {
		name = base + strconv.Itoa(i)
	}
	n.taken[name], n.scope = true, append(n.scope, name)
	return name
}

// scoped returns a function that frees the names made from now on.
func (n *names) scoped() (end func()) {
	mark := len(n.scope)
	return func() {
		for _, name := range n.scope[mark:] {
			delete(n.taken, name)
		}
		n.scope = n.scope[:mark]
	}
}

func (n *names) name(v *ir.Var) string {
	if v.Global {
		return v.Name
	}
	return n.variables[v]
}

// Names returns the functions that the output declares: the drop-in, the one on distributed arrays, their common part, and the drop-in's on few ranks.
func Names(p *ir.Program) []string {
	names := []string{p.Name + "Parallel", p.Title() + "Distributed", "shareOf" + p.Title(), "wholeOf" + p.Title()}
	if u := p.Unpacked; u != nil && !u.IsMethod {
		return append(names, u.Name+"Parallel")
	}
	return names
}

func rankFunctionName(p *plan.Plan) string  { return Names(p.Program)[2] }
func wholeFunctionName(p *plan.Plan) string { return Names(p.Program)[3] }

// placeName returns a variable name for a layout.
func placeName(f plan.Layout, axes int) string {
	switch {
	case f.Skewed:
		return "diagonals"
	case axes == 3:
		return "planes"
	case f.Axis() == 1:
		return "columns"
	case axes == 2:
		return "rows"
	}
	return "elements"
}
