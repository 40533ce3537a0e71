package lapack

import (
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// This file finds the least singular values from the inverse of R, in a = Q·R. That is
// accurate however the columns of a are scaled.

// lineScales measures the columns and the rows of a matrix. Collective.
func (o *operation[T]) lineScales(a *runtime.Array[T]) (ofColumns, ofRows rowScale) {
	a = o.readable(a)
	height, width := size(a)
	rows, k := heldRows(a), min(height, width)
	var columns []int
	rowSums, columnSums := make([]float64, len(rows)), []float64(nil)
	for c := range heldColumns(a, everything) {
		columns, columnSums = append(columns, c.index), append(columnSums, magnitude(c.elements))
		addMagnitudes(rowSums, c.elements, 1)
	}
	return rowScaleOf[T](o.largestSums(width, columns, columnSums, k)), rowScaleOf[T](o.largestSums(height, rows, rowSums, k))
}

// largestSums adds up the ranks' terms, which are at ascending indices below n, and returns
// the k largest sums: with k singular values, lesser rows account for none. It works in
// batches, as n may be the length of a very tall matrix. Collective.
func (o *operation[T]) largestSums(n int, indices []int, terms []float64, k int) (largest []float64) {
	const batch = 1 << 16
	for first := 0; first < n; first += batch {
		sums := make([]float64, min(batch, n-first))
		for len(indices) > 0 && indices[0] < first+batch {
			sums[indices[0]-first] = terms[0]
			indices, terms = indices[1:], terms[1:]
		}
		allreduce(o, sums, mpi.Sum)
		largest = append(largest, sums...)
		slices.Sort(largest)
		largest = largest[max(len(largest)-k, 0):]
	}
	return largest
}

// improveSmallest improves the least values of d, and their vectors, as far as it can. With
// byRows it factors the adjoint. Collective.
func (o *operation[T]) improveSmallest(a *runtime.Array[T], byRows bool, d *decomposition[T]) {
	if byRows {
		a = o.adjointOf(a)
	} else {
		a = o.copyOf(a)
	}
	rows, k := size(a)
	f := o.qr(a, "column")
	if f.deficient != nil {
		return
	}
	inverse := o.identity(k)
	o.trsm("LUNN", f.r(o), inverse)
	if !isFinite(largestOf(o.sumMatrix(inverse, nil).columnSums)) {
		return
	}
	u, condition := roundoff[T](), f.sensitivities(o).ofLeastNorm
	ofInverse := o.decompose(inverse, d.u != nil)
	var found []estimate // ascending
	for _, e := range ofInverse.estimates {
		improved := estimate{1 / e.value, (e.uncertainty/e.value + 2*u*condition) / e.value}
		if !(improved.uncertainty < min(d.estimates[0].uncertainty, noDigit*improved.value)) {
			break
		}
		found = append(found, improved)
	}
	count := len(found)
	for count > 0 && count < k && !d.estimates[k-count-1].separatedFrom(found[count-1]) {
		count--
	}
	for i, e := range found[:count] {
		d.estimates[k-1-i] = e
	}
	if count == 0 || d.u == nil {
		return
	}
	// If R⁻¹ = P·S·Wᴴ, then a = (Q·W)·S⁻¹·Pᴴ.
	left, right := o.zeros(rows, k), ofInverse.u
	collective.Check(global.Copy(rowSpan(left, 0, k), o.adjointOf(ofInverse.vh)))
	f.applyQ(o, "N", left)
	if byRows {
		left, right = right, left
	}
	v := o.adjointOf(d.vh)
	for _, side := range [][2]*runtime.Array[T]{{d.u, left}, {v, right}} {
		collective.Check(global.Copy(columnSpan(side[0], k-count, k), reversedColumns(side[1], count)))
		o.orthonormalise(side[0], nil)
	}
	d.vh = o.adjointOf(v)
}

// numericalRank counts the values above their rounding, by the rule of NumPy's matrix_rank.
func numericalRank(estimates []estimate, longerAxis int) (rank int) {
	for _, e := range estimates {
		if e.value > e.uncertainty*float64(longerAxis) {
			rank++
		}
	}
	return rank
}
