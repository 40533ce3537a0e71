package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/runtime"
)

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bench",
		Short:   "Time one of Trine's operations",
		Example: "  trine bench redistribute -n 2 --shape 4096x4096 --from '(BLOCK,*)' --to '(*,BLOCK)'",
	}
	return withSubcommands(cmd, benchRedistributeCommand(), benchTransposeCommand(), benchJacobiCommand(), benchCallCommand(), benchCGCommand(), benchPageRankCommand(),
		benchDenseCommand("gesv", "an LU solve", timing.Gesv),
		benchDenseCommand("potrf", "a Cholesky factorisation", timing.Potrf),
		benchDenseCommand("gemm", "a product", timing.Gemm))
}

// times reports a benchmark's repeats.
type times struct {
	Work    string  `json:"work"`
	Ranks   int     `json:"ranks"`
	Repeats int     `json:"repeats"`
	Seconds float64 `json:"seconds"`
	Min     float64 `json:"min_seconds"`
	Max     float64 `json:"max_seconds"`
}

func timesOf(t *runtime.Team, work string, seconds []float64) times {
	return times{work, t.Size(), len(seconds), timing.Median(seconds), slices.Min(seconds), slices.Max(seconds)}
}

func (r times) String() string {
	return fmt.Sprintf("%s on %s\nmedian  %v of %s (%v to %v)\n", r.Work, human.Count(r.Ranks, "rank", "ranks"),
		duration(r.Seconds), human.Count(r.Repeats, "repeat", "repeats"), duration(r.Min), duration(r.Max))
}
