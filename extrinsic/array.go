package extrinsic

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// An ArrayParam is an array parameter. None of its methods is collective.
type ArrayParam[T runtime.Element] struct {
	declaration
	mapping layout.Mapping
}

// Array declares an array parameter. It takes an array of any shape that the
// mapping fits, in any mapping; layout.Inherit keeps the argument's own. On entry, the
// shadows of an input hold the neighbours' current values, corners included, and zero
// beyond the edges of an axis that is not periodic. Those of [Accumulate] hold zero.
//
// A procedure that writes a replicated array must write the same values on every
// rank, unless they accumulate. The call checks that.
//
// Not collective.
func Array[T runtime.Element](name string, intent Intent, m layout.Mapping) *ArrayParam[T] {
	return &ArrayParam[T]{declaration{name: name, intent: intent}, m}
}

// Is passes a for the parameter.
func (p *ArrayParam[T]) Is(a *runtime.Array[T]) Arg {
	return Arg{param: p.declared(), ref: unsafe.Pointer(a)}
}

// Global returns the argument inside a GLOBAL procedure. It is valid until the
// procedure returns.
func (p *ArrayParam[T]) Global(f *global.Frame) *runtime.Array[T] {
	return (*runtime.Array[T])(p.in(f).Dummy)
}

// Local returns this rank's part of the argument inside a LOCAL procedure.
func (p *ArrayParam[T]) Local(f *local.Frame) local.Array[T] {
	s := p.in(f)
	return local.Array[T]{View: s.View, Part: s.Part}
}

// Serial returns the whole argument inside a SERIAL procedure. Its memory is
// valid until the procedure returns.
func (p *ArrayParam[T]) Serial(f *serial.Frame) storage.View[T] { return p.in(f).View }

func (p *ArrayParam[T]) in(f Frame) *arraySlot[T] { return slotIn(f, p.declared()).(*arraySlot[T]) }

func (p *ArrayParam[T]) suits(proc *Procedure) error {
	if proc.model == call.Serial && !p.mapping.IsSerial() {
		return fmt.Errorf("a SERIAL procedure gets its arrays whole, but the mapping is %v; declare it layout.Serial", p.mapping)
	}
	if _, logical := any(*new(T)).(bool); logical && p.intent == Accumulate {
		return errors.New("bools cannot be added, so they cannot have the intent Accumulate; count in an int32 array")
	}
	return nil
}

func (p *ArrayParam[T]) newSlot() slot {
	return &arraySlot[T]{Array: call.Array[T]{Name: p.name, Intent: call.Intent(p.intent)}, mapping: p.mapping}
}

type arraySlot[T runtime.Element] struct {
	call.Array[T]
	mapping  layout.Mapping
	given    layout.ID
	declared *layout.Layout // for the given layout
}

func (s *arraySlot[T]) bind(a *activation, arg Arg) error {
	array := (*dist.Array[T])(arg.ref)
	if err := array.Usable(a.Team()); err != nil {
		return err
	}
	if given := array.Layout(); s.declared == nil || s.given != given.ID() {
		declared, err := a.Declared(s.mapping, given)
		if err != nil {
			return err
		}
		s.given, s.declared = given.ID(), declared
	}
	return s.Bind(&a.Call, array, s.declared)
}

func (s *arraySlot[T]) deliver(Arg) {}

func (p *ArrayParam[T]) describe(a *activation, all []interpret.Param, i int) error {
	declared, err := a.Declared(p.mapping, (*dist.Array[T])(a.args[i].ref).Layout())
	if err != nil {
		return err
	}
	d := &all[i]
	d.Type, d.Dims = nativeType[T](a.proc.routine), make([]hpf.Dim, declared.Axes())
	d.GoMapping, d.RowMajor = &p.mapping, declared.Order() == layout.RowMajor
	return nil
}

func (p *ArrayParam[T]) axes(t *team.Team, arg *Arg) (int, error) {
	array := (*dist.Array[T])(arg.ref)
	if err := array.Usable(t); err != nil {
		return 0, err
	}
	return array.Layout().Axes(), nil
}

func (p *ArrayParam[T]) pass(to *interpret.Arg, arg *Arg) {
	*to = interpret.Array((*dist.Array[T])(arg.ref))
}
