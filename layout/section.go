package layout

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
)

// A Range picks indices along one axis, for a section. The zero Range is [All].
type Range index.Range

// All picks every index.
var All Range

// Span picks lo, lo+step, and so on, stopping before hi. The step may be negative:
// Span(n-1, -1, -1) reverses an axis.
func Span(lo, hi, step int) Range { return Range(index.NewRange(lo, hi, step, false)) }

// At picks one index and drops the axis.
func At(i int) Range { return Range(index.NewRange(i, i+1, 1, true)) }

// String returns the range as "2:9:3", "4" or ":".
func (r Range) String() string { return index.Range(r).String() }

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
		first, step, count, kept, err := index.Range(r).Resolve(l.axes[k].extent)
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
func (l internals) IsSection() bool { return l.section }
