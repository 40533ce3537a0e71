package fem

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/mpi"
)

// A survey is what matching the cells' facets tells.
type survey struct {
	// bodies numbers, for each cell, the set that is joined by facets and so is rigid.
	// It is empty if there is one set.
	bodies []int32
	// outside has the nodes of the facets that belong to one cell, facing outward, for each of facetKinds.
	outside [3][]int32
	// halves counts the triangles that lie against half a quadrilateral, where tetrahedra meet hexahedra.
	halves int
}

var facetKinds = [3]mesh.Kind{mesh.Line, mesh.Triangle, mesh.Quadrilateral}

// orientations says which cells are reversed, or stops at the first unfit one. Collective.
func (m *Mesh) orientations() []bool {
	var mine []bool
	var err error
	for c := range m.myCells() {
		reversed, fault := c.Reversed()
		if fault != nil {
			err = fmt.Errorf("%s: %s, near %s, %w; mend the mesh there", m.whole.Name, m.nameCell(c.number), m.namePlace(m.inSpace(c.Position(&c.Centre))), fault)
			break
		}
		mine = append(mine, reversed)
	}
	settle(m.team, err)
	all, _, err := mpi.Allgatherv(m.team.Comm(), mine)
	collective.Check(err)
	return all
}

// A facetKey is a facet's nodes in an order that is the same from both sides, and then -1s.
type facetKey [4]int32

// keyOf also reports whether that order faces the other way than the nodes' own.
func keyOf(nodes []int32) (key facetKey, turned bool) {
	n, first := len(nodes), 0
	if n == 2 {
		return facetKey{min(nodes[0], nodes[1]), max(nodes[0], nodes[1]), -1, -1}, nodes[0] > nodes[1]
	}
	for i, node := range nodes {
		if node < nodes[first] {
			first = i
		}
	}
	key[3] = -1
	copy(key[copy(key[:], nodes[first:]):], nodes[:first])
	if turned = key[1] > key[n-1]; turned {
		key[1], key[n-1] = key[n-1], key[1]
	}
	return key, turned
}

func (k *facetKey) nodes() []int32 {
	if n := slices.Index(k[:], -1); n >= 0 {
		return k[:n]
	}
	return k[:]
}

// A side is a cell's facet, filed under its lowest node.
type side struct {
	others [3]int32
	cell   uint32 // twice its number, plus 1 if the key faces into it
}

// sides returns every cell's facets, and where those of each node end.
func (m *Mesh) sides(reversed []bool) (sides []side, ends []int) {
	each := func(visit func(c *cell, nodes []int32)) {
		var nodes [4]int32
		for c := range m.allCells() {
			for _, corners := range c.Facets {
				for i, a := range corners {
					nodes[i] = c.nodes[a]
				}
				visit(c, nodes[:len(corners)])
			}
		}
	}
	next := make([]int, m.Nodes()+1)
	each(func(_ *cell, nodes []int32) { next[slices.Min(nodes)+1]++ })
	for i := range m.Nodes() {
		next[i+1] += next[i]
	}
	sides = make([]side, next[m.Nodes()])
	each(func(c *cell, nodes []int32) {
		key, turned := keyOf(nodes)
		s := side{[3]int32(key[1:]), 2 * uint32(c.number)}
		if turned != reversed[c.number] {
			s.cell++
		}
		sides[next[key[0]]] = s
		next[key[0]]++
	})
	return sides, next[:m.Nodes()]
}

func compareSides(a, b side) int {
	for i := range a.others {
		if a.others[i] != b.others[i] {
			return int(a.others[i] - b.others[i])
		}
	}
	return cmp.Compare(a.cell&1, b.cell&1)
}

// match pairs the facets. Since cells may have either orientation, one that is folded over
// its neighbour shows only here, by lying on the same side of their common facet.
func (m *Mesh) match(reversed []bool) (s survey, err error) {
	sides, ends := m.sides(reversed)
	joined, start := newSets(m.Cells()), 0
	for node, end := range ends {
		filed := sides[start:end]
		slices.SortFunc(filed, compareSides)
		for i, f := range filed {
			switch {
			case i > 0 && filed[i-1].others == f.others:
				other := filed[i-1].cell
				if other&1 == f.cell&1 {
					return s, fmt.Errorf("%s: %s and %s overlap next to %s, so the mesh is tangled; mend it there",
						m.whole.Name, m.nameCell(int(other/2)), m.nameCell(int(f.cell/2)), m.nameNode(int32(node)))
				}
				joined.join(int32(other/2), int32(f.cell/2))
			case i+1 == len(filed) || filed[i+1].others != f.others:
				key := facetKey{int32(node), f.others[0], f.others[1], f.others[2]}
				nodes := key.nodes()
				if f.cell&1 == 1 {
					slices.Reverse(nodes)
				}
				s.outside[len(nodes)-2] = append(s.outside[len(nodes)-2], nodes...)
			}
		}
		start = end
	}
	if labels, n := joined.labels(); n > 1 {
		s.bodies = labels
	}
	return s, nil
}

// boundary returns the true boundary as blocks without tags.
func (s *survey) boundary() (blocks []mesh.Block) {
	for i, nodes := range s.outside {
		if len(nodes) > 0 {
			blocks = append(blocks, mesh.Block{Kind: facetKinds[i], Nodes: nodes})
		}
	}
	return blocks
}

// closeHalves takes each quadrilateral that two triangles cover out of the boundary, and them too.
func (s *survey) closeHalves() {
	if len(s.outside[1]) == 0 || len(s.outside[2]) == 0 {
		return
	}
	open := map[facetKey]bool{}
	for triangle := range slices.Chunk(s.outside[1], 3) {
		key, _ := keyOf(triangle)
		open[key] = true
	}
	s.outside[2] = deleteFacets(s.outside[2], 4, func(quad []int32) bool {
		for diagonal := range 2 {
			one, _ := keyOf([]int32{quad[diagonal], quad[diagonal+1], quad[diagonal+2]})
			other, _ := keyOf([]int32{quad[diagonal+2], quad[(diagonal+3)%4], quad[diagonal]})
			if open[one] && open[other] {
				open[one], open[other], s.halves = false, false, s.halves+2
				return true
			}
		}
		return false
	})
	s.outside[1] = deleteFacets(s.outside[1], 3, func(triangle []int32) bool {
		key, _ := keyOf(triangle)
		return !open[key]
	})
}

// deleteFacets is [slices.DeleteFunc] for facets of so many nodes.
func deleteFacets(nodes []int32, corners int, remove func(facet []int32) bool) []int32 {
	kept := nodes[:0]
	for facet := range slices.Chunk(nodes, corners) {
		if !remove(facet) {
			kept = append(kept, facet...)
		}
	}
	return kept
}

// sets is a forest of disjoint sets, in which no parent is above its child.
type sets []int32

func newSets(n int) sets {
	s := make(sets, n)
	for i := range s {
		s[i] = int32(i)
	}
	return s
}

func (s sets) root(i int32) int32 {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

func (s sets) join(i, j int32) {
	i, j = s.root(i), s.root(j)
	s[max(i, j)] = min(i, j)
}

// labels numbers the sets by their first members, and uses up s.
func (s sets) labels() (labels []int32, n int) {
	for i, parent := range s {
		if int(parent) == i {
			s[i] = int32(n)
			n++
		} else {
			s[i] = s[parent]
		}
	}
	return s, n
}
