package watchdog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/base/human"
)

// An answer says where a rank is. It is zero for a rank that gave none.
type answer struct {
	Where string
	Stuck time.Duration // in one operation; 0 in its own code
}

func (a answer) encoded() []byte {
	text, _ := json.Marshal(a) // strings and numbers cannot fail
	return text
}

// A place is an answer, and the ranks that gave it.
type place struct {
	answer
	ranks []int
}

// mostPlaces keeps the report of a large job readable.
const mostPlaces = 24

// comparePlaces puts the most crowded place first, and the ranks that gave no answer last.
// Between equals, those that have waited longer are waiting for the others.
func comparePlaces(a, b *place) int {
	return cmp.Or(
		trueFirst(a.Where != "", b.Where != ""),
		cmp.Compare(len(b.ranks), len(a.ranks)),
		cmp.Compare(b.Stuck/time.Second, a.Stuck/time.Second),
		trueFirst(a.Stuck > 0, b.Stuck > 0))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func timeoutReport(limit time.Duration, answers []answer) string {
	return fmt.Sprintf("an operation %s%v, so the job ends. %s If the work only needs longer, raise TRINE_TIMEOUT.", heartbeat.TimeoutPhrase, limit, whereabouts(answers))
}

func hangReport(idle time.Duration, answers []answer) string {
	return fmt.Sprintf("all ranks have only waited for %v, so the job may hang. %s The job goes on; set TRINE_TIMEOUT to end such jobs.", idle, whereabouts(answers))
}

// whereabouts lists the places, the most crowded first.
func whereabouts(answers []answer) string {
	var places []*place
	known := map[string]*place{}
	for rank, a := range answers {
		p := known[a.Where]
		if p == nil {
			p = &place{answer: a}
			known[a.Where], places = p, append(places, p)
		}
		p.ranks, p.Stuck = append(p.ranks, rank), max(p.Stuck, a.Stuck)
	}
	slices.SortStableFunc(places, comparePlaces)
	var text strings.Builder
	text.WriteString("The ranks are:\n")
	var outliers []int
	for i, p := range places {
		mark := " "
		if i > 0 {
			mark, outliers = ">", append(outliers, p.ranks...)
		}
		switch {
		case i == mostPlaces && i < len(places)-1:
			fmt.Fprintf(&text, "  and in %d more places\n", len(places)-1-i)
		case i > mostPlaces && i < len(places)-1:
		case p.Where == "":
			fmt.Fprintf(&text, "%s %s: no answer; stopped, or cut off from the network\n", mark, ranks(p.ranks))
		case p.Stuck >= time.Second:
			fmt.Fprintf(&text, "%s %s: %s, for %v\n", mark, ranks(p.ranks), p.Where, p.Stuck.Round(time.Second))
		default:
			fmt.Fprintf(&text, "%s %s: %s\n", mark, ranks(p.ranks), p.Where)
		}
	}
	slices.Sort(outliers)
	if len(outliers) == 0 {
		return text.String() + "All are in one place: see whether they wait for each other there."
	}
	return text.String() + "Look first at " + ranks(outliers) + ", away from the others."
}

func ranks(list []int) string { return human.Ranks(list, ", ") }
