package lapack

import (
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

// sizeInForm returns the rows and columns of a matrix after any transposing.
func sizeInForm[T Float](a *runtime.Array[T], form letters) (rows, columns int) {
	rows, columns = size(a)
	if form != "N" {
		return columns, rows
	}
	return rows, columns
}

func mulAdd[T Float](name string, c *runtime.Array[T], alpha T, a, b *runtime.Array[T], beta T, options []Option) error {
	o := begin[T](name, placement|formOfA|formOfB, options).on("c", c).on("a", a).on("b", b)
	o.With("alpha %v, beta %v", alpha, beta)
	return o.run(func() {
		for _, x := range o.Operands() {
			collective.Require(x.Layout().Axes() == 1 || x.Layout().Axes() == 2, "%s is %v; it must have one or two axes", x.Role, x.Layout())
		}
		m, k := sizeInForm(a, o.formA)
		depth, n := sizeInForm(b, o.formB)
		collective.Require(k == depth, "a is %dx%d and b is %dx%d, after any transposing; a needs a column for each row of b", m, k, depth, n)
		rows, columns := size(c)
		collective.Require(rows == m && columns == n, "c has shape %s, but the product is %dx%d", shapeOf(c), m, n)
		o.placeProduct(c, a, b)
		o.multiply(o.formA, o.formB, c, alpha, o.unaliased(a, c), o.unaliased(b, c), beta)
	})
}

// unaliased returns a, or a copy of it if writing c would change it.
func (o *operation[T]) unaliased(a, c *runtime.Array[T]) *runtime.Array[T] {
	if inner(a).Region().Overlaps(inner(c).Region()) {
		return o.copyOf(a)
	}
	return a
}

func (o *operation[T]) multiply(formA, formB letters, c *runtime.Array[T], alpha T, a, b *runtime.Array[T], beta T) {
	m, n := size(c)
	_, k := sizeInForm(a, formA)
	intent := extrinsic.InOut
	if beta == 0 {
		intent = extrinsic.Out
	}
	switch rows, columns := size(a); {
	case k == 0:
		collective.Check(global.Map(c, c, func(x T) T { return scaled(beta, x) }))
	case n == 1 && formB == "N":
		o.call("gemv", formA, integer(rows), integer(columns), slice(alpha), o.passUnmoved(a, extrinsic.In),
			o.passUnmoved(b, extrinsic.In), integer(1), slice(beta), o.passUnmoved(c, intent), integer(1))
	default:
		o.call("gemm", formA+formB, integer(m), integer(n), integer(k), slice(alpha), o.passUnmoved(a, extrinsic.In),
			o.passUnmoved(b, extrinsic.In), slice(beta), o.passUnmoved(c, intent))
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
	o := begin[T]("RankUpdate", placement|formOfA|triangle, options).on("c", c).on("a", a)
	o.With("alpha %v, beta %v", alpha, beta)
	return o.run(func() {
		collective.Require(o.formA != "T" || !isComplex[T](), "the update of a complex matrix is Hermitian; use AdjointA, not TransposeA")
		collective.Require(a.Layout().Axes() == 1 || a.Layout().Axes() == 2, "a has shape %s; it must have one or two axes", shapeOf(a))
		n, k := sizeInForm(a, o.formA)
		collective.Require(slices.Equal(c.Shape(), []int{n, n}), "c has shape %s, but the product is %dx%[2]d", shapeOf(c), n)
		o.placeProduct(c, a)
		a = o.unaliased(a, c)
		if k == 0 {
			a, k, o.formA = o.zeros(n, 1), 1, "N"
		}
		which := o.letterFor(triangle, o.triangle, "L")
		o.call("syrk", which+o.formA, integer(n), integer(k), scalapack.Reals(alpha), o.passUnmoved(a, extrinsic.In),
			scalapack.Reals(beta), o.passUnmoved(c, extrinsic.InOut))
		if !o.Has(triangle) {
			o.mirror(c, which)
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
	o := begin[T]("SolveTriangular", placement|triangle|formOfA|unitDiagonal|fromRight|inPlace|accuracy, options).on("a", a).on("b", b)
	return compute(o, func() *runtime.Array[T] {
		collective.Require(o.Has(triangle), "it needs the option Lower or Upper, to say which triangle counts")
		if n := requireSquare(a); o.Has(fromRight) {
			collective.Require(b.Layout().Axes() == 2 && b.Shape()[1] == n, "the right-hand side has shape %s; from the right of a %s matrix it must be Kx%d",
				shapeOf(b), shapeOf(a), n)
		} else {
			requireRightSides(b, a, n)
		}
		o.placeProduct(a, b)
		if !o.Has(unitDiagonal) {
			for k, x := range o.diagonalOf(a) {
				collective.Require(isFinite(x), "%s %w", badMatrix, ErrNotFinite)
				if x == 0 {
					collective.Check(&SingularError{Index: k})
				}
			}
		}
		requireFinite(b, badRightSide)
		a = o.readable(a)
		s := o.triangular(a)
		x := b
		if !o.Has(inPlace) {
			x = o.copyOf(b)
		}
		o.trsm(o.letterFor(fromRight, "R", "L")+o.triangle+o.formA+o.letterFor(unitDiagonal, "U", "N"), a, x)
		requireFinite(x, badSolution)
		if o.Has(fromRight) {
			s.checkAccuracy(o, adjointForm(o.formA), x, 1, nil)
		} else {
			s.checkAccuracy(o, o.formA, x, 0, nil)
		}
		return o.resultLike(x, b)
	})
}

// triangular returns the system of the triangle that the options name. Substitution is stable
// however that is scaled.
func (o *operation[T]) triangular(a *runtime.Array[T]) *system[T] {
	n, _ := size(a)
	counted := region{o.triangle, o.Has(unitDiagonal)}
	product := func(o *operation[T], form letters, z []float64) []float64 { return o.absProduct(a, counted, form, z) }
	sums := matrixSums{columnSums: product(o, "C", ones(n)), rowSums: product(o, "N", ones(n))}
	if !isFinite(largestOf(sums.columnSums)) {
		requireFinite(o.triangleOf(a, counted), badMatrix)
	}
	s := newSystem(noScaling(n), sums, func(o *operation[T], form letters, x *runtime.Array[T]) {
		o.trsm("L"+o.triangle+form+o.letterFor(unitDiagonal, "U", "N"), a, x)
	})
	s.throughFactors = product
	return s
}

// trsm solves with the leading triangle of a, in x. The letters give the side,
// triangle, form and diagonal.
func (o *operation[T]) trsm(how letters, a, x *runtime.Array[T]) {
	rows, columns := size(x)
	if _, n := size(a); how[0] == 'L' {
		rows = n
	}
	o.call("trsm", how, integer(rows), integer(columns), slice(T(1)), o.passUnmoved(a, extrinsic.In), o.passUnmoved(x, extrinsic.InOut))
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
	o := begin[T]("Norm", 0, nil).on("a", a)
	o.With("norm %d", kind)
	return compute(o, func() float64 {
		axes := a.Layout().Axes()
		collective.Require(axes == 1 || axes == 2, "the array has shape %s; it must have one or two axes", shapeOf(a))
		collective.Require(kind >= OneNorm && kind <= MaxNorm, "there is no norm %d; use OneNorm, TwoNorm, InfinityNorm, FrobeniusNorm or MaxNorm", kind)
		switch {
		case kind == MaxNorm, kind == InfinityNorm && axes == 1:
			return collective.Must(global.Norm(a, math.Inf(1)))
		case kind == FrobeniusNorm, kind == TwoNorm && axes == 1:
			return collective.Must(global.Norm(a, 2))
		case axes == 1:
			return collective.Must(global.Norm(a, 1))
		case kind == TwoNorm:
			o.placeSVD(a)
			return largestOf(valuesOf(o.decompose(o.copyOf(a), valuesOnly).estimates))
		case kind == OneNorm:
			return collective.Must(global.Norm(o.sumMagnitudes(a, 0), math.Inf(1)))
		}
		return collective.Must(global.Norm(o.sumMagnitudes(a, 1), math.Inf(1)))
	})
}

// sumMagnitudes returns their sum in each line of a matrix along an axis.
func (o *operation[T]) sumMagnitudes(a *runtime.Array[T], axis int) *runtime.Array[T] {
	sums := o.own(collective.Must(runtime.NewArray[T](o.team, layout.Dist(layout.Block), a.Shape()[1-axis])))
	collective.Check(global.ReduceAlong(sums, a, axis, global.NewOp(0, func(x, y T) T { return fromReal[T](abs(x) + abs(y)) })))
	return sums
}
