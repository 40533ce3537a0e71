// Package index does closed-form arithmetic on the indices that one processor
// owns along one axis. Costs follow the length of a pattern's period, not the
// number of elements.
package index

import "sort"

// MaxAxes is Fortran 95's limit on the axes of an array.
const MaxAxes = 7

// A Set is an ascending set of indices: a pattern, repeated, and cut to a hull.
// Sets are comparable, but [Set.Equal] also knows two forms of one set.
type Set struct {
	lo, end int // the hull: the first member, and one past the last
	origin  int // where the first period starts
	skip    int // members of the pattern between origin and lo
	run     int // members in a period
	period  int // 0 for an interval
	table   *[]tableRun
}

// A tableRun is one run of a pattern. With no table, the pattern is [0,run).
type tableRun struct{ lo, hi, before int }

// Interval returns the indices lo to hi-1. An empty interval keeps its place.
func Interval(lo, hi int) Set { return Set{lo: lo, end: hi, origin: lo, run: hi - lo} }

// Periodic returns the runs that start at lo, lo+period, ... and lie below end.
func Periodic(lo, run, period, end int) Set {
	if run == period || lo >= end {
		return Interval(min(lo, end), end)
	}
	last := end - 1 - (end-1-lo)%period // where the last run starts
	if end = min(last+run, end); last == lo {
		return Interval(lo, end)
	}
	return Set{lo: lo, end: end, origin: lo, run: run, period: period}
}

// FromRuns returns the indices below end that lie in the given runs, or a multiple
// of period after one. The runs ascend, do not touch, and span at most a period.
func FromRuns(runs [][2]int, period, end int) Set {
	if len(runs) == 0 {
		return Set{}
	}
	first, last := runs[0], runs[len(runs)-1]
	s := Set{lo: first[0], end: end, origin: first[0], period: period}
	if len(runs) > 1 && last[1] == first[0]+period {
		// The last run goes on into the next period's first, so start there.
		s.origin, s.skip = last[0]-period, last[1]-last[0]
		runs = append([][2]int{{s.origin, first[1]}}, runs[1:len(runs)-1]...)
	}
	table := make([]tableRun, len(runs))
	for i, r := range runs {
		table[i] = tableRun{r[0] - s.origin, r[1] - s.origin, s.run}
		s.run += r[1] - r[0]
	}
	if len(runs) > 1 {
		s.table = &table
	}
	return s.tightened()
}

// tightened ends the hull at the last member, and turns a set with no gaps into
// an interval.
func (s Set) tightened() Set {
	n := s.Len()
	if s.end = s.At(n-1) + 1; s.end-s.lo == n {
		return Interval(s.lo, s.end)
	}
	return s
}

// Hull returns the smallest interval that holds s.
func (s Set) Hull() (lo, hi int) { return s.lo, s.end }

// IsInterval reports whether s has no gaps.
func (s Set) IsInterval() bool { return s.period == 0 }

// Len returns the number of indices in s.
func (s Set) Len() int { return s.Below(s.end) }

// runAfter returns the first run of the pattern that ends after offset, which may
// be the next period's first.
func (s Set) runAfter(offset int) tableRun {
	first := tableRun{0, s.run, 0}
	if s.table != nil {
		table := *s.table
		if i := sort.Search(len(table), func(i int) bool { return table[i].hi > offset }); i < len(table) {
			return table[i]
		}
		first = table[0]
	} else if offset < s.run {
		return first
	}
	return tableRun{s.period, s.period + first.hi, s.run}
}

// Below counts the indices of s that are less than i. For a member, that is
// its local position.
func (s Set) Below(i int) int {
	d := min(max(i, s.lo), s.end) - s.origin
	if s.period == 0 {
		return d
	}
	r := s.runAfter(d % s.period)
	return d/s.period*s.run + r.before + max(d%s.period-r.lo, 0) - s.skip
}

// Has reports whether i is in s.
func (s Set) Has(i int) bool {
	lo, hi := s.Next(i)
	return lo == i && lo < hi
}

// At returns the index at a local position.
func (s Set) At(local int) int {
	if s.period == 0 {
		return s.lo + local
	}
	local += s.skip
	offset := local % s.run
	if s.table != nil {
		table := *s.table
		r := table[sort.Search(len(table), func(i int) bool { return table[i].before > offset })-1]
		offset += r.lo - r.before
	}
	return s.origin + local/s.run*s.period + offset
}

// Next returns the first run of s at or after i, cut to start no earlier than
// i. It is empty if there is none.
func (s Set) Next(i int) (lo, hi int) {
	i = max(i, s.lo)
	if s.period == 0 || i >= s.end {
		return min(i, s.end), s.end
	}
	offset := (i - s.origin) % s.period
	r := s.runAfter(offset)
	return max(i, i-offset+r.lo), min(i-offset+r.hi, s.end)
}

// previous returns the last run of s at or before i, cut to end no later than i.
// There must be one.
func (s Set) previous(i int) (lo, hi int) {
	n := s.Below(i + 1)
	hi = s.At(n-1) + 1
	return s.At(sort.Search(n, func(local int) bool { return s.At(local)+n-local == hi })), hi
}

// Equal reports whether s and t hold the same indices.
func (s Set) Equal(t Set) bool {
	n := s.Len()
	if n != t.Len() || n > 0 && (s.lo != t.lo || s.end != t.end) {
		return false
	}
	return n == 0 || s == t || Shared(s, t) == n
}

// Shared counts the indices that are in both s and t.
func Shared(s, t Set) int {
	switch {
	case s.period == 0:
		return t.Below(s.end) - t.Below(s.lo)
	case t.period == 0:
		return s.Below(t.end) - s.Below(t.lo)
	}
	if o := Intersect(s, t); o != nil {
		return o.Len()
	}
	return 0
}

// Preimage returns the i from 0 to n-1 for which offset+stride*i is in s.
func (s Set) Preimage(offset, stride, n int) Set {
	// within returns the i that land in [lo,hi).
	within := func(lo, hi int) (from, to int) {
		if stride < 0 {
			from, to = ceilDiv(offset-hi+1, -stride), ceilDiv(offset-lo+1, -stride)
		} else {
			from, to = ceilDiv(lo-offset, stride), ceilDiv(hi-offset, stride)
		}
		return min(max(from, 0), n), min(max(to, 0), n)
	}
	first, end := within(s.lo, s.end)
	if s.period == 0 || first == end {
		return Interval(first, end)
	}
	period := s.period / GCD(s.period, max(stride, -stride))
	var runs [][2]int
	for i, stop := first, min(end, first+period); i < stop; {
		step := s.Next
		if stride < 0 {
			step = s.previous
		}
		from, to := within(step(offset + stride*i))
		from, to = max(from, i), min(to, stop)
		if k := len(runs) - 1; from < to && k >= 0 && runs[k][1] == from {
			runs[k][1] = to
		} else if from < to {
			runs = append(runs, [2]int{from, to})
		}
		i = max(to, i+1)
	}
	return FromRuns(runs, period, end)
}

func ceilDiv(a, b int) int {
	if a > 0 {
		a += b - 1
	}
	return a / b
}
