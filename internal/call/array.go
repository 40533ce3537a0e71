package call

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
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
	layouts        [2]layout.ID // given and declared
	layoutMismatch string       // why those forbid passing in place, or ""
	shadowed       bool
	replicated     bool

	actual   *dist.Array[T]
	whyMoved string // in this call, or "" if it is passed in place
	borrowed bool
	held     hold[T]
	mark     marker // that the temporary of an output holds instead of the caller's values, or nil
	marks    [1]markState
	input    inputSample[T]
	copies   dist.Comparer[T]
	snapshot *arraySnapshot[T]
}

// A hold keeps an array's values until a call ends, since a native routine may deallocate the module data that it is over.
type hold[T storage.Element] struct{ array *dist.Array[T] }

func (h *hold[T]) begin(c *Call, a *dist.Array[T]) {
	if c.Native {
		h.array = a
		a.Hold(1)
	}
}

func (h *hold[T]) check(intent Intent) error {
	if h.array != nil && intent.Written() && h.array.Lost() != nil {
		return errors.New("the routine has deallocated or moved the memory that it is over, so what it wrote is lost; pass a copy")
	}
	return nil
}

func (h *hold[T]) end() {
	if h.array != nil {
		h.array.Hold(-1)
		h.array = nil
	}
}

// An arrayUse is one appearance of an array among the arguments.
type arrayUse struct {
	region  dist.Region
	name    string
	written bool
}

// use records an array argument, and reports whether an earlier one has the same array, or a section of it.
func use[T storage.Element](c *Call, a *dist.Array[T], name string, intent Intent) (again bool, err error) {
	for _, other := range c.arrays {
		if other.region.Array == 0 { // a uniform value or a new result, which has memory of its own
			continue
		}
		if (intent.Written() || other.written) && a.Region().Overlaps(other.region) {
			return false, fmt.Errorf("it shares elements with %q, and the procedure writes one of them; pass a copy", other.name)
		}
		again = again || other.region.Array == a.Region().Array
	}
	c.arrays = append(c.arrays, arrayUse{a.Region(), name, intent.Written()})
	c.uses = append(c.uses, a.Use(intent.Written()))
	if intent.Written() {
		err = a.Writable()
	}
	return again, err
}

// Declared returns the layout in which a procedure that declares a mapping gets an array.
func (c *Call) Declared(m layout.Mapping, given *layout.Layout) (*layout.Layout, error) {
	declared, err := layout.New(hidden.Of(given).AsArgument(m), given.Ranks(), given.Shape()...)
	if err == nil && c.Model == Serial && declared.Part(0).Replica() != 0 {
		return nil, fmt.Errorf("a SERIAL procedure runs on rank 0, but the mapping is %v", m)
	}
	return declared, err
}

const passedTwice = "it is passed twice, and one set of shadows cannot serve both"

// Bind passes a, which must be usable, in the declared layout.
func (s *Array[T]) Bind(c *Call, a *dist.Array[T], declared *layout.Layout) (err error) {
	c.slots = append(c.slots, s)
	s.actual, s.Part, s.View = a, declared.Part(c.team.Comm().Rank()), a.View()
	s.held.begin(c, a)
	c.Step = a.Hash(c.Step).Int(int(s.Intent)).Layout(declared)
	if ids := [2]layout.ID{a.Layout().ID(), declared.ID()}; ids != s.layouts {
		s.layouts, s.layoutMismatch, s.shadowed = ids, s.compare(a.Layout(), declared), dist.HasShadows(declared)
		s.replicated = declared.Replicas() > 1
	}
	if s.whyMoved = s.layoutMismatch; s.whyMoved == "" && !a.Strided() {
		s.whyMoved = "the section's elements are not evenly spaced in memory"
	}
	again, err := use(c, a, s.Name, s.Intent)
	if err != nil {
		return err
	}
	if again && s.whyMoved == "" && s.shadowed {
		s.whyMoved = passedTwice
	}
	if s.Intent == InCopy && c.team.Calls().InPlace {
		return errors.New("it would have to move, which is forbidden: the procedure spoils it, so it gets a copy; declare it InOut, and pass a copy of your own")
	}
	if s.whyMoved == passedTwice && c.team.Calls().InPlace {
		return fmt.Errorf("it would have to move, which is forbidden: %s; pass a copy of your own", s.whyMoved)
	} else if s.whyMoved != "" && c.team.Calls().InPlace {
		return fmt.Errorf("it would have to move, which is forbidden: %s; create it as %v", s.whyMoved, declared)
	}
	if s.mark = nil; s.Intent == Out && s.whyMoved != "" {
		s.mark = markForTemporary[T](c.team, declared)
	}
	// Layouts with the same owners can give an empty part different extents.
	if s.whyMoved != "" || s.Intent == Accumulate || s.layouts[0] != s.layouts[1] && s.Part.Size() == 0 {
		if err := s.checkRoom(c, declared); err != nil {
			return err
		}
		s.View, err = dist.Borrow[T](s.Part, s.Intent == Accumulate)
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
	case s.Strided && !dist.HasShadows(declared) && s.Intent != Accumulate, declared.SameStorage(given):
		return ""
	case s.actual.Fitted():
		return "it is fitted to windows, but the procedure needs dense storage"
	case hidden.Of(given).IsSection():
		return "it is a section, but the procedure needs dense storage"
	}
	return fmt.Sprintf("the shadows differ: it is %v, but the procedure needs %v", given, declared)
}

func (s *Array[T]) enter(c *Call) (err error) {
	declared := s.Part.Layout()
	defer profile.Pass(c.Name, s.Name).End()
	if given := s.actual.Layout(); profile.On {
		profile.Passed(given, declared, s.whyMoved != "", s.layoutMismatch != "" && s.Intent != InCopy && !hidden.Of(given).IsSection())
	}
	if c.team.Calls().Explain != nil {
		err = s.explain(c)
	}
	if err == nil && s.whyMoved != "" {
		err = s.copyIn(c)
	}
	shadows := dist.Open
	if s.shadowed && s.Intent.Read() {
		shadows = dist.Filled
	}
	if err == nil && s.shadowed {
		err = s.prepareShadows(c, shadows)
	}
	if s.samplesInput(c) {
		s.input.begin(s.Name, &s.View)
	}
	if c.Model == Local && !c.Native { // the body may call MPI through cgo
		shm.Expose(bytesOf(s.View))
	}
	if c.Model == Global {
		s.Dummy = s.actual.Lend(declared, s.View, s.Intent == InCopy || s.Intent == Accumulate)
		s.Dummy.MarkShadows(shadows)
		s.actual.Pin(1)
	}
	return Blame(s.Name, err)
}

// samplesInput is false in the checking mode, which compares all of an input.
func (s *Array[T]) samplesInput(c *Call) bool { return s.Intent == In && !c.team.Checking() }

// inPlace reports whether the body has the caller's own memory.
func (s *Array[T]) inPlace() bool { return s.whyMoved == "" && s.Intent != Accumulate }

// movesIn reports whether the caller's values are copied to a temporary before the body runs.
func (s *Array[T]) movesIn() bool { return s.whyMoved != "" && s.mark == nil && s.Intent != Accumulate }

func (s *Array[T]) copyIn(c *Call) error {
	if s.mark != nil {
		s.mark.fill(bytesOf(s.View))
	}
	if !s.movesIn() {
		return nil
	}
	return redistribute.Copy(c.team.Mover(), s.View, s.Part.Layout(), s.actual.View(), s.actual.Layout())
}

func (s *Array[T]) copyBack(c *Call) error {
	return redistribute.Copy(c.team.Mover(), s.actual.View(), s.actual.Layout(), s.View, s.Part.Layout())
}

// mergeBack moves the body's values to where the caller's lie, and merges them run by run. Collective.
func (s *Array[T]) mergeBack(c *Call, merge func(dst, src []T)) error {
	arrived := s.View
	if s.whyMoved != "" {
		var err error
		arrived, err = dist.Borrow[T](s.actual.Part(), false)
		defer dist.Return(arrived)
		if err = c.team.Share(err); err == nil {
			err = redistribute.Copy(c.team.Mover(), arrived, s.actual.Layout(), s.View, s.Part.Layout())
		}
		if err != nil {
			return err
		}
	}
	for index, run := range s.actual.View().Runs() {
		merge(run, arrived.Data()[arrived.Offset(index...):][:len(run)])
	}
	return nil
}

// needsEqualCopies reports whether the body must leave all copies of the array alike.
func (s *Array[T]) needsEqualCopies(c *Call) bool {
	return s.replicated && s.Intent.Written() && c.Model != Serial && (s.Intent != Accumulate || c.Model == Global)
}

// compareCopies is collective. A forgotten mapping line would otherwise give one rank's partial result.
func (s *Array[T]) compareCopies(c *Call) error {
	if !s.needsEqualCopies(c) {
		return nil
	}
	ranks, err := s.copies.Differing(c.team.Comm(), s.View, s.Part)
	if ranks != nil {
		err = fmt.Errorf("it is replicated, as %v, but the procedure left different values in the copies of ranks %d and %d; "+
			"distribute it, set it alike on all ranks, or let it accumulate", s.Part.Layout(), ranks[0], ranks[1])
	}
	return err
}

func (s *Array[T]) checkReturn(c *Call) error {
	if err := s.held.check(s.Intent); err != nil {
		return Blame(s.Name, err)
	}
	if !s.samplesInput(c) {
		return nil
	}
	return Blame(s.Name, s.input.end(&s.View))
}

func (s *Array[T]) combine(c *Call, failed bool) error {
	if s.mark == nil && !s.needsEqualCopies(c) {
		return nil
	}
	defer profile.Pass(c.Name, s.Name).End()
	var err error
	if s.mark != nil {
		err = s.findUnset(c)
	}
	if err == nil && !failed {
		err = s.compareCopies(c)
	}
	return Blame(s.Name, err)
}

// exit copies back even after a failed body, since an array in place would hold what it wrote.
func (s *Array[T]) exit(c *Call, failed bool) error {
	if !s.Intent.Written() || s.inPlace() || s.Intent == Accumulate && failed {
		return nil
	}
	defer profile.Pass(c.Name, s.Name).End()
	switch {
	case s.Intent == Accumulate:
		return Blame(s.Name, s.accumulate(c))
	case s.mark != nil && s.marks[0] != allSet:
		return Blame(s.Name, s.storeSet(c))
	}
	return Blame(s.Name, s.copyBack(c))
}

func (s *Array[T]) release() {
	s.held.end()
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

// prepareShadows fills the shadows of an input, and empties those of an output.
func (s *Array[T]) prepareShadows(c *Call, state dist.Shadows) error {
	switch {
	case s.Intent == Out && !samePeriods(s.actual.Layout(), s.Part.Layout()):
		s.actual.MarkShadows(dist.LostInCall)
	case s.inPlace() && state == dist.Open && s.actual.Shadows() == dist.Open:
		return nil // the caller's own deposits stay
	case s.inPlace():
		s.actual.MarkShadows(state)
	case s.Intent == Out || s.Intent == InOut:
		s.actual.MarkShadows(dist.LostInCall)
	}
	if state == dist.Filled {
		return redistribute.FillShadows(c.team.Mover(), s.View, s.Part.Layout())
	}
	s.View.ClearShadows()
	return nil
}

// samePeriods reports whether the shadows of two layouts wrap round on the same axes.
func samePeriods(a, b *layout.Layout) bool {
	for k := range a.Axes() {
		if a.Periodic(k) != b.Periodic(k) {
			return false
		}
	}
	return true
}

// returnShadows tells an array what a GLOBAL body has left in its shadows.
func (s *Array[T]) returnShadows() {
	if s.Dummy != nil && s.shadowed && s.inPlace() && s.actual.Shadows() != s.Dummy.Shadows() {
		s.actual.MarkShadows(s.Dummy.Shadows())
	}
}
