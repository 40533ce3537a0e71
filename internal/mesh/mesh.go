// Package mesh holds unstructured meshes of first-order elements: it reads Gmsh's
// files, builds squares and cubes, finds boundaries and neighbours, and divides the
// nodes among ranks. All of it is serial, deterministic and free of MPI. So are the packages
// below this one: element has shape functions, domain checks a mesh for use in a problem, assembly
// builds the problem's matrix, contact finds unjoined parts, and vtu and plot write fields.
package mesh

// The most nodes, and the most elements, in a mesh. The facets of that many cells
// can still be counted in 32 bits.
const maxItems = 1 << 27

// A Mesh is nodes and the elements that join them. Nodes are indexed from 0 in the
// order of their tags. Its cells are the elements of dimension Dim; the others only
// mark places for boundary conditions and loads. Every node belongs to a cell, and no
// element appears twice. Cells keep the orientation that the file gave them, which
// may be negative.
type Mesh struct {
	Name     string    // the path or the built-in name, for messages
	Dim      int       // the highest dimension of an element: 2 or 3
	Coords   []float64 // x, y and z of each node in turn, also when Dim is 2
	NodeTags []int64   // the file's number for each node, ascending
	Blocks   []Block   // by falling dimension, so cells come first; none is empty
	Groups   []Group   // by dimension, then number
	Unused   int       // nodes of the file that no cell uses, which were left out

	Structured bool        // it was built from a [Grid], and not read
	Periodic   bool        // the file ties sides to each other, which the mesh does not
	LooseFaces []LooseFace // surface elements that were left out of a solid, because they use a node of no cell
}

// A LooseFace is what is kept of a surface element that was left out.
type LooseFace struct {
	Tag    int64
	Centre [3]float64
}

// A Block is the elements that have one kind and belong to the same groups.
type Block struct {
	Kind   Kind
	Nodes  []int32 // Kind.Nodes() node indices for each element in turn, in Gmsh's order
	Tags   []int64 // the file's number for each element
	Groups []int   // ascending indices into Mesh.Groups; may be empty
}

// A Group is one of Gmsh's physical groups. Its number, and even its name, may be
// used again in another dimension.
type Group struct {
	Dim    int
	Number int
	Name   string // empty if the file gives none
	// Detached counts the group's elements that were left out because they use a node
	// of no cell, such as a point that was not embedded in its surface. A condition
	// set on such a group would be applied only in part.
	Detached int
}

// A Field is values to be written with a mesh: Components of them for each node in
// turn, or for each cell in the order of [Mesh.Cells].
type Field struct {
	Name       string
	Components int
	Values     []float64
}

// Len returns the number of elements.
func (b Block) Len() int { return len(b.Nodes) / b.Kind.Nodes() }

// Element returns the nodes of element i, without copying them.
func (b Block) Element(i int) []int32 {
	n := b.Kind.Nodes()
	return b.Nodes[i*n : (i+1)*n : (i+1)*n]
}

// Bytes returns the memory that the nodes and elements take.
func (m *Mesh) Bytes() float64 {
	bytes := 32 * m.NumNodes()
	for _, b := range m.Blocks {
		bytes += 4*len(b.Nodes) + 8*len(b.Tags)
	}
	return float64(bytes)
}

// NumNodes returns the number of nodes.
func (m *Mesh) NumNodes() int { return len(m.Coords) / 3 }

// Node returns the coordinates of node i.
func (m *Mesh) Node(i int32) [3]float64 { return [3]float64(m.Coords[3*int(i):]) }

// Cells returns the blocks of dimension Dim.
func (m *Mesh) Cells() []Block {
	n := 0
	for n < len(m.Blocks) && m.Blocks[n].Kind.Dim() == m.Dim {
		n++
	}
	return m.Blocks[:n:n]
}

// NumCells returns the number of elements of dimension Dim.
func (m *Mesh) NumCells() int {
	n := 0
	for _, b := range m.Cells() {
		n += b.Len()
	}
	return n
}

// A Size is enough of a mesh to estimate its memory, and is known before a built-in one is built.
type Size struct{ Dim, Nodes, Cells int }

// Size returns that of the mesh.
func (m *Mesh) Size() Size { return Size{m.Dim, m.NumNodes(), m.NumCells()} }

// A large solid has about one hexahedron for each node, or six tetrahedra. In a plane,
// Euler's formula gives the numbers of triangles and quadrilaterals.
func (s Size) tetrahedral() bool { return s.Cells > 2*s.Nodes }

// Bytes returns an estimate of [Mesh.Bytes].
func (s Size) Bytes() float64 {
	nodes, cells := float64(s.Nodes), float64(s.Cells)
	corners := 8 * cells
	if s.Dim == 2 {
		corners = 2 * (cells + nodes)
	} else if s.tetrahedral() {
		corners = 4 * cells
	}
	return 32*nodes + 8*cells + 4*corners
}

// Couplings returns about how many ordered pairs of nodes share a cell, each node with itself included.
func (s Size) Couplings() float64 {
	nodes, cells := float64(s.Nodes), float64(s.Cells)
	switch {
	case s.Dim == 2:
		return max(11*nodes-2*cells, nodes)
	case s.tetrahedral():
		return 3*nodes + 2*cells
	}
	return 9*nodes + 18*cells
}
