package profile

// MaxSegments bounds a rank's timeline, to about a megabyte.
const MaxSegments = 1 << 14

// A Segment is a stretch of a rank's time. The next begins where it ends.
type Segment struct {
	Start  int64
	Time   Times
	Row    int  // if merged, that of its longest piece
	Begins bool `json:",omitempty"` // a call of its row begins with it
	Merged bool `json:",omitempty"`

	longest int64
}

// A timeline stays short by merging neighbours that together last no longer than its grain.
// It thus keeps the whole run, every long segment, and the exact time in each state.
type timeline struct {
	segments []Segment
	grain    int64
}

// add appends a stretch of one row in one state.
func (t *timeline) add(start, end int64, row int, state State, begins bool) {
	if last := t.absorb(end, row, end-start); last != nil {
		last.Time[state] += end - start
		return
	}
	s := Segment{Start: start, Row: row, Begins: begins, longest: end - start}
	s.Time[state] = end - start
	if t.segments = append(t.segments, s); len(t.segments) == MaxSegments {
		t.thin(MaxSegments * 3 / 4)
	}
}

// absorb returns the last segment, if it may take in the time of what follows it up to end.
func (t *timeline) absorb(end int64, row int, longest int64) *Segment {
	n := len(t.segments)
	if n == 0 || t.grain == 0 || end-t.segments[n-1].Start > t.grain {
		return nil
	}
	last := &t.segments[n-1]
	if last.Merged = true; longest > last.longest {
		last.Row, last.longest = row, longest
	}
	return last
}

// thin leaves at most so many segments, which must be one or more.
func (t *timeline) thin(limit int) {
	const finest = 250
	for len(t.segments) > limit {
		old := t.segments
		t.segments, t.grain = old[:0], max(2*t.grain, finest)
		for _, s := range old {
			if last := t.absorb(s.Start+s.Time.Sum(), s.Row, s.longest); last != nil {
				last.Time.Add(s.Time)
			} else {
				t.segments = append(t.segments, s)
			}
		}
	}
}
