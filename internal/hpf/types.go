package hpf

import (
	"strconv"
	"strings"
)

// MaxLength is the most characters that a string can be declared with.
const MaxLength = 1 << 20

// A family is the kinds of one intrinsic type.
type family struct {
	plain        Type
	kinds        map[int]Type
	bytesPerKind int // for COMPLEX*16
	form         string
}

var families = map[string]family{
	"INTEGER": {Int32, map[int]Type{1: Byte, 4: Int32, 8: Int64}, 1, "INTEGER(4) or INTEGER(8)"},
	"REAL":    {Real32, map[int]Type{4: Real32, 8: Real64}, 1, "REAL(4) or REAL(8)"},
	"COMPLEX": {Complex64, map[int]Type{4: Complex64, 8: Complex128}, 2, "COMPLEX(4) or COMPLEX(8)"},
	"LOGICAL": {Logical, map[int]Type{4: Logical, 1: CBool}, 1, "LOGICAL or LOGICAL(c_bool)"},
}

// Intrinsic returns the type that the compiler calls by a base such as "REAL" and a kind such as "8", or 0 if Go has none for it.
func Intrinsic(base, kind string) Type {
	if base == "CHARACTER" && kind == "1" {
		return Character
	}
	n, _ := strconv.Atoi(kind) // no type has the kind 0
	return families[base].kinds[n]
}

// A typeSpec is a type as a declaration writes it. The zero typeSpec is none.
type typeSpec struct {
	Type
	length        int // of a CHARACTER: anyLength, deferredLength or a number
	derived       *Derived
	class, isComm bool
}

const (
	anyLength      = 0
	deferredLength = -1
)

// seesType reports whether a type comes next.
func (p *parser) seesType() bool {
	switch key := p.peek().key; key {
	case "DOUBLE", "DOUBLEPRECISION", "DOUBLECOMPLEX", "CHARACTER":
		return true
	default:
		return families[key].plain != 0 || p.sees("TYPE", "(") || p.sees("CLASS", "(")
	}
}

// skipType passes over a type whose names are not known yet.
func (p *parser) skipType() {
	p.accept("DOUBLE")
	if p.take(); p.accept("*") && !p.sees("(") {
		p.take()
	} else {
		p.skipParentheses()
	}
}

// typeSpec reads a type, if one comes next.
func (p *parser) typeSpec() typeSpec {
	switch {
	case p.acceptPair("DOUBLE", "PRECISION"):
		return typeSpec{Type: Real64}
	case p.acceptPair("DOUBLE", "COMPLEX"):
		return typeSpec{Type: Complex128}
	case p.accept("CHARACTER"):
		return typeSpec{Type: Character, length: p.characterSelector()}
	case p.sees("TYPE", "(") || p.sees("CLASS", "("):
		return p.derivedSpec()
	}
	name := p.peek().key
	f, ok := families[name]
	if !ok {
		return typeSpec{}
	}
	p.take()
	var first token
	t := f.plain
	switch {
	case p.accept("*"):
		first = p.take()
		bytes, _ := strconv.Atoi(first.key) // no type has the size 0
		if t = f.kinds[bytes/f.bytesPerKind]; bytes%f.bytesPerKind != 0 {
			t = 0
		}
	case p.accept("("):
		p.accept("KIND", "=")
		first = p.peek()
		if t = f.kinds[p.kind(name, f.form)]; t != 0 {
			p.expect(")", f.form)
		}
	}
	if t == 0 {
		fail(first.at, "%v is not a kind of %s that Go has; write %s, or wrap the routine in one that converts", first, name, f.form)
	}
	return typeSpec{Type: t}
}

// kind reads the kind of a type.
func (p *parser) kind(typeName, form string) int {
	if kind := p.kindFunction(); kind != 0 {
		return kind
	}
	return p.kindOf(p.take(), typeName, form)
}

// kindOf returns the value of a number or a named constant that is a kind.
func (p *parser) kindOf(t token, typeName, form string) int {
	if n, err := strconv.Atoi(t.key); err == nil {
		return n
	}
	if t.kind == nameToken {
		if v, ok := p.constant(t); ok {
			return v.Int
		}
	}
	fail(t.at, "%v is not a known kind of %s; write %s, or USE the module that defines it", t, typeName, form)
	return 0
}

// kindFunction reads KIND(1d0), SELECTED_REAL_KIND(12) or SELECTED_INT_KIND(9). It returns 0 if none comes next.
func (p *parser) kindFunction() (kind int) {
	const form = "KIND(1d0), SELECTED_REAL_KIND(12, 300) or SELECTED_INT_KIND(9)"
	limits := map[string]int{}
	readLimits := func(names ...string) {
		p.list(func() {
			name := names[min(len(limits), len(names)-1)]
			if p.seesKeyword() {
				name = p.take().key
				p.take()
			}
			limits[name] = p.kindOf(p.take(), "number", form)
		})
	}
	switch {
	case p.accept("KIND", "("):
		if k := p.peek().kind; k != numberToken && k != logicalToken {
			p.unexpected("a number", form)
		}
		t := p.take()
		digits, suffix, named := strings.Cut(t.key, "_")
		if kind = 4; named {
			kind = p.kindOf(token{nameToken, suffix, suffix, t.at}, "number", form)
		} else if strings.Contains(digits, "D") {
			kind = 8
		}
	case p.accept("SELECTED_REAL_KIND", "("):
		readLimits("P", "R")
		if kind = 16; limits["P"] <= 6 && limits["R"] <= 37 {
			kind = 4
		} else if limits["P"] <= 15 && limits["R"] <= 307 {
			kind = 8
		}
	case p.accept("SELECTED_INT_KIND", "("):
		readLimits("R")
		kind = 1
		for _, digits := range []int{2, 4, 9, 18} {
			if limits["R"] > digits {
				kind *= 2
			}
		}
	default:
		return 0
	}
	p.expect(")", form)
	return kind
}

const characterForm = "CHARACTER(*) or CHARACTER(16)"

// characterSelector returns the length.
func (p *parser) characterSelector() int {
	if p.accept("*") {
		return p.starLength()
	}
	length, items := 1, 0
	if p.accept("(") {
		p.list(func() {
			if items++; p.accept("LEN", "=") || !p.accept("KIND", "=") && items == 1 {
				length = p.length()
			} else if at := p.peek().at; p.kind("CHARACTER", characterForm) != 1 {
				fail(at, "only the default kind of CHARACTER can be passed; write KIND=c_char, or wrap the routine in one that converts")
			}
		})
		p.expect(")", characterForm)
	}
	return length
}

// starLength reads what follows the star of CHARACTER*8 or CHARACTER*(*).
func (p *parser) starLength() int {
	if !p.accept("(") {
		return p.length()
	}
	length := p.length()
	p.expect(")", characterForm)
	return length
}

func (p *parser) length() int {
	at := p.peek().at
	switch {
	case p.accept("*"):
		return anyLength
	case p.accept(":"):
		return deferredLength
	case p.args[p.peek().key] != nil:
		fail(at, "a string is passed with its actual length, so it cannot be declared with %v; write CHARACTER(*)", p.peek())
	}
	v := p.constantExpression()
	if !v.Type.isInteger() || v.Int < 1 || v.Int > MaxLength {
		fail(at, "the length of a string is an integer from 1 to %d; write %s", MaxLength, characterForm)
	}
	return v.Int
}
