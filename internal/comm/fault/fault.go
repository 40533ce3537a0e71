// Package fault ends the job, with one message, when its ranks cannot agree on
// an error.
package fault

// #cgo !sitempi,mpich pkg-config: mpich
// #cgo !sitempi,!mpich pkg-config: ompi-c
// #include "fault.h"
import "C"

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"github.com/trine-hpc/trine/internal/base/callsite"
	"github.com/trine-hpc/trine/mpi"
)

// Watch starts to report native code that exits. Ranks that pass the same job
// print one report between them. Only the first call counts.
func Watch(job uint64) { C.trine_watch(C.uint64_t(job), C.int(mpi.World().Rank())) }

// ReportErrors has those of MPI's errors on c that end the job name the rank and
// procedure. Not collective.
func ReportErrors(c *mpi.Comm) {
	installHandlers()
	C.trine_report_errors(C.int(c.Fortran()))
}

var aborting sync.Mutex

// Abort prints the message, naming this rank, and ends the job.
func Abort(status int, message string) {
	End(status, withRank(message))
}

func withRank(message string) string {
	if world := mpi.World(); world != nil {
		return fmt.Sprintf("rank %d: %s", world.Rank(), message)
	}
	return message
}

// End is [Abort] for a message that names no rank, and may be empty.
func End(status int, message string) {
	aborting.Lock()
	FlushOutput()
	printOnce(message)
	mpi.Abort(status)
}

// printOnce prints the message, unless another rank of the host is reporting.
func printOnce(message string) {
	if C.trine_claim_report() != 0 && message != "" {
		fmt.Fprintln(os.Stderr, "trine:", message)
	}
}

// A Thrown error is the panic of runtime.Must.
type Thrown struct{ Err error }

func (t Thrown) Error() string { return t.Err.Error() }
func (t Thrown) Unwrap() error { return t.Err }

// Protect runs a body under [Catch].
func Protect(name string, body func() error) (err error) {
	returned := false
	defer Catch(name, &returned, &err)
	err = body()
	returned = true
	return err
}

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
		if p == exitPanic {
			Abort(C.TRINE_EXIT_STATUS, name+" called os.Exit(0)"+site{source: callsite.Here().Source()}.prefixed(" ")+" instead of returning; return, so that the other ranks can finish")
		}
		if address := uintptr(C.trine_go_access()); address != 0 {
			Abort(crashStatus, crash(name, site{source: callsite.Here().Source()}, badAccess(address)))
		}
		Abort(2, fmt.Sprintf("panic in %s: %v\n\n%s", name, p, debug.Stack()))
	}
}
