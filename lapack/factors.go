package lapack

import (
	"fmt"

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

// orZero lets the nil that a failed factorisation returns be refused like a zero value.
func orZero[F any](f *F) *F {
	if f == nil {
		return new(F)
	}
	return f
}

func (f factors[T]) free() { inner(f.packed).Recycle() }

// with runs a method of a factorisation, on its grid.
func with[T Float, R any](f factors[T], r request, work func(*job[T]) R) (none R, err error) {
	if f.packed == nil {
		return none, fmt.Errorf("%s: there are no factors; make them with FactorLU, FactorCholesky or FactorQR", r.name)
	}
	r.operands = append([]operand{named("the factors", f.packed)}, r.operands...)
	return get(r, func(j *job[T]) R {
		j.grid = f.grid
		return work(j)
	})
}

// solveSquare checks b, and has solve turn a copy of it into the solution.
func (j *job[T]) solveSquare(a, b *runtime.Array[T], solve func(x *runtime.Array[T])) *runtime.Array[T] {
	n, _ := size(a)
	requireSides(b, a, n)
	requireFinite(b, badSides)
	x := j.working(b)
	solve(x)
	requireFinite(x, badSolution)
	return j.deliver(x, b)
}
