package hpf

const declarationForm = "REAL(8), INTENT(IN) :: a(:,:), x"

// A shape is an array specification as it is written.
type shape struct {
	dims   []Dim
	starts []Pos
	colons int // how many of the open extents are ":", not "*"
}

type attribute struct {
	name   token
	intent Intent
	shape  shape
}

// specification reads one Fortran statement of a body.
func (p *parser) specification() {
	first := p.peek()
	switch {
	case p.accept("USE"):
		p.useStatement()
		return
	case p.accept("IMPORT") || p.accept("IMPLICIT", "NONE"):
		return
	case p.accept("PARAMETER", "("):
		p.parameters(0)
		p.expect(")", "PARAMETER (n = 10)")
		p.finish("PARAMETER (n = 10)")
		return
	}
	var attributes []attribute
	spec := p.typeSpec()
	if spec.Type == 0 {
		attributes = append(attributes, p.attribute())
	} else if p.accept(",", "PARAMETER", "::") {
		p.parameters(spec.Type)
		p.finish(declarationForm)
		return
	}
	for spec.Type != 0 && p.accept(",") {
		attributes = append(attributes, p.attribute())
	}
	p.accept("::")
	p.list(func() {
		name := p.word(declarationForm)
		a := p.arg(name)
		own := p.sees("(")
		if own {
			p.setShape(a, p.shape(), name.at)
		}
		if spec := spec; spec.Type != 0 {
			if spec.Type == Character && p.accept("*") {
				spec.length = p.starLength()
			}
			p.setType(a, spec, name.at)
		} else if first.key == "DIMENSION" && !own {
			p.unexpected("the extents", "DIMENSION a(n, m)")
		}
		for _, attr := range attributes {
			if attr.name.key != "DIMENSION" || !own {
				p.apply(a, attr, name.at)
			}
		}
	})
	p.finish(declarationForm)
}

// Words that start a statement or an attribute which Fortran has, and these files do not.
var unsupported = map[string]string{
	"IMPLICIT":  "give every argument a type, and drop this line",
	"PARAMETER": "write a scalar constant as INTEGER, PARAMETER :: n = 10",
	"TYPE":      "USE the module that defines the type, and write TYPE(name)",
}

func (p *parser) attribute() attribute {
	const intentForm = "INTENT(IN), INTENT(OUT) or INTENT(INOUT)"
	attr := attribute{name: p.take()}
	switch key := attr.name.key; key {
	case "INTENT":
		p.expect("(", intentForm)
		switch {
		case p.acceptPair("IN", "OUT"):
			attr.intent = InOut
		case p.accept("IN"):
			attr.intent = In
		case p.accept("OUT"):
			attr.intent = Out
		default:
			p.unexpected("an intent", intentForm)
		}
		p.expect(")", intentForm)
	case "DIMENSION":
		if p.sees("(") {
			attr.shape = p.shape()
		}
	case "VALUE", "OPTIONAL", "CONTIGUOUS", "TARGET", "VOLATILE", "ASYNCHRONOUS", "ALLOCATABLE", "POINTER", "EXTERNAL":
	default:
		if remedy := unsupported[key]; remedy != "" {
			fail(attr.name.at, "%s cannot be used in an interface file; %s", key, remedy)
		}
		fail(attr.name.at, "%v is neither a type nor an attribute; keep only the arguments' declarations, such as %s", attr.name, declarationForm)
	}
	return attr
}

func (p *parser) apply(a *Arg, attr attribute, at Pos) {
	n, key := p.notes[a], attr.name.key
	if _, twice := n.attributes[key]; twice {
		fail(at, "%q is given %s twice; keep one", a.Name, key)
	}
	n.attributes[key] = at
	if a == p.routine.Result && key != "DIMENSION" && key != "TARGET" && key != "ALLOCATABLE" && key != "POINTER" && key != "CONTIGUOUS" {
		fail(at, "%q is the function's result, which takes no %s; drop it", a.Name, key)
	}
	switch key {
	case "INTENT":
		a.Intent = attr.intent
	case "DIMENSION":
		if attr.shape.dims == nil {
			fail(attr.name.at, "DIMENSION has no extents; write DIMENSION(n, m)")
		}
		p.setShape(a, attr.shape, at)
	case "VALUE":
		a.ByValue = true
	case "OPTIONAL":
		a.Optional = true
	case "CONTIGUOUS":
		a.Contiguous = true
	case "ALLOCATABLE":
		a.Allocatable = true
	case "POINTER":
		a.Pointer = true
	}
}

func (p *parser) setType(a *Arg, spec typeSpec, at Pos) {
	if a.Type != 0 {
		fail(at, "%q has a type already, from line %d; keep one", a.Name, a.Pos.Line)
	}
	a.Type, a.Pos, a.Derived, a.Class, a.IsComm = spec.Type, at, spec.derived, spec.class, spec.isComm
	a.Length, a.OneCharacter, p.notes[a].deferred = max(spec.length, 0), spec.length == 1, spec.length == deferredLength
	if a.Derived != nil {
		p.types.typed = append(p.types.typed, a)
	}
}

func (s *scope) setShape(a *Arg, written shape, at Pos) {
	if a.Dims != nil {
		fail(at, "%q is given extents twice; keep one", a.Name)
	}
	a.Dims, s.notes[a].shape = written.dims, written
}

func (p *parser) shape() (s shape) {
	s.dims = axes(&p.scanner, "extents such as a(:,:), a(n,0:m) or a(*)", func() (d Dim) {
		s.starts = append(s.starts, p.peek().at)
		if p.accept("*") {
			return d
		}
		if !p.accept(":") {
			first := p.expression()
			if !p.accept(":") {
				return Dim{Upper: first}
			}
			if d.Lower = first; p.accept("*") {
				return d
			} else if !p.sees(",") && !p.sees(")") {
				return Dim{first, p.expression()}
			}
		}
		s.colons++
		return d
	})
	return s
}
