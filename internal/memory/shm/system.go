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

func mapShared(pages []byte, fd, offset int) bool {
	return C.trine_map_shared((*C.char)(unsafe.Pointer(&pages[0])), C.size_t(len(pages)), C.int(fd), C.off_t(offset)) != 0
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
