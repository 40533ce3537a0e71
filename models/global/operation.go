package global

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

func inner[T runtime.Element](a *runtime.Array[T]) *dist.Array[T] { return (*dist.Array[T])(a) }

type array = collective.Array

type operand struct {
	role string
	array
}

// An operation is one collective call. First it is told its arguments; then do
// has the ranks agree on them, and runs the work.
type operation struct {
	settings
	name     string
	operands []operand
	written  []array // only while swaps are watched for
	scalars  []string
	err      error

	team    *team.Team
	comm    *mpi.Comm
	cleanup []func()
}

// begin starts an operation that takes the allowed kinds of option.
func begin(name string, allowed optionKind, options []Option) *operation {
	o := &operation{name: "global." + name}
	for _, option := range options {
		switch {
		case option.kind == 0:
		case option.kind == along && allowed&along == 0:
			o.err = errors.New("it does not take the option Along; for each line's reduction, use ReduceAlong or LocateAlong")
		case option.kind&allowed == 0:
			o.err = fmt.Errorf("it does not take the option %s", option.name)
		case o.has(option.kind) && option.kind != using:
			o.err = fmt.Errorf("the option %s is given twice", option.name)
		default:
			o.given |= option.kind
			o.scalars = append(o.scalars, option.name)
			option.apply(o)
		}
	}
	return o
}

// on names an array that the operation uses.
func (o *operation) on(role string, a array) *operation {
	o.operands = append(o.operands, operand{role, a})
	if role == target {
		return o.writing(a)
	}
	return o
}

// writing says that the operation changes an array's elements.
func (o *operation) writing(a array) *operation {
	if elements, ok := a.(interface{ Writable() error }); ok && a.Team() != nil {
		o.err = cmp.Or(o.err, elements.Writable())
	}
	if dist.WatchingSwaps() {
		o.written = append(o.written, a)
	}
	return o
}

// noteUses tells the arrays that are watched for swaps what the operation did to them.
func (o *operation) noteUses() {
	uses := make([]dist.Use, 0, 8)
	for _, a := range o.operands {
		if elements, ok := a.array.(interface{ Use(written bool) dist.Use }); ok {
			uses = append(uses, elements.Use(slices.Contains(o.written, a.array)))
		}
	}
	dist.NoteUses(uses)
}

// with adds an argument that must be the same on all ranks.
func (o *operation) with(format string, values ...any) *operation {
	o.scalars = append(o.scalars, fmt.Sprintf(format, values...))
	return o
}

// These stop the work on all ranks together.
func require(ok bool, format string, args ...any) { collective.Require(ok, format, args...) }

// vote stops on all ranks if any has an error.
func (o *operation) vote(err error) {
	collective.Check(o.team.Voter().Vote(agree.Of(o.name), err, func() string { return o.name }))
}

func (o *operation) do(work func()) error {
	// Options were named first, but the target decides the team.
	for _, a := range slices.Backward(o.operands) {
		o.team = cmp.Or(o.team, a.Team())
	}
	ballot := collective.Ballot{Team: o.team, Err: o.err}
	for _, a := range o.operands {
		if len(o.operands) == 1 {
			a.role = ""
		}
		ballot.Add(a.role, a.array)
	}
	for _, text := range o.scalars {
		ballot.Step = ballot.Step.Text(text)
	}
	return ballot.Cast(o.name, o.describe, func() error {
		defer func() {
			for _, f := range slices.Backward(o.cleanup) {
				f()
			}
		}()
		o.comm = o.team.Comm()
		err := collective.Attempt(work)
		if err == nil && o.written != nil {
			o.noteUses()
		}
		if err != nil || !o.team.Checking() {
			return err
		}
		return o.noteStale()
	})
}

func (o *operation) describe() string {
	text := "on " + human.Join(o.operands, operand.Describe, " and ")
	if len(o.scalars) > 0 {
		text += " with " + strings.Join(o.scalars, ", ")
	}
	return text
}

func shapeOf(a array) string { return human.Shape(a.Layout().Shape()) }

// conform requires that all operands have the shape of the one in that role.
func (o *operation) conform(role string) {
	model := o.operands[slices.IndexFunc(o.operands, func(a operand) bool { return a.role == role })]
	for _, a := range o.operands {
		sameShape(model, a)
	}
}

func sameShape(a, b operand) {
	if x, y := a.Layout(), b.Layout(); x != y && !slices.Equal(x.Shape(), y.Shape()) {
		require(false, "%s has shape %s but %s has %s", a.role, shapeOf(a), b.role, shapeOf(b))
	}
}

func requireAxis(a array, axis int) {
	require(axis >= 0 && axis < a.Layout().Axes(), "an array of shape %s has no axis %d; axes count from 0", shapeOf(a), axis)
}

// requireLines requires that lines has one element for each line of a along the axis.
func requireLines(lines, a operand, axis int) {
	requireAxis(a, axis)
	want := slices.Delete(a.Layout().Shape(), axis, axis+1)
	require(slices.Equal(lines.Layout().Shape(), want), "%s has shape %s, but it needs %s: that of %s, %s, without axis %d",
		lines.role, shapeOf(lines), human.Shape(want), a.role, shapeOf(a), axis)
}

// The usual roles.
const (
	target  = "the target"
	source  = "the source"
	theMask = "the mask"
	subject = "the array"
)
