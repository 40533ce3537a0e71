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
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/partition/internal/poly"
)

// The limits lie far above any kernel that the analysis could finish.
const (
	maxStatements = 5000
	maxDepth      = 12 // of loops, and of calls that are inlined
)

// A translator makes one pass over a function.
type translator struct {
	remainders map[*affine.Symbol]ir.Subscript // while a flat index is split: the periodic parts that symbols stand for
	*Package
	limit   context.Context
	world   *poly.World
	program *ir.Program
	learned *learnedFacts

	bindings  map[types.Object]*binding
	arrays    map[*ir.Var]*arrayFacts
	inScope   []*ir.Var // arrays
	nonlocal  map[types.Object]bool
	globals   map[types.Object]*binding // and constants; attempt does not roll them back
	symbols   map[*affine.Symbol]symbolFacts
	invariant map[string]*affine.Symbol
	hoisted   map[*ast.CallExpr][]*binding
	inlinedAt map[*ast.CallExpr]int // by the clock
	rowMakes  map[ast.Stmt]bool     // they make the rows of an array
	inlining  []*ast.BlockStmt
	results   []*types.Var

	checks   []check // not yet emitted
	inSerial bool

	clock, statements int
	controlLoops      []controlLoop
	currentNest       *nestBuilder
}

// A translator gives up by a panic with one of these.
type (
	// unsupported says that some code must be translated in a more conservative way.
	unsupported ir.Note
	// whollySerial says that the whole function must run serially.
	whollySerial ir.Note
	// refused says that the function cannot even run serially.
	refused struct{ error }
	// restart says that the pass has learned a fact that affects earlier code.
	restart struct{}
)

func (t *translator) note(at ast.Node, format string, args ...any) ir.Note {
	return ir.Note{Line: t.line(at), Text: fmt.Sprintf(format, args...)}
}

func (t *translator) unsupported(at ast.Node, format string, args ...any) {
	panic(unsupported(t.note(at, format, args...)))
}

func (t *translator) whollySerial(at ast.Node, format string, args ...any) {
	panic(whollySerial(t.note(at, format, args...)))
}

// ambiguous gives up on a name or a call that may stand for more than one array.
func (t *translator) ambiguous(at ast.Node, what string) {
	t.whollySerial(at, "it is not clear what %s stands for here", what)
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

// attempt runs work, and rolls the translator back if the code is unsupported.
func (t *translator) attempt(work func()) *unsupported {
	p, saved := *t.program, *t
	saved.bindings, saved.hoisted, saved.rowMakes = maps.Clone(t.bindings), maps.Clone(t.hoisted), maps.Clone(t.rowMakes)
	var inner nestBuilder
	if t.currentNest != nil {
		inner = *t.currentNest
	}
	failure := catch[unsupported](work)
	if failure != nil {
		t.program.Notes, t.program.Assumptions, t.program.Limits, t.checks = p.Notes, p.Assumptions, p.Limits, saved.checks
		t.inScope, t.inlining, t.controlLoops, t.statements = saved.inScope, saved.inlining, saved.controlLoops, saved.statements
		t.bindings, t.hoisted, t.rowMakes = saved.bindings, saved.hoisted, saved.rowMakes
		if t.currentNest = saved.currentNest; t.currentNest != nil {
			*t.currentNest = inner
		}
	}
	return failure
}

// Translate returns a function of the file, and the package that its code belongs to.
func (p *Package) Translate(limit context.Context, w *poly.World, name string) (*ir.Program, *Package, error) {
	d, err := p.function(name)
	if err != nil {
		return nil, nil, err
	}
	if d.Recv == nil && !slices.ContainsFunc(inputs(p.signatureOf(d)), func(v *types.Var) bool { return p.packing(v.Type()) != ir.Plain }) {
		program, err := p.translate(limit, w, d)
		return program, p, err
	}
	plain, unpacked, failure := p.unpack(d)
	if failure == nil {
		copied, _ := plain.find("plain" + unpacked.Stem) // it has just been written
		program, err := plain.translate(limit, w, copied)
		if err == nil {
			err = program.Unpack(unpacked, p.constraint())
		}
		return program, plain, err
	}
	failure.Text = "the arrays within its arguments cannot be taken out: " + failure.Text
	if d.Recv != nil {
		return nil, nil, fmt.Errorf("%v: %s is a method, and %s; move its loops to a function that takes the slices", failure.Line, name, failure.Text)
	}
	program, err := p.translate(limit, w, d)
	if err != nil {
		return nil, nil, fmt.Errorf("%w (%v: %s)", err, failure.Line, failure.Text)
	}
	program.Notes = append(program.Notes, ir.Note(*failure))
	return program, p, nil
}

func (p *Package) translate(limit context.Context, w *poly.World, d *ast.FuncDecl) (program *ir.Program, err error) {
	learned := newLearnedFacts()
	pass := func(body func(*translator)) {
		t := p.newTranslator(limit, w, d, learned)
		t.signature(d)
		body(t)
		program = t.finish(d)
	}
	if r := catch[refused](func() {
		reason := catch[whollySerial](func() {
			for again := true; again; {
				again = catch[restart](func() { pass(func(t *translator) { t.body(d) }) }) != nil
			}
		})
		if reason != nil {
			learned = newLearnedFacts()
			pass(func(t *translator) { t.callOriginal(ir.Note(*reason)) })
		}
	}); r != nil {
		return nil, r.error
	}
	return program, nil
}

func (p *Package) newTranslator(limit context.Context, w *poly.World, d *ast.FuncDecl, learned *learnedFacts) *translator {
	program := &ir.Program{Package: p.types.Name(), Name: d.Name.Name, Line: p.line(d), Constraint: p.constraint(),
		Definitions: map[*affine.Symbol]ir.Definition{}, Imports: map[string]string{}, UsedNames: map[string]bool{d.Name.Name: true},
		Declared: func(name string) bool { return p.types.Scope().Lookup(name) != nil }}
	return &translator{Package: p, limit: limit, world: w, program: program, learned: learned,
		bindings: map[types.Object]*binding{}, arrays: map[*ir.Var]*arrayFacts{}, nonlocal: map[types.Object]bool{},
		symbols: map[*affine.Symbol]symbolFacts{}, invariant: map[string]*affine.Symbol{}, hoisted: map[*ast.CallExpr][]*binding{},
		globals: map[types.Object]*binding{}, inlinedAt: map[*ast.CallExpr]int{}, rowMakes: map[ast.Stmt]bool{}, inlining: []*ast.BlockStmt{d.Body}}
}

func (t *translator) signature(d *ast.FuncDecl) {
	s := t.info.Defs[d.Name].(*types.Func).Signature()
	for o := range s.Params().Variables() {
		t.program.Parameters = append(t.program.Parameters, t.parameter(o, d))
	}
	for _, v := range t.program.Parameters {
		if v.Kind == ir.Array {
			t.addLearnedAxes(v, d)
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
		t.program.Results = append(t.program.Results, v)
	}
}

func (t *translator) parameter(o *types.Var, d *ast.FuncDecl) *ir.Var {
	var v *ir.Var
	pointer, _ := o.Type().Underlying().(*types.Pointer)
	switch {
	case isArray(o.Type()) && t.usage.isImmutable(o):
		v = t.newArray(o, d)
		t.bindView(o, t.whole(v))
	case pointer != nil && isPointerFree(pointer.Elem()) && t.usage.isImmutable(o) && t.usage.selected[o] == len(t.usage.uses[o]) && t.usage.selected[o] > 0:
		v = t.declare(o, d)
		v.Kind, v.Nonlocal, t.nonlocal[o] = ir.Scalar, true, true
	default:
		v = t.declare(o, d)
	}
	v.Argument = true
	nameIfBlank(v, "unused")
	for _, e := range append(slices.Clone(v.Extents), symbolOf(v)) {
		if s := e.Symbol(); s != nil {
			t.symbols[s] = symbolFacts{stable: t.symbols[s].stable, atEntry: t.symbols[s].stable}
		}
	}
	if v.Kind == ir.OnRank0 && len(t.usage.uses[o]) > 0 && !t.isHandle(o.Type()) && t.mayChange(o, d.Body) {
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
		if id, ok := n.(*ast.Ident); ok && t.info.Uses[id] == o && !isPlainValue(o.Type()) {
			may = may || !t.onlyReads(id, stack)
		}
		return !may
	})
	return may
}

// onlyReads reports whether a mention of a variable yields only a length or a plain value, so that nothing can change through it.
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
		return isPlainValue(pair.At(0).Type())
	}
	return memoryOf(p.info.TypeOf(e)) == numbers
}

func (t *translator) body(d *ast.FuncDecl) {
	if at, reason := unsupportedStatement(d.Body); at != nil {
		t.whollySerial(at, "%s", reason)
	}
	if failure := catch[unsupported](func() {
		results := t.info.Defs[d.Name].(*types.Func).Signature().Results()
		t.program.Body = slices.Concat(t.namedResults(results, d), t.controlNodes(d.Body.List))
	}); failure != nil {
		panic(whollySerial(*failure))
	}
}

// callOriginal makes the program one serial call.
func (t *translator) callOriginal(reason ir.Note) {
	call := &ir.Serial{Line: reason.Line, Reason: "the whole function does, since " + reason.Text, Opaque: true, Arrays: t.inScope}
	done := &ir.Return{}
	var targets []ir.Code
	for _, result := range t.program.Results {
		v := *result
		v.Kind, v.ID = ir.OnRank0, t.tick()
		call.Declares = append(call.Declares, &v)
		targets = append(targets, writeOf(&v))
		done.Values = append(done.Values, readOf(&v))
	}
	if targets != nil {
		call.Code = slices.Concat(join(targets, ", "), ir.Text(" = "))
	}
	args := lists.Map(t.program.Parameters, readOf)
	call.Code = slices.Concat(call.Code, ir.Text(t.program.Name+"("), join(args, ", "), ir.Text(")"))
	t.program.Body, t.program.WhollySerial = []ir.Node{call, done}, true
}

// finish works out which arrays are read and which change, and what globals the function reaches.
func (t *translator) finish(d *ast.FuncDecl) *ir.Program {
	p, moved := t.program, false
	change := func(v *ir.Var) { v.Changed, moved = true, moved || v.Swappable }
	for _, n := range ir.Each[ir.Node](p.Body) {
		for _, a := range ir.CodeOf(n).Accesses() {
			if a.Write {
				change(a.Var)
			}
			a.Var.MayRead = a.Var.MayRead || a.Read && !a.KeepsOld
		}
		if s, ok := n.(*ir.Serial); ok && s.Opaque {
			for _, v := range s.Arrays {
				change(v)
				v.MayRead = true
			}
		}
		if m, ok := n.(*ir.Swap); ok && !m.Declares {
			moved = true
		}
	}
	for v := range t.arrays {
		v.Changed, v.MayRead = v.Changed || moved && v.Swappable, v.MayRead || v.Swappable
	}
	for o := range t.nonlocal {
		if v := t.lookup(o, d).variable; v.Nonlocal {
			p.Nonlocals = append(p.Nonlocals, v)
		}
	}
	slices.SortFunc(p.Nonlocals, func(a, b *ir.Var) int { return a.ID - b.ID })
	t.listGlobals(t.functionEffect(t.info.Defs[d.Name].(*types.Func)))
	return p
}

// listGlobals lists the globals that the function may change, that an argument may alias, or that a result may be.
func (t *translator) listGlobals(e *effect) {
	for _, o := range sortedVariables(e.reads) {
		changes := e.writes[o] || e.escapes[o] && !isError(o.Type())
		sent := isPointerFree(o.Type()) || isError(o.Type()) || types.TypeString(o.Type(), nil) == "time.Time"
		if t.isHandle(o.Type()) && !sent { // files and the like belong to rank 0
			continue
		}
		if changes || isError(o.Type()) || isPlainValue(o.Type()) && basicInfo(o.Type()) == 0 {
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
