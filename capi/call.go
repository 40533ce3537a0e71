package main

// #include <stdlib.h>
// #include "private.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"unsafe"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

// A status is also a sentinel error, so that a vote carries it to the other ranks.
type status C.int

const (
	badArgument status = C.TRINE_ERROR_ARGUMENT
	badHandle   status = C.TRINE_ERROR_HANDLE
	mismatch    status = C.TRINE_ERROR_MISMATCH
	badFile     status = C.TRINE_ERROR_FILE
	badSystem   status = C.TRINE_ERROR_SYSTEM
)

func (s status) Error() string { return fmt.Sprintf("status %d", int(s)) }

func statusOf(err error) status {
	var file *arrayio.Error
	switch {
	case errors.Is(err, badHandle):
		return badHandle
	case errors.Is(err, mismatch), errors.Is(err, agree.ErrMismatch):
		return mismatch
	case errors.Is(err, badFile), errors.As(err, &file):
		return badFile
	case errors.Is(err, badSystem), errors.Is(err, mpi.ErrConcurrent):
		return badSystem
	}
	return badArgument
}

type failure struct {
	status status
	text   string
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.status }

func refuse(s status, format string, values ...any) {
	collective.Check(failure{s, fmt.Sprintf(format, values...)})
}

// checkOperation stops at the error of one of Trine's operations, whose Go name it drops.
func checkOperation(err error) { collective.Check(cmp.Or(errors.Unwrap(err), err)) }

// runExported runs the body of an exported function, and turns its error or panic into a status.
func runExported(name string, body func()) (code C.int) {
	defer C.capi_restore_arithmetic(C.capi_hold_arithmetic())
	defer func() {
		if p := recover(); p != nil {
			code = report(name, failure{badSystem, fmt.Sprint("a fault in Trine: ", p)})
		}
	}()
	if err := collective.Attempt(body); err != nil {
		return report(name, err)
	}
	return C.TRINE_SUCCESS
}

func report(name string, err error) C.int {
	text := C.CString(name + ": " + err.Error())
	defer C.free(unsafe.Pointer(text))
	C.capi_set_error(text)
	return C.int(statusOf(err))
}

// abortOnPanic runs code in which other ranks may be waiting for this one, so that a
// fault can only end the job.
func abortOnPanic(name string, body func()) {
	collective.Check(func() error {
		defer func() {
			if p := recover(); p != nil {
				fault.Abort(2, fmt.Sprintf("panic in %s: %v\n\n%s", name, p, debug.Stack()))
			}
		}()
		return collective.Attempt(body)
	}())
}

// A call is a collective function that is reading its arguments.
type call struct {
	*hostTeam
	*collective.Operation
}

// collectively has each rank prepare alone. If none stops and all agree, they do the work.
func collectively(name string, handle C.trine_team, prepare func(*call) (work func())) C.int {
	return runExported(name, func() {
		t := teams.find(handle, "the team")
		defer t.enter()()
		abortOnPanic(name, func() {
			c := &call{t, collective.Begin(name, t.team)}
			var work func()
			c.Refuse(collective.Attempt(func() { work = prepare(c) }))
			checkOperation(c.Run(nil))
			work()
		})
	})
}

func needPointer[T any](p *T, role string) {
	if p == nil {
		refuse(badArgument, "%s is a null pointer", role)
	}
}

// sliceAt returns the n values at p, which may be null if there are none.
func sliceAt[T any](p *T, n int, role string) []T {
	if n > 0 {
		needPointer(p, role)
	}
	return unsafe.Slice(p, n)
}

func textAt(p *C.const_char, role string) string {
	needPointer(p, role)
	return C.GoString(p)
}

// perAxis returns a copy of one number for each axis.
func perAxis[T C.const_int | C.const_int64](p *T, axes int, role string) []int {
	if axes < 0 || axes > layout.MaxAxes {
		refuse(badArgument, "%s has %d axes; an array has from 0 to %d", role, axes, layout.MaxAxes)
	}
	values := make([]int, axes)
	for k, v := range sliceAt(p, axes, role) {
		values[k] = int(v)
	}
	return values
}

//export trine_private_refuse
func trine_private_refuse(team C.trine_team, name, mistake *C.const_char) C.int {
	fail := func() { refuse(badArgument, "%s", C.GoString(mistake)) }
	if team == 0 {
		return runExported(C.GoString(name), fail)
	}
	return collectively(C.GoString(name), team, func(*call) func() {
		fail()
		return nil
	})
}
