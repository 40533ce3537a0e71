package abi

import (
	"unsafe"

	"github.com/trine-hpc/trine/layout"
)

// A Place is where a datum lies in this process, until native code next runs.
type Place struct {
	Address unsafe.Pointer // of the element with the lowest subscripts; nil for an array of objects
	Bytes   int            // of an element
	Axes    int
	// RowMajor says that the last axis is the fastest in memory.
	RowMajor                bool
	Lower, Extents, Strides [layout.MaxAxes]int // the strides are in bytes
}

// Size returns the number of elements.
func (p *Place) Size() int {
	size := 1
	for _, n := range p.Extents[:p.Axes] {
		size *= n
	}
	return size
}

// axis returns the axis that is the k-th fastest.
func (p *Place) axis(k int) int {
	if p.RowMajor {
		return p.Axes - 1 - k
	}
	return k
}

// Subscripts returns those of the element that is i-th in storage order.
func (p *Place) Subscripts(i int) []int {
	subscripts := make([]int, p.Axes)
	for k := range p.Axes {
		k = p.axis(k)
		subscripts[k], i = p.Lower[k]+i%p.Extents[k], i/p.Extents[k]
	}
	return subscripts
}

// Integer returns the value of an INTEGER scalar.
func (p *Place) Integer() int {
	if p.Bytes == 4 {
		return int(*(*int32)(p.Address))
	}
	return *(*int)(p.Address)
}

// pack gives p the strides of dense storage.
func (p *Place) pack() {
	stride := p.Bytes
	for k := range p.Axes {
		p.Strides[p.axis(k)] = stride
		stride *= p.Extents[p.axis(k)]
	}
}

// Dense reports whether the elements follow each other in memory.
func (p *Place) Dense() bool {
	packed := *p
	packed.pack()
	for k, n := range p.Extents[:p.Axes] {
		if n > 1 && p.Strides[k] != packed.Strides[k] {
			return p.Size() == 0
		}
	}
	return true
}

// Within returns the elements that remain along each axis when the first skip are dropped, and then all but extents.
func (p Place) Within(skip, extents []int) Place {
	copy(p.Extents[:], extents)
	if p.Size() > 0 {
		for k := range extents {
			p.Address = unsafe.Add(p.Address, skip[k]*p.Strides[k])
		}
	}
	return p
}

// runs visits the stretches of memory that hold the elements, in storage order.
func (p *Place) runs(visit func(native []byte)) {
	if p.Size()*p.Bytes == 0 {
		return
	}
	length, inner := p.Bytes, 0
	for ; inner < p.Axes && (p.Strides[p.axis(inner)] == length || p.Extents[p.axis(inner)] == 1); inner++ {
		length *= p.Extents[p.axis(inner)]
	}
	var walk func(k int, first unsafe.Pointer)
	walk = func(k int, first unsafe.Pointer) {
		if k < inner {
			visit(unsafe.Slice((*byte)(first), length))
			return
		}
		for i := range p.Extents[p.axis(k)] {
			walk(k-1, unsafe.Add(first, i*p.Strides[p.axis(k)]))
		}
	}
	walk(p.Axes-1, p.Address)
}

// Read copies the elements to dense memory. Where that has one byte for each default LOGICAL, it gets Go's bools.
func (p *Place) Read(dense []byte) {
	narrow := len(dense) < p.Size()*p.Bytes
	p.runs(func(native []byte) {
		if !narrow {
			dense = dense[copy(dense, native):]
			return
		}
		for ; len(native) > 0; native, dense = native[p.Bytes:], dense[1:] {
			*(*bool)(unsafe.Pointer(&dense[0])) = *(*int32)(unsafe.Pointer(&native[0])) != 0
		}
	})
}

// Write is the reverse of Read.
func (p *Place) Write(dense []byte) {
	narrow := len(dense) < p.Size()*p.Bytes
	p.runs(func(native []byte) {
		if !narrow {
			dense = dense[copy(native, dense):]
			return
		}
		for ; len(native) > 0; native, dense = native[p.Bytes:], dense[1:] {
			*(*int32)(unsafe.Pointer(&native[0])) = int32(dense[0])
		}
	})
}
