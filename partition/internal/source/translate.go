package source

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/poly"
)

// The limits lie far above any kernel that the analysis could finish.
const (
	maxStatements = 5000
	maxDepth      = 12 // of loops, and of calls that are inlined
)

// A translator makes one pass over a function.
type translator struct {
	*Package
	limit   context.Context
	world   *poly.World
	program *ir.Program
	lessons *lessons

	bindings  map[types.Object]*binding
	arrays    map[*ir.Var]*arrayFacts
	inScope   []*ir.Var // arrays
	ambient   map[types.Object]bool
	permanent map[types.Object]*binding // globals and constants, which no failed attempt takes back
	symbols   map[*affine.Symbol]symbolFacts
	invariant map[string]*affine.Symbol
	hoisted   map[*ast.CallExpr][]*binding
	inlinedAt map[*ast.CallExpr]int // by the clock
	absorbed  map[ast.Stmt]bool     // they make the rows of an array
	inlining  []*ast.BlockStmt
	results   []*types.Var

	checks   []check // that have no place yet
	inSerial bool

	clock, statements int
	hostLoops         []hostLoop
	region            *region
}

// A translator gives up by a panic with one of these.
type (
	// unsupported says that some code must be taken in a cruder way.
	unsupported ir.Note
	// inseparable says that the whole function must run serially.
	inseparable ir.Note
	// refused says that not even that would do.
	refused struct{ error }
	// restart says that the pass has learnt something that holds for code before.
	restart struct{}
)

func (t *translator) note(at ast.Node, format string, args ...any) ir.Note {
	return ir.Note{Line: t.line(at), Text: fmt.Sprintf(format, args...)}
}

func (t *translator) unsupported(at ast.Node, format string, args ...any) {
	panic(unsupported(t.note(at, format, args...)))
}

func (t *translator) inseparable(at ast.Node, format string, args ...any) {
	panic(inseparable(t.note(at, format, args...)))
}

func (t *translator) refuse(at ast.Node, format string, args ...any) {
	panic(refused{fmt.Errorf("%v: %s", t.fset.Position(at.Pos()), fmt.Sprintf(format, args...))})
}

// catch runs work, and returns a panic of one type.
func catch[P any](work func()) (caught *P) {
	defer func() {
		if p := recover(); p != nil {
			ours, ok := p.(P)
			if !ok {
				panic(p)
			}
			caught = &ours
		}
	}()
	work()
	return nil
}

// attempt runs work, and undoes its effect on the program if the code is unsupported.
func (t *translator) attempt(work func()) *unsupported {
	p, saved := *t.program, *t
	saved.bindings, saved.hoisted, saved.absorbed = maps.Clone(t.bindings), maps.Clone(t.hoisted), maps.Clone(t.absorbed)
	var inner region
	if t.region != nil {
		inner = *t.region
	}
	failure := catch[unsupported](work)
	if failure != nil {
		t.program.Notes, t.program.Assumptions, t.program.Limits, t.checks = p.Notes, p.Assumptions, p.Limits, saved.checks
		t.inScope, t.inlining, t.hostLoops, t.statements = saved.inScope, saved.inlining, saved.hostLoops, saved.statements
		t.bindings, t.hoisted, t.absorbed = saved.bindings, saved.hoisted, saved.absorbed
		if t.region = saved.region; t.region != nil {
			*t.region = inner
		}
	}
	return failure
}

// Translate returns a function of the file.
func (p *Package) Translate(limit context.Context, w *poly.World, name string) (program *ir.Program, err error) {
	d, err := p.function(name)
	if err != nil {
		return nil, err
	}
	learnt := newLessons()
	pass := func(body func(*translator)) {
		t := p.newTranslator(limit, w, d, learnt)
		t.signature(d)
		body(t)
		program = t.finish(d)
	}
	if r := catch[refused](func() {
		reason := catch[inseparable](func() {
			for catch[restart](func() { pass(func(t *translator) { t.body(d) }) }) != nil {
			}
		})
		if reason != nil {
			learnt = newLessons()
			pass(func(t *translator) { t.callOriginal(ir.Note(*reason)) })
		}
	}); r != nil {
		return nil, r.error
	}
	return program, nil
}

func (p *Package) newTranslator(limit context.Context, w *poly.World, d *ast.FuncDecl, learnt *lessons) *translator {
	program := &ir.Program{Package: p.types.Name(), Name: d.Name.Name, Line: p.line(d), Constraint: p.constraint(),
		Meanings: map[*affine.Symbol]ir.Meaning{}, Imports: map[string]string{}, Free: map[string]bool{d.Name.Name: true},
		Declared: func(name string) bool { return p.types.Scope().Lookup(name) != nil }}
	return &translator{Package: p, limit: limit, world: w, program: program, lessons: learnt,
		bindings: map[types.Object]*binding{}, arrays: map[*ir.Var]*arrayFacts{}, ambient: map[types.Object]bool{},
		symbols: map[*affine.Symbol]symbolFacts{}, invariant: map[string]*affine.Symbol{}, hoisted: map[*ast.CallExpr][]*binding{},
		permanent: map[types.Object]*binding{}, inlinedAt: map[*ast.CallExpr]int{}, absorbed: map[ast.Stmt]bool{}, inlining: []*ast.BlockStmt{d.Body}}
}

func (t *translator) signature(d *ast.FuncDecl) {
	s := t.info.Defs[d.Name].(*types.Func).Signature()
	for o := range s.Params().Variables() {
		t.program.Parameters = append(t.program.Parameters, t.parameter(o, d))
	}
	for _, v := range t.program.Parameters {
		if v.Kind == ir.Array {
			t.flatten(v, d)
		}
	}
	for o := range s.Results().Variables() {
		if !shareable(o.Type()) && !isError(o.Type()) {
			t.refuse(d.Type.Results, "a result of type %s cannot be sent to all ranks; return numbers, strings, errors or slices of numbers", t.typeText(o.Type()))
		}
		v := t.newVar("result", o.Type(), d)
		if o.Name() != "" && o.Name() != "_" {
			v.Name = o.Name()
		}
		v.Axes, _ = arrayType(o.Type())
		t.program.Results = append(t.program.Results, v)
	}
}

func (t *translator) parameter(o *types.Var, d *ast.FuncDecl) *ir.Var {
	var v *ir.Var
	pointer, _ := o.Type().Underlying().(*types.Pointer)
	switch {
	case isArray(o.Type()) && t.usage.fixed(o):
		v = t.newArray(o, d)
		t.bindView(o, t.whole(v))
	case pointer != nil && plain(pointer.Elem(), false) && t.usage.fixed(o) && t.usage.selected[o] == len(t.usage.uses[o]) && t.usage.selected[o] > 0:
		v = t.declare(o, d)
		v.Kind, v.Ambient, t.ambient[o] = ir.Scalar, true, true
	default:
		v = t.declare(o, d)
	}
	if v.Argument = true; v.Name == "" || v.Name == "_" {
		v.Name = "unused"
	}
	for _, e := range append(slices.Clone(v.Extents), symbolOf(v)) {
		if s := e.Symbol(); s != nil {
			t.symbols[s] = symbolFacts{stable: t.symbols[s].stable, atEntry: t.symbols[s].stable}
		}
	}
	if v.Kind == ir.Foreign && len(t.usage.uses[o]) > 0 && !t.handle(o.Type()) && t.mayChange(o, d.Body) {
		if !shareable(o.Type()) {
			t.refuse(d.Type.Params, "%s may be changed, and a %s cannot be sent to all ranks afterwards; pass its slices of numbers instead", o.Name(), v.Type)
		}
		t.program.Shared = append(t.program.Shared, v)
		if !sendsAsScalar(o.Type().Underlying().(interface{ Elem() types.Type }).Elem()) { // its pointers or rows may be moved
			v.Changed, t.program.Globals = true, append(t.program.Globals, v)
		}
	}
	return v
}

func symbolOf(v *ir.Var) affine.Expr {
	if v.Symbol == nil {
		return affine.Expr{}
	}
	return affine.Of(v.Symbol)
}

// mayChange reports whether a body may change data that the caller sees through a parameter.
func (t *translator) mayChange(o types.Object, body *ast.BlockStmt) (may bool) {
	switch o.Type().Underlying().(type) {
	case *types.Signature, *types.Interface, *types.Chan:
		return false
	}
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && t.info.Uses[id] == o && !plain(o.Type(), true) {
			may = may || !t.onlyReads(id, stack)
		}
		return !may
	})
	return may
}

// onlyReads reports whether a mention of a variable leads to no more than a length or a plain value.
func (p *Package) onlyReads(e ast.Expr, stack []ast.Node) bool {
	for _, outer := range slices.Backward(stack) {
		switch outer := outer.(type) {
		case *ast.ParenExpr, *ast.StarExpr:
			e = outer.(ast.Expr)
			continue
		case *ast.IndexExpr:
			if outer.X == e {
				e = outer
				continue
			}
		case *ast.SelectorExpr:
			if s := p.info.Selections[outer]; s == nil || s.Kind() != types.FieldVal {
				return false
			}
			e = outer
			continue
		case *ast.CallExpr:
			if name, _ := p.builtin(outer); name == "len" {
				return true
			}
		case *ast.RangeStmt:
			return outer.X == e && (outer.Value == nil || p.object(outer.Value) == nil || memoryOf(p.info.TypeOf(outer.Value)) == numbers)
		case *ast.AssignStmt:
			if slices.Contains(outer.Lhs, e) {
				return false
			}
		case *ast.IncDecStmt, *ast.SliceExpr:
			return false
		case *ast.UnaryExpr:
			if outer.Op == token.AND {
				return false
			}
		}
		break
	}
	if pair, ok := p.info.TypeOf(e).(*types.Tuple); ok { // v, ok := m[k]
		return plain(pair.At(0).Type(), true)
	}
	return memoryOf(p.info.TypeOf(e)) == numbers
}

func (t *translator) body(d *ast.FuncDecl) {
	if at, reason := structure(d.Body); at != nil {
		t.inseparable(at, "%s", reason)
	}
	if failure := catch[unsupported](func() {
		results := t.info.Defs[d.Name].(*types.Func).Signature().Results()
		t.program.Body = slices.Concat(t.namedResults(results, d), t.hostBlock(d.Body.List))
	}); failure != nil {
		panic(inseparable(*failure))
	}
}

// callOriginal makes the program one serial call.
func (t *translator) callOriginal(reason ir.Note) {
	call := &ir.Serial{Line: reason.Line, Reason: "the whole function does, since " + reason.Text, Opaque: true, Arrays: t.inScope}
	done := &ir.Return{}
	for i, result := range t.program.Results {
		v := *result
		v.Kind, v.Axes, v.ID = ir.Foreign, 0, t.tick()
		call.Declares = append(call.Declares, &v)
		call.Code = append(call.Code, mention(&v, true), ir.Piece{Text: map[bool]string{false: ", ", true: " = "}[i == len(t.program.Results)-1]})
		done.Values = append(done.Values, ir.Code{mention(&v, false)})
	}
	var args []ir.Code
	for _, v := range t.program.Parameters {
		args = append(args, ir.Code{mention(v, false)})
	}
	call.Code = slices.Concat(call.Code, ir.Text(t.program.Name+"("), join(args, ", "), ir.Text(")"))
	t.program.Body, t.program.Inseparable = []ir.Node{call, done}, true
}

// finish works out which arrays are read and which change, and what globals the function reaches.
func (t *translator) finish(d *ast.FuncDecl) *ir.Program {
	p, moved := t.program, false
	change := func(v *ir.Var) { v.Changed, moved = true, moved || v.Movable }
	for n := range ir.All(p.Body) {
		for _, a := range slices.Concat(ir.CodeOf(n)...).Accesses() {
			if a.Write {
				change(a.Var)
			}
			a.Var.Needed = a.Var.Needed || a.Read && !a.Blind
		}
		if s, ok := n.(*ir.Serial); ok && s.Opaque {
			for _, v := range s.Arrays {
				change(v)
				v.Needed = true
			}
		}
		if m, ok := n.(*ir.Move); ok && !m.Declares {
			moved = true
		}
	}
	for v := range t.arrays {
		v.Changed, v.Needed = v.Changed || moved && v.Movable, v.Needed || v.Movable
	}
	for o := range t.ambient {
		if v := t.lookup(o, d).variable; v.Ambient {
			p.Ambient = append(p.Ambient, v)
		}
	}
	slices.SortFunc(p.Ambient, func(a, b *ir.Var) int { return a.ID - b.ID })
	t.listGlobals(t.functionEffect(t.info.Defs[d.Name].(*types.Func)))
	return p
}

// listGlobals enters the globals that the function may change, that an argument may be a part of, or that a result may be.
func (t *translator) listGlobals(e *effect) {
	for _, o := range sortedVariables(e.reads) {
		changes := e.writes[o] || e.lent[o] && !isError(o.Type())
		sent := plain(o.Type(), false) || isError(o.Type()) || types.TypeString(o.Type(), nil) == "time.Time"
		if t.handle(o.Type()) && !sent { // files and the like belong to rank 0
			continue
		}
		if changes || isError(o.Type()) || plain(o.Type(), true) && basicInfo(o.Type()) == 0 {
			v := t.global(o)
			v.Changed, t.program.Globals = changes, append(t.program.Globals, v)
		}
	}
}

// packageName returns the name under which the output imports a package.
func (t *translator) packageName(p *types.Package) string {
	if p == t.types {
		return ""
	}
	name := p.Name()
	for n := 2; t.program.Imports[name] != p.Path(); n++ {
		if t.program.Imports[name] == "" && !t.program.Declared(name) {
			t.program.Imports[name] = p.Path()
		} else {
			name = p.Name() + strconv.Itoa(n)
		}
	}
	return name
}
