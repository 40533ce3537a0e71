package lapack

import (
	"fmt"
	"sync"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/lapack/internal/scalapack"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

func inner[T runtime.Element](a *runtime.Array[T]) *dist.Array[T] { return (*dist.Array[T])(a) }

// An operation is the frame of one public call, its options and the grid that it works on.
type operation[T Float] struct {
	collective.Operation
	settings
	team   *runtime.Team // once the ranks have voted
	grid   grid
	passed []*passed[T] // to the next routine
}

// begin starts an operation that takes a set of kinds of option.
func begin[T Float](name string, takes option.Kind, options []Option) *operation[T] {
	o := &operation[T]{settings: settings{formA: "N", formB: "N"}}
	o.Name = "lapack." + name
	o.Options(option.Apply(&o.settings, takes, options))
	return o
}

// on adds an array that the user passed, and what messages call it.
func (o *operation[T]) on(role string, a *runtime.Array[T]) *operation[T] {
	o.Reads(role, inner(a))
	return o
}

// blacs guards BLACS, whose state is global and has no lock of its own.
var blacs sync.Mutex

// run has the ranks vote, and then does the work.
func (o *operation[T]) run(work func()) error {
	if o.metric != nil {
		o.Reads("the metric", o.metric)
	}
	// Waiting for the lock could deadlock, as ranks may take it in different orders.
	if blacs.TryLock() {
		defer blacs.Unlock()
		o.Refuse(scalapack.ReserveBuffer())
	} else {
		o.Refuse(fmt.Errorf("ScaLAPACK is %w", mpi.ErrConcurrent))
	}
	return o.Compose(func() {
		o.team = (*runtime.Team)(o.Team)
		if operands := o.Operands(); o.Has(inPlace) && len(operands) == 2 {
			requireDisjoint(operands[0], operands[1])
		}
		work()
	})
}

// compute is run for an operation with one result, which is zero if it fails.
func compute[T Float, R any](o *operation[T], work func() R) (result R, err error) {
	err = o.run(func() { result = work() })
	return result, err
}

func requireDisjoint(a, b collective.Operand) {
	type array interface{ Region() dist.Region }
	overlap := a.Array.(array).Region().Overlaps(b.Array.(array).Region())
	collective.Require(!overlap, "%s and %s share elements, so InPlace cannot overwrite them", a.Role, b.Role)
}

// own frees an array when the operation ends.
func (o *operation[T]) own(a *runtime.Array[T]) *runtime.Array[T] {
	o.Own(inner(a))
	return a
}

// keep lets an array outlive the operation.
func (o *operation[T]) keep(a *runtime.Array[T]) *runtime.Array[T] {
	o.Keep(inner(a))
	return a
}

// allreduce combines values over the team. Collective.
func allreduce[T Float, E mpi.Element](o *operation[T], values []E, op mpi.Op) {
	o.Communicate(func(c *mpi.Comm) error { return mpi.Allreduce(c, values, op) })
}

func shapeOf[T Float](a *runtime.Array[T]) string { return human.Shape(a.Shape()) }

// size returns the rows and columns of a matrix, or of a vector as one column.
func size[T Float](a *runtime.Array[T]) (rows, columns int) { return matrixSize(a.Shape()) }

func matrixSize(shape []int) (rows, columns int) {
	switch len(shape) {
	case 0:
		return 1, 1
	case 1:
		return shape[0], 1
	}
	return shape[0], shape[1]
}

// shapeWithRows returns the shape of a matrix or a vector, with another number of rows.
func shapeWithRows[T Float](a *runtime.Array[T], rows int) []int {
	shape := a.Shape()
	shape[0] = rows
	return shape
}

func requireMatrix[T Float](a *runtime.Array[T]) (rows, columns int) {
	collective.Require(a.Layout().Axes() == 2, "the matrix has shape %s; it must have two axes", shapeOf(a))
	return size(a)
}

func requireSquare[T Float](a *runtime.Array[T]) int {
	rows, columns := requireMatrix(a)
	collective.Require(rows == columns, "the matrix has shape %s; it must be square", shapeOf(a))
	return rows
}

func requireRightSides[T Float](b, a *runtime.Array[T], rows int) {
	shape := b.Shape()
	collective.Require(len(shape) >= 1 && len(shape) <= 2 && shape[0] == rows,
		"the right-hand side has shape %s; for a %s matrix it must be %d or %[3]dxK", shapeOf(b), shapeOf(a), rows)
}
