package global

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// An Option changes what an operation does. Each operation lists those that it takes, and
// refuses the others. An option with arguments may be given only once, except for [Using] and
// [Stencil]. The zero Option changes nothing. Making an option is not collective.
type Option option.Of[operation]

const (
	where option.Kind = 1 << iota
	along
	segments
	exclusive
	backward
	descending
	exactly
	within
	using
	order
	pad
	shifts
	boundaries
)

// settings are what the options have set.
type settings struct {
	mask   *dist.Array[bool]
	axis   int
	flags  *dist.Array[bool]
	ranges []layout.Range
	inputs []input
	axes   []int
	filler array // of Pad or Boundaries
	shifts *dist.Array[int64]
}

func flag(kind option.Kind, name string) Option {
	return Option(option.New[operation](kind, name, nil))
}

func single(kind option.Kind, text string, apply func(*operation)) Option {
	return Option(option.Single(kind, text, apply))
}

var (
	// Exclusive leaves each element out of its own result in a [Scan].
	Exclusive = flag(exclusive, "Exclusive")
	// Backward makes a [Scan] run from the last element to the first: HPF's suffix.
	Backward = flag(backward, "Backward")
	// Descending makes [Sort] and [Grade] put the largest first.
	Descending = flag(descending, "Descending")
	// Exact makes a floating-point sum round only once, at the end. The result is
	// then the same, bit for bit, on any number of ranks and with any mapping.
	Exact = flag(exactly, "Exact")
)

// Where is Fortran's WHERE and MASK: only the elements at which mask is true take part.
func Where(mask *runtime.Array[bool]) Option {
	return single(where, "Where", func(o *operation) { o.reads(theMask, inner(mask)).mask = inner(mask) })
}

// Along is Fortran's DIM, counted from 0: each line along that axis is treated on its own.
func Along(axis int) Option {
	return single(along, fmt.Sprintf("Along(%d)", axis), func(o *operation) { o.axis = axis })
}

// Segments makes a [Scan] start afresh wherever flags changes its value.
func Segments(flags *runtime.Array[bool]) Option {
	return single(segments, "Segments", func(o *operation) { o.reads("the array in Segments", inner(flags)).flags = inner(flags) })
}

// Within limits a [ForAll] to a box of indices: one range for each axis, with a
// step of 1. Unlike in a section, elements keep their indices and their neighbours.
func Within(ranges ...layout.Range) Option {
	ranges = slices.Clone(ranges)
	return single(within, fmt.Sprintf("Within(%v)", ranges), func(o *operation) { o.ranges = ranges })
}

// Order makes [Reshape] fill its target with axes[0] varying fastest, then axes[1],
// and so on.
func Order(axes ...int) Option {
	axes = slices.Clone(axes)
	return single(order, fmt.Sprintf("Order(%v)", axes), func(o *operation) { o.axes = axes })
}

// Pad lets the sizes in a [Reshape] differ. The elements of values, repeated as
// often as needed, follow those of the source, and any surplus is left out.
func Pad[T runtime.Element](values *runtime.Array[T]) Option {
	return single(pad, "Pad", func(o *operation) { o.reads("the padding", inner(values)).filler = inner(values) })
}

// Shifts gives each line of a [CShift] or [EOShift] an amount of its own, which is
// added to the common one. It has the source's shape without the shifted axis.
func Shifts(amounts *runtime.Array[int64]) Option {
	return single(shifts, "Shifts", func(o *operation) { o.reads("the array in Shifts", inner(amounts)).shifts = inner(amounts) })
}

// Boundaries gives each line of an [EOShift] a boundary of its own, in place of the
// common one. It has the source's shape without the shifted axis.
func Boundaries[T runtime.Element](values *runtime.Array[T]) Option {
	return single(boundaries, "Boundaries", func(o *operation) { o.reads("the array in Boundaries", inner(values)).filler = inner(values) })
}

// fillerOf returns the array of Pad or Boundaries.
func fillerOf[T runtime.Element](o *operation, like *dist.Array[T]) *dist.Array[T] {
	filler, ok := o.filler.(*dist.Array[T])
	collective.Require(ok, "the values to fill with are %v, but the source is %v; they need the same type", o.filler, like)
	return filler
}
