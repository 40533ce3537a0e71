// Package global is what GLOBAL code can do: operate on whole distributed
// arrays, as one logical thread that all ranks of a team run in step.
//
//	err := global.Zip(c, a, b, math.Hypot)                  // c = hypot(a, b)
//	sum, err := global.Sum(a, global.Where(mask))           // SUM(a, MASK=mask)
//	err = global.Scan(c, a, global.Add, global.Along(1))    // c = SUM_PREFIX(a, DIM=2)
//
// The target comes first, and the caller makes it. Operands may be sections, and
// may have any mappings, equal or not; none changes its own. A target may overlap
// its operands: the result is as if all were read before any was written. Element
// order is Fortran's, with the first index varying fastest, however arrays are stored.
//
// Functions passed to an operation run on the ranks that hold the elements, in no
// stated order, and on several goroutines if the rank has spare cores. They must
// give the same values on every rank, change nothing but their result, and call
// no collective operation.
package global

import (
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/runtime"
)

// Real is an element type that has an order.
type Real interface {
	float32 | float64 | int32 | int64 | uint8
}

// Number is an element type that has arithmetic.
type Number interface{ Real | complex64 | complex128 }

// Bits is an element type that has logic.
type Bits interface{ bool | int32 | int64 | uint8 }

// A Frame is a GLOBAL procedure's view of its call. It is valid until the
// procedure returns.
type Frame team.Frame

// Procedure returns the name of the running procedure.
//
// Not collective.
func (f *Frame) Procedure() string { return (*team.Frame)(f).Call().Procedure() }

// Team returns the team that runs the procedure.
//
// Not collective.
func (f *Frame) Team() *runtime.Team { return (*runtime.Team)((*team.Frame)(f).Call().Team()) }
