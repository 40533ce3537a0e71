package fortranbridge

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/storage"
)

// Element is a type that Go, C and Fortran store alike. A bool is one
// byte: C's bool, or LOGICAL(C_BOOL). For default LOGICAL see [Logicals].
type Element = storage.Element

// An Arg is one argument of [Routine.Call] and the way to pass it. It can be
// used in any number of calls. The zero Arg is invalid.
type Arg struct{ value abi.Value }

func form[T Element](passing abi.Passing) abi.Form {
	return abi.Form{Passing: passing, Type: uint8(abi.TypeOf[T]())}
}

func constant[T Element](passing abi.Passing, v T) (a Arg) {
	a.value.Form, *(*T)(unsafe.Pointer(&a.value.Constant)) = form[T](passing), v
	return a
}

func variable[T Element](passing abi.Passing, p *T) Arg {
	if p == nil {
		passing = abi.NilVariable
	}
	return Arg{abi.Value{Form: form[T](passing), Data: unsafe.Pointer(p)}}
}

func vector[T Element](t hpf.Type, s []T) Arg {
	if len(s) == 0 {
		s = nil
	}
	return Arg{abi.Value{Form: abi.Form{Passing: abi.AsArray, Type: uint8(t)}, Data: unsafe.Pointer(unsafe.SliceData(s)), Len: len(s)}}
}

// Slice passes the address of s[0]: the routine reads and writes s in place.
// An empty or nil slice passes an address that is not null.
//
// Not collective.
func Slice[T Element](s []T) Arg {
	ffi.KeepOffStack(unsafe.Pointer(unsafe.SliceData(s)))
	return vector(abi.TypeOf[T](), s)
}

// Ref passes one scalar by reference, and stores what the routine leaves there
// in *p. The routine works on a copy, so use [Slice] to reach further elements.
//
// Not collective.
func Ref[T Element](p *T) Arg { return variable(abi.AsVariable, p) }

// Const passes a private copy of v by reference.
//
// Not collective.
func Const[T Element](v T) Arg { return constant(abi.AsConstant, v) }

// Value passes v by value, to C or to a Fortran VALUE argument.
//
// Not collective.
func Value[T Element](v T) Arg { return constant(abi.AsValue, v) }

// Int passes an input as a default INTEGER by reference to a Fortran routine,
// and as an int by value to a C one. Call fails if n does not fit in 32 bits.
//
// Not collective.
func Int(n int) Arg {
	passing := abi.AsInteger
	if n != int(int32(n)) {
		passing = abi.IntegerTooLarge
	}
	return Arg{abi.Value{Form: abi.Form{Passing: passing, Type: uint8(hpf.Int32)}, Constant: ffi.Cell{uint64(n)}}}
}

// Logicals passes s as an array of default, four-byte LOGICAL. After the call,
// only the elements that the routine changed are stored in s.
//
// Not collective.
func Logicals(s []bool) Arg { return vector(hpf.Logical, s) }

// String passes a private copy of s: to a Fortran routine as CHARACTER(*),
// with its hidden length, and to a C one ending in NUL.
//
// Not collective.
func String(s string) Arg {
	a := Arg{abi.Text(s)}
	a.value.Form = abi.Form{Passing: abi.AsConstant, Type: uint8(hpf.Character)}
	return a
}

// Result stores a function's value in *p. It is not passed, and may stand
// anywhere among the arguments. A default LOGICAL result is an int32.
//
// Not collective.
func Result[T Element](p *T) Arg { return variable(abi.AsResult, p) }
