package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/testing/env"
)

// banded returns the file of a tridiagonal matrix. One element of its diagonal may differ.
func banded(t *testing.T, n int, below, on, above, middle float64) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s%d %[2]d %d\n", realSparse, n, 3*n-2)
	for i := 1; i <= n; i++ {
		if i == n/2 {
			fmt.Fprintln(&text, i, i, middle)
		} else {
			fmt.Fprintln(&text, i, i, on)
		}
		if i > 1 {
			fmt.Fprintln(&text, i, i-1, below)
			fmt.Fprintln(&text, i-1, i, above)
		}
	}
	return file(t, "a.mtx", text.String())
}

func iterated(t *testing.T, args ...string) (r sparseReport, x []float64, stderr string) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "x.mtx")
	o := trine(t, append([]string{"solve", "--json", "--out", out}, args...)...)
	require.Zero(t, o.status, o.stderr)
	r = object[sparseReport](t, o.stdout, "method", "residual", "scaled_residual", "seconds", "iterations")
	assert.LessOrEqual(t, r.Residual, r.Tolerance)
	assert.Len(t, r.History, r.Iterations+1)
	return r, numbers(t, out), o.stderr
}

func TestSolveChoosesAnIteration(t *testing.T) {
	const n = denseRows + 1
	ones := append([]float64{n, 1}, slices.Repeat([]float64{1}, n)...)
	for name, c := range map[string]struct {
		args            []string
		method, warning string
		precond         precond
	}{
		"definite":      {[]string{banded(t, n, -1, 3, -1, 3), "-n", "3"}, "cg", "^$", "ic"},
		"unsymmetric":   {[]string{banded(t, n, -1, 3, 1, 3)}, "gmres", "^$", "jacobi"},
		"zero diagonal": {[]string{banded(t, n, -1, 3, -1, 0)}, "gmres", "^$", "none"},
		"indefinite":    {[]string{banded(t, n, -1, 3, -1, 0.1), "--precond", "jacobi", "-n", "2"}, "gmres", "^trine: warning: .* not positive definite.* gmres took over\n$", "jacobi"},
		"multigrid":     {[]string{banded(t, n, -1, 2, -1, 2), "--precond", "amg", "-n", "2"}, "cg", "^$", "amg"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.precond == "amg" {
				env.RequireHypre(t)
			}
			r, x, stderr := iterated(t, append(c.args, "--rtol", "1e-12")...)
			assert.Equal(t, c.method, r.Method)
			assert.Equal(t, c.precond, r.Precond)
			assert.Regexp(t, c.warning, stderr)
			assert.InDeltaSlice(t, ones, x, 1e-6)
		})
	}
}

func TestSolveIteratesOnSeveralSides(t *testing.T) {
	a := filepath.Join(t.TempDir(), "a.npy")
	trine(t, "convert", file(t, "a.mtx", pivoting), a).succeeds(t)
	r, x, _ := iterated(t, a, "--method", "gmres", "-n", "4", "--rhs", file(t, "b.mtx", realArray+"3 3\n7\n1\n17\n0\n0\n0\n1\n0\n4\n"))
	assert.InDeltaSlice(t, []float64{3, 3, 1, 2, 3, 0, 0, 0, 0, 0, 1}, x, 1e-12)
	assert.Equal(t, 3, r.Sides)
	assert.Contains(t, []int{3, 6}, r.Iterations, "a zero in x may take a second solve to check")
}

// The boundary of an 80x80 grid is held at 20, by a penalty on the diagonal or by scaling whole rows.
func TestSolveHoldsPenalties(t *testing.T) {
	const n = 80
	for _, c := range []struct {
		penalty      float64
		whole        bool
		method, rank string
	}{{1e8, false, "cg", "1"}, {1e12, false, "cg", "1"}, {1e30, false, "cg", "3"}, {1e30, true, "gmres", "1"}} {
		var a, b strings.Builder
		fmt.Fprintf(&a, "%s%d %[2]d %d\n", realSparse, n*n, 5*n*n-4*n)
		fmt.Fprintf(&b, "%s%d 1\n", realArray, n*n)
		for i := range n * n {
			neighbours := slices.DeleteFunc([]int{i - n, i - 1, i + 1, i + n}, func(k int) bool { return k < 0 || k >= n*n || k/n != i/n && k%n != i%n })
			scale, held := 1.0, 0.0
			if len(neighbours) < 4 && c.whole {
				scale, held = c.penalty, c.penalty
			} else if len(neighbours) < 4 {
				held = c.penalty
			}
			fmt.Fprintln(&a, i+1, i+1, scale*float64(len(neighbours))+held)
			for _, k := range neighbours {
				fmt.Fprintln(&a, i+1, k+1, -scale)
			}
			fmt.Fprintln(&b, 20*held)
		}
		r, x, stderr := iterated(t, file(t, "a.mtx", a.String()), "--rhs", file(t, "b.mtx", b.String()), "-n", c.rank)
		assert.Equal(t, c.method, r.Method)
		assert.Empty(t, stderr)
		assert.InDeltaSlice(t, slices.Repeat([]float64{20}, n*n), x[2:], 1e-7)
		assert.Less(t, r.BackwardError, 1e-12)
	}
}

func TestIterationsRefuseAnIllConditionedMatrix(t *testing.T) {
	args := []string{"solve", file(t, "a.mtx", hilbert(12)), "--method", "cg"}
	trine(t, args...).fails(t, "too ill-conditioned")
	assert.Contains(t, trine(t, append(args, "--accept-ill-conditioned")...).succeeds(t), "backward error")
}

func TestSolveReportsTrueResiduals(t *testing.T) {
	// One step of steepest descent gives x = (2/3, 2/3), and leaves (1/3, -1/3).
	r, _, _ := iterated(t, file(t, "a.mtx", realSparse+"2 2 2\n1 1 1\n2 2 2\n"), "--rhs", file(t, "b.mtx", realArray+"2 1\n1\n1\n"),
		"--method", "cg", "--precond", "none", "--rtol", "0.5")
	assert.InEpsilon(t, 1.0/3, r.Residual, 1e-12)
	assert.InEpsilon(t, 1.0/5, r.BackwardError, 1e-12)
	assert.InEpsilon(t, 1.0/3/(2*2.0/3+1)/2*0x1p53, r.Scaled, 1e-12)
}

func TestIterationsFail(t *testing.T) {
	chain, small := banded(t, 50, -1, 2, -1, 2.3), file(t, "a.mtx", pivoting)
	dir := t.TempDir()
	for phrase, args := range map[string][]string{
		"converge to 1e-08 after 3 iterations, with a residual of 0.2": {chain, "--method", "cg", "--precond", "none", "--max-iterations", "3", "-n", "2"},
		"raise the tolerance (see --rtol":                              {chain, "--method", "cg", "--rtol", "1e-30", "--rhs", file(t, "b.mtx", realSparse+"50 1 1\n7 1 1\n")},
		"restart less often":                                           {file(t, "a.mtx", realArray+"2 2\n0\n1\n-1\n0\n"), "--method", "gmres", "--restart", "1"},
		"not positive definite, as found":                              {file(t, "a.mtx", indefinite), "--method", "cg", "--precond", "none", "--rhs", file(t, "b.mtx", realArray+"2 1\n1\n0\n")},
		"not positive in row 1":                                        {file(t, "a.mtx", realSparse+"2 2 2\n1 1 1\n2 2 -1\n"), "--method", "cg"},
		"is not symmetric":                                             {small, "--method", "cg"},
		"row 0 has 0 on the diagonal":                                  {small, "--method", "gmres", "--precond", "jacobi"},
		"singular: row 1 is zero":                                      {file(t, "a.mtx", realSparse+"2 2 2\n1 1 1\n1 2 1\n"), "--method", "gmres"},
		"of its 2000000000 rows are zero":                              {file(t, "a.mtx", realSparse+"2000000000 2000000000 1\n1 1 1\n")},
		"the system is complex":                                        {file(t, "a.mtx", hermitian), "--method", "cg"},
		"needs a square matrix":                                        {file(t, "a.mtx", tall), "--method", "gmres"},
		"--precond does not apply: ":                                   {small, "--precond", "jacobi"},
		"and --rtol is 1e-30":                                          {file(t, "a.mtx", hilbert(8)), "--rtol", "1e-30", "--rhs", file(t, "b.mtx", realSparse+"8 1 1\n7 1 1\n")},
		"--rtol does not apply to":                                     {small, "--method", "lu", "--rtol", "1e-3"},
		"--restart does not apply to":                                  {small, "--method", "cg", "--restart", "5"},
		"above 0 and below 1":                                          {small, "--rtol", "nan"},
		"one of amg, ic, jacobi, none":                                 {small, "--precond", "ilu"},
	} {
		t.Run(phrase, func(t *testing.T) {
			trine(t, append([]string{"solve", "--json", "--out", filepath.Join(dir, "x.npy")}, args...)...).fails(t, phrase)
			assert.Empty(t, entries(t, dir))
		})
	}
}

func TestSolveShowsProgressAndHeedsCtrlC(t *testing.T) {
	// Restarting at every step, this would take hours.
	dir := t.TempDir()
	cmd := command(t, []string{"TRINE_TERMINAL=1"}, "solve", banded(t, 20_000, -1, 2, -1, 2), "--out", filepath.Join(dir, "x.npy"),
		"--method", "gmres", "--restart", "1", "--max-iterations", "16000000")
	pipe, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	stderr := bufio.NewReader(pipe)
	for text := ""; !strings.Contains(text, "GMRES"); {
		text, err = stderr.ReadString('%')
		require.NoError(t, err, text)
	}
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	rest, err := io.ReadAll(stderr)
	require.NoError(t, err)
	require.Error(t, cmd.Wait())
	assert.Equal(t, 130, cmd.ProcessState.ExitCode())
	assert.Regexp(t, `trine: .* was interrupted after \d+ iterations?, with a residual of \S+\n$`, string(rest))
	assert.Empty(t, entries(t, dir))
}
