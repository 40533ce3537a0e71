package team

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/trine-hpc/trine/internal/fault"
	"github.com/trine-hpc/trine/internal/pulse"
	"github.com/trine-hpc/trine/mpi"
)

// A vigil ends the job if a task has failed and every rank only waits. The failure alone is
// no reason, since other tasks may have hours of honest work left.
//
// It is a goroutine on each rank of a region. These pool their news in rounds, which end
// when all have left the region, so that no message is left over.
type vigil struct {
	comm       *mpi.Comm
	failure    atomic.Pointer[taskError] // on the first rank of a task that has failed
	left, gone chan struct{}
}

// The news of a round, each true if it is so on any rank.
const (
	newsPresent = 1 << iota
	newsFailed
	newsWorking
)

const roundsInGrace = 10

// prepareVigil is collective.
func (t *Team) prepareVigil() (err error) {
	const key = "vigils"
	if _, done := t.Kept(key); done {
		return nil
	}
	able := []bool{pulse.Threaded.Load()}
	if err = mpi.Allreduce(t.comm, able, mpi.And); err == nil && able[0] {
		t.tasking.vigils, err = t.comm.Dup()
	}
	t.Keep(key, 0, func() { _ = t.tasking.vigils.Free() }) // the team's own errors say more
	return err
}

// keepVigil and [vigil.end] are collective.
func (t *Team) keepVigil() *vigil {
	v := &vigil{comm: t.tasking.vigils, left: make(chan struct{}), gone: make(chan struct{})}
	go v.keep()
	return v
}

func (v *vigil) end() {
	close(v.left)
	<-v.gone
}

func (v *vigil) keep() {
	defer close(v.gone)
	grace, _ := Grace() // checked when the team was made
	var (
		last           pulse.Reading
		failing, still int // rounds
		shown          bool
	)
	for news := newsPresent; v.comm != nil && news&newsPresent != 0; {
		mine := newsWorking
		if v.stay(grace / roundsInGrace) {
			now := pulse.Waits.Read()
			// Native code can only be sampled, which is not done to a healthy job.
			if now == last && (now.Busy() || failing > 0 && fault.InMPI()) {
				mine = 0
			}
			mine, last = mine|newsPresent, now
		}
		failure := v.failure.Load()
		if failure != nil {
			mine |= newsFailed
		}
		if news = v.pool(mine); news&newsFailed == 0 {
			continue
		}
		if failing, still = failing+1, still+1; news&newsWorking != 0 {
			still = 0
		}
		switch {
		case failure == nil:
		case still >= roundsInGrace:
			fault.End(1, fmt.Sprintf("%v\nThe other tasks have done nothing for %v but wait in MPI calls, perhaps for this one, so the job ends. "+
				"Let tasks talk through runtime.Transfer, which passes a failure on. If they only need longer, raise TRINE_GRACE.", failure, grace))
		case failing >= roundsInGrace && still == 0 && !shown && news&newsPresent != 0:
			shown = true
			fmt.Fprintf(os.Stderr, "trine: waiting for the other tasks, after a failure of %v\n", failure)
		}
	}
}

// stay sleeps, and reports whether this rank is still in the region.
func (v *vigil) stay(period time.Duration) bool {
	select {
	case <-v.left:
		return false
	case <-time.After(period):
		return true
	}
}

// pool returns the news of all ranks, by way of a binary tree. MPI's own collectives would
// spin, on a core that the task needs.
func (v *vigil) pool(mine int) int {
	rank := v.comm.Rank()
	children := []int{2*rank + 1, 2*rank + 2}[:min(max(v.comm.Size()-2*rank-1, 0), 2)]
	news, theirs := []int{mine}, []int{0}
	for _, child := range children {
		v.await(mpi.Irecv(v.comm, theirs, child, 0))
		news[0] |= theirs[0]
	}
	if rank > 0 {
		v.await(mpi.Isend(v.comm, news, (rank-1)/2, 0))
		v.await(mpi.Irecv(v.comm, news, (rank-1)/2, 0))
	}
	for _, child := range children {
		v.await(mpi.Isend(v.comm, news, child, 0))
	}
	return news[0]
}

func (v *vigil) await(r *mpi.Request, err error) {
	for done, nap := false, time.Millisecond; err == nil && !done; nap = min(2*nap, 50*time.Millisecond) {
		if done, err = r.Test(); err == nil && !done && !v.stay(nap) {
			_, err = r.Wait()
		}
	}
	if err != nil {
		fault.Abort(1, "watching over tasks: "+err.Error())
	}
}
