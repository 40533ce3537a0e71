package gather

import (
	"cmp"
	"encoding/json"
	"math"
	"time"

	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/internal/profile/report"
	"github.com/trine-hpc/trine/mpi"
)

// reduce merges the tallies into rank 0's, up a binomial tree, so that no rank holds more
// than two. Collective.
func reduce(c *mpi.Comm, tally *report.Tally) error {
	for gap := 1; gap < c.Size(); gap *= 2 {
		if c.Rank()&gap != 0 {
			return give(c, c.Rank()-gap, tally)
		}
		if child := c.Rank() + gap; child < c.Size() {
			if err := take(c, child, tally); err != nil {
				return err
			}
		}
	}
	return nil
}

// pings is how often two ranks compare their clocks.
const pings = 8

// A reading is a rank's own clock, and the time of day.
type reading [2]int64

func read() reading { return reading{profile.Now(), time.Now().UnixNano()} }

func give(c *mpi.Comm, parent int, tally *report.Tally) error {
	for range pings {
		_, err := mpi.Recv[byte](c, nil, parent, 0)
		now := read()
		if err = cmp.Or(err, mpi.Send(c, now[:], parent, 0)); err != nil {
			return err
		}
	}
	data, err := json.Marshal(tally)
	return cmp.Or(err, mpi.Send(c, []int{len(data)}, parent, 0), mpi.Send(c, data, parent, 0))
}

func take(c *mpi.Comm, child int, tally *report.Tally) error {
	clock := newOffset()
	for range pings {
		var theirs reading
		before := read()
		sent := mpi.Send[byte](c, nil, child, 0)
		if _, err := mpi.Recv(c, theirs[:], child, 0); cmp.Or(sent, err) != nil {
			return cmp.Or(sent, err)
		}
		clock.observe(before, theirs, read())
	}
	length := make([]int, 1)
	if _, err := mpi.Recv(c, length, child, 0); err != nil {
		return err
	}
	data, other := make([]byte, length[0]), new(report.Tally)
	_, err := mpi.Recv(c, data, child, 0)
	if err = cmp.Or(err, json.Unmarshal(data, other)); err == nil {
		tally.Merge(other, clock.best())
	}
	return err
}

// An offset is what is known of the time to add to another rank's clock.
type offset struct{ least, most, byDay int64 }

func newOffset() offset { return offset{least: math.MinInt64, most: math.MaxInt64} }

// observe notes that the other rank read its clock between two readings of this one's.
func (o *offset) observe(before, theirs, after reading) {
	o.least, o.most = max(o.least, before[0]-theirs[0]), min(o.most, after[0]-theirs[0])
	o.byDay = after[0] - after[1] - (theirs[0] - theirs[1])
}

// best trusts the time of day unless the messages refute it. On one host it is exact,
// however slow they were.
func (o *offset) best() int64 {
	if o.least <= o.byDay && o.byDay <= o.most {
		return o.byDay
	}
	return o.least + (o.most-o.least)/2
}
