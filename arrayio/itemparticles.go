package arrayio

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/trine-hpc/trine/arrayio/internal/ckpt"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/list"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/particles"
)

// Particles stands for a list. [Restore] replaces its particles, and needs a struct with the fields that were saved: the
// same names and types, in the same order. On as many ranks as saved them, each gets its own back. On any other number
// they are dealt out evenly, so migrate them before use.
//
// Not collective.
func Particles[P any](name string, l *particles.List[P]) Item {
	return Item{name, &particleList{list: (*list.Of[P])(l).Untyped(), packing: ckpt.PackingOf(reflect.TypeFor[P]())}}
}

// A particleList is the value of [Particles].
type particleList struct {
	list    *list.List
	packing ckpt.Packing
	parts   []int // each rank's count, from agree on
}

func (v *particleList) check(t *team.Team, _ direction) error { return v.list.Usable(t) }
func (v *particleList) describe(direction) string             { return v.list.String() }
func (v *particleList) inPlace() bool                         { return false }

func (v *particleList) agree(t *team.Team, _ string) error {
	v.parts = make([]int, t.Comm().Size())
	return mpi.Allgather(t.Comm(), []int{v.list.Len()}, v.parts)
}

func sum(counts []int) (n int) {
	for _, count := range counts {
		n += count
	}
	return n
}

func (v *particleList) record() ckpt.Record {
	n := sum(v.parts)
	return ckpt.Record{Type: v.packing.Type, Shape: []int{n}, Bytes: n * v.packing.Size, Parts: v.parts}
}

func (v *particleList) write(s *sink, r ckpt.Record) uint32 {
	return s.write(r, v.packing.Pack(v.list.Bytes()), sum(r.Parts[:s.team.Comm().Rank()])*v.packing.Size)
}

func (v *particleList) accept(_ *team.Team, r ckpt.Record) error {
	switch {
	case r.Parts == nil:
		return mismatchError(r, "a list of particles")
	case r.Type != v.packing.Type:
		return fmt.Errorf("%q was saved as %s, but %v is %s; the fields must match, so restore it into the old struct and convert that",
			r.Name, r.Type, v.list.Element(), v.packing.Type)
	case r.Bytes != r.Shape[0]*v.packing.Size || r.Shape[0] > 1<<56/int(v.list.Element().Size()):
		return fmt.Errorf("the type and length of %q do not fit together; %w", r.Name, ckpt.ErrDamaged)
	}
	return nil
}

func (v *particleList) read(s *source, r ckpt.Record) (assign func()) {
	rank, ranks := s.team.Comm().Rank(), s.team.Comm().Size()
	first, count := list.Share(r.Shape[0], rank, ranks)
	if len(r.Parts) == ranks {
		first, count = sum(r.Parts[:rank]), r.Parts[rank]
	}
	data := list.Alloc(count * int(v.list.Element().Size()))
	packed := slices.Clip(data[:count*v.packing.Size])
	s.read(r, packed, first*v.packing.Size)
	var err error
	if !v.packing.Unpack(data) {
		err = fmt.Errorf("%q has a boolean that is neither 0 nor 1; %w", r.Name, ckpt.ErrDamaged)
	}
	collective.Check(s.team.Share(err))
	return func() { v.list.Set(data) }
}
