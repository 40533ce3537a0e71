package hpf

import (
	"slices"
	"strings"
)

// asCallback is what a Routine has as the interface of a procedure argument.
type asCallback struct {
	// Imports are the host's integers that its extents may use.
	Imports []*Arg

	imported []token // their names, until the host has been read
	notForGo error   // why only a native procedure can have this interface
}

// A NativeProcedure is the Supply of a procedure argument.
type NativeProcedure struct {
	At     Pos
	Name   string // as the native code has it, or "" for NULL()
	Module string // in lower case, or ""
	Result Type   // that an EXTERNAL declaration gives it, or 0

	written token
}

// Pos returns where the name stands.
func (n *NativeProcedure) Pos() Pos { return n.At }

func (n *NativeProcedure) String() string {
	if n.Name == "" {
		return "NULL()"
	}
	return n.written.text
}

// SuppliedProcedure returns the native procedure that SUPPLY names for a, or nil.
func (a *Arg) SuppliedProcedure() *NativeProcedure {
	if n, ok := a.Supply.(*NativeProcedure); ok && n.Name != "" {
		return n
	}
	return nil
}

// procedureStatement reads a statement that concerns procedure arguments, if one comes next.
func (p *parser) procedureStatement() bool {
	switch {
	case p.sees("ABSTRACT", "INTERFACE"):
		p.abstractInterfaces()
	case p.sees("INTERFACE"):
		p.refuseNesting()
		p.block(func() {
			r := p.body(p.scope)
			a := p.arg(token{kind: nameToken, text: r.Name, key: strings.ToUpper(r.Name), at: r.Pos})
			p.setType(a, typeSpec{Type: Procedure}, r.Pos)
			a.Callback = r
		})
	case p.sees("PROCEDURE"):
		p.refuseNesting()
		p.procedureDeclaration()
	case p.callback && p.accept("IMPORT"):
		p.imports()
	default:
		return false
	}
	return true
}

func (p *parser) refuseNesting() {
	if p.callback {
		fail(p.peek().at, "a callback cannot take a procedure; declare the callback EXTERNAL, and SUPPLY a native procedure for it")
	}
}

func (p *parser) procedureDeclaration() {
	const form = "PROCEDURE(name) :: f, with the name of an interface"
	p.take()
	p.expect("(", form)
	var name token
	spec := p.typeSpec()
	if spec.Type == 0 && !p.sees(")") {
		name = p.word(form)
	}
	p.expect(")", form)
	var attributes []attribute
	for p.accept(",") {
		attributes = append(attributes, p.attribute())
	}
	p.names(form, func(t token) {
		a := p.arg(t)
		if name.key == "" {
			p.setType(a, spec, t.at)
			p.notes[a].attributes["EXTERNAL"] = t.at
		} else {
			p.setType(a, typeSpec{Type: Procedure}, t.at)
			a.Callback = p.namedInterface(name)
		}
		for _, attr := range attributes {
			p.apply(a, attr, t.at)
		}
	})
	p.finish(form)
}

// imports gives a callback a stand-in for each of the host's arguments that it names. It sees all else anyway.
func (p *parser) imports() {
	r := p.routine
	for p.peek().kind != endToken {
		t := p.take()
		if t.kind == nameToken && p.args[t.key] == nil && p.outer.arguments[t.key] != nil {
			a := &Arg{Name: t.text, Pos: t.at, Index: -1 - len(r.imported), Type: Int64, Intent: In}
			p.args[t.key], r.imported = a, append(r.imported, t)
			p.notes[a] = &note{attributes: map[string]Pos{"INTENT": t.at}}
		}
	}
}

// supplied reads what follows "=" on a SUPPLY line. A lone name that has no value is taken for a procedure's.
func (p *parser) supplied() Expr {
	t := p.peek()
	if p.accept("NULL", "(", ")") {
		return &NativeProcedure{At: t.at}
	}
	_, isInquiry := inquiries[t.key]
	if t.kind == nameToken && (p.tokens[1].kind == endToken || p.tokens[1].key == ",") && p.args[t.key] == nil && !isInquiry {
		if _, isConstant := p.constant(t); !isConstant {
			return &NativeProcedure{At: t.at, Name: t.text, written: p.take()}
		}
	}
	return p.expression()
}

// settleProcedures completes the procedure arguments of a body that has been read to its END.
func (p *parser) settleProcedures() {
	for _, a := range p.routine.All() {
		at, external := p.notes[a].attributes["EXTERNAL"]
		native, _ := a.Supply.(*NativeProcedure)
		switch {
		case external && p.callback:
			fail(at, "a callback cannot take a procedure; declare the callback EXTERNAL, and SUPPLY a native procedure for it")
		case external && a.Callback != nil:
			fail(at, "%q has an interface, so it is EXTERNAL anyway; drop this", a.Name)
		case external && a.Supply == nil:
			fail(at, "%q has no interface, so no Go func can stand for it; declare it by a nested INTERFACE block, "+
				"or write !TRINE$ SUPPLY %[1]s = name for a native procedure, or %[1]s = NULL() if it is never called", a.Name)
		case native != nil && (external || a.Type == 0):
			native.Result, a.Type, a.Derived = a.Type, Procedure, nil
		case native != nil && a.Type != Procedure && native.Name != "":
			p.arg(native.written)
		case native != nil && a.Type != Procedure:
			fail(native.At, "NULL() is for a procedure, but %q is %s; supply a value, or leave an OPTIONAL argument out", a.Name, a.Spelling())
		case native == nil && (external || a.Type == Procedure) && a.Supply != nil:
			fail(a.Supply.Pos(), "%q is a procedure; supply the name of a native one, or NULL()", a.Name)
		}
		if a.SuppliedProcedure() != nil {
			p.findProcedure(native)
		}
		if a.Callback != nil {
			p.findImports(a.Callback)
		}
	}
}

func (p *parser) findProcedure(n *NativeProcedure) {
	switch e, scope := p.lookup(n.written); {
	case e == nil || scope == "":
	case !e.Procedure:
		fail(n.At, "%v is in module %s, but is not a procedure; name one that is", n.written, scope)
	default:
		n.Name, n.Module = strings.ToLower(p.original(n.written)), scope
	}
}

func (p *parser) findImports(callback *Routine) {
	for _, t := range callback.imported[len(callback.Imports):] {
		a := p.arg(t)
		_, hasIntent := p.notes[a].attributes["INTENT"]
		if !a.Type.isInteger() || a.Dims != nil || a.Optional || a.IsDynamic() || a.IsResult || hasIntent && a.Intent != In {
			fail(t.at, "a callback can import only an integer input that is always passed, and %v is not one; take it off this line", t)
		}
		callback.Imports = append(callback.Imports, a)
	}
}

// checkProcedure is checkDeclaration for a procedure argument.
func (s *scope) checkProcedure(a *Arg) {
	_, hasIntent := s.notes[a].attributes["INTENT"]
	switch {
	case a.IsResult:
		fail(a.Pos, "a function cannot return a procedure; wrap it in one that calls the procedure")
	case hasIntent && !a.Pointer || a.ByValue || a.Dims != nil || a.Allocatable:
		fail(a.Pos, "%q is a procedure, which takes no attribute but OPTIONAL and POINTER; drop the others", a.Name)
	case a.Pointer && s.routine.Language != Fortran:
		fail(a.Pos, "only FORTRAN kinds have procedure pointers; drop POINTER from %q, or use FORTRAN_LOCAL or FORTRAN_SERIAL", a.Name)
	case hasIntent && a.Intent != In:
		fail(a.Pos, "the routine may change the procedure pointer %q, and Go cannot call what it points to; declare it INTENT(IN) to ignore that", a.Name)
	}
	a.Intent = In
}

// checkCallbackArg notes the first reason that a Go func cannot have the interface, for a native procedure may.
func (s *scope) checkCallbackArg(a *Arg) {
	r, n := s.routine, s.notes[a]
	refuse := func(at Pos, format string, args ...any) {
		if r.notForGo == nil {
			r.notForGo = errorAt(at, format, args...)
		}
	}
	const native = "wrap the routine, or SUPPLY a native procedure"
	isText := a.Type == Character
	open := slices.IndexFunc(a.Dims, func(d Dim) bool { return d.Upper == nil })
	switch {
	case a.Derived != nil && a.Dims == nil && !a.IsResult: // it may be an object, which checkCallbacks knows
	case a.IsResult && isText && a.Dims == nil && (n.deferred && a.Allocatable || a.Length > 0 && !a.IsDynamic()) && r.Language != C:
	case a.IsDynamic():
		refuse(a.Pos, "a Go func cannot take or allocate the ALLOCATABLE or POINTER %q; "+native, a.Name)
	case isText && a.Dims != nil:
		refuse(a.Pos, "a Go func cannot take the array of strings %q; "+native, a.Name)
	case isText && a.IsResult, isText && r.Language == C && (a.Intent != In || a.Optional):
		refuse(a.Pos, "nothing says how many characters a Go func may put in %q; declare it with a length in Fortran, or as an array of INTEGER(1) in C", a.Name)
	case open >= 0 && !a.Descriptor:
		refuse(n.shape.starts[open], "a Go func gets %q as a slice, and nothing gives its extent %d; write it as an expression, such as n, of the "+
			"callback's own integers, of constants, and of the routine's integer inputs that an IMPORT line names", a.Name, open+1)
	}
	for _, e := range a.bounds() {
		operands(e, func(used *Arg, at Pos) {
			if used.Optional {
				fail(at, "%q may be absent; use an argument that is not OPTIONAL", used.Name)
			} else if used.Index < 0 && a.IsResult {
				fail(at, "the extents of a result cannot be imported; write them as the routine's own interface does")
			}
		})
	}
}

// checkCallbacks follows the choice between records and objects.
func (r *Routine) checkCallbacks() {
	for _, a := range r.Args {
		if a.Type != Procedure || a.Role != Given {
			continue
		} else if a.Callback.notForGo != nil {
			panic(failure{a.Callback.notForGo})
		}
		for k, imported := range a.Callback.Imports {
			if imported.Each != nil {
				fail(a.Callback.imported[k].at, "%q differs from call to call of EACH, but a callback imports one value for all; use one of its own arguments", imported.Name)
			}
		}
		for _, d := range a.Callback.All() {
			switch {
			case d.Type == Object && (d.Intent == Out || d.Dims != nil || d.ByValue && !d.Derived.IsAddress()):
				fail(d.Pos, "%q is %s, which a Go func cannot make or copy; SUPPLY a native procedure for %s", d.Name, d.Spelling(), a.Name)
			case d.Type == Record && (d.Dims != nil || d.Optional):
				fail(d.Pos, "a Go func takes a record only as a scalar that is always passed, unlike %q; SUPPLY a native procedure for %s", d.Name, a.Name)
			case d.Type == Record && r.Language == C && (d.ByValue || d.IsResult):
				fail(d.Pos, "a Go func takes a struct only through a pointer, unlike %q; SUPPLY a native procedure for %s", d.Name, a.Name)
			}
		}
	}
}
