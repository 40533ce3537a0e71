package team

import (
	"fmt"
	"os"
	"time"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/mpi"
)

// Grace returns how long all ranks may do nothing but wait, after one has failed.
func Grace() (time.Duration, error) {
	const standard = 5 * time.Second
	text := os.Getenv("TRINE_GRACE")
	if text == "" {
		return standard, nil
	}
	grace, err := time.ParseDuration(text)
	if err != nil || grace <= 0 {
		return standard, fmt.Errorf("TRINE_GRACE is %q; it must be a time such as 30s or 10m", text)
	}
	return grace, nil
}

// Impatient ends the job, reporting that name failed with err, if the other ranks do
// nothing but wait before stop is called. They may be waiting for this one in MPI calls
// of their own, where no vote can reach them. Not collective.
func (t *Team) Impatient(name string, err error) (stop func()) {
	grace, _ := Grace() // checked when the team was made
	end := func() { giveUp(name, err) }
	if !t.vigil.running() { // so working cannot be told from waiting
		timer := time.AfterFunc(grace, end)
		return func() { timer.Stop() }
	}
	// The program may yet handle the error, so it is shown only if the wait is long.
	notice := fmt.Sprintf("waiting for the other ranks, after a failure of %s on rank %d: %v", name, mpi.World().Rank(), err)
	return t.vigil.report(&failure{notice: notice, quiet: max(roundsInGrace, int(roundsInGrace*time.Minute/grace)), end: end})
}

func giveUp(name string, err error) {
	grace, _ := Grace() // checked when the team was made
	fault.Abort(1, fmt.Sprintf("%s failed: %v\nThe other ranks did not finish it within %v and may be waiting for this one, "+
		"so the job ends. If they only need longer, raise TRINE_GRACE.", name, err, grace))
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
	defer t.Impatient(name, err)()
	grace, _ := Grace() // checked when the team was made
	for start, ignored := time.Now(), 0; ignored < mostIgnored || time.Since(start) < grace; ignored++ {
		if outcome := t.voter.Vote(step, err, describe); t.voter.InStep() {
			return outcome
		}
	}
	giveUp(name, err)
	return err
}
