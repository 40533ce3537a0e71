package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
)

// planShift joins the moves of one or two pairs of sections. The shift is shorter than the axis, and if it wraps, positive.
func planShift(from, to *layout.Layout, s kernel.Shift, rank int) *Plan {
	p := &Plan{from: from, to: to, shifted: true, stays: !hidden.Of(from).Divided(s.Axis) && from.SameOwners(to)}
	add := func(src, dst, n int) {
		section := func(l *layout.Layout, first int) *layout.Layout {
			ranges := make([]layout.Range, l.Axes())
			ranges[s.Axis] = layout.Span(first, first+n, 1)
			cut, _ := l.Section(ranges...) // it lies within the axis
			return cut
		}
		// inParts turns positions in the sections' parts into those in the arrays'.
		inParts := func(t transfer, source, target int) transfer {
			t.overlaps = slices.Clone(t.overlaps)
			t.overlaps[s.Axis] = t.overlaps[s.Axis].Moved(
				index.Set(from.Part(source).Indices(s.Axis)).Below(src), index.Set(to.Part(target).Indices(s.Axis)).Below(dst))
			return t
		}
		piece := planMove(section(from, src), section(to, dst), rank)
		for _, t := range piece.local {
			p.local = append(p.local, inParts(t, rank, rank))
		}
		for _, t := range piece.sends {
			p.sends = append(p.sends, inParts(t, rank, t.peer))
		}
		for _, t := range piece.receives {
			p.receives = append(p.receives, inParts(t, t.peer, rank))
		}
	}
	n, ranks := from.Extent(s.Axis), from.Ranks()
	add(max(s.By, 0), max(-s.By, 0), n-max(s.By, -s.By))
	if s.Wraps {
		add(0, n-s.By, s.By)
	}
	slices.SortStableFunc(p.sends, func(a, b transfer) int { return (a.peer-rank+ranks)%ranks - (b.peer-rank+ranks)%ranks })
	slices.SortStableFunc(p.receives, func(a, b transfer) int { return (rank-a.peer+ranks)%ranks - (rank-b.peer+ranks)%ranks })
	return p
}
