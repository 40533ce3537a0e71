package lapack_test

import (
	"math"
	"math/cmplx"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/runtime"
)

// system returns a matrix, perhaps badly scaled, and a source of right-hand sides to suit it.
func (x *trial[T]) system(a matrix) (matrix, func(rows int) matrix) {
	x.mayOverwrite()
	scale := x.scale()
	return x.rounded(a.scaled(scale)), func(rows int) matrix { return x.rounded(x.random(rows, x.sides()).scaled(cmplx.Sqrt(scale))) }
}

// estimates checks an estimate of a's condition number, which is a lower bound and seldom far off.
func (x *trial[T]) estimates(a matrix, estimate func() (float64, error)) {
	x.Helper()
	got, err := estimate()
	require.NoError(x, err)
	want := a.scaled(number(1 / a.norm())).cond()
	if slack := 1 + threshold*float64(a.rows)*x.eps*want; slack < 2 {
		require.True(x, got <= want*slack && got >= want/5, "the condition number is %g, and its estimate %g", want, got)
	}
}

func (x *trial[T]) inverts(a, inverse matrix) {
	x.Helper()
	x.near("the inverse", inverse.times(a), identity(a.rows), a.norm()*inverse.norm(), a.rows)
}

// determines checks a determinant, as a logarithm and a phase.
func (x *trial[T]) determines(a matrix, log float64, phase complex128) {
	x.Helper()
	unit := a.scaled(number(1 / a.norm()))
	_, det, _ := unit.invert()
	want, allowed := math.Log(cmplx.Abs(det)), threshold*float64(a.rows)*x.eps*unit.cond()
	if a.rows > 0 {
		want += float64(a.rows) * math.Log(a.norm())
	}
	require.InDelta(x, want, log, allowed+math.Abs(want)*0x1p-50)
	require.LessOrEqual(x, cmplx.Abs(phase-det/number(cmplx.Abs(det))), allowed)
}

func checkLU[T lapack.Float](x *trial[T]) {
	n := x.extent()
	a, sides := x.system(x.random(n, n))
	f, err := lapack.FactorLU(x.input(a, false), x.options()...)
	require.NoError(x, err)
	defer f.Free()
	l, u, order := x.fetch(f.L()), x.fetch(f.U()), f.Permutation()
	require.Equal(x, l.half(true, 0), l)
	require.Equal(x, u.half(false, 0), u)
	x.near("L·U", l.times(u), build(n, n, func(i, j int) complex128 { return a.at(order[i], j) }), a.norm(), n)
	x.inverts(a, x.fetch(f.Inverse()))
	x.estimates(a, f.Cond)
	log, sign := f.LogDet()
	x.determines(a, log, lapack.Wide(sign))
	for range 2 {
		form, turn := x.form(lapack.TransposeA, lapack.AdjointA)
		b := sides(n)
		x.solves(turn(a), x.solution(b, func(b *runtime.Array[T]) (*runtime.Array[T], error) { return f.Solve(b, form, x.overwriting()) }), b)
	}
}

func checkDrivers[T lapack.Float](x *trial[T]) {
	n := x.extent()
	a, sides := x.system(x.random(n, n))
	form, turn := x.form(lapack.TransposeA, lapack.AdjointA)
	b := sides(n)
	x.solves(turn(a), x.solution(b, func(b *runtime.Array[T]) (*runtime.Array[T], error) {
		return lapack.Solve(x.input(a, false), b, x.options(form)...)
	}), b)
	array := x.input(a, false)
	inverse, err := lapack.Inverse(array, x.options()...)
	x.inverts(a, x.fetch(inverse, err))
	require.Equal(x, x.inPlace, inverse == array)
	x.estimates(a, func() (float64, error) { return lapack.Cond(x.input(a, false), x.options()...) })

	a = x.random(n, n) // whose determinant is in range
	det, err := lapack.Det(x.input(a, false), x.options()...)
	require.NoError(x, err)
	size := cmplx.Abs(lapack.Wide(det))
	x.determines(a, math.Log(size), lapack.Wide(det)/number(size))
}

func checkCholesky[T lapack.Float](x *trial[T]) {
	n := x.extent()
	a, sides := x.system(x.definite(n))
	triangle, stored := x.triangle()
	f, err := lapack.FactorCholesky(x.input(stored(a), false), x.options(triangle)...)
	require.NoError(x, err)
	defer f.Free()
	l := x.fetch(f.L())
	require.Equal(x, l.half(true, 0), l)
	x.near("L·Lᴴ", l.times(l.adjoint()), a, a.norm(), n)
	x.inverts(a, x.fetch(f.Inverse()))
	x.estimates(a, f.Cond)
	if x.determines(a, f.LogDet(), 1); math.Abs(f.LogDet()) < 700 {
		require.InEpsilon(x, math.Exp(f.LogDet()), f.Det(), 1e-12)
	}
	b := sides(n)
	x.solves(a, x.solution(b, func(b *runtime.Array[T]) (*runtime.Array[T], error) { return f.Solve(b, x.overwriting()) }), b)
}

// fits checks a least-squares solution, whose residual is orthogonal to a's columns, or
// one of least norm, which is a combination of a's rows.
func (x *trial[T]) fits(a, solution, b matrix) {
	x.Helper()
	require.Equal(x, [2]int{a.columns, b.columns}, [2]int{solution.rows, solution.columns}, "the shape of the solution")
	unit := a.scaled(number(1 / a.norm()))
	if a.rows >= a.columns {
		x.near("the normal equations", unit.adjoint().times(a.times(solution)), unit.adjoint().times(b), a.norm()*solution.norm()+b.norm(), a.rows)
		return
	}
	x.solves(a, solution, b)
	gram := unit.times(unit.adjoint())
	inverse, _, _ := gram.invert()
	cond := max(math.Sqrt(gram.cond()), gram.cond()*0x1p-53/x.eps)
	x.near("the least norm", unit.adjoint().times(inverse).times(unit.times(solution)), solution, cond*solution.norm(), a.columns)
}

func checkQR[T lapack.Float](x *trial[T]) {
	n := x.extent()
	a, sides := x.system(x.random(n+x.extent(), n))
	f, err := lapack.FactorQR(x.input(a, false), x.options()...)
	require.NoError(x, err)
	defer f.Free()
	q, r := x.fetch(f.Q()), x.fetch(f.R())
	require.Equal(x, r.half(false, 0), r)
	x.orthonormal("Q", q)
	x.near("Q·R", q.times(r), a, a.norm(), a.rows)
	x.estimates(r, f.Cond)
	for range 2 {
		form, turn := x.form(lapack.TransposeA, lapack.AdjointA)
		b := sides(turn(a).rows)
		x.fits(turn(a), x.solution(b, func(b *runtime.Array[T]) (*runtime.Array[T], error) { return f.Solve(b, form, x.overwriting()) }), b)
	}
}

func checkLeastSquares[T lapack.Float](x *trial[T]) {
	a, sides := x.system(x.random(x.extent(), x.extent()))
	b := sides(a.rows)
	x.fits(a, x.solution(b, func(b *runtime.Array[T]) (*runtime.Array[T], error) {
		return lapack.LeastSquares(x.input(a, false), b, x.options()...)
	}), b)
}
