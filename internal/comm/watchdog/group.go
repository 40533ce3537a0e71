package watchdog

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/mpi"
)

// A Group is the watchdogs of a team's ranks, and serves the teams within that one too.
// They report a timeout together. They also combine their status in rounds, and end the
// job if a rank has failed and every rank only waits. The failure alone is no reason, since the others
// may have hours of work left. The rounds end when all have left, so that no message is left over.
type Group struct {
	comm     *mpi.Comm
	id       uint64 // alike on all its ranks
	timed    bool   // all of them have a timeout
	spansJob bool   // it has all ranks, and no earlier group does
	failures []*Failure
	leaving  bool
	ended    chan struct{}
	free     sync.Once

	period        time.Duration // between rounds
	pause         time.Duration // until there is more to do
	round         *round        // nil between rounds
	observer      observer
	waitingRounds int // in a row, since a failure, in which all ranks only waited
	stalledRounds int // likewise, in which they waited or computed between polls
	idleRounds    int // in a row, with no failure, in which all ranks only waited
}

// A Failure is an error of this rank that has yet to reach the others.
type Failure struct {
	End func() // ends the job
	// Notice is printed once if the others are still working after NoticeAfter, or the grace if that is longer.
	Notice      string
	NoticeAfter time.Duration

	age time.Duration
}

// The bits of a status. Combined, each is set if it is on any rank.
const (
	statusPresent = 1 << iota
	statusFailed
	statusWorking
	statusOverlapped
)

const (
	roundsInGrace = 10
	// A rank that computes between polls may finish by itself, or go on until the message comes.
	mostStalledRounds = 60 * roundsInGrace
	// One MPI call can be slow, so a hang is only noted, and after three minutes by default.
	roundsToNotice = 36 * roundsInGrace
)

// Join returns a group of the ranks of c, or nil unless MPI allows all of them a second thread. Collective.
func Join(c *mpi.Comm) (*Group, error) {
	watched.Lock()
	first := !slices.ContainsFunc(watched.groups, func(g *Group) bool { return g.spansJob && g.comm.Size() == c.Size() })
	watched.Unlock()
	onAll := []bool{heartbeat.Threaded.Load(), timeout() > 0, first && c.Size() == mpi.World().Size()}
	if err := mpi.Allreduce(c, onAll, mpi.And); err != nil || !onAll[0] {
		return nil, err
	}
	id := []uint64{rand.Uint64() | 1}
	if err := mpi.Bcast(c, id, 0); err != nil {
		return nil, err
	}
	comm, err := c.Dup()
	if err != nil {
		return nil, err
	}
	period := Grace() / roundsInGrace
	g := &Group{comm: comm, id: id[0], timed: onAll[1], spansJob: onAll[2], ended: make(chan struct{}), period: period, pause: period}
	watched.Lock()
	defer watched.Unlock()
	watched.groups = append(watched.groups, g)
	updateExitRefusal()
	wake()
	return g, nil
}

// Latest returns the group that this rank joined last and has not left, and a number that all
// its ranks have for it. They are nil and 0 if there is none. Not collective.
func Latest() (g *Group, id uint64) {
	watched.Lock()
	defer watched.Unlock()
	if g = latest(); g == nil {
		return nil, 0
	}
	return g, g.id
}

func latest() *Group {
	if len(watched.groups) == 0 {
		return nil
	}
	return watched.groups[len(watched.groups)-1]
}

// Active reports whether g, which may be nil, has not ended. Not collective.
func (g *Group) Active() bool {
	watched.Lock()
	defer watched.Unlock()
	return slices.Contains(watched.groups, g)
}

// Leave ends the group. It does nothing to one that is nil or has ended. Collective.
func (g *Group) Leave() {
	if g == nil {
		return
	}
	g.startLeaving()
	<-g.ended
	g.free.Do(func() { _ = g.comm.Free() }) // the team's own errors say more
}

func (g *Group) startLeaving() {
	watched.Lock()
	defer watched.Unlock()
	if !g.leaving {
		g.leaving = true
		wake()
	}
}

// updateExitRefusal makes os.Exit(0) a fault while other ranks depend on this one.
func updateExitRefusal() {
	fault.RefuseExit(slices.ContainsFunc(watched.groups, func(g *Group) bool { return g.comm.Size() > 1 }))
}

// A program may end MPI without closing its teams, or native code its files.
func init() {
	heartbeat.BeforeFinalize = func() {
		watched.Lock()
		groups := slices.Clone(watched.groups)
		watched.Unlock()
		for _, g := range groups {
			g.startLeaving() // all at once, since other ranks may take them in another order
		}
		for _, g := range slices.Backward(groups) {
			g.Leave()
		}
		fault.FlushOutput()
	}
}

// Watch calls f.End if all ranks only wait for [Grace], before stop is called. The group must be active. Not collective.
func (g *Group) Watch(f *Failure) (stop func()) {
	watched.Lock()
	defer watched.Unlock()
	g.failures = append(g.failures, f)
	return func() {
		watched.Lock()
		defer watched.Unlock()
		g.failures = without(g.failures, f)
	}
}

// advance starts or continues a round if that is due, and returns the time until the next call is.
// A rank that is leaving waits for the rounds to end, so it makes no pause.
func (g *Group) advance(slept time.Duration) (pause time.Duration) {
	g.pause -= slept
	if g.pause > 0 && !g.leaving {
		return g.pause
	}
	if g.round == nil {
		g.round = newRound(g.comm, g.status())
	}
	done, err := g.round.poll()
	if err != nil {
		fault.Abort(1, "the watchdog cannot reach the other ranks: "+err.Error())
	}
	if done {
		g.finishRound(g.round.status[0])
		g.round, g.pause = nil, g.period
	} else {
		g.pause = g.round.backOff()
	}
	if g.leaving {
		return 0
	}
	return g.pause
}

// status returns this rank's. One that is leaving only waits.
func (g *Group) status() (status int) {
	if len(g.failures) > 0 {
		status = statusFailed
	}
	if g.leaving {
		return status
	}
	switch g.observer.classify(read()) {
	case working:
		status |= statusWorking
	case overlapped:
		status |= statusOverlapped
	}
	return status | statusPresent
}

// finishRound acts on the combined status of all ranks.
func (g *Group) finishRound(status int) {
	switch {
	case status&statusPresent == 0:
		watched.groups = without(watched.groups, g)
		updateExitRefusal()
		close(g.ended)
		return
	case status&statusFailed == 0 || status&statusWorking != 0:
		g.waitingRounds, g.stalledRounds = 0, 0
	case status&statusOverlapped != 0:
		g.waitingRounds = 0
		g.stalledRounds++
	default:
		g.waitingRounds++
		g.stalledRounds++
	}
	if g.idleRounds++; status != statusPresent {
		g.idleRounds = 0
	} else if g.idleRounds == roundsToNotice && g.spansJob {
		g.noteHang(roundsToNotice * g.period)
	}
	if len(g.failures) == 0 {
		return
	}
	f := g.failures[0]
	f.age += g.period
	if g.waitingRounds >= roundsInGrace || g.stalledRounds >= mostStalledRounds {
		f.End()
	} else if g.waitingRounds == 0 && f.Notice != "" && f.age >= max(f.NoticeAfter, roundsInGrace*g.period) {
		fmt.Fprintln(os.Stderr, "trine:", f.Notice)
		f.Notice = ""
	}
}
