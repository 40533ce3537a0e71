package lapack_test

import (
	"fmt"
	"math"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

func errorOf[R any](_ R, err error) error { return err }

// solvers are the operations that refuse a matrix that is not finite, by name.
func solvers[T lapack.Float](a, b *runtime.Array[T], o ...lapack.Option) []func() (string, error) {
	return []func() (string, error){
		func() (string, error) { return "Solve", errorOf(lapack.Solve(a, b, o...)) },
		func() (string, error) { return "LeastSquares", errorOf(lapack.LeastSquares(a, b, o...)) },
		func() (string, error) {
			return "SolveTriangular", errorOf(lapack.SolveTriangular(a, b, append(o, lapack.Lower)...))
		},
		func() (string, error) { return "FactorLU", errorOf(lapack.FactorLU(a, o...)) },
		func() (string, error) { return "FactorCholesky", errorOf(lapack.FactorCholesky(a, o...)) },
		func() (string, error) { return "FactorQR", errorOf(lapack.FactorQR(a, o...)) },
		func() (string, error) { return "Inverse", errorOf(lapack.Inverse(a, o...)) },
		func() (string, error) { return "Det", errorOf(lapack.Det(a, o...)) },
		func() (string, error) { return "Cond", errorOf(lapack.Cond(a, o...)) },
		func() (string, error) { return "Eigenvalues", errorOf(lapack.Eigenvalues(a, o...)) },
		func() (string, error) { return "SingularValues", errorOf(lapack.SingularValues(a, o...)) },
		func() (string, error) { _, _, err := lapack.Eigen(a, o...); return "Eigen", err },
		func() (string, error) { _, _, _, err := lapack.SVD(a, o...); return "SVD", err },
	}
}

// operations adds the products to the solvers.
func operations[T lapack.Float](a, b *runtime.Array[T], o ...lapack.Option) []func() (string, error) {
	return append(solvers(a, b, o...),
		func() (string, error) { return "Mul", lapack.Mul(b, a, b, o...) },
		func() (string, error) { return "MulAdd", lapack.MulAdd(b, 2, a, b, 2, o...) },
		func() (string, error) { return "RankUpdate", lapack.RankUpdate(a, 2, b, 2, o...) })
}

// shared returns an error, having checked that all ranks have it in the same words.
func shared(t *testing.T, team *runtime.Team, err error) error {
	t.Helper()
	all, _, failure := mpi.Allgatherv(team.Comm(), []byte(fmt.Sprint(err)))
	require.NoError(t, failure)
	assert.Equal(t, strings.Repeat(fmt.Sprint(err), team.Size()), string(all))
	return err
}

func refuseAll(t *testing.T, team *runtime.Team, calls []func() (string, error), target error, words string) {
	t.Helper()
	for _, call := range calls {
		name, err := call()
		if assert.ErrorContains(t, shared(t, team, err), "lapack."+name+": "); target != nil {
			assert.ErrorIs(t, err, target, name)
		}
		assert.ErrorContains(t, err, words, name)
	}
}

func changed(m matrix, row, column int, value complex128) matrix {
	return m.with(func(i, j int, x complex128) complex128 {
		return when(i != row || j != column, x) + when(i == row && j == column, value)
	})
}

func TestErrorsAreTypedAndEqualOnAllRanks(t *testing.T) {
	quietly(t, []int{1, 4}, func(t *testing.T, team *runtime.Team) {
		checkNotFinite[float64](t, team)
		checkNotFinite[complex64](t, team)
		checkUnsolvable[float32](t, team)
		checkUnsolvable[complex128](t, team)
		checkNotConverged[float64](t, team)
		checkNotConverged[complex64](t, team)
		checkOverflow(t, team)
		checkMistakes(t, team)
		checkUnusable(t, team)
		checkTooLarge(t, team)
	})
}

var small = lapack.BlockSize(2)

func checkNotFinite[T lapack.Float](t *testing.T, team *runtime.Team) {
	const n = 7
	ones := build(n, 2, func(int, int) complex128 { return 1 })
	a, b := spread[T](team, rows, identity(n)), spread[T](team, rows, ones)
	lu, cholesky, qr := runtime.Must(lapack.FactorLU(a, small)), runtime.Must(lapack.FactorCholesky(a, small)), runtime.Must(lapack.FactorQR(a, small))
	for _, value := range []complex128{nan, number(math.Inf(-1))} {
		for _, at := range [][2]int{{6, 6}, {5, 2}} {
			bad := spread[T](team, rows, changed(identity(n), at[0], at[1], value))
			refuseAll(t, team, solvers(bad, b, small), lapack.ErrNotFinite, "")
			assert.ErrorIs(t, errorOf(lapack.Eigenvalues(a, lapack.Metric(bad), lapack.Lower)), lapack.ErrNotFinite)
			assert.ErrorIs(t, errorOf(lapack.Norm(bad, lapack.TwoNorm)), lapack.ErrNotFinite)
			for _, kind := range []lapack.NormKind{lapack.OneNorm, lapack.InfinityNorm, lapack.FrobeniusNorm, lapack.MaxNorm} {
				assert.Equal(t, fmt.Sprint(math.Abs(real(value))), fmt.Sprint(runtime.Must(lapack.Norm(bad, kind))), "norm %d", kind)
			}
		}
		bad := spread[T](team, rows, changed(ones, 4, 1, value))
		refuseAll(t, team, solvers(a, bad, small)[:3], lapack.ErrNotFinite, "the right-hand side")
		for _, err := range []error{errorOf(lu.Solve(bad)), errorOf(cholesky.Solve(bad)), errorOf(qr.Solve(bad))} {
			assert.ErrorIs(t, err, lapack.ErrNotFinite)
		}
		// A zero right-hand side must not hide what is in the triangle.
		bad = spread[T](team, rows, changed(identity(n), 5, 2, value))
		refuseAll(t, team, solvers(bad, spread[T](team, rows, ones.scaled(0)), small)[2:3], lapack.ErrNotFinite, "")
	}
}

func checkUnsolvable[T lapack.Float](t *testing.T, team *runtime.Team) {
	const n = 7
	x := newTrial[T](t, team, 0, 0)
	b := spread[T](team, rows, x.random(n, 1))
	singularAt := func(index int, err error) {
		t.Helper()
		var singular *lapack.SingularError
		require.ErrorAs(t, shared(t, team, err), &singular)
		assert.Equal(t, index, singular.Index)
	}
	for _, k := range []int{0, 3, n - 1} {
		m := x.random(n, n).with(func(_, j int, z complex128) complex128 { return when(j != k && k > 0, z) })
		a := spread[T](team, rows, m)
		for _, call := range solvers(a, b, small)[:4] {
			_, err := call()
			singularAt(k, err)
		}
		singularAt(k, errorOf(lapack.Inverse(a, small)))
		assert.Zero(t, runtime.Must(lapack.Det(a, small)))
		assert.Equal(t, math.Inf(1), runtime.Must(lapack.Cond(a, small)))
		qr := runtime.Must(lapack.FactorQR(a, small))
		x.near("Q·R", x.fetch(qr.Q()).times(x.fetch(qr.R())), m, m.norm(), n)
		assert.Equal(t, math.Inf(1), runtime.Must(qr.Cond()))

		for _, value := range []complex128{0, -1} {
			indefinite := spread[T](team, rows, changed(identity(n), k, k, value))
			for _, err := range []error{
				errorOf(lapack.FactorCholesky(indefinite, small)),
				errorOf(lapack.Eigenvalues(a, lapack.Metric(indefinite), lapack.Upper, small)),
			} {
				var found *lapack.NotPositiveDefiniteError
				require.ErrorAs(t, shared(t, team, err), &found)
				assert.Equal(t, k, found.Index)
			}
		}
	}

	// Its last column is the sum of two others, but only to within rounding.
	m := x.random(n, 4)
	m = m.with(func(i, j int, z complex128) complex128 { return when(j < 3, z) + when(j == 3, m.at(i, 0)+m.at(i, 2)) })
	singularAt(3, errorOf(lapack.LeastSquares(spread[T](team, rows, m), b, small)))
	singularAt(3, errorOf(lapack.LeastSquares(spread[T](team, rows, m.transpose()), spread[T](team, rows, x.random(4, 1)), small)))

	lopsided := []matrix{changed(identity(n), 1, 5, 0.01)}
	if lapack.Narrow[T](1i) != 0 {
		lopsided = append(lopsided, changed(identity(n), 3, 3, 1+1i), changed(changed(identity(n), 1, 5, 0.1i), 5, 1, 0.1i))
	}
	for _, m := range lopsided {
		scales := []complex128{1, 1e-30, 1e30}
		if x.eps == 0x1p-53 {
			scales = []complex128{1, 1e-300, 1e300}
		}
		for _, scale := range scales {
			a := spread[T](team, rows, m.scaled(scale))
			assert.ErrorIs(t, shared(t, team, errorOf(lapack.FactorCholesky(a, small))), lapack.ErrNotSymmetric, "%v", scale)
			assert.ErrorIs(t, errorOf(lapack.Eigenvalues(a, small)), lapack.ErrNotSymmetric, "%v", scale)
			assert.ErrorIs(t, errorOf(lapack.Eigenvalues(spread[T](team, rows, identity(n)), lapack.Metric(a), small)), lapack.ErrNotSymmetric)
		}
	}
}

// No known matrix defeats the iterations, so this spoils one just before ScaLAPACK gets
// it, which is as if that had returned wrong vectors and reported success.
func checkNotConverged[T lapack.Float](t *testing.T, team *runtime.Team) {
	const n = 20
	x := newTrial[T](t, team, 0, 0)
	a := runtime.Must(runtime.NewArray[T](team, runtime.Must(lapack.Mapping(team, n, n, small)), n, n))
	require.NoError(t, extrinsic.Explain(team, func(m extrinsic.Movement) {
		if name := m.Procedure; strings.Contains(name, "ev") || strings.Contains(name, "svd") {
			for i := range a.Local().Data() {
				a.Local().Data()[i] *= 1.25
			}
		}
	}))
	for _, subset := range []lapack.Option{{}, lapack.IndexRange(0, 1)} {
		values, vectors, err := lapack.Eigen(fill(a, x.hermitian(n)), lapack.InPlace, subset)
		assert.ErrorIs(t, shared(t, team, err), lapack.ErrNotConverged)
		assert.True(t, values == nil && vectors == nil)
	}
	_, _, _, err := lapack.SVD(fill(a, x.random(n, n)), lapack.InPlace)
	assert.ErrorIs(t, shared(t, team, err), lapack.ErrNotConverged)
	require.NoError(t, extrinsic.Explain(team, nil))
}

func checkOverflow(t *testing.T, team *runtime.Team) {
	b := spread[float64](team, rows, identity(4).scaled(1e300))
	tiny := spread[float64](team, rows, changed(identity(4), 2, 2, 1e-300))
	refuseAll(t, team, solvers(tiny, b, small)[:3], lapack.ErrNotFinite, "nearly singular")
	assert.InEpsilon(t, 1e300, runtime.Must(lapack.Cond(tiny, small)), 1e-14)
	huge := spread[float64](team, rows, build(4, 4, func(int, int) complex128 { return 1.7e308 }))
	for k, call := range solvers(huge, b, small) {
		if name, err := call(); k != 2 { // a triangle of it can be solved with
			assert.ErrorIs(t, shared(t, team, err), lapack.ErrNotFinite, name)
			assert.ErrorContains(t, err, "needs scaling", name)
		}
	}
}

func checkMistakes(t *testing.T, team *runtime.Team) {
	array := func(shape ...int) *runtime.Array[float64] {
		return runtime.Must(runtime.NewArray[float64](team, layout.Replicated, shape...))
	}
	a, b, z := spread[float64](team, rows, identity(3)), array(3), spread[complex64](team, rows, identity(3))
	refuseAll(t, team, operations(array(3, 3, 3), b), nil, "3x3x3")
	refuseAll(t, team, operations(array(), b), nil, "")
	refuseAll(t, team, solvers(a, array(4))[:3], nil, "it must be 3 or 3xK")
	refuseAll(t, team, operations(a, b, lapack.BlockSize(0)), nil, "it must be at least 1")
	refuseAll(t, team, operations(a, b, lapack.Onto(3, 2)), nil, "does not fit a team")
	refuseAll(t, team, operations(a, b, lapack.Onto(-1, 0)), nil, "does not fit a team")
	refuseAll(t, team, operations(a, b, small, small), nil, "repeats or contradicts")
	for _, c := range []struct {
		err   error
		words string
	}{
		{errorOf(lapack.Solve(array(3, 2), b)), "lapack.Solve: the matrix has shape 3x2; it must be square"},
		{errorOf(lapack.FactorQR(array(2, 3))), "more columns than rows"},
		{lapack.Mul(b, a, array(2)), "a needs a column for each row of b"},
		{lapack.Mul(array(2), a, b), "c has shape 2, but the product is 3x1"},
		{lapack.RankUpdate(a, 1, array(2), 1), "the product is 2x2"},
		{lapack.RankUpdate(z, 1, z, 1, lapack.TransposeA), "use AdjointA"},
		{errorOf(lapack.SolveTriangular(a, b)), "Lower or Upper"},
		{errorOf(lapack.SolveTriangular(a, b, lapack.Lower, lapack.FromRight)), "it must be Kx3"},
		{errorOf(lapack.Solve(a, b, lapack.Lower)), "does not take the option Lower"},
		{errorOf(lapack.Solve(a, a, lapack.InPlace)), "share elements"},
		{errorOf(lapack.Eigenvalues(a, lapack.Metric(a), lapack.InPlace)), "share elements"},
		{errorOf(lapack.Eigenvalues(a, lapack.IndexRange(2, 4))), "not a range of the 3"},
		{errorOf(lapack.Eigenvalues(a, lapack.ValueRange(1, math.NaN()))), "the interval"},
		{errorOf(lapack.Eigenvalues(a, lapack.Metric(z))), "the same type and shape"},
		{errorOf(lapack.Eigenvalues(a, lapack.Metric(array(2, 2)))), "the same type and shape"},
		{errorOf(lapack.Eigenvalues(a, lapack.Metric[float64](nil))), "the metric: the array is nil"},
		{errorOf(lapack.Norm(a, 0)), "there is no norm 0"},
		{errorOf(lapack.Mapping(nil, 3, 3)), "the team is nil"},
		{errorOf(lapack.Mapping(team, -3, 3)), "negative"},
		{errorOf(lapack.Mapping(team, 3, 3, lapack.InPlace)), "does not take"},
	} {
		assert.ErrorContains(t, shared(t, team, c.err), c.words, c.words)
	}
	if team.Size() > 1 {
		refuseAll(t, team, operations(a, b, lapack.BlockSize(1+team.Rank()/3)), runtime.ErrMismatch, "BlockSize(2)")
		assert.ErrorIs(t, lapack.MulAdd(b, float64(team.Rank()), a, b, 0), runtime.ErrMismatch)
		assert.ErrorIs(t, errorOf(lapack.Det([]*runtime.Array[float64]{a, array(3, 3)}[team.Rank()%2])), runtime.ErrMismatch)
	}
	assert.Equal(t, 1.0, runtime.Must(lapack.Det(a)), "the team still works")
}

func checkUnusable(t *testing.T, team *runtime.Team) {
	a, freed := spread[float64](team, rows, identity(3)), spread[float64](team, rows, identity(3))
	freed.Free()
	refuseAll(t, team, operations(nil, a), nil, "the array is nil")
	refuseAll(t, team, operations(new(runtime.Array[float64]), a), nil, "the array is nil")
	refuseAll(t, team, operations(freed, a), nil, "has been freed")
	refuseAll(t, team, solvers(a, freed)[:3], nil, "has been freed")
	refuse := func(lu *lapack.LU[float64], cholesky *lapack.Cholesky[float64], qr *lapack.QR[float64], words string) {
		for range 2 {
			lu.Free()
			cholesky.Free()
			qr.Free()
		}
		for _, err := range []error{
			errorOf(lu.Solve(a)), errorOf(lu.Inverse()), errorOf(lu.Cond()), errorOf(lu.L()), errorOf(lu.U()),
			errorOf(cholesky.Solve(a)), errorOf(cholesky.Inverse()), errorOf(cholesky.Cond()), errorOf(cholesky.L()),
			errorOf(qr.Solve(a)), errorOf(qr.Cond()), errorOf(qr.Q()), errorOf(qr.R()),
		} {
			assert.ErrorContains(t, err, words)
		}
	}
	refuse(nil, nil, nil, "there are no factors")
	refuse(new(lapack.LU[float64]), new(lapack.Cholesky[float64]), new(lapack.QR[float64]), "there are no factors")
	refuse(runtime.Must(lapack.FactorLU(a)), runtime.Must(lapack.FactorCholesky(a)), runtime.Must(lapack.FactorQR(a)), "has been freed")
	lu, cholesky := (*lapack.LU[float64])(nil), (*lapack.Cholesky[float64])(nil)
	log, _ := lu.LogDet()
	assert.Equal(t, "0 -Inf [] 0 -Inf", fmt.Sprint(lu.Det(), log, lu.Permutation(), cholesky.Det(), cholesky.LogDet()))
}

// The matrix is only addresses, so reading it before refusing it would crash.
func checkTooLarge(t *testing.T, team *runtime.Team) {
	const n = 47000
	var memory []byte
	if team.Rank() == 0 {
		memory = runtime.Must(syscall.Mmap(-1, 0, 4*n*n, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON))
		defer func() { require.NoError(t, syscall.Munmap(memory)) }()
	}
	a, b := runtime.Must(runtime.Wrap(team, raw.Cast[float32](memory), layout.Serial, n, n)), runtime.Must(runtime.NewArray[float32](team, layout.Serial, n))
	refuseAll(t, team, operations(a, b, lapack.Onto(1, 1)), lapack.ErrTooLarge, "use more ranks")
	if team.Size() == 1 {
		refuseAll(t, team, solvers(a, b, lapack.InPlace), lapack.ErrTooLarge, "use more ranks")
	}
}
