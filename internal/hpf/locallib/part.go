package locallib

import (
	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/layout"
)

// The inquiries about extents, indices and blocks.

const result = "the result"

func one(int) int { return 1 }

// perAxis stores a value for each axis that dim selects.
func (q inquiry) perAxis(name string, out vector, dim int32, value func(axis int) int) {
	lo, hi := q.axes(dim)
	q.fill(name, out, hi-lo, func(i int) int { return value(lo + i) })
}

func (q inquiry) localExtent(axis int) int { return q.indices[axis].Len() }

func (q inquiry) globalExtents(out vector, dim int32) { q.perAxis(result, out, dim, q.layout.Extent) }
func (q inquiry) globalExtent(dim int32) int32        { return q.narrow(result, q.layout.Extent(q.axis(dim))) }
func (q inquiry) lowerBounds(out vector, dim int32)   { q.perAxis(result, out, dim, one) }
func (q inquiry) lowerBound(dim int32) int32          { return int32(one(q.axis(dim))) }
func (q inquiry) localShape(out vector)               { q.perAxis(result, out, allAxes, q.localExtent) }

func (q inquiry) globalSize(dim int32) int32 {
	if dim == allAxes {
		return q.narrow(result, q.layout.Size())
	}
	return q.globalExtent(dim)
}

func (q inquiry) localSize(dim int32) int32 {
	if dim == allAxes {
		return q.narrow(result, q.part.Size())
	}
	return q.narrow(result, q.localExtent(q.axis(dim)))
}

func (q inquiry) localToGlobal(local, global vector) {
	q.given("L_INDEX", local, len(q.indices))
	if !q.wanted("G_INDEX", global, len(q.indices)) {
		q.given("G_INDEX", global, len(q.indices))
	}
	for k := range q.indices {
		x := &q.indices[k]
		*global.at(k) = q.narrow("G_INDEX", x.Global(q.subscript("L_INDEX", local, k, x.Len()))+1)
	}
}

func (q inquiry) globalToLocal(global, local vector, isLocal, copies *int32, procs vector) {
	q.given("G_INDEX", global, len(q.indices))
	index, held := make([]int, len(q.indices)), q.part.Replica() >= 0
	for k := range index {
		index[k] = q.subscript("G_INDEX", global, k, q.layout.Extent(k))
		_, has := q.indices[k].Local(index[k])
		held = held && has
	}
	owner := q.layout.Part(q.layout.Owner(index...))
	q.fill("L_INDEX", local, len(index), func(k int) int {
		i, _ := owner.Indices(k).Local(index[k])
		return i + 1
	})
	q.setLogical("LOCAL", isLocal, held)
	q.set("NCOPIES", copies, q.layout.Replicas())
	if procs.base != nil {
		owners := q.layout.Owners(index...)
		q.fill("PROCS", procs, len(owners), func(i int) int { return owners[i] })
	}
}

func countBlocks(p layout.Part, axis int) (n int) {
	for range p.Blocks(axis) {
		n++
	}
	return n
}

func (q inquiry) blockCount(dim, proc int32) int32 {
	return q.narrow(result, countBlocks(q.partOf(proc), q.axis(dim)))
}

func (q inquiry) blockCounts(out vector, dim, proc int32) {
	p := q.partOf(proc)
	q.perAxis(result, out, dim, func(axis int) int { return countBlocks(p, axis) })
}

func firstIndex(lo, _ int) int { return lo + 1 }
func lastIndex(_, hi int) int  { return hi }

// blockEnds stores the firstIndex or lastIndex of each block.
func (q inquiry) blockEnds(out vector, dim, proc int32, end func(lo, hi int) int) {
	var ends []int
	for lo, hi := range q.partOf(proc).Blocks(q.axis(dim)) {
		ends = append(ends, end(lo, hi))
	}
	q.fill(result, out, len(ends), func(i int) int { return ends[i] })
}

// step returns the distance between neighbouring indices, or 0 if it varies.
func step(x layout.Indices) int {
	lo, _, contiguous := x.Bounds()
	if contiguous {
		return 1
	}
	distance := x.Global(1) - lo
	for local, global := range x.All() {
		if global != lo+local*distance {
			return 0
		}
	}
	return distance
}

func (q inquiry) subgridInfo(notSection, notEmbedded *int32, dim int32, lb, ub, stride, lbEmbed, ubEmbed, axisMap vector) {
	var steps [layout.MaxAxes]int
	regular := true
	for k, end := q.axes(dim); k < end; k++ {
		steps[k] = step(q.indices[k])
		regular = regular && steps[k] != 0
	}
	first := func(k int) int { lo, _, _ := q.indices[k].Bounds(); return lo + 1 }
	last := func(k int) int { _, hi, _ := q.indices[k].Bounds(); return hi }
	q.setLogical("IERR1", notSection, !regular)
	q.setLogical("IERR2", notEmbedded, !regular || hidden.Of(q.layout).IsSection())
	q.perAxis("LB", lb, dim, first)
	q.perAxis("UB", ub, dim, last)
	q.perAxis("STRIDE", stride, dim, func(k int) int { return steps[k] })
	q.perAxis("LB_EMBED", lbEmbed, dim, func(k int) int { return first(k) - q.layout.Shadow(k).Low })
	q.perAxis("UB_EMBED", ubEmbed, dim, func(k int) int { return last(k) + q.layout.Shadow(k).High })
	q.perAxis("AXIS_MAP", axisMap, dim, func(k int) int {
		if q.layout.Order() == layout.RowMajor {
			return len(q.indices) - k
		}
		return k + 1
	})
}
