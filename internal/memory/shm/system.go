package shm

/*
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include "mapping.h"

// name_heap is prctl(PR_SET_VMA, PR_SET_VMA_ANON_NAME), which older headers lack.
static void name_heap(char *at, size_t n) { prctl(0x53564d41, 0, at, n, " Go: heap"); }

static int punch(int fd, off_t offset, off_t n) {
	return fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, n);
}
*/
import "C"

import (
	"strings"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/procmaps"
)

const maxBlocks = C.TRINE_MAX_BLOCKS

func createFile(name string) (fd int) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return int(C.memfd_create(text, C.MFD_CLOEXEC))
}

func mapShared(pages []byte, fd, offset int) bool {
	return C.trine_map_shared((*C.char)(unsafe.Pointer(&pages[0])), C.size_t(len(pages)), C.int(fd), C.off_t(offset)) != 0
}

// mapPrivate replaces pages with untouched zeros.
func mapPrivate(pages []byte) {
	if C.trine_map_private((*C.char)(unsafe.Pointer(&pages[0])), C.size_t(len(pages))) == 0 {
		panic("trine: the kernel refused to remap an array; the process has too many mappings, so raise vm.max_map_count")
	}
	if heapIsNamed() {
		C.name_heap((*C.char)(unsafe.Pointer(&pages[0])), C.size_t(len(pages)))
	}
}

// heapIsNamed reports whether Go has named its mappings, which then merge only with others of their name.
var heapIsNamed = sync.OnceValue(func() bool { return procmaps.Has(`\[anon: Go: heap\]`) })

// discard frees a stretch of the file, in every process that maps it.
func discard(fd, offset, bytes int) bool {
	return C.punch(C.int(fd), C.off_t(offset), C.off_t(bytes)) == 0
}

// reserve returns heap memory without clearing it, which would fault in pages
// that are about to be replaced. strings.Builder is the standard library's one
// way to get that.
func reserve(bytes int) []byte {
	var b strings.Builder
	b.Grow(bytes)
	b.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(b.String()), bytes)
}
