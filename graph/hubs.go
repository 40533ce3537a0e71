package graph

import (
	"math"

	"github.com/trine-hpc/trine/internal/base/radix"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/mpi"
)

// A hub is a vertex of high degree. One with many outgoing edges broadcasts its message to all
// ranks. One with many incoming edges collects: each rank combines the messages for it in a mirror.
// A rank's slots start with those that only broadcast, then those that do both, then
// those that only collect, so an address tells which a vertex is.
type hubs struct {
	ranges  []hubRange // by rank
	ids     []int64    // by broadcasting hub
	mirrors []uint32   // the address of each collecting hub
	sent    int        // values, for Usage
}

type hubRange struct {
	broadcastEnd, collectStart, collectEnd uint32 // slots
	broadcastBefore, collectBefore         uint32 // hubs on the lower ranks
}

func (h *hubs) bytes() int { return 20*len(h.ranges) + 8*len(h.ids) + 4*len(h.mirrors) }

// broadcaster returns the number of a broadcasting hub, if there is one at an address.
func (g *Graph) broadcaster(address uint32) (uint32, bool) {
	rank, slot := g.router.Split(address)
	r := &g.hubs.ranges[rank]
	return r.broadcastBefore + slot, slot < r.broadcastEnd
}

// mirror returns the number of a collecting hub, if there is one at an address.
func (g *Graph) mirror(address uint32) (uint32, bool) {
	rank, slot := g.router.Split(address)
	r := &g.hubs.ranges[rank]
	return r.collectBefore + slot - r.collectStart, r.collectStart <= slot && slot < r.collectEnd
}

// assignSlots gives each vertex a slot, given its arcs out and in, and finds all hubs. Collective.
func (g *Graph) assignSlots(out, in []int) {
	const broadcasts, both, collects, neither, classShift = 0, 1, 2, 3, 33
	order, threshold := make([]radix.Record, len(out)), g.techniques.HubDegree
	var counts [neither + 1]uint32
	for position := range order {
		class := neither
		switch manyOut, manyIn := out[position] >= threshold, in[position] >= threshold; {
		case threshold == 0:
		case manyOut && manyIn:
			class = both
		case manyOut:
			class = broadcasts
		case manyIn:
			class = collects
		}
		counts[class]++
		descendingDegree := math.MaxUint32 - min(out[position]+in[position], math.MaxUint32)
		order[position] = radix.Record{Key: uint64(class<<classShift | descendingDegree), Load: uint64(position)}
	}
	radix.Sort(order, make([]radix.Record, len(order)))
	g.slots, g.positions = allocate[uint32](len(order)), allocate[uint32](len(order))
	for slot, r := range order {
		g.slots[r.Load], g.positions[slot] = uint32(slot), uint32(r.Load)
	}

	all := make([]uint32, len(counts)*g.ranks())
	collective.Check(mpi.Allgather(g.team.Comm(), counts[:], all))
	h, before := &g.hubs, uint32(0)
	for rank := range g.ranks() {
		n := all[rank*len(counts):]
		r := hubRange{
			broadcastEnd: n[broadcasts] + n[both], collectStart: n[broadcasts], collectEnd: n[broadcasts] + n[both] + n[collects],
			broadcastBefore: before, collectBefore: uint32(len(h.mirrors)),
		}
		h.ranges, before = append(h.ranges, r), before+r.broadcastEnd
		for slot := r.collectStart; slot < r.collectEnd; slot++ {
			h.mirrors = append(h.mirrors, g.router.Address(rank, slot))
		}
	}
	ids := make([]int64, h.ranges[g.rank()].broadcastEnd)
	for slot := range ids {
		ids[slot] = g.ids[g.positions[slot]]
	}
	h.ids = exchange.Allgather(g.team.Exchange(), nil, ids)
}
