// Package index does closed-form arithmetic on the indices that one processor
// owns along one axis. No cost here grows with the number of elements.
package index

// MaxAxes is Fortran 95's limit on the axes of an array.
const MaxAxes = 7

// A Set is an ascending set of indices: runs of equal length at equal
// distances, the last of which may be cut short. Sets are comparable.
type Set struct {
	lo, end int // the hull
	run     int
	period  int // 0 for a single run
}

// Interval returns the indices lo to hi-1. An empty interval keeps its place.
func Interval(lo, hi int) Set { return Set{lo: lo, end: hi, run: hi - lo} }

// Periodic returns the runs that start at lo, lo+period, ... and lie below end.
func Periodic(lo, run, period, end int) Set {
	switch {
	case run == period:
		return Interval(min(lo, end), end)
	case lo+period >= end:
		return Interval(min(lo, end), min(lo+run, end))
	}
	last := lo + (end-1-lo)/period*period
	return Set{lo: lo, end: min(last+run, end), run: run, period: period}
}

// Hull returns the smallest interval that holds s.
func (s Set) Hull() (lo, hi int) { return s.lo, s.end }

// IsInterval reports whether s has no gaps.
func (s Set) IsInterval() bool { return s.period == 0 }

// Len returns the number of indices in s.
func (s Set) Len() int { return s.Below(s.end) }

// Below counts the indices of s that are less than i. For a member, that is
// its local position.
func (s Set) Below(i int) int {
	d := max(min(i, s.end)-s.lo, 0)
	if s.period == 0 {
		return d
	}
	return d/s.period*s.run + min(d%s.period, s.run)
}

// Has reports whether i is in s.
func (s Set) Has(i int) bool {
	return i >= s.lo && i < s.end && (s.period == 0 || (i-s.lo)%s.period < s.run)
}

// At returns the index at a local position.
func (s Set) At(local int) int {
	if s.period == 0 {
		return s.lo + local
	}
	return s.lo + local/s.run*s.period + local%s.run
}

// Next returns the first run of s at or after i, cut to start no earlier than
// i. It is empty if there is none.
func (s Set) Next(i int) (lo, hi int) {
	i = max(i, s.lo)
	if s.period == 0 || i >= s.end {
		return min(i, s.end), s.end
	}
	start := i - (i-s.lo)%s.period
	if i >= start+s.run {
		start += s.period
	}
	return max(i, start), min(start+s.run, s.end)
}

// Equal reports whether s and t hold the same indices.
func (s Set) Equal(t Set) bool {
	// The constructors give every non-empty set one form only.
	return s == t || s.run == 0 && t.run == 0
}
