package shm

// #include "mapping.h"
import "C"

import (
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/trine-hpc/trine/internal/base/procmaps"
)

const maxBlocks = C.TRINE_MAX_BLOCKS

// hugeBytes is the size of a huge page, where small ones have 4 KiB.
const hugeBytes = 2 << 20

// noCollapse is set once the kernel has shown that it cannot make huge pages of a file's. The arena's lock guards it.
var noCollapse = pageSize != 4<<10

// mapShared replaces pages with a stretch of a file that has none yet.
func mapShared(pages []byte, fd, offset int) bool {
	huge, flags := pages[:len(pages)/hugeBytes*hugeBytes], 0
	if len(huge) == 0 || noCollapse {
		flags = unix.MAP_POPULATE
	}
	if C.trine_map_shared((*C.char)(unsafe.Pointer(&pages[0])), C.size_t(len(pages)), C.int(fd), C.off_t(offset), C.int(flags)) == 0 {
		return false
	}
	if flags == 0 {
		// Few systems give a file huge pages when it is touched, but any since Linux 6.1 makes one round a small page on request.
		for i := 0; i < len(huge); i += hugeBytes {
			huge[i] = 0
		}
		noCollapse = unix.Madvise(huge, unix.MADV_COLLAPSE) == unix.EINVAL
		_ = unix.Madvise(pages, unix.MADV_POPULATE_READ) // or else they come when they are touched
	}
	return true
}

// mapWindow maps so much of a file, at an address that suits its huge pages. It returns nil on failure.
func mapWindow(fd, bytes int) []byte {
	room, err := unix.Mmap(-1, 0, bytes+hugeBytes, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil
	}
	window := room[-uintptr(unsafe.Pointer(&room[0]))%hugeBytes:][:bytes]
	if _, err := unix.MmapPtr(fd, 0, unsafe.Pointer(&window[0]), uintptr(bytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED); err != nil {
		_ = unix.Munmap(room) // it has no pages
		return nil
	}
	return window
}

// mapPrivate replaces pages with untouched zeros.
func mapPrivate(pages []byte) {
	if C.trine_map_private((*C.char)(unsafe.Pointer(&pages[0])), C.size_t(len(pages))) == 0 {
		panic("trine: the kernel refused to remap an array; the process has too many mappings, so raise vm.max_map_count")
	}
	if heapIsNamed() {
		// An unnamed mapping still works.
		_ = unix.Prctl(unix.PR_SET_VMA, unix.PR_SET_VMA_ANON_NAME, uintptr(unsafe.Pointer(&pages[0])), uintptr(len(pages)), uintptr(unsafe.Pointer(&heapName[0])))
	}
}

var heapName = []byte(" Go: heap\x00")

// heapIsNamed reports whether Go has named its mappings, which then merge only with others of their name.
var heapIsNamed = sync.OnceValue(func() bool { return procmaps.Has(`\[anon: Go: heap\]`) })

// reserve returns heap memory without clearing it, which would fault in pages
// that are about to be replaced. strings.Builder is the standard library's one
// way to get that.
func reserve(bytes int) []byte {
	var b strings.Builder
	b.Grow(bytes)
	b.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(b.String()), bytes)
}
