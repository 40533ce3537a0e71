package perfmodel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/internal/costs/perfoption"
	"github.com/trine-hpc/trine/perfmodel/internal/workload"
)

const (
	maxRanks  = 1 << 16
	maxCounts = 256
)

// A Forecast is the predictions for one problem.
type Forecast struct {
	Problem    string `json:"problem"`
	Rows       int    `json:"rows"`
	Entries    int    `json:"entries"`
	Iterations int    `json:"iterations"`
	// The range of an estimate. If the iterations were counted or given, both equal them.
	LowIterations  int          `json:"low_iterations"`
	HighIterations int          `json:"high_iterations"`
	Predictions    []Prediction `json:"predictions"` // by ascending ranks
	// Of the counts of ranks that were predicted, Fastest takes least time, and Efficient is
	// the largest whose efficiency meets the Target, or 0 if none does.
	Fastest   int     `json:"fastest_ranks"`
	Efficient int     `json:"efficient_ranks"`
	Target    float64 `json:"target_efficiency"`
}

// A Prediction is a solve on some ranks: making the preconditioner and iterating, without
// reading or assembling the matrix.
type Prediction struct {
	Ranks int `json:"ranks"`
	Hosts int `json:"hosts"`
	Time
	// The parts of Seconds, on the slowest rank.
	Compute   float64 `json:"compute_seconds"`
	Halo      float64 `json:"halo_seconds"`
	Allreduce float64 `json:"allreduce_seconds"`
	// Efficiency is the time on one rank, over Ranks times this one. It can pass 1 where
	// parts come to fit in cache.
	Efficiency float64 `json:"efficiency"`
	// The most that a rank's data take during the solve, and while the matrix is assembled.
	Bytes     int `json:"bytes_per_rank"`
	PeakBytes int `json:"peak_bytes_per_rank"`
}

// PredictCG predicts conjugate gradients with Jacobi's preconditioner, on each of up to 256
// counts of up to 65,536 ranks. Without any, it takes the powers of two that leave each rank
// a row. It takes the options [Iterations], [Tolerance], [Efficiency] and [RanksPerHost].
//
// Unless the iterations are given, it may spend a few seconds on a trial solve. Not collective.
func (p *Profile) PredictCG(ctx context.Context, problem *Problem, ranks []int, options ...Option) (Forecast, error) {
	f, err := p.forecast(ctx, problem, ranks, options)
	if err != nil {
		return Forecast{}, fmt.Errorf("perfmodel.PredictCG: %w", err)
	}
	return f, nil
}

func (p *Profile) forecast(ctx context.Context, problem *Problem, ranks []int, options []Option) (f Forecast, err error) {
	s, err := applyOptions(perfoption.Iterations|perfoption.Tolerance|perfoption.Efficiency|perfoption.RanksPerHost, options)
	switch {
	case err != nil:
		return f, err
	case ctx == nil:
		return f, collective.ErrNilContext
	case p.missing():
		return f, errNoProfile
	case problem == nil || problem.work == nil:
		return f, errors.New("there is no problem; get one from perfmodel.Grid, ReadMatrix, Poisson or Elasticity")
	}
	size := problem.work.Summary()
	if ranks, err = rankCounts(ranks, size.Rows); err != nil {
		return f, err
	}
	iterations := fit.Exactly(float64(s.Iterations))
	if s.Iterations == 0 {
		if iterations, err = problem.work.Iterations(ctx, s.Tolerance); err != nil {
			return f, fmt.Errorf("%s: %w", size.Name, err)
		}
		iterations = fit.Range{Low: math.Floor(iterations.Low), Mid: math.Round(iterations.Mid), High: math.Ceil(iterations.High)}
	}
	f = Forecast{
		Problem: size.Name, Rows: size.Rows, Entries: size.Entries, Target: s.Efficiency,
		Iterations: int(iterations.Mid), LowIterations: int(iterations.Low), HighIterations: int(iterations.High),
	}
	oneRank, err := predict(p.fitted.Job(1, s.RanksPerHost), problem.work, iterations)
	if err != nil {
		return f, err
	}
	bar, least := progress.Start("partitioning", int64(len(ranks))), math.Inf(1)
	defer bar.Close()
	for _, n := range ranks {
		if err := ctx.Err(); err != nil {
			return f, err
		}
		next, err := predict(p.fitted.Job(n, s.RanksPerHost), problem.work, iterations)
		if err != nil {
			return f, err
		}
		next.Efficiency = oneRank.Seconds / (float64(n) * next.Seconds)
		if next.Efficiency >= f.Target {
			f.Efficient = n
		}
		if next.Seconds < least {
			f.Fastest, least = n, next.Seconds
		}
		f.Predictions = append(f.Predictions, next)
		bar.Add(1)
	}
	return f, nil
}

func rankCounts(ranks []int, rows int) ([]int, error) {
	if len(ranks) == 0 {
		ranks = []int{1}
		for n := 2; n <= min(rows, maxRanks); n *= 2 {
			ranks = append(ranks, n)
		}
	}
	ranks = slices.Compact(slices.Sorted(slices.Values(ranks)))
	for _, n := range ranks {
		if n < 1 || n > maxRanks {
			return nil, fmt.Errorf("a solve can be predicted for 1 to %d ranks, not %d", maxRanks, n)
		}
	}
	if len(ranks) > maxCounts {
		return nil, fmt.Errorf("there are %d counts of ranks, and the limit is %d", len(ranks), maxCounts)
	}
	return ranks, nil
}

// predict takes the slowest rank's time, since the others wait for it in the allreduces.
func predict(job *machine.Job, work workload.Workload, iterations fit.Range) (Prediction, error) {
	parts, err := work.Parts(job)
	if err != nil {
		return Prediction{}, err
	}
	whole := func(setup, each fit.Range) fit.Range {
		return setup.Plus(fit.Range{Low: each.Low * iterations.Low, Mid: each.Mid * iterations.Mid, High: each.High * iterations.High})
	}
	p, size := Prediction{Ranks: job.Ranks, Hosts: job.Hosts()}, work.Summary()
	var slowest fit.Range
	seen := map[machine.Part]bool{}
	for _, part := range parts {
		if seen[part] {
			continue
		}
		seen[part] = true
		setup, each := job.CG(part)
		compute, halo := whole(setup.Compute, each.Compute), whole(setup.Halo, each.Halo)
		if compute.Mid+halo.Mid > slowest.Mid {
			p.Compute, p.Halo = compute.Mid, halo.Mid
		}
		solve, peak := size.Memory.Data(part.Rows, part.Entries, part.Ghosts())
		slowest = slowest.Max(compute.Plus(halo))
		p.Bytes, p.PeakBytes = max(p.Bytes, int(solve)), max(p.PeakBytes, int(peak))
	}
	allreduces := whole(job.Allreduces())
	p.Allreduce = allreduces.Mid
	p.Time = timeOf(slowest.Plus(allreduces), job.Extrapolated|machine.EstimatedIterations.If(iterations.Low < iterations.High))
	return p, nil
}
