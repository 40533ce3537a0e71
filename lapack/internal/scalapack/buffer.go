package scalapack

/*
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/mman.h>

// The probe is of OpenBLAS's usual buffer, and a little more for the routine's own copies.
static int take_blas_buffer(size_t probe) {
	void *(*take)(int) = dlsym(RTLD_DEFAULT, "blas_memory_alloc");
	void (*keep)(void *) = dlsym(RTLD_DEFAULT, "blas_memory_free");
	if (!take || !keep) return 1;
	void *room = mmap(0, probe, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (room == MAP_FAILED) return 0;
	munmap(room, probe);
	keep(take(0));
	return 1;
}
*/
import "C"

import (
	"errors"
	"sync/atomic"
)

var hasBuffer atomic.Bool

// ReserveBuffer has OpenBLAS map its buffer now, and keep it. If there is no room
// when it first needs one, it tries again for ever. Not collective.
func ReserveBuffer() error {
	if !hasBuffer.Load() && C.take_blas_buffer(144<<20) == 0 {
		return errors.New("OpenBLAS needs 128 MiB of address space, and the process has none left; raise ulimit -v and ulimit -d, " +
			"or run on a compute node. OPENBLAS_NUM_THREADS=1 and MALLOC_ARENA_MAX=1 save some")
	}
	hasBuffer.Store(true)
	return nil
}
