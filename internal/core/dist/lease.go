package dist

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/access"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// ErrNotAllocated is the failure to get native data that no rank has allocated.
var ErrNotAllocated = errors.New("it is not allocated")

// A Lease is one rank's claim on memory that native code owns, and may change or take away.
// That memory stays safe to touch afterwards. Nothing here is collective.
type Lease interface {
	// String names the variable.
	fmt.Stringer
	// Lost returns why the memory is no longer the variable's, if it is not.
	Lost() error
	// Pin counts the calls during which the memory must keep its values, even if it is deallocated.
	Pin(change int)
	// Guard returns the guard for a view that the program keeps. It refuses all use once the memory is lost.
	Guard() *access.Guard
	// Touch records that the values may change. Version changes whenever they may have, and is 0 if they can at any time.
	Touch()
	Version() uint64
}

// leased is the state of an array that has a Lease.
type leased struct {
	Lease
	version  uint64 // at which the checksum was taken
	checksum uint32
}

// Leased returns an array over native code's memory. Arrays over the same memory should have the
// same number, so that their overlaps are seen. All ranks call it in the same operation.
func Leased[T storage.Element](t *team.Team, l *layout.Layout, view storage.View[T], lease Lease, number int) *Array[T] {
	a := Temporary(t, l, view)
	a.number, a.lent, a.lease = number, true, &leased{Lease: lease}
	return a
}

// Protect makes a new array read-only, for that reason.
func (a *Array[T]) Protect(why error) {
	a.guard = &access.Guard{Write: fault.Thrown{Err: why}}
	hidden.Set(&a.view, a.guard)
}

// Lost returns why native code has taken away the array's memory, if it has.
func (a *Array[T]) Lost() error {
	if a.owner.lease == nil {
		return nil
	}
	return a.owner.lease.Lost()
}

// Hold counts the calls of native routines that a is passed to. They can read it even after they deallocate it.
func (a *Array[T]) Hold(change int) {
	if a.owner.lease != nil {
		a.owner.lease.Pin(change)
	}
}

// Local is View for the program, which may keep the result. Operations use views that
// are never revoked, since memory may be lost while they run, and on one rank only.
func (a *Array[T]) Local() storage.View[T] {
	a.noteView()
	view := a.View()
	if lease := a.owner.lease; lease != nil {
		if err := lease.Lost(); err != nil {
			panic(fault.Thrown{Err: err})
		}
		if guard, own := lease.Guard(), hidden.Of(&view); own == nil || own == a.owner.guard {
			hidden.Set(&view, guard)
		}
	}
	return view
}

// touch precedes a write.
func (a *Array[T]) touch() {
	if a.owner.lease != nil {
		a.owner.lease.Touch()
	}
}

// copyChecksum sums up this rank's copy of a replicated array that native code may have changed
// on some ranks only. It goes into each operation's vote, so that unlike copies never pass.
func (a *Array[T]) copyChecksum() (sum uint32, needed bool) {
	lease := a.owner.lease
	if lease == nil || a.owner.layout.Replicas() == 1 || lease.Lost() != nil {
		return 0, false
	}
	if version := lease.Version(); version == 0 || version != lease.version {
		lease.checksum, lease.version = Checksum(a.owner.view), version
	}
	return lease.checksum, true
}

func (a *Array[T]) hashCopy(h agree.Hash) agree.Hash {
	if sum, needed := a.copyChecksum(); needed {
		return h.Int(int(sum))
	}
	return h
}

// describeLease follows the description of an array.
func (a *Array[T]) describeLease() string {
	if a == nil || a.owner == nil || a.owner.lease == nil {
		return ""
	}
	if sum, needed := a.copyChecksum(); needed {
		return fmt.Sprintf(" over a copy of %v with the checksum %08x (if those differ, get the array again to learn why)", a.owner.lease.Lease, sum)
	}
	return " over " + a.owner.lease.String()
}
