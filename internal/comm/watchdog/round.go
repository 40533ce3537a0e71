package watchdog

import (
	"slices"
	"time"

	"github.com/trine-hpc/trine/mpi"
)

// The tags of a group's messages.
const (
	tagStatus = iota
	tagAlarm
	tagQuestion
	tagAnswer
	tagPlace // an answer that nobody asked for
)

// A round is a non-blocking allreduce by bitwise OR, up a binary tree and down again.
// MPI's own collectives would spin, on a core that the program needs.
type round struct {
	comm             *mpi.Comm
	status, received []int        // one word each
	transfers        []transfer   // yet to end, in order
	request          *mpi.Request // of the first, once it has started
	pause            time.Duration
}

type transfer struct {
	peer int
	send bool
}

func newRound(c *mpi.Comm, status int) *round {
	var fromChildren, withParent, toChildren []transfer
	for child := 2*c.Rank() + 1; child <= 2*c.Rank()+2 && child < c.Size(); child++ {
		fromChildren = append(fromChildren, transfer{peer: child})
		toChildren = append(toChildren, transfer{peer: child, send: true})
	}
	if parent := (c.Rank() - 1) / 2; c.Rank() > 0 {
		withParent = []transfer{{peer: parent, send: true}, {peer: parent}}
	}
	return &round{comm: c, status: []int{status}, received: []int{0}, transfers: slices.Concat(fromChildren, withParent, toChildren)}
}

// poll goes as far as it can without waiting.
func (r *round) poll() (done bool, err error) {
	for len(r.transfers) > 0 {
		switch next := r.transfers[0]; {
		case r.request != nil:
		case next.send:
			r.request, err = mpi.Isend(r.comm, r.status, next.peer, tagStatus)
		default:
			r.request, err = mpi.Irecv(r.comm, r.received, next.peer, tagStatus)
		}
		if err != nil {
			return false, err
		}
		if done, err := r.request.Test(); !done || err != nil {
			return false, err
		}
		r.status[0] |= r.received[0]
		r.transfers, r.request, r.pause = r.transfers[1:], nil, 0
	}
	return true, nil
}

// backOff returns the time until the next poll, which doubles while a transfer is under way.
func (r *round) backOff() time.Duration {
	r.pause = min(max(2*r.pause, time.Millisecond), tick)
	return r.pause
}
