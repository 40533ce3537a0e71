package machine

import (
	"math"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
)

// The bytes of a run in the calibrated moves of each kind, and of a full message.
const (
	elementRun = 16
	shortRun   = 160
	pieceBytes = 512 << 10
)

// Move prices a redistribution whose plan and target exist, for elements of that many bytes.
func (j *Job) Move(from, to *layout.Layout, cost redistribute.Cost, size int) fit.Range {
	sources, _ := occupiedRanks(from)
	targets, largest := occupiedRanks(to)
	// The target ranks do the copying, except in a large gather, where the source ranks do.
	bytes := float64(largest) * float64(size)
	if bytes >= kernel.StreamBytes && targets < sources {
		bytes *= float64(targets) / float64(sources)
	}
	run := meanRun(from, to) * float64(size)
	time := j.atOccupancy(func(c *Occupancy) fit.Range {
		m := &c.Moves
		long := j.at(&m.LongRuns, bytes)
		if cost.Moved == 0 {
			long = m.Copy.At(bytes)
		}
		var time fit.Range
		if short := m.ShortRuns.At(bytes); run < shortRun {
			time = m.Elements.At(bytes).Interpolate(short, fit.LogFraction(run, elementRun, shortRun))
		} else {
			time = short.Interpolate(long, min(fit.LogFraction(run, shortRun, kernel.LongRun), 1))
		}
		if to.Axes() > 1 && from.Order() != to.Order() {
			time = time.Max(m.Reorder.At(bytes))
		}
		return time
	})
	if j.Hosts() == 1 {
		return time
	}
	time = time.Plus(j.Allreduce(40)) // the vote
	if cost.Moved > 0 {
		// Peers are assumed to be spread evenly over the hosts.
		remote := float64(j.Ranks-j.PerHost) / float64(j.Ranks-1)
		busiest := float64(max(cost.Sender.Elements, cost.Receiver.Elements))
		t := Traffic{Bytes: remote * busiest * float64(size)}
		t.Messages = math.Ceil(max(remote*float64(cost.Messages)/float64(min(sources, targets)), t.Bytes/pieceBytes))
		sendersPerHost := min(max(float64(cost.Moved)/busiest/float64(j.Hosts()), 1), float64(j.PerHost))
		time = time.Plus(j.exchange(t, offHost, sendersPerHost))
	}
	return time
}

// occupiedRanks returns how many ranks hold something, and the most that one holds.
func occupiedRanks(l *layout.Layout) (holders, largest int) {
	for rank := range l.Ranks() {
		if n := l.Part(rank).Size(); n > 0 {
			holders++
			largest = max(largest, n)
		}
	}
	return holders, largest
}

// meanRun returns the mean number of elements that are contiguous both in the first target and in its source.
func meanRun(from, to *layout.Layout) float64 {
	run := 1.0
	for k := range to.Axes() {
		if to.Order() == layout.RowMajor {
			k = to.Axes() - 1 - k
		}
		o := firstOverlap(from, to, k)
		if o == nil {
			break
		}
		src, dst := o.MeanRuns()
		run *= float64(min(src, dst))
		if o.Len() < to.Extent(k) {
			return run
		}
	}
	return math.Inf(1)
}

func firstOverlap(from, to *layout.Layout, axis int) *index.Overlap {
	sources := hidden.Of(from).Divisions()[axis]
	for target := range hidden.Of(to).Divisions()[axis] {
		held := index.Set(hidden.Of(to).Indices(axis, target))
		for source := 0; source < sources && held.Len() > 0; source++ {
			if o := index.Intersect(index.Set(hidden.Of(from).Indices(axis, source)), held); o != nil {
				return o
			}
		}
	}
	return nil
}
