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

const eigenOptions = placement | triangle | inPlace | metric | subset | illConditioned

// Eigenvalues returns those of a symmetric or Hermitian matrix, in ascending order. It
// takes [Metric], [IndexRange] or [ValueRange], [InPlace], and [Lower] or [Upper] if only
// one triangle is stored. Other matrices give [ErrNotSymmetric].
//
// Eigenvalues that would be lost beside much larger rows, such as penalty terms, are found
// by shifting and inverting. If that fails, or the metric is singular to working precision,
// the error is an [*IllConditionedError], unless [AcceptIllConditioned] is given.
//
// Collective; all ranks get the result.
func Eigenvalues[T Float](a *runtime.Array[T], options ...Option) ([]float64, error) {
	return get(ask("Eigenvalues", eigenOptions, options, named("a", a)), func(j *job[T]) []float64 {
		values, _ := j.eigen(a, false)
		return values
	})
}

// Eigen is [Eigenvalues], and also returns a matrix with an orthonormal eigenvector for
// each as its columns.
//
// Collective; all ranks get the values.
func Eigen[T Float](a *runtime.Array[T], options ...Option) (values []float64, vectors *runtime.Array[T], err error) {
	err = run(ask("Eigen", eigenOptions, options, named("a", a)), func(j *job[T]) {
		values, vectors = j.eigen(a, true)
		j.keep(vectors)
	})
	return values, vectors, err
}

func (j *job[T]) eigen(a *runtime.Array[T], wanted bool) (values []float64, vectors *runtime.Array[T]) {
	n := requireSquare(a)
	lo, hi := 0, n
	if j.interval != nil {
		require(j.interval[0] <= j.interval[1], "the interval is from %v to %v; it must not descend", j.interval[0], j.interval[1])
	} else if j.has(subset) {
		lo, hi = j.indices[0], j.indices[1]
		require(0 <= lo && lo <= hi && hi <= n, "IndexRange(%d, %d) is not a range of the %d eigenvalues, which count from 0", lo, hi, n)
	}
	j.placeFactors(forSpectrum, a)
	c, s := j.symmetric(a)
	var factors *Cholesky[T]
	units := ones(n)
	if j.has(metric) {
		factors, units = j.factorMetric(a)
	}
	rows := j.symmetricRowScale(c, units)
	if factors != nil {
		factors.standardise(j, c)
		s = j.survey(c, nil)
	}
	values, vectors = j.spectrum(c, lo, hi, wanted)
	if wanted && factors != nil {
		factors.restoreVectors(j, vectors)
	}
	noise := 2 * roundoff[T]() * largestOf(s.sizes)
	pairs := eigenpairs[T]{lo, estimatesOf(values, noise), vectors}
	needed := func(e estimate) bool { return j.mayBeKept(e) && isRough[T](e) }
	original := sync.OnceValue(func() pencil[T] { return j.pencilOf(a) })
	if slices.ContainsFunc(pairs.estimates, needed) && j.canImprove(noise, rows) {
		inner(c).Recycle()
		j.resolve(original(), pairs, needed, rows)
		values = valuesOf(pairs.estimates)
	}
	kept := slices.DeleteFunc(pairs.estimates, func(e estimate) bool { return !j.mayBeKept(e) })
	j.requireResolved(kept, "eigenvalues", func() rowScale { return rows }, func() *runtime.Array[T] { return original().a })
	if j.interval == nil {
		return values, vectors
	}
	lo, hi = sort.SearchFloat64s(values, j.interval[0]), sort.SearchFloat64s(values, j.interval[1])
	if wanted && hi-lo < n {
		vectors = j.columnsOf(vectors, lo, hi)
	}
	return values[lo:hi:hi], vectors
}

// mayBeKept reports whether the true eigenvalue could be in any ValueRange.
func (j *job[T]) mayBeKept(e estimate) bool {
	margin := e.uncertainty / noDigit
	return j.interval == nil || e.value+margin >= j.interval[0] && e.value-margin < j.interval[1]
}

// spectrum returns the eigenvalues lo to hi-1 of a working copy, and their vectors or nil.
func (j *job[T]) spectrum(a *runtime.Array[T], lo, hi int, wanted bool) (values []float64, vectors *runtime.Array[T]) {
	n, restore := a.Shape()[0], j.normalise(a)
	// Inverse iteration keeps the vectors of a cluster on one rank, so it suits only a few.
	if !wanted || (hi-lo)*4*len(j.grid.ranks) <= n {
		values, vectors = j.bisect(a, lo, hi, wanted)
	} else if values, vectors = j.divideAndConquer(a); hi-lo < n {
		values, vectors = values[lo:hi], j.columnsOf(vectors, lo, hi)
	}
	if restore(values); !wanted {
		vectors = nil
	}
	return slices.Clip(values), vectors
}

// pencilOf returns fresh copies of the user's matrix and metric.
func (j *job[T]) pencilOf(a *runtime.Array[T]) (p pencil[T]) {
	if p.a, _ = j.symmetric(a); j.has(metric) {
		p.b, _ = j.symmetric(j.metricFor(a))
	} else {
		p.b = j.identity(a.Shape()[0])
	}
	return p
}

func (j *job[T]) metricFor(a *runtime.Array[T]) *runtime.Array[T] {
	b, ok := j.metric.(*dist.Array[T])
	require(ok && slices.Equal(b.Layout().Shape(), a.Shape()), "the metric is %v, but the matrix is %s; they need the same type and shape", j.metric, shapeOf(a))
	return (*runtime.Array[T])(b)
}

// factorMetric also returns the scaling that would make the metric's diagonal 1.
func (j *job[T]) factorMetric(a *runtime.Array[T]) (f *Cholesky[T], units []float64) {
	given := j.metricFor(a)
	if err := collective.Attempt(func() {
		b, s := j.symmetric(given)
		units = reciprocals(j.diagonalRoots(b))
		f = j.choleskyIn(b, s)
	}); err != nil {
		collective.Check(fmt.Errorf("the metric: %w", err))
	}
	f.system.requireRegular(j, "N", metricFault)
	return f, units
}

// symmetricRowScale measures a with its rows and columns multiplied by the units. In a matrix
// that could be definite the diagonal tells most, as larger neighbours swell a row's sum.
func (j *job[T]) symmetricRowScale(a *runtime.Array[T], units []float64) rowScale {
	roots := j.diagonalRoots(a)
	hollow := largestOf(roots) == 0
	for i, sum := range j.absProduct(a, everything, "N", reciprocals(roots)) {
		if hollow || sum > 2*float64(len(roots))*roots[i] {
			return rowScaleOf[T](mapped(j.absProduct(a, everything, "N", units), func(i int, x float64) float64 { return x * units[i] }))
		}
	}
	return rowScaleOf[T](mapped(roots, func(i int, x float64) float64 { return x * units[i] * x * units[i] }))
}

// standardise turns a into L⁻¹·a·L⁻ᴴ.
func (f *Cholesky[T]) standardise(j *job[T], a *runtime.Array[T]) {
	if f.system.needed {
		rescale(a, f.system.rows, f.system.rows)
	}
	j.call("sygst", integer(1), letters("L"), f.order, j.inOut(a), j.in(f.packed), scalapack.Reals(1), info)
	j.mirror(a, "L")
	requireFinite(a, "the metric is nearly singular, and the eigenvalues are")
}

// restoreVectors turns those of a standardised matrix into those of the generalised problem.
func (f *Cholesky[T]) restoreVectors(j *job[T], vectors *runtime.Array[T]) {
	if j.divide("LLCN", f.packed, vectors); f.system.needed {
		rescale(vectors, f.system.rows, nil)
	}
	requireFinite(vectors, "the metric is nearly singular, and the eigenvectors are")
}

// divideAndConquer finds all eigenvalues and vectors.
func (j *job[T]) divideAndConquer(a *runtime.Array[T]) ([]float64, *runtime.Array[T]) {
	n, w := a.Shape()[0], j.witness(a)
	values, vectors, parts := make([]float64, n), j.zeros(n, n), 2
	if isComplex[T]() {
		parts = 0
	}
	status := j.call("syevd", letters("VL"), integer(n), j.inOut(a), scalapack.Reals(values...), j.inOut(vectors),
		j.work(scalapack.Elements, a, parts), j.work(scalapack.RealParts, a, 3), j.work(scalapack.Integers, a, 0), info)
	j.announce(values)
	require(status == 0 && slices.IsSorted(values) && w.acceptsProduct(vectors, values, "C", vectors), "the eigenvectors %w", ErrNotConverged)
	return values, vectors
}

// bisect finds the eigenvalues lo to hi-1, and their vectors, if wanted. ScaLAPACK's MRRR
// routines would be faster, but a rank that fails in them returns alone, reporting success.
func (j *job[T]) bisect(a *runtime.Array[T], lo, hi int, wanted bool) (values []float64, vectors *runtime.Array[T]) {
	n, task, ranks := a.Shape()[0], letters("N"), len(j.grid.ranks)
	if lo == hi {
		return nil, j.zeros(n, 0)
	}
	values, vectors = make([]float64, n), j.zeros(1, 1)
	elements, reals := j.elements(a), j.work(scalapack.RealParts, a, 0)
	var w witness[T]
	if wanted {
		task, vectors, w = "V", j.zeros(n, n), j.witness(a)
		if reals.Extra += (hi - lo) * n; !isComplex[T]() {
			elements.Extra += (hi - lo) * n
		}
	}
	// A tolerance of 0 would leave small eigenvalues too rough for their vectors to be orthogonal.
	tolerance := 2 * smallestNormal[T]()
	status := j.call("syevx", task+"IL", integer(n), j.inOut(a), scalapack.Reals(0), scalapack.Reals(0), integer(lo+1), integer(hi),
		scalapack.Reals(tolerance), integer(0), integer(0), scalapack.Reals(values...), scalapack.Reals(clusterGap), j.inOut(vectors),
		elements, reals, j.work(scalapack.Integers, a, 0),
		slice(make([]int32, n)...), slice(make([]int32, 2*ranks)...), scalapack.Reals(make([]float64, ranks)...), info)
	j.announce(values[:hi-lo])
	if wanted {
		vectors = j.columnsOf(vectors, 0, hi-lo)
	}
	require(status == 0 && (!wanted || w.acceptsPairs(values[:hi-lo], vectors)), "the eigenvalues or their vectors %w", ErrNotConverged)
	return values[:hi-lo], vectors
}

// clusterGap is how close two eigenvalues are, relative to the matrix's norm, if their
// vectors are made orthogonal explicitly. There are few enough to do it for all.
const clusterGap = 2
