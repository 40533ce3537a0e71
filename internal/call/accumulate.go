package call

import (
	"cmp"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/storage"
)

type number interface {
	float32 | float64 | complex64 | complex128 | int32 | int64 | uint8
}

// accumulate adds what the body has written to the caller's array. Collective.
func (s *Array[T]) accumulate(c *Call) error {
	switch s := any(s).(type) {
	case *Array[float32]:
		return accumulate(s, c)
	case *Array[float64]:
		return accumulate(s, c)
	case *Array[complex64]:
		return accumulate(s, c)
	case *Array[complex128]:
		return accumulate(s, c)
	case *Array[int32]:
		return accumulate(s, c)
	case *Array[int64]:
		return accumulate(s, c)
	case *Array[uint8]:
		return accumulate(s, c)
	}
	panic("logicals cannot accumulate, which the declaration checks")
}

func accumulate[T number](s *Array[T], c *Call) error {
	declared := s.Part.Layout()
	// A GLOBAL body may have filled the shadows, and those copies of elements must not be added.
	if s.shadowed && (s.Dummy == nil || s.Dummy.Shadows() != dist.Filled) {
		if err := redistribute.AddShadows(c.team.Mover(), s.View, declared); err != nil {
			return err
		}
	}
	if c.Model == Local && s.replicated {
		if err := s.sumCopies(c); err != nil {
			return err
		}
	}
	return s.mergeBack(c, add[T])
}

func add[T number](sums, terms []T) {
	for i, term := range terms {
		sums[i] += term
	}
}

func addBytes[T number](sums, terms []byte) { add(raw.Cast[T](sums), raw.Cast[T](terms)) }

// adder returns add for the bytes of numbers.
func adder[T storage.Element]() func(sums, terms []byte) {
	switch any(*new(T)).(type) {
	case float32, complex64:
		return addBytes[float32]
	case float64, complex128:
		return addBytes[float64]
	case int32:
		return addBytes[int32]
	case int64:
		return addBytes[int64]
	}
	return add[uint8]
}

// sumCopies gives each copy of a replicated array the deposits in all of them. Collective.
func (s *Array[T]) sumCopies(c *Call) error {
	if s.Part.Layout().Replicas() == c.team.Comm().Size() {
		return mpi.Allreduce(c.team.Comm(), s.View.Data(), mpi.Sum)
	}
	holders, _, err := s.holders(c)
	if holders == nil {
		return err
	}
	return cmp.Or(mpi.Allreduce(holders, s.View.Data(), mpi.Sum), holders.Free())
}

// holders returns the ranks that have a copy of this rank's part, in a communicator to be
// freed, and the first of them. It is nil if the part is empty. Collective.
func (s *Array[T]) holders(c *Call) (holders *mpi.Comm, first int, err error) {
	first = -1
	if l := s.Part.Layout(); s.Part.Size() > 0 {
		corner := make([]int, l.Axes())
		for k := range corner {
			corner[k] = s.Part.Indices(k).Global(0)
		}
		first = l.Owner(corner...)
	}
	holders, err = c.team.Comm().Split(first, s.Part.Replica())
	return holders, first, err
}
