package workload

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/solver/krylov"
)

// A system is what one process needs to count iterations. Package sparse would need MPI.
type system struct {
	pattern
	values   []float64
	scale, b []float64
	// It stands for a well-scaled system in another basis, which keeps only the residual's norm.
	transformed bool
}

// A trial run stops after maxIterations, or after visiting maxVisits entries, which takes
// a few seconds. Only tests change that.
const maxIterations = 100_000

var maxVisits = 2e9

var errIndefinite = errors.New("the matrix is not positive definite, so conjugate gradients cannot solve it")

// iterations counts them if the bounds allow, and otherwise extrapolates the trial's convergence.
func (s *system) iterations(ctx context.Context, tolerance float64) (fit.Range, error) {
	limit := int(min(max(maxVisits/float64(len(s.values)+4*len(s.b)), 20), maxIterations))
	r, err := s.solve(ctx, tolerance, limit)
	if err != nil {
		return fit.Range{}, err
	}
	done := r.Iterations
	if r.Stop != krylov.IterationLimit {
		return fit.Exactly(float64(done)), nil
	}
	// These are logarithms: of the lowest residual after half the iterations and after all, and of the goal.
	halfway, last, goal := math.Log(slices.Min(r.History[:done/2+1])), math.Log(slices.Min(r.History)), math.Log(r.Target)
	if last <= goal { // only the checks of x were left
		return fit.Range{Low: 1, Mid: 1.1, High: 2}.Times(float64(done)), nil
	}
	rate := (last - halfway) / float64(done-done/2)
	if rate == 0 || done == maxIterations {
		return fit.Range{}, fmt.Errorf("a trial solve had only reached a residual of %.2g after %d iterations, and was not nearing %g; give the number of iterations",
			math.Exp(last), done, tolerance)
	}
	// Convergence often stalls for a while, and often quickens near the end.
	lately, overall := (goal-last)/rate, (goal-last)/(last/float64(done))
	return fit.Range{Low: min(lately, overall) / 4, Mid: math.Sqrt(lately * overall), High: max(lately, overall) * 3}.Plus(fit.Exactly(float64(done))), nil
}
