package fem

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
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
func (m *Mesh) region(name string, dim int) (r region, err error) {
	group := -1
	switch name {
	case WholeBoundary:
		r = region{blocks: m.topology.Boundary, dim: m.Dim() - 1, general: true}
	case AllCells:
		r = region{dim: m.Dim(), general: true}
	default:
		if group, err = m.group(name, dim); err != nil {
			return r, err
		}
		r.dim = m.whole.Groups[group].Dim
	}
	for i, b := range m.whole.Blocks {
		if slices.Contains(b.Groups, group) || name == AllCells && b.Kind.Dim() == m.Dim() {
			r.blocks, r.indices = append(r.blocks, b), append(r.indices, i)
		}
	}
	if len(r.blocks) == 0 {
		return r, errors.New("the group has no elements")
	} else if dim != anyDim && r.dim != dim {
		return r, fmt.Errorf("that is a %s, but it must be a %s", mesh.EntityNames[r.dim], mesh.EntityNames[dim])
	}
	return r, nil
}

func (m *Mesh) group(name string, dim int) (int, error) {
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
	if len(found) == 0 {
		return 0, err
	}
	g := m.whole.Groups[found[0]]
	if len(found) > 1 {
		return 0, fmt.Errorf("that could be %s; say which, as in %s:%d",
			m.nameGroups(found, " or "), mesh.EntityNames[g.Dim], g.Number)
	} else if g.Detached > 0 {
		return 0, fmt.Errorf("%v has %s off the cells' nodes; embed the group in the domain, and mesh again", g, human.Count(g.Detached, "element", "elements"))
	}
	return found[0], nil
}

func (m *Mesh) nameGroups(groups []int, separator string) string {
	return human.Join(groups, func(g int) string { return m.whole.Groups[g].String() }, separator)
}

// nodes returns those of the region's elements, ascending and without repeats.
func (r region) nodes() (nodes []int32) {
	for _, b := range r.blocks {
		nodes = append(nodes, b.Nodes...)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// outward returns a region of facets with each turned to face out of the mesh.
func (m *Mesh) outward(r region) (region, error) {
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
				return r, fmt.Errorf("%v %d is not on the boundary, so it has no outside", b.Kind, b.Tags[i])
			}
			r.blocks[k].Nodes = append(r.blocks[k].Nodes, facets[key]...)
		}
	}
	return r, nil
}
