package hpf

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/layout"
)

// Mapping returns the mapping in which the routine gets a Given array. What does
// not fit the array's shape or the team may be left for [layout.New] to report.
func (a *Arg) Mapping(env MappingEnv) (_ layout.Mapping, err error) {
	defer catch(&err)
	m, p := a.owners(env), &a.placement
	if a.RowMajor {
		m = m.Ordered(layout.RowMajor)
	}
	if p.shadows == nil || p.window != nil {
		return m, nil
	}
	shadows := make([]layout.Shadow, len(p.shadows))
	for k, w := range p.shadows {
		sides := integers([]Expr{w.low, w.high}, 0, shadowWidth, env)
		shadows[k] = layout.Shadow{Low: sides[0], High: sides[1]}
	}
	return m.UnevenShadow(shadows...).Periodic(p.periodic...), nil
}

// owners returns the mapping without its order and shadows.
func (a *Arg) owners(env MappingEnv) layout.Mapping {
	switch p := &a.placement; {
	case p.serial:
		return layout.Serial
	case p.distribution != nil:
		return p.distribution.mapping(env)
	case p.alignment != nil:
		return p.alignment.mapping(a, env)
	case p.inherit:
		return hidden.Of(must(env.Layout(a))).AsArgument(layout.Inherit)
	}
	return layout.Replicated
}

const (
	shadowWidth     = "a shadow's width"
	processorExtent = "an extent of PROCESSORS"
)

func needAtLeast(at Pos, n, least int, what string) {
	if n < least {
		fail(at, "%s is %d; make it at least %d", what, n, least)
	}
}

func integers(list []Expr, least int, what string, env Env) []int {
	values := make([]int, len(list))
	for i, e := range list {
		values[i] = must(integer(e, 0, env))
		needAtLeast(e.Pos(), values[i], least, what)
	}
	return values
}

// least returns the smallest value that the format takes, and what its values are.
func (f *format) least() (int, string) {
	switch f.name {
	case "GEN_BLOCK":
		return 0, "a size in GEN_BLOCK"
	case "INDIRECT":
		return 1, "an owner in INDIRECT, where processors count from 1,"
	}
	return 1, "the block size"
}

func (f *format) numbers(env MappingEnv) []int {
	least, what := f.least()
	if f.vector == nil {
		return integers(f.values, least, what, env)
	}
	values := must(env.Integers(f.vector))
	if len(values) > 0 {
		needAtLeast(f.at, slices.Min(values), least, what)
	}
	return values
}

func (f *format) with(values []int) layout.Format {
	switch {
	case f.name == "*":
		return layout.Whole
	case f.name == "GEN_BLOCK":
		return layout.GenBlock(values...)
	case f.name == "INDIRECT":
		owners := make([]int, len(values))
		for i, owner := range values {
			owners[i] = owner - 1
		}
		return layout.Indirect(owners...)
	case f.name == "BLOCK" && len(values) == 0:
		return layout.Block
	case f.name == "BLOCK":
		return layout.BlockOf(values[0])
	case len(values) == 0:
		return layout.Cyclic(1)
	}
	return layout.Cyclic(values[0])
}

func (d *distribution) mapping(env MappingEnv) layout.Mapping {
	formats := make([]layout.Format, len(d.formats))
	for k, f := range d.formats {
		formats[k] = f.with(f.numbers(env))
	}
	m := layout.Dist(formats...)
	if d.grid == nil {
		return m
	}
	grid := d.arrangement(env)
	if d.section == nil && len(grid) > 0 {
		return m.Onto(extentsOf(grid)...)
	}
	ranks, shape := []int{0}, []int(nil)
	for k, s := range d.section {
		r := s.resolve(grid[k], env)
		if r.count == 0 {
			fail(s.at, "this section of %v is empty; select at least one processor", d.onto)
		}
		if s.triplet {
			shape = append(shape, r.count)
		}
		outer := ranks
		ranks = nil
		for _, rank := range outer {
			for i := range r.count {
				ranks = append(ranks, rank*grid[k].extent+r.first+i*r.step)
			}
		}
	}
	return m.Onto(shape...).On(ranks...)
}

// A span is the declared indices of one axis, in one call.
type span struct{ lower, extent int }

func extentsOf(spans []span) []int {
	extents := make([]int, len(spans))
	for k, s := range spans {
		extents[k] = s.extent
	}
	return extents
}

func (s *space) spans(env Env) []span {
	spans := make([]span, len(s.dims))
	for k, d := range s.dims {
		extent, _, err := d.Extent(env)
		spans[k] = span{must(integer(d.Lower, 1, env)), must(extent, err)}
	}
	return spans
}

// arrangement returns the axes of the PROCESSORS. One that is too large for the team is
// folded, but a section of it cannot be, since that names ranks.
func (d *distribution) arrangement(env Env) []span {
	name, spans := d.grid.name, d.grid.spans(env)
	ranks := must(env.Inquire(&Inquiry{At: name.at, Name: "NRANKS", Axis: -1}))
	var c checkedMath
	size := 1
	for k, axis := range spans {
		needAtLeast(d.grid.dims[k].Upper.Pos(), axis.extent, 1, processorExtent)
		size = c.do(size, '*', axis.extent)
	}
	if d.section != nil && (c.overflowed || size > ranks) {
		fail(name.at, "%v has the extents %v, but the team's size is %d; run on more ranks, or work the extents out from NRANKS()",
			name, extentsOf(spans), ranks)
	}
	return spans
}

// A placement is what the mapping lines say of an array or a template. At most one
// of distribution, alignment and inherit is set.
type placement struct {
	at           Pos // of the line that sets one of them
	distribution *distribution
	alignment    *alignment
	inherit      bool
	shadows      []width
	periodic     []int
	serial       bool
	window       []Dim // from BOUNDS; an Upper is nil at the array's end
	fromLower    bool  // inquiries count its indices from its declared lower bounds, and not from 1
	pairs        bool
	template     *space // that an Arg stands for
}

func (p *placement) mapped() bool { return p.distribution != nil || p.alignment != nil || p.inherit }

// A space is a template or a processor arrangement.
type space struct {
	name       token
	dims       []Dim
	processors bool
	placement  placement
}

type distribution struct {
	formats []format // nil for BLOCK on every axis
	onto    token    // an endToken if there is no ONTO
	grid    *space   // what onto names
	section []subscript
}

type format struct {
	at     Pos
	name   string // "*", "BLOCK", "CYCLIC", "GEN_BLOCK" or "INDIRECT"
	values []Expr // the block size, or the list
	vector *Arg   // in place of the list
}

// A subscript is "*", one index, or a triplet whose missing parts are nil.
type subscript struct {
	at                 Pos
	star, triplet      bool
	index              Expr
	lower, upper, step Expr
	axis               int // of the aligned array, which it follows; or -1
}

type alignment struct {
	source     []token // ":", "*" or a dummy for each axis; nil for all ":"
	target     token
	subscripts []subscript // nil for all ":", until they are checked
	array      *Arg        // what target names,
	template   *space      // or this
}

// A width is the shadow of one axis.
type width struct{ low, high Expr }
