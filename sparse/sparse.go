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

	"github.com/trine-hpc/trine/internal/core/collective"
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

// require stops the work on all ranks together.
func require(ok bool, format string, args ...any) { collective.Require(ok, format, args...) }
