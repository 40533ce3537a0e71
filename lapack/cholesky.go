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
	norm        float64
	determinant determinant
}

// FactorCholesky factors a symmetric or Hermitian positive definite matrix, in half the
// time of [FactorLU]. It takes [InPlace], and [Lower] or [Upper] if only one triangle is
// stored. Other matrices give [ErrNotSymmetric] or a [*NotPositiveDefiniteError].
//
// Collective.
func FactorCholesky[T Float](a *runtime.Array[T], options ...Option) (*Cholesky[T], error) {
	return get(ask("FactorCholesky", placement|triangle|inPlace, options, named("a", a)), func(j *job[T]) *Cholesky[T] {
		requireSquare(a)
		j.placeFactors(forCholesky, a)
		f := j.cholesky(a)
		j.adopt(&f.factors)
		return f
	})
}

func (j *job[T]) cholesky(a *runtime.Array[T]) *Cholesky[T] {
	return j.choleskyIn(j.symmetric(a))
}

// choleskyIn factors a surveyed working copy.
func (j *job[T]) choleskyIn(a *runtime.Array[T], s survey) *Cholesky[T] {
	f := &Cholesky[T]{factors: factors[T]{packed: a, grid: j.grid}, order: integer(len(s.sizes)), norm: largestOf(s.sizes), determinant: determinant{fraction: 1}}
	scaled, asymmetry := j.equilibrateDefinite(a), s.asymmetry
	if scaled.needed {
		s = j.survey(a, nil)
	}
	// The factorisation is stable however the matrix is scaled, so solutions need no refining.
	f.system = newSystem(scaled, s, f.divide)
	f.system.asymmetry = max(asymmetry/4, 1) // a few roundoffs are the survey's own
	f.system.throughFactors = func(j *job[T], _ letters, z []float64) []float64 {
		return j.absProduct(f.packed, lower, "N", j.absProduct(f.packed, lower, "C", z))
	}
	if status := j.call("potrf", letters("L"), f.order, j.inOut(f.packed), info); status > 0 {
		collective.Check(&NotPositiveDefiniteError{status - 1})
	}
	for k, x := range j.diagonalOf(f.packed) {
		if !isFinite(x) { // only an indefinite matrix makes elements grow
			collective.Check(&NotPositiveDefiniteError{k})
		}
		f.determinant.multiply(wide(x))
		f.determinant.multiply(wide(x))
		f.determinant.exponent -= 2 * math.Ilogb(scaled.rows[k])
	}
	return f
}

// Solve returns x with a·x = b, where b is a vector or has a column for each
// right-hand side. It takes [InPlace], [ErrorBound] and [AcceptIllConditioned]: see [LU.Solve].
//
// Collective.
func (f *Cholesky[T]) Solve(b *runtime.Array[T], options ...Option) (*runtime.Array[T], error) {
	return with(orZero(f).factors, ask("Cholesky.Solve", inPlace|accuracy, options, named("b", b)), func(j *job[T]) *runtime.Array[T] {
		return f.solveSquare(j, b)
	})
}

func (f *Cholesky[T]) divide(j *job[T], _ letters, x *runtime.Array[T]) {
	_, sides := size(x)
	j.call("potrs", letters("L"), f.order, integer(sides), j.in(f.packed), j.inOut(x), info)
}

// Inverse returns the inverse of the matrix, with both its triangles. It is judged as a
// solution is.
//
// Collective.
func (f *Cholesky[T]) Inverse() (*runtime.Array[T], error) {
	return with(orZero(f).factors, ask("Cholesky.Inverse", 0, nil), func(j *job[T]) *runtime.Array[T] {
		return j.result(f.system.invert(j, func() *runtime.Array[T] {
			inverse := j.copyOf(f.packed)
			j.call("potri", letters("L"), f.order, j.inOut(inverse), info)
			j.mirror(inverse, "L")
			return inverse
		}))
	})
}

// Cond estimates the condition number in the 1-norm: see [LU.Cond].
//
// Collective; all ranks get the result.
func (f *Cholesky[T]) Cond() (float64, error) {
	return with(orZero(f).factors, ask("Cholesky.Cond", 0, nil), func(j *job[T]) float64 {
		return f.system.cond(j, f.norm)
	})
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
	return with(orZero(f).factors, ask("Cholesky.L", 0, nil), func(j *job[T]) *runtime.Array[T] {
		return j.unscaled(j.triangleOf(f.packed, "L", false), f.system.needed, reciprocals(f.system.rows), nil)
	})
}

// Free returns the memory of the factors now, without waiting for the collector.
//
// Not collective.
func (f *Cholesky[T]) Free() {
	orZero(f).free()
}
