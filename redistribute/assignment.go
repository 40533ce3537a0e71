package redistribute

import (
	"math/rand/v2"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/hungarian"
	"github.com/trine-hpc/trine/layout"
)

// samples is how many of a part's elements the heuristic looks up.
const samples = 6

// A weightedArray counts by its bytes when ranks are assigned to grid positions.
type weightedArray struct {
	*crossing
	elementBytes int
}

// assignExactly returns, for the part at each position, the position whose rank should take it.
func assignExactly(arrays []weightedArray, ranksInOrder []int) ([]int, error) {
	weights := make([][]int, len(ranksInOrder))
	for i := range weights {
		weights[i] = make([]int, len(ranksInOrder))
	}
	for _, a := range arrays {
		if err := a.addWeights(weights, ranksInOrder); err != nil {
			return nil, err
		}
	}
	return hungarian.Exact(weights), nil
}

// addWeights adds the bytes of the part at each position that the rank at each position holds.
func (a weightedArray) addWeights(weights [][]int, ranksInOrder []int) error {
	shared := make([][]map[int]int, len(a.axes)) // by axis, target's division and source's
	for k, n := range hidden.Of(a.to).Divisions() {
		shared[k] = make([]map[int]int, n)
		for division := range n {
			shared[k][division] = map[int]int{}
		}
		if err := a.tally(k, func(source, target, n int) { shared[k][target][source] = n }); err != nil {
			return err
		}
	}
	for i, row := range weights {
		target := a.to.Part(ranksInOrder[i])
		for j := 0; j < len(row) && target.Replica() >= 0; j++ {
			source, bytes := a.from.Part(ranksInOrder[j]), a.elementBytes
			for k := range shared {
				bytes *= shared[k][divisionOf(target, k)][divisionOf(source, k)]
			}
			if source.Replica() >= 0 {
				row[j] += bytes
			}
		}
	}
	return nil
}

// assignGreedily is assignExactly for many ranks. It weighs only the pairs of parts that share
// a sample of either.
func assignGreedily(arrays []weightedArray, ranksInOrder []int) []int {
	positionOf := make([]int, slices.Max(ranksInOrder)+1) // plus 1
	for i, rank := range ranksInOrder {
		positionOf[rank] = i + 1
	}
	var keys []int
	consider := func(holder, reader int) {
		if max(holder, reader) < len(positionOf) && positionOf[holder] > 0 && positionOf[reader] > 0 {
			keys = append(keys, (positionOf[reader]-1)*len(ranksInOrder)+positionOf[holder]-1)
		}
	}
	for _, a := range arrays {
		sample(a.from, a.to, ranksInOrder, consider)
		sample(a.to, a.from, ranksInOrder, func(reader, holder int) { consider(holder, reader) })
		slices.Sort(keys)
		keys = slices.Compact(keys)
	}
	weigh := func(part, holder int) (bytes int) {
		for _, a := range arrays {
			bytes += a.elementBytes * a.shared(ranksInOrder[holder], ranksInOrder[part])
		}
		return bytes
	}
	diagonal, pairs := make([]int, len(ranksInOrder)), make([]hungarian.Pair, len(keys))
	for i := range diagonal {
		diagonal[i] = weigh(i, i)
	}
	for i, key := range keys {
		part, holder := key/len(ranksInOrder), key%len(ranksInOrder)
		pairs[i] = hungarian.Pair{Row: part, Column: holder, Weight: weigh(part, holder)}
	}
	return hungarian.Greedy(diagonal, pairs)
}

// sample calls found with each of the ranks and some that hold its elements under other.
func sample(l, other *layout.Layout, ranks []int, found func(rank, met int)) {
	// Parts that meet the same others must not all pick the same few. PCG's output is
	// fixed by its definition, so all ranks draw alike.
	random := rand.NewPCG(1, 1)
	draw := func(n int) int { return int(random.Uint64() % uint64(n)) }
	element, divisions := make([]int, l.Axes()), make([]int, l.Axes())
	for _, rank := range ranks {
		part := l.Part(rank)
		if part.Size() == 0 {
			continue
		}
		for range samples {
			for k := range element {
				held := part.Indices(k)
				element[k] = held.Global(draw(held.Len()))
			}
			owner := other.Part(other.Owner(element...))
			for k := range divisions {
				divisions[k] = divisionOf(owner, k)
			}
			found(rank, hidden.Of(other).Holder(draw(other.Replicas()), divisions...))
		}
	}
}
