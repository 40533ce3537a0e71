package hpf

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/layout"
)

// Mapping returns the mapping in which the routine gets a Given array. What does
// not fit the array's shape or the team may be left for [layout.New] to report.
func (a *Arg) Mapping(env Env) (layout.Mapping, error) {
	m, err := a.owners(env)
	if err != nil {
		return layout.Mapping{}, err
	}
	p := &a.placement
	if a.RowMajor {
		m = m.Ordered(layout.RowMajor)
	}
	if p.shadows == nil {
		return m, nil
	}
	shadows := make([]layout.Shadow, len(p.shadows))
	for k, w := range p.shadows {
		sides, err := integers([]Expr{w.low, w.high}, 0, shadowWidth, env)
		if err != nil {
			return layout.Mapping{}, err
		}
		shadows[k] = layout.Shadow{Low: sides[0], High: sides[1]}
	}
	return m.UnevenShadow(shadows...).Periodic(p.periodic...), nil
}

// owners returns the mapping without its order and shadows.
func (a *Arg) owners(env Env) (layout.Mapping, error) {
	switch p := &a.placement; {
	case p.serial:
		return layout.Serial, nil
	case p.distribution != nil:
		return p.distribution.mapping(env)
	case p.alignment != nil:
		return p.alignment.mapping(a, env)
	case p.inherit:
		given, err := env.Layout(a)
		if err != nil {
			return layout.Mapping{}, err
		}
		return hidden.Of(given).AsArgument(layout.Inherit), nil
	}
	return layout.Replicated, nil
}

const (
	shadowWidth     = "a shadow's width"
	processorExtent = "an extent of PROCESSORS"
)

func tooSmall(at Pos, n, least int, what string) error {
	return errorAt(at, "%s is %d; make it at least %d", what, n, least)
}

func integers(list []Expr, least int, what string, env Env) ([]int, error) {
	values := make([]int, len(list))
	for i, e := range list {
		n, err := integer(e, 0, env)
		if err != nil {
			return nil, err
		} else if n < least {
			return nil, tooSmall(e.Pos(), n, least, what)
		}
		values[i] = n
	}
	return values, nil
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

func (f *format) numbers(env Env) ([]int, error) {
	least, what := f.least()
	if f.vector == nil {
		return integers(f.values, least, what, env)
	}
	values, err := env.Integers(f.vector)
	if err == nil && len(values) > 0 && slices.Min(values) < least {
		err = tooSmall(f.at, slices.Min(values), least, what)
	}
	return values, err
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

func (d *distribution) mapping(env Env) (layout.Mapping, error) {
	formats := make([]layout.Format, len(d.formats))
	for k, f := range d.formats {
		values, err := f.numbers(env)
		if err != nil {
			return layout.Mapping{}, err
		}
		formats[k] = f.with(values)
	}
	m := layout.Dist(formats...)
	if d.grid == nil {
		return m, nil
	}
	grid, err := d.grid.arrangement(env, d.section == nil)
	if err != nil {
		return layout.Mapping{}, err
	}
	if d.section == nil && len(grid) > 0 {
		return m.Onto(extentsOf(grid)...), nil
	}
	ranks, shape := []int{0}, []int(nil)
	for k, s := range d.section {
		r, err := s.resolve(grid[k], env)
		if err != nil {
			return layout.Mapping{}, err
		} else if r.count == 0 {
			return layout.Mapping{}, errorAt(s.at, "this section of %v is empty; select at least one processor", d.onto)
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
	return m.Onto(shape...).On(ranks...), nil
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

func (s *space) spans(env Env) (spans []span, err error) {
	spans = make([]span, len(s.dims))
	for k, d := range s.dims {
		if spans[k].lower, err = integer(d.Lower, 1, env); err != nil {
			return nil, err
		}
		if spans[k].extent, _, err = d.Extent(env); err != nil {
			return nil, err
		}
	}
	return spans, nil
}

// arrangement returns the axes of a PROCESSORS, which must fit in the team unless it
// can be folded. A section cannot be, since it names ranks.
func (s *space) arrangement(env Env, folds bool) ([]span, error) {
	spans, err := s.spans(env)
	if err != nil {
		return nil, err
	}
	ranks, err := env.Inquire(&Inquiry{At: s.name.at, Name: "NRANKS", Axis: -1})
	if err != nil {
		return nil, err
	}
	var c checkedMath
	size := 1
	for k, axis := range spans {
		if axis.extent < 1 {
			return nil, tooSmall(s.dims[k].Upper.Pos(), axis.extent, 1, processorExtent)
		}
		size = c.do(size, '*', axis.extent)
	}
	if !folds && (c.overflowed || size > ranks) {
		return nil, errorAt(s.name.at, "%v has the extents %v, but the team's size is %d; run on more ranks, or work the extents out from NRANKS()",
			s.name, extentsOf(spans), ranks)
	}
	return spans, nil
}
