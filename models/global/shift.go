package global

import (
	"cmp"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// CShift is CSHIFT: along the axis, element i of dst becomes element i+shift of src,
// wrapping round. It takes [Shifts].
//
// Collective.
func CShift[T runtime.Element](dst, src *runtime.Array[T], axis, shift int, options ...Option) error {
	var none T
	return shiftBy(begin("CShift", shifts, options), inner(dst), inner(src), kernel.Shift{Axis: axis, By: shift, Wraps: true}, none)
}

// EOShift is EOSHIFT: along the axis, element i of dst becomes element i+shift of
// src, or boundary if there is none. It takes [Shifts] and [Boundaries].
//
// Collective.
func EOShift[T runtime.Element](dst, src *runtime.Array[T], axis, shift int, boundary T, options ...Option) error {
	o := begin("EOShift", shifts|boundaries, options)
	collective.WithValue(o, "boundary %v", boundary)
	return shiftBy(o, inner(dst), inner(src), kernel.Shift{Axis: axis, By: shift}, boundary)
}

func shiftBy[T runtime.Element](o *operation, dst, src *dist.Array[T], s kernel.Shift, boundary T) error {
	axis, common := s.Axis, s.By
	// describe lists the move, unless nothing moves or the arrays do not suit the kernels.
	describe := func(dst, src *dist.Array[T]) bool {
		if l := src.Layout(); o.Has(shifts) || axis < 0 || axis >= l.Axes() || l.Size() == 0 {
			return false
		}
		n := src.Layout().Extent(axis)
		s.By, o.moves = lineShift(common, 0, n, s.Wraps), o.moves[:0]
		move := o.newMove()
		move.Shift = s
		return max(s.By, -s.By) < n && dst.MoveFrom(src, move)
	}
	o.reads(source, src).writes(target, dst).withNumbers("axis %d, shift %d", axis, common)
	return o.runMoving(func() bool { return !o.Has(boundaries) && describe(dst, src) }, func() {
		moved := o.finishMoves(false)
		requireSameShape(named(target, dst), named(source, src))
		requireAxis(src, axis)
		ofOptions := o.Operands()[:len(o.Operands())-2] // Shifts and Boundaries come before the source and the target
		for _, a := range ofOptions {
			requireLines(a, named(source, src), axis)
		}
		if o.Has(boundaries) {
			o.filler = collective.Unaliased(o, fillerOf(o, src), dst)
		}
		if src.Layout().Size() == 0 {
			return
		}
		n := src.Layout().Extent(axis)
		vacate := func(lo, hi int) {
			if o.Has(boundaries) {
				spread(o, sectionAlong(dst, axis, layout.Span(lo, hi, 1)), fillerOf(o, dst), axis)
			} else {
				fillSlab(o, dst, axis, lo, hi, boundary)
			}
		}
		if o.Has(shifts) {
			fill := func() { vacate(0, n) }
			if s.Wraps {
				fill = nil
			}
			shiftLines(o, dst, collective.Unaliased(o, src, dst), axis, common, fill)
			return
		}
		by := lineShift(common, 0, n, s.Wraps)
		if !moved && max(by, -by) < n {
			from := collective.Fetch(o, collective.Unaliased(o, src, dst), src.Layout(), collective.InRuns)
			collective.Store(o, dst, dst.Layout(), collective.InRuns, collective.Overwrite, func(to *dist.Array[T]) {
				describe(to, from)
				collective.Check(hidden.Of(o.Team.Mover()).Copy(o.moves))
			})
		}
		if !s.Wraps && by > 0 {
			vacate(n-by, n)
		} else if by < 0 {
			vacate(0, -by)
		}
	})
}

// fillSlab sets the elements whose indices along an axis are from lo to hi-1.
func fillSlab[T runtime.Element](o *operation, dst *dist.Array[T], axis, lo, hi int, value T) {
	collective.Store(o, dst, dst.Layout(), collective.InRuns, collective.Update, func(out *dist.Array[T]) {
		w := newLoop(o, dst.Layout())
		w.limit(axis, lo, hi-lo, 1)
		visitAll(w, filling[T]{attach(w, out), value})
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
func shiftLines[T runtime.Element](o *operation, dst, src *dist.Array[T], axis, shift int, fill func()) {
	u := o.arrangeLinesAlong(src, axis)
	if u.starts != nil {
		shiftDistributedLines(o, dst, src, axis, shift, fill)
		return
	}
	amounts := collective.Temporary[int64](o, o.compact(o.acrossLines(u.layout, 0), layout.ColumnMajor))
	collective.Assign(o, amounts, o.shifts)
	values, n := fetchLines(u, src), u.length
	if fill != nil {
		fill()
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
func shiftDistributedLines[T runtime.Element](o *operation, dst, src *dist.Array[T], axis, shift int, fill func()) {
	home := o.single(dst.Layout(), layout.ColumnMajor)
	positions, n, stride := collective.Temporary[int64](o, home), home.Extent(axis), 1
	for k := range axis {
		stride *= home.Extent(k)
	}
	spread(o, positions, o.shifts, axis)
	w := newLoop(o, home)
	amounts := attach(w, positions)
	wraps := fill == nil
	w.each(func(r *Run) {
		amounts, here := amounts.of(r), r.positions()
		for i, index := range r.Indices(axis) {
			from := index + lineShift(shift, int(amounts[i]), n, wraps)
			if wraps {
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
		fill()
	}
	gather(o, route, dst, src, fill != nil)
}
