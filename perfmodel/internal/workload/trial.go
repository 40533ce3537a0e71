package workload

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/solver/csr"
	"github.com/trine-hpc/trine/internal/solver/krylov"
)

// A trial is a [krylov.System] in one process.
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
