package global

import (
	"slices"

	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// An Option changes what an operation does. Each operation lists those that it
// takes, and refuses the others. The zero Option changes nothing. Making an
// option is not collective.
type Option struct {
	kind  optionKind
	name  string
	apply func(*operation)
}

type optionKind int

const (
	where optionKind = 1 << iota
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

// settings are what the options have said.
type settings struct {
	given  optionKind
	mask   *dist.Array[bool]
	axis   int
	flags  *dist.Array[bool]
	ranges []layout.Range
	inputs []input
	axes   []int
	filler array // of Pad or Boundaries
	shifts *dist.Array[int64]
}

func (s *settings) has(kind optionKind) bool { return s.given&kind != 0 }

func flag(kind optionKind, name string) Option { return Option{kind, name, func(*operation) {}} }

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
	return Option{where, "Where", func(o *operation) { o.on(theMask, inner(mask)).mask = inner(mask) }}
}

// Along is Fortran's DIM, counted from 0: each line along that axis is treated on its own.
func Along(axis int) Option {
	return Option{along, "Along", func(o *operation) { o.with("axis %d", axis).axis = axis }}
}

// Segments makes a [Scan] start afresh wherever flags changes its value.
func Segments(flags *runtime.Array[bool]) Option {
	return Option{segments, "Segments", func(o *operation) { o.on("the array in Segments", inner(flags)).flags = inner(flags) }}
}

// Within limits a [ForAll] to a box of indices: one range for each axis, with a
// step of 1. Unlike in a section, elements keep their indices and their neighbours.
func Within(ranges ...layout.Range) Option {
	ranges = slices.Clone(ranges)
	return Option{within, "Within", func(o *operation) { o.with("%v", ranges).ranges = ranges }}
}

// Order makes [Reshape] fill its target with axes[0] varying fastest, then axes[1],
// and so on.
func Order(axes ...int) Option {
	axes = slices.Clone(axes)
	return Option{order, "Order", func(o *operation) { o.with("%v", axes).axes = axes }}
}

// Pad lets the sizes in a [Reshape] differ. The elements of values, repeated as
// often as needed, follow those of the source, and any surplus is left out.
func Pad[T runtime.Element](values *runtime.Array[T]) Option {
	return Option{pad, "Pad", func(o *operation) { o.on("the padding", inner(values)).filler = inner(values) }}
}

// Shifts gives each line of a [CShift] or [EOShift] an amount of its own, which is
// added to the common one. It has the source's shape without the shifted axis.
func Shifts(amounts *runtime.Array[int64]) Option {
	return Option{shifts, "Shifts", func(o *operation) { o.on("the array in Shifts", inner(amounts)).shifts = inner(amounts) }}
}

// Boundaries gives each line of an [EOShift] a boundary of its own, in place of the
// common one. It has the source's shape without the shifted axis.
func Boundaries[T runtime.Element](values *runtime.Array[T]) Option {
	return Option{boundaries, "Boundaries", func(o *operation) { o.on("the array in Boundaries", inner(values)).filler = inner(values) }}
}

// fillerOf returns the array of Pad or Boundaries.
func fillerOf[T runtime.Element](o *operation, like *dist.Array[T]) *dist.Array[T] {
	filler, ok := o.filler.(*dist.Array[T])
	require(ok, "the values to fill with are %v, but the source is %v; they need the same type", o.filler, like)
	return filler
}
