package graph

import (
	"math/bits"
	"slices"

	"github.com/trine-hpc/trine/internal/base/radix"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/mpi"
)

// numberIDs returns the index of each of this rank's distinct ids, and this rank's share of
// all ranks' ids in ascending order. See [Graph.assemble] for listed. Collective.
func (g *Graph) numberIDs(ids []int64, listed int) (indices []uint32, share []int64) {
	mine := make([]radix.Record, len(ids))
	for n, id := range ids {
		mine[n] = radix.Record{Key: uint64(id), Load: uint64(n)}
	}
	radix.Sort(mine, make([]radix.Record, len(mine)))
	// The lowest bit marks an id that this rank has not listed.
	marked := make([]uint64, len(mine))
	for k, r := range mine {
		marked[k] = r.Key<<1 | uint64(oneIf(listed != allListed && int(r.Load) >= listed))
	}
	route := exchange.ByCounts(g.team.Exchange(), g.partitionIDs(marked))
	arrived := exchange.Send(route, nil, marked)

	theirs := make([]radix.Record, len(arrived))
	for k, key := range arrived {
		theirs[k] = radix.Record{Key: key, Load: uint64(k)}
	}
	radix.Sort(theirs, make([]radix.Record, len(theirs)))
	const unlisted = -1
	answers := make([]int, len(theirs))
	for _, r := range theirs {
		id := int64(r.Key >> 1)
		known := len(share) > 0 && share[len(share)-1] == id
		if !known && r.Key&1 == 0 {
			share, known = append(share, id), true
		}
		answers[r.Load] = unlisted
		if known {
			answers[r.Load] = len(share) - 1
		}
	}
	before := g.sumBelow(len(share))
	for k := range answers {
		if answers[k] != unlisted {
			answers[k] += before
		}
	}
	answers = exchange.Reply(route, nil, answers)

	indices, missing := make([]uint32, len(ids)), map[int64]bool{}
	for k, r := range mine {
		indices[r.Load] = uint32(answers[k])
		if answers[k] == unlisted {
			missing[int64(r.Key)] = true
		}
	}
	if g.sum(len(missing))[0] > 0 {
		collective.Check(&unlistedError{missing})
	}
	return indices, share
}

// sumBelow returns the sum of n over the lower ranks. Collective.
func (g *Graph) sumBelow(n int) int {
	sum := []int{n}
	collective.Check(mpi.Scan(g.team.Comm(), sum, mpi.Sum))
	return sum[0] - n
}

// partitionIDs divides the range of ids so that each rank gets about as many of all ranks' sorted,
// marked ones, and returns how many of these go to each. Collective.
func (g *Graph) partitionIDs(marked []uint64) []int {
	below := func(id uint64) int {
		n, _ := slices.BinarySearch(marked, id<<1)
		return n
	}
	top := []uint64{0}
	if len(marked) > 0 {
		top[0] = marked[len(marked)-1] >> 1
	}
	collective.Check(mpi.Allreduce(g.team.Comm(), top, mpi.Max))
	total := g.sum(len(marked))[0]
	// Each rank's first id is found bit by bit.
	firsts, counts := make([]uint64, g.ranks()), make([]int, g.ranks())
	for bit := uint64(1) << bits.Len64(top[0]) >> 1; bit > 0; bit >>= 1 {
		for rank, first := range firsts {
			counts[rank] = below(first | bit)
		}
		for rank, n := range g.sum(counts...) {
			if n <= total/g.ranks()*rank {
				firsts[rank] |= bit
			}
		}
	}
	end := len(marked)
	for rank, first := range slices.Backward(firsts) {
		counts[rank], end = end-below(first), below(first)
	}
	return counts
}

// distributeIDs gives each vertex its id, from this rank's share of the sorted ids. Collective.
func (g *Graph) distributeIDs(share []int64) {
	first := g.sumBelow(len(share))
	shuffle.New[int64](g.router).Run(len(share), func(out shuffle.Records[int64], lo int) int {
		for k := range out.To {
			out.To[k] = g.address(first + lo + k)
		}
		return copy(out.Values, share[lo:])
	}, func(in shuffle.Records[int64]) {
		for k, position := range in.To {
			g.ids[position] = in.Values[k]
		}
	})
}

// numberFrom gives the vertices consecutive ids.
func (g *Graph) numberFrom(first int64) {
	for position := range g.ids {
		g.ids[position] = first + int64(g.index(uint32(position)))
	}
}

// address returns the rank and position of an index.
func (g *Graph) address(index int) uint32 {
	ranks := uint32(g.ranks())
	return g.router.Address(int(uint32(index)%ranks), uint32(index)/ranks)
}
