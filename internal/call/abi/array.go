package abi

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
)

// A descriptor is gfortran's CFI_cdesc_t. Its header comes with the compiler, which
// a node need not have.
type descriptor struct {
	base        uintptr
	elementSize uintptr
	version     int32
	rank        int8
	attribute   int8
	typeCode    int16
	axes        [layout.MaxAxes]struct{ lower, extent, byteStride int }
}

const (
	descriptorWords = int(unsafe.Sizeof(descriptor{}) / 8)
	cfiVersion      = 1
	cfiOther        = 2 // neither a pointer nor allocatable
)

// describe fills c for v, whose elements or their native copies are at base.
func (c *descriptor) describe(d *param, v *Value, base uintptr) {
	t := &types[d.Type]
	*c = descriptor{base: base, elementSize: uintptr(t.size), version: cfiVersion, rank: int8(len(d.Dims)), attribute: cfiOther, typeCode: t.cfi}
	if d.Type == hpf.Character {
		c.elementSize = uintptr(len(v.Text))
	}
	inPlace := d.Descriptor && d.Type != hpf.Logical && v.Data != nil && !d.packs(v)
	dense := t.size
	for k := range d.Dims {
		axis := &c.axes[k]
		axis.extent, axis.byteStride = v.Extents[k], dense
		if inPlace && (v.Extents[k] > 1 || v.Strides[k] != 0) {
			axis.byteStride = v.Strides[k] * t.size
		}
		dense *= max(v.Extents[k], 1)
	}
}

// count returns the number of elements, which is 1 for a scalar.
func count(d *hpf.Arg, v *Value) int {
	if v.Data == nil {
		return 0
	}
	n := 1
	for k := range d.Dims {
		n *= v.Extents[k]
	}
	return n
}

// convertLogicals copies between v's bools and the dense LOGICALs that stand in for them.
func convertLogicals(d *hpf.Arg, v *Value, wide []int32, convert func(wide []int32, first unsafe.Pointer, stride int)) {
	if !d.Descriptor {
		convert(wide, v.Data, 1)
		return
	}
	var index [layout.MaxAxes]int
	for offset, n := 0, v.Extents[0]; len(wide) > 0; wide = wide[n:] {
		convert(wide[:n], unsafe.Add(v.Data, offset), v.Strides[0])
		for k := 1; k < len(d.Dims); k++ {
			offset += v.Strides[k]
			if index[k]++; index[k] < v.Extents[k] {
				break
			}
			offset, index[k] = offset-v.Extents[k]*v.Strides[k], 0
		}
	}
}

func widen(wide []int32, first unsafe.Pointer, stride int) {
	for i := range wide {
		wide[i] = int32(*(*byte)(unsafe.Add(first, i*stride)))
	}
}

func narrow(wide []int32, first unsafe.Pointer, stride int) {
	for i, w := range wide {
		*(*bool)(unsafe.Add(first, i*stride)) = w != 0
	}
}
