package sparse

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/solver/csr"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A Preconditioner is an approximate inverse of a matrix that needs no communication.
// [CG] merges its work into its own passes over the vectors.
type Preconditioner struct {
	matrix  *Matrix
	scale   []float64     // for Jacobi
	factors *csr.Cholesky // or else these
	shift   float64
}

// Jacobi returns the inverse of a's diagonal, which must have no zero. Collective.
func Jacobi(a *Matrix) (m *Preconditioner, err error) {
	err = a.operate("sparse.Jacobi", func(*space) {
		d := a.invertibleDiagonal()
		for i := range d {
			d[i] = 1 / d[i]
		}
		m = &Preconditioner{matrix: a, scale: d}
	})
	return m, err
}

func (a *Matrix) invertibleDiagonal() []float64 {
	return a.diagonal(func(x float64) bool { return finite(1 / x) }, errors.New("this preconditioner does not exist; use none"))
}

var errMatrixIndefinite = fmt.Errorf("the matrix is %w", ErrNotPositiveDefinite)

// IncompleteCholesky factors, with no fill, the block of a whose rows and columns are both
// a rank's own. It reads the lower triangle alone. Where that breaks down, the rank raises
// its diagonal and starts again: see [Preconditioner.Shift]. Collective.
func IncompleteCholesky(a *Matrix) (m *Preconditioner, err error) {
	err = a.operate("sparse.IncompleteCholesky", func(*space) {
		f := csr.Factor(&a.own, a.diagonal(func(x float64) bool { return x > 0 }, errMatrixIndefinite))
		var err error
		shift := []float64{0}
		if f == nil {
			err = fmt.Errorf("no shift lets it be factored, so %w", errMatrixIndefinite)
		} else {
			shift[0] = f.Shift
		}
		collective.Check(a.team.Share(err))
		collective.Check(mpi.Allreduce(a.team.Comm(), shift, mpi.Max))
		m = &Preconditioner{matrix: a, factors: f, shift: shift[0]}
	})
	return m, err
}

// Shift returns the largest fraction by which a rank had to raise its diagonal, which
// is usually 0. Not collective.
func (m *Preconditioner) Shift() float64 { return m.shift }

// Apply sets y to the approximate solution for x. They may have any mappings, and may be
// the same array. Collective.
func (m *Preconditioner) Apply(y, x *runtime.Array[float64]) error {
	var a *Matrix
	if m != nil {
		a = m.matrix
	}
	return a.operate("sparse.Preconditioner.Apply", func(s *space) { s.apply(y, a.rows, x, a.rows, m.solve) }, operand{"y", y}, operand{"x", x})
}

func (m *Preconditioner) solve(z, r []float64) {
	if m.factors != nil {
		m.factors.Solve(z, r)
	} else {
		floats.MulTo(z, m.scale, r)
	}
}
