// Package sparse has real sparse matrices whose rows are distributed, and iterative
// solvers. Vectors are ordinary arrays, in any mapping.
//
//	var entries sparse.Triplets
//	entries.Add(i, j, value) // on any rank
//	a, err := sparse.Assemble(t, layout.Dist(layout.Block), n, n, &entries)
//	report, err := sparse.Solve(ctx, x, a, b)
//
// [Solve] chooses the method. [CG] and [GMRES] also take an [Operator] of your own.
//
// A collective operation returns the same result and error on all ranks.
package sparse

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

var (
	// ErrNotConverged marks a solve that reached its iteration limit or stagnated.
	ErrNotConverged = collective.ErrNotConverged
	// ErrNotPositiveDefinite marks a matrix or preconditioner that had to be, and is not.
	ErrNotPositiveDefinite = errors.New("not positive definite")
	// ErrNotFinite marks a NaN or infinity, in the input or arising in a solve.
	ErrNotFinite = collective.ErrNotFinite
)

// An Operator is a linear map, such as a [Matrix], a [Preconditioner] or a [Multigrid].
type Operator interface {
	// Apply sets every element of y from x, and leaves x unchanged. It is GLOBAL code,
	// so it may call any procedure. Collective.
	Apply(y, x *runtime.Array[float64]) error
}

// An OperatorFunc is a function that serves as an [Operator].
type OperatorFunc func(y, x *runtime.Array[float64]) error

// Apply calls f. Collective.
func (f OperatorFunc) Apply(y, x *runtime.Array[float64]) error { return f(y, x) }

func inner(a *runtime.Array[float64]) *dist.Array[float64] { return (*dist.Array[float64])(a) }

// begin returns an operation on the matrix, which may be nil.
func (a *Matrix) begin(name string) *collective.Operation {
	if a == nil || a.team == nil {
		return collective.Begin(name, nil).Refuse(errNoMatrix)
	}
	return collective.Begin(name, a.team).On("matrix", a.number, a)
}

func (a *Matrix) requireSquare() {
	collective.Require(a.rows == a.columns, "the matrix is %dx%d; it must be square", a.rows.Size(), a.columns.Size())
}

// checkRoom refuses n vectors that the host cannot hold, before the kernel kills a rank
// for them. Not collective.
func checkRoom(t *team.Team, l *layout.Layout, n int) error {
	need, limit := float64(n)*float64(dist.OnHost[float64](t, l)), shm.HostLimit()
	if need > float64(limit.Bytes) {
		return fmt.Errorf("%d vectors of %v need %s, but %v; use more hosts", n, l, human.Bytes(int(min(need, 1<<62))), limit)
	}
	return nil
}

// apply runs a kernel whose vectors have the given layouts, moving only those that must. Collective.
func apply(o *collective.Operation, y *runtime.Array[float64], to *layout.Layout, x *runtime.Array[float64], from *layout.Layout, kernel func(y, x []float64)) {
	collective.RequireShape("y", inner(y), to.Shape()...)
	collective.RequireShape("x", inner(x), from.Shape()...)
	in := collective.Fetch(o, collective.Unaliased(o, inner(x), inner(y)), from, collective.Dense)
	collective.Store(o, inner(y), to, collective.Dense, collective.Overwrite, func(out *dist.Array[float64]) {
		kernel(collective.Elements(out), collective.Elements(in))
	})
}
