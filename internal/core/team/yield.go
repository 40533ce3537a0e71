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
	err := func() (err error) {
		returned := false
		defer fault.Catch(name, &returned, &err)
		err = body()
		returned = true
		return err
	}()
	if refusal := t.Enter(); refusal != nil {
		fault.Abort(1, fmt.Sprintf("%s returned, but %v", name, refusal))
	}
	return t.Finish(name, err)
}
