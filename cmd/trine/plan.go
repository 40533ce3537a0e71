package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/perfmodel"
	"github.com/trine-hpc/trine/redistribute"
)

const maxPlannedRanks = 1 << 20

var elementBytes = map[string]int{
	"float32": 4, "float64": 8, "complex64": 8, "complex128": 16, "int32": 4, "int64": 8, "uint8": 1, "bool": 1,
}

// planFlags are those of trine plan.
type planFlags struct {
	shape          extents
	from, to       mapping
	ranks, toRanks count
	elementType    string
	relabel        bool
	profile        *profileName
	perHost        count
}

func planCommand() *cobra.Command {
	var p planFlags
	cmd := &cobra.Command{
		Use:   "plan --shape S --from M --to M --ranks P",
		Short: "Price a redistribution",
		Long: fmt.Sprintf(`Count what a redistribution would move. No job is started.

With --to-ranks the job grows or shrinks: the source lies on the first P ranks and
the target on the first Q. With --relabel the target's parts are assigned to its ranks
so that the least moves: exactly for up to %d ranks, and greedily beyond.
With a profile from trine calibrate, the time of the move is predicted too.
The limit is %d ranks, or a quarter of that with --relabel.`, redistribute.MaxExactRanks, maxPlannedRanks),
		Example: "  trine plan --shape 4096x4096 --from '(BLOCK,*)' --to '(CYCLIC(64),CYCLIC(64))' --ranks 16\n" +
			"  trine plan --shape 48 --from '(BLOCK)' --to '(BLOCK)' --ranks 4 --to-ranks 6 --relabel",
		Args: cobra.NoArgs,
	}
	cmd.Flags().Var(&p.shape, "shape", "the array's extents, such as 100 or 4096x512")
	cmd.Flags().Var(&p.from, "from", "its mapping before the move, such as '(BLOCK,*)'")
	cmd.Flags().Var(&p.to, "to", "its mapping after the move")
	cmd.Flags().Var(&p.ranks, "ranks", "the number of ranks")
	cmd.Flags().Var(&p.toRanks, "to-ranks", "the number of ranks after the move (default: the same)")
	cmd.Flags().StringVar(&p.elementType, "type", "float64", "count bytes for this `type`: "+elementTypes())
	cmd.Flags().BoolVar(&p.relabel, "relabel", false, "relabel the target's ranks so that the least moves")
	p.profile = profileFlag(cmd, "give seconds too, from")
	perHostFlag(cmd, &p.perHost)
	requireFlags(cmd, "shape", "from", "to", "ranks")
	return onOneRank(cmd, nil, func([]string) (report, error) { return p.run(), nil })
}

func elementTypes() string { return strings.Join(slices.Sorted(maps.Keys(elementBytes)), ", ") }

func (p planFlags) run() report {
	p.toRanks = cmp.Or(p.toRanks, p.ranks)
	most := max(p.ranks, p.toRanks)
	collective.Require(elementBytes[p.elementType] > 0, "--type %q is not known; use one of %s", p.elementType, elementTypes())
	collective.Require(most <= maxPlannedRanks, "a move can be priced for at most %d ranks, not %d", maxPlannedRanks, most)
	profile := collective.Must(p.profile.load())
	collective.Require(profile != nil || p.perHost == 0, "--ranks-per-host affects only the seconds, which need --profile")
	from, err := p.onFirst(p.from.Mapping, int(p.ranks))
	collective.Require(err == nil, "--from: %w", err)
	to, err := p.onFirst(p.to.Mapping, int(p.toRanks))
	collective.Require(err == nil, "--to: %w", err)
	better := to
	if p.relabel {
		better = collective.Must(redistribute.Relabel(from, to))
	}
	before := collective.Must(redistribute.Price(from, to))
	after := before
	if better != to {
		after = collective.Must(redistribute.Price(from, better))
	}
	r := p.report(after)
	if profile != nil {
		time := collective.Must(profile.PredictMove(from, better, elementBytes[p.elementType], p.perHost.option(perfmodel.RanksPerHost)))
		r.Time = &time
	}
	if p.relabel {
		targets := cmp.Or(len(to.Mapping().Ranks()), to.Ranks())
		r.Relabelling = &relabelling{
			Map:           better.Mapping().String(),
			Exact:         targets <= redistribute.MaxExactRanks || to.Template().Mapping().IsSerial() || after.Moved == 0,
			SavedElements: before.Moved - after.Moved,
			SavedShare:    float64(before.Moved-after.Moved) / float64(max(before.Moved, 1)),
		}
	}
	return r
}

// onFirst lays the array out on the first n ranks of the larger job.
func (p planFlags) onFirst(m layout.Mapping, n int) (*layout.Layout, error) {
	l, err := layout.New(m, n, p.shape...)
	all := int(max(p.ranks, p.toRanks))
	if err != nil || n == all {
		return l, err
	}
	if m.Ranks() == nil && !l.Template().Mapping().IsSerial() {
		m = m.On(index.UpTo[int](n)...)
	}
	return layout.New(m, all, p.shape...)
}

type planReport struct {
	Shape         []int        `json:"shape"`
	Type          string       `json:"type"`
	From          string       `json:"from"`
	To            string       `json:"to"`
	Ranks         int          `json:"ranks"`
	ToRanks       int          `json:"to_ranks"`
	MovedElements int          `json:"moved_elements"`
	MovedBytes    int          `json:"moved_bytes"`
	KeptElements  int          `json:"kept_elements"`
	KeptShare     float64      `json:"kept_share"`
	Messages      int          `json:"messages"`
	Sender        rankLoad     `json:"busiest_sender"`
	Receiver      rankLoad     `json:"busiest_receiver"`
	Relabelling   *relabelling `json:"relabel,omitempty"`
	*perfmodel.Time
}

type rankLoad struct {
	Rank     int `json:"rank"`
	Elements int `json:"elements"`
	Bytes    int `json:"bytes"`
}

type relabelling struct {
	Map           string  `json:"map"`
	Exact         bool    `json:"exact"`
	SavedElements int     `json:"saved_elements"`
	SavedShare    float64 `json:"saved_share"`
}

func (p planFlags) report(cost redistribute.Cost) *planReport {
	size, keptShare := elementBytes[p.elementType], 1.0
	if cost.Moved > 0 {
		keptShare = float64(cost.Kept) / float64(cost.Kept+cost.Moved)
	}
	load := func(l redistribute.Share) rankLoad { return rankLoad{l.Rank, l.Elements, l.Elements * size} }
	return &planReport{
		Shape: p.shape, Type: p.elementType, From: p.from.Mapping.String(), To: p.to.Mapping.String(),
		Ranks: int(p.ranks), ToRanks: int(p.toRanks),
		MovedElements: cost.Moved, MovedBytes: cost.Moved * size, KeptElements: cost.Kept, KeptShare: keptShare,
		Messages: cost.Messages, Sender: load(cost.Sender), Receiver: load(cost.Receiver),
	}
}

func (r *planReport) String() string {
	var b strings.Builder
	line := func(label, format string, values ...any) {
		fmt.Fprintf(&b, "%-11s %s\n", label, fmt.Sprintf(format, values...))
	}
	elements := func(n int) string { return human.Count(n, "element", "elements") }
	fmt.Fprintf(&b, "%s %s from %s on %s to %s on %s\n", r.Type, human.Shape(r.Shape),
		human.Abridge(r.From), human.Count(r.Ranks, "rank", "ranks"), human.Abridge(r.To), human.Count(r.ToRanks, "rank", "ranks"))
	if l := r.Relabelling; l != nil {
		method := "the best there is"
		if !l.Exact {
			method = "found greedily"
		}
		line("relabelled", "%s", human.Abridge(l.Map))
		line("saves", "%s (%.1f%%), %s", elements(l.SavedElements), 100*l.SavedShare, method)
	}
	line("moves", "%s (%s) in %s", elements(r.MovedElements), human.Bytes(r.MovedBytes), human.Count(r.Messages, "message", "messages"))
	line("keeps", "%s (%.1f%%)", elements(r.KeptElements), 100*r.KeptShare)
	if r.MovedElements > 0 {
		line("sends most", "rank %d: %s", r.Sender.Rank, human.Bytes(r.Sender.Bytes))
		line("gets most", "rank %d: %s", r.Receiver.Rank, human.Bytes(r.Receiver.Bytes))
	}
	if r.Time != nil {
		line("takes", "%s (%s)", human.Seconds(r.Seconds), interval(*r.Time))
		b.WriteString(explainExtrapolations(r.Extrapolated))
	}
	return b.String()
}
