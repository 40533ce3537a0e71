package csr

import (
	"math"
	"slices"
)

// A Cholesky is an incomplete factor L with no fill. Each row is kept divided by its
// diagonal element, so that substitution need not wait for a division in each row.
type Cholesky struct {
	lower Block     // without the diagonal
	scale []float64 // the reciprocals of L's diagonal
	Shift float64   // the fraction by which the diagonal had to be raised
}

const (
	firstShift = 1e-3
	// No positive definite matrix needs a shift beyond the length of its longest row.
	lastShift = 1 << 32
	// A pivot that has lost this much of its diagonal element is rounding error.
	leastPivot = 1e-12
)

// Factor returns the factor of the lower triangle of b, whose columns ascend and whose
// positive diagonal is given, or nil if no shift helps.
func Factor(b *Block, diagonal []float64) *Cholesky {
	n := b.Rows()
	f := &Cholesky{lower: NewBlock(n, len(b.Values)/2), scale: allocate[float64](n)}
	denseRow := make([]float64, n)
	for ; f.Shift < lastShift; f.Shift = max(2*f.Shift, firstShift) {
		if f.tryFactor(b, diagonal, denseRow) {
			return f
		}
	}
	return nil
}

// tryFactor reports whether the current shift avoids a breakdown. It scatters the current row
// into denseRow, which is otherwise zero.
func (f *Cholesky) tryFactor(b *Block, diagonal, denseRow []float64) bool {
	l := &f.lower
	l.Starts, l.Columns, l.Values = l.Starts[:1], l.Columns[:0], l.Values[:0]
	for i, d := range diagonal {
		columns, values := b.Row(i)
		pivot := d * (1 + f.Shift)
		for k, j := range columns {
			if int(j) >= i {
				break
			}
			x := values[k]*f.scale[j] - l.dot(int(j), columns[:k], denseRow)
			l.Add(int(j), x)
			denseRow[j], pivot = x, pivot-x*x
		}
		l.EndRow()
		f.scale[i] = 1 / math.Sqrt(pivot)
		columns, values = l.Row(i)
		for k, j := range columns {
			values[k], denseRow[j] = values[k]*f.scale[i], 0
		}
		if !(pivot > leastPivot*d) {
			return false
		}
	}
	return true
}

// dot multiplies row i by a vector that is zero outside some columns.
func (b *Block) dot(i int, support []int32, x []float64) (sum float64) {
	columns, values := b.Row(i)
	if len(columns) <= 16*len(support) {
		for k, j := range columns {
			sum += values[k] * x[j]
		}
		return sum
	}
	// Walking a dense row for each of its neighbours would take quadratic time.
	for _, j := range support {
		if k, found := slices.BinarySearch(columns, j); found {
			sum += values[k] * x[j]
		}
	}
	return sum
}

// Solve sets z to (L·Lᵀ)⁻¹·r. They must not overlap.
func (f *Cholesky) Solve(z, r []float64) {
	for i, s := range f.scale {
		columns, values := f.lower.Row(i)
		y := r[i] * s
		for k, j := range columns {
			y -= values[k] * z[j]
		}
		z[i] = y
	}
	for i, s := range slices.Backward(f.scale) {
		columns, values := f.lower.Row(i)
		w := z[i]
		for k, j := range columns {
			z[j] -= values[k] * w
		}
		z[i] = w * s
	}
}
