package fem

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/mesh"
)

func TestEstimatesAreNearMeasuredPeaks(t *testing.T) {
	for _, c := range []struct {
		mesh               string
		elastic, multigrid bool
		ranks, mebibytes   float64 // the sum of the ranks' peak resident sizes in trine fem
	}{
		{"square:700", false, false, 1, 456},
		{"square:700", false, false, 3, 735},
		{"square:700", false, true, 1, 654},
		{"square:700:tri", false, false, 1, 326},
		{"square:700:tri", false, false, 6, 1269},
		{"cube:60", false, false, 1, 491},
		{"cube:60", false, false, 6, 939},
		{"cube:60", false, true, 1, 709},
		{"cube:60:tet", false, false, 1, 345},
		{"cube:60:tet", false, false, 3, 723},
		{"square:400", true, false, 1, 533},
		{"cube:30", true, false, 1, 464},
		{"cube:30", true, false, 3, 602},
		{"cube:30", true, true, 1, 730},
		{"cube:36:tet", true, false, 1, 481},
	} {
		grid, err := mesh.Builtin(c.mesh)
		require.NoError(t, err)
		p := purpose{elasticity: c.elastic, multigrid: c.multigrid}
		each, divided := p.residentBytes(grid.Size(), p.components(grid.Size().Dim))
		assert.InEpsilon(t, c.mebibytes, (c.ranks*each+divided)/(1<<20), 0.2, "%+v", c)
	}
}
