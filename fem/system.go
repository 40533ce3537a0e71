package fem

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/assembly"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

// A System is an assembled problem, A·x = b. With n components at a node, the degrees of freedom
// of node i are rows n·i to n·i+n-1, and lie on the rank that owns the node.
//
// A is symmetric and positive definite. The row and column of a constrained degree of freedom
// have only their diagonal entry, and b and x are 0 there. Elsewhere x is the solution minus a
// reference value: a mean of the Dirichlet values, or of those on the same part if that is far
// stiffer than the rest. [System.Solution] turns x into the solution.
type System struct {
	problem *problem
	matrix  *sparse.Matrix
	rhs     *runtime.Array[float64]
}

// newSystem calls newEquation once the ranks have agreed on the mesh and the conditions.
func newSystem(ctx context.Context, name string, m *Mesh, conditions []Condition, newEquation func() equation) (s *System, err error) {
	if m == nil || m.team == nil {
		return nil, fmt.Errorf("%s: %w", name, errNoMesh)
	}
	p := &problem{Mesh: m}
	var entries *sparse.Triplets
	var rhs []float64
	o := collective.Begin(name, m.team).On("mesh", m.number, m).With("%s", human.Join(conditions, Condition.describe, "; "))
	err = o.Context(ctx).Run(func() {
		p.equation = newEquation()
		p.components = p.equation.components()
		m.purpose.checkMemory(o, m.whole.Name, m.whole.Size(), p.components)
		// A user's function might not be the same on all ranks, and so might fail on some.
		shareInputError(o, collective.Attempt(func() {
			p.setUp(conditions)
			if p.rank() != 0 {
				return
			}
			if !has(conditions, keepApartKind) {
				collective.Check(p.unjoined())
			}
			p.checkConstrained()
			p.checkFloatingInclusions()
		}))
		shareInputError(o, collective.Attempt(func() { entries, rhs = p.assemble(ctx) }))
	})
	if err != nil {
		return nil, err
	}
	owners := make([]int, p.dofs())
	for dof := range owners {
		owners[dof] = int(p.owners[dof/p.components])
	}
	s = &System{problem: p}
	t, rows := (*runtime.Team)(p.team), layout.Dist(layout.Indirect(owners...))
	if s.matrix, err = sparse.Assemble(t, rows, len(owners), len(owners), entries); err == nil {
		s.rhs, err = runtime.Wrap(t, rhs, rows, len(owners))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

// assemble returns the entries and the right-hand side of the rows of this rank's nodes. Not collective.
func (p *problem) assemble(ctx context.Context) (*sparse.Triplets, []float64) {
	own := mesh.Members(p.team.Comm().Size(), p.owners).At(p.rank())
	bar := progress.Start("assembling", int64(p.form.Elements()))
	defer bar.Close()
	rows := collective.Must(assembly.Assemble(p.whole, p.form, own, func(visited int) error {
		p.team.Beat()
		bar.Set(int64(visited))
		return collective.Cancelled(ctx)
	}))
	entries := new(sparse.Triplets)
	rows.Eliminate(&p.dirichlet, func(dof int, columns []int, values []float64) {
		for k, column := range columns {
			entries.Add(dof, column, values[k])
		}
	})
	return entries, rows.RHS
}

// Matrix returns A, whose layout is INDIRECT. Not collective.
func (s *System) Matrix() *sparse.Matrix { return s.matrix }

// RHS returns b itself, which is mapped like the rows of A. Not collective.
func (s *System) RHS() *runtime.Array[float64] { return s.rhs }

// Unknowns returns how many degrees of freedom are not constrained. Not collective.
func (s *System) Unknowns() (n int) {
	for _, constrained := range s.problem.dirichlet.Constrained {
		if !constrained {
			n++
		}
	}
	return n
}

// Warnings returns what was accepted but may not be meant, such as a load on constrained nodes.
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
	err = collective.Attempt(func() {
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
	return runtime.NewArray[float64](s.matrix.Team(), s.matrix.Layout().Mapping(), s.problem.dofs())
}
