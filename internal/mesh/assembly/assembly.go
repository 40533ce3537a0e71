// Package assembly builds rows of a finite element system from element kernels. An equation is a
// [Kernel]; the one loop over elements, [Assemble], knows nothing of any equation.
//
// It is serial and free of MPI. In a job, each rank assembles the rows of its own nodes from all
// elements that touch them. Cells on a cut are thus integrated twice, but nothing is sent, and
// each sum has the same order on any number of ranks.
package assembly

import (
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/domain"
	"github.com/trine-hpc/trine/internal/mesh/element"
)

// A Kernel integrates over one placed element, and sets all of out: the element's matrix, row by
// row, or its vector. With n components at a node, component i of node a has the index a·n + i.
// A kernel may keep work space, so it serves one assembly at a time.
type Kernel func(out []float64, e *element.Element) error

// A Term is an integral over one block of elements. It has a kernel for the matrix, for the
// right-hand side, or for both. Only cells can have the first.
type Term struct {
	Name           string // for messages
	Block          mesh.Block
	Matrix, Vector Kernel
}

// A Form is the weak form of a problem: the sum of its terms.
type Form struct {
	Components int // degrees of freedom at a node
	Terms      []Term
}

// Elements returns how many elements an assembly visits.
func (f Form) Elements() (n int) {
	for _, t := range f.Terms {
		n += t.Block.Len()
	}
	return n
}

// Rows are the rows of some nodes, before any Dirichlet condition is applied.
type Rows struct {
	RHS []float64 // for each component of each of the nodes

	components int
	nodes      []int32
	rowOf      []int32    // each mesh node's index in nodes, or -1
	pattern    mesh.Graph // a row for each of nodes
	blocks     []float64  // components² values for each entry of pattern, row by row
}

// Assemble returns the rows of some ascending nodes. Now and then it tells progress how many
// elements it has visited, and it stops if that returns an error.
func Assemble(d *domain.Domain, f Form, nodes []int32, progress func(visited int) error) (*Rows, error) {
	n := f.Components
	r := &Rows{RHS: make([]float64, n*len(nodes)), components: n, nodes: nodes, rowOf: slices.Repeat([]int32{-1}, d.NumNodes())}
	for row, node := range nodes {
		r.rowOf[node] = int32(row)
	}
	r.pattern = d.Sparsity(r.rowOf, len(nodes))
	r.blocks = make([]float64, n*n*len(r.pattern.Adjacent))
	hasRow := func(node int32) bool { return r.rowOf[node] >= 0 }

	visited := 0
	for _, t := range f.Terms {
		e := &element.Element{Reference: element.Of(t.Block.Kind)}
		order := n * e.NumNodes
		matrix, vector := make([]float64, order*order), make([]float64, order)
		for i := range t.Block.Len() {
			if visited%4096 == 0 {
				if err := progress(visited); err != nil {
					return nil, err
				}
			}
			visited++
			nodes := t.Block.Element(i)
			if !slices.ContainsFunc(nodes, hasRow) {
				continue
			}
			e.Place(d.Local, nodes)
			if t.Matrix != nil {
				if err := t.Matrix(matrix, e); err != nil {
					return nil, err
				}
				r.addMatrix(nodes, matrix)
			}
			if t.Vector != nil {
				if err := t.Vector(vector, e); err != nil {
					return nil, err
				}
				if slices.ContainsFunc(vector, notFinite) {
					return nil, fmt.Errorf("%s is NaN or infinite near %s", t.Name, d.NameCentre(e))
				}
				r.addVector(nodes, vector)
			}
		}
	}
	return r, nil
}

// Entries returns how many the rows have.
func (r *Rows) Entries() int { return len(r.blocks) }

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

func (r *Rows) addMatrix(nodes []int32, matrix []float64) {
	n := r.components
	order := n * len(nodes)
	for a, node := range nodes {
		row := int(r.rowOf[node])
		if row < 0 {
			continue
		}
		neighbours, blocks := r.pattern.Neighbours(row), r.blocks[n*n*r.pattern.Start[row]:]
		for b, other := range nodes {
			entry := indexOf(neighbours, other)
			for i := range n {
				sums := blocks[(entry*n+i)*n:][:n]
				for j, value := range matrix[(a*n+i)*order+b*n:][:n] {
					sums[j] += value
				}
			}
		}
	}
}

// indexOf finds a node that is in an ascending list. It is a binary search with a mask in place of
// the branch, whose mispredictions would be a large part of an assembly's time.
func indexOf(nodes []int32, node int32) (index int) {
	for length := len(nodes); length > 1; length -= length / 2 {
		half := length / 2
		onesIfBelow := int(node-nodes[index+half]) >> 63
		index += half &^ onesIfBelow
	}
	return index
}

func (r *Rows) addVector(nodes []int32, vector []float64) {
	n := r.components
	for a, node := range nodes {
		if row := int(r.rowOf[node]); row >= 0 {
			for i, value := range vector[a*n:][:n] {
				r.RHS[row*n+i] += value
			}
		}
	}
}
