package sparse_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/testing/env"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
	"github.com/trine-hpc/trine/sparse"
)

func TestAMG(t *testing.T) {
	env.RequireHypre(t)
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		j := newJob(t, team)
		j.multigridTakesAnyMapping()
		j.multigridScales()
		j.multigridTakesOddMatrices()
		j.multigridIsFreed()
	})
}

func (j job) multigridTakesAnyMapping() {
	const n = 200
	dense, want, last := tridiagonal(n, -1, 2, -1), j.integers(n), make([]int, n)
	b := times(dense, want)
	for i := range last {
		last[i] = j.team.Size() - 1
	}
	for _, m := range append(j.mappings(n), layout.Dist(layout.Indirect(last...))) {
		a, x := j.assemble(m, dense), j.zeros(n)
		amg := runtime.Must(sparse.AMG(a))
		r := runtime.Must(sparse.CG(j.Context(), x, a, j.vector(blocks, b...), sparse.Precondition(amg), sparse.Tolerance(1e-11)))
		j.requireHonest(r, x, dense, b)
		assert.InDeltaSlice(j, want, values(x), 1e-6)
		assert.Less(j, r.Iterations, 30, "%v; Jacobi takes about %d", m, n)

		u, v := j.vector(layout.Replicated, want...), j.zeros(n)
		require.NoError(j, amg.Apply(u, u))
		require.NoError(j, amg.Apply(v, j.vector(m, b...)))
		assert.InEpsilon(j, floats.Dot(values(u), b), floats.Dot(values(v), want), 1e-9, "it must be symmetric")
	}
}

func (j job) multigridScales() {
	for _, edge := range []int{16, 128} {
		a := runtime.Must(timing.Laplacian(j.team, [3]int{edge, edge, 1}))
		b := j.vector(blocks, j.integers(edge*edge)...)
		r := runtime.Must(sparse.CG(j.Context(), j.zeros(edge*edge), a, b, sparse.Precondition(runtime.Must(sparse.AMG(a)))))
		assert.Less(j, r.Iterations, 12)
	}
}

func (j job) multigridTakesOddMatrices() {
	free := tridiagonal(40, -1, 2, -1) // singular, as nothing holds its ends
	free.Set(0, 0, 1)
	free.Set(39, 39, 1)
	for _, c := range []struct {
		name  string
		solve solver
		a     *sparse.Matrix
	}{
		{"empty", sparse.CG, runtime.Must(sparse.Assemble(j.team, blocks, 0, 0, nil))},
		{"one row", sparse.CG, j.assemble(blocks, tridiagonal(1, 0, 3, 0))},
		{"diagonal", sparse.CG, j.assemble(blocks, tridiagonal(20, 0, 3, 0))},
		{"no coarse grid", sparse.CG, j.assemble(blocks, tridiagonal(20, 1, 2.5, 1))},
		{"singular", sparse.CG, j.assemble(blocks, free)},
		{"negative", sparse.GMRES, j.assemble(blocks, tridiagonal(40, 1, -2, 1))},
		{"unsymmetric", sparse.GMRES, j.assemble(blocks, tridiagonal(40, -1.8, 2, -0.2))},
	} {
		n := c.a.Shape()[0]
		b := j.vector(blocks, j.integers(n)...)
		require.NoError(j, c.a.Apply(b, b))
		r, err := c.solve(j.Context(), j.zeros(n), c.a, b, sparse.Precondition(runtime.Must(sparse.AMG(c.a))))
		assert.NoError(j, err, c.name)
		assert.Less(j, r.Iterations, 20, c.name)
	}
	_, err := sparse.AMG(j.assemble(blocks, tridiagonal(3, 1, 0, 1)))
	assert.ErrorContains(j, err, "row 0 has 0 on the diagonal")
	_, err = sparse.AMG(j.assemble(blocks, j.random(2, 3)))
	assert.ErrorContains(j, err, "it must be square")
}

func (j job) multigridIsFreed() {
	a := j.assemble(blocks, tridiagonal(9, -1, 2, -1))
	pair := []*sparse.Multigrid{runtime.Must(sparse.AMG(a)), runtime.Must(sparse.AMG(a))}
	assert.ErrorContains(j, pair[0].Apply(j.zeros(9), j.zeros(8)), "x has shape 8; it must be 9")
	if j.team.Size() > 1 {
		assert.ErrorIs(j, pair[j.team.Rank()%2].Apply(j.zeros(9), j.zeros(9)), runtime.ErrMismatch)
	}
	if j.team.Rank() == 0 { // the others must not enter hypre without it
		pair[0].Free()
		pair[0].Free()
	}
	assert.ErrorContains(j, pair[0].Apply(j.zeros(9), j.zeros(9)), "has been freed")
	assert.ErrorContains(j, (*sparse.Multigrid)(nil).Apply(j.zeros(9), j.zeros(9)), "is nil")
	assert.NoError(j, pair[1].Apply(j.zeros(9), j.zeros(9)))
}
