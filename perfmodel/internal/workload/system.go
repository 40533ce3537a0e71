package workload

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/solver/csr"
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

// Iterations counts them if the bounds allow, and otherwise extrapolates the trial's convergence.
func (s *system) Iterations(ctx context.Context, tolerance float64) (fit.Range, error) {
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

// A trial is a [system] as a [krylov.System], while it is being solved.
type trial struct {
	ctx  context.Context
	rows csr.Block
	bar  *progress.Bar
}

const barLength = 1000

func (*trial) Sum(terms ...float64) []float64   { return terms }
func (*trial) Max(terms ...float64) []float64   { return terms }
func (t *trial) Canceled() bool                 { return t.ctx.Err() != nil }
func (t *trial) Progress(done float64)          { t.bar.Set(int64(barLength * done)) }
func (t *trial) Magnitudes(y, x *krylov.Vector) { t.rows.Magnitudes(y.Data, x.Data) }

func (t *trial) Multiply(y, x *krylov.Vector) float64 {
	return t.rows.Multiply(y.Data, x.Data, x.Data, 0, len(y.Data))
}

func (t *trial) Vectors(n int) (vectors []*krylov.Vector) {
	for range n {
		vectors = append(vectors, &krylov.Vector{Data: make([]float64, t.rows.Rows())})
	}
	return vectors
}

// solve runs the CG of package sparse with Jacobi's preconditioner, from zero. A solve that
// merely fails to converge is no error.
func (s *system) solve(ctx context.Context, tolerance float64, limit int) (krylov.Result, error) {
	if len(s.values) >= math.MaxInt32 {
		return krylov.Result{}, fmt.Errorf("the matrix has %d entries, which is too many for a trial solve; give the number of iterations", len(s.values))
	}
	t := &trial{ctx: ctx, rows: csr.Block{Columns: s.Adjacent, Values: s.values}, bar: progress.Start("counting iterations", barLength)}
	defer t.bar.Close()
	for _, start := range s.Start {
		t.rows.Starts = append(t.rows.Starts, int32(start))
	}
	problem := krylov.Problem{
		System: t, Tolerance: tolerance, MaxIterations: limit,
		Local: &krylov.LocalPreconditioner{Scale: s.scale}, ResidualOnly: s.transformed,
	}
	r := krylov.Solve(problem, t.Vectors(1)[0], &krylov.Vector{Data: slices.Clone(s.b)})
	switch r.Stop {
	case krylov.Canceled:
		return r, ctx.Err()
	case krylov.NotPositiveDefinite:
		return r, errIndefinite
	case krylov.NotFinite:
		return r, errors.New("a trial solve overflowed; scale the matrix so that its numbers are nearer 1")
	}
	return r, nil
}
