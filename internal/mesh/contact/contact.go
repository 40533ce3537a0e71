// Package contact finds where parts of a mesh touch or overlap without sharing their nodes.
// Parts that meet only at points, or in a solid along lines, pass nothing to each other, and do
// not count. Time grows as n log n for cells of bounded aspect ratio.
package contact

import (
	"slices"

	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/element"
)

// A Contact is a place, and the nodes of a facet or cell on each side of it.
type Contact struct {
	At    element.Vector
	Sides [2][]int32
}

// gapPerSize is the widest gap that counts as none, as a share of the mesh's size.
const gapPerSize = 1e-7

type nodes []float64

func (n nodes) at(node int32) vector { return vector(n[3*int(node):]) }

func (n nodes) appendPlaces(places []vector, of []int32) []vector {
	for _, node := range of {
		places = append(places, n.at(node))
	}
	return places
}

// OnBoundary finds two facets of a boundary that lie against each other or cross. The
// coordinates are x, y and z of each node, and a plane mesh has z = 0.
func OnBoundary(coords []float64, boundary []mesh.Block) (Contact, bool) {
	b := &surface{nodes: coords}
	var items []item
	var room [4]vector
	for _, block := range boundary {
		for facet := range slices.Chunk(block.Nodes, block.Kind.Nodes()) {
			items = append(items, item{boxOf(b.appendPlaces(room[:0], facet)...), len(b.facets)})
			b.facets = append(b.facets, facet)
		}
	}
	if items == nil {
		return Contact{}, false
	}
	b.tree = newTree(items)
	b.tolerance = gapPerSize * element.Norm(minus(b.tree.high, b.tree.low))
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
	var cornerRoom, otherRoom [4]vector
	var simplexRoom [4]simplex
	var faceRoom [4]face
	facet, faces := b.facets[it.number], faceRoom[:0]
	corners := b.appendPlaces(cornerRoom[:0], facet)
	for _, s := range appendSimplices(simplexRoom[:0], corners) {
		faces = append(faces, newFace(&s, b.tolerance))
	}
	// On a curved interface, a coarse side may touch a fine one with nothing but its nodes.
	doubled, allDoubled := 0, 1<<len(facet)-1
	near := it.grown(b.tolerance)
	number, found := b.tree.find(&near, func(number int) bool {
		if number == it.number {
			return false
		}
		other := b.facets[number]
		places := b.appendPlaces(otherRoom[:0], other)
		for i := range faces {
			if faces[i].clearOf(places) {
				continue
			}
			for _, s := range appendSimplices(simplexRoom[:0], places) {
				if at, met := faces[i].meets(&s); met {
					c.At = at
					return true
				}
			}
		}
		for i, p := range corners {
			for k, q := range places {
				if gap := minus(p, q); facet[i] != other[k] && element.Dot(gap, gap) <= faces[0].tolerance*faces[0].tolerance {
					doubled, c.At = doubled|1<<i, p
				}
			}
		}
		return doubled == allDoubled
	})
	c.Sides = [2][]int32{facet, b.facets[number]}
	return c, found
}

// Enclosed finds a body that lies within another, so that their boundaries never meet. Bodies
// has that of each cell, numbered in the order of their first cells, or is empty if there is one.
func Enclosed(coords []float64, cells []mesh.Block, bodies []int32) (Contact, bool) {
	if len(bodies) == 0 {
		return Contact{}, false
	}
	var room [element.MaxNodes]vector
	var firsts [][]int32 // each body's first cell
	var centres []vector
	number := 0
	for _, block := range cells {
		for cell := range slices.Chunk(block.Nodes, block.Kind.Nodes()) {
			if int(bodies[number]) == len(firsts) {
				centre := mean(nodes(coords).appendPlaces(room[:0], cell))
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

// locate offers each point with each cell that holds it, and reports whether accept took a pair.
func locate(coords []float64, cells []mesh.Block, points []vector, accept func(point, number int, cell []int32) bool) bool {
	items := make([]item, len(points))
	for i, p := range points {
		items[i] = item{boxOf(p), i}
	}
	var room [element.MaxNodes]vector
	tree, number := newTree(items), 0
	for _, block := range cells {
		e := element.Element{Reference: element.Of(block.Kind)}
		for cell := range slices.Chunk(block.Nodes, block.Kind.Nodes()) {
			bounds := boxOf(nodes(coords).appendPlaces(room[:0], cell)...)
			bounds = bounds.grown(gapPerSize * element.Norm(minus(bounds.high, bounds.low)))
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
