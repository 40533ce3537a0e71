// Package fem solves Poisson's equation and linear elasticity by first-order finite
// elements, on triangles, quadrilaterals, tetrahedra and hexahedra.
//
//	m, err := fem.ReadMesh(t, "bracket.msh")
//	system, err := fem.Elasticity(ctx, m,
//		fem.Material("steel", 200e9, 0.3),
//		fem.Fix("wall", 0, 0, 0),
//		fem.Load("seat", 0, 0, -1e6))
//	u, err := system.Solve(ctx)
//	err = u.WriteVTU("bracket.vtu")
//
// Each rank holds the whole mesh and solution, but only its own rows of the matrix.
// A collective operation returns the same result and error on all ranks.
package fem

import (
	"errors"
	"math"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh/element"
)

// ErrUnderConstrained marks a problem that has too few Dirichlet conditions for its solution to be unique.
var ErrUnderConstrained = errors.New("the problem is under-constrained")

// ErrNotHeld is the same value as [ErrUnderConstrained].
var ErrNotHeld = ErrUnderConstrained

type (
	vector = element.Vector
	tensor = [3]vector // in a gradient, row i is that of component i
)

func trace(t tensor) float64 { return t[0][0] + t[1][1] + t[2][2] }

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// shareInputError is [collective.Operation.Share] for a fault of the mesh or the conditions.
// The message leaves out which rank found it, since that does not matter. Collective.
func shareInputError(o *collective.Operation, err error) {
	err = collective.Attempt(func() { o.Share(err) })
	if found := (*agree.RankError)(nil); errors.As(err, &found) {
		err = inputError{found}
	}
	collective.Check(err)
}

type inputError struct{ *agree.RankError }

func (e inputError) Error() string { return e.Message }
