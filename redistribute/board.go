package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
)

// Ranks that vote in shared memory show each other their views with the vote, and so can
// move an array with no message at all.

// shown is what a rank's note holds.
type shown struct{ src, dst offer }

func shownIn(note *agree.Note) *shown { return &raw.Cast[shown](note[:])[0] }

// show puts a move's views in the note of the next vote.
func (m *Mover) show(x *move) {
	if note := m.voter.Draft(); note != nil {
		*shownIn(note) = shown{offerOf(x.src), offerOf(x.dst)}
	}
}

// source returns the view that a rank showed, with no base if it cannot be mapped.
func (m *Mover) source(x *move, rank int) kernel.Side {
	if rank == m.comm.Rank() {
		return x.src
	}
	return shownIn(m.voter.Note(rank)).src.side()
}

func (m *Mover) target(x *move, rank int) kernel.Side {
	if rank == m.comm.Rank() {
		return x.dst
	}
	return shownIn(m.voter.Note(rank)).dst.side()
}

// pull has each rank fill its target from the sources shown at the last vote, or help to
// fill those of its crew. It reports whether all could. Collective.
func (m *Mover) pull(x *move, together *crew) bool {
	arriving := elements(x.plan.receives) * x.size
	kept, mapped := elements(x.plan.local)*x.size, true
	fill := func(work []kernel.Transfer, rank int, p *Plan) []kernel.Transfer {
		dst := m.target(x, rank)
		for _, list := range [][]transfer{p.local, p.receives} {
			for i := range list {
				src := m.source(x, list[i].peer)
				work, mapped = append(work, kernel.Transfer{Box: list[i].box(), Src: src, Dst: dst}), mapped && src.Base != nil && dst.Base != nil
			}
		}
		return work
	}
	if together != nil && !slices.ContainsFunc(together.ranks, func(rank int) bool { return shownIn(m.voter.Note(rank)).dst.address.Key == 0 }) {
		targets := make([][]kernel.Transfer, len(together.ranks))
		for k, rank := range together.ranks {
			targets[k] = fill(nil, rank, together.plans[k])
		}
		if mapped {
			together.copy(&m.copier, x.size, targets)
		}
	} else {
		if m.work = fill(m.work[:0], m.comm.Rank(), x.plan); mapped {
			m.copier.Copy(x.size, kept+arriving >= kernel.StreamBytes, m.work)
		}
		clear(m.work) // or it would keep the arrays alive
	}
	// This also keeps each source unchanged until all have read it.
	if !m.voter.All(mapped) {
		return false
	}
	m.traffic.Local += kept
	m.traffic.Shared += arriving
	return true
}

// A crew is a few ranks whose targets interleave along the sources' lines. Each alone would
// fetch most of every line for a part of it, so they divide the lines instead, and each
// fills all their targets from its own.
type crew struct {
	ranks   []int
	plans   []*Plan
	own     int // this rank's place
	axis    int // the slowest
	lo, end int // the indices along it that the targets span
}

const maxCrew = 8

var (
	crewBytes = 2 << 20 // the smallest target for which a crew pays
	slabBytes = 1 << 20 // of the sources, which stay in cache until every target has its part
)

// crewFor returns a rank's crew for elements of a size, or nil if it does better alone.
// All of a crew come to the same answer.
func crewFor(from, to *layout.Layout, rank, size int) *crew {
	mine, order := to.Part(rank), axisOrder(to)
	if to.Axes() == 0 || mine.Size() == 0 || order[0] != axisOrder(from)[0] {
		return nil
	}
	var alike []int
	for other := range to.Ranks() {
		theirs := to.Part(other)
		if theirs.Size() > 0 && !slices.ContainsFunc(order[1:to.Axes()], func(k int) bool { return theirs.Indices(k) != mine.Indices(k) }) {
			alike = append(alike, other)
		}
	}
	place := slices.Index(alike, rank)
	first := place / maxCrew * maxCrew
	c := &crew{ranks: alike[first:min(first+maxCrew, len(alike))], own: place - first, axis: order[to.Axes()-1], lo: to.Size()}
	interleaved := false
	for _, member := range c.ranks {
		p := planMove(from, to, member)
		for _, t := range slices.Concat(p.local, p.receives) {
			o := t.overlaps[order[0]]
			run, _ := o.MeanRuns()
			interleaved = interleaved || run < o.Len() && run*size < kernel.LongRun
		}
		lo, end, _ := to.Part(member).Indices(c.axis).Bounds()
		c.plans, c.lo, c.end = append(c.plans, p), min(c.lo, lo), max(c.end, end)
	}
	if !interleaved || len(c.ranks) == 1 || mine.Indices(c.axis).Len() < 4*len(c.ranks) && to.Axes() > 1 {
		return nil
	}
	return c
}

// copy does this rank's share of the transfers into each member's target.
func (c *crew) copy(copier *kernel.Copier, size int, targets [][]kernel.Transfer) {
	to, bytes := c.plans[0].to, 0
	for _, rank := range c.ranks {
		bytes += to.Part(rank).Size() * size / len(c.ranks)
	}
	lo, end := portion(c.lo, c.end, c.own, len(c.ranks))
	copier.Spread(bytes, func(copier *kernel.Copier, worker, workers int) {
		lo, end := portion(lo, end, worker, workers)
		var work []kernel.Transfer
		for slab, slabs := 0, min(bytes/workers/slabBytes+1, end-lo); slab < slabs; slab++ {
			from, below := portion(lo, end, slab, slabs)
			for k, transfers := range targets {
				held := index.Set(to.Part(c.ranks[k]).Indices(c.axis))
				work = work[:0]
				for _, t := range transfers {
					if w, found := kernel.Within(t.Windows[c.axis].Overlap, held.Below(from), held.Below(below)); found {
						t.Windows[c.axis] = w
						work = append(work, t)
					}
				}
				copier.Copy(size, bytes >= kernel.StreamBytes, work)
			}
		}
	})
}

// portion returns the k-th of n nearly equal parts of a range.
func portion(lo, end, k, n int) (int, int) {
	each, extra := (end-lo)/n, (end-lo)%n
	return lo + k*each + min(k, extra), lo + (k+1)*each + min(k+1, extra)
}
