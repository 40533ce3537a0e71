package main

import (
	"math"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/storage"
)

// product multiplies extents, and saturates above any buffer's length.
func product(extents []int) int {
	const limit = math.MaxInt / 32
	n := 1
	for _, extent := range extents {
		if n > limit/max(extent, 1) {
			n = limit
		} else {
			n *= extent
		}
	}
	return n
}

// dimensions returns the extents of the buffer that this rank's part uses, given those
// that the caller declared, if any. Room after the last line is left out.
func (p *teamLayout) dimensions(declared []int) []int {
	stored := p.stored()
	if slices.Contains(stored, 0) {
		return stored
	}
	if declared == nil && p.leading > 0 {
		declared = []int{p.leading, stored[1]}
	}
	slowest := len(stored) - 1
	if p.layout.Order() == layout.RowMajor {
		slowest = 0
	}
	used := slices.Clone(stored)
	for k, n := range declared {
		if n < stored[k] {
			refuse(badArgument, "the buffer is %s, but this rank's part is %s with any shadows", human.Shape(declared), human.Shape(stored))
		}
		if k != slowest {
			used[k] = n
		}
	}
	if p.leading > 0 && declared[0] != p.leading {
		refuse(badArgument, "the buffer's leading dimension is %d, but the descriptor's is %d", declared[0], p.leading)
	}
	return used
}

// length returns the elements in a buffer of those dimensions.
func (p *teamLayout) length(dimensions []int) int {
	if len(dimensions) == 0 {
		return p.part().Size() // 1 if this rank holds the scalar, and otherwise 0
	}
	return product(dimensions)
}

// elementsAt returns the caller's memory as n elements.
func elementsAt[T storage.Element](p unsafe.Pointer, n int) []T {
	if n == 0 {
		return nil
	}
	if uintptr(p)%unsafe.Alignof(*new(T)) != 0 {
		refuse(badArgument, "the buffer is not aligned for %s", raw.Name[T]())
	}
	return sliceAt((*T)(p), n, "the buffer")
}

// interior returns the elements of a part within its whole buffer.
func interior[T storage.Element](buffer storage.View[T], part layout.Part) storage.View[T] {
	for k, n := range part.Shape() {
		low := part.Layout().Shadow(k).Low
		buffer = buffer.Slice(k, low, low+n, 1)
	}
	return buffer
}

// fillPaddedShadows is redistribute.FillShadows for a buffer with padding. Only a dense
// view can have shadows, so the cells near the part's surface pass through one.
func fillPaddedShadows[T storage.Element](m *redistribute.Mover, buffer, dense storage.View[T], l *layout.Layout) {
	cells := dense
	for k := range l.Axes() {
		cells = cells.Slice(k, -l.Shadow(k).Low, dense.Extent(k)+l.Shadow(k).High, 1)
		buffer = buffer.Slice(k, 0, cells.Extent(k), 1)
	}
	copySlab := func(dst, src storage.View[T], axis, lo, hi int) {
		if lo < hi && cells.Size() > 0 {
			collective.Check(storage.Copy(dst.Slice(axis, lo, hi, 1), src.Slice(axis, lo, hi, 1)))
		}
	}
	for k := range l.Axes() {
		s, n := l.Shadow(k), dense.Extent(k)
		copySlab(cells, buffer, k, s.Low, s.Low+min(s.High, n))
		copySlab(cells, buffer, k, s.Low+max(n-s.Low, 0), s.Low+n)
	}
	collective.Check(redistribute.FillShadows(m, dense, l))
	for k := range l.Axes() {
		s, n := l.Shadow(k), dense.Extent(k)
		copySlab(buffer, cells, k, 0, s.Low)
		copySlab(buffer, cells, k, s.Low+n, s.Low+n+s.High)
	}
}

// borrow returns a temporary for a part, which dist.Return gives back.
func borrow[T storage.Element](part layout.Part) storage.View[T] {
	v, err := dist.Borrow[T](part, false)
	if err != nil {
		refuse(badSystem, "%v", err)
	}
	return v
}
