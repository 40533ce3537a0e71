package fem

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/mesh/contact"
)

// KeepApart says that whatever shares no nodes in the mesh is meant to be apart: the lips of a
// crack, parts that touch or overlap, sides that the file calls periodic, and surfaces away from
// a solid's cells. Without it, such a mesh is refused.
var KeepApart = Condition{role: keptApart}

const keepApartFlag = "pass --keep-apart (in Go, fem.KeepApart)"

// checkJoined refuses a mesh that may be meant to join what it does not. Not collective.
func (m *Mesh) checkJoined() error {
	whole := m.whole
	switch {
	case whole.Regular:
		return nil
	case whole.Periodic:
		return fmt.Errorf("%s has a $Periodic section, but periodic boundaries are not supported; if the sides need only "+
			"matching meshes, and are to be ordinary boundaries, %s, or remove Periodic from the geometry", whole.Name, keepApartFlag)
	}
	if loose := contact.Outside(whole.Coords, whole.Cells(), whole.LooseFaces); len(loose) > 0 {
		return fmt.Errorf("%s has %s away from its solid cells, such as element %d, and shells are not supported; mesh the volume that "+
			"they bound and put it in a physical group, or delete the surface; to leave them out, %s",
			whole.Name, human.Count(len(loose), "surface element", "surface elements"), loose[0].Tag, keepApartFlag)
	}
	c, found := contact.OnBoundary(m.framed, m.boundary())
	if !found {
		c, found = contact.Enclosed(m.framed, whole.Cells(), m.bodies)
	}
	if !found {
		return nil
	}
	return fmt.Errorf("%s: %s; to join them, put BooleanFragments{%s{:}; Delete;}{} before the physical groups, and choose their members anew, "+
		"since it splits and renumbers parts; or if the nodes coincide, use Gmsh's Coherence Mesh; to leave a crack or a narrow gap there, %s",
		whole.Name, m.describeContact(c), []string{2: "Surface", 3: "Volume"}[m.Dim()], keepApartFlag)
}

func (m *Mesh) describeContact(c contact.Contact) string {
	piece, pieces := m.whole.Components()
	place, a, b := m.namePlace(m.inSpace(c.At)), c.Sides[0], c.Sides[1]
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
	for c := range m.allCells() {
		if !slices.ContainsFunc(nodes, func(node int32) bool { return !slices.Contains(c.nodes, node) }) {
			if groups := m.whole.Blocks[c.block].Groups; len(groups) > 0 {
				name = " of " + human.Join(groups, func(g int) string { return m.whole.Groups[g].String() }, " and ")
			}
			return m.nameCell(c.number) + name
		}
	}
	return ""
}

// nameExtent words the bounding box of the piece that has a node.
func (m *Mesh) nameExtent(piece []int32, node int32) string {
	b := body{low: m.whole.Node(node), high: m.whole.Node(node)}
	for other, label := range piece {
		if label == piece[node] {
			b.cover(m.whole.Node(int32(other)))
		}
	}
	return fmt.Sprintf("from %s to %s", m.namePlace(b.low), m.namePlace(b.high))
}
