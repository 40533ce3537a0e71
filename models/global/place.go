package global

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// This file brings operands to where an operation wants them. Whether ranks
// communicate depends on layouts alone; what each does with its own memory may differ.

func (o *operation) layout(m layout.Mapping, shape ...int) *layout.Layout {
	return collective.Must(layout.New(m, o.comm.Size(), shape...))
}

func (o *operation) part(l *layout.Layout) layout.Part { return l.Part(o.comm.Rank()) }

func borrow[T runtime.Element](o *operation, l *layout.Layout) (*dist.Array[T], error) {
	view, err := dist.Borrow[T](o.part(l), false)
	o.cleanup = append(o.cleanup, func() { dist.Return(view) })
	return dist.Temporary(o.team, l, view), err
}

// temporary returns an array of arbitrary values, until the operation ends. Collective.
func temporary[T runtime.Element](o *operation, l *layout.Layout) *dist.Array[T] {
	a, err := borrow[T](o, l)
	o.vote(err)
	return a
}

// twin is temporary for a layout with the owners of an array that exists already,
// and so fits in memory. Not collective.
func twin[T runtime.Element](o *operation, l *layout.Layout) *dist.Array[T] {
	a, err := borrow[T](o, l)
	if err != nil {
		fault.Abort(1, o.name+": "+err.Error())
	}
	return a
}

// over views data as this rank's part of an array.
func over[T runtime.Element](o *operation, l *layout.Layout, data []T) *dist.Array[T] {
	return dist.Temporary(o.team, l, collective.Must(storage.WrapPart(data, o.part(l))))
}

func overlap[T, S runtime.Element](a *dist.Array[T], b *dist.Array[S]) bool {
	return raw.Overlap(raw.Cast[byte](a.View().Data()), raw.Cast[byte](b.View().Data()))
}

// apart returns src, or a copy of it if writing dst could change it.
func apart[T, S runtime.Element](o *operation, src *dist.Array[S], dst *dist.Array[T]) *dist.Array[S] {
	if !overlap(src, dst) {
		return src
	}
	copied := twin[S](o, src.Layout())
	collective.Check(storage.Copy(copied.View(), src.View()))
	return copied
}

// assign sets dst to src, which has its shape. Collective.
func assign[T runtime.Element](o *operation, dst, src *dist.Array[T]) {
	src = apart(o, src, dst)
	if !dst.Layout().SameOwners(src.Layout()) {
		collective.Check(redistribute.Copy(o.team.Mover(), dst.View(), dst.Layout(), src.View(), src.Layout()))
	} else if dst.View().Size() > 0 {
		collective.Check(storage.Copy(dst.View(), src.View()))
	}
}

// A fit says whether a view can be used where it is, for a layout with its owners.
type fit func(strided, *layout.Layout) bool

// strided is what a fit asks of a storage.View.
type strided interface {
	Extent(axis int) int
	Stride(axis int) int
	Origin() int
}

// axesOf lists the axes as l stores them, fastest first.
func axesOf(l *layout.Layout) []int {
	axes := make([]int, l.Axes())
	for k := range axes {
		axes[k] = k
	}
	if l.Order() == layout.RowMajor {
		slices.Reverse(axes)
	}
	return axes
}

// inRuns is the fit of views whose neighbours along l's fastest axis are adjacent.
func inRuns(v strided, l *layout.Layout) bool {
	for _, k := range axesOf(l) {
		if v.Extent(k) > 1 {
			return v.Stride(k) == 1
		}
	}
	return true
}

// inOnePiece is the fit of views that are dense, in l's order.
func inOnePiece(v strided, l *layout.Layout) bool {
	stride := 1
	for _, k := range axesOf(l) {
		if v.Extent(k) > 1 && v.Stride(k) != stride {
			return false
		}
		stride *= v.Extent(k)
	}
	return true
}

// stage returns a itself if it has l's owners and fits, and else a temporary for it.
func stage[T runtime.Element](o *operation, a *dist.Array[T], l *layout.Layout, fits fit) *dist.Array[T] {
	switch v := a.View(); {
	case !a.Layout().SameOwners(l):
		return temporary[T](o, l)
	case v.Size() == 0 || v.Strided() && fits(v, l):
		return a
	}
	return twin[T](o, l)
}

// fetch returns the values of a with l's owners, to be read. Collective.
func fetch[T runtime.Element](o *operation, a *dist.Array[T], l *layout.Layout, fits fit) *dist.Array[T] {
	staged := stage(o, a, l, fits)
	if staged != a {
		assign(o, staged, a)
	}
	return staged
}

// Whether a target's old values matter.
const (
	overwrite = false
	update    = true
)

// store lets write set the values of dst, with l's owners. Collective.
func store[T runtime.Element](o *operation, dst *dist.Array[T], l *layout.Layout, fits fit, keep bool, write func(*dist.Array[T])) {
	staged := stage(o, dst, l, fits)
	if staged != dst && keep {
		assign(o, staged, dst)
	}
	if write(staged); staged != dst {
		assign(o, dst, staged)
	}
}

// elements returns the memory of an array that is in one piece.
func elements[T runtime.Element](a *dist.Array[T]) []T {
	if v := a.View(); v.Size() > 0 {
		return v.Data()[v.Origin():][:v.Size()]
	}
	return nil
}

// cut returns the section of a that has one range on an axis.
func cut[T runtime.Element](a *dist.Array[T], axis int, r layout.Range) *dist.Array[T] {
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
	return dist.Temporary(o.team, o.permuted(a.Layout(), axes), a.View().Transpose(inverse(axes)...))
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
		require(len(axes) == a.Layout().Axes() && slices.Contains(axes, k),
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
