package spmd

import (
	"iter"

	"github.com/trine-hpc/trine/internal/base/spmdform"
)

// A geometry is a place applied to a shape.
type geometry struct {
	Place
	shape   []int
	dropped int   // the axis whose index the slab's number replaces
	kept    []int // the axes within a slab, slowest first
	origin  int   // the combination of indices in slab 0
	slabs   int
}

func newGeometry(p Place, shape []int) geometry {
	g := geometry{Place: p, shape: shape, dropped: spmdform.Dropped(p.direction), kept: spmdform.Kept(p.direction, p.skewed, len(shape))}
	all := g.combinations(g.clip(everything))
	g.origin, g.slabs = all.lo, all.hi-all.lo
	return g
}

func (g *geometry) clip(b Box) Box {
	for axis, n := range g.shape {
		b[axis] = b[axis].meet(Range{0, n})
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
	return Range{slab(positions.lo), slab(positions.hi)}.meet(Range{0, g.slabs})
}

// held returns the positions of a rank's slabs, in stretches.
func (g *geometry) held(rank int) []Range {
	if g.template == nil {
		return []Range{g.positions(everything)}
	}
	return g.template.held(rank, g.positions(everything))
}

// slabSize returns the number of cells in a slab.
func (g *geometry) slabSize() int {
	n := 1
	for _, axis := range g.kept {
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

func (r run) size() int { return r.cells.hi - r.cells.lo }

// step returns how the index changes along a run.
func (g *geometry) step() (step [3]int) {
	if len(g.kept) == 0 {
		return [3]int{1}
	}
	last := g.kept[len(g.kept)-1]
	step[last], step[g.dropped] = 1, -g.direction[last]/g.direction[g.dropped]
	return step
}

// runs yields the elements of a box that lie at some positions, always in the same order.
func (g *geometry) runs(positions Range, b Box) iter.Seq[run] {
	return func(yield func(run) bool) {
		slabs := g.slabsAt(positions.meet(g.positions(b)))
		if slabs.empty() {
			return
		}
		if len(g.kept) == 0 {
			yield(run{cells: slabs, index: [3]int{slabs.lo}})
			return
		}
		b := g.clip(b)
		lines := Range{0, 1}
		if len(g.kept) == 2 {
			lines = b[g.kept[0]]
		}
		last := g.kept[len(g.kept)-1]
		cells, width := b[last], far
		if last != len(g.shape)-1 {
			width = band
		}
		for ; !cells.empty(); cells.lo += width {
			b[last] = cells.meet(Range{cells.lo, cells.lo + width})
			for slab := slabs.lo; slab < slabs.hi; slab++ {
				for line := lines.lo; line < lines.hi; line++ {
					if !g.runsOfLine(slab, line, b, yield) {
						return
					}
				}
			}
		}
	}
}

// band is the longest run across the array's own rows. So many rows stay in the cache and the TLB from one slab to the next.
const band = 64

func (g *geometry) runsOfLine(slab, line int, b Box, yield func(run) bool) bool {
	r := run{slab: slab, line: line}
	rest := slab + g.origin
	if len(g.kept) == 2 {
		r.index[g.kept[0]] = line
		rest -= g.direction[g.kept[0]] * line
	}
	last := g.kept[len(g.kept)-1]
	along, across := g.direction[last], g.direction[g.dropped]
	inside := func(cell int) bool {
		return (rest-along*cell)%across == 0 && b[g.dropped].has((rest-along*cell)/across)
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
		r.cells, r.index[last], r.index[g.dropped] = Range{lo, hi}, lo, (rest-along*lo)/across
		if !yield(r) {
			return false
		}
		lo = hi
	}
	return true
}

func (g *geometry) count(positions Range, b Box) (n int) {
	for r := range g.runs(positions, b) {
		n += r.size()
	}
	return n
}

// locate returns the run that is just the element at an index.
func (g *geometry) locate(index [3]int) run {
	r := run{slab: -g.origin, index: index}
	for axis := range g.shape {
		r.slab += g.direction[axis] * index[axis]
	}
	r.cells = At(index[g.kept[len(g.kept)-1]])
	if len(g.kept) == 2 {
		r.line = index[g.kept[0]]
	}
	return r
}
