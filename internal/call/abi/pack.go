package abi

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
)

// trustsCaller reports whether d would be misread if it were strided and its dummy
// CONTIGUOUS. For a module procedure the compiler packs it, a BIND(C) routine does so
// itself, and a default LOGICAL is copied anyway.
func trustsCaller(r *hpf.Routine, d *hpf.Arg) bool {
	return d.Descriptor && !d.Contiguous && d.Type != hpf.Logical && r.Module == "" && !r.BindC
}

// packs reports whether the routine gets a dense copy of v.
func (p *param) packs(v *Value) bool {
	fenced := v.fence != nil && p.Descriptor && p.Type != hpf.Logical
	if !p.maybeContiguous && !fenced || v.Absent || v.Data == nil {
		return false
	}
	dense := 1
	for k, n := range v.Extents[:len(p.Dims)] {
		if n > 1 && v.Strides[k] != dense {
			return true
		}
		dense *= n
	}
	return false
}

// repack copies v to the scratch after its descriptor, or back, and returns the copy.
func (p *param) repack(v *Value, own []uint64, back bool) unsafe.Pointer {
	size, first := types[p.Type].size, unsafe.Pointer(&own[descriptorWords])
	run, axis := size, 0
	if v.Strides[0] == 1 {
		run, axis = size*v.Extents[0], 1
	}
	var index [layout.MaxAxes]int
	for offset, packed := 0, unsafe.Slice((*byte)(first), count(p.Arg, v)*size); len(packed) > 0; packed = packed[run:] {
		if original := unsafe.Slice((*byte)(unsafe.Add(v.Data, offset*size)), run); back {
			copy(original, packed)
		} else {
			copy(packed, original)
		}
		for k := axis; k < len(p.Dims); k++ {
			offset += v.Strides[k]
			if index[k]++; index[k] < v.Extents[k] {
				break
			}
			offset, index[k] = offset-v.Extents[k]*v.Strides[k], 0
		}
	}
	return first
}
