package locallib

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/layout"
)

// The inquiries about alignment, templates and processors.

func (q inquiry) alignment(lb, ub, stride, axisMap vector, identity, dynamic, copies *int32) {
	l := q.layout
	var first, last, steps, targets [layout.MaxAxes]int // all 0 for a collapsed axis
	same, n := slices.Equal(l.Shape(), l.Template().Shape()), 1
	for target, s := range l.Alignment() {
		same = same && s == layout.Follow(target, 1, 0)
		if k := s.Axis; k >= 0 {
			first[k], last[k] = s.Offset+1, s.Offset+1+s.Stride*(l.Extent(k)-1)
			steps[k], targets[k] = s.Stride, target+1
		} else {
			n *= s.Count
		}
	}
	q.perAxis("LB", lb, allAxes, func(k int) int { return first[k] })
	q.perAxis("UB", ub, allAxes, func(k int) int { return last[k] })
	q.perAxis("STRIDE", stride, allAxes, func(k int) int { return steps[k] })
	q.perAxis("AXIS_MAP", axisMap, allAxes, func(k int) int { return targets[k] })
	q.setLogical("IDENTITY_MAP", identity, same)
	q.setLogical("DYNAMIC", dynamic, false) // nothing is remapped during a call
	q.set("NCOPIES", copies, n)
}

func (q inquiry) distribution(axisType texts, axisInfo vector, gridRank *int32, gridShape, plb, pub, pstride, low, high vector) {
	t := q.layout.Template()
	grid, along := t.Grid(), hidden.Of(t).Divisions()
	q.fillTexts("AXIS_TYPE", axisType, t.Axes(), func(k int) string { return t.Format(k).Name() })
	q.fill("AXIS_INFO", axisInfo, t.Axes(), t.BlockSize)
	q.set("PROCESSORS_RANK", gridRank, len(grid))
	q.fill("PROCESSORS_SHAPE", gridShape, len(grid), func(k int) int { return grid[k] })
	// A subset of the processors is a grid of its own, so all of the grid is used.
	q.fill("PLB", plb, t.Axes(), one)
	q.fill("PUB", pub, t.Axes(), func(k int) int { return along[k] })
	q.fill("PSTRIDE", pstride, t.Axes(), one)
	q.perAxis("LOW_SHADOW", low, allAxes, func(k int) int { return q.layout.Shadow(k).Low })
	q.perAxis("HIGH_SHADOW", high, allAxes, func(k int) int { return q.layout.Shadow(k).High })
}

// describe returns HPF_TEMPLATE's type and information for an axis of a template.
func describe(s layout.Subscript) (kind string, info int) {
	switch {
	case s.Axis >= 0:
		return "NORMAL", s.Axis + 1
	case s.Count == 1:
		return "SINGLE", s.Offset + 1
	}
	return "REPLICATED", s.Count
}

func (q inquiry) template(rank *int32, lb, ub vector, axisType texts, axisInfo vector, aligned, dynamic *int32) {
	t, subscripts := q.layout.Template(), q.layout.Alignment()
	q.set("TEMPLATE_RANK", rank, t.Axes())
	q.fill("LB", lb, t.Axes(), one)
	q.fill("UB", ub, t.Axes(), t.Extent)
	q.fillTexts("AXIS_TYPE", axisType, t.Axes(), func(k int) string { kind, _ := describe(subscripts[k]); return kind })
	q.fill("AXIS_INFO", axisInfo, t.Axes(), func(k int) int { _, info := describe(subscripts[k]); return info })
	q.set("NUMBER_ALIGNED", aligned, 1) // each layout has its own copy of the template
	q.setLogical("DYNAMIC", dynamic, false)
}

// distributedAxes returns the axis of a template that each axis of its grid divides.
func distributedAxes(t *layout.Layout) (axes []int) {
	for k := range t.Axes() {
		if t.Format(k).Name() != layout.Whole.Name() {
			axes = append(axes, k)
		}
	}
	return axes
}

// cells returns what each processor along an axis of a template holds of it.
func cells(t *layout.Layout, axis int) []layout.Indices {
	divided := distributedAxes(t)
	place, held := make([]int, len(divided)), make([]layout.Indices, hidden.Of(t).Divisions()[axis])
	for c := range held {
		if k := slices.Index(divided, axis); k >= 0 {
			place[k] = c
		}
		held[c] = t.Part(t.RankAt(place...)).Indices(axis)
	}
	return held
}

func (q inquiry) mapArray(dim int32, owners vector) {
	t := q.layout.Template()
	axis := q.choose("TEMPLATE_DIM", dim, t.Axes(), "template")
	if !q.wanted("MAP_ARRAY", owners, t.Extent(axis)) {
		return
	}
	for c, held := range cells(t, axis) {
		for _, cell := range held.All() {
			*owners.at(cell) = int32(c + 1)
		}
	}
}

func (q inquiry) numberMapped(dim int32, counts vector) {
	t := q.layout.Template()
	divided := distributedAxes(t)
	held := cells(t, divided[q.choose("PROCESSORS_DIM", dim, len(divided), "processor grid")])
	q.fill("NUMBER_MAPPED", counts, len(held), func(c int) int { return held[c].Len() })
}

func (q inquiry) abstractToPhysical(index vector) int32 {
	grid := q.layout.Grid()
	q.given("INDEX", index, len(grid))
	place := make([]int, len(grid))
	for k := range place {
		place[k] = q.subscript("INDEX", index, k, grid[k])
	}
	return int32(q.layout.RankAt(place...))
}

func (q inquiry) physicalToAbstract(proc int32, index vector) {
	place, inGrid := q.partOf(proc).Coordinates()
	if !inGrid {
		q.fail("PROC is %d, a processor outside the grid of %v", proc, q.layout)
	}
	q.fill("INDEX", index, len(place), func(k int) int { return place[k] + 1 })
}
