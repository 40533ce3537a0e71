package graph

import (
	"errors"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// A Vertex is one that this rank holds.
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
	err = g.operate("graph.Values", "of "+raw.Name[V](), func() {
		if f == nil {
			err = errors.New("the function is nil")
		}
		collective.Check(g.team.Share(err))
		a, data := newValues[V](g, g.layout)
		g.divide(len(data), func(lo, hi int) {
			for position := lo; position < hi; position++ {
				data[position] = f(Vertex{g, uint32(position), g.slots[position]})
			}
		})
		values = (*runtime.Array[V])(a)
	})
	return values, err
}

// divide shares a loop over vertices among the workers.
func (g *Graph) divide(n int, work func(lo, hi int)) {
	fault.DivideWork(g.router.Workers, n, shuffle.Usual.Wave, work)
}

// newValues returns an array of arbitrary values, and this rank's. Collective.
func newValues[V runtime.Element](g *Graph, l *layout.Layout) (*dist.Array[V], []V) {
	view, err := dist.Borrow[V](l.Part(g.rank()), false)
	collective.Check(g.team.Share(err))
	return dist.New(g.team, l, view), elements(view)
}

func elements[V runtime.Element](v storage.View[V]) []V {
	if v.Size() == 0 {
		return nil
	}
	return v.Data()[v.Origin():][:v.Size()]
}

func (g *Graph) requireShape(shape []int) {
	require(len(shape) == 1 && shape[0] == g.Vertices(), "the values have shape %s, but the graph has %s",
		human.Shape(shape), human.Count(g.Vertices(), "vertex", "vertices"))
}

// move is collective.
func move[V runtime.Element](dst, src *dist.Array[V]) {
	if dst != src {
		collective.Check(redistribute.Copy(dst.Team().Mover(), dst.View(), dst.Layout(), src.View(), src.Layout()))
	}
}
