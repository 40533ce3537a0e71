package lapack

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// VectorErrors are those of eigenvectors or singular vectors, in 1-norms.
type VectorErrors struct {
	Residual      float64 `json:"residual"`      // of the defining equation, relative to its terms
	Orthogonality float64 `json:"orthogonality"` // the Gram matrix's distance from the identity
	Tolerance     float64 `json:"tolerance"`     // for both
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
		collective.RequireShape("vectors", inner(vectors), n, len(values))
		o.placeFactors(forCholesky, a)
		v, remedy := o.readable(vectors), tryScaling
		bv, normB, condition := v, 1.0, 1.0
		if o.Has(metric) {
			f := o.choleskyIn(o.symmetric(o.metricFor(a)))
			normB, condition = f.norm, f.cond(o)
			inner(f.packed).Recycle()
			remedy = fmt.Sprintf("the condition number of the metric is about %.2g, so try a better conditioned metric, or do without the vectors", condition)
			bv = o.zeros(n, len(values))
			o.multiply("N", "N", bv, 1, o.metricFor(a), v, 0)
		}
		a := o.readable(a)
		r := o.timesDiagonal(bv, values)
		o.multiply("N", "N", r, 1, a, v, -1)
		largest := largestOf(magnitudesOf(values))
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
		collective.RequireShape("u", inner(u), rows, k)
		collective.RequireShape("vh", inner(vh), k, columns)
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

// A productCheck tests a decomposition by Freivalds' method. It holds a random vector x and y = a·x,
// from before a driver destroys a. Nothing else shows a failure: the drivers overwrite the INFO
// of their inner iterations with that of later steps. Each serves for one test. Its
// methods are collective.
type productCheck[T Float] struct {
	*operation[T]
	x, y      *runtime.Array[T]
	norm      float64 // the Frobenius norm of a
	tolerance float64 // relative
}

func (o *operation[T]) newProductCheck(a *runtime.Array[T]) productCheck[T] {
	rows, columns := size(a)
	normal := func(r *rand.Rand) T { return fromReal[T](r.NormFloat64()) }
	x := o.own(collective.Must(global.Random(o.team, layout.Dist(layout.Block), []int{columns}, 1, normal)))
	y := o.zeros(rows)
	o.multiply("N", "N", y, 1, a, x, 0)
	return productCheck[T]{o, x, y, collective.Must(global.Norm(a, 2)), 100 * float64(rows+columns+10) * roundoff[T]()}
}

// weighted returns diag(values)·right·x.
func (w productCheck[T]) weighted(values []float64, form letters, right *runtime.Array[T]) *runtime.Array[T] {
	product := w.zeros(len(values))
	w.multiply(form, "N", product, 1, right, w.x, 0)
	collective.Check(global.ForAll(product, func(out []T, r *global.Run) {
		for i, k := range r.Indices(0) {
			out[i] *= fromReal[T](values[k])
		}
	}))
	return product
}

// acceptsProduct reports whether left·diag(values)·right does to x what a did.
func (w productCheck[T]) acceptsProduct(left *runtime.Array[T], values []float64, form letters, right *runtime.Array[T]) bool {
	w.multiply("N", "N", w.y, -1, left, w.weighted(values, form, right), 1)
	largest := largestOf(magnitudesOf(values))
	return collective.Must(global.Norm(w.y, 2)) <= w.tolerance*largest*collective.Must(global.Norm(w.x, 2))
}

// acceptsPairs reports whether vectorsᴴ·a and diag(values)·vectorsᴴ do the same to x.
func (w productCheck[T]) acceptsPairs(values []float64, vectors *runtime.Array[T]) bool {
	difference := w.weighted(values, "C", vectors)
	w.multiply("C", "N", difference, -1, vectors, w.y, 1)
	return collective.Must(global.Norm(difference, 2)) <= w.tolerance*w.norm
}
