package lapack

import (
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// ScaLAPACK finds each eigenvalue or singular value to within the rounding of the largest.
// If the rows are of like size, the matrix determines its values no better than that. If some
// rows are far larger than others, as with penalty terms, it does determine the values that
// belong to the small rows. ScaLAPACK loses those, so they are recomputed from an inverse.

// An estimate is a computed value, and about how far it may be from the true one.
type estimate struct{ value, uncertainty float64 }

func estimatesOf(values []float64, uncertainty float64) []estimate {
	return mapped(values, func(_ int, x float64) estimate { return estimate{x, uncertainty} })
}

func valuesOf(estimates []estimate) []float64 {
	return mapped(estimates, func(_ int, e estimate) float64 { return e.value })
}

// separatedFrom reports whether the two values' vectors cannot have been mixed up.
func (e estimate) separatedFrom(other estimate) bool {
	return math.Abs(e.value-other.value) > 16*max(e.uncertainty, other.uncertainty)
}

// lostHalfDigits reports whether a value has lost half of its digits.
func lostHalfDigits[T Float](e estimate) bool {
	return !(e.uncertainty <= math.Sqrt(roundoff[T]())*math.Abs(e.value))
}

// rowScale describes the sizes of those rows that are not zero.
type rowScale struct {
	least float64
	small float64 // leaving out the least twentieth, such as a graph's outliers
	split bool    // at least a quarter lie below a wide gap in sizes, as beside penalty terms
}

func rowScaleOf[T Float](sizes []float64) rowScale {
	sizes = slices.DeleteFunc(slices.Sorted(slices.Values(sizes)), func(x float64) bool { return x == 0 })
	if len(sizes) == 0 {
		return rowScale{}
	}
	scale := rowScale{least: sizes[0], small: sizes[len(sizes)/20]}
	for i := max(len(sizes)/4, 1); i < len(sizes); i++ {
		scale.split = scale.split || sizes[i-1] < sizes[i]*math.Sqrt(roundoff[T]())
	}
	return scale
}

// quarterDigits is the relative error that leaves a quarter of T's digits.
func quarterDigits[T Float]() float64 { return math.Sqrt(math.Sqrt(roundoff[T]())) }

// canImprove reports whether an inverse could give much less than an uncertainty.
func (o *operation[T]) canImprove(uncertainty float64, rows rowScale) bool {
	return !o.Has(inPlace) && uncertainty*quarterDigits[T]() > roundoff[T]()*rows.least
}

// requireAccurate refuses a value that has no correct digit, unless it is numerically zero.
// That is so if it is negligible even beside the small rows; or if the sizes of the rows have no
// wide gap and the matrix is singular however it is scaled, as is a smooth field of low rank.
func (o *operation[T]) requireAccurate(estimates []estimate, what string, rows func() rowScale, matrix func() *runtime.Array[T]) {
	if o.Has(illConditioned) {
		return
	}
	k := slices.IndexFunc(estimates, func(e estimate) bool {
		return e.uncertainty > noDigit*math.Abs(e.value) && e.uncertainty > quarterDigits[T]()*rows().small
	})
	if k < 0 || !rows().split && !o.Has(inPlace) && !o.onlyBadlyScaled(matrix()) {
		return
	}
	remedy := "remove penalty terms together with their rows and columns, or choose units that make the sizes alike"
	if o.Has(inPlace) {
		remedy = "leave out InPlace, or " + remedy
	}
	e := estimates[k]
	o.requireDigit(e.uncertainty/math.Abs(e.value), diagnosis(fmt.Sprintf("the largest %s leave an uncertainty of %.2g in the smallest, "+
		"while some rows or columns are only of size %.2g; %s", what, e.uncertainty, rows().small, remedy)))
}

// onlyBadlyScaled reports whether scaling leaves a matrix far from losing rank.
func (o *operation[T]) onlyBadlyScaled(a *runtime.Array[T]) bool {
	condition := math.Inf(1)
	rows, columns := size(a)
	if rows < columns {
		a = o.adjointOf(a)
	} else {
		a = o.copyOf(a)
	}
	if rows == columns {
		if f := o.scaledQR(a, o.sumMatrix(a, nil)); f.deficient == nil {
			condition = f.system.scaledCondition(o)
		}
	} else if f := o.qr(a, "column"); f.deficient == nil {
		condition = f.sensitivities(o).ofLeastNorm
	}
	return condition*roundoff[T]() < quarterDigits[T]()
}

// copyColumns copies the columns lo to hi-1 to those from at on.
func (o *operation[T]) copyColumns(to *runtime.Array[T], at int, from *runtime.Array[T], lo, hi int) {
	collective.Check(global.Copy(columnSpan(to, at, at+hi-lo), columnSpan(from, lo, hi)))
}

// orthonormalise corrects nearly orthonormal columns from different decompositions, by
// Cholesky's factor of their Gram matrix. The metric may be nil.
func (o *operation[T]) orthonormalise(v, metric *runtime.Array[T]) {
	rows, columns := size(v)
	weighted, gram := v, o.zeros(columns, columns)
	if metric != nil {
		weighted = o.zeros(rows, columns)
		o.multiply("N", "N", weighted, 1, metric, v, 0)
	}
	o.multiply("C", "N", gram, 1, v, weighted, 0)
	status := o.call("potrf", letters("L"), integer(columns), o.inOut(gram), info)
	collective.Require(status == 0, "the vectors of the smallest values %w", ErrNotConverged)
	o.trsm("RLCN", gram, v)
}
