package lapack

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/lapack/internal/scalapack"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// An LU is the factorisation of a square matrix by elimination with partial
// pivoting. It stays block-cyclic, so a solve moves only its right-hand side.
type LU[T Float] struct {
	factors[T]
	pivots      []int32 // ScaLAPACK's, for this rank's rows
	permutation []int
	scaling     scaling
	determinant determinant
}

// FactorLU factors a square matrix. It takes [InPlace].
//
// A zero pivot gives a [*SingularError]. Rows and columns of unlike sizes are scaled first.
// Unless the matrix is well scaled and well conditioned, or InPlace is given, the factors
// keep a copy of it with which to refine solutions. If elimination is unstable, they solve by QR.
//
// Collective.
func FactorLU[T Float](a *runtime.Array[T], options ...Option) (*LU[T], error) {
	o := begin[T]("FactorLU", placement|inPlace, options).on("a", a)
	return compute(o, func() *LU[T] {
		f := o.prepareSolves(o.lu(a), a)
		o.keepFactors(&f.factors)
		return f
	})
}

func (o *operation[T]) lu(a *runtime.Array[T]) *LU[T] {
	requireSquare(a)
	o.placeFactors(forLU, a)
	packed := o.workingCopy(a)
	s := o.sumMatrix(packed, nil)
	norm := oneNorm(packed, s)
	scaled, s := o.equilibrate(packed, s)
	f := o.luIn(packed, scaled, s)
	f.norm = norm
	return f
}

// prepareSolves gives the factors of a what accurate solutions need: a copy to refine with, or QR factors.
func (o *operation[T]) prepareSolves(f *LU[T], a *runtime.Array[T]) *LU[T] {
	if !f.system.stable() && !o.Has(inPlace) {
		// Pivoting fails for a few matrices, such as Wilkinson's. QR never does.
		working := o.copyOf(a)
		if qr := o.scaledQR(working, o.sumMatrix(working, nil)); qr.deficient == nil {
			f.system, f.extra = qr.system, append(f.extra, qr.packed)
			f.system.copyMatrix(o, a)
			return f
		}
	}
	f.system.keepMatrix(o, a)
	return f
}

// luIn factors a working copy that has been scaled, given its sums.
func (o *operation[T]) luIn(packed *runtime.Array[T], scaled scaling, s matrixSums) *LU[T] {
	n := len(s.columnSums)
	f := &LU[T]{factors: factors[T]{packed: packed, grid: o.grid}, scaling: scaled, determinant: determinant{fraction: 1}}
	f.pivots = make([]int32, n+o.grid.block)
	o.call("getrf", integer(n), integer(n), o.inOut(f.packed), slice(f.pivots...), info)
	diagonal := o.diagonalOf(f.packed)
	if k := slices.IndexFunc(diagonal, func(x T) bool { return !isFinite(x) }); k >= 0 {
		tiny := slices.IndexFunc(diagonal[:k], func(x T) bool { return x != 0 && abs(x) < smallestNormal[T]() })
		collective.Require(tiny < 0, "the matrix needs scaling up: the pivot of column %d is subnormal (below %.2g), and dividing by it made an element %w",
			tiny, smallestNormal[T](), ErrNotFinite)
		collective.Check(fmt.Errorf("the matrix needs scaling: elimination made an element %w", ErrNotFinite))
	}
	if k := slices.Index(diagonal, 0); k >= 0 {
		collective.Check(&SingularError{k, "column"})
	}
	pivots := make([]int32, n)
	if part := f.packed.Part(); part.Size() > 0 {
		for local, row := range part.Indices(0).All() {
			pivots[row] = f.pivots[local]
		}
	}
	allreduce(o, pivots, mpi.Max)
	f.permutation = index.UpTo[int](n)
	for row, x := range diagonal {
		if other := int(pivots[row]) - 1; other != row {
			f.permutation[row], f.permutation[other] = f.permutation[other], f.permutation[row]
			x = -x
		}
		f.determinant.multiply(toComplex(x))
		f.determinant.exponent -= math.Ilogb(scaled.rows[row]) + math.Ilogb(scaled.columns[row])
	}
	f.system = newSystem(scaled, s, f.substitute)
	f.system.throughFactors = f.absProduct
	if n > 0 {
		// The columns of a random matrix grow by less than √n, and their errors mostly cancel.
		grown := largestOf(o.columnSums(f.packed, upper, 0)) / largestOf(s.columnSums)
		f.system.growth = max(grown/(2*math.Sqrt(float64(n))), 1)
	}
	return f
}

// absProduct returns |l|·|u|·z with the rows in the matrix's order, or the transpose's product.
func (f *LU[T]) absProduct(o *operation[T], form letters, z []float64) []float64 {
	if form != "N" {
		return o.absProduct(f.packed, upper, form, o.absProduct(f.packed, unitLower, form, permuted(z, f.permutation)))
	}
	product := make([]float64, len(z))
	for i, x := range o.absProduct(f.packed, unitLower, form, o.absProduct(f.packed, upper, form, z)) {
		product[f.permutation[i]] = x
	}
	return product
}

// Solve returns x with a·x = b, where b is a vector or has a column for each
// right-hand side. It takes [TransposeA], [AdjointA], [InPlace] and [ErrorBound].
//
// A solution that may have no correct digit gives an [*IllConditionedError], unless
// [AcceptIllConditioned] is given.
//
// Collective.
func (f *LU[T]) Solve(b *runtime.Array[T], options ...Option) (*runtime.Array[T], error) {
	o := orZero(f).begin("LU.Solve", formOfA|inPlace|accuracy, options).on("b", b)
	return compute(o, func() *runtime.Array[T] { return f.solveSquare(o, b) })
}

func (f *LU[T]) substitute(o *operation[T], form letters, x *runtime.Array[T]) {
	n, sides := size(x)
	o.call("getrs", form, integer(n), integer(sides), o.in(f.packed), slice(f.pivots...), o.inOut(x), info)
}

// Inverse returns the inverse of the matrix. A solve is cheaper and more accurate
// than multiplying by it. Its error is bounded like a solution's; the function [Inverse] takes
// [AcceptIllConditioned].
//
// Collective.
func (f *LU[T]) Inverse() (*runtime.Array[T], error) {
	o := orZero(f).begin("LU.Inverse", 0, nil)
	return compute(o, func() *runtime.Array[T] {
		return o.keep(f.system.invert(o, func() *runtime.Array[T] { return f.invert(o, o.copyOf(f.packed)) }))
	})
}

func (f *LU[T]) invert(o *operation[T], packed *runtime.Array[T]) *runtime.Array[T] {
	o.call("getri", integer(len(f.permutation)), o.inOut(packed), slice(slices.Clone(f.pivots)...), o.elements(packed), o.work(scalapack.Integers, packed, 0), info)
	return packed
}

// inverseOf returns the inverse on the operation's grid.
func (o *operation[T]) inverseOf(a *runtime.Array[T]) *runtime.Array[T] {
	f := o.prepareSolves(o.lu(a), a)
	return f.system.invert(o, func() *runtime.Array[T] { return f.invert(o, f.packed) })
}

// Cond estimates the condition number in the 1-norm, from below and usually to within
// a factor of 3. It is that of the matrix as given, so bad scaling raises it; [ErrorBound]
// tells more of a solution.
//
// Collective; all ranks get the result.
func (f *LU[T]) Cond() (float64, error) {
	o := orZero(f).begin("LU.Cond", 0, nil)
	return compute(o, func() float64 { return f.cond(o) })
}

// Det returns the product of the pivots, rounded to T: beyond its range, an infinity or 0.
// The function [Det] gives an error instead, and [LU.LogDet] has any range.
//
// Not collective.
func (f *LU[T]) Det() T { return fromComplex[T](orZero(f).determinant.value()) }

// LogDet returns the natural logarithm of the determinant's magnitude, and its sign
// or, if complex, its phase.
//
// Not collective.
func (f *LU[T]) LogDet() (log float64, sign T) {
	z := orZero(f).determinant.fraction
	return orZero(f).determinant.log(), fromComplex[T](z / complex(cmplx.Abs(z), 0))
}

// L returns the lower factor, which has ones on its diagonal.
//
// Collective.
func (f *LU[T]) L() (*runtime.Array[T], error) {
	o := orZero(f).begin("LU.L", 0, nil)
	return compute(o, func() *runtime.Array[T] {
		l, rows := o.triangleOf(f.packed, unitLower), permuted(f.scaling.rows, f.permutation)
		return o.unscaled(l, f.scaling, reciprocals(rows), rows)
	})
}

// U returns the upper factor.
//
// Collective.
func (f *LU[T]) U() (*runtime.Array[T], error) {
	o := orZero(f).begin("LU.U", 0, nil)
	return compute(o, func() *runtime.Array[T] {
		u, rows := o.triangleOf(f.packed, upper), permuted(f.scaling.rows, f.permutation)
		return o.unscaled(u, f.scaling, reciprocals(rows), reciprocals(f.scaling.columns))
	})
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
	o := begin[T]("Solve", placement|formOfA|inPlace|accuracy, options).on("a", a).on("b", b)
	return compute(o, func() *runtime.Array[T] {
		requireRightSides(b, a, requireSquare(a))
		f := o.lu(a)
		if x := f.system.solveIfEasy(o, b); x != nil {
			return x
		}
		return o.prepareSolves(f, a).solveSquare(o, b)
	})
}

// Inverse returns the inverse of a square matrix. With [InPlace] that is a itself. It
// also takes [AcceptIllConditioned].
//
// Collective.
func Inverse[T Float](a *runtime.Array[T], options ...Option) (*runtime.Array[T], error) {
	o := begin[T]("Inverse", placement|inPlace|illConditioned, options).on("a", a)
	return compute(o, func() *runtime.Array[T] {
		return o.resultLike(o.inverseOf(a), a)
	})
}

// Det returns the determinant of a square matrix, which is 0 if a pivot is. One beyond the
// range of T gives [ErrNotFinite], and one that is only rounding an [*IllConditionedError].
// It takes [InPlace] and [AcceptIllConditioned].
//
// Collective; all ranks get the result.
func Det[T Float](a *runtime.Array[T], options ...Option) (T, error) {
	o := begin[T]("Det", placement|inPlace|illConditioned, options).on("a", a)
	det, err := compute(o, func() T {
		f := o.lu(a)
		f.system.requireStable(o)
		f.system.requireNonsingular(o, "N", singularMatrix)
		det := f.Det()
		collective.Require(isFinite(det) && abs(det) >= smallestNormal[T](), "the determinant is about 1e%.0f, so it or its reciprocal is %w in %T; use FactorLU and LogDet",
			f.determinant.log()/math.Ln10, ErrNotFinite, det)
		return det
	})
	return det, unlessSingular(err)
}

// Cond is [LU.Cond] of a square matrix, or +Inf if it is singular. It takes [InPlace].
//
// Collective; all ranks get the result.
func Cond[T Float](a *runtime.Array[T], options ...Option) (float64, error) {
	o := begin[T]("Cond", placement|inPlace, options).on("a", a)
	cond, err := compute(o, func() float64 { return o.prepareSolves(o.lu(a), a).cond(o) })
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
