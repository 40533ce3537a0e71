package workload

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/fit"
	"github.com/trine-hpc/trine/internal/progress"
)

// A system is what one process needs to count iterations. Package sparse would need MPI.
type system struct {
	pattern
	values   []float64
	scale, b []float64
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

// run returns the logarithm of the lowest relative residual so far, at the start and after
// each iteration. It stops at the goal or at the bounds.
func (s *system) run(ctx context.Context, goal float64) ([]float64, error) {
	n := len(s.b)
	limit := int(min(max(maxVisits/float64(len(s.values)+4*n), 20), maxIterations))
	bar := progress.Start("counting iterations", int64(limit))
	defer bar.Close()
	r, p, q := make([]float64, n), make([]float64, n), make([]float64, n)
	norm := floats.Norm(s.b, 2)
	if norm == 0 {
		return []float64{goal}, nil
	}
	floats.ScaleTo(r, 1/norm, s.b)
	rz, history := floats.Dot(r, floats.MulTo(p, s.scale, r)), []float64{0}
	for len(history) <= limit && history[len(history)-1] > goal && ctx.Err() == nil {
		s.multiply(q, p)
		pq := floats.Dot(p, q)
		if pq <= 0 {
			return nil, errIndefinite
		}
		alpha, rr, next := rz/pq, 0.0, 0.0
		for i := range r {
			r[i] -= alpha * q[i]
			rr, next = rr+r[i]*r[i], next+r[i]*(r[i]*s.scale[i])
		}
		if math.IsNaN(next) || math.IsInf(next, 0) {
			return nil, errors.New("a trial solve overflowed; scale the matrix so that its numbers are nearer 1")
		}
		for i, beta := 0, next/rz; i < n; i++ {
			p[i] = s.scale[i]*r[i] + beta*p[i]
		}
		rz, history = next, append(history, min(history[len(history)-1], math.Log(rr)/2))
		bar.Add(1)
	}
	return history, ctx.Err()
}

// iterations counts them if the bounds allow, and otherwise continues the run's trend.
func (s *system) iterations(ctx context.Context, tolerance float64) (fit.Range, error) {
	goal := math.Log(tolerance)
	history, err := s.run(ctx, goal)
	if err != nil {
		return fit.Range{}, err
	}
	done := len(history) - 1
	if history[done] <= goal {
		return fit.Exactly(float64(done)), nil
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
