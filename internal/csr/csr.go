// Package csr holds one rank's sparse rows, and the fused loops of conjugate gradients.
// Nothing here is collective.
package csr

/*
#cgo CFLAGS: -O2 -fopenmp-simd
#include "csr.h"
*/
import "C"

import (
	"syscall"
	"unsafe"

	"github.com/trine-hpc/trine/internal/raw"
)

// A Block is compressed sparse rows.
type Block struct {
	Starts  []int32 // of each row, and then the end
	Columns []int32
	Values  []float64
}

// NewBlock returns a block with no rows yet, and room for some.
func NewBlock(rows, entries int) Block {
	return Block{streamed[int32](rows + 1)[:1], streamed[int32](entries)[:0], streamed[float64](entries)[:0]}
}

// streamed returns zeros that every iteration will read through, in huge pages if they are many.
func streamed[T int32 | float64](n int) []T {
	const hugePage = 2 << 20
	s := make([]T, n)
	if n*raw.Size[T]() >= hugePage {
		_ = syscall.Madvise(raw.Cast[byte](s), syscall.MADV_HUGEPAGE) // only a hint
	}
	return s
}

// Add puts an entry in the row that EndRow will close.
func (b *Block) Add(column int, value float64) {
	b.Columns, b.Values = append(b.Columns, int32(column)), append(b.Values, value)
}

// EndRow closes a row.
func (b *Block) EndRow() { b.Starts = append(b.Starts, int32(len(b.Columns))) }

// Rows returns the number of rows.
func (b *Block) Rows() int { return len(b.Starts) - 1 }

// Row returns a row's entries.
func (b *Block) Row(i int) ([]int32, []float64) {
	lo, hi := b.Starts[i], b.Starts[i+1]
	return b.Columns[lo:hi], b.Values[lo:hi]
}

func ints(s []int32) *C.int32_t     { return (*C.int32_t)(unsafe.SliceData(s)) }
func doubles(s []float64) *C.double { return (*C.double)(unsafe.SliceData(s)) }

// Multiply sets rows lo to hi-1 of y to those of b·x, and returns their share of y·w.
func (b *Block) Multiply(y, x, w []float64, lo, hi int) float64 {
	return float64(C.trine_csr_multiply(C.int64_t(hi-lo), ints(b.Starts[lo:hi+1]), ints(b.Columns), doubles(b.Values), doubles(y[lo:hi]), doubles(x), doubles(w[lo:hi])))
}

// Descend takes alpha·q from r, and returns r·r and r·(scale r). A nil scale is all ones.
func Descend(r, q, scale []float64, alpha float64) (rr, rz float64) {
	d := C.trine_csr_descend(C.int64_t(len(r)), doubles(r), doubles(q[:len(r)]), doubles(scale), C.double(alpha))
	return float64(d.rr), float64(d.rz)
}

// Turn adds alpha·p to x, and then sets p to scale z + beta·p. A nil scale is all ones.
func Turn(x, p, z, scale []float64, alpha, beta float64) {
	C.trine_csr_turn(C.int64_t(len(x)), doubles(x), doubles(p[:len(x)]), doubles(z[:len(x)]), doubles(scale), C.double(alpha), C.double(beta))
}

// Forward is [Descend] with the factors in place of a scale. It leaves in q what
// Backward needs.
func (f *Cholesky) Forward(r, q []float64, alpha float64) (rr, rz float64) {
	b, n := &f.lower, len(f.scale)
	d := C.trine_csr_forward(C.int64_t(n), ints(b.Starts), ints(b.Columns), doubles(b.Values), doubles(f.scale), doubles(r[:n]), doubles(q[:n]), C.double(alpha))
	return float64(d.rr), float64(d.rz)
}

// Backward is the [Turn] that follows Forward. It overwrites q.
func (f *Cholesky) Backward(x, p, q []float64, alpha, beta float64) {
	b, n := &f.lower, len(f.scale)
	C.trine_csr_backward(C.int64_t(n), ints(b.Starts), ints(b.Columns), doubles(b.Values), doubles(f.scale),
		doubles(x[:n]), doubles(p[:n]), doubles(q[:n]), C.double(alpha), C.double(beta))
}
