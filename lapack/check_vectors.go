package lapack

import (
	"fmt"
	"math"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/runtime"
)

// VectorErrors are those of eigenvectors or singular vectors, in 1-norms.
type VectorErrors struct {
	Residual      float64 // of the defining equation, relative to its terms
	Orthogonality float64 // the Gram matrix's distance from the identity
	Tolerance     float64 // for both
}

// CheckEigen measures how well the results of [Eigen] satisfy a·v = b·v·diag(values) and vᴴ·b·v = 1,
// where b is the [Metric] or the identity. Both triangles of the matrices count. Eigen itself
// checks only a product with one random vector; this costs a few products of matrices.
//
// The error is [ErrInaccurate] unless both are below 100·n roundoffs, times a metric's condition
// number, and below 1e-6 (in single precision, 0.02).
//
// Collective; all ranks get the result, also with that error.
func CheckEigen[T Float](a *runtime.Array[T], values []float64, vectors *runtime.Array[T], options ...Option) (e VectorErrors, err error) {
	o := begin[T]("CheckEigen", metric, options).on("a", a).on("vectors", vectors)
	o.With("%d values", len(values))
	err = o.run(func() {
		n := requireSquare(a)
		requireShape("vectors", vectors, n, len(values))
		o.placeFactors(forCholesky, a)
		v, remedy := o.readable(vectors), tryScaling
		bv, normB, condition := v, 1.0, 1.0
		if o.Has(metric) {
			f := o.cholesky(o.metricFor(a))
			normB, condition = f.norm, f.system.cond(o, f.norm)
			inner(f.packed).Recycle()
			remedy = fmt.Sprintf("the condition number of the metric is about %.2g, so try a better conditioned metric, or do without the vectors", condition)
			bv = o.zeros(n, len(values))
			o.multiply("N", "N", bv, 1, o.metricFor(a), v, 0)
		}
		a := o.readable(a)
		r := o.timesDiagonal(bv, values)
		o.multiply("N", "N", r, 1, a, v, -1)
		largest := largestOf(mapped(values, func(_ int, value float64) float64 { return math.Abs(value) }))
		loosest := 1e-6 * math.Sqrt(roundoff[T]()/roundoff[float64]())
		e = VectorErrors{
			Residual:      relative(relative(o.normOnGrid(r), o.normOnGrid(v)), o.normOnGrid(a)+largest*normB),
			Orthogonality: o.distanceFromIdentity(len(values), "C", "N", v, bv),
			Tolerance:     min(vectorTolerance(a)*condition, loosest),
		}
		e.requireSmall(remedy)
	})
	return e, err
}

// CheckSVD is [CheckEigen] for the results of [SVD]: a = u·diag(values)·vh, uᴴ·u = 1 and vh·vhᴴ = 1.
// The tolerance is 100 roundoffs times the longer extent of a.
//
// Collective; all ranks get the result, also with [ErrInaccurate].
func CheckSVD[T Float](a, u *runtime.Array[T], values []float64, vh *runtime.Array[T]) (e VectorErrors, err error) {
	o := begin[T]("CheckSVD", option.General, nil).on("a", a).on("u", u).on("vh", vh)
	o.With("%d values", len(values))
	err = o.run(func() {
		rows, columns := requireMatrix(a)
		k := len(values)
		requireShape("u", u, rows, k)
		requireShape("vh", vh, k, columns)
		o.placeProduct(a)
		r := o.copyOf(a)
		normA := o.normOnGrid(r)
		o.multiply("N", "N", r, 1, o.timesDiagonal(u, values), vh, -1)
		e = VectorErrors{
			Residual:      relative(o.normOnGrid(r), normA),
			Orthogonality: max(o.distanceFromIdentity(k, "C", "N", u, u), o.distanceFromIdentity(k, "N", "C", vh, vh)),
			Tolerance:     vectorTolerance(a),
		}
		e.requireSmall(tryScaling)
	})
	return e, err
}

const tryScaling = "try scaling the matrix, and check the libraries with trine doctor"

// vectorTolerance is that of LAPACK's own tests.
func vectorTolerance[T Float](a *runtime.Array[T]) float64 {
	rows, columns := size(a)
	return 100 * float64(max(rows, columns, 1)) * roundoff[T]()
}

// requireSmall stops unless both errors are within the tolerance, which NaN is not.
func (e VectorErrors) requireSmall(remedy string) {
	collective.Require(e.Residual < e.Tolerance && e.Orthogonality < e.Tolerance,
		"the vectors are %w: their residual is %.3g and their loss of orthogonality %.3g, and both must be below %.3g; %s",
		ErrInaccurate, e.Residual, e.Orthogonality, e.Tolerance, remedy)
}

// timesDiagonal returns a·diag(values). Collective.
func (o *operation[T]) timesDiagonal(a *runtime.Array[T], values []float64) *runtime.Array[T] {
	product := o.copyOf(a)
	mapColumns(product, func(k int, z complex128) complex128 { return z * complex(values[k], 0) })
	return product
}

// distanceFromIdentity returns ‖a·b - 1‖₁, for a product of order n. Collective.
func (o *operation[T]) distanceFromIdentity(n int, formA, formB letters, a, b *runtime.Array[T]) float64 {
	difference := o.identity(n)
	o.multiply(formA, formB, difference, 1, a, b, -1)
	return o.normOnGrid(difference)
}
