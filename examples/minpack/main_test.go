package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestFits(t *testing.T) {
	if err := fortranbridge.Open("minpack").Load(); err != nil && strings.Contains(err.Error(), "cannot find library") {
		t.Skip("MINPACK is not installed; Debian has it in minpack-dev")
	}
	runtest.Run(t, []int{1, 3, 4, 6}, func(t *testing.T, team *runtime.Team) {
		samples := func(n int, at func(i int) float64) *runtime.Array[float64] {
			return runtime.Must(global.FromFunc(team, layout.Dist(layout.Cyclic(2)), []int{n}, func(i []int) float64 { return at(i[0]) }))
		}

		truth := []float64{2.5, 0.7, 3}
		p, misfit, err := fit(team, wave, samples(200, func(i int) float64 { return wave(truth, i) }), 1, 1, 2.5)
		require.NoError(t, err)
		assert.InDeltaSlice(t, truth, p, 1e-9)
		assert.Less(t, misfit, 1e-9)

		// The problem and its answer are those of MINPACK's manual, under LMDIF.
		y := []float64{0.14, 0.18, 0.22, 0.25, 0.29, 0.32, 0.35, 0.39, 0.37, 0.58, 0.73, 0.96, 1.34, 2.1, 4.39}
		rational := func(p []float64, i int) float64 {
			u, v := float64(i+1), float64(15-i)
			return p[0] + u/(p[1]*v+p[2]*min(u, v))
		}
		p, misfit, err = fit(team, rational, samples(len(y), func(i int) float64 { return y[i] }), 1, 1, 1)
		require.NoError(t, err)
		assert.InDeltaSlice(t, []float64{0.08241057, 1.133037, 2.343695}, p, 2e-6)
		assert.InDelta(t, 0.09063596, misfit, 1e-8)

		_, _, err = fit(team, wave, samples(2, func(int) float64 { return 1 }), 1, 1, 1)
		assert.ErrorContains(t, err, "info is 0", "there are fewer samples than parameters")
	})
}
