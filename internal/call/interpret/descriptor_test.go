package interpret

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
)

func TestAFoldedMatrixIsDescribedRightlyOrRefused(t *testing.T) {
	const n = 23
	described := map[int]bool{}
	for _, format := range []layout.Format{layout.Block, layout.Cyclic(2)} {
		for ranks := 1; ranks <= 16; ranks++ {
			l, err := layout.New(layout.Dist(format, format).Onto(4, 4), ranks, n, n)
			require.NoError(t, err)
			var d descriptor
			if err := d.describe(l.Part(0)); err != nil {
				assert.Contains(t, l.Grid(), 3, "only an uneven fold is refused")
				continue
			}
			described[ranks] = true
			for i := range n * n {
				row, column := i/n/int(d.words[blockWord])%d.procs[0], i%n/int(d.words[blockWord+1])%d.procs[1]
				require.Equal(t, l.Owner(i/n, i%n), int(d.ranks[row+column*d.procs[0]]), "%v on %d", l, ranks)
			}
		}
	}
	assert.Equal(t, map[int]bool{1: true, 2: true, 4: true, 5: true, 8: true, 16: true}, described)
}
