package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/sharedtest"
)

const (
	realArray    = "%%MatrixMarket matrix array real general\n"
	complexArray = "%%MatrixMarket matrix array complex general\n"
	// Its rows are (0 2 1), (1 0 0) and (3 1 4).
	pivoting = realArray + "3 3\n0\n1\n3\n2\n0\n1\n1\n0\n4\n"
)

func solved(t *testing.T, args ...string) solveReport {
	t.Helper()
	out := trine(t, append([]string{"solve", "--json"}, args...)...).succeeds(t)
	r := object[solveReport](t, out, "method", "residual", "scaled_residual", "seconds", "iterations")
	assert.Equal(t, "lu", r.Method)
	assert.Less(t, r.Scaled, 16.0)
	assert.Less(t, r.Residual, 1e-10)
	return r
}

// numbers returns those of a Matrix Market file, its extents first.
func numbers(t *testing.T, path string) (values []float64) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "%") {
			continue
		}
		for _, field := range strings.Fields(line) {
			v, err := strconv.ParseFloat(field, 64)
			require.NoError(t, err)
			values = append(values, v)
		}
	}
	return values
}

func TestSolveSampleMatrices(t *testing.T) {
	for name, rows := range map[string]int{"west0479.mtx": 479, "1138_bus.mtx": 1138, "LFAT5.mtx": 14, "e05r0100.mtx.gz": 236} {
		t.Run(name, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "x.mtx")
			r := solved(t, "-n", "4", sharedtest.Path(t, "matrices/"+name), "--out", out)
			assert.Equal(t, []int{rows, 4}, []int{r.Rows, r.Ranks})
			x := numbers(t, out)[2:]
			require.Len(t, x, rows)
			for _, v := range x {
				require.InDelta(t, 1, v, 1e-4)
			}
		})
	}
}

func TestSolveKnownSystems(t *testing.T) {
	for name, c := range map[string]struct {
		a, b, ranks string
		want        []float64
	}{
		"a vector":       {pivoting, realArray + "3 1\n7\n1\n17\n", "1", []float64{3, 1, 1, 2, 3}},
		"two sides":      {pivoting, realArray + "3 2\n7\n1\n17\n0\n0\n0\n", "6", []float64{3, 2, 1, 2, 3, 0, 0, 0}},
		"complex side":   {pivoting, complexArray + "3 1\n7 0\n1 1\n17 3\n", "2", []float64{3, 1, 1, 1, 2, 0, 3, 0}},
		"complex matrix": {complexArray + "2 2\n0 1\n0 0\n1 0\n2 0\n", realArray + "2 1\n5\n4\n", "3", []float64{2, 1, 0, -3, 2, 0}},
		"empty":          {realArray + "0 0\n", realArray + "0 1\n", "2", []float64{0, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "x.mtx")
			solved(t, file(t, "a.mtx", c.a), "--rhs", file(t, "b.mtx", c.b), "--out", out, "-n", c.ranks)
			got := numbers(t, out)
			require.Len(t, got, len(c.want))
			assert.InDeltaSlice(t, c.want, got, 1e-14)
		})
	}
}

func TestSolveWritesAColumnAsAVector(t *testing.T) {
	out := filepath.Join(t.TempDir(), "x.npy")
	text := trine(t, "solve", file(t, "a.mtx", pivoting), "--rhs", file(t, "b.mtx", realArray+"3 1\n7\n1\n17\n"), "--out", out).succeeds(t)
	assert.Contains(t, text, "3x3 float64 with 1 right-hand side, solved by lu on 1 rank")
	npy, err := os.ReadFile(out)
	require.NoError(t, err)
	assert.Contains(t, string(npy), "(3,)")
}

// growth is Wilkinson's matrix, whose last column doubles at each step of LU.
func growth(n int) string {
	text := fmt.Sprintf("%s%d %[2]d\n", realArray, n)
	for j := range n - 1 {
		text += strings.Repeat("0\n", j) + "1\n" + strings.Repeat("-1\n", n-j-1)
	}
	return text + strings.Repeat("1\n", n)
}

func TestSolveFails(t *testing.T) {
	good, singular := file(t, "a.mtx", pivoting), file(t, "a.mtx", realArray+"2 2\n1\n2\n2\n4\n")
	big := file(t, "big.mtx", "%%MatrixMarket matrix coordinate real general\n5001 5001 1\n1 1 1\n")
	dir := t.TempDir()
	for phrase, args := range map[string][]string{
		"singular: column 1":       {singular},
		"absent.mtx: no such file": {"absent.mtx"},
		"NaN":                      {file(t, "a.mtx", realArray+"1 1\nnan\n")},
		"needs a square matrix":    {file(t, "a.mtx", realArray+"1 2\n1\n2\n")},
		"must be 3 or 3xK":         {good, "--rhs", singular},
		"pass --method lu":         {big},
		"must be below 16":         {file(t, "a.mtx", growth(100))},
		// With a singular matrix, these show that the output is checked first.
		"directory that exists": {singular, "--out", filepath.Join(dir, "absent", "x.npy")},
		"must end in":           {singular, "--out", filepath.Join(dir, "x.csv")},
	} {
		t.Run(phrase, func(t *testing.T) {
			trine(t, append([]string{"solve", "-n", "2", "--json", "--out", filepath.Join(dir, "x.npy")}, args...)...).fails(t, phrase)
			assert.Empty(t, entries(t, dir))
		})
	}
}
