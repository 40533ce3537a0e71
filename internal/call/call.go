// Package call carries out a procedure call: it moves the arguments, runs the body
// and agrees on the outcome. Package extrinsic drives it for bodies in Go,
// and package interpret for native code.
package call

import (
	"errors"
	"fmt"
	"strings"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
)

// A Model says where a body runs.
type Model string

// The models.
const (
	Global Model = "GLOBAL"
	Local  Model = "LOCAL"
	Serial Model = "SERIAL"
)

// An Intent has the values of extrinsic.Intent.
type Intent int

// The intents.
const (
	In Intent = iota + 1
	Out
	InOut
	InCopy
	Accumulate
)

// Read reports whether the body needs the caller's value.
func (i Intent) Read() bool { return i != Out && i != Accumulate }

// Written reports whether the caller gets the body's value.
func (i Intent) Written() bool { return i == Out || i == InOut || i == Accumulate }

// A Body is a procedure, in Go or in native code, with its arguments.
type Body interface {
	// Bind binds the slots, and does all else that can fail on one rank alone, so
	// that one vote covers it. It does not communicate.
	Bind(c *Call) error
	// Prepare follows the arrival of the arguments. Collective.
	Prepare(c *Call) error
	// Execute runs on the ranks that the model names.
	Execute(c *Call) error
}

// A slot is an argument's state in a call, which runs these in order.
type slot interface {
	// enter copies the value in. Collective.
	enter(c *Call) error
	// checkReturn follows a body that succeeded here, and adds to c.Step what must have
	// come out the same on all ranks. Its error counts as the body's.
	checkReturn(c *Call) error
	// combine reduces or compares the ranks' values, and is the last step that can find fault with them. Collective.
	combine(c *Call, failed bool) error
	// exit copies the value back. Collective.
	exit(c *Call, failed bool) error
	// release always runs, after any of the above or none.
	release()
	// String shows the argument in a report of ranks that disagree.
	String() string
}

// A Call is the state of a procedure while it runs on one rank. It can be used
// again, and then allocates nothing.
type Call struct {
	Name    string
	Model   Model
	Native  bool
	Fortran bool               // and not C, if it is native
	Step    agree.Hash         // what the ranks must agree on at the next vote
	Statics *signature.Statics // of a native LOCAL body, from Bind on
	Guards  guard.Set          // the copies of the checking mode; a native body makes them and copies them back

	identity agree.Hash // of its name and model

	team       *team.Team // nil between calls
	comm       *mpi.Comm
	slots      []slot
	arrays     []arrayUse
	uses       []dist.Use
	copied     int // bytes of large temporaries on this host
	staticsSet staticsState
}

// Procedure returns the procedure's name.
func (c *Call) Procedure() string { return c.Name }

// Team returns the calling team, or nil if the call has ended.
func (c *Call) Team() *team.Team { return c.team }

// Comm returns the communicator of a LOCAL body, from Prepare on.
func (c *Call) Comm() *mpi.Comm { return c.comm }

// Executes reports whether the body runs on this rank.
func (c *Call) Executes() bool { return c.Model != Serial || c.team.Comm().Rank() == 0 }

// Run carries out one call. Collective.
func (c *Call) Run(t *team.Team, body Body) error {
	if err := t.Enter(); err != nil {
		return err
	}
	defer t.Leave()
	defer profile.Call(c.Name, string(c.Model)).End()
	c.team = t
	defer c.release()
	entry := startLogEntry(t)
	if err := c.enter(body); err != nil {
		return err
	}
	var failure error
	if !t.Checking() {
		failure = c.agreeOnOutcome(c.execute(body))
	} else if failure = c.executeChecked(body); failure == nil {
		failure = c.agreeOnOutcome(nil)
	}
	for _, s := range c.slots {
		if err := s.combine(c, failure != nil); failure == nil {
			failure = err
		}
	}
	failed := failure != nil
	for _, s := range c.slots {
		if err := s.exit(c, failed); failure == nil {
			failure = err
		}
	}
	if failure != nil {
		return failure
	}
	dist.NoteUses(c.uses)
	if t.Checking() {
		if err := c.noteStale(); err != nil {
			return err
		}
	}
	return entry.write(c)
}

func (c *Call) release() {
	for _, s := range c.slots {
		s.release()
	}
	c.team, c.comm, c.slots, c.arrays = nil, nil, c.slots[:0], c.arrays[:0]
	c.uses, c.copied = c.uses[:0], 0
}

func (c *Call) enter(body Body) error {
	if c.identity == 0 {
		c.identity = agree.Of(c.Name).Text(string(c.Model))
	}
	c.Step = c.identity
	err := body.Bind(c)
	c.addStatics()
	if err = c.team.Voter().Vote(c.Step, err, func() string { return "the call " + c.describe() + c.staticsSet.String() }); err != nil {
		adviseOnStatics(err)
		return err
	}
	if c.Model == Local && c.Native {
		c.comm, err = c.team.NativeComm()
	} else if c.Model == Local {
		c.comm, err = c.team.BodyComm()
	}
	for i := 0; err == nil && i < len(c.slots); i++ {
		err = c.slots[i].enter(c)
	}
	if err != nil {
		return err
	}
	return body.Prepare(c)
}

func (c *Call) execute(body Body) (err error) {
	switch {
	case !c.Executes():
		return nil
	case c.Model == Global:
		c.team.Leave()
		defer c.resume()
		defer fault.SetGlobal(fault.SetGlobal(c.Name))
	default:
		c.team.BeginBody(string(c.Model), c.Name)
		defer c.team.EndBody()
	}
	c.Statics.NoteRun()
	defer profile.Body().End()
	returned := false
	defer fault.Catch(c.Name, &returned, &err)
	err = body.Execute(c)
	returned = true
	return err
}

// resume takes the team back from a GLOBAL body. Without it there can be no vote.
func (c *Call) resume() {
	if err := c.team.Enter(); err != nil {
		fault.Abort(1, fmt.Sprintf("%s returned, but %v", c.Name, err))
	}
}

// agreeOnOutcome waits for the body to end everywhere, and compares its results.
func (c *Call) agreeOnOutcome(err error) error {
	if c.Model == Global {
		if err = c.team.Finish(c.Name, err); err != nil {
			return err
		}
	}
	c.Step = c.Step.Int(-1) // so that this vote cannot match the first
	if err != nil {
		defer c.team.WatchFailure(c.Name, err)()
	} else if c.Executes() {
		for _, s := range c.slots {
			if err = s.checkReturn(c); err != nil {
				break
			}
		}
	}
	outcome := c.team.Voter().Vote(c.Step, err, func() string { return "the return from " + c.describe() })
	if outcome != nil && err == nil {
		if split := (*agree.Mismatch)(nil); errors.As(outcome, &split) {
			split.Remedy = "a scalar output must be the same on all ranks, or be declared with a reduction"
		}
	}
	return outcome
}

func (c *Call) describe() string {
	shown := make([]string, len(c.slots))
	for i, s := range c.slots {
		shown[i] = s.String()
	}
	return c.Name + "(" + strings.Join(shown, ", ") + ")"
}

// Blame ties err, unless it is nil, to an argument.
func Blame(name string, err error) error {
	if err == nil || name == "" {
		return err
	}
	return &abi.ArgumentError{Name: name, Err: err}
}

// An Error is the failure of a call. Packages extrinsic and bound convert it to an extrinsic.Error.
type Error struct {
	Procedure string
	Argument  string // the one at fault, or ""
	Err       error
}

// Failure returns the error of a call that ended in err. One from a nested call is not taken apart.
func (c *Call) Failure(err error) *Error {
	if e, ok := err.(*abi.ArgumentError); ok { //nolint:errorlint // only the outermost error is meant
		return &Error{c.Name, e.Name, e.Err}
	}
	return &Error{Procedure: c.Name, Err: err}
}

func (e *Error) Error() string {
	if e.Argument == "" {
		return fmt.Sprintf("calling %s: %v", e.Procedure, e.Err)
	}
	return fmt.Sprintf("calling %s: %v", e.Procedure, Blame(e.Argument, e.Err))
}

func (e *Error) Unwrap() error { return e.Err }
