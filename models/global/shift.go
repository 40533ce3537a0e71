package global

import (
	"github.com/trine-hpc/trine/internal/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// CShift is CSHIFT: along the axis, element i of dst becomes element i+shift of src,
// wrapping round. It takes [Shifts].
//
// Collective.
func CShift[T runtime.Element](dst, src *runtime.Array[T], axis, shift int, options ...Option) error {
	o := begin("CShift", shifts, options)
	return shiftBy(o, inner(dst), inner(src), axis, shift, nil)
}

// EOShift is EOSHIFT: along the axis, element i of dst becomes element i+shift of
// src, or boundary if there is none. It takes [Shifts] and [Boundaries].
//
// Collective.
func EOShift[T runtime.Element](dst, src *runtime.Array[T], axis, shift int, boundary T, options ...Option) error {
	o := begin("EOShift", shifts|boundaries, options).with("boundary %v", boundary)
	return shiftBy(o, inner(dst), inner(src), axis, shift, func(vacated *dist.Array[T]) {
		if o.has(boundaries) {
			spread(o, vacated, fillerOf(o, vacated), axis)
		} else {
			vacated.View().Fill(boundary)
		}
	})
}

// shiftBy wraps round unless it is told how to fill what falls vacant.
func shiftBy[T runtime.Element](o *operation, dst, src *dist.Array[T], axis, shift int, fill func(*dist.Array[T])) error {
	return o.on(source, src).on(target, dst).with("axis %d, shift %d", axis, shift).do(func() {
		sameShape(operand{target, dst}, operand{source, src})
		requireAxis(src, axis)
		for _, a := range o.operands[:len(o.operands)-2] {
			requireLines(a, operand{source, src}, axis)
		}
		if o.has(boundaries) {
			o.filler = apart(o, fillerOf(o, src), dst)
		}
		n := src.Layout().Extent(axis)
		if src = apart(o, src, dst); src.Layout().Size() == 0 {
			return
		}
		span := func(a *dist.Array[T], lo, hi int) *dist.Array[T] { return cut(a, axis, layout.Span(lo, hi, 1)) }
		switch {
		case o.has(shifts):
			shiftLines(o, dst, src, axis, shift, fill)
		case fill == nil:
			shift = wrap(shift, n)
			assign(o, span(dst, 0, n-shift), span(src, shift, n))
			assign(o, span(dst, n-shift, n), span(src, 0, shift))
		case shift >= 0:
			shift = min(shift, n)
			assign(o, span(dst, 0, n-shift), span(src, shift, n))
			fill(span(dst, n-shift, n))
		default:
			shift = -max(shift, -n)
			assign(o, span(dst, shift, n), span(src, 0, n-shift))
			fill(span(dst, 0, shift))
		}
	})
}

func wrap(i, n int) int { return (i%n + n) % n }

// shiftLines gathers each element from where its line's own amount points.
func shiftLines[T runtime.Element](o *operation, dst, src *dist.Array[T], axis, shift int, fill func(*dist.Array[T])) {
	home := o.single(dst.Layout(), layout.ColumnMajor)
	positions, n, stride := temporary[int64](o, home), home.Extent(axis), 1
	for k := range axis {
		stride *= home.Extent(k)
	}
	spread(o, positions, o.shifts, axis)
	w := newWalk(o, home)
	amounts := follow(w, positions)
	w.each(func(r *Run) {
		amounts, here := amounts.of(r), r.positions()
		for i, index := range r.Indices(axis) {
			own := int(amounts[i])
			by := shift + own
			if fill == nil {
				by = wrap(index+shift%n+own%n, n) - index
			} else if overflowed := by > shift != (own > 0); overflowed || by < -index || by >= n-index {
				amounts[i] = nowhere
				continue
			}
			amounts[i] = int64(here[i] + by*stride)
		}
	})
	route := newRoute(o, home, src.Layout(), elements(positions))
	if fill != nil {
		fill(dst)
	}
	gather(o, route, dst, src, fill != nil)
}
