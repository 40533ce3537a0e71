package perfmodel

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/perfmodel/internal/workload"
	"github.com/trine-hpc/trine/redistribute"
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
func (p *Profile) PredictCG(ctx context.Context, problem *Problem, ranks []int, options ...Option) (f Forecast, err error) {
	if err := collective.Attempt(func() { f = p.forecast(ctx, problem, ranks, options) }); err != nil {
		return Forecast{}, fmt.Errorf("perfmodel.PredictCG: %w", err)
	}
	return f, nil
}

func (p *Profile) forecast(ctx context.Context, problem *Problem, ranks []int, options []Option) Forecast {
	s := applyOptions(iterationsOption|solveOption|perHostOption, options)
	collective.Require(ctx != nil, "%w", collective.ErrNilContext)
	collective.Require(!p.missing(), "%w", errNoProfile)
	collective.Require(problem != nil && problem.work != nil, "there is no problem; get one from perfmodel.Grid, ReadMatrix, Poisson or Elasticity")
	size := problem.work.Summary()
	ranks = rankCounts(ranks, size.Rows)
	iterations := fit.Exactly(float64(s.iterations))
	if s.iterations == 0 {
		trial, err := problem.work.Iterations(ctx, s.tolerance)
		collective.Require(err == nil, "%s: %w", size.Name, err)
		iterations = fit.Range{Low: math.Floor(trial.Low), Mid: math.Round(trial.Mid), High: math.Ceil(trial.High)}
	}
	f := Forecast{
		Problem: size.Name, Rows: size.Rows, Entries: size.Entries, Target: s.efficiency,
		Iterations: int(iterations.Mid), LowIterations: int(iterations.Low), HighIterations: int(iterations.High),
	}
	oneRank := predict(p.fitted.Job(1, s.ranksPerHost), problem.work, iterations)
	bar, least := progress.Start("partitioning", int64(len(ranks))), math.Inf(1)
	defer bar.Close()
	for _, n := range ranks {
		collective.Check(ctx.Err())
		next := predict(p.fitted.Job(n, s.ranksPerHost), problem.work, iterations)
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
	return f
}

func rankCounts(ranks []int, rows int) []int {
	if len(ranks) == 0 {
		ranks = []int{1}
		for n := 2; n <= min(rows, maxRanks); n *= 2 {
			ranks = append(ranks, n)
		}
	}
	ranks = slices.Compact(slices.Sorted(slices.Values(ranks)))
	for _, n := range ranks {
		collective.Require(n >= 1 && n <= maxRanks, "a solve can be predicted for 1 to %d ranks, not %d", maxRanks, n)
	}
	collective.Require(len(ranks) <= maxCounts, "there are %d counts of ranks, and the limit is %d", len(ranks), maxCounts)
	return ranks
}

// predict takes the slowest rank's time, since the others wait for it in the allreduces.
func predict(job *machine.Job, work workload.Workload, iterations fit.Range) Prediction {
	whole := func(setup, each fit.Range) fit.Range {
		return setup.Plus(fit.Range{Low: each.Low * iterations.Low, Mid: each.Mid * iterations.Mid, High: each.High * iterations.High})
	}
	p, size := Prediction{Ranks: job.Ranks, Hosts: job.Hosts()}, work.Summary()
	var slowest fit.Range
	seen := map[machine.Part]bool{}
	for _, part := range collective.Must(work.Parts(job)) {
		if seen[part] {
			continue
		}
		seen[part] = true
		setup, each := job.CG(part)
		compute, exchange := whole(setup.Compute, each.Compute), whole(setup.Exchange, each.Exchange)
		if compute.Mid+exchange.Mid > slowest.Mid {
			p.Compute, p.Halo = compute.Mid, exchange.Mid
		}
		solve, peak := size.Memory.Data(part.Rows, part.Entries, part.Shadows())
		slowest = slowest.Max(compute.Plus(exchange))
		p.Bytes, p.PeakBytes = max(p.Bytes, int(solve)), max(p.PeakBytes, int(peak))
	}
	allreduces := whole(job.Allreduces())
	p.Allreduce = allreduces.Mid
	p.Time = timeOf(slowest.Plus(allreduces), job.Extrapolated|machine.EstimatedIterations.If(iterations.Low < iterations.High))
	return p
}

// A Time is a prediction, with a 90% interval.
type Time struct {
	Seconds float64 `json:"seconds"`
	Low     float64 `json:"low_seconds"`
	High    float64 `json:"high_seconds"`
	// Extrapolated has a word for each way in which the prediction goes beyond what was
	// measured: "ranks", "network", "size", "iterations", "partition" or "calibration".
	// If there is any, the interval is a guess too.
	Extrapolated []string `json:"extrapolated"`
}

func timeOf(r fit.Range, extrapolated machine.Extrapolations) Time {
	return Time{r.Mid, r.Low, r.High, extrapolated.Names()}
}

// PredictMove predicts a redistribution of elements of the given size, once its
// plan and its target exist. It takes the option [RanksPerHost], and has the limits of
// [redistribute.Price]. Not collective.
func (p *Profile) PredictMove(from, to *layout.Layout, elementBytes int, options ...Option) (t Time, err error) {
	err = collective.Attempt(func() {
		s := applyOptions(perHostOption, options)
		collective.Require(!p.missing(), "%w", errNoProfile)
		collective.Require(elementBytes >= 1, "an element cannot take %d bytes", elementBytes)
		cost := collective.Must(redistribute.Price(from, to))
		job := p.fitted.Job(to.Ranks(), s.ranksPerHost)
		seconds := job.Move(from, to, cost, elementBytes)
		t = timeOf(seconds, job.Extrapolated)
	})
	if err != nil {
		return t, fmt.Errorf("perfmodel.PredictMove: %w", err)
	}
	return t, nil
}
