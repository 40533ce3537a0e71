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
	"fmt"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/mesh/element"
)

// ErrNotHeld marks a problem that has too few fixed values for its solution to be unique.
var ErrNotHeld = errors.New("the problem is not held down")

type vector = element.Vector

// operate has the ranks agree on an operation, its details and any mistake in them, and
// then does the work. Collective.
func operate(t *team.Team, op, details string, err error, work func()) error {
	if t == nil {
		return fmt.Errorf("%s: %w", op, t.Enter())
	}
	return t.Do(op, agree.Of(details), err, func() string { return details }, func() error { return attempt(work) })
}

// settle stops all ranks at the lowest one's error, if any has one. Collective.
func settle(t *team.Team, err error) {
	err = t.Voter().Vote(agree.Of("fem"), err, func() string { return "a step of a finite element operation" })
	if found := (*agree.RankError)(nil); errors.As(err, &found) {
		err = finding{found}
	}
	collective.Check(err)
}

// A finding is a fault of the input, for which it does not matter who found it.
type finding struct{ *agree.RankError }

func (f finding) Error() string { return f.Message }

// These stop the work on all ranks together.
func attempt(work func()) error                   { return collective.Attempt(work) }
func require(ok bool, format string, args ...any) { collective.Require(ok, format, args...) }

func finite(x float64) bool { return x-x == 0 }
