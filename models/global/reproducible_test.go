package global_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// holding returns an operand with those values.
func holding[T runtime.Element](p *program, n int, f func(i int) T) *runtime.Array[T] {
	p.pool, p.used = nil, nil // so that it shares nothing
	a := pick[T](p, p.refactored([]int{n}))
	a.expect(tabulate(n, f), nil)
	a.of.publish(p)
	return a.Array
}

// cancelling returns terms with the given range of exponents, most of which cancel, and their sum.
func cancelling[F float32 | float64](p *program, n, lowest, highest int) ([]F, *big.Float) {
	terms, sum := make([]F, n), new(big.Float).SetPrec(2200)
	low := lowest + p.IntN(highest-lowest)
	for i := range terms {
		if terms[i] = F(math.Ldexp(2*p.Float64()-1, low+p.IntN(highest-low))); i%2 == 1 && i > 5 {
			terms[i] = -terms[i-1]
		}
		sum.Add(sum, big.NewFloat(float64(terms[i])))
	}
	return choose(terms, p.Perm(n)), sum
}

func exactSumsMatch[F float32 | float64, C complex64 | complex128](p *program, n, lowest, highest int, round func(*big.Float) (F, big.Accuracy)) {
	x, sumX := cancelling[F](p, n, lowest, highest)
	y, sumY := cancelling[F](p, n, lowest, lowest+40)
	re, _ := round(sumX)
	im, _ := round(sumY)
	require.Equal(p.t, re, runtime.Must(global.Sum(holding(p, n, func(i int) F { return x[i] }), global.Exact)))
	z := holding(p, n, func(i int) C { return C(complex(float64(x[i]), float64(y[i]))) })
	require.Equal(p.t, C(complex(float64(re), float64(im))), runtime.Must(global.Sum(z, global.Exact)))
}

func TestExactSumsAreCorrectlyRoundedOnAnyMapping(t *testing.T) {
	t.Setenv("TRINE_THREADS", "3")
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		const huge = math.MaxFloat64
		assert.Equal(t, 2.0, runtime.Must(global.Sum(vector(team, 1e16, 1, -1e16, 1), global.Exact)))
		assert.Equal(t, huge, runtime.Must(global.Sum(vector(team, huge, huge, -huge), global.Exact)))
		assert.Equal(t, math.Inf(-1), runtime.Must(global.Sum(vector(team, -huge, -huge), global.Exact)))
		assert.True(t, math.IsNaN(runtime.Must(global.Sum(vector(team, math.Inf(1), math.Inf(-1)), global.Exact))))
		assert.Equal(t, 2.0, runtime.Must(global.Dot(vector(team, 1e8, 1, -1e8, 1), vector(team, 1e8, 1, 1e8, 1), global.Exact)))
		assert.Equal(t, 0x1p53+2, runtime.Must(global.Norm(vector(team, 1, -0x1p53, 1), 1, global.Exact)))
		p := newProgram(t, team, 0)
		sizes := tabulate(10, func(i int) int { return i * i * 12 })
		if team.Size() == 1 {
			sizes = append(sizes, 100_001) // for three threads
		}
		for _, n := range sizes {
			exactSumsMatch[float64, complex128](p, n, -1074, 1024, (*big.Float).Float64)
			exactSumsMatch[float32, complex64](p, n, -149, 128, (*big.Float).Float32)
		}
	})
}

// drawnSerially is Random's definition. Programs rely on their streams, so it must never change.
func drawnSerially[T runtime.Element](n int, seed uint64, draw func(*rand.Rand) T) []T {
	splitMix := func(state uint64) uint64 {
		z := state + 0x9e3779b97f4a7c15
		z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		return z ^ z>>31
	}
	return tabulate(n, func(position int) T {
		low := splitMix(splitMix(seed) + splitMix(uint64(position)))
		return draw(rand.New(rand.NewPCG(splitMix(low^seed), low)))
	})
}

func TestRandomIsTheSameOnAnyMapping(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		p := newProgram(t, team, 0)
		for range 30 {
			shape, seed := oracle.Shape(p.Rand, 500), p.Uint64()
			v := variable[float64]{name: "random", shape: shape, held: oracle.Random(p.mappings, team.Size(), shape)}
			v.array = runtime.Must(global.Random(team, v.held.Mapping, shape, seed, (*rand.Rand).NormFloat64))
			v.model = drawnSerially(sizeOf(shape), seed, (*rand.Rand).NormFloat64)
			v.verify(p)
		}
		// From an implementation of SplitMix64 and PCG-DXSM in Python.
		holds(p, runtime.Must(global.Random(team, layout.Dist(layout.Block), []int{3}, 42, (*rand.Rand).Int64)),
			"2927404555540270809 4687110284285202658 1311142007800583040")
	})
}

func TestRandomStreamsLookIndependent(t *testing.T) {
	runtest.Run(t, []int{1}, func(t *testing.T, team *runtime.Team) {
		const n = 40_000
		uniform := func(seed uint64, draw func(*rand.Rand) float64) []float64 {
			return runtime.Must(global.ToSlice(runtime.Must(global.Random(team, layout.Serial, []int{n}, seed, draw)), 0))
		}
		x, next := uniform(0, (*rand.Rand).Float64), uniform(1, (*rand.Rand).Float64)
		second := uniform(0, func(r *rand.Rand) float64 { r.Uint64(); return r.Float64() })
		limit := 4.5 / math.Sqrt(n) // in standard deviations
		assert.InDelta(t, 0.5, stat.Mean(x, nil), limit/math.Sqrt(12))
		for _, lag := range []int{0, 1, 2, 256} {
			for i, y := range [][]float64{x, next, second} {
				if i > 0 || lag > 0 {
					assert.InDelta(t, 0, stat.Correlation(x[lag:], y[:n-lag], nil), limit, "stream %d, lag %d", i, lag)
				}
			}
		}
		assert.Equal(t, 3*n, len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(x, next, second))))))
	})
}
