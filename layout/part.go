package layout

import (
	"fmt"
	"iter"
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
)

// A Part is what one rank holds: every combination of its [Indices] along each
// axis, stored densely in ascending order. It need not be one box.
type Part struct {
	layout  *Layout
	proc    int // -1 outside the grid
	replica int // -1 there, and where an aligned array has no copy
}

// Part returns the part of a rank. It panics if the team has no such rank.
func (l *Layout) Part(rank int) Part {
	if rank < 0 || rank >= l.ranks {
		panic(fmt.Sprintf("layout: no rank %d in a team of %d", rank, l.ranks))
	}
	proc := rank
	if l.positions != nil {
		if proc = -1; rank < len(l.positions) {
			proc = int(l.positions[rank]) - 1
		}
	}
	if proc < 0 || proc >= l.cells*l.copies {
		return Part{l, -1, -1}
	}
	replica := proc / l.cells
	for _, s := range l.replicatedDims {
		i, holds := slices.BinarySearch(s.coordinates, s.dim.coordinate(proc))
		if !holds {
			return Part{l, proc, -1}
		}
		replica = replica*len(s.coordinates) + i
	}
	return Part{l, proc, replica}
}

// Layout returns the layout of the whole array.
func (p Part) Layout() *Layout { return p.layout }

// Replica returns which copy of the array the part belongs to, or -1 if none: then
// all its extents are 0. The parts of replica 0 hold each element exactly once.
func (p Part) Replica() int { return p.replica }

// Coordinates returns the rank's place in [Layout.Grid], and whether it has one.
func (p Part) Coordinates() (coordinates []int, inGrid bool) {
	if p.proc < 0 {
		return nil, false
	}
	for _, d := range p.layout.distributed() {
		coordinates = append(coordinates, d.coordinate(p.proc))
	}
	return coordinates, true
}

// Division returns which of an axis's divisions a part lies in, or -1 if
// it belongs to no replica. Parts in the same one have the same indices along that axis.
func (l internals) Division(p Part, axis int) int {
	if p.replica < 0 {
		return -1
	}
	return l.axes[axis].dim.coordinate(p.proc)
}

// Blocks yields, as local ranges [lo,hi), the indices along an axis that lie in each
// block of the distribution. Unlike [Indices.Runs], neighbouring blocks stay apart.
func (p Part) Blocks(axis int) iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		a, held := &p.layout.axes[axis], index.Set(p.Indices(axis))
		for lo, n := 0, held.Len(); lo < n; {
			_, end := a.dim.blockAround(a.offset+a.step*held.At(lo)).Preimage(a.offset, a.step, a.extent).Hull()
			if !yield(lo, held.Below(end)) {
				return
			}
			lo = held.Below(end)
		}
	}
}

// Indices returns the global indices that the part holds along an axis.
func (p Part) Indices(axis int) Indices {
	a := &p.layout.axes[axis]
	if p.replica < 0 {
		return Indices{}
	}
	return Indices(a.owned(a.dim.coordinate(p.proc)))
}

// Own is for the calling rank's part, which every operation asks about. The layout keeps the latest.
func (l internals) Own(rank int) *index.Own {
	own := l.own.Load()
	if own == nil || own.Rank != rank {
		part := l.Part(rank)
		own = &index.Own{Rank: rank, Size: part.Size()}
		for k := range l.axes {
			own.Sets[k] = index.Set(part.Indices(k))
			own.Len[k] = own.Sets[k].Len()
			own.First[k], _ = own.Sets[k].Hull()
		}
		l.own.Store(own)
	}
	return own
}

// Shape returns the local extents, without shadows.
func (p Part) Shape() []int { return p.layout.perAxis(func(k int) int { return p.Indices(k).Len() }) }

// Size returns the number of elements in the part, without shadows.
func (p Part) Size() int {
	if p.replica < 0 {
		return 0
	}
	size := 1
	for k := range p.layout.axes {
		size *= p.Indices(k).Len()
	}
	return size
}

// StoredSize returns the number of elements in the part's storage. Shadows
// surround every part, even an empty one.
func (p Part) StoredSize() int {
	if len(p.layout.axes) == 0 {
		return p.Size()
	}
	size := 1
	for k := range p.layout.axes {
		s := p.layout.Shadow(k)
		size *= s.Low + p.Indices(k).Len() + s.High
	}
	return size
}

// Indices are the global indices that one rank holds along one axis.
type Indices index.Set

// Len returns the local extent.
func (x Indices) Len() int { return index.Set(x).Len() }

// Global returns the global index at a local one. It panics unless
// 0 <= local < Len().
func (x Indices) Global(local int) int {
	global := index.Set(x).At(local)
	if _, end := index.Set(x).Hull(); local < 0 || global >= end {
		panic(fmt.Sprintf("layout: local index %d is outside an extent of %d", local, x.Len()))
	}
	return global
}

// Local returns the local index of a global one, and whether it is held at all.
func (x Indices) Local(global int) (local int, held bool) {
	if s := index.Set(x); s.Has(global) {
		return s.Below(global), true
	}
	return 0, false
}

// Bounds returns the smallest range [lo,hi) that holds the indices, and whether
// they fill it, as they do under every format but [Cyclic] and [Indirect]. If
// there are none, lo equals hi.
func (x Indices) Bounds() (lo, hi int, contiguous bool) {
	lo, hi = index.Set(x).Hull()
	return lo, hi, index.Set(x).IsInterval()
}

// Runs yields the indices as ascending ranges [lo,hi), none of which touch.
func (x Indices) Runs() iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		s := index.Set(x)
		for lo, hi := s.Next(0); lo < hi && yield(lo, hi); {
			lo, hi = s.Next(hi)
		}
	}
}

// All yields each local index with its global index.
func (x Indices) All() iter.Seq2[int, int] {
	return func(yield func(local, global int) bool) {
		local := 0
		for lo, hi := range x.Runs() {
			for global := lo; global < hi; global++ {
				if !yield(local, global) {
					return
				}
				local++
			}
		}
	}
}
