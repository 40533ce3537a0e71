// Package storage is one rank's memory: strided views of a slice, in either
// order and with shadows, copies between them, and gonum views of them.
//
// Nothing in this package is collective or needs MPI. Like indexing a slice,
// naming an element or an axis that does not exist panics.
package storage

import (
	"fmt"
	"iter"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/memory/access"
	"github.com/trine-hpc/trine/internal/memory/stale"
	"github.com/trine-hpc/trine/layout"
)

// Element is a type that an array can hold.
type Element interface {
	float32 | float64 | complex64 | complex128 | int32 | int64 | uint8 | bool
}

// A View gives a slice a shape. The element at (i, j, ...) is
//
//	Data()[Origin() + i*Stride(0) + j*Stride(1) + ...]
//
// Along each axis, indices run from 0 to Extent-1; shadow cells have the
// indices just outside that range, so -1 is the nearest one below.
//
// The exception is a view from [View.Select], such as a rank's part of a strided
// section of a block-cyclic array: see [View.Strided].
//
// A View is small and is passed by value. Like a slice, it shares its memory
// with its copies and keeps it alive. The zero View is empty.
//
// A view of a procedure's input cannot be written, and a view of an array that has since
// been freed or remapped cannot be used. Trying is an error, thrown as by runtime.Must.
type View[T Element] struct {
	guard
	data   []T
	origin int
	axes   []axis
}

type guard = hidden.Field[*access.Guard]

func (v *View[T]) permit(writing bool) {
	if err := hidden.Value(v.guard).Refusal(writing); err != nil {
		panic(err)
	}
}

type axis struct {
	extent, stride int
	shadow         layout.Shadow
	pick           func(int) int // the multiple of stride at each index, if they are not evenly spaced
}

func (a *axis) offset(i int) int {
	if a.pick != nil {
		i = a.pick(i)
	}
	return i * a.stride
}

func (a *axis) holds(i int) bool { return i >= -a.shadow.Low && i < a.extent+a.shadow.High }

// Data returns the memory behind v, shadow cells included.
func (v View[T]) Data() []T { return v.data }

// Origin returns the position in Data of the element whose indices are all 0.
func (v View[T]) Origin() int { return v.origin }

// Axes returns the number of axes.
func (v View[T]) Axes() int { return len(v.axes) }

// Extent returns the number of indices along an axis, without shadows.
func (v View[T]) Extent(axis int) int { return v.axes[axis].extent }

// Stride returns the distance in Data between neighbours along an axis. It panics
// if that varies.
func (v View[T]) Stride(axis int) int {
	if v.axes[axis].pick != nil {
		panic(fmt.Sprintf("storage: axis %d of the view has no one stride; use At, Runs or Copy", axis))
	}
	return v.axes[axis].stride
}

// Strided reports whether every axis has a [View.Stride].
func (v View[T]) Strided() bool {
	return !slices.ContainsFunc(v.axes, func(a axis) bool { return a.pick != nil })
}

// Shadow returns the shadow of an axis.
func (v View[T]) Shadow(axis int) layout.Shadow { return v.axes[axis].shadow }

// Shape returns the extents.
func (v View[T]) Shape() []int {
	shape := make([]int, len(v.axes))
	for k, a := range v.axes {
		shape[k] = a.extent
	}
	return shape
}

// Size returns the number of elements, without shadows.
func (v View[T]) Size() int {
	size := min(len(v.data), 1)
	for _, a := range v.axes {
		size *= a.extent
	}
	return size
}

// Offset returns the position in Data of an element or a shadow cell.
func (v View[T]) Offset(index ...int) int {
	offset, _ := v.locate(index)
	return offset
}

func (v *View[T]) locate(index []int) (offset int, shadow bool) {
	if len(index) != len(v.axes) {
		v.outside(index)
	}
	offset = v.origin
	for k, i := range index {
		a := &v.axes[k]
		if uint(i) >= uint(a.extent) {
			if shadow = true; !a.holds(i) {
				v.outside(index)
			}
		}
		offset += a.offset(i)
	}
	return offset, shadow
}

func (v View[T]) outside(index []int) {
	// The clone lets callers keep index on their stacks.
	panic(fmt.Sprintf("storage: no element %v in a view of shape %s", slices.Clone(index), human.Shape(v.Shape())))
}

// At returns an element or a shadow cell. With TRINE_CHECK=1, a stale shadow cell is
// an error, thrown as by runtime.Must.
func (v View[T]) At(index ...int) T {
	v.permit(access.Reading)
	offset, shadow := v.locate(index)
	if shadow {
		stale.Read(uintptr(unsafe.Pointer(&v.data[offset])))
	}
	return v.data[offset]
}

// Set stores an element or a shadow cell.
func (v View[T]) Set(value T, index ...int) {
	offset, shadow := v.locate(index)
	v.permit(!shadow) // a body may set boundary values in an input's shadows
	v.data[offset] = value
}

// Transpose returns the same memory with axis k as axis order[k]. With no order
// given, it reverses the axes.
func (v View[T]) Transpose(order ...int) View[T] {
	old := v.axes
	v.axes = slices.Clone(old)
	if len(order) == 0 {
		slices.Reverse(v.axes)
		return v
	}
	for k := range old {
		if len(order) != len(old) || !slices.Contains(order, k) {
			panic(fmt.Sprintf("storage: %v is no order of %d axes", slices.Clone(order), len(old)))
		}
		v.axes[order[k]] = old[k]
	}
	return v
}

// Slice returns the same memory with one axis cut down to the indices lo,
// lo+step, ... that come before hi. They may include shadow cells, and step may
// be negative. That axis of the result has no shadow.
func (v View[T]) Slice(axis, lo, hi, step int) View[T] {
	v.axes = slices.Clone(v.axes)
	a := &v.axes[axis]
	n := 0
	if step > 0 && hi > lo || step < 0 && hi < lo {
		n = (hi-lo-step/max(step, -step))/step + 1
	}
	if step == 0 || n > 0 && (!a.holds(lo) || !a.holds(lo+(n-1)*step)) {
		panic(fmt.Sprintf("storage: no indices %d:%d:%d on axis %d of a view of shape %s", lo, hi, step, axis, human.Shape(v.Shape())))
	}
	if a.pick != nil {
		return v.Select(axis, n, func(i int) int { return lo + i*step })
	}
	if n > 0 {
		v.origin += lo * a.stride
	}
	if last := lo + (n-1)*step; n > 0 && (min(lo, last) < 0 || max(lo, last) >= a.extent) {
		v.permit(access.Reading)
		v.guard = guard{} // its shadow cells can be written, and are no longer told from elements
	}
	a.extent, a.stride, a.shadow = n, a.stride*step, layout.Shadow{}
	return v
}

// Select returns the same memory with one axis cut down to n indices, of which the
// i-th is index(i) of v. They must differ from each other.
func (v View[T]) Select(axis, n int, index func(i int) int) View[T] {
	old := v.axes[axis]
	v.axes = slices.Clone(v.axes)
	a := &v.axes[axis]
	a.extent, a.stride, a.shadow = n, 1, layout.Shadow{}
	a.pick = func(i int) int {
		if i = index(i); !old.holds(i) {
			panic(fmt.Sprintf("storage: Select picks index %d from an extent of %d", i, old.extent))
		}
		return old.offset(i)
	}
	return v
}

// Fix returns the elements that have one index on an axis, without that axis.
func (v View[T]) Fix(axis, index int) View[T] {
	v = v.Slice(axis, index, index+1, 1)
	v.origin += v.axes[axis].offset(0)
	v.axes = slices.Delete(v.axes, axis, axis+1)
	return v
}

// Runs yields the elements, without shadows, as stretches that are consecutive
// in memory along one axis, each with the index of its first element. The index
// slice is reused and must not be changed.
func (v View[T]) Runs() iter.Seq2[[]int, []T] {
	return func(yield func([]int, []T) bool) {
		if v.permit(access.Reading); v.Size() == 0 {
			return
		}
		var outer []int
		length := 1
		for k, a := range v.axes {
			if length == 1 && a.stride == 1 && a.pick == nil {
				length = a.extent
			} else {
				outer = append(outer, k)
			}
		}
		slices.SortFunc(outer, func(j, k int) int { return v.axes[j].stride - v.axes[k].stride })
		index := make([]int, len(v.axes))
	next:
		for yield(index, v.data[v.Offset(index...):][:length:length]) {
			for _, k := range outer {
				if index[k]++; index[k] < v.axes[k].extent {
					continue next
				}
				index[k] = 0
			}
			return
		}
	}
}

// Fill sets every element, leaving the shadows alone.
func (v View[T]) Fill(value T) {
	if v.Size() > 0 {
		v.permit(access.Writing)
		fillBox(v.data, v.origin, v.axes, value)
	}
}

// ClearShadows sets every shadow cell to zero.
func (v View[T]) ClearShadows() {
	if v.permit(access.Reading); len(v.data) == 0 {
		return
	}
	var zero T
	var room [layout.MaxAxes]axis
	box, origin := append(room[:0], v.axes...), v.origin
	for k, a := range v.axes {
		if a.shadow == (layout.Shadow{}) {
			continue
		}
		box[k].extent = a.shadow.High
		fillBox(v.data, origin+a.extent*a.stride, box, zero)
		origin -= a.shadow.Low * a.stride
		box[k].extent = a.shadow.Low
		fillBox(v.data, origin, box, zero)
		box[k].extent += a.extent + a.shadow.High // so that later axes take in the corners
	}
}

// fillBox runs innermost along the axis with the shortest stride.
func fillBox[T Element](data []T, origin int, box []axis, value T) {
	var room [layout.MaxAxes]axis
	axes := slices.DeleteFunc(append(room[:0], box...), func(a axis) bool { return a.extent == 1 && a.pick == nil })
	slices.SortFunc(axes, func(a, b axis) int { return max(b.stride, -b.stride) - max(a.stride, -a.stride) })
	fill(data, origin, axes, value)
}

func fill[T Element](data []T, offset int, axes []axis, value T) {
	if len(axes) == 0 {
		data[offset] = value
		return
	}
	a := &axes[0]
	if len(axes) > 1 || a.pick != nil {
		for i := range a.extent {
			fill(data, offset+a.offset(i), axes[1:], value)
		}
		return
	}
	for n, stride := a.extent, a.stride; n > 0; n, offset = n-1, offset+stride {
		data[offset] = value
	}
}
