package mesh

import "slices"

// Boundary returns the facets that belong to exactly one cell, whatever the groups
// say: a block for each kind, with no groups and with the tags of the cells. A facet
// faces outward if its cell is positively oriented. A closed surface has none.
func (m *Mesh) Boundary() []Block {
	cells := m.Cells()
	blocks := make([]Block, len(kinds))
	for set := range matches(cells, m.NumNodes(), Kind.facets) {
		if len(set) > 1 {
			continue
		}
		p := set[0]
		from, kind := cells[p.block], kinds[cells[p.block].Kind].facet
		to := &blocks[kind]
		to.Kind, to.Tags = kind, append(to.Tags, from.Tags[p.element])
		for _, k := range from.Kind.facets()[p.which] {
			to.Nodes = append(to.Nodes, from.Element(int(p.element))[k])
		}
	}
	return slices.DeleteFunc(blocks, func(b Block) bool { return b.Nodes == nil })
}

// BoundaryNodes returns the nodes of [Mesh.Boundary], ascending.
func (m *Mesh) BoundaryNodes() []int32 { return nodesIn(m.Boundary(), m.NumNodes()) }

// A Graph lists each node's neighbours in compressed rows, each ascending.
type Graph struct {
	Start    []int // one more than there are nodes
	Adjacent []int32
}

// Len returns the number of nodes.
func (g Graph) Len() int { return len(g.Start) - 1 }

// Neighbours returns row i, without copying it.
func (g Graph) Neighbours(i int) []int32 { return g.Adjacent[g.Start[i]:g.Start[i+1]:g.Start[i+1]] }

// Graph joins the nodes that share a cell. It is the pattern of a scalar stiffness
// matrix without its diagonal.
func (m *Mesh) Graph() Graph {
	type cell struct{ block, element int32 }
	cells, n := m.Cells(), m.NumNodes()
	around := sortInto(n, func(yield func(int32, cell) bool) {
		for i, b := range cells {
			for e := range b.Len() {
				for _, node := range b.Element(e) {
					if !yield(node, cell{int32(i), int32(e)}) {
						return
					}
				}
			}
		}
	})
	g := Graph{Start: make([]int, n+1)}
	seenBy := make([]int32, n) // the latest row that holds the node, from 1
	for i := range n {
		row := int32(i + 1)
		seenBy[i] = row
		for _, c := range around.at(i) {
			for _, node := range cells[c.block].Element(int(c.element)) {
				if seenBy[node] != row {
					seenBy[node], g.Adjacent = row, append(g.Adjacent, node)
				}
			}
		}
		g.Start[i+1] = len(g.Adjacent)
		slices.Sort(g.Neighbours(i))
	}
	return g
}

// Components labels each node with its connected piece of the mesh. Pieces are
// numbered from 0 by their first nodes; one shared node is enough to join two cells.
func (m *Mesh) Components() (label []int32, count int) {
	parent := make([]int32, m.NumNodes()) // never above the node itself
	for i := range parent {
		parent[i] = int32(i)
	}
	root := func(i int32) int32 {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	for _, b := range m.Cells() {
		for e := range b.Len() {
			element := b.Element(e)
			for _, node := range element[1:] {
				p, q := root(element[0]), root(node)
				parent[max(p, q)] = min(p, q)
			}
		}
	}
	label = make([]int32, len(parent))
	for i, p := range parent {
		if int(p) == i {
			label[i] = int32(count)
			count++
		} else {
			label[i] = label[p]
		}
	}
	return label, count
}
