package call

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// A fitting is the layout and the memory that an array gets at the end of a call.
type fitting[T storage.Element] struct {
	layout *layout.Layout
	view   storage.View[T]
}

// wouldFit reports whether FitWindows would spare later calls their copies.
func (s *Window[T]) wouldFit() bool {
	if !s.actual.CanFit() {
		return false
	}
	sizes, _ := s.windows.Blocks()
	return sizes != nil
}

// prepareFit makes a window whose memory the array can keep, if that is of use. Each rank then holds the elements that it supplies.
func (s *Window[T]) prepareFit(c *Call) error {
	if s.suitsAlready() {
		return nil
	}
	l, err := s.suppliers()
	if l == nil {
		return err
	}
	if err := s.checkRoom(c); err != nil {
		return err
	}
	window, err := storage.New[T](s.part)
	if err != nil {
		return err
	}
	rank := c.team.Comm().Rank()
	part, memory := l.Part(rank), []T(nil)
	if part.Size() > 0 {
		var shadows []layout.Shadow
		for k, x := range s.windows.Box(rank) {
			lo, hi, _ := part.Indices(k).Bounds()
			shadows = append(shadows, layout.Shadow{Low: lo - x.Lo, High: x.Hi - hi})
		}
		own, err := layout.New(layout.Serial.Ordered(s.Order).UnevenShadow(shadows...), 1, part.Shape()...)
		if err != nil {
			return err
		}
		part, memory = own.Part(0), window.Data()
	}
	view, err := storage.WrapPart(memory, part)
	s.View, s.fit = window, &fitting[T]{l, view}
	return err
}

// suppliers returns the layout in which each rank holds the elements that it supplies, or nil if there is none.
func (s *Window[T]) suppliers() (*layout.Layout, error) {
	sizes, ranks := s.windows.Blocks()
	if sizes == nil {
		return nil, nil
	}
	formats, grid := make([]layout.Format, len(sizes)), make([]int, len(sizes))
	for k, along := range sizes {
		formats[k], grid[k] = layout.GenBlock(along...), len(along)
	}
	m := layout.Dist(formats...).Onto(grid...).Ordered(s.Order)
	if !slices.Equal(ranks, index.UpTo[int](len(ranks))) {
		m = m.On(ranks...)
	}
	l, err := layout.New(m, s.actual.Layout().Ranks(), s.windows.Shape...)
	if err != nil {
		return nil, err
	}
	return l.Section(make([]layout.Range, len(sizes))...)
}

// suitsAlready reports whether every window is just its rank's part.
func (s *Window[T]) suitsAlready() bool {
	given := s.actual.Layout()
	for rank := range given.Ranks() {
		for k, x := range s.windows.Box(rank) {
			lo, hi, contiguous := given.Part(rank).Indices(k).Bounds()
			if s.windows.Size(rank) > 0 && (!contiguous || x.Span != index.Span{Lo: lo, Hi: hi}) {
				return false
			}
		}
	}
	return given.Axes() == 1 || given.Order() == s.Order
}
