package call

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/storage"
)

// Guarded describes the window's dense storage.
func (s *Window[T]) Guarded(c *Call) guard.Argument {
	return guard.Argument{Name: s.Name, Size: raw.Size[T](), Input: s.Intent == In, Element: func(position int) string { return s.cell(c, position) }}
}

// cell names a position in the window's dense storage, by the indices of BOUNDS.
func (s *Window[T]) cell(c *Call, position int) string {
	at := unravel(position, s.part.Shape(), s.Order)
	var bounds []string
	for k, x := range s.windows.Box(c.team.Comm().Rank()) {
		at[k], bounds = at[k]+x.Lo, append(bounds, fmt.Sprintf("%d:%d", x.Lo+s.First[k], x.Hi-1+s.First[k]))
	}
	return s.element(at) + ", where the window is (" + human.Join(bounds, func(text string) string { return text }, ",") + ")"
}

func (s *Window[T]) element(at []int) string {
	for k := range at {
		at[k] += s.First[k]
	}
	return s.Name + "(" + human.Join(at, strconv.Itoa, ",") + ")"
}

// cells returns a dense copy of the window.
func (s *Window[T]) cells() storage.View[T] {
	// Neither can fail, as the shape is the window's own.
	dense, _ := storage.WrapPart(make([]T, s.part.Size()), s.part)
	_ = storage.Copy(dense, s.View)
	return dense
}

func (s *Window[T]) beforeBody(*Call) error {
	if s.Intent != Out || s.part.Size() == 0 {
		return nil
	}
	s.before = s.cells()
	unset := s.cells()
	markFor[T](s.part.Size()).fill(bytesOf(unset))
	return storage.Copy(s.View, unset)
}

// afterBody takes the marks out of an output again, and reports one that was left in an element that the rank answers for.
func (s *Window[T]) afterBody(c *Call, _ bool) (violation *guard.Violation) {
	if s.Intent != Out || s.part.Size() == 0 {
		return nil
	}
	m, now, rank := markFor[T](s.part.Size()), s.cells(), c.team.Comm().Rank()
	restored := slices.Clone(s.before.Data())
	if state, _ := m.scan(bytesOf(now)); state == allSet {
		return nil
	}
	m.storeSet(raw.Cast[byte](restored), bytesOf(now))
	supplied, cores, shape := s.windows.Supplied(rank), s.windows.Cores(rank), s.part.Shape()
	for position := range restored {
		if at := unravel(position, shape, s.Order); !covers(supplied, at) || !covers(cores, at) {
			now.Data()[position] = restored[position]
		}
	}
	if state, offset := m.scan(bytesOf(now)); state != allSet {
		violation = neverSet(s.Name, s.cell(c, offset/raw.Size[T]()))
		violation.Text += ", and declare a SHADOW for any cells that are a neighbour's to set"
	}
	copy(now.Data(), restored)
	_ = storage.Copy(s.View, now) // they have one shape
	return violation
}

// covers reports whether a cell is in the product of the stretches.
func covers(stretches [][]index.Stretch, at []int) bool {
	for k, along := range stretches {
		if !slices.ContainsFunc(along, func(x index.Stretch) bool { return at[k] >= x.At && at[k] < x.At+x.Len() }) {
			return false
		}
	}
	return stretches != nil
}

func (s *Window[T]) noteStale(c *Call) error {
	if !s.Intent.Written() || !dist.HasShadows(s.actual.Layout()) {
		return nil
	}
	return Blame(s.Name, s.actual.NoteStale("the call of "+c.Name))
}
