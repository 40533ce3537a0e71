package global

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/runtime"
)

func inner[T runtime.Element](a *runtime.Array[T]) *dist.Array[T] { return (*dist.Array[T])(a) }

type (
	array   = collective.Array
	operand = collective.Operand
)

// What messages call the usual operands.
const (
	target  = "the target"
	source  = "the source"
	theMask = "the mask"
	subject = "the array"
)

func named(role string, a array) operand { return operand{Role: role, Array: a} }

// An operation is the frame of one call, and what its options have set.
type operation struct {
	collective.Operation
	settings
	short, full string // its name without the package's, and with it
}

// Fresh memory would cost a small copy as much as its message.
var spareOperations = sync.Pool{New: func() any { return new(operation) }}

// recycle lets a later call use o, which nothing may refer to any more.
func (o *operation) recycle() {
	*o = operation{short: o.short, full: o.full}
	spareOperations.Put(o)
}

// begin starts an operation that takes a set of kinds of option.
func begin(name string, takes option.Kind, options []Option) *operation {
	o := spareOperations.Get().(*operation)
	if o.short != name {
		o.short, o.full = name, "global."+name
	}
	o.Name = o.full
	given, err := option.Apply(o, takes, options)
	if given.Has(along) && takes&along == 0 {
		err = fmt.Errorf("%w; for each line's reduction, use ReduceAlong or LocateAlong", err)
	}
	o.Options(given, err)
	return o
}

func (o *operation) reads(role string, a array) *operation { return o.add(named(role, a)) }

func (o *operation) writes(role string, a array) *operation {
	return o.add(operand{Role: role, Array: a, Written: true})
}

// add lets the last operand decide the team: options come first, and the target last.
func (o *operation) add(a operand) *operation {
	o.Add(a).Team = cmp.Or(a.Team(), o.Team)
	return o
}

// with adds an argument that must be the same on all ranks.
func (o *operation) with(format string, values ...any) *operation {
	o.With(format, values...)
	return o
}

// needsFunction refuses a function that is missing.
func (o *operation) needsFunction(given bool) *operation {
	if !given {
		o.Refuse(errors.New("the function is nil"))
	}
	return o
}

// run has the ranks vote, and then does the work.
func (o *operation) run(work func()) error {
	if operands := o.Operands(); len(operands) == 1 {
		operands[0].Role = "" // a message need not say which
	}
	return o.Run(work)
}

func shapeOf(a array) string { return human.Shape(a.Layout().Shape()) }

// requireConformable requires that all operands have the shape of the one in that role.
func (o *operation) requireConformable(role string) {
	operands := o.Operands()
	if len(operands) == 1 {
		return
	}
	model := operands[slices.IndexFunc(operands, func(a operand) bool { return a.Role == role })]
	for _, a := range operands {
		requireSameShape(model, a)
	}
}

func requireSameShape(a, b operand) {
	if x, y := a.Layout(), b.Layout(); x != y && !slices.Equal(x.Shape(), y.Shape()) {
		collective.Check(fmt.Errorf("%s has shape %s but %s has %s", a.Role, shapeOf(a.Array), b.Role, shapeOf(b.Array)))
	}
}

func requireAxis(a array, axis int) {
	collective.Require(axis >= 0 && axis < a.Layout().Axes(), "an array of shape %s has no axis %d; axes count from 0", shapeOf(a), axis)
}

// requireLines requires that lines has one element for each line of a along the axis.
func requireLines(lines, a operand, axis int) {
	requireAxis(a.Array, axis)
	want := slices.Delete(a.Layout().Shape(), axis, axis+1)
	collective.Require(slices.Equal(lines.Layout().Shape(), want), "%s has shape %s, but it needs %s: that of %s, %s, without axis %d",
		lines.Role, shapeOf(lines.Array), human.Shape(want), a.Role, shapeOf(a.Array), axis)
}
