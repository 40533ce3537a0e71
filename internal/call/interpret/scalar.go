package interpret

import (
	"reflect"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
)

// A scalarSlot holds a scalar in the type that the routine takes.
type scalarSlot interface {
	// bind passes the caller's value.
	bind(c *call.Call, arg *Arg, to *abi.Value) error
	// own passes the caller's value, which may differ from rank to rank.
	own(arg *Arg, to *abi.Value) error
	// supply passes a value that may differ from rank to rank.
	supply(v hpf.Value, to *abi.Value) error
	// returned follows the routine.
	returned()
	value() hpf.Value
	deliver(arg *Arg)
}

type scalar[T call.Value] struct {
	call.Scalar[T]
	declared hpf.Type
}

func newScalar[T call.Value](p *Param) scalarSlot {
	return &scalar[T]{call.Scalar[T]{Name: p.Name, Intent: p.CallIntent, Op: p.Op}, p.Type}
}

// returned widens the INTEGER that the routine has left in the low half of an int.
func (s *scalar[T]) returned() {
	if n, ok := any(&s.Value[0]).(*int); ok {
		*n = int(int32(*n))
	}
}

func (s *scalar[T]) bind(c *call.Call, arg *Arg, to *abi.Value) error {
	err := s.own(arg, to)
	s.Bind(c, s.Value[0])
	return err
}

func (s *scalar[T]) own(arg *Arg, to *abi.Value) error {
	if !s.Intent.Read() {
		arg.bits = [2]uint64{}
	}
	if arg.element == reflect.Int {
		return s.supply(hpf.Value{Type: hpf.Int64, Int: int(arg.bits[0])}, to)
	}
	s.Value[0], to.Data = *(*T)(unsafe.Pointer(&arg.bits)), unsafe.Pointer(&s.Value[0])
	return nil
}

func (s *scalar[T]) supply(v hpf.Value, to *abi.Value) error {
	s.Value[0], to.Data = As[T](v), unsafe.Pointer(&s.Value[0])
	if s.declared == hpf.Int32 {
		return call.CheckInteger(v.Int)
	}
	return nil
}

// As returns a value in a Go type, without checking its range.
func As[T call.Value](v hpf.Value) (x T) {
	z := v.Complex
	if v.Type == hpf.Int32 || v.Type == hpf.Int64 {
		z = complex(float64(v.Int), 0)
	}
	switch p := any(&x).(type) {
	case *int:
		*p = v.Int
	case *int32:
		*p = int32(v.Int)
	case *int64:
		*p = int64(v.Int)
	case *uint8:
		*p = uint8(v.Int)
	case *float32:
		*p = float32(real(z))
	case *float64:
		*p = real(z)
	case *complex64:
		*p = complex64(z)
	case *complex128:
		*p = z
	case *bool:
		*p = v.Bool
	}
	return x
}

func (s *scalar[T]) value() hpf.Value {
	v := hpf.Value{Type: s.declared}
	switch p := any(&s.Value[0]).(type) {
	case *int:
		v.Int = *p
	case *int32:
		v.Int = int(*p)
	case *int64:
		v.Int = int(*p)
	case *float32:
		v.Complex = complex(float64(*p), 0)
	case *float64:
		v.Complex = complex(*p, 0)
	case *complex64:
		v.Complex = complex128(*p)
	case *complex128:
		v.Complex = *p
	case *bool:
		v.Bool = *p
	}
	return v
}

func (s *scalar[T]) deliver(arg *Arg) {
	if arg.element == reflect.Int {
		*(*int)(arg.ref) = s.value().Int
	} else {
		*(*T)(arg.ref) = s.Value[0]
	}
}

type text struct{ call.Text }

func newText(p *Param) scalarSlot { return &text{call.Text{Name: p.Name}} }

func (s *text) bind(c *call.Call, arg *Arg, to *abi.Value) error {
	s.Bind(c, arg.text)
	*to = abi.Text(arg.text)
	return nil
}

func (s *text) own(arg *Arg, to *abi.Value) error { return s.supply(hpf.Value{Text: arg.text}, to) }

func (s *text) supply(v hpf.Value, to *abi.Value) error {
	s.Value, *to = v.Text, abi.Text(v.Text)
	return nil
}

func (s *text) value() hpf.Value { return hpf.Value{Type: hpf.Character, Text: s.Value} }
func (s *text) returned()        {}
func (s *text) deliver(*Arg)     {}
