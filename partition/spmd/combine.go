package spmd

import (
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Partial returns where this rank's share of a reduction starts: at value on rank 0, and
// at the identity on the others.
//
// Not collective.
func Partial[T comparable](r *Rank, value, identity T) T {
	if r.comm.Rank() == 0 {
		return value
	}
	return identity
}

// Combine folds the ranks' shares of a reduction, in the order of the ranks. T holds no pointers.
//
// Collective; all ranks get the result.
func Combine[T comparable](r *Rank, share T, combine func(x, y T) T) T {
	shares := make([]T, r.comm.Size())
	runtime.Check(mpi.Allgather(r.comm, raw.Cast[byte]([]T{share}), raw.Cast[byte](shares)))
	for _, s := range shares[1:] {
		shares[0] = combine(shares[0], s)
	}
	return shares[0]
}

// Last returns the value that the owner of a position has.
//
// Collective; all ranks get the result.
func Last[T comparable](r *Rank, t *Template, position int, value T) T {
	broadcast(r, t.owner(position), &value)
	return value
}

// Last gives all ranks the elements that the owner of a position has at [Whole].
//
// Collective.
func (a *Array[T, S]) Last(t *Template, position int) {
	for _, line := range a.at(Whole).table.lines() {
		runtime.Check(mpi.Bcast(a.rank.comm, line, t.owner(position)))
	}
}

// Partial is a write at [Whole] after which each rank adds to its own copy, and [Array.Sum] adds those up.
//
// Collective.
func (a *Array[T, S]) Partial() S {
	s := a.Write(Whole)
	if a.rank.comm.Rank() > 0 {
		for _, line := range a.at(Whole).table.lines() {
			clear(line)
		}
	}
	return s
}

// Sum ends what [Array.Partial] began.
//
// Collective.
func (a *Array[T, S]) Sum() {
	whole := a.at(Whole)
	values := whole.pack(nil, []Range{All}, everything)
	// An allreduce might round differently on each rank.
	runtime.Check(mpi.Reduce(a.rank.comm, values, mpi.Sum, 0))
	runtime.Check(mpi.Bcast(a.rank.comm, values, 0))
	whole.unpack(whole, values, []Range{All}, everything)
}
