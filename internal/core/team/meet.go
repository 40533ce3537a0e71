package team

import (
	"errors"
	"fmt"
	"strings"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/mpi"
)

// Across is [Team.Do] for an operation that tasks running within t may make too.
//
// The ranks gather from the inside out: first in their own task, then in each
// region up to t's. So no rank waits in an outer team for one that has failed, or
// strayed, and is waiting for it in an inner one.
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
		_, err := inner.climb(levels)
		if err == nil {
			err = work()
		}
		if err != nil && levels > 0 {
			err = foreign{err}
		}
		return err
	})
}

// climb meets the other tasks of that many enclosing regions, and returns the team
// of the last.
func (t *Team) climb(levels int) (*Team, error) {
	for ; levels > 0; levels-- {
		r := t.tasking.within
		if r.meet(levels, nil); r.failure != nil {
			return nil, r.failure
		}
		t = r.team
	}
	return t, nil
}

// Why a rank comes to a meeting. A positive reason is an operation across that
// many regions, counting this one.
const (
	ended = -1
	idle  = 0
)

// meet waits until each task has ended or wants the others. If all want the same
// it returns their reason. Otherwise it returns 0, and sets r.failure unless all
// have ended well. After a failure there are no more meetings.
func (r *region) meet(reason int, err error) int {
	if r.failure != nil {
		return 0
	}
	// Each entry is the maximum over the ranks, with 0 for none.
	const failed, gone, waiting, farthest, nearest = 0, 1, 2, 3, 4
	const far = 1 << 30
	c, tasks := r.team.comm, len(r.tasks)
	var ballot [5]int
	switch {
	case err != nil:
		// The first task speaks, but a mismatch may be the mere effect of an error.
		ballot[failed] = (tasks-r.mine)*c.Size() + c.Size() - 1 - c.Rank()
		if !errors.Is(err, agree.ErrMismatch) {
			ballot[failed] += tasks * c.Size()
		}
	case reason == ended:
		ballot[gone] = tasks - r.mine
	case reason != idle:
		ballot[waiting], ballot[farthest], ballot[nearest] = tasks-r.mine, reason, far-reason
	}
	if r.failure = mpi.Allreduce(c, ballot[:], mpi.Max); r.failure != nil {
		return 0
	}
	switch {
	case ballot[failed] > 0:
		r.failure = r.spread(c.Size()-1-ballot[failed]%c.Size(), err)
	case ballot[waiting] == 0:
	case ballot[gone] > 0:
		r.failure = r.mismatch(tasks-ballot[gone], fmt.Sprintf("it returned while task %q was waiting for it in a transfer; "+
			"all tasks of a region must make the same transfers", r.tasks[tasks-ballot[waiting]].Name))
	case ballot[farthest] != far-ballot[nearest]:
		r.failure = r.mismatch(tasks-ballot[waiting], "it is in a transfer over one team, and another task in one over another; "+
			"all must name the same team")
	default:
		return ballot[farthest]
	}
	return 0
}
