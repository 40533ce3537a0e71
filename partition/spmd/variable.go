package spmd

import (
	"errors"
	"reflect"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A variable is one outside the function, which each rank has for itself.
type variable struct {
	memoryRange
	value    reflect.Value
	before   uint64    // its fingerprint on rank 0, when serial code first ran
	snapshot *snapshot // on each rank, at that time
}

// Variable registers a global, or what a parameter points to. No argument may overlap it if either
// changes. If serial code changes it, [Run] ends by giving all ranks its value, or fails if
// that cannot be sent. If it is an error, a result that is or wraps it does so on all ranks.
//
// Not collective.
func Variable[T any](r *Rank, name string, pointer *T, intent Intent) {
	if pointer == nil {
		return
	}
	start := uintptr(unsafe.Pointer(pointer))
	r.variables = append(r.variables, &variable{memoryRange: memoryRange{start, start + unsafe.Sizeof(*pointer), name, intent == InOut},
		value: reflect.ValueOf(pointer).Elem()})
	if sentinel, ok := any(pointer).(*error); ok && intent == In {
		r.sentinels = append(r.sentinels, *sentinel)
	}
}

// overlaps names an array that shares memory with the variable while either changes, or returns "".
func (v *variable) overlaps(arrays []memoryRange) string {
	for _, e := range arrays {
		if (v.changes || e.changes) && e.start < v.end && v.start < e.end {
			return e.name + " and " + v.name + " share memory"
		}
	}
	return ""
}

// watchVariables records their values before the first serial code.
func (r *Rank) watchVariables() {
	if r.watched != nil {
		return
	}
	r.watched = slices.DeleteFunc(append([]*variable{}, r.variables...), func(v *variable) bool { return !v.changes })
	for _, v := range r.watched {
		v.snapshot = snapshotOf(v.value)
		if r.comm.Rank() == 0 {
			v.before = fingerprintOf(v.value)
		}
	}
}

// shareVariables gives all ranks the variables that serial code has changed. Collective.
func (r *Rank) shareVariables() {
	if len(r.watched) == 0 {
		return
	}
	// For each: whether it has changed, and the greatest and least of its shapes.
	var votes []int
	for _, v := range r.watched {
		changed := 0
		if r.comm.Rank() == 0 && fingerprintOf(v.value) != v.before {
			changed = 1
		}
		votes = append(votes, changed, v.snapshot.shape, ^v.snapshot.shape)
	}
	runtime.Check(mpi.Allreduce(r.comm, votes, mpi.Max))
	s := &sender{Rank: r, known: &targets{}}
	for _, v := range r.variables {
		s.known.add(v.value.Addr())
	}
	for i, v := range r.watched {
		if votes[3*i+1] != ^votes[3*i+2] { // the ranks had different values, so all that it reaches is made anew
			v.snapshot = &snapshot{cells: v.snapshot.cells[:v.snapshot.own]}
		}
		for _, target := range v.snapshot.targets.list {
			s.known.add(target)
		}
	}
	for i, v := range r.watched {
		if votes[3*i] == 1 {
			s.name = v.name
			s.send(v.snapshot.cells)
		}
	}
}

// A sentError stands for an error of rank 0 on another rank.
type sentError struct {
	text  string
	wraps []error
}

func (e *sentError) Error() string   { return e.text }
func (e *sentError) Unwrap() []error { return e.wraps }

// shareError gives all ranks an error with the text of rank 0's, and its relation to the sentinels. Collective.
func (r *Rank) shareError(err *error) {
	type description = struct {
		text        string
		is, wrapped []int // among the sentinels
	}
	var sent *description
	if r.comm.Rank() == 0 && *err != nil {
		sent = &description{text: (*err).Error()}
		for i, sentinel := range r.sentinels {
			if sentinel != nil && reflect.ValueOf(sentinel).Comparable() && *err == sentinel { //nolint:errorlint // a caller may compare them so
				sent.is = append(sent.is, i)
			} else if errors.Is(*err, sentinel) {
				sent.wrapped = append(sent.wrapped, i)
			}
		}
	}
	broadcast(r, 0, &sent)
	switch {
	case r.comm.Rank() == 0:
	case sent == nil:
		*err = nil
	case sent.is != nil:
		*err = r.sentinels[sent.is[0]]
	default:
		copied := &sentError{text: sent.text}
		for _, i := range sent.wrapped {
			copied.wraps = append(copied.wraps, r.sentinels[i])
		}
		*err = copied
	}
}
