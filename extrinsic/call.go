package extrinsic

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/runtime"
)

// An activation is the state of a procedure while it runs on one rank.
type activation struct {
	call.Call
	proc   *Procedure
	frame  *team.Frame
	slots  []slot
	given  []Arg // as passed
	args   []Arg // in the order of the parameters
	native []fortranbridge.Arg
}

// Call runs the procedure, with one argument for each parameter, in any order.
//
// Collective over t, ranks that hold nothing included: all pass the same arrays
// and scalar values. No other argument may share elements with one that the
// procedure writes.
//
// If the call fails on any rank, all ranks get the same [*Error], and Out and
// InOut arrays hold what the body had written. A rank whose body has failed waits
// for the others to finish theirs. If for five seconds, or TRINE_GRACE, they too
// do nothing but wait, or on a panic, it reports the failure and ends the job.
func (p *Procedure) Call(t *runtime.Team, args ...Arg) error {
	a := p.idle.Swap(nil)
	if a == nil {
		a = &activation{Call: call.Call{Name: p.name, Model: p.model, Native: p.routine != nil}, proc: p}
		a.Fortran = a.Native && p.routine.IsFortran()
		a.frame, a.args = team.NewFrame(a), make([]Arg, len(p.params))
		for i := 0; p.mistake == nil && i < len(p.params); i++ {
			a.slots = append(a.slots, p.params[i].newSlot())
		}
	}
	a.given = append(a.given[:0], args...)
	err := a.Run((*team.Team)(t), a)
	for i := 0; err == nil && i < len(a.slots); i++ {
		a.slots[i].deliver(a.args[i])
	}
	clear(a.given)
	clear(a.args)
	clear(a.native)
	p.idle.Store(a)
	if err == nil {
		return nil
	}
	argument, cause := call.Blamed(err)
	return &Error{p.name, argument, cause}
}

// match puts the arguments in the order of the parameters.
func (a *activation) match() error {
	for _, arg := range a.given {
		if arg.param == nil {
			return errors.New("an argument is the zero Arg; make it with a parameter's Is or Into")
		}
		i := a.proc.position(arg.param)
		if i < 0 {
			return arg.param.blame(errors.New("the procedure was not declared with this parameter"))
		}
		if a.args[i].param != nil {
			return arg.param.blame(errors.New("it is given twice"))
		}
		if j := slices.IndexFunc(a.args, arg.clashes); j >= 0 {
			return arg.param.blame(fmt.Errorf("it is the same variable as %q, and the procedure writes both", a.args[j].param.name))
		}
		a.args[i] = arg
	}
	return nil
}

func (a *activation) Bind(*call.Call) (err error) {
	p := a.proc
	if p.mistake != nil {
		return p.mistake
	}
	if err := a.match(); err != nil {
		return err
	}
	// Facts come last, since they are about the arrays.
	for _, supplied := range [...]bool{false, true} {
		for i, param := range p.params {
			d := param.declaration()
			if d.supplied != supplied {
				continue
			}
			if !supplied && a.args[i].param == nil {
				return d.blame(errors.New("it is missing; pass it with the parameter's Is or Into"))
			}
			if err := a.slots[i].bind(a, a.args[i]); err != nil {
				return d.blame(err)
			}
		}
	}
	if p.routine != nil && a.Executes() {
		a.Statics, err = p.load()
	}
	return err
}

func (a *activation) Prepare(*call.Call) error { return nil }

func (a *activation) Execute(*call.Call) error {
	routine := a.proc.routine
	if routine == nil {
		return a.proc.body(a.frame)
	}
	if fences := a.Fences(); fences != nil {
		return a.executeFenced(fences)
	}
	a.native = a.native[:0]
	for _, s := range a.slots {
		a.native = append(a.native, s.native(a, routine.IsFortran()))
	}
	err := routine.Call(a.native...)
	for _, s := range a.slots {
		s.returned()
	}
	return err
}
