package main

import (
	"bytes"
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

// An entrant is a program in one of its settings.
type entrant struct {
	best    *result // its column, which takes the faster of its settings
	program string
	args    []string
	env     []string
}

type result struct {
	Seconds    float64 `json:"seconds"`
	First      float64 `json:"first_seconds"`
	Iterations int     `json:"iterations"`
}

// race sets each entrant's column.
func race(ctx context.Context, entrants ...entrant) error {
	fmt.Fprintln(os.Stderr, "timing", entrants[0].program, strings.Join(entrants[0].args, " "))
	// Taking turns spreads a noisy spell over all entrants.
	seconds, firsts := make([][]float64, len(entrants)), make([][]float64, len(entrants))
	iterations := make([]int, len(entrants))
	for range *launches {
		for i, e := range entrants {
			r, err := e.launch(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", e.program, err)
			}
			seconds[i], firsts[i] = append(seconds[i], r.Seconds), append(firsts[i], r.First)
			iterations[i] = r.Iterations
		}
	}
	for i, e := range entrants {
		if median := timing.Median(seconds[i]); e.best.Seconds == 0 || median < e.best.Seconds {
			*e.best = result{median, timing.Median(firsts[i]), iterations[i]}
		}
	}
	return nil
}

// trine returns the entrant for one of the command's benchmarks.
func trine(best *result, shared bool, args ...string) entrant {
	setting := "TRINE_SHARED=0"
	if shared {
		setting = "TRINE_SHARED=1"
	}
	return entrant{best, "trine", slices.Concat([]string{"bench"}, args, []string{"--json"}), []string{setting}}
}

func words(numbers ...int) (list []string) {
	for _, n := range numbers {
		list = append(list, strconv.Itoa(n))
	}
	return list
}

func (e entrant) launch(ctx context.Context) (r result, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, *timeout, fmt.Errorf("still running after %v; raise -timeout", *timeout))
	defer cancel()
	job := launch.Job{Ranks: ranks, Program: filepath.Join(*out, e.program), Args: e.args, Env: slices.Concat(everyone, e.env)}
	cmd, err := job.Command(ctx)
	if err != nil {
		return r, err
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return r, context.Cause(ctx)
	}
	if err != nil {
		return r, fmt.Errorf("%w\n%s", err, &stderr)
	}
	if json.Unmarshal(output, &r) != nil || r.Seconds <= 0 {
		return r, fmt.Errorf("it printed %q, not a JSON object with its seconds", output)
	}
	return r, nil
}
