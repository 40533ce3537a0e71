package call

import (
	"cmp"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/drain"
	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/mpi"
)

// The checking mode wraps the body alone. Arguments come and go as in any call, so
// what Explain and RequireInPlace say holds for an unchecked one.

// A checkedSlot has checks that one rank makes alone.
type checkedSlot interface {
	// beforeBody precedes the body, on the ranks that run it.
	beforeBody(c *Call) error
	// afterBody follows it there, even if it failed.
	afterBody(c *Call, failed bool) *guard.Violation
}

// A replicatedSlot may have an output that several ranks set, and compares their copies. Collective.
type replicatedSlot interface {
	inspectCopies(c *Call) (*guard.Violation, error)
}

// A shadowedSlot may have an output whose shadows the call leaves stale. Collective.
type shadowedSlot interface {
	noteStale(c *Call) error
}

// executeChecked is execute in the checking mode. Its error is the same on all ranks.
func (c *Call) executeChecked(body Body) error {
	defer c.Guards.Free()
	violation, failure := c.executeAndInspect(body)
	// The ranks vote on the body first, so that a violation on one is not taken for a failure that the others hang on.
	failure = c.agreeOnBody(failure)
	var stray *guard.Violation
	var err error
	if c.Model == Local {
		for _, comm := range c.team.CommsOf(c.comm) {
			found, failed := c.findStrayMessages(comm)
			stray, err = cmp.Or(stray, found), cmp.Or(err, failed)
		}
	}
	if err = cmp.Or(failure, err); err != nil {
		return err
	}
	err = c.shareViolation(cmp.Or(violation, stray))
	for _, s := range c.slots {
		if r, ok := s.(replicatedSlot); ok && err == nil {
			if violation, err = r.inspectCopies(c); err == nil {
				err = c.shareViolation(violation)
			}
		}
	}
	return err
}

func (c *Call) executeAndInspect(body Body) (*guard.Violation, error) {
	if !c.Executes() {
		return nil, nil
	}
	var slots []checkedSlot
	var err error
	for _, s := range c.slots {
		if w, ok := s.(checkedSlot); ok {
			slots = append(slots, w)
			err = cmp.Or(err, w.beforeBody(c))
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
		violation = cmp.Or(violation, w.afterBody(c, err != nil))
	}
	return violation, err
}

// findStrayMessages clears one of the body's communicators, and reports the first message that was on it. Collective.
func (c *Call) findStrayMessages(comm *mpi.Comm) (*guard.Violation, error) {
	left, err := drain.All(comm, c.team.Comm())
	if len(left.Messages) > 0 {
		first, others := left.Messages[0], ""
		if len(left.Messages) > 1 {
			others = fmt.Sprintf(", and %d more", len(left.Messages)-1)
		}
		return &guard.Violation{Text: fmt.Sprintf("the procedure never received a message of %s from rank %d with tag %d%s; "+
			"receive all messages before returning, or the next call would get them", human.Count(first.Count, "byte", "bytes"), first.Source, first.Tag, others)}, err
	}
	if left.PostedReceive {
		return &guard.Violation{Text: "the procedure returned with a receive still posted on its communicator; wait for every request before returning"}, err
	}
	return nil, err
}

// noteStale follows the return of the outputs. Collective.
func (c *Call) noteStale() error {
	for _, s := range c.slots {
		if d, ok := s.(shadowedSlot); ok {
			if err := d.noteStale(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// agreeOnBody waits for the body to end everywhere, and agrees on its error.
func (c *Call) agreeOnBody(err error) error {
	if c.Model == Global {
		return c.team.Finish(c.Name, err)
	}
	if err != nil {
		defer c.team.WatchFailure(c.Name, err)()
	}
	return c.team.Voter().Vote(c.Step.Text("checked"), err, func() string { return "the return from " + c.describe() })
}

// shareViolation gives all ranks the violation of the lowest that has one. Collective.
func (c *Call) shareViolation(b *guard.Violation) error {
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
