package abi

import (
	"reflect"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// A dataType is how each side holds a type.
type dataType struct {
	size    int // in native memory
	native  ffi.Type
	cfi     int16
	fortran string // with a literal kind, which no -fdefault flag changes
	scalar  reflect.Type
	element reflect.Type
}

// gfortran's type codes. The kind goes in the high byte.
const (
	cfiInteger = iota + 1
	cfiLogical
	cfiReal
	cfiComplex
	cfiCharacter
)

func typeFor[Scalar, Element any](size int, n ffi.Type, cfi int16, fortran string) dataType {
	return dataType{size, n, cfi, fortran, reflect.TypeFor[Scalar](), reflect.TypeFor[Element]()}
}

var types = [...]dataType{
	hpf.Int32:      typeFor[int, int32](4, ffi.Int32, cfiInteger|4<<8, "integer(4)"),
	hpf.Int64:      typeFor[int64, int64](8, ffi.Int64, cfiInteger|8<<8, "integer(8)"),
	hpf.Real32:     typeFor[float32, float32](4, ffi.Float32, cfiReal|4<<8, "real(4)"),
	hpf.Real64:     typeFor[float64, float64](8, ffi.Float64, cfiReal|8<<8, "real(8)"),
	hpf.Complex64:  typeFor[complex64, complex64](8, ffi.Complex64, cfiComplex|4<<8, "complex(4)"),
	hpf.Complex128: typeFor[complex128, complex128](16, ffi.Complex128, cfiComplex|8<<8, "complex(8)"),
	hpf.Logical:    typeFor[bool, bool](4, ffi.Int32, cfiLogical|4<<8, "logical(4)"),
	hpf.CBool:      typeFor[bool, bool](1, ffi.Byte, cfiLogical|1<<8, "logical(1)"),
	hpf.Character:  typeFor[string, string](1, 0, cfiCharacter|1<<8, "character(len=*)"),
	hpf.Procedure:  typeFor[func(), func()](0, 0, 0, ""),
	hpf.Byte:       typeFor[uint8, uint8](1, ffi.Byte, cfiInteger|1<<8, "integer(1)"),
	hpf.Record:     typeFor[struct{}, struct{}](0, 0, 0, ""),
	hpf.Object:     typeFor[struct{}, struct{}](0, 0, 0, ""),
}

// Element returns the Go type of an array's elements.
func Element(t hpf.Type) reflect.Type { return types[t].element }

// Scalar returns the type of a scalar in generated functions and in callbacks.
func Scalar(t hpf.Type) reflect.Type { return types[t].scalar }

// TypeOf returns the native type for a T. An int becomes a default INTEGER.
func TypeOf[T storage.Element | int]() hpf.Type {
	switch any((*T)(nil)).(type) {
	case *float64:
		return hpf.Real64
	case *int32, *int:
		return hpf.Int32
	case *float32:
		return hpf.Real32
	case *int64:
		return hpf.Int64
	case *complex64:
		return hpf.Complex64
	case *complex128:
		return hpf.Complex128
	case *bool:
		return hpf.CBool
	}
	return hpf.Byte
}

// A Value is one argument of a call, as Go holds it. Every LOGICAL is a bool, and
// every other type has the size that the interface declares.
type Value struct {
	// Data points to a scalar, to a string's bytes, or to an array's element with the lowest
	// index on every axis, shadows included. An array must be on the heap: see
	// [ffi.KeepOffStack]. Data is nil for an array with no elements.
	Data     unsafe.Pointer
	Shape    *Shape   // of an array, or nil for a dense vector
	Block    *Block   // if the argument is [InBlock]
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
