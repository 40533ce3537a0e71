package redistribute

import (
	"math/rand/v2"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hungarian"
	"github.com/trine-hpc/trine/layout"
)

// samples is how many of a part's elements the heuristic looks up.
const samples = 6

// A weighed array counts by its bytes when ranks are seated.
type weighed struct {
	*crossing
	elementBytes int
}

// exactly returns, for the part at each seat, the seat whose rank should take it.
func exactly(arrays []weighed, seats []int) ([]int, error) {
	weights := make([][]int, len(seats))
	for i := range weights {
		weights[i] = make([]int, len(seats))
	}
	for _, a := range arrays {
		if err := a.addWeights(weights, seats); err != nil {
			return nil, err
		}
	}
	return hungarian.Exact(weights), nil
}

// addWeights adds the bytes of the part at each seat that the rank at each seat holds.
func (a weighed) addWeights(weights [][]int, seats []int) error {
	shared := make([][]map[int]int, len(a.axes)) // by axis, target's division and source's
	for k, n := range a.to.Divisions() {
		shared[k] = make([]map[int]int, n)
		for division := range n {
			shared[k][division] = map[int]int{}
		}
		if err := a.tally(k, func(source, target, n int) { shared[k][target][source] = n }); err != nil {
			return err
		}
	}
	for i, row := range weights {
		target := a.to.Part(seats[i])
		for j := 0; j < len(row) && target.Replica() >= 0; j++ {
			source, bytes := a.from.Part(seats[j]), a.elementBytes
			for k := range shared {
				bytes *= shared[k][target.Division(k)][source.Division(k)]
			}
			if source.Replica() >= 0 {
				row[j] += bytes
			}
		}
	}
	return nil
}

// greedily is exactly for many ranks. It weighs only the pairs of parts that share
// a sample of either.
func greedily(arrays []weighed, seats []int) []int {
	seatOf := make([]int, slices.Max(seats)+1) // plus 1
	for i, rank := range seats {
		seatOf[rank] = i + 1
	}
	var keys []int
	consider := func(holder, reader int) {
		if max(holder, reader) < len(seatOf) && seatOf[holder] > 0 && seatOf[reader] > 0 {
			keys = append(keys, (seatOf[reader]-1)*len(seats)+seatOf[holder]-1)
		}
	}
	for _, a := range arrays {
		sample(a.from, a.to, seats, consider)
		sample(a.to, a.from, seats, func(reader, holder int) { consider(holder, reader) })
		slices.Sort(keys)
		keys = slices.Compact(keys)
	}
	weigh := func(part, holder int) (bytes int) {
		for _, a := range arrays {
			bytes += a.elementBytes * a.shared(seats[holder], seats[part])
		}
		return bytes
	}
	diagonal, pairs := make([]int, len(seats)), make([]hungarian.Pair, len(keys))
	for i := range diagonal {
		diagonal[i] = weigh(i, i)
	}
	for i, key := range keys {
		part, holder := key/len(seats), key%len(seats)
		pairs[i] = hungarian.Pair{Row: part, Column: holder, Weight: weigh(part, holder)}
	}
	return hungarian.Greedy(diagonal, pairs)
}

// sample calls found with each of the ranks and some that hold its elements under other.
func sample(l, other *layout.Layout, ranks []int, found func(rank, met int)) {
	// Parts that meet the same others must not all pick the same few. PCG's output is
	// fixed by its definition, so all ranks roll alike.
	dice := rand.NewPCG(1, 1)
	roll := func(n int) int { return int(dice.Uint64() % uint64(n)) }
	element, divisions := make([]int, l.Axes()), make([]int, l.Axes())
	for _, rank := range ranks {
		part := l.Part(rank)
		for range samples * min(part.Size(), 1) {
			for k := range element {
				held := part.Indices(k)
				element[k] = held.Global(roll(held.Len()))
			}
			owner := other.Part(other.Owner(element...))
			for k := range divisions {
				divisions[k] = owner.Division(k)
			}
			found(rank, other.Holder(roll(other.Replicas()), divisions...))
		}
	}
}
