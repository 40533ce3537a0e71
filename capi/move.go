package main

// #include "private.h"
import "C"

import (
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

func (c *call) pair(target, source C.trine_array) (dst, src array) {
	dst, src = c.array(target, "the target"), c.array(source, "the source")
	dst.info().needType(src.info().element, "the source")
	return dst, src
}

//export trine_array_redistribute
func trine_array_redistribute(team C.trine_team, target, source C.trine_array) C.int {
	return collectively("trine_array_redistribute", team, func(c *call) func() {
		dst, src := c.pair(target, source)
		return func() { dst.redistribute(src) }
	})
}

func (a *typedArray[T]) redistribute(source array) {
	checkOperation(global.Copy(a.array, source.(*typedArray[T]).array))
}

//export trine_array_transpose
func trine_array_transpose(team C.trine_team, target, source C.trine_array, axes C.int, order *C.const_int) C.int {
	return collectively("trine_array_transpose", team, func(c *call) func() {
		dst, src := c.pair(target, source)
		var places []int
		if order != nil {
			given, n := perAxis(order, int(axes), "the order"), src.info().layout.Axes()
			for _, number := range given {
				places = append(places, c.axis(number, n))
			}
			if len(given) != n || len(slices.Compact(slices.Sorted(slices.Values(given)))) != n {
				refuse(badArgument, "the order %v must name each of the source's %d axes once", given, n)
			}
			c.With("order %v", given)
		}
		return func() { dst.transpose(src, places) }
	})
}

func (a *typedArray[T]) transpose(source array, order []int) {
	checkOperation(global.Transpose(a.array, source.(*typedArray[T]).array, order...))
}

func (c *call) shiftAxis(source array, axis C.int, shift C.int64_t) int {
	c.With("axis %d, shift %d", axis, shift)
	return c.axis(int(axis), source.info().layout.Axes())
}

//export trine_array_cshift
func trine_array_cshift(team C.trine_team, target, source C.trine_array, axis C.int, shift C.int64_t) C.int {
	return collectively("trine_array_cshift", team, func(c *call) func() {
		dst, src := c.pair(target, source)
		k := c.shiftAxis(src, axis, shift)
		return func() { dst.cshift(src, k, int(shift)) }
	})
}

func (a *typedArray[T]) cshift(source array, axis, shift int) {
	checkOperation(global.CShift(a.array, source.(*typedArray[T]).array, axis, shift))
}

//export trine_array_eoshift
func trine_array_eoshift(team C.trine_team, target, source C.trine_array, axis C.int, shift C.int64_t,
	boundary C.const_pointer, element C.int,
) C.int {
	return collectively("trine_array_eoshift", team, func(c *call) func() {
		dst, src := c.pair(target, source)
		if boundary != nil {
			dst.info().needType(element, "the boundary")
		}
		return dst.eoshift(src, c.shiftAxis(src, axis, shift), int(shift), unsafe.Pointer(boundary))
	})
}

func (a *typedArray[T]) eoshift(source array, axis, shift int, boundary unsafe.Pointer) (work func()) {
	var value T
	if boundary != nil {
		value = elementsAt[T](boundary, 1)[0]
	}
	return func() { checkOperation(global.EOShift(a.array, source.(*typedArray[T]).array, axis, shift, value)) }
}

// wholeOf returns an array over the root's buffer, which holds all of a's elements.
func (c *call) wholeOf(a array, data unsafe.Pointer, count C.int64_t, element, root C.int) array {
	l, mapping := a.info().layout, layout.Replicated
	if root < C.TRINE_ALL_RANKS || int(root) >= c.size() {
		refuse(badArgument, "the root is %d, but ranks run from 0 to %d", root, c.size()-1)
	}
	if root != C.TRINE_ALL_RANKS {
		mapping = layout.Serial.On(int(root))
	}
	if root == C.TRINE_ALL_RANKS || int(root) == c.rank() {
		a.info().needType(element, "the buffer")
		if int(count) != l.Size() {
			refuse(badArgument, "the buffer has %d elements, but the array has %d", count, l.Size())
		}
	}
	c.With("root %d", root)
	return a.whole(data, collective.Must(layout.New(mapping.Ordered(l.Order()), c.size(), l.Shape()...)))
}

func (a *typedArray[T]) whole(data unsafe.Pointer, l *layout.Layout) array {
	part := l.Part(a.rank())
	view := collective.Must(storage.WrapPart(elementsAt[T](data, part.StoredSize()), part))
	return &typedArray[T]{array: (*runtime.Array[T])(dist.Temporary(a.team, l, view))}
}

//export trine_array_gather
func trine_array_gather(team C.trine_team, whole unsafe.Pointer, count C.int64_t, element C.int, source C.trine_array, root C.int) C.int {
	return collectively("trine_array_gather", team, func(c *call) func() {
		src := c.array(source, "the source")
		dst := c.wholeOf(src, whole, count, element, root)
		return func() { dst.redistribute(src) }
	})
}

//export trine_array_scatter
func trine_array_scatter(team C.trine_team, target C.trine_array, whole C.const_pointer, count C.int64_t, element, root C.int) C.int {
	return collectively("trine_array_scatter", team, func(c *call) func() {
		dst := c.array(target, "the target")
		src := c.wholeOf(dst, unsafe.Pointer(whole), count, element, root)
		return func() { dst.redistribute(src) }
	})
}

//export trine_array_fill_shadows
func trine_array_fill_shadows(team C.trine_team, handle C.trine_array) C.int {
	return collectively("trine_array_fill_shadows", team, func(c *call) func() {
		a := c.array(handle, "the array")
		if !dist.HasShadows(a.info().layout) {
			refuse(badArgument, "%s has no shadows; add a SHADOW clause to its mapping", a.info().name)
		}
		return func() { a.fillShadows() }
	})
}

func (a *typedArray[T]) fillShadows() {
	if !a.padded {
		checkOperation(global.FillShadows(a.array))
		return
	}
	var dense storage.View[T]
	defer func() { dist.Return(dense) }()
	a.shareError("trine_array_fill_shadows", collective.Attempt(func() { dense = borrow[T](a.part()) }))
	fillPaddedShadows(a.team.Mover(), a.buffer, dense, a.layout)
}
