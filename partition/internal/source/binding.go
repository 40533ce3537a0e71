package source

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A binding is what a name stands for. An int may have both a variable and a value.
type binding struct {
	variable *ir.Var
	value    *affine.Expr
	view     *view
	closure  *ast.FuncLit
	periodic *ir.Periodic // of an int that a nest declares, and never assigns

	made, used int  // by the translator's clock
	stale      bool // the view's array or row has since been swapped for another
}

// symbolFacts say where a parameter's value is invariant.
type symbolFacts struct {
	stable  bool // it is invariant wherever it is in scope
	atEntry bool // and is known on entry to the function
}

// tick advances the clock, which orders definitions, uses and the starts of loops.
func (t *translator) tick() int {
	t.clock++
	return t.clock
}

var word = regexp.MustCompile(`[\pL_][\pL\d_]*`)

func (t *translator) typeText(typ types.Type) string {
	text := types.TypeString(types.Default(typ), t.packageName)
	for _, name := range word.FindAllString(text, -1) {
		t.program.UsedNames[name] = true
	}
	return text
}

func (t *translator) newVar(name string, typ types.Type, at ast.Node) *ir.Var {
	v := &ir.Var{ID: t.tick(), Name: name, Type: t.typeText(typ), Line: t.line(at), Basic: basicInfo(typ)}
	if !sendsAsScalar(typ) {
		v.Kind = ir.OnRank0
	}
	if isInt(typ) {
		v.Symbol = t.world.Parameter(name)
		t.program.Definitions[v.Symbol] = ir.Definition{Code: readOf(v)}
	}
	return v
}

// declare makes a variable for an object that is no distributed array.
func (t *translator) declare(o types.Object, at ast.Node) *ir.Var {
	v := t.newVar(o.Name(), o.Type(), at)
	if t.usage.escapes[o] {
		v.Kind = ir.OnRank0
	} else if variable, ok := o.(*types.Var); ok && variable.Kind() == types.ParamVar && t.usage.isImmutable(o) && isPlainValue(o.Type()) {
		v.Kind = ir.Scalar // it never has to be sent
	}
	if v.Symbol != nil {
		t.symbols[v.Symbol] = symbolFacts{stable: t.usage.isImmutable(o)}
	}
	t.bindings[o] = &binding{variable: v}
	return v
}

// nameIfBlank names a parameter or a result that the source does not, since the output refers to it.
func nameIfBlank(v *ir.Var, name string) {
	if v.Name == "" || v.Name == "_" {
		v.Name = name
	}
}

func (t *translator) rebind(o types.Object, b *binding) {
	t.bindings[o] = b
	if b == nil {
		delete(t.bindings, o)
	}
}

func (t *translator) global(o *types.Var) *ir.Var {
	if b := t.globals[o]; b != nil {
		return b.variable
	}
	v := t.newVar(t.qualified(o), o.Type(), t.file)
	v.Global, v.Nonlocal = true, v.Kind == ir.Scalar
	t.globals[o] = &binding{variable: v}
	return v
}

func (t *translator) qualified(o types.Object) string {
	if o.Pkg() != nil && o.Pkg() != t.types {
		return t.packageName(o.Pkg()) + "." + o.Name()
	}
	t.program.UsedNames[o.Name()] = true
	return o.Name()
}

// lookup returns what a variable, or a constant of a function, stands for.
func (t *translator) lookup(o types.Object, at ast.Node) *binding {
	if v, ok := o.(*types.Var); ok && v.Kind() == types.PackageVar {
		t.global(v)
		if !t.inSerial { // all ranks need its value
			t.nonlocal[v] = true
		}
	}
	if c, ok := o.(*types.Const); ok && t.globals[o] == nil {
		t.constant(c, at)
	}
	b := cmp.Or(t.globals[o], t.bindings[o])
	if b == nil || b.stale {
		t.ambiguous(at, o.Name())
	}
	b.used = t.tick()
	return b
}

// constant declares a function's constant for all the output.
func (t *translator) constant(o *types.Const, at ast.Node) {
	for _, f := range t.files {
		for n := range ast.Preorder(f) {
			spec, ok := n.(*ast.ValueSpec)
			if !ok || o.Pos() < n.Pos() || o.Pos() >= n.End() {
				continue
			}
			i := slices.IndexFunc(spec.Names, func(id *ast.Ident) bool { return id.Pos() == o.Pos() })
			v, value := &ir.Var{Name: o.Name(), Kind: ir.Constant}, ir.Text(o.Val().ExactString())
			if i < len(spec.Values) && !t.mentions(spec, types.Universe.Lookup("iota")) {
				value = t.coder().code(spec.Values[i])
			} else if basicInfo(o.Type())&types.IsInteger == 0 || o.Type() == types.Typ[types.UntypedRune] {
				break
			}
			if len(value.Accesses()) > 0 {
				break
			}
			v.ID, v.Value = t.tick(), slices.Concat(ir.Text(" = "), value)
			if basicInfo(o.Type())&types.IsUntyped == 0 {
				v.Value = slices.Concat(ir.Text(" "+t.typeText(o.Type())), v.Value)
			}
			t.globals[o], t.program.Constants = &binding{variable: v}, append(t.program.Constants, v)
			return
		}
	}
	t.whollySerial(at, "the constant %s depends on its place", o.Name())
}

func readOf(v *ir.Var) ir.Code  { return ir.Code{{Access: &ir.Access{Var: v, Read: true}}} }
func writeOf(v *ir.Var) ir.Code { return ir.Code{{Access: &ir.Access{Var: v, Write: true}}} }

func intCode(e affine.Expr) ir.Code { return ir.Code{{Int: &e}} }

func join(parts []ir.Code, separator string) (code ir.Code) {
	for i, part := range parts {
		if i > 0 {
			code = append(code, ir.Piece{Text: separator})
		}
		code = append(code, part...)
	}
	return code
}

// hasOneValue reports whether a variable is never assigned, under any of its names.
func (t *translator) hasOneValue(o types.Object) bool {
	for other, b := range t.bindings {
		if own := t.bindings[o]; own != nil && b.variable == own.variable && b.variable != nil && !t.usage.isImmutable(other) {
			return false
		}
	}
	return t.bindings[o] != nil && t.usage.isImmutable(o)
}

// stable reports whether an expression keeps its value for as long as a name for it is in scope.
func (t *translator) stable(e affine.Expr) bool {
	return t.currentNest != nil || lists.All(e.Symbols(), func(s *affine.Symbol) bool { return t.symbols[s].stable })
}

func (t *translator) atEntry(symbols []*affine.Symbol) bool {
	return lists.All(symbols, func(s *affine.Symbol) bool { return t.symbols[s].atEntry })
}

// definition returns the names and values of a statement that declares variables. Without
// a value for each name, values is short.
func definition(s ast.Stmt) (names, values []ast.Expr, ok bool) {
	switch s := s.(type) {
	case *ast.AssignStmt:
		return s.Lhs, s.Rhs, s.Tok == token.DEFINE
	case *ast.DeclStmt:
		if d := s.Decl.(*ast.GenDecl); d.Tok == token.VAR && len(d.Specs) == 1 {
			spec := d.Specs[0].(*ast.ValueSpec)
			return lists.Map(spec.Names, func(id *ast.Ident) ast.Expr { return id }), spec.Values, true
		}
	}
	return nil, nil, false
}

// splitDeclarations splits each group of declarations into statements, and drops those of constants.
func splitDeclarations(list []ast.Stmt) (statements []ast.Stmt) {
	for _, s := range list {
		d, ok := s.(*ast.DeclStmt)
		if _, empty := s.(*ast.EmptyStmt); !ok && !empty {
			statements = append(statements, s)
		}
		if !ok || d.Decl.(*ast.GenDecl).Tok != token.VAR {
			continue
		}
		for _, spec := range d.Decl.(*ast.GenDecl).Specs {
			statements = append(statements, &ast.DeclStmt{Decl: &ast.GenDecl{TokPos: spec.Pos(), Tok: token.VAR, Specs: []ast.Spec{spec}}})
		}
	}
	return statements
}

// alias returns a binding that needs no variable for a new name: an integer expression, a view of an array or a
// closure. It returns nil if there is none.
func (t *translator) alias(o types.Object, value ast.Expr) *binding {
	if o == nil || !t.usage.isImmutable(o) || t.usage.swapped[o] {
		return nil
	}
	if closure, ok := ast.Unparen(value).(*ast.FuncLit); ok {
		return &binding{closure: closure}
	}
	if isInt(o.Type()) {
		if e, ok := t.integer(value); ok && t.stable(e) {
			return &binding{value: &e, periodic: t.periodic(value)}
		}
	}
	if isArray(o.Type()) {
		if v := t.coder().view(value); v != nil && t.isStableView(v) {
			return &binding{view: v, made: t.tick()}
		}
	}
	return nil
}

// An aliasScope says which names may be aliases.
type aliasScope int

const (
	exceptIntegers aliasScope = iota
	includingIntegers
)

// bindAliases binds the names of a definition if all are aliases, and reports whether they are.
func (t *translator) bindAliases(s ast.Stmt, scope aliasScope) bool {
	if a, ok := s.(*ast.AssignStmt); ok && t.usage.reslices[s] && t.lookup(t.object(a.Lhs[0]), s).view != nil {
		o := t.object(a.Lhs[0])
		b := t.alias(o, a.Rhs[0])
		if b == nil {
			t.whollySerial(s, "it is not clear which part of %s is left", o.Name())
		}
		t.bindings[o] = b
		return true
	}
	names, values, ok := definition(s)
	if !ok || len(names) != len(values) {
		return false
	}
	aliases := make([]*binding, len(names))
	for i, name := range names {
		if aliases[i] = t.alias(t.info.Defs[name.(*ast.Ident)], values[i]); aliases[i] == nil || aliases[i].value != nil && scope == exceptIntegers {
			return false
		}
	}
	for i, name := range names {
		t.bindings[t.object(name)] = aliases[i]
	}
	return true
}
