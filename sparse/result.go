package sparse

import (
	"context"
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
)

// A Result tells how a solve went. It comes with an error unless Stop is [Converged]; x is
// then the last iterate, or unchanged after [NotFinite]. Any other error, such as a wrong
// argument or an operator's own, leaves x unchanged and gives a zero Result.
type Result struct {
	Stop       Stop
	Iterations int
	// Residual is ‖b - a·x‖₂/‖b‖₂, computed afresh from the x returned. It depends on the scale of
	// the rows: the rounding of large ones may hold it above the tolerance though x has converged.
	Residual float64
	// BackwardError is the largest |b - a·x|/(|a||x| + |b|) of a row, which no scaling of rows or
	// columns changes. It can be near 1 where x is rightly near 0. Unless a is a [Matrix], it is an estimate.
	BackwardError float64
	// History has the solver's own estimates of the residual, at the start and after each
	// iteration. If the rows differ in scale, each is divided by its size.
	History []float64
}

// A Stop says why a solver stopped.
type Stop string

// The reasons, and what the error then wraps.
const (
	Converged           Stop = "converged"             // there is no error
	IterationLimit      Stop = "iteration limit"       // ErrNotConverged
	Stagnated           Stop = "stagnated"             // ErrNotConverged
	IllConditioned      Stop = "ill-conditioned"       // ErrNotConverged
	NotPositiveDefinite Stop = "not positive definite" // ErrNotPositiveDefinite
	NotFinite           Stop = "not finite"            // ErrNotFinite
	Canceled            Stop = "canceled"              // the context's error
)

// String returns a line such as "converged after 37 iterations, with a residual of 8e-09".
// Not collective.
func (r Result) String() string { return fmt.Sprintf("%s %s", r.Stop, r.reach()) }

func (r Result) reach() string {
	return fmt.Sprintf("after %s, with a residual of %.3g", human.Count(r.Iterations, "iteration", "iterations"), r.Residual)
}

// reach also tells why a residual that meets the tolerance is not enough.
func (s *solver) reach() string {
	if s.Residual > s.tolerance {
		return s.Result.reach()
	}
	return s.Result.reach() + " that may hide an error in x"
}

// verdict returns the error that goes with s.Stop. Collective.
func (s *solver) verdict() error {
	var err error
	switch s.Stop {
	case Converged:
		return nil
	case IterationLimit:
		err = fmt.Errorf("it %w to %g %s; allow more iterations, or use a stronger preconditioner", ErrNotConverged, s.tolerance, s.reach())
	case Stagnated:
		err = fmt.Errorf("it %w to %g, but stagnated %s; %s", ErrNotConverged, s.tolerance, s.reach(), s.advice)
	case IllConditioned:
		err = fmt.Errorf("it %w, as the matrix is singular or too ill-conditioned: rounding leaves x uncertain by about %.1g of its size; "+
			"remove any dependent equations, and make no loose part over 1e8 times stiffer than what holds it", ErrNotConverged, s.doubt)
	case NotPositiveDefinite:
		err = fmt.Errorf("%s is %w, as found %s; use GMRES or a dense solver", s.advice, ErrNotPositiveDefinite, s.reach())
	case NotFinite:
		err = fmt.Errorf("a value became %w after %s; check the operators, and the scale of the matrix", ErrNotFinite, human.Count(s.Iterations, "iteration", "iterations"))
	case Canceled:
		// Ranks have contexts of their own, so they take the word of one.
		cause := s.team.Share(s.ctx.Err())
		if errors.Is(cause, context.DeadlineExceeded) {
			return fmt.Errorf("%w %s", context.DeadlineExceeded, s.reach())
		}
		return fmt.Errorf("%w %s", context.Canceled, s.reach())
	}
	if s.symmetricOnly && s.matrix != nil && !s.matrix.symmetric() {
		err = fmt.Errorf("the matrix is not symmetric, so it needs GMRES: %w", err)
	}
	return err
}
