package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	realArray    = "%%MatrixMarket matrix array real general\n"
	complexArray = "%%MatrixMarket matrix array complex general\n"
	realSparse   = "%%MatrixMarket matrix coordinate real general\n"
	// Its rows are (0 2 1), (1 0 0) and (3 1 4).
	pivoting = realArray + "3 3\n0\n1\n3\n2\n0\n1\n1\n0\n4\n"
	// Its rows are (2 i) and (-i 2), and its eigenvalues 1 and 3.
	hermitian = complexArray + "2 2\n2 0\n0 -1\n0 1\n2 0\n"
	// Its eigenvalues are -1 and 3.
	indefinite = realArray + "2 2\n1\n2\n2\n1\n"
	// Its columns are (1 1 1) and (0 1 2).
	tall = realArray + "3 2\n1\n1\n1\n0\n1\n2\n"
)

func solved(t *testing.T, args ...string) solveReport {
	t.Helper()
	out := trine(t, append([]string{"solve", "--json"}, args...)...).succeeds(t)
	r := object[solveReport](t, out, "method", "residual", "scaled_residual", "seconds", "iterations", "condition", "backward_error", "error_bound")
	if r.Rows > r.Columns {
		require.NotNil(t, r.Normal)
		assert.Less(t, *r.Normal, 16.0)
	} else {
		assert.Less(t, r.Scaled, 16.0)
		assert.Less(t, r.Residual, 1e-10)
	}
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

func TestSolveKnownSystems(t *testing.T) {
	for name, c := range map[string]struct {
		a, b, ranks, method string
		want                []float64
	}{
		"a vector":       {pivoting, realArray + "3 1\n7\n1\n17\n", "1", "lu", []float64{3, 1, 1, 2, 3}},
		"two sides":      {pivoting, realArray + "3 2\n7\n1\n17\n0\n0\n0\n", "6", "lu", []float64{3, 2, 1, 2, 3, 0, 0, 0}},
		"complex side":   {pivoting, complexArray + "3 1\n7 0\n1 1\n17 3\n", "2", "lu", []float64{3, 1, 1, 1, 2, 0, 3, 0}},
		"complex matrix": {complexArray + "2 2\n0 1\n0 0\n1 0\n2 0\n", realArray + "2 1\n5\n4\n", "3", "lu", []float64{2, 1, 0, -3, 2, 0}},
		"empty":          {realArray + "0 0\n", realArray + "0 1\n", "2", "cholesky", []float64{0, 1}},
		"hermitian":      {hermitian, complexArray + "2 1\n2 2\n4 -1\n", "4", "cholesky", []float64{2, 1, 1, 0, 2, 0}},
		"indefinite":     {indefinite, realArray + "2 1\n5\n4\n", "2", "lu", []float64{2, 1, 1, 2}},
		// The first side fits exactly, and the second is orthogonal to the columns.
		"least squares": {tall, realArray + "3 3\n1\n3\n5\n1\n-2\n1\n6\n0\n0\n", "4", "qr", []float64{2, 3, 1, 2, 0, 0, 5, -3}},
		"complex fit":   {complexArray + "2 1\n1 0\n0 1\n", realArray + "2 1\n2\n4\n", "2", "qr", []float64{1, 1, 1, -2}},
		"least norm":    {complexArray + "1 2\n1 0\n0 2\n", realArray + "1 1\n5\n", "3", "qr", []float64{2, 1, 1, 0, 0, -2}},
	} {
		t.Run(name, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "x.mtx")
			r := solved(t, file(t, "a.mtx", c.a), "--rhs", file(t, "b.mtx", c.b), "--out", out, "-n", c.ranks)
			assert.Equal(t, c.method, r.Method)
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

func hilbert(n int) string {
	text := fmt.Sprintf("%s%d %[2]d\n", realArray, n)
	for k := range n * n {
		text += fmt.Sprintln(1 / float64(k/n+k%n+1))
	}
	return text
}

func TestSolveWhereLUIsUnstable(t *testing.T) {
	for _, method := range []string{"auto", "qr"} {
		out := filepath.Join(t.TempDir(), "x.mtx")
		solved(t, file(t, "a.mtx", growth(100)), "--method", method, "--out", out)
		assert.InDeltaSlice(t, slices.Repeat([]float64{1}, 100), numbers(t, out)[2:], 1e-12)
	}
}

// penalised is the Laplacian of a square grid, with a penalty on the diagonal of its boundary.
func penalised(side int, penalty float64) string {
	var entries []string
	for k := range side * side {
		i, j, diagonal := k%side, k/side, 4.0
		if min(i, j) == 0 || max(i, j) == side-1 {
			diagonal = penalty
		}
		if entries = append(entries, fmt.Sprintln(k+1, k+1, diagonal)); i > 0 {
			entries = append(entries, fmt.Sprintln(k+1, k, -1))
		}
		if j > 0 {
			entries = append(entries, fmt.Sprintln(k+1, k+1-side, -1))
		}
	}
	return "%%MatrixMarket matrix coordinate real symmetric\n" + fmt.Sprintln(side*side, side*side, len(entries)) + strings.Join(entries, "")
}

func TestSolveWithPenalties(t *testing.T) {
	for method, ranks := range map[string]string{"auto": "3", "lu": "1", "qr": "1"} {
		out := filepath.Join(t.TempDir(), "x.mtx")
		r := solved(t, file(t, "a.mtx", penalised(9, 1e30)), "--method", method, "--out", out, "-n", ranks)
		assert.InDeltaSlice(t, slices.Repeat([]float64{1}, 81), numbers(t, out)[2:], 1e-14, method)
		assert.Less(t, r.BackwardError, 1e-15)
		assert.Less(t, float64(r.ErrorBound), 1e-13)
	}
}

func TestSolveTurnsToLUIfCholeskyIsInaccurate(t *testing.T) {
	// It passes for symmetric, but the triangle that Cholesky ignores spoils the residual.
	a := file(t, "a.mtx", realArray+"2 2\n1\n0\n1e-14\n1\n")
	trine(t, "solve", a, "--method", "cholesky").fails(t, "by cholesky is not accurate", "--method lu")
	assert.Equal(t, "lu", solved(t, a).Method)
}

func TestALargeElementHidesNoAsymmetry(t *testing.T) {
	a, out := file(t, "a.mtx", realArray+"3 3\n1e20\n0\n0\n0\n2\n-1\n0\n1.5\n2\n"), filepath.Join(t.TempDir(), "x.mtx")
	trine(t, "eig", a).fails(t, "is not symmetric")
	o := trine(t, "solve", a, "--rhs", file(t, "b.mtx", realArray+"3 1\n1e20\n8.5\n4\n"), "--out", out)
	require.Zero(t, o.status, o.stderr)
	assert.InDeltaSlice(t, []float64{3, 1, 1, 2, 3}, numbers(t, out), 1e-14)
}

func TestSolveTakesManyRowsIfNarrow(t *testing.T) {
	r := solved(t, file(t, "a.mtx", realSparse+"20000 2 2\n1 1 1\n20000 2 4\n"))
	assert.Equal(t, "qr", r.Method)
	assert.InEpsilon(t, 4, float64(r.Condition), 1e-12)
}

func TestSolveWarnsOnce(t *testing.T) {
	o := trine(t, "solve", "-n", "3", "--json", file(t, "a.mtx", hilbert(10)))
	require.Zero(t, o.status, o.stderr)
	assert.Regexp(t, `^trine: warning: [^\n]+ ill-conditioned [^\n]+ about 3 digits [^\n]+\n$`, o.stderr)
	assert.InEpsilon(t, 3.535e13, float64(object[solveReport](t, o.stdout).Condition), 0.01)

	o = trine(t, "solve", "--json", file(t, "a.mtx", realArray+"2 2\n1e200\n0\n0\n1e-200\n"))
	require.Zero(t, o.status, o.stderr)
	assert.Empty(t, o.stderr, "it is only badly scaled")
	assert.Contains(t, o.stdout, `"condition":"+Inf"`)

	for _, method := range []string{"auto", "qr"} {
		o = trine(t, "solve", file(t, "a.mtx", hilbert(14)), "--accept-ill-conditioned", "--method", method)
		require.Zero(t, o.status, o.stderr)
		assert.Contains(t, o.stderr, "no digit")
	}
}

func TestSolveFails(t *testing.T) {
	good, singular := file(t, "a.mtx", pivoting), file(t, "a.mtx", realArray+"2 2\n1\n2\n2\n4\n")
	big := file(t, "big.mtx", "%%MatrixMarket matrix coordinate complex general\n5001 5001 1\n1 1 1 0\n")
	dir := t.TempDir()
	for phrase, args := range map[string][]string{
		"singular: column 1":            {singular},
		"full rank: column 1":           {file(t, "a.mtx", realArray+"3 2\n1\n1\n1\n2\n2\n2\n")},
		"full rank: row 1":              {file(t, "a.mtx", realArray+"2 3\n1\n2\n1\n2\n1\n2\n")},
		"singular to working precision": {file(t, "a.mtx", hilbert(20)), "--rhs", file(t, "b.mtx", realArray+"20 1\n"+strings.Repeat("1\n-1\n", 10))},
		"is not symmetric":              {good, "--method", "cholesky"},
		"not positive definite":         {file(t, "a.mtx", indefinite), "--method", "cholesky"},
		"b.mtx holds a NaN":             {good, "--rhs", file(t, "b.mtx", realArray+"3 1\n1\ninf\n1\n")},
		"pass --method qr":              {file(t, "a.mtx", realSparse+"10 3000000 0\n")},
		"absent.mtx: no such file":      {"absent.mtx"},
		"NaN":                           {file(t, "a.mtx", realArray+"1 1\nnan\n")},
		"needs a square matrix":         {file(t, "a.mtx", realArray+"1 2\n1\n2\n"), "--method", "lu"},
		"must be 3 or 3xK":              {good, "--rhs", singular},
		"pass --method lu":              {big},
		"--accept-ill-conditioned":      {file(t, "a.mtx", hilbert(14))},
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
