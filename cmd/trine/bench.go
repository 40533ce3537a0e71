package main

import (
	"github.com/spf13/cobra"
)

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bench",
		Short:   "Time one of Trine's operations",
		Example: "  trine bench redistribute -n 2 --shape 4096x4096 --from '(BLOCK,*)' --to '(*,BLOCK)'",
		// Without these, cobra answers an unknown benchmark with help and success.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(benchRedistributeCommand())
	return cmd
}
