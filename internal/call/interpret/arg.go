package interpret

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// An Arg is what a caller passes for one argument. The zero Arg is absent.
type Arg struct {
	form    form
	element reflect.Kind
	ref     unsafe.Pointer // an array, a variable, or a slice's first element
	out     unsafe.Pointer // a variable for the array or the object that the routine makes
	typ     reflect.Type   // of a variable that holds strings or records
	length  int            // of a slice
	bits    [2]uint64      // a scalar's value
	text    string
	run     *abi.Trampoline
}

type form uint8

const (
	absentForm form = iota
	arrayForm
	valueForm
	variableForm
	sliceForm
	funcForm
	dataForm
	objectForm
	listForm
)

func (f form) String() string {
	return [...]string{arrayForm: "a distributed array of ", valueForm: "a value of type ",
		variableForm: "a variable of type ", sliceForm: "a slice of ", funcForm: "a ", dataForm: "a variable of kind ", objectForm: "an object, a ", listForm: "a list of particles, each a "}[f]
}

func (a *Arg) absent() bool { return a.form == absentForm }

func kindOf[T any]() reflect.Kind { return reflect.TypeFor[T]().Kind() }

// Array passes a distributed array, or nothing if it is nil.
func Array[T storage.Element](a *dist.Array[T]) Arg {
	if a == nil {
		return Arg{}
	}
	return Arg{form: arrayForm, element: kindOf[T](), ref: unsafe.Pointer(a)}
}

// Made passes an array that the routine makes: in is any that it starts from, and out gets the new one.
func Made[T storage.Element](in *dist.Array[T], out **dist.Array[T]) Arg {
	return Arg{form: arrayForm, element: kindOf[T](), ref: unsafe.Pointer(in), out: unsafe.Pointer(out)}
}

// Data passes a variable that holds a string, a record or a slice of either, or nothing if p is nil.
func Data(p reflect.Value) Arg {
	if p.IsNil() {
		return Arg{}
	}
	return Arg{form: dataForm, element: p.Elem().Kind(), ref: p.UnsafePointer(), typ: p.Type().Elem()}
}

func (a *Arg) variable() reflect.Value { return reflect.NewAt(a.typ, a.ref).Elem() }

// Instance passes an object, which may be nil. Out is nil, or gets the one that the routine leaves.
func Instance(in *Handle, out **Handle) Arg {
	return Arg{form: objectForm, element: reflect.Struct, ref: unsafe.Pointer(in), out: unsafe.Pointer(out)}
}

// Instances passes a list of objects.
func Instances(list []*Handle) Arg {
	return Arg{form: objectForm, element: reflect.Slice, ref: unsafe.Pointer(unsafe.SliceData(list)), length: len(list)}
}

// Value passes a scalar input.
func Value[T call.Value](v T) Arg {
	a := Arg{form: valueForm, element: kindOf[T]()}
	*(*T)(unsafe.Pointer(&a.bits)) = v
	return a
}

// Variable passes a scalar of any intent, or nothing if p is nil.
func Variable[T call.Value](p *T) Arg {
	if p == nil {
		return Arg{}
	}
	a := Value(*p)
	a.form, a.ref = variableForm, unsafe.Pointer(p)
	return a
}

// String passes a text.
func String(text string) Arg { return Arg{form: valueForm, element: reflect.String, text: text} }

// Slice passes a rank's private array.
func Slice[T storage.Element](s []T) Arg {
	return Arg{form: sliceForm, element: kindOf[T](), ref: unsafe.Pointer(unsafe.SliceData(s)), length: len(s)}
}

// fits checks a against its declaration, which generated code always passes.
func (a *Arg) fits(d *hpf.Arg) error {
	want, element := valueForm, abi.Element(d.Type).Kind()
	switch {
	case d.Type == hpf.Procedure:
		want = funcForm
	case d.Role == hpf.Private && d.Dims != nil:
		want = sliceForm
	case d.Dims != nil:
		want = arrayForm
	case d.Intent != hpf.In || a.form == variableForm:
		want = variableForm
	}
	if d.Dims == nil {
		element = abi.Scalar(d.Type).Kind()
	}
	switch {
	case a.absent() && !d.Optional && d.Type != hpf.Procedure:
		return fmt.Errorf("it is nil, but is not OPTIONAL; pass %s%v", want, element)
	case !a.absent() && (a.form != want || a.element != element):
		return fmt.Errorf("it is %s%v, but %v declares %s%v; run trine bind again", a.form, a.element, d.Pos, want, element)
	}
	return nil
}

// A Param is an argument's declaration, with what the call does around the routine.
// Package extrinsic can declare a little more of that than an interface file can.
type Param struct {
	*hpf.Arg
	CallIntent call.Intent
	Op         mpi.Op          // that combines a scalar output, or 0
	GoMapping  *layout.Mapping // in place of mapping lines
	IsInt      bool            // an INTEGER scalar is held as an int, so that its reduction has 64 bits
}

var reductions = map[string]mpi.Op{"SUM": mpi.Sum, "MAX": mpi.Max, "MIN": mpi.Min, "AND": mpi.And, "OR": mpi.Or}

func paramOf(d *hpf.Arg) Param {
	p := Param{Arg: d, CallIntent: call.Intent(d.Intent), Op: reductions[d.Reduce]}
	if d.Accumulate {
		p.CallIntent = call.Accumulate
	} else if writesPart(d) {
		p.CallIntent = call.InOut
	} else if d.IsMade() && d.IsDistributed() {
		p.CallIntent = call.In // the routine gets a copy
	}
	return p
}

// slotTypes makes the slots for each Go type.
var slotTypes = map[reflect.Kind]struct {
	scalar func(*Param) scalarSlot
	array  func(*Param) arraySlot
	made   func(*Param) blockSlot
}{
	reflect.Int32:      {newScalar[int32], newArray[int32], newMade[int32]},
	reflect.Int64:      {newScalar[int64], newArray[int64], newMade[int64]},
	reflect.Float32:    {newScalar[float32], newArray[float32], newMade[float32]},
	reflect.Float64:    {newScalar[float64], newArray[float64], newMade[float64]},
	reflect.Complex64:  {newScalar[complex64], newArray[complex64], newMade[complex64]},
	reflect.Complex128: {newScalar[complex128], newArray[complex128], newMade[complex128]},
	reflect.Bool:       {newScalar[bool], newArray[bool], newMade[bool]},
	reflect.Uint8:      {newScalar[uint8], newArray[uint8], newMade[uint8]},
	reflect.String:     {scalar: newText},
}

// newSlot returns a slot for a scalar or for a distributed array, and neither for any other argument.
func (p *Param) newSlot() (scalarSlot, arraySlot) {
	switch slots := slotTypes[abi.Element(p.Type).Kind()]; {
	case p.Type == hpf.Procedure, abi.InBlock(p.Arg) && !p.IsDistributed():
	case p.IsInt:
		return newScalar[int](p), nil
	case p.Dims == nil:
		return slots.scalar(p), nil
	case p.Role == hpf.Given:
		return nil, slots.array(p)
	}
	return nil, nil
}
