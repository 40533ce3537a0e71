package global

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// This file derives layouts and views from those of the operands.

func (o *operation) layout(m layout.Mapping, shape ...int) *layout.Layout {
	return collective.Must(layout.New(m, o.Comm().Size(), shape...))
}

// wrapPart views data as this rank's part of an array.
func wrapPart[T runtime.Element](o *operation, l *layout.Layout, data []T) *dist.Array[T] {
	return dist.Temporary(o.Team, l, collective.Must(storage.WrapPart(data, o.Part(l))))
}

// axesIn lists n axes as a storage order has them, fastest first.
func axesIn(order layout.Order, n int) []int {
	axes := index.UpTo[int](n)
	if order == layout.RowMajor {
		slices.Reverse(axes)
	}
	return axes
}

func axesOf(l *layout.Layout) []int { return axesIn(l.Order(), l.Axes()) }

// inBlocks reports whether every rank's indices along an axis are contiguous.
func inBlocks(l *layout.Layout, axis int) bool {
	name := l.Format(axis).Name()
	return !hidden.Of(l).Divided(axis) || name != "CYCLIC" && name != "INDIRECT"
}

// updateIf returns the intent for a target of which the work may set only some elements.
func updateIf(partial bool) collective.Intent {
	if partial {
		return collective.Update
	}
	return collective.Overwrite
}

// sectionAlong returns the section of a that has one range on an axis.
func sectionAlong[T runtime.Element](a *dist.Array[T], axis int, r layout.Range) *dist.Array[T] {
	ranges := make([]layout.Range, a.Layout().Axes())
	ranges[axis] = r
	return collective.Must(a.Section(ranges))
}

// permuted returns the layout whose axis k is l's axis axes[k].
func (o *operation) permuted(l *layout.Layout, axes []int) *layout.Layout {
	if slices.IsSorted(axes) {
		return l
	}
	shape, subscripts := make([]int, len(axes)), make([]layout.Subscript, len(axes))
	for k, from := range axes {
		shape[k], subscripts[from] = l.Extent(from), layout.Follow(k, 1, 0)
	}
	// The order only guides the packing of messages.
	m := layout.Align(l.Mapping(), l.Shape(), subscripts...)
	if axes[len(axes)-1] == axesOf(l)[0] {
		m = m.Ordered(layout.RowMajor)
	}
	return o.layout(m, shape...)
}

// permute returns a view of a in the permuted layout.
func permute[T runtime.Element](o *operation, a *dist.Array[T], axes []int) *dist.Array[T] {
	if slices.IsSorted(axes) {
		return a
	}
	return dist.Temporary(o.Team, o.permuted(a.Layout(), axes), a.Peek().Transpose(inverse(axes)...))
}

func inverse(axes []int) []int {
	back := make([]int, len(axes))
	for k, axis := range axes {
		back[axis] = k
	}
	return back
}

func requireOrder(a array, axes []int) {
	for k := range max(a.Layout().Axes(), len(axes)) {
		collective.Require(len(axes) == a.Layout().Axes() && slices.Contains(axes, k),
			"the order is %v; it must list each axis of an array of shape %s once, counting from 0", axes, shapeOf(a))
	}
}

// acrossLines returns the layout with one element for each line of l along an axis,
// held by every rank that holds some of that line.
func (o *operation) acrossLines(l *layout.Layout, axis int) *layout.Layout {
	subscripts := make([]layout.Subscript, l.Axes()-1)
	for k := range subscripts {
		subscripts[k] = layout.Follow(k, 1, 0)
	}
	m := layout.Align(l.Mapping(), l.Shape(), slices.Insert(subscripts, axis, layout.Everywhere)...)
	return o.layout(m.Ordered(l.Order()), slices.Delete(l.Shape(), axis, axis+1)...)
}
