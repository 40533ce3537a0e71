package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/runtime"
)

func benchCallCommand() *cobra.Command {
	calls, repeats := count(10_000), count(9)
	cmd := &cobra.Command{
		Use:     "call",
		Short:   "Time an empty LOCAL call to Fortran, with one array in place",
		Example: "  trine bench call -n 2",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().Var(&calls, "calls", "calls in each repeat")
	cmd.Flags().Var(&repeats, "repeats", "timed repeats after the first")
	return onRanks(cmd, nil, func(t *runtime.Team, _ []string) (report, error) {
		seconds, allocations, err := timing.Call(t, int(calls), int(repeats))
		if err != nil {
			return nil, err
		}
		return callTimes{timesOf(t, "an empty call", seconds), allocations}, nil
	})
}

type callTimes struct {
	times
	Allocations int `json:"allocations"`
}

func (r callTimes) String() string {
	return fmt.Sprintf("%vallocations in a call: %d\n", r.times, r.Allocations)
}
