package hpf

import "slices"

var mapForms = map[string]string{
	"PROCESSORS": "PROCESSORS p(2, NRANKS()/2)",
	"TEMPLATE":   "TEMPLATE t(n, 0:m)",
	"DIMENSION":  "TEMPLATE, DIMENSION(n, m) :: t",
	"DISTRIBUTE": "DISTRIBUTE a(BLOCK, *) ONTO p, or DISTRIBUTE (BLOCK, *) :: a, b",
	"ALIGN":      "ALIGN a(i, j) WITH t(j, 2*i), or ALIGN WITH t :: a, b",
	"SHADOW":     "SHADOW a(1, 0:2), or SHADOW (1, 1) :: a, b",
	"INHERIT":    "INHERIT a, b",
}

// mapLines are a body's mapping lines. They come in any order, so their names are
// looked up only at its END.
type mapLines struct {
	spaces        map[string]*space
	entries       []entry
	standIns      []*Arg // for the templates that inquiries name
	distributions []*distribution
	global        []Expr // all other expressions in the lines, each once
}

// An entry is one name on a mapping line.
type entry struct {
	name token
	*clauses
}

// clauses are what a line says of each of its names.
type clauses struct {
	template, processors bool
	dims                 []Dim
	distribution         *distribution
	alignment            *alignment
	inherit              bool
	shadows              []width
	periodic             []int
	window               []Dim
	pairs                bool
}

func (s *scope) refuseSerial(directive token) {
	if s.routine.Serial {
		fail(directive.at, "a SERIAL routine gets whole arrays, so it has no %s; drop this line, or use %v_LOCAL", directive.key, s.routine.Language)
	}
}

// hpfDirective reads an !HPF$ directive.
func (p *parser) hpfDirective() {
	first := p.mapWord()
	p.refuseSerial(first)
	form := mapForms[first.key]
	if slices.ContainsFunc(p.tokens[1:], func(t token) bool { return t.key == "::" }) || first.key == "DIMENSION" {
		p.combined(first)
	} else {
		p.names(form, func(name token) {
			c := new(clauses)
			p.clause(first.key, c)
			p.entity(name, c)
		})
	}
	p.finish(form)
}

func (p *parser) mapWord() token {
	t := p.take()
	_, role := roles[t.key]
	switch {
	case role || slices.Contains([]string{"SUPPLY", "REDUCE", "ACCUMULATE", "PERIODIC", "MODULE", "BOUNDS", "PAIRS", "EACH", "FREES"}, t.key):
		fail(t.at, "%s is not one of HPF's directives; start the line with !TRINE$", t.key)
	case mapForms[t.key] == "" || p.peek().kind == endToken:
		if form := mapForms[t.key]; form != "" {
			p.unexpected("a name", form)
		}
		fail(t.at, "%v is not a mapping directive of an interface; use PROCESSORS, TEMPLATE, DISTRIBUTE, ALIGN, SHADOW or INHERIT", t)
	}
	return t
}

// combined reads the form that has its clauses first, and its names after "::".
func (p *parser) combined(word token) {
	c, seen := new(clauses), map[string]bool{}
	for {
		if seen[word.key] {
			fail(word.at, "the line has %s twice; keep one", word.key)
		}
		seen[word.key] = true
		if p.clause(word.key, c); !p.accept(",") {
			break
		}
		word = p.mapWord()
	}
	form := mapForms[word.key]
	if c.dims != nil && !c.template && !c.processors {
		fail(word.at, "DIMENSION needs TEMPLATE or PROCESSORS on its line; write %s", mapForms["DIMENSION"])
	}
	p.expect("::", form)
	p.list(func() { p.entity(p.word(form), c) })
}

func (p *parser) clause(word string, c *clauses) {
	switch word {
	case "TEMPLATE":
		c.template = true
	case "PROCESSORS":
		c.processors = true
	case "DIMENSION":
		c.dims = p.explicitShape()
	case "DISTRIBUTE":
		if p.inherits() {
			c.inherit = true
		} else {
			c.distribution = p.distribution()
		}
	case "ALIGN":
		c.alignment = p.alignment()
	case "INHERIT":
		c.inherit = true
	case "SHADOW":
		c.shadows = axes(&p.scanner, mapForms[word], func() width {
			low := p.globalExpression()
			if p.accept(":") {
				return width{low, p.globalExpression()}
			}
			return width{low, low}
		})
	}
}

// entity records a name, and declares it if it is a template or an arrangement.
func (p *parser) entity(name token, c *clauses) {
	p.entries = append(p.entries, entry{name, c})
	if !c.template && !c.processors {
		return
	}
	s := &space{name: name, dims: c.dims, processors: c.processors}
	if p.sees("(") {
		s.dims = p.explicitShape()
	}
	switch {
	case c.template && c.processors:
		fail(name.at, "%v cannot be both a TEMPLATE and PROCESSORS; declare each on its own line", name)
	case p.args[name.key] != nil || p.spaces[name.key] != nil:
		fail(name.at, "%v is declared already; choose another name", name)
	case c.template && s.dims == nil:
		p.unexpected("the template's extents", mapForms["TEMPLATE"])
	}
	p.spaces[name.key] = s
}

func (p *parser) globalExpression() Expr {
	e := p.expression()
	p.global = append(p.global, e)
	return e
}

func (p *parser) explicitShape() []Dim {
	s := p.shape()
	for k, d := range s.dims {
		if d.Upper == nil {
			fail(s.starts[k], "templates and processors need explicit extents; write one such as n, SIZE(a,1) or NRANKS()")
		}
		if p.global = append(p.global, d.Upper); d.Lower != nil {
			p.global = append(p.global, d.Lower)
		}
	}
	return s.dims
}

// inherits reads DISTRIBUTE's "* ONTO *" or "*", if that comes next.
func (p *parser) inherits() bool {
	if p.sees("*", "(") || !p.accept("*") {
		return false
	}
	if at := p.peek().at; p.accept("ONTO") && (!p.accept("*") || p.peek().kind == nameToken) {
		fail(at, "the caller's formats cannot be put on other processors; write the formats out, or use INHERIT")
	}
	return true
}

func (p *parser) distribution() *distribution {
	form, d := mapForms["DISTRIBUTE"], new(distribution)
	p.distributions = append(p.distributions, d)
	if !p.sees("ONTO") {
		p.accept("*")
		d.formats = axes(&p.scanner, form, p.format)
	}
	if at := p.peek().at; p.accept("ONTO") {
		if p.accept("*") && p.peek().kind != nameToken {
			fail(at, "new formats cannot be put on the caller's processors; drop ONTO *, or use INHERIT")
		}
		if d.onto = p.word("ONTO p, and declare p by " + mapForms["PROCESSORS"]); p.sees("(") {
			d.section = axes(&p.scanner, "ONTO p(2:5)", p.subscript)
		}
	}
	return d
}

func (p *parser) format() format {
	const form = "*, BLOCK, BLOCK(m), CYCLIC, CYCLIC(m), GEN_BLOCK(sizes) or INDIRECT(owners)"
	f := format{at: p.peek().at, name: p.peek().key}
	switch {
	case p.accept("*"):
	case p.accept("BLOCK") || p.accept("CYCLIC"):
		if p.accept("(") {
			f.values = []Expr{p.expression()}
			p.expect(")", form)
		}
	case p.accept("GEN_BLOCK") || p.accept("INDIRECT"):
		listForm := f.name + "(1, 2, 3), " + f.name + "((/1, 2, 3/)) or " + f.name + "(vector)"
		p.expect("(", listForm)
		closers := []string{")"}
		if p.accept("[") {
			closers = []string{"]", ")"}
		} else if p.accept("(", "/") {
			closers = []string{"/", ")", ")"}
		} else if p.accept("/") {
			closers = []string{"/", ")"}
		}
		p.list(func() { f.values = append(f.values, p.expression()) })
		for _, mark := range closers {
			p.expect(mark, listForm)
		}
	default:
		p.unexpected("a format", form)
	}
	return f
}

func (p *parser) subscript() subscript {
	s := subscript{at: p.peek().at, axis: -1}
	if s.star = p.accept("*"); s.star {
		return s
	}
	part := func() Expr {
		if p.sees(":") || p.sees(",") || p.sees(")") {
			return nil
		}
		return p.globalExpression()
	}
	var first Expr
	if !p.sees(":") {
		first = p.globalExpression()
	}
	if s.triplet = p.accept(":"); !s.triplet {
		s.index = first
	} else if s.lower, s.upper = first, part(); p.accept(":") {
		s.step = p.globalExpression()
	}
	return s
}

func (p *parser) alignment() *alignment {
	form, a := mapForms["ALIGN"], new(alignment)
	if p.sees("(") {
		a.source = axes(&p.scanner, form, func() token {
			t := p.peek()
			if t.kind != nameToken && t.key != ":" && t.key != "*" {
				p.unexpected(`a name, ":" or "*"`, form)
			} else if t.kind == nameToken && slices.Contains(p.dummies, t.key) {
				fail(t.at, "%v names two axes; give each axis its own name", t)
			}
			p.dummies = append(p.dummies, t.key)
			return p.take()
		})
	}
	p.expect("WITH", form)
	p.accept("*")
	if a.target = p.word(form); p.sees("(") {
		a.subscripts = axes(&p.scanner, form, p.subscript)
	}
	p.dummies = nil
	followed := map[int]bool{}
	for k := range a.subscripts {
		s := &a.subscripts[k]
		for _, e := range [...]Expr{s.lower, s.upper, s.step} {
			if d := dummyOf(e); d != nil {
				fail(d.at, "a triplet cannot hold the index %q; write %q in its place in the array, or an expression such as 2*%[1]s+1 here", d.name, ":")
			}
		}
		if d := dummyOf(s.index); d != nil {
			if followed[d.axis] {
				fail(d.at, "%q is in two subscripts, which is a diagonal; use each index once", d.name)
			}
			s.axis, followed[d.axis] = d.axis, true
		}
	}
	return a
}

// dummyOf returns the index that e is affine in, or nil if it has none.
func dummyOf(e Expr) *dummy {
	refuse := func(d *dummy) {
		if d != nil {
			fail(d.at, "a subscript must be affine in one index, used once; write it as stride*%s+offset", d.name)
		}
	}
	switch e := e.(type) {
	case *dummy:
		return e
	case *negation:
		return dummyOf(e.x)
	case *intrinsic:
		for _, arg := range e.args {
			refuse(dummyOf(arg))
		}
	case *binary:
		x, y := dummyOf(e.x), dummyOf(e.y)
		if e.op == '/' {
			refuse(x)
			refuse(y)
		}
		if x == nil {
			return y
		}
		refuse(y)
		return x
	}
	return nil
}
