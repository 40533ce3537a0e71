package shm

import (
	"fmt"
	"math/bits"
	"os"
	"strings"
	"sync"
	"syscall"
	"unsafe"
)

// An Address lets another process of the host find shared memory. It is zero for
// memory that is not shared.
type Address struct {
	Key     uint64
	PID, FD int
	Offset  int
	End     int // of the block
}

// Locate returns the address of p.
func Locate(p unsafe.Pointer) Address {
	b := blockAt(p)
	if b == nil || b.offset < 0 {
		return Address{}
	}
	return Address{arena.key, pid, arena.fd, b.offset + int(uintptr(p)-b.start), b.offset + b.bytes}
}

// windows maps each peer's file. One that a file outgrows stays mapped, since a
// copy may be using it; each is twice the last, so they are few.
var windows = struct {
	sync.Mutex
	byKey map[uint64][]byte // nil if the file cannot be opened
}{byKey: map[uint64][]byte{}}

// Attach returns a peer's memory, or nil if this process cannot map it. The
// peer must keep the memory alive while it is used.
func Attach(a Address) unsafe.Pointer {
	if a.Key == 0 {
		return nil
	}
	windows.Lock()
	defer windows.Unlock()
	window, tried := windows.byKey[a.Key]
	if !tried || window != nil && len(window) < a.End {
		window = openWindow(a)
		windows.byKey[a.Key] = window
	}
	if window == nil {
		return nil
	}
	return unsafe.Pointer(&window[a.Offset])
}

func openWindow(a Address) []byte {
	// In another PID namespace the path could be anything; the file's name shows that it is the peer's.
	path := fmt.Sprintf("/proc/%d/fd/%d", a.PID, a.FD)
	if target, err := os.Readlink(path); err != nil || !strings.HasPrefix(target, "/memfd:"+fileName(a.Key)) {
		return nil
	}
	fd, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	// On failure there is no window, and the caller sends messages.
	window := mapWindow(fd, max(1<<30, 1<<bits.Len(uint(a.End))))
	_ = syscall.Close(fd) // nothing was written through it
	return window
}
