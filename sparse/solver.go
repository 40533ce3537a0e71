package sparse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/agree"
	"github.com/trine-hpc/trine/internal/collective"
	"github.com/trine-hpc/trine/internal/progress"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A method is what sets one solver apart.
type method struct {
	name          string
	symmetricOnly bool
	// iterate improves s.x, and sets s.Stop and s.Residual.
	iterate func(s *solver)
}

// A solver is the state of one solve. Its methods are collective.
type solver struct {
	*space
	method
	settings
	Result
	ctx      context.Context
	operator Operator
	matrix   *Matrix         // the operator, if it is one
	merged   *Preconditioner // the preconditioner, if it works on the vectors as they lie
	layout   *layout.Layout
	x, b     *vector // scaled by a power of two, so that b's squares neither overflow nor vanish
	normB    float64
	goal     float64 // for the estimates of this round of iterations
	shown    float64 // the share of the work that the bar has shown as done
	canceled bool
	advice   string
	bar      *progress.Bar
	sums     []float64
}

func solve(ctx context.Context, m method, x *runtime.Array[float64], a Operator, b *runtime.Array[float64], options []Option) (Result, error) {
	s := &solver{method: m, ctx: ctx, operator: a}
	var ballot collective.Ballot
	s.settings, ballot.Err = settle(options, !m.symmetricOnly)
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
	err := run("sparse."+m.name, ballot, func() string { return details }, func(space *space) {
		s.space = space
		s.solve(x, b)
		result = s.Result
		check(s.verdict())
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
	largest := s.largest(s.b)
	require(finite(largest), "an element of b is %w", ErrNotFinite)
	require(finite(s.largest(s.x)), "an element of x, which is the first guess, is %w", ErrNotFinite)
	if largest == 0 {
		clear(s.x.data)
		s.Result = Result{Stop: Converged, History: []float64{0}}
		s.copy(inner(x), s.x.array)
		return
	}
	_, exponent := math.Frexp(largest)
	scale := math.Ldexp(1, -max(min(exponent, 1000), -1000))
	floats.Scale(scale, s.b.data)
	floats.Scale(scale, s.x.data)
	s.normB = math.Sqrt(s.sum(floats.Dot(s.b.data, s.b.data))[0])

	s.bar = progress.Start(s.name, barLength)
	defer s.bar.Close()
	s.iterate(s)

	floats.Scale(1/scale, s.x.data)
	if largest = s.largest(s.x); !finite(s.Residual) || !finite(largest) {
		s.Stop = NotFinite
	} else if largest < 0x1p-969 && s.Stop != NotFinite { // the last bits of x may have underflowed
		s.measureAgain(scale)
	}
	if s.Stop != NotFinite {
		s.copy(inner(x), s.x.array)
	}
}

// measureAgain finds the residual of s.x after that has been scaled back.
func (s *solver) measureAgain(scale float64) {
	v := s.vectors(s.layout, 2)
	floats.ScaleTo(v[0].data, scale, s.x.data)
	s.Residual = math.Sqrt(s.residual(v[1], v[0])) / s.normB
	if s.Stop == Converged && !(s.Residual <= s.tolerance) {
		s.Stop, s.advice = Stagnated, "x is too small for float64, so scale the problem"
	}
}

// residual sets r to b - a·x, and returns r·r.
func (s *solver) residual(r, x *vector) float64 {
	s.multiply(r, x)
	floats.SubTo(r.data, s.b.data, r.data)
	return s.sum(floats.Dot(r.data, r.data))[0]
}

// place chooses the layout of the work vectors.
func (s *solver) place(x *runtime.Array[float64]) {
	l, ranks := x.Layout(), s.team.Comm().Size()
	switch {
	case s.matrix != nil:
		s.layout = s.matrix.rows
		require(s.layout == s.matrix.columns, "the matrix is %dx%d; it must be square", s.layout.Size(), s.matrix.columns.Size())
	case l.Replicas() == 1 && !l.IsSection():
		s.layout = must(layout.New(l.Mapping().Shadow().Periodic(), ranks, l.Shape()...))
	default:
		require(l.Axes() > 0, "x has no axes")
		formats := make([]layout.Format, l.Axes())
		for k := range formats {
			formats[k] = layout.Whole
		}
		formats[len(formats)-1] = layout.Block
		s.layout = must(layout.New(layout.Dist(formats...), ranks, l.Shape()...))
	}
	if m, ours := s.preconditioner.(*Preconditioner); ours && m != nil && m.matrix != nil && m.matrix.team == s.team && m.matrix.rows.SameStorage(s.layout) {
		s.merged = m
	}
}

func (s *solver) largest(v *vector) float64 {
	largest := []float64{0}
	for _, x := range v.data {
		if x = math.Abs(x); x > largest[0] || math.IsNaN(x) {
			largest[0] = x
		}
	}
	check(mpi.Allreduce(s.team.Comm(), largest, mpi.Max))
	return largest[0]
}

// sum adds up terms over the ranks, who learn by the same message whether any has been
// canceled. The result lasts until the next call.
func (s *solver) sum(terms ...float64) []float64 {
	s.sums = append(append(s.sums[:0], terms...), 0)
	if s.ctx.Err() != nil {
		s.sums[len(terms)] = 1
	}
	check(mpi.Allreduce(s.team.Comm(), s.sums, mpi.Sum))
	s.canceled = s.sums[len(terms)] > 0
	return s.sums[:len(terms)]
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

// record counts an iteration that ended with an estimate of the residual.
func (s *solver) record(estimate float64) {
	s.Iterations, s.History = s.Iterations+1, append(s.History, estimate)
	s.team.Beat()
	if s.bar != nil && estimate > 0 {
		gained := math.Log(estimate/s.History[0]) / math.Log(s.goal/s.History[0])
		s.shown = max(s.shown, min(gained, 1), float64(s.Iterations)/float64(s.limit))
		s.bar.Set(int64(barLength * s.shown))
	}
}

// measured notes the true residual, given its square, and returns whether to go on.
// The last round of iterations had to bring it below a fraction of what it was.
func (s *solver) measured(square, fraction float64) bool {
	// Below the floor, an estimate says nothing of the truth and would soon underflow.
	const floor = 1e-18
	previous := s.Residual
	s.Residual, s.goal = math.Sqrt(square)/s.normB, max(s.tolerance, floor)
	if len(s.History) == 0 {
		s.History, previous = []float64{s.Residual}, math.Inf(1)
	} else if s.History[s.Iterations] <= s.goal {
		// The estimate was too hopeful. A round that gained only the little that is missing would look stagnant.
		s.goal = min(s.goal, s.Residual/4)
	}
	switch {
	case s.Residual <= s.tolerance:
		s.Stop = Converged
	case s.Stop != "":
	case !finite(s.Residual):
		s.Stop = NotFinite
	case s.canceled:
		s.Stop = Canceled
	case s.Iterations >= s.limit:
		s.Stop = IterationLimit
	case s.Residual > fraction*previous:
		s.Stop = Stagnated
	}
	return s.Stop == ""
}

// continues reports whether a round of iterations goes on from an estimate of the residual.
func (s *solver) continues(estimate float64) bool {
	return estimate > s.goal && !s.canceled && s.Iterations < s.limit
}
