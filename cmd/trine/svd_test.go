package main

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSVDFilesRebuildTheMatrix(t *testing.T) {
	for ranks, matrix := range map[string]string{"2": tall, "4": realArray + "2 3\n1\n0\n1\n1\n1\n2\n"} {
		dir, path := t.TempDir(), file(t, "a.mtx", matrix)
		s, u, vh := filepath.Join(dir, "s.mtx"), filepath.Join(dir, "u.mtx"), filepath.Join(dir, "vh.mtx")
		r := object[svdReport](t, trine(t, "svd", path, "-n", ranks, "--json", "--out", s, "--u", u, "--vh", vh).succeeds(t), "residual")
		want := []float64{math.Sqrt(4 + math.Sqrt(10)), math.Sqrt(4 - math.Sqrt(10))}
		require.Equal(t, r.Values, numbers(t, s)[2:])
		assert.InDeltaSlice(t, want, r.Values, 1e-14)
		assert.InEpsilon(t, want[0]/want[1], float64(r.Condition), 1e-14)
		assert.Equal(t, 2, r.Rank)
		left, right := numbers(t, u)[2:], numbers(t, vh)[2:]
		for k, element := range numbers(t, path)[2:] {
			i, j := k%r.Rows, k/r.Rows
			assert.InDelta(t, element, left[i]*want[0]*right[2*j]+left[r.Rows+i]*want[1]*right[2*j+1], 1e-14)
		}
	}
}

func TestSVDReports(t *testing.T) {
	vh := filepath.Join(t.TempDir(), "vh.npy")
	assert.Regexp(t, `^2x2 complex128: 2 singular values.*\n +3\n +1\nnumerical rank 2\ncondition +3\nresidual`,
		trine(t, "svd", file(t, "a.mtx", hermitian), "--vh", vh).succeeds(t))
	assert.FileExists(t, vh)
	assert.Contains(t, trine(t, "svd", file(t, "a.mtx", hilbert(12))).succeeds(t), "numerical rank 11\n")
	assert.Contains(t, trine(t, "svd", file(t, "a.mtx", realSparse+"2 3 0\n"), "--json").succeeds(t), `"values":[0,0],"numerical_rank":0,"condition":"+Inf"`)
	assert.Contains(t, trine(t, "svd", file(t, "a.mtx", realSparse+"0 3 0\n"), "--json").succeeds(t), `"values":[],`)
	assert.Contains(t, trine(t, "svd", "--help").succeeds(t), "Examples:\n  trine svd")
}

func TestSVDFails(t *testing.T) {
	good, dir := file(t, "a.mtx", tall), t.TempDir()
	for phrase, args := range map[string][]string{
		"holds a NaN":                    {file(t, "a.mtx", realArray+"2 1\n1\nnan\n"), "-n", "2"},
		"pass --dense":                   {file(t, "a.mtx", realSparse+"20000 30000 0\n")},
		"--u and --vh are the same file": {good, "--vh", dir + "/./u.npy"},
		"must end in":                    {good, "--vh", filepath.Join(dir, "vh.txt")},
		"--out is empty":                 {good, "--out="},
	} {
		t.Run(phrase, func(t *testing.T) {
			trine(t, append([]string{"svd", "--u", filepath.Join(dir, "u.npy")}, args...)...).fails(t, phrase)
			assert.Empty(t, entries(t, dir))
		})
	}
}
