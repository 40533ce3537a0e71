package runtime

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// Element is a type that an array can hold: float32, float64, complex64,
// complex128, int32, int64, uint8 or bool.
type Element = storage.Element

// ErrNotAllocated is in the error of a generated getter whose ALLOCATABLE or POINTER
// variable or component is neither allocated nor associated on any rank.
var ErrNotAllocated = dist.ErrNotAllocated

// An Array is a distributed array: each rank of a team holds its part. Package
// global operates on it as a whole, and package extrinsic passes it to LOCAL and
// SERIAL procedures.
//
// The garbage collector frees it. A view, slice or gonum matrix of a rank's part
// keeps that part alive.
type Array[T Element] dist.Array[T]

func (a *Array[T]) inner() *dist.Array[T] { return (*dist.Array[T])(a) }

// NewArray returns an array of zeros with the given mapping and shape.
//
// Collective: all ranks pass the same type, mapping and shape.
func NewArray[T Element](t *Team, m layout.Mapping, shape ...int) (*Array[T], error) {
	a, err := dist.Create("runtime.NewArray", t.inner(), m, shape, dist.New, dist.Alloc[T])
	return (*Array[T])(a), err
}

// Team returns the team that holds the array.
//
// Not collective.
func (a *Array[T]) Team() *Team { return (*Team)(a.inner().Team()) }

// Layout returns where each element lives. Through it, any rank can learn the
// bounds of any other's part.
//
// Not collective.
func (a *Array[T]) Layout() *layout.Layout { return a.inner().Layout() }

// Shape returns the global extents.
//
// Not collective.
func (a *Array[T]) Shape() []int { return a.Layout().Shape() }

// Part returns the global indices that this rank holds.
//
// Not collective.
func (a *Array[T]) Part() layout.Part { return a.inner().Part() }

// Local returns the memory of this rank's part. A program that writes to a
// replicated array through it must write the same on every rank.
//
// Not collective.
func (a *Array[T]) Local() storage.View[T] { return a.inner().Local() }

// Section returns part of the array as a view: it shares the array's elements,
// which stay where they are. There is one range for each axis, and the section's
// own indices count from 0. It serves wherever an array does.
//
//	row, err := a.Section(layout.At(3), layout.All)
//	odd, err := a.Section(layout.Span(1, n, 2), layout.All)
//
// Not collective.
func (a *Array[T]) Section(ranges ...layout.Range) (*Array[T], error) {
	section, err := a.inner().Section(ranges)
	if err != nil {
		return nil, fmt.Errorf("Array.Section: %w", err)
	}
	return (*Array[T])(section), nil
}

// Free returns this rank's memory now, without waiting for the collector, except for up to
// 24 MiB in all that is kept for new arrays. After that, operations on the array fail, and the
// values in its old views are lost. Freeing it again, or freeing nil, does nothing.
// Freeing a section ends only the section.
//
// Not collective.
func (a *Array[T]) Free() {
	if a != nil {
		a.inner().Free()
	}
}

// String returns the type, shape and mapping, such as "float64 100x20 (BLOCK,*)".
//
// Not collective.
func (a *Array[T]) String() string { return a.inner().String() }
