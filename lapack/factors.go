package lapack

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/runtime"
)

// factors is what the factorisations have in common.
type factors[T Float] struct {
	packed  *runtime.Array[T]
	grid    grid
	norm    float64             // the 1-norm of the matrix or, for QR, of R
	system  *system[T]          // or nil, for a QR that solves by itself
	extra   []*runtime.Array[T] // that the system needs
	inPlace *inPlaceFactors[T]  // or nil, if they have their own memory
}

// keepFactors makes factors outlive the operation. If they are in the user's array, they get an
// alias of it, so that freeing them leaves that alone.
func (o *operation[T]) keepFactors(f *factors[T]) {
	if f.system != nil && f.system.matrix != nil {
		f.extra = append(f.extra, f.system.matrix)
	}
	for _, a := range f.extra {
		o.keep(a)
	}
	if !o.Keep(inner(f.packed)) {
		f.packed = (*runtime.Array[T])(inner(f.packed).Lend(f.packed.Layout(), f.packed.Local(), false))
		f.inPlace = &inPlaceFactors[T]{inner(f.packed), dist.Checksum(f.packed.Local())}
	}
}

// inPlaceFactors live in the user's array, and so can be lost.
type inPlaceFactors[T Float] struct {
	*dist.Array[T]
	checksum uint32 // only the contents can show a write through a slice, or by native code
}

// Usable also refuses factors that have been overwritten.
func (f *inPlaceFactors[T]) Usable(t *team.Team) error {
	err := f.Array.Usable(t)
	if err == nil && f.checksum != dist.Checksum(f.View()) {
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

// begin starts a method of a factorisation, on its grid.
func (f *factors[T]) begin(name string, takes option.Kind, options []Option) *operation[T] {
	o := begin[T](name, takes, options)
	o.grid = f.grid
	switch {
	case f.packed == nil:
		o.Refuse(errors.New("there are no factors; make them with FactorLU, FactorCholesky or FactorQR"))
	case f.inPlace != nil:
		o.Reads("the factors", f.inPlace)
	default:
		o.on("the factors", f.packed)
	}
	return o
}

// solveSquare checks b, and returns the solution.
func (f *factors[T]) solveSquare(o *operation[T], b *runtime.Array[T]) *runtime.Array[T] {
	requireRightSides(b, f.packed, f.system.order())
	return f.system.solve(o, o.formA, b)
}

func (f *factors[T]) cond(o *operation[T]) float64 { return f.system.cond(o, f.norm) }
