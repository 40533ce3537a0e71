package lapack_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func TestWhatWouldBeSilentlyWrongIsRefused(t *testing.T) {
	quietly(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		seed := setting("TRINE_TEST_SEED", 0)
		for round := range setting("TRINE_TEST_ROUNDS", 1) {
			if team.Size() == 4 {
				checkGuards(newTrial[complex64](t, team, seed+round, 0))
				continue
			}
			if checkGuards(newTrial[float64](t, team, seed+round, 0)); team.Size() <= 2 {
				checkGuards(newTrial[float32](t, team, seed+round, 0))
				checkGuards(newTrial[complex128](t, team, seed+round, 0))
			}
		}
		checkLostFactors(t, team)
	})
}

func checkGuards[T lapack.Float](x *trial[T]) {
	checkHiddenAsymmetry(x)
	checkRoundedSymmetry(x)
	checkHiddenDependence(x)
	checkSubnormalPivot(x)
}

// graded scales each row and column by its own power of two, over most of the type's range.
func (x *trial[T]) graded(m matrix) matrix {
	scales := x.scales(m.rows, 0.4)
	return m.with(func(i, j int, z complex128) complex128 { return z * scales[i] * scales[j] })
}

func (x *trial[T]) scales(n int, share float64) (scales []complex128) {
	if x.eps == 0x1p-53 {
		share *= 8
	}
	for range n {
		scales = append(scales, number(math.Ldexp(1, int((2*x.Float64()-1)*share*126))))
	}
	return scales
}

func (x *trial[T]) eigenError(m matrix) error {
	return errorOf(lapack.Eigenvalues(spread[T](x.team, rows, m), small, lapack.AcceptIllConditioned))
}

func checkHiddenAsymmetry[T lapack.Float](x *trial[T]) {
	const n = 11
	definite, hollow := x.definite(n), x.hermitian(n).with(func(i, j int, z complex128) complex128 { return when(i != j, z) })
	for k, m := range []matrix{
		{3, 3, []complex128{1e20, 0, 0, 0, 2, -1, 0, 1.5, 2}},
		{3, 3, []complex128{1e20, 0, 0, 0, 0, -1, 0, 1.5, 0}},
		{3, 3, []complex128{1e36, 1e17, 1e17, 1e17, 2, -1, 1e17, 1.5, 2}},
		{3, 3, []complex128{1e20, 0, 0, 0, 0, 0, 0, 1, 0}},
		{3, 3, []complex128{1, 1, -1, -1, 1, 1, 1, -1, 1}}, // its rows and columns have equal sums
		x.graded(changed(definite, 9, 4, definite.at(9, 4)+1)),
		changed(changed(hollow, 9, 4, hollow.at(9, 4)+1), 0, 0, 1e30),
	} {
		assert.ErrorIs(x, shared(x.T, x.team, x.eigenError(m)), lapack.ErrNotSymmetric, "matrix %d", k)
		assert.ErrorIs(x, errorOf(lapack.FactorCholesky(spread[T](x.team, rows, m), small)), lapack.ErrNotSymmetric, "matrix %d", k)
	}
}

func checkRoundedSymmetry[T lapack.Float](x *trial[T]) {
	const n = 21
	// product returns q·diag(values)·qᴴ as the library rounds it.
	product := func(q matrix, values []float64) matrix {
		c := spread[T](x.team, rows, identity(q.rows))
		return x.fetch(c, lapack.Mul(c, spread[T](x.team, rows, q.times(diagonal(values...))), spread[T](x.team, rows, q), lapack.AdjointB))
	}
	// rebuilt has rounding in place of m's zeros.
	rebuilt := func(element func(i, j int) complex128) matrix {
		values, vectors, err := lapack.Eigen(spread[T](x.team, rows, build(n, n, element)))
		return product(x.fetch(vectors, err), values)
	}
	positive, mixed := make([]float64, n), make([]float64, n)
	for k := range n {
		positive[k], mixed[k] = math.Pow(3, -float64(k)), x.NormFloat64()
	}
	b := x.random(n, n)
	for k, m := range []matrix{
		product(b, positive), product(b, mixed), x.graded(product(b, positive)), x.graded(product(b, mixed)),
		product(b, positive).scaled(number(x.subnormal())),
		rebuilt(func(i, j int) complex128 { return when(i-j == 1 || j-i == 1, 1) }),
		rebuilt(func(i, j int) complex128 { return when((i == 0) != (j == 0), 1) }),
		changed(identity(n), 3, 3, 0), identity(n).scaled(0),
	} {
		assert.NoError(x, x.eigenError(m), "matrix %d", k)
	}
}

func (x *trial[T]) subnormal() float64 {
	if x.eps == 0x1p-53 {
		return 0x1p-1050
	}
	return 0x1p-140
}

func checkHiddenDependence[T lapack.Float](x *trial[T]) {
	for _, n := range []int{6, 5000} {
		scales, other := x.scales(5, 0.6), x.random(n, 5)
		// Column 3 is the difference of the first two, plus as much of another as is asked.
		columns := func(own complex128) matrix {
			return build(n, 5, func(i, j int) complex128 {
				return scales[j] * []complex128{number(float64(1000 + i%7)), 1000, other.at(i, 2), number(float64(i%7)) + own*other.at(i, 3), other.at(i, 4)}[j]
			})
		}
		for _, m := range []matrix{columns(0), columns(0).transpose()} {
			var singular *lapack.SingularError
			err := errorOf(lapack.LeastSquares(spread[T](x.team, rows, m), spread[T](x.team, rows, x.random(m.rows, 1)), small))
			if assert.ErrorAs(x, shared(x.T, x.team, err), &singular, "%dx%d", m.rows, m.columns) {
				assert.Equal(x, 3, singular.Index)
			}
		}
		// Neither columns of very different lengths nor nearly parallel ones are dependent.
		if m := x.rounded(columns(1)); n > 6 {
			b := build(n, 1, func(i, _ int) complex128 { return m.at(i, 3) / scales[3] })
			// The elements that should be zero are only near it, in their own units.
			solution := x.fetch(lapack.LeastSquares(spread[T](x.team, rows, m), spread[T](x.team, rows, b), small, lapack.AcceptIllConditioned))
			assert.InDelta(x, 1, real(solution.at(3, 0)*scales[3]), 1e4*x.eps)
		}
	}
}

func checkSubnormalPivot[T lapack.Float](x *trial[T]) {
	m := matrix{2, 2, []complex128{2, 1, 1, 3}}.scaled(number(x.subnormal()))
	err := errorOf(lapack.FactorLU(spread[T](x.team, rows, m)))
	assert.ErrorIs(x, err, lapack.ErrNotFinite)
	assert.ErrorContains(x, err, "the pivot of column 0 is subnormal")
}

func checkLostFactors(t *testing.T, team *runtime.Team) {
	const n = 6
	type array = runtime.Array[float64]
	type factors interface{ Cond() (float64, error) }
	mapping, m := runtime.Must(lapack.Mapping(team, n, n, small)), changed(identity(n), 4, 4, 4)
	for _, factor := range []func(*array) (factors, error){
		func(a *array) (factors, error) { return lapack.FactorLU(a, lapack.InPlace) },
		func(a *array) (factors, error) { return lapack.FactorCholesky(a, lapack.InPlace) },
		func(a *array) (factors, error) { return lapack.FactorQR(a, lapack.InPlace) },
	} {
		var f factors
		use := func(a *array) {
			f = runtime.Must(factor(a))
			assert.InDelta(t, 4, runtime.Must(f.Cond()), 1e-14)
		}
		lost := func(words string) {
			t.Helper()
			err := shared(t, team, errorOf(f.Cond()))
			assert.ErrorContains(t, err, words)
			assert.ErrorContains(t, err, "with InPlace, factors last until")
		}
		for _, given := range []layout.Mapping{rows.Ordered(layout.RowMajor), mapping} {
			p := extrinsic.Array[float64]("a", extrinsic.InOut, mapping)
			procedure := extrinsic.Global("factor", func(frame *global.Frame) error { use(p.Global(frame)); return nil }, p)
			require.NoError(t, procedure.Call(team, p.Is(spread[float64](team, given, m))))
			lost("freed")
		}
		a := spread[float64](team, mapping, m)
		use(a)
		fill(a, changed(identity(n), 4, 4, 9))
		lost("overwritten")
		for _, write := range []func(){
			func() { require.NoError(t, global.Set(a, 7, 0, 3)) },
			func() {
				require.NoError(t, global.Fill(runtime.Must(a.Section(layout.Span(5, 6, 1), layout.Span(0, 2, 1))), 1e-300))
			},
			func() {
				if team.Rank() == 0 {
					a.Local().Data()[1]++
				}
			},
		} {
			use(fill(a, m))
			write()
			lost("overwritten")
		}
		use(fill(a, m))
		require.NoError(t, a.Redistribute(rows))
		lost("remapped")
		a = spread[float64](team, mapping, m)
		if use(a); team.Rank() == team.Size()-1 {
			a.Free()
		}
		lost("freed")
	}
}
