package lapack

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

type array interface {
	collective.Array
	Region() dist.Region
}

func inner[T runtime.Element](a *runtime.Array[T]) *dist.Array[T] { return (*dist.Array[T])(a) }

// An operand is an array that the user passed, and what messages call it.
type operand struct {
	name string
	array
}

func named[T Float](name string, a *runtime.Array[T]) operand { return operand{name, inner(a)} }

// A job is one public operation: a sequence of collective steps, each of which
// fails on all ranks or none.
type job[T Float] struct {
	settings
	team     *runtime.Team
	owned    []*runtime.Array[T] // to free at the end, unless kept
	operands []*passed[T]        // of the next call
}

// library guards BLACS, whose state is global and has no lock of its own.
var library sync.Mutex

// A request names an operation and its arguments, for the ranks to agree on.
type request struct {
	name     string
	allowed  optionKind
	options  []Option
	operands []operand
	scalars  string
}

func ask(name string, allowed optionKind, options []Option, operands ...operand) request {
	return request{name: "lapack." + name, allowed: allowed, options: options, operands: operands}
}

// These stop the work on all ranks together.
func require(ok bool, format string, args ...any) { collective.Require(ok, format, args...) }

// run has the ranks agree on a request, and then does the work.
func run[T Float](r request, work func(*job[T])) error {
	defer profile.Call(r.name, profile.Library).End()
	j := new(job[T])
	var names []string
	var err error
	if j.settings, names, err = settle(r.allowed, r.options); j.metric != nil {
		r.operands = append(r.operands, operand{"the metric", j.metric})
	}
	// Waiting for the lock could deadlock, as ranks may take it in different orders.
	if library.TryLock() {
		defer library.Unlock()
	} else {
		err = fmt.Errorf("ScaLAPACK is %w", mpi.ErrConcurrent)
	}
	details := strings.TrimSpace(r.scalars + " " + strings.Join(names, ", "))
	ballot := collective.Ballot{Step: agree.Of(details), Err: err}
	for _, a := range r.operands {
		ballot.Add(a.name, a.array)
	}
	describe := func() string {
		return strings.TrimSpace("on " + human.Join(r.operands, operand.Describe, " and ") + " " + details)
	}
	if err := ballot.Cast(r.name, describe, nil); err != nil {
		return err
	}
	j.team = (*runtime.Team)(ballot.Team)
	err = collective.Attempt(func() {
		if j.has(inPlace) && len(r.operands) == 2 {
			a, b := r.operands[0], r.operands[1]
			require(!a.Region().Overlaps(b.Region()), "%s and %s share elements, so InPlace cannot overwrite them", a.name, b.name)
		}
		work(j)
	})
	for _, a := range j.owned {
		inner(a).Recycle()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	return nil
}

// get is run for an operation with one result, which is zero if it fails.
func get[T Float, R any](r request, work func(*job[T]) R) (result R, err error) {
	err = run(r, func(j *job[T]) { result = work(j) })
	return result, err
}

// own frees an array when the job ends.
func (j *job[T]) own(a *runtime.Array[T]) *runtime.Array[T] {
	j.owned = append(j.owned, a)
	return a
}

// keep makes an array outlive the job, and reports whether the job had made it.
func (j *job[T]) keep(a *runtime.Array[T]) bool {
	before := len(j.owned)
	j.owned = slices.DeleteFunc(j.owned, func(other *runtime.Array[T]) bool { return other == a })
	return len(j.owned) < before
}

// result is keep for an array that the user gets.
func (j *job[T]) result(a *runtime.Array[T]) *runtime.Array[T] {
	j.keep(a)
	return a
}

// collectively communicates on Trine's own communicator.
func (j *job[T]) collectively(work func(*mpi.Comm) error) {
	t := (*team.Team)(j.team)
	collective.Check(t.Do("sharing a result", 0, nil, nil, func() error { return work(t.Comm()) }))
}

func shapeOf[T Float](a *runtime.Array[T]) string { return human.Shape(a.Shape()) }

// size returns the rows and columns of a matrix, or of a vector as one column.
func size[T Float](a *runtime.Array[T]) (rows, columns int) {
	shape := append(a.Shape(), 1, 1)
	return shape[0], shape[1]
}

func requireMatrix[T Float](a *runtime.Array[T]) (rows, columns int) {
	require(a.Layout().Axes() == 2, "the matrix has shape %s; it must have two axes", shapeOf(a))
	return size(a)
}

func requireSquare[T Float](a *runtime.Array[T]) int {
	rows, columns := requireMatrix(a)
	require(rows == columns, "the matrix has shape %s; it must be square", shapeOf(a))
	return rows
}

func requireSides[T Float](b, a *runtime.Array[T], rows int) {
	shape := b.Shape()
	require(len(shape) >= 1 && len(shape) <= 2 && shape[0] == rows,
		"the right-hand side has shape %s; for a %s matrix it must be %d or %[3]dxK", shapeOf(b), shapeOf(a), rows)
}
