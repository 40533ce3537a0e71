package bound_test

import (
	"embed"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var (
	//go:embed testdata/each
	eachSources embed.FS
	//go:embed testdata/each.hpf
	eachText string

	each = &bound.Interface{File: "each.hpf", Text: eachText, Sources: eachSources, FortranFlags: []string{"-fcheck=all"}}
)

// A cutter makes arrays in random mappings, some of them sections.
type cutter struct {
	*testing.T
	team   *runtime.Team
	random *rand.Rand
}

func scattered[T runtime.Element](c cutter, value func(i []int) T, shape ...int) *runtime.Array[T] {
	larger, ranges := slices.Clone(shape), make([]layout.Range, len(shape))
	isSection := c.random.IntN(4) == 0 && len(shape) > 0
	if isSection {
		k := c.random.IntN(len(shape))
		larger[k], ranges[k] = 2*shape[k]+1, layout.Span(2*shape[k], 0, -2)
	}
	a, err := runtime.NewArray[T](c.team, oracle.Random(c.random, c.team.Size(), larger).Mapping, larger...)
	if err == nil && isSection {
		a, err = a.Section(ranges...)
	}
	require.NoError(c, err)
	require.NoError(c, global.Copy(a, runtime.Must(global.FromFunc(c.team, layout.Replicated, shape, value))))
	return a
}

func equals[T runtime.Element](c cutter, a *runtime.Array[T], want func(i []int) T, shape ...int) {
	c.Helper()
	require.Equal(c, append([]int{}, shape...), append([]int{}, a.Shape()...))
	require.Equal(c, whole(runtime.Must(global.FromFunc(c.team, layout.Replicated, shape, want))), whole(a), "%v", a)
}

func zero[T runtime.Element]([]int) (z T) { return z }

// bindEach records what the interface's names mean, as trine bind does.
func bindEach(t testing.TB) {
	file, err := hpf.Parse(each.File, []byte(each.Text), abi.Build{Sources: each.Sources, FortranFlags: each.FortranFlags}.Catalog())
	require.NoError(t, err)
	each.Names = string(runtime.Must(json.Marshal(file.Names)))
}

func TestEach(t *testing.T) {
	bindEach(t)
	runtest.Run(t, []int{1, 4}, func(t *testing.T, team *runtime.Team) {
		c := cutter{t, team, rand.New(rand.NewPCG(5, uint64(team.Size())))}
		for range 12 {
			columnsAreAdjusted(c)
			slabsHaveTheirAxes(c)
			callsStartAfresh(c)
			callsAreCombined(c)
			resultsMakeArrays(c)
			elementsHaveAnyShape(c)
			matricesReachC(c)
		}
		misusedLoopsAreRefused(c)
	})
}

func TestEachInTheCheckingMode(t *testing.T) {
	bindEach(t)
	t.Setenv("TRINE_CHECK", "1")
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		c := cutter{t, team, rand.New(rand.NewPCG(6, 0))}
		for range 3 {
			columnsAreAdjusted(c)
			slabsHaveTheirAxes(c)
			callsStartAfresh(c)
			callsAreCombined(c)
			resultsMakeArrays(c)
			elementsHaveAnyShape(c)
			matricesReachC(c)
		}
	})
}

// The answers are gfortran's, from a loop over the columns.
func columnsAreAdjusted(c cutter) {
	temp := scattered(c, func(i []int) float64 { return float64((i[0] + 1) * (i[1] + 1) * 3 % 7) }, 4, 5)
	depths := []int32{4, 3, 4, 1, 2}
	depth, passes := scattered(c, func(i []int) int32 { return depths[i[0]] }, 5), scattered(c, zero[int32], 5)
	require.NoError(c, each.Routine("adjust").Call(c.team, bound.Array(temp), bound.Array(depth), bound.Array(passes)))
	want := [][]float64{{4.5, 4.5, 3.5, 3.5}, {6, 5, 4, 3}, {3.75, 4.125, 4.125, 1}, {5, 3, 1, 6}, {1.5, 1.5, 3, 4}}
	equals(c, temp, func(i []int) float64 { return want[i[1]][i[0]] }, 4, 5)
	assert.Equal(c, []int32{1, 0, 2, 0, 1}, whole(passes))

	depths = []int32{1, 1, 6, 1, 5}
	depth = scattered(c, func(i []int) int32 { return depths[i[0]] }, 5)
	err := each.Routine("adjust").Call(c.team, bound.Array(temp), bound.Array(depth), bound.Array(passes))
	assert.EqualError(c, err, `calling adjust: argument "info": the routine set it to 6 at j = 3, counting from 1, which means failure`)
	assert.Equal(c, []int32{0, 0, 0, 0, 0}, whole(passes), "the calls after a failure take place too")
}

func slabsHaveTheirAxes(c cutter) {
	m, n := c.random.IntN(40), c.random.IntN(4)
	shape, label := []int{m, c.random.IntN(3), n, 1 + c.random.IntN(3)}, oracle.Label[int64]
	u, weight, wet := scattered(c, label, shape...), scattered(c, label, m), scattered(c, zero[bool], n, m)
	extra, times := scattered(c, label, n), int64(c.random.IntN(2))
	if times == 0 {
		extra = nil
	}
	require.NoError(c, each.Routine("slab").Call(c.team, bound.Array(u), bound.Array(weight), bound.Array(wet), bound.Array(extra)))
	equals(c, u, func(i []int) int64 {
		return label(i) + int64(1000*(i[1]+1+10*(i[3]+1))+i[2]+1) + label(i[:1]) + times*label(i[2:3])
	}, shape...)
	equals(c, wet, func(i []int) bool { return i[0]%2 == 1 }, n, m)
}

func callsStartAfresh(c cutter) {
	table := scattered(c, func(i []int) float64 { return float64(10 * (i[0] + 1)) }, 2)
	twice := func(in bound.Invocation) { *bound.At[float64](in, 1) = 2 * *bound.At[float64](in, 0) }
	march := func(y *runtime.Array[float64]) error {
		gas := struct{ Gamma float64 }{0.5}
		return each.Routine("march").Call(c.team, bound.Func(twice), bound.Array(y),
			bound.Value(100.0), bound.Array(table), bound.String("abc"), bound.Data(&gas))
	}
	start := func(i []int) float64 { return float64(i[0] + 3*i[1]) }
	y := scattered(c, start, 3, 4)
	require.NoError(c, march(y))
	equals(c, y, func(i []int) float64 { return 2*start(i) + 100 + 20 + 1 + 3 + 0.5 }, 3, 4)
	assert.Equal(c, []float64{10, 20}, whole(table))

	var status *extrinsic.StatusError
	err := march(scattered(c, func(i []int) float64 { return map[float64]float64{5: -5, 6: -6, 10: -10}[start(i)] }, 3, 4))
	require.ErrorAs(c, err, &status)
	assert.Equal(c, []int{2, 1}, status.Index[:2])
	assert.EqualError(c, err, `calling march: argument "state": the routine set it to -3 at i = 3, j = 2, counting from 1: negative: -5`)
}

func callsAreCombined(c cutter) {
	n, total, least, small := c.random.IntN(5), 0, 0.0, false
	x, bins := scattered(c, func(i []int) float64 { return float64(50 - i[0] + 20*i[1]) }, 2, n), scattered(c, func([]int) int32 { return 7 }, 2)
	require.NoError(c, each.Routine("survey").Call(c.team, bound.Array(x), bound.Variable(&total), bound.Variable(&least), bound.Variable(&small), bound.Array(bins)))
	assert.Equal(c, 99*n+20*n*(n-1), total)
	assert.Equal(c, map[bool]float64{true: math.Inf(1), false: 49}[n == 0], least)
	assert.Equal(c, n < 4, small)
	assert.Equal(c, []int32{int32(7 + n), int32(7 + 2*n)}, whole(bins))
}

func resultsMakeArrays(c cutter) {
	value := func(i []int) float64 { return float64(i[0] + 10*i[1] - 5) }
	var doubled *runtime.Array[float64]
	x := scattered(c, func(i []int) float64 { return value(i) + 6 }, 5, 3)
	require.NoError(c, each.Routine("positives").Call(c.team, bound.Array(x), bound.Made(nil, &doubled)))
	equals(c, doubled, func(i []int) float64 { return 2 * (value(i) + 6) }, 5, 3)
	x, doubled = scattered(c, value, 5, 3), nil
	assert.ErrorContains(c, each.Routine("positives").Call(c.team, bound.Array(x), bound.Made(nil, &doubled)), "at j = 1, counting from 1, the result has 2 elements")
	assert.Nil(c, doubled)
	doubled = scattered(c, zero[float64], 5, 2)
	require.NoError(c, each.Routine("positives").Call(c.team, bound.Array(x), bound.Array(doubled)))
	equals(c, doubled, func(i []int) float64 { return 2 * (value(i) + 10) }, 5, 2)

	var sums *runtime.Array[int32]
	head := func(counts ...int32) error {
		return each.Routine("head").Call(c.team, bound.Array(scattered(c, func(i []int) int32 { return counts[i[0]] }, 4)),
			bound.Array(scattered(c, func(i []int) int32 { return int32(i[0] + 10*i[1] + 100*i[2]) }, 4, 3, 2)), bound.Made(nil, &sums))
	}
	require.NoError(c, head(3, 0, 1, 2))
	assert.Equal(c, []int32{330, 0, 102, 216}, whole(sums))
	assert.Regexp(c, `at j = 2, counting from 1: .*argument "x": .* would go past its end; pass at least 4 elements`, head(3, 4, 1, 5))
}

func elementsHaveAnyShape(c cutter) {
	shape := oracle.Shape(c.random, 300)
	label := func(i []int) float64 { return float64(oracle.Label[int32](i) & 0xfff) }
	x, y := scattered(c, label, shape...), scattered(c, label, shape...)
	var blended *runtime.Array[float64]
	blend := each.Routine("blend")
	require.NoError(c, blend.Call(c.team, bound.Array(x), bound.Array(y), bound.Arg{}, bound.Made(nil, &blended)))
	equals(c, blended, func(i []int) float64 { return 3 * label(i) }, shape...)
	require.NoError(c, blend.Call(c.team, bound.Array(extrinsic.Uniform(c.team, 1.0)), bound.Array(blended), bound.Array(x), bound.Array(y)))
	equals(c, y, func(i []int) float64 { return (1 + 6*label(i)) * label(i) }, shape...)
	require.NoError(c, blend.Call(c.team, bound.Array(x), bound.Array(extrinsic.Uniform(c.team, 1.0)), bound.Arg{}, bound.Made(nil, &blended)))
	equals(c, blended, func(i []int) float64 { return label(i) + 2 }, shape...)

	x = scattered(c, func(i []int) float64 { return map[int]float64{7: -1, 9: -2, 14: -3}[i[0]+5*i[1]] + 0.25 }, 5, 3)
	assert.EqualError(c, each.Routine("root").Call(c.team, bound.Array(x)),
		`calling root: argument "info": the routine set it to 7 at element (3, 2), counting from 1, which means failure`)
	assert.Equal(c, 0.5, whole(x)[5])
}

func matricesReachC(c cutter) {
	label := oracle.Label[int64]
	a, offset := scattered(c, label, 2, 5, 3), scattered(c, func(i []int) int32 { return int32(100 * i[0]) }, 5)
	var calls *runtime.Array[int32]
	require.NoError(c, each.Routine("stamp").Call(c.team, bound.Array(a), bound.Value(1000.0), bound.Array(offset), bound.String("four"), bound.Value(3), bound.Made(nil, &calls)))
	equals(c, a, func(i []int) int64 { return label(i) + int64(1000*(3*i[0]+i[2])+100*i[1]+4+3) }, 2, 5, 3)
	assert.Equal(c, []int32{4, 104, 204, 304, 404}, whole(calls))
}

func misusedLoopsAreRefused(c cutter) {
	var sums *runtime.Array[int32]
	n := scattered(c, zero[int32], 4)
	assert.ErrorContains(c, each.Routine("head").Call(c.team, bound.Array(n), bound.Array(scattered(c, zero[int32], 4, 3, 1)), bound.Made(nil, &sums)),
		`argument "x": it has shape 4x3x1, but EACH takes x(j, :, 2)`)
	assert.ErrorContains(c, each.Routine("head").Call(c.team, bound.Array(n), bound.Array(scattered(c, zero[int32], 5, 3, 2)), bound.Made(nil, &sums)),
		`gives the index j an extent of 5, but that of "n", 4, gives it 4`)
	x := scattered(c, zero[float64], 6)
	assert.ErrorContains(c, each.Routine("blend").Call(c.team, bound.Array(x), bound.Array(x), bound.Arg{}, bound.Array(x)), "it shares elements")
	total, least, small := 0, 0.0, false
	assert.ErrorContains(c, each.Routine("survey").Call(c.team, bound.Array(scattered(c, func([]int) float64 { return 1e9 }, 1, 12)),
		bound.Variable(&total), bound.Variable(&least), bound.Variable(&small), bound.Array(scattered(c, zero[int32], 2))), "does not fit in a 32-bit INTEGER")
}
