package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/cmd/trine/internal/picture"
	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/layout"
)

const (
	maxDrawnRanks = 65536
	maxListedRuns = 1_000_000
)

func layoutCommand() *cobra.Command {
	var (
		shape extents
		m     mapping
		ranks count
	)
	cmd := &cobra.Command{
		Use:   "layout --shape S --map M --ranks P",
		Short: "Draw which rank owns which elements",
		Long: fmt.Sprintf(`Draw which rank owns which elements. No job is started.

Each cell shows its owner. Axis 0 runs down and axis 1 across; further axes give
a plane each. Indices count from 0, and lo:hi leaves out hi. Of a long cyclic
axis only the start is drawn. The limits are %d axes, %d ranks and, for --json,
%d ranges in all.`, layout.MaxAxes, maxDrawnRanks, maxListedRuns),
		Example: "  trine layout --shape 8x12 --map '(BLOCK,CYCLIC(2))' --ranks 6 --svg layout.svg",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().Var(&shape, "shape", "the array's extents, such as 100, 4096x512 or scalar")
	cmd.Flags().Var(&m, "map", "its mapping, such as '(CYCLIC(64),CYCLIC(64)) ONTO (2,3)'")
	cmd.Flags().Var(&ranks, "ranks", "the number of ranks")
	svg := cmd.Flags().String("svg", "", "also draw it in this `file`")
	requireFlags(cmd, "shape", "map", "ranks")
	return onOneRank(cmd, func(f *fileList, _ []string) { f.writes("--svg", *svg) }, func([]string) (report, error) {
		collective.Require(ranks <= maxDrawnRanks, "--ranks is %d; a layout can be shown for at most %d", ranks, maxDrawnRanks)
		l := collective.Must(layout.New(m.Mapping, int(ranks), shape...))
		r := &layoutReport{layout: l, Shape: shape, Map: m.Mapping.String(), Grid: append([]int{}, hidden.Of(l).Divisions()...), Replicas: l.Replicas()}
		if wantsJSON(cmd) {
			collective.Check(r.list())
		}
		if cmd.Flags().Changed("svg") {
			collective.Check(atomicfile.Write(*svg, picture.SVG(l)))
		}
		return r, nil
	})
}

type layoutReport struct {
	layout   *layout.Layout
	Shape    []int        `json:"shape"`
	Map      string       `json:"map"`
	Grid     []int        `json:"grid"`
	Replicas int          `json:"replicas"`
	Elements []int        `json:"elements"`
	Ranks    [][][][2]int `json:"ranks"` // by rank, axis and run
}

func (r *layoutReport) String() string { return picture.Text(r.layout) }

func (r *layoutReport) list() error {
	listed := 0
	for rank := range r.layout.Ranks() {
		part := r.layout.Part(rank)
		axes := make([][][2]int, r.layout.Axes())
		for axis := range axes {
			axes[axis] = [][2]int{}
			for lo, hi := range part.Indices(axis).Runs() {
				if listed++; listed > maxListedRuns {
					return fmt.Errorf("%v has more than %d ranges of indices, the limit of --json; leave that out, or use a smaller shape",
						r.layout, maxListedRuns)
				}
				axes[axis] = append(axes[axis], [2]int{lo, hi})
			}
		}
		r.Ranks, r.Elements = append(r.Ranks, axes), append(r.Elements, part.Size())
	}
	return nil
}
