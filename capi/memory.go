package main

// #include "private.h"
import "C"

import (
	"cmp"
	"math"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/trine-hpc/trine/internal/memory/shm"
)

const alignment = 64

// An allocation is memory from trine_alloc. Arrays over it keep it, to learn of its end.
type allocation struct {
	memory []byte
	pinner goruntime.Pinner
	freed  atomic.Bool
}

func (a *allocation) start() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(a.memory))) }

var allocations struct {
	sync.Mutex
	live []*allocation // by start
}

func search(address uintptr) (int, bool) {
	return slices.BinarySearchFunc(allocations.live, address, func(a *allocation, address uintptr) int {
		if address-a.start() < uintptr(max(len(a.memory), 1)) {
			return 0
		}
		return cmp.Compare(a.start(), address)
	})
}

// allocationAt returns the allocation that holds some bytes, or nil if they are the caller's own.
func allocationAt(p unsafe.Pointer, bytes int) *allocation {
	allocations.Lock()
	defer allocations.Unlock()
	i, found := search(uintptr(p))
	if !found {
		return nil
	}
	a := allocations.live[i]
	if room := len(a.memory) - int(uintptr(p)-a.start()); bytes > room {
		refuse(badArgument, "the buffer needs %d bytes, but trine_alloc gave it %d", bytes, room)
	}
	return a
}

//export trine_alloc
func trine_alloc(size C.size_t, out *unsafe.Pointer) C.int {
	return runExported("trine_alloc", func() {
		needPointer(out, "the result")
		bytes, spare := int(min(size, math.MaxInt/2)), 0
		if bytes < shm.MinBytes {
			spare = alignment // larger blocks start on a page
		}
		memory, err := shm.Alloc(bytes + spare)
		if err != nil {
			refuse(badSystem, "%v", err)
		}
		skip := -uintptr(unsafe.Pointer(&memory[0])) % alignment
		a := &allocation{memory: memory[skip:][:bytes]}
		start := unsafe.Pointer(&memory[skip])
		a.pinner.Pin(start)

		allocations.Lock()
		defer allocations.Unlock()
		i, _ := search(uintptr(start))
		allocations.live = slices.Insert(allocations.live, i, a)
		// As an integer, or Go's write barrier would take the old value for a pointer.
		*(*uintptr)(unsafe.Pointer(out)) = uintptr(start)
	})
}

//export capi_free
func capi_free(address C.uintptr_t) C.int {
	return runExported("trine_free", func() {
		if address == 0 {
			return
		}
		allocations.Lock()
		defer allocations.Unlock()
		i, found := search(uintptr(address))
		if !found || allocations.live[i].start() != uintptr(address) {
			refuse(badArgument, "the pointer is not from trine_alloc, or has been freed")
		}
		a := allocations.live[i]
		allocations.live = slices.Delete(allocations.live, i, i+1)
		a.freed.Store(true)
		a.pinner.Unpin()
		shm.Free(a.memory)
	})
}
