package agree

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/relay"
	"github.com/trine-hpc/trine/internal/comm/window"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
)

// maxSharedRanks is the most ranks for which reading every ballot beats a tree of messages.
const maxSharedRanks = 64

// sharedVotes holds votes in the memory that the ranks of one host share, several times
// as fast as an allreduce. Each rank writes only its own slot, and reads all.
type sharedVotes struct {
	comm     *mpi.Comm
	window   *window.Window
	slots    []*slot // by rank
	sequence uint64  // of the last vote; it starts at random, so that reused memory cannot match
	post
}

type slot struct {
	// A rank can be one vote ahead of another but not two, so two of each suffice.
	ballots   [2]entry
	notes     [2]Note
	mailboxes [2]mailbox
	read      atomic.Uint64 // the last vote that its rank has finished reading
}

// An entry fills a cache line.
type entry struct {
	sequence atomic.Uint64
	words    ballot
	intent
}

// A Note is data that a rank publishes along with a vote.
type Note [32]int

// Draft returns this rank's note for the next vote, or nil if votes are not held in
// shared memory. Not collective.
func (v *Voter) Draft() *Note {
	if v.shared == nil {
		return nil
	}
	return &v.shared.slots[v.comm.Rank()].notes[(v.shared.sequence+1)%2]
}

// Note returns a rank's note of the last vote. Not collective.
func (v *Voter) Note(rank int) *Note { return &v.shared.slots[rank].notes[v.shared.sequence%2] }

// All reports whether ok is true on all ranks, which have just voted in shared memory.
// Collective.
func (v *Voter) All(ok bool) bool {
	defer profile.Wait().End()
	var refusals ballot
	if !ok {
		refusals[0] = 1
	}
	v.shared.maximum(&refusals)
	return refusals[0] == 0
}

// opened holds the sharedVotes or the relay of each communicator that has one.
var opened sync.Map

// relayTag is below the tags of package exchange.
const relayTag = 98

// Open lets the voters made for c from now on use shared memory: alone if all its ranks can, and otherwise
// with a leader for each host. Neighbours are the ranks on this host in ascending order, this one among them. Collective.
func Open(c *mpi.Comm, neighbours []int) error {
	if len(neighbours) == c.Size() && c.Size() <= maxSharedRanks {
		if ok, err := openShared(c); ok || err != nil {
			return err
		}
	}
	r, err := relay.New(c, neighbours, relayTag)
	if err == nil {
		opened.Store(c, r)
	}
	return err
}

func openShared(c *mpi.Comm) (ok bool, err error) {
	w, err := window.New(c, raw.Size[slot]())
	if err != nil {
		return false, err
	}
	s := &sharedVotes{comm: c, window: w}
	const firstSequence, unmapped = 0, 1
	maxima := []uint64{firstSequence: rand.Uint64(), unmapped: 0}
	for rank := range c.Size() {
		s.slots = append(s.slots, (*slot)(w.Block(rank)))
		if s.slots[rank] == nil {
			maxima[unmapped] = 1
		}
	}
	if err := mpi.Allreduce(c, maxima, mpi.Max); err != nil || maxima[unmapped] != 0 {
		w.Free()
		return false, err
	}
	s.sequence = maxima[firstSequence]
	s.slots[c.Rank()].read.Store(s.sequence)
	opened.Store(c, s)
	return true, nil
}

// Close undoes [Open]. It waits only for ranks that are still in this one's last vote.
func Close(c *mpi.Comm) {
	found, _ := opened.LoadAndDelete(c)
	switch s := found.(type) {
	case *relay.Relay:
		s.Close()
	case *sharedVotes:
		for _, other := range s.slots {
			window.Await(c, func() bool { return other.read.Load() != s.sequence-1 })
		}
		s.window.Free()
	}
}

// maximum is an allreduce of a ballot, which carries any parcels. Collective.
func (s *sharedVotes) maximum(words *ballot) {
	s.round(*words, raw.Size[ballot](), func(_ int, theirs *ballot) {
		for i, word := range theirs {
			words[i] = max(words[i], word)
		}
	})
}

// round shows each rank's words to all, in order. So many bytes of them count in the profile. Collective.
func (s *sharedVotes) round(words ballot, bytes int, see func(rank int, theirs *ballot)) {
	if len(s.slots) > 1 {
		profile.Combined(bytes)
	}
	s.sequence++
	own, parity := s.slots[s.comm.Rank()], s.sequence%2
	s.last, s.coming = s.coming, intent{}
	own.ballots[parity].words, own.ballots[parity].intent = words, s.last
	own.ballots[parity].sequence.Store(s.sequence)
	for rank, other := range s.slots {
		theirs := &other.ballots[parity]
		if theirs.sequence.Load() != s.sequence {
			window.Await(s.comm, func() bool { return theirs.sequence.Load() == s.sequence })
		}
		s.last.join(theirs.intent)
		see(rank, &theirs.words)
	}
	s.collect()
	own.read.Store(s.sequence)
}

// Gather sets all to each rank's number, in the time of a vote. If votes are not held in shared memory, it does nothing and
// returns false. Collective, after a vote.
func Gather[T any](v *Voter, mine T, all []T) bool {
	if v.shared == nil {
		return false
	}
	defer profile.Wait().End()
	var words ballot
	raw.Cast[T](words[:])[0] = mine
	v.shared.round(words, raw.Size[T](), func(rank int, theirs *ballot) { all[rank] = raw.Cast[T](theirs[:])[0] })
	return true
}
