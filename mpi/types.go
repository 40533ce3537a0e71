package mpi

// #include "shim.h"
import "C"

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/shm"
)

// Element is a type that can be reduced.
type Element interface {
	~float32 | ~float64 | ~complex64 | ~complex128 | ~int | ~int32 | ~int64 | ~uint8 | ~uint32 | ~uint64 | ~bool
}

// An Op combines values in a reduction. [Max] and [Min] give NaN if any value
// is NaN, as Go's max and min do.
type Op int

// The reductions.
const (
	Sum     Op = C.OP_SUM     // numbers
	Product Op = C.OP_PRODUCT // numbers
	Max     Op = C.OP_MAX     // real numbers and integers
	Min     Op = C.OP_MIN     // real numbers and integers
	And     Op = C.OP_AND     // booleans, and integers bit by bit
	Or      Op = C.OP_OR      // booleans, and integers bit by bit
)

// String returns the name of the constant. Not collective.
func (op Op) String() string {
	if op < Sum || op > Or {
		return fmt.Sprintf("Op(%d)", int(op))
	}
	return [...]string{"Sum", "Product", "Max", "Min", "And", "Or"}[op-Sum]
}

func (op Op) takes(kind C.int) bool {
	switch op {
	case Sum, Product:
		return kind != C.T_BOOL
	case Max, Min:
		return kind != C.T_BOOL && kind != C.T_COMPLEX64 && kind != C.T_COMPLEX128
	case And, Or:
		return kind >= C.T_INT32
	}
	return false
}

// chunkBytes is the most that one MPI count describes. MPIs keep byte counts in
// ints in places, so the limit is on bytes, not elements.
var chunkBytes = 1 << 30

// Trine counts in int, so it needs a 64-bit platform.
var _ [unsafe.Sizeof(0) - 8]struct{}

// unitOf returns the MPI type in which a T travels, and its size. Any but an [Element] goes as bytes.
func unitOf[T any]() (kind C.int, size int) {
	switch reflect.TypeFor[T]().Kind() {
	case reflect.Float32:
		return C.T_FLOAT32, 4
	case reflect.Float64:
		return C.T_FLOAT64, 8
	case reflect.Complex64:
		return C.T_COMPLEX64, 8
	case reflect.Complex128:
		return C.T_COMPLEX128, 16
	case reflect.Int32:
		return C.T_INT32, 4
	case reflect.Int, reflect.Int64:
		return C.T_INT64, 8
	case reflect.Uint32:
		return C.T_UINT32, 4
	case reflect.Uint64:
		return C.T_UINT64, 8
	case reflect.Bool:
		return C.T_BOOL, 1
	default:
		return C.T_UINT8, 1
	}
}

// spanOf describes count elements, in the units in which they travel.
func spanOf[T any](count int) C.trine_span {
	kind, size := unitOf[T]()
	return C.trine_span{count: C.int64_t(count * raw.Size[T]() / size), limit: C.int64_t(chunkBytes / size), kind: kind}
}

func checkType[T any](op string) error {
	if err := raw.Check[T](); err != nil {
		return fmt.Errorf("mpi: %s: %w", op, err)
	}
	return nil
}

// buffer returns the first element of a slice that MPI is about to get. Handing cgo a typed pointer, not an
// unsafe one, spares a check that would refuse an array field of a struct that
// also holds pointers.
func buffer[T any](s []T) *C.char {
	if len(s) == 0 {
		return nil
	}
	shm.Expose(raw.Cast[byte](s))
	return (*C.char)(unsafe.Pointer(&s[0]))
}

func checkApart[T any](op string, send, recv []T) error {
	if raw.Overlap(send, recv) {
		return fmt.Errorf("mpi: %s: the buffers for sending and receiving overlap", op)
	}
	return nil
}
