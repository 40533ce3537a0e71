package extrinsic

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/agree"
	"github.com/trine-hpc/trine/internal/fault"
	"github.com/trine-hpc/trine/internal/frame"
	"github.com/trine-hpc/trine/internal/team"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A call is the state of a procedure while it runs on one rank.
type call struct {
	proc   *Procedure
	team   *team.Team // nil between calls
	comm   *mpi.Comm  // for a LOCAL body
	frame  *frame.Frame
	slots  []slot
	args   []Arg // in the order of the parameters
	native []fortranbridge.Arg
	step   agree.Hash // what the ranks must agree on at the next vote
	arrays []arrayUse
}

func (c *call) Procedure() string { return c.proc.name }
func (c *call) Comm() *mpi.Comm   { return c.comm }
func (c *call) Team() *team.Team  { return c.team }

// Call runs the procedure, with one argument for each parameter, in any order.
//
// Collective over t, ranks that hold nothing included: all pass the same arrays
// and scalar values. An array that the procedure writes may be passed only once.
//
// If the call fails on any rank, all ranks get the same [*Error], and Out and
// InOut arguments hold unspecified values. A rank whose body has failed waits
// five seconds, or TRINE_GRACE, for the others to finish theirs; after that, or
// on a panic, it reports the failure and ends the job.
func (p *Procedure) Call(t *runtime.Team, args ...Arg) error {
	inner := (*team.Team)(t)
	if err := inner.Enter(); err != nil {
		return p.failure(err)
	}
	defer inner.Leave()
	if p.mistake != nil {
		return p.failure(inner.Voter().Vote(agree.Of(p.name), p.mistake, nil))
	}
	c := p.idle.Swap(nil)
	if c == nil {
		c = newCall(p)
	}
	c.team = inner
	defer c.release()
	entry := startEntry(inner)
	err := c.run(args)
	if err == nil {
		err = entry.write(c)
	}
	return p.failure(err)
}

func newCall(p *Procedure) *call {
	c := &call{proc: p, args: make([]Arg, len(p.params))}
	c.frame = frame.New(c)
	for _, param := range p.params {
		c.slots = append(c.slots, param.newSlot())
	}
	return c
}

func (c *call) release() {
	for _, s := range c.slots {
		s.release()
	}
	clear(c.args)
	clear(c.native)
	c.team, c.native, c.arrays = nil, c.native[:0], c.arrays[:0]
	c.proc.idle.Store(c)
}

func (c *call) run(args []Arg) error {
	c.step = agree.Of(c.proc.name).Text(string(c.proc.model))
	err := c.bind(args)
	if err = c.team.Voter().Vote(c.step, err, func() string { return "the call " + c.describe() }); err != nil {
		return err
	}
	switch {
	case c.proc.model != localModel:
	case c.proc.routine != nil:
		c.comm, err = c.team.NativeComm()
	default:
		c.comm, err = c.team.BodyComm()
	}
	if err != nil {
		return err
	}
	for _, s := range c.slots {
		if err := s.enter(c); err != nil {
			return err
		}
	}
	if err := c.agreeOnOutcome(c.execute()); err != nil {
		return err
	}
	for _, s := range c.slots {
		if err := s.leave(c); err != nil {
			return err
		}
	}
	return nil
}

// executes reports whether the body runs on this rank.
func (c *call) executes() bool { return c.proc.model != serialModel || c.team.Comm().Rank() == 0 }

// bind does all that can fail on one rank alone, so that one vote covers it.
func (c *call) bind(args []Arg) error {
	p := c.proc
	for _, arg := range args {
		if arg.param == nil {
			return errors.New("an argument is the zero Arg; make it with a parameter's Is or Into")
		}
		i := p.position(arg.param)
		if i < 0 {
			return arg.param.blame(errors.New("the procedure was not declared with this parameter"))
		}
		if c.args[i].param != nil {
			return arg.param.blame(errors.New("it is given twice"))
		}
		if j := slices.IndexFunc(c.args, arg.clashes); j >= 0 {
			return arg.param.blame(fmt.Errorf("it is the same variable as %q, and the procedure writes both", c.args[j].param.name))
		}
		c.args[i] = arg
	}
	// Facts come last, since they are about the arrays.
	for _, supplied := range [...]bool{false, true} {
		for i, param := range p.params {
			d := param.declaration()
			if d.supplied != supplied {
				continue
			}
			if !supplied && c.args[i].param == nil {
				return d.blame(errors.New("it is missing; pass it with the parameter's Is or Into"))
			}
			if err := c.slots[i].bind(c, c.args[i]); err != nil {
				return d.blame(err)
			}
		}
	}
	if p.routine != nil && c.executes() {
		return p.routine.Load()
	}
	return nil
}

func (c *call) execute() (err error) {
	p := c.proc
	switch {
	case !c.executes():
		return nil
	case p.model == globalModel:
		c.team.Leave()
		defer c.resume()
	default:
		c.team.BeginBody(string(p.model), p.name)
		defer c.team.EndBody()
	}
	returned := false
	defer fault.Catch(p.name, &returned, &err)
	if p.routine == nil {
		err = p.body(c.frame)
	} else {
		for _, s := range c.slots {
			c.native = append(c.native, s.native(p.routine.IsFortran()))
		}
		err = p.routine.Call(c.native...)
	}
	returned = true
	return err
}

// resume takes the team back from a GLOBAL body. Without it there can be no vote.
func (c *call) resume() {
	if err := c.team.Enter(); err != nil {
		fault.Abort(1, fmt.Sprintf("%s returned, but %v", c.proc.name, err))
	}
}

// agreeOnOutcome waits for the body to end everywhere, and compares its results.
func (c *call) agreeOnOutcome(err error) error {
	if c.proc.model == globalModel {
		if err = c.team.Finish(c.proc.name, err); err != nil {
			return err
		}
	}
	c.step = c.step.Text("returned")
	if err != nil {
		defer team.Impatient(c.proc.name, err)()
	} else if c.executes() {
		for _, s := range c.slots {
			s.settle(c)
		}
	}
	err = c.team.Voter().Vote(c.step, err, func() string { return "the return from " + c.describe() })
	if split, ok := err.(*agree.Mismatch); ok { //nolint:errorlint // not one from a nested call
		split.Remedy = "a scalar output must be the same on all ranks, or be declared with Reduce"
	}
	return err
}

func (c *call) describe() string {
	var shown []string
	for i, param := range c.proc.params {
		if d := param.declaration(); !d.supplied {
			shown = append(shown, d.name+" = "+c.slots[i].String())
		}
	}
	return c.proc.name + "(" + strings.Join(shown, ", ") + ")"
}
