package spmd

import (
	"slices"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/runtime"
)

// far stands for no bound. It exceeds every bound that generated code accepts, and leaves room for arithmetic.
const far = 1 << 61

// maxExtent keeps a template within the limit of package layout.
const maxExtent = 1 << 55

// A Template is HPF's: a line of positions that is distributed over the ranks. It spans the arrays
// that are aligned with it before its first use. Positions beyond it still have an owner: the nearest
// rank's, or if it is cyclic, the one that continues the pattern.
type Template struct {
	ranks  int // among which the positions are divided
	cyclic bool
	span   Range          // once there is a layout, its positions: one period, if it is cyclic
	layout *layout.Layout // nil until the first use
	blocks []Range        // by rank; every phase asks for several, so they are taken from the layout once

	across     *Template // of the columns, on a grid
	givenWidth int       // that of an argument's grid, or 0
	margin     int       // the widest shadow of columns
}

// Block returns a template that gives each rank one block of positions.
//
// Not collective.
func (r *Rank) Block() *Template { return &Template{ranks: r.comm.Size(), span: Range{far, -far}} }

// Cyclic returns a template that distributes blocks of up to 16 positions cyclically.
//
// Not collective.
func (r *Rank) Cyclic() *Template {
	t := r.Block()
	t.cyclic = true
	return t
}

// cover extends a template that is not in use yet.
func (t *Template) cover(positions Range) {
	if t.layout == nil && !positions.empty() {
		t.span = Range{min(t.span.lo, positions.lo), max(t.span.hi, positions.hi)}
	}
}

// distribute fixes the template's layout, at its first use.
func (t *Template) distribute() *Template {
	if t.layout != nil {
		return t
	}
	if t.span.empty() {
		t.span = At(0)
	}
	if t.across != nil {
		t.arrange()
	}
	format, extent := layout.Block, min(t.span.size(), maxExtent)
	if t.cyclic { // at least 8 blocks for each rank balance a triangle
		size := max(1, min(ceilDiv(extent, t.ranks)/8, 16))
		format, extent = layout.Cyclic(size), size*t.ranks
	}
	t.span.hi = t.span.lo + extent
	t.layout = runtime.Must(layout.New(layout.Dist(format).Onto(t.ranks), t.ranks, extent))
	t.blocks = make([]Range, t.ranks)
	for rank := range t.blocks {
		t.blocks[rank] = t.blockInLayout(rank)
	}
	return t
}

// index returns the index of the layout that stands for a position.
func (t *Template) index(position int) int {
	i, extent := position-t.distribute().span.lo, t.span.size()
	if t.cyclic {
		return i - FloorDiv(i, extent)*extent
	}
	return max(0, min(i, extent-1))
}

// owner returns the first rank that owns a position.
func (t *Template) owner(position int) int {
	return t.distribute().layout.Owner(t.index(position)) * t.width()
}

// block returns a rank's positions, or on a cyclic template those of one period.
func (t *Template) block(rank int) Range {
	if rank /= t.distribute().width(); rank >= t.ranks {
		return Range{}
	}
	return t.blocks[rank]
}

func (t *Template) blockInLayout(rank int) Range {
	lo, hi, _ := t.layout.Part(rank).Indices(0).Bounds()
	b := Range{t.span.lo + lo, t.span.lo + hi}
	if t.cyclic || b.empty() {
		return b
	}
	if b.lo == t.span.lo {
		b.lo = -far
	}
	if b.hi == t.span.hi {
		b.hi = far
	}
	return b
}

// owned returns the runs of positions that a rank owns within a range, in ascending order.
func (t *Template) owned(rank int, within Range) []Range {
	b := t.block(rank)
	runs := []Range{b.intersect(within)}
	if period := t.span.size(); t.cyclic {
		runs = runs[:0]
		for lo := b.lo + FloorDiv(within.lo-b.lo, period)*period; lo < within.hi; lo += period {
			runs = append(runs, Range{lo, lo + b.size()}.intersect(within))
		}
	}
	return slices.DeleteFunc(runs, Range.empty)
}

// align returns the mapping that puts the indices of an axis at every stride-th of some positions, and on a grid divides axis 1.
func (t *Template) align(axis, stride int, positions Range, shape []int) layout.Mapping {
	if t.cyclic {
		offset := t.index(positions.lo)
		return layout.Align(t.layout.Mapping(), []int{offset + positions.size()}, layout.Follow(axis, stride, offset))
	}
	rows := t.format(positions)
	if t.across == nil {
		return layout.Align(layout.Dist(rows).Onto(t.ranks), []int{positions.size()}, layout.Follow(axis, stride, 0))
	}
	grid := layout.Dist(rows, t.across.format(Range{0, shape[1]})).Onto(t.ranks, t.width())
	return layout.Align(grid, []int{positions.size(), shape[1]}, layout.Follow(axis, stride, 0), layout.Follow(1, 1, 0))
}

// format returns the blocks of some positions, which may reach beyond the template.
func (t *Template) format(positions Range) layout.Format {
	return layout.GenBlock(lists.Map(t.distribute().blocks, func(b Range) int { return b.intersect(positions).size() })...)
}

// A Place says which rank holds each element of an array, and how it is indexed there.
// The first index picks a slab: a row, a plane or a diagonal, which lies at one position
// of a template. Only the slabs that a rank owns or has asked for are there.
type Place struct {
	template       *Template
	direction      [3]int // the slab's number is this combination of the indices
	skewed         bool
	stride, offset int
}

var (
	// Whole is the place where every rank holds the array, with its own indices.
	Whole = Place{direction: [3]int{1}, stride: 1}
	// First is the place where rank 0 alone holds it, for [Rank.Serial].
	First = Place{template: (&Template{ranks: 1}).distribute(), direction: [3]int{1}, stride: 1}
)

// Axis returns the place where index i of an axis lies at position i. That index comes
// first: for axis 1 the order is [j][i] or [j][i][k], and for axis 2 it is [k][j][i].
//
// Not collective.
func (t *Template) Axis(axis int) Place {
	p := Place{template: t, stride: 1}
	p.direction[axis] = 1
	return p
}

// Skew returns the place where an element lies at a combination of its indices, such as
// i+j for Skew(1, 1). That, less [Array.Origin], is the first index. The array's own follow,
// without the last whose coefficient is 1 or -1, or failing that the last that has one.
//
// Not collective.
func (t *Template) Skew(coefficients ...int) Place {
	p := Place{template: t, skewed: true, stride: 1}
	copy(p.direction[:], coefficients)
	return p
}

// Scaled returns the place where position x of p lies at stride*x+offset. The stride is positive.
//
// Not collective.
func (p Place) Scaled(stride, offset int) Place {
	p.stride, p.offset = stride*p.stride, stride*p.offset+offset
	return p
}

// A Range is a half-open range of indices along an axis.
type Range struct{ lo, hi int }

// All is every index.
var All = Range{-far, far}

// Span is the indices from lo to just before hi.
//
// Not collective.
func Span(lo, hi int) Range { return Range{lo, hi} }

// At is one index.
//
// Not collective.
func At(i int) Range { return Range{i, i + 1} }

func (r Range) intersect(other Range) Range { return Range{max(r.lo, other.lo), min(r.hi, other.hi)} }
func (r Range) size() int                   { return max(0, r.hi-r.lo) }
func (r Range) empty() bool                 { return r.lo >= r.hi }
func (r Range) has(i int) bool              { return r.lo <= i && i < r.hi }

// widened leaves an empty range empty.
func (r Range) widened(below, above int) Range {
	if r.empty() {
		return r
	}
	return Range{r.lo - below, r.hi + above}
}

// A Box has a range for each axis, in the array's own order.
type Box [3]Range

var everything = Box{All, All, All}
