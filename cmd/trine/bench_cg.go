package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/runtime"
)

func benchCGCommand() *cobra.Command {
	var size count
	repeats, kind := count(3), precond("jacobi")
	cmd := &cobra.Command{
		Use:   "cg --size N",
		Short: "Time conjugate gradients on the Laplacian of a cube",
		Long: `Time conjugate gradients on the seven-point Laplacian of an NxNxN grid, held as
a general sparse matrix in row blocks. The time covers making the preconditioner
and solving, from zero, to a true residual of 1e-8.`,
		Example: "  trine bench cg -n 2 --size 100 --precond ic",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().Var(&size, "size", "points along each edge of the grid")
	cmd.Flags().Var(&kind, "precond", "the preconditioner: "+precondNames())
	cmd.Flags().Var(&repeats, "repeats", "timed solves after the first")
	requireFlags(cmd, "size")
	return onRanks(cmd, nil, func(t *runtime.Team, _ []string) (report, error) {
		n := int(size)
		a, err := timing.Laplacian(t, [3]int{n, n, n})
		if err != nil {
			return nil, err
		}
		seconds, result, err := timing.CG(cmd.Context(), a, int(repeats), preconditioners[string(kind)])
		if err != nil {
			return nil, err
		}
		return cgTimes{timesOf(t, fmt.Sprintf("CG on %dx%[1]dx%[1]d with %s", n, kind), seconds), result.Iterations, result.Residual}, nil
	})
}

type cgTimes struct {
	times
	Iterations int     `json:"iterations"`
	Residual   float64 `json:"residual"`
}

func (r cgTimes) String() string {
	return fmt.Sprintf("%viterations: %d, to a residual of %.3g\n", r.times, r.Iterations, r.Residual)
}
