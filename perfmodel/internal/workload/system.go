package workload

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/solver/converge"
)

// A system is what one process needs to count iterations. Package sparse would need MPI.
type system struct {
	pattern
	values   []float64
	scale, b []float64
	// It stands for a well-scaled system in another basis, which keeps only the residual's norm.
	transformed bool
}

// A trial run stops after so many iterations, or after visiting so many entries, which takes
// a few seconds. Only tests change that.
const maxIterations = 100_000

var maxVisits = 2e9

var errIndefinite = errors.New("the matrix is not positive definite, so conjugate gradients cannot solve it")

func (s *system) multiply(y, x []float64) {
	for i := range y {
		values, sum := s.values[s.Start[i]:s.Start[i+1]], 0.0
		for k, j := range s.Neighbours(i) {
			sum += values[k] * x[j]
		}
		y[i] = sum
	}
}

// magnitudes sets y to |a||x|.
func (s *system) magnitudes(y, x []float64) {
	for i := range y {
		values, sum := s.values[s.Start[i]:s.Start[i+1]], 0.0
		for k, j := range s.Neighbours(i) {
			sum += math.Abs(values[k] * x[j])
		}
		y[i] = sum
	}
}

// iterations counts them if the bounds allow, and otherwise continues the run's trend.
func (s *system) iterations(ctx context.Context, tolerance float64) (fit.Range, error) {
	if converge.Largest(alone{}, s.b) == 0 {
		return fit.Exactly(0), nil
	}
	t := newTrial(ctx, s, tolerance)
	t.bar = progress.Start("counting iterations", int64(t.limit))
	defer t.bar.Close()
	verdict := converge.Unfinished
	if s.transformed {
		t.Reduce(tolerance)
	} else {
		verdict, _ = converge.Solve(t, t.rows, tolerance)
	}
	if t.err != nil && (verdict != converge.Converged || ctx.Err() != nil) {
		return fit.Range{}, t.err
	}
	history, done := t.history, len(t.history)-1
	goal := math.Log(converge.Target(tolerance/t.rows.Spread(), tolerance, t.measures.Rounding))
	if !t.spent() {
		return fit.Exactly(float64(done)), nil
	} else if history[done] <= goal { // only the checks of x were left
		return fit.Range{Low: 1, Mid: 1.1, High: 2}.Times(float64(done)), nil
	}
	rate := (history[done] - history[done/2]) / float64(done-done/2)
	if rate == 0 || done == maxIterations {
		return fit.Range{}, fmt.Errorf("a trial solve had only reached a residual of %.2g after %d iterations, and was not nearing %g; give the number of iterations",
			math.Exp(history[done]), done, tolerance)
	}
	// Convergence often stalls for a while, and often quickens near the end.
	lately, overall := (goal-history[done])/rate, (goal-history[done])/(history[done]/float64(done))
	return fit.Range{Low: min(lately, overall) / 4, Mid: math.Sqrt(lately * overall), High: max(lately, overall) * 3}.Plus(fit.Exactly(float64(done))), nil
}
