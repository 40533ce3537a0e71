package hpf

import "strings"

// A family is the spellings of one intrinsic type.
type family struct {
	plain        Type
	kinds, bytes map[string]Type // for REAL(kind) and REAL*bytes
	form         string
}

func floating(single, double Type) map[string]Type {
	return map[string]Type{
		"4": single, "REAL32": single, "C_FLOAT": single, "C_FLOAT_COMPLEX": single,
		"8": double, "REAL64": double, "C_DOUBLE": double, "C_DOUBLE_COMPLEX": double,
	}
}

var families = map[string]family{
	"INTEGER": {Int32, map[string]Type{
		"4": Int32, "INT32": Int32, "C_INT": Int32, "C_INT32_T": Int32,
		"8": Int64, "INT64": Int64, "C_INT64_T": Int64, "C_LONG": Int64, "C_LONG_LONG": Int64,
		"C_SIZE_T": Int64, "C_INTPTR_T": Int64, "C_PTRDIFF_T": Int64,
	}, map[string]Type{"4": Int32, "8": Int64}, "INTEGER(4) or INTEGER(8)"},
	"REAL":    {Real32, floating(Real32, Real64), map[string]Type{"4": Real32, "8": Real64}, "REAL(4) or REAL(8)"},
	"COMPLEX": {Complex64, floating(Complex64, Complex128), map[string]Type{"8": Complex64, "16": Complex128}, "COMPLEX(4) or COMPLEX(8)"},
	"LOGICAL": {Logical, map[string]Type{"4": Logical, "1": CBool, "C_BOOL": CBool}, map[string]Type{"4": Logical, "1": CBool}, "LOGICAL or LOGICAL(c_bool)"},
}

// typeSpec reads a type, or returns 0 if none comes next. Fixed is set for a
// CHARACTER of length 1.
func (p *parser) typeSpec() (t Type, fixed bool) {
	switch {
	case p.acceptPair("DOUBLE", "PRECISION"):
		return Real64, false
	case p.acceptPair("DOUBLE", "COMPLEX"):
		return Complex128, false
	case p.accept("CHARACTER"):
		return Character, p.characterSelector()
	}
	name := p.peek().key
	f, ok := families[name]
	if !ok {
		return 0, false
	}
	p.take()
	var kind token
	switch {
	case p.accept("*"):
		kind = p.take()
		t = f.bytes[kind.key]
	case p.accept("("):
		p.accept("KIND", "=")
		kind = p.kind(f.form)
		if t = f.kinds[kind.key]; t != 0 {
			p.expect(")", f.form)
		}
	default:
		t = f.plain
	}
	if t == 0 {
		fail(kind.at, "%v is not a known kind of %s; write %s", kind, name, f.form)
	}
	return t, false
}

// kind reads a kind, and turns KIND(1.0d0) and its like into the number.
func (p *parser) kind(form string) token {
	if !p.accept("KIND", "(") {
		return p.take()
	}
	if p.peek().kind != numberToken {
		p.unexpected("a number", form)
	}
	t := p.take()
	if digits, suffix, ok := strings.Cut(t.key, "_"); ok {
		t.key = suffix
	} else if strings.Contains(digits, "D") {
		t.key = "8"
	} else {
		t.key = "4"
	}
	p.expect(")", form)
	return t
}

const characterForm = "CHARACTER(*)"

func (p *parser) characterSelector() (fixed bool) {
	if p.accept("*") {
		return p.starLength()
	}
	fixed = true
	if p.accept("(") {
		p.list(func() {
			if !p.accept("KIND", "=") {
				p.accept("LEN", "=")
				fixed = p.length()
			} else if !p.accept("C_CHAR") && !p.accept("1") {
				p.unexpected("c_char or 1", characterForm)
			}
		})
		p.expect(")", characterForm)
	}
	return fixed
}

// starLength reads what follows the star of CHARACTER*1 or CHARACTER*(*).
func (p *parser) starLength() (fixed bool) {
	if !p.accept("(") {
		return p.length()
	}
	fixed = p.length()
	p.expect(")", characterForm)
	return fixed
}

func (p *parser) length() (fixed bool) {
	if fixed = p.accept("1"); !fixed && !p.accept("*") {
		fail(p.peek().at, "a string is passed with its actual length, so it cannot be declared with %v; write %s", p.peek(), characterForm)
	}
	return fixed
}
