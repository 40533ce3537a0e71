package contact

import (
	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/mesh/element"
)

// A Box is a bounding box, with its sides along the axes.
type Box struct{ Low, High vector }

// BoxOf returns that of some points.
func BoxOf(points ...vector) Box {
	b := Box{points[0], points[0]}
	for _, p := range points[1:] {
		b = b.Union(Box{p, p})
	}
	return b
}

// Union returns the box that holds both.
func (b Box) Union(c Box) Box {
	for k := range b.Low {
		b.Low[k], b.High[k] = min(b.Low[k], c.Low[k]), max(b.High[k], c.High[k])
	}
	return b
}

func (b Box) expanded(margin float64) Box {
	for k := range b.Low {
		b.Low[k], b.High[k] = b.Low[k]-margin, b.High[k]+margin
	}
	return b
}

func (b *Box) intersects(c *Box) bool {
	for k := range b.Low {
		if b.Low[k] > c.High[k] || c.Low[k] > b.High[k] {
			return false
		}
	}
	return true
}

// Diagonal returns the distance between opposite corners.
func (b *Box) Diagonal() float64 { return element.Norm(element.Sub(b.High, b.Low)) }

// Centre returns the middle.
func (b *Box) Centre() vector { return lerp(b.Low, b.High, 0.5) }

// An item is the bounding box of a facet or a point, and the number of that.
type item struct {
	Box
	number int
}

// A tree is a bounding volume hierarchy.
type tree struct {
	Box
	items       []item // of a leaf
	left, right *tree
}

const leafItems = 8

// newTree reorders the items, of which there must be some.
func newTree(items []item) *tree {
	t, centres := &tree{Box: items[0].Box}, BoxOf(items[0].Centre())
	for i := range items {
		t.Box, centres = t.Union(items[i].Box), centres.Union(BoxOf(items[i].Centre()))
	}
	if len(items) <= leafItems {
		t.items = items
		return t
	}
	extent := element.Sub(centres.High, centres.Low)
	axis := floats.MaxIdx(extent[:])
	middle, below := centres.Centre()[axis], 0
	for i := range items {
		if items[i].Centre()[axis] < middle {
			items[i], items[below] = items[below], items[i]
			below++
		}
	}
	if below == 0 || below == len(items) { // all have one centre
		below = len(items) / 2
	}
	t.left, t.right = newTree(items[:below]), newTree(items[below:])
	return t
}

// find returns the number of the first item that intersects a box and for which accept is true.
func (t *tree) find(b *Box, accept func(number int) bool) (number int, found bool) {
	if !t.intersects(b) {
		return 0, false
	}
	if t.left != nil {
		if number, found = t.left.find(b, accept); found {
			return number, true
		}
		return t.right.find(b, accept)
	}
	for i := range t.items {
		if it := &t.items[i]; it.intersects(b) && accept(it.number) {
			return it.number, true
		}
	}
	return 0, false
}
