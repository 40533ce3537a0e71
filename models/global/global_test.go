package global_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var rows = layout.Dist(layout.Block, layout.Whole)

func vector[T runtime.Element](team *runtime.Team, values ...T) *runtime.Array[T] {
	return runtime.Must(global.FromFunc(team, layout.Dist(layout.Cyclic(1)), []int{len(values)}, func(i []int) T { return values[i[0]] }))
}

func TestOperationsMatchASerialLoopOnAnyMapping(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(1, uint64(team.Size())))
		value := func(index []int) int32 { return oracle.Label[int32](index) % 1000 }
		for range 150 {
			shape := oracle.Shape(r, 600)
			source, target := oracle.Random(r, team.Size(), shape), oracle.Random(r, team.Size(), shape)
			a := runtime.Must(global.FromFunc(team, source.Mapping, shape, value))
			halves := runtime.Must(global.Full(team, target.Mapping, shape, math.NaN()))
			copied := runtime.Must(runtime.NewArray[int32](team, target.Mapping, shape...))
			require.NoError(t, global.Map(halves, a, func(x int32) float64 { return float64(x) / 2 }))
			require.NoError(t, global.Copy(copied, a))
			require.NoError(t, global.Map(copied, copied, func(x int32) int32 { return -x }))
			for local, index := range target.Elements(team.Rank()) {
				require.True(t, halves.Local().At(local...) == float64(value(index))/2 && copied.Local().At(local...) == -value(index))
			}

			sum, top, bottom, sizes, squares, largest := int32(0), int32(math.MinInt32), int32(math.MaxInt32), 0.0, 0.0, 0.0
			for index := range oracle.Indices(shape) {
				x := value(index)
				sum, top, bottom = sum+x, max(top, x), min(bottom, x)
				size := math.Abs(float64(x) / 2)
				sizes, squares, largest = sizes+size, squares+size*size, max(largest, size)
			}
			require.Equal(t, []int32{sum, top, bottom},
				[]int32{runtime.Must(global.Sum(a)), runtime.Must(global.Max(a)), runtime.Must(global.Min(a))}, "%v", a)
			require.Equal(t, []float64{sizes, math.Sqrt(squares), largest}, []float64{
				runtime.Must(global.Norm(halves, 1)), runtime.Must(global.Norm(halves, 2)), runtime.Must(global.Norm(halves, math.Inf(1))),
			}, "%v", halves)
		}
	})
}

func TestUnequalAndEmptyPartsDoNotSkewReductions(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		mean := func(height int) float64 {
			a := runtime.Must(global.FromFunc(team, rows, []int{height, 4}, func(i []int) float64 { return float64(4*i[0] + i[1]) }))
			return runtime.Must(global.Sum(a)) / float64(a.Layout().Size())
		}
		assert.Equal(t, 5.5, mean(3))
		assert.Equal(t, 1.5, mean(1))
		negative := runtime.Must(global.FromFunc(team, rows, []int{1, 4}, func(i []int) float64 { return float64(-1 - i[1]) }))
		assert.Equal(t, -1.0, runtime.Must(global.Max(negative)))
	})
}

func TestExtremeValues(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		for _, scale := range []float64{0x1p1000, 0x1p-1070} {
			assert.Equal(t, 5*scale, runtime.Must(global.Norm(vector(team, 3*scale, -4*scale), 2)))
		}
		// Squares of these lie on both sides of overflow and underflow, and the runs have a tail.
		for _, exponent := range []int{-1070, -540, -520, -453, -450, 0, 507, 510, 1010} {
			s, values := math.Ldexp(1, exponent), slices.Repeat([]float64{1, -1}, 147)
			values[200] = -20 // 293 + 400 + 36 is 27²
			var reals []float64
			var complexes []complex128
			for _, x := range append(values, 6) {
				reals, complexes = append(reals, x*s), append(complexes, complex(3*x*s, -4*x*s))
			}
			for p, want := range []float64{319 * s, 27 * s, 20 * s} {
				order := []float64{1, 2, math.Inf(1)}[p]
				assert.Equal(t, want, runtime.Must(global.Norm(vector(team, reals...), order)), "2^%d", exponent)
				assert.Equal(t, 5*want, runtime.Must(global.Norm(vector(team, complexes...), order)), "2^%d", exponent)
			}
		}
		assert.Equal(t, 5*0x1p120, runtime.Must(global.Norm(vector[float32](team, 3*0x1p120, -4*0x1p120), 2)))
		assert.True(t, math.IsNaN(runtime.Must(global.Norm(vector(team, math.Inf(1), math.NaN()), 2))))
		assert.Equal(t, 13.0, runtime.Must(global.Norm(vector[complex64](team, 3+4i, 12i), 2)))
		assert.Equal(t, 4+16i, runtime.Must(global.Sum(vector(team, 4+4i, 12i))))
		assert.Equal(t, math.Inf(1), runtime.Must(global.Norm(vector(team, 1, math.Inf(-1)), 2)))
		assert.Equal(t, math.Inf(-1), runtime.Must(global.Max(vector(team, math.Inf(-1)))))
		assert.Equal(t, -math.MaxFloat64, runtime.Must(global.Max(vector[float64](team))))
		assert.Equal(t, uint8(3), runtime.Must(global.Min(vector[uint8](team, 200, 3))))
		assert.Equal(t, uint8(200), runtime.Must(global.Max(vector[uint8](team, 200, 3))))

		assert.True(t, math.IsNaN(runtime.Must(global.Norm(vector(team, complex(math.Inf(1), math.NaN())), 1))))
		tainted := vector(team, 1, math.NaN(), 3)
		for _, x := range []float64{runtime.Must(global.Max(tainted)), runtime.Must(global.Min(tainted)), runtime.Must(global.Norm(tainted, math.Inf(1)))} {
			assert.True(t, math.IsNaN(x))
		}

		// Zeros and NaNs keep their order and their bits, though only one rank has any but +0.
		minus, nan, otherNaN := math.Copysign(0, -1), math.Float64frombits(0xfff8000000000002), math.Float64frombits(0x7ff8000000000001)
		sorted := func(option global.Option, values ...float64) []uint64 {
			a := vector(team, values...)
			require.NoError(t, global.Sort(a, a, option))
			return raw.Cast[uint64](runtime.Must(global.ToSlice(a, global.AllRanks)))
		}
		bits := func(values ...float64) []uint64 { return raw.Cast[uint64](values) }
		assert.Equal(t, bits(-1, 0, 0, minus, 1, 2), sorted(global.Option{}, 0, 2, 0, -1, 1, minus))
		assert.Equal(t, bits(2, 1, 0, -1, nan, otherNaN), sorted(global.Descending, nan, otherNaN, 0, -1, 1, 2))
		assert.Equal(t, bits(math.Inf(1), 5e-324, 0, -5e-324, math.Inf(-1)), sorted(global.Descending, 0, math.Inf(-1), 5e-324, math.Inf(1), -5e-324))
		zeros := slices.Repeat([]float64{minus}, 99)
		for _, option := range []global.Option{{}, global.Along(0), global.Backward} {
			a := vector(team, zeros...)
			require.NoError(t, global.Scan(a, a, global.Add, option))
			assert.Equal(t, bits(zeros...), bits(runtime.Must(global.ToSlice(a, global.AllRanks))...))
		}
		assert.Equal(t, bits(0), bits(runtime.Must(global.Sum(vector(team, zeros...)))))

		// A plain loop stops growing at 2^24.
		many := runtime.Must(global.Full(team, layout.Serial, []int{20_000_000}, float32(1)))
		assert.Equal(t, float32(20_000_000), runtime.Must(global.Sum(many)))
	})
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("disk full") }

func TestPrint(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		var out strings.Builder
		for _, shape := range [][]int{{}, {0, 4}, {2, 3}, {2, 1, 2}, {7, 1000}} {
			m := layout.Replicated
			if len(shape) == 2 {
				m = layout.Dist(layout.Cyclic(1), layout.Block)
			}
			require.NoError(t, global.Fprint(&out, runtime.Must(global.FromFunc(team, m, shape, func(index []int) (x float64) {
				for _, i := range index {
					x = 10*x - float64(i)
				}
				return x
			}))))
		}
		want := `0
[]
[[  0  -1  -2]
 [-10 -11 -12]]
[[[   0   -1]]

 [[-100 -101]]]
[[    0    -1    -2 ...  -997  -998  -999]
 [  -10   -11   -12 ... -1007 -1008 -1009]
 [  -20   -21   -22 ... -1017 -1018 -1019]
 ...
 [  -40   -41   -42 ... -1037 -1038 -1039]
 [  -50   -51   -52 ... -1047 -1048 -1049]
 [  -60   -61   -62 ... -1057 -1058 -1059]]
`
		if team.Rank() > 0 {
			want = ""
		}
		assert.Equal(t, want, out.String())
		assert.ErrorContains(t, global.Fprint(fullDisk{}, vector(team, true)), "disk full")
	})
}

func TestMistakesAreErrors(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		a := vector(team, 1.0, 2)
		assert.EqualError(t, global.Copy(a, vector(team, 1.0)), "global.Copy: the target has shape 2 but the source has 1")
		assert.ErrorContains(t, global.Map(a, nil, math.Abs), "the source: the array is nil")
		assert.ErrorContains(t, global.Copy(nil, a), "the array is nil")
		_, err := global.Norm(a, 3)
		assert.ErrorContains(t, err, "p is 3")
		_, err = global.Full(team, rows, []int{2, 2}, int32(team.Rank()))
		assert.ErrorContains(t, err, "(BLOCK,*)) with 1;")
		require.NoError(t, global.Map(a, a, func(x float64) float64 { _, err = global.Sum(a); return x }))
		assert.ErrorContains(t, err, "one operation at a time")
	})
}
