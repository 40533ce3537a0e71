package global

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// Operations that depend on element order work on striped layouts, in which each
// rank holds one stretch of that order, and the stretches ascend with the ranks.

// striped returns such a layout. The last axes get a processor for each index, for
// as long as the ranks suffice, so that no shape leaves most of them idle.
func (o *operation) striped(shape []int) *layout.Layout {
	if len(shape) == 0 || slices.Contains(shape, 0) {
		return o.layout(layout.Serial, shape...)
	}
	grid, cells := make([]int, len(shape)), 1
	for k, n := range slices.Backward(shape) {
		grid[k] = min(n, o.Comm().Size()/cells)
		cells *= grid[k]
	}
	// Grids fill with the last axis fastest, and element order has the first.
	ranks := make([]int, cells)
	for rank := range ranks {
		cell, rest := 0, rank
		for _, procs := range grid {
			cell, rest = cell*procs+rest%procs, rest/procs
		}
		ranks[cell] = rank
	}
	m := layout.Dist(slices.Repeat([]layout.Format{layout.Block}, len(shape))...).Onto(grid...)
	if !slices.IsSorted(ranks) {
		m = m.On(ranks...)
	}
	return o.layout(m, shape...)
}

func sizesOf(l *layout.Layout) []int {
	sizes := make([]int, l.Ranks())
	for rank := range sizes {
		sizes[rank] = l.Part(rank).Size()
	}
	return sizes
}

// vector returns the layout of one axis, with stretches of those sizes.
func (o *operation) vector(sizes []int) *layout.Layout {
	total := 0
	for _, n := range sizes {
		total += n
	}
	return o.layout(layout.Dist(layout.GenBlock(sizes...)), total)
}

// flatten returns the elements of a as a vector, in element order, to be read. Collective.
func flatten[T runtime.Element](o *operation, a *dist.Array[T]) *dist.Array[T] {
	if a.Layout().Axes() == 1 {
		return a
	}
	l := o.striped(a.Layout().Shape())
	return wrapPart(o, o.vector(sizesOf(l)), collective.Elements(collective.Fetch(o, a, l, collective.Dense)))
}

// storeFlat lets write set all of dst as a vector, in element order. Collective.
func storeFlat[T runtime.Element](o *operation, dst *dist.Array[T], write func(*dist.Array[T])) {
	if dst.Layout().Axes() == 1 {
		write(dst)
		return
	}
	l := o.striped(dst.Layout().Shape())
	collective.Store(o, dst, l, collective.Dense, collective.Overwrite, func(out *dist.Array[T]) { write(wrapPart(o, o.vector(sizesOf(l)), collective.Elements(out))) })
}

// compact returns l without its shadows, in the given order.
func (o *operation) compact(l *layout.Layout, order layout.Order) *layout.Layout {
	if l.Order() == order && !dist.HasShadows(l) {
		return l
	}
	return o.layout(l.Mapping().Ordered(order).Shadow().Periodic(), l.Shape()...)
}

// A lineLayout arranges an array so that each rank holds its lines one after another.
// Without [Along], all the elements are one line.
type lineLayout struct {
	*operation
	axes   []int // with the lines' axis first
	layout *layout.Layout
	length int   // of a line
	starts []int // of each rank's stretch in element order, and then its end; nil if no line is divided
}

// noAxis takes all the elements as one line.
const noAxis = -1

// arrangeLines returns the lineLayout that the options ask for.
func (o *operation) arrangeLines(a array) lineLayout {
	if !o.Has(along) {
		return o.arrangeLinesAlong(a, noAxis)
	}
	requireAxis(a, o.axis)
	return o.arrangeLinesAlong(a, o.axis)
}

func (o *operation) arrangeLinesAlong(a array, axis int) lineLayout {
	l := a.Layout()
	u := lineLayout{operation: o, axes: axesIn(layout.ColumnMajor, l.Axes()), length: l.Size()}
	if axis != noAxis {
		u.axes, u.length = slices.Insert(slices.Delete(u.axes, axis, axis+1), 0, axis), l.Extent(axis)
	}
	l = o.permuted(l, u.axes)
	if axis != noAxis && hidden.Of(l).Divisions()[0] == 1 && l.Replicas() == 1 {
		u.layout = o.compact(l, layout.ColumnMajor)
		return u
	}
	u.layout, u.starts = o.striped(l.Shape()), []int{0}
	for rank, size := range sizesOf(u.layout) {
		u.starts = append(u.starts, u.starts[rank]+size)
	}
	if l.Size() == 0 || !slices.ContainsFunc(u.starts, func(start int) bool { return start%u.length != 0 }) {
		u.starts = nil
	}
	return u
}

// first returns the place in its line of this rank's first element. A rank that
// shares a line holds no other.
func (u lineLayout) first() int {
	if u.starts == nil {
		return 0
	}
	return u.starts[u.Comm().Rank()] % u.length
}

// fetchLines returns this rank's elements of a, to be read, or nil if a is. Collective.
func fetchLines[T runtime.Element](u lineLayout, a *dist.Array[T]) []T {
	if a == nil {
		return nil
	}
	return collective.Elements(collective.Fetch(u.operation, permute(u.operation, a, u.axes), u.layout, collective.Dense))
}

// storeLines lets write set all of this rank's elements of dst. Collective.
func storeLines[T runtime.Element](u lineLayout, dst *dist.Array[T], write func([]T)) {
	collective.Store(u.operation, permute(u.operation, dst, u.axes), u.layout, collective.Dense, collective.Overwrite, func(out *dist.Array[T]) { write(collective.Elements(out)) })
}
