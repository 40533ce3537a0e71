package report

import (
	"encoding/json"
	"fmt"

	"github.com/trine-hpc/trine/internal/profile"
)

// An event is one of Chrome's Trace Event Format. Slices are pairs of "B" and "E", since
// a reader that rounds a start and a duration apart may find that neighbours overlap.
type event struct {
	Phase    string   `json:"ph"`
	Process  int      `json:"pid"`
	Thread   int      `json:"tid"`
	Time     float64  `json:"ts"` // in microseconds
	Name     string   `json:"name,omitempty"`
	Category string   `json:"cat,omitempty"`
	Details  *details `json:"args,omitempty"`
}

type details struct {
	Name      string  `json:"name,omitempty"`
	Order     int     `json:"sort_index,omitempty"`
	Longest   string  `json:"longest,omitempty"`
	Computing float64 `json:"computing_seconds,omitempty"`
	Moving    float64 `json:"moving_seconds,omitempty"`
	Waiting   float64 `json:"waiting_seconds,omitempty"`
}

// Trace returns the timeline as Chrome trace JSON, with the summary beside it.
func (r *Report) Trace() ([]byte, error) {
	events := []event{{Phase: "M", Process: 1, Thread: 1, Name: "process_name", Details: &details{Name: r.Program}}}
	for _, l := range r.lanes {
		events = l.appendEvents(events)
	}
	return json.Marshal(struct {
		Events  []event `json:"traceEvents"`
		Unit    string  `json:"displayTimeUnit"`
		Summary Summary `json:"trine"`
	}{events, "ns", r.Summary})
}

// appendEvents gives each stretch of a row a slice, with its moves and waits inside it.
func (l lane) appendEvents(events []event) []event {
	add := func(phase string, at int64, name, category string, d *details) {
		events = append(events, event{phase, 1, l.Rank + 1, float64(at) / 1e3, name, category, d}) // thread 0 is the kernel's
	}
	add("M", 0, "thread_name", "", &details{Name: fmt.Sprint("rank ", l.Rank)})
	add("M", 0, "thread_sort_index", "", &details{Order: l.Rank + 1})
	continues := func(i int) bool {
		s := l.Segments
		return i > 0 && i < len(s) && s[i].Row == s[i-1].Row && !s[i].Begins && !s[i].Merged && !s[i-1].Merged
	}
	for i, s := range l.Segments {
		key, end := l.Keys[s.Row], s.Start+s.Time.Sum()
		if c := costOf(profile.Cost{Time: s.Time}, 1); s.Merged {
			add("B", s.Start, "(merged)", "merged", &details{Longest: key.Name, Computing: c.Computing, Moving: c.Moving, Waiting: c.Waiting})
		} else if !continues(i) {
			add("B", s.Start, key.Name, key.Kind, nil)
		}
		for state, name := range [...]string{profile.Moving: "moving", profile.Waiting: "waiting"} {
			if name != "" && s.Time[state] > 0 && !s.Merged {
				add("B", s.Start, name, "state", nil)
				add("E", end, "", "", nil)
			}
		}
		if !continues(i + 1) {
			add("E", end, "", "", nil)
		}
	}
	return events
}
