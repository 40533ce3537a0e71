package global

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// An Option changes what an operation does. Each operation lists those that it takes, and
// refuses the others. An option with arguments may be given only once, except for those that name the arrays
// and reductions of a [ForAll]. The zero Option changes nothing. Making an option is not collective.
type Option struct {
	// It holds data, since a closure would cost an allocation.
	kind      option.Kind
	name      string
	role      string // of its arrays, in messages
	number    int
	axes      []int
	ranges    few[layout.Range]
	arrays    few[typed]
	reduction reduction
}

const (
	where option.Kind = 1 << iota
	along
	segments
	exclusive
	backward
	descending
	exactly
	within
	order
	pad
	shifts
	boundaries
	using
	stencil
	writing
	finer
	coarser
	reducing
	pointwise

	ofForAll = using | stencil | writing | finer | coarser | reducing | pointwise
)

// few is a copy of a list, which costs no allocation if it is short.
type few[E any] struct {
	first [3]E
	rest  []E
	n     int
}

func (f *few[E]) add(e E) {
	if f.n < len(f.first) {
		f.first[f.n] = e
	} else {
		f.rest = append(f.rest, e)
	}
	f.n++
}

func (f *few[E]) at(i int) E {
	if i < len(f.first) {
		return f.first[i]
	}
	return f.rest[i-len(f.first)]
}

// settings are what the options have set.
type settings struct {
	mask        *dist.Array[bool]
	axis        int
	flags       *dist.Array[bool]
	ranges      []layout.Range
	members     []member
	reductions  []reduction
	axes        []int
	filler      array // of Pad or Boundaries
	shifts      *dist.Array[int64]
	announced   bool
	temporaries int // for lines
}

func withArrays[T runtime.Element](kind option.Kind, name, role string, arrays ...*runtime.Array[T]) (x Option) {
	x.kind, x.name, x.role = kind, name, role
	for _, a := range arrays {
		x.arrays.add(typedAs[T]{inner(a)})
	}
	return x
}

// apply changes the settings, and adds the option to the vote.
func (o *operation) apply(x *Option) {
	var first array
	if x.arrays.n > 0 {
		first = x.arrays.first[0].array()
	}
	switch x.kind {
	case along:
		o.withNumbers("Along(%d)", x.number).axis = x.number
		return
	case order:
		o.withNumbers("Order(%v)", x.axes...).axes = x.axes
		return
	case within:
		for i := range x.ranges.n {
			o.ranges = append(o.ranges, x.ranges.at(i))
		}
		var room [4 * layout.MaxAxes]int
		numbers := room[:0]
		for _, r := range o.ranges {
			numbers = index.Range(r).Append(numbers)
		}
		o.WithWording(rangeList{}, "Within(%v)", numbers...)
		return
	case where:
		o.reads(x.role, first).mask = first.(*dist.Array[bool])
	case segments:
		o.reads(x.role, first).flags = first.(*dist.Array[bool])
	case shifts:
		o.reads(x.role, first).shifts = first.(*dist.Array[int64])
	case pad, boundaries:
		o.reads(x.role, first).filler = first
	case reducing:
		o.WithWording(nil, x.name)
		o.addReduction(x.reduction)
		return
	case using, stencil, writing, finer, coarser:
		for i := range x.arrays.n {
			o.addMember(member{typed: x.arrays.at(i), use: x.kind, ratio: x.number}, x.role)
		}
	}
	if x.kind&(finer|coarser) != 0 {
		o.WithNumbers(x.name, x.number) // the name is a format
	} else {
		o.WithWording(nil, x.name)
	}
}

type rangeList struct{}

func (rangeList) Quote(format string, numbers []int) string {
	return fmt.Sprintf(format, index.Ranges(numbers))
}

var (
	// Exclusive leaves each element out of its own result in a [Scan].
	Exclusive = Option{kind: exclusive, name: "Exclusive"}
	// Backward makes a [Scan] run from the last element to the first: HPF's suffix.
	Backward = Option{kind: backward, name: "Backward"}
	// Descending makes [Sort] and [Grade] put the largest first.
	Descending = Option{kind: descending, name: "Descending"}
	// Exact makes a floating-point sum round only once, at the end. The result is
	// then the same, bit for bit, on any number of ranks and with any mapping.
	Exact = Option{kind: exactly, name: "Exact"}
)

// Where is Fortran's WHERE and MASK: only the elements at which mask is true take part.
func Where(mask *runtime.Array[bool]) Option { return withArrays(where, "Where", theMask, mask) }

// Along is Fortran's DIM, counted from 0: each line along that axis is treated on its own.
func Along(axis int) Option { return Option{kind: along, name: "Along", number: axis} }

// Segments makes a [Scan] start afresh wherever flags changes its value.
func Segments(flags *runtime.Array[bool]) Option {
	return withArrays(segments, "Segments", "the array in Segments", flags)
}

// Within limits a [ForAll] to a box of indices: one range for each axis, with any
// step. Unlike in a section, elements keep their indices and their neighbours.
func Within(ranges ...layout.Range) Option {
	x := Option{kind: within, name: "Within"}
	for _, r := range ranges {
		x.ranges.add(r)
	}
	return x
}

// Order makes [Reshape] fill its target with axes[0] varying fastest, then axes[1],
// and so on.
func Order(axes ...int) Option { return Option{kind: order, name: "Order", axes: slices.Clone(axes)} }

// Pad lets the sizes in a [Reshape] differ. The elements of values, repeated as
// often as needed, follow those of the source, and any surplus is left out.
func Pad[T runtime.Element](values *runtime.Array[T]) Option {
	return withArrays(pad, "Pad", "the padding", values)
}

// Shifts gives each line of a [CShift] or [EOShift] an amount of its own, which is
// added to the common one. It has the source's shape without the shifted axis.
func Shifts(amounts *runtime.Array[int64]) Option {
	return withArrays(shifts, "Shifts", "the array in Shifts", amounts)
}

// Boundaries gives each line of an [EOShift] a boundary of its own, in place of the
// common one. It has the source's shape without the shifted axis.
func Boundaries[T runtime.Element](values *runtime.Array[T]) Option {
	return withArrays(boundaries, "Boundaries", "the array in Boundaries", values)
}

// fillerOf returns the array of Pad or Boundaries.
func fillerOf[T runtime.Element](o *operation, like *dist.Array[T]) *dist.Array[T] {
	filler, ok := o.filler.(*dist.Array[T])
	collective.Require(ok, "the values to fill with are %v, but the source is %v; they need the same type", o.filler, like)
	return filler
}
