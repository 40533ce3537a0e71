package dist

import (
	"cmp"
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// Section returns a view of part of a. It keeps a's number, since ranks need not
// make sections in step.
func (a *Array[T]) Section(ranges []layout.Range) (*Array[T], error) {
	if err := a.Usable(a.Team()); err != nil {
		return nil, err
	}
	l, err := a.Layout().Section(ranges...)
	if err != nil {
		return nil, err
	}
	s := &Array[T]{
		team: a.team, layout: l, view: a.view, number: a.number, lent: true,
		owner: a.owner, parent: cmp.Or(a.parent, a), region: slices.Clone(a.region), uneven: a.uneven,
	}
	s.moves = s.parent.moves
	if s.Part().Size() == 0 {
		if s.view, err = storage.WrapPart[T](nil, s.Part()); err != nil {
			return nil, err
		}
	}
	axis := 0 // of the section
	for k, r := range ranges {
		first, step, count, kept, _ := index.Range(r).Resolve(a.layout.Extent(k)) // Section has checked it
		name := a.layout.Format(k).Name()
		even := step == 1 || step == -1 || name != "INDIRECT" && (name != "CYCLIC" || a.layout.BlockSize(k) == 1)
		s.uneven = s.uneven || !even
		if s.Part().Size() > 0 {
			s.cut(a.Part().Indices(k), axis, first, step, kept, even)
		}
		i := slices.IndexFunc(a.region, func(span layout.Subscript) bool { return span.Axis == k })
		span := &s.region[i]
		*span = layout.Subscript{Axis: -1, Stride: span.Stride * step, Offset: span.Offset + span.Stride*first, Count: count}
		if kept {
			span.Axis, axis = axis, axis+1
		}
	}
	return s, nil
}

// current cuts a section again if its array has been remapped since.
func (a *Array[T]) current() *Array[T] {
	if a.parent == nil || a.moves == a.parent.moves || a.freed {
		return a
	}
	// Only an array that owns its elements can move, so the region is the parent's.
	ranges := make([]layout.Range, len(a.region))
	for k, span := range a.region {
		if ranges[k] = layout.At(span.Offset); span.Axis >= 0 {
			ranges[k] = layout.Span(span.Offset, span.Offset+span.Stride*span.Count, span.Stride)
		}
	}
	if s, err := a.parent.Section(ranges); err == nil { // or else the parent has been freed
		a.layout, a.view, a.uneven, a.moves = s.layout, s.view, s.uneven, s.moves
	}
	return a
}

// cut narrows one axis of the view, which so far holds the parent's indices.
func (a *Array[T]) cut(parent layout.Indices, axis, first, step int, kept, even bool) {
	if !kept {
		at, _ := parent.Local(first)
		a.view = a.view.Fix(axis, at)
		return
	}
	held := a.Part().Indices(axis)
	position := func(i int) int {
		at, _ := parent.Local(first + step*held.Global(i))
		return at
	}
	switch n := held.Len(); {
	case n == 1:
		a.view = a.view.Slice(axis, position(0), position(0)+1, 1)
	case even:
		stride := position(1) - position(0)
		a.view = a.view.Slice(axis, position(0), position(0)+n*stride, stride)
	default:
		a.view = a.view.Select(axis, n, position)
	}
}

// Strided reports whether every rank's view has strides.
func (a *Array[T]) Strided() bool { return !a.current().uneven }

// A Region is the elements that an array stands for, alike on all ranks.
type Region struct {
	Array int // the number of the array that owns them
	spans []layout.Subscript
}

// Region returns the elements that a stands for.
func (a *Array[T]) Region() Region { return Region{a.owner.number, a.region} }

// Overlaps reports whether two regions of a team share an element.
func (r Region) Overlaps(other Region) bool {
	if r.Array != other.Array {
		return false
	}
	for k, span := range r.spans {
		if span.Count == 0 || other.spans[k].Count == 0 || index.Intersect(setOf(span), setOf(other.spans[k])) == nil {
			return false
		}
	}
	return true
}

func setOf(span layout.Subscript) index.Set {
	last := span.Offset + span.Stride*(span.Count-1)
	return index.Periodic(min(span.Offset, last), 1, max(span.Stride, -span.Stride), max(span.Offset, last)+1)
}

// Hash adds which array or section a is.
func (a *Array[T]) Hash(h agree.Hash) agree.Hash {
	for _, span := range a.region {
		h = h.Int(span.Axis).Int(span.Stride).Int(span.Offset).Int(span.Count)
	}
	if a.owner != nil && a.owner.lease != nil {
		h = a.hashCopy(h)
	}
	return h.Int(a.number)
}

func spanText(span layout.Subscript) string {
	span.Axis = -1
	return span.String()
}
