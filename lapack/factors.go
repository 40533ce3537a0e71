package lapack

import (
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/runtime"
)

// factors is what the factorisations have in common.
type factors[T Float] struct {
	packed *runtime.Array[T]
	grid   grid
	system *system[T]          // or nil, for a QR that solves by itself
	extra  []*runtime.Array[T] // that the system needs
	guest  *guest[T]           // or nil, if they have their own memory
}

// adopt makes factors outlive the job. If they are in the user's array, they get an
// alias of it, so that freeing them leaves that alone.
func (j *job[T]) adopt(f *factors[T]) {
	if f.system != nil && f.system.matrix != nil {
		f.extra = append(f.extra, f.system.matrix)
	}
	for _, a := range f.extra {
		j.keep(a)
	}
	if !j.keep(f.packed) {
		f.packed = (*runtime.Array[T])(inner(f.packed).Lend(f.packed.Layout(), f.packed.Local(), false))
		f.guest = &guest[T]{inner(f.packed), checksum(f.packed)}
	}
}

// A guest is factors that live in the user's array, and so can be lost.
type guest[T Float] struct {
	*dist.Array[T]
	checksum uint32 // only the contents can show a write through a slice, or by native code
}

func checksum[T Float](a *runtime.Array[T]) uint32 {
	return crc32.ChecksumIEEE(raw.Cast[byte](a.Local().Data()))
}

// Usable also refuses factors that have been overwritten.
func (g *guest[T]) Usable(t *team.Team) error {
	err := g.Array.Usable(t)
	if err == nil && g.checksum != checksum((*runtime.Array[T])(g.Array)) {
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

func (f factors[T]) free() {
	inner(f.packed).Recycle()
	for _, a := range f.extra {
		inner(a).Recycle()
	}
}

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

// solveSquare checks b, and returns the solution.
func (f *factors[T]) solveSquare(j *job[T], b *runtime.Array[T]) *runtime.Array[T] {
	requireSides(b, f.packed, f.system.order())
	return f.system.solve(j, j.formA, b)
}
