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

// HPF 2.0's example of ACTIVE_NUM_PROCS and ACTIVE_PROCS_SHAPE.
func TestTheHomeOfTwoRowsIsNoStridedSection(t *testing.T) {
	template := layout.Dist(layout.Cyclic(2), layout.Block).Onto(4, 4)
	x, err := layout.New(layout.Align(template, []int{16, 8}, layout.Follow(0, 1, 0), layout.Follow(1, 3, 1)), 16, 16, 3)
	require.NoError(t, err)
	rows, err := x.Section(layout.Span(1, 12, 10), layout.All)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 2, 3, 4, 6, 7}, rows.Home())
	assert.Equal(t, []int{2, 3}, rows.HomeShape())
}

func TestRenumberingLeavesEveryElementWhereItIs(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 1))
	for range 3000 {
		ranks, shape := 1+r.IntN(12), oracle.Shape(r, 60)
		c := oracle.Random(r, ranks, shape)
		l, err := layout.New(c.Mapping, ranks, shape...)
		require.NoError(t, err)

		var home []int
		size := ranks + r.IntN(3)
		numbers := r.Perm(size)[:ranks]
		for rank, held := range c.Held {
			if held != nil && !slices.ContainsFunc(held, func(indices []int) bool { return len(indices) == 0 }) {
				home = append(home, rank)
			} else if r.IntN(2) == 0 {
				numbers[rank] = -1
			}
		}
		require.Equal(t, home, l.Home(), "%v", l)

		moved, err := hidden.Of(l).Renumber(size, numbers)
		require.NoError(t, err, "%v as %v", l, numbers)
		require.Len(t, moved.Home(), len(home), "%v as %v", l, numbers)
		require.Equal(t, l.Order(), moved.Order())
		for _, rank := range home {
			for k, want := range c.Held[rank] {
				var got []int
				for _, i := range moved.Part(numbers[rank]).Indices(k).All() {
					got = append(got, i)
				}
				require.Equal(t, want, got, "%v as %v", l, numbers)
				require.Equal(t, l.Shadow(k), moved.Shadow(k))
			}
		}
		if home != nil {
			numbers[home[0]] = -1
			_, err = hidden.Of(l).Renumber(size, numbers)
			require.ErrorContains(t, err, "but is left out")
		}
	}
}
