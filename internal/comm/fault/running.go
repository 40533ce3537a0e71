package fault

// #include "fault.h"
import "C"

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

// This file keeps what the rank is running where a signal handler can read it.

// SetInMain says whether any exit from native code is premature.
func SetInMain(in bool) {
	installHandlers()
	C.trine_in_main = 0
	if in {
		C.trine_in_main = 1
	}
}

func setName(to *[C.TRINE_NAME]C.char, name string) {
	installHandlers()
	text := unsafe.Slice((*byte)(unsafe.Pointer(to)), len(to))
	text[copy(text[:len(text)-1], name)] = 0
}

// SetProcedure names the running LOCAL or SERIAL procedure, or none. Calls must not overlap.
func SetProcedure(name string) { setName(&C.trine_procedure, name) }

// Procedure returns the name last set, for a report on a rank that is stuck.
func Procedure() string { return C.GoString(&C.trine_procedure[0]) }

var global struct {
	sync.Mutex
	name string
}

// SetGlobal names the running GLOBAL procedure, and returns the name to restore after it.
func SetGlobal(name string) (outer string) {
	global.Lock()
	defer global.Unlock()
	outer, global.name = global.name, name
	setName(&C.trine_global, name)
	return outer
}

var thread atomic.Uintptr

// SetThread gives the pthread_t on which the procedure of [SetProcedure] runs, or 0.
func SetThread(id uintptr) { thread.Store(id) }

// NativeLocation says where the running procedure is in native code, as "in MPI_Recv, called at
// relax.f:12", or returns "". It interrupts the procedure, so it is for a job in
// trouble, and waits at most a second.
func NativeLocation() string { return siteOf(sample()).String() }

var sampling sync.Mutex

func sample() []frame {
	sampling.Lock()
	defer sampling.Unlock()
	var trace C.trine_trace
	if id := thread.Load(); id == 0 || C.trine_trace_thread(C.uintptr_t(id), &trace) == 0 {
		return nil
	}
	return frames(&trace)
}

func frames(t *C.trine_trace) (list []frame) {
	for _, pc := range t.pc[:t.count] {
		var bias C.uintptr_t
		var symbol *C.char
		if object := C.trine_object_at(pc, &bias, &symbol); object != nil {
			list = append(list, frame{C.GoString(object), C.GoString(symbol), uint64(pc - bias)})
		}
	}
	return list
}
