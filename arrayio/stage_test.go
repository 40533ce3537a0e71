package arrayio

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
)

func TestFileLayoutsSpreadThinArrays(t *testing.T) {
	const n = 1 << 22
	for ranks := 1; ranks <= 17; ranks++ {
		for _, shape := range [][]int{{n}, {1, n}, {2, n}, {n, 2}, {5, n}, {pieceSize + 1, n}, {2, 1, 3, n}} {
			bound := func(l *layout.Layout) {
				for rank := range ranks {
					require.LessOrEqual(t, l.Part(rank).Size(), 4*l.Size()/ranks, "%v on %d ranks", l, ranks)
					require.True(t, ranks == 1 || l.Part(rank).Size() < l.Size(), "%v on %d ranks", l, ranks)
				}
			}
			for _, order := range []layout.Order{layout.RowMajor, layout.ColumnMajor} {
				l, err := contiguousLayout(ranks, order, shape)
				require.NoError(t, err)
				bound(l)
				var parts []layout.Part
				for rank := range ranks {
					if l.Part(rank).Size() > 0 {
						parts = append(parts, l.Part(rank))
					}
				}
				slices.SortFunc(parts, func(p, q layout.Part) int { return cmp.Compare(rangeStart(p), rangeStart(q)) })
				end := 0
				for _, p := range parts {
					require.Equal(t, end, rangeStart(p))
					end += p.Size()
				}
				require.Equal(t, l.Size(), end)
			}
			if len(shape) == 2 {
				l, err := newTiling(shape[0], shape[1], ranks).layout(ranks, shape)
				require.NoError(t, err)
				bound(l)
			}
		}
	}
}
