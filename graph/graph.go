// Package graph has graphs whose vertices and edges are distributed, searches and
// rankings of them, and users' own vertex programs.
//
//	g, err := graph.Read(t, "links.txt.gz")
//	ranks, steps, err := graph.PageRank(ctx, g, 0.85, 20)
//	best, err := global.Locate(ranks, global.Maximum)
//
// A vertex has an id, which the user gives, and an index, which is its place in the order
// of the ids. The values of all vertices are an ordinary array by index, so GLOBAL code and
// procedures can use them.
//
// Edges between the same vertices are merged into the lightest. Loops stay.
//
// A collective operation returns the same result and error on all ranks.
package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// maxVertices keeps addresses within 32 bits.
const maxVertices = 1 << 31

// A Graph never changes, and the garbage collector frees it.
type Graph struct {
	// Vertices are distributed cyclically by index. On its rank a vertex has a position, in the
	// order of the indices, and a slot, in an order that keeps those of high degree together.
	// An address is a rank and a slot, or during the build a rank and a position. An arc is one
	// direction of an edge.
	team       *team.Team
	number     int
	layout     *layout.Layout
	router     *shuffle.Router
	techniques Techniques

	directed, weighted bool
	edges, arcs        int   // on all ranks; an undirected edge is two arcs unless it is a loop
	duplicates         int   // edges that were merged into others
	negative           error // names the first negative weight

	ids        []int64  // by position
	slots      []uint32 // by position
	positions  []uint32 // by slot
	degrees    []uint32 // by slot: arcs that leave
	sources    rows     // by slot: the addresses that arcs come from, highest degree first
	bestSource []uint32 // by slot: the first of those
	hubs       hubs

	// Every arc is in one of three classes.
	fromHubs rows // by broadcasting hub: the targets' slots on this rank
	toHubs   rows // by slot: the mirrors of collecting hubs
	plain    rows // by slot: the targets' addresses

	search *search // kept from one BFS to the next
}

// Rows are lists of arcs, in compressed sparse row form.
type rows struct {
	starts  []int // of each row, and one more
	to      []uint32
	weights []float64 // beside to, if the graph has any
}

func (r *rows) row(i uint32) []uint32 { return r.to[r.starts[i]:r.starts[i+1]] }
func (r *rows) length(i uint32) int   { return r.starts[i+1] - r.starts[i] }
func (r *rows) bytes() int            { return 8*len(r.starts) + 4*cap(r.to) + 8*cap(r.weights) }

// Team returns the team that holds the graph. Not collective.
func (g *Graph) Team() *runtime.Team { return (*runtime.Team)(g.team) }

// Vertices returns the number of vertices. Not collective.
func (g *Graph) Vertices() int { return g.layout.Size() }

// Edges returns the number of distinct edges. An undirected one counts once. Not collective.
func (g *Graph) Edges() int { return g.edges }

// Duplicates returns how many of the given edges repeated another. Not collective.
func (g *Graph) Duplicates() int { return g.duplicates }

// Directed reports whether edges lead one way. Not collective.
func (g *Graph) Directed() bool { return g.directed }

// Layout returns where each vertex lives, by index. Values that have its mapping need not
// move. Not collective.
func (g *Graph) Layout() *layout.Layout { return g.layout }

// Techniques returns the techniques in use. Not collective.
func (g *Graph) Techniques() Techniques { return g.techniques }

// String returns the kind and size. Not collective.
func (g *Graph) String() string {
	kind := "undirected"
	if g.directed {
		kind = "directed"
	}
	return fmt.Sprintf("%s graph of %s and %s", kind, human.Count(g.Vertices(), "vertex", "vertices"), human.Count(g.edges, "edge", "edges"))
}

// Usage is what a graph costs, summed over the ranks.
type Usage struct {
	Bytes       int // of the graph, without the buffers of algorithms
	StoredEdges int // an undirected edge is stored in both directions
	Hubs        int // vertices that are mirrored for their outgoing edges

	// The rest count what all algorithms so far have sent.
	Messages  int // batches of records
	Records   int // values for single vertices; a relayed one counts twice
	HubValues int // copies of hubs' values, for other ranks' mirrors
}

// Usage returns the graph's memory, and its traffic so far. Collective.
func (g *Graph) Usage() (u Usage, err error) {
	err = g.begin("graph.Graph.Usage").Run(func() {
		bytes := 8*len(g.ids) + 4*(len(g.slots)+len(g.positions)+len(g.degrees)+len(g.bestSource)) + g.hubs.bytes()
		for _, r := range []*rows{&g.sources, &g.fromHubs, &g.toHubs, &g.plain} {
			bytes += r.bytes()
		}
		sums := g.sum(bytes, g.router.Messages, g.router.Records, g.hubs.sent)
		u = Usage{sums[0], g.arcs, len(g.hubs.ids), sums[1], sums[2], sums[3]}
	})
	return u, err
}

// Index returns the index of the vertex that has an id. Collective.
func (g *Graph) Index(id int64) (index int, err error) {
	err = g.begin("graph.Graph.Index").With("id %d", id).Run(func() { index = g.find(id) })
	return index, err
}

// find returns the index of an id, or stops if no vertex has it. Collective.
func (g *Graph) find(id int64) int {
	before, found := slices.BinarySearch(g.ids, id)
	sums := g.sum(before, oneIf(found))
	collective.Require(sums[1] > 0, "the graph has no vertex %d", id)
	return sums[0]
}

// oneIf returns 1 or 0, which the compiler does without a branch.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (g *Graph) rank() int  { return g.team.Comm().Rank() }
func (g *Graph) ranks() int { return g.team.Comm().Size() }

// index returns the index of the vertex at a position on this rank.
func (g *Graph) index(position uint32) int { return int(position)*g.ranks() + g.rank() }

// sum adds each number over the ranks. Collective.
func (g *Graph) sum(numbers ...int) []int {
	collective.Check(mpi.Allreduce(g.team.Comm(), numbers, mpi.Sum))
	return numbers
}

var errNoGraph = errors.New("there is no graph; get one from graph.Read, graph.Build or graph.FromFunc")

// begin starts an operation on the graph, which may be nil.
func (g *Graph) begin(name string) *collective.Operation {
	if g == nil || g.team == nil {
		return collective.Begin(name, nil).Refuse(errNoGraph)
	}
	return collective.Begin(name, g.team).On("graph", g.number, nil)
}
