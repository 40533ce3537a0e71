package lapack

import (
	"math"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/runtime"
)

// A Cholesky is the factorisation L·Lᴴ of a positive definite matrix. It stays
// block-cyclic, so a solve moves only its right-hand side.
type Cholesky[T Float] struct {
	factors[T]
	order       integer
	determinant determinant
}

// FactorCholesky factors a symmetric or Hermitian positive definite matrix, in half the
// time of [FactorLU]. It takes [InPlace], and [Lower] or [Upper] if only one triangle is
// stored. Other matrices give [ErrNotSymmetric] or a [*NotPositiveDefiniteError].
//
// Collective.
func FactorCholesky[T Float](a *runtime.Array[T], options ...Option) (*Cholesky[T], error) {
	o := begin[T]("FactorCholesky", placement|triangle|inPlace, options).on("a", a)
	return compute(o, func() *Cholesky[T] {
		f := o.cholesky(a)
		o.keepFactors(&f.factors)
		return f
	})
}

// cholesky chooses the grid, and factors a matrix.
func (o *operation[T]) cholesky(a *runtime.Array[T]) *Cholesky[T] {
	requireSquare(a)
	o.placeFactors(forCholesky, a)
	return o.choleskyIn(o.symmetric(a))
}

// choleskyIn factors a working copy, given its sums.
func (o *operation[T]) choleskyIn(a *runtime.Array[T], s matrixSums) *Cholesky[T] {
	f := &Cholesky[T]{factors: factors[T]{packed: a, grid: o.grid, norm: largestOf(s.columnSums)}, order: integer(len(s.columnSums)), determinant: determinant{fraction: 1}}
	scaled, asymmetry := o.equilibrateDefinite(a), s.asymmetry
	if scaled.needed {
		s = o.sumMatrix(a, nil)
	}
	// The factorisation is stable however the matrix is scaled, so solutions need no refining.
	f.system = newSystem(scaled, s, f.substitute)
	f.system.asymmetry = max(asymmetry/4, 1) // a few roundoffs come from measuring it
	f.system.throughFactors = func(o *operation[T], _ letters, z []float64) []float64 {
		return o.absProduct(f.packed, lower, "N", o.absProduct(f.packed, lower, "C", z))
	}
	if status := o.call("potrf", letters("L"), f.order, o.inOut(f.packed), info); status > 0 {
		collective.Check(&NotPositiveDefiniteError{status - 1})
	}
	for k, x := range o.diagonalOf(f.packed) {
		if !isFinite(x) { // only an indefinite matrix makes elements grow
			collective.Check(&NotPositiveDefiniteError{k})
		}
		f.determinant.multiply(toComplex(x))
		f.determinant.multiply(toComplex(x))
		f.determinant.exponent -= 2 * math.Ilogb(scaled.rows[k])
	}
	return f
}

// Solve returns x with a·x = b, where b is a vector or has a column for each
// right-hand side. It takes [InPlace], [ErrorBound] and [AcceptIllConditioned]: see [LU.Solve].
//
// Collective.
func (f *Cholesky[T]) Solve(b *runtime.Array[T], options ...Option) (*runtime.Array[T], error) {
	o := orZero(f).begin("Cholesky.Solve", inPlace|accuracy, options).on("b", b)
	return compute(o, func() *runtime.Array[T] { return f.solveSquare(o, b) })
}

func (f *Cholesky[T]) substitute(o *operation[T], _ letters, x *runtime.Array[T]) {
	_, sides := size(x)
	o.call("potrs", letters("L"), f.order, integer(sides), o.in(f.packed), o.inOut(x), info)
}

// Inverse returns the inverse of the matrix, with both its triangles. Its error is bounded
// like a solution's.
//
// Collective.
func (f *Cholesky[T]) Inverse() (*runtime.Array[T], error) {
	o := orZero(f).begin("Cholesky.Inverse", 0, nil)
	return compute(o, func() *runtime.Array[T] {
		return o.keep(f.system.invert(o, func() *runtime.Array[T] {
			inverse := o.copyOf(f.packed)
			o.call("potri", letters("L"), f.order, o.inOut(inverse), info)
			o.mirror(inverse, "L")
			return inverse
		}))
	})
}

// Cond estimates the condition number in the 1-norm: see [LU.Cond].
//
// Collective; all ranks get the result.
func (f *Cholesky[T]) Cond() (float64, error) {
	o := orZero(f).begin("Cholesky.Cond", 0, nil)
	return compute(o, func() float64 { return f.cond(o) })
}

// Det returns the determinant, rounded to float64: beyond its range, +Inf or 0.
// [Cholesky.LogDet] has any range.
//
// Not collective.
func (f *Cholesky[T]) Det() float64 { return real(orZero(f).determinant.value()) }

// LogDet returns the natural logarithm of the determinant.
//
// Not collective.
func (f *Cholesky[T]) LogDet() float64 { return orZero(f).determinant.log() }

// L returns the lower factor.
//
// Collective.
func (f *Cholesky[T]) L() (*runtime.Array[T], error) {
	o := orZero(f).begin("Cholesky.L", 0, nil)
	return compute(o, func() *runtime.Array[T] {
		return o.unscaled(o.triangleOf(f.packed, lower), f.system.scaling, reciprocals(f.system.rows), nil)
	})
}

// Free returns the memory of the factors now, without waiting for the collector.
//
// Not collective.
func (f *Cholesky[T]) Free() {
	orZero(f).free()
}
