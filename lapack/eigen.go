package lapack

import (
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/lapack/internal/scalapack"
	"github.com/trine-hpc/trine/runtime"
)

const eigenOptions = placement | triangle | inPlace | metric | metricCondition | subset | illConditioned

// Whether a decomposition's vectors are wanted.
const (
	valuesOnly  = false
	withVectors = true
)

// Eigenvalues returns those of a symmetric or Hermitian matrix, in ascending order. It
// takes [Metric], [MetricCondition], [IndexRange] or [ValueRange], [InPlace], and [Lower] or
// [Upper] if only one triangle is stored. Other matrices give [ErrNotSymmetric].
//
// Eigenvalues that would be lost beside much larger rows, such as penalty terms, are found
// by shifting and inverting. If that fails, or the metric is singular to working precision,
// the error is an [*IllConditionedError], unless [AcceptIllConditioned] is given.
//
// Collective; all ranks get the result.
func Eigenvalues[T Float](a *runtime.Array[T], options ...Option) ([]float64, error) {
	o := begin[T]("Eigenvalues", eigenOptions, options).on("a", a)
	return compute(o, func() []float64 {
		values, _ := o.eigen(a, valuesOnly)
		return values
	})
}

// Eigen is [Eigenvalues], and also returns a matrix with an orthonormal eigenvector for
// each as its columns.
//
// Collective; all ranks get the values.
func Eigen[T Float](a *runtime.Array[T], options ...Option) (values []float64, vectors *runtime.Array[T], err error) {
	o := begin[T]("Eigen", eigenOptions, options).on("a", a)
	err = o.run(func() {
		values, vectors = o.eigen(a, withVectors)
		o.keep(vectors)
	})
	return values, vectors, err
}

func (o *operation[T]) eigen(a *runtime.Array[T], wanted bool) (values []float64, vectors *runtime.Array[T]) {
	n := requireSquare(a)
	lo, hi := 0, n
	if o.interval != nil {
		collective.Require(o.interval[0] <= o.interval[1], "the interval is from %v to %v; it must not descend", o.interval[0], o.interval[1])
	} else if o.Has(subset) {
		lo, hi = o.indices[0], o.indices[1]
		collective.Require(0 <= lo && lo <= hi && hi <= n, "IndexRange(%d, %d) is not a range of the %d eigenvalues, which count from 0", lo, hi, n)
	}
	o.placeFactors(forSpectrum, a)
	c, s := o.symmetric(a)
	var factors *Cholesky[T]
	units := ones(n)
	if o.Has(metric) {
		factors, units = o.factorMetric(a)
	}
	rows := o.symmetricRowScale(c, units)
	if factors != nil {
		factors.standardise(o, c)
		s = o.sumMatrix(c, nil)
	}
	values, vectors = o.spectrum(c, lo, hi, wanted)
	if wanted && factors != nil {
		factors.restoreVectors(o, vectors)
	}
	noise := 2 * roundoff[T]() * largestOf(s.columnSums)
	pairs := eigenpairs[T]{lo, estimatesOf(values, noise), vectors}
	needed := func(e estimate) bool { return o.mayBeKept(e) && lostHalfDigits[T](e) }
	original := sync.OnceValue(func() pencil[T] { return o.pencilOf(a) })
	if slices.ContainsFunc(pairs.estimates, needed) && o.canImprove(noise, rows) {
		inner(c).Recycle()
		o.improveEigenpairs(original(), pairs, needed, rows)
		values = valuesOf(pairs.estimates)
	}
	kept := slices.DeleteFunc(pairs.estimates, func(e estimate) bool { return !o.mayBeKept(e) })
	o.requireAccurate(kept, "eigenvalues", func() rowScale { return rows }, func() *runtime.Array[T] { return original().a })
	if o.interval == nil {
		return values, vectors
	}
	lo, hi = sort.SearchFloat64s(values, o.interval[0]), sort.SearchFloat64s(values, o.interval[1])
	if wanted && hi-lo < n {
		vectors = o.columnsOf(vectors, lo, hi)
	}
	return values[lo:hi:hi], vectors
}

// mayBeKept reports whether the true eigenvalue could be in any ValueRange.
func (o *operation[T]) mayBeKept(e estimate) bool {
	margin := e.uncertainty / noDigit
	return o.interval == nil || e.value+margin >= o.interval[0] && e.value-margin < o.interval[1]
}

// spectrum returns the eigenvalues lo to hi-1 of a working copy, and their vectors or nil.
func (o *operation[T]) spectrum(a *runtime.Array[T], lo, hi int, wanted bool) (values []float64, vectors *runtime.Array[T]) {
	n, restore := a.Shape()[0], o.normalise(a)
	// Inverse iteration keeps the vectors of a cluster on one rank, so it suits only a few.
	if !wanted || (hi-lo)*4*len(o.grid.ranks) <= n {
		values, vectors = o.bisect(a, lo, hi, wanted)
	} else {
		values, vectors = o.divideAndConquer(a)
		if hi-lo < n {
			values, vectors = values[lo:hi], o.columnsOf(vectors, lo, hi)
		}
	}
	restore(values)
	if !wanted {
		vectors = nil
	}
	return slices.Clip(values), vectors
}

// pencilOf returns fresh copies of the user's matrix and metric.
func (o *operation[T]) pencilOf(a *runtime.Array[T]) (p pencil[T]) {
	p.a, _ = o.symmetric(a)
	if o.Has(metric) {
		p.b, _ = o.symmetric(o.metricFor(a))
	} else {
		p.b = o.identity(a.Shape()[0])
	}
	return p
}

func (o *operation[T]) metricFor(a *runtime.Array[T]) *runtime.Array[T] {
	b, ok := o.metric.(*dist.Array[T])
	collective.Require(ok && slices.Equal(b.Layout().Shape(), a.Shape()), "the metric is %v, but the matrix is %s; they need the same type and shape", o.metric, shapeOf(a))
	return (*runtime.Array[T])(b)
}

// factorMetric also returns the scaling that would make the metric's diagonal 1.
func (o *operation[T]) factorMetric(a *runtime.Array[T]) (f *Cholesky[T], units []float64) {
	given := o.metricFor(a)
	if err := collective.Attempt(func() {
		b, s := o.symmetric(given)
		units = reciprocals(o.diagonalRoots(b))
		f = o.choleskyIn(b, s)
	}); err != nil {
		collective.Check(fmt.Errorf("the metric: %w", err))
	}
	f.system.requireNonsingular(o, "N", singularMetric)
	if o.condition != nil {
		*o.condition = f.cond(o)
	}
	return f, units
}

// symmetricRowScale measures a with its rows and columns multiplied by the units. In a matrix
// that could be definite the diagonal tells most, as larger neighbours swell a row's sum.
func (o *operation[T]) symmetricRowScale(a *runtime.Array[T], units []float64) rowScale {
	roots := o.diagonalRoots(a)
	zeroDiagonal := largestOf(roots) == 0
	for i, sum := range o.absProduct(a, everything, "N", reciprocals(roots)) {
		if zeroDiagonal || sum > 2*float64(len(roots))*roots[i] {
			return rowScaleOf[T](mapped(o.absProduct(a, everything, "N", units), func(i int, x float64) float64 { return x * units[i] }))
		}
	}
	return rowScaleOf[T](mapped(roots, func(i int, x float64) float64 { return x * units[i] * x * units[i] }))
}

// standardise turns a into L⁻¹·a·L⁻ᴴ.
func (f *Cholesky[T]) standardise(o *operation[T], a *runtime.Array[T]) {
	if f.system.needed {
		rescale(a, f.system.rows, f.system.rows)
	}
	o.call("sygst", integer(1), letters("L"), f.order, o.inOut(a), o.in(f.packed), scalapack.Reals(1), info)
	o.mirror(a, "L")
	requireFinite(a, "the metric is nearly singular, and the eigenvalues are")
}

// restoreVectors turns those of a standardised matrix into those of the generalised problem.
func (f *Cholesky[T]) restoreVectors(o *operation[T], vectors *runtime.Array[T]) {
	o.trsm("LLCN", f.packed, vectors)
	if f.system.needed {
		rescale(vectors, f.system.rows, nil)
	}
	requireFinite(vectors, "the metric is nearly singular, and the eigenvectors are")
}

// divideAndConquer finds all eigenvalues and vectors.
func (o *operation[T]) divideAndConquer(a *runtime.Array[T]) ([]float64, *runtime.Array[T]) {
	n, w := a.Shape()[0], o.newProductCheck(a)
	values, vectors, parts := make([]float64, n), o.zeros(n, n), 2
	if isComplex[T]() {
		parts = 0
	}
	status := o.call("syevd", letters("VL"), integer(n), o.inOut(a), scalapack.Reals(values...), o.inOut(vectors),
		o.work(scalapack.Elements, a, parts), o.work(scalapack.RealParts, a, 3), o.work(scalapack.Integers, a, 0), info)
	o.broadcast(values)
	collective.Require(status == 0 && slices.IsSorted(values) && w.acceptsProduct(vectors, values, "C", vectors), "the eigenvectors %w", ErrNotConverged)
	return values, vectors
}

// bisect finds the eigenvalues lo to hi-1, and their vectors, if wanted. ScaLAPACK's MRRR
// routines would be faster, but a rank that fails in them returns alone, reporting success.
func (o *operation[T]) bisect(a *runtime.Array[T], lo, hi int, wanted bool) (values []float64, vectors *runtime.Array[T]) {
	n, task, ranks := a.Shape()[0], letters("N"), len(o.grid.ranks)
	if lo == hi {
		return nil, o.zeros(n, 0)
	}
	values, vectors = make([]float64, n), o.zeros(1, 1)
	elements, reals := o.elements(a), o.work(scalapack.RealParts, a, 0)
	var w productCheck[T]
	if wanted {
		task, vectors, w = "V", o.zeros(n, n), o.newProductCheck(a)
		reals.Extra += (hi - lo) * n
		if !isComplex[T]() {
			elements.Extra += (hi - lo) * n
		}
	}
	// A tolerance of 0 would leave small eigenvalues too rough for their vectors to be orthogonal.
	tolerance := 2 * smallestNormal[T]()
	status := o.call("syevx", task+"IL", integer(n), o.inOut(a), scalapack.Reals(0), scalapack.Reals(0), integer(lo+1), integer(hi),
		scalapack.Reals(tolerance), integer(0), integer(0), scalapack.Reals(values...), scalapack.Reals(clusterGap), o.inOut(vectors),
		elements, reals, o.work(scalapack.Integers, a, 0),
		slice(make([]int32, n)...), slice(make([]int32, 2*ranks)...), scalapack.Reals(make([]float64, ranks)...), info)
	o.broadcast(values[:hi-lo])
	if wanted {
		vectors = o.columnsOf(vectors, 0, hi-lo)
	}
	collective.Require(status == 0 && (!wanted || w.acceptsPairs(values[:hi-lo], vectors)), "the eigenvalues or their vectors %w", ErrNotConverged)
	return values[:hi-lo], vectors
}

// clusterGap is how close two eigenvalues are, relative to the matrix's norm, if their
// vectors are made orthogonal explicitly. There are few enough to do it for all.
const clusterGap = 2
