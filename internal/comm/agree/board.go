package agree

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
)

// maxBoard is the most ranks for which reading every ballot beats a tree of messages.
const maxBoard = 64

// A board holds votes in the memory that the ranks of one host share, several times
// as fast as an allreduce. Each rank writes only its own slot, and reads all.
type board struct {
	comm   *mpi.Comm
	memory []byte
	slots  []*slot
	stamp  uint64 // of the last vote; it starts at random, so that old memory cannot match
}

type slot struct {
	// A rank can be one vote ahead of another but not two, so two ballots suffice.
	ballots [2]struct {
		stamp atomic.Uint64
		words ballot
		_     [2]uint64 // fills the cache line
	}
	notes [2]Note
	read  atomic.Uint64 // the last vote that its rank has finished reading
}

// A Note is what a rank shows the others along with a vote.
type Note [32]int

// Draft returns this rank's note for the next vote, or nil if votes are not held in
// shared memory. Not collective.
func (v *Voter) Draft() *Note {
	if v.board == nil {
		return nil
	}
	return &v.board.slots[v.comm.Rank()].notes[(v.board.stamp+1)%2]
}

// Note returns a rank's note of the last vote. Not collective.
func (v *Voter) Note(rank int) *Note { return &v.board.slots[rank].notes[v.board.stamp%2] }

// All reports whether ok is true on all ranks, which have just voted in shared memory.
// Collective.
func (v *Voter) All(ok bool) bool {
	defer profile.Wait().End()
	var refusals ballot
	if !ok {
		refusals[0] = 1
	}
	v.board.maximum(&refusals)
	return refusals[0] == 0
}

// boards holds those that are open, by communicator.
var boards sync.Map

// Open lets the voters made for c from now on use shared memory, if all its ranks
// can. Collective.
func Open(c *mpi.Comm) error {
	if c.Size() > maxBoard {
		return nil
	}
	type offer struct {
		shm.Address
		stamp uint64
	}
	memory, err := shm.Alloc(max(shm.MinBytes, raw.Size[slot]()))
	mine, all := []offer{{stamp: rand.Uint64()}}, make([]offer, c.Size())
	if err == nil {
		mine[0].Address = shm.Locate(unsafe.Pointer(&memory[0]))
	}
	if err := mpi.Allgather(c, raw.Cast[int](mine), raw.Cast[int](all)); err != nil {
		return err
	}
	b, usable := &board{comm: c, memory: memory, stamp: all[0].stamp}, []bool{true}
	for rank, o := range all {
		if rank == c.Rank() && o.Key != 0 {
			b.slots = append(b.slots, (*slot)(unsafe.Pointer(&memory[0])))
			b.slots[rank].read.Store(b.stamp)
		} else {
			b.slots = append(b.slots, (*slot)(shm.Attach(o.Address)))
		}
		usable[0] = usable[0] && b.slots[rank] != nil
	}
	if err := mpi.Allreduce(c, usable, mpi.And); err != nil || !usable[0] {
		shm.Free(memory)
		return err
	}
	boards.Store(c, b)
	return nil
}

// Close undoes [Open]. It waits only for ranks that are still in this one's last vote.
func Close(c *mpi.Comm) {
	if found, open := boards.LoadAndDelete(c); open {
		b := found.(*board)
		for _, s := range b.slots {
			for s.read.Load() == b.stamp-1 {
				b.idle()
			}
		}
		shm.Free(b.memory)
	}
}

// maximum is an allreduce of a ballot. Collective.
func (b *board) maximum(words *ballot) {
	b.stamp++
	own, turn := b.slots[b.comm.Rank()], b.stamp%2
	own.ballots[turn].words = *words
	own.ballots[turn].stamp.Store(b.stamp)
	for _, s := range b.slots {
		theirs := &s.ballots[turn]
		for spins := 0; theirs.stamp.Load() != b.stamp; spins++ {
			if spins > 1000 {
				b.await(&theirs.stamp)
			}
		}
		for i, word := range &theirs.words {
			words[i] = max(words[i], word)
		}
	}
	own.read.Store(b.stamp)
}

func (b *board) await(stamp *atomic.Uint64) {
	heartbeat.Waits.Start()
	defer heartbeat.Waits.End()
	for stamp.Load() != b.stamp {
		b.idle()
	}
}

// idle lets MPI advance transfers that a peer may be waiting for, and give up the core
// if it is set to.
func (b *board) idle() {
	_, _, _ = mpi.Iprobe[byte](b.comm, mpi.AnySource, mpi.AnyTag) // only its side effects matter
}
