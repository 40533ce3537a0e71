package team

import (
	"fmt"
	"os"
	"time"

	"github.com/trine-hpc/trine/internal/agree"
	"github.com/trine-hpc/trine/internal/fault"
)

// Grace returns how long a rank that has failed waits for the others.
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

// Impatient ends the job, reporting that name failed with err, unless stop is
// called in time. The other ranks may be waiting for this one in MPI calls of
// their own, where no vote can reach them.
func Impatient(name string, err error) (stop func() bool) {
	grace, _ := Grace() // checked when the team was made
	return time.AfterFunc(grace, func() {
		fault.Abort(1, fmt.Sprintf("%s failed: %v\nThe other ranks did not finish it within %v and may be waiting for this one, "+
			"so the job ends. If they only need longer, raise TRINE_GRACE.", name, err, grace))
	}).Stop
}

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
	defer Impatient(name, err)()
	for {
		if outcome := t.voter.Vote(step, err, describe); t.voter.InStep() {
			return outcome
		}
	}
}
