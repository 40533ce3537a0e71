package extrinsic

import (
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// An ArrayParam is an array parameter. None of its methods is collective.
type ArrayParam[T runtime.Element] struct {
	decl    declaration
	mapping layout.Mapping
}

// Array declares an array parameter. It takes an array of any shape that the
// mapping fits, and in any mapping. Unless the intent is [Out], shadows hold the
// neighbours' current values on entry, corners included, and zero beyond the
// edges of an axis that is not periodic.
//
// A LOCAL procedure that writes a replicated array must write the same values
// on every rank.
//
// Not collective.
func Array[T runtime.Element](name string, intent Intent, m layout.Mapping) *ArrayParam[T] {
	return &ArrayParam[T]{declaration{name: name, intent: intent}, m}
}

// Is passes a for the parameter.
func (p *ArrayParam[T]) Is(a *runtime.Array[T]) Arg {
	return Arg{param: &p.decl, ref: unsafe.Pointer(a)}
}

// Global returns the argument inside a GLOBAL procedure. It is valid until the
// procedure returns.
func (p *ArrayParam[T]) Global(f *global.Frame) *runtime.Array[T] {
	return (*runtime.Array[T])(p.in(f).dummy)
}

// Local returns this rank's part of the argument inside a LOCAL procedure.
func (p *ArrayParam[T]) Local(f *local.Frame) local.Array[T] {
	s := p.in(f)
	return local.Array[T]{View: s.view, Part: s.part}
}

// Serial returns the whole argument inside a SERIAL procedure. Its memory is
// valid until the procedure returns.
func (p *ArrayParam[T]) Serial(f *serial.Frame) storage.View[T] { return p.in(f).view }

func (p *ArrayParam[T]) in(f Frame) *arraySlot[T] { return slotIn(f, &p.decl).(*arraySlot[T]) }

func (p *ArrayParam[T]) declaration() *declaration {
	if p == nil {
		return nil
	}
	return &p.decl
}

func (p *ArrayParam[T]) suits(proc *Procedure) error {
	if proc.model == serialModel && !p.mapping.IsSerial() {
		return fmt.Errorf("a SERIAL procedure gets its arrays whole, but the mapping is %v; declare it layout.Serial", p.mapping)
	}
	return nil
}

func (p *ArrayParam[T]) newSlot() slot { return &arraySlot[T]{param: p} }

type arraySlot[T runtime.Element] struct {
	passive
	param *ArrayParam[T]

	// These follow from the argument's layout, and are kept while it stays the same.
	given    layout.ID
	declared *layout.Layout
	matches  bool
	shadowed bool

	actual   *dist.Array[T]
	part     layout.Part
	view     storage.View[T]
	inPlace  bool
	borrowed bool
	dummy    *dist.Array[T] // for a GLOBAL body
}

// An arrayUse is one appearance of an array among the arguments.
type arrayUse struct {
	root  int
	param *declaration
}

func (s *arraySlot[T]) bind(c *call, arg Arg) (err error) {
	d, a := &s.param.decl, (*dist.Array[T])(arg.ref)
	if err := a.Usable(c.team); err != nil {
		return err
	}
	if err := s.resolve(c.proc, a.Layout()); err != nil {
		return err
	}
	s.inPlace = s.matches
	for _, other := range c.arrays {
		if other.root != a.Root() {
			continue
		}
		if d.intent.written() || other.param.intent.written() {
			return fmt.Errorf("it is the same array as %q, and the procedure writes one of them; pass a copy", other.param.name)
		}
		// One set of shadows cannot serve two parameters, if only one is periodic.
		s.inPlace = s.inPlace && !s.shadowed
	}
	c.arrays = append(c.arrays, arrayUse{a.Root(), d})
	s.actual, s.part, s.view = a, s.declared.Part(c.team.Comm().Rank()), a.View()
	c.step = c.step.Int(a.Number()).Int(int(d.intent)).Layout(s.declared)
	// Equivalent layouts can give an empty part different extents.
	if !s.inPlace || s.part.Size() == 0 && s.given != s.declared.ID() {
		// An output starts clean, so that no earlier call's data can show through it.
		s.view, err = dist.Borrow[T](s.part, d.intent == Out)
		s.borrowed = true
	}
	return err
}

func (s *arraySlot[T]) resolve(p *Procedure, given *layout.Layout) error {
	if s.declared != nil && s.given == given.ID() {
		return nil
	}
	declared, err := layout.New(s.param.mapping, given.Ranks(), given.Shape()...)
	if err != nil {
		return err
	}
	if p.model == serialModel && declared.Part(0).Replica() != 0 {
		return fmt.Errorf("a SERIAL procedure runs on rank 0, but the mapping is %v", s.param.mapping)
	}
	s.given, s.declared, s.shadowed = given.ID(), declared, false
	s.matches = s.param.decl.intent != InCopy && declared.Equivalent(given)
	for k := range declared.Axes() {
		s.shadowed = s.shadowed || declared.Shadow(k) != layout.Shadow{}
	}
	return nil
}

func (s *arraySlot[T]) enter(c *call) (err error) {
	if c.proc.model == globalModel {
		s.dummy = s.actual.Lend(s.declared, s.view, s.param.decl.intent == InCopy)
	}
	if !s.param.decl.intent.read() {
		return nil
	}
	if !s.inPlace {
		err = redistribute.Copy(c.team.Mover(), s.view, s.declared, s.actual.View(), s.actual.Layout())
	}
	if err == nil && s.shadowed {
		err = redistribute.FillShadows(c.team.Mover(), s.view, s.declared)
	}
	return s.param.decl.blame(err)
}

func (s *arraySlot[T]) native(fortran bool) fortranbridge.Arg {
	if flags, ok := any(s.view.Data()).([]bool); ok && fortran {
		return fortranbridge.Logicals(flags)
	}
	return fortranbridge.Slice(s.view.Data())
}

func (s *arraySlot[T]) leave(c *call) error {
	if s.inPlace || !s.param.decl.intent.written() {
		return nil
	}
	return s.param.decl.blame(redistribute.Copy(c.team.Mover(), s.actual.View(), s.actual.Layout(), s.view, s.declared))
}

func (s *arraySlot[T]) release() {
	if s.borrowed {
		dist.Return(s.view)
	}
	if s.dummy != nil {
		s.dummy.Free()
	}
	s.actual, s.view, s.borrowed, s.dummy = nil, storage.View[T]{}, false, nil
}

func (s *arraySlot[T]) String() string { return s.actual.Describe() }

func (s *arraySlot[T]) placement() layout.Part { return s.part }
