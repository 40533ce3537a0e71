package exact

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sumOf[T float32 | float64](terms ...T) T {
	var s Sum
	Add(&s, terms, 1)
	return Round[T](&s)
}

func TestSumsRoundOnceToNearestEven(t *testing.T) {
	const huge, tiny = math.MaxFloat64, math.SmallestNonzeroFloat64
	inf := math.Inf(1)
	for _, c := range [][]float64{ // the sum, and then its terms
		{0},
		{2, 1e16, 1, -1e16, 1},
		{1, 1, 0x1p-53},
		{1 + 0x1p-52, 1, 0x1p-53, tiny},
		{1 + 0x1p-51, 1 + 0x1p-52, 0x1p-53},
		{-tiny, huge, -tiny, -huge},
		{0x1p-1022 - tiny, 0x1p-1022, -tiny},
		{huge, huge, huge, -huge},
		{huge, huge, 0x1p970, -tiny},
		{inf, huge, 0x1p970},
		{-inf, -huge, -huge},
		{inf, inf, -huge, inf},
		{-inf, 1, -inf},
	} {
		assert.Equal(t, c[0], sumOf(c[1:]...), "%x", c[1:])
	}
	for _, terms := range [][]float64{{inf, -inf}, {1, math.NaN()}, {inf, -math.NaN()}} {
		assert.True(t, math.IsNaN(sumOf(terms...)), "%v", terms)
	}
	assert.Equal(t, float32(1+0x1p-23), sumOf[float32](1, 0x1p-24, 0x1p-100))
	assert.Equal(t, float32(0x1p-148), sumOf[float32](0x1p-149, 0x1p-149))
	assert.Equal(t, float32(inf), sumOf[float32](math.MaxFloat32, 0x1p103))
}

func TestManyTermsDoNotOverflowADigit(t *testing.T) {
	for exponent := 1024 - 2*digitBits; exponent <= 1024; exponent++ {
		x := math.Ldexp(1-0x1p-53, exponent)
		assert.Equal(t, 8192*x, sumOf(slices.Repeat([]float64{x}, 8192)...))
		assert.Equal(t, -x, sumOf(slices.Concat(slices.Repeat([]float64{-x}, 8192), slices.Repeat([]float64{x}, 8191))...))
	}
}

func TestInterleavedSumsAddUpToTheRationalSum(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		terms, step, lowest, span := make([]float64, 4+r.IntN(2000)), 1+r.IntN(4), r.IntN(2098)-1074, 1+r.IntN(200)
		var rational big.Rat
		for i := range terms {
			terms[i] = math.Ldexp(2*r.Float64()-1, min(lowest+r.IntN(span), 1023))
			rational.Add(&rational, new(big.Rat).SetFloat64(terms[i]))
		}
		var total Sum
		for k := range step {
			var part Sum
			Add(&part, terms[k:], step)
			for i, word := range part {
				total[i] += word
			}
		}
		want, _ := rational.Float64()
		require.Equal(t, want, Round[float64](&total))
	}
}
