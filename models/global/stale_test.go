package global_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestCheckingFindsAStencilThatGoesStale(t *testing.T) {
	t.Setenv("TRINE_CHECK", "1")
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		m := layout.Dist(layout.Whole, layout.Block).Shadow(0, 1)
		u, v := runtime.Must(runtime.NewArray[float64](team, m, 4, 6)), runtime.Must(runtime.NewArray[float64](team, m, 4, 6))
		for culprit := range team.Size() {
			u.Local().Fill(0)
			err := global.ForAll(v, func([]float64, *global.Run) {
				if team.Rank() == culprit {
					u.Local().Set(1, 2, 1)
				}
			}, global.Stencil(u))
			assert.ErrorContains(t, err, fmt.Sprintf("global.ForAll: rank %d: array 1 ", culprit))
			assert.ErrorContains(t, err, fmt.Sprintf("changed at [2, 1], globally [2, %d], while the loop was reading it, so its shadows were stale", 2*culprit+1))
		}

		// A change between a fill and a loop, or to the loop's own target, leaves nothing stale.
		require.NoError(t, global.FillShadows(u))
		u.Local().Fill(2)
		require.NoError(t, global.ForAll(u, func(out []float64, r *global.Run) { copy(out, global.Read(r, u, 0, 1)) }, global.Stencil(u)))
		assert.EqualValues(t, 2*4*5, runtime.Must(global.Sum(u)))
	})
}
