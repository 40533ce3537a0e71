package redistribute

import (
	"github.com/trine-hpc/trine/internal/index"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// A reach is a stretch of one rank's elements that another stores, along one axis.
type reach struct {
	overlap *index.Overlap
	owned   bool // by the one that stores it, and not as a shadow
}

// planShadows treats a part with its shadows as a larger target. Corners, thin
// and empty neighbours, and wrapping then need no cases of their own.
func planShadows(l *layout.Layout, rank int) *Plan {
	reaches := make([][]reach, l.Axes())
	overlaps := make([]*index.Overlap, l.Axes())
	return (&Plan{from: l, to: l}).build(rank, func(list []transfer, src, dst, peer int) []transfer {
		source, target := l.Part(src), l.Part(dst)
		if source.Size() == 0 || source.Replica() != target.Replica() {
			return list
		}
		combinations := 1
		for k := range reaches {
			reaches[k] = appendReaches(reaches[k][:0], l, k, source.Indices(k), target.Indices(k))
			combinations *= len(reaches[k])
		}
		for n := range combinations {
			owned := true
			for k, choices := range reaches {
				r := choices[n%len(choices)]
				overlaps[k], owned, n = r.overlap, owned && r.owned, n/len(choices)
			}
			if !owned {
				list = append(list, newTransfer(peer, overlaps))
			}
		}
		return list
	})
}

func appendReaches(list []reach, l *layout.Layout, axis int, source, target layout.Indices) []reach {
	if source == target {
		list = append(list, reach{index.Run(0, 0, source.Len()), true})
	}
	shadow, n := l.Shadow(axis), l.Extent(axis)
	if shadow == (layout.Shadow{}) {
		return list
	}
	srcLo, srcHi, _ := source.Bounds()
	dstLo, dstHi, _ := target.Bounds()
	first, last := 0, 0
	if l.Periodic(axis) {
		first, last = -(shadow.Low/n+1)*n, (shadow.High/n+1)*n
	}
	for shift := first; shift <= last; shift += n {
		lo, hi := max(srcLo+shift, dstLo-shadow.Low), min(srcHi+shift, dstHi+shadow.High)
		if lo < hi && (shift != 0 || source != target) {
			list = append(list, reach{index.Run(lo-shift-srcLo, lo-dstLo, hi-lo), false})
		}
	}
	return list
}

// clearEdges zeroes the shadow cells that stand for no element.
func clearEdges[T storage.Element](v storage.View[T], part layout.Part) {
	l := part.Layout()
	var zero T
	for k := range l.Axes() {
		lo, hi, _ := part.Indices(k).Bounds()
		s := l.Shadow(k)
		// The local indices of the array's two ends.
		first, end := -lo, l.Extent(k)-lo
		switch {
		case part.Replica() < 0 || l.Size() == 0:
			withShadows(v, -1).Fill(zero)
			return
		case l.Periodic(k):
			continue
		}
		if -s.Low < first {
			withShadows(v, k).Slice(k, -s.Low, first, 1).Fill(zero)
		}
		if hi-lo+s.High > end {
			withShadows(v, k).Slice(k, end, hi-lo+s.High, 1).Fill(zero)
		}
	}
}

// withShadows widens every axis but one to take in its shadow.
func withShadows[T storage.Element](v storage.View[T], except int) storage.View[T] {
	for k := range v.Axes() {
		if s := v.Shadow(k); k != except && s != (layout.Shadow{}) {
			v = v.Slice(k, -s.Low, v.Extent(k)+s.High, 1)
		}
	}
	return v
}
