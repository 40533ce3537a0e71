package lapack

import (
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/lapack/internal/scalapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// Mul sets c to the product a·b. If b and c have one axis, that is a matrix times a
// vector. It takes [TransposeA], [AdjointA], [TransposeB] and [AdjointB].
//
// Collective.
func Mul[T Float](c, a, b *runtime.Array[T], options ...Option) error {
	return mulAdd("Mul", c, 1, a, b, 0, options)
}

// MulAdd sets c to alpha·a·b + beta·c: see [Mul]. If beta is 0, the old values of c
// do not matter, even if they are NaN.
//
// Collective.
func MulAdd[T Float](c *runtime.Array[T], alpha T, a, b *runtime.Array[T], beta T, options ...Option) error {
	return mulAdd("MulAdd", c, alpha, a, b, beta, options)
}

// turned returns the rows and columns of a matrix as it is used.
func turned[T Float](a *runtime.Array[T], form letters) (rows, columns int) {
	if rows, columns = size(a); form != "N" {
		return columns, rows
	}
	return rows, columns
}

func mulAdd[T Float](name string, c *runtime.Array[T], alpha T, a, b *runtime.Array[T], beta T, options []Option) error {
	r := ask(name, placement|formOfA|formOfB, options, named("c", c), named("a", a), named("b", b))
	r.scalars = fmt.Sprint(alpha, beta)
	return run(r, func(j *job[T]) {
		for _, x := range r.operands {
			require(x.Layout().Axes() == 1 || x.Layout().Axes() == 2, "%s is %v; it must have one or two axes", x.name, x.Layout())
		}
		m, k := turned(a, j.formA)
		depth, n := turned(b, j.formB)
		require(k == depth, "a is %dx%d and b is %dx%d, after any transposing; a needs a column for each row of b", m, k, depth, n)
		rows, columns := size(c)
		require(rows == m && columns == n, "c has shape %s, but the product is %dx%d", shapeOf(c), m, n)
		j.placeProduct(c, a, b)
		j.multiply(j.formA, j.formB, c, alpha, j.apart(a, c), j.apart(b, c), beta)
	})
}

// apart returns a, or a copy of it if writing c would change it.
func (j *job[T]) apart(a, c *runtime.Array[T]) *runtime.Array[T] {
	if inner(a).Region().Overlaps(inner(c).Region()) {
		return j.copyOf(a)
	}
	return a
}

func (j *job[T]) multiply(formA, formB letters, c *runtime.Array[T], alpha T, a, b *runtime.Array[T], beta T) {
	m, n := size(c)
	_, k := turned(a, formA)
	intent := extrinsic.InOut
	if beta == 0 {
		intent = extrinsic.Out
	}
	switch rows, columns := size(a); {
	case k == 0:
		collective.Check(global.Map(c, c, func(x T) T { return scaled(beta, x) }))
	case n == 1 && formB == "N":
		j.call("gemv", formA, integer(rows), integer(columns), slice(alpha), j.asItLies(a, extrinsic.In),
			j.asItLies(b, extrinsic.In), integer(1), slice(beta), j.asItLies(c, intent), integer(1))
	default:
		j.call("gemm", formA+formB, integer(m), integer(n), integer(k), slice(alpha), j.asItLies(a, extrinsic.In),
			j.asItLies(b, extrinsic.In), slice(beta), j.asItLies(c, intent))
	}
}

// scaled is BLAS's product, in which zero times anything is zero.
func scaled[T Float](factor, x T) T {
	if factor == 0 {
		return 0
	}
	return factor * x
}

// RankUpdate sets the symmetric or Hermitian c to alpha·a·aᴴ + beta·c, in half the time
// of [MulAdd]. With [AdjointA] the product is aᴴ·a. A vector gives an update of rank one.
//
// It reads the lower triangle of c and sets both. With [Lower] or [Upper] it reads and
// sets only that one.
//
// Collective.
func RankUpdate[T Float](c *runtime.Array[T], alpha float64, a *runtime.Array[T], beta float64, options ...Option) error {
	r := ask("RankUpdate", placement|formOfA|triangle, options, named("c", c), named("a", a))
	r.scalars = fmt.Sprint(alpha, beta)
	return run(r, func(j *job[T]) {
		require(j.formA != "T" || !isComplex[T](), "the update of a complex matrix is Hermitian; use AdjointA, not TransposeA")
		require(a.Layout().Axes() == 1 || a.Layout().Axes() == 2, "a has shape %s; it must have one or two axes", shapeOf(a))
		n, k := turned(a, j.formA)
		require(slices.Equal(c.Shape(), []int{n, n}), "c has shape %s, but the product is %dx%[2]d", shapeOf(c), n)
		j.placeProduct(c, a)
		if a = j.apart(a, c); k == 0 {
			a, k, j.formA = j.zeros(n, 1), 1, "N"
		}
		which := j.pick(triangle, j.triangle, "L")
		j.call("syrk", which+j.formA, integer(n), integer(k), scalapack.Reals(alpha), j.asItLies(a, extrinsic.In),
			scalapack.Reals(beta), j.asItLies(c, extrinsic.InOut))
		if !j.has(triangle) {
			j.mirror(c, which)
		}
	})
}

// SolveTriangular returns x with a·x = b. One of [Lower] and [Upper] says which
// triangle of a counts. It also takes [TransposeA], [AdjointA], [UnitDiagonal],
// [FromRight], [InPlace], and as [LU.Solve] does, [ErrorBound] and [AcceptIllConditioned].
// A zero on the diagonal gives a [*SingularError].
//
// Collective.
func SolveTriangular[T Float](a, b *runtime.Array[T], options ...Option) (*runtime.Array[T], error) {
	r := ask("SolveTriangular", placement|triangle|formOfA|unitDiagonal|fromRight|inPlace|accuracy, options, named("a", a), named("b", b))
	return get(r, func(j *job[T]) *runtime.Array[T] {
		require(j.has(triangle), "it needs the option Lower or Upper, to say which triangle counts")
		if n := requireSquare(a); j.has(fromRight) {
			require(b.Layout().Axes() == 2 && b.Shape()[1] == n, "the right-hand side has shape %s; from the right of a %s matrix it must be Kx%d",
				shapeOf(b), shapeOf(a), n)
		} else {
			requireSides(b, a, n)
		}
		j.placeProduct(a, b)
		if !j.has(unitDiagonal) {
			for k, x := range j.diagonalOf(a) {
				if require(isFinite(x), "%s %w", badMatrix, ErrNotFinite); x == 0 {
					collective.Check(&SingularError{Index: k})
				}
			}
		}
		requireFinite(b, badSides)
		a = j.readable(a)
		s := j.triangular(a)
		x := b
		if !j.has(inPlace) {
			x = j.copyOf(b)
		}
		j.divide(j.pick(fromRight, "R", "L")+j.triangle+j.formA+j.pick(unitDiagonal, "U", "N"), a, x)
		requireFinite(x, badSolution)
		if j.has(fromRight) {
			s.judge(j, adjointForm(j.formA), x, 1, nil)
		} else {
			s.judge(j, j.formA, x, 0, nil)
		}
		return j.deliver(x, b)
	})
}

// triangular returns the system of the triangle that the options name. Substitution is stable
// however that is scaled.
func (j *job[T]) triangular(a *runtime.Array[T]) *system[T] {
	n, _ := size(a)
	counted := region{j.triangle, j.has(unitDiagonal)}
	product := func(j *job[T], form letters, z []float64) []float64 { return j.absProduct(a, counted, form, z) }
	sizes := survey{sizes: product(j, "C", ones(n)), rowSizes: product(j, "N", ones(n))}
	if !isFinite(largestOf(sizes.sizes)) {
		requireFinite(j.triangleOf(a, counted.triangle, counted.unit), badMatrix)
	}
	s := newSystem(noScaling(n), sizes, func(j *job[T], form letters, x *runtime.Array[T]) {
		j.divide("L"+j.triangle+form+j.pick(unitDiagonal, "U", "N"), a, x)
	})
	s.throughFactors = product
	return s
}

// divide solves with the leading triangle of a, in x. The letters are trsm's: side,
// triangle, form and diagonal.
func (j *job[T]) divide(how letters, a, x *runtime.Array[T]) {
	rows, columns := size(x)
	if _, n := size(a); how[0] == 'L' {
		rows = n
	}
	j.call("trsm", how, integer(rows), integer(columns), slice(T(1)), j.asItLies(a, extrinsic.In), j.asItLies(x, extrinsic.InOut))
}

// A NormKind is a way to measure a matrix.
type NormKind int

// The norms.
const (
	OneNorm       NormKind = iota + 1 // the largest sum of magnitudes in a column
	TwoNorm                           // the largest singular value, which costs an SVD
	InfinityNorm                      // the largest sum of magnitudes in a row
	FrobeniusNorm                     // the root of the sum of squares
	MaxNorm                           // the largest magnitude
)

// Norm returns a norm of a matrix, or of a vector as one column. But for [TwoNorm] of a
// matrix, it moves no element, and NaN gives NaN.
//
// Collective; all ranks get the result.
func Norm[T Float](a *runtime.Array[T], kind NormKind) (float64, error) {
	r := ask("Norm", 0, nil, named("a", a))
	r.scalars = fmt.Sprint(kind)
	return get(r, func(j *job[T]) float64 {
		axes := a.Layout().Axes()
		require(axes == 1 || axes == 2, "the array has shape %s; it must have one or two axes", shapeOf(a))
		require(kind >= OneNorm && kind <= MaxNorm, "there is no norm %d; use OneNorm, TwoNorm, InfinityNorm, FrobeniusNorm or MaxNorm", kind)
		switch {
		case kind == MaxNorm, kind == InfinityNorm && axes == 1:
			return collective.Must(global.Norm(a, math.Inf(1)))
		case kind == FrobeniusNorm, kind == TwoNorm && axes == 1:
			return collective.Must(global.Norm(a, 2))
		case axes == 1:
			return collective.Must(global.Norm(a, 1))
		case kind == TwoNorm:
			j.placeSVD(a)
			return largestOf(valuesOf(j.decompose(j.copyOf(a), false).estimates))
		case kind == OneNorm:
			return collective.Must(global.Norm(j.sumMagnitudes(a, 0), math.Inf(1)))
		}
		return collective.Must(global.Norm(j.sumMagnitudes(a, 1), math.Inf(1)))
	})
}

// sumMagnitudes returns their sum in each line of a matrix along an axis.
func (j *job[T]) sumMagnitudes(a *runtime.Array[T], axis int) *runtime.Array[T] {
	sums := j.own(collective.Must(runtime.NewArray[T](j.team, layout.Dist(layout.Block), a.Shape()[1-axis])))
	collective.Check(global.ReduceAlong(sums, a, axis, global.NewOp(0, func(x, y T) T { return fromReal[T](abs(x) + abs(y)) })))
	return sums
}
