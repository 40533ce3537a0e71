package graph_test

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// switches has all techniques off, all on, and each alone different from those.
var switches = func() []graph.Techniques {
	on := graph.Techniques{LockFree: true, Pipeline: true, GroupSize: 2, HubDegree: 4, BinSize: 4, BottomUp: true}
	return []graph.Techniques{{}, on,
		{LockFree: true, GroupSize: 4, BinSize: 2},
		{Pipeline: true, HubDegree: 1, BottomUp: true},
		{LockFree: true, Pipeline: true, BottomUp: true},
		{GroupSize: 3, HubDegree: 6, BinSize: 64}}
}()

func using(techniques graph.Techniques) graph.Option {
	return graph.Tune(func(t *graph.Techniques) { *t = techniques })
}

func whole[V runtime.Element](a *runtime.Array[V], err error) []V {
	return runtime.Must(global.ToSlice(runtime.Must(a, err), global.AllRanks))
}

// write gives all ranks a file.
func write(t *testing.T, team *runtime.Team, name, text string) string {
	path := filepath.Join(runtest.Dir(), name)
	var err error
	if require.NoError(t, team.Agree(nil)); team.Rank() == 0 {
		err = os.WriteFile(path, []byte(text), 0o600)
	}
	require.NoError(t, team.Agree(err))
	return path
}

// A model is a graph in one memory: the lightest weight by source and target.
type model map[int64]map[int64]float64

func (m model) vertex(id int64) {
	if m[id] == nil {
		m[id] = map[int64]float64{}
	}
}

func (m model) add(from, to int64, weight float64) {
	m.vertex(from)
	m.vertex(to)
	if old, ok := m[from][to]; !ok || weight < old {
		m[from][to] = weight
	}
}

func (m model) ids() []int64 { return slices.Sorted(maps.Keys(m)) }

func (m model) distances(source int64, weighted bool) (list []float64) {
	g := simple.NewWeightedDirectedGraph(0, math.Inf(1))
	for id := range m {
		g.AddNode(simple.Node(id))
	}
	for from, row := range m {
		for to, weight := range row {
			if !weighted {
				weight = 1
			}
			if from != to {
				g.SetWeightedEdge(g.NewWeightedEdge(simple.Node(from), simple.Node(to), weight))
			}
		}
	}
	tree := path.DijkstraFrom(simple.Node(source), g)
	for _, id := range m.ids() {
		list = append(list, tree.WeightTo(id))
	}
	return list
}

func (m model) components() (labels []int64) {
	g, least := simple.NewUndirectedGraph(), map[int64]int64{}
	for id := range m {
		g.AddNode(simple.Node(id))
	}
	for from, row := range m {
		for to := range row {
			if from != to {
				g.SetEdge(g.NewEdge(simple.Node(from), simple.Node(to)))
			}
		}
	}
	for _, members := range topo.ConnectedComponents(g) {
		label := int64(math.MaxInt64)
		for _, v := range members {
			label = min(label, v.ID())
		}
		for _, v := range members {
			least[v.ID()] = label
		}
	}
	for _, id := range m.ids() {
		labels = append(labels, least[id])
	}
	return labels
}

func (m model) pageRank(iterations int) (list []float64) {
	const d = 0.85
	n, ranks := float64(len(m)), map[int64]float64{}
	for id := range m {
		ranks[id] = 1 / n
	}
	for range iterations {
		next, base := map[int64]float64{}, (1-d)/n
		for from, row := range m {
			if len(row) == 0 {
				base += d * ranks[from] / n
			}
			for to := range row {
				next[to] += d * ranks[from] / float64(len(row))
			}
		}
		for id := range m {
			ranks[id] = base + next[id]
		}
	}
	for _, id := range m.ids() {
		list = append(list, ranks[id])
	}
	return list
}

// compare runs every algorithm on g and on its model.
func (m model) compare(t *testing.T, g *graph.Graph, source int64) {
	ids, where := m.ids(), fmt.Sprintf("%v with %+v", g, g.Techniques())
	require.Equal(t, ids, whole(graph.Values(g, graph.Vertex.ID)), where)

	p, d, err := graph.BFS(t.Context(), g, source)
	parents, depths := whole(p, err), whole(d, err)
	for k, want := range m.distances(source, false) {
		switch at, _ := slices.BinarySearch(ids, parents[k]); {
		case math.IsInf(want, 1):
			assert.Equal(t, []int64{-1, -1}, []int64{parents[k], depths[k]}, where)
		case want == 0:
			assert.Equal(t, []int64{source, 0}, []int64{parents[k], depths[k]}, where)
		default:
			assert.Equal(t, []int64{int64(want), int64(want) - 1}, []int64{depths[k], depths[at]}, where)
			assert.Contains(t, m[parents[k]], ids[k], where)
		}
	}
	assert.Equal(t, m.distances(source, true), whole(graph.ShortestPaths(t.Context(), g, source)), where)
	assert.Equal(t, m.components(), whole(graph.Components(t.Context(), g)), where)
	ranks, _, err := graph.PageRank(t.Context(), g, 0.85, 3)
	assert.InEpsilonSlice(t, m.pageRank(3), whole(ranks, err), 1e-12, where)
}
