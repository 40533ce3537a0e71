package exchange

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWantNumbersDistinctIndices(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct{ n, size, lo, hi int }{
		{0, 0, 0, 0}, {0, 100, 0, 0}, {5, 0, 0, 1}, {9000, 1, 0, 1}, {9000, 64, 0, 64}, {9000, 100, 0, 100}, {9000, 100, 1, 99},
		{9000, 2000, 0, 2000}, {9000, 100_000, 0, 100_000}, {3000, 1 << 40, 1 << 39, 1<<39 + 500}, {3000, 1 << 40, 0, 1 << 40}, {3, 1000, 1000, 2000},
	} {
		for _, strays := range [][]int64{nil, {-1}, {math.MinInt64, int64(c.size), math.MaxInt64, 1 << 50}} {
			indices := make([]int64, c.n)
			for i := range indices {
				indices[i] = int64(c.lo + r.IntN(c.hi-c.lo))
			}
			indices = slices.Insert(indices, c.n*3/4, strays...)
			isOutside := func(index int64) bool { return index < 0 || index >= int64(c.size) }
			want := slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(indices), isOutside))))
			plain, vector := make([]uint32, len(indices)), make([]uint32, len(indices))
			require.Equal(t, narrow(plain, indices, 1, int64(c.size)), narrowVector(vector, indices, 1, int64(c.size)), c)
			require.True(t, slices.Equal(plain, vector), c)
			w := Want(indices, c.size)
			require.Equal(t, slices.ContainsFunc(indices, isOutside), w.Outside, c)
			require.True(t, slices.EqualFunc(want, w.distinct, func(a int64, b int) bool { return a == int64(b) }), c)
			require.True(t, slices.EqualFunc(indices, w.slots, func(index int64, slot uint32) bool {
				place, found := slices.BinarySearch(want, index)
				return found && int(slot) == place || !found && int(slot) == len(want)
			}), c)
		}
	}
}
