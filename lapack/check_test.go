package lapack_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func fromRows[T lapack.Float](team *runtime.Team, rows ...[]T) *runtime.Array[T] {
	m := layout.Dist(layout.Whole, layout.Cyclic(1)).Ordered(layout.RowMajor)
	return runtime.Must(global.FromFunc(team, m, []int{len(rows), len(rows[0])}, func(i []int) T { return rows[i[0]][i[1]] }))
}

// The checks share their launches, which cost more than they do.
func TestChecks(t *testing.T) {
	runtest.Run(t, []int{1, 2, 3}, func(t *testing.T, team *runtime.Team) {
		solutionsAreMeasured(t, team)
		fitsAreMeasured(t, team)
		vectorsAreMeasured(t, team)
		methodsAreChosen[float32](t, team)
		methodsAreChosen[complex128](t, team)
		inaccurateCholeskyGivesWayToLU(t, team)
	})
}

func solutionsAreMeasured(t *testing.T, team *runtime.Team) {
	type row = []float64
	// The first side is exact and large; in the second, Ax is (7 1 -7) and b-Ax is (3 0 -4).
	a := fromRows(team, row{0, 2, 1}, row{1, 0, 0}, row{3, 1, -4})
	x := fromRows(team, row{1000, 1}, row{0, 2}, row{0, 3})
	b := fromRows(team, row{0, 10}, row{1000, 1}, row{3000, -11})
	r, err := lapack.CheckSolution(a, x, b)
	assert.InEpsilon(t, 5/math.Sqrt(222), r.Residual, 1e-14)
	assert.InEpsilon(t, 4/((8*3+11)*3*0x1p-53), r.ScaledResidual, 1e-14)
	assert.InEpsilon(t, 3.0/(7+10), r.BackwardError, 1e-14)
	assert.ErrorIs(t, err, lapack.ErrInaccurate)

	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		x = fromRows(team, row{1000, 1}, row{0, 2}, row{bad, 3})
		_, err = lapack.CheckSolution(a, x, fromRows(team, row{0, 7}, row{1000, 1}, row{3000, -7}))
		assert.ErrorIs(t, err, lapack.ErrInaccurate)
	}

	zero := fromRows(team, row{0}, row{0}, row{0})
	assert.Zero(t, runtime.Must(lapack.CheckSolution(a, zero, zero)))
	_, err = lapack.CheckSolution(a, zero, b)
	assert.ErrorContains(t, err, "x has shape 3x1; it must be 3x2")

	// The norm of this matrix overflows.
	huge := fromRows(team, row{1e308, -1e308}, row{0, 1})
	_, err = lapack.CheckSolution(huge, fromRows(team, row{1}, row{1}), fromRows(team, row{1e300}, row{1}))
	assert.ErrorIs(t, err, lapack.ErrInaccurate)
	// So does this one's, in its own type.
	type single = []float32
	_, err = lapack.CheckSolution(fromRows(team, single{3e38, -3e38}, single{0, 1}), fromRows(team, single{1}, single{1}), fromRows(team, single{1e37}, single{1}))
	assert.ErrorIs(t, err, lapack.ErrInaccurate)

	one := func(z complex128) *runtime.Array[complex128] { return fromRows(team, []complex128{z}) }
	r, _ = lapack.CheckSolution(one(2i), one(1i), one(4i-5))
	assert.InEpsilon(t, 5/math.Sqrt(41), r.Residual, 1e-14)
	assert.InEpsilon(t, 5/((2+math.Sqrt(41))*0x1p-53), r.ScaledResidual, 1e-14)
}

func fitsAreMeasured(t *testing.T, team *runtime.Team) {
	type row = []complex128
	for _, scale := range []complex128{1, 1e200, 1e-200} {
		a, b := fromRows(team, row{scale}, row{scale * 1i}), fromRows(team, row{2 * scale}, row{0})
		best, err := lapack.CheckSolution(a, fromRows(team, row{1}), b)
		assert.NoError(t, err)
		assert.InEpsilon(t, math.Sqrt(0.5), best.Residual, 1e-14)

		// Here Aᴴ(b-Ax) is -2, in units of the scale's square.
		wrong, err := lapack.CheckSolution(a, fromRows(team, row{2}), b)
		assert.InEpsilon(t, 2/(2*(2+2)*2*0x1p-53), wrong.NormalResidual, 1e-14)
		assert.ErrorIs(t, err, lapack.ErrInaccurate)
	}
}

func vectorsAreMeasured(t *testing.T, team *runtime.Team) {
	type row = []complex128
	inaccurate := func(e lapack.VectorErrors, err error) lapack.VectorErrors {
		t.Helper()
		assert.ErrorIs(t, err, lapack.ErrInaccurate)
		return e
	}
	a, b := fromRows(team, row{8, 0}, row{0, 1}), lapack.Metric(fromRows(team, row{4, 0}, row{0, 1}))
	v, long := fromRows(team, row{0, 0.5i}, row{1, 0}), fromRows(team, row{0, 1i}, row{1, 0})
	assert.InEpsilon(t, 100*2*4*0x1p-53, runtime.Must(lapack.CheckEigen(a, []float64{1, 2}, v, b)).Tolerance, 1e-12)
	assert.Zero(t, runtime.Must(lapack.CheckEigen(a, []float64{1, 8}, long)).Residual)
	var condition float64
	runtime.Must(lapack.Eigenvalues(a, b, lapack.MetricCondition(&condition)))
	assert.InEpsilon(t, 4, condition, 1e-12)

	assert.InEpsilon(t, 2.0/(8+3*4), inaccurate(lapack.CheckEigen(a, []float64{1, 3}, v, b)).Residual, 1e-14)
	got := inaccurate(lapack.CheckEigen(a, []float64{1, 2}, long, b))
	assert.Equal(t, []float64{0, 3}, []float64{got.Residual, got.Orthogonality})
	graded := lapack.Metric(fromRows(team, row{1e-300, 0}, row{0, 1}))
	assert.Equal(t, 1e-6, inaccurate(lapack.CheckEigen(a, []float64{1, 3}, v, graded)).Tolerance, "no condition excuses everything")

	a, u := fromRows(team, row{0, 2i}), fromRows(team, row{1})
	assert.Zero(t, runtime.Must(lapack.CheckSVD(a, u, []float64{2}, fromRows(team, row{0, 1i}))).Residual)
	assert.Equal(t, 2.0, inaccurate(lapack.CheckSVD(a, u, []float64{2}, fromRows(team, row{0, -1i}))).Residual)
	assert.Equal(t, 3.0, inaccurate(lapack.CheckSVD(a, u, []float64{1}, a)).Orthogonality)
	inaccurate(lapack.CheckSVD(a, u, []float64{math.NaN()}, fromRows(team, row{0, 1i})))
}

func methodsAreChosen[T lapack.Float](t *testing.T, team *runtime.Team) {
	column := func(values ...T) *runtime.Array[T] {
		return runtime.Must(global.FromFunc(team, layout.Dist(layout.Block), []int{len(values)}, func(i []int) T { return values[i[0]] }))
	}
	definite := fromRows(team, []T{2, 1}, []T{1, 2})
	for _, c := range []struct {
		a            *runtime.Array[T]
		b            []T
		option       lapack.Option
		method, what string
	}{
		{definite, []T{4, 5}, lapack.Option{}, "cholesky", "definite"},
		{definite, []T{4, 5}, lapack.Method("qr"), "qr", "named"},
		{fromRows(team, []T{1, 2}, []T{2, 1}), []T{5, 4}, lapack.Option{}, "lu", "indefinite"},
		{fromRows(team, []T{0, 1}, []T{3, 0}), []T{2, 3}, lapack.Method("auto"), "lu", "unsymmetric"},
		{fromRows(team, []T{1, 0}, []T{1, 1}, []T{1, 2}), []T{2, 1, 6}, lapack.Option{}, "qr", "tall"},
		{fromRows(team, []T{1, 2}), []T{5}, lapack.Option{}, "qr", "wide"},
	} {
		x, report, err := lapack.SolveChecked(c.a, column(c.b...), c.option)
		require.NoError(t, err, c.what)
		assert.Equal(t, c.method, report.Method, c.what)
		assert.GreaterOrEqual(t, report.Condition, 1.0, c.what)
		assert.Positive(t, report.ErrorBound, c.what)
		for i, got := range runtime.Must(global.ToSlice(x, global.AllRanks)) {
			assert.InDelta(t, float64(i+1), real(lapack.Wide(got)), 1e-5, c.what)
		}
	}
	_, _, err := lapack.SolveChecked(definite, column(1, 2), lapack.Method("cg"))
	assert.ErrorContains(t, err, `lapack.SolveChecked: there is no method "cg"`)
	_, report, err := lapack.SolveChecked(fromRows(team, []T{1, 2}, []T{2, 4}), column(1, 2))
	assert.ErrorAs(t, err, new(*lapack.SingularError))
	assert.Equal(t, "lu", report.Method)
}

func inaccurateCholeskyGivesWayToLU(t *testing.T, team *runtime.Team) {
	// It passes for symmetric, but the triangle that Cholesky ignores spoils the residual.
	a, b := fromRows(team, []float64{1, 1e-14}, []float64{0, 1}), fromRows(team, []float64{1}, []float64{1})
	x, report, err := lapack.SolveChecked(a, b, lapack.Method("cholesky"))
	assert.ErrorIs(t, err, lapack.ErrInaccurate)
	assert.Nil(t, x)
	assert.Greater(t, report.ScaledResidual, 16.0)
	_, report, err = lapack.SolveChecked(a, b)
	assert.NoError(t, err)
	assert.Equal(t, "lu", report.Method)
}
