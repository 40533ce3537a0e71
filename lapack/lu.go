package lapack

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"github.com/trine-hpc/trine/internal/scalapack"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// An LU is the factorisation of a square matrix by elimination with partial
// pivoting. It stays block-cyclic, so a solve moves only its right-hand side.
type LU[T Float] struct {
	factors[T]
	swaps       []int32 // ScaLAPACK's, for this rank's rows
	permutation []int
	norm        float64
	determinant determinant
}

// FactorLU factors a square matrix. It takes [InPlace].
//
// A zero pivot gives a [*SingularError]. A matrix that is singular only to within
// rounding gives solutions with a small residual and few correct digits: see [LU.Cond].
//
// Collective.
func FactorLU[T Float](a *runtime.Array[T], options ...Option) (*LU[T], error) {
	return get(ask("FactorLU", placement|inPlace, options, named("a", a)), func(j *job[T]) *LU[T] {
		f := j.lu(a)
		j.adopt(&f.factors)
		return f
	})
}

func (j *job[T]) lu(a *runtime.Array[T]) *LU[T] {
	n := requireSquare(a)
	j.placeFactors(forLU, a)
	f := &LU[T]{factors: factors[T]{packed: j.working(a), grid: j.grid}, swaps: make([]int32, n+j.grid.block), determinant: determinant{fraction: 1}}
	f.norm = oneNorm(f.packed, j.survey(f.packed, nil))
	j.call("getrf", integer(n), integer(n), j.inOut(f.packed), slice(f.swaps...), info)
	diagonal := j.diagonalOf(f.packed)
	if k := slices.IndexFunc(diagonal, func(x T) bool { return !isFinite(x) }); k >= 0 {
		tiny := slices.IndexFunc(diagonal[:k], func(x T) bool { return x != 0 && abs(x) < smallestNormal[T]() })
		require(tiny < 0, "the matrix needs scaling up: the pivot of column %d is subnormal (below %.2g), and dividing by it made an element %w",
			tiny, smallestNormal[T](), ErrNotFinite)
		require(false, "the matrix needs scaling: elimination made an element %w", ErrNotFinite)
	}
	if k := slices.Index(diagonal, 0); k >= 0 {
		check(&SingularError{k, "column"})
	}
	swaps := make([]int32, n)
	if part := f.packed.Part(); part.Size() > 0 {
		for local, row := range part.Indices(0).All() {
			swaps[row] = f.swaps[local]
		}
	}
	j.collectively(func(c *mpi.Comm) error { return mpi.Allreduce(c, swaps, mpi.Max) })
	f.permutation = make([]int, n)
	for row := range n {
		f.permutation[row] = row
	}
	for row, x := range diagonal {
		if other := int(swaps[row]) - 1; other != row {
			f.permutation[row], f.permutation[other], x = f.permutation[other], f.permutation[row], -x
		}
		f.determinant.multiply(wide(x))
	}
	return f
}

// Solve returns x with a·x = b, where b is a vector or has a column for each
// right-hand side. It takes [TransposeA], [AdjointA] and [InPlace].
//
// Collective.
func (f *LU[T]) Solve(b *runtime.Array[T], options ...Option) (*runtime.Array[T], error) {
	return with(orZero(f).factors, ask("LU.Solve", formOfA|inPlace, options, named("b", b)), func(j *job[T]) *runtime.Array[T] { return f.solve(j, b) })
}

func (f *LU[T]) solve(j *job[T], b *runtime.Array[T]) *runtime.Array[T] {
	return j.solveSquare(f.packed, b, func(x *runtime.Array[T]) { f.divide(j, j.formA, x) })
}

func (f *LU[T]) divide(j *job[T], form letters, x *runtime.Array[T]) {
	n, sides := size(x)
	j.call("getrs", form, integer(n), integer(sides), j.in(f.packed), slice(f.swaps...), j.inOut(x), info)
}

// Inverse returns the inverse of the matrix. A solve is cheaper and more accurate
// than multiplying by it.
//
// Collective.
func (f *LU[T]) Inverse() (*runtime.Array[T], error) {
	return with(orZero(f).factors, ask("LU.Inverse", 0, nil), func(j *job[T]) *runtime.Array[T] { return j.result(f.invert(j, j.copyOf(f.packed))) })
}

func (f *LU[T]) invert(j *job[T], packed *runtime.Array[T]) *runtime.Array[T] {
	j.call("getri", integer(len(f.permutation)), j.inOut(packed), slice(slices.Clone(f.swaps)...), j.elements(packed), j.work(scalapack.Integers, packed, 0), info)
	requireFinite(packed, badSolution)
	return packed
}

// Cond estimates the condition number in the 1-norm, from below and usually to within
// a factor of 3. A solution loses about its logarithm in digits.
//
// Collective; all ranks get the result.
func (f *LU[T]) Cond() (float64, error) {
	return with(orZero(f).factors, ask("LU.Cond", 0, nil), f.cond)
}

func (f *LU[T]) cond(j *job[T]) float64 {
	return j.estimate(len(f.permutation), f.norm, func(form letters, x *runtime.Array[T]) { f.divide(j, form, x) })
}

// Det returns the determinant, which easily overflows or underflows: see [LU.LogDet].
//
// Not collective.
func (f *LU[T]) Det() T { return narrow[T](orZero(f).determinant.value()) }

// LogDet returns the natural logarithm of the determinant's magnitude, and its sign
// or, if complex, its phase.
//
// Not collective.
func (f *LU[T]) LogDet() (log float64, sign T) {
	z := orZero(f).determinant.fraction
	return orZero(f).determinant.log(), narrow[T](z / complex(cmplx.Abs(z), 0))
}

// L returns the lower factor, which has ones on its diagonal.
//
// Collective.
func (f *LU[T]) L() (*runtime.Array[T], error) {
	return with(orZero(f).factors, ask("LU.L", 0, nil), func(j *job[T]) *runtime.Array[T] { return j.result(j.triangleOf(f.packed, "L", true)) })
}

// U returns the upper factor.
//
// Collective.
func (f *LU[T]) U() (*runtime.Array[T], error) {
	return with(orZero(f).factors, ask("LU.U", 0, nil), func(j *job[T]) *runtime.Array[T] { return j.result(j.triangleOf(f.packed, "U", false)) })
}

// Permutation returns, for each row of L·U, the row of the matrix that it is.
//
// Not collective.
func (f *LU[T]) Permutation() []int { return slices.Clone(orZero(f).permutation) }

// Free returns the memory of the factors now, without waiting for the collector.
//
// Not collective.
func (f *LU[T]) Free() {
	orZero(f).free()
}

// Solve returns x with a·x = b for a square a: it is [FactorLU] and [LU.Solve], and
// takes the options of both.
//
// Collective.
func Solve[T Float](a, b *runtime.Array[T], options ...Option) (*runtime.Array[T], error) {
	return get(ask("Solve", placement|formOfA|inPlace, options, named("a", a), named("b", b)), func(j *job[T]) *runtime.Array[T] {
		requireSides(b, a, requireSquare(a))
		return j.lu(a).solve(j, b)
	})
}

// Inverse returns the inverse of a square matrix. With [InPlace] that is a itself.
//
// Collective.
func Inverse[T Float](a *runtime.Array[T], options ...Option) (*runtime.Array[T], error) {
	return get(ask("Inverse", placement|inPlace, options, named("a", a)), func(j *job[T]) *runtime.Array[T] {
		f := j.lu(a)
		return j.deliver(f.invert(j, f.packed), a)
	})
}

// Det returns the determinant of a square matrix, which is 0 if it is singular. It
// takes [InPlace].
//
// Collective; all ranks get the result.
func Det[T Float](a *runtime.Array[T], options ...Option) (T, error) {
	det, err := get(ask("Det", placement|inPlace, options, named("a", a)), func(j *job[T]) T { return j.lu(a).Det() })
	return det, unlessSingular(err)
}

// Cond is [LU.Cond] of a square matrix, or +Inf if it is singular. It takes [InPlace].
//
// Collective; all ranks get the result.
func Cond[T Float](a *runtime.Array[T], options ...Option) (float64, error) {
	cond, err := get(ask("Cond", placement|inPlace, options, named("a", a)), func(j *job[T]) float64 { return j.lu(a).cond(j) })
	if err != nil && unlessSingular(err) == nil {
		return math.Inf(1), nil
	}
	return cond, err
}

func unlessSingular(err error) error {
	if singular := (*SingularError)(nil); errors.As(err, &singular) {
		return nil
	}
	return err
}
