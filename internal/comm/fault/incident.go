package fault

// #include "fault.h"
import "C"

import (
	"cmp"
	"fmt"
	"reflect"
	goruntime "runtime"
	"runtime/debug"
	"sort"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/native/stack"
	"github.com/trine-hpc/trine/mpi"
)

const crashStatus = C.TRINE_CRASH_STATUS

var installed sync.Once

// installHandlers starts to catch crashes. It waits for the first procedure or program, so that a C or
// Fortran host of libtrine keeps its own handlers.
func installHandlers() {
	installed.Do(func() {
		start, end := goText()
		C.trine_prepare_traces(C.uintptr_t(start), C.uintptr_t(end))
		C.trine_catch_crashes()
		// Only so does Go's runtime raise a signal, and not just exit, after a fatal error.
		debug.SetTraceback("crash")
		go reportIncident()
	})
}

// goText returns the addresses between which the Go code lies.
func goText() (start, end uintptr) {
	const reach = 1 << 31
	isGo := func(pc uintptr) bool { return goruntime.FuncForPC(pc) != nil }
	here := reflect.ValueOf(withRank).Pointer()
	below := sort.Search(int(min(here, reach)), func(i int) bool { return !isGo(here - uintptr(i)) })
	above := sort.Search(reach, func(i int) bool { return !isGo(here + uintptr(i)) })
	return here - uintptr(below) + 1, here + uintptr(above)
}

// reportIncident waits for a thread to fail, and writes the report that it cannot. That thread ends the job, unless it has crashed.
func reportIncident() {
	i := C.trine_next_incident()
	name, where := C.GoString(C.trine_running_name()), siteOf(frames(&i.trace))
	var message string
	switch i.kind {
	case C.TRINE_GO_ACCESS:
		message = crash(name, where, badAccess(uintptr(i.address)))
		time.Sleep(2 * time.Second) // Catch also knows the line, unless the body recovers
		Abort(crashStatus, message)
	case C.TRINE_SIGNAL:
		message = crash(name, where, cause(syscall.Signal(i.code), uintptr(i.address)))
		if strings.Contains(where.routine, "throw") && strings.Contains(where.routine, "libstdc++") {
			message = fmt.Sprintf("%s let a C++ exception escape%s; its text is above; catch it and return a status, which all ranks then get as an error",
				name, site{source: where.source}.prefixed(", thrown "))
		}
	case C.TRINE_OVERFLOW:
		size, _ := stack.Size() // checked when the team was made
		message = crash(name, where, "its stack overflowed; look for endless recursion, allocate large local arrays, "+
			"or raise TRINE_STACK from "+human.Bytes(size)+" (OMP_STACKSIZE for OpenMP's threads)")
	case C.TRINE_EXIT:
		message = fmt.Sprintf("%s ended the process with status %d (by STOP, exit or a run-time error) instead of returning%s; "+
			"return a status, which all ranks then get as an error", name, i.code, site{source: where.source}.prefixed(", "))
	case C.TRINE_MPI_ABORT:
		message = fmt.Sprintf("%s called MPI_Abort with code %d%s; return a status, which all ranks then get as an error",
			name, i.code, site{source: where.source}.prefixed(" "))
	case C.TRINE_MPI_ERROR:
		message = fmt.Sprintf("%s met an MPI error%s: %s; check that call's arguments against those of the other ranks",
			name, where.prefixed(" "), strings.TrimSpace(C.GoString(i.text)))
	}
	if i.kind != C.TRINE_EXIT { // which flushes by itself
		FlushOutput()
	}
	aborting.Lock()
	printOnce(withRank(message))
	C.trine_reported()
	if i.kind == C.TRINE_SIGNAL || i.kind == C.TRINE_OVERFLOW {
		mpi.Abort(crashStatus)
	}
}

func crash(name string, where site, cause string) string {
	return name + " crashed" + where.prefixed(" ") + ": " + cause
}

func cause(s syscall.Signal, address uintptr) string {
	switch s {
	case syscall.SIGSEGV:
		return badAccess(address)
	case syscall.SIGBUS:
		return cmp.Or(guarded(address), fmt.Sprintf("bus error at address %#x; look for a mapped file that is too short, or a full /dev/shm", address))
	case syscall.SIGFPE:
		return "arithmetic exception; look for an integer division by zero, or a floating-point trap that it turned on"
	case syscall.SIGABRT:
		return "it called abort, as a failed assertion or a corrupted heap does; look for its own message above"
	}
	return "illegal instruction or trap; if it was built for another processor, as with -march=native, rebuild it for this one"
}

func badAccess(address uintptr) string {
	return cmp.Or(guarded(address),
		fmt.Sprintf("segmentation fault at address %#x; check its indices, pointers and argument list, and try TRINE_CHECK=1", address))
}
