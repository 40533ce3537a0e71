package lapack_test

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/runtime"
)

// factor returns a scalar, often one that BLAS treats specially.
func (x *trial[T]) factor() complex128 {
	z := []complex128{0, 1, x.random(1, 1).data[0], x.random(1, 1).data[0]}[x.IntN(4)]
	x.note("factor %v", z)
	return z
}

func checkMul[T lapack.Float](x *trial[T]) {
	m, n, k := x.extent(), x.sides(), x.sides()
	aliased := x.oneIn(4)
	if aliased {
		n, k = m, m
	}
	formA, turnA := x.form(lapack.TransposeA, lapack.AdjointA)
	formB, turnB := x.form(lapack.TransposeB, lapack.AdjointB)
	a, b, c, alpha, beta := x.random(m, k), x.random(k, n), x.random(m, n), x.factor(), x.factor()
	left, right, result := x.input(turnA(a), true), x.input(turnB(b), true), x.output(c, true)
	switch {
	case aliased && x.oneIn(2):
		left, a = result, turnA(c)
	case aliased:
		right, b = result, turnB(c)
	case beta == 0:
		fill(result, c.scaled(nan))
	}
	var err error
	if beta == 0 && x.oneIn(2) {
		alpha, err = 1, lapack.Mul(result, left, right, x.options(formA, formB)...)
	} else {
		err = lapack.MulAdd(result, lapack.Narrow[T](alpha), left, right, lapack.Narrow[T](beta), x.options(formA, formB)...)
	}
	x.near("the product", x.fetch(result, err), c.scaled(beta).plus(alpha, a.times(b)), cmplx.Abs(alpha)*a.norm()*b.norm()+cmplx.Abs(beta)*c.norm(), 1)
}

func checkRankUpdate[T lapack.Float](x *trial[T]) {
	n, k := x.extent(), x.sides()
	a, c, alpha, beta := x.random(n, k), x.hermitian(n), real(x.factor()), real(x.factor())
	which := x.IntN(3)
	triangle, lower := []lapack.Option{{}, lapack.Lower, lapack.Upper}[which], which < 2
	old := c.half(lower, 77)
	if beta == 0 {
		old = c.scaled(nan).half(lower, 77)
	}
	result, stored := x.output(old, false), a
	form, adjoint := x.flag(lapack.AdjointA)
	if adjoint {
		stored = a.adjoint()
	}
	factor := x.input(stored, true)
	if beta != 0 && x.oneIn(4) {
		if factor, a = result, old; adjoint {
			a = a.adjoint()
		}
	}
	want := c.scaled(number(beta)).plus(number(alpha), a.times(a.adjoint()))
	if which > 0 {
		want = want.half(lower, 77)
	}
	x.note("triangle %d, adjoint %v", which, adjoint)
	err := lapack.RankUpdate(result, alpha, factor, beta, x.options(form, triangle)...)
	x.near("the update", x.fetch(result, err), want, math.Abs(alpha)*a.norm()*a.adjoint().norm()+math.Abs(beta)*c.norm(), 1)
}

func checkTriangular[T lapack.Float](x *trial[T]) {
	x.mayOverwrite()
	n, lower, triangle := x.extent(), x.oneIn(2), lapack.Upper
	if lower {
		triangle = lapack.Lower
	}
	form, turn := x.form(lapack.TransposeA, lapack.AdjointA)
	unitOption, unit := x.flag(lapack.UnitDiagonal)
	side, right := x.flag(lapack.FromRight)
	x.note("lower %v, unit %v, right %v", lower, unit, right)
	a, b := x.rounded(x.random(n, n).plus(5, identity(n))), x.random(n, x.sides())
	stored := a.half(lower, nan)
	if unit {
		a = a.with(func(i, j int, z complex128) complex128 { return when(i != j, z) + when(i == j, 1) })
		stored = stored.with(func(i, j int, z complex128) complex128 { return z + when(i == j, nan) })
	}
	a, array, options := turn(a.half(lower, 0)), x.input(stored, false), x.options(triangle, form, unitOption, side)
	if right {
		x.solves(a.transpose(), x.fetch(lapack.SolveTriangular(array, x.input(b.transpose(), false), options...)).transpose(), b)
		return
	}
	x.solves(a, x.solution(b, func(b *runtime.Array[T]) (*runtime.Array[T], error) {
		return lapack.SolveTriangular(array, b, options...)
	}), b)
}

func checkNorms[T lapack.Float](x *trial[T]) {
	a := x.rounded(x.random(x.extent(), x.sides()).scaled(x.scale()))
	array, largest, length := x.input(a, true), 0.0, 0.0
	for _, z := range a.data {
		largest, length = max(largest, cmplx.Abs(z)), math.Hypot(length, cmplx.Abs(z))
	}
	// The order is that of the constants, which start at 1.
	for k, want := range []float64{a.norm(), slices.Max(append(a.singularValues(), 0)), a.transpose().norm(), length, largest} {
		got, err := lapack.Norm(array, lapack.NormKind(k+1))
		require.NoError(x, err)
		require.InDelta(x, want, got, want*float64(a.rows+a.columns+4)*2*x.eps, "norm %d", k+1)
	}
}
