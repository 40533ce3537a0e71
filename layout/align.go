package layout

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
)

// A Subscript places an array along one axis of what it is aligned with. Make it
// with [Follow], [Pin] or [Everywhere].
//
// If Axis is 0 or more, index i of that axis of the array lies at Offset+Stride*i.
// If Axis is -1, the whole array has a copy at each of Count places: Offset,
// Offset+Stride, and so on.
type Subscript struct{ Axis, Stride, Offset, Count int }

// Follow puts index i of the array's axis at offset+stride*i. A negative stride
// reverses it.
func Follow(axis, stride, offset int) Subscript { return Subscript{axis, stride, offset, 0} }

// Pin puts the whole array at one index.
func Pin(index int) Subscript { return Subscript{-1, 1, index, 1} }

// Everywhere is HPF's * in a target: the array has a copy at every index.
var Everywhere = Subscript{-1, 1, 0, -1}

// An alignment is one subscript for each axis of a target.
type alignment struct {
	shape      []int
	subscripts []Subscript
}

// Align is HPF's ALIGN. Each element lives with the element that the subscripts
// name, in an array or template that has the target mapping and that shape. There
// is one subscript for each of its axes. An axis of the array that no subscript
// follows is collapsed: it is not distributed.
//
//	Align(m, []int{40, 20}, Follow(1, 1, 0), Follow(0, 1, 0)) // A(i,j) WITH T(j,i)
//	Align(m, []int{40, 20}, Follow(0, 2, 1), Everywhere)      // A(i) WITH T(2*i+1,*)
//
// The target may itself be aligned. Its order and shadows are not passed on.
func Align(target Mapping, shape []int, subscripts ...Subscript) Mapping {
	link := &alignment{slices.Clone(shape), slices.Clone(subscripts)}
	for k := range min(len(shape), len(subscripts)) {
		if subscripts[k] == Everywhere {
			link.subscripts[k].Count = shape[k]
		}
	}
	m := Mapping{kind: target.kind, formats: target.formats, grid: target.grid, ranks: target.ranks, align: link, link: link}
	if m.invalid = link.check(); m.invalid != nil || target.align == nil {
		return m
	}
	if m.invalid = errors.Join(target.invalid, target.link.fits(shape)); m.invalid != nil {
		return m
	}
	// A chain is resolved to its root at once, so sections of sections cost no more.
	m.align = &alignment{target.align.shape, slices.Clone(target.align.subscripts)}
	for k, outer := range m.align.subscripts {
		if outer.Axis < 0 {
			continue
		}
		s := link.subscripts[outer.Axis]
		if math.Abs(float64(outer.Stride))*math.Abs(float64(max(s.Stride, -s.Stride, s.Offset, -s.Offset))) > maxElements {
			m.invalid = errors.New("the strides of the alignments multiply to more than 2^56")
		}
		m.align.subscripts[k] = Subscript{s.Axis, outer.Stride * s.Stride, outer.Offset + outer.Stride*s.Offset, s.Count}
	}
	return m
}

// check finds the mistakes that do not depend on the aligned array's shape.
func (a *alignment) check() error {
	if len(a.subscripts) != len(a.shape) {
		return fmt.Errorf("ALIGN has %s for a target of shape %s; give one for each axis",
			human.Count(len(a.subscripts), "subscript", "subscripts"), human.Shape(a.shape))
	}
	followed := map[int]bool{}
	for k, s := range a.subscripts {
		switch {
		case s.Stride == 0 || min(s.Stride, s.Offset) < -maxElements || max(s.Stride, s.Offset) > maxElements:
			return fmt.Errorf("subscript %d of ALIGN has stride %d and offset %d; the stride cannot be 0, and neither can pass 2^56", k, s.Stride, s.Offset)
		case s.Axis < -1 || s.Axis < 0 && s.Count < 0:
			return fmt.Errorf("subscript %d of ALIGN is not from Follow, Pin or Everywhere", k)
		case s.Axis >= 0 && followed[s.Axis]:
			return fmt.Errorf("ALIGN follows axis %d twice; diagonals cannot be aligned", s.Axis)
		}
		followed[s.Axis] = true
	}
	return nil
}

// fits checks that every element of an array of that shape lands in the target.
func (a *alignment) fits(shape []int) error {
	for k, s := range a.subscripts {
		n := s.Count
		if s.Axis >= len(shape) {
			return fmt.Errorf("ALIGN follows axis %d, but the array has %s", s.Axis, human.Count(len(shape), "axis", "axes"))
		} else if s.Axis >= 0 {
			n = shape[s.Axis]
		}
		room := s.Offset
		if s.Stride > 0 {
			room = a.shape[k] - 1 - s.Offset
		}
		if n > 0 && (s.Offset < 0 || s.Offset >= a.shape[k] || n-1 > room/max(s.Stride, -s.Stride)) {
			return fmt.Errorf("ALIGN puts %s from %d in steps of %d on axis %d of the target, whose extent is %d",
				human.Count(n, "index", "indices"), s.Offset, s.Stride, k, a.shape[k])
		}
	}
	return nil
}

// Template returns the layout of what the array is ultimately aligned with. For an
// array that is not aligned, that is l.
func (l *Layout) Template() *Layout { return l.template }

// Alignment returns one subscript for each axis of the template.
func (l *Layout) Alignment() []Subscript {
	if l.mapping.align != nil {
		return slices.Clone(l.mapping.align.subscripts)
	}
	same := make([]Subscript, len(l.axes))
	for k := range same {
		same[k] = Follow(k, 1, 0)
	}
	return same
}

// Inherit stands, in a procedure's declaration, for the mapping of whatever array
// is passed. It can be given an order and shadows.
var Inherit = Mapping{kind: inherited}

// AsArgument returns the mapping that a declaration of m gives an argument with this layout: m itself,
// unless it is [Inherit].
func (l internals) AsArgument(m Mapping) Mapping {
	if m.kind != inherited || m.align != nil {
		return m
	}
	given := l.mapping
	given.order, given.shadows, given.periodic = m.order, m.shadows, m.periodic
	return given
}
