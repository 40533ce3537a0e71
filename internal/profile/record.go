package profile

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// A Record is all that one rank has recorded.
type Record struct {
	Start, End int64
	Rows       []Row
	Segments   []Segment
	Grain      int64       // the longest that a merged segment can be, or 0 if none is
	Arrivals   map[int]int // bytes, by the rank in the job that they came from
	Peak       int         // resident bytes
	Overlapped bool        // goroutines were in operations at the same time
}

// Read returns the record so far, with at most so many segments, and at least one. Recording goes on.
func Read(segments int) Record {
	r := &recorder
	r.Lock()
	defer r.Unlock()
	account()
	t := timeline{slices.Clone(r.timeline.segments), r.timeline.grain}
	t.thin(max(segments, 1))
	record := Record{r.start, r.last, nil, t.segments, t.grain, maps.Clone(arrivals), peakMemory(), r.overlapped}
	for _, row := range r.rows {
		copied := *row
		copied.Arguments = nil
		for _, a := range row.Arguments {
			argument := *a
			copied.Arguments = append(copied.Arguments, &argument)
		}
		record.Rows = append(record.Rows, copied)
	}
	record.Rows[0].Inclusive = r.last - r.start
	return record
}

// peakMemory returns 0 if it is unknown. The figure from getrusage may be the launcher's.
func peakMemory() int {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, _ = fmt.Sscan(rest, &kib)
	return kib << 10
}
