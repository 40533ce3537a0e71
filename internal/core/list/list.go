// Package list is the inside of particles.List, for the packages that operate on it.
package list

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/team"
)

// A List holds each rank's particles as bytes, so that code which learns their type by reflection can use it too.
type List struct {
	team    *team.Team
	number  int
	element reflect.Type
	size    int // of an element
	data    []byte
	adopted bool // a user made or shortened data, and may have other things in its spare capacity
	freed   bool
	loans   int  // to calls in progress
	written bool // by one of those
	buffers buffers
}

// Of is a List with its type. It keeps its fields private, so that particles.List, which converts to it, shows none of them.
type Of[P any] struct {
	_    [0]P
	list List
}

// Untyped returns the list, or nil.
func (l *Of[P]) Untyped() *List {
	if l == nil {
		return nil
	}
	return &l.list
}

// ElementOf returns P if t is a pointer to a type that is defined as Of[P], and otherwise nil.
func ElementOf(t reflect.Type) reflect.Type {
	if t.Kind() != reflect.Pointer {
		return nil
	} else if t = t.Elem(); t.Kind() != reflect.Struct || t.NumField() != 2 || t.Field(1).Type != reflect.TypeFor[List]() {
		return nil
	}
	return t.Field(0).Type.Elem()
}

// At returns the list behind such a pointer.
func At(pointer reflect.Value) *List { return (*List)(pointer.UnsafePointer()) }

// Check returns why a list cannot hold values of P, if it cannot.
func Check[P any]() error {
	if t := reflect.TypeFor[P](); t.Kind() != reflect.Struct {
		return fmt.Errorf("a particle must be a struct, not %v; declare one, with a field of that type", t)
	}
	return raw.Check[P]()
}

// Init makes l an empty list. All ranks call it in the same operation.
func (l *List) Init(t *team.Team, element reflect.Type) {
	*l = List{team: t, number: t.NextArray(), element: element, size: int(element.Size())}
}

// Team returns nil for a nil list, or a zero one.
func (l *List) Team() *team.Team {
	if l == nil {
		return nil
	}
	return l.team
}

// Number is the same on all ranks, and differs from that of any array.
func (l *List) Number() int {
	if l == nil {
		return 0
	}
	return l.number
}

// Element returns the type of a particle.
func (l *List) Element() reflect.Type { return l.element }

// Usable returns why an operation of t cannot use the list, if it cannot.
func (l *List) Usable(t *team.Team) error {
	switch {
	case l.Team() == nil:
		return errors.New("the list is nil; make one with particles.New")
	case l.team.Retired():
		return errors.New("the list is from before the job was resized; keep it in the state, and use only the state of the next call")
	case l.freed:
		return errors.New("the list has been freed")
	case l.team != t:
		return errors.New("the list belongs to another team; use it outside the task, or give this team a list of its own with particles.New and SetLocal")
	}
	return nil
}

// Hash adds what identifies a usable list.
func (l *List) Hash(h agree.Hash) agree.Hash { return h.Int(l.number).Int(l.size) }

func (l *List) String() string {
	if l.Team() == nil {
		return "nil"
	}
	return fmt.Sprintf("list %d of %v", l.number, l.element)
}

// Len returns the number of this rank's particles.
func (l *List) Len() int { return len(l.data) / l.size }

// Bytes returns this rank's particles.
func (l *List) Bytes() []byte { return l.data }

// Set makes data, from [Alloc] or [List.Grow], this rank's particles.
func (l *List) Set(data []byte) {
	l.data, l.adopted = data, l.adopted && l.startsAt(data)
}

// Adopt is [List.Set] for a user's memory. The particles that it cuts off may have gone to another list, so their room is not filled again.
func (l *List) Adopt(data []byte) {
	if len(data) > 0 || len(l.data) > 0 {
		l.data, l.adopted = data, l.adopted || !l.startsAt(data) || len(data) < len(l.data)
	}
}

func (l *List) startsAt(data []byte) bool { return unsafe.SliceData(data) == unsafe.SliceData(l.data) }

// Alloc returns zeros that are aligned for any particle.
func Alloc(bytes int) []byte { return raw.Cast[byte](make([]uint64, (bytes+7)/8))[:bytes] }

// Grow returns the memory of n particles, at least as many as the list has, which are the first of them.
// The rest are arbitrary. The list's length stays, but it may move.
func (l *List) Grow(n int) []byte {
	if n*l.size > len(l.data) && (l.adopted || n*l.size > cap(l.data)) {
		l.move(n)
	}
	return l.data[:n*l.size]
}

// move puts the particles in new memory, with room for n and a margin.
func (l *List) move(n int) {
	room := (n + n/8 + 16) * l.size
	l.data, l.adopted = append(Alloc(room)[:0:room], l.data...), false
}

// Lend marks the list as the argument of a call, until [List.Return].
func (l *List) Lend(written bool) error {
	if l.loans > 0 && (written || l.written) {
		return errors.New("the list is another argument too, and the procedure writes it; pass it once")
	}
	l.loans, l.written = l.loans+1, written
	return nil
}

// Return ends a loan.
func (l *List) Return() { l.loans-- }

// ReadOnly reports whether the list is an input of a running procedure.
func (l *List) ReadOnly() bool { return l.loans > 0 && !l.written }

// Free releases the memory, and makes any later use an error.
func (l *List) Free() {
	if l != nil {
		l.data, l.buffers, l.freed = nil, buffers{}, true
	}
}

// Share returns a rank's stretch of n particles that are dealt out evenly, in order.
func Share(n, rank, ranks int) (first, count int) {
	start := func(rank int) int { return rank*(n/ranks) + min(rank, n%ranks) }
	return start(rank), start(rank+1) - start(rank)
}
