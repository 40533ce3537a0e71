// Package lapack solves dense linear systems on distributed arrays with
// ScaLAPACK. Operands may have any mapping; grids, block sizes, descriptors and
// workspaces are its business.
package lapack

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/dist"
	"github.com/trine-hpc/trine/internal/human"
	"github.com/trine-hpc/trine/internal/scalapack"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Float is an element type that ScaLAPACK computes with.
type Float interface {
	float32 | float64 | complex64 | complex128
}

// A SingularError says that a matrix has no inverse: elimination found no
// pivot but zero in one of its columns.
type SingularError struct {
	Column int // from 0
}

// Error names the column.
func (e *SingularError) Error() string {
	return fmt.Sprintf("the matrix is singular: column %d, counting from 0, is zero or a combination of those before it", e.Column)
}

// ErrNotFinite marks an operand that holds a NaN or an infinity, or factors or a
// solution that overflow.
var ErrNotFinite = errors.New("NaN or infinite")

// library guards BLACS, whose state is global and has no lock of its own.
var library sync.Mutex

// Solve returns x with a·x = b, by LU factorisation with partial pivoting. The
// matrix a is n by n; b is a vector of n, or has n rows and a column for each
// right-hand side. The result has b's shape and mapping, and a and b are unchanged.
//
// A zero pivot gives a [*SingularError]. A matrix that is singular only to within
// rounding gives, as in LAPACK, a solution with a small residual and few correct
// digits. It needs memory for one copy of a, spread over the team.
//
// Collective over the arrays' team; all ranks get the same error.
func Solve[T Float](a, b *runtime.Array[T]) (*runtime.Array[T], error) {
	const op = "lapack.Solve"
	// Waiting for the lock could deadlock, as ranks may take it in different orders.
	var err error
	if library.TryLock() {
		defer library.Unlock()
		err = checkSystem(a, b)
	} else {
		err = fmt.Errorf("ScaLAPACK is %w", mpi.ErrConcurrent)
	}
	var g grid
	err = (*dist.Array[T])(a).Do(op, (*dist.Array[T])(b).Name(), err, func() (err error) {
		g, err = gridOf(a.Team())
		return err
	})
	if err != nil {
		return nil, err
	}
	x, err := solve(g, a, b)
	if err != nil {
		x.Free()
		return nil, fmt.Errorf("%s: %w", op, err)
	}
	return x, nil
}

func checkSystem[T Float](a, b *runtime.Array[T]) error {
	t := (*dist.Array[T])(a).Team()
	if err := (*dist.Array[T])(b).Usable(t); err != nil {
		return fmt.Errorf("b: %w", err)
	}
	shape, rhs := a.Shape(), b.Shape()
	if len(shape) != 2 || shape[0] != shape[1] {
		return fmt.Errorf("the matrix has shape %s; it must be square", human.Shape(shape))
	}
	if len(rhs) < 1 || len(rhs) > 2 || rhs[0] != shape[0] {
		return fmt.Errorf("the right-hand side has shape %s; for a %s matrix it must be %d or %dxK",
			human.Shape(rhs), human.Shape(shape), shape[0], shape[0])
	}
	rows, columns := gridShape(a.Team().Size())
	for _, shape := range [][]int{shape, append(rhs, 1)} {
		if largest := share(shape[0], rows) * share(shape[1], columns); max(largest, shape[1]) > math.MaxInt32 {
			return fmt.Errorf("a rank would hold %d elements of a %s operand, and ScaLAPACK counts in 32 bits; use more ranks",
				largest, human.Shape(shape[:2]))
		}
	}
	return nil
}

func solve[T Float](g grid, a, b *runtime.Array[T]) (*runtime.Array[T], error) {
	t := a.Team()
	// ScaLAPACK's ranks can disagree on a pivot that is NaN.
	if err := finite(a, "the matrix has an element that is"); err != nil {
		return nil, err
	}
	if err := finite(b, "the right-hand side has an element that is"); err != nil {
		return nil, err
	}
	x, err := runtime.NewArray[T](t, b.Layout().Mapping(), b.Shape()...)
	if err == nil {
		err = global.Copy(x, b)
	}
	if err != nil {
		return x, err
	}

	matrix := extrinsic.Array[T]("a", extrinsic.InCopy, g.mapping(2))
	rhs := extrinsic.Array[T]("b", extrinsic.InOut, g.mapping(b.Layout().Axes()))
	status := extrinsic.Scalar[int]("info", extrinsic.Out).Reduce(mpi.Max)
	overflow := extrinsic.Scalar[bool]("overflow", extrinsic.Out).Reduce(mpi.Or)
	name := scalapack.Name[T]("gesv")
	gesv := extrinsic.Local(name, func(f *local.Frame) error {
		info := scalapack.Gesv(operand(g, matrix.Local(f), f.Rank()), operand(g, rhs.Local(f), f.Rank()))
		if info < 0 {
			return fmt.Errorf("ScaLAPACK refused its arguments, with INFO = %d", info)
		}
		status.Set(f, info)
		overflow.Set(f, !allFinite(matrix.Local(f).Data()))
		return nil
	}, matrix, rhs, status, overflow)

	var info int
	var overflowed bool
	if err := gesv.Call(t, matrix.Is(a), rhs.Is(x), status.Into(&info), overflow.Into(&overflowed)); err != nil {
		return x, err
	}
	if overflowed {
		return x, fmt.Errorf("the matrix needs scaling: elimination made an element %w", ErrNotFinite)
	}
	if info > 0 {
		return x, &SingularError{Column: info - 1}
	}
	return x, finite(x, "the matrix is nearly singular or badly scaled, and the solution is")
}

func allFinite[T Float](values []T) bool {
	for _, x := range values {
		if x*0 != 0 {
			return false
		}
	}
	return true
}

// finite returns the same error on all ranks if any element is not finite.
func finite[T Float](a *runtime.Array[T], subject string) error {
	bad := []bool{false}
	for _, run := range a.Local().Runs() {
		bad[0] = bad[0] || !allFinite(run)
	}
	inner := (*dist.Array[T])(a)
	err := inner.Do("checking for NaN", "", nil, func() error { return mpi.Allreduce(inner.Team().Comm(), bad, mpi.Or) })
	if err == nil && bad[0] {
		err = fmt.Errorf("%s %w", subject, ErrNotFinite)
	}
	return err
}
