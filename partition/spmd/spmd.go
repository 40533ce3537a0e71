// Package spmd is what the code written by trine parallelize calls. Programs need not
// import it themselves.
//
// All ranks run the same control flow. Before each loop nest they ask every [Array] for
// its elements at a [Place], with whatever they need from other ranks, and get ordinary
// slices that take global indices. The nest then runs over this rank's [Parts] of a
// [Template].
//
// Package layout says who owns what. Each place has a distributed array that is aligned
// with its template, and changes of place are redistributions. Shadows, a pipeline's
// values, and gathers into the caller's slices go through Trine's irregular exchange.
//
// A failure ends the body of [Run], which returns it.
package spmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/runtime"
)

// RerunTrineParallelizeIfUndefinedV1 says that this package supports format 1 of generated code, which refers to it.
// A release that does not has no such constant, so that the code fails to compile until trine parallelize is run again.
const RerunTrineParallelizeIfUndefinedV1 = true

// A Rank is this rank's state during one [Run].
type Rank struct {
	team   *runtime.Team
	comm   *mpi.Comm
	name   string
	arrays []array

	queue        exchange.Queue // shadows and a pipeline's values that are under way
	below, above int            // the widest of those shadows
	tile         tile

	variables []*variable
	watched   []*variable // those that serial code may have changed; nil until any has run
	sentinels []error

	// What Start votes on.
	arguments      []string
	hash           agree.Hash
	argumentError  error
	fallbackReason string
	bound          []binding
}

// array is an [Array] of any type.
type array interface {
	memoryRanges() []memoryRange
	slicesOf(element reflect.Type) []reflect.Value
	reclaimRows() (restore func(), ranges []memoryRange, err error)
	checksum() int
	reconcile()
	prepareForOpaque()
	shareOrder()
	watchRows() (share func())
	finish()
	free()
}

// Run runs body on every rank. Afterwards the arguments and variables that it changed are up to date.
//
// Collective.
func Run(t *runtime.Team, name string, body func(*Rank)) error {
	inner := (*team.Team)(t)
	return inner.Do(name, agree.Of(name), nil, nil, func() error {
		comm, err := inner.BodyComm()
		if err != nil {
			return err
		}
		r := &Rank{team: t, comm: comm, name: name, queue: exchange.Queue{Transport: inner.Exchange()}}
		defer r.free()
		return inner.Yield(name, func() error {
			body(r)
			r.Finish()
			r.shareVariables()
			return nil
		})
	})
}

// Finish brings the arguments up to date now, instead of at the end of [Run].
//
// Collective.
func (r *Rank) Finish() {
	r.wait()
	for _, a := range r.arrays {
		a.finish()
	}
}

// wait completes the transfers that are under way.
func (r *Rank) wait() {
	r.queue.Wait()
	r.below, r.above = 0, 0
}

func (r *Rank) free() {
	for _, a := range r.arrays {
		a.free()
	}
}

// Scalar registers an argument that [Rank.Start] requires to be equal on all ranks.
//
// Not collective.
func Scalar[T comparable](r *Rank, name string, value T) {
	r.addArgument(name, fmt.Sprintf("%#v", value))
}

func (r *Rank) addArgument(name, value string) {
	r.hash = r.hash.Text(value)
	r.arguments = append(r.arguments, name+" = "+human.Abridge(value))
}

// Assume registers a condition without which the parallel code does not hold.
//
// Not collective.
func (r *Rank) Assume(holds bool, condition string) {
	if !holds {
		r.fallBack(condition + " does not hold")
	}
}

func (r *Rank) fallBack(reason string) { r.fallbackReason = cmp.Or(r.fallbackReason, reason) }

// Start checks that the ranks have equal arguments, and reports whether the parallel code
// can take them: no array is ragged, none overlaps another or a [Variable] that changes, and all that was assumed holds.
//
// Collective.
func (r *Rank) Start() bool {
	var ranges []memoryRange
	for _, a := range r.arrays {
		ranges = append(ranges, a.memoryRanges()...)
	}
	r.fallBack(overlap(ranges))
	for _, v := range r.variables {
		r.fallBack(v.overlaps(ranges))
	}
	details := func() string { return "(" + strings.Join(r.arguments, ", ") + ")" }
	runtime.Check((*team.Team)(r.team).Do("arguments", r.hash, r.argumentError, details, nil))

	// One allreduce finds the first rank with an obstacle, and the least and greatest of each checksum.
	least := []int{r.comm.Size()}
	if r.fallbackReason != "" {
		least[0] = r.comm.Rank()
	}
	for _, a := range r.arrays {
		sum := a.checksum()
		least = append(least, sum, -sum)
	}
	runtime.Check(mpi.Allreduce(r.comm, least, mpi.Min))
	for i, a := range r.arrays {
		if least[2*i+1] != -least[2*i+2] {
			a.reconcile()
		}
	}
	if least[0] < r.comm.Size() {
		broadcast(r, least[0], &r.fallbackReason)
	}
	return r.fallbackReason == ""
}

// MustStart is [Rank.Start] for code that has nothing to fall back on, and fails instead.
//
// Collective.
func (r *Rank) MustStart() {
	if !r.Start() {
		runtime.Check(errors.New(r.fallbackReason))
	}
}

// Require fails with a message unless a condition holds, which is the same on all ranks.
//
// Not collective.
func (r *Rank) Require(holds bool, otherwise string) {
	if !holds {
		runtime.Check(errors.New(otherwise))
	}
}

var warned sync.Map

// Instead runs the original function on rank 0, and sends the arguments that change to all.
// If [Rank.Start] has said no, it gives the reason on standard error, once for each function.
//
// Collective.
func (r *Rank) Instead(original func()) {
	if r.fallbackReason != "" && r.comm.Rank() == 0 {
		if _, again := warned.LoadOrStore(r.name, true); !again {
			fmt.Fprintf(os.Stderr, "trine: warning: %s runs on one rank, because %s\n", r.name, r.fallbackReason)
		}
	}
	shares := lists.Map(r.arrays, array.watchRows)
	r.Serial(r.name, original)
	for _, share := range shares {
		share()
	}
}
