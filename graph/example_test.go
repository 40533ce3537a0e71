package graph_test

import (
	"context"
	"math"

	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// Find the heaviest load that can get from town 0 to each other town, where every road
// has a limit. It runs on any number of ranks.
func Example() {
	runtime.Main(func(t *runtime.Team) error {
		var roads graph.Edges
		if t.Rank() == 0 {
			roads.AddWeighted(0, 1, 40)
			roads.AddWeighted(1, 2, 25)
			roads.AddWeighted(0, 2, 10)
			roads.AddWeighted(2, 3, 30)
		}
		g := runtime.Must(graph.Build(t, &roads, graph.Undirected))
		loads := runtime.Must(graph.Values(g, func(v graph.Vertex) float64 {
			if v.ID() == 0 {
				return math.Inf(1)
			}
			return 0
		}))
		runtime.Must(graph.Run(context.Background(), g, loads, graph.Program[float64, float64]{
			Start:   func(v graph.Vertex, _ float64) bool { return v.ID() == 0 },
			Send:    func(_ graph.Vertex, load float64) float64 { return load },
			Along:   math.Min,
			Combine: graph.Maximum[float64](),
			Update:  func(_ graph.Vertex, old, heard float64) (float64, bool) { return max(old, heard), heard > old },
		}))
		t.Printf("%v\n", runtime.Must(global.ToSlice(loads, 0)))
		return nil
	})
	// Output: [+Inf 40 25 25]
}
