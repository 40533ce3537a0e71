package sparse

import (
	"context"
	"errors"
	"strings"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/solver/krylov"
	"github.com/trine-hpc/trine/runtime"
)

// The names of the methods.
const (
	automatic = "auto"
	cg        = "cg"
	gmres     = "gmres"
)

// CG solves a·x = b by conjugate gradients, starting from x. The operator and any
// preconditioner must be symmetric and positive definite. It succeeds only if the true
// residual of x meets the [Tolerance]; see [Result] for the other outcomes.
//
// The arrays may have any mappings. Unless a is a [Matrix], they may also have several
// axes, and operators get arrays mapped like x, without shadows.
//
// Collective. It stops on all ranks within an iteration of ctx ending on any.
func CG(ctx context.Context, x *runtime.Array[float64], a Operator, b *runtime.Array[float64], options ...Option) (Result, error) {
	s := &system{operator: a, settings: defaults(cg)}
	o := collective.Begin("sparse.CG", nil).Options(s.applyOptions(option.General, options))
	return s.solveOnce(ctx, o, x, b)
}

// GMRES is [CG] for any square operator, by the restarted generalised minimal residual
// method. It preconditions from the right, so it minimises the true residual, with
// its rows weighted if they differ in scale.
//
// Collective.
func GMRES(ctx context.Context, x *runtime.Array[float64], a Operator, b *runtime.Array[float64], options ...Option) (Result, error) {
	s := &system{operator: a, settings: defaults(gmres)}
	o := collective.Begin("sparse.GMRES", nil).Options(s.applyOptions(restartOption, options))
	return s.solveOnce(ctx, o, x, b)
}

func (s *system) solveOnce(ctx context.Context, o *collective.Operation, x, b *runtime.Array[float64]) (result Result, err error) {
	// An assertion to an interface would take a user's type that embeds a Matrix for that Matrix.
	matrix, isMatrix := s.operator.(*Matrix)
	switch {
	case s.operator == nil || isMatrix && (matrix == nil || matrix.team == nil):
		o.Refuse(errNoMatrix)
	case isMatrix && x != nil && x.Team() != matrix.Team():
		o.Refuse(errors.New("x belongs to another team than the matrix"))
	}
	s.matrix = matrix
	err = s.run(ctx, o.With("%s", describe(s.operator)), x, b, func() {
		collective.RequireShape("x", inner(x), s.layout.Shape()...)
		collective.RequireShape("b", inner(b), s.layout.Shape()...)
		r, solution := s.iterate(x, b)
		if r.Stop != krylov.NotFinite {
			collective.Assign(s.op, inner(x), s.arrays[solution.ID])
		}
		result = resultOf(r)
		collective.Check(s.failure(r))
	})
	return result, err
}

// iterate solves by the method of the settings. It leaves x alone, and returns the last iterate
// in a work vector.
func (s *system) iterate(x, b *runtime.Array[float64]) (krylov.Result, *krylov.Vector) {
	s.used, s.sampling = 0, nil
	v := s.Vectors(2)
	solution, rhs := v[0], v[1]
	collective.Assign(s.op, s.arrays[solution.ID], inner(x))
	collective.Assign(s.op, s.arrays[rhs.ID], inner(b))
	collective.Require(finite(krylov.Largest(s, rhs.Data)), "an element of b is %w", ErrNotFinite)
	collective.Require(finite(krylov.Largest(s, solution.Data)), "an element of x, which is the first guess, is %w", ErrNotFinite)

	p := krylov.Problem{System: s, Tolerance: s.tolerance, MaxIterations: s.limit}
	if s.method == gmres {
		p.Restart = min(s.restart, max(s.layout.Size(), 1))
	}
	if a := s.matrix; a != nil {
		p.RowSizes, p.Diagonal = &a.rowSizes, func(row int) float64 { return a.own.Diagonal(row) }
	}
	if m, ours := s.preconditioner.(*Preconditioner); ours && m.worksOn(s.op.Team, s.layout) {
		p.Local = &m.local
	} else if s.preconditioner != nil {
		p.Precondition = func(y, x *krylov.Vector) { s.call("the preconditioner", s.preconditioner, y, x) }
	}
	s.bar = progress.Start(strings.ToUpper(s.method), barLength)
	defer s.bar.Close()
	return krylov.Solve(p, solution, rhs), solution
}
