package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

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
	best    *float64 // its column, which takes the faster of its settings
	program string
	args    []string
	env     []string
}

func measure(ctx context.Context, dir string, m move) (row, error) {
	r := row{move: m}
	n, reps := strconv.Itoa(*size), strconv.Itoa(*repeats)
	trine := []string{"bench", "redistribute", "--json", "--shape", n + "x" + n, "--from", m.from, "--to", m.to, "--repeats", reps}
	peer := []string{n, n}
	for _, v := range slices.Concat(m.src[:], m.dst[:]) {
		peer = append(peer, strconv.Itoa(v))
	}
	peer = append(peer, reps)
	memcpy := []string{"memcpy", n, n, reps}
	entrants := []entrant{
		{&r.trine, "trine", trine, []string{"TRINE_SHARED=1"}},
		{&r.alltoallw, "alltoallw", peer, nil},
		{&r.gemr2d, "gemr2d", peer, nil},
		{&r.memcpy, "copy", memcpy, nil},
		{&r.messages, "trine", trine, []string{"TRINE_SHARED=0"}},
		{&r.alltoallw, "alltoallw", peer, tuned},
		{&r.gemr2d, "gemr2d", peer, tuned},
		{&r.memcpy, "copy", memcpy, tuned},
	}
	var err error
	r.path, err = race(ctx, dir, entrants)
	return r, err
}

// race sets each entrant's column, and returns the path that the first took.
func race(ctx context.Context, dir string, entrants []entrant) (path string, err error) {
	// Taking turns spreads a noisy spell over all entrants.
	seconds := make([][]float64, len(entrants))
	for range *launches {
		for i, e := range entrants {
			result, err := e.launch(ctx, dir)
			if err != nil {
				return "", fmt.Errorf("%s: %w", e.program, err)
			}
			seconds[i] = append(seconds[i], result.Seconds)
			if i == 0 {
				path = result.Path
			}
		}
	}
	for i, e := range entrants {
		if median := timing.Median(seconds[i]); *e.best == 0 || median < *e.best {
			*e.best = median
		}
	}
	return path, nil
}

type result struct {
	Seconds float64 `json:"seconds"`
	Path    string  `json:"path"`
}

func (e entrant) launch(ctx context.Context, dir string) (r result, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, *timeout, fmt.Errorf("still running after %v; raise -timeout", *timeout))
	defer cancel()
	job := launch.Job{Ranks: ranks, Program: filepath.Join(dir, e.program), Args: e.args, Env: slices.Concat(everyone, e.env)}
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
