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

func (t *timeline) add(s Segment) {
	if t.put(s); len(t.segments) == MaxSegments {
		t.thin(MaxSegments * 3 / 4)
	}
}

func (t *timeline) put(s Segment) {
	n := len(t.segments)
	if n == 0 || t.grain == 0 || s.Start+s.Time.Sum()-t.segments[n-1].Start > t.grain {
		t.segments = append(t.segments, s)
		return
	}
	last := &t.segments[n-1]
	if s.longest > last.longest {
		last.Row, last.longest = s.Row, s.longest
	}
	last.Time.Add(s.Time)
	last.Merged = true
}

// thin leaves at most so many segments, which must be one or more.
func (t *timeline) thin(limit int) {
	const finest = 250
	for len(t.segments) > limit {
		old := t.segments
		t.segments, t.grain = old[:0], max(2*t.grain, finest)
		for _, s := range old {
			t.put(s)
		}
	}
}
