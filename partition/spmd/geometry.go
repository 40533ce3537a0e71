package spmd

import (
	"github.com/trine-hpc/trine/partition/internal/spmdform"
)

// A geometry is a place applied to a shape. It numbers the slabs, and finds the elements in them.
type geometry struct {
	Place
	shape     []int
	slabAxis  int   // the axis whose index the slab's number replaces
	innerAxes []int // the axes within a slab, slowest first
	origin    int   // the combination of indices in slab 0
	slabs     int
}

func newGeometry(p Place, shape []int) geometry {
	g := geometry{Place: p, shape: shape, slabAxis: spmdform.Dropped(p.direction), innerAxes: spmdform.Kept(p.direction, p.skewed, len(shape))}
	all := g.combinations(g.clip(everything))
	g.origin, g.slabs = all.lo, all.size()
	return g
}

func (g *geometry) clip(b Box) Box {
	for axis, n := range g.shape {
		b[axis] = b[axis].intersect(Range{0, n})
	}
	return b
}

// combinations returns the range of the place's combination of indices over a clipped box.
func (g *geometry) combinations(b Box) Range {
	r := Range{0, 1}
	for axis := range g.shape {
		if b[axis].empty() {
			return Range{}
		}
		first, last := g.direction[axis]*b[axis].lo, g.direction[axis]*(b[axis].hi-1)
		r.lo, r.hi = r.lo+min(first, last), r.hi+max(first, last)
	}
	return r
}

func (g *geometry) position(slab int) int { return g.stride*(slab+g.origin) + g.offset }

// positions returns the range of positions that a box meets.
func (g *geometry) positions(b Box) Range {
	r := g.combinations(g.clip(b))
	if r.empty() {
		return Range{}
	}
	return Range{g.stride*r.lo + g.offset, g.stride*(r.hi-1) + g.offset + 1}
}

// slabsAt returns the slabs at a range of positions.
func (g *geometry) slabsAt(positions Range) Range {
	slab := func(position int) int { return ceilDiv(position-g.offset, g.stride) - g.origin }
	return Range{slab(positions.lo), slab(positions.hi)}.intersect(Range{0, g.slabs})
}

// owned returns the runs of positions at which a rank has slabs.
func (g *geometry) owned(rank int) []Range {
	if g.template == nil {
		return []Range{All}
	}
	return g.template.owned(rank, g.positions(everything))
}

// width returns the number of cells in a line of a slab.
func (g *geometry) width() int { return g.shape[g.innerAxes[len(g.innerAxes)-1]] }

// slabSize returns the number of cells in a slab.
func (g *geometry) slabSize() int {
	n := 1
	for _, axis := range g.innerAxes {
		n *= g.shape[axis]
	}
	return n
}

// A run is some elements that are adjacent within a line of a slab. In a vector, they
// are adjacent slabs.
type run struct {
	slab, line int
	cells      Range
	index      [3]int // of the first element
}

// step returns how the index changes along a run.
func (g *geometry) step() (step [3]int) {
	if len(g.innerAxes) == 0 {
		return [3]int{1}
	}
	last := g.innerAxes[len(g.innerAxes)-1]
	step[last], step[g.slabAxis] = 1, -g.direction[last]/g.direction[g.slabAxis]
	return step
}

// eachRun visits the elements of a box that lie at some positions, always in the same order.
func (g *geometry) eachRun(positions []Range, b Box, visit func(run)) {
	for _, p := range positions {
		switch slabs := g.slabsAt(p.intersect(g.positions(b))); {
		case slabs.empty():
		case len(g.innerAxes) == 0:
			visit(run{cells: slabs, index: [3]int{slabs.lo}})
		default:
			g.runsOfSlabs(slabs, g.clip(b), visit)
		}
	}
}

func (g *geometry) runsOfSlabs(slabs Range, b Box, visit func(run)) {
	lines := At(0)
	if len(g.innerAxes) == 2 {
		lines = b[g.innerAxes[0]]
	}
	last := g.innerAxes[len(g.innerAxes)-1]
	cells, tile := b[last], far
	if last != len(g.shape)-1 {
		tile = transposeTile
	}
	for ; !cells.empty(); cells.lo += tile {
		b[last] = cells.intersect(Range{cells.lo, cells.lo + tile})
		for slab := slabs.lo; slab < slabs.hi; slab++ {
			for line := lines.lo; line < lines.hi; line++ {
				g.runsOfLine(slab, line, b, visit)
			}
		}
	}
}

// transposeTile is the longest run across the array's own rows. So many rows stay in the cache and the TLB from one slab to the next.
const transposeTile = 64

// runsOfLine visits the runs of one line. In a skewed slab, only some cells stand for elements.
func (g *geometry) runsOfLine(slab, line int, b Box, visit func(run)) {
	r := run{slab: slab, line: line}
	rest := slab + g.origin
	if len(g.innerAxes) == 2 {
		r.index[g.innerAxes[0]] = line
		rest -= g.direction[g.innerAxes[0]] * line
	}
	last := g.innerAxes[len(g.innerAxes)-1]
	if !g.skewed {
		r.cells, r.index[last], r.index[g.slabAxis] = b[last], b[last].lo, rest
		visit(r)
		return
	}
	along, across := g.direction[last], g.direction[g.slabAxis]
	inside := func(cell int) bool {
		return (rest-along*cell)%across == 0 && b[g.slabAxis].has((rest-along*cell)/across)
	}
	for lo, end := b[last].lo, b[last].hi; lo < end; lo++ {
		if !inside(lo) {
			continue
		}
		hi := lo + 1
		if along == 0 {
			hi = end
		}
		for hi < end && inside(hi) {
			hi++
		}
		r.cells, r.index[last], r.index[g.slabAxis] = Range{lo, hi}, lo, (rest-along*lo)/across
		visit(r)
		lo = hi
	}
}

func (g *geometry) count(positions []Range, b Box) (n int) {
	g.eachRun(positions, b, func(r run) { n += r.cells.size() })
	return n
}

// locate returns the slab of the element at an index, and its cell among all of that slab's.
func (g *geometry) locate(index [3]int) (slab, cell int) {
	for axis := range g.shape {
		slab += g.direction[axis] * index[axis]
	}
	for _, axis := range g.innerAxes {
		cell = cell*g.shape[axis] + index[axis]
	}
	return slab - g.origin, cell
}
