package abi

import (
	"reflect"
	"unsafe"

	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/layout"
)

// A Value is one argument of a call, as Go holds it. Every LOGICAL is a bool, and
// every other type has the size that the interface declares.
type Value struct {
	Absent bool
	// Data points to a scalar, or to an array's element with the lowest index on every
	// axis, shadows included. It is nil for an array with no elements.
	Data unsafe.Pointer
	// Extents include shadows. Strides are in elements, and may be anything for an
	// argument with a descriptor; any other array is dense.
	Extents, Strides [layout.MaxAxes]int
	Text             string
	Func             reflect.Value // has passed CheckFunc

	// standIn is the words of scratch for an empty array whose dummy is not, such as a(1,n).
	standIn int
	fence   *guard.Argument // in the checking mode
}
