// Package ffi calls native code, and gives it callbacks, through libffi.
//
// It makes the program export its C symbols, so that loaded libraries find the guards
// on starting and ending MPI.
package ffi

/*
#cgo pkg-config: libffi
#cgo LDFLAGS: -ldl -lm -rdynamic
#include "native.h"
*/
import "C"

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/dl"
	"github.com/trine-hpc/trine/internal/native/stack"
)

// MaxArgs is the number of arguments that a Frame holds.
const MaxArgs = C.TRINE_NATIVE_MAX_ARGS

// A Function is the address of native code.
type Function uintptr

// A Type is the type of a value that is passed or returned.
type Type uint8

// The zero Type is the result of a subroutine.
const (
	Byte       Type = C.TRINE_NATIVE_BYTE
	Int32      Type = C.TRINE_NATIVE_INT32
	Int64      Type = C.TRINE_NATIVE_INT64
	Float32    Type = C.TRINE_NATIVE_FLOAT32
	Float64    Type = C.TRINE_NATIVE_FLOAT64
	Complex64  Type = C.TRINE_NATIVE_COMPLEX64
	Complex128 Type = C.TRINE_NATIVE_COMPLEX128
)

// A Cell holds a value of any Type in its leading bytes.
type Cell [2]uint64

// Load fills the cell from a variable of the given size.
func (c *Cell) Load(p unsafe.Pointer, size int) {
	switch size {
	case 1:
		c[0] = uint64(*(*uint8)(p))
	case 4:
		c[0] = uint64(*(*uint32)(p))
	case 8:
		c[0] = *(*uint64)(p)
	default:
		*c = *(*Cell)(p)
	}
}

// Store is the reverse of Load.
func (c *Cell) Store(p unsafe.Pointer, size int) {
	switch size {
	case 1:
		*(*uint8)(p) = uint8(c[0])
	case 4:
		*(*uint32)(p) = uint32(c[0])
	case 8:
		*(*uint64)(p) = c[0]
	default:
		*(*Cell)(p) = *c
	}
}

// A Frame gathers the arguments of one call at a time.
type Frame struct {
	c         *C.trine_native_frame
	count     int
	lastCount int
	hasFloats C.int
}

// NewFrame returns a frame for calls into h. Like h, it is never freed.
func NewFrame(h dl.Handle) *Frame {
	c := C.trine_native_new_frame(h.Pointer())
	if c == nil {
		panic("fortranbridge: out of memory")
	}
	return &Frame{c: c}
}

// Reset drops the arguments added so far.
func (f *Frame) Reset() { f.count, f.hasFloats = 0, 0 }

// AddWord adds an address or a size_t.
func (f *Frame) AddWord(word uintptr) {
	c, i := f.c, f.count
	c.values[i][0], c.types[i], f.count = C.uint64_t(word), C.TRINE_NATIVE_INT64, i+1
}

// AddValue adds an argument by value. An integer must fill the first word.
func (f *Frame) AddValue(t Type, value *Cell) {
	*(*Cell)(unsafe.Pointer(&f.c.values[f.count])) = *value
	f.c.types[f.count] = C.uint8_t(t)
	f.count++
	if t >= Float32 {
		f.hasFloats = 1
	}
}

// Call runs function on s, restores the floating-point modes and flushes output.
// The returned cell holds the function's value until the next call.
func (f *Frame) Call(s *stack.Stack, function Function, result Type) *Cell {
	// A routine given too few arguments should fault, not reuse old addresses.
	if f.count < f.lastCount {
		clear(f.c.values[f.count:f.lastCount])
	}
	f.lastCount = f.count
	C.trine_native_call(C.uintptr_t(uintptr(unsafe.Pointer(f.c))), C.uintptr_t(uintptr(s.Pointer())), C.uintptr_t(function),
		C.int(f.count), C.int(result), f.hasFloats)
	return (*Cell)(unsafe.Pointer(&f.c.result))
}

var escape struct {
	never bool
	sink  unsafe.Pointer
}

// KeepOffStack makes the compiler put *p on the heap. Goroutine stacks move and
// the heap does not, so the address can then cross to C as an integer.
// runtime.Pinner would cost more than the call, and allocates beyond five slices.
func KeepOffStack(p unsafe.Pointer) {
	if escape.never {
		escape.sink = p
	}
}
