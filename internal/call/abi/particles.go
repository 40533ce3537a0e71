package abi

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/shm"
)

// The block of a list of particles holds native records already, so the routine gets that memory itself.

func (b *block) passParticles(from *Block) (err error) {
	address := unsafe.Pointer(unsafe.SliceData(from.Bytes))
	if guard := b.routine.guard; guard != nil {
		address, err = guard.Copy(b.Arg, from.Bytes, from.Width, 0)
	} else if shm.Expose(from.Bytes); len(from.Bytes) == 0 {
		address = b.copied.reserve(from.Width) // not null, which would mean absent
	}
	b.place = place{address: uintptr(address), length: from.Width, state: allocated, extents: from.Extents}
	return err
}

// takeParticles copies those that the shim has kept. An array that is not allocated has none.
func (b *block) takeParticles(to *Block) {
	if to.Extents[0] = 0; b.place.state == allocated {
		to.Extents[0] = b.place.extents[0]
	}
	size := to.Extents[0] * to.Width
	if size > len(to.Bytes) {
		to.Bytes = raw.Cast[byte](make([]uint64, (size+7)/8))
	}
	to.Bytes = to.Bytes[:size]
	copy(to.Bytes, unsafe.Slice((*byte)(pointerTo(b.place.address)), size))
}
