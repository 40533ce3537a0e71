// Package isl binds the Integer Set Library. It loads the library on first use, so that
// nothing needs it to build; GCC depends on it, so it is nearly always there.
//
// Operations never consume their operands, and all objects live until their [Context]
// closes. A failure is a panic with a [Failure].
package isl

/*
#include <stdint.h>
#include <stdlib.h>

typedef uintptr_t word;

// Every function that is used takes and returns pointers and integers, in registers.
static word call(void *f, word a, word b, word c, word d, word e) {
	return ((word (*)(word, word, word, word, word))f)(a, b, c, d, e);
}

static const char *as_text(word w) { return (const char *)w; }
*/
import "C"

import (
	"context"
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/dl"
	"github.com/trine-hpc/trine/internal/native/optional"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A Failure is why isl could not go on.
type Failure struct{ Err error }

// Recover, if it is deferred, passes a [Failure] to a function.
func Recover(handle func(error)) {
	if r := recover(); r != nil {
		failure, ok := r.(Failure)
		if !ok {
			panic(r)
		}
		handle(failure.Err)
	}
}

// A Context owns isl's objects. One goroutine at a time may use it.
type Context struct {
	handle    uintptr
	library   dl.Handle
	functions map[string]unsafe.Pointer
	objects   []object
	limit     context.Context
	stop      func()
}

type object struct {
	c      *Context
	kind   string // the C type, without isl_
	handle uintptr
}

// Open returns a context whose operations fail once limit is done.
func Open(limit context.Context) (*Context, error) {
	handle, err := optional.ISL.Load()
	if err != nil {
		return nil, err
	}
	c := &Context{library: handle, functions: map[string]unsafe.Pointer{}, limit: limit}
	c.handle = c.call("ctx_alloc")
	const quietly = 1
	c.call("options_set_on_error", c.handle, quietly)
	abort, aborted := c.function("ctx_abort"), make(chan struct{})
	cancel := context.AfterFunc(limit, func() {
		C.call(abort, C.word(c.handle), 0, 0, 0, 0)
		close(aborted)
	})
	c.stop = func() {
		if !cancel() {
			<-aborted
		}
	}
	return c, nil
}

// Close frees the context and all its objects.
func (c *Context) Close() {
	c.stop()
	c.Release(0)
	c.call("ctx_free", c.handle)
}

// Mark returns a point to which Release can go back.
func (c *Context) Mark() int { return len(c.objects) }

// Release frees the objects that were made since a mark.
func (c *Context) Release(mark int) {
	for _, o := range c.objects[mark:] {
		c.call(o.kind+"_free", o.handle)
	}
	c.objects = c.objects[:mark]
}

func (c *Context) function(name string) unsafe.Pointer {
	f, known := c.functions[name]
	if !known {
		if f = c.library.Symbol("isl_" + name); f == nil {
			panic(Failure{fmt.Errorf("%s has no isl_%s", optional.ISL.File, name)})
		}
		c.functions[name] = f
	}
	return f
}

func (c *Context) call(name string, args ...uintptr) uintptr {
	var a [5]C.word
	for i, arg := range args {
		a[i] = C.word(arg)
	}
	return uintptr(C.call(c.function(name), a[0], a[1], a[2], a[3], a[4]))
}

func (c *Context) fail(name string) {
	c.Check()
	panic(Failure{fmt.Errorf("isl_%s failed: %s", name, text(c.call("ctx_last_error_msg", c.handle)))})
}

// Check fails if the context's time is up. Operations do so themselves.
func (c *Context) Check() {
	if c.limit.Err() != nil {
		panic(Failure{context.Cause(c.limit)})
	}
}

func text(pointer uintptr) string { return C.GoString(C.as_text(C.word(pointer))) }

// make calls a function that gives an object of some kind.
func (c *Context) make(kind, name string, args ...uintptr) object {
	o := object{c, kind, c.call(name, args...)}
	if o.handle == 0 {
		c.fail(name)
	}
	c.objects = append(c.objects, o)
	return o
}

// number calls a function that returns a C int, which is negative on failure.
func (c *Context) number(name string, args ...uintptr) int {
	n := int(int32(c.call(name, args...)))
	if n < 0 {
		c.fail(name)
	}
	return n
}

func (c *Context) parse(kind, source string) object {
	s := C.CString(source)
	defer C.free(unsafe.Pointer(s))
	return c.make(kind, kind+"_read_from_str", c.handle, uintptr(unsafe.Pointer(s)))
}

// copy returns a reference for a function to consume.
func (o object) copy() uintptr { return o.c.call(o.kind+"_copy", o.handle) }

// apply calls a method that consumes its operands and gives an object of some kind.
func (o object) apply(kind, method string, others ...object) object {
	args := append([]uintptr{o.copy()}, lists.Map(others, object.copy)...)
	return o.c.make(kind, o.kind+"_"+method, args...)
}

// get calls a method that keeps its operand and gives an object of some kind.
func (o object) get(kind, method string, args ...uintptr) object {
	return o.c.make(kind, o.kind+"_"+method, append([]uintptr{o.handle}, args...)...)
}

// ask calls a method that keeps its operands and returns a number or a truth.
func (o object) ask(method string, args ...uintptr) int {
	return o.c.number(o.kind+"_"+method, append([]uintptr{o.handle}, args...)...)
}

// items returns the elements of a list.
func (o object) items(kind string) []object {
	items := make([]object, o.ask("size"))
	for i := range items {
		items[i] = o.get(kind, "get_at", uintptr(i))
	}
	return items
}

// integer returns a value, unless it is infinite or undefined.
func (o object) integer() (n int, ok bool) {
	if o.ask("is_int") == 0 {
		return 0, false
	}
	return int(o.c.call("val_get_num_si", o.handle)), true
}

func (c *Context) value(n int) uintptr { return c.call("val_int_from_si", c.handle, uintptr(n)) }
