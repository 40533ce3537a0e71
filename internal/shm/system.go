package shm

/*
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

// These go through libc, not straight to the kernel, because MPIs hook libc to
// learn when memory that they registered with a network card is replaced.
static int map_shared(char *at, size_t n, int fd, off_t offset) {
	return mmap(at, n, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED | MAP_POPULATE, fd, offset) == at;
}

static int map_private(char *at, size_t n) {
	return mmap(at, n, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == at;
}

static int punch(int fd, off_t offset, off_t n) {
	return fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, n);
}
*/
import "C"

import (
	"strings"
	"unsafe"
)

func createFile(name string) (fd int) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return int(C.memfd_create(text, C.MFD_CLOEXEC))
}

func mapShared(pages []byte, fd, offset int) bool {
	return C.map_shared((*C.char)(unsafe.Pointer(&pages[0])), C.size_t(len(pages)), C.int(fd), C.off_t(offset)) != 0
}

// mapPrivate replaces pages with untouched zeros.
func mapPrivate(pages []byte) {
	if C.map_private((*C.char)(unsafe.Pointer(&pages[0])), C.size_t(len(pages))) == 0 {
		panic("trine: the kernel refused to remap an array; raise vm.max_map_count, or set TRINE_SHARED=0")
	}
}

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
