package emit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

// rankFunction writes the function that each rank runs.
func (e *emitter) rankFunction(name, does string) {
	defer e.scoped()()
	e.comment("%s %s %s.", name, does, e.Name)
	e.line("func %s(%s) (%s) {", name, e.parameters(e.rank+" *"+e.spmd+".Rank", func(v *ir.Var) (string, string) {
		return e.handles[v], e.handleType(v)
	}), list(e.Results, func(v *ir.Var) string { return v.Type }))
	for _, c := range e.Constants {
		e.line("const %s%s", e.name(c), e.code(c.Value))
	}
	e.declarePlaces()
	for _, v := range e.Parameters {
		e.align(v)
	}
	e.steps(e.Steps)
	if len(e.Results) > 0 && !e.terminates(e.Body) {
		e.line(`panic("unreachable")`)
	}
	e.line("}\n")
}

// terminates reports whether Go sees that control never passes the end of some nodes.
func (e *emitter) terminates(nodes []ir.Node) bool {
	if len(nodes) == 0 {
		return false
	}
	switch n := nodes[len(nodes)-1].(type) {
	case *ir.Return:
		return true
	case *ir.If:
		return e.terminates(n.Then) && e.terminates(n.Else)
	case *ir.Replicated:
		return strings.HasPrefix(e.code(n.Code), "panic(")
	case *ir.For:
		return n.Endless
	}
	return false
}

func (e *emitter) handleType(v *ir.Var) string {
	return fmt.Sprintf("*%s.%s[%s]", e.spmd, []string{"Vector", "Matrix", "Cube"}[v.Axes-1], v.Element)
}

// typeArguments returns those of the functions that make an array.
func typeArguments(v *ir.Var) string {
	return "[" + v.Element + ", " + strings.Repeat("[]", v.Axes) + v.Element + "]"
}

func (e *emitter) declarePlaces() {
	for _, ph := range e.Phases {
		if t := ph.Template; t != nil && e.templates[t] == "" {
			e.templates[t] = e.fresh("template")
			if t.Grid {
				e.line("%s := %s.Grid(%d)", e.templates[t], e.rank, t.Reach)
			} else {
				e.line("%s := %s.%s()", e.templates[t], e.rank, t.Format())
			}
		}
	}
	e.places[plan.Layout{}] = e.spmd + ".Whole"
	for _, axes := range []int{3, 2, 1} {
		for _, place := range e.Layouts {
			f := place.Layout
			if e.places[f] != "" || place.Array.Axes != axes {
				continue
			}
			value := fmt.Sprintf("%s.Axis(%d)", e.templates[f.Template], f.Axis())
			if f.Skewed {
				value = fmt.Sprintf("%s.Skew(%s)", e.templates[f.Template], list(f.Direction[:axes], strconv.Itoa))
			}
			if f.Stride != 1 || f.Offset != 0 {
				value += fmt.Sprintf(".Scaled(%d, %d)", f.Stride, f.Offset)
			}
			e.places[f] = e.fresh(placeName(f, axes))
			e.line("%s := %s", e.places[f], value)
		}
	}
}

// align has the templates span an array, and reports whether any phase uses it.
func (e *emitter) align(v *ir.Var) (used bool) {
	var places []string
	for _, place := range e.Layouts {
		used = used || place.Array == v
		if place.Array == v && place.Layout.Template != nil {
			places = append(places, e.places[place.Layout])
		}
	}
	if places != nil {
		e.line("%s.Align(%s)", e.handles[v], strings.Join(places, ", "))
	}
	return used
}

func (e *emitter) steps(steps []plan.Step) {
	for _, s := range steps {
		switch s := s.(type) {
		case *plan.Control:
			e.control(s)
		case *plan.Phase:
			e.phase(s)
		case *plan.Loop:
			end := e.scoped()
			e.symbols[s.Iterator] = e.fresh(s.Iterator.Name)
			e.loopHeader(s.Iterator, s.First, s.End, s.Step)
			e.loopBody(s.Body, s.Tiled, false)
			end()
		}
	}
}

// loopBody closes a loop that all ranks follow.
func (e *emitter) loopBody(body []plan.Step, tiled, endless bool) {
	outer := e.inTile
	e.inTile = outer || tiled
	e.steps(body)
	e.line("}")
	if e.inTile = outer; tiled && !endless {
		e.line("%s.Flush()", e.rank)
	}
}

// branch writes one side of an if statement, which ends a tile if it uses the arrays.
func (e *emitter) branch(h *plan.Control, steps []plan.Step) {
	outer := e.inTile
	if e.inTile = false; outer && (&plan.Control{Node: h.Node, Body: steps}).UsesArrays() {
		e.line("%s.Flush()", e.rank)
	}
	e.steps(steps)
	e.inTile = outer
}

// loopHeader opens a loop that stops just before an end.
func (e *emitter) loopHeader(iterator *affine.Symbol, first, end affine.Expr, step int) {
	i := e.symbols[iterator]
	test, sign := i+" < "+e.expr(end), "+"
	if step < 0 {
		test, sign, step = i+" >= "+e.expr(end.Shift(1)), "-", -step
	}
	next := fmt.Sprintf(" %s= %d", sign, step)
	if step == 1 {
		next = sign + sign
	}
	e.line("for %s := %s; %s; %s%s {", i, e.expr(first), test, i, next)
}

// declare writes the variables that the output mentions.
func (e *emitter) declare(vars []*ir.Var) {
	for _, v := range vars {
		if e.name(v) != "" {
			e.line("var %s %s", e.name(v), v.Type)
			e.markUsed(v)
		}
	}
}

// markUsed writes a use of the variables that nothing reads, which Go would refuse.
func (e *emitter) markUsed(vars ...*ir.Var) {
	for _, v := range vars {
		if !e.wasRead[v] && v.Kind != ir.Array {
			e.line("_ = %s", e.name(v))
		}
	}
}

func (e *emitter) handlesOf(arrays []*ir.Var) string {
	return list(arrays, func(v *ir.Var) string { return e.handles[v] })
}

func (e *emitter) control(h *plan.Control) {
	switch n := h.Node.(type) {
	case *ir.Nest:
		e.declare(n.Declares)
		e.steps(h.Body)
	case *ir.Declare:
		e.declare(n.Vars)
	case *ir.Replicated:
		e.replicated(n)
	case *ir.Require:
		e.line("%s.Require(%s, %q)", e.rank, e.code(n.Cond), n.Message)
	case *ir.Serial:
		e.serial(n)
	case *ir.Return:
		e.returnStatement(n)
	case *ir.For:
		e.line("for %s {", e.code(n.Header))
		for _, a := range n.Header.Accesses() {
			if a.Write && !a.Var.Global {
				e.markUsed(a.Var)
			}
		}
		e.loopBody(h.Body, h.Tiled, n.Endless)
	case *ir.If:
		e.line("if %s {", e.code(n.Cond))
		e.branch(h, h.Body)
		if len(h.Else) > 0 {
			e.line("} else {")
			e.branch(h, h.Else)
		}
		e.line("}")
	case *ir.Make:
		e.line("%s := %s.New%s(%s, %q, %s)", e.handles[n.Array], e.spmd, typeArguments(n.Array), e.rank, n.Array.Name, list(n.Shape, e.expr))
		e.alignNew(n.Array)
	case *ir.Free:
		e.line("%s.Free()", e.handles[n.Array])
	case *ir.Swap:
		if n.Declares {
			e.line("%s := %s", e.handlesOf(n.To), e.handlesOf(n.From))
			e.alignNew(n.To[0])
		} else {
			e.line("%s = %s", e.handlesOf(n.To), e.handlesOf(n.From))
		}
	}
}

func (e *emitter) alignNew(v *ir.Var) {
	if !e.align(v) {
		e.line("_ = %s", e.handles[v])
	}
}

func (e *emitter) replicated(n *ir.Replicated) {
	text := e.code(n.Code)
	if !n.Short {
		e.declare(n.Declares)
		e.line("%s", text)
		return
	}
	e.line("%s", strings.Replace(text, " = ", " := ", 1))
	e.markUsed(n.Declares...)
}

func (e *emitter) share(vars ...*ir.Var) {
	for _, v := range vars {
		e.line("%s.Share(%s, &%s)", e.spmd, e.rank, e.access(&ir.Access{Var: v, Read: true}))
	}
}

// finish brings the arguments up to date before a slice that may overlap them is shared.
func (e *emitter) finish() { e.line("%s.Finish()", e.rank) }

func (e *emitter) serial(n *ir.Serial) {
	defer e.scoped()()
	e.paragraph()
	e.comment("Line %d runs on rank 0: %s.", n.Line.Number, n.Reason)
	e.declare(n.Declares)
	e.slices = map[*ir.Var]string{}
	if len(n.Arrays) > 0 {
		e.line("{")
	}
	for _, v := range n.Arrays {
		call := fmt.Sprintf("%s.%s(%s.First)", e.handles[v], accessMethod(n.Writes(v)), e.spmd)
		mentioned := slices.ContainsFunc(n.Code.Accesses(), func(a *ir.Access) bool { return a.Var == v })
		if v.Flat || !mentioned {
			e.line("%s", call)
			call = e.handles[v] + ".Flat()"
		}
		if !strings.HasPrefix(v.Type, "[]") {
			call = v.Type + "(" + call + ")"
		}
		if mentioned {
			e.slices[v] = e.name(v)
			e.line("%s := %s", e.name(v), call)
		}
	}
	method := "Serial"
	if n.Opaque {
		method = "Opaque"
	}
	e.line("%s.%s(%q, func() {\n%s\n})", e.rank, method, n.Line.String(), e.code(n.Code))
	e.slices = nil
	if len(n.Arrays) > 0 {
		e.line("}")
	}
	changed := slices.Clone(e.Nonlocals) // a pointer, or a method that the library calls, can reach any of them
	for _, a := range n.Code.Accesses() {
		if v := a.Var; a.Write && v.Kind == ir.Scalar && !v.Global && !slices.Contains(changed, v) {
			changed = append(changed, v)
		}
	}
	e.share(changed...)
}

func (e *emitter) returnStatement(n *ir.Return) {
	values := make([]string, len(n.Values))
	for i, code := range n.Values {
		switch a := code[0].Access; {
		case a != nil && a.Var.Flat:
			values[i] = e.handles[a.Var] + ".FlatResult()"
		case a != nil && a.Var.Kind == ir.Array:
			values[i] = e.handles[a.Var] + ".Result()"
		case a != nil && a.Var.Kind == ir.OnRank0:
			e.finish()
			e.share(a.Var)
			fallthrough
		default:
			values[i] = e.code(code)
		}
	}
	e.line("return %s", strings.Join(values, ", "))
}
