package fem

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh/femsize"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

// A System is an assembled problem, A·x = b. With n components at a node, those of node i
// are rows n·i to n·i+n-1, and lie on the rank that owns the node.
//
// A is symmetric and positive definite. The row and column of a fixed value have only their
// diagonal entry, and b and x are 0 there. Elsewhere x is measured from a mean of the fixed
// values, of which a part that is far stiffer than the rest has its own. [System.Solution] undoes both.
type System struct {
	problem *problem
	matrix  *sparse.Matrix
	rhs     *runtime.Array[float64]
}

// Poisson assembles -div(k grad u) = f. Where nothing is said of a boundary, no flux crosses it.
//
// Collective: all ranks pass the same conditions. It stops on all if ctx ends on any.
func Poisson(ctx context.Context, m *Mesh, conditions ...Condition) (*System, error) {
	return newSystem(ctx, "fem.Poisson", &problem{Mesh: m}, conditions)
}

// Elasticity assembles the equilibrium of an isotropic solid under small displacements. Every
// cell needs a [Material]. Where nothing is said of a boundary, it is free. A 2-D mesh has
// unit thickness, and is in plane stress unless [PlaneStrain] is given.
//
// Collective: all ranks pass the same conditions. It stops on all if ctx ends on any.
func Elasticity(ctx context.Context, m *Mesh, conditions ...Condition) (*System, error) {
	return newSystem(ctx, "fem.Elasticity", &problem{Mesh: m, elastic: true}, conditions)
}

func newSystem(ctx context.Context, op string, p *problem, conditions []Condition) (s *System, err error) {
	if p.Mesh == nil || p.team == nil {
		return nil, fmt.Errorf("%s: %w", op, errNoMesh)
	} else if ctx == nil {
		err = errors.New("the context is nil; pass context.Background()")
	}
	var entries *sparse.Triplets
	var rhs []float64
	err = operate(p.team, op, fmt.Sprintf("on %s with %s", p.describe(), human.Join(conditions, Condition.describe, "; ")), err, func() {
		checkRoom(p.team, p.whole.Name, femsize.Problem{Size: p.whole.Size(), Elastic: p.elastic})
		// A user's function might not be the same on all ranks, and so might fail on some.
		err := attempt(func() { p.state(conditions) })
		if err == nil && p.rank() == 0 && !p.keptApart {
			err = p.unjoined()
		}
		if err == nil && p.rank() == 0 {
			if err = p.checkHeld(); err == nil {
				err = p.checkStiffParts()
			}
		}
		settle(p.team, err)
		entries, rhs, err = p.assemble(ctx)
		settle(p.team, err)
	})
	if err != nil {
		return nil, err
	}
	owners := make([]int, len(p.fixed))
	for i := range owners {
		owners[i] = int(p.owners[i/p.width])
	}
	s = &System{problem: p}
	t, rows := (*runtime.Team)(p.team), layout.Dist(layout.Indirect(owners...))
	if s.matrix, err = sparse.Assemble(t, rows, len(owners), len(owners), entries); err == nil {
		s.rhs, err = runtime.Wrap(t, rhs, rows, len(owners))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", op, err)
	}
	return s, nil
}

// Matrix returns A, whose layout is INDIRECT. Not collective.
func (s *System) Matrix() *sparse.Matrix { return s.matrix }

// RHS returns b itself, which is mapped like the rows of A. Not collective.
func (s *System) RHS() *runtime.Array[float64] { return s.rhs }

// Unknowns returns how many rows are not fixed. Not collective.
func (s *System) Unknowns() (n int) {
	for _, fixed := range s.problem.fixed {
		if !fixed {
			n++
		}
	}
	return n
}

// Warnings returns what was accepted but may not be meant, such as a load on fixed nodes.
// Not collective.
func (s *System) Warnings() []string { return slices.Clone(s.problem.warnings) }

var errNoSystem = errors.New("there is no system; get one from fem.Poisson or fem.Elasticity")

// Solve runs [sparse.CG] from zero, preconditioned by [sparse.IncompleteCholesky]. For another
// solver or preconditioner, use [System.Matrix], [System.RHS] and [System.Solution].
//
// Collective.
func (s *System) Solve(ctx context.Context, options ...sparse.Option) (u *Solution, err error) {
	if s == nil || s.problem == nil {
		return nil, fmt.Errorf("fem.System.Solve: %w", errNoSystem)
	}
	err = attempt(func() {
		x := collective.Must(s.NewVector())
		defer x.Free()
		options = append([]sparse.Option{sparse.Precondition(collective.Must(sparse.IncompleteCholesky(s.matrix)))}, options...)
		result := collective.Must(sparse.CG(ctx, x, s.matrix, s.rhs, options...))
		u = collective.Must(s.Solution(x))
		u.Result = result
	})
	return u, err
}

// NewVector returns zeros that are mapped like the rows of A. Collective.
func (s *System) NewVector() (*runtime.Array[float64], error) {
	if s == nil || s.problem == nil {
		return nil, fmt.Errorf("fem.System.NewVector: %w", errNoSystem)
	}
	return runtime.NewArray[float64](s.matrix.Team(), s.matrix.Layout().Mapping(), len(s.problem.fixed))
}
