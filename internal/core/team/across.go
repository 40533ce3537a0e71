package team

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/mpi"
)

// Across is [Team.Do] for an operation that tasks running within t may make too.
//
// The ranks synchronize from the inside out: first in their own task, then in each
// region up to t's. So no rank waits in an outer team for one that has failed, or
// made another call, and is waiting for it in an inner one.
func (t *Team) Across(op string, work func() error) error {
	inner, levels := t, 0
	for inner != nil {
		r := inner.tasking.running.Load()
		if r == nil || r.child == nil {
			break
		}
		inner, levels = r.child, levels+1
	}
	details := func() string { return "over " + strings.Repeat("the parent of ", levels) + "its team" }
	return inner.Do(op, agree.Hash(0).Int(levels), nil, details, func() error {
		_, err := inner.synchronizeOutwards(levels)
		if err == nil {
			err = work()
		}
		if err != nil && levels > 0 {
			err = outerError{err}
		}
		return err
	})
}

// synchronizeOutwards synchronizes with the other tasks of that many enclosing regions, and returns the team
// of the last.
func (t *Team) synchronizeOutwards(levels int) (*Team, error) {
	for ; levels > 0; levels-- {
		r := t.tasking.within
		r.synchronize(levels, nil)
		if r.failure != nil {
			return nil, r.failure
		}
		t = r.team
	}
	return t, nil
}

// Why a rank synchronizes. A positive reason is an operation across that
// many regions, counting this one.
const (
	ended = -1
	idle  = 0
)

// synchronize waits until each task has ended or needs the others. If all have the same reason
// it returns that. Otherwise it returns 0, and sets r.failure unless all have ended well.
// After a failure it returns at once.
func (r *region) synchronize(reason int, err error) int {
	if r.failure != nil {
		return 0
	}
	// Each entry is the minimum over the ranks.
	const (
		firstFailed  = iota // a key of failureOrder
		firstEnded          // a task
		firstWaiting        // a task
		leastReason
		negatedMostReason
		none = math.MaxInt
	)
	c := r.team.comm
	least := [...]int{none, none, none, none, none}
	switch {
	case err != nil:
		least[firstFailed] = r.failureOrder(err)
	case reason == ended:
		least[firstEnded] = r.mine
	case reason != idle:
		least[firstWaiting], least[leastReason], least[negatedMostReason] = r.mine, reason, -reason
	}
	if r.failure = mpi.Allreduce(c, least[:], mpi.Min); r.failure != nil {
		return 0
	}
	switch {
	case least[firstFailed] != none:
		r.failure = r.broadcastError(least[firstFailed]%c.Size(), err)
	case least[firstWaiting] == none:
	case least[firstEnded] != none:
		r.failure = r.mismatch(least[firstEnded], fmt.Sprintf("it returned while task %q was waiting for it in a transfer; "+
			"all tasks of a region must make the same transfers", r.tasks[least[firstWaiting]].Name))
	case least[leastReason] != -least[negatedMostReason]:
		r.failure = r.mismatch(least[firstWaiting], "it is in a transfer over one team, and another task in one over another; "+
			"all must name the same team")
	default:
		return least[leastReason]
	}
	return 0
}

// failureOrder orders failures by task and then by rank, which is the key modulo the team's size.
// Mismatches come last, since one may be the mere effect of another rank's error.
func (r *region) failureOrder(err error) int {
	task := r.mine
	if errors.Is(err, agree.ErrMismatch) {
		task += len(r.tasks)
	}
	return task*r.team.comm.Size() + r.team.comm.Rank()
}
