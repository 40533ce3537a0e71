package abi

import (
	"reflect"
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/layout"
)

// A Value is one argument of a call, as Go holds it. Every LOGICAL is a bool, and
// every other type has the size that the interface declares.
type Value struct {
	// Data points to a scalar, to a string's bytes, or to an array's element with the lowest
	// index on every axis, shadows included. An array must be on the heap: see
	// [ffi.KeepOffStack]. Data is nil for an array with no elements.
	Data     unsafe.Pointer
	Shape    *Shape   // of an array, or nil for a dense vector
	Len      int      // of a string, or of a dense vector
	Constant ffi.Cell // a scalar that has no Data
	Form     Form     // for [External.Call] only
	Absent   bool
}

// A Shape is the extents of an array, shadows included, and its strides in elements. Those
// may be anything for an argument with a descriptor; any other array is dense.
type Shape struct{ Extents, Strides [layout.MaxAxes]int }

// Text returns the Value of a string.
func Text(s string) Value { return Value{Data: unsafe.Pointer(unsafe.StringData(s)), Len: len(s)} }

// Func returns the Value of a callback that has passed [CheckFunc].
func Func(fn *reflect.Value) Value { return Value{Data: unsafe.Pointer(fn)} }

func (v *Value) text() string { return unsafe.String((*byte)(v.Data), v.Len) }

func (v *Value) extent(axis int) int {
	if v.Shape == nil {
		return v.Len
	}
	return v.Shape.Extents[axis]
}

func (v *Value) stride(axis int) int {
	if v.Shape == nil {
		return 1
	}
	return v.Shape.Strides[axis]
}

// scalar returns the address of a scalar's value.
func (v *Value) scalar() unsafe.Pointer {
	if v.Data == nil {
		return unsafe.Pointer(&v.Constant)
	}
	return v.Data
}
