package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stencil is the symmetric tridiagonal matrix with those elements.
func stencil(n int, diagonal, beside float64) string {
	text := fmt.Sprintf("%%%%MatrixMarket matrix coordinate real symmetric\n%d %[1]d %d\n1 1 %g\n", n, 2*n-1, diagonal)
	for i := 2; i <= n; i++ {
		text += fmt.Sprintf("%d %[1]d %g\n%[1]d %[3]d %g\n", i, diagonal, i-1, beside)
	}
	return text
}

func TestEigOfAString(t *testing.T) {
	const n = 150
	stiffness, mass := file(t, "k.mtx", stencil(n, 2, -1)), file(t, "m.mtx", stencil(n, 4, 1))
	for name, c := range map[string]struct {
		args   []string
		metric bool
		lo, hi int
	}{
		"all":      {[]string{"-n", "4"}, false, 0, n},
		"lowest":   {[]string{"-n", "2", "--indices", ":3"}, true, 0, 3},
		"highest":  {[]string{"--indices", "140:"}, false, 140, n},
		"interval": {[]string{"-n", "3", "--interval", "-1:0.5"}, true, 0, n / 2},
		"none":     {[]string{"--interval", "5:"}, false, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w, v := filepath.Join(t.TempDir(), "x.mtx"), filepath.Join(t.TempDir(), "x.mtx")
			args := append([]string{"eig", stiffness, "--json", "--out", w, "--vectors", v}, c.args...)
			if c.metric {
				args = append(args, "--metric", mass)
			}
			r := object[eigReport](t, trine(t, args...).succeeds(t), "values", "residual", "orthogonality")
			require.Len(t, r.Values, c.hi-c.lo)
			assert.Equal(t, r.Values, numbers(t, w)[2:])
			vectors := numbers(t, v)[2:]
			require.Len(t, vectors, n*len(r.Values))
			for k, got := range r.Values {
				angle, weight := float64(c.lo+k+1)*math.Pi/(n+1), 1.0
				if c.metric {
					weight = 4 + 2*math.Cos(angle)
				}
				require.InDelta(t, (2-2*math.Cos(angle))/weight, got, 1e-13)
				size := math.Copysign(math.Sqrt(2/((n+1)*weight)), vectors[k*n])
				for i, x := range vectors[k*n:][:n] {
					require.InDelta(t, size*math.Sin(float64(i+1)*angle), x, 1e-10)
				}
			}
		})
	}
}

func TestSpectraWithPenalties(t *testing.T) {
	a, vectors := file(t, "a.mtx", penalised(5, 1e30)), filepath.Join(t.TempDir(), "v.npy")
	want := []float64{4 - 2*math.Sqrt2, 4 - math.Sqrt2}
	for _, args := range [][]string{{"--indices", "0:2"}, {"--interval", ":3", "--vectors", vectors, "-n", "3"}} {
		r := object[eigReport](t, trine(t, append([]string{"eig", a, "--json"}, args...)...).succeeds(t))
		assert.InDeltaSlice(t, want, r.Values[:2], 1e-13)
	}
	r := object[svdReport](t, trine(t, "svd", a, "--json", "--u", vectors).succeeds(t))
	assert.InDeltaSlice(t, want, []float64{r.Values[24], r.Values[23]}, 1e-13)
	assert.Equal(t, 25, r.Rank)
}

func TestEigPrintsTheEnds(t *testing.T) {
	assert.Regexp(t, `^2x2 complex128: 2 of 2 eigenvalues.*\n +1\n +3\n$`, trine(t, "eig", file(t, "a.mtx", hermitian)).succeeds(t))
	assert.Regexp(t, `^.*\n( +7\n){5} +\.\.\. 30 more\n( +7\n){5}$`, trine(t, "eig", file(t, "a.mtx", stencil(40, 7, 0))).succeeds(t))
	assert.Contains(t, trine(t, "eig", "--help").succeeds(t), "Examples:\n  trine eig")
}

func TestEigFails(t *testing.T) {
	good, dir := file(t, "a.mtx", hermitian), t.TempDir()
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(dir, link))
	for phrase, args := range map[string][]string{
		"a.mtx is not symmetric":         {file(t, "a.mtx", pivoting), "-n", "3"},
		"has shape 3x2":                  {file(t, "a.mtx", tall)},
		"holds a NaN":                    {file(t, "a.mtx", realArray+"1 1\nnan\n")},
		"pass --dense":                   {file(t, "a.mtx", realSparse+"20000 20000 0\n")},
		"b.mtx is not positive definite": {good, "--metric", file(t, "b.mtx", indefinite)},
		"--metric must be 2x2":           {good, "--metric", file(t, "b.mtx", pivoting)},
		"a better conditioned metric":    {file(t, "a.mtx", stencil(11, 2, -1)), "--metric", file(t, "b.mtx", hilbert(11)), "--vectors", filepath.Join(dir, "v.npy")},
		"the metric is singular":         {file(t, "a.mtx", stencil(12, 2, -1)), "--metric", file(t, "b.mtx", hilbert(12))},
		"at most 0:2":                    {good, "--indices", "1:3"},
		"use at most":                    {good, "--indices", "3:"},
		"0 <= LO <= HI":                  {good, "--indices", "2:1"},
		"numbers with LO <= HI":          {good, "--interval", "nan:1"},
		"use one":                        {good, "--indices", "0:1", "--interval", "0:1"},
		"--out and --vectors are the":    {good, "--vectors", filepath.Join(link, "w.npy"), "-n", "2"},
		"the matrix and --vectors are":   {good, "--vectors", good},
		"directory that exists":          {good, "--vectors", filepath.Join(dir, "absent", "v.npy")},
	} {
		t.Run(phrase, func(t *testing.T) {
			trine(t, append([]string{"eig", "--json", "--out", filepath.Join(dir, "w.npy")}, args...)...).fails(t, phrase)
			assert.Empty(t, entries(t, dir))
		})
	}
}
