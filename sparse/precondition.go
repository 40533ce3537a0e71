package sparse

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/solver/csr"
	"github.com/trine-hpc/trine/internal/solver/krylov"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A Preconditioner is an approximate inverse of a matrix that needs no communication.
// [CG] fuses its work with its own passes over the vectors.
type Preconditioner struct {
	matrix *Matrix
	local  krylov.LocalPreconditioner
	shift  float64
}

// Jacobi returns the inverse of a's diagonal, which must have no zero. Collective.
func Jacobi(a *Matrix) (m *Preconditioner, err error) {
	err = a.begin("sparse.Jacobi").Run(func() { m = a.jacobi() })
	return m, err
}

func (a *Matrix) jacobi() *Preconditioner {
	d := a.invertibleDiagonal()
	for i := range d {
		d[i] = 1 / d[i]
	}
	return &Preconditioner{matrix: a, local: krylov.LocalPreconditioner{Scale: d}}
}

func (a *Matrix) invertibleDiagonal() []float64 {
	return a.diagonal(func(x float64) bool { return finite(1 / x) }, errors.New("this preconditioner does not exist; use none"))
}

var errMatrixIndefinite = fmt.Errorf("the matrix is %w", ErrNotPositiveDefinite)

// IncompleteCholesky factors each rank's diagonal block of a, with no fill. It reads the lower
// triangle alone. Where that breaks down, the rank raises its diagonal and starts again: see
// [Preconditioner.Shift]. Collective.
func IncompleteCholesky(a *Matrix) (m *Preconditioner, err error) {
	err = a.begin("sparse.IncompleteCholesky").Run(func() { m = a.incompleteCholesky() })
	return m, err
}

func (a *Matrix) incompleteCholesky() *Preconditioner {
	f := csr.Factor(&a.own, a.diagonal(func(x float64) bool { return x > 0 }, errMatrixIndefinite))
	shift := []float64{0}
	var err error
	if f != nil {
		shift[0] = f.Shift
	} else {
		err = fmt.Errorf("incomplete Cholesky breaks down at every shift, so %w", errMatrixIndefinite)
	}
	collective.Check(a.team.Share(err))
	collective.Check(mpi.Allreduce(a.team.Comm(), shift, mpi.Max))
	return &Preconditioner{matrix: a, local: krylov.LocalPreconditioner{Factors: f}, shift: shift[0]}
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
	o := a.begin("sparse.Preconditioner.Apply").Writes("y", inner(y)).Reads("x", inner(x))
	return o.Run(func() { apply(o, y, a.rows, x, a.rows, func(y, x []float64) { m.local.Solve(y, x) }) })
}

// worksOn reports whether m, which may be nil, can work in place on vectors of a team and a layout.
func (m *Preconditioner) worksOn(t *team.Team, l *layout.Layout) bool {
	return m != nil && m.matrix != nil && m.matrix.team == t && m.matrix.rows.SameStorage(l)
}

// preconditionerName returns [Report.Preconditioner].
func preconditionerName(m Operator) string {
	switch m := m.(type) {
	case nil:
		return "none"
	case *Multigrid:
		return "amg"
	case *Preconditioner:
		if m != nil && m.local.Factors != nil {
			return "ic"
		}
		return "jacobi"
	}
	return "user"
}
