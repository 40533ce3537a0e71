package graph

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/graph/internal/edgetext"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/mtx"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/runtime"
)

// A Format is what the lines of a text file hold.
type Format string

const (
	// EdgeList has two ids on each line, and perhaps a weight. It is the default, but only
	// when it is asked for are further columns ignored.
	EdgeList Format = "edges"
	// Adjacency has an id on each line, followed by those that its edges lead to.
	Adjacency Format = "adjacency"
)

// Read returns the graph in a text or Matrix Market file, which is compressed if its name
// ends in .gz or .bz2. All ranks parse it, and none holds all of it.
//
// Entry (i,j) of a matrix is an edge from id i to id j, counting from 1, and a symmetric
// matrix is undirected.
//
// Collective: all ranks pass the same path and options. A failure to do with a file wraps
// the same [*arrayio.Error] on all.
func Read(t *runtime.Team, path string, options ...Option) (*Graph, error) {
	o := collective.Begin("graph.Read", (*team.Team)(t)).With("of %s", path)
	return create(o, fileOptions, options, func(g *Graph, s settings) {
		collective.Require(s.format == "" || s.format == EdgeList || s.format == Adjacency, "the format is %q; it must be %q or %q", s.format, EdgeList, Adjacency)
		r := &reader{g: g, settings: s, path: path, listed: allListed}
		if s.vertexFile != "" {
			r.withFile(s.vertexFile, func(in *teamfile.Input) { r.readVertices(in) })
		}
		r.withFile(path, func(in *teamfile.Input) { r.read(in) })
	})
}

type reader struct {
	settings
	g        *Graph
	path     string
	edges    Edges
	listed   int     // how many ids this rank has read from the vertex file, or allListed
	negative int     // the line of this rank's first negative weight
	weight   float64 // that weight
}

// withFile gives read one version of a file, and names that in an error. Collective.
func (r *reader) withFile(path string, read func(*teamfile.Input)) {
	collective.Check(inFile(path, teamfile.Read(r.g.team, path, read)))
}

// open returns a file's text and the layout of its lines. Collective.
func (r *reader) open(in *teamfile.Input, kind edgetext.Kind) (*teamfile.Text, *edgetext.Parser) {
	f := in.Text(kind.LongestLine())
	p := &edgetext.Parser{Kind: kind, Weights: !r.unweighted, Extra: r.format == EdgeList}
	err := f.Peek(func(number int, line []byte) error { return p.Begin(number, line) })
	in.Agree(fmt.Sprintf("lines of the form %+v", *p), err)
	return f, p
}

func (r *reader) readVertices(in *teamfile.Input) {
	f, p := r.open(in, edgetext.Vertices)
	collective.Require(!p.Matrix, "it is a Matrix Market file, not a list of vertices")
	collective.Check(f.Scan(func(number int, line []byte) error {
		return p.Parse(number, line, func(id int64) error { r.edges.AddVertex(id); return nil }, nil)
	}))
	r.listed = len(r.edges.ids)
}

func (r *reader) read(in *teamfile.Input) {
	kind := edgetext.Edges
	if r.format == Adjacency {
		kind = edgetext.Adjacency
	}
	f, p := r.open(in, kind)
	if p.Matrix {
		r.readMatrix(in)
		return
	}
	collective.Require(r.format != "" || !strings.Contains(strings.ToLower(filepath.Base(r.path))+".", ".mtx."),
		"the first line is not a %%%%MatrixMarket banner; if the file is a list of edges, give that as its format")
	vertex := func(id int64) error { r.edges.AddVertex(id); return nil }
	var at int
	edge := func(from, to int64, weight float64) error {
		r.edges.AddWeighted(from, to, weight)
		r.noteWeight(at, weight)
		return nil
	}
	collective.Check(f.Scan(func(number int, line []byte) error {
		at = number
		return p.Parse(number, line, vertex, edge)
	}))
	collective.Require(r.g.sum(len(r.edges.ids))[0] > 0, "it has no vertex or edge")
	r.shareNegative()
	r.edges.numbers = nil
	err := collective.Attempt(func() { r.g.assemble(&r.edges, r.settings, r.listed) })
	if unlisted := (*unlistedError)(nil); errors.As(err, &unlisted) {
		// Only now is a second pass worth its time, to find the line.
		vertex = func(id int64) error {
			if unlisted.ids[id] {
				return fmt.Errorf("vertex %d is not in %s", id, r.vertexFile)
			}
			return nil
		}
		collective.Check(f.Scan(func(number int, line []byte) error {
			return p.Parse(number, line, vertex, func(from, to int64, _ float64) error { return cmp.Or(vertex(from), vertex(to)) })
		}))
	}
	collective.Check(err)
}

func (r *reader) noteWeight(line int, weight float64) {
	if weight < 0 && r.negative == 0 {
		r.negative, r.weight = line, weight
	}
}

// shareNegative has the graph remember the line of the first negative weight. Collective.
func (r *reader) shareNegative() {
	var fault error
	if r.negative > 0 {
		fault = fmt.Errorf("the weight is %v", r.weight)
	}
	if line, err := teamfile.FirstFault(r.g.team, r.negative, fault); err != nil {
		r.g.negative = &arrayio.Error{Path: r.path, Line: line, Err: err}
	}
}

func (r *reader) readMatrix(in *teamfile.Input) {
	g := r.g
	collective.Require(r.vertexFile == "" && r.format != Adjacency, "it is a Matrix Market file, which gives its own format and vertices")
	f := collective.Must(mtx.Open(in))
	collective.Require(f.Rows == f.Cols && !f.Vector, "the matrix is %dx%d; that of a graph is square", f.Rows, f.Cols)
	collective.Require(f.Field != mtx.Complex || r.unweighted, "it is complex, and weights are real")
	r.undirected = r.undirected || f.Symmetry == mtx.Symmetric || f.Symmetry == mtx.Hermitian
	g.distribute(f.Rows, 0, r.settings) // refuses a false size before the work
	e := &r.edges
	collective.Check(f.Scan(func(row, col int) int { return int(hashIndex(row^col<<16) % uint32(g.ranks())) }, func(entry mtx.Entry) error {
		if entry.Mirror && f.Symmetry != mtx.Skew || entry.Value == 0 && !f.Coordinate {
			return nil
		}
		e.ends = append(e.ends, [2]uint32{uint32(entry.Row), uint32(entry.Col)})
		if weight := real(entry.Value); !r.unweighted && f.Field != mtx.Pattern {
			if !finite(weight) {
				return fmt.Errorf("the weight is %v; it must be finite", weight)
			}
			e.weights = append(e.weights, weight)
			r.noteWeight(entry.Line, weight)
		}
		return nil
	}))
	r.shareNegative()
	g.distribute(f.Rows, len(e.ends), r.settings)
	g.numberFrom(1)
	g.storeEdges(source{len(e.ends), func(k int) (from, to int, weight float64) {
		return int(e.ends[k][0]), int(e.ends[k][1]), e.weight(k)
	}, func(index int) int64 { return int64(index) + 1 }}, r.settings)
}
