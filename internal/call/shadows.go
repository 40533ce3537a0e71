package call

import (
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
)

// prepareShadows fills the shadows of an input, and empties those of an output.
func (s *Array[T]) prepareShadows(c *Call, state dist.Shadows) error {
	switch {
	case s.Intent == Out && !samePeriods(s.actual.Layout(), s.Part.Layout()):
		s.actual.MarkShadows(dist.LostInCall)
	case s.inPlace() && state == dist.Open && s.actual.Shadows() == dist.Open:
		return nil // the caller's own deposits stay
	case s.inPlace():
		s.actual.MarkShadows(state)
	case s.Intent == Out || s.Intent == InOut:
		s.actual.MarkShadows(dist.LostInCall)
	}
	if state == dist.Filled {
		return redistribute.FillShadows(c.team.Mover(), s.View, s.Part.Layout())
	}
	s.View.ClearShadows()
	return nil
}

// samePeriods reports whether the shadows of two layouts wrap round on the same axes.
func samePeriods(a, b *layout.Layout) bool {
	for k := range a.Axes() {
		if a.Periodic(k) != b.Periodic(k) {
			return false
		}
	}
	return true
}

// returnShadows tells an array what a GLOBAL body has left in its shadows.
func (s *Array[T]) returnShadows() {
	if s.Dummy != nil && s.shadowed && s.inPlace() && s.actual.Shadows() != s.Dummy.Shadows() {
		s.actual.MarkShadows(s.Dummy.Shadows())
	}
}
