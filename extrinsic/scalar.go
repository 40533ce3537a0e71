package extrinsic

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Value is a type that a scalar can have.
type Value interface{ runtime.Element | int }

// A ScalarParam is a scalar parameter. None of its methods is collective.
type ScalarParam[T Value] struct {
	decl   declaration
	op     mpi.Op // 0 if all ranks must agree
	result bool
}

// Scalar declares a scalar parameter. An input must be the same on all ranks. An
// output reaches all ranks: from rank 0 in a SERIAL procedure, and otherwise
// after a check that all set the same value, unless it has [ScalarParam.Reduce].
//
// Not collective.
func Scalar[T Value](name string, intent Intent) *ScalarParam[T] {
	return &ScalarParam[T]{decl: declaration{name: name, intent: intent}}
}

// Result declares the value of a native function. In all else it is an [Out] scalar.
//
// Not collective.
func Result[T Value](name string) *ScalarParam[T] {
	return &ScalarParam[T]{decl: declaration{name: name, intent: Out}, result: true}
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
	arg := Arg{param: &p.decl}
	*(*T)(unsafe.Pointer(&arg.bits)) = value
	return arg
}

// Into passes a variable for an output. An [InOut] scalar starts from its value.
func (p *ScalarParam[T]) Into(variable *T) Arg {
	if variable == nil {
		return Arg{param: &p.decl}
	}
	arg := p.Is(*variable)
	arg.ref, arg.into = unsafe.Pointer(variable), true
	return arg
}

// Get returns the value inside a procedure. An [Out] scalar starts as zero.
func (p *ScalarParam[T]) Get(f Frame) T { return p.in(f).Value[0] }

// Set changes the value inside a procedure. It panics for an [In] scalar.
func (p *ScalarParam[T]) Set(f Frame, value T) {
	if p.decl.intent == In {
		panic(fmt.Sprintf("extrinsic: %s sets %q, whose intent is In", f.Procedure(), p.decl.name))
	}
	p.in(f).Value[0] = value
}

func (p *ScalarParam[T]) in(f Frame) *scalarSlot[T] { return slotIn(f, &p.decl).(*scalarSlot[T]) }

func (p *ScalarParam[T]) declaration() *declaration {
	if p == nil {
		return nil
	}
	return &p.decl
}

func (p *ScalarParam[T]) suits(proc *Procedure) error {
	if p.op != 0 && (p.decl.intent != Out || proc.model != call.Local) {
		return errors.New("only an Out scalar of a LOCAL procedure can have Reduce")
	}
	if p.decl.intent == Accumulate {
		return errors.New("only an array can have the intent Accumulate; declare a scalar Out, with Reduce(mpi.Sum)")
	}
	return nil
}

func (p *ScalarParam[T]) newSlot() slot {
	return &scalarSlot[T]{Scalar: call.Scalar[T]{Name: p.decl.name, Intent: call.Intent(p.decl.intent), Op: p.op}, result: p.result}
}

type scalarSlot[T Value] struct {
	call.Scalar[T]
	result bool
	word   int32 // stands in for an int or a bool in native code
	worded bool
}

func (s *scalarSlot[T]) bind(a *activation, arg Arg) error {
	if s.Intent.Written() && !arg.into {
		return errors.New("it is an output; pass a variable with Into")
	}
	s.Bind(&a.Call, *(*T)(unsafe.Pointer(&arg.bits)))
	if n, ok := any(&s.Value[0]).(*int); ok && a.Native {
		return call.CheckInteger(*n)
	}
	return nil
}

func (s *scalarSlot[T]) native(_ *activation, fortran bool) fortranbridge.Arg {
	how := byReference
	if s.result {
		how = asResult
	} else if !fortran && !s.Intent.Written() {
		how = byValue
	}
	switch p := any(&s.Value[0]).(type) {
	case *int:
		s.word, s.worded = int32(*p), true
	case *bool:
		if !fortran {
			return pass(how, p)
		}
		if s.word, s.worded = 0, true; *p {
			s.word = 1
		}
	case *float32:
		return pass(how, p)
	case *float64:
		return pass(how, p)
	case *complex64:
		return pass(how, p)
	case *complex128:
		return pass(how, p)
	case *int32:
		return pass(how, p)
	case *int64:
		return pass(how, p)
	case *uint8:
		return pass(how, p)
	}
	return pass(how, &s.word)
}

type passing int

const (
	byReference passing = iota
	byValue
	asResult
)

func pass[T runtime.Element](how passing, p *T) fortranbridge.Arg {
	switch how {
	case byValue:
		return fortranbridge.Value(*p)
	case asResult:
		return fortranbridge.Result(p)
	}
	return fortranbridge.Ref(p)
}

func (s *scalarSlot[T]) returned() {
	switch p := any(&s.Value[0]).(type) {
	case *int:
		*p = int(s.word)
	case *bool:
		if s.worded {
			*p = s.word != 0
		}
	}
}

func (s *scalarSlot[T]) deliver(arg Arg) {
	if s.Intent.Written() {
		*(*T)(arg.ref) = s.Value[0]
	}
}
