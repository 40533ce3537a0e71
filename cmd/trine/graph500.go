package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/graph/graph500"
	"github.com/trine-hpc/trine/runtime"
)

func graph500Command() *cobra.Command {
	var scale count
	roots := count(64)
	cmd := &cobra.Command{
		Use:   "graph500 --scale S",
		Short: "Run the Graph500 breadth-first search benchmark",
		Long: `Run the Graph500 breadth-first search benchmark: generate a Kronecker graph of
2^S vertices and 16 times as many edges, build it, and time searches from random
roots. Each is checked against the five rules, and a wrong one is an error.`,
		Example: "  trine graph500 -n 2 --scale 20",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().Var(&scale, "scale", "the logarithm of the number of vertices")
	cmd.Flags().Var(&roots, "roots", "searches")
	tuning := techniqueFlags(cmd.Flags())
	requireFlags(cmd, "scale")
	return onRanks(cmd, nil, func(t *runtime.Team, _ []string) (report, error) {
		result := runtime.Must(graph500.Run(cmd.Context(), t, int(scale), int(roots), tuning))
		return graph500Report{int(scale), factsOf(result.Graph), result, result.TEPS.Mean, result.Seconds.Mean, true}, nil
	})
}

type graph500Report struct {
	Scale int `json:"scale"`
	graphFacts
	graph500.Result
	HarmonicMeanTEPS float64 `json:"harmonic_mean_teps"`
	MeanSeconds      float64 `json:"mean_seconds"`
	Validated        bool    `json:"validated"`
}

// String uses the names of the benchmark's specification.
func (r graph500Report) String() string {
	var text strings.Builder
	line := func(name string, value float64) { fmt.Fprintf(&text, "%-26s %.9g\n", name+":", value) }
	line("SCALE", float64(r.Scale))
	line("edgefactor", 16)
	line("NBFS", float64(r.Roots))
	line("graph_generation", r.GenerationSeconds)
	line("num_mpi_processes", float64(r.Ranks))
	line("construction_time", r.ConstructionSeconds)
	summary := func(name, kind string, s graph500.Summary) {
		line("bfs_min_"+name, s.Min)
		line("bfs_firstquartile_"+name, s.FirstQuartile)
		line("bfs_median_"+name, s.Median)
		line("bfs_thirdquartile_"+name, s.ThirdQuartile)
		line("bfs_max_"+name, s.Max)
		line("bfs_"+kind+"mean_"+name, s.Mean)
		line("bfs_"+kind+"stddev_"+name, s.StdDev)
	}
	summary("time", "", r.Seconds)
	summary("nedge", "", r.Tuples)
	summary("TEPS", "harmonic_", r.TEPS)
	return text.String() + "validation: passed\n"
}
