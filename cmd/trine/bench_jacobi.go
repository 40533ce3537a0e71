package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/runtime"
)

func benchJacobiCommand() *cobra.Command {
	var size count
	sweeps, repeats := count(10), count(9)
	kernels := map[string]timing.Sweep{"go": timing.GoSweep, "fortran": timing.FortranSweep}
	cmd := &cobra.Command{
		Use:   "jacobi --size N",
		Short: "Time a five-point Jacobi sweep, with its exchange of shadows",
		Long: `Time a five-point Jacobi sweep over an NxN float64 grid in column blocks, with
its exchange of shadows, and verify the result.

The go kernel is a global.ForAll, and the fortran kernel a LOCAL procedure.`,
		Example: "  trine bench jacobi -n 2 --size 4096 --kernel go",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().Var(&size, "size", "rows and columns of the grid")
	kernel := cmd.Flags().String("kernel", "go", "go or fortran")
	cmd.Flags().Var(&sweeps, "sweeps", "sweeps in each repeat")
	cmd.Flags().Var(&repeats, "repeats", "timed repeats after the first")
	requireFlags(cmd, "size")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if kernels[*kernel] == nil {
			return usageError(cmd, fmt.Errorf("--kernel is %q; it must be go or fortran", *kernel))
		}
		return nil
	}
	return onRanks(cmd, nil, func(t *runtime.Team, _ []string) (report, error) {
		seconds, err := timing.Jacobi(t, int(size), int(sweeps), int(repeats), kernels[*kernel])
		if err != nil {
			return nil, err
		}
		return timesOf(t, fmt.Sprintf("a sweep of %dx%[1]d in %s", size, *kernel), seconds), nil
	})
}
