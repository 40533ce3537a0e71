package shm

// #cgo noescape trine_forget
// #cgo nocallback trine_forget
// #include "mapping.h"
import "C"

import (
	"runtime/metrics"
	"sync"
	"unsafe"
)

// An MPI registers a buffer's pages with the network card, and keeps the registration until its hooks in
// libc see the pages go. Go frees pages without libc, so the card would go on using pages that the process
// no longer has. That takes a collection: only then can an address pass from one object to another.

const (
	// inlineBytes is the most that is always copied into a message's header, and never registered.
	inlineBytes = 64
	mostExposed = 4096
)

// exposed holds the buffers that have reached MPI since the last collection.
var exposed = struct {
	sync.Mutex
	starts      map[uintptr]uintptr // the lowest for each end, which the slices of one array share
	collections uint64
	sample      [1]metrics.Sample
}{starts: map[uintptr]uintptr{}, sample: [1]metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}}}

// Expose must come before a slice is given to MPI, or to code that may give it to MPI. It drops
// any registration of an earlier object at that address. Those of blocks are always current.
func Expose(memory []byte) {
	if p := unsafe.Pointer(unsafe.SliceData(memory)); len(memory) > inlineBytes && blockAt(p) == nil {
		expose(uintptr(p), uintptr(p)+uintptr(cap(memory)))
	}
}

func expose(start, end uintptr) {
	exposed.Lock()
	defer exposed.Unlock()
	metrics.Read(exposed.sample[:])
	if now := exposed.sample[0].Value.Uint64(); now != exposed.collections || len(exposed.starts) == mostExposed {
		exposed.collections = now
		clear(exposed.starts)
	}
	if lowest, known := exposed.starts[end]; !known || start < lowest {
		exposed.starts[end] = start
		C.trine_forget(C.uintptr_t(start), C.size_t(end-start))
	}
}

// Forget drops the registrations of memory, and leaves its values. It must come before pages are freed without libc.
func Forget(memory []byte) {
	if len(memory) > 1 {
		C.trine_forget(C.uintptr_t(uintptr(unsafe.Pointer(&memory[0]))), C.size_t(len(memory)))
	}
}
