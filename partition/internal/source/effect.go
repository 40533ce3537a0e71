package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// An effect is the side effects of some code and all that it calls: what it may read and change. Code that the
// analysis cannot see is assumed to do anything.
type effect struct {
	reads, writes map[*types.Var]bool // variables that outlive the code
	escapes       map[*types.Var]bool // globals that it may change other than by assignment
	loads, stores memoryKind

	external bool // it uses files, clocks or the like, or its result varies from run to run
	indirect bool // it calls a function value
	unknown  bool // it calls code that the analysis cannot read
}

// A memoryKind classifies what slices, pointers and maps refer to, for a simple alias analysis by type.
type memoryKind int

const (
	numbers memoryKind = 1 << iota
	references
	anything = numbers | references
)

func memoryOf(t types.Type) memoryKind {
	switch {
	case t == nil:
		return anything
	case isPlainValue(t):
		return numbers
	case isArray(t):
		return references
	}
	return anything
}

func newEffect() *effect {
	return &effect{reads: map[*types.Var]bool{}, writes: map[*types.Var]bool{}, escapes: map[*types.Var]bool{}}
}

func (e *effect) include(other *effect) {
	maps.Copy(e.reads, other.reads)
	maps.Copy(e.writes, other.writes)
	maps.Copy(e.escapes, other.escapes)
	e.loads, e.stores = e.loads|other.loads, e.stores|other.stores
	e.external, e.indirect, e.unknown = e.external || other.external, e.indirect || other.indirect, e.unknown || other.unknown
}

func (e *effect) callsUnknown() {
	e.unknown, e.external, e.loads, e.stores = true, true, anything, anything
}

// forget drops the variables that end with the code.
func (e *effect) forget(ends func(*types.Var) bool) {
	maps.DeleteFunc(e.reads, func(v *types.Var, _ bool) bool { return ends(v) })
	maps.DeleteFunc(e.writes, func(v *types.Var, _ bool) bool { return ends(v) })
}

func isGlobal(v *types.Var) bool { return v.Kind() == types.PackageVar }

// conflicts reports whether the order of a writer and some other code may matter.
func (p *Package) conflicts(writer, other *effect) bool {
	if writer.external && other.external || writer.stores&(other.loads|other.stores) != 0 {
		return true
	}
	for v := range other.reads {
		if writer.writes[v] || writer.stores != 0 && p.addressed(v) || writer.unknown && (isGlobal(v) || p.usage.swapped[v]) {
			return true
		}
	}
	return false
}

// addressed reports whether a variable may be reached other than by its name.
func (p *Package) addressed(v *types.Var) bool { return p.usage.escapes[v] || v.Pkg() != p.types }

// An analysis adds up the effect of some code.
type analysis struct {
	*Package
	*effect
	bindings    map[types.Object]*binding // which say what closures the parameters of inlined helpers are
	visited     map[ast.Node]bool
	initialised map[*types.Var]bool // globals whose first values have been visited
	summaries   bool                // it takes the effects of functions whole, which it cannot while they are being worked out
}

func (p *Package) newAnalysis(bindings map[types.Object]*binding) *analysis {
	return &analysis{Package: p, effect: newEffect(), bindings: bindings, visited: map[ast.Node]bool{}, initialised: map[*types.Var]bool{}}
}

// functionEffect returns what a call of a function does, apart from its arguments.
func (p *Package) functionEffect(f *types.Func) *effect {
	if f = f.Origin(); p.effects[f] == nil {
		a := p.newAnalysis(nil)
		a.function(f)
		a.forget(func(v *types.Var) bool { return !isGlobal(v) })
		s := f.Signature()
		if byValue := scalarSignature(s) && !s.Variadic() && s.TypeParams() == nil && s.RecvTypeParams() == nil; byValue && p.selfContained(a.effect) {
			a.loads, a.stores, a.indirect = 0, 0, false // all memory that it reaches is its own
		}
		p.effects[f] = a.effect
	}
	return p.effects[f]
}

// selfContained reports whether code uses nothing outside itself but globals without pointers, which it only reads.
func (p *Package) selfContained(e *effect) bool {
	for v := range e.reads {
		if !sendsAsScalar(v.Type()) || e.writes[v] || e.escapes[v] {
			return false
		}
	}
	return !e.external
}

// effectOf returns what evaluating an expression does.
func (t *translator) effectOf(e ast.Expr) *effect {
	a := t.newAnalysis(t.bindings)
	a.summaries = true
	a.code(e)
	for v := range a.reads {
		// Any other function value is one that the code names, so its effect is there already.
		if a.indirect && !isPlainValue(v.Type()) && !isArray(v.Type()) && a.closure(v) == nil {
			a.callsUnknown()
		}
	}
	return a.effect
}

// pure reports whether a function gives the same result on any rank and has no side effect. It registers the globals that it reads.
func (t *translator) pure(f *types.Func) bool {
	e := t.functionEffect(f)
	if !scalarSignature(f.Origin().Signature()) || !t.selfContained(e) {
		return false
	}
	for _, v := range sortedVariables(e.reads) {
		t.nonlocal[v] = true
		t.global(v)
	}
	return true
}

func sortedVariables(set map[*types.Var]bool) []*types.Var {
	return slices.SortedFunc(maps.Keys(set), func(a, b *types.Var) int {
		return strings.Compare(a.Pkg().Path()+"."+a.Name(), b.Pkg().Path()+"."+b.Name())
	})
}

func (a *analysis) code(root ast.Node) {
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			a.literal(n)
			return false
		case *ast.CallExpr:
			if a.formats(n) {
				for _, arg := range n.Args {
					a.code(arg)
				}
				return false
			}
			a.call(n)
		case *ast.Ident:
			a.name(n, stack)
		case *ast.AssignStmt:
			a.assign(n.Lhs...)
		case *ast.IncDecStmt:
			a.assign(n.X)
		case *ast.RangeStmt:
			a.rangeLoop(n)
		case *ast.GoStmt, *ast.SelectStmt, *ast.SendStmt, *ast.ChanType:
			a.external = true
		}
		a.operand(n)
		return true
	})
}

// operand adds what a node itself reads, if it is no call of a function.
func (a *analysis) operand(n ast.Node) {
	loads := false
	switch n := n.(type) {
	case *ast.Ident:
		if v, ok := a.info.Uses[n].(*types.Var); ok && !v.IsField() {
			a.reads[v] = true
			if a.addressed(v) {
				a.loads |= memoryOf(v.Type())
			}
		}
	case *ast.IndexExpr:
		_, inPlace := underlying(a.info, n.X).(*types.Array)
		loads = !inPlace
	case *ast.SelectorExpr:
		loads = a.info.Selections[n] != nil && a.info.Selections[n].Indirect()
	case *ast.StarExpr:
		loads = true
	case *ast.UnaryExpr:
		a.external = a.external || n.Op == token.ARROW
	case *ast.CallExpr: // such as string(bytes), or the length of a map
		name, _ := a.builtin(n)
		for _, arg := range n.Args {
			if typ := a.info.TypeOf(arg); a.isOperator(n) && name != "make" && memoryOf(typ) != numbers && (name == "" || !isArray(typ)) {
				a.loads = anything
			}
		}
	}
	if loads {
		a.loads |= memoryOf(a.info.TypeOf(n.(ast.Expr)))
	}
}

// isOperator reports whether a call is a conversion, or is of a built-in function that only gives a value.
func (p *Package) isOperator(call *ast.CallExpr) bool {
	name, _ := p.builtin(call)
	return p.info.Types[call.Fun].IsType() || slices.Contains([]string{"len", "cap", "min", "max", "real", "imag", "complex", "make", "new"}, name)
}

func (a *analysis) name(id *ast.Ident, stack []ast.Node) {
	switch o := a.info.Uses[id].(type) {
	case *types.Var:
		if closure := a.closure(o); closure != nil {
			a.literal(closure)
		} else if isGlobal(o) && (a.addressed(o) || !isPlainValue(o.Type())) && !a.onlyReads(id, stack) {
			a.escapes[o] = true
		}
		if initial := a.usage.initial[o]; isGlobal(o) && initial != nil && !a.initialised[o] && !isPlainValue(o.Type()) && !shareable(o.Type()) && !a.isHandle(o.Type()) {
			a.initialised[o] = true
			a.code(initial) // it may hold functions
		}
	case *types.Func:
		a.mention(o)
	case *types.Builtin, *types.TypeName:
		if o.Pkg() == types.Unsafe {
			a.callsUnknown()
		}
	}
}

// mention adds the effect of a function that the code may call.
func (a *analysis) mention(f *types.Func) {
	if a.summaries {
		a.include(a.functionEffect(f))
	} else {
		a.function(f.Origin())
	}
}

// closure returns the function literal that a variable always is, or nil.
func (a *analysis) closure(v *types.Var) *ast.FuncLit {
	if b := a.bindings[v]; b != nil && b.closure != nil {
		return b.closure
	}
	if literal, ok := a.usage.initial[v].(*ast.FuncLit); ok && a.usage.isImmutable(v) && !isGlobal(v) {
		return literal
	}
	return nil
}

func (a *analysis) literal(closure *ast.FuncLit) {
	if a.visited[closure] {
		return
	}
	a.visited[closure] = true
	inner := *a
	inner.effect = newEffect()
	inner.code(closure.Body)
	inner.forget(func(v *types.Var) bool { return closure.Pos() <= v.Pos() && v.Pos() < closure.End() })
	a.include(inner.effect)
}

func (a *analysis) function(f *types.Func) {
	d := a.functions[f]
	switch {
	case f.Pkg() != a.types:
		a.imported(f)
	case d == nil || d.Body == nil: // a method of an interface, or assembly
		a.callsUnknown()
	case !a.visited[d]:
		a.visited[d] = true
		if a.typeError(d) != nil {
			a.callsUnknown()
		}
		a.code(d.Body)
	}
	if receiver := f.Signature().Recv(); receiver != nil && types.IsInterface(receiver.Type()) {
		for method := range a.functions {
			if method.Name() == f.Name() && method.Signature().Recv() != nil {
				a.function(method)
			}
		}
	}
}

func (a *analysis) call(call *ast.CallExpr) {
	name, args := a.builtin(call)
	f, direct := a.callee(call).(*types.Func)
	switch {
	case a.isOperator(call), name == "panic", name == "recover":
	case name == "copy", name == "clear", name == "append", name == "delete":
		a.loads = anything
		if !a.isLocalSlice(args[0]) {
			a.stores |= elementMemory(a.info.TypeOf(args[0]))
		}
	case name != "":
		a.external = true
	case !direct:
		a.indirect = true
	case f.Pkg() != a.types:
		a.passArguments(f, call)
	}
}

// callee returns what a call names.
func (p *Package) callee(call *ast.CallExpr) types.Object {
	if s, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		return p.info.Uses[s.Sel]
	}
	return p.object(call.Fun)
}

func elementMemory(t types.Type) memoryKind {
	if t != nil {
		if s, ok := t.Underlying().(*types.Slice); ok {
			return memoryOf(s.Elem())
		}
	}
	return anything
}

// isLocalSlice reports whether an expression names a slice that a called function makes, and never reassigns.
func (a *analysis) isLocalSlice(e ast.Expr) bool {
	v, ok := a.object(e).(*types.Var)
	if !ok || !a.usage.isImmutable(v) || a.usage.swapped[v] || a.usage.initial[v] == nil {
		return false
	}
	name, _ := a.builtin(a.usage.initial[v])
	for called := range a.visited {
		if name == "make" && called.Pos() <= v.Pos() && v.Pos() < called.End() {
			return true
		}
	}
	return false
}

func (a *analysis) assign(targets ...ast.Expr) {
	for _, target := range targets {
		if target != nil {
			a.store(target, memoryOf(a.info.TypeOf(target)))
		}
	}
}

func (a *analysis) store(target ast.Expr, kind memoryKind) {
	switch e := ast.Unparen(target).(type) {
	case *ast.Ident:
		if v, ok := a.info.Uses[e].(*types.Var); ok {
			a.writes[v] = true
			if a.addressed(v) {
				a.stores |= kind
			}
		}
		return
	case *ast.SelectorExpr:
		if s := a.info.Selections[e]; s == nil {
			a.store(e.Sel, kind)
			return
		} else if !s.Indirect() {
			a.store(e.X, kind)
			return
		}
	case *ast.IndexExpr:
		if _, inPlace := underlying(a.info, e.X).(*types.Array); inPlace {
			a.store(e.X, kind)
			return
		} else if a.isLocalSlice(e.X) {
			return
		}
	}
	a.stores |= kind
}

func (a *analysis) rangeLoop(s *ast.RangeStmt) {
	a.assign(s.Key, s.Value)
	switch underlying(a.info, s.X).(type) {
	case *types.Basic, *types.Array:
	case *types.Slice, *types.Pointer:
		a.loads = anything
	case *types.Signature:
		a.indirect = true
	default: // a map has no order
		a.loads, a.external = anything, true
	}
}
