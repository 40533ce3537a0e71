package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/layout"
)

// A stretch is a run of one rank's elements that another stores, along one axis.
type stretch struct {
	overlap *index.Overlap
	owned   bool // by the one that stores it, and not as a shadow
}

// planShadows treats a part with its shadows as a larger target. Corners, thin
// and empty neighbours, and wrapping then need no cases of their own.
func planShadows(l *layout.Layout, rank int) *Plan {
	p, part := &Plan{from: l, to: l}, l.Part(rank)
	if part.Replica() < 0 || l.Size() == 0 {
		return p
	}
	out := findStretches(part, func(axis int, mine, theirs layout.Indices) []stretch { return stretches(l, axis, mine, theirs) })
	in := findStretches(part, func(axis int, mine, theirs layout.Indices) []stretch { return stretches(l, axis, theirs, mine) })
	p.local = out.appendTransfers(nil, l, rank)
	for _, peer := range ahead(appendHolders(nil, l, part.Replica(), out.divisions), rank) {
		p.sends = out.appendTransfers(p.sends, l, peer)
	}
	for _, peer := range behind(appendHolders(nil, l, part.Replica(), in.divisions), rank) {
		p.receives = in.appendTransfers(p.receives, l, peer)
	}
	return p
}

// A neighbourhood is the stretches between one part and the divisions near it.
type neighbourhood struct {
	stretches map[[2]int][]stretch // by axis and division
	divisions [][]int              // by axis, those with a stretch
}

func findStretches(part layout.Part, between func(axis int, mine, theirs layout.Indices) []stretch) neighbourhood {
	l := part.Layout()
	v := neighbourhood{map[[2]int][]stretch{}, make([][]int, l.Axes())}
	for k, end := range hidden.Of(l).Divisions() {
		mine, division := part.Indices(k), 0
		if l.Shadow(k) == (layout.Shadow{}) {
			division, end = divisionOf(part, k), divisionOf(part, k)+1
		}
		for ; division < end; division++ {
			if found := between(k, mine, hidden.Of(l).Indices(k, division)); found != nil {
				v.stretches[[2]int{k, division}], v.divisions[k] = found, append(v.divisions[k], division)
			}
		}
	}
	return v
}

// appendTransfers adds each combination of a peer's stretches that is in a shadow.
func (v neighbourhood) appendTransfers(list []transfer, l *layout.Layout, peer int) []transfer {
	choices := make([][]stretch, l.Axes())
	for k := range choices {
		choices[k] = v.stretches[[2]int{k, divisionOf(l.Part(peer), k)}]
	}
	return appendCombinations(list, choices, peer)
}

// appendCombinations adds a transfer for each choice of one stretch along every axis, unless all of those are owned.
func appendCombinations(list []transfer, choices [][]stretch, peer int) []transfer {
	overlaps, combinations := make([]*index.Overlap, len(choices)), 1
	for _, along := range choices {
		combinations *= len(along)
	}
	for n := range combinations {
		owned := true
		for k, along := range choices {
			r := along[n%len(along)]
			overlaps[k], owned, n = r.overlap, owned && r.owned, n/len(along)
		}
		if !owned {
			list = append(list, newTransfer(peer, slices.Clone(overlaps)))
		}
	}
	return list
}

func stretches(l *layout.Layout, axis int, source, target layout.Indices) (list []stretch) {
	if source == target && source.Len() > 0 {
		list = append(list, stretch{index.Run(0, 0, source.Len()), true})
	}
	shadow, n := l.Shadow(axis), l.Extent(axis)
	if shadow == (layout.Shadow{}) {
		return list
	}
	srcLo, srcHi, _ := source.Bounds()
	dstLo, dstHi, _ := target.Bounds()
	first, last := 0, 0
	if l.Periodic(axis) {
		first, last = -(shadow.Low/n+1)*n, (shadow.High/n+1)*n
	}
	for shift := first; shift <= last; shift += n {
		lo, hi := max(srcLo+shift, dstLo-shadow.Low), min(srcHi+shift, dstHi+shadow.High)
		if lo < hi && (shift != 0 || source != target) {
			list = append(list, stretch{index.Run(lo-shift-srcLo, lo-dstLo, hi-lo), false})
		}
	}
	return list
}
