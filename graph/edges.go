package graph

import (
	"fmt"
	"math"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/runtime"
)

// Edges are what one rank gives to [Build]. The zero value has none. Ids are from 0 to 2⁶³-1,
// and need not be consecutive. No method is collective, or safe for several goroutines.
type Edges struct {
	// Each id gets a 32-bit number when it is first seen here.
	numbers map[int64]uint32
	ids     []int64
	ends    [][2]uint32
	weights []float64 // nil while all are 1
	err     error
}

// AddVertex adds a vertex, which need have no edge. Not collective.
func (e *Edges) AddVertex(id int64) { e.number(id) }

// Add adds an edge of weight 1, and its ends. Not collective.
func (e *Edges) Add(from, to int64) { e.AddWeighted(from, to, 1) }

// AddWeighted adds an edge with a finite weight, and its ends. Not collective.
func (e *Edges) AddWeighted(from, to int64, weight float64) {
	if weight != 1 && e.weights == nil {
		e.weights = make([]float64, len(e.ends), cap(e.ends))
		for k := range e.weights {
			e.weights[k] = 1
		}
	}
	if e.weights != nil {
		e.weights = append(e.weights, weight)
	}
	if n := len(e.ends); n > 0 && e.ids[e.ends[n-1][0]] == from { // most files are sorted
		e.ends = append(e.ends, [2]uint32{e.ends[n-1][0], e.number(to)})
	} else {
		e.ends = append(e.ends, [2]uint32{e.number(from), e.number(to)})
	}
}

func (e *Edges) weight(k int) float64 {
	if e.weights == nil {
		return 1
	}
	return e.weights[k]
}

func (e *Edges) number(id int64) uint32 {
	n, known := e.numbers[id]
	if known {
		return n
	}
	switch {
	case e.numbers == nil:
		e.numbers = map[int64]uint32{}
	case len(e.ids) == maxVertices:
		e.err = errTooManyVertices
		return 0
	}
	if id < 0 && e.err == nil {
		e.err = fmt.Errorf("vertex %d has a negative id; ids start at 0", id)
	}
	n = uint32(len(e.ids))
	e.numbers[id], e.ids = n, append(e.ids, id)
	return n
}

var errTooManyVertices = fmt.Errorf("there are more vertices than the limit of %d", maxVertices)

// Build returns the graph of all ranks' edges. Any rank may give any edge, or nil.
//
// Collective: all ranks pass the same options.
func Build(t *runtime.Team, edges *Edges, options ...Option) (*Graph, error) {
	if edges == nil {
		edges = new(Edges)
	}
	o := collective.Begin("graph.Build", (*team.Team)(t))
	return create(o, option.General, options, func(g *Graph, s settings) { g.assemble(edges, s, allListed) })
}

// FromFunc returns a graph whose vertices have the ids from 0 to vertices-1. This rank gives
// the edges edge(0) to edge(edges-1). That function is called more than once for each, and by
// several goroutines; nothing else is stored beside the graph.
//
// Collective: all ranks pass the same vertices and options.
func FromFunc(t *runtime.Team, vertices, edges int, edge func(k int) (from, to int, weight float64), options ...Option) (*Graph, error) {
	o := collective.Begin("graph.FromFunc", (*team.Team)(t)).With("of %d vertices", vertices)
	if edges < 0 || edges > 0 && edge == nil {
		o.Refuse(fmt.Errorf("it needs a function, and 0 or more edges instead of %d", edges))
	}
	return create(o, option.General, options, func(g *Graph, s settings) {
		collective.Require(vertices >= 0, "the number of vertices is %d", vertices)
		g.distribute(vertices, edges, s)
		g.numberFrom(0)
		g.storeEdges(source{edges, edge, func(index int) int64 { return int64(index) }}, s)
	})
}

// create runs an operation that makes a graph, and takes some kinds of option. Collective.
func create(o *collective.Operation, takes option.Kind, options []Option, fill func(*Graph, settings)) (*Graph, error) {
	var s settings
	g := &Graph{team: o.Team}
	err := o.Options(option.Apply(&s, takes, options)).Run(func() {
		g.techniques = s.chooseTechniques(g.team)
		fill(g, s)
	})
	if err != nil {
		return nil, err
	}
	return g, nil
}

// An unlistedError stops [Graph.assemble] at ids that no rank has listed. It has this rank's.
type unlistedError struct{ ids map[int64]bool }

func (*unlistedError) Error() string { return "an edge has a vertex that is not listed" }

// allListed says that there is no file of vertices, so every id is one.
const allListed = -1

// assemble builds the graph. The first listed ids of e come from a file of vertices, and the
// others must be among some rank's listed ones. Collective.
func (g *Graph) assemble(e *Edges, s settings, listed int) {
	collective.Check(g.team.Share(e.err))
	indices, sorted := g.numberIDs(e.ids, listed)
	vertices := g.sum(len(sorted))[0]
	g.distribute(vertices, len(e.ends), s)
	g.distributeIDs(sorted)
	g.storeEdges(source{len(e.ends), func(k int) (from, to int, weight float64) {
		return int(indices[e.ends[k][0]]), int(indices[e.ends[k][1]]), e.weight(k)
	}, func(index int) int64 {
		for n, i := range indices {
			if int(i) == index {
				return e.ids[n]
			}
		}
		return -1
	}}, s)
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
