package interpret

import (
	"cmp"
	"fmt"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/layout"
)

// A routine that declares flux(lo:hi+1), with lo and hi from its part of d, takes its part of
// flux to start where that of d does. An array of the right size can still start elsewhere.

// checkAlignment refuses an array whose part is not the one that the routine's bounds describe.
func (a *Activation) checkAlignment() error {
	if a.decl.Serial || a.inputs != 0 && a.inputs == a.alignedFor {
		return nil
	}
	for _, d := range a.arrayArgs {
		if a.values[d.Index].Absent {
			continue
		}
		check := (*Activation).checkAxisAlignment
		if d.HasWindow() {
			check = (*Activation).checkWindowStart
		}
		for k := range d.Dims {
			if err := check(a, d, k); err != nil {
				return call.Blame(d.Name, err)
			}
		}
	}
	a.alignedFor = a.inputs
	return nil
}

// A span is a run of global indices, counting from 0.
type span struct{ first, count int }

// spanOf returns this rank's indices along an axis, unless they have gaps.
func (a *Activation) spanOf(d *hpf.Arg, k int) (span, bool) {
	part, err := a.part(d)
	if err != nil {
		return span{}, false
	}
	lo, hi, contiguous := part.Indices(k).Bounds()
	return span{lo, hi - lo}, contiguous
}

// A trial works out a routine's bounds as if this rank held other indices of one axis of one
// array, the reference. That shows how the bounds depend on where the part starts and on its size.
type trial struct {
	*Activation
	reference *hpf.Arg // the first that the bounds ask about
	axis      int
	several   bool  // they ask about others too
	held      *span // nil for the true ones
	span      span
	// asDeclared counts from the reference's declared lower bound, as the call does, and not from 1.
	asDeclared bool
}

func (s *trial) Integer(position int) (int, bool) {
	d := s.native.At(position)
	if d == nil || d.Dims != nil || d.Intent == hpf.Out || d.Type != hpf.Int32 && d.Type != hpf.Int64 {
		return 0, false
	}
	v, err := s.Scalar(d)
	return v.Int, err == nil
}

func (s *trial) Extent(int, int) (int, bool) { return 0, false }

// Static data has no value here, since nothing says how it goes with the parts.
func (s *trial) Static(*fsource.Static) (int, bool) { return 0, false }

// Scalar is part of [hpf.Env].
func (s *trial) Scalar(d *hpf.Arg) (hpf.Value, error) {
	if d.Role == hpf.Supplied {
		return hpf.Eval(d.Supply, s)
	}
	return s.Activation.Scalar(d)
}

// Inquire is part of [hpf.Env].
func (s *trial) Inquire(q *hpf.Inquiry) (int, error) {
	s.several = s.several || q.Name == "RANK"
	if q.Name != "LOCAL_SIZE" && q.Name != "LOCAL_LBOUND" && q.Name != "LOCAL_UBOUND" {
		return s.Activation.Inquire(q)
	}
	axis := max(q.Axis, 0)
	if s.reference == nil && s.isMapped(q.Array) {
		s.reference, s.axis = q.Array, axis
	}
	s.several = s.several || q.Array != s.reference || axis != s.axis || q.Axis < 0 && len(q.Array.Dims) > 1
	n, err := s.Activation.Inquire(q)
	switch {
	case err != nil || s.held == nil || s.several:
	case q.Name == "LOCAL_SIZE":
		n = s.held.count
	case q.Name == "LOCAL_LBOUND":
		n = s.held.first + 1
	default:
		n = s.held.first + s.held.count
	}
	if err != nil || q.Name == "LOCAL_SIZE" || s.asDeclared {
		return n, err
	}
	// A trial counts from 1, whatever the reference declares.
	first, err := q.Array.FirstIndex(axis, s.Activation)
	return n - (first - 1), err
}

// declaredBounds are those of an axis, in one trial.
type declaredBounds struct {
	lower, extent       int
	hasLower, hasExtent bool
}

func (s *trial) declaredBounds(axis fsource.Axis, held *span) (w declaredBounds) {
	s.held = held
	w.lower, w.hasLower = fsource.Eval(axis.Lower, s)
	w.extent, w.hasExtent = fsource.Extent(axis, s)
	return w
}

func (a *Activation) checkAxisAlignment(d *hpf.Arg, k int) error {
	axis, s := a.native.Axis(d, k), &a.trial
	*s = trial{Activation: a}
	actual := s.declaredBounds(axis, nil)
	if s.reference == nil || s.several || !actual.hasLower {
		return nil
	}
	own, ownIsRun := a.spanOf(d, k)
	reference, referenceIsRun := a.spanOf(s.reference, s.axis)
	if !ownIsRun || !referenceIsRun {
		return nil
	}
	boundsIf := func(first, count int) declaredBounds {
		s.span = span{first, count}
		return s.declaredBounds(axis, &s.span)
	}
	// With an empty part, the bounds show the cells that the routine declares beyond its part.
	extra, shadow := boundsIf(0, 0), a.arrays[d.Index].declared().Shadow(k)
	if below := 1 - extra.lower; extra.hasExtent && shadow.Low > max(below, 0) && shadow.Low+shadow.High > extra.extent {
		remedy := cmp.Or(a.boundsAdvice(d), fmt.Sprintf("make that shadow %d:%d", max(below, 0), max(extra.extent-max(below, 0), 0)))
		return fmt.Errorf("its shadow on axis %d is %d:%d, but the routine declares %s and would take shadow cells for its own; %s",
			a.native.AxisNumber(k), shadow.Low, shadow.High, a.native.Declaration(d), remedy)
	}
	hasShadow := shadow != layout.Shadow{}
	isWhole, isExact := own.count == a.arrays[d.Index].declared().Extent(k), !hasShadow && actual.extent == own.count
	// Each part may hold its extra cells as elements, and each rank may have the whole axis.
	if own.count == 0 || s.reference == d && s.axis == k || isExact && (extra.extent > 0 || isWhole) {
		return nil
	}
	if reference.count == 0 && (d.Intent == hpf.In || actual.hasExtent && actual.extent == 0) {
		return nil
	}
	expected := actual.lower - boundsIf(0, reference.count).lower
	if boundsIf(1, reference.count).lower == boundsIf(0, reference.count).lower {
		// The routine counts from the start of its part, so the parts before it must have had their sizes.
		before, through := boundsIf(0, reference.first).extent, boundsIf(0, reference.first+reference.count).extent
		expected = before - extra.extent
		maybeWork := !hasShadow && d.Intent != hpf.In
		if !actual.hasExtent || through-before != actual.extent-extra.extent || actual.extent == extra.extent || maybeWork && own.count > actual.extent {
			return nil
		}
		// With square parts, as in a(n,n) on a grid, one axis's size does for the other.
		if a.holdsOnAnotherAxis(s.reference, s.axis, span{own.first, reference.count}) || a.holdsOnAnotherAxis(d, k, span{reference.first, own.count}) {
			return nil
		}
	}
	if own.first == expected {
		return nil
	}
	return fmt.Errorf("this rank's part of axis %d starts at index %d, but the routine declares %s with the bounds of its part of %q, "+
		"and would take it to start at %d; %s", a.native.AxisNumber(k), own.first+1, a.native.Declaration(d), s.reference.Name, expected+1,
		cmp.Or(a.boundsAdvice(d), "ALIGN the two arrays, so that their parts start together"))
}

// checkWindowStart refuses a window that is longer than the routine declares, and starts below that. One of the
// right length may be shifted on purpose, where the routine and the array count from different origins.
func (a *Activation) checkWindowStart(d *hpf.Arg, k int) error {
	axis, s := a.native.Axis(d, k), &a.trial
	*s = trial{Activation: a, asDeclared: true}
	declared, found := s.declaredBounds(axis, nil), a.arrays[d.Index].(windowSlot).found()
	x := found.windows.Box(a.Team().Comm().Rank())[k]
	if s.reference == nil || !declared.hasExtent || declared.extent == 0 || x.Len() <= declared.extent {
		return nil
	}
	// The lower bound is a global index only if it moves with the part.
	first := x.Lo + found.first[k]
	if first >= declared.lower || s.declaredBounds(axis, &span{0, 1}).lower == s.declaredBounds(axis, &span{1, 1}).lower {
		return nil
	}
	return fmt.Errorf("its window starts at index %d on axis %d, but the routine declares %s and would take it to start at %d; %s",
		first, a.native.AxisNumber(k), a.native.Declaration(d), declared.lower, cmp.Or(a.boundsAdvice(d), "give its BOUNDS line the bounds that the routine declares"))
}

func (a *Activation) holdsOnAnotherAxis(d *hpf.Arg, axis int, indices span) bool {
	for k := range d.Dims {
		if held, isRun := a.spanOf(d, k); k != axis && isRun && held == indices {
			return true
		}
	}
	return false
}
