package interpret

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/storage"
)

// An Arg is what a caller passes for one argument. The zero Arg is absent.
type Arg struct {
	form    form
	element reflect.Kind
	ref     unsafe.Pointer // an array, a variable, or a slice's first element
	length  int            // of a slice
	bits    [2]uint64      // a scalar's value
	text    string
	fn      reflect.Value
}

type form string

const (
	arrayForm    form = "a distributed array of "
	valueForm    form = "a value of type "
	variableForm form = "a variable of type "
	sliceForm    form = "a slice of "
	funcForm     form = "a "
)

func (a *Arg) absent() bool { return a.form == "" }

func kindOf[T any]() reflect.Kind { return reflect.TypeFor[T]().Kind() }

// Array passes a distributed array, or nothing if it is nil.
func Array[T storage.Element](a *dist.Array[T]) Arg {
	if a == nil {
		return Arg{}
	}
	return Arg{form: arrayForm, element: kindOf[T](), ref: unsafe.Pointer(a)}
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

// Func passes a callback, or nothing if it is nil.
func Func(fn reflect.Value) Arg {
	if !fn.IsValid() || fn.Kind() == reflect.Func && fn.IsNil() {
		return Arg{}
	}
	return Arg{form: funcForm, element: fn.Kind(), fn: fn}
}

var elements = [...]reflect.Kind{
	hpf.Int32: reflect.Int32, hpf.Int64: reflect.Int64, hpf.Real32: reflect.Float32, hpf.Real64: reflect.Float64,
	hpf.Complex64: reflect.Complex64, hpf.Complex128: reflect.Complex128, hpf.Logical: reflect.Bool, hpf.CBool: reflect.Bool,
	hpf.Character: reflect.String, hpf.Procedure: reflect.Func,
}

// fits checks a against its declaration, which generated code always passes.
func (a *Arg) fits(d *hpf.Arg) error {
	want, element := valueForm, elements[d.Type]
	switch {
	case d.Type == hpf.Procedure:
		want = funcForm
	case d.Role == hpf.Private:
		want = sliceForm
	case d.Dims != nil:
		want = arrayForm
	case d.Intent != hpf.In || a.form == variableForm:
		want = variableForm
	}
	if d.Dims == nil && element == reflect.Int32 {
		element = reflect.Int
	}
	switch {
	case a.absent() && !d.Optional:
		return fmt.Errorf("it is nil, but is not OPTIONAL; pass %s%v", want, element)
	case !a.absent() && (a.form != want || a.element != element):
		return fmt.Errorf("it is %s%v, but %v declares %s%v; run trine bind again", a.form, a.element, d.Pos, want, element)
	}
	return nil
}
