// Package dist is the inside of runtime.Array, for the packages that operate on it.
package dist

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/access"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/memory/stale"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// An Array keeps its fields private, so that runtime.Array, which converts to
// it, shows none of them.
type Array[T storage.Element] struct {
	team   *team.Team
	layout *layout.Layout
	view   storage.View[T]
	number int
	owner  *Array[T]          // whose elements these are: itself, or what it is a section or a dummy of
	parent *Array[T]          // the array with storage that a section was cut from
	lender *Array[T]          // what a dummy stands for, which may itself be a dummy
	region []layout.Subscript // of the owner, by its axes
	uneven bool               // some rank's view may have no strides
	lent   bool               // the memory is not this array's to free
	freed  bool
	dummy  bool  // it stands for another array, inside a GLOBAL procedure or a task
	loans  int   // of its elements to calls in progress
	moves  int   // remappings so far; of a section or a dummy, those that it knows of
	node   *node // made on first use

	guard   *access.Guard // of the views of its present memory, if that is its own
	shadows Shadows
	swaps   *SwapWatch    // if a checkpoint's item has kept it
	stale   *stale.Record // in the checking mode
	lease   *leased       // if native code owns the memory
}

// New returns an array over view. All ranks call it in the same operation.
func New[T storage.Element](t *team.Team, l *layout.Layout, view storage.View[T]) *Array[T] {
	a := Over(t, l, view)
	a.own(view)
	return a
}

// Create returns a new array, given [New] or [Over] and the source of its memory. Collective.
func Create[T storage.Element](op string, t *team.Team, m layout.Mapping, shape []int,
	array func(*team.Team, *layout.Layout, storage.View[T]) *Array[T], memory func(*team.Team, layout.Part) (storage.View[T], error),
) (a *Array[T], err error) {
	if t == nil {
		return nil, errors.New(op + ": the team is nil")
	}
	defer profile.Call(op, profile.Library).End() // allocating comes before the vote
	l, err := layout.New(m, t.Comm().Size(), shape...)
	var view storage.View[T]
	if err == nil {
		view, err = memory(t, l.Part(t.Comm().Rank()))
	}
	details := func() string { return fmt.Sprintf("of %s %v", raw.Name[T](), l) }
	err = t.Do(op, agree.Of(raw.Name[T]()).Layout(l), err, details, func() error {
		a = array(t, l, view)
		return nil
	})
	return a, err
}

// own makes view the array's own memory.
func (a *Array[T]) own(view storage.View[T]) {
	a.view, a.lent, a.guard = view, false, new(access.Guard)
	hidden.Set(&a.view, a.guard)
}

// revoke makes it an error to use the views of the array's own memory.
func (a *Array[T]) revoke(why error) {
	if a.guard != nil {
		a.guard.Read, a.guard.Write = why, why
	}
}

var (
	errViewFreed    error = fault.Thrown{Err: errors.New("the view is of an array that has been freed; free the array after the last use of its views")}
	errViewRemapped error = fault.Thrown{Err: errors.New("the view is from before its array was remapped; call Local again")}
)

// Over is [New] for memory that the array must never free.
func Over[T storage.Element](t *team.Team, l *layout.Layout, view storage.View[T]) *Array[T] {
	a := Temporary(t, l, view)
	a.number, a.lent = t.NextArray(), true
	return a
}

// Temporary returns an array that lasts only for one operation, and so needs no number.
func Temporary[T storage.Element](t *team.Team, l *layout.Layout, view storage.View[T]) *Array[T] {
	a := &Array[T]{team: t, layout: l, view: view}
	a.owner = a
	for k := range l.Axes() {
		a.region = append(a.region, layout.Subscript{Axis: k, Stride: 1, Count: l.Extent(k)})
	}
	return a
}

// Lend returns the array that stands for a inside a GLOBAL procedure. Unless it is
// a separate copy, it counts as a wherever overlap matters, moved or not.
func (a *Array[T]) Lend(l *layout.Layout, view storage.View[T], separate bool) *Array[T] {
	dummy := Over(a.team, l, view)
	if dummy.dummy = true; !separate {
		dummy.lender, dummy.owner, dummy.region, dummy.moves = a, a.owner, a.region, a.owner.moves
	}
	return dummy
}

// Team returns the array's team, or nil for a nil array.
func (a *Array[T]) Team() *team.Team {
	if a == nil {
		return nil
	}
	return a.team
}

// Layout returns the array's layout.
func (a *Array[T]) Layout() *layout.Layout { return a.current().layout }

// Part returns this rank's part of the layout.
func (a *Array[T]) Part() layout.Part { return a.Layout().Part(a.team.Comm().Rank()) }

// View returns this rank's memory. After a resize that would be stale or empty, so
// it throws an error instead.
func (a *Array[T]) View() storage.View[T] {
	v := a.Peek()
	if guard := hidden.Of(v); guard != nil && !guard.Shown.Load() {
		guard.Shown.Store(true)
	}
	return *v
}

// Peek is View for code that does not keep the view, and writes nothing but elements, or zeros.
func (a *Array[T]) Peek() *storage.View[T] {
	if a.team.Retired() {
		panic(fault.Thrown{Err: errLeftBehind})
	}
	return &a.current().view
}

// Number tells the arrays of a team apart, alike on all ranks. It is 0 for nil.
func (a *Array[T]) Number() int {
	if a == nil {
		return 0
	}
	return a.number
}

// Free returns this rank's memory.
func (a *Array[T]) Free() {
	if a.node != nil {
		a.node.leave()
	}
	if !a.lent {
		a.revoke(errViewFreed)
		shm.Retire(raw.Cast[byte](a.view.Data()))
	}
	a.abandon()
}

// Recycle is Free for an array that no user has seen, whose memory can serve again.
func (a *Array[T]) Recycle() {
	if a == nil {
		return
	}
	if !a.lent {
		Return(a.view)
	}
	a.abandon()
}

// gone reports whether a, or anything through which it has its elements, has been freed.
func (a *Array[T]) gone() bool {
	return a != nil && (a.freed || a.owner.freed || a.parent.gone() || a.lender.gone())
}

// Usable returns why an operation on t cannot use a, if it cannot.
func (a *Array[T]) Usable(t *team.Team) error {
	if a.Team() == nil {
		return errors.New("the array is nil; make one with runtime.NewArray")
	}
	switch base := cmp.Or(a.parent, a); {
	case a.team.Retired():
		return errLeftBehind
	case a.gone():
		return errors.New("the array has been freed")
	case base.dummy && base.moves != base.owner.moves:
		return errors.New("the array that it stands for has been remapped since")
	case a.team != t:
		return errors.New("the array belongs to another team; bring it here with runtime.Transfer, or in a task with Array.Resident")
	}
	return a.Lost()
}

// Writable returns why a usable array must not be written, if it must not.
func (a *Array[T]) Writable() error {
	a.touch()
	return hidden.Of(&a.current().view).Refusal(access.Writing)
}

// Describe tells a from other arrays of its type and layout.
func (a *Array[T]) Describe() string {
	return fmt.Sprintf("%s (%v)%s", a.Name(), a, a.describeLease())
}

// Name is a cheap Describe.
func (a *Array[T]) Name() string {
	if a != nil && a.parent != nil {
		return fmt.Sprintf("section (%s) of array %d", human.Join(a.region, spanText, ","), a.number)
	}
	return "array " + strconv.Itoa(a.Number())
}

func (a *Array[T]) String() string {
	if a.Team() == nil {
		return "nil"
	}
	return fmt.Sprintf("%s %v", raw.Name[T](), a.Layout())
}

// Borrow returns a temporary for a part, and [Return] gives it back. Its values
// are zero if clean is set, and otherwise arbitrary.
func Borrow[T storage.Element](part layout.Part, clean bool) (storage.View[T], error) {
	memory, fresh, err := shm.Borrow(part.StoredSize() * raw.Size[T]())
	if err != nil {
		return storage.View[T]{}, fmt.Errorf("a temporary for %v: %w", part.Layout(), err)
	}
	if clean && !fresh {
		clear(memory)
	}
	return storage.WrapPart(raw.Cast[T](memory), part)
}

// Return gives back a view from [Borrow].
func Return[T storage.Element](v storage.View[T]) { shm.Return(raw.Cast[byte](v.Data())) }

// HasShadows reports whether any axis has a shadow.
func HasShadows(l *layout.Layout) bool {
	for k := range l.Axes() {
		if l.Shadow(k) != (layout.Shadow{}) {
			return true
		}
	}
	return false
}
