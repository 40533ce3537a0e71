package fortranbridge

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/storage"
)

// Element is a type that Go, C and Fortran store alike. A bool is one
// byte: C's bool, or LOGICAL(C_BOOL). For default LOGICAL see [Logicals].
type Element = storage.Element

// An Arg is one argument of [Routine.Call] and the way to pass it. It can be
// used in any number of calls. The zero Arg is invalid.
type Arg struct {
	pointer unsafe.Pointer
	length  int // in bytes, but in elements for a Slice
	value   ffi.Cell
	passing passing
	scalar  ffi.Type
}

type passing uint8

const (
	passInvalid passing = iota
	passSlice
	passRef
	passConst
	passValue
	passInt
	passLogicals
	passString
	passResult
)

// Slice passes the address of s[0]: the routine reads and writes s in place.
// An empty or nil slice passes an address that is not null.
//
// Not collective.
func Slice[T Element](s []T) Arg {
	p := unsafe.Pointer(unsafe.SliceData(s))
	ffi.KeepOffStack(p)
	return Arg{passing: passSlice, pointer: p, length: len(s)}
}

// Ref passes one scalar by reference, and stores what the routine leaves there
// in *p. The routine works on a copy, so use [Slice] to reach further elements.
//
// Not collective.
func Ref[T Element](p *T) Arg {
	return Arg{passing: passRef, pointer: unsafe.Pointer(p), length: int(unsafe.Sizeof(*p))}
}

// Const passes a private copy of v by reference.
//
// Not collective.
func Const[T Element](v T) Arg {
	a := Arg{passing: passConst}
	*(*T)(unsafe.Pointer(&a.value)) = v
	return a
}

// Value passes v by value, to C or to a Fortran VALUE argument.
//
// Not collective.
func Value[T Element](v T) Arg {
	a := Arg{passing: passValue, scalar: typeOf[T]()}
	*(*T)(unsafe.Pointer(&a.value)) = v
	if a.scalar == ffi.Int32 {
		a.value[0] = uint64(int32(a.value[0])) // a register holds it sign-extended
	}
	return a
}

// Int passes an input as a default INTEGER by reference to a Fortran routine,
// and as an int by value to a C one. Call fails if n does not fit in 32 bits.
//
// Not collective.
func Int(n int) Arg {
	return Arg{passing: passInt, value: ffi.Cell{uint64(n)}}
}

// Logicals passes s as an array of default, four-byte LOGICAL. After the call,
// only the elements that the routine changed are stored in s.
//
// Not collective.
func Logicals(s []bool) Arg {
	return Arg{passing: passLogicals, pointer: unsafe.Pointer(unsafe.SliceData(s)), length: len(s)}
}

// String passes a private copy of s: to a Fortran routine as CHARACTER(*),
// with its hidden length, and to a C one ending in NUL.
//
// Not collective.
func String(s string) Arg {
	return Arg{passing: passString, pointer: unsafe.Pointer(unsafe.StringData(s)), length: len(s)}
}

// Result stores a function's value in *p. It is not passed, and may stand
// anywhere among the arguments. A default LOGICAL result is an int32.
//
// Not collective.
func Result[T Element](p *T) Arg {
	return Arg{passing: passResult, scalar: typeOf[T](), pointer: unsafe.Pointer(p), length: int(unsafe.Sizeof(*p))}
}

// bytes is the memory of a Logicals or String.
func (a *Arg) bytes() []byte { return unsafe.Slice((*byte)(a.pointer), a.length) }

func typeOf[T Element]() ffi.Type {
	switch any((*T)(nil)).(type) {
	case *float32:
		return ffi.Float32
	case *float64:
		return ffi.Float64
	case *complex64:
		return ffi.Complex64
	case *complex128:
		return ffi.Complex128
	case *int32:
		return ffi.Int32
	case *int64:
		return ffi.Int64
	default:
		return ffi.Byte
	}
}
