// Package contact finds where parts of a mesh touch or overlap without sharing their nodes.
// Parts that meet only at points, or in a solid along lines, transfer no heat or force, and do
// not count. Time grows as n log n for cells of bounded aspect ratio.
package contact

import (
	"slices"

	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/element"
)

// A Contact is a position, and the nodes of a facet or cell on each side of it.
type Contact struct {
	At    element.Vector
	Sides [2][]int32
}

// gapPerSize is the widest gap that counts as none, as a fraction of the mesh's size.
const gapPerSize = 1e-7

// nodes has x, y and z of each node in turn.
type nodes []float64

func (n nodes) at(node int32) vector { return vector(n[3*int(node):]) }

func (n nodes) appendPositions(positions []vector, of []int32) []vector {
	for _, node := range of {
		positions = append(positions, n.at(node))
	}
	return positions
}

// OnBoundary finds two facets of a boundary that lie against each other or cross. The
// coordinates are x, y and z of each node, and a plane mesh has z = 0.
func OnBoundary(coords []float64, boundary []mesh.Block) (Contact, bool) {
	b := &surface{nodes: coords}
	var items []item
	var buffer [4]vector
	for _, block := range boundary {
		for facet := range slices.Chunk(block.Nodes, block.Kind.Nodes()) {
			items = append(items, item{BoxOf(b.appendPositions(buffer[:0], facet)...), len(b.facets)})
			b.facets = append(b.facets, facet)
		}
	}
	if items == nil {
		return Contact{}, false
	}
	b.tree = newTree(items)
	b.tolerance = gapPerSize * element.Norm(minus(b.tree.High, b.tree.Low))
	for _, it := range items {
		if c, found := b.contactOf(it); found {
			return c, true
		}
	}
	return Contact{}, false
}

// A surface is a boundary that is being searched.
type surface struct {
	nodes
	facets    [][]int32
	tree      *tree
	tolerance float64
}

func (b *surface) contactOf(it item) (c Contact, found bool) {
	var cornerBuffer, otherBuffer [4]vector
	var simplexBuffer [4]simplex
	var faceBuffer [4]face
	facet, faces := b.facets[it.number], faceBuffer[:0]
	corners := b.appendPositions(cornerBuffer[:0], facet)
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
		positions := b.appendPositions(otherBuffer[:0], other)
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
				if gap := minus(p, q); facet[i] != other[k] && element.Dot(gap, gap) <= faces[0].tolerance*faces[0].tolerance {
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
func Enclosed(coords []float64, cells []mesh.Block, bodies []int32) (Contact, bool) {
	if len(bodies) == 0 {
		return Contact{}, false
	}
	var buffer [element.MaxNodes]vector
	var firsts [][]int32 // each body's first cell
	var centres []vector
	number := 0
	for _, block := range cells {
		for cell := range slices.Chunk(block.Nodes, block.Kind.Nodes()) {
			if int(bodies[number]) == len(firsts) {
				centre := mean(nodes(coords).appendPositions(buffer[:0], cell))
				centres, firsts = append(centres, centre), append(firsts, cell)
			}
			number++
		}
	}
	var c Contact
	found := locate(coords, cells, centres, func(body, number int, cell []int32) bool {
		c = Contact{centres[body], [2][]int32{firsts[body], cell}}
		return body != int(bodies[number])
	})
	return c, found
}

// Outside returns the loose faces that lie in no cell. Others add nothing to the solid: Gmsh
// leaves the profile of a full revolution within it.
func Outside(coords []float64, cells []mesh.Block, faces []mesh.LooseFace) (outside []mesh.LooseFace) {
	if len(faces) == 0 {
		return nil
	}
	centres, inside := make([]vector, len(faces)), make([]bool, len(faces))
	for i, f := range faces {
		centres[i] = f.Centre
	}
	locate(coords, cells, centres, func(face, _ int, _ []int32) bool {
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
func locate(coords []float64, cells []mesh.Block, points []vector, accept func(point, number int, cell []int32) bool) bool {
	items := make([]item, len(points))
	for i, p := range points {
		items[i] = item{BoxOf(p), i}
	}
	var buffer [element.MaxNodes]vector
	tree, number := newTree(items), 0
	for _, block := range cells {
		e := element.Element{Reference: element.Of(block.Kind)}
		for cell := range slices.Chunk(block.Nodes, block.Kind.Nodes()) {
			bounds := BoxOf(nodes(coords).appendPositions(buffer[:0], cell)...)
			bounds = bounds.expanded(gapPerSize * element.Norm(minus(bounds.High, bounds.Low)))
			if _, found := tree.find(&bounds, func(point int) bool {
				e.Place(coords, cell)
				_, inside := e.Locate(points[point])
				return inside && accept(point, number, cell)
			}); found {
				return true
			}
			number++
		}
	}
	return false
}
