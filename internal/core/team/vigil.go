package team

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/watchdog"
	"github.com/trine-hpc/trine/mpi"
)

// A vigil ends the job if a rank has failed and every rank only waits. The failure alone is
// no reason, since the others may have hours of honest work left.
//
// It is a goroutine on each rank of a team, and serves the teams within that one too. These
// pool their news in rounds, which end when all have left, so that no message is left over.
type vigil struct {
	comm       *mpi.Comm
	id         uint64 // alike on all its ranks
	left, gone chan struct{}
	leaving    sync.Once
	failures   []*failure // on this rank; guarded by vigils
}

// A failure is an error that has yet to reach the other ranks.
type failure struct {
	notice string // shown once, if they go on working
	quiet  int    // rounds before that
	end    func() // ends the job
	rounds int
}

// vigils lists those that this rank keeps, the latest last.
var vigils struct {
	sync.Mutex
	kept []*vigil
}

// The news of a round, each true if it is so on any rank.
const (
	newsPresent = 1 << iota
	newsFailed
	newsWorking
	newsOverlapped
)

const (
	roundsInGrace = 10
	// A rank that computes between polls may finish by itself, or go on until the message comes.
	roundsOverlapped = 60 * roundsInGrace
)

// latestVigil returns the vigil for a new team, if all its ranks have the same. Its id is 0 if there is none.
func latestVigil() (*vigil, uint64) {
	vigils.Lock()
	defer vigils.Unlock()
	if len(vigils.kept) == 0 {
		return nil, 0
	}
	v := vigils.kept[len(vigils.kept)-1]
	return v, v.id
}

func (v *vigil) running() bool {
	vigils.Lock()
	defer vigils.Unlock()
	return slices.Contains(vigils.kept, v)
}

// Watch has an outermost team keep a vigil until it closes. Any other cannot, since it
// does not wait for its ranks then. Collective.
func (t *Team) Watch() error {
	if !t.outermost {
		return nil
	}
	end, err := t.keepVigil()
	t.Keep("vigil", 0, end)
	return err
}

// keepVigil does nothing unless MPI allows a second thread. It and end are collective.
func (t *Team) keepVigil() (end func(), err error) {
	start := []uint64{rand.Uint64() | 1, 0}
	if !heartbeat.Threaded.Load() || t.comm.Size() == 1 {
		start[1] = 1
	}
	if err := mpi.Allreduce(t.comm, start, mpi.Max); err != nil || start[1] != 0 {
		return func() {}, err
	}
	comm, err := t.comm.Dup()
	if err != nil {
		return func() {}, err
	}
	v := &vigil{comm: comm, id: start[0], left: make(chan struct{}), gone: make(chan struct{})}
	vigils.Lock()
	defer vigils.Unlock()
	t.vigil, vigils.kept = v, append(vigils.kept, v)
	fault.RefuseExit(true)
	go v.keep()
	return v.end, nil
}

func (v *vigil) leave() { v.leaving.Do(func() { close(v.left) }) }

func (v *vigil) end() {
	v.leave()
	<-v.gone
	vigils.Lock()
	defer vigils.Unlock()
	if i := slices.Index(vigils.kept, v); i >= 0 {
		_ = v.comm.Free() // the team's own errors say more
		vigils.kept = slices.Delete(vigils.kept, i, i+1)
		fault.RefuseExit(len(vigils.kept) > 0)
	}
}

// A program may end MPI without closing its teams, or native code its files.
func init() {
	heartbeat.BeforeFinalize = func() {
		vigils.Lock()
		kept := slices.Clone(vigils.kept)
		vigils.Unlock()
		for _, v := range kept {
			v.leave()
		}
		for _, v := range slices.Backward(kept) {
			v.end()
		}
		fault.FlushOutput()
	}
}

// report has the vigil watch over a failure until withdraw is called.
func (v *vigil) report(f *failure) (withdraw func()) {
	vigils.Lock()
	defer vigils.Unlock()
	v.failures = append(v.failures, f)
	return func() {
		vigils.Lock()
		defer vigils.Unlock()
		v.failures = slices.DeleteFunc(v.failures, func(other *failure) bool { return other == f })
	}
}

func (v *vigil) firstFailure() *failure {
	vigils.Lock()
	defer vigils.Unlock()
	if len(v.failures) == 0 {
		return nil
	}
	return v.failures[0]
}

// keep counts time in rounds, so that a job which the scheduler suspends is not blamed for the pause.
func (v *vigil) keep() {
	defer close(v.gone)
	watchdog.StandAside()
	grace, _ := Grace() // checked when the team was made
	var (
		observer         watchdog.Observer
		waiting, stalled int // rounds in which all ranks waited, and in which none made progress
	)
	for news := newsPresent; news&newsPresent != 0; {
		mine := 0 // a rank that has left waits for the rest
		if v.stay(grace / roundsInGrace) {
			mine = newsPresent | map[watchdog.Activity]int{watchdog.Working: newsWorking, watchdog.Overlapped: newsOverlapped}[observer.Look()]
		}
		f := v.firstFailure()
		if f != nil {
			mine |= newsFailed
		}
		news = v.pool(mine)
		if waiting, stalled = waiting+1, stalled+1; news&newsFailed == 0 || news&newsWorking != 0 {
			waiting, stalled = 0, 0
		} else if news&newsOverlapped != 0 {
			waiting = 0
		}
		if f == nil || f != v.firstFailure() {
			continue
		}
		if f.rounds++; waiting >= roundsInGrace || stalled >= roundsOverlapped {
			f.end()
		} else if f.rounds >= f.quiet && waiting == 0 && f.notice != "" {
			fmt.Fprintln(os.Stderr, "trine:", f.notice)
			f.notice = ""
		}
	}
}

// stay sleeps, and reports whether this rank still keeps the vigil.
func (v *vigil) stay(period time.Duration) bool {
	select {
	case <-v.left:
		return false
	case <-time.After(period):
		return true
	}
}

// pool returns the news of all ranks, by way of a binary tree. MPI's own collectives would
// spin, on a core that the program needs.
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
		fault.Abort(1, "watching over the ranks: "+err.Error())
	}
}
