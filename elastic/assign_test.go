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
func keptBy(members, assigned []int, footprints []footprint) (bytes int) {
	for _, l := range footprints {
		for n := range l.from.Size() {
			i, j := n%l.from.Extent(0), n/l.from.Extent(0)
			for _, place := range l.to.Owners(i, j) {
				if slices.Contains(l.from.Owners(i, j), slices.Index(members, assigned[place])) {
					bytes += l.elementSize
				}
			}
		}
	}
	return bytes
}

func TestNoAssignmentKeepsMore(t *testing.T) {
	const pool = 5
	dice := rand.New(rand.NewPCG(1, 2))
	formats := []layout.Format{layout.Block, layout.Whole, layout.Cyclic(1), layout.Cyclic(3)}
	for range 100 {
		members, size := []int{0}, 1+dice.IntN(pool)
		for _, rank := range dice.Perm(pool - 1)[:dice.IntN(pool)] {
			members = append(members, 1+rank)
		}
		var footprints []footprint
		for range dice.IntN(4) {
			m, rows := layout.Dist(formats[dice.IntN(4)], formats[dice.IntN(4)]), dice.IntN(14)
			from := runtime.Must(layout.New(m, len(members), rows, 7))
			for range 1 + dice.IntN(2) {
				footprints = append(footprints, footprint{from, runtime.Must(refit(from, size)), 1 + dice.IntN(16)})
			}
		}
		var best func(assigned []int) int
		best = func(assigned []int) (most int) {
			if len(assigned) == size {
				return keptBy(members, assigned, footprints)
			}
			for rank := range pool {
				if !slices.Contains(assigned, rank) {
					most = max(most, best(append(assigned, rank)))
				}
			}
			return most
		}
		assigned := assignRanks(members, footprints, size)
		require.Zero(t, assigned[0])
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(assigned))), size)
		require.Equal(t, best([]int{0}), keptBy(members, assigned, footprints))
	}
}
