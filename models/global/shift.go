package global

import (
	"cmp"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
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
		if o.Has(boundaries) {
			spread(o, vacated, fillerOf(o, vacated), axis)
		} else {
			vacated.View().Fill(boundary)
		}
	})
}

// shiftBy wraps round unless it is told how to fill the vacated elements.
func shiftBy[T runtime.Element](o *operation, dst, src *dist.Array[T], axis, shift int, fill func(*dist.Array[T])) error {
	return o.reads(source, src).writes(target, dst).with("axis %d, shift %d", axis, shift).run(func() {
		requireSameShape(named(target, dst), named(source, src))
		requireAxis(src, axis)
		ofOptions := o.Operands()[:len(o.Operands())-2] // Shifts and Boundaries come before the source and the target
		for _, a := range ofOptions {
			requireLines(a, named(source, src), axis)
		}
		if o.Has(boundaries) {
			o.filler = collective.Unaliased(o, fillerOf(o, src), dst)
		}
		n := src.Layout().Extent(axis)
		src = collective.Unaliased(o, src, dst)
		if src.Layout().Size() == 0 {
			return
		}
		span := func(a *dist.Array[T], lo, hi int) *dist.Array[T] {
			return sectionAlong(a, axis, layout.Span(lo, hi, 1))
		}
		switch {
		case o.Has(shifts):
			shiftLines(o, dst, src, axis, shift, fill)
		case fill == nil:
			shift = modulo(shift, n)
			collective.Assign(o, span(dst, 0, n-shift), span(src, shift, n))
			collective.Assign(o, span(dst, n-shift, n), span(src, 0, shift))
		case shift >= 0:
			shift = min(shift, n)
			collective.Assign(o, span(dst, 0, n-shift), span(src, shift, n))
			fill(span(dst, n-shift, n))
		default:
			shift = -max(shift, -n)
			collective.Assign(o, span(dst, shift, n), span(src, 0, n-shift))
			fill(span(dst, 0, shift))
		}
	})
}

func modulo(i, n int) int { return (i%n + n) % n }

// lineShift returns how far one line moves: from 0 to n-1 if it wraps round, and otherwise
// from -n to n.
func lineShift(common, own, n int, wraps bool) int {
	if wraps {
		return modulo(common%n+own%n, n)
	}
	by := common + own
	if overflowed := by > common != (own > 0); overflowed {
		by = cmp.Compare(own, 0) * n
	}
	return min(max(by, -n), n)
}

// shiftLines shifts each line by its own amount.
func shiftLines[T runtime.Element](o *operation, dst, src *dist.Array[T], axis, shift int, fill func(*dist.Array[T])) {
	u := o.arrangeLinesAlong(src, axis)
	if u.starts != nil {
		shiftDistributedLines(o, dst, src, axis, shift, fill)
		return
	}
	amounts := collective.Temporary[int64](o, o.compact(o.acrossLines(u.layout, 0), layout.ColumnMajor))
	collective.Assign(o, amounts, o.shifts)
	values, n := fetchLines(u, src), u.length
	if fill != nil {
		fill(dst)
	}
	collective.Store(o, permute(o, dst, u.axes), u.layout, collective.Dense, updateIf(fill != nil), func(staged *dist.Array[T]) {
		for line, own := range collective.Elements(amounts)[:len(values)/n] {
			to, from := collective.Elements(staged)[line*n:][:n], values[line*n:][:n]
			by := lineShift(shift, int(own), n, fill == nil)
			copy(to[max(-by, 0):], from[max(by, 0):])
			if fill == nil {
				copy(to[n-by:], from)
			}
		}
	})
}

// shiftDistributedLines gathers each element by its position in src, as the lines are divided among ranks.
func shiftDistributedLines[T runtime.Element](o *operation, dst, src *dist.Array[T], axis, shift int, fill func(*dist.Array[T])) {
	home := o.single(dst.Layout(), layout.ColumnMajor)
	positions, n, stride := collective.Temporary[int64](o, home), home.Extent(axis), 1
	for k := range axis {
		stride *= home.Extent(k)
	}
	spread(o, positions, o.shifts, axis)
	w := newLoop(o, home)
	amounts := attach(w, positions)
	w.each(func(r *Run) {
		amounts, here := amounts.of(r), r.positions()
		for i, index := range r.Indices(axis) {
			from := index + lineShift(shift, int(amounts[i]), n, fill == nil)
			if fill == nil {
				from %= n
			}
			amounts[i] = nowhere
			if from >= 0 && from < n {
				amounts[i] = int64(here[i] + (from-index)*stride)
			}
		}
	})
	route := newRoute(o, home, src.Layout(), collective.Elements(positions))
	if fill != nil {
		fill(dst)
	}
	gather(o, route, dst, src, fill != nil)
}
