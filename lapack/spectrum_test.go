package lapack_test

import (
	"math"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/lapack"
)

func tridiagonal(n int, on, beside func(i int) float64) matrix {
	return build(n, n, func(i, j int) complex128 {
		return when(i == j, number(on(i))) + when(i == j+1 || j == i+1, number(beside(min(i, j))))
	})
}

// awkward returns a Hermitian matrix, most often with repeated or clustered eigenvalues.
func (x *trial[T]) awkward(n int) matrix {
	constant := func(value float64) func(int) float64 { return func(int) float64 { return value } }
	kind := x.IntN(12)
	x.note("kind %d", kind)
	switch v := x.random(n, 2); kind {
	case 0:
		return identity(n).scaled(0)
	case 1:
		return identity(n)
	case 2:
		return tridiagonal(n, func(int) float64 { return float64(x.IntN(4) - 1) }, constant(0))
	case 3: // Wilkinson's
		return tridiagonal(n, func(i int) float64 { return math.Abs(float64(i) - float64(n-1)/2) }, constant(1))
	case 4: // several of his, barely joined
		return tridiagonal(n, func(i int) float64 { return math.Abs(float64(i%5 - 2)) }, func(i int) float64 { return []float64{1, 1, 1, 1, 100 * x.eps}[i%5] })
	case 5:
		return v.times(v.adjoint())
	case 6:
		return v.times(v.adjoint()).plus(1, identity(n))
	case 7:
		return build(n, n, func(int, int) complex128 { return 1 })
	case 8: // graded
		x.lenient = lapack.AcceptIllConditioned
		return x.hermitian(n).with(func(i, j int, z complex128) complex128 { return z * number(math.Pow(x.eps, float64(i+j)/float64(n))) })
	}
	return x.hermitian(n)
}

// eigenpairs checks values and vectors against their definition.
func (x *trial[T]) eigenpairs(a, metric matrix, values []float64, v matrix) {
	x.Helper()
	require.True(x, slices.IsSorted(values), "%v", values)
	require.Equal(x, [2]int{a.rows, len(values)}, [2]int{v.rows, v.columns})
	cond := metric.cond()
	x.near("the eigenvectors", a.times(v), metric.times(v).times(diagonal(values...)), a.norm()*v.norm()*cond, a.rows)
	x.near("their orthogonality", v.adjoint().times(metric).times(v), identity(len(values)), cond, a.rows)
}

// subset returns an option that picks some of the values, and which.
func (x *trial[T]) subset(values []float64, size float64) (o lapack.Option, lo, hi int) {
	n := len(values)
	lo = x.IntN(n + 1)
	hi = min(lo+x.IntN([]int{3, 6, n + 1}[x.IntN(3)]), n)
	if x.note("subset %d to %d", lo, hi); !x.oneIn(3) {
		return lapack.IndexRange(lo, hi), lo, hi
	}
	// An interval must end in a gap that rounding cannot bridge.
	padded := slices.Concat([]float64{math.Inf(-1)}, values, []float64{math.Inf(1)})
	narrow := func(k int) bool { return k > 0 && k < n && values[k]-values[k-1] <= 4*threshold*float64(n)*x.eps*size }
	for narrow(lo) {
		lo--
	}
	for narrow(hi) {
		hi++
	}
	if n == 0 {
		return lapack.ValueRange(-1, 1), 0, 0
	}
	x.note("as an interval")
	return lapack.ValueRange((padded[lo]+padded[lo+1])/2, (padded[hi]+padded[hi+1])/2), lo, hi
}

// spectrum checks a whole decomposition, which then vouches for the values of its parts.
func (x *trial[T]) spectrum(a, metric matrix, generalised bool) {
	x.mayOverwrite()
	triangle, stored := x.triangle()
	options := func(subset lapack.Option) []lapack.Option {
		if generalised {
			return x.options(triangle, subset, lapack.Metric(x.input(stored(metric), false)))
		}
		return x.options(triangle, subset)
	}
	all, vectors, err := lapack.Eigen(x.input(stored(a), false), options(lapack.Option{})...)
	x.eigenpairs(a, metric, all, x.fetch(vectors, err))
	require.Len(x, all, a.rows)

	inverse, _, _ := metric.invert()
	size := a.norm() * inverse.norm() * metric.cond()
	subset, lo, hi := x.subset(all, size)
	some, vectors, err := lapack.Eigen(x.input(stored(a), false), options(subset)...)
	x.eigenpairs(a, metric, some, x.fetch(vectors, err))
	x.near("the subset", diagonal(some...), diagonal(all[lo:hi]...), size, a.rows)

	if x.oneIn(2) {
		subset, lo, hi = lapack.Option{}, 0, len(all)
	}
	some, err = lapack.Eigenvalues(x.input(stored(a), false), options(subset)...)
	require.NoError(x, err)
	x.near("the values alone", diagonal(some...), diagonal(all[lo:hi]...), size, a.rows)
}

func checkEigen[T lapack.Float](x *trial[T]) {
	n := x.extent() * (1 + x.IntN(2))
	x.spectrum(x.rounded(x.awkward(n).scaled(x.scale())), identity(n), false)
}

func checkGeneralised[T lapack.Float](x *trial[T]) {
	n, scale := x.extent(), x.scale()
	a, metric := x.awkward(n).scaled(scale), x.definite(n).plus(number(float64(n)), identity(n))
	if x.oneIn(2) {
		metric = metric.scaled(scale)
	}
	x.spectrum(x.rounded(a), x.rounded(metric), true)
}

func checkSVD[T lapack.Float](x *trial[T]) {
	x.mayOverwrite()
	m, n := x.extent(), x.extent()
	a := x.awkward(max(m, n))
	if a = build(m, n, a.at); x.oneIn(3) {
		a = x.random(m, n)
	}
	a = x.rounded(a.scaled(x.scale()))
	want := diagonal(a.singularValues()...)
	u, values, vh, err := lapack.SVD(x.input(a, false), x.options()...)
	left, right := x.fetch(u, err), x.fetch(vh, err)
	x.near("the singular values", diagonal(values...), want, a.norm(), max(m, n))
	x.orthonormal("U", left)
	x.orthonormal("V", right.adjoint())
	// The iteration drops elements of up to 100 roundoffs, however small the matrix.
	x.near("U·S·Vᴴ", left.times(diagonal(values...)).times(right), a, a.norm(), max(m, n)+100/threshold)
	values, err = lapack.SingularValues(x.input(a, false), x.options()...)
	require.NoError(x, err)
	x.near("the values alone", diagonal(values...), want, a.norm(), max(m, n))
}
