package radix

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSortIsStableForAnySizeAndKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	keys := map[string]func(i, n int) uint64{
		"random":           func(int, int) uint64 { return r.Uint64() },
		"equal":            func(int, int) uint64 { return math.MaxUint64 },
		"one digit":        func(int, int) uint64 { return r.Uint64N(5) },
		"two digits":       func(int, int) uint64 { return r.Uint64() & (3<<40 | 3) },
		"the top bit":      func(int, int) uint64 { return r.Uint64() & (1 << 63) },
		"ascending":        func(i, _ int) uint64 { return uint64(i / 3) },
		"descending":       func(i, n int) uint64 { return uint64(n-i) / 3 << 9 },
		"three runs":       func(i, n int) uint64 { return uint64(i % (n/3 + 1) / 2) },
		"uneven runs":      func(i, n int) uint64 { return uint64(i*i%(5*n*n/29+1)) >> 4 },
		"skewed":           func(int, int) uint64 { return r.Uint64() >> r.UintN(64) },
		"floats":           func(int, int) uint64 { return math.Float64bits(r.NormFloat64()) },
		"all but the last": func(i, n int) uint64 { return uint64((i + 1) % n) },
	}
	for name, key := range keys {
		for _, n := range []int{0, 1, 2, 3, 4, few, few + 1, 300, 20_000} {
			records, bare := make([]Record, n), make([]uint64, n)
			for i := range records {
				records[i] = Record{key(i, n), uint64(i)}
				bare[i] = records[i].Key
			}
			want := slices.Clone(records)
			slices.SortFunc(want, func(a, b Record) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Load, b.Load)) })
			Sort(records, make([]Record, n+n%2))
			Sort(bare, make([]uint64, n))
			require.True(t, slices.Equal(want, records), "%d records, %s", n, name)
			require.True(t, slices.EqualFunc(want, bare, func(r Record, key uint64) bool { return r.Key == key }), "%d keys, %s", n, name)
		}
	}
}
