package lapack

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// This file finds dependent columns from R, the upper triangle of a factored matrix, and bounds
// the errors of solutions by QR.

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
	before := floats.Norm(magnitudesOf(values), 2)
	for k, y := range values {
		values[k] = y / fromReal[T](before) * fromReal[T](middle)
	}
	solve("LUNN")
	return 1 / floats.Norm(mapped(values, func(k int, y T) float64 { return abs(y) * (lengths[k] / middle) }), 2)
}

// QR gives the exact solution for a matrix and right-hand sides in which each column has changed
// by a few roundings of its length.

// A sensitivity says how much such changes are magnified. Lengths are in units of the longest column's.
type sensitivity struct {
	toRightSides float64 // ‖R⁻¹‖
	toResidual   float64 // ‖(RᴴR)⁻¹·diag(lengths)‖
	ofLeastNorm  float64 // ‖diag(lengths)·R⁻¹‖
}

// sensitivities estimates them once. Collective.
func (f *QR[T]) sensitivities(o *operation[T]) sensitivity {
	if f.sensitivity == nil {
		n, longest := len(f.lengths), largestOf(f.lengths)
		root := slices.Repeat([]float64{math.Sqrt(longest)}, n)
		inverse := f.inverseOfR(o).weighted(root, root)
		lengths := mapped(f.lengths, func(_ int, x float64) float64 { return x / longest })
		gram := operator(func(_ letters, pair []complex128) []complex128 { return inverse("N", inverse("C", pair)) })
		f.sensitivity = &sensitivity{
			toRightSides: inverse.infinityNorm(n),
			toResidual:   gram.weighted(ones(n), lengths).infinityNorm(n),
			ofLeastNorm:  inverse.weighted(lengths, ones(n)).oneNorm(n),
		}
	}
	return *f.sensitivity
}

// checkLeastNorm needs no solution, as all have the same bound. Collective.
func (f *QR[T]) checkLeastNorm(o *operation[T]) {
	if o.needsBound() {
		o.reportBound(2*roundoff[T]()*f.sensitivities(o).ofLeastNorm, singularMatrix)
	}
}

// checkFit takes x as [QR.substitute] leaves it. Collective.
func (f *QR[T]) checkFit(o *operation[T], x *runtime.Array[T]) {
	if !o.needsBound() {
		return
	}
	n, longest, s := len(f.lengths), largestOf(f.lengths), f.sensitivities(o)
	_, residuals := o.columnNorms(x, everything, n)
	largest, terms := make([]float64, len(residuals)), make([]float64, len(residuals))
	rows := heldRows(x)
	held, _ := slices.BinarySearch(rows, n)
	for c := range heldColumns(x, everything) {
		for local, value := range c.elements[:held] {
			largest[c.index] = max(largest[c.index], abs(value))
			terms[c.index] = max(terms[c.index], abs(value)*(f.lengths[rows[local]]/longest))
		}
	}
	allreduce(o, largest, mpi.Max)
	allreduce(o, terms, mpi.Max)
	bound := 0.0
	for k, residual := range residuals {
		// A right-hand side that no column explains rightly gives a solution that is only near zero.
		residual /= longest
		if size := max(largest[k], residual); n > 0 && size > 0 {
			change := 2 * s.toRightSides * ((terms[k] + residual) / size)
			if residual > 0 {
				change += s.toResidual * (residual / size)
			}
			bound = max(bound, roundoff[T]()*change)
		}
	}
	o.reportBound(bound, dependentColumns)
}
