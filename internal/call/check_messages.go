package call

import (
	"cmp"
	"fmt"
	goruntime "runtime"
	"slices"
	"strconv"
	"time"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/watchdog"
	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/mpi"
)

// A probe alone would miss a message that is still on its way. Messages between two ranks
// keep their order, though, so each rank sends all a last one, and receives up to theirs.
const (
	lastMessage = "Trine: the last\x00"
	lastTag     = 32767
)

// drain receives what a body has left on its communicator, and reports the first message
// from the lowest rank. Collective over the team, whose own communicator is also given.
func drain(comm, own *mpi.Comm) (*guard.Violation, error) {
	sends, last := make([]*mpi.Request, comm.Size()), []byte(lastMessage)
	for to := range sends {
		var err error
		if sends[to], err = mpi.Isend(comm, last, to, lastTag); err != nil {
			return nil, err
		}
	}
	// From here on, a last message that does not come is not merely late.
	if err := own.Barrier(); err != nil {
		return nil, err
	}
	var strays []mpi.Status
	var violation *guard.Violation
	for from := range comm.Size() {
		found, complete, err := drainFrom(comm, from)
		if err != nil {
			return nil, err
		}
		if strays = append(strays, found...); !complete && violation == nil {
			violation = &guard.Violation{Text: "the procedure returned with a receive still posted on its communicator; wait for every request before returning"}
		}
	}
	if len(strays) > 0 {
		s, others := strays[0], ""
		if len(strays) > 1 {
			others = ", and " + strconv.Itoa(len(strays)-1) + " more"
		}
		violation = &guard.Violation{Text: fmt.Sprintf("the procedure never received a message of %s from rank %d with tag %d%s; "+
			"receive all messages before returning, or the next call would get them", human.Count(s.Count, "byte", "bytes"), s.Source, s.Tag, others)}
	}
	// No rank may start the next body while another is still receiving.
	return violation, cmp.Or(mpi.WaitAll(sends...), own.Barrier())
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
