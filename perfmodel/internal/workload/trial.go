package workload

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/solver/converge"
)

// alone is the team of one process.
type alone struct{}

func (alone) Sum(terms ...float64) []float64 { return terms }
func (alone) Max(terms ...float64) []float64 { return terms }

// A trial is a serial solve by Jacobi PCG that stops as package sparse does. It is a [converge.Solver].
type trial struct {
	*system
	ctx       context.Context
	bar       *progress.Bar
	tolerance float64
	limit     int
	history   []float64 // the logarithm of the lowest scaled residual so far, at the start and after each iteration
	err       error

	rows             converge.RowSizes
	weights          []float64
	gauge            *converge.Gauge
	measures         converge.Measures
	x, b, mark, d    []float64 // d is the last correction
	r, p, q          []float64
	rz               float64
	estimate, scaled float64
}

func newTrial(ctx context.Context, s *system, tolerance float64) *trial {
	n := len(s.b)
	t := &trial{system: s, ctx: ctx, tolerance: tolerance, history: []float64{0}, rows: converge.RowSizes{Smallest: 1, Largest: 1}}
	t.limit = int(min(max(maxVisits/float64(len(s.values)+4*n), 20), maxIterations))
	for _, v := range []*[]float64{&t.x, &t.b, &t.mark, &t.d, &t.r, &t.p, &t.q} {
		*v = make([]float64, n)
	}
	sizes := make([]float64, n)
	if s.magnitudes(sizes, slices.Repeat([]float64{1}, n)); !s.transformed {
		t.rows = converge.RangeOf(alone{}, sizes)
	}
	if t.rows.Uneven() {
		t.weights = sizes
		t.rows.Invert(t.weights)
	}
	copy(t.b, s.b)
	t.gauge, _ = converge.Normalise(alone{}, t.rows, t.b, t.weights)
	if !s.transformed {
		t.multiply(t.q, slices.Repeat([]float64{1}, n))
		t.gauge.NoteRowSums(t.q, t.rows)
	}
	t.gauge.Marked(1)
	return t
}

func (t *trial) spent() bool { return len(t.history) > t.limit }

func (t *trial) Reduce(goal float64) (converge.Measures, bool) {
	reached := t.iterate(t.x, t.b, converge.Rounds{Resumes: true, PauseAt: t.tolerance}, true, func() float64 {
		t.gauge.Moved(t.x, t.mark, t.scaled)
		t.magnitudes(t.mark, t.x)
		t.measures = t.gauge.Measure(t.q, t.scaled, t.mark)
		t.markX(t.scaled)
		return converge.Target(goal, t.tolerance, t.measures.Rounding)
	})
	return t.measures, reached
}

func (t *trial) Correction(rows converge.Choice) (size float64, reached bool) {
	r := make([]float64, len(t.x))
	t.findResidual(t.x, t.b)
	t.magnitudes(r, t.x)
	t.gauge.Measure(t.q, t.scaled, r)
	scaled := t.gauge.Select(r, t.q, r, rows)
	clear(t.d)
	t.estimate = 0
	t.iterate(t.d, r, converge.Rounds{Resumes: true}, false, rows.Goal)
	t.estimate = 0
	floats.Scale(scaled, t.d)
	return converge.Largest(alone{}, t.d) / converge.Largest(alone{}, t.x), t.scaled <= converge.CorrectionGoal
}

func (t *trial) Correct() { floats.Add(t.x, t.d) }

func (t *trial) markX(scaled float64) {
	copy(t.mark, t.x)
	t.gauge.Marked(scaled)
}

func (t *trial) findResidual(x, b []float64) {
	t.multiply(t.q, x)
	t.scaled = t.gauge.Scaled(floats.SubTo(t.q, b, t.q))
}

// iterate solves for x, or else for a correction. It asks for its target after each true residual.
func (t *trial) iterate(x, b []float64, rounds converge.Rounds, forX bool, target func() float64) (reached bool) {
	for {
		t.findResidual(x, b)
		end := target()
		if t.scaled <= end || t.spent() || t.err != nil || rounds.Stagnated(t.scaled) {
			return t.scaled <= end
		}
		goal, resume := rounds.Next(t.scaled, t.estimate, end)
		if !resume {
			copy(t.r, t.q)
			t.rz = floats.Dot(t.r, floats.MulTo(t.p, t.scale, t.r))
		}
		for t.step(x); t.estimate > goal && !t.spent() && t.err == nil; t.step(x) {
			if forX && t.gauge.WantsMark(t.estimate, goal) {
				t.markX(t.estimate)
			}
		}
	}
}

func (t *trial) step(x []float64) {
	r, p, q := t.r, t.p, t.q
	t.multiply(q, p)
	pq := floats.Dot(p, q)
	if pq <= 0 {
		t.err = errIndefinite
		return
	}
	alpha, next := t.rz/pq, 0.0
	for i := range r {
		r[i] -= alpha * q[i]
		next += r[i] * (r[i] * t.scale[i])
	}
	if math.IsNaN(next) || math.IsInf(next, 0) {
		t.err = errors.New("a trial solve overflowed; scale the matrix so that its numbers are nearer 1")
		return
	}
	for i, beta := 0, next/t.rz; i < len(p); i++ {
		x[i] += alpha * p[i]
		p[i] = t.scale[i]*r[i] + beta*p[i]
	}
	t.rz, t.estimate, t.err = next, t.gauge.Scaled(r), t.ctx.Err()
	t.history = append(t.history, min(t.history[len(t.history)-1], math.Log(t.estimate)))
	t.bar.Add(1)
}
