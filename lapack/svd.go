package lapack

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/lapack/internal/scalapack"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

const svdOptions = placement | inPlace | illConditioned | rankCount

// SingularValues returns those of a matrix, in descending order. It takes [InPlace]
// and [NumericalRank].
//
// Values that would be lost beside much larger rows or columns are found from an inverse. If
// that fails, the error is an [*IllConditionedError], unless [AcceptIllConditioned] is given.
//
// Collective; all ranks get the result.
func SingularValues[T Float](a *runtime.Array[T], options ...Option) ([]float64, error) {
	o := begin[T]("SingularValues", svdOptions, options).on("a", a)
	return compute(o, func() []float64 {
		_, values, _ := o.svd(a, valuesOnly)
		return values
	})
}

// SVD returns the thin decomposition a = u·diag(values)·vh. There are as many values,
// in descending order, as a has rows or columns, whichever is fewer; the columns of u
// and the rows of vh are orthonormal. Options and errors are those of [SingularValues].
//
// Collective; all ranks get the values.
func SVD[T Float](a *runtime.Array[T], options ...Option) (u *runtime.Array[T], values []float64, vh *runtime.Array[T], err error) {
	o := begin[T]("SVD", svdOptions, options).on("a", a)
	err = o.run(func() {
		u, values, vh = o.svd(a, withVectors)
		o.keep(u)
		o.keep(vh)
	})
	return u, values, vh, err
}

func (o *operation[T]) svd(a *runtime.Array[T], wanted bool) (u *runtime.Array[T], values []float64, vh *runtime.Array[T]) {
	o.placeSVD(a)
	rows, columns := size(a)
	k := min(rows, columns)
	scales := sync.OnceValues(func() (ofColumns, ofRows rowScale) { return o.lineScales(a) })
	scale := func() rowScale {
		ofColumns, ofRows := scales()
		return rowScale{min(ofColumns.least, ofRows.least), min(ofColumns.small, ofRows.small), ofColumns.split || ofRows.split}
	}
	working := o.workingCopy(a)
	if working == a {
		scale() // before InPlace overwrites the matrix
	}
	d := o.decompose(working, wanted)
	if k > 0 && lostHalfDigits[T](d.estimates[k-1]) && o.canImprove(d.estimates[0].uncertainty, scale()) {
		ofColumns, ofRows := scales()
		byRows := rows < columns || rows == columns && ofRows.least < ofColumns.least
		o.improveSmallest(a, byRows, &d)
	}
	o.requireAccurate(d.estimates, "singular values", scale, func() *runtime.Array[T] { return a })
	if o.rank != nil {
		*o.rank = numericalRank(d.estimates, max(rows, columns))
	}
	return d.u, valuesOf(d.estimates), d.vh
}

// placeSVD chooses the operation's grid.
func (o *operation[T]) placeSVD(a *runtime.Array[T]) {
	rows, _ := requireMatrix(a)
	o.placeFactors(forSpectrum, a)
	if rows == 1 {
		// In a matrix of one row, p?nrm2 gives the norm of one element only to its owner,
		// and the ranks then disagree on a reflector, and hang.
		o.grid.procs, o.grid.ranks = [2]int{1, 1}, o.grid.ranks[:1]
	}
}

// A decomposition has nil vectors unless they are wanted.
type decomposition[T Float] struct {
	u, vh     *runtime.Array[T]
	estimates []estimate
}

// decompose overwrites a working copy.
func (o *operation[T]) decompose(a *runtime.Array[T], wanted bool) decomposition[T] {
	rows, columns := size(a)
	restore, k, task := o.normalise(a), min(rows, columns), letters("NN")
	values, u, vh := make([]float64, k), o.zeros(1, 1), o.zeros(1, 1)
	work, w := o.elements(a), productCheck[T]{}
	if wanted {
		task, u, vh, w = "VV", o.zeros(rows, k), o.zeros(k, columns), o.newProductCheck(a)
		work.Least = k * (blocksIn(rows, len(o.grid.ranks)) + blocksIn(columns, len(o.grid.ranks)))
	}
	status := o.call("gesvd", task, integer(rows), integer(columns), o.inOut(a), scalapack.Reals(values...), o.inOut(u), o.inOut(vh),
		work, scalapack.IfComplex(scalapack.Reals(make([]float64, 4*max(rows, columns)+8)...)), info)
	o.broadcast(values)
	if wanted && status == k+1 {
		// The ranks' values differ: one that holds no part of a vector uses another algorithm.
		status = 0
	}
	descending := slices.IsSortedFunc(values, func(a, b float64) int { return cmp.Compare(b, a) })
	collective.Require(status == 0 && descending && (!wanted || w.acceptsProduct(u, values, "N", vh)), "the singular values or their vectors %w", ErrNotConverged)
	restore(values)
	if !wanted {
		u, vh = nil, nil
	}
	return decomposition[T]{u, vh, estimatesOf(values, 2*roundoff[T]()*largestOf(values))}
}

// normalise scales a finite matrix, by a power of two, so that squares of its elements
// are far from overflow and underflow. It returns what undoes that for its spectrum.
func (o *operation[T]) normalise(a *runtime.Array[T]) (restore func(values []float64)) {
	_, exponent := math.Frexp(requireFinite(a, badMatrix))
	if max(exponent, -exponent) < 16 {
		return func([]float64) {}
	}
	collective.Check(global.Map(a, a, func(x T) T { return fromComplex[T](ldexp(toComplex(x), -exponent)) }))
	return func(values []float64) {
		for i, x := range values {
			values[i] = math.Ldexp(x, exponent)
			collective.Require(isFinite(values[i]), "the matrix needs scaling: a result is %w", ErrNotFinite)
		}
	}
}
