package extrinsic

import (
	"errors"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/list"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/particles"
)

// A ParticlesParam is a parameter that takes a list of particles. None of its methods is collective.
type ParticlesParam[P any] struct{ declaration }

// Particles declares a parameter of a LOCAL procedure in Go, with the intent [In], [InOut] or [Out]. Each rank gets the
// particles that it holds, in place: the call does not migrate them. An output starts empty. Fortran and C take a list through an interface file.
//
// Not collective.
func Particles[P any](name string, intent Intent) *ParticlesParam[P] {
	return &ParticlesParam[P]{declaration{name: name, intent: intent}}
}

// Is passes l for the parameter.
func (p *ParticlesParam[P]) Is(l *particles.List[P]) Arg {
	return Arg{param: p.declared(), ref: unsafe.Pointer((*list.Of[P])(l).Untyped())}
}

// Local returns this rank's particles. The procedure may change them in place, unless they are an input.
func (p *ParticlesParam[P]) Local(f *local.Frame) []P { return raw.Cast[P](p.in(f).Bytes()) }

// Set makes ps this rank's particles, without copying them. There may be more or fewer than before.
func (p *ParticlesParam[P]) Set(f *local.Frame, ps []P) {
	if p.intent == In {
		panic(fault.Thrown{Err: p.blame(errors.New("it is an input, but the procedure sets it; declare it InOut"))})
	}
	p.in(f).Adopt(raw.Cast[byte](ps))
}

func (p *ParticlesParam[P]) in(f Frame) *list.List {
	return slotIn(f, p.declared()).(*listSlot).List.List
}

var errNativeList = errors.New("only an interface file can name the routine's type of particle; write one with a PARTICLES line, and run trine bind")

func (p *ParticlesParam[P]) suits(proc *Procedure) error {
	switch {
	case proc.model != call.Local || proc.each != nil:
		return errors.New("a list stays where it is, so only a LOCAL procedure can take it; use extrinsic.Local")
	case proc.routine != nil:
		return errNativeList
	case p.intent != In && p.intent != Out && p.intent != InOut:
		return errors.New("the intent of a list must be In, Out or InOut")
	}
	return nil
}

func (p *ParticlesParam[P]) describe(*activation, []interpret.Param, int) error { return errNativeList }
func (p *ParticlesParam[P]) pass(*interpret.Arg, *Arg)                          {}

func (p *ParticlesParam[P]) newSlot() slot {
	return &listSlot{call.List{Name: p.name, Intent: call.Intent(p.intent)}}
}

type listSlot struct{ call.List }

func (s *listSlot) bind(a *activation, arg Arg) error { return s.Bind(&a.Call, (*list.List)(arg.ref)) }
func (s *listSlot) deliver(Arg)                       {}
