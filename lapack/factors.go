package lapack

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/dist"
	"github.com/trine-hpc/trine/internal/team"
	"github.com/trine-hpc/trine/runtime"
)

// factors is what the factorisations have in common.
type factors[T Float] struct {
	packed *runtime.Array[T]
	grid   grid
	guest  *guest[T] // or nil, if they have their own memory
}

// adopt makes factors outlive the job. If they are in the user's array, they get an
// alias of it, so that freeing them leaves that alone.
func (j *job[T]) adopt(f *factors[T]) {
	if !j.keep(f.packed) {
		f.packed = (*runtime.Array[T])(inner(f.packed).Lend(f.packed.Layout(), f.packed.Local(), false))
		f.guest = &guest[T]{inner(f.packed), heldDiagonal(f.packed)}
	}
}

// A guest is factors that live in the user's array, and so can be lost.
type guest[T Float] struct {
	*dist.Array[T]
	diagonal []T // it shows a refilled matrix, at far less than the cost of a solve
}

// Usable also refuses factors that have been overwritten.
func (g *guest[T]) Usable(t *team.Team) error {
	err := g.Array.Usable(t)
	if err == nil && !slices.Equal(g.diagonal, heldDiagonal((*runtime.Array[T])(g.Array))) {
		err = errors.New("the array has been overwritten")
	}
	if err != nil {
		return fmt.Errorf("%w; with InPlace, factors last until their matrix is written, freed or remapped, "+
			"or the procedure that received it returns", err)
	}
	return nil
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
	if r.operands = append([]operand{named("the factors", f.packed)}, r.operands...); f.guest != nil {
		r.operands[0].array = f.guest
	}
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
