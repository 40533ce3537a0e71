package graph

import (
	"context"
	"math/bits"

	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/runtime"
)

// BFS searches breadth first from the vertex whose id is source. For each vertex it returns the id
// of a parent on a shortest path, and the number of edges on that path. The source is its own
// parent; where there is no path, both are -1. If ctx ends on any rank, all return its cause.
//
// Collective: all ranks pass the same source.
func BFS(ctx context.Context, g *Graph, source int64) (parents, depths *runtime.Array[int64], err error) {
	o := g.begin("graph.BFS").Context(ctx).With("source %d", source)
	err = o.Run(func() {
		root := g.find(source)
		if g.search == nil {
			g.search = newSearch(g)
		}
		g.search.run(ctx, o, root)
		p, parentIDs := newValues[int64](g)
		d, levels := newValues[int64](g)
		g.search.results(parentIDs, levels)
		parents, depths = p, d
	})
	return parents, depths, err
}

// A search goes top-down by pushing its frontier's addresses, or bottom-up: each unreached
// vertex looks through its sources for one in the frontier.
type search struct {
	*pusher[uint32]
	found        []treeNode // by slot
	reachable    []uint64   // a bit for each slot that has a source
	unreached    []uint64   // those of them that are not found yet
	frontierBits []uint64   // a bit for each slot of the frontier
	allFrontiers []uint64   // all ranks' frontierBits: a bit for each address
	frontier     shuffle.Records[uint32]
}

// A treeNode is a vertex's place in the search tree.
type treeNode struct {
	parent uint32 // an address
	level  uint32 // the depth plus 1, or 0
}

func newSearch(g *Graph) *search {
	words := 1 << g.router.Shift / 64
	s := &search{pusher: newPusher(g, Minimum[uint32](), nil), found: allocate[treeNode](len(g.ids)),
		reachable: make([]uint64, words), unreached: make([]uint64, words), frontierBits: make([]uint64, words)}
	for slot := range uint32(len(g.ids)) {
		s.reachable[slot/64] |= uint64(oneIf(g.sources.length(slot) > 0)) << (slot % 64)
	}
	return s
}

// A search turns bottom-up when the frontier has more than 1/alpha of the arcs not yet followed,
// and stays so while it has more than 1/beta of the vertices.
const alpha, beta = 15, 18

// run searches from the vertex with an index. Collective.
func (s *search) run(ctx context.Context, o *collective.Operation, root int) {
	clear(s.found)
	copy(s.unreached, s.reachable)
	s.frontier.Resize(0)
	if rank, position := s.router.Split(s.address(root)); rank == s.rank() {
		slot := s.slots[position]
		s.reach(slot, treeNode{s.router.Address(rank, slot), 1})
	}
	left, wasBottomUp := s.arcs, false
	for level := uint32(2); ; level++ {
		c := s.measureFrontier(ctx, s.frontier.To)
		if c.cancelled {
			o.StopIfCancelled()
		}
		if c.arcs == 0 {
			return
		}
		left -= c.arcs
		// A bottom-up level also costs a pass over the bitmaps, which a small frontier does not repay.
		wide := c.arcs > left/alpha && c.arcs > s.Vertices()/64 || wasBottomUp && c.vertices > s.Vertices()/beta
		if wide && s.techniques.BottomUp {
			if !wasBottomUp {
				s.markFrontier()
			}
			s.bottomUp(level)
			wasBottomUp = true
		} else {
			s.topDown(level, c)
			wasBottomUp = false
		}
	}
}

func (s *search) reach(slot uint32, f treeNode) {
	s.found[slot] = f
	s.unreached[slot/64] &^= 1 << (slot % 64)
	s.frontier.To = append(s.frontier.To, slot)
}

// topDown finds a level by pushing from the frontier. Collective.
func (s *search) topDown(level uint32, c frontierSize) {
	s.frontier.Values = s.frontier.Values[:0]
	for _, slot := range s.frontier.To {
		s.frontier.Values = append(s.frontier.Values, s.router.Address(s.rank(), slot))
	}
	s.push(s.frontier, c)
	s.frontier.Resize(0)
	for _, slot := range s.inbox.recipients() {
		if parent := s.inbox.take(slot); s.found[slot].level == 0 {
			s.reach(slot, treeNode{parent, level})
		}
	}
}

// markFrontier sets the bitmap of the frontier, which a bottom-up level leaves set for the next.
func (s *search) markFrontier() {
	clear(s.frontierBits)
	for _, slot := range s.frontier.To {
		s.frontierBits[slot/64] |= 1 << (slot % 64)
	}
}

// bottomUp finds a level by looking for a parent of each unreached vertex. Collective.
func (s *search) bottomUp(level uint32) {
	s.allFrontiers = exchange.Allgather(s.team.Exchange(), s.allFrontiers, s.frontierBits)
	// The vertices of highest degree come first, so workers take short ranges of words in turn.
	const wordsPerTurn = 64
	workers := min(s.router.Workers, 1+len(s.ids)/shuffle.Sizes.Chunk)
	fault.RunWorkers(workers, func(k int) {
		for lo := k * wordsPerTurn; lo < len(s.frontierBits); lo += workers * wordsPerTurn {
			s.findParents(level, lo, min(lo+wordsPerTurn, len(s.frontierBits)))
		}
	})
	s.frontier.Resize(0)
	for w, word := range s.frontierBits {
		for ; word != 0; word &= word - 1 {
			s.frontier.To = append(s.frontier.To, uint32(64*w+bits.TrailingZeros64(word)))
		}
	}
}

// findParents finds parents for the unreached slots of some words of the bitmap.
func (s *search) findParents(level uint32, lo, hi int) {
	all, found, best := s.allFrontiers, s.found, s.bestSource
	for w := lo; w < hi; w++ {
		// The source of highest degree is usually a parent. Try it first, from a dense array and without a branch.
		var reached uint64
		for word := s.unreached[w]; word != 0; word &= word - 1 {
			bit := bits.TrailingZeros64(word) & 63
			source := best[64*w+bit]
			hit := all[source/64] >> (source % 64) & 1
			reached |= hit << bit
			found[64*w+bit] = treeNode{source, level & -uint32(hit)}
		}
		for word := s.unreached[w] &^ reached; word != 0; word &= word - 1 {
			bit := bits.TrailingZeros64(word) & 63
			for _, source := range s.sources.row(uint32(64*w + bit))[1:] {
				if all[source/64]>>(source%64)&1 != 0 {
					reached |= 1 << bit
					found[64*w+bit] = treeNode{source, level}
					break
				}
			}
		}
		s.frontierBits[w] = reached
		s.unreached[w] &^= reached
	}
}

// results gives the tree by position, with ids in place of addresses. Collective.
func (s *search) results(parents, depths []int64) {
	const remote = -2 // the id is known only to another rank
	idAt := func(slot uint32) int64 { return s.ids[s.positions[slot]] }
	here := s.rank()
	s.divide(len(parents), func(lo, hi int) {
		for position := lo; position < hi; position++ {
			f, id := s.found[s.slots[position]], int64(-1)
			if f.level > 0 {
				if hub, ok := s.broadcaster(f.parent); ok {
					id = s.hubs.ids[hub]
				} else if rank, slot := s.router.Split(f.parent); rank == here {
					id = idAt(slot)
				} else {
					id = remote
				}
			}
			parents[position], depths[position] = id, int64(f.level)-1
		}
	})
	children := &s.frontier // the address of each remote parent, and its child's position
	children.Resize(0)
	for position, id := range parents {
		if id == remote {
			children.Add(s.found[s.slots[position]].parent, uint32(position))
		}
	}
	for k, id := range shuffle.Lookup(s.router, children.To, idAt) {
		parents[children.Values[k]] = id
	}
}
