package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBenchRedistributeNamesItsPath(t *testing.T) {
	const half = 1024 * 1024 * 8 / 2
	for setting, want := range map[string]moveReport{
		"TRINE_SHARED=1": {Path: "shared", Shared: half},
		"TRINE_SHARED=0": {Path: "messages", Messages: half},
	} {
		o := finish(t, command(t, []string{setting}, "bench", "redistribute", "-n", "2", "--json", "--repeats", "3",
			"--shape", "1024x1024", "--from", "(BLOCK,*)", "--to", "(CYCLIC,*) ROW_MAJOR"))
		r := object[moveReport](t, o.succeeds(t), "seconds", "first_seconds")
		assert.Equal(t, want, moveReport{Path: r.Path, Shared: r.Shared, Messages: r.Messages})
		assert.Equal(t, []int{2, 3, half}, []int{r.Ranks, r.Repeats, r.Local})
		assert.True(t, 0 < r.Min && r.Min <= r.Seconds && r.Seconds <= r.Max && r.First > 0, "%+v", r)
	}
}

func TestBenchRedistributeAsStarted(t *testing.T) {
	args := []string{"bench", "redistribute", "--shape", "4x3x2", "--from", "SERIAL", "--to", "REPLICATED"}
	assert.Contains(t, trine(t, args...).succeeds(t), "192 B within ranks, 0 B through shared memory, 0 B in messages")
	assert.Contains(t, underLauncher(t, 3, args...).succeeds(t), "on 3 ranks, verified")
}

func TestBenchRedistributeRefusesAMappingThatDoesNotFit(t *testing.T) {
	trine(t, "bench", "redistribute", "-n", "3", "--shape", "4x4", "--from", "SERIAL", "--to", "(BLOCK)").fails(t, "the target")
}

func TestBenchJacobiVerifiesBothKernels(t *testing.T) {
	for _, kernel := range []string{"go", "fortran"} {
		o := trine(t, "bench", "jacobi", "-n", "4", "--size", "5", "--kernel", kernel, "--repeats", "2", "--json") // one rank is empty
		r := object[times](t, o.succeeds(t), "seconds")
		assert.True(t, r.Ranks == 4 && r.Repeats == 2 && r.Seconds > 0, "%+v", r)
	}
	tooLarge := trine(t, "bench", "jacobi", "--size", "9000000")
	tooLarge.fails(t, "trine: float64 9000000x9000000") // with no name of a Go function before it
	trine(t, "bench", "jacobi", "--size", "5", "--kernel", "c").fails(t, "it must be go or fortran")
}

func TestBenchCallAllocatesNothing(t *testing.T) {
	r := object[callTimes](t, trine(t, "bench", "call", "-n", "2", "--calls", "200", "--repeats", "1", "--json").succeeds(t), "seconds", "allocations")
	assert.True(t, r.Seconds > 0 && r.Allocations == 0, "%+v", r)
}

func TestDenseBenchmarksVerifyTheirResults(t *testing.T) {
	for _, name := range []string{"gesv", "potrf", "gemm"} {
		o := trine(t, "bench", name, "-n", "3", "--size", "50", "--block", "8", "--grid", "3x1", "--repeats", "1", "--json")
		assert.Positive(t, object[times](t, o.succeeds(t), "seconds").Seconds)
	}
	trine(t, "bench", "gemm", "--size", "5", "--grid", "2x2").fails(t, "a grid of 2x2 does not fit a team of 1 rank")
}

func TestBenchCGTakesPETScsIterations(t *testing.T) {
	o := trine(t, "bench", "cg", "-n", "3", "--size", "12", "--repeats", "1", "--json")
	r := object[cgTimes](t, o.succeeds(t), "seconds", "iterations")
	assert.Equal(t, 30, r.Iterations)
	assert.LessOrEqual(t, r.Residual, 1e-8)
	trine(t, "bench", "cg", "--size", "16000000").fails(t, "use a smaller grid")
}
