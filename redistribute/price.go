package redistribute

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/layout"
)

const (
	maxPricedRanks    = 1 << 20
	maxPricedElements = 1 << 58 // so that they can be counted in bytes
	maxLinks          = 1 << 22
	maxSums           = 1 << 26
)

// A Cost sums up the plans of all ranks for one move. Every copy of a replicated
// target counts.
type Cost struct {
	Moved    int // elements that change rank
	Kept     int // elements that are copied within a rank
	Messages int // ordered pairs of ranks between which elements move
	// The ranks that send and receive the most elements; of equals, the first.
	Sender, Receiver Share
}

// A Share is one rank's share of the moved elements.
type Share struct{ Rank, Elements int }

// Price returns what a move would cost, without making any plan. Its time grows
// with the ranks, not with the pairs of them. The limits are 2^20 ranks and, along
// each axis, 2^25 blocks before both layouts repeat.
//
// Not collective, and needs no MPI.
func Price(from, to *layout.Layout) (Cost, error) {
	cost, err := price(from, to)
	if err != nil {
		return Cost{}, fmt.Errorf("redistribute: %w", err)
	}
	return cost, nil
}

func price(from, to *layout.Layout) (cost Cost, err error) {
	switch err := conform(from, to); {
	case err != nil || to.Size() == 0:
		return cost, err
	case to.Ranks() > maxPricedRanks:
		return cost, fmt.Errorf("the layouts are for %d ranks; the limit for pricing is %d", to.Ranks(), maxPricedRanks)
	case to.Replicas() > maxPricedElements/to.Size():
		return cost, errors.New("the target's copies hold more than 2^58 elements, the limit for pricing")
	}
	c, err := cross(from, to)
	if err != nil {
		return cost, err
	}
	// Each copy of the target reads one of the source, and two parts meet if they
	// meet along every axis.
	cost.Messages = to.Replicas()
	for _, axis := range c.axes {
		cost.Messages *= axis.Pairs()
	}
	supplied := func(source layout.Part) int { return source.Size() * to.Replicas() }
	if from.Replicas() > 1 {
		if supplied, err = c.supplies(); err != nil {
			return cost, err
		}
	}
	for rank := range to.Ranks() {
		kept := c.shared(rank, rank)
		sent, received := supplied(from.Part(rank))-kept, to.Part(rank).Size()-kept
		cost.Kept += kept
		cost.Moved += received
		if kept > 0 {
			cost.Messages-- // a rank sends none to itself
		}
		if sent > cost.Sender.Elements {
			cost.Sender = Share{rank, sent}
		}
		if received > cost.Receiver.Elements {
			cost.Receiver = Share{rank, received}
		}
	}
	return cost, nil
}

// A site is a replica of the source and a division of each axis.
type site struct {
	replica   int32
	divisions [layout.MaxAxes]int32
}

func siteOf(replica int, p layout.Part) site {
	s := site{replica: int32(replica)}
	for k := range p.Layout().Axes() {
		s.divisions[k] = int32(divisionOf(p, k))
	}
	return s
}

// A link says how many indices a division of the source shares with one of the target.
type link struct{ division, shared int }

// supplies returns how many elements are read from each part of a replicated source.
// It starts from the readers' parts, and turns their divisions into the source's one
// axis at a time, first those on which the source has fewer.
func (c *crossing) supplies() (func(source layout.Part) int, error) {
	demand := map[site]int{}
	for rank := range c.to.Ranks() {
		if target := c.to.Part(rank); target.Size() > 0 {
			demand[siteOf(replicaFor(c.from, rank), target)]++
		}
	}
	before, after, axes := hidden.Of(c.from).Divisions(), hidden.Of(c.to).Divisions(), index.UpTo[int](len(c.axes))
	slices.SortFunc(axes, func(j, k int) int { return cmp.Compare(before[j]*after[k], before[k]*after[j]) })
	for _, k := range axes {
		tooMany := fmt.Errorf("%v is replicated, and along axis %d too many of its parts meet those of %v; the limits for pricing are %d pairs of divisions and %d of parts",
			c.from, k, c.to, maxLinks, maxSums)
		if c.axes[k].Pairs() > maxLinks {
			return nil, tooMany
		}
		links, sums := make([][]link, after[k]), 0
		if err := c.tally(k, func(source, target, shared int) { links[target] = append(links[target], link{source, shared}) }); err != nil {
			return nil, err
		}
		for s := range demand {
			sums += len(links[s.divisions[k]])
		}
		if sums > maxSums {
			return nil, tooMany
		}
		demand = follow(demand, k, links, before[k])
	}
	return func(source layout.Part) int { return demand[siteOf(source.Replica(), source)] }, nil
}

// follow passes each site's demand on along the links of one axis.
func follow(demand map[site]int, axis int, links [][]link, divisions int) map[site]int {
	// Sites that differ only along the axis are summed in a slice, which is far faster than a map.
	lines := map[site][]link{}
	for s, n := range demand {
		division := int(s.divisions[axis])
		s.divisions[axis] = 0
		lines[s] = append(lines[s], link{division, n})
	}
	passed, sums := map[site]int{}, make([]int, divisions)
	for s, line := range lines {
		for _, reader := range line {
			for _, l := range links[reader.division] {
				sums[l.division] += reader.shared * l.shared
			}
		}
		for _, reader := range line {
			for _, l := range links[reader.division] {
				if s.divisions[axis] = int32(l.division); sums[l.division] > 0 {
					passed[s], sums[l.division] = sums[l.division], 0
				}
			}
		}
	}
	return passed
}
