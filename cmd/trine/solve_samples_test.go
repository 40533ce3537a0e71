package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/testing/env"
)

func TestSolveSampleMatrices(t *testing.T) {
	type expected struct {
		method, ranks string
		condition     float64 // NumPy's, in the 1-norm
	}
	samples := map[string]expected{
		"1138_bus.mtx":         {"cholesky", "2", 1.23e7},
		"LFAT5.mtx":            {"cholesky", "1", 2.07e8},
		"ani4.mtx":             {"cholesky", "1", 3.64e3}, // symmetric only to rounding
		"bcsstk02_array.mtx":   {"cholesky", "1", 1.29e4},
		"bcsstk13.mtx":         {"cholesky", "1", 4.57e10},
		"e05r0100.mtx.gz":      {"lu", "3", 9.5e4},
		"e05r0100_rhs1.mtx.gz": {"qr", "1", 1},
		"jagmesh7.mtx":         {"lu", "1", 3.07e4}, // symmetric, but indefinite
		"lund_a.mtx":           {"cholesky", "1", 5.44e6},
		"mhd1280b.mtx":         {"cholesky", "1", 5.99e12},
		"west0479.mtx":         {"lu", "4", 1.42e12},
	}
	for name, want := range samples {
		t.Run(name, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "x.mtx")
			args := []string{"solve", env.DataPath(t, "matrices/"+name), "--json", "--out", out}
			if want.ranks != "1" {
				args = append(args, "-n", want.ranks)
			}
			o := trine(t, args...)
			require.Zero(t, o.status, o.stderr)
			assert.Empty(t, o.stderr)
			r := object[solveReport](t, o.stdout)
			assert.Equal(t, want.method, r.Method)
			assert.Less(t, r.Residual, 1e-12)
			assert.Less(t, r.BackwardError, 1e-13)
			assert.InEpsilon(t, want.condition, float64(r.Condition), 0.5)
			one := []float64{1}
			if r.Type == "complex128" {
				one = []float64{1, 0}
			}
			x := numbers(t, out)[2:]
			require.Len(t, x, r.Columns*len(one))
			for i, v := range x {
				require.InDelta(t, one[i%len(one)], v, min(1e-8, 1e-14*want.condition))
			}
		})
	}
}

func TestSolveWideSample(t *testing.T) {
	out := filepath.Join(t.TempDir(), "x.mtx")
	assert.Equal(t, "qr", solved(t, env.DataPath(t, "matrices/lp_afiro.mtx"), "-n", "2", "--out", out).Method)
	squares := 0.0
	for _, v := range numbers(t, out)[2:] {
		squares += v * v
	}
	assert.InEpsilon(t, 46.08935967693658, squares, 1e-12) // from NumPy's lstsq
}

func TestSolveSingularSamples(t *testing.T) {
	trine(t, "solve", env.DataPath(t, "matrices/zenios.mtx")).fails(t, "singular: column 0 is zero")

	// Skew-symmetry of odd order makes this singular, but rounding hides the zero pivot.
	trine(t, "solve", env.DataPath(t, "matrices/plsk1919.mtx")).fails(t, "is singular")
}

// The expected values are SciPy's.
func TestSpectraOfSamples(t *testing.T) {
	w := object[eigReport](t, trine(t, "eig", env.DataPath(t, "matrices/lund_a.mtx"), "--json").succeeds(t)).Values
	require.Len(t, w, 147)
	assert.InDeltaSlice(t, []float64{80.0351093, 223854064.391354}, []float64{w[0], w[146]}, 1e-5)

	r := object[svdReport](t, trine(t, "svd", env.DataPath(t, "matrices/lp_afiro.mtx"), "--json").succeeds(t))
	require.Equal(t, 27, r.Rank)
	assert.InDeltaSlice(t, []float64{6.781127149685546, 0.605604587844598}, []float64{r.Values[0], r.Values[26]}, 1e-13)

	trine(t, "eig", env.DataPath(t, "matrices/west0479.mtx")).fails(t, "not symmetric")
}
