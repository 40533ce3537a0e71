// Package window lets the ranks of a host map a block of each other's memory, like an MPI
// shared window, and wait for a change in it. Votes and exchanges are built on it.
package window

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/mpi"
)

// A Window is one block of memory on each rank of a communicator, zeroed at first.
type Window struct {
	own       []byte
	rank      int
	addresses []shm.Address // by rank
}

// New makes a window. A rank that cannot share memory takes part without a block. Collective.
func New(c *mpi.Comm, bytes int) (*Window, error) {
	w := &Window{rank: c.Rank(), addresses: make([]shm.Address, c.Size())}
	var mine [1]shm.Address
	if own, err := shm.Alloc(max(bytes, shm.MinBytes, 1)); err == nil {
		w.own, mine[0] = own, shm.Locate(unsafe.Pointer(&own[0]))
	}
	if err := mpi.Allgather(c, raw.Cast[int](mine[:]), raw.Cast[int](w.addresses)); err != nil {
		w.Free()
		return nil, err
	}
	return w, nil
}

// Block returns the start of a rank's block. It is nil if either rank does not share memory,
// or if this one cannot map the block. Not collective.
func (w *Window) Block(rank int) unsafe.Pointer {
	switch {
	case w.addresses[w.rank].Key == 0:
		return nil
	case rank == w.rank:
		return unsafe.Pointer(&w.own[0])
	}
	return shm.Attach(w.addresses[rank])
}

// Free releases this rank's block, which the others must have finished with. Not collective.
func (w *Window) Free() { shm.Free(w.own) }

const (
	// spins is how often Await checks before it starts to call MPI, which is much slower.
	spins = 1000
	// No message has this tag. A probe that finds a message need not advance any other.
	unusedTag = 32767
)

// Await calls done until it returns true. Like an MPI wait, it counts as waiting for the
// watchdog, advances the MPI transfers that a peer may depend on, and yields the core if MPI
// is set to. Not collective.
func Await(c *mpi.Comm, done func() bool) {
	for range spins {
		if done() {
			return
		}
	}
	heartbeat.Waits.Start()
	defer heartbeat.Waits.End()
	for !done() {
		_, _, _ = mpi.Iprobe[byte](c, mpi.AnySource, unusedTag) // only its side effects matter
	}
}
