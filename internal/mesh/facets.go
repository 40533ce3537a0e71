package mesh

import (
	"cmp"
	"slices"
)

// A Topology says how the cells are joined by their facets.
type Topology struct {
	// Bodies labels each cell with its body: a set of cells that are joined by whole facets.
	// It is empty if there is one body.
	Bodies []int32
	// Boundary has the facets that belong to one cell and are joined to no other, whatever the
	// groups say. They face outward, and their blocks have no tags or groups.
	Boundary []Block
	// Nonconforming counts the triangles that cover half a quadrilateral, where tetrahedra meet hexahedra.
	Nonconforming int
}

// An Overlap is two cells that lie on the same side of their common facet, so that one is
// folded over the other.
type Overlap struct {
	Cells [2]int
	Node  int32 // of the facet
}

// Boundary returns that of [Topology], as if all cells were positively oriented. A closed surface has none.
func (m *Mesh) Boundary() []Block {
	t, _ := m.MatchFacets(make([]bool, m.NumCells()))
	return t.Boundary
}

// MatchFacets pairs the facets of the cells, given which cells are negatively oriented. It also
// returns the first overlap, if there is any.
func (m *Mesh) MatchFacets(reversed []bool) (t Topology, overlap *Overlap) {
	var unpaired [len(kinds)][]int32 // the nodes of such facets, by their kind
	bodies := NewDisjointSets(m.NumCells())
	// Only facets with the same lowest node are compared, which keeps the work local and nearly linear.
	byLowestNode := m.cellFacets(reversed)
	for node := range int32(m.NumNodes()) {
		facets := byLowestNode.At(int(node))
		slices.SortFunc(facets, compareCellFacets)
		for i, f := range facets {
			switch {
			case i > 0 && facets[i-1].otherNodes == f.otherNodes:
				twin := facets[i-1]
				if twin.inward() == f.inward() && overlap == nil {
					overlap = &Overlap{Cells: [2]int{int(twin.cell()), int(f.cell())}, Node: node}
				}
				bodies.Union(twin.cell(), f.cell())
			case i+1 == len(facets) || facets[i+1].otherNodes != f.otherNodes:
				key := FacetKey{node, f.otherNodes[0], f.otherNodes[1], f.otherNodes[2]}
				kind := key.kind()
				nodes := key[:kind.Nodes()]
				if f.inward() {
					slices.Reverse(nodes)
				}
				unpaired[kind] = append(unpaired[kind], nodes...)
			}
		}
	}
	if labels, count := bodies.Labels(); count > 1 {
		t.Bodies = labels
	}
	triangles := len(unpaired[Triangle]) / 3
	unpaired[Triangle], unpaired[Quadrilateral] = dropNonconforming(unpaired[Triangle], unpaired[Quadrilateral])
	t.Nonconforming = triangles - len(unpaired[Triangle])/3
	for kind, nodes := range unpaired {
		if len(nodes) > 0 {
			t.Boundary = append(t.Boundary, Block{Kind: Kind(kind), Nodes: nodes})
		}
	}
	return t, overlap
}

// A FacetKey is a facet's nodes, lowest first, in an order that is the same from both sides.
// It is padded with -1.
type FacetKey [4]int32

// KeyOf returns the key of a facet, and whether the key's order faces the other way.
func KeyOf(nodes []int32) (key FacetKey, flipped bool) {
	n := len(nodes)
	if n == 2 {
		return FacetKey{min(nodes[0], nodes[1]), max(nodes[0], nodes[1]), -1, -1}, nodes[0] > nodes[1]
	}
	next := 0
	for i, node := range nodes {
		if node < nodes[next] {
			next = i
		}
	}
	key[3] = -1
	for i := range n {
		key[i] = nodes[next]
		if next++; next == n {
			next = 0
		}
	}
	flipped = key[1] > key[n-1]
	if flipped {
		key[1], key[n-1] = key[n-1], key[1]
	}
	return key, flipped
}

func (k FacetKey) kind() Kind {
	switch {
	case k[2] < 0:
		return Line
	case k[3] < 0:
		return Triangle
	}
	return Quadrilateral
}

// A cellFacet is a facet as one of its cells has it. It is packed, since there are several for each cell.
type cellFacet struct {
	otherNodes  [3]int32 // its key, without the lowest node
	cellAndSide int32    // twice the cell's number, plus 1 if the key faces into the cell
}

func (f cellFacet) cell() int32  { return f.cellAndSide / 2 }
func (f cellFacet) inward() bool { return f.cellAndSide%2 == 1 }

func compareCellFacets(a, b cellFacet) int {
	for i := range a.otherNodes {
		if a.otherNodes[i] != b.otherNodes[i] {
			return int(a.otherNodes[i] - b.otherNodes[i])
		}
	}
	return cmp.Compare(a.cellAndSide&1, b.cellAndSide&1)
}

// cellFacets returns every facet of every cell, by its lowest node.
func (m *Mesh) cellFacets(reversed []bool) Buckets[cellFacet] {
	return BucketSort(m.NumNodes(), func(put func(int32, cellFacet)) {
		var nodes [4]int32
		number := int32(0)
		for _, b := range m.Cells() {
			for cell := range slices.Chunk(b.Nodes, b.Kind.Nodes()) {
				for _, corners := range b.Kind.Facets() {
					for i, corner := range corners {
						nodes[i] = cell[corner]
					}
					key, flipped := KeyOf(nodes[:len(corners)])
					f := cellFacet{otherNodes: [3]int32(key[1:]), cellAndSide: 2 * number}
					if flipped != reversed[number] {
						f.cellAndSide++
					}
					put(key[0], f)
				}
				number++
			}
		}
	})
}

// dropNonconforming takes the nodes of unpaired facets, and removes each quadrilateral that two
// of the triangles cover, and those two.
func dropNonconforming(triangles, quadrilaterals []int32) (_, _ []int32) {
	if len(triangles) == 0 || len(quadrilaterals) == 0 {
		return triangles, quadrilaterals
	}
	unpaired := map[FacetKey]bool{}
	for triangle := range slices.Chunk(triangles, 3) {
		key, _ := KeyOf(triangle)
		unpaired[key] = true
	}
	quadrilaterals = deleteFacets(quadrilaterals, Quadrilateral, func(quad []int32) bool {
		for diagonal := range 2 {
			one, _ := KeyOf([]int32{quad[diagonal], quad[diagonal+1], quad[diagonal+2]})
			other, _ := KeyOf([]int32{quad[diagonal+2], quad[(diagonal+3)%4], quad[diagonal]})
			if unpaired[one] && unpaired[other] {
				unpaired[one], unpaired[other] = false, false
				return true
			}
		}
		return false
	})
	triangles = deleteFacets(triangles, Triangle, func(triangle []int32) bool {
		key, _ := KeyOf(triangle)
		return !unpaired[key]
	})
	return triangles, quadrilaterals
}

// deleteFacets is [slices.DeleteFunc] for the nodes of facets of one kind.
func deleteFacets(nodes []int32, kind Kind, remove func(facet []int32) bool) []int32 {
	kept := nodes[:0]
	for facet := range slices.Chunk(nodes, kind.Nodes()) {
		if !remove(facet) {
			kept = append(kept, facet...)
		}
	}
	return kept
}
