package layout_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
)

func TestLargeArrangementsFoldOntoTheRanks(t *testing.T) {
	for _, c := range []struct {
		text   string
		ranks  int
		shape  []int
		grid   []int
		format string // of the first axis
	}{
		{"(BLOCK,BLOCK) ONTO (4,4)", 3, []int{10, 10}, []int{3, 1}, "GEN_BLOCK(6,3,1)"},
		{"(BLOCK,BLOCK) ONTO (4,4)", 4, []int{10, 10}, []int{2, 2}, "BLOCK(6)"},
		{"(BLOCK,BLOCK) ONTO (4,4)", 7, []int{10, 10}, []int{3, 2}, "GEN_BLOCK(6,3,1)"},
		{"(BLOCK,BLOCK) ONTO (2,3)", 1, []int{10, 10}, []int{1, 1}, "BLOCK(10)"},
		{"(GEN_BLOCK(1,2,3,4,5,6,7,8))", 3, []int{36}, []int{3}, "GEN_BLOCK(6,15,15)"},
		{"(GEN_BLOCK(1,2,3,4),BLOCK) ON (2,0)", 3, []int{10, 5}, []int{2, 1}, "GEN_BLOCK(3,7)"},
		{"(CYCLIC(2)) ONTO (6)", 3, []int{100}, []int{3}, "CYCLIC(4)"},
		{"(CYCLIC(2)) ONTO (4)", 3, []int{1 << 50}, []int{3}, "INDIRECT()"},
		{"(CYCLIC(9223372036854775807)) ONTO (1024)", 2, []int{1 << 56}, []int{2}, "CYCLIC(72057594037927936)"},
		{"(INDIRECT(3,0,2,1)) ONTO (4)", 2, []int{4}, []int{2}, "INDIRECT(1,0,1,0)"},
	} {
		l := parsed(t, c.text, c.ranks, c.shape...)
		assert.Equal(t, c.grid, l.Grid(), "%v", c)
		assert.Equal(t, c.format, l.Format(0).String(), "%v", c)
	}
	assert.Equal(t, [][2]int{{0, 4}, {8, 11}}, runs(parsed(t, "(CYCLIC(2)) ONTO (4)", 3, 11), 0, 0))
	_, err := layout.New(layout.Dist(layout.Cyclic(2)).Onto(4).Shadow(1), 3, 11)
	assert.ErrorContains(t, err, "axis 0 is CYCLIC(2) and cannot have a shadow")
}

func TestFoldedLayoutsAreDescribedRightly(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	for range 3000 {
		ranks, shape := 1+r.IntN(12), oracle.Shape(r, 120)
		c := oracle.Folded(r, ranks, shape)
		l, err := layout.New(c.Mapping, ranks, shape...)
		require.NoError(t, err)
		numbers := r.Perm(ranks)
		for rank := range ranks {
			part := l.Part(rank)
			size := 0
			for local, global := range c.Elements(rank) {
				size++
				require.True(t, slices.Contains(l.Owners(global...), rank), "%v on %d", l, ranks)
				for k, i := range local {
					require.True(t, global[k] == part.Indices(k).Global(i), "%v on %d", l, ranks)
				}
			}
			require.Equal(t, size, part.Size(), "%v on %d", l, ranks)
			if size == 0 && r.IntN(2) == 0 {
				numbers[rank] = -1
			}
		}

		// What ScaLAPACK and Fortran are told must give the same owners by HPF's formula.
		template := l.Template()
		for k, procs := range hidden.Of(template).Divisions() {
			size, name := template.BlockSize(k), template.Format(k).Name()
			require.Equal(t, name == "BLOCK" || name == "CYCLIC", size > 0)
			for division := range procs {
				for _, i := range hidden.Of(template).Indices(k, division).All() {
					require.True(t, size == 0 || i/size%procs == division && (name == "CYCLIC" || i/size < procs), "%v on %d", l, ranks)
				}
			}
		}

		moved, err := hidden.Of(l).Renumber(ranks, numbers)
		require.NoError(t, err)
		for _, rank := range l.Home() {
			for k := range shape {
				require.Equal(t, runs(l, rank, k), runs(moved, numbers[rank], k), "%v as %v", l, numbers)
			}
		}
	}
}
