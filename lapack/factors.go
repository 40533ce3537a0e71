package lapack

import (
	"math"

	"github.com/trine-hpc/trine/internal/scalapack"
	"github.com/trine-hpc/trine/runtime"
)

// factors is what the factorisations have in common.
type factors[T Float] struct {
	packed *runtime.Array[T]
	grid   grid
}

// adopt makes factors outlive the job. If they are in the user's array, they get an
// alias of it, so that freeing them leaves that alone.
func (j *job[T]) adopt(f *factors[T]) {
	if !j.keep(f.packed) {
		f.packed = (*runtime.Array[T])(inner(f.packed).Lend(f.packed.Layout(), f.packed.Local(), false))
	}
}

// with runs a method of a factorisation, on its grid.
func with[T Float, R any](f *factors[T], r request, work func(*job[T]) R) (R, error) {
	r.operands = append([]operand{named("the factors", f.packed)}, r.operands...)
	return get(r, func(j *job[T]) R {
		j.grid = f.grid
		return work(j)
	})
}

// solveSquare checks b, and has solve turn a copy of it into the solution.
func (j *job[T]) solveSquare(a, b *runtime.Array[T], solve func(n, sides integer, x *runtime.Array[T])) *runtime.Array[T] {
	n, _ := size(a)
	requireSides(b, a, n)
	requireFinite(b, badSides)
	x := j.working(b)
	_, sides := size(x)
	solve(integer(n), integer(sides), x)
	requireFinite(x, badSolution)
	return j.deliver(x, b)
}

// estimate calls a routine that estimates the reciprocal of a condition number, with
// the given arguments first, and returns the number itself.
func (j *job[T]) estimate(name string, a *runtime.Array[T], first ...scalapack.Arg) float64 {
	reciprocal := []float64{1}
	j.call(name, append(first, scalapack.Reals(reciprocal...), j.elements(a), j.work(scalapack.Auxiliaries, a, 0), info)...)
	if j.announce(reciprocal); !(reciprocal[0] > 0) { // the inverse overflows
		return math.Inf(1)
	}
	return 1 / reciprocal[0]
}
