package main

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/graph/graph500"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func benchPageRankCommand() *cobra.Command {
	const iterations = 10
	var scale count
	repeats := count(3)
	cmd := &cobra.Command{
		Use:   "pagerank --scale S",
		Short: "Time PageRank on the Graph500 graph",
		Long: `Time a float64 PageRank iteration on the Kronecker graph of trine graph500. The
time is a tenth of a whole call with ten iterations.`,
		Example: "  trine bench pagerank -n 2 --scale 20 --hubs off",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().Var(&scale, "scale", "the logarithm of the number of vertices")
	cmd.Flags().Var(&repeats, "repeats", "timed calls")
	tuning := techniqueFlags(cmd.Flags())
	requireFlags(cmd, "scale")
	return onRanks(cmd, nil, func(t *runtime.Team, _ []string) (report, error) {
		g, err := graph500.Kronecker(t, int(scale), tuning)
		if err != nil {
			return nil, err
		}
		seconds := make([]float64, repeats)
		for k := range seconds {
			var ranks *runtime.Array[float64]
			seconds[k] = runtime.Must(timing.Slowest(t, func() (err error) {
				ranks, _, err = graph.PageRank(cmd.Context(), g, 0.85, iterations)
				return err
			})) / iterations
			if sum := runtime.Must(global.Sum(ranks)); !(math.Abs(sum-1) < 1e-9) {
				return nil, fmt.Errorf("the ranks add up to %v instead of 1", sum)
			}
			ranks.Free()
		}
		return timesOf(t, fmt.Sprintf("a PageRank iteration at scale %d", scale), seconds), nil
	})
}
