package layout

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/human"
)

// A Range picks indices along one axis, for a section. The zero Range is [All].
type Range struct {
	lo, hi, step   int
	bounded, fixed bool
}

// All picks every index.
var All Range

// Span picks lo, lo+step, and so on, stopping before hi. The step may be negative:
// Span(n-1, -1, -1) reverses an axis.
func Span(lo, hi, step int) Range { return Range{lo, hi, step, true, false} }

// At picks one index and drops the axis.
func At(index int) Range { return Range{index, index + 1, 1, true, true} }

// Resolve returns what r picks from an axis of that extent: count indices, from
// first, step apart. The axis is kept unless r is from [At].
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

// Section returns the layout of part of the array, given one range for each axis.
// Every element stays with its rank. The section's own indices count from 0, and
// it has no shadows.
func (l *Layout) Section(ranges ...Range) (*Layout, error) {
	if len(ranges) != len(l.axes) {
		return nil, fmt.Errorf("layout: a section of %v needs one range for each axis, not %s", l, human.Count(len(ranges), "range", "ranges"))
	}
	var shape []int
	subscripts := make([]Subscript, len(ranges))
	for k, r := range ranges {
		first, step, count, kept, err := r.Resolve(l.axes[k].extent)
		if err != nil {
			return nil, fmt.Errorf("layout: axis %d of a section of %v: %w", k, l, err)
		}
		if subscripts[k] = Pin(first); kept {
			subscripts[k], shape = Follow(len(shape), step, first), append(shape, count)
		}
	}
	section, err := New(Align(l.mapping, l.Shape(), subscripts...).Ordered(l.Order()), l.ranks, shape...)
	if err == nil {
		section.section = true
		section.id[0]++
	}
	return section, err
}

// IsSection reports whether l came from [Layout.Section], and so describes elements
// that lie in another array's storage.
func (l *Layout) IsSection() bool { return l.section }
