package sparse_test

import (
	"context"
	"io"
	"math"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

type solver = func(context.Context, *vector, sparse.Operator, *vector, ...sparse.Option) (sparse.Result, error)

var solvers = []solver{sparse.CG, sparse.GMRES}

func (j job) solversFindTheSolution() {
	const n = 30
	dense, want := j.definite(n), j.integers(n)
	b := times(dense, want)
	for _, m := range j.mappings(n)[1:4] {
		a := j.assemble(m, dense)
		ic := runtime.Must(sparse.IncompleteCholesky(a))
		for _, solve := range solvers {
			var counts []int
			guess := j.integers(n)
			for _, p := range []sparse.Operator{nil, runtime.Must(sparse.Jacobi(a)), ic, sparse.OperatorFunc(ic.Apply)} {
				x := j.vector(layout.Replicated, guess...)
				r, err := solve(j.Context(), x, a, j.vector(blocks, b...), sparse.Precondition(p), sparse.Tolerance(1e-11))
				require.NoError(j, err)
				j.requireHonest(r, x, dense, b)
				assert.InDeltaSlice(j, want, values(x), 1e-8)
				counts = append(counts, r.Iterations)
			}
			assert.Equal(j, counts[3], counts[2], "fusing the preconditioner changes nothing")
			assert.Less(j, counts[2], counts[0])
		}
	}
	drift, x := tridiagonal(n, -1.5, 2.5, -0.5), j.zeros(n)
	r, err := sparse.GMRES(j.Context(), x, j.assemble(blocks, drift), j.vector(blocks, b...), sparse.Restart(4))
	require.NoError(j, err)
	j.requireHonest(r, x, drift, b)
	assert.Greater(j, r.Iterations, 4)
	assert.IsNonIncreasing(j, r.History)
}

func (j job) trivialSystemsEndAtOnce() {
	identity := j.assemble(blocks, tridiagonal(3, 0, 1, 0))
	for _, solve := range solvers {
		x := j.vector(blocks, 1, 2, 3)
		r, err := solve(j.Context(), x, identity, j.zeros(3))
		require.NoError(j, err)
		assert.Equal(j, sparse.Result{Stop: sparse.Converged, History: []float64{0}}, r)
		assert.Equal(j, []float64{0, 0, 0}, values(x))
		for _, iterations := range []int{1, 0} { // the second starts from the solution
			r, err = solve(j.Context(), x, identity, j.vector(blocks, 4, 5, 6))
			require.NoError(j, err)
			assert.Equal(j, iterations, r.Iterations)
			assert.InDeltaSlice(j, []float64{4, 5, 6}, values(x), 1e-14)
		}
		_, err = solve(j.Context(), j.zeros(0), runtime.Must(sparse.Assemble(j.team, blocks, 0, 0, nil)), j.zeros(0))
		assert.NoError(j, err)
	}
}

func (j job) indefiniteIsReported() {
	a, b := j.assemble(blocks, mat.NewDense(2, 2, []float64{1, 0, 0, -1})), j.vector(blocks, 1, 1)
	for _, p := range []sparse.Operator{nil, runtime.Must(sparse.Jacobi(a))} {
		r, err := sparse.CG(j.Context(), j.zeros(2), a, b, sparse.Precondition(p))
		assert.ErrorIs(j, err, sparse.ErrNotPositiveDefinite)
		assert.ErrorContains(j, err, "the matrix is not positive definite")
		assert.Equal(j, sparse.NotPositiveDefinite, r.Stop)
	}
	_, err := sparse.CG(j.Context(), j.zeros(2), j.assemble(blocks, tridiagonal(2, -1, 2, -1)), b, sparse.Precondition(a))
	assert.ErrorContains(j, err, "the preconditioner is not positive definite")
	_, err = sparse.IncompleteCholesky(a)
	assert.ErrorIs(j, err, sparse.ErrNotPositiveDefinite)
	assert.ErrorContains(j, err, "row 1 has -1 on the diagonal")
	_, err = sparse.Jacobi(j.assemble(blocks, tridiagonal(2, 1, 0, 1)))
	assert.ErrorContains(j, err, "row 0 has 0 on the diagonal")
	x := j.zeros(2)
	runtime.Must(sparse.GMRES(j.Context(), x, a, b))
	assert.InDeltaSlice(j, []float64{1, -1}, values(x), 1e-14)
}

func (j job) failuresAreHonest() {
	const n = 25
	dense, b := tridiagonal(n, -1, 2.1, -1), j.integers(n)
	a := j.assemble(blocks, dense)
	for _, solve := range solvers {
		for _, c := range []struct {
			option sparse.Option
			stop   sparse.Stop
		}{{sparse.MaxIterations(3), sparse.IterationLimit}, {sparse.Tolerance(1e-30), sparse.Stagnated}} {
			x := j.zeros(n)
			r, err := solve(j.Context(), x, a, j.vector(blocks, b...), c.option)
			assert.ErrorIs(j, err, sparse.ErrNotConverged)
			assert.Equal(j, c.stop, r.Stop)
			j.requireHonest(r, x, dense, b)
		}
	}
	singular, x := mat.NewDense(2, 2, []float64{1, 0, 0, 0}), j.zeros(2)
	r, err := sparse.GMRES(j.Context(), x, j.assemble(blocks, singular), j.vector(blocks, 3, 4))
	assert.ErrorIs(j, err, sparse.ErrNotConverged)
	assert.InDelta(j, 0.8, r.Residual, 1e-12)
	_, err = sparse.CG(j.Context(), j.zeros(n), j.assemble(blocks, tridiagonal(n, -9, 1, 9)), j.vector(blocks, b...), sparse.MaxIterations(20))
	assert.ErrorContains(j, err, "the matrix is not symmetric, so it needs GMRES")
}

func (j job) scaleDoesNotMatter() {
	a := j.assemble(blocks, tridiagonal(3, -1, 2, -1))
	for _, solve := range solvers {
		for _, scale := range []float64{1e-300, 1e300} {
			x := j.zeros(3)
			runtime.Must(solve(j.Context(), x, a, j.vector(blocks, 0, 0, 4*scale)))
			assert.InEpsilonSlice(j, []float64{scale, 2 * scale, 3 * scale}, values(x), 1e-7)
		}
		x := j.zeros(1)
		r, err := solve(j.Context(), x, j.assemble(blocks, tridiagonal(1, 0, 1e-100, 0)), j.vector(blocks, 1e300))
		assert.ErrorIs(j, err, sparse.ErrNotFinite)
		assert.Equal(j, sparse.NotFinite, r.Stop)
		assert.Equal(j, []float64{0}, values(x))

		r, err = solve(j.Context(), x, j.assemble(blocks, tridiagonal(1, 0, 1e100, 0)), j.vector(blocks, 1e-300))
		assert.ErrorContains(j, err, "x is too small for float64")
		assert.Equal(j, 1.0, r.Residual)
	}
}

func (j job) incompleteCholeskyShifts() {
	// Kershaw's matrix is positive definite, but its incomplete factor has a negative pivot.
	kershaw := mat.NewDense(4, 4, []float64{3, -2, 0, 2, -2, 3, -2, 0, 0, -2, 3, -2, 2, 0, -2, 3})
	// With its dense row last but one, this has no fill, so the factor is exact.
	const n = 60
	arrow := tridiagonal(n, 0, n, 0)
	for i := range n {
		if i != n-2 {
			arrow.Set(i, n-2, 1)
			arrow.Set(n-2, i, 1)
		}
	}
	arrow.Set(0, n-1, 2)
	arrow.Set(n-1, 0, 2)
	for _, dense := range []*mat.Dense{kershaw, arrow} {
		rows, _ := dense.Dims()
		a := j.assemble(layout.Serial, dense)
		m := runtime.Must(sparse.IncompleteCholesky(a))
		r := runtime.Must(sparse.CG(j.Context(), j.zeros(rows), a, j.vector(blocks, j.integers(rows)...), sparse.Precondition(m)))
		assert.Equal(j, dense == kershaw, m.Shift() > 0)
		assert.Equal(j, dense == arrow, r.Iterations == 1)
	}
}

// doubled shows that a type which embeds a matrix is not mistaken for it.
type doubled struct{ *sparse.Matrix }

func (d doubled) Apply(y, x *vector) error {
	return global.Map(y, x, func(v float64) float64 { return 2 * v })
}

func (j job) usersOperatorsServe() {
	grid := layout.Dist(layout.Block, layout.Block).Shadow(1, 1)
	b := runtime.Must(global.FromFunc(j.team, grid, []int{3, 4}, func(i []int) float64 { return float64(2 * (i[0] + 3*i[1])) }))
	for _, solve := range solvers {
		x := runtime.Must(global.Full(j.team, grid, []int{3, 4}, 1.0))
		runtime.Must(solve(j.Context(), x, doubled{j.assemble(blocks, j.definite(3))}, b))
		assert.InDeltaSlice(j, floats.Span(make([]float64, 12), 0, 11), values(x), 1e-12)

		var kept *vector
		x = j.vector(blocks, 1, 2)
		r, err := solve(j.Context(), x, sparse.OperatorFunc(func(y, x *vector) error {
			if kept = x; j.team.Rank() == j.team.Size()-1 {
				return io.EOF
			}
			return global.Copy(y, x)
		}), j.vector(blocks, 1, 1))
		assert.ErrorIs(j, err, io.EOF)
		assert.Zero(j, r)
		assert.Equal(j, []float64{1, 2}, values(x))
		assert.Error(j, global.Fill(kept, 0), "a work vector ends with the solve")

		_, err = solve(j.Context(), x, sparse.OperatorFunc(func(y, _ *vector) error { return global.Fill(y, math.NaN()) }), j.vector(blocks, 1, 1))
		assert.ErrorIs(j, err, sparse.ErrNotFinite)
	}
}

func (j job) oneRankCanCancel() {
	const n = 40
	dense, b := tridiagonal(n, -1, 2, -1), j.integers(n)
	for _, solve := range solvers {
		ctx, cancel := context.WithCancel(j.Context())
		calls, x := 0, j.zeros(n)
		r, err := solve(ctx, x, j.assemble(blocks, dense), j.vector(blocks, b...), sparse.Precondition(sparse.OperatorFunc(func(y, x *vector) error {
			if calls++; calls == 4 && j.team.Rank() == j.team.Size()-1 {
				cancel()
			}
			return global.Copy(y, x)
		})))
		cancel()
		assert.ErrorIs(j, err, context.Canceled)
		assert.Equal(j, sparse.Canceled, r.Stop)
		assert.InDelta(j, 3.5, r.Iterations, 0.5)
		j.requireHonest(r, x, dense, b)
	}
}

func (j job) badSolvesAreRefused() {
	a := j.assemble(blocks, j.definite(2))
	refusal := func(_ sparse.Result, err error) error { return err }
	ctx, x, b := j.Context(), j.zeros(2), j.vector(blocks, 1, 1)
	assert.ErrorContains(j, refusal(sparse.CG(ctx, x, a, j.zeros(3))), "b has shape 3; it must be 2")
	assert.ErrorContains(j, refusal(sparse.CG(ctx, x, nil, b)), "there is no matrix")
	assert.ErrorContains(j, refusal(sparse.CG(ctx, x, j.assemble(blocks, j.random(2, 3)), b)), "it must be square")
	assert.ErrorContains(j, refusal(sparse.CG(ctx, x, a, b, sparse.Restart(5))), "does not take the option Restart")
	assert.ErrorContains(j, refusal(sparse.GMRES(ctx, x, a, b, sparse.Restart(0))), "restart length is 0")
	assert.ErrorContains(j, refusal(sparse.CG(ctx, x, a, b, sparse.Tolerance(math.NaN()))), "the tolerance is NaN")
	assert.ErrorIs(j, refusal(sparse.CG(ctx, x, a, j.vector(blocks, math.NaN(), 1))), sparse.ErrNotFinite)
	assert.ErrorContains(j, refusal(sparse.CG(ctx, j.vector(blocks, 0, math.Inf(1)), a, b)), "first guess")
	if j.team.Size() == 2 && shm.HostLimit().Bytes < 320e9 { // 10,000 of these take 320 GB
		long := runtime.Must(global.Full(j.team, blocks, []int{4_000_000}, 1.0))
		assert.ErrorContains(j, refusal(sparse.GMRES(ctx, long, doubled{}, long, sparse.Restart(10_000))), "10004 vectors")
	}
	if j.team.Size() > 1 {
		assert.ErrorIs(j, refusal(sparse.CG(ctx, x, a, b, sparse.MaxIterations(5+j.team.Rank()))), runtime.ErrMismatch)
	}
}
