package main

import (
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/core/team"
)

// checkFlag adds --check, which sets the variable for this process and the ranks that it starts.
func checkFlag(cmd *cobra.Command) {
	cmd.Flags().BoolFunc("check", "catch overruns, misused arguments and stray messages, at a cost (as TRINE_CHECK=1)", func(text string) error {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return err
		}
		if on {
			return os.Setenv(team.CheckVariable, "1")
		}
		return os.Unsetenv(team.CheckVariable)
	})
}
