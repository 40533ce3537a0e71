package main

import (
	"context"
	"fmt"
	"strconv"
)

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
