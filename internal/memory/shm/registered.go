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

type span struct {
	start uintptr
	bytes int
}

// exposed holds the buffers that have reached MPI since the last collection.
var exposed = struct {
	sync.Mutex
	spans       map[span]struct{}
	collections uint64
	sample      [1]metrics.Sample
}{spans: map[span]struct{}{}, sample: [1]metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}}}

// Expose must come before memory is given to MPI, or to code that may give it to MPI. It drops
// any registration of an earlier object at that address. Those of blocks are always current.
func Expose(p unsafe.Pointer, bytes int) {
	if bytes > inlineBytes && (bytes < MinBytes || blockAt(p) == nil) {
		expose(span{uintptr(p), bytes})
	}
}

func expose(s span) {
	exposed.Lock()
	defer exposed.Unlock()
	metrics.Read(exposed.sample[:])
	if now := exposed.sample[0].Value.Uint64(); now != exposed.collections || len(exposed.spans) == mostExposed {
		exposed.collections = now
		clear(exposed.spans)
	}
	if _, current := exposed.spans[s]; !current {
		exposed.spans[s] = struct{}{}
		C.trine_forget(C.uintptr_t(s.start), C.size_t(s.bytes))
	}
}

// Forget drops the registrations of memory, and leaves its values. It must come before pages are freed without libc.
func Forget(memory []byte) {
	if len(memory) > 1 {
		C.trine_forget(C.uintptr_t(uintptr(unsafe.Pointer(&memory[0]))), C.size_t(len(memory)))
	}
}
