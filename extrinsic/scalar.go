package extrinsic

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/raw"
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
func (p *ScalarParam[T]) Get(f Frame) T { return p.in(f).value[0] }

// Set changes the value inside a procedure. It panics for an [In] scalar.
func (p *ScalarParam[T]) Set(f Frame, value T) {
	if p.decl.intent == In {
		panic(fmt.Sprintf("extrinsic: %s sets %q, whose intent is In", f.Procedure(), p.decl.name))
	}
	p.in(f).value[0] = value
}

func (p *ScalarParam[T]) in(f Frame) *scalarSlot[T] { return slotIn(f, &p.decl).(*scalarSlot[T]) }

func (p *ScalarParam[T]) declaration() *declaration {
	if p == nil {
		return nil
	}
	return &p.decl
}

func (p *ScalarParam[T]) suits(proc *Procedure) error {
	if p.op != 0 && (p.decl.intent != Out || proc.model != localModel) {
		return errors.New("only an Out scalar of a LOCAL procedure can have Reduce")
	}
	return nil
}

func (p *ScalarParam[T]) newSlot() slot { return &scalarSlot[T]{param: p} }

type scalarSlot[T Value] struct {
	passive
	param    *ScalarParam[T]
	value    [1]T
	variable *T
	word     int32 // stands in for an int or a bool in native code
	worded   bool
}

func (s *scalarSlot[T]) bind(c *call, arg Arg) error {
	p := s.param
	s.value, s.variable, s.worded = [1]T{}, (*T)(arg.ref), false
	if p.decl.intent.written() && s.variable == nil {
		return errors.New("it is an output; pass a variable with Into")
	}
	if p.decl.intent.read() {
		s.value[0] = *(*T)(unsafe.Pointer(&arg.bits))
	}
	c.step = c.step.Int(int(p.decl.intent)).Int(int(p.op)).Text(raw.Name[T]()).Bytes(raw.Cast[byte](s.value[:]))
	if n, ok := any(&s.value[0]).(*int); ok && c.proc.routine != nil {
		return checkInteger(*n)
	}
	return nil
}

func checkInteger(n int) error {
	if n != int(int32(n)) {
		return fmt.Errorf("%d does not fit in a 32-bit INTEGER", n)
	}
	return nil
}

func (s *scalarSlot[T]) native(fortran bool) fortranbridge.Arg {
	how := byReference
	if s.param.result {
		how = asResult
	} else if !fortran && !s.param.decl.intent.written() {
		how = byValue
	}
	switch p := any(&s.value[0]).(type) {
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

func (s *scalarSlot[T]) settle(c *call) {
	if !s.param.decl.intent.written() {
		return
	}
	switch p := any(&s.value[0]).(type) {
	case *int:
		if s.worded {
			*p = int(s.word)
		}
	case *bool:
		if s.worded {
			*p = s.word != 0
		}
	}
	if c.proc.model != serialModel && s.param.op == 0 {
		c.step = c.step.Bytes(raw.Cast[byte](s.value[:]))
	}
}

func (s *scalarSlot[T]) leave(c *call) (err error) {
	switch {
	case !s.param.decl.intent.written():
		return nil
	case c.proc.model == serialModel:
		err = mpi.Bcast(c.team.Comm(), s.value[:], 0)
	case s.param.op != 0:
		err = mpi.Allreduce(c.team.Comm(), s.value[:], s.param.op)
	}
	*s.variable = s.value[0]
	return s.param.decl.blame(err)
}

func (s *scalarSlot[T]) release() { s.variable = nil }

func (s *scalarSlot[T]) String() string { return fmt.Sprint(s.value[0]) }
