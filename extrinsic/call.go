package extrinsic

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/runtime"
)

// An activation is the state of a procedure while it runs on one rank.
type activation struct {
	call.Call
	proc    *Procedure
	args    []Arg // in the order of the parameters
	refusal error // what this rank has found wrong with them

	// For a Go body:
	frame *team.Frame
	slots []slot
	each  *eachLoop

	// For native code:
	axes   []int                 // of the last call's arrays, in the order of the parameters
	native *interpret.Activation // for those axes
}

func (p *Procedure) activate() *activation {
	if a := p.idle.Swap(nil); a != nil {
		return a
	}
	a := &activation{Call: call.Call{Name: p.name, Model: p.model}, proc: p, args: make([]Arg, len(p.params))}
	if p.routine != nil {
		a.axes = make([]int, len(p.params))
	} else if p.mistake == nil {
		a.frame = team.NewFrame(a)
		for _, param := range p.params {
			a.slots = append(a.slots, param.(argumentParam).newSlot())
		}
		if p.each != nil {
			a.each = p.each.newLoop(a)
		}
	}
	return a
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
	a := p.activate()
	failure := a.run((*team.Team)(t), args)
	clear(a.args)
	p.idle.Store(a)
	if failure != nil {
		return (*Error)(failure)
	}
	return nil
}

func (a *activation) run(t *team.Team, args []Arg) *call.Error {
	if a.refusal = a.proc.mistake; a.refusal == nil {
		a.refusal = a.match(args)
	}
	if a.refusal == nil && a.proc.routine != nil {
		var failure *call.Error
		if failure, a.refusal = a.callNative(t); a.refusal == nil {
			return failure
		}
	}
	// A refusal goes into the call's first vote, where it meets the other ranks.
	if err := a.Run(t, a); err != nil {
		return a.Failure(a.each.explain(t, err))
	}
	for i, s := range a.slots {
		s.deliver(a.args[i])
	}
	return nil
}

// match puts the arguments in the order of the parameters.
func (a *activation) match(args []Arg) error {
	for k := range args {
		arg := &args[k]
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
		for j := 0; j < k && arg.isOutputVariable(); j++ {
			if args[j].ref == arg.ref && args[j].isOutputVariable() {
				return arg.param.blame(fmt.Errorf("it is the same variable as %q, and the procedure writes both", args[j].param.name))
			}
		}
		if arg.param.scalar && arg.param.intent.written() && !arg.into {
			return arg.param.blame(errors.New("it is an output; pass a variable with Into"))
		}
		a.args[i] = *arg
	}
	for _, p := range a.proc.passed {
		if a.args[p.position].param == nil {
			return p.declared().blame(errors.New("it is missing; pass it with the parameter's Is or Into"))
		}
	}
	return nil
}

func (a *activation) Bind(*call.Call) error {
	if a.refusal != nil {
		return a.refusal
	}
	if a.each != nil {
		if err := a.each.plan(a); err != nil {
			return err
		}
	}
	for i, s := range a.slots {
		if err := s.bind(a, a.args[i]); err != nil {
			return a.args[i].param.blame(err)
		}
	}
	return nil
}

func (a *activation) Prepare(*call.Call) error { return nil }
func (a *activation) Execute(*call.Call) error { return a.proc.body(a.frame) }
