package mesh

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
