package lapack_test

// These are cases on which ScaLAPACK, or other libraries over it, have failed.

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/base/procmaps"
	"github.com/trine-hpc/trine/internal/testing/env"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func onFour(rows, columns int) layout.Mapping {
	return layout.Dist(layout.Cyclic(rows), layout.Cyclic(columns)).Onto(2, 2)
}

func TestScaLAPACKsHiddenRules(t *testing.T) {
	quietly(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		for _, check := range []func(*trial[float64]){
			checkNoRoomForBLAS, checkRanksWithoutRows, checkUnalignedSection, checkUnderstatedWorkspace, checkOffsetProduct,
			checkSmallGridThenLarge, checkSingleRow, checkMoreRanksThanRows, checkHiddenColumn,
		} {
			newTrial[float64](t, team, 0, 0).run(check)
		}
	})
}

// OpenBLAS spins for ever if it cannot map its buffer. It keeps that, so this must be the process's first solve.
func checkNoRoomForBLAS(x *trial[float64]) {
	a, b := x.array(diagonal(2, 4)), x.array(matrix{2, 1, []complex128{2, 8}})
	if procmaps.Has(`/libopenblas`) {
		lift := func() {}
		if x.team.Rank() == 1 {
			lift = env.LimitAddresses(x, 120<<20)
		}
		err := errorOf(lapack.Solve(a, b))
		lift()
		assert.ErrorContains(x, shared(x.T, x.team, err), "raise ulimit -v")
	}
	assert.Equal(x, []complex128{1, 2}, x.fetch(lapack.Solve(a, b)).data)
}

func checkRanksWithoutRows(x *trial[float64]) {
	m := diagonal(1, 2, 3)
	for _, o := range [][]lapack.Option{nil, {lapack.InPlace}, {lapack.Onto(2, 2), lapack.BlockSize(64)}} {
		a := func() *runtime.Array[float64] { return spread[float64](x.team, onFour(64, 64), m) }
		assert.Equal(x, 6.0, runtime.Must(lapack.FactorLU(a(), o...)).Det())
		assert.InDelta(x, 6, runtime.Must(lapack.FactorCholesky(a(), o...)).Det(), 1e-14)
		qr := runtime.Must(lapack.FactorQR(a(), o...))
		assert.Equal(x, m, x.fetch(qr.Q()).times(x.fetch(qr.R())))
		_, values, _, err := lapack.SVD(a(), o...)
		assert.Equal(x, []float64{3, 2, 1}, runtime.Must(values, err))
		values, _, err = lapack.Eigen(a(), o...)
		assert.InDeltaSlice(x, []float64{1, 2, 3}, runtime.Must(values, err), 1e-15)
	}
}

func checkUnalignedSection(x *trial[float64]) {
	m := x.random(6, 6)
	inner := build(5, 5, func(i, j int) complex128 { return m.at(i+1, j+1) })
	_, _, order := inner.invert()
	for _, o := range [][]lapack.Option{nil, {lapack.InPlace}, {lapack.InPlace, small}} {
		a := spread[float64](x.team, onFour(2, 2), m)
		f := runtime.Must(lapack.FactorLU(runtime.Must(a.Section(layout.Span(1, 6, 1), layout.Span(1, 6, 1))), o...))
		require.Equal(x, order, f.Permutation())
		x.near("L·U", x.fetch(f.L()).times(x.fetch(f.U())), build(5, 5, func(i, j int) complex128 { return inner.at(order[i], j) }), inner.norm(), 5)
		after := x.fetch(a, nil)
		assert.Equal(x, m.data[:6], after.data[:6])
		assert.Equal(x, m.transpose().data[:6], after.transpose().data[:6])
	}
}

func checkUnderstatedWorkspace(x *trial[float64]) {
	const n = 128
	m := tridiagonal(n, func(int) float64 { return 2 }, func(int) float64 { return -1 })
	for _, block := range []int{70, 127} {
		values, vectors, err := lapack.Eigen(spread[float64](x.team, onFour(block, block), m), lapack.Onto(2, 2), lapack.BlockSize(block))
		x.eigenpairs(m, identity(n), values, x.fetch(vectors, err))
		require.Len(x, values, n)
		for k, value := range values {
			assert.InDelta(x, 2-2*math.Cos(float64(k+1)*math.Pi/(n+1)), value, 1e-13)
		}
	}
}

func checkOffsetProduct(x *trial[float64]) {
	const size, m, n, k = 1280, 512, 32, 736
	element := func(which, i, j int) float64 { return float64((i*(3+which)+j*7+i*j%5)%9 - 4) }
	var whole, part [3]*runtime.Array[float64]
	for which, at := range [][4]int{{0, m, 544, k}, {512, n, 544, k}, {0, m, 512, n}} {
		whole[which] = runtime.Must(global.FromFunc(x.team, onFour(32, 32), []int{size, size}, func(i []int) float64 { return element(which, i[0], i[1]) }))
		part[which] = runtime.Must(whole[which].Section(layout.Span(at[0], at[0]+at[1], 1), layout.Span(at[2], at[2]+at[3], 1)))
	}
	for _, beta := range []float64{1, 0} {
		require.NoError(x, lapack.MulAdd(part[2], 1, part[0], part[1], beta, lapack.TransposeB))
		want := runtime.Must(global.FromFunc(x.team, onFour(32, 32), []int{size, size}, func(i []int) float64 {
			sum := element(2, i[0], i[1])
			if i[0] < m && i[1] >= 512 && i[1] < 512+n {
				sum *= beta
				for l := 544; l < 544+k; l++ {
					sum += element(0, i[0], l) * element(1, i[1], l)
				}
			}
			return sum
		}))
		assert.True(x, slices.Equal(want.Local().Data(), whole[2].Local().Data()), "beta is %v", beta)
		require.NoError(x, global.Fill(part[2], math.NaN()))
	}
}

// Routines leave the ranks of their grid with broadcast patterns that the others lack.
func checkSmallGridThenLarge(x *trial[float64]) {
	f := runtime.Must(lapack.FactorQR(spread[float64](x.team, rows, identity(3)), lapack.Onto(1, 1)))
	runtime.Must(f.Q())
	runtime.Must(lapack.FactorCholesky(spread[float64](x.team, rows, identity(3)), lapack.Onto(1, 1)))
	m := x.hermitian(9)
	values, vectors, err := lapack.Eigen(spread[float64](x.team, rows, m), lapack.Onto(2, 2), small)
	x.eigenpairs(m, identity(9), values, x.fetch(vectors, err))
}

// p?gesvd hangs on a 1x2 matrix over two ranks.
func checkSingleRow(x *trial[float64]) {
	m := matrix{1, 2, []complex128{3, 4}}
	for _, m := range []matrix{m, m.transpose()} {
		u, values, vh, err := lapack.SVD(spread[float64](x.team, rows, m), lapack.BlockSize(1))
		x.near("U·S·Vᴴ", x.fetch(u, err).times(diagonal(values...)).times(x.fetch(vh, err)), m, 5, 4)
		assert.InDelta(x, 5, values[0], 1e-14)
	}
}

// p?gesvd reports a failure if it has more ranks than rows or columns, and they round differently.
func checkMoreRanksThanRows(x *trial[float64]) {
	for range 5 {
		m := x.random(3, 3)
		u, values, vh, err := lapack.SVD(spread[float64](x.team, rows, m), lapack.Onto(2, 2), small)
		x.near("U·S·Vᴴ", x.fetch(u, err).times(diagonal(values...)).times(x.fetch(vh, err)), m, m.norm(), 10)
	}
}

// p?gecon, p?pocon and p?trcon miss one large column of an inverse.
func checkHiddenColumn(x *trial[float64]) {
	a := spread[float64](x.team, rows, changed(identity(50), 7, 7, 1e-6))
	for _, cond := range []func() (float64, error){
		runtime.Must(lapack.FactorLU(a, small)).Cond, runtime.Must(lapack.FactorCholesky(a, small)).Cond, runtime.Must(lapack.FactorQR(a, small)).Cond,
	} {
		assert.InEpsilon(x, 1e6, runtime.Must(cond()), 1e-14)
	}
}

func TestOblongBlocksAreRemapped(t *testing.T) {
	path := env.DataPath(t, "matrices/lund_a.mtx")
	quietly(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		x, a := newTrial[float64](t, team, 0, 0), runtime.Must(arrayio.Read[float64](team, onFour(3, 5), path))
		m, before := x.fetch(a, nil), a.Layout().ID()
		ones := build(m.rows, 1, func(int, int) complex128 { return 1 })
		b := spread[float64](team, onFour(3, 5), m.times(ones))
		lower := spread[float64](team, onFour(3, 5), m.half(true, 0).times(ones))
		for _, solution := range []matrix{
			x.fetch(lapack.SolveTriangular(a, lower, lapack.Lower)), x.fetch(lapack.Solve(a, b)), x.fetch(lapack.Solve(a, b, lapack.InPlace)),
		} {
			assert.Less(t, solution.plus(-1, ones).transpose().norm(), 1e-8)
		}
		assert.Equal(t, before, a.Layout().ID())
	})
}
