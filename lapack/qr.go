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
	scales      []T          // of the reflectors, for this rank's columns
	norm        float64      // of R
	lengths     []float64    // of the columns
	sensitivity *sensitivity // once it is needed
	augmented   *system[T]   // or nil, unless the rows are of very unlike sizes
	deficient   error        // why there is no one solution, or nil
}

// FactorQR factors a matrix that is square or tall. It takes [InPlace].
//
// Collective.
func FactorQR[T Float](a *runtime.Array[T], options ...Option) (*QR[T], error) {
	return get(ask("FactorQR", placement|inPlace, options, named("a", a)), func(j *job[T]) *QR[T] {
		rows, columns := requireMatrix(a)
		require(rows >= columns, "the matrix has shape %s, with more columns than rows; factor its transpose, or use LeastSquares", shapeOf(a))
		j.placeFactors(forQR, a)
		working := j.working(a)
		var scaled *QR[T]
		if s, uneven := j.unevenSquare(working); uneven && !j.has(inPlace) {
			// Q and R must be those of a itself, so solutions get factors of their own.
			scaled = j.scaledQR(j.copyOf(working), s)
			scaled.system.keepMatrix(j, a)
		}
		f := j.qr(working, "column")
		if f.augment(j, func() *runtime.Array[T] { return j.copyOf(a) }); scaled != nil {
			f.system, f.deficient, f.extra = scaled.system, scaled.deficient, append(f.extra, scaled.packed)
		}
		j.adopt(&f.factors)
		return f
	})
}

// qr factors a working copy, whose columns the user knows as what.
func (j *job[T]) qr(a *runtime.Array[T], what string) *QR[T] {
	rows, columns := size(a)
	f := &QR[T]{factors: factors[T]{packed: a, grid: j.grid}, scales: make([]T, columns+j.grid.block)}
	requireFinite(a, badMatrix)
	j.call("geqrf", integer(rows), integer(columns), j.inOut(a), slice(f.scales...), j.elements(a), info)
	requireFinite(a, "the matrix needs scaling: its factors have an element that is")
	sums, lengths := j.columnNorms(a, upper, 0)
	f.norm, f.lengths = largestOf(sums), lengths
	if k := j.firstDependent(a, lengths); k >= 0 {
		f.deficient = &SingularError{k, what}
	}
	return f
}

// unevenSquare surveys a working copy if it is square, and reports whether it then needs scaling.
func (j *job[T]) unevenSquare(a *runtime.Array[T]) (s survey, uneven bool) {
	if rows, columns := size(a); rows != columns {
		return s, false
	}
	s = j.survey(a, nil)
	oneNorm(a, s)
	return s, !s.even()
}

// scaledQR equilibrates and factors a surveyed working copy of a square matrix, whose
// solutions no scaling changes.
func (j *job[T]) scaledQR(working *runtime.Array[T], s survey) *QR[T] {
	scaled, s := j.equilibrate(working, s)
	f := j.qr(working, "column")
	f.deficient = f.zeroPivot(j) // of the rest, the system is the better judge
	f.system = newSystem(scaled, s, f.divide)
	return f
}

// zeroPivot returns an error if R cannot be divided by.
func (f *QR[T]) zeroPivot(j *job[T]) error {
	if slices.Contains(j.diagonalOf(f.packed), 0) {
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
	return with(orZero(f).factors, ask("QR.Solve", formOfA|inPlace|accuracy, options, named("b", b)), func(j *job[T]) *runtime.Array[T] {
		rows, _ := turned(f.packed, j.formA)
		requireSides(b, f.packed, rows)
		return f.solve(j, j.formA, b)
	})
}

func (f *QR[T]) solve(j *job[T], form letters, b *runtime.Array[T]) *runtime.Array[T] {
	requireFinite(b, badSides)
	if f.augmented != nil {
		return f.solveAugmented(j, form, b)
	}
	if f.system != nil {
		collective.Check(f.deficient)
		return f.system.solve(j, form, b)
	}
	if f.deficient != nil && (!j.has(illConditioned) || f.zeroPivot(j) != nil) {
		collective.Check(f.deficient)
	}
	rows, columns := size(f.packed)
	if form != "N" {
		x := j.zeros(append([]int{rows}, b.Shape()[1:]...)...)
		collective.Check(global.Copy(rowSpan(x, 0, columns), b))
		f.divide(j, form, x)
		requireFinite(x, badSolution)
		f.judgeLeastNorm(j)
		return j.deliver(x, b)
	}
	x := j.working(b)
	f.divide(j, form, x)
	requireFinite(x, badSolution)
	f.judgeFit(j, x)
	return j.deliver(rowSpan(x, 0, columns), b)
}

// divide solves in x, which has as many rows as the matrix. A fit leaves its residual,
// times Qᴴ, below the solution.
func (f *QR[T]) divide(j *job[T], form letters, x *runtime.Array[T]) {
	if form == "N" {
		f.reflect(j, true, x)
		j.divide("LUNN", f.packed, x)
		return
	}
	if form == "T" {
		j.conjugate(x)
	}
	j.divide("LUCN", f.packed, x)
	if f.reflect(j, false, x); form == "T" {
		j.conjugate(x)
	}
}

// reflect multiplies x by the whole square Q, or by its inverse.
func (f *QR[T]) reflect(j *job[T], inverse bool, x *runtime.Array[T]) {
	form := letters("N")
	if inverse && isComplex[T]() {
		form = "C"
	} else if inverse {
		form = "T"
	}
	rows, sides := size(x)
	j.call("ormqr", "L"+form, integer(rows), integer(sides), integer(f.packed.Shape()[1]), j.in(f.packed), slice(f.scales...), j.inOut(x), j.elements(x), info)
}

// Q returns the factor with orthonormal columns, which has the shape of the matrix.
//
// Collective.
func (f *QR[T]) Q() (*runtime.Array[T], error) {
	return with(orZero(f).factors, ask("QR.Q", 0, nil), func(j *job[T]) *runtime.Array[T] {
		q := j.copyOf(f.packed)
		rows, columns := size(q)
		j.call("orgqr", integer(rows), integer(columns), integer(columns), j.inOut(q), slice(f.scales...), j.elements(q), info)
		return j.result(q)
	})
}

// R returns the square upper triangular factor.
//
// Collective.
func (f *QR[T]) R() (*runtime.Array[T], error) {
	return with(orZero(f).factors, ask("QR.R", 0, nil), func(j *job[T]) *runtime.Array[T] { return j.result(f.r(j)) })
}

func (f *QR[T]) r(j *job[T]) *runtime.Array[T] {
	return j.triangleOf(rowSpan(f.packed, 0, f.packed.Shape()[1]), "U", false)
}

// Cond estimates the condition number of R in the 1-norm, which is within a factor of
// its order of the matrix's in the 2-norm.
//
// Collective; all ranks get the result.
func (f *QR[T]) Cond() (float64, error) {
	return with(orZero(f).factors, ask("QR.Cond", 0, nil), func(j *job[T]) float64 {
		return f.inverseOfR(j).condition(len(f.lengths), f.norm)
	})
}

func (f *QR[T]) inverseOfR(j *job[T]) operator {
	return j.inverse(len(f.lengths), f.norm, func(j *job[T], form letters, x *runtime.Array[T]) { j.divide("LU"+form+"N", f.packed, x) })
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
	return get(ask("LeastSquares", placement|inPlace|accuracy, options, named("a", a), named("b", b)), func(j *job[T]) *runtime.Array[T] {
		rows, columns := requireMatrix(a)
		if requireSides(b, a, rows); rows >= columns {
			j.placeFactors(forQR, a)
			working := j.working(a)
			if s, uneven := j.unevenSquare(working); uneven {
				f := j.scaledQR(working, s)
				f.system.keepMatrix(j, a)
				return f.solve(j, "N", b)
			}
			f := j.qr(working, "column")
			f.augment(j, func() *runtime.Array[T] { return j.copyOf(a) })
			return f.solve(j, "N", b)
		}
		j.grid = j.choose(j.team.Size(), forQR, columns, rows)
		f := j.qr(j.adjointOf(a), "row")
		f.augment(j, func() *runtime.Array[T] { return j.adjointOf(a) })
		return f.solve(j, "C", b)
	})
}
