package extrinsic

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Value is a type that a scalar can have.
type Value interface{ runtime.Element | int }

// A ScalarParam is a scalar parameter. None of its methods is collective.
type ScalarParam[T Value] struct {
	declaration
	op mpi.Op // 0 if all ranks must agree
}

// Scalar declares a scalar parameter. An input must be the same on all ranks. An
// output reaches all ranks: from rank 0 in a SERIAL procedure, and otherwise
// after a check that all set the same value, unless it has [ScalarParam.Reduce].
//
// Not collective.
func Scalar[T Value](name string, intent Intent) *ScalarParam[T] {
	return &ScalarParam[T]{declaration: declaration{name: name, intent: intent, scalar: true}}
}

// Result declares the value of a native function. In all else it is an [Out] scalar.
//
// Not collective.
func Result[T Value](name string) *ScalarParam[T] {
	return &ScalarParam[T]{declaration: declaration{name: name, intent: Out, scalar: true, result: true}}
}

// Reduce returns a new parameter like p, an [Out] scalar of a LOCAL procedure,
// which each rank may set differently. The caller gets the values combined by
// op; a NaN on any rank gives NaN.
func (p *ScalarParam[T]) Reduce(op mpi.Op) *ScalarParam[T] {
	reduced := *p
	reduced.op = op
	return &reduced
}

// Is passes a value for an input.
func (p *ScalarParam[T]) Is(value T) Arg {
	arg := Arg{param: p.declared()}
	*(*T)(unsafe.Pointer(&arg.bits)) = value
	return arg
}

// Into passes a variable for an output. An [InOut] scalar starts from its value.
func (p *ScalarParam[T]) Into(variable *T) Arg {
	if variable == nil {
		return Arg{param: p.declared()}
	}
	arg := p.Is(*variable)
	arg.ref, arg.into = unsafe.Pointer(variable), true
	return arg
}

// Get returns the value inside a procedure. An [Out] scalar starts as zero.
func (p *ScalarParam[T]) Get(f Frame) T { return p.in(f).Value[0] }

// Set changes the value inside a procedure. It panics for an [In] scalar.
func (p *ScalarParam[T]) Set(f Frame, value T) {
	if p.intent == In {
		panic(fmt.Sprintf("extrinsic: %s sets %q, whose intent is In", f.Procedure(), p.name))
	}
	p.in(f).Value[0] = value
}

func (p *ScalarParam[T]) in(f Frame) *scalarSlot[T] { return slotIn(f, p.declared()).(*scalarSlot[T]) }

func (p *ScalarParam[T]) suits(proc *Procedure) error {
	if p.op != 0 && (p.intent != Out || proc.model != call.Local) {
		return errors.New("only an Out scalar of a LOCAL procedure can have Reduce")
	}
	if p.intent == Accumulate {
		return errors.New("only an array can have the intent Accumulate; declare a scalar Out, with Reduce(mpi.Sum)")
	}
	return nil
}

func (p *ScalarParam[T]) newSlot() slot {
	return &scalarSlot[T]{Scalar: call.Scalar[T]{Name: p.name, Intent: call.Intent(p.intent), Op: p.op}}
}

type scalarSlot[T Value] struct{ call.Scalar[T] }

func (s *scalarSlot[T]) bind(a *activation, arg Arg) error {
	s.Bind(&a.Call, *(*T)(unsafe.Pointer(&arg.bits)))
	return nil
}

func (s *scalarSlot[T]) deliver(arg Arg) {
	if s.Intent.Written() {
		*(*T)(arg.ref) = s.Value[0]
	}
}

func (p *ScalarParam[T]) describe(a *activation, all []interpret.Param, i int) error {
	d, routine := &all[i], a.proc.routine
	_, d.IsInt = any(*new(T)).(int)
	d.Type, d.Op = nativeType[T](routine), p.op
	d.ByValue = !routine.IsFortran() && !p.intent.written()
	return nil
}

func (p *ScalarParam[T]) pass(to *interpret.Arg, arg *Arg) {
	if p.intent.written() {
		*to = interpret.Variable((*T)(arg.ref))
	} else {
		*to = interpret.Value(*(*T)(unsafe.Pointer(&arg.bits)))
	}
}

// A StringParam is a text input. None of its methods is collective.
type StringParam struct{ declaration }

// String declares a text input, which must be the same on all ranks. Fortran
// gets a CHARACTER(*), and C a string that ends in NUL.
//
// Not collective.
func String(name string) *StringParam { return &StringParam{declaration{name: name, intent: In}} }

// Is passes a value for the parameter.
func (p *StringParam) Is(text string) Arg { return Arg{param: p.declared(), text: text} }

// Get returns the value inside a procedure.
func (p *StringParam) Get(f Frame) string { return slotIn(f, p.declared()).(*stringSlot).Value }

func (p *StringParam) newSlot() slot { return &stringSlot{Text: call.Text{Name: p.name}} }

type stringSlot struct{ call.Text }

func (s *stringSlot) bind(a *activation, arg Arg) error {
	s.Bind(&a.Call, arg.text)
	return nil
}

func (s *stringSlot) deliver(Arg) {}

func (p *StringParam) describe(_ *activation, all []interpret.Param, i int) error {
	all[i].Type = hpf.Character
	return nil
}

func (p *StringParam) pass(to *interpret.Arg, arg *Arg) { *to = interpret.String(arg.text) }
