package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// A comparison is a benchmark of Trine's against a peer that does the same work. Both use
// the default allocator, since the point is what Trine adds.
type comparison struct {
	trine    []string // after "trine bench"
	repeats  int
	peer     string     // the program
	settings [][]string // its arguments but the repeats; the fastest count
	target   float64    // for Trine's time over the peer's
}

func calls(ctx context.Context) (*report, error) {
	jacobi := func(kernel string, usual int, sweeps string, target float64) comparison {
		n := strconv.Itoa(scaled(usual))
		return comparison{[]string{"jacobi", "--kernel", kernel, "--size", n, "--sweeps", sweeps}, *repeats, "jacobi", [][]string{{n, sweeps}}, target}
	}
	n := strconv.Itoa(scaled(20_000))
	return runComparisons(ctx, jacobi("go", 4096, "10", 1.25), jacobi("fortran", 4096, "10", 1.05), jacobi("fortran", 512, "500", 1.15),
		comparison{[]string{"call", "--calls", n}, *repeats, "pingpong", [][]string{{"allreduce", "8", n}}, 5})
}

func dense(ctx context.Context) (*report, error) {
	// A launch of these takes seconds, so it has fewer repeats. Each setting is a block size and a grid.
	routine := func(name string, settings ...[3]int) comparison {
		n := strconv.Itoa(scaled(4000))
		d := comparison{[]string{name, "--size", n}, min(*repeats, 3), "gesv", nil, 1.05}
		for _, s := range settings {
			d.settings = append(d.settings, append([]string{"pd" + name, n}, words(s[:]...)...))
		}
		return d
	}
	return runComparisons(ctx, routine("gesv", [3]int{64, 1, 2}, [3]int{64, 2, 1}),
		routine("potrf", [3]int{128, 1, 2}, [3]int{128, 2, 1}), routine("gemm", [3]int{128, 1, 2}, [3]int{128, 2, 1}))
}

func runComparisons(ctx context.Context, comparisons ...comparison) (*report, error) {
	r := new(report)
	r.heading("`trine bench`", "Trine", "Peer", "Trine / peer", "Target")
	for _, d := range comparisons {
		var ours, theirs result
		name, repeats := strings.Join(d.trine, " "), strconv.Itoa(d.repeats)
		variants := []variant{trine(&ours, true, append(d.trine, "--repeats", repeats)...)}
		for _, args := range d.settings {
			variants = append(variants, variant{&theirs, d.peer, append(args, repeats), nil})
		}
		if err := timeInTurns(ctx, variants...); err != nil {
			return nil, err
		}
		r.row("`"+name+"`", ms(ours), ms(theirs), ratio(ours.Seconds/theirs.Seconds), ratio(d.target))
		r.atMost(ours.Seconds/theirs.Seconds, d.target, name+", Trine / peer")
	}
	return r, nil
}

func conjugateGradients(ctx context.Context) (*report, error) {
	if err := buildOptional(ctx, "cg", "PETSc", "petsc"); err != nil {
		return nil, err
	}
	r := new(report)
	r.heading("`--precond`", "Trine", "PETSc", "Iterations", "PETSc's iterations", "PETSc / Trine", "Target")
	// A launch takes seconds, so it has fewer repeats.
	n, few := strconv.Itoa(scaled(100)), strconv.Itoa(min(*repeats, 3))
	for _, c := range []struct {
		ours, theirs string
		target       float64
	}{{"jacobi", "jacobi", 1.25}, {"ic", "icc", 1}} {
		var ours, theirs result
		args := []string{c.theirs, n, few}
		err := timeInTurns(ctx, trine(&ours, true, "cg", "--size", n, "--precond", c.ours, "--repeats", few),
			variant{&theirs, "cg", args, nil}, variant{&theirs, "cg", args, tuned})
		if err != nil {
			return nil, err
		}
		gain := theirs.Seconds / ours.Seconds
		r.row("`"+c.ours+"`", ms(ours), ms(theirs), strconv.Itoa(ours.Iterations), strconv.Itoa(theirs.Iterations), ratio(gain), ratio(c.target))
		r.atLeast(gain, c.target, fmt.Sprintf("PETSc / Trine with %s", c.ours))
	}
	return r, nil
}
