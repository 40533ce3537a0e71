package hpf

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
)

const mappingIsGlobal = "a mapping is the same on all ranks"

// checkMappings resolves the names in the mapping lines, and fills in the placements.
func (c *checker) checkMappings() {
	for _, e := range c.mapLines.global {
		c.global(e, mappingIsGlobal)
	}
	for _, d := range c.distributions {
		c.checkDistribution(d)
	}
	for _, e := range c.entries {
		c.place(e)
		c.placeWindow(e)
	}
	for _, e := range c.entries {
		if a := c.args[e.name.key]; a != nil {
			c.checkChain(a, e)
			c.checkShadows(a, e)
		}
	}
	c.checkWindows()
	c.checkTemplates()
	for _, e := range c.entries {
		c.checkPairs(e)
	}
}

// atLeast refuses a constant that is too small.
func (c *checker) atLeast(e Expr, least int, what string) {
	if f := c.global(e, mappingIsGlobal); !f.variable {
		needAtLeast(e.Pos(), f.value.Int, least, what)
	}
}

func (c *checker) checkDistribution(d *distribution) {
	for k := range d.formats {
		f := &d.formats[k]
		if len(f.values) == 1 && (f.name == "GEN_BLOCK" || f.name == "INDIRECT") {
			if e, ok := f.values[0].(*reference); ok && e.arg.Dims != nil {
				if a := e.arg; len(a.Dims) != 1 || !a.Type.isInteger() || a.Intent != In || a.Role != Given {
					fail(e.at, "%s needs a vector that the caller passes; declare INTEGER, INTENT(IN) :: %s(:)", f.name, a.Name)
				}
				f.vector, f.values = e.arg, nil
			}
		}
		least, what := f.least()
		for _, e := range f.values {
			c.atLeast(e, least, what)
		}
	}
	if d.onto.kind == endToken {
		return
	}
	if d.grid = c.spaces[d.onto.key]; d.grid == nil || !d.grid.processors {
		fail(d.onto.at, "%v is not a processor arrangement; declare one, as in !HPF$ PROCESSORS %s(NRANKS())", d.onto, d.onto.text)
	}
	if d.section != nil && len(d.section) != len(d.grid.dims) {
		fail(d.onto.at, "%v has %s; give one subscript for each", d.onto, countAxes(len(d.grid.dims)))
	}
	for _, s := range d.section {
		if s.star {
			fail(s.at, `a section of processors cannot have "*"; write ":" for a whole axis`)
		}
	}
	for _, dim := range d.grid.dims {
		if dim.Lower == nil {
			c.atLeast(dim.Upper, 1, processorExtent)
		}
	}
}

// mappable returns the array or template that name is; the other is nil.
func (c *checker) mappable(name token) (*Arg, *space) {
	a, s := c.args[name.key], c.spaces[name.key]
	switch {
	case s != nil && s.processors:
		fail(name.at, "%v is a processor arrangement; name it only after ONTO", name)
	case s != nil:
	case a == nil:
		fail(name.at, "%v is neither an argument of %s nor a template; correct the name, or declare it with !HPF$ TEMPLATE", name, c.routine.Name)
	case a.Dims == nil:
		fail(name.at, "%v is not an array, and every rank has a copy; declare its extents, or take it off this line", name)
	case a.Role != Given:
		fail(name.at, "%v is named by %s, so each rank has its own; take it off this line", name, a.directive())
	}
	return a, s
}

func (c *checker) place(e entry) {
	arrayOnly := e.alignment != nil || e.inherit || e.shadows != nil || e.periodic != nil
	if !arrayOnly && e.distribution == nil {
		return
	}
	var p *placement
	var n int
	if a, template := c.mappable(e.name); a != nil {
		p, n = &a.placement, len(a.Dims)
	} else if p, n = &template.placement, len(template.dims); arrayOnly {
		fail(e.name.at, "%v is a template, which can only be distributed; give it formats, as in DISTRIBUTE %s(BLOCK)", e.name, e.name.text)
	}
	claim := func() {
		if p.mapped() {
			fail(e.name.at, "%v is mapped on line %d already; keep one DISTRIBUTE, ALIGN or INHERIT", e.name, p.at.Line)
		}
		p.at = e.name.at
	}
	if e.distribution != nil {
		claim()
		p.distribution = e.distribution.fitted(e.name, n)
	}
	if e.alignment != nil {
		claim()
		p.alignment = c.fitAlignment(*e.alignment, e.name, n)
	}
	if e.inherit {
		claim()
		p.inherit = true
	}
	if e.shadows != nil {
		if p.shadows != nil {
			fail(e.name.at, "%v has a SHADOW already; keep one", e.name)
		}
		oneEach(e.name, n, len(e.shadows), "SHADOW", "width")
		p.shadows = e.shadows
	}
	for _, axis := range e.periodic {
		if axis >= n {
			fail(e.name.at, "%v has %s; name axes from 1 to %d", e.name, countAxes(n), n)
		} else if !slices.Contains(p.periodic, axis) {
			p.periodic = append(p.periodic, axis)
		}
	}
}

func oneEach(name token, axes, got int, directive, item string) {
	if got != axes {
		fail(name.at, "%v has %s, but %s gives %s; give one for each axis", name, countAxes(axes), directive, human.Count(got, item, item+"s"))
	}
}

// fitted returns d for one of the names on its line, which has n axes.
func (d distribution) fitted(name token, n int) *distribution {
	if d.formats == nil {
		d.formats = slices.Repeat([]format{{at: name.at, name: "BLOCK"}}, n)
	}
	oneEach(name, n, len(d.formats), "DISTRIBUTE", "format")
	if d.grid == nil {
		return &d
	}
	spread, grid := 0, len(d.grid.dims)
	for _, f := range d.formats {
		if f.name != "*" {
			spread++
		}
	}
	for _, s := range d.section {
		if !s.triplet {
			grid--
		}
	}
	if spread != grid {
		fail(d.onto.at, "%v is distributed on %s, but ONTO has %d; give ONTO one axis for each format that is not *", name, countAxes(spread), grid)
	}
	return &d
}

// fitAlignment returns a for one of the names on its line, with its target found
// and each triplet paired with a ":".
func (c *checker) fitAlignment(a alignment, name token, n int) *alignment {
	if a.source == nil {
		a.source = slices.Repeat([]token{{key: ":"}}, n)
	}
	oneEach(name, n, len(a.source), "ALIGN", "subscript")
	a.array, a.template = c.mappable(a.target)
	if a.subscripts = slices.Clone(a.subscripts); a.subscripts == nil {
		a.subscripts = slices.Repeat([]subscript{{at: a.target.at, triplet: true}}, len(a.dims()))
	}
	oneEach(a.target, len(a.dims()), len(a.subscripts), "ALIGN", "subscript")
	var colons, triplets []int
	for k, t := range a.source {
		if t.key == ":" {
			colons = append(colons, k)
		}
	}
	for k, s := range a.subscripts {
		if s.triplet {
			triplets = append(triplets, k)
		}
	}
	if len(colons) != len(triplets) {
		fail(a.target.at, `%v has ":" on %s, but %v has a triplet on %d; pair them one to one, or name the indices, as in ALIGN a(i) WITH t(i, *)`,
			name, countAxes(len(colons)), a.target, len(triplets))
	}
	for i, k := range triplets {
		a.subscripts[k].axis = colons[i]
	}
	return &a
}

// dims returns the bounds of the target.
func (a *alignment) dims() []Dim {
	if a.array != nil {
		return a.array.Dims
	}
	return a.template.dims
}

// checkChain follows an ALIGN to its root.
func (c *checker) checkChain(a *Arg, e entry) {
	if e.alignment == nil {
		return
	}
	link := a.placement.alignment
	if link.template != nil && !link.template.placement.mapped() {
		fail(link.target.at, "the template %v is not distributed; add a DISTRIBUTE line for it", link.target)
	}
	for range c.routine.Args {
		if link == nil || link.array == nil {
			return
		} else if link.array == a {
			fail(e.name.at, "%v is aligned with itself, directly or through others; DISTRIBUTE one of them instead", e.name)
		}
		link = link.array.placement.alignment
	}
}

func (c *checker) checkShadows(a *Arg, e entry) {
	p := &a.placement
	for k, w := range e.shadows {
		for _, side := range [...]Expr{w.low, w.high} {
			c.atLeast(side, 0, shadowWidth)
			if d := p.distribution; d != nil && p.window == nil && c.whole(side).value.Int > 0 && (d.formats[k].name == "CYCLIC" || d.formats[k].name == "INDIRECT") {
				fail(side.Pos(), "axis %d of %v is %s, which cannot have a shadow; make this width 0, or use BLOCK", k+1, e.name, d.formats[k].name)
			}
		}
	}
	if e.periodic != nil && p.shadows == nil && p.window == nil {
		fail(e.name.at, "%v has no shadow to wrap round; add an !HPF$ SHADOW line, or a !TRINE$ BOUNDS line", e.name)
	}
}
