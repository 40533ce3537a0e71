package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/profile"
)

// version changes when a key of the summary goes, or changes its meaning.
const version = 1

// A Report is a job's profile.
type Report struct {
	Summary
	lanes []lane // by rank, with times from the job's start
}

// A Summary is the lasting part of a stored profile. docs/profile.md defines its keys.
type Summary struct {
	Version int     `json:"version"`
	Program string  `json:"program"`
	Ranks   int     `json:"ranks"`
	Seconds float64 `json:"seconds"`
	Cost
	PeakBytes int      `json:"peak_bytes"`
	PeakRank  int      `json:"peak_rank"`
	Rows      []Row    `json:"rows"`
	Advice    []Advice `json:"advice"`
	Notes     []string `json:"notes"`
	ByRank    []Rank   `json:"by_rank"`
	Traffic   Traffic  `json:"traffic"`
}

// A Cost has its times averaged over the job's ranks, and its bytes summed.
type Cost struct {
	Computing float64 `json:"computing_seconds"`
	Moving    float64 `json:"moving_seconds"`
	Waiting   float64 `json:"waiting_seconds"`
	Between   int     `json:"bytes_between_ranks"`
	Within    int     `json:"bytes_within_ranks"`
	Other     int     `json:"bytes_in_other_messages"`
}

func (c Cost) sum() float64 { return c.Computing + c.Moving + c.Waiting }

func (c *Cost) add(other Cost) {
	c.Computing += other.Computing
	c.Moving += other.Moving
	c.Waiting += other.Waiting
	c.Between += other.Between
	c.Other += other.Other
}

func seconds(nanoseconds int64) float64 { return float64(nanoseconds) / 1e9 }

func costOf(c profile.Cost, ranks int) Cost {
	mean := func(s profile.State) float64 { return seconds(c.Time[s]) / float64(ranks) }
	return Cost{mean(profile.Computing), mean(profile.Moving), mean(profile.Waiting), c.Between, c.Within, c.Other}
}

// A Row is a procedure, a task, a library operation or the program's own code.
type Row struct {
	Name   string `json:"name"`
	Kind   string `json:"kind"`
	Source string `json:"source"`
	Calls  int    `json:"calls"`
	Cost
	Inclusive   float64    `json:"inclusive_seconds"`
	Imbalance   float64    `json:"imbalance"`
	BusiestRank int        `json:"busiest_rank"`
	Arguments   []Argument `json:"arguments"`
}

// An Argument is the share of its row's cost that went to passing an array.
type Argument struct {
	Name  string `json:"name"`
	Calls int    `json:"calls"`
	Moves int    `json:"moves"`
	Cost
}

// A Rank is one rank's totals.
type Rank struct {
	Rank int `json:"rank"`
	Cost
	PeakBytes int     `json:"peak_bytes"`
	Grain     float64 `json:"merged_below_seconds"`
}

// Traffic is the bytes that groups of consecutive ranks sent each other.
type Traffic struct {
	Groups [][2]int `json:"groups"` // the first and last rank of each
	Bytes  [][]int  `json:"bytes"`  // by sender, then receiver
}

// Report takes over the tally of all the job's ranks.
func (j Job) Report(program string, t *Tally) *Report {
	r := &Report{lanes: t.Lanes, Summary: Summary{Version: version, Program: program, Ranks: len(j), Seconds: seconds(t.End - t.Start),
		PeakBytes: int(t.Peak.Value), PeakRank: t.Peak.Rank, Traffic: j.traffic(t)}}
	slices.SortStableFunc(t.Rows, func(a, b *total) int { return cmp.Compare(b.Time.Sum(), a.Time.Sum()) })
	var all profile.Cost
	for _, row := range t.Rows {
		all.Add(row.Cost)
		r.Rows = append(r.Rows, j.row(row))
	}
	r.Cost = costOf(all, len(j))
	slices.SortFunc(r.lanes, func(a, b lane) int { return a.Rank - b.Rank })
	for _, l := range r.lanes {
		for i := range l.Segments {
			l.Segments[i].Start -= t.Start
		}
		r.ByRank = append(r.ByRank, Rank{l.Rank, costOf(l.Cost, 1), l.Peak, seconds(l.Grain)})
	}
	r.Advice, r.Notes = j.advise(t), j.notes(t)
	return r
}

func (j Job) row(t *total) Row {
	row := Row{t.Name, t.Kind, t.Source, t.Calls, costOf(t.Cost, len(j)), seconds(t.Inclusive) / float64(len(j)), t.imbalance(), t.Busiest.Rank, []Argument{}}
	for _, a := range t.Arguments {
		row.Arguments = append(row.Arguments, Argument{t.nameOf(a), a.Calls, a.Moves, costOf(a.Cost, len(j))})
	}
	return row
}

// meanComputing is over the ranks that called the row.
func (t *total) meanComputing() float64 {
	return seconds(t.Time[profile.Computing]) / float64(t.Ranks)
}

func (t *total) imbalance() float64 {
	if t.Busiest.Value == 0 || t.Key == profile.Overflow {
		return 1
	}
	return seconds(t.Busiest.Value) / t.meanComputing()
}

// nameOf tells apart the arguments of the procedures that a library operation calls.
func (t *total) nameOf(a *profile.Argument) string {
	if t.Kind == profile.Library {
		return a.Name + " of " + a.Procedure
	}
	return a.Name
}

func (j Job) traffic(t *Tally) (m Traffic) {
	for group := range slices.Chunk(j, j.every(maxGroups)) {
		sent := make([]int, len(t.Traffic))
		for to := range sent {
			sent[to] = t.Traffic[to][len(m.Groups)]
		}
		m.Groups, m.Bytes = append(m.Groups, [2]int{group[0], group[len(group)-1]}), append(m.Bytes, sent)
	}
	return m
}

// notes says what a reader could otherwise get wrong.
func (j Job) notes(t *Tally) []string {
	notes := []string{"Time inside a body's own MPI calls, or ScaLAPACK's, counts as computing. What Fortran, C and ScaLAPACK send is not counted."}
	var grain int64
	for _, l := range t.Lanes {
		grain = max(grain, l.Grain)
	}
	if grain > 0 {
		notes = append(notes, fmt.Sprintf("The timeline was thinned: short events are merged into stretches of up to %s. The totals are exact.", duration(seconds(grain))))
	}
	if step := j.every(maxLanes); step > 1 {
		notes = append(notes, fmt.Sprintf("The timeline was cut to one rank in %d. The totals cover all ranks.", step))
	}
	if slices.ContainsFunc(t.Rows, func(row *total) bool { return row.Key == profile.Overflow }) {
		notes = append(notes, fmt.Sprintf("There were more than %d rows; the later ones share the row %s.", profile.MaxRows, profile.Overflow.Name))
	}
	if t.Overlapped {
		notes = append(notes, "Goroutines were in operations at the same time. Time and bytes went to whichever began last, so trust the totals more than the rows.")
	}
	return notes
}
