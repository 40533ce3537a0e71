package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
)

// A copyGroup is a few ranks whose targets interleave along the sources' lines. Each alone would
// fetch most of every line for a part of it, so they divide the lines instead, and each
// fills all their targets from its own.
type copyGroup struct {
	ranks   []int
	plans   []*Plan
	own     int // this rank's place
	axis    int // the slowest
	lo, end int // the indices along it that the targets span
}

const maxCopyGroup = 8

var (
	copyGroupBytes = 2 << 20 // the smallest target for which a group pays
	slabBytes      = 1 << 20 // of the sources, which stay in cache until every target has its part
)

// copyGroupFor returns a rank's copy group for elements of a size, or nil if it does better alone.
// All of a group come to the same answer.
func copyGroupFor(from, to *layout.Layout, rank, size int) *copyGroup {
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
	first := place / maxCopyGroup * maxCopyGroup
	c := &copyGroup{ranks: alike[first:min(first+maxCopyGroup, len(alike))], own: place - first, axis: order[to.Axes()-1], lo: to.Size()}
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
func (c *copyGroup) copy(copier *kernel.Copier, size int, targets [][]kernel.Transfer) {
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
				copier.Turn, copier.Turns = k, len(targets)
				copier.Copy(size, bytes >= kernel.StreamBytes, work)
				copier.Turns = 0
			}
		}
	})
}

// portion returns the k-th of n nearly equal parts of a range.
func portion(lo, end, k, n int) (int, int) {
	each, extra := (end-lo)/n, (end-lo)%n
	return lo + k*each + min(k, extra), lo + (k+1)*each + min(k+1, extra)
}
