// Package quarantine lets Go hold slices of memory that native code may free. It tells when that
// happens, even if the same address is allocated again at once, and keeps the block from being reused.
//
// Go's collector cannot see slices of such memory, so nothing says when the last has gone. A block
// therefore gives its pages back to the system at once, and its addresses after [Blocks] others.
package quarantine

/*
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

extern pthread_rwlock_t trine_watched_lock;
extern uintptr_t *trine_watched;
extern size_t trine_watched_count;
void trine_watching_free(void *);
*/
import "C"

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/trine-hpc/trine/internal/memory/shm"
)

// Blocks is the length of the quarantine. Each keeps at most two pages of memory.
const Blocks = 4096

// A Watch follows the block that holds an address.
type Watch struct {
	block atomic.Pointer[block] // once it has been freed
	pins  int
}

// A block has been freed by native code.
type block struct {
	start       unsafe.Pointer
	bytes, pins int
}

var state = struct {
	sync.Mutex
	watches  map[uintptr]*Watch
	capacity int // of the hooks' list of addresses
	queue    []unsafe.Pointer
}{watches: map[uintptr]*Watch{}}

// Start returns the watch of an address, which lasts until a library that has passed [Rebind] frees it.
func Start(address unsafe.Pointer) *Watch {
	state.Lock()
	defer state.Unlock()
	key := uintptr(address)
	if state.watches[key] == nil {
		state.watches[key] = new(Watch)
		changeList(func(list []uintptr) []uintptr {
			i, _ := slices.BinarySearch(list, key)
			return slices.Insert(list, i, key)
		})
	}
	return state.watches[key]
}

// changeList edits the hooks' list in place. There is room for one more address.
func changeList(change func([]uintptr) []uintptr) {
	// Released by another thread than took it, the lock would be taken for a reader's, and never be free again.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.pthread_rwlock_wrlock(&C.trine_watched_lock)
	defer C.pthread_rwlock_unlock(&C.trine_watched_lock)
	view := func() []uintptr {
		return unsafe.Slice((*uintptr)(unsafe.Pointer(C.trine_watched)), state.capacity)[:C.trine_watched_count]
	}
	if old := view(); len(old) == state.capacity {
		state.capacity = 2*state.capacity + 64
		C.trine_watched = (*C.uintptr_t)(C.malloc(C.size_t(state.capacity) * C.sizeof_uintptr_t))
		copy(view(), old)
		C.free(unsafe.Pointer(unsafe.SliceData(old)))
	}
	C.trine_watched_count = C.size_t(len(change(view())))
}

// Freed reports whether native code has freed the block.
func (w *Watch) Freed() bool { return w.block.Load() != nil }

// Free frees a block as a library that has passed [Rebind] would.
func Free(block unsafe.Pointer) { C.trine_watching_free(block) }

// Pin counts the uses during which the block must keep its values, even if it is freed.
func (w *Watch) Pin(change int) {
	state.Lock()
	defer state.Unlock()
	w.pins += change
	if b := w.block.Load(); b != nil && b.pins > 0 {
		if b.pins += change; b.pins == 0 {
			b.retire()
		}
	}
}

//export trine_quarantine
func trine_quarantine(start unsafe.Pointer, bytes C.size_t) {
	state.Lock()
	defer state.Unlock()
	b := &block{start: start, bytes: int(bytes)}
	changeList(func(list []uintptr) []uintptr {
		first, _ := slices.BinarySearch(list, uintptr(start))
		end, _ := slices.BinarySearch(list, uintptr(start)+uintptr(bytes))
		for _, address := range list[first:end] {
			b.pins += state.watches[address].pins
			state.watches[address].block.Store(b)
			delete(state.watches, address)
		}
		return slices.Delete(list, first, end)
	})
	if b.pins == 0 {
		b.retire()
	}
}

// retire gives back the pages that lie wholly in the block, and frees the oldest block in the queue.
func (b *block) retire() {
	page := os.Getpagesize()
	skip := int(-uintptr(b.start) % uintptr(page))
	if whole := (b.bytes - skip) / page * page; whole > 0 {
		pages := unsafe.Slice((*byte)(unsafe.Add(b.start, skip)), whole)
		shm.Forget(pages)
		_ = unix.Madvise(pages, unix.MADV_DONTNEED) // locked pages stay until it is freed
	}
	if state.queue = append(state.queue, b.start); len(state.queue) > Blocks {
		C.free(state.queue[0])
		state.queue = state.queue[1:]
	}
}
