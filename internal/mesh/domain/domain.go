// Package domain prepares a mesh for a finite element problem: it gives a plane mesh coordinates
// in its plane, walks and checks the cells, and names cells and nodes for messages.
package domain

import (
	"fmt"
	"iter"

	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/element"
)

// A Domain is a mesh with local coordinates, in which a plane mesh lies at z = 0. Those of a
// solid are the file's. Elements are placed, and kernels work, in local coordinates.
type Domain struct {
	*mesh.Mesh
	Local []float64 // x, y and z of each node in turn
	axes  [3]element.Vector
}

var fileAxes = [3]element.Vector{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}

// New refuses a curved surface.
func New(m *mesh.Mesh) (*Domain, error) {
	if m.Dim == 3 {
		return &Domain{Mesh: m, Local: m.Coords, axes: fileAxes}, nil
	}
	u, v, flat := m.Plane()
	if !flat {
		return nil, fmt.Errorf("%s is a curved surface, with no solid cells; if it should have them, mesh it with gmsh -3 and put its volumes in a physical group", m.Name)
	}
	d := &Domain{Mesh: m, Local: make([]float64, 0, len(m.Coords)), axes: [3]element.Vector{u, v, element.Cross(u, v)}}
	for node := range int32(m.NumNodes()) {
		p := d.ToLocal(m.Node(node))
		d.Local = append(d.Local, p[:]...)
	}
	return d, nil
}

// Rotated reports whether the local axes differ from the file's.
func (d *Domain) Rotated() bool { return d.axes != fileAxes }

// ToLocal converts a position from the file's coordinates. A plane mesh projects it on its plane.
func (d *Domain) ToLocal(p element.Vector) (local element.Vector) {
	for k := range d.Dim {
		local[k] = element.Dot(d.axes[k], p)
	}
	return local
}

// ToFile converts a position to the file's coordinates.
func (d *Domain) ToFile(local element.Vector) element.Vector {
	if d.Dim == 3 {
		return local
	}
	local[2] = element.Dot(d.axes[2], d.Node(0))
	return d.DirectionToFile(local)
}

// DirectionToFile converts a direction to the file's axes.
func (d *Domain) DirectionToFile(local element.Vector) (v element.Vector) {
	for i := range v {
		v[i] = local[0]*d.axes[0][i] + local[1]*d.axes[1][i] + local[2]*d.axes[2][i]
	}
	return v
}

// A Cell is one cell, as a loop over them sees it.
type Cell struct {
	element.Element
	Number       int // among all cells
	Block, Index int // its block, and its index in that
	Nodes        []int32
}

// CellRange yields the cells numbered from lo to hi-1, without placing them. It reuses the value.
func (d *Domain) CellRange(lo, hi int) iter.Seq[*Cell] {
	return func(yield func(*Cell) bool) {
		var c Cell
		first := 0
		for k, b := range d.Cells() {
			c.Reference, c.Block = element.Of(b.Kind), k
			for i, end := max(lo-first, 0), min(hi-first, b.Len()); i < end; i++ {
				c.Number, c.Index, c.Nodes = first+i, i, b.Nodes[i*c.NumNodes:][:c.NumNodes]
				if !yield(&c) {
					return
				}
			}
			first += b.Len()
		}
	}
}

// AllCells is [Domain.CellRange] for the whole mesh.
func (d *Domain) AllCells() iter.Seq[*Cell] { return d.CellRange(0, d.NumCells()) }

// Orientations reports which of the cells from lo to hi-1 are negatively oriented. It fails at
// the first that is degenerate or tangled.
func (d *Domain) Orientations(lo, hi int) (reversed []bool, err error) {
	for c := range d.CellRange(lo, hi) {
		c.Place(d.Local, c.Nodes)
		negative, err := c.Reversed()
		if err != nil {
			return nil, fmt.Errorf("%s: %s, near %s, %w; mend the mesh there", d.Name, d.NameCell(c.Number), d.NameCentre(&c.Element), err)
		}
		reversed = append(reversed, negative)
	}
	return reversed, nil
}

// Topology is [mesh.Mesh.MatchFacets], with an overlap as an error. Since a cell may have either
// orientation, one that is folded over its neighbour is found only here.
func (d *Domain) Topology(reversed []bool) (mesh.Topology, error) {
	t, overlap := d.MatchFacets(reversed)
	if overlap != nil {
		return t, fmt.Errorf("%s: %s and %s overlap next to %s, so the mesh is tangled; mend it there",
			d.Name, d.NameCell(overlap.Cells[0]), d.NameCell(overlap.Cells[1]), d.NameNode(overlap.Node))
	}
	return t, nil
}

// NameCell returns words such as "triangle 12", with the file's tag.
func (d *Domain) NameCell(number int) (name string) {
	for c := range d.CellRange(number, number+1) {
		b := d.Blocks[c.Block]
		name = fmt.Sprintf("%v %d", b.Kind, b.Tags[c.Index])
	}
	return name
}

// NameNode returns words such as "node 7, at (0, 1)", with the file's tag.
func (d *Domain) NameNode(node int32) string {
	return fmt.Sprintf("node %d, at %s", d.NodeTags[node], d.NamePoint(d.Node(node)))
}

// NameCentre returns where the centre of a placed element is.
func (d *Domain) NameCentre(e *element.Element) string {
	return d.NamePoint(d.ToFile(e.Position(&e.Centre)))
}

// NamePoint formats a position in the file's coordinates.
func (d *Domain) NamePoint(p element.Vector) string {
	if d.Dim == 2 && !d.Rotated() {
		return fmt.Sprintf("(%.6g, %.6g)", p[0], p[1])
	}
	return fmt.Sprintf("(%.6g, %.6g, %.6g)", p[0], p[1], p[2])
}
