// Package spmd is what the code written by trine parallelize calls. Programs need not
// import it themselves.
//
// All ranks run the same control flow. Before each loop nest they ask every [Array] for
// its elements at a [Place], with whatever they need from other ranks, and get ordinary
// slices that take global indices. The nest then runs over this rank's [Parts] of a
// [Template].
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
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A Rank is this rank's state during one [Run].
type Rank struct {
	team   *runtime.Team
	comm   *mpi.Comm
	name   string
	arrays []array
	post   post

	variables []*variable
	watched   []*variable // those that serial code may have changed; nil until any has run
	sentinels []error

	// What Start votes on.
	arguments []string
	step      agree.Hash
	mistake   error
	obstacle  string
	bound     []binding
}

// array is an [Array] of any type.
type array interface {
	extents() []extent
	slicesOf(element reflect.Type) []reflect.Value
	takeBack() (restore func(), held []extent, err error)
	checksum() int
	reconcile()
	expose()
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
		r := &Rank{team: t, comm: comm, name: name, post: post{comm: comm, group: profile.Group(inner.Comm().Fortran())}}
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
	r.post.finish()
	for _, a := range r.arrays {
		a.finish()
	}
}

func (r *Rank) free() {
	for _, a := range r.arrays {
		a.free()
	}
}

func check(err error) { runtime.Must(0, err) }

// Scalar enters an argument that [Rank.Start] requires to be equal on all ranks.
//
// Not collective.
func Scalar[T comparable](r *Rank, name string, value T) {
	r.enter(name, fmt.Sprintf("%#v", value))
}

func (r *Rank) enter(name, value string) {
	r.step = r.step.Text(value)
	r.arguments = append(r.arguments, name+" = "+human.Abridge(value))
}

// Assume enters a condition without which the parallel code does not hold.
//
// Not collective.
func (r *Rank) Assume(holds bool, condition string) {
	if !holds {
		r.obstruct(condition + " does not hold")
	}
}

func (r *Rank) obstruct(reason string) { r.obstacle = cmp.Or(r.obstacle, reason) }

// Start checks that the ranks have equal arguments, and reports whether the parallel code
// can take them: no array is ragged, none overlaps another or a [Variable] that changes, and all that was assumed holds.
//
// Collective.
func (r *Rank) Start() bool {
	var extents []extent
	for _, a := range r.arrays {
		extents = append(extents, a.extents()...)
	}
	r.obstruct(overlap(extents))
	for _, v := range r.variables {
		r.obstruct(v.overlaps(extents))
	}
	details := func() string { return "(" + strings.Join(r.arguments, ", ") + ")" }
	check((*team.Team)(r.team).Do("arguments", r.step, r.mistake, details, nil))

	// One allreduce finds the first rank with an obstacle, and the least and greatest of each checksum.
	least := []int{r.comm.Size()}
	if r.obstacle != "" {
		least[0] = r.comm.Rank()
	}
	for _, a := range r.arrays {
		sum := a.checksum()
		least = append(least, sum, -sum)
	}
	check(mpi.Allreduce(r.comm, least, mpi.Min))
	for i, a := range r.arrays {
		if least[2*i+1] != -least[2*i+2] {
			a.reconcile()
		}
	}
	if least[0] < r.comm.Size() {
		broadcast(r.comm, least[0], &r.obstacle)
	}
	return r.obstacle == ""
}

// MustStart is [Rank.Start] for code that has nothing to fall back on, and fails instead.
//
// Collective.
func (r *Rank) MustStart() {
	if !r.Start() {
		check(errors.New(r.obstacle))
	}
}

// Require fails with a message unless a condition holds, which is the same on all ranks.
//
// Not collective.
func (r *Rank) Require(holds bool, otherwise string) {
	if !holds {
		check(errors.New(otherwise))
	}
}

var warned sync.Map

// Instead runs the original function on rank 0, and sends the arguments that change to all.
// If [Rank.Start] has said no, it gives the reason on standard error, once for each function.
//
// Collective.
func (r *Rank) Instead(original func()) {
	if r.obstacle != "" && r.comm.Rank() == 0 {
		if _, again := warned.LoadOrStore(r.name, true); !again {
			fmt.Fprintf(os.Stderr, "trine: warning: %s runs on one rank, because %s\n", r.name, r.obstacle)
		}
	}
	shares := make([]func(), len(r.arrays))
	for i, a := range r.arrays {
		shares[i] = a.watchRows()
	}
	r.Serial(r.name, original)
	for _, share := range shares {
		share()
	}
}
