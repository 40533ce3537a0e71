package abi

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/native/ffi"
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

// newDescriptor leaves the axes to be filled in.
func newDescriptor(d *hpf.Arg, base unsafe.Pointer, elementSize int) descriptor {
	const version, neitherPointerNorAllocatable = 1, 2
	return descriptor{base: uintptr(base), elementSize: uintptr(elementSize), version: version, rank: int8(len(d.Dims)),
		attribute: neitherPointerNorAllocatable, typeCode: types[d.Type].cfi}
}

// array passes an array by its address or by a descriptor: in place if it can, or else as a dense copy.
type array struct {
	param
	descriptor *descriptor // or nil
	// needsDense is set if nothing shows that the routine can take strides. For a module
	// procedure the compiler packs the array, and a BIND(C) routine does so itself.
	needsDense bool
	isPlain    bool // it needs neither a descriptor nor conversion

	copied   buffer
	before   buffer // the bools that a copy of default LOGICALs was made from
	isCopied bool   // in this call
}

func newArray(p *param, source signature.Source) *array {
	a, r := &array{param: *p}, p.routine.decl
	a.needsDense = p.IsPairs() || p.Descriptor && !p.Contiguous && r.Module == "" && !r.BindC && !source.TakesStrides(p.Arg)
	if p.Descriptor || needsShim(r) {
		a.descriptor = new(descriptor)
	}
	a.isPlain = a.descriptor == nil && p.Type != hpf.Logical
	return a
}

func (a *array) pass(args []Value) (err error) {
	v := &args[a.slot]
	a.expose(v)
	if a.isPlain && v.Data != nil && a.routine.guard == nil {
		a.frame.AddWord(uintptr(v.Data))
		return nil
	}
	first, size := v.Data, types[a.Type].size
	a.isCopied = first != nil && (a.Type == hpf.Logical || (a.needsDense || a.routine.guard != nil) && a.isStrided(v))
	if first == nil {
		first = a.zeros(args)
	} else if a.isCopied {
		first = a.copyIn(v)
	}
	a.routine.copies = append(a.routine.copies, a)
	if a.routine.guard != nil {
		first, err = a.guarded(first, a.count(v)*size, 0)
	}
	if a.descriptor != nil {
		a.describe(v, first)
		first = unsafe.Pointer(a.descriptor)
	}
	a.frame.AddWord(uintptr(first))
	return err
}

// expose covers all from the lowest element to the highest, since the routine may give any of it to MPI.
func (a *array) expose(v *Value) {
	if v.Data == nil || a.Type == hpf.Logical || a.routine.decl.Each != nil { // a copy goes, or no MPI is called
		return
	}
	lowest, highest := 0, 0
	for k := range a.Dims {
		reach := (v.extent(k) - 1) * v.stride(k)
		lowest, highest = lowest+min(reach, 0), highest+max(reach, 0)
	}
	size := types[a.Type].size
	shm.Expose(unsafe.Slice((*byte)(unsafe.Add(v.Data, lowest*size)), (highest-lowest+1)*size))
}

// zeros stands in for an empty array, since a null address would mean an absent one. It
// has as many elements as the routine declares, which for a(1,n) is more than none.
func (a *array) zeros(args []Value) unsafe.Pointer {
	const leastBytes, mostElements = 4 * int(unsafe.Sizeof(ffi.Cell{})), 1 << 24
	bytes := leastBytes
	if n, known := (passed{a.routine, args}).declaredSize(a.dummy.Axes); known {
		bytes = max(bytes, min(n, mostElements)*types[a.Type].size)
	}
	first := a.copied.reserve(bytes)
	clear(unsafe.Slice((*byte)(first), bytes))
	return first
}

func (a *array) describe(v *Value, first unsafe.Pointer) {
	size := types[a.Type].size
	*a.descriptor = newDescriptor(a.Arg, first, size)
	keepsStrides, dense := a.Descriptor && v.Data != nil && !a.isCopied, size
	for k := range a.Dims {
		axis := &a.descriptor.axes[k]
		axis.extent, axis.byteStride = v.extent(k), dense
		if keepsStrides && (v.extent(k) > 1 || v.stride(k) != 0) {
			axis.byteStride = v.stride(k) * size
		}
		dense *= max(v.extent(k), 1)
	}
	if a.IsPairs() {
		a.descriptor.splitPairs(a.NativeType())
	}
}

func (a *array) count(v *Value) int {
	if v.Data == nil {
		return 0
	}
	n := 1
	for k := range a.Dims {
		n *= v.extent(k)
	}
	return n
}

func (a *array) isStrided(v *Value) bool {
	for k, dense := 0, 1; a.Descriptor && k < len(a.Dims); k++ {
		if v.extent(k) > 1 && v.stride(k) != dense {
			return true
		}
		dense *= v.extent(k)
	}
	return false
}

// eachRun calls f for each contiguous run of v's elements, with its offset in a dense copy, in Go's bytes.
func (a *array) eachRun(v *Value, f func(run []byte, offset int)) {
	size := int(Element(a.Type).Size())
	total := a.count(v) * size
	run, firstAxis := size, 0
	if !a.isStrided(v) {
		run = total
	} else if v.stride(0) == 1 {
		run, firstAxis = size*v.extent(0), 1
	}
	var index [layout.MaxAxes]int
	for position, offset := 0, 0; offset < total; offset += run {
		f(unsafe.Slice((*byte)(unsafe.Add(v.Data, position*size)), run), offset)
		for k := firstAxis; k < len(a.Dims); k++ {
			position += v.stride(k)
			if index[k]++; index[k] < v.extent(k) {
				break
			}
			position, index[k] = position-v.extent(k)*v.stride(k), 0
		}
	}
}

// copies returns the dense copy as bytes and as default LOGICALs, and the bools that those were made from.
func (a *array) copies(v *Value) (dense []byte, logicals []int32, before []byte) {
	n := a.count(v)
	first := a.copied.reserve(n * types[a.Type].size)
	if a.Type != hpf.Logical {
		return unsafe.Slice((*byte)(first), n*types[a.Type].size), nil, nil
	}
	return nil, unsafe.Slice((*int32)(first), n), unsafe.Slice((*byte)(a.before.reserve(n)), n)
}

func (a *array) copyIn(v *Value) unsafe.Pointer {
	dense, logicals, before := a.copies(v)
	if a.Type == hpf.Logical {
		dense = before
	}
	a.eachRun(v, func(run []byte, offset int) { copy(dense[offset:], run) })
	for i, b := range before {
		logicals[i] = int32(b)
	}
	return unsafe.Pointer(&a.copied[0])
}

// copyBack stores only the LOGICALs that have changed, so as not to undo a change made
// through another argument, or the checking mode's mark of an element that is not set.
func (a *array) copyBack(args []Value) {
	if v := &args[a.slot]; a.isCopied && a.Intent != hpf.In {
		dense, logicals, before := a.copies(v)
		a.eachRun(v, func(run []byte, offset int) {
			if a.Type != hpf.Logical {
				copy(run, dense[offset:])
				return
			}
			for i, now := range logicals[offset:][:len(run)] {
				if now != int32(before[offset+i]) {
					*(*bool)(unsafe.Pointer(&run[i])) = now != 0
				}
			}
		})
	}
	a.copied.trim()
	a.before.trim()
}
