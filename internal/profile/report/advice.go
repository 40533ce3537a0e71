package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/profile"
)

// Advice is given only for what costs at least so much of the run, and so long.
const (
	leastShare   = 0.05
	serialShare  = 0.25
	leastSeconds = 0.01

	leastMoves     = 3 // remapping the array instead would cost one or two
	leastImbalance = 1.2
	maxAdvice      = 5
)

// Advice is a change that should make the program faster.
type Advice struct {
	Kind    string  `json:"kind"`
	Row     string  `json:"row"`
	Seconds float64 `json:"seconds"` // at stake
	Text    string  `json:"text"`
}

func (j Job) advise(t *Tally) []Advice {
	list, run := []Advice{}, seconds(t.End-t.Start)
	add := func(kind string, row *total, lost, share float64, finding, remedy string) {
		if lost >= max(share*run, leastSeconds) {
			list = append(list, Advice{kind, row.Name, lost, fmt.Sprintf("%s: %s. At stake: %s, %.0f%% of the run.", finding, remedy, duration(lost), 100*lost/run)})
		}
	}
	for _, row := range t.Rows {
		mean, busiest := row.meanComputing(), seconds(row.Busiest.Value)
		switch {
		case row.Kind == "SERIAL" && row.Ranks > 1:
			add("serial", row, seconds(row.Time.Sum())/float64(row.Ranks), serialShare,
				fmt.Sprintf("%s is SERIAL%s, so one rank works while the others wait", quote(row.Name), at(row.Source)), "make it LOCAL, or call it less often")
			continue
		case row.imbalance() >= leastImbalance:
			name, remedy := quote(row.Name), "spread the work more evenly, as with CYCLIC or GEN_BLOCK"
			if row.Kind == profile.Program {
				name, remedy = "The program's own code", "share out what that rank does alone"
			}
			add("imbalance", row, busiest-mean, 2*leastShare,
				fmt.Sprintf("%s is unbalanced%s; rank %d computed for %s and the average rank for %s", name, at(row.Source), row.Busiest.Rank, duration(busiest), duration(mean)), remedy)
		}
		for _, a := range row.Arguments {
			if a.Needless >= leastMoves {
				lost := seconds(a.Time.Sum()) / float64(row.Ranks) * float64(a.Needless) / float64(a.Calls)
				add("move", row, lost, leastShare, fmt.Sprintf("%s was moved %d times to call %s%s", quote(row.nameOf(a)), a.Needless, quote(row.Name), at(row.Source)),
					fmt.Sprintf("keep it as %s instead of %s", a.Declared, a.Given))
			}
		}
	}
	slices.SortStableFunc(list, func(a, b Advice) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return list[:min(len(list), maxAdvice)]
}

// quote marks a name, which the page sets in bold.
func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "'") + "`" }

func at(source string) string {
	if source == "" {
		return ""
	}
	return " (" + source + ")"
}
