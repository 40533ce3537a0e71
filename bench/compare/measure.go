package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/internal/timing"
)

var (
	// MPICH's ranks are bound by package launch.
	everyone = []string{"OPENBLAS_NUM_THREADS=1", "OMPI_MCA_hwloc_base_binding_policy=core"}
	// This allocator keeps freed memory, in huge pages.
	tuned = []string{"MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=4000000000", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"}
)

// A variant is a program in one of its settings.
type variant struct {
	best    *result // its column, which takes the faster of its settings
	program string
	args    []string
	env     []string
}

type result struct {
	Seconds    float64 `json:"seconds"`
	First      float64 `json:"first_seconds"`
	Mean       float64 `json:"mean_seconds"` // stands for Seconds where that is missing
	Sum        float64 `json:"sum"`
	Iterations int     `json:"iterations"`
	Bytes      int     `json:"bytes"`
	Stored     int     `json:"stored_edges"`
}

// timeInTurns sets each variant's column.
func timeInTurns(ctx context.Context, variants ...variant) error {
	return timeInTurnsOn(ctx, ranks, variants...)
}

// timeInTurnsOn is timeInTurns on any number of ranks.
func timeInTurnsOn(ctx context.Context, ranks int, variants ...variant) error {
	fmt.Fprintln(os.Stderr, "timing", variants[0].program, strings.Join(variants[0].args, " "))
	// Taking turns spreads a noisy spell over all variants.
	seconds, firsts := make([][]float64, len(variants)), make([][]float64, len(variants))
	latest := make([]result, len(variants))
	for range *launches {
		for i, e := range variants {
			r, err := e.launch(ctx, ranks)
			if err != nil {
				return fmt.Errorf("%s: %w", e.program, err)
			}
			seconds[i], firsts[i] = append(seconds[i], r.Seconds), append(firsts[i], r.First)
			latest[i] = r
		}
	}
	for i, e := range variants {
		if median := timing.Median(seconds[i]); e.best.Seconds == 0 || median < e.best.Seconds {
			*e.best = latest[i]
			e.best.Seconds, e.best.First = median, timing.Median(firsts[i])
		}
	}
	return nil
}

// trine returns the variant for one of the command's benchmarks.
func trine(best *result, shared bool, args ...string) variant {
	setting := "TRINE_SHARED=0"
	if shared {
		setting = "TRINE_SHARED=1"
	}
	return variant{best, "trine", slices.Concat([]string{"bench"}, args, []string{"--json"}), []string{setting}}
}

func words(numbers ...int) (list []string) {
	for _, n := range numbers {
		list = append(list, strconv.Itoa(n))
	}
	return list
}

func (e variant) output(ctx context.Context, ranks int) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, *timeout, fmt.Errorf("still running after %v; raise -timeout", *timeout))
	defer cancel()
	job := launch.Job{Ranks: ranks, Program: filepath.Join(*out, e.program), Args: e.args, Env: slices.Concat(everyone, e.env)}
	if e.program == pythonProgram() {
		job.Program = e.program
	}
	if *hostFile != "" {
		// Not every launcher passes variables to other hosts. The ranks are not bound, since the test hosts share their cores.
		job = launch.Job{Ranks: ranks, HostFile: *hostFile, Program: "env", Args: slices.Concat(job.Env, []string{"TRINE_THREADS=1", job.Program}, job.Args)}
	}
	cmd, err := job.Command(ctx)
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, &stderr)
	}
	return output, nil
}

func (e variant) launch(ctx context.Context, ranks int) (r result, err error) {
	output, err := e.output(ctx, ranks)
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(output, &r)
	if r.Seconds = cmp.Or(r.Seconds, r.Mean); err != nil || r.Seconds <= 0 {
		return r, fmt.Errorf("it printed %q, not a JSON object with its seconds", output)
	}
	return r, nil
}
