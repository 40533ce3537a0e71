// Package contact finds where parts of a mesh touch or overlap without sharing their nodes.
// Parts that meet only at points, or in a solid along lines, transfer no heat or force, and do
// not count. Time grows as n log n for cells of bounded aspect ratio.
package contact

import (
	"slices"

	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/domain"
	"github.com/trine-hpc/trine/internal/mesh/element"
)

// A Contact is a position, and the nodes of a facet or cell on each side of it.
type Contact struct {
	At    element.Vector
	Sides [2][]int32
}

// gapPerSize is the widest gap that counts as none, as a fraction of the mesh's size.
const gapPerSize = 1e-7

// appendPositions appends the local coordinates of some nodes.
func appendPositions(positions []vector, d *domain.Domain, nodes []int32) []vector {
	for _, node := range nodes {
		positions = append(positions, vector(d.Local[3*int(node):]))
	}
	return positions
}

// OnBoundary finds two facets of a boundary that lie against each other or cross.
func OnBoundary(d *domain.Domain, boundary []mesh.Block) (Contact, bool) {
	b := &surface{domain: d}
	var items []item
	var buffer [4]vector
	for _, block := range boundary {
		for facet := range slices.Chunk(block.Nodes, block.Kind.Nodes()) {
			items = append(items, item{BoxOf(appendPositions(buffer[:0], d, facet)...), len(b.facets)})
			b.facets = append(b.facets, facet)
		}
	}
	if items == nil {
		return Contact{}, false
	}
	b.tree = newTree(items)
	b.tolerance = gapPerSize * b.tree.Diagonal()
	for _, it := range items {
		if c, found := b.contactOf(it); found {
			return c, true
		}
	}
	return Contact{}, false
}

// A surface is a boundary that is being searched.
type surface struct {
	domain    *domain.Domain
	facets    [][]int32
	tree      *tree
	tolerance float64
}

func (b *surface) contactOf(it item) (c Contact, found bool) {
	var cornerBuffer, otherBuffer [4]vector
	var simplexBuffer [4]simplex
	var faceBuffer [4]face
	facet, faces := b.facets[it.number], faceBuffer[:0]
	corners := appendPositions(cornerBuffer[:0], b.domain, facet)
	for _, s := range appendSimplices(simplexBuffer[:0], corners) {
		faces = append(faces, newFace(&s, b.tolerance))
	}
	// On a curved interface, a coarse side may touch a fine one with nothing but its nodes.
	coincident, allCoincident := 0, 1<<len(facet)-1 // a bit for each corner
	near := it.expanded(b.tolerance)
	number, found := b.tree.find(&near, func(number int) bool {
		if number == it.number {
			return false
		}
		other := b.facets[number]
		positions := appendPositions(otherBuffer[:0], b.domain, other)
		for i := range faces {
			if faces[i].clearOf(positions) {
				continue
			}
			for _, s := range appendSimplices(simplexBuffer[:0], positions) {
				if at, found := faces[i].intersects(&s); found {
					c.At = at
					return true
				}
			}
		}
		for i, p := range corners {
			for k, q := range positions {
				if gap := element.Sub(p, q); facet[i] != other[k] && element.Dot(gap, gap) <= faces[0].tolerance*faces[0].tolerance {
					coincident, c.At = coincident|1<<i, p
				}
			}
		}
		return coincident == allCoincident
	})
	c.Sides = [2][]int32{facet, b.facets[number]}
	return c, found
}

// Enclosed finds a body that lies within another, so that their boundaries never meet. The
// bodies are those of [mesh.Topology].
func Enclosed(d *domain.Domain, bodies []int32) (c Contact, found bool) {
	if len(bodies) == 0 {
		return c, false
	}
	var firsts [][]int32 // each body's first cell
	var centres []vector
	for cell := range d.AllCells() {
		if int(bodies[cell.Number]) == len(firsts) {
			centres, firsts = append(centres, mean(appendPositions(nil, d, cell.Nodes))), append(firsts, cell.Nodes)
		}
	}
	found = locate(d, centres, func(body int, cell *domain.Cell) bool {
		c = Contact{centres[body], [2][]int32{firsts[body], cell.Nodes}}
		return body != int(bodies[cell.Number])
	})
	return c, found
}

// Outside returns the loose faces that lie in no cell. Others add nothing to the solid: Gmsh
// leaves the profile of a full revolution within it.
func Outside(d *domain.Domain) (outside []mesh.LooseFace) {
	faces := d.LooseFaces
	if len(faces) == 0 {
		return nil
	}
	centres, inside := make([]vector, len(faces)), make([]bool, len(faces))
	for i, f := range faces {
		centres[i] = f.Centre
	}
	locate(d, centres, func(face int, _ *domain.Cell) bool {
		inside[face] = true
		return false
	})
	for i, f := range faces {
		if !inside[i] {
			outside = append(outside, f)
		}
	}
	return outside
}

// locate calls accept for each point and each cell that contains it, until it returns true, and reports whether it did.
func locate(d *domain.Domain, points []vector, accept func(point int, c *domain.Cell) bool) bool {
	items := make([]item, len(points))
	for i, p := range points {
		items[i] = item{BoxOf(p), i}
	}
	var buffer [element.MaxNodes]vector
	tree := newTree(items)
	for c := range d.AllCells() {
		bounds := BoxOf(appendPositions(buffer[:0], d, c.Nodes)...)
		bounds = bounds.expanded(gapPerSize * bounds.Diagonal())
		if _, found := tree.find(&bounds, func(point int) bool {
			c.Place(d.Local, c.Nodes)
			_, inside := c.Locate(points[point])
			return inside && accept(point, c)
		}); found {
			return true
		}
	}
	return false
}
