package residual_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/cmd/trine/internal/residual"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func matrix[T residual.Number](team *runtime.Team, rows ...[]T) *runtime.Array[T] {
	m := layout.Dist(layout.Whole, layout.Cyclic(1)).Ordered(layout.RowMajor)
	return runtime.Must(global.FromFunc(team, m, []int{len(rows), len(rows[0])}, func(i []int) T { return rows[i[0]][i[1]] }))
}

func TestMeasure(t *testing.T) {
	runtest.Run(t, []int{1, 2, 4}, func(t *testing.T, team *runtime.Team) {
		type row = []float64
		// The first side is exact and large; in the second, Ax is (7 1 -7) and b-Ax is (3 0 -4).
		a := matrix(team, row{0, 2, 1}, row{1, 0, 0}, row{3, 1, -4})
		x := matrix(team, row{1000, 1}, row{0, 2}, row{0, 3})
		b := matrix(team, row{0, 10}, row{1000, 1}, row{3000, -11})
		n := runtime.Must(residual.Measure(a, x, b))
		assert.InEpsilon(t, 5/math.Sqrt(222), n.Relative, 1e-14)
		assert.InEpsilon(t, 4/((8*3+11)*3*0x1p-53), n.Scaled, 1e-14)
		assert.InEpsilon(t, 3.0/(7+10), n.Backward, 1e-14)
		assert.False(t, n.Acceptable())

		for _, bad := range []float64{math.NaN(), math.Inf(1)} {
			x = matrix(team, row{1000, 1}, row{0, 2}, row{bad, 3})
			assert.False(t, runtime.Must(residual.Measure(a, x, matrix(team, row{0, 7}, row{1000, 1}, row{3000, -7}))).Acceptable())
		}

		zero := matrix(team, row{0}, row{0}, row{0})
		assert.Zero(t, runtime.Must(residual.Measure(a, zero, zero)))

		// The norm of this matrix overflows.
		huge := matrix(team, row{1e308, -1e308}, row{0, 1})
		assert.False(t, runtime.Must(residual.Measure(huge, matrix(team, row{1}, row{1}), matrix(team, row{1e300}, row{1}))).Acceptable())

		one := func(z complex128) *runtime.Array[complex128] { return matrix(team, []complex128{z}) }
		n = runtime.Must(residual.Measure(one(2i), one(1i), one(4i-5)))
		assert.InEpsilon(t, 5/math.Sqrt(41), n.Relative, 1e-14)
		assert.InEpsilon(t, 5/((2+math.Sqrt(41))*0x1p-53), n.Scaled, 1e-14)
	})
}

func TestMeasureLeastSquares(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		type row = []complex128
		for _, scale := range []complex128{1, 1e200, 1e-200} {
			a, b := matrix(team, row{scale}, row{scale * 1i}), matrix(team, row{2 * scale}, row{0})
			best := runtime.Must(residual.Measure(a, matrix(team, row{1}), b))
			assert.True(t, best.Acceptable())
			assert.InEpsilon(t, math.Sqrt(0.5), best.Relative, 1e-14)

			// Here Aᴴ(b-Ax) is -2, in units of the scale's square.
			wrong := runtime.Must(residual.Measure(a, matrix(team, row{2}), b))
			assert.InEpsilon(t, 2/(2*(2+2)*2*0x1p-53), wrong.Normal, 1e-14)
			assert.False(t, wrong.Acceptable())
		}
	})
}

func TestVectors(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		type row = []complex128
		a, b := matrix(team, row{8, 0}, row{0, 1}), matrix(team, row{4, 0}, row{0, 1})
		v, long := matrix(team, row{0, 0.5i}, row{1, 0}), matrix(team, row{0, 1i}, row{1, 0})
		assert.True(t, runtime.Must(residual.Eigen(a, b, 4, []float64{1, 2}, v)).Acceptable())
		assert.True(t, runtime.Must(residual.Eigen(a, nil, 1, []float64{1, 8}, long)).Acceptable())

		got := runtime.Must(residual.Eigen(a, b, 1e300, []float64{1, 3}, v))
		assert.InEpsilon(t, 2.0/(8+3*4), got.Residual, 1e-14)
		assert.False(t, got.Acceptable())
		got = runtime.Must(residual.Eigen(a, b, 4, []float64{1, 2}, long))
		assert.Equal(t, []float64{0, 3}, []float64{got.Residual, got.Orthogonality})
		assert.False(t, got.Acceptable())

		a, u := matrix(team, row{0, 2i}), matrix(team, row{1})
		assert.True(t, runtime.Must(residual.SVD(a, u, []float64{2}, matrix(team, row{0, 1i}))).Acceptable())
		assert.Equal(t, 2.0, runtime.Must(residual.SVD(a, u, []float64{2}, matrix(team, row{0, -1i}))).Residual)
		assert.Equal(t, 3.0, runtime.Must(residual.SVD(a, u, []float64{1}, a)).Orthogonality)
		assert.False(t, runtime.Must(residual.SVD(a, u, []float64{math.NaN()}, matrix(team, row{0, 1i}))).Acceptable())
	})
}
