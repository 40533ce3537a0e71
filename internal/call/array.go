package call

import (
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/trine-hpc/trine/internal/agree"
	"github.com/trine-hpc/trine/internal/dist"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/internal/raw"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/storage"
)

// An Array is the slot of an array argument.
type Array[T storage.Element] struct {
	Name   string
	Intent Intent
	// Strided says that the body takes any strides, and not dense storage only.
	Strided bool

	// Bind sets these for the body.
	Part  layout.Part
	View  storage.View[T]
	Dummy *dist.Array[T] // for a GLOBAL body, from Prepare on

	// These follow from the two layouts, and are kept while those stay the same.
	known    [2]layout.ID
	obstacle string // to passing in place, or ""
	shadowed bool

	actual   *dist.Array[T]
	reason   string // why it moves in this call, or ""
	borrowed bool
	sums     []agree.Hash // by replica
	kept     *arrayWatch[T]
}

// An arrayUse is one appearance of an array among the arguments.
type arrayUse struct {
	region  dist.Region
	name    string
	written bool
}

// Bind passes a, which must be usable, in the declared layout.
func (s *Array[T]) Bind(c *Call, a *dist.Array[T], declared *layout.Layout) (err error) {
	c.slots = append(c.slots, s)
	s.actual, s.Part, s.View = a, declared.Part(c.team.Comm().Rank()), a.View()
	c.Step = a.Hash(c.Step).Int(int(s.Intent)).Layout(declared)
	if ids := [2]layout.ID{a.Layout().ID(), declared.ID()}; ids != s.known {
		s.known, s.obstacle, s.shadowed = ids, s.compare(a.Layout(), declared), dist.HasShadows(declared)
	}
	if s.reason = s.obstacle; s.reason == "" && !a.Strided() {
		s.reason = "the section's elements are not evenly spaced in memory"
	}
	for _, other := range c.arrays {
		if (s.Intent.Written() || other.written) && a.Region().Overlaps(other.region) {
			return fmt.Errorf("it shares elements with %q, and the procedure writes one of them; pass a copy", other.name)
		}
		if s.reason == "" && s.shadowed && other.region.Array == a.Region().Array {
			s.reason = "it is passed twice, and one set of shadows cannot serve both"
		}
	}
	c.arrays = append(c.arrays, arrayUse{a.Region(), s.Name, s.Intent.Written()})
	if s.reason != "" && c.team.Calls().InPlace {
		return fmt.Errorf("it would have to move, which is forbidden: %s; create it as %v", s.reason, declared)
	}
	// Layouts with the same owners can give an empty part different extents.
	if s.reason != "" || s.Part.Size() == 0 && s.known[0] != s.known[1] {
		if err := s.checkRoom(c, declared); err != nil {
			return err
		}
		// An output starts clean, so that no earlier call's data can show through it.
		s.View, err = dist.Borrow[T](s.Part, s.Intent == Out)
		s.borrowed = true
	}
	return err
}

// checkRoom refuses a copy that the host cannot hold beside the array and the call's other copies.
func (s *Array[T]) checkRoom(c *Call, declared *layout.Layout) error {
	if !dist.Large[T](s.Part) {
		return nil
	}
	beside := c.copied + dist.OnHost[T](c.team, s.actual.Layout())
	c.copied += dist.OnHost[T](c.team, declared)
	return dist.CheckRoom[T](c.team, declared, beside)
}

// compare returns why an array cannot be passed in place, or "".
func (s *Array[T]) compare(given, declared *layout.Layout) string {
	switch {
	case s.Intent == InCopy:
		return "the procedure spoils it, so it gets a copy"
	case !declared.SameOwners(given):
		return fmt.Sprintf("it is %v, but the procedure needs %v", given, declared)
	case given.Axes() > 1 && given.Order() != declared.Order():
		return fmt.Sprintf("it is %v, but the procedure needs %v", given.Order(), declared.Order())
	case s.Strided && !dist.HasShadows(declared), declared.SameStorage(given):
		return ""
	case given.IsSection():
		return "it is a section, but the procedure needs dense storage"
	}
	return fmt.Sprintf("the shadows differ: it is %v, but the procedure needs %v", given, declared)
}

func (s *Array[T]) enter(c *Call) (err error) {
	declared := s.Part.Layout()
	defer profile.Pass(c.Name, s.Name).End()
	if given := s.actual.Layout(); profile.On {
		profile.Passed(given, declared, s.reason != "", s.obstacle != "" && s.Intent != InCopy && !given.IsSection())
	}
	if c.Model == Global {
		s.Dummy = s.actual.Lend(declared, s.View, s.Intent == InCopy)
		s.actual.Pin(1)
	}
	if c.team.Calls().Explain != nil {
		err = s.explain(c)
	}
	if err == nil && s.Intent.Read() && s.reason != "" {
		err = redistribute.Copy(c.team.Mover(), s.View, declared, s.actual.View(), s.actual.Layout())
	}
	if s.shadowed && s.reason == "" {
		s.actual.MarkShadows(s.Intent.Read())
	}
	if s.Dummy != nil {
		s.Dummy.MarkShadows(s.shadowed && s.Intent.Read())
	}
	if err == nil && s.Intent.Read() && s.shadowed {
		err = redistribute.FillShadows(c.team.Mover(), s.View, declared)
	}
	return Blame(s.Name, err)
}

// comparedBytes is the size up to which the copies of a replicated output are
// compared. A forgotten mapping line would otherwise give one rank's partial result.
const comparedBytes = 1 << 20

// compareCopies is collective. Each copy of the array is summed up by adding its
// parts' hashes; the copies agree if those sums do.
func (s *Array[T]) compareCopies(c *Call) error {
	l := s.Part.Layout()
	if c.Model != Local || l.Replicas() == 1 || l.Size()*raw.Size[T]() > comparedBytes {
		return nil
	}
	s.sums = append(s.sums[:0], make([]agree.Hash, l.Replicas())...)
	if s.Part.Size() > 0 {
		var crc uint32
		for _, run := range s.View.Runs() {
			crc = crc32.Update(crc, crc32.IEEETable, raw.Cast[byte](run))
		}
		h := agree.Hash(crc)
		for k := range l.Axes() {
			h = h.Int(s.Part.Indices(k).Global(0))
		}
		s.sums[s.Part.Replica()] = h
	}
	if err := mpi.Allreduce(c.team.Comm(), s.sums, mpi.Sum); err != nil {
		return err
	}
	if odd := slices.IndexFunc(s.sums, func(h agree.Hash) bool { return h != s.sums[0] }); odd > 0 {
		first := make([]int, l.Axes())
		return fmt.Errorf("it is replicated, as %v, but the procedure left different values in the copies of ranks %d and %d; "+
			"distribute it, or set it alike on all ranks", l, l.Owner(first...), l.Owners(first...)[odd])
	}
	return nil
}

func (s *Array[T]) settle(*Call) {}

func (s *Array[T]) leave(c *Call) error {
	if !s.Intent.Written() {
		return nil
	}
	defer profile.Pass(c.Name, s.Name).End()
	if err := s.compareCopies(c); err != nil || s.reason == "" {
		return Blame(s.Name, err)
	}
	return Blame(s.Name, redistribute.Copy(c.team.Mover(), s.actual.View(), s.actual.Layout(), s.View, s.Part.Layout()))
}

// returnShadows tells an array what a GLOBAL body has left in its shadows.
func (s *Array[T]) returnShadows() {
	if s.Dummy != nil && s.shadowed && s.reason == "" && s.actual.ShadowsFilled() != s.Dummy.ShadowsFilled() {
		s.actual.MarkShadows(s.Dummy.ShadowsFilled())
	}
}

func (s *Array[T]) release() {
	if s.borrowed {
		dist.Return(s.View)
	}
	if s.Dummy != nil {
		s.returnShadows()
		s.Dummy.Free()
		s.actual.Pin(-1)
	}
	s.actual, s.View, s.borrowed, s.Dummy = nil, storage.View[T]{}, false, nil
}

func (s *Array[T]) String() string { return s.Name + " = " + s.actual.Describe() }
