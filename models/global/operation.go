package global

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/memory/kernel"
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

// An operation is the frame of one call, and what its options have set. Later calls use it
// again, with the memory that it has grown, so that they allocate nothing.
type operation struct {
	collective.Operation
	settings
	names   map[string]string // with the package's
	loops   []*loop
	moves   []kernel.Move // that it has announced
	scratch []complex128
}

var spareOperations = sync.Pool{New: func() any { return &operation{names: map[string]string{}} }}

// recycle drops all that o refers to.
func (o *operation) recycle() {
	o.Reset()
	for _, w := range o.loops {
		w.reset()
	}
	clear(o.moves)
	clear(o.members)
	clear(o.reductions)
	o.loops, o.moves = o.loops[:0], o.moves[:0]
	o.settings = settings{ranges: o.ranges[:0], members: o.members[:0], reductions: o.reductions[:0]}
	spareOperations.Put(o)
}

// begin starts an operation that takes a set of kinds of option. It must then run.
func begin(name string, takes option.Kind, options []Option) *operation {
	o := spareOperations.Get().(*operation)
	if o.Name = o.names[name]; o.Name == "" {
		o.Name = "global." + name
		o.names[name] = o.Name
	}
	var given option.Given
	var err error
	for i := 0; i < len(options) && err == nil; i++ {
		if x := &options[i]; x.kind != 0 {
			if err = given.Admit(x.kind, x.name, x.kind&ofForAll == 0, takes); err == nil {
				o.apply(x)
			} else {
				o.WithWording(nil, x.name)
			}
		}
	}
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

// withNumbers is with at no cost.
func (o *operation) withNumbers(format string, numbers ...int) *operation {
	o.WithNumbers(format, numbers...)
	return o
}

// run has the ranks vote, and then does the work. That is the end of o.
func (o *operation) run(work func()) error { return o.runMoving(nil, work) }

// runMoving is run for work that starts with some moves. If describe can list them in o.moves, the vote is theirs too,
// and [operation.finishMoves] does them.
func (o *operation) runMoving(describe func() bool, work func()) error {
	defer o.recycle()
	if operands := o.Operands(); len(operands) == 1 {
		operands[0].Role = "" // a message need not say which
	}
	if describe == nil {
		return o.Run(work)
	}
	return o.RunAfter(func() { o.announced = describe() && hidden.Of(o.Team.Mover()).Announce(o.moves) }, work)
}

func (o *operation) newMove() *kernel.Move {
	o.moves = append(o.moves, kernel.Move{})
	return &o.moves[len(o.moves)-1]
}

// finishMoves reports, alike on all ranks, whether it has done the moves that they announced. If it is to be
// quick, it leaves those that could travel during other work. Collective, and before any other vote.
func (o *operation) finishMoves(quick bool) bool {
	return o.announced && collective.Must(hidden.Of(o.Team.Mover()).Finish(o.moves, quick))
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
	if x, y := a.Layout(), b.Layout(); x != y && !hidden.Of(x).SameShape(y) {
		collective.Check(fmt.Errorf("%s has shape %s but %s has %s", a.Role, shapeOf(a.Array), b.Role, shapeOf(b.Array)))
	}
}

func requireAxis(a array, axis int) {
	if axis < 0 || axis >= a.Layout().Axes() {
		collective.Check(fmt.Errorf("an array of shape %s has no axis %d; axes count from 0", shapeOf(a), axis))
	}
}

// requireLines requires that lines has one element for each line of a along the axis.
func requireLines(lines, a operand, axis int) {
	requireAxis(a.Array, axis)
	have, whole := lines.Layout(), a.Layout()
	fits := have.Axes() == whole.Axes()-1
	for k := 0; fits && k < have.Axes(); k++ {
		fits = k < axis && have.Extent(k) == whole.Extent(k) || k >= axis && have.Extent(k) == whole.Extent(k+1)
	}
	if !fits {
		collective.Check(fmt.Errorf("%s has shape %s, but it needs %s: that of %s, %s, without axis %d",
			lines.Role, shapeOf(lines.Array), human.Shape(slices.Delete(whole.Shape(), axis, axis+1)), a.Role, shapeOf(a.Array), axis))
	}
}
