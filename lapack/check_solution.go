package lapack

import (
	"errors"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// ErrInaccurate marks a solution or vectors that fail their check against the original matrix.
var ErrInaccurate = errors.New("not accurate")

// ResidualLimit is HPL's bound on the scaled residual of a right solution.
const ResidualLimit = 16

// Residuals measure r = b - a·x, each for the worst right-hand side. The unit roundoff is u.
type Residuals struct {
	// Residual is ‖r‖/‖b‖ in 2-norms.
	Residual float64
	// ScaledResidual is HPL's ‖r‖/((‖a‖‖x‖ + ‖b‖)·columns·u) in infinity norms.
	ScaledResidual float64
	// NormalResidual is that for least squares, with ‖aᴴ·r‖/‖aᴴ‖ in place of ‖r‖, and rows in
	// place of columns. It is 0 unless a is tall.
	NormalResidual float64
	// BackwardError is the largest |r|/(|a||x| + |b|) of any row, which no scaling of rows changes.
	BackwardError float64
}

// CheckSolution measures how well x solves a·x = b. The error is [ErrInaccurate] unless the scaled
// residual is below [ResidualLimit]. For a tall a, whose residual need only be orthogonal to its
// columns, the normal residual is tested instead. It takes one copy of a.
//
// Collective; all ranks get the result, also with that error.
func CheckSolution[T Float](a, x, b *runtime.Array[T]) (r Residuals, err error) {
	o := begin[T]("CheckSolution", option.General, nil).on("a", a).on("x", x).on("b", b)
	err = o.run(func() {
		rows, columns := requireMatrix(a)
		requireRightSides(b, a, rows)
		collective.RequireShape("x", inner(x), shapeWithRows(b, columns)...)
		o.checkSolution(&r, "the solution", a, x, b)
	})
	return r, err
}

// checkSolution sets r, and stops if the subject fails the test, as NaN does. Collective.
func (o *operation[T]) checkSolution(r *Residuals, subject string, a, x, b *runtime.Array[T]) {
	*r = o.residuals(a, x, b)
	tested := r.ScaledResidual
	if rows, columns := size(a); rows > columns {
		tested = r.NormalResidual
	}
	collective.Require(tested < ResidualLimit, "%s is %w: its scaled residual is %.3g, and must be below %d; "+
		"check the libraries with trine doctor, scale the equations, or try another method", subject, ErrInaccurate, tested, ResidualLimit)
}

// residuals chooses the operation's grid. Collective.
func (o *operation[T]) residuals(a, x, b *runtime.Array[T]) (worst Residuals) {
	rows, columns := size(a)
	o.placeProduct(a)
	a, x, b = o.copyOf(a), o.copyOf(x), o.copyOf(b)
	r := o.copyOf(b)
	o.multiply("N", "N", r, -1, a, x, 1)

	normA, u := o.infinityNorm(a), roundoff[T]()
	largestX, largestB, largestR := o.maxima(x, 0, ones(columns)), o.maxima(b, 0, ones(rows)), o.maxima(r, 0, ones(rows))
	_, lengthB := o.columnNorms(b, everything, 0)
	_, lengthR := o.columnNorms(r, everything, 0)
	bounds := mapped(largestX, func(k int, x float64) float64 { return normA*x + largestB[k] })
	for k, bound := range bounds {
		worst.Residual = max(worst.Residual, relative(lengthR[k], lengthB[k]))
		worst.ScaledResidual = max(worst.ScaledResidual, relative(largestR[k], bound)/(float64(max(columns, 1))*u))
	}
	if rows > columns {
		scaled, projected := o.copyOf(r), o.zeros(x.Shape()...)
		mapColumns(scaled, func(k int, z complex128) complex128 { // so that aᴴ·r stays in range
			return complex(relative(real(z), bounds[k]), relative(imag(z), bounds[k]))
		})
		o.multiply("C", "N", projected, 1, a, scaled, 0)
		worst.NormalResidual = relative(largestOf(o.maxima(projected, 0, ones(columns))), o.normOnGrid(a)) / (float64(rows) * u)
	}
	worst.BackwardError = o.backwardError(a, x, b, r)
	return worst
}

// backwardError overwrites a, x and b, which are on the operation's grid like the residual r. Collective.
func (o *operation[T]) backwardError(a, x, b, r *runtime.Array[T]) float64 {
	for _, array := range []*runtime.Array[T]{a, x, b} {
		mapColumns(array, func(_ int, z complex128) complex128 { return complex(abs(z), 0) })
	}
	o.multiply("N", "N", b, 1, a, x, 1)
	largest, sizes := []float64{0}, b.Local().Data()
	for i, value := range r.Local().Data() {
		largest[0] = max(largest[0], relative(abs(value), abs(sizes[i])))
	}
	allreduce(o, largest, mpi.Max)
	return largest[0]
}

// infinityNorm is that of an array that is stored as ScaLAPACK's. It sums in float64, in which
// single precision cannot overflow. Collective.
func (o *operation[T]) infinityNorm(a *runtime.Array[T]) float64 {
	// The zeros that pad the sums of a wide matrix do no harm.
	return largestOf(o.absProduct(a, everything, "N", ones(slices.Max(a.Shape()))))
}

// normOnGrid returns the 1-norm of an array that is stored as ScaLAPACK's. Collective.
func (o *operation[T]) normOnGrid(a *runtime.Array[T]) float64 {
	return largestOf(o.columnSums(a, everything, 0))
}

// mapColumns replaces each element of an array on the grid by a function of its column and itself.
func mapColumns[T Float](a *runtime.Array[T], f func(column int, z complex128) complex128) {
	for c := range heldColumns(a, everything) {
		for i, x := range c.elements {
			c.elements[i] = fromComplex[T](f(c.index, toComplex(x)))
		}
	}
}

// relative returns misfit/norm. That is 0 for an exact result, even beside a norm of 0. A norm
// that overflowed would excuse anything, so it counts as the largest number.
func relative(misfit, norm float64) float64 {
	if misfit == 0 {
		return 0
	}
	return misfit / min(norm, math.MaxFloat64)
}
