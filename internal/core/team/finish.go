package team

import (
	"fmt"
	"time"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/watchdog"
	"github.com/trine-hpc/trine/mpi"
)

// WatchFailure ends the job, reporting that name failed with err, if the other ranks do
// nothing but wait before stop is called. They may be waiting for this one in MPI calls
// of their own, where no vote can reach them. Not collective.
func (t *Team) WatchFailure(name string, err error) (stop func()) {
	end := func() { giveUp(name, err) }
	if !t.watchdog.Active() { // so working cannot be told from waiting
		timer := time.AfterFunc(watchdog.Grace(), end)
		return func() { timer.Stop() }
	}
	// The program may yet handle the error, so it is shown only if the wait is long.
	notice := fmt.Sprintf("waiting for the other ranks, after a failure of %s on rank %d: %v", name, mpi.World().Rank(), err)
	return t.watchdog.Watch(&watchdog.Failure{End: end, Notice: notice, NoticeAfter: time.Minute})
}

func giveUp(name string, err error) {
	fault.Abort(1, fmt.Sprintf("%s failed: %v\nThe other ranks did not finish it within %v and may be waiting for this one, "+
		"so the job ends. If they only need longer, raise TRINE_GRACE.", name, err, watchdog.Grace()))
}

// mostIgnored is how many operations may fail before the others are taken to be in a loop that ignores errors.
const mostIgnored = 100

// Finish agrees on the outcome of GLOBAL code. A rank that left it early keeps
// voting: each operation that the others reach fails with its error, until they
// have all left too. Collective, inside an operation.
func (t *Team) Finish(name string, err error) error {
	step, describe := agree.Of("end of").Text(name), func() string { return "the end of " + name }
	if err == nil {
		if err = t.voter.Vote(step, nil, describe); t.voter.InStep() {
			return err
		}
	}
	defer t.WatchFailure(name, err)()
	grace := watchdog.Grace()
	for start, ignored := time.Now(), 0; ignored < mostIgnored || time.Since(start) < grace; ignored++ {
		if outcome := t.voter.Vote(step, err, describe); t.voter.InStep() {
			return outcome
		}
	}
	giveUp(name, err)
	return err
}

// Beat tells the watchdog that a long operation has finished a step.
func (t *Team) Beat() {
	t.pulse.End()
	t.pulse.Start()
}

// Yield lends the team to a user's GLOBAL code, and agrees on how that ended.
// Collective, inside an operation.
func (t *Team) Yield(name string, body func() error) error {
	t.Leave()
	err := fault.Protect(name, body)
	t.EnterAfter(name)
	return t.Finish(name, err)
}

// EnterAfter is [Team.Enter] for when the named GLOBAL code has returned. If that has left
// the team unusable, no vote is possible, so the job ends.
func (t *Team) EnterAfter(name string) {
	if err := t.Enter(); err != nil {
		fault.Abort(1, fmt.Sprintf("%s returned, but %v", name, err))
	}
}
