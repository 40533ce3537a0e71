package fem

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh"
)

// A region is the elements that a condition names.
type region struct {
	blocks  []mesh.Block
	indices []int // of the blocks in the mesh; none for WholeBoundary
	dim     int
	general bool // AllCells or WholeBoundary
}

const anyDim = -1

// region finds a group, which must have the given dimension unless that is anyDim.
func (m *Mesh) region(name string, dim int) (r region) {
	group := -1
	switch name {
	case WholeBoundary:
		r = region{blocks: m.topology.Boundary, dim: m.Dim() - 1, general: true}
	case AllCells:
		r = region{dim: m.Dim(), general: true}
	default:
		group = m.group(name, dim)
		r.dim = m.whole.Groups[group].Dim
	}
	for i, b := range m.whole.Blocks {
		if slices.Contains(b.Groups, group) || name == AllCells && b.Kind.Dim() == m.Dim() {
			r.blocks, r.indices = append(r.blocks, b), append(r.indices, i)
		}
	}
	collective.Require(len(r.blocks) > 0, "the group has no elements")
	if dim != anyDim {
		collective.Require(r.dim == dim, "that is a %s, but it must be a %s", mesh.EntityNames[r.dim], mesh.EntityNames[dim])
	}
	return r
}

func (m *Mesh) group(name string, dim int) int {
	found, err := m.whole.FindGroups(name)
	ofDim := func(dim int) []int {
		return slices.DeleteFunc(slices.Clone(found), func(g int) bool { return m.whole.Groups[g].Dim != dim })
	}
	if prefix, rest, ok := strings.Cut(name, ":"); err != nil && ok && slices.Contains(mesh.EntityNames[:], prefix) {
		found, _ = m.whole.FindGroups(rest) // if this fails too, the first error is reported
		found = ofDim(slices.Index(mesh.EntityNames[:], prefix))
	}
	if fitting := ofDim(dim); len(fitting) > 0 {
		found = fitting
	}
	collective.Require(len(found) > 0, "%w", err)
	g := m.whole.Groups[found[0]]
	collective.Require(len(found) == 1, "that could be %s; say which, as in %s:%d", m.nameGroups(found, " or "), mesh.EntityNames[g.Dim], g.Number)
	collective.Require(g.Detached == 0, "%v has %s off the cells' nodes; embed the group in the domain, and mesh again", g, human.Count(g.Detached, "element", "elements"))
	return found[0]
}

func (m *Mesh) nameGroups(groups []int, separator string) string {
	return human.Join(groups, func(g int) string { return m.whole.Groups[g].String() }, separator)
}

// outward returns a region of facets with each turned to face out of the mesh.
func (m *Mesh) outward(r region) region {
	facets := map[mesh.FacetKey][]int32{}
	for _, b := range m.topology.Boundary {
		for i := range b.Len() {
			key, _ := mesh.KeyOf(b.Element(i))
			facets[key] = b.Element(i)
		}
	}
	r.blocks = slices.Clone(r.blocks)
	for k, b := range r.blocks {
		r.blocks[k].Nodes = nil
		for i := range b.Len() {
			key, _ := mesh.KeyOf(b.Element(i))
			if facets[key] == nil {
				collective.Check(fmt.Errorf("%v %d is not on the boundary, so it has no outside", b.Kind, b.Tags[i]))
			}
			r.blocks[k].Nodes = append(r.blocks[k].Nodes, facets[key]...)
		}
	}
	return r
}
