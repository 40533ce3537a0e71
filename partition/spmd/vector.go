package spmd

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/runtime"
)

// reservedBytes is the size from which a vector is worth a system call.
const reservedBytes = 256 << 10

// attachVector gives a distributed vector zeros that take global indices. A long one is only a range of addresses, of
// which memory backs the pages that the rank touches: its own elements, and those that it fetches.
// Neither serial code nor MPI is ever given them.
func (c *replica[T]) attachVector(name string) {
	bytes := c.slabs * raw.Size[T]()
	if bytes < reservedBytes {
		c.table = tableOf[T](make([]T, c.slabs))
		return
	}
	var err error
	if c.reserved, err = unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE); err != nil {
		runtime.Check(fmt.Errorf("reserving addresses for the %d elements of %s: %w", c.slabs, name, err))
	}
	_ = unix.Madvise(c.reserved, unix.MADV_HUGEPAGE) // only a hint
	c.table = tableOf[T](raw.Cast[T](c.reserved))
}

func (c *replica[T]) freeVector() {
	if c.reserved != nil {
		_ = unix.Munmap(c.reserved) // it fails only for what was never mapped
	}
}
