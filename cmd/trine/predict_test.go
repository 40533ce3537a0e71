package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/perfmodel"
)

const savedProfile = "../../perfmodel/testdata/version1.json"

func predict(t *testing.T, flags string) outcome {
	t.Helper()
	return trine(t, append([]string{"predict", "cg", "--profile", savedProfile}, strings.Fields(flags)...)...)
}

func TestCalibrateOnOneRankAndPredict(t *testing.T) {
	dir := t.TempDir()
	out, page := filepath.Join(dir, "p.json"), filepath.Join(dir, "p.html")
	o := trine(t, "calibrate", "--quick", "--out", out, "--report", page, "--json")
	require.Zero(t, o.status, o.stderr)
	assert.Contains(t, o.stderr, "trine: warning: one rank cannot measure messages")
	assert.True(t, object[calibrationReport](t, o.stdout, "ranks", "hosts", "oversubscribed", "seconds", "warnings").Quick)
	assert.Equal(t, []string{page, out}, entries(t, dir))

	text := finish(t, command(t, []string{"TRINE_MACHINE=" + out}, "predict", "cg", "--grid", "8", "--ranks", "1,2")).succeeds(t)
	assert.Regexp(t, `\n1 .* 100% .* calibration\n2 .* ranks, network, calibration\n`, text)
	assert.Contains(t, text, "no network was measured")

	trine(t, "calibrate", "--out", filepath.Join(dir, "no", "p.json")).fails(t, "cannot write")
}

// The iterations come from code that shares only its tests of convergence with the solver.
func TestPredictionsDescribeTheRealWork(t *testing.T) {
	const tridiagonal = "%%MatrixMarket matrix coordinate real symmetric\n4 4 7\n1 1 2\n2 1 -1\n2 2 3\n3 2 -1\n3 3 4\n4 3 -1\n4 4 9\n"
	matrix := file(t, "a.mtx", tridiagonal)
	penalty := banded(t, 60, -1, 2.01, -1, 1e30)
	for question, work := range map[string]string{
		"--grid 21":                        "bench cg --size 21 --repeats 1",
		"--matrix " + matrix:               "solve --method cg --precond jacobi " + matrix,
		"--matrix " + penalty:              "solve --method cg --precond jacobi " + penalty,
		"--mesh square:30:tri --rtol 1e-6": "fem poisson --precond jacobi --mesh square:30:tri --rtol 1e-6",
		"--mesh cube:7:tet --elasticity":   "fem elasticity --precond jacobi --mesh cube:7:tet",
		"--mesh square:20 --elasticity":    "fem elasticity --precond jacobi --mesh square:20",
	} {
		f := object[perfmodel.Forecast](t, predict(t, question+" --ranks 4,1-2 --json").succeeds(t), "predictions", "fastest_ranks", "efficient_ranks")
		real := object[struct{ Iterations int }](t, trine(t, strings.Fields(work+" --json")...).succeeds(t), "iterations")
		assert.InDelta(t, real.Iterations, f.Iterations, 1, question)
		require.Len(t, f.Predictions, 3)
		assert.Equal(t, 4, f.Predictions[2].Ranks)
	}
	text := predict(t, "--grid 10 --ranks 1 --json").succeeds(t)
	_, first, _ := strings.Cut(text, `"predictions":[`)
	first, _, _ = strings.Cut(first, "}")
	p := object[perfmodel.Prediction](t, first+"}", "ranks", "seconds", "efficiency", "bytes_per_rank", "low_seconds", "high_seconds", "extrapolated")
	assert.Equal(t, 12*6400+76*1000, p.Bytes)
}

func TestPredictRefusesBadInput(t *testing.T) {
	for flags, phrase := range map[string]string{
		"":                           "give one problem",
		"--grid 4 --mesh cube:4":     "give one problem",
		"--grid 4 --elasticity":      "needs --mesh",
		"--grid 100001":              "from 1 to 100000",
		"--grid 4 --ranks 4-2":       "such as 1,2,4",
		"--grid 4 --ranks 65537":     "from 1 to 65536",
		"--grid 4 --efficiency 70":   "trine: the efficiency is 70",
		"--matrix absent.mtx":        "absent.mtx: no such file",
		"--grid 4 --profile=":        "it is empty",
		"--grid 4 --profile main.go": "main.go: line 1",
	} {
		predict(t, flags).fails(t, phrase)
	}
	finish(t, command(t, []string{"TRINE_MACHINE="}, "predict", "cg", "--grid", "4")).fails(t, "needs --profile")
}

func TestPlanGivesSecondsWithAProfile(t *testing.T) {
	move := func(flags string) string { return plan(t, "1000x1000", "(BLOCK,*)", "(*,BLOCK)", flags).succeeds(t) }
	if os.Getenv("TRINE_MACHINE") == "" {
		assert.NotContains(t, move("--ranks 2 --json"), "seconds")
	}
	time := object[perfmodel.Time](t, move("--ranks 2 --json --profile "+savedProfile), "moved_elements", "seconds", "low_seconds", "high_seconds", "extrapolated")
	assert.Positive(t, time.Seconds)
	assert.Empty(t, time.Extrapolated)
	assert.Regexp(t, `(?s)\ntakes .*no network was measured`, move("--ranks 64 --profile "+savedProfile))
}
