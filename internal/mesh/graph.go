package mesh

import (
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/mesh/metis"
)

// A Graph lists each node's neighbours in compressed rows, each ascending.
type Graph struct {
	Start    []int // one more than there are rows
	Adjacent []int32
}

// Len returns the number of rows.
func (g Graph) Len() int { return len(g.Start) - 1 }

// Neighbours returns row i, without copying it.
func (g Graph) Neighbours(i int) []int32 { return g.Adjacent[g.Start[i]:g.Start[i+1]:g.Start[i+1]] }

// Sparsity returns some rows of the pattern of a scalar stiffness matrix: the nodes that share a
// cell with the row's node, and that node itself. rowOf has each node's row, or -1 if it has none.
func (m *Mesh) Sparsity(rowOf []int32, rows int) Graph {
	type cell struct{ block, element int32 }
	cells := m.Cells()
	cellsOfRow := BucketSort(rows, func(put func(int32, cell)) {
		for i, b := range cells {
			for e := range b.Len() {
				for _, node := range b.Element(e) {
					if row := rowOf[node]; row >= 0 {
						put(row, cell{int32(i), int32(e)})
					}
				}
			}
		}
	})
	g := Graph{Start: make([]int, rows+1)}
	lastRow := slices.Repeat([]int32{-1}, m.NumNodes()) // that has listed each node
	for row := range rows {
		for _, c := range cellsOfRow.At(row) {
			for _, node := range cells[c.block].Element(int(c.element)) {
				if lastRow[node] != int32(row) {
					lastRow[node] = int32(row)
					g.Adjacent = append(g.Adjacent, node)
				}
			}
		}
		g.Start[row+1] = len(g.Adjacent)
		slices.Sort(g.Neighbours(row))
	}
	return g
}

// Graph joins the nodes that share a cell. It is the whole [Mesh.Sparsity] without its diagonal.
func (m *Mesh) Graph() Graph {
	pattern := m.Sparsity(index.UpTo[int32](m.NumNodes()), m.NumNodes())
	g := Graph{Start: make([]int, len(pattern.Start)), Adjacent: pattern.Adjacent[:0]}
	for node := range pattern.Len() {
		for _, other := range pattern.Neighbours(node) {
			if int(other) != node {
				g.Adjacent = append(g.Adjacent, other)
			}
		}
		g.Start[node+1] = len(g.Adjacent)
	}
	return g
}

// Components labels each node with its connected component of the mesh. They are
// numbered from 0 by their first nodes; one shared node is enough to join two cells.
func (m *Mesh) Components() (label []int32, count int) {
	sets := NewDisjointSets(m.NumNodes())
	for _, b := range m.Cells() {
		for e := range b.Len() {
			sets.Union(b.Element(e)...)
		}
	}
	return sets.Labels()
}

// DisjointSets is a union-find forest: each member's parent, which is never above the member.
type DisjointSets []int32

// NewDisjointSets returns n sets of one member each.
func NewDisjointSets(n int) DisjointSets { return index.UpTo[int32](n) }

// Find returns the least member of i's set.
func (s DisjointSets) Find(i int32) int32 {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

// Union merges the sets of some members.
func (s DisjointSets) Union(members ...int32) {
	for _, member := range members[1:] {
		i, j := s.Find(members[0]), s.Find(member)
		s[max(i, j)] = min(i, j)
	}
}

// Labels numbers the sets in the order of their least members. It overwrites s.
func (s DisjointSets) Labels() (label []int32, count int) {
	for i, parent := range s {
		if int(parent) == i {
			s[i] = int32(count)
			count++
		} else {
			s[i] = s[parent]
		}
	}
	return s, count
}

// With fewer nodes than this for each part, METIS leaves parts empty and may print
// complaints on standard output.
const minPartNodes = 16

// Partition returns each node's owner in [0, parts), with about as many nodes in each
// part and few edges between parts. A part is empty only if there are more parts than
// nodes. The result is the same in every run with the same build of METIS, which is
// loaded on first use and is not needed for one part.
func Partition(m *Mesh, parts int) ([]int32, error) {
	if parts == 1 {
		return make([]int32, m.NumNodes()), nil
	}
	return m.Graph().Partition(parts)
}

// Partition is [Partition] for a graph that is already built.
func (g Graph) Partition(parts int) ([]int32, error) {
	if parts < 1 || parts > math.MaxInt32 {
		return nil, fmt.Errorf("a mesh cannot be divided into %d parts", parts)
	}
	n := g.Len()
	owner, metisParts := make([]int32, n), 1
	if parts < n {
		metisParts = max(min(parts, n/minPartNodes), 1)
	}
	if metisParts > 1 {
		var err error
		if owner, err = metis.Partition(g.Start, g.Adjacent, metisParts); err != nil {
			return nil, err
		}
	}
	members := Members(metisParts, owner)
	distinctStarts := slices.Compact(members.start[:metisParts+1]) // an empty part repeats a start
	if metisParts == parts && len(distinctStarts) == parts+1 {
		return owner, nil
	}
	// Nodes listed part by part are near their neighbours in the list, so even slices of the list make good parts.
	for i, node := range members.items {
		owner[node] = int32(i * min(parts, n) / n)
	}
	return owner, nil
}
