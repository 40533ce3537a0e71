package vector

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/lanes"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/partition/internal/source"
)

func rounding(direction uint64) func(*lanes.Graph, *lanes.Node) *lanes.Node {
	return func(g *lanes.Graph, x *lanes.Node) *lanes.Node { return g.Round(x, direction) }
}

// The functions of package math that have vector forms.
var (
	ofOne = map[string]func(*lanes.Graph, *lanes.Node) *lanes.Node{
		"Abs": (*lanes.Graph).Abs, "Sqrt": (*lanes.Graph).Sqrt,
		"Exp": (*lanes.Graph).Exp, "Log": (*lanes.Graph).Log, "Sin": (*lanes.Graph).Sin, "Cos": (*lanes.Graph).Cos,
		"Floor": rounding(lanes.Down), "Ceil": rounding(lanes.Up), "Trunc": rounding(lanes.ToZero), "RoundToEven": rounding(lanes.ToEven),
		"IsNaN": func(g *lanes.Graph, x *lanes.Node) *lanes.Node { return g.Not(g.Compare(lanes.Equal, x, x)) },
	}
	extremes = map[string]lanes.Op{"min": lanes.Min, "max": lanes.Max, "Min": lanes.MathMin, "Max": lanes.MathMax}
)

// isPure reports whether another package's function depends on its arguments alone, and cannot panic.
func isPure(f *types.Func) bool {
	switch f.Pkg().Path() {
	case "math", "math/cmplx":
		return true
	case "math/bits":
		return !strings.HasPrefix(f.Name(), "Div") && !strings.HasPrefix(f.Name(), "Rem")
	case source.Module + "/partition/spmd":
		return slices.Contains([]string{"Int", "Min", "Max", "FloorDiv", "If", "Len"}, f.Name())
	}
	return false
}

// callee returns what a call names, or nil.
func callee(info *types.Info, e *ast.CallExpr) types.Object {
	switch f := ast.Unparen(e.Fun).(type) {
	case *ast.Ident:
		return info.Uses[f]
	case *ast.SelectorExpr:
		return info.Uses[f.Sel]
	}
	return nil
}

// call returns the results of a call within an expression.
func (r *reader) call(e *ast.CallExpr) []value {
	defer func(floor int) { r.floor = floor }(r.floor)
	r.floor = r.depth + 1 // Go leaves open when the other operands are read
	return r.invoke(e)
}

func (r *reader) invoke(e *ast.CallExpr) []value {
	if r.Info.Types[e.Fun].IsType() {
		return []value{r.convert(r.value(e.Args[0]), r.typeOf(e), e)}
	}
	switch f := callee(r.Info, e).(type) {
	case *types.Builtin:
		return []value{r.builtin(f.Name(), e)}
	case *types.Func:
		if d := r.Declaration(f); d != nil && d.Body != nil && !f.Signature().Variadic() {
			return r.inline(e, f, d)
		} else if f.Pkg() != nil && f.Pkg() != r.Types && isPure(f) && f.Signature().Results().Len() == 1 {
			return []value{r.library(e, f)}
		}
	}
	r.refuse(e, "it calls %s", r.Quote(e.Fun))
	return nil
}

func (r *reader) builtin(name string, e *ast.CallExpr) value {
	if !slices.Contains([]string{"len", "min", "max", "real", "imag", "complex"}, name) {
		r.refuse(e, "it calls %s", name)
	}
	t, args := r.typeOf(e), r.values(e.Args)
	_, isSlice := args[0].typ.Underlying().(*types.Slice)
	switch text := r.texts(args...); {
	case name == "complex":
		return value{typ: t, parts: args}
	case (name == "real" || name == "imag") && args[0].parts != nil:
		return args[0].parts[strings.Count(name, "imag")]
	case text != nil && (isSlice || isScalar(args[0].typ)):
		return r.invariant(t, r.universal(name)+"("+strings.Join(text, ", ")+")")
	case extremes[name] == 0:
		r.refuse(e, "%s varies", r.Quote(e))
	}
	flip := func(n *lanes.Node) *lanes.Node {
		if is(t, types.IsUnsigned) && sizeOf(t) >= 4 {
			return r.Unsigned(n)
		}
		return n
	}
	n := flip(r.vector(args[0], e))
	for _, arg := range args[1:] {
		n = r.Apply(extremes[name], n, flip(r.vector(arg, e)))
	}
	return value{typ: t, node: flip(n)}
}

func (r *reader) library(e *ast.CallExpr, f *types.Func) value {
	t, args := r.typeOf(e), r.values(e.Args)
	if s, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr); ok {
		owner, _ := s.X.(*ast.Ident)
		if text := r.arguments(args); (text != nil || args == nil) && owner != nil && r.isNamedHere(owner) {
			r.names.use(owner)
			return r.invariant(t, owner.Name+"."+f.Name()+"("+strings.Join(text, ", ")+")")
		}
	}
	if f.FullName() == "math/cmplx.Conj" && args[0].parts != nil {
		return value{typ: t, parts: []value{args[0].parts[0], r.unary(token.SUB, args[0].parts[1], e)}}
	}
	x := func(i int) *lanes.Node { return r.vector(args[i], e) }
	switch name := f.Name(); {
	case f.Pkg().Path() != "math":
	case ofOne[name] != nil:
		return value{typ: t, node: ofOne[name](r.Graph, x(0))}
	case extremes[name] != 0:
		return value{typ: t, node: r.Apply(extremes[name], x(0), x(1))}
	case name == "Copysign":
		return value{typ: t, node: r.Copysign(x(0), x(1))}
	case name == "FMA":
		return value{typ: t, node: r.FMA(x(0), x(1), x(2))}
	}
	r.refuse(e, "%s has no vector form", r.Quote(e.Fun))
	return value{}
}

// isNamedHere reports whether a name, perhaps from another file, means the same at the loop.
func (r *reader) isNamedHere(id *ast.Ident) bool {
	here, there := r.visible(id.Name), r.Info.Uses[id]
	if a, ok := here.(*types.PkgName); ok {
		b, ok := there.(*types.PkgName)
		return ok && a.Imported() == b.Imported()
	}
	return here == there
}

// values returns those of a list, which may be one call with several results.
func (r *reader) values(list []ast.Expr) []value {
	if len(list) == 1 {
		call, isCall := ast.Unparen(list[0]).(*ast.CallExpr)
		if _, several := r.Info.TypeOf(list[0]).(*types.Tuple); several && isCall {
			return r.call(call)
		} else if several {
			r.refuse(list[0], "it has %s", r.Quote(list[0]))
		}
	}
	return lists.Map(list, r.value)
}

const maxDepth = 8

func (r *reader) inline(e *ast.CallExpr, f *types.Func, d *ast.FuncDecl) []value {
	signature := f.Signature()
	parameters := slices.Collect(signature.Params().Variables())
	var args []value
	if receiver := signature.Recv(); receiver != nil {
		parameters, args = slices.Insert(parameters, 0, receiver), []value{r.receiver(e, receiver.Type())}
	}
	if args = append(args, r.values(e.Args)...); r.depth == maxDepth || signature.TypeParams().Len() > 0 {
		r.refuse(e, "%s is recursive or generic", f.Name())
	}
	r.pin(d)
	locals, results := r.locals, r.results
	r.locals, r.results, r.depth = map[types.Object]place{}, nil, r.depth+1
	defer func() { r.locals, r.results, r.depth = locals, results, r.depth-1 }()
	for i, v := range parameters {
		r.declare(v, args[i], e)
	}
	for v := range signature.Results().Variables() {
		if !isSized(v.Type()) {
			r.refuse(e, "the type of %s is not known", r.Quote(e))
		}
		r.results = append(r.results, r.declare(v, r.zero(v.Type()), e))
	}
	if r.run(d.Body.List); r.state == nil {
		r.refuse(e, "%s never returns", r.Quote(e))
	}
	return lists.Map(r.results, func(p place) value { return r.read(p, e) })
}

func (r *reader) receiver(e *ast.CallExpr, t types.Type) value {
	s := ast.Unparen(e.Fun).(*ast.SelectorExpr)
	selection := r.Info.Selections[s]
	if selection.Kind() != types.MethodVal {
		r.refuse(e, "it calls %s", r.Quote(s))
	}
	path := selection.Index()
	p := r.selected(r.place(s.X), path[:len(path)-1], e)
	_, has := p.typ.Underlying().(*types.Pointer)
	switch _, wants := t.Underlying().(*types.Pointer); {
	case wants && !has:
		return value{typ: t, target: &p}
	case has && !wants:
		p = r.pointee(r.read(p, e), e)
	}
	return r.read(p, e)
}
