// Package csr holds one rank's sparse rows, and the fused loops of conjugate gradients.
// Nothing here is collective.
package csr

import (
	"math"
	"syscall"

	"github.com/trine-hpc/trine/internal/base/raw"
)

// A Block is compressed sparse rows.
type Block struct {
	Starts  []int32 // of each row, and then the end
	Columns []int32 // nil once narrowed
	Values  []float64
	offsets []int16 // of the columns from the diagonal, once narrowed
}

// NewBlock returns a block with no rows yet, and room for some.
func NewBlock(rows, entries int) Block {
	return Block{Starts: allocate[int32](rows + 1)[:1], Columns: allocate[int32](entries)[:0], Values: allocate[float64](entries)[:0]}
}

// allocate returns zeros, in huge pages if they are many, since every iteration reads them all.
func allocate[T int16 | int32 | float64](n int) []T {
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
	if b.offsets == nil {
		return b.Columns[lo:hi], b.Values[lo:hi]
	}
	columns := make([]int32, hi-lo)
	for k, offset := range b.offsets[lo:hi] {
		columns[k] = int32(i) + int32(offset)
	}
	return columns, b.Values[lo:hi]
}

// Diagonal returns the entry of row i in column i, or zero.
func (b *Block) Diagonal(i int) float64 {
	for k := b.Starts[i]; k < b.Starts[i+1]; k++ {
		if b.offsets != nil && b.offsets[k] == 0 || b.offsets == nil && int(b.Columns[k]) == i {
			return b.Values[k]
		}
	}
	return 0
}

// Narrow replaces the columns of a finished block by 16-bit offsets from the diagonal, if all fit.
// That speeds up the product, which is limited by memory bandwidth.
func (b *Block) Narrow() {
	offsets := allocate[int16](len(b.Columns))
	for i := range b.Rows() {
		for k := b.Starts[i]; k < b.Starts[i+1]; k++ {
			offset := int(b.Columns[k]) - i
			if offsets[k] = int16(offset); int(offsets[k]) != offset {
				return
			}
		}
	}
	b.Columns, b.offsets = nil, offsets
}

// Magnitudes sets y to |b||x|.
func (b *Block) Magnitudes(y, x []float64) {
	for i := range y {
		lo, hi := b.Starts[i], b.Starts[i+1]
		values, sum := b.Values[lo:hi], 0.0
		if b.offsets != nil {
			for k, offset := range b.offsets[lo:hi] {
				sum += math.Abs(values[k] * x[i+int(offset)])
			}
		} else {
			for k, j := range b.Columns[lo:hi] {
				sum += math.Abs(values[k] * x[j])
			}
		}
		y[i] = sum
	}
}
