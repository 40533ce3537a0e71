package main

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestTheModel(t *testing.T) {
	runtest.Run(t, []int{1, 3, 4, 6}, func(t *testing.T, team *runtime.Team) {
		const columns, steps = 7, 9
		m, err := newModel(team, columns)
		require.NoError(t, err)
		water, top := runtime.Must(global.Sum(m.vapour)), runtime.Must(global.Get(m.vapour, levels-1, 3))
		for range steps {
			require.NoError(t, m.step(team, 1))
		}
		fallen := runtime.Must(global.Sum(m.fallen))
		assert.Greater(t, fallen, 1.0)
		assert.InDelta(t, water, fallen+runtime.Must(global.Sum(m.vapour)), 1e-11)

		// A wind of 1 moves whole columns, and no rain falls into the top level, so its excess decays by a fixed factor.
		saturation := 20 * math.Exp(-2*float64(levels-1)/levels)
		want := saturation + (top-saturation)*math.Pow(1-m.scheme.Condensation, steps)
		assert.InDelta(t, want, runtime.Must(global.Get(m.vapour, levels-1, (3+steps)%columns)), 1e-13)

		assert.ErrorContains(t, m.step(team, 1.5), "negative vapour at level ")
	})
}
