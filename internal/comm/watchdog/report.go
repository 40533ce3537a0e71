package watchdog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
)

// An answer says where a rank is. It is zero for a rank that gave none.
type answer struct {
	Where string
	Stuck time.Duration // in one operation; 0 in its own code
}

// A group is the ranks that are in one place.
type group struct {
	answer
	ranks []int
}

// mostGroups keeps the report of a large job readable.
const mostGroups = 24

// report lists the places, the most crowded first.
func report(limit time.Duration, answers []answer) string {
	var groups []*group
	known := map[string]*group{}
	for rank, a := range answers {
		g := known[a.Where]
		if g == nil {
			g = &group{answer: a}
			known[a.Where], groups = g, append(groups, g)
		}
		g.ranks, g.Stuck = append(g.ranks, rank), max(g.Stuck, a.Stuck)
	}
	// Between equals, those who have waited longer are waiting for the others.
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(min(len(b.Where), 1), min(len(a.Where), 1)), len(b.ranks)-len(a.ranks), cmp.Compare(b.Stuck/time.Second, a.Stuck/time.Second),
			cmp.Compare(min(b.Stuck, 1), min(a.Stuck, 1)))
	})
	var text strings.Builder
	fmt.Fprintf(&text, "an operation %s%v, so the job ends. The ranks are:\n", heartbeat.Outlasted, limit)
	var odd []int
	for i, g := range groups {
		mark := " "
		if i > 0 {
			mark, odd = ">", append(odd, g.ranks...)
		}
		switch {
		case i == mostGroups && i < len(groups)-1:
			fmt.Fprintf(&text, "  and in %d more places\n", len(groups)-1-i)
		case i > mostGroups && i < len(groups)-1:
		case g.Where == "":
			fmt.Fprintf(&text, "%s %s: no answer; stopped, or cut off from the network\n", mark, ranks(g.ranks))
		case g.Stuck >= time.Second:
			fmt.Fprintf(&text, "%s %s: %s, for %v\n", mark, ranks(g.ranks), g.Where, g.Stuck.Round(time.Second))
		default:
			fmt.Fprintf(&text, "%s %s: %s\n", mark, ranks(g.ranks), g.Where)
		}
	}
	if slices.Sort(odd); len(odd) == 0 {
		return text.String() + "All are in one place: see whether they wait for each other there. If they only need longer, raise TRINE_TIMEOUT."
	}
	return text.String() + "Look first at " + ranks(odd) + ", away from the others. If the work only needs longer, raise TRINE_TIMEOUT."
}

// ranks words an ascending list as "rank 2" or "ranks 0-3, 7".
func ranks(list []int) string {
	if len(list) == 1 {
		return fmt.Sprint("rank ", list[0])
	}
	const most = 16
	var spans []string
	for len(list) > 0 && len(spans) < most {
		n := 1
		for n < len(list) && list[n] == list[0]+n {
			n++
		}
		span := fmt.Sprint(list[0])
		if n > 1 {
			span += fmt.Sprint("-", list[n-1])
		}
		spans, list = append(spans, span), list[n:]
	}
	if len(list) > 0 {
		spans = append(spans, fmt.Sprintf("and %d more", len(list)))
	}
	return "ranks " + strings.Join(spans, ", ")
}
