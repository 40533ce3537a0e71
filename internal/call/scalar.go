package call

import (
	"fmt"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// Value is a type that a scalar can have.
type Value interface{ storage.Element | int }

// A Scalar is the slot of a scalar argument.
type Scalar[T Value] struct {
	Name   string
	Intent Intent
	Op     mpi.Op // 0 if all ranks must agree on an output
	// Value is what the body reads and sets, and after the call what the caller gets.
	Value [1]T
}

// Bind passes value, unless the scalar is only an output.
func (s *Scalar[T]) Bind(c *Call, value T) {
	c.slots, s.Value = append(c.slots, s), [1]T{}
	if s.Intent.Read() {
		s.Value[0] = value
	}
	c.Step = c.Step.Int(int(s.Intent)).Int(int(s.Op)).Text(raw.Name[T]()).Bytes(raw.Cast[byte](s.Value[:]))
}

func (s *Scalar[T]) enter(*Call) error { return nil }

func (s *Scalar[T]) checkReturn(c *Call) error {
	if s.Intent.Written() && c.Model != Serial && s.Op == 0 {
		c.Step = c.Step.Bytes(raw.Cast[byte](s.Value[:]))
	}
	return nil
}

func (s *Scalar[T]) combine(c *Call, failed bool) (err error) {
	switch {
	case !s.Intent.Written() || failed:
	case c.Model == Serial:
		err = mpi.Bcast(c.team.Comm(), s.Value[:], 0)
	case s.Op != 0:
		if n, narrow := any(&s.Value[0]).(*int32); narrow && s.Op == mpi.Sum {
			return Blame(s.Name, sum32(c.team.Comm(), n))
		}
		err = mpi.Allreduce(c.team.Comm(), s.Value[:], s.Op)
	}
	return Blame(s.Name, err)
}

// sum32 refuses a total that would wrap round, though each rank's share fitted.
func sum32(c *mpi.Comm, n *int32) error {
	total := []int{int(*n)}
	if err := mpi.Allreduce(c, total, mpi.Sum); err != nil {
		return err
	}
	*n = int32(total[0])
	if err := CheckInteger(total[0]); err != nil {
		return fmt.Errorf("its sum over the ranks: %w", err)
	}
	return nil
}

func (s *Scalar[T]) exit(*Call, bool) error { return nil }
func (s *Scalar[T]) release()               {}
func (s *Scalar[T]) String() string         { return fmt.Sprint(s.Name, " = ", s.Value[0]) }

// A Text is the slot of a string argument.
type Text struct{ Name, Value string }

// Bind passes value.
func (s *Text) Bind(c *Call, value string) {
	c.slots, s.Value, c.Step = append(c.slots, s), value, c.Step.Text(value)
}

func (s *Text) enter(*Call) error         { return nil }
func (s *Text) checkReturn(*Call) error   { return nil }
func (s *Text) combine(*Call, bool) error { return nil }
func (s *Text) exit(*Call, bool) error    { return nil }
func (s *Text) release()                  {}
func (s *Text) String() string            { return s.Name + " = " + strconv.Quote(human.Abridge(s.Value)) }

// CheckInteger refuses a number that a default INTEGER cannot hold.
func CheckInteger(n int) error {
	if n != int(int32(n)) {
		return fmt.Errorf("%d does not fit in a 32-bit INTEGER", n)
	}
	return nil
}
