package layout_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
)

func parsed(t *testing.T, text string, ranks int, shape ...int) *layout.Layout {
	t.Helper()
	m, err := layout.Parse(text)
	require.NoError(t, err)
	l, err := layout.New(m, ranks, shape...)
	require.NoError(t, err)
	return l
}

func runs(l *layout.Layout, rank, axis int) (all [][2]int) {
	for lo, hi := range l.Part(rank).Indices(axis).Runs() {
		all = append(all, [2]int{lo, hi})
	}
	return all
}

func TestRandomLayoutsMatchTheOwnerFormula(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		ranks, shape := 1+r.IntN(12), oracle.Shape(r, 200)
		c := oracle.Random(r, ranks, shape)
		l := parsed(t, c.Mapping.String(), ranks, shape...)
		require.Equal(t, c.Mapping.String(), l.Mapping().String())
		stored := 0
		for rank, held := range c.Held {
			part := l.Part(rank)
			require.Equal(t, held == nil, part.Replica() < 0, "%v rank %d", l, rank)
			for k, want := range held {
				checkIndices(t, part.Indices(k), want, shape[k])
			}
			elements := 0
			for _, global := range c.Elements(rank) {
				elements++
				require.True(t, l.Owners(global...)[part.Replica()] == rank && l.Owner(global...) == l.Owners(global...)[0], "%v at %v", l, global)
			}
			require.Equal(t, elements, part.Size())
			stored += elements
		}
		require.Equal(t, l.Size()*l.Replicas(), stored, "%v", l)
	}
}

func checkIndices(t *testing.T, x layout.Indices, want []int, extent int) {
	var got []int
	for local, global := range x.All() {
		require.True(t, local == len(got) && x.Global(local) == global)
		got = append(got, global)
	}
	require.True(t, slices.Equal(want, got), "%v is not %v", got, want)
	for i := -1; i <= extent; i++ {
		local, held := x.Local(i)
		require.True(t, held == slices.Contains(want, i) && (!held || want[local] == i))
	}
	lo, hi, contiguous := x.Bounds()
	require.Equal(t, hi-lo == len(want), contiguous)
	require.True(t, len(want) == 0 || lo == want[0] && hi == want[len(want)-1]+1)
}

func TestHundredElementsOnSixteenProcessors(t *testing.T) {
	for _, c := range []struct {
		text string
		rank int
		want [][2]int
	}{
		{"(BLOCK)", 13, [][2]int{{91, 98}}},
		{"(BLOCK)", 14, [][2]int{{98, 100}}},
		{"(BLOCK)", 15, nil},
		{"(BLOCK(8))", 12, [][2]int{{96, 100}}},
		{"(BLOCK(256))", 0, [][2]int{{0, 100}}},
		{"(CYCLIC)", 4, [][2]int{{4, 5}, {20, 21}, {36, 37}, {52, 53}, {68, 69}, {84, 85}}},
		{"(CYCLIC(3))", 1, [][2]int{{3, 6}, {51, 54}, {99, 100}}},
		{"(GEN_BLOCK(2,25,20,0,8,65)) ONTO (6)", 3, nil},
		{"(GEN_BLOCK(2,25,20,0,8,65)) ONTO (6)", 5, [][2]int{{55, 100}}},
		{"(BLOCK) ON (1,2,3,4)", 2, [][2]int{{25, 50}}},
		{"SERIAL ON (7)", 7, [][2]int{{0, 100}}},
	} {
		assert.Equal(t, c.want, runs(parsed(t, c.text, 16, 100), c.rank, 0), "%s, rank %d", c.text, c.rank)
	}
}

func TestUnevenBlocksAreNeitherRefusedNorReplicated(t *testing.T) {
	l := parsed(t, "(BLOCK,*)", 8, 17, 16)
	stored := 0
	for rank, rows := range []int{3, 3, 3, 3, 3, 2, 0, 0} {
		assert.Equal(t, []int{rows, 16}, l.Part(rank).Shape())
		stored += l.Part(rank).StoredSize()
	}
	assert.Equal(t, 272, stored)
}

func TestIndicesBeyond32Bits(t *testing.T) {
	l := parsed(t, "(BLOCK)", 2, 3_000_000_000)
	assert.Equal(t, 1, l.Owner(2_999_999_999))
	local, held := l.Part(1).Indices(0).Local(2_999_999_999)
	assert.True(t, held)
	assert.Equal(t, 1_499_999_999, local)
	assert.Equal(t, 2_999_999_999, l.Part(1).Indices(0).Global(local))

	l = parsed(t, "(CYCLIC(9223372036854775807))", 1<<20, 1<<55)
	assert.Equal(t, 1<<55, l.Part(0).Size())
	assert.Zero(t, l.Part(1<<20-1).Size())
}

func TestDefaultGridIsNearlySquareAndRowMajor(t *testing.T) {
	for ranks, want := range map[int][]int{1: {1, 1}, 6: {3, 2}, 7: {7, 1}, 12: {4, 3}, 65536: {256, 256}} {
		assert.Equal(t, want, hidden.Of(parsed(t, "(BLOCK,CYCLIC)", ranks, 9, 9)).Divisions())
	}
	assert.Equal(t, []int{3, 1, 2, 2}, hidden.Of(parsed(t, "(BLOCK,*,BLOCK,BLOCK)", 12, 9, 9, 9, 9)).Divisions())
	assert.Equal(t, []int{2, 3}, hidden.Of(parsed(t, "(GEN_BLOCK(4,5),BLOCK)", 6, 9, 9)).Divisions())
	assert.Equal(t, 3, parsed(t, "(BLOCK,BLOCK) ONTO (2,3)", 6, 2, 3).Owner(1, 0))
}

func TestEquivalentLooksPastTheSpelling(t *testing.T) {
	rows := parsed(t, "(BLOCK,*)", 2, 10, 4)
	for text, want := range map[string]bool{
		"(BLOCK(5),*)": true, "(CYCLIC(5),CYCLIC(2)) ONTO (2,1)": true, "(GEN_BLOCK(5,5),*)": true, "(BLOCK,*) PERIODIC (0)": true,
		"(CYCLIC,*)": false, "(BLOCK,*) ROW_MAJOR": false, "(BLOCK,*) SHADOW (1,0)": false, "(BLOCK,*) ON (1,0)": false, "REPLICATED": false,
	} {
		assert.Equal(t, want, rows.SameStorage(parsed(t, text, 2, 10, 4)), text)
	}
	assert.False(t, rows.SameStorage(parsed(t, "(BLOCK,*)", 2, 10, 5)))
	assert.True(t, parsed(t, "SERIAL", 1, 9).SameStorage(parsed(t, "(CYCLIC(2)) ROW_MAJOR", 1, 9)))
}

func TestMistakesAreExplained(t *testing.T) {
	rows := layout.Dist(layout.Block, layout.Whole)
	for _, c := range []struct {
		m     layout.Mapping
		shape []int
		want  string
	}{
		{layout.Dist(layout.BlockOf(6)), []int{100}, "the size must be at least 25"},
		{layout.Dist(layout.Cyclic(0)), []int{100}, "at least 1"},
		{layout.Dist(layout.GenBlock(1, 2, 3, 4)), []int{11}, "add up to 10"},
		{layout.Dist(layout.GenBlock(5, 6)), []int{11}, "one size for each rank"},
		{layout.Dist(layout.GenBlock(5, 6)).Onto(4), []int{11}, "2 sizes for 4 processors"},
		{layout.Dist(layout.Cyclic(4)).Shadow(1), []int{11}, "cannot have a shadow"},
		{rows, []int{5}, "the array has 1 axis but the mapping has 2"},
		{rows, []int{5, -1}, "negative extent"},
		{rows, []int{1 << 30, 1 << 30}, "more than 2^56"},
		{rows.Shadow(1, 1), []int{math.MaxInt, 0}, "more than 2^56"},
		{rows.Onto(1<<24 + 1), []int{5, 5}, "more than 16777216 processors"},
		{rows.Onto(2, 2), []int{5, 5}, "one extent for each distributed axis"},
		{rows.On(0, 4), []int{5, 5}, "ON names rank 4"},
		{rows.On(1, 1), []int{5, 5}, "twice"},
		{rows.On(), []int{5, 5}, "no rank"},
		{rows.Shadow(1), []int{5, 5}, "SHADOW has 1"},
		{rows.Periodic(2), []int{5, 5}, "PERIODIC"},
		{layout.Serial, make([]int, 8), "the limit is 7"},
	} {
		_, err := layout.New(c.m, 4, c.shape...)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestIndicesOutOfRangePanic(t *testing.T) {
	l := parsed(t, "(CYCLIC(2))", 2, 7)
	assert.Panics(t, func() { l.Owner(7) })
	assert.Panics(t, func() { l.Owner(1, 1) })
	assert.Panics(t, func() { l.Part(2) })
	assert.Panics(t, func() { l.Part(1).Indices(0).Global(3) })
}
