// Package local is what a LOCAL procedure sees. It runs once on every rank of a
// team, ranks that hold nothing included, with its own part of each array, the
// facts that place that part in the whole, and a communicator.
//
// Package extrinsic declares and calls such procedures. Nothing here is collective.
package local

import (
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// A Frame is one rank's view of a call. It is valid until the procedure returns.
type Frame team.Frame

// Procedure returns the name of the running procedure.
func (f *Frame) Procedure() string { return (*team.Frame)(f).Call().Procedure() }

// Comm returns a communicator of the team that only LOCAL procedures use. It is
// the same in every call; receive all messages on it before returning.
func (f *Frame) Comm() *mpi.Comm { return (*team.Frame)(f).Call().Comm() }

// CommAlong returns a communicator of the ranks that divide an axis of an array with this one: a row or
// column of its grid, in the order of their indices. A rank is alone in it if the axis is not
// distributed, or the rank is outside the grid. The team frees it; receive all messages on it before returning.
//
// Collective over [Frame.Comm].
func (f *Frame) CommAlong(l *layout.Layout, axis int) (*mpi.Comm, error) {
	return (*team.Frame)(f).Call().Team().CommAlong(f.Comm(), l, axis)
}

// Rank returns this rank's number in the team, from 0.
func (f *Frame) Rank() int { return f.Comm().Rank() }

// Size returns the number of ranks in the team.
func (f *Frame) Size() int { return f.Comm().Size() }

// An Array is this rank's part of an argument, in the mapping, order and shadows
// that the procedure declared. The methods of its View take local indices, and
// give local extents. Its memory is valid until the procedure returns.
type Array[T storage.Element] struct {
	storage.View[T]
	// Part places the view in the whole array.
	Part layout.Part
}

// GlobalShape returns the extents of the whole array.
func (a Array[T]) GlobalShape() []int { return a.Part.Layout().Shape() }

// GlobalExtent returns the extent of an axis of the whole array.
func (a Array[T]) GlobalExtent(axis int) int { return a.Part.Layout().Extent(axis) }

// Indices returns the global indices held along an axis. They give the bounds,
// and convert local indices to global ones and back:
//
//	lo, hi, _ := a.Indices(1).Bounds()
//	for i, global := range a.Indices(0).All() { ... }
func (a Array[T]) Indices(axis int) layout.Indices { return a.Part.Indices(axis) }
