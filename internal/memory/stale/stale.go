// Package stale lets a view, which knows nothing of its array, ask whether a shadow cell
// is out of date. It is empty unless the checking mode is on.
package stale

import (
	"slices"
	"sync"
	"sync/atomic"
	"weak"
)

// A Record knows the stale cells of one array. It counts for as long as the array refers to it.
type Record struct {
	Start uintptr // of the array's memory
	// Read panics if a stale cell is at the address.
	Read func(address uintptr)
}

var (
	writing sync.Mutex
	records atomic.Pointer[[]weak.Pointer[Record]] // replaced whole, so that readers need no lock
)

// Replace makes r, which may be nil, the record of the memory at start.
func Replace(start uintptr, r *Record) {
	swap(func(other *Record) bool { return other.Start == start }, r)
}

// Remove drops r, but not a later record of the same memory.
func Remove(r *Record) { swap(func(other *Record) bool { return other == r }, nil) }

func swap(outdated func(*Record) bool, r *Record) {
	writing.Lock()
	defer writing.Unlock()
	var kept []weak.Pointer[Record]
	if old := records.Load(); old != nil {
		kept = slices.DeleteFunc(slices.Clone(*old), func(p weak.Pointer[Record]) bool {
			other := p.Value()
			return other == nil || outdated(other)
		})
	}
	if r != nil {
		kept = append(kept, weak.Make(r))
	}
	records.Store(&kept)
}

// Read precedes the reading of a shadow cell.
func Read(address uintptr) {
	if all := records.Load(); all != nil {
		for _, p := range *all {
			if r := p.Value(); r != nil {
				r.Read(address)
			}
		}
	}
}
