package abi

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/ffi"
)

// FuncArgs returns the arguments of a callback that its Go func takes, and those that it returns.
func FuncArgs(callback *hpf.Routine) (params, results []*hpf.Arg) {
	if callback.Result != nil {
		results = append(results, callback.Result)
	}
	for _, d := range callback.Args {
		if d.Dims != nil || d.Intent != hpf.Out {
			params = append(params, d)
		}
		if d.Dims == nil && d.Intent != hpf.In {
			results = append(results, d)
		}
	}
	return params, results
}

// goTypes returns the types in which a Go func takes or returns arguments.
func goTypes(args []*hpf.Arg) (list []reflect.Type) {
	for _, d := range args {
		t := Scalar(d.Type)
		if d.Dims != nil {
			t = reflect.SliceOf(Element(d.Type))
		}
		list = append(list, t)
	}
	return list
}

var funcTypes sync.Map // by *hpf.Routine

// funcType returns the type of the Go func that stands for a callback.
func funcType(callback *hpf.Routine) reflect.Type {
	if t, ok := funcTypes.Load(callback); ok {
		return t.(reflect.Type)
	}
	params, results := FuncArgs(callback)
	t := reflect.FuncOf(goTypes(params), goTypes(results), false)
	funcTypes.Store(callback, t)
	return t
}

// CheckFunc reports whether a Go func of type t can stand for a callback.
func CheckFunc(callback *hpf.Routine, t reflect.Type) error {
	if want := funcType(callback); t == nil || !t.AssignableTo(want) {
		return fmt.Errorf("it is a %v, but %v declares %s so that it needs a %v; "+
			"take the arrays and input scalars in order, and return any function value and then the output scalars", t, callback.Pos, callback.Name, want)
	}
	return nil
}

// callback passes a Go func for a procedure argument. It has one address, and
// runs the func of the latest call, so a routine may keep that address for later.
type callback struct {
	*param
	decl            *hpf.Routine
	params, results []*hpf.Arg // of the func
	code            ffi.Function

	mu sync.Mutex
	fn reflect.Value
}

func newCallback(p *param) (c *callback, err error) {
	c = &callback{param: p, decl: p.Callback}
	c.params, c.results = FuncArgs(c.decl)
	params := make([]ffi.Type, len(c.decl.Args))
	for i, arg := range c.decl.Args {
		if params[i] = ffi.Int64; arg.ByValue {
			params[i] = types[arg.Type].native
		}
	}
	c.code, err = p.routine.entry.Image().NewCallback(params, resultType(c.decl), c.run)
	return c, err
}

func (c *callback) pass(args []Value) error {
	fn := (*reflect.Value)(args[c.slot].Data)
	if fn == nil || !fn.IsValid() || fn.IsNil() {
		return errors.New("it is nil; pass a func")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fn = *fn
	c.routine.frame.AddWord(uintptr(c.code))
	return nil
}

func (c *callback) run(in ffi.Invocation) {
	c.mu.Lock()
	fn := c.fn
	c.mu.Unlock()
	v := &invocation{c, in.Args}
	params := make([]reflect.Value, len(c.params))
	for i, d := range c.params {
		params[i] = v.value(d)
	}
	for i, result := range fn.Call(params) {
		if d := c.results[i]; d != c.decl.Result {
			v.store(d, v.address(d), result)
		} else if v.store(d, unsafe.Pointer(in.Result), result); d.Type == hpf.Int32 {
			in.Result[0] = uint64(int32(in.Result[0]))
		}
	}
	for k, d := range c.params {
		if array := params[k]; d.Dims != nil && d.Type == hpf.Logical && d.Intent != hpf.In {
			logicals := unsafe.Slice((*int32)(v.address(d)), array.Len())
			for i, b := range unsafe.Slice((*uint8)(array.UnsafePointer()), array.Len()) {
				logicals[i] = int32(b)
			}
		}
	}
}

// An invocation is one run of a callback. It is the [hpf.Env] of the arrays' bounds.
type invocation struct {
	*callback
	args []unsafe.Pointer
}

// address returns where an argument's data is.
func (v *invocation) address(d *hpf.Arg) unsafe.Pointer {
	if d.ByValue {
		return v.args[d.Index]
	}
	return *(*unsafe.Pointer)(v.args[d.Index])
}

// fail panics, because native code has no way to take an error.
func (v *invocation) fail(d *hpf.Arg, err error) {
	panic(fmt.Errorf("%s: callback %q: %q: %w", v.routine.decl.Name, v.Name, d.Name, err))
}

func (v *invocation) value(d *hpf.Arg) reflect.Value {
	switch p := v.address(d); {
	case d.Dims != nil:
		return v.array(d)
	case d.Type == hpf.Int32:
		return reflect.ValueOf(int(*(*int32)(p)))
	case d.Type == hpf.Logical:
		return reflect.ValueOf(*(*int32)(p) != 0)
	default:
		return reflect.NewAt(types[d.Type].scalar, p).Elem()
	}
}

func (v *invocation) array(d *hpf.Arg) reflect.Value {
	n := 1
	for _, dim := range d.Dims {
		extent, _, err := dim.Extent(v)
		if err != nil {
			v.fail(d, err)
		}
		n *= max(extent, 0)
	}
	p := v.address(d)
	if p == nil {
		n = 0
	}
	if d.Type != hpf.Logical {
		return reflect.SliceAt(types[d.Type].element, p, n)
	}
	bools := make([]bool, n)
	for i, logical := range unsafe.Slice((*int32)(p), n) {
		bools[i] = logical != 0
	}
	return reflect.ValueOf(bools)
}

func (v *invocation) store(d *hpf.Arg, to unsafe.Pointer, value reflect.Value) {
	switch d.Type {
	case hpf.Int32:
		n := value.Int()
		if n < math.MinInt32 || n > math.MaxInt32 {
			v.fail(d, fmt.Errorf("the func returned %d, but a default INTEGER has 32 bits; return a smaller value", n))
		}
		*(*int32)(to) = int32(n)
	case hpf.Logical:
		*(*int32)(to) = 0
		*(*bool)(to) = value.Bool()
	default:
		reflect.NewAt(types[d.Type].scalar, to).Elem().Set(value)
	}
}

var errNotInCallback = errors.New("a callback's bounds can use only its own integer arguments and literals; rewrite them with those")

// Scalar is part of [hpf.Env].
func (v *invocation) Scalar(d *hpf.Arg) (hpf.Value, error) {
	switch d.Type {
	case hpf.Int32:
		return hpf.Value{Type: d.Type, Int: int(*(*int32)(v.address(d)))}, nil
	case hpf.Int64:
		return hpf.Value{Type: d.Type, Int: *(*int)(v.address(d))}, nil
	}
	return hpf.Value{}, errNotInCallback
}

// Inquire is part of [hpf.Env].
func (v *invocation) Inquire(*hpf.Inquiry) (int, error) { return 0, errNotInCallback }
