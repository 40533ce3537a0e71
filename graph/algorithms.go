package graph

import (
	"context"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/internal/comm/shuffle"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// script runs GLOBAL code as one operation. Collective.
func (g *Graph) script(op, arguments string, body func()) error {
	return g.operate(op, arguments, func() { collective.Check(g.team.Yield(op, func() error { return collective.Attempt(body) })) })
}

// UntilSettled, as PageRank's iterations, goes on until the ranks change by less than 10⁻¹² in all.
const UntilSettled = -1

// PageRank returns the rank of each vertex as LDBC Graphalytics defines it, and the iterations
// that it took. All start at 1/n. In an iteration a vertex passes the share damping of its rank
// evenly along its edges, or to all vertices if it has none; the rest goes to all. The usual
// damping is 0.85. Weights are ignored.
//
// Collective: all ranks pass the same numbers.
func PageRank(ctx context.Context, g *Graph, damping float64, iterations int) (ranks *runtime.Array[float64], steps int, err error) {
	const settled = 1e-12
	err = g.script("graph.PageRank", fmt.Sprintf("with damping %v for %d iterations", damping, iterations), func() {
		require(damping >= 0 && damping < 1, "the damping is %v; it must be at least 0 and below 1", damping)
		require(iterations >= UntilSettled, "the number of iterations is %d", iterations)
		n := float64(g.Vertices())
		ranks = collective.Must(Values(g, func(Vertex) float64 { return 1 / n }))
		sinks := collective.Must(Values(g, func(v Vertex) float64 { return float64(one(v.Degree() == 0)) }))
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
			iterations = 1 + int(math.Ceil(math.Log(settled/2)/math.Log(damping)))
			change, each := collective.Must(Values(g, func(Vertex) float64 { return math.Inf(1) })), p.Before
			defer change.Free()
			p.Before = func(step, active int) (bool, error) {
				collective.Check(global.Zip(change, change, ranks, func(old, rank float64) float64 { return math.Abs(rank - old) }))
				if collective.Must(global.Sum(change)) < settled {
					return false, nil
				}
				collective.Check(global.Copy(change, ranks))
				return each(step, active)
			}
		}
		steps = collective.Must(Run(ctx, g, ranks, p))
	})
	if err != nil {
		return nil, 0, err
	}
	return ranks, steps, nil
}

// lower is the update of a vertex that keeps the least value that it has heard of.
func lower[V int64 | float64](_ Vertex, value, heard V) (V, bool) {
	return min(value, heard), heard < value
}

func pass[V runtime.Element](_ Vertex, value V) V { return value }

// ShortestPaths returns the length of the shortest path to each vertex from the one whose id
// is source, or +Inf if there is none. No weight may be negative.
//
// Collective: all ranks pass the same source.
func ShortestPaths(ctx context.Context, g *Graph, source int64) (distances *runtime.Array[float64], err error) {
	err = g.script("graph.ShortestPaths", fmt.Sprint("from ", source), func() {
		require(g.negative == nil, "%w; shortest paths need weights of 0 or more", g.negative)
		g.find(source)
		distances = collective.Must(Values(g, func(v Vertex) float64 {
			if v.ID() == source {
				return 0
			}
			return math.Inf(1)
		}))
		collective.Must(Run(ctx, g, distances, Program[float64, float64]{
			Start:   func(_ Vertex, distance float64) bool { return distance == 0 },
			Send:    pass[float64],
			Along:   func(distance, weight float64) float64 { return distance + weight },
			Combine: Minimum[float64](),
			Update:  lower[float64],
		}))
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
	err = g.script("graph.Components", "", func() {
		both := g
		if g.directed {
			collective.Check(g.operate("graph.Components", "", func() { both = g.undirected() }))
		}
		// Were the ids themselves to spread, each vertex of a sorted path would change at every step.
		leaders := collective.Must(Values(g, func(v Vertex) int64 { return int64(lot(v.Index()))*maxVertices + int64(v.Index()) }))
		defer leaders.Free()
		collective.Must(Run(ctx, both, leaders, Program[int64, int64]{Send: pass[int64], Combine: Minimum[int64](), Update: lower[int64]}))
		if both != g {
			g.router.Messages, g.router.Records = g.router.Messages+both.router.Messages, g.router.Records+both.router.Records
			g.hubs.sent += both.hubs.sent
		}

		collective.Check(global.Map(leaders, leaders, func(ticket int64) int64 { return ticket % maxVertices }))
		labels = collective.Must(Values(g, Vertex.ID))
		toLeader := collective.Must(global.NewSchedule(labels, []*runtime.Array[int64]{leaders}))
		collective.Check(global.Scatter(labels, labels, toLeader, global.Minimum))
		collective.Check(global.Gather(labels, labels, toLeader))
	})
	if err != nil {
		return nil, err
	}
	return labels, nil
}

// lot returns a number that looks random.
func lot(index int) uint32 {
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
	both, s := &Graph{team: g.team, techniques: g.techniques}, settings{undirected: true, unweighted: true}
	both.place(g.Vertices(), arcs.Len(), s)
	both.ids = g.ids
	both.connect(source{edges: arcs.Len(), edge: func(k int) (from, to int, weight float64) {
		return g.index(g.positions[arcs.To[k]]), int(arcs.Values[k]), 1
	}}, s)
	return both
}
