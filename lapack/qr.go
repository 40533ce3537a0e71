package lapack

import (
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// A QR is the factorisation of a matrix with at least as many rows as columns into an
// orthogonal or unitary Q and an upper triangular R. It stays block-cyclic, so a solve
// moves only its right-hand side.
type QR[T Float] struct {
	factors[T]
	tau         []T          // the scalar factors of the reflectors, for this rank's columns
	lengths     []float64    // of the columns
	sensitivity *sensitivity // once it is needed
	augmented   *system[T]   // or nil, unless the rows are of very unlike sizes
	deficient   error        // why there is no one solution, or nil
}

// FactorQR factors a matrix that is square or tall. It takes [InPlace].
//
// Collective.
func FactorQR[T Float](a *runtime.Array[T], options ...Option) (*QR[T], error) {
	o := begin[T]("FactorQR", placement|inPlace, options).on("a", a)
	return compute(o, func() *QR[T] {
		rows, columns := requireMatrix(a)
		collective.Require(rows >= columns, "the matrix has shape %s, with more columns than rows; factor its transpose, or use LeastSquares", shapeOf(a))
		f := o.factorQR(a)
		o.keepFactors(&f.factors)
		return f
	})
}

// factorQR chooses the grid, and factors a matrix that is square or tall.
func (o *operation[T]) factorQR(a *runtime.Array[T]) *QR[T] {
	o.placeFactors(forQR, a)
	working := o.workingCopy(a)
	var scaled *QR[T]
	if s, uneven := o.unevenSquare(working); uneven && !o.Has(inPlace) {
		// Q and R must be those of a itself, so solutions get factors of their own.
		scaled = o.scaledQR(o.copyOf(working), s)
		scaled.system.keepMatrix(o, a)
	}
	f := o.qr(working, "column")
	f.augment(o, func() *runtime.Array[T] { return o.copyOf(a) })
	if scaled != nil {
		f.system, f.deficient, f.extra = scaled.system, scaled.deficient, append(f.extra, scaled.packed)
	}
	return f
}

// factorAdjoint is factorQR for the adjoint of a wide matrix.
func (o *operation[T]) factorAdjoint(a *runtime.Array[T]) *QR[T] {
	rows, columns := size(a)
	o.grid = o.choose(o.team.Size(), forQR, columns, rows)
	f := o.qr(o.adjointOf(a), "row")
	f.augment(o, func() *runtime.Array[T] { return o.adjointOf(a) })
	return f
}

// qr factors a working copy, whose columns are what the user's matrix has as "row" or "column".
func (o *operation[T]) qr(a *runtime.Array[T], what string) *QR[T] {
	rows, columns := size(a)
	f := &QR[T]{factors: factors[T]{packed: a, grid: o.grid}, tau: make([]T, columns+o.grid.block)}
	requireFinite(a, badMatrix)
	o.call("geqrf", integer(rows), integer(columns), o.inOut(a), slice(f.tau...), o.elements(a), info)
	requireFinite(a, "the matrix needs scaling: its factors have an element that is")
	sums, lengths := o.columnNorms(a, upper, 0)
	f.norm, f.lengths = largestOf(sums), lengths
	if k := o.firstDependent(a, lengths); k >= 0 {
		f.deficient = &SingularError{k, what}
	}
	return f
}

// unevenSquare sums a working copy if it is square, and reports whether it then needs scaling.
func (o *operation[T]) unevenSquare(a *runtime.Array[T]) (s matrixSums, uneven bool) {
	if rows, columns := size(a); rows != columns {
		return s, false
	}
	s = o.sumMatrix(a, nil)
	oneNorm(a, s)
	return s, !s.even()
}

// scaledQR equilibrates and factors a working copy of a square matrix, whose
// solutions no scaling changes.
func (o *operation[T]) scaledQR(working *runtime.Array[T], s matrixSums) *QR[T] {
	scaled, s := o.equilibrate(working, s)
	f := o.qr(working, "column")
	f.deficient = f.zeroPivot(o) // any other singularity shows in the system's error bound
	f.system = newSystem(scaled, s, f.substitute)
	return f
}

// zeroPivot returns an error if R cannot be divided by.
func (f *QR[T]) zeroPivot(o *operation[T]) error {
	if slices.Contains(o.diagonalOf(f.packed), 0) {
		return f.deficient
	}
	return nil
}

// Solve returns the x that minimises the 2-norm of a·x - b, where b is a vector or has a
// column for each right-hand side. With [TransposeA] or [AdjointA] there are more unknowns
// than equations, and it returns the solution of least norm. It also takes [InPlace]
// and [ErrorBound].
//
// A column of a that is, to within rounding, a combination of those before it gives a
// [*SingularError], and a solution that may have no correct digit an [*IllConditionedError].
// [AcceptIllConditioned] overrides both, unless R has a zero on its diagonal.
//
// Collective.
func (f *QR[T]) Solve(b *runtime.Array[T], options ...Option) (*runtime.Array[T], error) {
	o := orZero(f).begin("QR.Solve", formOfA|inPlace|accuracy, options).on("b", b)
	return compute(o, func() *runtime.Array[T] {
		rows, _ := sizeInForm(f.packed, o.formA)
		requireRightSides(b, f.packed, rows)
		return f.solve(o, o.formA, b)
	})
}

func (f *QR[T]) solve(o *operation[T], form letters, b *runtime.Array[T]) *runtime.Array[T] {
	requireFinite(b, badRightSide)
	if f.augmented != nil {
		return f.solveAugmented(o, form, b)
	}
	if f.system != nil {
		collective.Check(f.deficient)
		return f.system.solve(o, form, b)
	}
	if f.deficient != nil && (!o.Has(illConditioned) || f.zeroPivot(o) != nil) {
		collective.Check(f.deficient)
	}
	rows, columns := size(f.packed)
	if form != "N" {
		x := o.zeros(shapeWithRows(b, rows)...)
		collective.Check(global.Copy(rowSpan(x, 0, columns), b))
		f.substitute(o, form, x)
		requireFinite(x, badSolution)
		f.checkLeastNorm(o)
		return o.resultLike(x, b)
	}
	x := o.workingCopy(b)
	f.substitute(o, form, x)
	requireFinite(x, badSolution)
	f.checkFit(o, x)
	return o.resultLike(rowSpan(x, 0, columns), b)
}

// substitute solves in x, which has as many rows as the matrix. A fit leaves its residual,
// times Qᴴ, below the solution.
func (f *QR[T]) substitute(o *operation[T], form letters, x *runtime.Array[T]) {
	if form == "N" {
		f.applyQ(o, "C", x)
		o.trsm("LUNN", f.packed, x)
		return
	}
	if form == "T" {
		o.conjugate(x)
	}
	o.trsm("LUCN", f.packed, x)
	f.applyQ(o, "N", x)
	if form == "T" {
		o.conjugate(x)
	}
}

// applyQ multiplies x by the whole square Q (form N), or by its adjoint (form C).
func (f *QR[T]) applyQ(o *operation[T], form letters, x *runtime.Array[T]) {
	if form == "C" && !isComplex[T]() {
		form = "T" // the real routine does not take C
	}
	rows, sides := size(x)
	o.call("ormqr", "L"+form, integer(rows), integer(sides), integer(f.packed.Shape()[1]), o.in(f.packed), slice(f.tau...), o.inOut(x), o.elements(x), info)
}

// Q returns the factor with orthonormal columns, which has the shape of the matrix.
//
// Collective.
func (f *QR[T]) Q() (*runtime.Array[T], error) {
	o := orZero(f).begin("QR.Q", 0, nil)
	return compute(o, func() *runtime.Array[T] {
		q := o.copyOf(f.packed)
		rows, columns := size(q)
		o.call("orgqr", integer(rows), integer(columns), integer(columns), o.inOut(q), slice(f.tau...), o.elements(q), info)
		return o.keep(q)
	})
}

// R returns the square upper triangular factor.
//
// Collective.
func (f *QR[T]) R() (*runtime.Array[T], error) {
	o := orZero(f).begin("QR.R", 0, nil)
	return compute(o, func() *runtime.Array[T] { return o.keep(f.r(o)) })
}

func (f *QR[T]) r(o *operation[T]) *runtime.Array[T] {
	return o.triangleOf(rowSpan(f.packed, 0, f.packed.Shape()[1]), upper)
}

// Cond estimates the condition number of R in the 1-norm, which is within a factor of
// its order of the matrix's in the 2-norm.
//
// Collective; all ranks get the result.
func (f *QR[T]) Cond() (float64, error) {
	o := orZero(f).begin("QR.Cond", 0, nil)
	return compute(o, func() float64 { return f.cond(o) })
}

func (f *QR[T]) cond(o *operation[T]) float64 {
	return f.inverseOfR(o).condition(len(f.lengths), f.norm)
}

func (f *QR[T]) inverseOfR(o *operation[T]) operator {
	return o.inverse(len(f.lengths), f.norm, func(o *operation[T], form letters, x *runtime.Array[T]) { o.trsm("LU"+form+"N", f.packed, x) })
}

// Free returns the memory of the factors now, without waiting for the collector.
//
// Not collective.
func (f *QR[T]) Free() {
	orZero(f).free()
}

// LeastSquares returns the x that minimises the 2-norm of a·x - b or, if a has more
// columns than rows, the solution of least norm. Its errors are those of [QR.Solve]. It
// takes [ErrorBound], [AcceptIllConditioned] and [InPlace], but always copies a wide matrix.
//
// Collective.
func LeastSquares[T Float](a, b *runtime.Array[T], options ...Option) (*runtime.Array[T], error) {
	o := begin[T]("LeastSquares", placement|inPlace|accuracy, options).on("a", a).on("b", b)
	return compute(o, func() *runtime.Array[T] {
		rows, columns := requireMatrix(a)
		requireRightSides(b, a, rows)
		if rows >= columns {
			o.placeFactors(forQR, a)
			working := o.workingCopy(a)
			if s, uneven := o.unevenSquare(working); uneven {
				f := o.scaledQR(working, s)
				f.system.keepMatrix(o, a)
				return f.solve(o, "N", b)
			}
			f := o.qr(working, "column")
			f.augment(o, func() *runtime.Array[T] { return o.copyOf(a) })
			return f.solve(o, "N", b)
		}
		return o.factorAdjoint(a).solve(o, "C", b)
	})
}
