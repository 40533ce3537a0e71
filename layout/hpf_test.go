package layout_test

// The worked examples of the HPF specification, and what follows from them. Indices
// in strings count from 1, as they do there.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/layout"
)

// hpfHeld writes a rank's indices along an axis like "1:3 49".
func hpfHeld(l *layout.Layout, rank, axis int) string {
	var words []string
	for lo, hi := range l.Part(rank).Indices(axis).Runs() {
		if hi == lo+1 {
			words = append(words, fmt.Sprint(hi))
		} else {
			words = append(words, fmt.Sprintf("%d:%d", lo+1, hi))
		}
	}
	return strings.Join(words, " ")
}

// hpfBlocks returns LOCAL_LINDEX and LOCAL_UINDEX.
func hpfBlocks(l *layout.Layout, rank, axis int) string {
	var first, last []int
	for lo, hi := range l.Part(rank).Blocks(axis) {
		first, last = append(first, lo+1), append(last, hi)
	}
	return fmt.Sprint(first, last)
}

func hpfLayout(t *testing.T, m layout.Mapping, ranks int, shape ...int) *layout.Layout {
	t.Helper()
	l, err := layout.New(m, ranks, shape...)
	require.NoError(t, err)
	return l
}

func TestHPFCentury(t *testing.T) {
	for text, want := range map[string][16]string{
		"(BLOCK)": {"1:7", "8:14", "15:21", "22:28", "29:35", "36:42", "43:49", "50:56",
			"57:63", "64:70", "71:77", "78:84", "85:91", "92:98", "99:100"},
		"(BLOCK(8))": {"1:8", "9:16", "17:24", "25:32", "33:40", "41:48", "49:56", "57:64",
			"65:72", "73:80", "81:88", "89:96", "97:100"},
		"(BLOCK(256))": {"1:100"},
		"(CYCLIC)": {"1 17 33 49 65 81 97", "2 18 34 50 66 82 98", "3 19 35 51 67 83 99", "4 20 36 52 68 84 100",
			"5 21 37 53 69 85", "6 22 38 54 70 86", "7 23 39 55 71 87", "8 24 40 56 72 88",
			"9 25 41 57 73 89", "10 26 42 58 74 90", "11 27 43 59 75 91", "12 28 44 60 76 92",
			"13 29 45 61 77 93", "14 30 46 62 78 94", "15 31 47 63 79 95", "16 32 48 64 80 96"},
		"(CYCLIC(3))": {"1:3 49:51 97:99", "4:6 52:54 100", "7:9 55:57", "10:12 58:60", "13:15 61:63", "16:18 64:66",
			"19:21 67:69", "22:24 70:72", "25:27 73:75", "28:30 76:78", "31:33 79:81", "34:36 82:84",
			"37:39 85:87", "40:42 88:90", "43:45 91:93", "46:48 94:96"},
		"(GEN_BLOCK(2,25,20,0,8,65)) ONTO (6)": {"1:2", "3:27", "28:47", "", "48:55", "56:100"},
		"(BLOCK) ON (1,2,3,4)":                 {"", "1:25", "26:50", "51:75", "76:100"},
	} {
		l := parsed(t, text, 16, 100)
		for rank, held := range want {
			assert.Equal(t, held, hpfHeld(l, rank, 0), "%s, rank %d", text, rank)
		}
	}
	assert.True(t, parsed(t, "(BLOCK)", 16, 100).SameOwners(parsed(t, "(BLOCK(7))", 16, 100)))
	_, err := layout.New(layout.Dist(layout.BlockOf(6)), 16, 100)
	assert.ErrorContains(t, err, "at least 7")
}

func TestHPFBlocksOf256NeedFortyProcessors(t *testing.T) {
	assert.Equal(t, "9985:10000", hpfHeld(parsed(t, "(BLOCK(256))", 40, 10000), 39, 0))
	_, err := layout.New(layout.Dist(layout.BlockOf(256)), 39, 10000)
	assert.ErrorContains(t, err, "does not cover")
}

func TestHPFProcessorSubset(t *testing.T) {
	var ranks []int
	for k := range 36 {
		ranks = append(ranks, 10*(4+k/6)+4+k%6)
	}
	l := hpfLayout(t, layout.Dist(layout.Block, layout.Block).Onto(6, 6).On(ranks...), 100, 100, 100)
	extents := []int{17, 17, 17, 17, 17, 15}
	for rank := range 100 {
		row, column := rank/10-4, rank%10-4
		place, inGrid := l.Part(rank).Coordinates()
		require.Equal(t, row >= 0 && column >= 0, inGrid)
		if !inGrid {
			assert.Zero(t, l.Part(rank).Size())
			continue
		}
		assert.Equal(t, []int{row, column}, place)
		assert.Equal(t, rank, l.RankAt(place...))
		assert.Equal(t, []int{extents[row], extents[column]}, l.Part(rank).Shape())
	}
}

func TestHPFShadowRoom(t *testing.T) {
	l := parsed(t, "(BLOCK) SHADOW (1:2)", 4, 100)
	assert.Equal(t, "26:50", hpfHeld(l, 1, 0))
	assert.Equal(t, layout.Shadow{Low: 1, High: 2}, l.Shadow(0))
	assert.Equal(t, 52-25+1, l.Part(1).StoredSize())
}

func TestHPFMapArray(t *testing.T) {
	l := parsed(t, "(INDIRECT(0,1,1,0),GEN_BLOCK(3,5)) ONTO (2,2)", 4, 4, 8)
	for i, row := range []int{1, 2, 2, 1} {
		for j, column := range []int{1, 1, 1, 2, 2, 2, 2, 2} {
			assert.Equal(t, l.RankAt(row-1, column-1), l.Owner(i, j))
		}
	}
}

func TestHPFNumberMapped(t *testing.T) {
	l := parsed(t, "(INDIRECT(1,1,0,1),GEN_BLOCK(3,5),*,BLOCK) ONTO (2,2,3)", 12, 4, 8, 4, 16)
	assert.Equal(t, []int{2, 2, 3}, l.Grid())
	for i, first := range []int{1, 3} {
		for j, second := range []int{3, 5} {
			for k, third := range []int{6, 6, 4} {
				assert.Equal(t, []int{first, second, 4, third}, l.Part(l.RankAt(i, j, k)).Shape())
			}
		}
	}
}

func TestHPFAlignment(t *testing.T) {
	aligned := func(shape []int, subscripts ...layout.Subscript) *layout.Layout {
		l := hpfLayout(t, layout.Align(layout.Dist(layout.Block, layout.Block).Onto(4, 2), []int{40, 20}, subscripts...), 8, shape...)
		assert.Equal(t, subscripts, l.Alignment())
		assert.Equal(t, []int{40, 20}, l.Template().Shape())
		assert.Equal(t, 1, l.Replicas())
		return l
	}
	a := aligned([]int{10, 10}, layout.Follow(0, 3, 3), layout.Follow(1, 2, 1))
	b := parsed(t, "(CYCLIC,BLOCK) ONTO (4,2)", 8, 20, 30)
	c := aligned([]int{20, 40, 10}, layout.Follow(2, 1, 0), layout.Follow(0, -1, 19))
	d := aligned([]int{40}, layout.Follow(0, 1, 0), layout.Pin(3))

	assert.Same(t, b, b.Template())
	assert.Equal(t, []layout.Subscript{layout.Follow(0, 1, 0), layout.Follow(1, 1, 0)}, b.Alignment())
	formats := func(l *layout.Layout) string {
		return fmt.Sprintln(l.Format(0).Name(), l.BlockSize(0), l.Format(1).Name(), l.BlockSize(1))
	}
	assert.Equal(t, "BLOCK 10 BLOCK 10\n", formats(a))
	assert.Equal(t, "CYCLIC 1 BLOCK 15\n", formats(b))
	assert.Equal(t, "BLOCK 10 COLLAPSED 0\n", formats(c))

	for rank := range 8 {
		assert.Equal(t, []string{"1:3", "4:6", "7:9", "10"}[rank/2], hpfHeld(a, rank, 0))
		assert.Equal(t, []string{"1:5", "6:10"}[rank%2], hpfHeld(a, rank, 1))
		assert.Equal(t, []int{5, 15}, b.Part(rank).Shape())
		assert.Equal(t, []int{10, 0}[rank%2], d.Part(rank).Size())
		if rank < 2 {
			assert.Equal(t, []string{"11:20", "1:10"}[rank], hpfHeld(c, rank, 0))
			assert.Equal(t, []int{10, 40, 10}, c.Part(rank).Shape())
		} else {
			assert.Zero(t, c.Part(rank).Size())
		}
	}
}

func TestHPFReplicationThroughAChain(t *testing.T) {
	r := func(z layout.Mapping) []layout.Subscript {
		return hpfLayout(t, layout.Align(z, []int{20, 20}, layout.Follow(0, 1, 0), layout.Everywhere), 4, 20).Alignment()
	}
	assert.Equal(t, []layout.Subscript{layout.Follow(0, 1, 0), {Axis: -1, Stride: 5, Offset: 4, Count: 20}},
		r(layout.Align(layout.Dist(layout.Block, layout.Block), []int{100, 100}, layout.Follow(0, 1, 0), layout.Follow(1, 5, 4))))
	assert.Equal(t, []layout.Subscript{layout.Follow(0, 5, 4)},
		r(layout.Align(layout.Dist(layout.Block), []int{100}, layout.Follow(0, 5, 4))))
}

func TestHPFInheritedSection(t *testing.T) {
	actual, err := parsed(t, "(BLOCK(10))", 10, 100).Section(layout.Span(6, 23, 2))
	require.NoError(t, err)
	l := hpfLayout(t, hidden.Of(actual).AsArgument(layout.Inherit), 10, actual.Shape()...)
	assert.Equal(t, []int{100}, l.Template().Shape())
	assert.Equal(t, []layout.Subscript{layout.Follow(0, 2, 6)}, l.Alignment())
	for rank, held := range [10]string{"1:2", "3:7", "8:9"} {
		assert.Equal(t, held, hpfHeld(l, rank, 0))
	}
}

func TestHPFMatzoh(t *testing.T) {
	x := parsed(t, "(BLOCK,CYCLIC) ONTO (2,2)", 4, 3, 3)
	y := hpfLayout(t, layout.Align(x.Mapping(), x.Shape(), layout.Follow(0, 1, 0), layout.Everywhere), 4, 3)
	for rank, shape := range [][]int{{2, 2}, {2, 1}, {1, 2}, {1, 1}} {
		rows := []string{"1:2", "3"}[rank/2]
		assert.Equal(t, shape, x.Part(rank).Shape())
		assert.Equal(t, rows, hpfHeld(x, rank, 0))
		assert.Equal(t, []string{"1 3", "2"}[rank%2], hpfHeld(x, rank, 1))
		assert.Equal(t, rows, hpfHeld(y, rank, 0))
	}
	assert.Equal(t, []int{2, 3}, y.Owners(2))
}

func TestHPFBlockInquiries(t *testing.T) {
	l := parsed(t, "(CYCLIC(3),CYCLIC(3)) ONTO (5,5) TEMPLATE (100,100) ALIGN (3*I0+2,2*I1+1)", 25, 20, 20)
	me := l.RankAt(1, 3)
	assert.Equal(t, "2 7 12 17", hpfHeld(l, me, 0))
	assert.Equal(t, "[1 2 3 4] [1 2 3 4]", hpfBlocks(l, me, 0))
	assert.Equal(t, []int{me}, l.Owners(6, 12))
	for axis, c := range []struct{ local, global int }{{1, 6}, {2, 12}} {
		local, held := l.Part(me).Indices(axis).Local(c.global)
		assert.True(t, held)
		assert.Equal(t, c.local, local)
		assert.Equal(t, c.global, l.Part(me).Indices(axis).Global(c.local))
	}
	for column, c := range []struct{ held, blocks string }{
		{"1 8:9 16", "[1 2 4] [1 3 4]"},
		{"2:3 10 17:18", "[1 3 4] [2 3 5]"},
		{"4 11:12 19", "[1 2 4] [1 3 4]"},
		{"5:6 13 20", "[1 3 4] [2 3 4]"},
		{"7 14:15", "[1 2] [1 3]"},
	} {
		assert.Equal(t, c.held, hpfHeld(l, l.RankAt(1, column), 1))
		assert.Equal(t, c.blocks, hpfBlocks(l, l.RankAt(1, column), 1))
	}
}

func TestHPFStridedBlocks(t *testing.T) {
	for _, c := range []struct{ align, held, blocks string }{
		{"(3*I0+2)", "1 3:4 6 9 11:12", "[1 2 4 5 6] [1 3 4 5 7]"},
		{"(5*I0+4)", "2 4:5 7 10 12", "[1 2 3 4 5 6] [1 2 3 4 5 6]"},
	} {
		l := parsed(t, "(CYCLIC(4)) TEMPLATE (60) ALIGN "+c.align, 2, 12)
		assert.Equal(t, c.held, hpfHeld(l, 0, 0))
		assert.Equal(t, c.blocks, hpfBlocks(l, 0, 0))
	}
}

func TestHPFGlobalShape(t *testing.T) {
	l := parsed(t, "(BLOCK,CYCLIC)", 4, 98, 200) // A(3:100,200)
	assert.Equal(t, 19600, l.Size())
	for columns, want := range map[layout.Range][]int{layout.At(9): {6}, layout.Span(6, 10, 1): {6, 4}} {
		section, err := l.Section(layout.Span(2, 8, 1), columns)
		require.NoError(t, err)
		assert.Equal(t, want, section.Shape())
	}
}
