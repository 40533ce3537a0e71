package lapack

import (
	"math"
	"slices"
	"sort"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// This file finds dependent columns from R, the upper triangle of a factored matrix.

// columnNorms returns the 1-norm and 2-norm of each column of a region, from a row on. All
// ranks get them. Collective.
func (o *operation[T]) columnNorms(a *runtime.Array[T], r region, from int) (sums, lengths []float64) {
	sums = o.columnSums(a, r, from)
	lengths = make([]float64, len(sums))
	skipped, _ := slices.BinarySearch(heldRows(a), from)
	unit := func(k int) float64 { return min(max(sums[k], 0x1p-1022), 0x1p1022) }
	for c := range heldColumns(a, r) {
		scale := 1 / unit(c.index)
		for _, x := range c.elements[skipped:] {
			z := toComplex(x)
			re, im := real(z)*scale, imag(z)*scale
			lengths[c.index] += re*re + im*im
		}
	}
	allreduce(o, lengths, mpi.Sum)
	for k, square := range lengths {
		lengths[k] = math.Sqrt(square) * unit(k)
	}
	return sums, lengths
}

// firstDependent returns the first column that is, to within rounding, a combination of
// those before it, or -1. The diagonal alone cannot tell: what is left of the difference
// of two long columns is their rounding error, which is large beside that difference's length. Collective.
func (o *operation[T]) firstDependent(a *runtime.Array[T], lengths []float64) int {
	rows, _ := size(a)
	// Rounding counts only in the directions that the earlier columns leave. In a sum of like
	// terms it grows with their number; the cap keeps very tall float32 problems solvable.
	noise := func(k int) float64 {
		left := float64(rows - k)
		return 4*roundoff[T]()*(1+math.Sqrt(left)) + min(left/4*roundoff[T](), 0x1p-7)
	}
	first, usable := -1, 0
	for k, x := range o.diagonalOf(a) {
		if abs(x) <= noise(k)*lengths[k] {
			first = k
			break
		}
		if usable == k && abs(x) >= smallestNormal[T]() { // or else dividing by it overflows
			usable++
		}
	}
	dependent := func(k int) bool { return !(o.leastSingularValue(a, lengths[:k+1]) > noise(k)) }
	if usable > 1 && dependent(usable-1) {
		return sort.Search(usable-1, dependent)
	}
	return first
}

// leastSingularValue estimates, from above, the least singular value of R's first columns when
// each is divided by its length. It is one step of inverse iteration, which is plenty
// when that value is only rounding. Overflow gives 0 or NaN. Collective.
func (o *operation[T]) leastSingularValue(a *runtime.Array[T], lengths []float64) float64 {
	n := len(lengths)
	x, values := o.zeros(n), make([]T, n)
	solve := func(how letters) {
		setAll(x, values)
		o.call("trsm", how, integer(n), integer(1), slice(T(1)), o.in(a), o.inOut(x))
		values = o.gatherAll(x)
	}
	// R itself is not scaled, so this keeps the vectors in range.
	middle := math.Sqrt(min(slices.Min(lengths), 1)) * math.Sqrt(max(slices.Max(lengths), 1))
	for k, u := range probe(n) {
		values[k] = fromReal[T](u * (lengths[k] / middle))
	}
	solve("LUCN")
	var before, after float64
	for _, y := range values {
		before = math.Hypot(before, abs(y))
	}
	for k, y := range values {
		values[k] = y / fromReal[T](before) * fromReal[T](middle)
	}
	solve("LUNN")
	for k, y := range values {
		after = math.Hypot(after, abs(y)*(lengths[k]/middle))
	}
	return 1 / after
}
