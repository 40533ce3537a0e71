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

// The bytes of a run in the moves that stand for each kind, and of a full message.
const (
	elementRun = 16
	shortRun   = 160
	pieceBytes = 512 << 10
)

// Move prices a redistribution whose plan and target exist, for elements of that many bytes.
func (j *Job) Move(from, to *layout.Layout, cost redistribute.Cost, size int) fit.Range {
	sources, _ := spread(from)
	targets, largest := spread(to)
	// Targets fill themselves, but the sources lend a hand in a large gather.
	bytes := float64(largest) * float64(size)
	if bytes >= kernel.StreamBytes && targets < sources {
		bytes *= float64(targets) / float64(sources)
	}
	run := meanRun(from, to) * float64(size)
	time := j.crowded(func(c *Crowd) fit.Range {
		m := &c.Moves
		long := j.at(&m.LongRuns, bytes)
		if cost.Moved == 0 {
			long = m.Copy.At(bytes)
		}
		var time fit.Range
		if short := m.ShortRuns.At(bytes); run < shortRun {
			time = m.Elements.At(bytes).Toward(short, fit.Share(run, elementRun, shortRun))
		} else {
			time = short.Toward(long, min(fit.Share(run, shortRun, kernel.LongRun), 1))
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
		// Peers are taken to lie evenly over the hosts.
		far := float64(j.Ranks-j.PerHost) / float64(j.Ranks-1)
		busiest := float64(max(cost.Sender.Elements, cost.Receiver.Elements))
		t := Traffic{Bytes: far * busiest * float64(size)}
		t.Messages = math.Ceil(max(far*float64(cost.Messages)/float64(min(sources, targets)), t.Bytes/pieceBytes))
		time = time.Plus(j.exchange(t, true, min(max(float64(cost.Moved)/busiest/float64(j.Hosts()), 1), float64(j.PerHost))))
	}
	return time
}

// spread returns how many ranks hold something, and the most that one holds.
func spread(l *layout.Layout) (holders, largest int) {
	for rank := range l.Ranks() {
		n := l.Part(rank).Size()
		holders, largest = holders+min(n, 1), max(largest, n)
	}
	return holders, largest
}

// meanRun returns how many elements of the first target lie together in its source too.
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
		if run *= float64(min(src, dst)); o.Len() < to.Extent(k) {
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
