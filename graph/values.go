package graph

import (
	"errors"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/runtime"
)

// A Vertex is a vertex that this rank holds.
type Vertex struct {
	g              *Graph
	position, slot uint32
}

// ID returns the vertex's name in the input. Not collective.
func (v Vertex) ID() int64 { return v.g.ids[v.position] }

// Index returns its place among all vertices, in the order of their ids. Not collective.
func (v Vertex) Index() int { return v.g.index(v.position) }

// Local returns its place in this rank's part of any array that has the graph's mapping. Not collective.
func (v Vertex) Local() int { return int(v.position) }

// Degree returns how many edges leave it. Not collective.
func (v Vertex) Degree() int { return int(v.g.degrees[v.slot]) }

// Values returns an array with the graph's mapping, which holds f of each vertex. Several
// goroutines may call f at once.
//
//	ids, err := graph.Values(g, graph.Vertex.ID)
//
// Collective.
func Values[V runtime.Element](g *Graph, f func(Vertex) V) (values *runtime.Array[V], err error) {
	o := g.begin("graph.Values").With("values of %s", raw.Name[V]())
	if f == nil {
		o.Refuse(errors.New("the function is nil"))
	}
	err = o.Run(func() { values = valuesOf(g, f) })
	return values, err
}

// valuesOf is [Values] inside an operation. Collective.
func valuesOf[V runtime.Element](g *Graph, f func(Vertex) V) *runtime.Array[V] {
	a, data := newValues[V](g)
	g.divide(len(data), func(lo, hi int) {
		for position := lo; position < hi; position++ {
			data[position] = f(Vertex{g, uint32(position), g.slots[position]})
		}
	})
	return a
}

// divide shares a loop over vertices among the workers.
func (g *Graph) divide(n int, work func(lo, hi int)) {
	fault.DivideWork(g.router.Workers, n, shuffle.Sizes.Chunk, work)
}

// newValues returns an array with the graph's layout and arbitrary values, and this rank's elements. Collective.
func newValues[V runtime.Element](g *Graph) (*runtime.Array[V], []V) {
	view, err := dist.Borrow[V](g.layout.Part(g.rank()), false)
	collective.Check(g.team.Share(err))
	a := dist.New(g.team, g.layout, view)
	return (*runtime.Array[V])(a), collective.Elements(a)
}

func (g *Graph) requireShape(shape []int) {
	collective.Require(len(shape) == 1 && shape[0] == g.Vertices(), "the values have shape %s, but the graph has %s",
		human.Shape(shape), human.Count(g.Vertices(), "vertex", "vertices"))
}
