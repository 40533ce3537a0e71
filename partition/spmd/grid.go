package spmd

import (
	"github.com/trine-hpc/trine/layout"
)

// On a grid of two axes, the ranks of a row share a block of positions and divide its slabs' columns: their first axis.
// Its places are all along axis 0, and the generated code asks only for shadows there.

// Grid is [Rank.Block] for nests that can be cut into columns too, and read up to so many away from their own.
//
// Not collective.
func (r *Rank) Grid(reach int) *Template {
	t := r.Block()
	t.across, t.margin = r.Block(), reach
	return t
}

// width returns the number of ranks that share a block.
func (t *Template) width() int {
	if t.across == nil {
		return 1
	}
	return t.across.ranks
}

// columns returns those that a rank owns.
func (t *Template) columns(rank int) Range {
	if t.distribute().across == nil {
		return All
	}
	return t.across.block(rank % t.across.ranks)
}

// follow makes a template take the grid of its first argument that has a whole one, which then stays where it is.
func (t *Template) follow(l *layout.Layout) {
	switch grid := l.Grid(); {
	case t.givenWidth > 0:
	case len(grid) == 2 && grid[0]*grid[1] == t.ranks:
		t.givenWidth = grid[1]
	case len(grid) == 1 && grid[0] == t.ranks && l.Part(0).Indices(1).Len() == l.Extent(1):
		t.givenWidth = 1
	}
}

// An element of a shadow costs about as much as computing so many; one in a column costs twice that.
const shadowCost = 8

// bestWidth keeps to whole rows, which need no copy, unless a grid saves a tenth of the time.
func bestWidth(ranks, rows, columns int) int {
	cost := func(width int) float64 {
		height := ranks / width
		m, n := float64(ceilDiv(rows, height)), float64(ceilDiv(columns, width))
		return m*n + shadowCost*(float64(min(height-1, 2))*n+2*float64(min(width-1, 2))*m)
	}
	best, least := 1, 0.9*cost(1)
	for width := 2; width <= ranks; width++ {
		if ranks%width == 0 && cost(width) < least {
			best, least = width, cost(width)
		}
	}
	return best
}

// arrange divides the ranks between the two axes.
func (t *Template) arrange() {
	width := t.givenWidth
	if width == 0 {
		width = bestWidth(t.ranks, t.span.size(), t.across.span.size())
	}
	if t.ranks, t.across.ranks = t.ranks/width, width; width == 1 {
		t.across = nil
		return
	}
	t.margin = max(t.margin, min(maxReach, t.across.span.size()/width/blockReaches))
}

func (p Place) onGrid() bool { return p.template != nil && p.template.distribute().across != nil }

// ownBox returns the part of a box that lies in a rank's columns.
func (g *geometry) ownBox(rank int, b Box) Box {
	if g.onGrid() {
		b[1] = b[1].intersect(g.template.columns(rank))
	}
	return b
}

// Beside widens a [Halo] by so many columns to the left and the right. On a grid it has no other bounds.
//
// Not collective.
func (n Need) Beside(left, right int) Need {
	n.left, n.right = left, right
	return n
}

// reachOf returns the positions and the box of a rank's elements on a grid, together with their shadow.
func (n Need) reachOf(t *Template, rank int) (Range, Box) {
	return t.block(rank).widened(n.below, n.above), Box{All, t.columns(rank).widened(n.left, n.right), All}
}

// startGridShadows starts a transfer each way between this rank and each that is within reach, corners included.
func (a *state[T]) startGridShadows(c *replica[T], n Need) {
	r, t := a.rank, c.template
	start := func(owner, reader int) {
		if positions, b := n.reachOf(t, reader); owner != reader {
			c.transfer(r, owner, reader, t.block(owner).intersect(positions), c.ownBox(owner, b))
		}
	}
	me, high, wide := r.comm.Rank(), max(n.below, n.above), max(n.left, n.right)
	rows, b := Halo(high, high, everything).Beside(wide, wide).reachOf(t, me)
	if rows.empty() || b[1].empty() {
		return
	}
	for first := t.owner(rows.lo); first <= t.owner(rows.hi-1); first += t.width() {
		for peer := first + t.across.owner(b[1].lo); peer <= first+t.across.owner(b[1].hi-1); peer++ {
			start(peer, me)
			start(me, peer)
		}
	}
}

// attachWindow gives a replica on a grid memory for its own elements and a margin round them. The slabs have their
// full length, so that they take global indices, but they overlap: each starts only a window's width after the last.
func (c *replica[T]) attachWindow(rank int) {
	m := c.template.margin
	positions, b := Halo(m, m, everything).Beside(m, m).reachOf(c.template, rank)
	slabs, stride := c.slabsAt(positions), c.clip(b)[1].size()*c.slabSize()/c.shape[1]
	memory := make([]T, slabs.size()*stride+c.slabSize())
	for slab := slabs.lo; slab < slabs.hi; slab++ {
		c.table.attach(&c.geometry, slab, memory[(slab-slabs.lo)*stride:], c.width())
	}
}
