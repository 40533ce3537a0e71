package dist

import (
	"hash/maphash"
	goruntime "runtime"
	"slices"
	"sync/atomic"
)

// A program that swaps two variables at each step leaves whatever kept one of the arrays with an old state
// half of the time. The swap cannot be seen, but its effect can: one statement computes b from a, then a from b,
// and then b from a again. Arrays that a checkpoint's item has kept are watched for that.

// A SwapWatch follows one array.
type SwapWatch struct {
	statements map[uint64]*statement // by a hash of the call stack
	uses       int
	outdatedAt atomic.Int64 // the use that left it with the older state, or 0
}

type statement struct {
	readsFirst bool  // its first use of the array was to read it
	sources    []int // the arrays from which it last computed this one
}

// maxStatements bounds the memory of a watch in a recursive program.
const maxStatements = 1024

var anyWatched atomic.Bool

// A SwapMark is a moment in the life of a watched array.
type SwapMark struct {
	watch *SwapWatch
	uses  int
}

// WatchSwaps starts to watch the array, which may be nil, and marks the present. Not collective.
func (a *Array[T]) WatchSwaps() SwapMark {
	if a.Team() == nil {
		return SwapMark{}
	}
	if a.owner.swaps == nil {
		a.owner.swaps = &SwapWatch{statements: map[uint64]*statement{}}
		anyWatched.Store(true)
	}
	return SwapMark{a.owner.swaps, a.owner.swaps.uses}
}

// SwappedOut reports whether, since the mark, the array has given its place in a swap to another,
// which is newer. Only operations and calls are seen, not writes through a view.
func (m SwapMark) SwappedOut() bool {
	return m.watch != nil && m.watch.outdatedAt.Load() > int64(m.uses)
}

// noteView records that the program has a view of the elements, through which it may renew them.
func (a *Array[T]) noteView() {
	if w := a.owner.swaps; w != nil && w.outdatedAt.Load() != 0 {
		w.outdatedAt.Store(0)
	}
}

// A Use is an array's part in an operation.
type Use struct {
	watch   *SwapWatch
	number  int
	written bool
}

// WatchingSwaps reports whether there is any need for [NoteUses].
func WatchingSwaps() bool { return anyWatched.Load() }

// Use describes a usable array for [NoteUses].
func (a *Array[T]) Use(written bool) Use { return Use{a.owner.swaps, a.owner.number, written} }

// NoteUses records an operation that has succeeded. An array may come twice.
func NoteUses(uses []Use) {
	var place uint64
	for _, u := range uses {
		if u.watch == nil {
			continue
		}
		written := slices.ContainsFunc(uses, func(v Use) bool { return v.number == u.number && v.written })
		if u.watch.uses++; written {
			u.watch.outdatedAt.Store(0)
		}
		// Its sources if it is written, and otherwise what is computed from it.
		isPartner := func(v Use) bool { return v.number != u.number && v.written != written }
		if !slices.ContainsFunc(uses, isPartner) {
			continue
		}
		if place == 0 {
			place = stackHash()
		}
		u.watch.note(place, written, uses, isPartner)
	}
}

func (w *SwapWatch) note(place uint64, written bool, uses []Use, isPartner func(Use) bool) {
	s := w.statements[place]
	if s == nil {
		if len(w.statements) == maxStatements {
			return
		}
		s = &statement{readsFirst: !written}
		w.statements[place] = s
	}
	if written {
		s.sources = s.sources[:0]
	}
	for _, v := range uses {
		switch {
		case !isPartner(v):
		case written:
			s.sources = append(s.sources, v.number)
		case s.readsFirst && slices.Contains(s.sources, v.number):
			w.outdatedAt.Store(int64(w.uses))
		}
	}
}

var stackSeed = maphash.MakeSeed()

func stackHash() uint64 {
	var stack [24]uintptr
	goruntime.Callers(2, stack[:])
	return maphash.Comparable(stackSeed, stack)
}
