package lapack

import (
	"math"
	"slices"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// This file bounds the errors of solutions by QR. That gives the exact solution for a matrix and
// right-hand sides in which each column has changed by a few roundings of its length.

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
