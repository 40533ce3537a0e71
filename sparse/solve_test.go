package sparse_test

import (
	"io"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

// chain is tridiagonal, with another value in the middle of its diagonal.
func chain(n int, above, middle float64) *mat.Dense {
	a := tridiagonal(n, -1, 3, above)
	a.Set(n/2, n/2, middle)
	return a
}

func (j job) solveChoosesFromTheMatrix() {
	const n = 30
	identity := sparse.OperatorFunc(func(y, x *vector) error { return global.Copy(y, x) })
	for i, c := range []struct {
		dense                  *mat.Dense
		option                 sparse.Option
		method, preconditioner string
	}{
		{chain(n, -1, 3), sparse.Option{}, "cg", "ic"},
		{chain(n, 1, 3), sparse.Option{}, "gmres", "jacobi"},
		{chain(n, -1, -3), sparse.Option{}, "gmres", "jacobi"},
		{chain(n, -1, 0), sparse.Option{}, "gmres", "none"},
		{chain(n, -1, 3), sparse.Method("gmres"), "gmres", "jacobi"},
		{chain(n, -1, 3), sparse.Precondition(nil), "cg", "none"},
		{chain(n, -1, 3), sparse.Precondition(identity), "cg", "user"},
		{chain(n, -1, 3), sparse.PreconditionWith(sparse.Jacobi), "cg", "jacobi"},
	} {
		want, x, mappings := j.integers(n), j.zeros(n), j.mappings(n)
		b := times(c.dense, want)
		r, err := sparse.Solve(j.Context(), x, j.assemble(mappings[i%len(mappings)], c.dense), j.vector(blocks, b...), c.option, sparse.Tolerance(1e-12))
		require.NoError(j, err, i)
		assert.Equal(j, []string{c.method, c.preconditioner}, []string{r.Method, r.Preconditioner}, i)
		assert.Empty(j, r.Abandoned, i)
		assert.InDeltaSlice(j, want, values(x), 1e-9, i)
		j.requireHonest(r.Result, x, c.dense, b)
	}
}

func (j job) solveFallsBackFromTheFirstGuess() {
	const n = 30
	dense, want := chain(n, -1, 0.1), j.integers(n)
	a, b, jacobi := j.assemble(blocks, dense), times(dense, want), sparse.PreconditionWith(sparse.Jacobi)
	x := j.vector(blocks, b...)
	r, err := sparse.Solve(j.Context(), x, a, x, jacobi) // b is the first guess too
	require.NoError(j, err)
	assert.InDeltaSlice(j, want, values(x), 1e-5)
	require.Len(j, r.Abandoned, 1)
	assert.Contains(j, r.Abandoned[0].String(), "cg with jacobi: not positive definite after")

	direct, err := sparse.Solve(j.Context(), j.vector(blocks, b...), a, j.vector(blocks, b...), sparse.Method("gmres"))
	require.NoError(j, err)
	assert.Equal(j, direct.Result, r.Result)

	_, err = sparse.Solve(j.Context(), j.zeros(n), a, j.vector(blocks, b...), jacobi, sparse.Method("cg"))
	assert.ErrorIs(j, err, sparse.ErrNotPositiveDefinite, "a named method is the only one")

	a, x = j.assemble(blocks, tridiagonal(n, 1, 1e-12, 1)), j.zeros(n)
	r, err = sparse.Solve(j.Context(), x, a, j.vector(blocks, times(tridiagonal(n, 1, 1e-12, 1), want)...))
	require.NoError(j, err, "no shift gives this matrix an incomplete Cholesky factor")
	assert.InDeltaSlice(j, want, values(x), 1e-5)
	assert.Equal(j, []string{"gmres", "jacobi", "ic"}, []string{r.Method, r.Preconditioner, r.Abandoned[0].Preconditioner})
	_, err = sparse.Solve(j.Context(), x, a, x, sparse.Method("cg"))
	assert.ErrorIs(j, err, sparse.ErrNotPositiveDefinite)
}

func (j job) solveTakesSeveralColumns() {
	const n = 20
	dense := chain(n, -1, 3)
	want := [][]float64{make([]float64, n), j.integers(n), make([]float64, n)}
	matrix := func(m layout.Mapping, columns int, element func(i []int) float64) *vector {
		return runtime.Must(global.FromFunc(j.team, m, []int{n, columns}, element))
	}
	a, rows := j.assemble(blocks, dense), layout.Dist(layout.Block, layout.Whole)
	b := matrix(layout.Dist(layout.Whole, layout.Cyclic(1)), 3, func(i []int) float64 { return times(dense, want[i[1]])[i[0]] })
	x := matrix(rows, 3, func([]int) float64 { return 1 })
	r, err := sparse.Solve(j.Context(), x, a, b, sparse.Precondition(nil), sparse.Tolerance(1e-12))
	require.NoError(j, err)
	for k := range want {
		assert.InDeltaSlice(j, want[k], values(runtime.Must(x.Section(layout.All, layout.At(k)))), 1e-9)
	}
	assert.Equal(j, 1, r.Column)
	assert.Len(j, r.History, r.Iterations+1)

	require.NoError(j, global.Fill(x, 0))
	r, err = sparse.Solve(j.Context(), x, a, b, sparse.Precondition(nil), sparse.MaxIterations(2))
	assert.ErrorContains(j, err, "sparse.Solve: cg with the preconditioner none, for right-hand side 1: it did not converge")
	assert.Equal(j, sparse.IterationLimit, r.Stop)

	none := matrix(rows, 0, func([]int) float64 { return 0 })
	assert.Equal(j, sparse.Converged, runtime.Must(sparse.Solve(j.Context(), none, a, none)).Stop)
}

// A rank with no weights of its own must still pass the preconditioner the same arrays as the others.
func (j job) solveWeighsRowsBesideAnEmptyRank() {
	dense, x := mat.NewDense(2, 2, []float64{1e9, 1e8, -1, 3}), j.zeros(2)
	identity := sparse.OperatorFunc(func(y, x *vector) error { return global.Copy(y, x) })
	_, err := sparse.Solve(j.Context(), x, j.assemble(blocks, dense), j.vector(blocks, 1.2e9, 5), sparse.Precondition(identity))
	require.NoError(j, err)
	assert.InDeltaSlice(j, []float64{1, 2}, values(x), 1e-6)
}

func (j job) solveSaysWhyItFailed() {
	solve := func(dense *mat.Dense, options ...sparse.Option) (sparse.Report, error) {
		rows, columns := dense.Dims()
		b := times(dense, slices.Repeat([]float64{1}, columns))
		return sparse.Solve(j.Context(), j.zeros(rows), j.assemble(blocks, dense), j.vector(blocks, b...), options...)
	}
	refusal := func(_ sparse.Report, err error) error { return err }
	good, cg := chain(4, -1, 3), sparse.Method("cg")
	assert.ErrorContains(j, refusal(solve(mat.NewDense(2, 2, []float64{1, 1, 0, 0}))), "singular: row 1 is zero")
	assert.ErrorContains(j, refusal(solve(j.random(2, 3))), "it must be square")
	assert.ErrorContains(j, refusal(solve(chain(4, 1, 3), cg)), "not symmetric")
	assert.ErrorIs(j, refusal(solve(chain(4, -1, -3), cg)), sparse.ErrNotPositiveDefinite)
	assert.ErrorContains(j, refusal(solve(good, sparse.Method("lu"))), `there is no method "lu"`)
	assert.ErrorContains(j, refusal(solve(good, cg, sparse.Restart(5))), "does not take the option Restart")
	assert.ErrorContains(j, refusal(sparse.Solve(j.Context(), j.zeros(3), j.assemble(blocks, good), j.zeros(4))), "x has shape 3; it must be 4")
	assert.ErrorContains(j, refusal(sparse.Solve(j.Context(), j.zeros(4), nil, j.zeros(4))), "there is no matrix")
	assert.ErrorIs(j, refusal(solve(good, sparse.PreconditionWith(func(a *sparse.Matrix) (sparse.Operator, error) {
		if j.team.Rank() == 0 {
			return nil, io.EOF
		}
		return nil, nil
	}))), io.EOF)

	assert.ErrorIs(j, refusal(solve(hilbert(12))), sparse.ErrNotConverged)
	r, err := solve(hilbert(12), sparse.AcceptIllConditioned)
	require.NoError(j, err)
	assert.Equal(j, sparse.IllConditioned, r.Stop)
}
