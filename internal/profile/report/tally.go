// Package report adds up the ranks' profiles, and presents them as text, as a trace and
// as a page. It does not communicate.
package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/profile"
)

// These bound a report, however many ranks there are.
const (
	maxLanes    = 1024    // ranks with a timeline
	maxSegments = 1 << 17 // in all timelines
	maxGroups   = 128     // rows of the traffic matrix
)

// A Job is the ranks that a report covers, ascending.
type Job []int

// every returns the step between ranks that leaves at most so many.
func (j Job) every(limit int) int { return (len(j) + limit - 1) / limit }

// Segments returns how many a rank may contribute.
func (j Job) Segments() int { return maxSegments / min(len(j), maxLanes) }

// A Tally is the records of some ranks, added up.
type Tally struct {
	Start, End int64
	Rows       []*total
	Lanes      []lane
	Traffic    map[int][]int // by the group that received, and then that sent
	Peak       extreme
	Overlapped bool
}

// An extreme is the largest of the ranks' values.
type extreme struct {
	Value int64
	Rank  int
}

func (e *extreme) merge(other extreme) {
	if cmp.Or(cmp.Compare(other.Value, e.Value), cmp.Compare(e.Rank, other.Rank)) > 0 {
		*e = other
	}
}

// A total is a row with its costs summed over the ranks, and its counts the largest of any.
type total struct {
	profile.Row
	Ranks   int     // that called it
	Busiest extreme // by time computing
}

// A lane is one rank's timeline.
type lane struct {
	Rank     int
	Cost     profile.Cost
	Peak     int
	Grain    int64
	Keys     []profile.Key // what its segments' rows are
	Segments []profile.Segment
}

// Tally returns that of one rank. It takes the record over.
func (j Job) Tally(rank int, r profile.Record) *Tally {
	t := &Tally{Start: r.Start, End: r.End, Peak: extreme{int64(r.Peak), rank}, Overlapped: r.Overlapped}
	l := lane{Rank: rank, Peak: r.Peak, Grain: r.Grain, Segments: r.Segments}
	for i, row := range r.Rows {
		r.Rows[i].Name = tidy(row.Name)
		for _, a := range row.Arguments {
			a.Procedure, a.Name = tidy(a.Procedure), tidy(a.Name)
		}
		t.Rows = append(t.Rows, &total{r.Rows[i], 1, extreme{row.Time[profile.Computing], rank}})
		l.Cost.Add(row.Cost)
	}
	position, _ := slices.BinarySearch(j, rank)
	if position%j.every(maxLanes) == 0 {
		var keys numbering
		for i, s := range l.Segments {
			l.Segments[i].Row = keys.of(r.Rows[s.Row].Key)
		}
		l.Keys = keys.list
		t.Lanes = []lane{l}
	}
	size := j.every(maxGroups)
	arrived := make([]int, j.every(size))
	for from, bytes := range r.Arrivals {
		if i, covered := slices.BinarySearch(j, from); covered {
			arrived[i/size] += bytes
		}
	}
	t.Traffic = map[int][]int{position / size: arrived}
	return t
}

// tidy makes a name short, and such that JSON carries it unchanged.
func tidy(name string) string { return strings.ToValidUTF8(human.Abridge(name), "?") }

// A numbering counts keys from 0, as they are met.
type numbering struct {
	list    []profile.Key
	numbers map[profile.Key]int
}

func (n *numbering) of(key profile.Key) int {
	i, known := n.numbers[key]
	if !known {
		if n.numbers == nil {
			n.numbers = map[profile.Key]int{}
		}
		i, n.numbers[key], n.list = len(n.list), len(n.list), append(n.list, key)
	}
	return i
}

// Merge takes over the tally of other ranks, whose clock is behind t's by offset.
func (t *Tally) Merge(other *Tally, offset int64) {
	t.Start, t.End = min(t.Start, other.Start+offset), max(t.End, other.End+offset)
	t.Overlapped = t.Overlapped || other.Overlapped
	t.Peak.merge(other.Peak)
	for _, l := range other.Lanes {
		for i := range l.Segments {
			l.Segments[i].Start += offset
		}
		t.Lanes = append(t.Lanes, l)
	}
	for to, arrived := range other.Traffic {
		for from, bytes := range t.Traffic[to] {
			arrived[from] += bytes
		}
		t.Traffic[to] = arrived
	}
	rows := map[profile.Key]*total{}
	for _, row := range t.Rows {
		rows[row.Key] = row
	}
	for _, row := range other.Rows {
		if rows[row.Key] == nil && len(t.Rows) > profile.MaxRows {
			row.Key, row.Arguments = profile.Overflow, nil
		}
		if mine := rows[row.Key]; mine != nil {
			mine.merge(row)
		} else {
			rows[row.Key], t.Rows = row, append(t.Rows, row)
		}
	}
}

func (t *total) merge(other *total) {
	t.Add(other.Cost)
	t.Calls, t.Inclusive, t.Ranks = max(t.Calls, other.Calls), t.Inclusive+other.Inclusive, t.Ranks+other.Ranks
	t.Busiest.merge(other.Busiest)
	for _, b := range other.Arguments {
		i := slices.IndexFunc(t.Arguments, func(a *profile.Argument) bool { return a.Name == b.Name && a.Procedure == b.Procedure })
		if i < 0 {
			t.Arguments = append(t.Arguments, b)[:min(len(t.Arguments)+1, profile.MaxArguments)]
			continue
		}
		a := t.Arguments[i]
		if b.Needless > a.Needless {
			a.Needless, a.Given, a.Declared = b.Needless, b.Given, b.Declared
		}
		a.Add(b.Cost)
		a.Calls, a.Moves = max(a.Calls, b.Calls), max(a.Moves, b.Moves)
	}
}
