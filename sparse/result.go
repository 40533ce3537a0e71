package sparse

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/solver/krylov"
)

// A Result tells how a solve went. It comes with an error unless Stop is [Converged]; x is
// then the last iterate, or unchanged after [NotFinite]. Any other error, such as a wrong
// argument or an operator's own, leaves x unchanged and gives a zero Result.
type Result struct {
	Stop       Stop
	Iterations int
	// Residual is ‖b - a·x‖₂/‖b‖₂, recomputed from the x returned. It depends on the scale of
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
	IllConditioned      Stop = "ill-conditioned"       // ErrNotConverged, unless that is accepted
	NotPositiveDefinite Stop = "not positive definite" // ErrNotPositiveDefinite
	NotFinite           Stop = "not finite"            // ErrNotFinite
	Canceled            Stop = "canceled"              // the context's error
)

func resultOf(r krylov.Result) Result {
	return Result{Stop: Stop(r.Stop), Iterations: r.Iterations, Residual: r.Residual, BackwardError: r.BackwardError, History: r.History}
}

// String returns a line such as "converged after 37 iterations, with a residual of 8e-09".
// Not collective.
func (r Result) String() string { return fmt.Sprintf("%s %s", r.Stop, r.progress()) }

func (r Result) progress() string {
	return fmt.Sprintf("after %s, with a residual of %.3g", human.Count(r.Iterations, "iteration", "iterations"), r.Residual)
}

// failure returns the error that goes with a result, or nil. Collective.
func (s *system) failure(r krylov.Result) error {
	if r.Stop == krylov.Converged || r.Stop == krylov.IllConditioned && s.acceptIllConditioned {
		return nil
	}
	progress := resultOf(r).progress()
	if r.Residual <= s.tolerance {
		progress += " that may hide an error in x"
	}
	var err error
	switch r.Stop {
	case krylov.IterationLimit:
		err = fmt.Errorf("it %w to %g %s; allow more iterations, or use a stronger preconditioner", ErrNotConverged, s.tolerance, progress)
	case krylov.Stagnated:
		advice := "rounding allows no more, so raise the tolerance"
		if r.Underflowed {
			advice = "x is too small for float64, so scale the problem"
		} else if s.method == gmres {
			advice = "restart less often, use a stronger preconditioner, or check that the matrix is not singular"
		}
		err = fmt.Errorf("it %w to %g, but stagnated %s; %s", ErrNotConverged, s.tolerance, progress, advice)
	case krylov.IllConditioned:
		err = fmt.Errorf("it %w, as the matrix is singular or too ill-conditioned: rounding leaves x uncertain by about %.1g of its size; "+
			"remove any dependent equations, and keep an unconstrained part under 1e8 times as stiff as its supports", ErrNotConverged, r.Uncertainty)
	case krylov.NotPositiveDefinite:
		culprit := "the matrix"
		if r.PreconditionerIndefinite {
			culprit = "the preconditioner"
		}
		err = fmt.Errorf("%s is %w, as found %s; use GMRES or a dense solver", culprit, ErrNotPositiveDefinite, progress)
	case krylov.NotFinite:
		err = fmt.Errorf("a value became %w after %s; check the operators, and the scale of the matrix", ErrNotFinite, human.Count(r.Iterations, "iteration", "iterations"))
	default: // canceled, perhaps on only one rank
		return fmt.Errorf("%w %s", s.op.Team.Share(collective.Cancelled(s.ctx)), progress)
	}
	if s.method == cg && s.matrix != nil && !s.matrix.symmetric() {
		err = fmt.Errorf("the matrix is not symmetric, so it needs GMRES: %w", err)
	}
	return err
}
