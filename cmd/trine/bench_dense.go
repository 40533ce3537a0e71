package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/runtime"
)

func benchDenseCommand(name, work string, measure timing.Dense) *cobra.Command {
	var (
		size, block count
		grid        extents
		repeats     = count(5)
	)
	cmd := &cobra.Command{
		Use:   name + " --size N",
		Short: "Time " + work + " by ScaLAPACK",
		Long: "Time " + work + ` of NxN float64 matrices, and verify the result.

Operands are in row blocks, so the time includes all moves and checks.`,
		Example: "  trine bench " + name + " -n 2 --size 4000",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().Var(&size, "size", "the order of the matrices")
	cmd.Flags().Var(&block, "block", "the block size, in place of Trine's choice")
	cmd.Flags().Var(&grid, "grid", "the process grid, such as 2x3, in place of Trine's choice")
	cmd.Flags().Var(&repeats, "repeats", "timed repeats after the first")
	requireFlags(cmd, "size")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if grid != nil && len(grid) != 2 {
			return usageError(cmd, errors.New("--grid must have rows and columns, such as 2x3"))
		}
		return nil
	}
	return onRanks(cmd, nil, func(t *runtime.Team, _ []string) (report, error) {
		var options []lapack.Option
		if block > 0 {
			options = append(options, lapack.BlockSize(int(block)))
		}
		if grid != nil {
			options = append(options, lapack.Onto(grid[0], grid[1]))
		}
		seconds, err := measure(t, int(size), int(repeats), options...)
		if err != nil {
			return nil, err
		}
		return timesOf(t, fmt.Sprintf("%s of order %d", work, size), seconds), nil
	})
}
