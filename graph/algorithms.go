package graph

import (
	"context"
	"math"

	"github.com/trine-hpc/trine/internal/comm/shuffle"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// UntilSettled, as PageRank's iterations, goes on until the ranks change by less than 10⁻¹² in all.
const UntilSettled = -1

// PageRank returns the rank of each vertex as LDBC Graphalytics defines it, and the iterations
// that it took. All start at 1/n. In an iteration a vertex passes the share damping of its rank
// evenly along its edges, or to all vertices if it has none; the rest goes to all. The usual
// damping is 0.85. Weights are ignored.
//
// Collective: all ranks pass the same numbers.
func PageRank(ctx context.Context, g *Graph, damping float64, iterations int) (ranks *runtime.Array[float64], steps int, err error) {
	const tolerance = 1e-12
	o := g.begin("graph.PageRank").Context(ctx).With("damping %v for %d iterations", damping, iterations)
	err = o.Run(func() {
		collective.Require(damping >= 0 && damping < 1, "the damping is %v; it must be at least 0 and below 1", damping)
		collective.Require(iterations >= UntilSettled, "the number of iterations is %d", iterations)
		n := float64(g.Vertices())
		ranks = valuesOf(g, func(Vertex) float64 { return 1 / n })
		sinks := valuesOf(g, func(v Vertex) float64 { return float64(oneIf(v.Degree() == 0)) })
		defer sinks.Free()
		var base float64
		p := Program[float64, float64]{
			Before: func(step, _ int) (bool, error) {
				base = (1 - damping + damping*collective.Must(global.Dot(ranks, sinks))) / n
				return step != iterations, nil
			},
			Send:      func(v Vertex, rank float64) float64 { return rank / float64(v.Degree()) },
			Combine:   Add[float64](),
			Update:    func(_ Vertex, _, sum float64) (float64, bool) { return base + damping*sum, true },
			UpdateAll: true,
		}
		if iterations == UntilSettled {
			// Each iteration shrinks the change by the damping, so rounding cannot keep it going.
			iterations = 1 + int(math.Ceil(math.Log(tolerance/2)/math.Log(damping)))
			change, eachStep := valuesOf(g, func(Vertex) float64 { return math.Inf(1) }), p.Before
			defer change.Free()
			p.Before = func(step, active int) (bool, error) {
				collective.Check(global.Zip(change, change, ranks, func(old, rank float64) float64 { return math.Abs(rank - old) }))
				if collective.Must(global.Sum(change)) < tolerance {
					return false, nil
				}
				collective.Check(global.Copy(change, ranks))
				return eachStep(step, active)
			}
		}
		runProgram(ctx, o, g, ranks, p, &steps)
	})
	if err != nil {
		return nil, 0, err
	}
	return ranks, steps, nil
}

// keepLeast is the update of a vertex that keeps the least value that it has received.
func keepLeast[V int64 | float64](_ Vertex, value, received V) (V, bool) {
	return min(value, received), received < value
}

func sendValue[V runtime.Element](_ Vertex, value V) V { return value }

// ShortestPaths returns the length of the shortest path to each vertex from the one whose id
// is source, or +Inf if there is none. No weight may be negative.
//
// Collective: all ranks pass the same source.
func ShortestPaths(ctx context.Context, g *Graph, source int64) (distances *runtime.Array[float64], err error) {
	o := g.begin("graph.ShortestPaths").Context(ctx).With("source %d", source)
	err = o.Run(func() {
		collective.Require(g.negative == nil, "%w; shortest paths need weights of 0 or more", g.negative)
		g.find(source)
		distances = valuesOf(g, func(v Vertex) float64 {
			if v.ID() == source {
				return 0
			}
			return math.Inf(1)
		})
		runProgram(ctx, o, g, distances, Program[float64, float64]{
			Start:   func(_ Vertex, distance float64) bool { return distance == 0 },
			Send:    sendValue[float64],
			Along:   func(distance, weight float64) float64 { return distance + weight },
			Combine: Minimum[float64](),
			Update:  keepLeast[float64],
		}, new(int))
	})
	if err != nil {
		return nil, err
	}
	return distances, nil
}

// Components labels each vertex with the least id in its weakly connected component. A
// directed graph is first built again without directions, which takes as much memory again.
//
// Collective.
func Components(ctx context.Context, g *Graph) (labels *runtime.Array[int64], err error) {
	o := g.begin("graph.Components").Context(ctx)
	err = o.Run(func() {
		undirected := g
		if g.directed {
			undirected = g.undirected()
		}
		// Each component elects the vertex with the least hash as its leader. If the least id
		// spread instead, each vertex of a sorted path would change at every step.
		leaders := valuesOf(g, func(v Vertex) int64 { return int64(hashIndex(v.Index()))*maxVertices + int64(v.Index()) })
		defer leaders.Free()
		runProgram(ctx, o, undirected, leaders, Program[int64, int64]{Send: sendValue[int64], Combine: Minimum[int64](), Update: keepLeast[int64]}, new(int))
		if undirected != g {
			g.router.Messages, g.router.Records = g.router.Messages+undirected.router.Messages, g.router.Records+undirected.router.Records
			g.hubs.sent += undirected.hubs.sent
		}

		labels = valuesOf(g, Vertex.ID)
		o.Yield(func() {
			collective.Check(global.Map(leaders, leaders, func(key int64) int64 { return key % maxVertices }))
			toLeader := collective.Must(global.NewSchedule(labels, []*runtime.Array[int64]{leaders}))
			collective.Check(global.Scatter(labels, labels, toLeader, global.Minimum))
			collective.Check(global.Gather(labels, labels, toLeader))
		})
	})
	if err != nil {
		return nil, err
	}
	return labels, nil
}

// hashIndex scrambles an index.
func hashIndex(index int) uint32 {
	h := uint64(index+1) * 0x9e3779b97f4a7c15
	return uint32((h ^ h>>32) * 0xd6e8feb86659fd93 >> 32)
}

// undirected returns the graph without its directions and weights. Collective.
func (g *Graph) undirected() *Graph {
	// An arc's target knows only the slot of its source, so it sends its own index there.
	var arcs shuffle.Records[uint32]
	shuffle.New[uint32](g.router).Run(len(g.sources.to), func(r shuffle.Records[uint32], lo int) int {
		slot := rowAt(g.sources.starts, lo)
		for i := range r.Values {
			for lo+i >= g.sources.starts[slot+1] {
				slot++
			}
			r.Values[i] = uint32(g.index(g.positions[slot]))
		}
		return copy(r.To, g.sources.to[lo:])
	}, func(r shuffle.Records[uint32]) { arcs.Append(r) })
	undirected, s := &Graph{team: g.team, techniques: g.techniques}, settings{undirected: true, unweighted: true}
	undirected.distribute(g.Vertices(), arcs.Len(), s)
	undirected.ids = g.ids
	undirected.storeEdges(source{edges: arcs.Len(), edge: func(k int) (from, to int, weight float64) {
		return g.index(g.positions[arcs.To[k]]), int(arcs.Values[k]), 1
	}}, s)
	return undirected
}
