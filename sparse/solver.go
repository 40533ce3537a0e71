package sparse

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/solver/converge"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// A kind is what sets one solver apart.
type kind struct {
	name          string
	symmetricOnly bool
	resumes       bool // a round can take up where the last one ended
	start         func(s *solver) method
}

// A solver is the state of one solve. Its methods are collective.
type solver struct {
	*space
	kind
	settings
	Result
	reducer
	method   method
	operator Operator
	matrix   *Matrix         // the operator, if it is one
	merged   *Preconditioner // the preconditioner, if it works on the vectors as they lie
	layout   *layout.Layout

	x, b       *vector // scaled by a power of two; or those of the correction, while it is solved for
	weights    *vector // of the rows, or nil if they are alike
	mark       *vector // an earlier x
	sampling   []*vector
	correction correction
	best       fallback

	rows     converge.RowSizes
	gauge    *converge.Gauge
	measures converge.Measures
	measured bool    // they follow the last residual
	scaled   float64 // the last true residual, weighted and relative
	estimate float64 // the method's own of that, or 0 if x has changed since
	goal     float64 // for the estimates of this round
	doubt    float64 // the relative error of an ill-conditioned x

	advice string
	shown  float64 // the share of the work that the bar has shown as done
	bar    *progress.Bar
}

func solve(ctx context.Context, k kind, x *runtime.Array[float64], a Operator, b *runtime.Array[float64], options []Option) (Result, error) {
	s := &solver{kind: k, reducer: reducer{ctx: ctx}, operator: a}
	var ballot collective.Ballot
	s.settings, ballot.Err = settle(options, !k.symmetricOnly)
	details := fmt.Sprintf("to %g in %d iterations, restarting after %d, on %s, preconditioned by %s",
		s.tolerance, s.limit, s.restart, describe(a), describe(s.preconditioner))
	ballot.Step = agree.Of(details)
	// An assertion to an interface would take a user's type that embeds a Matrix for that Matrix.
	matrix, isMatrix := a.(*Matrix)
	switch {
	case a == nil || isMatrix && (matrix == nil || matrix.team == nil):
		ballot.Err = errNoMatrix
	case ctx == nil:
		ballot.Err = errors.New("the context is nil; pass context.Background()")
	case isMatrix && x != nil && x.Team() != matrix.Team():
		ballot.Err = cmp.Or(ballot.Err, errors.New("x belongs to another team than the matrix"))
	}
	s.matrix = matrix
	var result Result
	err := run("sparse."+k.name, ballot, func() string { return details }, func(space *space) {
		s.space, s.comm = space, space.team.Comm()
		s.solve(x, b)
		result = s.Result
		collective.Check(s.verdict())
	}, operand{"x", x}, operand{"b", b})
	return result, err
}

func describe(o Operator) string {
	switch o := o.(type) {
	case nil:
		return "nothing"
	case *Matrix:
		return o.describe()
	case *Multigrid:
		if o != nil {
			return "AMG of " + o.matrix.describe()
		}
	case *Preconditioner:
		if o != nil && o.factors != nil {
			return "IncompleteCholesky of " + describe(o.matrix)
		} else if o != nil {
			return "Jacobi of " + describe(o.matrix)
		}
	}
	return fmt.Sprintf("a %T", o)
}

const barLength = 1000

func (s *solver) solve(x, b *runtime.Array[float64]) {
	s.place(x)
	requireShape("x", x, s.layout)
	requireShape("b", b, s.layout)
	v := s.vectors(s.layout, 2)
	s.x, s.b = v[0], v[1]
	s.copy(s.x.array, inner(x))
	s.copy(s.b.array, inner(b))
	largest := converge.Largest(s, s.b.data)
	require(finite(largest), "an element of b is %w", ErrNotFinite)
	require(finite(converge.Largest(s, s.x.data)), "an element of x, which is the first guess, is %w", ErrNotFinite)
	if largest == 0 {
		clear(s.x.data)
		s.Result = Result{Stop: Converged, History: []float64{0}}
		s.copy(inner(x), s.x.array)
		return
	}
	s.method = s.start(s)
	s.mark = s.vectors(s.layout, 1)[0]
	s.weigh()
	scale := s.normalise()

	s.bar = progress.Start(s.name, barLength)
	defer s.bar.Close()
	s.conclude(converge.Solve(s, s.rows, s.tolerance))

	if largest = converge.Largest(s, s.x.data) / scale; !finite(s.measures.Scaled) || !finite(largest) {
		s.Stop = NotFinite
	} else if largest < 0x1p-969 && s.Stop != NotFinite {
		s.measureUnderflow(scale)
	}
	s.Residual, s.BackwardError = s.measures.Residual, s.measures.Backward
	if s.Stop != NotFinite {
		floats.Scale(1/scale, s.x.data)
		s.copy(inner(x), s.x.array)
	}
}

// conclude turns the reason why the last rounds stopped into that of the solve.
func (s *solver) conclude(v converge.Verdict, estimate float64) {
	switch s.doubt = 1; {
	case s.Stop == Canceled:
	case v == converge.Converged && s.Stop == IterationLimit: // a check that was cut short shows nothing
	case v == converge.Converged:
		s.Stop = Converged
	case v == converge.IllConditioned:
		s.Stop, s.doubt = IllConditioned, min(estimate, 1)
	case s.Stop == Converged:
		s.Stop = Stagnated
	}
}

// measureUnderflow measures x without the last bits, which it loses when it is scaled back.
func (s *solver) measureUnderflow(scale float64) {
	allowed := max(s.tolerance, 2*s.measures.Scaled)
	floats.Scale(1/scale, s.x.data)
	floats.Scale(scale, s.x.data)
	s.findResidual()
	if s.measure(); s.Stop == Converged && !(s.scaled <= allowed) {
		s.Stop, s.advice = Stagnated, "x is too small for float64, so scale the problem"
	}
}

// place chooses the layout of the work vectors.
func (s *solver) place(x *runtime.Array[float64]) {
	l, ranks := x.Layout(), s.team.Comm().Size()
	switch {
	case s.matrix != nil:
		s.layout = s.matrix.rows
		require(s.layout == s.matrix.columns, "the matrix is %dx%d; it must be square", s.layout.Size(), s.matrix.columns.Size())
	case l.Replicas() == 1 && !hidden.Of(l).IsSection():
		s.layout = collective.Must(layout.New(l.Mapping().Shadow().Periodic(), ranks, l.Shape()...))
	default:
		require(l.Axes() > 0, "x has no axes")
		formats := make([]layout.Format, l.Axes())
		for k := range formats {
			formats[k] = layout.Whole
		}
		formats[len(formats)-1] = layout.Block
		s.layout = collective.Must(layout.New(layout.Dist(formats...), ranks, l.Shape()...))
	}
	if m, ours := s.preconditioner.(*Preconditioner); ours && m != nil && m.matrix != nil && m.matrix.team == s.team && m.matrix.rows.SameStorage(s.layout) {
		s.merged = m
	}
}

// multiply applies the operator, and returns this rank's share of y·x.
func (s *solver) multiply(y, x *vector) float64 {
	if s.matrix != nil {
		return s.matrix.multiply(y.data, x.data, x.data)
	}
	s.call("the operator", s.operator, y, x)
	return floats.Dot(y.data, x.data)
}

func (s *solver) precondition(y, x *vector) {
	switch {
	case s.merged != nil:
		s.merged.solve(y.data, x.data)
	case s.preconditioner == nil:
		copy(y.data, x.data)
	default:
		s.call("the preconditioner", s.preconditioner, y, x)
	}
}

func (s *solver) call(role string, o Operator, y, x *vector) {
	clear(y.data) // so that an operator which leaves some unset never sees stale memory
	err := s.team.Yield(role, func() error { return o.Apply((*runtime.Array[float64])(y.array), (*runtime.Array[float64])(x.array)) })
	require(err == nil, "%s: %w", role, err)
}
