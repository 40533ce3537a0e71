package graph_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestOnRanks(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		knownRanks(t, team)
		star(t, team)
		longPath(t, team)
		ownProgram(t, team)
		refusals(t, team)
		randomGraphs(t, team)
	})
}

func randomGraphs(t *testing.T, team *runtime.Team) {
	random := rand.New(rand.NewPCG(9, uint64(team.Size())))
	for k := range 2 * len(switches) {
		graph.Shrink(1 + 2*random.IntN(2))
		ids := make([]int64, []int{1, 4, 60, 150, 400}[(k+team.Size())%5])
		var edges graph.Edges
		m, options, undirected, weighted := model{}, []graph.Option{using(switches[k/2])}, k%2 == 0, random.IntN(3) > 0
		for i := range ids {
			ids[i] = random.Int64() >> random.IntN(60)
			if m.vertex(ids[i]); random.IntN(team.Size()) == team.Rank() {
				edges.AddVertex(ids[i])
			}
		}
		skewed := func() int64 { return ids[random.IntN(1+random.IntN(1+random.IntN(len(ids))))] }
		given := len(ids) * (1 + random.IntN(5))
		for range given {
			from, to, weight := skewed(), skewed(), 1.0
			if weighted {
				weight = float64(random.IntN(40)) / 8
			}
			if m.add(from, to, weight); undirected {
				m.add(to, from, weight)
			}
			if random.IntN(1+random.IntN(team.Size())) == team.Rank() {
				edges.AddWeighted(from, to, weight)
			}
		}
		distinct := 0
		for from, row := range m {
			for to := range row {
				if !undirected || from <= to {
					distinct++
				}
			}
		}
		if undirected {
			options = append(options, graph.Undirected)
		}
		g := runtime.Must(graph.Build(team, &edges, options...))
		assert.Equal(t, []int{distinct, given - distinct}, []int{g.Edges(), g.Duplicates()})
		m.compare(t, g, skewed())
	}
}

// listed builds a graph of rank 0's edges.
func listed(team *runtime.Team, ends [][2]int64, options ...graph.Option) *graph.Graph {
	var edges graph.Edges
	for _, e := range ends {
		if team.Rank() == 0 {
			edges.Add(e[0], e[1])
		}
	}
	return runtime.Must(graph.Build(team, &edges, options...))
}

func knownRanks(t *testing.T, team *runtime.Team) {
	ranks := func(g *graph.Graph, iterations int) []float64 {
		a, _, err := graph.PageRank(t.Context(), g, 0.85, iterations)
		return whole(a, err)
	}
	// The last vertex has no edge to pass its rank along.
	assert.InDeltaSlice(t, []float64{0.18441678, 0.34117105, 0.47441217}, ranks(listed(team, [][2]int64{{1, 2}, {2, 3}}), graph.UntilSettled), 1e-8)
	triangle := listed(team, [][2]int64{{0, 1}, {0, 2}, {1, 2}})
	assert.InDeltaSlice(t, []float64{1. / 3, 1. / 3, 1. / 3}, ranks(triangle, 0), 1e-16)
	assert.InDeltaSlice(t, []float64{0.144444, 0.286111, 0.569444}, ranks(triangle, 1), 1e-6)
	assert.InDeltaSlice(t, []float64{0.197580, 0.281551, 0.520869}, ranks(triangle, graph.UntilSettled), 1e-6)

	empty := listed(team, nil)
	assert.Empty(t, ranks(empty, graph.UntilSettled))
	assert.Empty(t, whole(graph.Components(t.Context(), empty)))
}

func line(team *runtime.Team, n int, end func(k int) int, options ...graph.Option) *graph.Graph {
	mine := (n - 1 + team.Size() - 1 - team.Rank()) / team.Size()
	return runtime.Must(graph.FromFunc(team, n, mine, func(k int) (from, to int, weight float64) {
		to = 1 + k*team.Size() + team.Rank()
		return end(to), to, 1
	}, append(options, graph.Undirected)...))
}

// A mirrored hub sends one value to each other rank, and gets one from each.
func star(t *testing.T, team *runtime.Team) {
	g := line(team, 1000, func(int) int { return 0 }, using(graph.Techniques{HubDegree: 10}))
	_, _, err := graph.PageRank(t.Context(), g, 0.85, 1)
	require.NoError(t, err)
	u := runtime.Must(g.Usage())
	assert.Equal(t, []int{1, team.Size() - 1, team.Size() - 1}, []int{u.Hubs, u.HubValues, u.Records})
}

// Spreading the ids themselves along a path would send n² records.
func longPath(t *testing.T, team *runtime.Team) {
	const n = 200
	g := line(team, n, func(k int) int { return k - 1 }, using(graph.Techniques{BottomUp: true}))
	assert.Equal(t, make([]int64, n), whole(graph.Components(t.Context(), g)))
	assert.Less(t, runtime.Must(g.Usage()).Records, 20*n)
	_, depths, err := graph.BFS(t.Context(), g, n-1)
	for k, depth := range whole(depths, err) {
		assert.EqualValues(t, n-1-k, depth)
	}
}

func ownProgram(t *testing.T, team *runtime.Team) {
	type sample struct {
		sum   float32
		count uint8
	}
	g := listed(team, [][2]int64{{10, 30}, {20, 30}, {30, 70}, {10, 70}, {70, 10}})
	assert.Equal(t, 2, runtime.Must(g.Index(30)))
	// The values are a section in another mapping, which Before changes.
	all := runtime.Must(global.Full(team, layout.Dist(layout.Block), []int{8}, float32(-1)))
	values := runtime.Must(all.Section(layout.Span(0, 8, 2)))
	require.NoError(t, global.CopyFromSlice(values, []float32{1, 2, 4, 8}, global.AllRanks))
	var actives []int
	steps, err := graph.Run(t.Context(), g, values, graph.Program[float32, sample]{
		Start: func(v graph.Vertex, _ float32) bool { return v.ID() != 70 },
		Before: func(step, active int) (bool, error) {
			actives = append(actives, active)
			return step < 2, global.Set(values, 100, 1)
		},
		Send:    func(_ graph.Vertex, value float32) sample { return sample{value, 1} },
		Along:   func(m sample, weight float64) sample { return sample{m.sum + float32(weight), m.count} },
		Combine: graph.NewOp(sample{}, func(a, b sample) sample { return sample{a.sum + b.sum, a.count + b.count} }),
		Update:  func(_ graph.Vertex, _ float32, m sample) (float32, bool) { return m.sum / float32(m.count), true },
	})
	assert.Equal(t, []float32{4.5, -1, 100, -1, 51.5, -1, 52.5, -1}, whole(all, err))
	assert.Equal(t, []int{2, 3, 2, 2}, append([]int{steps}, actives...))

	negated := runtime.Must(graph.Values(g, func(v graph.Vertex) int32 { return -int32(v.ID()) }))
	_, err = graph.Run(t.Context(), g, negated, graph.Program[int32, int32]{
		Send:      func(_ graph.Vertex, value int32) int32 { return value },
		Combine:   graph.Maximum[int32](),
		Update:    func(_ graph.Vertex, _, m int32) (int32, bool) { return m, false },
		UpdateAll: true,
	})
	assert.Equal(t, []int32{-70, math.MinInt32, -10, -10}, whole(negated, err))
}

func refusals(t *testing.T, team *runtime.Team) {
	ctx, last := t.Context(), team.Rank() == team.Size()-1
	g := listed(team, [][2]int64{{1, 2}, {2, 1}})
	_, _, err := graph.BFS(ctx, g, 3)
	assert.EqualError(t, err, "graph.BFS: the graph has no vertex 3")
	_, err = graph.ShortestPaths(ctx, g, 3)
	assert.EqualError(t, err, "graph.ShortestPaths: the graph has no vertex 3")
	_, _, err = graph.PageRank(ctx, nil, 0.85, 1)
	assert.ErrorContains(t, err, "there is no graph")
	_, _, err = graph.PageRank(ctx, g, math.NaN(), 1)
	assert.ErrorContains(t, err, "the damping is NaN")

	build := func(from int64, weight float64) (*graph.Graph, error) {
		var edges graph.Edges
		if last {
			edges.AddWeighted(from, 50, weight)
		}
		return graph.Build(team, &edges)
	}
	_, err = build(-4, 1)
	assert.ErrorContains(t, err, "vertex -4 has a negative id")
	_, err = build(4, math.NaN())
	assert.ErrorContains(t, err, "the edge from 4 to 50 has the weight NaN")
	_, err = graph.ShortestPaths(ctx, runtime.Must(build(4, -2)), 4)
	assert.ErrorContains(t, err, "the edge from 4 to 50 has the weight -2; shortest paths need")
	_, err = graph.FromFunc(team, 3, 1, func(int) (int, int, float64) { return 0, 3, 1 })
	assert.ErrorContains(t, err, "not among the vertices 0 to 2")
	_, err = graph.FromFunc(team, 1<<31+1, 0, nil)
	assert.ErrorContains(t, err, "more vertices than the limit")

	values := runtime.Must(graph.Values(g, graph.Vertex.ID))
	endless := graph.Program[int64, int64]{
		Send:    func(_ graph.Vertex, value int64) int64 { return value },
		Combine: graph.Add[int64](),
		Update:  func(_ graph.Vertex, _, m int64) (int64, bool) { return m, true },
	}
	_, err = graph.Run(ctx, g, runtime.Must(runtime.NewArray[int64](team, layout.Serial, 3)), endless)
	assert.ErrorContains(t, err, "the values have shape 3, but the graph has 2 vertices")
	_, err = graph.Run(ctx, g, values, graph.Program[int64, string]{
		Send:    func(graph.Vertex, int64) string { return "" },
		Combine: graph.NewOp("", func(a, b string) string { return a + b }),
		Update:  func(graph.Vertex, int64, string) (int64, bool) { return 0, false },
	})
	assert.ErrorContains(t, err, "means nothing on another rank")

	stopped, stop := context.WithCancel(ctx)
	defer stop()
	endless.Before = func(step, _ int) (bool, error) {
		if step == 3 && last {
			stop()
		}
		return true, nil
	}
	steps, err := graph.Run(stopped, g, values, endless)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 4, steps)
	_, _, err = graph.PageRank(stopped, g, 0.85, 1)
	assert.ErrorIs(t, err, context.Canceled)
	assert.NotContains(t, fmt.Sprint(err), "graph.Run", "the user did not call that")
	var noContext context.Context
	_, _, err = graph.BFS(noContext, g, 1)
	assert.ErrorContains(t, err, "graph.BFS: the context is nil")
	_, err = graph.Build(team, nil, graph.VertexFile("g.v"))
	assert.EqualError(t, err, "graph.Build: it does not take the option VertexFile")
	endless.Before = func(int, int) (bool, error) {
		if last {
			return true, errors.ErrUnsupported
		}
		return true, nil
	}
	_, err = graph.Run(ctx, g, values, endless)
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	if team.Size() > 1 {
		endless.Before = func(int, int) (bool, error) { return last, nil }
		_, err = graph.Run(ctx, g, values, endless)
		assert.ErrorIs(t, err, runtime.ErrMismatch)
		_, err = graph.Build(team, nil, using(graph.Techniques{HubDegree: team.Rank()}))
		assert.ErrorIs(t, err, runtime.ErrMismatch)
	}
}

func TestDefaultsFollowTheJob(t *testing.T) {
	assert.Equal(t, graph.Techniques{LockFree: true, HubDegree: 4, BottomUp: true}, graph.TechniquesFor(2, 2, 1))
	assert.Zero(t, graph.TechniquesFor(128, 128, 1).GroupSize)
	assert.Equal(t, 32, graph.TechniquesFor(128, 32, 1).GroupSize)
	large := graph.TechniquesFor(40000, 8, 4)
	assert.True(t, large.Pipeline && large.BinSize > 0 && large.GroupSize == 200, "%+v", large)
}
