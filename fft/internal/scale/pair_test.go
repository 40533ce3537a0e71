package scale

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

func bothPaths[C complex64 | complex128](t *testing.T) {
	defer func(was bool) { hasAVX2 = was }(hasAVX2)
	r := rand.New(rand.NewPCG(1, 2))
	turns, want := make([]complex128, 6), make([]C, 3*15)
	for i := range want {
		turns[i%6], want[i] = complex(float64(r.IntN(99)), float64(r.IntN(99))), C(complex(float64(r.IntN(99)), float64(r.IntN(99))))
	}
	got := slices.Clone(want)
	for _, z := range [][]C{got, want} {
		Pair[C](unsafe.Pointer(&z[0]), 15*int(unsafe.Sizeof(z[0])), 3, turns, false)
		hasAVX2 = false
	}
	assert.Equal(t, want, got)
}

func TestBothPathsPairAlike(t *testing.T) {
	bothPaths[complex64](t)
	bothPaths[complex128](t)
}
