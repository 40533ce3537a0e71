package call

import (
	"cmp"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/mpi"
)

// The checking mode wraps the body alone. Arguments come and go as in any call, so
// what Explain and RequireInPlace say holds for an unchecked one.

// A watched slot has checks of its own.
type watched interface {
	// watch precedes the body, on the ranks that run it.
	watch(c *Call) error
	// inspect follows it there, even if it failed.
	inspect(c *Call, failed bool) *guard.Violation
}

// A distributed slot has checks that are collective.
type distributed interface {
	inspectCopies(c *Call) (*guard.Violation, error)
	noteStale(c *Call) error
}

// executeChecked is execute in the checking mode. Its error is the same on all ranks.
func (c *Call) executeChecked(body Body) error {
	defer c.Guards.Free()
	violation, failure := c.executeWatched(body)
	// The ranks meet first, so that one with a violation does not grow impatient.
	failure = c.meet(failure)
	var stray *guard.Violation
	var err error
	if c.Model == Local {
		stray, err = drain(c.comm, c.team.Comm())
	}
	if err = cmp.Or(failure, err); err != nil {
		return err
	}
	err = c.announce(cmp.Or(violation, stray))
	for _, s := range c.slots {
		if r, ok := s.(distributed); ok && err == nil {
			if violation, err = r.inspectCopies(c); err == nil {
				err = c.announce(violation)
			}
		}
	}
	return err
}

func (c *Call) executeWatched(body Body) (*guard.Violation, error) {
	if !c.Executes() {
		return nil, nil
	}
	var slots []watched
	var err error
	for _, s := range c.slots {
		if w, ok := s.(watched); ok {
			slots = append(slots, w)
			err = cmp.Or(err, w.watch(c))
		}
	}
	if err == nil {
		err = c.execute(body)
	}
	if !c.Native {
		c.Guards.CopyBack()
	}
	violation := c.Guards.Violation()
	for _, w := range slots {
		violation = cmp.Or(violation, w.inspect(c, err != nil))
	}
	return violation, err
}

// noteStale follows the return of the outputs. Collective.
func (c *Call) noteStale() error {
	for _, s := range c.slots {
		if d, ok := s.(distributed); ok {
			if err := d.noteStale(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// meet waits for the body to end everywhere, and agrees on its error.
func (c *Call) meet(err error) error {
	if c.Model == Global {
		return c.team.Finish(c.Name, err)
	}
	if err != nil {
		defer c.team.WatchFailure(c.Name, err)()
	}
	return c.team.Voter().Vote(c.Step.Text("checked"), err, func() string { return "the return from " + c.describe() })
}

// announce gives all ranks the violation of the lowest that has one. Collective.
func (c *Call) announce(b *guard.Violation) error {
	comm := c.team.Comm()
	first := []int{comm.Rank()}
	if b == nil {
		b, first[0] = new(guard.Violation), comm.Size()
	}
	if err := mpi.Allreduce(comm, first, mpi.Min); err != nil || first[0] == comm.Size() {
		return err
	}
	argument, err := c.team.Voter().Text(b.Argument, first[0])
	if err != nil {
		return err
	}
	text, err := c.team.Voter().Text(b.Text, first[0])
	if err != nil {
		return err
	}
	if err = (&agree.RankError{Rank: first[0], Message: text}); argument == "" {
		return err
	}
	return Blame(argument, err)
}
