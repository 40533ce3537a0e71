package elastic

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hungarian"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/layout"
)

// assignRanks returns the ranks of the pool that make a team of the given size, in the
// order that leaves the most bytes where they are. Rank 0 stays first, because it
// has standard input, open files and whatever SERIAL procedures have saved.
func assignRanks(members []int, footprints []footprint, size int) []int {
	// Spare ranks hold nothing, and nor do the positions beyond the team.
	candidates := slices.Clone(members)
	for rank := 0; len(candidates) < size; rank++ {
		if !slices.Contains(members, rank) {
			candidates = append(candidates, rank)
		}
	}
	kept := make([][]int, len(candidates)-1) // bytes, by new rank and candidate, both from 1
	for i := range kept {
		kept[i] = make([]int, len(kept))
	}
	for _, l := range merged(footprints) {
		holdings := make([][]index.Set, len(members))
		for rank := range holdings {
			holdings[rank] = setsOf(l.from.Part(rank))
		}
		for place := 1; place < size; place++ {
			wanted := setsOf(l.to.Part(place))
			for rank := 1; rank < len(members); rank++ {
				kept[place-1][rank-1] += l.elementSize * common(holdings[rank], wanted)
			}
		}
	}
	assigned := []int{members[0]}
	for _, candidate := range hungarian.Exact(kept)[:size-1] {
		assigned = append(assigned, candidates[1+candidate])
	}
	return assigned
}

// merged makes one footprint of those that have the same layout.
func merged(footprints []footprint) map[layout.ID]footprint {
	distinct := map[layout.ID]footprint{}
	for _, l := range footprints {
		l.elementSize += distinct[l.from.ID()].elementSize
		distinct[l.from.ID()] = l
	}
	return distinct
}

// setsOf returns a part's indices along each axis, or nil if it is empty.
func setsOf(p layout.Part) (sets []index.Set) {
	if p.Size() == 0 {
		return nil
	}
	sets = make([]index.Set, p.Layout().Axes())
	for k := range sets {
		sets[k] = index.Set(p.Indices(k))
	}
	return sets
}

// common counts the elements that two parts share.
func common(a, b []index.Set) int {
	if a == nil || b == nil {
		return 0
	}
	n := 1
	for k := 0; n > 0 && k < len(a); k++ {
		n *= index.Shared(a[k], b[k])
	}
	return n
}
