package locallib_test

// The worked examples of the HPF specification, and what follows from them.

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/layout"
)

func TestCentury(t *testing.T) {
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
		for rank, held := range want {
			on(t, parsed(t, text, 16, 100), rank).holds(held)
		}
	}
	on(t, parsed(t, "(BLOCK)", 16, 100), 0).gives("BLOCK | 7 | 1 | 16 | 1 | 16 | 1 | 0 | 0", "global_distribution")
	on(t, parsed(t, "(BLOCK(256))", 40, 10000), 39).holds("9985:10000")
}

func TestProcessorSubset(t *testing.T) {
	var ranks []int
	for k := range 36 {
		ranks = append(ranks, 10*(4+k/6)+4+k%6)
	}
	l, err := layout.New(layout.Dist(layout.Block, layout.Block).Onto(6, 6).On(ranks...), 100, 100, 100)
	require.NoError(t, err)
	on(t, l, 43).holds("", "")
	p := on(t, l, 49)
	p.holds("1:17", "86:100")
	p.gives("17 17 17 17 17 15", "number_mapped", 1)
	p.gives("17 17 17 17 17 15", "number_mapped", 2)
	p.gives("49", "my_processor")
	p.gives("1 6", "physical_to_abstract", -1)
	p.gives("6 1", "physical_to_abstract", 94)
	p.gives("55", "abstract_to_physical", 2, 2)
}

func TestShadowRoom(t *testing.T) {
	p := on(t, parsed(t, "(BLOCK) SHADOW (1:2)", 4, 100), 1)
	p.holds("26:50")
	p.gives("0 | 0 | 26 | 50 | 1 | 25 | 52 | 1", "subgrid_info", -1)
	p.gives("BLOCK | 25 | 1 | 4 | 1 | 4 | 1 | 1 | 2", "global_distribution")
}

func TestMapArrayAndNumberMapped(t *testing.T) {
	p := on(t, parsed(t, "(INDIRECT(0,1,1,0),GEN_BLOCK(3,5)) ONTO (2,2)", 4, 4, 8), 2)
	p.gives("1 2 2 1", "map_array", 1)
	p.gives("1 1 1 2 2 2 2 2", "map_array", 2)

	p = on(t, parsed(t, "(INDIRECT(1,1,0,1),GEN_BLOCK(3,5),*,BLOCK) ONTO (2,2,3)", 12, 4, 8, 4, 16), 7)
	p.gives("1 3", "number_mapped", 1)
	p.gives("3 5", "number_mapped", 2)
	p.gives("6 6 4", "number_mapped", 3)
	p.gives("1 1 1 1", "map_array", 3)
	p.gives("INDIRECT GEN_BLOCK COLLAPSED BLOCK | 0 0 0 6 | 3 | 2 2 3 | 1 1 1 1 | 2 2 1 3 | 1 1 1 1 | 0 0 0 0 | 0 0 0 0", "global_distribution")
}

func TestAlignment(t *testing.T) {
	const with = "(BLOCK,BLOCK) ONTO (4,2) TEMPLATE (40,20) ALIGN "
	a, b := parsed(t, with+"(3*I0+3,2*I1+1)", 8, 10, 10), parsed(t, "(CYCLIC,BLOCK) ONTO (4,2)", 8, 20, 30)
	c, d := parsed(t, with+"(I2,-1*I0+19)", 8, 20, 40, 10), parsed(t, with+"(I0,3)", 8, 40)

	// HPF's example declares A DYNAMIC, which no argument is here.
	on(t, a, 0).gives("4 2 | 31 20 | 3 2 | 1 2 | 0 | 0 | 1", "global_alignment")
	on(t, b, 0).gives("1 1 | 20 30 | 1 1 | 1 2 | 1 | 0 | 1", "global_alignment")
	on(t, c, 7).gives("20 0 1 | 1 0 10 | -1 0 1 | 2 0 1 | 0 | 0 | 1", "global_alignment")
	on(t, d, 0).gives("1 | 40 | 1 | 1 | 0 | 0 | 1", "global_alignment")
	on(t, a, 0).gives("BLOCK BLOCK | 10 10 | 2 | 4 2 | 1 1 | 4 2 | 1 1 | 0 0 | 0 0", "global_distribution")
	on(t, b, 0).gives("CYCLIC BLOCK | 1 15 | 2 | 4 2 | 1 1 | 4 2 | 1 1 | 0 0 | 0 0", "global_distribution")
	on(t, a, 0).gives("NORMAL NORMAL | 2 | 1 1 | 40 20 | 1 2 | 1 | 0", "global_template")
	on(t, c, 0).gives("NORMAL NORMAL | 2 | 1 1 | 40 20 | 3 1 | 1 | 0", "global_template")
	on(t, d, 0).gives("NORMAL SINGLE | 2 | 1 1 | 40 20 | 1 4 | 1 | 0", "global_template")

	for rank := range 8 {
		on(t, a, rank).holds([]string{"1:3", "4:6", "7:9", "10"}[rank/2], []string{"1:5", "6:10"}[rank%2])
		on(t, b, rank).gives("5 15", "shape")
		on(t, d, rank).holds([]string{"1:10", "", "11:20", "", "21:30", "", "31:40", ""}[rank])
		if rank >= 2 {
			on(t, c, rank).gives("0", "size", -1)
		}
	}
	on(t, c, 0).holds("11:20", "1:40", "1:10")
	on(t, c, 1).holds("1:10", "1:40", "1:10")
}

func TestReplicationThroughAChain(t *testing.T) {
	r := func(z layout.Mapping) processor {
		l, err := layout.New(layout.Align(z, []int{20, 20}, layout.Follow(0, 1, 0), layout.Everywhere), 4, 20)
		require.NoError(t, err)
		return on(t, l, 0)
	}
	p := r(layout.Align(layout.Dist(layout.Block, layout.Block), []int{100, 100}, layout.Follow(0, 1, 0), layout.Follow(1, 5, 4)))
	p.gives("1 | 20 | 1 | 1 | 0 | 0 | 20", "global_alignment")
	p.gives("NORMAL REPLICATED | 2 | 1 1 | 100 100 | 1 20 | 1 | 0", "global_template")
	r(layout.Align(layout.Dist(layout.Block), []int{100}, layout.Follow(0, 5, 4))).gives("5 | 100 | 5 | 1 | 0 | 0 | 1", "global_alignment")
}

func section(t *testing.T, l *layout.Layout, ranges ...layout.Range) *layout.Layout {
	s, err := l.Section(ranges...)
	require.NoError(t, err)
	return s
}

func TestInheritedSection(t *testing.T) {
	actual := section(t, parsed(t, "(BLOCK(10))", 10, 100), layout.Span(6, 23, 2))
	l, err := layout.New(hidden.Of(actual).AsArgument(layout.Inherit), 10, actual.Shape()...)
	require.NoError(t, err)
	for rank, held := range [10]string{"1:2", "3:7", "8:9"} {
		on(t, l, rank).holds(held)
	}
	on(t, l, 0).gives("7 | 23 | 2 | 1 | 0 | 0 | 1", "global_alignment")
	on(t, l, 0).gives("NORMAL | 1 | 1 | 100 | 1 | 1 | 0", "global_template")
	on(t, actual, 1).gives("0 | 1 | 3 | 7 | 1 | 3 | 7 | 1", "subgrid_info", 1)
}

func TestMatzoh(t *testing.T) {
	x := parsed(t, "(BLOCK,CYCLIC) ONTO (2,2)", 4, 3, 3)
	y := parsed(t, "(BLOCK,CYCLIC) ONTO (2,2) TEMPLATE (3,3) ALIGN (I0,*)", 4, 3)
	for rank := range 4 {
		rows := []string{"1 2", "3"}[rank/2]
		on(t, x, rank).holds(rows, []string{"1 3", "2"}[rank%2])
		on(t, y, rank).holds(rows)
		on(t, y, rank).gives(fmt.Sprintf("1 | %d | 2 | 2 3", rank/2), "global_to_local", 3)
	}
}

func TestBlockInquiries(t *testing.T) {
	l := parsed(t, "(CYCLIC(3),CYCLIC(3)) ONTO (5,5) TEMPLATE (100,100) ALIGN (3*I0+2,2*I1+1)", 25, 20, 20)
	const me = 8
	p := on(t, l, me)
	p.gives("8", "abstract_to_physical", 2, 4)
	p.gives("4 3", "local_blkcnt", -1, -1)
	p.gives("4", "local_blkcnt", 1, -1)
	p.gives("1 2 3 4", "local_lindex", 1, -1)
	p.gives("1 2 3 4", "local_uindex", 1, -1)
	p.gives("1 3 4", "local_lindex", 2, -1)
	p.gives("2 3 4", "local_uindex", 2, -1)
	p.gives("7 13", "local_to_global", 2, 3)
	for rank := range 25 {
		local := map[bool]int{true: 1}[rank == me]
		on(t, l, rank).gives(fmt.Sprintf("2 3 | %d | 1 | 8", local), "global_to_local", 7, 13)
	}
	for k, c := range []struct{ held, count, lindex, uindex string }{
		{"1 8 9 16", "3", "1 2 4", "1 3 4"},
		{"2 3 10 17 18", "3", "1 3 4", "2 3 5"},
		{"4 11 12 19", "3", "1 2 4", "1 3 4"},
		{"5 6 13 20", "3", "1 3 4", "2 3 4"},
		{"7 14 15", "2", "1 2", "1 3"},
	} {
		on(t, l, 5+k).holds("2 7 12 17", c.held)
		p.gives(c.count, "local_blkcnt", 2, int32(k))
		p.gives(c.lindex, "local_lindex", 2, int32(k))
		p.gives(c.uindex, "local_uindex", 2, int32(k))
	}
}

func TestStridedBlocks(t *testing.T) {
	for _, c := range []struct{ align, held, lindex, uindex string }{
		{"(3*I0+2)", "1 3 4 6 9 11 12", "1 2 4 5 6", "1 3 4 5 7"},
		{"(5*I0+4)", "2 4 5 7 10 12", "1 2 3 4 5 6", "1 2 3 4 5 6"},
	} {
		p := on(t, parsed(t, "(CYCLIC(4)) TEMPLATE (60) ALIGN "+c.align, 2, 12), 0)
		p.holds(c.held)
		p.gives(c.lindex, "local_lindex", 1, -1)
		p.gives(c.uindex, "local_uindex", 1, -1)
	}
}

// HPF's array is A(3:100,200). Here every lower bound is 1.
func TestGlobalShape(t *testing.T) {
	l := parsed(t, "(BLOCK,CYCLIC)", 4, 98, 200)
	p := on(t, l, 3)
	p.gives("2", "global_axes")
	p.gives("98 200", "global_shape")
	p.gives("1 1", "global_lbound", -1)
	p.gives("98 200", "global_ubound", -1)
	p.gives("19600", "global_size", -1)
	p.gives("200", "global_size", 2)
	p.gives("4900", "size", -1)
	p.gives("100", "size", 2)

	p = on(t, section(t, l, layout.Span(2, 8, 1), layout.At(9)), 0)
	p.gives("6", "global_shape")
	p.gives("1", "global_lbound", 1)
	on(t, section(t, l, layout.Span(2, 8, 1), layout.Span(6, 10, 1)), 0).gives("6", "global_ubound", 1)
}

func TestStorageOrder(t *testing.T) {
	on(t, parsed(t, "SERIAL", 1, 2, 2), 0).gives("0 | 0 | 1 1 | 2 2 | 1 1 | 1 1 | 2 2 | 1 2", "subgrid_info", -1)
	on(t, parsed(t, "SERIAL ROW_MAJOR", 1, 2, 2), 0).gives("0 | 0 | 1 1 | 2 2 | 1 1 | 1 1 | 2 2 | 2 1", "subgrid_info", -1)
}
