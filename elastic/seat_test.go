package elastic

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// keptBy counts, element by element, the bytes that a seating leaves in place.
func keptBy(members, seated []int, loads []load) (bytes int) {
	for _, l := range loads {
		for n := range l.from.Size() {
			i, j := n%l.from.Extent(0), n/l.from.Extent(0)
			for _, place := range l.to.Owners(i, j) {
				if slices.Contains(l.from.Owners(i, j), slices.Index(members, seated[place])) {
					bytes += l.elementSize
				}
			}
		}
	}
	return bytes
}

func TestNoSeatingKeepsMore(t *testing.T) {
	const pool = 5
	dice := rand.New(rand.NewPCG(1, 2))
	formats := []layout.Format{layout.Block, layout.Whole, layout.Cyclic(1), layout.Cyclic(3)}
	for range 100 {
		members, size := []int{0}, 1+dice.IntN(pool)
		for _, rank := range dice.Perm(pool - 1)[:dice.IntN(pool)] {
			members = append(members, 1+rank)
		}
		var loads []load
		for range dice.IntN(4) {
			m, rows := layout.Dist(formats[dice.IntN(4)], formats[dice.IntN(4)]), dice.IntN(14)
			from := runtime.Must(layout.New(m, len(members), rows, 7))
			for range 1 + dice.IntN(2) {
				loads = append(loads, load{from, runtime.Must(refit(from, size)), 1 + dice.IntN(16)})
			}
		}
		var best func(seated []int) int
		best = func(seated []int) (most int) {
			if len(seated) == size {
				return keptBy(members, seated, loads)
			}
			for rank := range pool {
				if !slices.Contains(seated, rank) {
					most = max(most, best(append(seated, rank)))
				}
			}
			return most
		}
		seated := seat(members, loads, size)
		require.Zero(t, seated[0])
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(seated))), size)
		require.Equal(t, best([]int{0}), keptBy(members, seated, loads))
	}
}
