package spmd

import "math"

// far stands for no bound, and leaves room for arithmetic.
const far = math.MaxInt >> 8

// A Template is a line of positions that is divided among the ranks. It spans the arrays
// that are aligned with it before its first use; positions beyond still have an owner.
type Template struct {
	ranks  int
	cyclic bool
	lo, hi int
	block  int // 0 until the first use
}

// Block returns a template that gives each rank one stretch of positions.
//
// Not collective.
func (r *Rank) Block() *Template { return &Template{ranks: r.comm.Size(), lo: far, hi: -far} }

// Cyclic returns a template that deals out blocks of up to 16 positions.
//
// Not collective.
func (r *Rank) Cyclic() *Template {
	t := r.Block()
	t.cyclic = true
	return t
}

func (t *Template) cover(lo, hi int) {
	if t.block == 0 && lo < hi {
		t.lo, t.hi = min(t.lo, lo), max(t.hi, hi)
	}
}

func (t *Template) settle() {
	if t.block != 0 {
		return
	}
	if t.lo >= t.hi {
		t.lo, t.hi = 0, 1
	}
	t.block = ceilDiv(t.hi-t.lo, t.ranks)
	if t.cyclic {
		t.block = max(1, min(t.block/8, 16))
	}
}

func (t *Template) owner(position int) int {
	t.settle()
	block := FloorDiv(position-t.lo, t.block)
	if t.cyclic {
		return block - FloorDiv(block, t.ranks)*t.ranks
	}
	return max(0, min(block, t.ranks-1))
}

// held returns the stretches of a range of positions that a rank owns, in ascending order.
func (t *Template) held(rank int, within Range) (stretches []Range) {
	if !t.cyclic {
		if s := t.stretch(rank).meet(within); !s.empty() {
			stretches = append(stretches, s)
		}
		return stretches
	}
	t.settle()
	period := t.block * t.ranks
	lo := t.lo + rank*t.block
	for lo += FloorDiv(within.lo-lo, period) * period; lo < within.hi; lo += period {
		if s := (Range{lo, lo + t.block}).meet(within); !s.empty() {
			stretches = append(stretches, s)
		}
	}
	return stretches
}

// stretch returns a rank's positions on a template that is not cyclic.
func (t *Template) stretch(rank int) Range {
	t.settle()
	s := Range{t.lo + rank*t.block, t.lo + (rank+1)*t.block}
	switch {
	case rank >= t.ranks:
		return Range{}
	case rank == t.ranks-1:
		s.hi = far
	}
	if rank == 0 {
		s.lo = -far
	}
	return s
}

// A Place says which rank holds each element of an array, and how it is indexed there.
// The first index picks a slab: a row, a plane or a diagonal, which lies at one position
// of a template. Only the slabs that a rank holds or has asked for are there.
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
	First = Place{template: &Template{ranks: 1, block: 1}, direction: [3]int{1}, stride: 1}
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

func (r Range) meet(other Range) Range { return Range{max(r.lo, other.lo), min(r.hi, other.hi)} }
func (r Range) empty() bool            { return r.lo >= r.hi }
func (r Range) has(i int) bool         { return r.lo <= i && i < r.hi }

// A Box has a range for each axis, in the array's own order.
type Box [3]Range

var everything = Box{All, All, All}
