package lapack

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/lapack/internal/scalapack"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// An LU is the factorisation of a square matrix by elimination with partial
// pivoting. It stays block-cyclic, so a solve moves only its right-hand side.
type LU[T Float] struct {
	factors[T]
	swaps       []int32 // ScaLAPACK's, for this rank's rows
	permutation []int
	scaling     scaling
	norm        float64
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
	return get(ask("FactorLU", placement|inPlace, options, named("a", a)), func(j *job[T]) *LU[T] {
		f := j.solver(j.lu(a), a)
		j.adopt(&f.factors)
		return f
	})
}

func (j *job[T]) lu(a *runtime.Array[T]) *LU[T] {
	requireSquare(a)
	j.placeFactors(forLU, a)
	packed := j.working(a)
	s := j.survey(packed, nil)
	norm := oneNorm(packed, s)
	scaled, s := j.equilibrate(packed, s)
	f := j.luIn(packed, scaled, s)
	f.norm = norm
	return f
}

// solver readies the factors of a to solve with.
func (j *job[T]) solver(f *LU[T], a *runtime.Array[T]) *LU[T] {
	if !f.system.stable() && !j.has(inPlace) {
		// Pivoting fails for a few matrices, such as Wilkinson's. QR never does.
		working := j.copyOf(a)
		if qr := j.scaledQR(working, j.survey(working, nil)); qr.deficient == nil {
			f.system, f.extra = qr.system, append(f.extra, qr.packed)
			f.system.copyMatrix(j, a)
			return f
		}
	}
	f.system.keepMatrix(j, a)
	return f
}

// luIn factors a working copy that has been scaled and then surveyed.
func (j *job[T]) luIn(packed *runtime.Array[T], scaled scaling, s survey) *LU[T] {
	n := len(s.sizes)
	f := &LU[T]{factors: factors[T]{packed: packed, grid: j.grid}, swaps: make([]int32, n+j.grid.block), scaling: scaled, determinant: determinant{fraction: 1}}
	j.call("getrf", integer(n), integer(n), j.inOut(f.packed), slice(f.swaps...), info)
	diagonal := j.diagonalOf(f.packed)
	if k := slices.IndexFunc(diagonal, func(x T) bool { return !isFinite(x) }); k >= 0 {
		tiny := slices.IndexFunc(diagonal[:k], func(x T) bool { return x != 0 && abs(x) < smallestNormal[T]() })
		require(tiny < 0, "the matrix needs scaling up: the pivot of column %d is subnormal (below %.2g), and dividing by it made an element %w",
			tiny, smallestNormal[T](), ErrNotFinite)
		require(false, "the matrix needs scaling: elimination made an element %w", ErrNotFinite)
	}
	if k := slices.Index(diagonal, 0); k >= 0 {
		collective.Check(&SingularError{k, "column"})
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
		f.determinant.exponent -= math.Ilogb(scaled.rows[row]) + math.Ilogb(scaled.columns[row])
	}
	f.system = newSystem(scaled, s, f.divide)
	f.system.throughFactors = f.absProduct
	if n > 0 {
		// The columns of a random matrix grow by less than √n, and their errors mostly cancel.
		grown := largestOf(j.columnSums(f.packed, upper, 0)) / largestOf(s.sizes)
		f.system.growth = max(grown/(2*math.Sqrt(float64(n))), 1)
	}
	return f
}

// absProduct returns |l|·|u|·z with the rows in the matrix's order, or the transpose's product.
func (f *LU[T]) absProduct(j *job[T], form letters, z []float64) []float64 {
	if form != "N" {
		return j.absProduct(f.packed, upper, form, j.absProduct(f.packed, unitLower, form, permuted(z, f.permutation)))
	}
	product := make([]float64, len(z))
	for i, x := range j.absProduct(f.packed, unitLower, form, j.absProduct(f.packed, upper, form, z)) {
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
	return with(orZero(f).factors, ask("LU.Solve", formOfA|inPlace|accuracy, options, named("b", b)), func(j *job[T]) *runtime.Array[T] { return f.solveSquare(j, b) })
}

func (f *LU[T]) divide(j *job[T], form letters, x *runtime.Array[T]) {
	n, sides := size(x)
	j.call("getrs", form, integer(n), integer(sides), j.in(f.packed), slice(f.swaps...), j.inOut(x), info)
}

// Inverse returns the inverse of the matrix. A solve is cheaper and more accurate
// than multiplying by it. It is judged as a solution is; the function [Inverse] takes
// [AcceptIllConditioned].
//
// Collective.
func (f *LU[T]) Inverse() (*runtime.Array[T], error) {
	return with(orZero(f).factors, ask("LU.Inverse", 0, nil), func(j *job[T]) *runtime.Array[T] {
		return j.result(f.system.invert(j, func() *runtime.Array[T] { return f.invert(j, j.copyOf(f.packed)) }))
	})
}

func (f *LU[T]) invert(j *job[T], packed *runtime.Array[T]) *runtime.Array[T] {
	j.call("getri", integer(len(f.permutation)), j.inOut(packed), slice(slices.Clone(f.swaps)...), j.elements(packed), j.work(scalapack.Integers, packed, 0), info)
	return packed
}

// inverseOf returns the inverse on the job's grid.
func (j *job[T]) inverseOf(a *runtime.Array[T]) *runtime.Array[T] {
	f := j.solver(j.lu(a), a)
	return f.system.invert(j, func() *runtime.Array[T] { return f.invert(j, f.packed) })
}

// Cond estimates the condition number in the 1-norm, from below and usually to within
// a factor of 3. It is that of the matrix as given, so bad scaling raises it; [ErrorBound]
// tells more of a solution.
//
// Collective; all ranks get the result.
func (f *LU[T]) Cond() (float64, error) {
	return with(orZero(f).factors, ask("LU.Cond", 0, nil), f.cond)
}

func (f *LU[T]) cond(j *job[T]) float64 { return f.system.cond(j, f.norm) }

// Det returns the product of the pivots, rounded to T: beyond its range, an infinity or 0.
// The function [Det] gives an error instead, and [LU.LogDet] has any range.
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
	return with(orZero(f).factors, ask("LU.L", 0, nil), func(j *job[T]) *runtime.Array[T] {
		l, rows := j.triangleOf(f.packed, "L", true), permuted(f.scaling.rows, f.permutation)
		return j.unscaled(l, f.scaling.needed, reciprocals(rows), rows)
	})
}

// U returns the upper factor.
//
// Collective.
func (f *LU[T]) U() (*runtime.Array[T], error) {
	return with(orZero(f).factors, ask("LU.U", 0, nil), func(j *job[T]) *runtime.Array[T] {
		u, rows := j.triangleOf(f.packed, "U", false), permuted(f.scaling.rows, f.permutation)
		return j.unscaled(u, f.scaling.needed, reciprocals(rows), reciprocals(f.scaling.columns))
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
	return get(ask("Solve", placement|formOfA|inPlace|accuracy, options, named("a", a), named("b", b)), func(j *job[T]) *runtime.Array[T] {
		requireSides(b, a, requireSquare(a))
		f := j.lu(a)
		if x := f.system.solveIfEasy(j, b); x != nil {
			return x
		}
		return j.solver(f, a).solveSquare(j, b)
	})
}

// Inverse returns the inverse of a square matrix. With [InPlace] that is a itself. It
// also takes [AcceptIllConditioned].
//
// Collective.
func Inverse[T Float](a *runtime.Array[T], options ...Option) (*runtime.Array[T], error) {
	return get(ask("Inverse", placement|inPlace|illConditioned, options, named("a", a)), func(j *job[T]) *runtime.Array[T] {
		return j.deliver(j.inverseOf(a), a)
	})
}

// Det returns the determinant of a square matrix, which is 0 if a pivot is. One beyond the
// range of T gives [ErrNotFinite], and one that is only rounding an [*IllConditionedError].
// It takes [InPlace] and [AcceptIllConditioned].
//
// Collective; all ranks get the result.
func Det[T Float](a *runtime.Array[T], options ...Option) (T, error) {
	det, err := get(ask("Det", placement|inPlace|illConditioned, options, named("a", a)), func(j *job[T]) T {
		f := j.lu(a)
		f.system.requireStable(j)
		f.system.requireRegular(j, "N", singularFault)
		det := f.Det()
		require(isFinite(det) && abs(det) >= smallestNormal[T](), "the determinant is about 1e%.0f, so it or its reciprocal is %w in %T; use FactorLU and LogDet",
			f.determinant.log()/math.Ln10, ErrNotFinite, det)
		return det
	})
	return det, unlessSingular(err)
}

// Cond is [LU.Cond] of a square matrix, or +Inf if it is singular. It takes [InPlace].
//
// Collective; all ranks get the result.
func Cond[T Float](a *runtime.Array[T], options ...Option) (float64, error) {
	cond, err := get(ask("Cond", placement|inPlace, options, named("a", a)), func(j *job[T]) float64 { return j.solver(j.lu(a), a).cond(j) })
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
