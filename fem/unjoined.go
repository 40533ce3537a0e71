package fem

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/mesh/contact"
)

// KeepApart says that whatever shares no nodes in the mesh is meant to be apart: the faces of a
// crack, parts that touch or overlap, sides that the file calls periodic, and surfaces away from
// a solid's cells. Without it, such a mesh is refused.
var KeepApart = Condition{kind: keepApartKind}

const keepApartFlag = "pass --keep-apart (in Go, fem.KeepApart)"

// checkJoined refuses a mesh whose parts look as if they should be joined, but are not. Not collective.
func (m *Mesh) checkJoined() error {
	whole := m.whole
	switch {
	case whole.Structured:
		return nil
	case whole.Periodic:
		return fmt.Errorf("%s has a $Periodic section, but periodic boundaries are not supported; if the sides need only "+
			"matching meshes, and are to be ordinary boundaries, %s, or remove Periodic from the geometry", whole.Name, keepApartFlag)
	}
	if loose := contact.Outside(whole); len(loose) > 0 {
		return fmt.Errorf("%s has %s away from its solid cells, such as element %d, and shells are not supported; mesh the volume that "+
			"they bound and put it in a physical group, or delete the surface; to leave them out, %s",
			whole.Name, human.Count(len(loose), "surface element", "surface elements"), loose[0].Tag, keepApartFlag)
	}
	c, found := contact.OnBoundary(whole, m.topology.Boundary)
	if !found {
		c, found = contact.Enclosed(whole, m.topology.Bodies)
	}
	if !found {
		return nil
	}
	entity := "Volume"
	if m.Dim() == 2 {
		entity = "Surface"
	}
	return fmt.Errorf("%s: %s; to join them, put BooleanFragments{%s{:}; Delete;}{} before the physical groups, and choose their members anew, "+
		"since it splits and renumbers parts; or if the nodes coincide, use Gmsh's Coherence Mesh; to leave a crack or a narrow gap there, %s",
		whole.Name, m.describeContact(c), entity, keepApartFlag)
}

func (m *Mesh) describeContact(c contact.Contact) string {
	piece, pieces := m.whole.Components()
	place, a, b := m.whole.NamePoint(m.whole.ToFile(c.At)), c.Sides[0], c.Sides[1]
	if piece[a[0]] > piece[b[0]] {
		a, b = b, a
	}
	if piece[a[0]] == piece[b[0]] {
		return fmt.Sprintf("the mesh has a seam near %s, where %s and %s touch or overlap but are not joined", place, m.nameCellOf(a), m.nameCellOf(b))
	}
	which := "its 2 pieces"
	if pieces > 2 {
		which = fmt.Sprintf("2 of its %d pieces", pieces)
	}
	return fmt.Sprintf("%s touch or overlap near %s but are not joined: one %s, with %s, and one %s, with %s",
		which, place, m.nameExtent(piece, a[0]), m.nameCellOf(a), m.nameExtent(piece, b[0]), m.nameCellOf(b))
}

// nameCellOf names the first cell that has all these nodes, and its groups.
func (m *Mesh) nameCellOf(nodes []int32) (name string) {
	for c := range m.whole.AllCells() {
		if !slices.ContainsFunc(nodes, func(node int32) bool { return !slices.Contains(c.Nodes, node) }) {
			if groups := m.whole.Blocks[c.Block].Groups; len(groups) > 0 {
				name = " of " + m.nameGroups(groups, " and ")
			}
			return m.whole.NameCell(c.Number) + name
		}
	}
	return ""
}

// nameExtent describes the bounding box of the connected component that has a node.
func (m *Mesh) nameExtent(piece []int32, node int32) string {
	b := contact.BoxOf(m.whole.Node(node))
	for other, label := range piece {
		if label == piece[node] {
			b = b.Union(contact.BoxOf(m.whole.Node(int32(other))))
		}
	}
	return fmt.Sprintf("from %s to %s", m.whole.NamePoint(b.Low), m.whole.NamePoint(b.High))
}
