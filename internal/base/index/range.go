package index

import "fmt"

// A Range is the inside of layout.Range.
type Range struct {
	lo, hi, step   int
	bounded, fixed bool
}

// NewRange returns a range that is not all of an axis.
func NewRange(lo, hi, step int, fixed bool) Range { return Range{lo, hi, step, true, fixed} }

// Resolve returns what r picks from an axis of that extent: count indices, from
// first, step apart. The axis is kept unless r is fixed.
func (r Range) Resolve(extent int) (first, step, count int, kept bool, err error) {
	if !r.bounded {
		return 0, 1, extent, true, nil
	}
	if r.step == 0 {
		return 0, 0, 0, false, fmt.Errorf("the step is 0")
	}
	if !r.fixed && (r.lo == r.hi || r.step > 0 != (r.hi > r.lo)) {
		return 0, 1, 0, true, nil
	}
	// Unsigned, since hi-lo may not fit in an int.
	distance, pace, room := uint(r.hi-r.lo), uint(r.step), extent-1-r.lo
	if r.step < 0 {
		distance, pace, room = -distance, -pace, r.lo
	}
	steps := (distance - 1) / pace
	if r.lo < 0 || r.lo >= extent || steps > uint(room)/pace {
		return 0, 0, 0, false, fmt.Errorf("%v reaches outside an extent of %d", r, extent)
	}
	if steps == 0 {
		r.step = 1
	}
	return r.lo, r.step, int(steps) + 1, !r.fixed, nil
}

// Append adds the numbers from which [Ranges] makes r again.
func (r Range) Append(numbers []int) []int {
	kind := 0
	if r.fixed {
		kind = 2
	} else if r.bounded {
		kind = 1
	}
	return append(numbers, kind, r.lo, r.hi, r.step)
}

// Ranges undoes [Range.Append].
func Ranges(numbers []int) (list []Range) {
	for x := numbers; len(x) > 0; x = x[4:] {
		list = append(list, Range{lo: x[1], hi: x[2], step: x[3], bounded: x[0] > 0, fixed: x[0] == 2})
	}
	return list
}

// String returns the range as "2:9:3", "4" or ":".
func (r Range) String() string {
	switch {
	case !r.bounded:
		return ":"
	case r.fixed:
		return fmt.Sprint(r.lo)
	}
	return fmt.Sprintf("%d:%d:%d", r.lo, r.hi, r.step)
}
