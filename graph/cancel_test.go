package graph_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestACancelledRunKeepsItsStepsInAnyMapping(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		path := runtime.Must(graph.FromFunc(team, 8, 7, func(k int) (int, int, float64) { return k, k + 1, 1 }))
		for _, m := range []layout.Mapping{path.Layout().Mapping(), layout.Dist(layout.Block).Shadow(1)} {
			ctx, cancel := context.WithCancel(t.Context())
			values := runtime.Must(runtime.NewArray[float64](team, m, 8))
			steps, err := graph.Run(ctx, path, values, graph.Program[float64, float64]{
				Start:   func(v graph.Vertex, _ float64) bool { return v.ID() == 0 },
				Send:    func(_ graph.Vertex, x float64) float64 { return x + 1 },
				Combine: graph.Maximum[float64](),
				Update: func(_ graph.Vertex, _, heard float64) (float64, bool) {
					if heard == 4 {
						cancel()
					}
					return heard, true
				},
			})
			cancel()
			assert.ErrorIs(t, err, context.Canceled)
			assert.Equal(t, 4, steps)
			assert.Equal(t, []float64{0, 1, 2, 3, 4, 0, 0, 0}, runtime.Must(global.ToSlice(values, global.AllRanks)))
		}
	})
}
