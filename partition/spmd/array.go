package spmd

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/runtime"
)

// An Array is a slice variable of the original function. It keeps its elements at every
// [Place] that has been asked for, and knows which of those are up to date.
type Array[T Element, S Nested[T]] struct{ state[T] }

type (
	// Vector is an [Array] of one axis.
	Vector[T Element] = Array[T, []T]
	// Matrix is an [Array] of two axes.
	Matrix[T Element] = Array[T, [][]T]
	// Cube is an [Array] of three axes.
	Cube[T Element] = Array[T, [][][]T]
)

// state is the part of an [Array] that does not depend on its depth.
type state[T Element] struct {
	rank     *Rank
	name     string
	intent   Intent
	shape    []int
	replicas []*replica[T]
	zero     bool // it is new, so any place can make its own zeros

	// An argument is either slices or a distributed array.
	original      *table[T]
	argument      store
	argumentValid bool

	home *table[T] // the caller's slices or a whole vector, which places along axis 0 use without a copy
	flat []T       // the same, if it is one slice

	packed, gathered []T // buffers for a gather

	writtenSerially bool      // the next serial code may change it
	serialRows      *table[T] // what that code sees, on rank 0
	order           []int     // the order in which that code has left its lines
	escaped         bool      // opaque code may have kept its memory at First
	unread          bool      // the function only writes it
}

// An Intent says whether a function may change an argument.
type Intent bool

// The intents.
const (
	In    Intent = false
	InOut Intent = true
)

func newArray[T Element, S Nested[T]](r *Rank, name string, intent Intent) *Array[T, S] {
	a := &Array[T, S]{state[T]{rank: r, name: name, intent: intent}}
	r.arrays = append(r.arrays, &a.state)
	return a
}

// Slices registers an argument that is whole on every rank, and will be so again afterwards.
//
// Not collective.
func Slices[T Element, S Nested[T]](r *Rank, name string, s S, intent Intent) *Array[T, S] {
	a, t := newArray[T, S](r, name, intent), tableOf[T](s)
	var rectangular bool
	if a.shape, rectangular = t.shape(); !rectangular {
		r.fallBack("the rows of " + name + " differ in length")
	}
	a.setOriginal(t, t.clipped())
	return a
}

// Flat is [Slices] for one slice that holds rows or planes, given the extents of all axes but the first.
//
// Not collective.
func Flat[T Element, S Nested[T]](r *Rank, name string, s []T, intent Intent, extents ...int) *Array[T, S] {
	a, size := newArray[T, S](r, name, intent), 1
	for _, n := range extents {
		size *= max(n, 0)
	}
	a.shape, a.flat = make([]int, len(extents)+1), s
	if size > 0 && len(s)%size == 0 {
		a.shape = append([]int{len(s) / size}, extents...)
	} else if len(s) > 0 {
		r.fallBack(fmt.Sprintf("the length of %s, %d, is not a multiple of %s", name, len(s), human.Shape(extents)))
	}
	g := newGeometry(Whole, a.shape)
	home := emptyTable[T](len(a.shape), g.slabs)
	for slab := range g.slabs {
		home.attach(&g, slab, s[slab*size:], g.width())
	}
	a.setOriginal(tableOf[T](s), home)
	return a
}

func (a *state[T]) setOriginal(original, home table[T]) {
	a.original, a.home = &original, &home
	a.rank.addArgument(a.name, human.Shape(a.shape))
	a.at(Whole).valid = true
}

// Unread says, before [Rank.Start], that the function never reads an argument from [Slices].
// If the ranks' elements differ, they then all get those of rank 0.
//
// Not collective.
func (a *Array[T, S]) Unread() { a.unread = true }

func (a *state[T]) checksum() int {
	if a.original == nil || a.rank.comm.Size() == 1 {
		return 0
	}
	return int(dist.ChecksumRuns(slices.All(a.original.lines())))
}

// reconcile deals with an argument whose elements differ between ranks. Collective.
func (a *state[T]) reconcile() {
	if !a.unread {
		runtime.Check(fmt.Errorf("the elements of %s differ between ranks; every rank must pass the same, so read or broadcast them on all, "+
			"or call %sDistributed with an array that rank 0 holds", a.name, a.rank.name))
	}
	a.shareOriginal()
}

// Bind registers an argument that is a distributed array of any mapping. An int is held as an int64.
// If the original is flat, extents are what all axes but the first must have.
//
// Not collective.
func Bind[T Element, S Nested[T], E runtime.Element](r *Rank, name string, given *runtime.Array[E], intent Intent, extents ...int) *Array[T, S] {
	a, axes := newArray[T, S](r, name, intent), tableOf[T](*new(S)).axes
	inner := (*dist.Array[E])(given)
	err := inner.Usable((*team.Team)(r.team))
	switch {
	case err != nil:
	case reflect.TypeFor[E]().Kind() != storedKind[T]():
		err = fmt.Errorf("it holds %s, not %v", raw.Name[E](), storedKind[T]())
	case len(given.Shape()) != axes:
		err = fmt.Errorf("it has shape %s, but must have %s", human.Shape(given.Shape()), human.Count(axes, "axis", "axes"))
	case len(extents) > 0 && !slices.Equal(given.Shape()[1:], extents):
		err = fmt.Errorf("it has shape %s, but is indexed as Nx%s", human.Shape(given.Shape()), human.Shape(extents))
	}
	if err != nil {
		r.argumentError, a.shape = cmp.Or(r.argumentError, fmt.Errorf("%s: %w", name, err)), make([]int, axes)
		return a
	}
	r.hash = inner.Hash(r.hash)
	r.addArgument(name, inner.Name())
	r.bind(name, inner.Region(), intent)
	a.shape, a.argument, a.argumentValid = given.Shape(), storeOf[E]{given}, true
	return a
}

// New returns an array of zeros.
//
// Not collective.
func New[T Element, S Nested[T]](r *Rank, name string, shape ...int) *Array[T, S] {
	for axis := 1; axis < len(shape); axis++ {
		if shape[axis-1] == 0 { // the original makes no row
			shape[axis] = max(shape[axis], 0)
		}
	}
	if slices.Min(shape) < 0 {
		runtime.Check(fmt.Errorf("cannot make %s with shape %s", name, human.Shape(shape)))
	}
	a := newArray[T, S](r, name, InOut)
	a.shape, a.zero = shape, true
	return a
}

// Free returns the memory of an array from [New]. It does nothing to an argument.
//
// Collective if [Rank.Opaque] code has had the array, and otherwise not.
func (a *Array[T, S]) Free() {
	if a.original != nil || a.argument != nil {
		return
	}
	a.finish()
	a.free()
	a.rank.arrays = slices.DeleteFunc(a.rank.arrays, func(other array) bool { return other == array(&a.state) })
}

// Len returns the extent of an axis.
//
// Not collective.
func (a *Array[T, S]) Len(axis int) int { return a.shape[axis] }

// Align makes the templates of some places span the array.
//
// Not collective.
func (a *Array[T, S]) Align(places ...Place) {
	for _, p := range places {
		g := newGeometry(p, a.shape)
		t := p.template
		if t.cover(g.positions(everything)); t.layout != nil || t.across == nil || len(a.shape) == 1 {
			continue
		}
		if t.across.cover(Range{0, a.shape[1]}); a.argument != nil {
			t.follow(a.argument.layout())
		}
	}
}

// Origin returns the least value that a skewed place's combination of indices takes.
//
// Not collective.
func (a *Array[T, S]) Origin(p Place) int { return newGeometry(p, a.shape).origin }

// Read returns the elements that this rank holds at a place, moving them there if need be,
// and copies of those that needs name. At [Whole], needs limit what is fetched. The copies
// last until the next call for that place, and shadows arrive during the next [Parts].
//
// Collective.
func (a *Array[T, S]) Read(p Place, needs ...Need) S { return nested[T, S](a.read(p, needs)) }

// Write is [Array.Read] for code that changes elements. At [Whole], all ranks make the same changes.
//
// Collective.
func (a *Array[T, S]) Write(p Place, needs ...Need) S { return nested[T, S](a.write(p, needs)) }

func (a *state[T]) write(p Place, needs []Need) *table[T] {
	t := a.read(p, needs)
	a.invalidateOthers(a.at(p))
	if p == First {
		t = a.exposeRows(t)
	}
	return t
}

// Flat returns an array's elements as one slice, on rank 0, after a read or write at [First].
//
// Not collective.
func (a *Array[T, S]) Flat() []T {
	if a.original != nil {
		return a.flat
	}
	return a.at(First).flat
}

// FlatResult is [Array.Result] as one slice.
//
// Collective.
func (a *Array[T, S]) FlatResult() []T {
	if whole := a.read(Whole, nil); a.original == nil {
		return slices.Concat(whole.lines()...)
	}
	return a.flat
}

// Result returns the whole array in memory that outlives the [Run].
//
// Collective.
func (a *Array[T, S]) Result() S {
	whole := a.read(Whole, nil)
	if a.original != nil {
		return nested[T, S](a.original)
	}
	clone := whole.mapped(slices.Clone[[]T])
	return nested[T, S](&clone)
}

func (a *state[T]) memoryRanges() []memoryRange {
	if a.original == nil {
		return nil
	}
	return memoryRangesOf(a.original.lines(), a.name, a.intent)
}

func (a *state[T]) shareOriginal() {
	if a.original != nil && a.intent == InOut {
		broadcast(a.rank, 0, &a.original.planes)
	}
}

func (a *state[T]) finish() {
	if a.escaped {
		a.refresh(a.at(First))
	}
	switch {
	case a.original != nil:
		a.refresh(a.at(Whole))
	case a.argument != nil && !a.argumentValid:
		a.copyOut()
	}
}

func (a *state[T]) free() {
	for _, c := range a.replicas {
		if c.freeVector(); c.store != nil && c.store != a.argument && (!a.escaped || c.Place != First) {
			c.store.free()
		}
	}
	a.replicas = nil
}
