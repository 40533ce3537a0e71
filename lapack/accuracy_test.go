package lapack_test

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/runtime"
)

func TestResultsHaveCorrectDigitsOrAreRefused(t *testing.T) {
	quietly(t, []int{1, 4}, func(t *testing.T, team *runtime.Team) {
		seed := setting("TRINE_TEST_SEED", 0)
		for round := range setting("TRINE_TEST_ROUNDS", 1) {
			if checkAccuracy(newTrial[float64](t, team, seed+round, 0)); team.Size() == 1 {
				checkAccuracy(newTrial[complex64](t, team, seed+round, 0))
				checkAccuracy(newTrial[float32](t, team, seed+round, 0))
				checkAccuracy(newTrial[complex128](t, team, seed+round, 0))
			}
		}
	})
}

func checkAccuracy[T lapack.Float](x *trial[T]) {
	for _, check := range []func(*trial[T]){
		checkBadScaling[T], checkNoDigit[T], checkGrowth[T], checkHeavyRows[T], checkDeterminantRange[T], checkSquareOutOfRange[T],
		checkPenalisedSpectrum[T], checkNearZero[T], checkLostSpectrum[T],
	} {
		x.story = nil
		x.run(check)
	}
}

func (x *trial[T]) array(m matrix) *runtime.Array[T] { return spread[T](x.team, rows, m) }

// within compares each element, relative to its own size.
func (x *trial[T]) within(roundoffs float64, got, want matrix, what string) {
	x.Helper()
	for k, z := range want.data {
		require.LessOrEqual(x, cmplx.Abs(got.data[k]-z), roundoffs*x.eps*cmplx.Abs(z), "%s: element %d is %v, not %v", what, k, got.data[k], z)
	}
}

func (x *trial[T]) refused(err error, cause string) {
	x.Helper()
	var ill *lapack.IllConditionedError
	require.ErrorAs(x, shared(x.T, x.team, err), &ill)
	assert.Contains(x, ill.Cause, cause)
	assert.GreaterOrEqual(x, ill.Bound, 0.25)
}

func scaledBy(left []complex128, m matrix, right []complex128) matrix {
	return m.with(func(i, j int, z complex128) complex128 { return z * left[i] * right[j] })
}

func constant(n int, value complex128) matrix {
	return build(n, 1, func(int, int) complex128 { return value })
}

func hilbert(n int) matrix {
	return build(n, n, func(i, j int) complex128 { return number(1 / float64(i+j+1)) })
}

// penalised is the Laplacian of a string with a penalty on each end. The other rows have the
// eigenvalues 2 - 2·cos(kπ/(n-1)).
func penalised(n int, penalty float64) matrix {
	m := tridiagonal(n, func(int) float64 { return 2 }, func(int) float64 { return -1 })
	return changed(changed(m, 0, 0, number(penalty)), n-1, n-1, number(penalty))
}

type squareSolver[T lapack.Float] func(a, b *runtime.Array[T], o ...lapack.Option) (*runtime.Array[T], error)

// squareSolvers has Cholesky's last.
func squareSolvers[T lapack.Float]() []squareSolver[T] {
	return []squareSolver[T]{
		func(a, b *runtime.Array[T], o ...lapack.Option) (*runtime.Array[T], error) {
			return lapack.Solve(a, b, append(o, small)...)
		},
		func(a, b *runtime.Array[T], o ...lapack.Option) (*runtime.Array[T], error) {
			return lapack.Solve(a, b, append(o, lapack.InPlace)...)
		},
		func(a, b *runtime.Array[T], o ...lapack.Option) (*runtime.Array[T], error) {
			return lapack.LeastSquares(a, b, append(o, small)...)
		},
		func(a, b *runtime.Array[T], o ...lapack.Option) (*runtime.Array[T], error) {
			return runtime.Must(lapack.FactorQR(a, small)).Solve(b, o...)
		},
		func(a, b *runtime.Array[T], o ...lapack.Option) (*runtime.Array[T], error) {
			return runtime.Must(lapack.FactorCholesky(a, small)).Solve(b, o...)
		},
	}
}

func checkBadScaling[T lapack.Float](x *trial[T]) {
	const n = 9
	one, all := constant(n, 1), squareSolvers[T]()
	for _, penalty := range []float64{1e8, 1e12, 1e30} {
		a := penalised(n, penalty)
		for _, solve := range all {
			bound := -1.0
			x.within(200, x.fetch(solve(x.array(a), x.array(a.times(one)), lapack.ErrorBound(&bound))), one, "with penalties")
			assert.True(x, bound > 0 && bound < 1000*x.eps, "the bound is %g", bound)
		}
	}

	m := x.rounded(x.random(n, n).plus(10, identity(n)))
	left, right := x.scales(n, 0.25), x.scales(n, 0.25)
	a, unknowns := scaledBy(left, m, right), func(scales []complex128) matrix {
		return one.with(func(i, _ int, _ complex128) complex128 { return 1 / scales[i] })
	}
	for _, solve := range all[:len(all)-1] {
		x.within(500, x.fetch(solve(x.array(a), x.array(a.times(unknowns(right))))), unknowns(right), "scaled at random")
	}
	f := runtime.Must(lapack.FactorLU(x.array(a), small))
	x.within(500, x.fetch(f.Solve(x.array(a.adjoint().times(unknowns(left))), lapack.AdjointA)), unknowns(left), "the adjoint")
	order, product := f.Permutation(), x.fetch(f.L()).times(x.fetch(f.U()))
	x.near("L·U", product.with(func(i, j int, z complex128) complex128 { return z / left[order[i]] / right[j] }),
		build(n, n, func(i, j int) complex128 { return m.at(order[i], j) }), m.norm(), n)
	_, det, _ := m.invert()
	want := math.Log(cmplx.Abs(det))
	for i := range n {
		want += math.Log(real(left[i])) + math.Log(real(right[i]))
	}
	log, _ := f.LogDet()
	assert.InDelta(x, want, log, 1e4*x.eps)
	for _, o := range []lapack.Option{{}, lapack.InPlace} {
		x.inverts(m, scaledBy(right, x.fetch(lapack.Inverse(x.array(a), o)), left))
	}

	m = x.rounded(x.definite(n).plus(n, identity(n)))
	c := runtime.Must(lapack.FactorCholesky(x.array(scaledBy(left, m, left)), small))
	l := scaledBy(unknowns(left).data, x.fetch(c.L()), one.data)
	x.near("L·Lᴴ", l.times(l.adjoint()), m, m.norm(), n)
	x.inverts(m, scaledBy(left, x.fetch(c.Inverse()), left))
}

func checkNoDigit[T lapack.Float](x *trial[T]) {
	// Cholesky's factorisation of this order still completes.
	n := map[float64]int{0x1p-53: 12, 0x1p-24: 7}[x.eps]
	a := hilbert(n)
	b := a.times(constant(n, 1))
	for _, solve := range squareSolvers[T]() {
		assert.ErrorContains(x, shared(x.T, x.team, errorOf(solve(x.array(a), x.array(b)))), "is singular")
		x.solves(a, x.fetch(solve(x.array(a), x.array(b), lapack.AcceptIllConditioned)), b)
	}
	x.refused(errorOf(lapack.Solve(x.array(a), x.array(b), lapack.TransposeA)), "singular to working precision")
	x.refused(errorOf(lapack.Inverse(x.array(a))), "singular to working precision")
	x.refused(errorOf(lapack.Inverse(x.array(a), lapack.InPlace)), "singular to working precision")
	x.refused(errorOf(runtime.Must(lapack.FactorCholesky(x.array(a))).Inverse()), "singular to working precision")
	x.refused(errorOf(lapack.Det(x.array(a))), "singular to working precision")
	x.refused(errorOf(lapack.Eigenvalues(x.array(identity(n)), lapack.Metric(x.array(a)))), "the metric is singular")
	assert.NoError(x, errorOf(lapack.Inverse(x.array(a), lapack.AcceptIllConditioned)))

	// The matrix is only badly scaled, but b has lost all trace of the second unknown.
	faint := matrix{3, 2, []complex128{1, 2, 4, 3e-20, 1e-20, 1e-20}}
	square := build(2, 2, faint.at)
	x.refused(errorOf(lapack.Solve(x.array(square), x.array(square.times(constant(2, 1))))), "changes the solution entirely")
	x.refused(errorOf(lapack.LeastSquares(x.array(faint), x.array(faint.times(constant(2, 1))))), "for this fit")

	// The inverse of this triangle grows as 2ⁿ. So does the solution for ones, which is therefore accurate.
	const order = 70
	steep := build(order, order, func(i, j int) complex128 { return when(i == j, 1) - when(i < j, 1) })
	sides := steep.times(x.random(order, 1))
	x.refused(errorOf(lapack.SolveTriangular(x.array(steep), x.array(sides), lapack.Upper)), "changes the solution entirely")
	x.refused(errorOf(lapack.SolveTriangular(x.array(steep.transpose()), x.array(sides.transpose()), lapack.Lower, lapack.FromRight)), "changes the solution entirely")
	powers := build(order, 1, func(i, _ int) complex128 { return number(math.Ldexp(1, order-1-i)) })
	x.within(order, x.fetch(lapack.SolveTriangular(x.array(steep), x.array(constant(order, 1)), lapack.Upper)), powers, "a triangle")
}

// Elimination doubles the last column of Wilkinson's matrix at each step.
func checkGrowth[T lapack.Float](x *trial[T]) {
	for _, n := range []int{18, 70} {
		a := build(n, n, func(i, j int) complex128 { return when(i == j || j == n-1, 1) - when(i > j, 1) })
		want := x.random(n, 1)
		b := a.times(want)
		x.near("the solution", x.fetch(lapack.Solve(x.array(a), x.array(b))), want, want.norm(), 1)
		if x.inverts(a, x.fetch(lapack.Inverse(x.array(a)))); n == 70 {
			x.refused(errorOf(lapack.Solve(x.array(a), x.array(b), lapack.InPlace)), "grow")
		}
	}
}

func checkHeavyRows[T lapack.Float](x *trial[T]) {
	// The last row makes the unknowns add up to 6, and the others would have them be 0, 1 and 2.
	const weight = 1e20
	a := build(4, 3, func(i, j int) complex128 { return when(i == j, 1) + when(i == 3, weight) })
	b := matrix{4, 1, []complex128{0, 1, 2, 6 * weight}}
	x.within(20, x.fetch(lapack.LeastSquares(x.array(a), x.array(b), small)), matrix{3, 1, []complex128{1, 2, 3}}, "a weighted fit")
	shortest := x.fetch(lapack.LeastSquares(x.array(a.transpose()), x.array(matrix{3, 1, []complex128{1, 2, 6}}), small))
	x.within(20, shortest, matrix{4, 1, []complex128{-2, -1, 3, 3 / weight}}, "the least norm")
}

func checkDeterminantRange[T lapack.Float](x *trial[T]) {
	for _, scale := range []complex128{1e30, 1e-30} {
		err := errorOf(lapack.Det(x.array(identity(11).scaled(scale))))
		assert.ErrorIs(x, err, lapack.ErrNotFinite)
		assert.ErrorContains(x, err, "LogDet")
	}
}

// At these scales the square of a pivot is subnormal, zero or infinite.
func checkSquareOutOfRange[T lapack.Float](x *trial[T]) {
	exponents := []int{-530, -600, 520}
	if x.eps > 0x1p-53 {
		exponents = []int{-72, -80, 66}
	}
	m, want := x.rounded(matrix{2, 2, []complex128{3.1 + 1i, 1.3, 1.3, 4.7 - 2i}}), matrix{2, 1, []complex128{1, 2}}
	for _, exponent := range exponents {
		a := m.scaled(number(math.Ldexp(1, exponent)))
		b := a.times(want)
		x.within(20, x.fetch(lapack.Solve(x.array(a), x.array(b), lapack.InPlace)), want, "LU")
		x.within(20, x.fetch(lapack.LeastSquares(x.array(a), x.array(b))), want, "QR")
		x.within(20, x.fetch(lapack.SolveTriangular(x.array(a), x.array(a.half(true, 0).times(want)), lapack.Lower)), want, "substitution")
	}
}

func checkPenalisedSpectrum[T lapack.Float](x *trial[T]) {
	const n, penalty = 12, 1e30
	var want []float64
	for k := 1; k < n-1; k++ {
		want = append(want, 2-2*math.Cos(float64(k)*math.Pi/(n-1)))
	}
	want = append(want, penalty, penalty)
	compare := func(got, want []float64, factor float64) {
		x.Helper()
		require.Len(x, got, len(want))
		for k := range want {
			require.InEpsilon(x, factor*want[k], got[k], 1000*x.eps, "value %d", k)
		}
	}
	a := x.rounded(penalised(n, penalty))
	values, vectors, err := lapack.Eigen(x.array(a), small)
	v := x.fetch(vectors, err)
	compare(values, want, 1)
	x.eigenpairs(a, identity(n), values, v)
	for i := range n {
		assert.InDelta(x, math.Sqrt(2.0/(n-1))*math.Sin(float64(i)*math.Pi/(n-1)), cmplx.Abs(v.at(i, 0)), 1000*x.eps)
	}
	compare(runtime.Must(lapack.Eigenvalues(x.array(a), lapack.IndexRange(1, 3))), want[1:3], 1)
	compare(runtime.Must(lapack.Eigenvalues(x.array(a), lapack.ValueRange(0, 1))), want[:3], 1)
	compare(runtime.Must(lapack.Eigenvalues(x.array(a), lapack.Metric(x.array(identity(n).scaled(4))))), want, 0.25)
	// A metric with tiny elements makes large eigenvalues too.
	light := changed(changed(identity(n), 0, 0, 1e-20), n-1, n-1, 1e-20)
	compare(runtime.Must(lapack.Eigenvalues(x.array(penalised(n, 1e17)), lapack.Metric(x.array(light)), lapack.IndexRange(0, 3))), want[:3], 1)

	slices.Reverse(want)
	values, vectors, err = lapack.Eigen(x.array(a.scaled(-1)), small)
	x.eigenpairs(a.scaled(-1), identity(n), values, x.fetch(vectors, err))
	compare(values, want, -1)
	rank := 0
	u, values, vh, err := lapack.SVD(x.array(a), small, lapack.NumericalRank(&rank))
	left, right := x.fetch(u, err), x.fetch(vh, err)
	compare(values, want, 1)
	assert.Equal(x, n, rank)
	x.orthonormal("U", left)
	x.near("U·S·Vᴴ", left.times(diagonal(values...)).times(right), a, a.norm(), n)
	x.near("the last vectors", build(n, 1, func(i, _ int) complex128 { return left.at(i, n-1) }),
		build(n, 1, func(i, _ int) complex128 { return cmplx.Conj(right.at(n-1, i)) }), 10, n)
}

// The zero eigenvalues and singular values of these matrices are rightly only near zero.
func checkNearZero[T lapack.Float](x *trial[T]) {
	const n = 24
	free := func(spring func(i int) float64) matrix {
		joined := func(i int) float64 { return real(when(i >= 0 && i < n-1, number(spring(i)))) }
		return tridiagonal(n, func(i int) float64 { return joined(i-1) + joined(i) }, func(i int) float64 { return -spring(i) })
	}
	bell := build(n, 1, func(i, _ int) complex128 { return number(math.Exp(-float64((i - n/2) * (i - n/2) / 5))) })
	for k, m := range []matrix{
		free(func(int) float64 { return 0.1 }),
		free(func(i int) float64 { return []float64{0.1, 300}[2*i/n] }),
		free(func(i int) float64 { return []float64{1e-25, 0.1}[min(max(i, 0), 1)] }), // a graph with an outlier
		bell.times(bell.adjoint()),
	} {
		values, err := lapack.Eigenvalues(x.array(m), small)
		require.NoError(x, err, "matrix %d", k)
		assert.InDelta(x, 0, values[0], 10*x.eps*m.norm())
		values, err = lapack.SingularValues(x.array(m), small)
		require.NoError(x, err, "matrix %d", k)
		assert.InDelta(x, 0, values[n-1], 10*x.eps*m.norm())
	}
}

func checkLostSpectrum[T lapack.Float](x *trial[T]) {
	const n = 12
	// A penalty that ties two unknowns together has rounded their own terms away.
	tied := penalised(n, 2).with(func(i, j int, z complex128) complex128 {
		return z + when(i < 2 && j < 2, number(1e30*float64(1-2*(i^j))))
	})
	x.refused(errorOf(lapack.Eigenvalues(x.array(tied))), "penalty terms")
	x.refused(errorOf(lapack.SingularValues(x.array(tied))), "penalty terms")
	x.refused(errorOf(lapack.Eigenvalues(x.array(penalised(n, 1e30)), lapack.InPlace)), "leave out InPlace")
	assert.InEpsilon(x, 2e30, runtime.Must(lapack.Eigenvalues(x.array(tied), lapack.IndexRange(n-1, n)))[0], 100*x.eps)
	assert.InEpsilon(x, 2e30, runtime.Must(lapack.SingularValues(x.array(tied), lapack.AcceptIllConditioned))[0], 100*x.eps)
	assert.InEpsilon(x, 2e30, runtime.Must(lapack.Norm(x.array(tied), lapack.TwoNorm)), 100*x.eps)
}
