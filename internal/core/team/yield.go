package team

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/comm/fault"
)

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
