package arrayio

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// slowestFirst lists the axes by falling stride.
func slowestFirst(axes int, order layout.Order) []int {
	list := index.UpTo[int](axes)
	if order == layout.ColumnMajor {
		slices.Reverse(list)
	}
	return list
}

// contiguousLayout gives each rank one contiguous range of the elements in the given order.
// An axis shorter than the team is divided into single indices, and the ranks left over divide the next.
func contiguousLayout(ranks int, order layout.Order, shape []int) (*layout.Layout, error) {
	if len(shape) == 0 {
		return layout.New(layout.Serial, ranks)
	}
	grid, left := make([]int, len(shape)), ranks
	for _, k := range slowestFirst(len(shape), order) {
		grid[k] = max(min(shape[k], left), 1)
		left /= grid[k]
	}
	blocks := slices.Repeat([]layout.Format{layout.Block}, len(shape))
	return layout.New(layout.Dist(blocks...).Onto(grid...).Ordered(order), ranks, shape...)
}

// rangeStart counts the elements before a part of a contiguousLayout.
func rangeStart(part layout.Part) (start int) {
	l := part.Layout()
	for _, k := range slowestFirst(l.Axes(), l.Order()) {
		lo, _, _ := part.Indices(k).Bounds()
		start = start*l.Extent(k) + lo
	}
	return start
}

// takesAxes reports whether a mapping suits arrays of that many axes.
func takesAxes(m layout.Mapping, ranks, axes int) bool {
	_, err := layout.New(m, ranks, make([]int, axes)...)
	return err == nil
}

// arrayShape returns the shape that a file's array gets under a mapping.
func arrayShape(m layout.Mapping, ranks int, shape []int) []int {
	if len(shape) == 2 && slices.Contains(shape, 1) && !takesAxes(m, ranks, 2) && takesAxes(m, ranks, 1) {
		return []int{shape[0] * shape[1]}
	}
	return shape
}

// withTemporary lends use this rank's part of a layout, with arbitrary values. Collective.
func withTemporary[T runtime.Element](t *team.Team, l *layout.Layout, use func(storage.View[T])) {
	stage, err := dist.Borrow[T](l.Part(t.Comm().Rank()), false)
	defer dist.Return(stage)
	teamfile.Share(t, err)
	use(stage)
}

// fillThrough sets a from a temporary with the layout from, which fill supplies first. Collective.
func fillThrough[T runtime.Element](a *dist.Array[T], from *layout.Layout, fill func(storage.View[T])) {
	withTemporary(a.Team(), from, func(stage storage.View[T]) {
		fill(stage)
		collective.Check(redistribute.Copy(a.Team().Mover(), a.View(), a.Layout(), stage, from))
	})
}

// newFilledArray returns an array with layout l, which fill supplies in the layout from.
// The view that fill gets holds arbitrary values. Collective.
func newFilledArray[T runtime.Element](t *team.Team, l, from *layout.Layout, fill func(storage.View[T])) *dist.Array[T] {
	view, noRoom := dist.Alloc[T](t, l.Part(t.Comm().Rank()))
	a := dist.New(t, l, view)
	err := collective.Attempt(func() {
		teamfile.Share(t, noRoom)
		if l.SameStorage(from) {
			fill(view)
		} else {
			fillThrough(a, from, fill)
		}
	})
	if err != nil {
		a.Free()
	}
	return collective.Must(a, err)
}

// withElements calls use with this rank's elements of a in the layout to, which has no
// shadows. Collective; all ranks call use, or none does.
func withElements[T runtime.Element](a *dist.Array[T], to *layout.Layout, use func([]T)) {
	if a.Layout().SameStorage(to) {
		use(a.View().Data())
		return
	}
	withTemporary(a.Team(), to, func(stage storage.View[T]) {
		collective.Check(redistribute.Copy(a.Team().Mover(), stage, to, a.View(), a.Layout()))
		use(stage.Data())
	})
}
