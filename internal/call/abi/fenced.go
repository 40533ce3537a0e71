package abi

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/internal/hpf"
)

// CallFenced is Call for the checking mode: all that goes by address is a dense, guarded copy.
// Each value has a description, but for its size and padding, which are worked out here.
func (r *Routine) CallFenced(args []Value, fences *guard.Set, described []guard.Argument) error {
	for i := range args {
		args[i].fence = &described[i]
	}
	return r.call(args, fences)
}

// enclose returns the address of a guarded copy of what the routine would find at first.
func (p *param) enclose(v *Value, first unsafe.Pointer, fences *guard.Set) unsafe.Pointer {
	a := *v.fence
	a.Size = types[p.Type].size
	bytes := count(p.Arg, v) * a.Size
	if p.Type == hpf.Character {
		bytes = p.room(v) + 1
		a.Padding = bytes - p.length(v)
	}
	return fences.Copy(unsafe.Slice((*byte)(first), bytes), a)
}

// narrowFenced is narrow, but what the routine has not set stays so.
func narrowFenced(wide []int32, first unsafe.Pointer, stride int) {
	for i, w := range wide {
		*(*byte)(unsafe.Add(first, i*stride)) = guard.Narrow(w)
	}
}
