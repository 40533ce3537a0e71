package graph_test

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/internal/testing/env"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestSamples(t *testing.T) {
	dir := env.DataPath(t, "graphs")
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		// Each technique is on in one of these, and off in the other.
		for _, techniques := range switches[:2] {
			graphalytics(t, team, filepath.Join(dir, "ldbc"), using(techniques))
			networks(t, team, dir, using(techniques))
		}
	})
}

func graphalytics(t *testing.T, team *runtime.Team, dir string, tuning graph.Option) {
	for _, c := range []struct {
		input      string
		source     int64
		iterations int
		outputs    map[string]string
	}{
		{"example-directed.e", 1, 2, map[string]string{"bfs": "example-directed-BFS", "pr": "example-directed-PR", "sssp": "example-directed-SSSP", "wcc": "example-directed-WCC"}},
		{"example-undirected.e", 2, 2, map[string]string{"bfs": "example-undirected-BFS", "pr": "example-undirected-PR", "sssp": "example-undirected-SSSP", "wcc": "example-undirected-WCC"}},
		{"bfs/dir-input", 1, 0, map[string]string{"bfs": "bfs/dir-output"}},
		{"bfs/undir-input", 1, 0, map[string]string{"bfs": "bfs/undir-output"}},
		{"pr/dir-input", 0, 14, map[string]string{"pr": "pr/dir-output"}},
		{"pr/undir-input", 0, 26, map[string]string{"pr": "pr/undir-output"}},
		{"wcc/dir-input", 0, 0, map[string]string{"wcc": "wcc/dir-output"}},
		{"wcc/undir-input", 0, 0, map[string]string{"wcc": "wcc/undir-output"}},
		{"sssp/dir-input.e", 1, 0, map[string]string{"sssp": "sssp/dir-output"}},
		{"sssp/undir-input.e", 1, 0, map[string]string{"sssp": "sssp/undir-output"}},
	} {
		path := filepath.Join(dir, c.input)
		options := []graph.Option{tuning, graph.InFormat(graph.Adjacency)}
		if stem, ok := strings.CutSuffix(path, ".e"); ok {
			options[1] = graph.VertexFile(stem + ".v")
		}
		if strings.Contains(c.input, "undir") {
			options = append(options, graph.Undirected)
		}
		g := runtime.Must(graph.Read(team, path, options...))
		for _, algorithm := range slices.Sorted(maps.Keys(c.outputs)) {
			var values []float64
			switch algorithm {
			case "bfs":
				_, depths, err := graph.BFS(t.Context(), g, c.source)
				for _, depth := range whole(depths, err) {
					values = append(values, float64(depth&math.MaxInt64))
				}
			case "pr":
				ranks, _, err := graph.PageRank(t.Context(), g, 0.85, c.iterations)
				values = whole(ranks, err)
			case "sssp":
				values = whole(graph.ShortestPaths(t.Context(), g, c.source))
			case "wcc":
				for _, label := range whole(graph.Components(t.Context(), g)) {
					values = append(values, float64(label))
				}
			}
			words := strings.Fields(string(runtime.Must(os.ReadFile(filepath.Join(dir, c.outputs[algorithm])))))
			require.Len(t, words, 2*len(values), c.input)
			for k, id := range whole(graph.Values(g, graph.Vertex.ID)) {
				want := runtime.Must(strconv.ParseFloat(words[2*k+1], 64))
				assert.Equal(t, words[2*k], strconv.FormatInt(id, 10))
				assert.True(t, want == values[k] || math.Abs(want/values[k]-1) < 1e-5, "%s of %s: vertex %d has %v, want %v", algorithm, c.input, id, values[k], want)
			}
		}
	}
}

func networks(t *testing.T, team *runtime.Team, dir string, tuning graph.Option) {
	for _, c := range []struct {
		name       string
		option     graph.Option
		kind       string
		components int
		source     int64
		levels     []int
		top        map[int64]float64
	}{
		{"karate.mtx", graph.Option{}, "undirected graph of 34 vertices and 78 edges", 1, 1, []int{1, 16, 9, 8},
			map[int64]float64{34: 0.1009191823, 1: 0.0969972854, 33: 0.0716932260}},
		{"wiki-Vote.txt", graph.Option{}, "directed graph of 7115 vertices and 103689 edges", 24, 3, []int{1, 23, 332, 1558, 396, 6},
			map[int64]float64{4037: 0.0046071735, 15: 0.0036798641, 6634: 0.0035868523}},
		{"facebook_combined.txt", graph.Undirected, "undirected graph of 4039 vertices and 88234 edges", 1, 0, []int{1, 347, 1171, 1742, 519, 117, 142},
			map[int64]float64{3437: 0.0075745665, 107: 0.0068883759, 1684: 0.0063084888}},
	} {
		g := runtime.Must(graph.Read(team, filepath.Join(dir, c.name), c.option, tuning))
		assert.Equal(t, c.kind, g.String())
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(whole(graph.Components(t.Context(), g))))), c.components)
		_, depths, err := graph.BFS(t.Context(), g, c.source)
		levels := make([]int, len(c.levels)+1)
		for _, depth := range whole(depths, err) {
			levels[depth+1]++
		}
		assert.Equal(t, c.levels, levels[1:])
		a, _, err := graph.PageRank(t.Context(), g, 0.85, graph.UntilSettled)
		ranks, ids := whole(a, err), whole(graph.Values(g, graph.Vertex.ID))
		assert.InDelta(t, 1, floats.Sum(ranks), 1e-12)
		for range c.top {
			best := floats.MaxIdx(ranks)
			assert.InDelta(t, c.top[ids[best]], ranks[best], 1e-10, "vertex %d of %s", ids[best], c.name)
			ranks[best] = 0
		}
	}
}
