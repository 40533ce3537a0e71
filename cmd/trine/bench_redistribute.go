package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/runtime"
)

func benchRedistributeCommand() *cobra.Command {
	var (
		shape    extents
		from, to mapping
		repeats  = count(15)
	)
	cmd := &cobra.Command{
		Use:   "redistribute --shape S --from M --to M",
		Short: "Time a move of a float64 array between two mappings",
		Long: `Time a move of a float64 array between two mappings, and verify the result.

The time is the median, over the repeats, of the slowest rank. Arrays are
column-major unless a mapping says ROW_MAJOR. TRINE_SHARED=0 makes the ranks of
one host use messages, as ranks on different hosts do.`,
		Example: "  trine bench redistribute -n 2 --shape 4096x4096 --from '(BLOCK,*)' --to '(CYCLIC,*)'",
	}
	cmd.Flags().Var(&shape, "shape", "the array's extents, such as 4096x512")
	cmd.Flags().Var(&from, "from", "the source's mapping, such as '(BLOCK,*)'")
	cmd.Flags().Var(&to, "to", "the target's mapping")
	cmd.Flags().Var(&repeats, "repeats", "timed moves after the first")
	requireFlags(cmd, "shape", "from", "to")
	return benchmark(cmd, func(t *runtime.Team) report {
		m := timing.Redistribute(t, shape, from.Mapping, to.Mapping, int(repeats))
		return reportMove(t, m, shape, from.Mapping.String(), to.Mapping.String())
	})
}

func benchTransposeCommand() *cobra.Command {
	size, repeats := count(4096), count(15)
	cmd := &cobra.Command{
		Use:     "transpose --size N",
		Short:   "Time the transpose of a row-major float64 matrix in row blocks",
		Example: "  trine bench transpose -n 2 --size 4096",
	}
	cmd.Flags().Var(&size, "size", "rows and columns of the matrix")
	cmd.Flags().Var(&repeats, "repeats", "timed transposes after the first")
	return benchmark(cmd, func(t *runtime.Team) report {
		m := timing.Transpose(t, int(size), int(repeats))
		return reportMove(t, m, []int{int(size), int(size)}, "(BLOCK,*) ROW_MAJOR", "its transpose")
	})
}

func reportMove(t *runtime.Team, m timing.Move, shape []int, from, to string) moveReport {
	return moveReport{
		Shape: shape, From: from, To: to, Ranks: t.Size(), Repeats: len(m.Repeats),
		Seconds: timing.Median(m.Repeats), Min: slices.Min(m.Repeats), Max: slices.Max(m.Repeats), First: m.First,
		Path: path(m), Local: m.Traffic.Local, Shared: m.Traffic.Shared, Messages: m.Traffic.Messages,
	}
}

func path(m timing.Move) string {
	switch shared, messages := m.Traffic.Shared > 0, m.Traffic.Messages > 0; {
	case shared && messages:
		return "mixed"
	case shared:
		return "shared"
	case messages:
		return "messages"
	}
	return "local"
}

type moveReport struct {
	Shape    []int   `json:"shape"`
	From     string  `json:"from"`
	To       string  `json:"to"`
	Ranks    int     `json:"ranks"`
	Repeats  int     `json:"repeats"`
	Seconds  float64 `json:"seconds"`
	Min      float64 `json:"min_seconds"`
	Max      float64 `json:"max_seconds"`
	First    float64 `json:"first_seconds"`
	Path     string  `json:"path"`
	Local    int     `json:"local_bytes"`
	Shared   int     `json:"shared_bytes"`
	Messages int     `json:"message_bytes"`
}

func (r moveReport) String() string {
	return fmt.Sprintf(`%s float64 from %s to %s on %s, verified
median  %v of %s (%v to %v), %.3g GB/s
first   %v, with planning and fresh memory
bytes   %s within ranks, %s through shared memory, %s in messages
`,
		human.Shape(r.Shape), human.Abridge(r.From), human.Abridge(r.To), human.Count(r.Ranks, "rank", "ranks"),
		duration(r.Seconds), human.Count(r.Repeats, "repeat", "repeats"), duration(r.Min), duration(r.Max),
		float64(r.Local+r.Shared+r.Messages)/r.Seconds/1e9,
		duration(r.First), human.Bytes(r.Local), human.Bytes(r.Shared), human.Bytes(r.Messages))
}
