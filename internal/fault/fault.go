// Package fault ends the job, with one message, when its ranks cannot agree on
// an error.
package fault

// #include "fault.h"
import "C"

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/mpi"
)

// Watch starts to report native code that exits. Ranks that pass the same job
// print one report between them. Only the first call counts.
func Watch(job uint64) { C.trine_watch(C.uint64_t(job), C.int(mpi.World().Rank())) }

// SetInMain says whether any exit from native code is premature.
func SetInMain(in bool) {
	C.trine_in_main = 0
	if in {
		C.trine_in_main = 1
	}
}

// SetProcedure names the running procedure, or none. Calls must not overlap.
func SetProcedure(name string) {
	text := unsafe.Slice((*byte)(unsafe.Pointer(&C.trine_procedure[0])), len(C.trine_procedure))
	text[copy(text[:len(text)-1], name)] = 0
}

// Procedure returns the name last set, for a report on a rank that is stuck.
func Procedure() string { return C.GoString(&C.trine_procedure[0]) }

var aborting sync.Mutex

// Abort prints the message, naming this rank, and ends the job.
func Abort(status int, message string) {
	if world := mpi.World(); world != nil {
		message = fmt.Sprintf("rank %d: %s", world.Rank(), message)
	}
	End(status, message)
}

// End is [Abort] for a message that names no rank, and may be empty.
func End(status int, message string) {
	aborting.Lock()
	flushOutput()
	if C.trine_claim_report() != 0 && message != "" {
		fmt.Fprintln(os.Stderr, "trine:", message)
	}
	mpi.Abort(status)
}

// A Thrown error is the panic of runtime.Must.
type Thrown struct{ Err error }

func (t Thrown) Error() string { return t.Err.Error() }
func (t Thrown) Unwrap() error { return t.Err }

// Catch is deferred round a body that sets *returned when it returns. It turns a
// [Thrown] panic into *err. Any other way out ends the job, as peers may be
// waiting for this rank anywhere.
func Catch(name string, returned *bool, err *error) {
	if *returned {
		return
	}
	switch p := recover().(type) {
	case Thrown:
		*err = p.Err
	case nil:
		Abort(2, name+" ended its goroutine instead of returning")
	default:
		Abort(2, fmt.Sprintf("panic in %s: %v\n\n%s", name, p, debug.Stack()))
	}
}
