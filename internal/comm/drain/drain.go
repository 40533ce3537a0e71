// Package drain receives the messages that a procedure has left on its communicator.
package drain

import (
	"cmp"
	goruntime "runtime"
	"slices"
	"time"

	"github.com/trine-hpc/trine/internal/comm/watchdog"
	"github.com/trine-hpc/trine/mpi"
)

// A probe alone would miss a message that is still on its way. Messages between two ranks
// keep their order, though, so each rank sends every rank a last message, and receives until it has theirs.
const (
	lastMessage = "Trine: the last\x00"
	lastTag     = 32767
)

// Leftovers is what a procedure has left on this rank.
type Leftovers struct {
	Messages      []mpi.Status // that it never received, from the lowest rank first
	PostedReceive bool
}

// All receives and drops every message on comm. Collective, also over own, which is
// another communicator of the same ranks.
func All(comm, own *mpi.Comm) (left Leftovers, err error) {
	sends, last := make([]*mpi.Request, comm.Size()), []byte(lastMessage)
	for to := range sends {
		if sends[to], err = mpi.Isend(comm, last, to, lastTag); err != nil {
			return left, err
		}
	}
	// From here on, a last message that does not come is not merely late.
	if err := own.Barrier(); err != nil {
		return left, err
	}
	for from := range comm.Size() {
		messages, complete, err := drainFrom(comm, from)
		if err != nil {
			return left, err
		}
		left.Messages, left.PostedReceive = append(left.Messages, messages...), left.PostedReceive || !complete
	}
	// No rank may start the next body while another is still receiving.
	return left, cmp.Or(mpi.WaitAll(sends...), own.Barrier())
}

// drainFrom receives up to a rank's last message. It is not complete if a receive that
// the body left posted has taken that.
func drainFrom(comm *mpi.Comm, from int) (strays []mpi.Status, complete bool, err error) {
	grace := watchdog.Grace()
	for since, polls := time.Now(), 0; polls < leastPolls || time.Since(since) < grace; polls++ {
		s, found, err := mpi.Iprobe[byte](comm, from, mpi.AnyTag)
		if err != nil {
			return nil, false, err
		} else if !found {
			goruntime.Gosched()
			continue
		}
		message := make([]byte, s.Count)
		if _, err := mpi.Recv(comm, message, from, mpi.AnyTag); err != nil {
			return nil, false, err
		}
		if s.Tag == lastTag && slices.Equal(message, []byte(lastMessage)) {
			return strays, true, nil
		}
		strays, since = append(strays, s), time.Now()
	}
	return strays, false, nil
}

// leastPolls keeps a rank that was suspended for the whole wait from giving up unseen.
const leastPolls = 100
