package graph

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// BFS searches breadth first from the vertex whose id is source. For each vertex it returns the id
// of a parent on a shortest path, and the number of edges on that path. The source is its own
// parent; where there is no path, both are -1. If ctx ends on any rank, all return its cause.
//
// Collective: all ranks pass the same source.
func BFS(ctx context.Context, g *Graph, source int64) (parents, depths *runtime.Array[int64], err error) {
	err = g.operate("graph.BFS", fmt.Sprint("from ", source), func() {
		root := g.find(source)
		if g.search == nil {
			g.search = newSearch(g)
		}
		g.search.run(ctx, root)
		p, parentIDs := newValues[int64](g, g.layout)
		d, levels := newValues[int64](g, g.layout)
		g.search.report(parentIDs, levels)
		parents, depths = (*runtime.Array[int64])(p), (*runtime.Array[int64])(d)
	})
	return parents, depths, err
}

// A search goes top-down by pushing its frontier's addresses, or bottom-up: each unreached
// vertex looks through its sources for one in the frontier.
type search struct {
	*pusher[uint32]
	asker     *shuffle.Asker[int64]
	found     []finding // by slot
	reachable []uint64  // a bit for each slot that has a source
	unreached []uint64  // those of them that are not found yet
	latest    []uint64  // a bit for each slot of the frontier
	all       []uint64  // a bit for each address of the frontier
	frontier  shuffle.Records[uint32]
}

type finding struct {
	parent uint32 // an address
	level  uint32 // the depth plus 1, or 0
}

func newSearch(g *Graph) *search {
	words := 1 << g.router.Shift / 64
	s := &search{pusher: newPusher(g, Minimum[uint32](), nil), asker: shuffle.NewAsker[int64](g.router), found: large[finding](len(g.ids)),
		reachable: make([]uint64, words), unreached: make([]uint64, words), latest: make([]uint64, words)}
	for slot := range uint32(len(g.ids)) {
		s.reachable[slot/64] |= uint64(one(g.sources.length(slot) > 0)) << (slot % 64)
	}
	return s
}

// A search turns bottom-up when the frontier has more than 1/alpha of the arcs not yet followed,
// and stays so while it has more than 1/beta of the vertices.
const alpha, beta = 15, 18

// run is collective.
func (s *search) run(ctx context.Context, root int) {
	clear(s.found)
	copy(s.unreached, s.reachable)
	s.frontier.Resize(0)
	if rank, position := s.router.Split(s.address(root)); rank == s.rank() {
		slot := s.slots[position]
		s.reach(slot, finding{s.router.Address(rank, slot), 1})
	}
	left, upward := s.arcs, false
	for level := uint32(2); ; level++ {
		c := s.census(ctx, s.frontier.To)
		if c.arcs == 0 {
			return
		}
		left -= c.arcs
		// A bottom-up level also costs a pass over the bitmaps, which a small frontier does not repay.
		wide := c.arcs > left/alpha && c.arcs > s.Vertices()/64 || upward && c.vertices > s.Vertices()/beta
		if wide && s.techniques.BottomUp {
			s.bottomUp(level, upward)
			upward = true
		} else {
			s.topDown(level, c)
			upward = false
		}
	}
}

func (s *search) reach(slot uint32, f finding) {
	s.found[slot] = f
	s.unreached[slot/64] &^= 1 << (slot % 64)
	s.frontier.To = append(s.frontier.To, slot)
}

// topDown is collective.
func (s *search) topDown(level uint32, c census) {
	s.frontier.Values = s.frontier.Values[:0]
	for _, slot := range s.frontier.To {
		s.frontier.Values = append(s.frontier.Values, s.router.Address(s.rank(), slot))
	}
	s.push(s.frontier, c, false)
	s.frontier.Resize(0)
	for _, slot := range s.inbox.recipients() {
		if parent := s.inbox.take(slot); s.found[slot].level == 0 {
			s.reach(slot, finding{parent, level})
		}
	}
}

// bottomUp is collective. The bitmap of the frontier is ready if the last level was bottom-up too.
func (s *search) bottomUp(level uint32, ready bool) {
	if !ready {
		clear(s.latest)
		for _, slot := range s.frontier.To {
			s.latest[slot/64] |= 1 << (slot % 64)
		}
	}
	s.all = slices.Grow(s.all[:0], len(s.latest)*s.ranks())[:len(s.latest)*s.ranks()]
	collective.Check(mpi.Allgather(s.team.Comm(), s.latest, s.all))
	// The busiest vertices come first, so workers take short stretches in turn.
	const stretch = 64
	workers := min(s.router.Workers, 1+len(s.ids)/shuffle.Usual.Wave)
	fault.RunWorkers(workers, func(k int) {
		for lo := k * stretch; lo < len(s.latest); lo += workers * stretch {
			s.sweep(level, lo, min(lo+stretch, len(s.latest)))
		}
	})
	s.frontier.Resize(0)
	for w, word := range s.latest {
		for ; word != 0; word &= word - 1 {
			s.frontier.To = append(s.frontier.To, uint32(64*w+bits.TrailingZeros64(word)))
		}
	}
}

// sweep finds parents for the unreached slots of some words of the bitmap.
func (s *search) sweep(level uint32, lo, hi int) {
	all, found, best := s.all, s.found, s.bestSource
	for w := lo; w < hi; w++ {
		// The busiest source usually serves, and lies with the others' instead of in a row of its own.
		var reached uint64
		for word := s.unreached[w]; word != 0; word &= word - 1 {
			bit := bits.TrailingZeros64(word) & 63
			source := best[64*w+bit]
			hit := all[source/64] >> (source % 64) & 1
			reached |= hit << bit
			found[64*w+bit] = finding{source, level & -uint32(hit)}
		}
		for word := s.unreached[w] &^ reached; word != 0; word &= word - 1 {
			bit := bits.TrailingZeros64(word) & 63
			for _, source := range s.sources.row(uint32(64*w + bit))[1:] {
				if all[source/64]>>(source%64)&1 != 0 {
					reached |= 1 << bit
					found[64*w+bit] = finding{source, level}
					break
				}
			}
		}
		s.latest[w] = reached
		s.unreached[w] &^= reached
	}
}

// report gives the findings by position, with ids for addresses. Collective.
func (s *search) report(parents, depths []int64) {
	const remote = -2 // the id is known only to another rank
	s.divide(len(parents), func(lo, hi int) {
		for position := lo; position < hi; position++ {
			f, id := s.found[s.slots[position]], int64(-1)
			if f.level > 0 {
				if hub, ok := s.broadcaster(f.parent); ok {
					id = s.hubs.ids[hub]
				} else {
					id = remote
				}
			}
			parents[position], depths[position] = id, int64(f.level)-1
		}
	})
	questions := &s.frontier
	questions.Resize(0)
	for position, id := range parents {
		if id == remote {
			questions.Add(s.found[s.slots[position]].parent, uint32(position))
		}
	}
	s.asker.Ask(*questions, func(slot uint32) int64 { return s.ids[s.positions[slot]] },
		func(position uint32, id int64) { parents[position] = id })
}
