package hpf

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A use is a USE statement.
type use struct {
	module  token
	only    bool
	renames map[string]token // from a local name in upper case to the module's
}

// declared is what a body, or the top of a file, has besides arguments.
type declared struct {
	outer     *declared
	uses      []use
	constants map[string]Value // of PARAMETER statements, by name in upper case
	// These are for callbacks, and go by name in upper case too.
	arguments  map[string]*Arg
	interfaces map[string]*abstractInterface
}

// intrinsicKinds are known without a USE, as gfortran has them on the processors that Trine supports.
var intrinsicKinds = map[string]int{
	"INT8": 1, "INT16": 2, "INT32": 4, "INT64": 8, "REAL32": 4, "REAL64": 8, "REAL128": 16,
	"C_BOOL": 1, "C_CHAR": 1, "C_SIGNED_CHAR": 1, "C_INT8_T": 1, "C_SHORT": 2, "C_INT16_T": 2, "C_INT": 4, "C_INT32_T": 4,
	"C_INT64_T": 8, "C_LONG": 8, "C_LONG_LONG": 8, "C_SIZE_T": 8, "C_INTPTR_T": 8, "C_PTRDIFF_T": 8,
	"C_FLOAT": 4, "C_DOUBLE": 8, "C_FLOAT_COMPLEX": 4, "C_DOUBLE_COMPLEX": 8,
}

func isIntrinsicModule(key string) bool {
	return key == "ISO_C_BINDING" || key == "ISO_FORTRAN_ENV" || strings.HasPrefix(key, "IEEE_")
}

// useStatement reads what follows USE. The module is not sought until one of its names is needed.
func (p *parser) useStatement() {
	const form = "USE kinds, or USE kinds, ONLY: wp, n => nlev"
	if p.accept(",") {
		p.word(form)
	}
	p.accept("::")
	u := use{module: p.word(form), renames: map[string]token{}}
	if p.accept(",") {
		u.only = p.accept("ONLY", ":")
	}
	for p.peek().kind != endToken {
		local := p.word(form)
		if u.renames[local.key] = local; p.accept("=", ">") {
			u.renames[local.key] = p.word(form)
		}
		p.skipParentheses() // of OPERATOR(+)
		if !p.accept(",") {
			break
		}
	}
	p.finish(form)
	p.uses = append(p.uses, u)
}

func (s *scanner) skipParentheses() {
	for depth := 0; (depth > 0 || s.sees("(")) && s.peek().kind != endToken; {
		switch s.take().key {
		case "(":
			depth++
		case ")":
			if depth--; depth == 0 {
				return
			}
		}
	}
}

// original returns the name in upper case that a USE statement renames as t, or else t's own.
func (p *parser) original(t token) string {
	for d := &p.declared; d != nil; d = d.outer {
		for _, u := range d.uses {
			if name, ok := u.renames[t.key]; ok {
				return name.key
			}
		}
	}
	return t.key
}

// lookup returns what t means in the native code, and the scope that has it. It returns nil if nothing does.
func (p *parser) lookup(t token) (_ *fsource.Entity, scope string) {
	var unknown error // of a module that may not be the one to have the name
	for d := &p.declared; d != nil; d = d.outer {
		for _, u := range d.uses {
			name, listed := u.renames[t.key]
			hidden := slices.ContainsFunc(slices.Collect(maps.Values(u.renames)), func(other token) bool { return other.key == t.key })
			if isIntrinsicModule(u.module.key) || !listed && (u.only || hidden) {
				continue
			} else if !listed {
				name = t
			}
			scope = strings.ToLower(u.module.key)
			switch e, err := p.ask(scope, strings.ToLower(name.key), u.module.at); {
			case e != nil:
				return e, scope
			case err == nil && listed:
				fail(name.at, "module %s has no public name %v; correct the name, or write its value where it is used", scope, name)
			case unknown == nil:
				unknown = err
			}
		}
	}
	if unknown != nil {
		panic(failure{unknown})
	}
	if p.routine != nil && p.routine.Language == C && p.catalog != nil {
		return must(p.ask("", t.text, t.at)), ""
	}
	return nil, ""
}

// ask is the catalog's Lookup, with an error that has a place.
func (p *parser) ask(scope, name string, at Pos) (*fsource.Entity, error) {
	if p.catalog == nil {
		return nil, errorAt(at, "module %s is not known; name its source with --src", scope)
	}
	e, err := p.catalog.Lookup(scope, name)
	if err != nil {
		return nil, errorAt(at, "%v", err)
	}
	p.answers.Add(scope, name, e)
	return e, nil
}

// constant returns the value of a named constant.
func (p *parser) constant(t token) (Value, bool) {
	for d := &p.declared; d != nil; d = d.outer {
		if v, ok := d.constants[t.key]; ok {
			return v, true
		}
	}
	if kind, ok := intrinsicKinds[p.original(t)]; ok {
		return Value{Type: Int64, Int: kind}, true
	}
	e, _ := p.lookup(t)
	if e == nil {
		return Value{}, false
	} else if e.Variable != nil {
		fail(t.at, `%v is a variable, not a constant; write ":" or "*" for an extent that depends on it, and let the caller pass any other value`, t)
	} else if e.Parameter == nil {
		return Value{}, false
	}
	var v Value
	var err error
	switch text := e.Parameter.Value; e.Parameter.Type.Base {
	case "INTEGER":
		v.Type = Int64
		v.Int, err = strconv.Atoi(text)
	case "REAL":
		var x float64
		x, err = strconv.ParseFloat(text, 64)
		v = Value{Type: Real64, Complex: complex(x, 0)}
	case "LOGICAL":
		v = Value{Type: Logical, Bool: text == "true"}
	case "CHARACTER":
		v = Value{Type: Character, Text: text}
	}
	if err != nil || v.Type == 0 {
		fail(t.at, "%v is not a number of 64 bits, a logical or a string; write its value here", t)
	}
	return v, true
}

// parameters reads the list of a PARAMETER statement, or of a declaration with that attribute, whose type is t.
func (p *parser) parameters(t Type) {
	const form = "INTEGER, PARAMETER :: n = 10"
	p.list(func() {
		name := p.word(form)
		if p.args[name.key] != nil {
			fail(name.at, "%v is an argument, so it cannot be a constant; give it a value with !TRINE$ SUPPLY", name)
		}
		p.expect("=", form)
		v := p.constantExpression()
		if t.isReal() {
			v = Value{Type: Real64, Complex: v.number()}
		} else if t.isInteger() && !v.Type.isInteger() {
			fail(name.at, "%v is INTEGER, but its value is %s; give it an integer", name, v.Type.family())
		}
		if p.constants == nil {
			p.constants = map[string]Value{}
		}
		p.constants[name.key] = v
	})
}

// constantExpression reads an expression, or one of the functions that give a kind.
func (p *parser) constantExpression() Value {
	if kind := p.kindFunction(); kind != 0 {
		return Value{Type: Int64, Int: kind}
	}
	e := p.expression()
	f := newChecker(p.scope).whole(e)
	if f.variable {
		fail(e.Pos(), "%s is not a constant; write a number, or * for the length of a string", brief(e))
	}
	return f.value
}
