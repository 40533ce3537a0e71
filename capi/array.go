package main

// #include "private.h"
import "C"

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// An array is a [typedArray] of any element type.
type array interface {
	info() *arrayInfo
	redistribute(source array)
	transpose(source array, order []int)
	cshift(source array, axis, shift int)
	eoshift(source array, axis, shift int, boundary unsafe.Pointer) (work func())
	whole(data unsafe.Pointer, l *layout.Layout) array
	fillShadows()
	read(path string)
	write(path string)
}

type arrayInfo struct {
	*teamLayout
	element    C.int
	name       string // alike on all ranks
	allocation *allocation
}

func (f *arrayInfo) info() *arrayInfo { return f }

type typedArray[T storage.Element] struct {
	arrayInfo
	array  *runtime.Array[T]
	buffer storage.View[T] // with shadows and padding
	padded bool            // on any rank
}

// An elementType is the generic code for one of the header's types.
type elementType struct {
	name   string
	wrap   func(f arrayInfo, data unsafe.Pointer, count int, dimensions []int) (finish func() array)
	gemr2d func(g *gridTeam, move *matrixMove, a, b *C.trine_matrix)
}

func elementTypeOf[T storage.Element]() elementType {
	return elementType{raw.Name[T](), wrap[T], moveMatrix[T]}
}

var elementTypes = map[C.int]elementType{
	C.TRINE_FLOAT32:    elementTypeOf[float32](),
	C.TRINE_FLOAT64:    elementTypeOf[float64](),
	C.TRINE_COMPLEX64:  elementTypeOf[complex64](),
	C.TRINE_COMPLEX128: elementTypeOf[complex128](),
	C.TRINE_INT32:      elementTypeOf[int32](),
	C.TRINE_INT64:      elementTypeOf[int64](),
	C.TRINE_UINT8:      elementTypeOf[uint8](),
}

func knownType(element C.int, role string) elementType {
	t, known := elementTypes[element]
	if !known {
		refuse(badArgument, "the type of %s is none of float32, float64, complex64, complex128, int32, int64 and uint8", role)
	}
	return t
}

func (f *arrayInfo) needType(element C.int, role string) {
	if element != f.element {
		refuse(badArgument, "%s has type %s, but %s is needed", role, knownType(element, role).name, elementTypes[f.element].name)
	}
}

// wrap checks this rank's buffer. What it returns is collective.
func wrap[T storage.Element](f arrayInfo, data unsafe.Pointer, count int, dimensions []int) (finish func() array) {
	n, part := f.length(dimensions), f.part()
	if count < n {
		refuse(badArgument, "the buffer has %d elements, but this rank's part of %v needs %d", count, f.layout, n)
	}
	elements := elementsAt[T](data, n)
	if n > 0 {
		f.allocation = allocationAt(data, n*raw.Size[T]())
	}
	a := &typedArray[T]{arrayInfo: f}
	if len(dimensions) > 0 { // a scalar has no padding
		a.buffer = collective.Must(storage.Wrap(elements, f.layout.Order(), dimensions...))
	}
	return func() array {
		padded := []bool{!slices.Equal(dimensions, f.stored())}
		collective.Check(mpi.Allreduce(f.team.Comm(), padded, mpi.Or))
		var inner *dist.Array[T]
		if a.padded = padded[0]; a.padded {
			// Operations allow for gaps between lines only in a section.
			all := collective.Must(f.layout.Section(make([]layout.Range, f.layout.Axes())...))
			inner = dist.Over(f.team, all, interior(a.buffer, part))
		} else {
			inner = dist.Over(f.team, f.layout, collective.Must(storage.WrapPart(elements, part)))
		}
		a.array, a.name = (*runtime.Array[T])(inner), fmt.Sprintf("%s (%s %v)", inner.Name(), raw.Name[T](), f.layout)
		return a
	}
}

func (c *call) array(handle C.trine_array, role string) array {
	a := arrays.find(handle, role)
	switch f := a.info(); {
	case f.hostTeam != c.hostTeam:
		refuse(badHandle, "%s belongs to another team", role)
	case f.allocation != nil && f.allocation.freed.Load():
		refuse(badHandle, "the buffer of %s has been given to trine_free", role)
	}
	c.With("%s", a.info().name)
	return a
}

//export trine_array_create
func trine_array_create(team C.trine_team, l C.trine_layout, data unsafe.Pointer, count C.int64_t, element C.int,
	dimensions *C.const_int64, out *C.trine_array,
) C.int {
	return collectively("trine_array_create", team, func(c *call) func() {
		needPointer(out, "the result")
		p, t := c.layout(l), knownType(element, "the buffer")
		c.With("%s", t.name)
		var declared []int
		if dimensions != nil {
			declared = perAxis(dimensions, p.layout.Axes(), "the buffer")
		}
		finish := t.wrap(arrayInfo{teamLayout: p, element: element}, data, int(count), p.dimensions(declared))
		return func() { *out = arrays.add(finish()) }
	})
}

//export trine_array_free
func trine_array_free(handle *C.trine_array) C.int {
	return runExported("trine_array_free", func() { arrays.remove(handle) })
}
