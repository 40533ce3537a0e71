package interpret

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// An arraySlot holds a distributed array that the caller passes.
type arraySlot interface {
	// given checks the caller's array, and returns its layout.
	given(t *team.Team, arg *Arg) (*layout.Layout, error)
	bind(c *call.Call, arg *Arg, declared *layout.Layout, to *abi.Value) error
	// declared returns the layout of the last bind, or nil.
	declared() *layout.Layout
	// integers returns the elements of a vector that this rank holds whole.
	integers(arg *Arg) ([]int, error)
	Guarded(c *call.Call) guard.Argument
}

type array[T storage.Element] struct {
	call.Array[T]
	shape      abi.Shape
	shapeOf    layout.Part // which settles the shape of dense storage
	lowShadows int         // the distance from the first shadow cell to the first element
	isEmpty    bool
}

func newArray[T storage.Element](p *Param) arraySlot {
	strided := p.Descriptor && !p.Contiguous && !p.IsPairs()
	if p.HasWindow() {
		return newWindow[T](p, strided)
	}
	return &array[T]{Array: call.Array[T]{Name: p.Name, Intent: p.CallIntent, Strided: strided}}
}

func (s *array[T]) given(t *team.Team, arg *Arg) (*layout.Layout, error) {
	a := (*dist.Array[T])(arg.ref)
	if err := a.Usable(t); err != nil {
		return nil, err
	}
	return a.Layout(), nil
}

func (s *array[T]) declared() *layout.Layout { return s.Part.Layout() }

func (s *array[T]) bind(c *call.Call, arg *Arg, declared *layout.Layout, to *abi.Value) error {
	if err := s.Bind(c, (*dist.Array[T])(arg.ref), declared); err != nil {
		return err
	}
	if s.Strided || s.Part != s.shapeOf {
		s.measure(declared)
	}
	if to.Shape = &s.shape; !s.isEmpty {
		to.Data = unsafe.Pointer(&s.View.Data()[s.View.Origin()-s.lowShadows])
	}
	return nil
}

func (s *array[T]) measure(declared *layout.Layout) {
	s.shapeOf, s.lowShadows, s.isEmpty = s.Part, 0, s.Part.StoredSize() == 0
	for k := range declared.Axes() {
		shadow := declared.Shadow(k)
		s.shape.Extents[k], s.shape.Strides[k] = shadow.Low+s.View.Extent(k)+shadow.High, s.View.Stride(k)
		s.lowShadows += shadow.Low * s.View.Stride(k)
	}
}

func (s *array[T]) integers(arg *Arg) ([]int, error) {
	a := (*dist.Array[T])(arg.ref)
	if l := a.Layout(); l.Axes() != 1 || l.Replicas() != l.Ranks() {
		return nil, fmt.Errorf("every rank needs all of %q to work out the mapping, but it is %v; pass a vector that is layout.Replicated", s.Name, l)
	}
	values := make([]int, a.View().Size())
	for i := range values {
		switch v := any(a.View().At(i)).(type) {
		case int32:
			values[i] = int(v)
		case int64:
			values[i] = int(v)
		}
	}
	return values, nil
}

// bindDistributed passes a distributed array in the mapping that the interface declares.
func (a *Activation) bindDistributed(d *hpf.Arg) (err error) {
	slot := a.arrays[d.Index]
	if a.values[d.Index].Absent {
		return nil
	}
	declared := slot.declared()
	if !a.hasSameInputs() {
		if declared, err = a.resolve(d); err == nil && d.HasWindow() {
			err = a.findWindows(d, declared)
		}
		if err != nil {
			return err
		}
	}
	return slot.bind(&a.Call, &a.args[d.Index], declared, &a.values[d.Index])
}

func (a *Activation) resolve(d *hpf.Arg) (*layout.Layout, error) {
	if d.IsTemplate() {
		return d.TemplateLayout(a, a.Team().Comm().Size())
	}
	given, err := a.Layout(d)
	if err != nil {
		return nil, err
	}
	if m := a.params[d.Index].GoMapping; m != nil {
		return a.Declared(*m, given)
	}
	if given.Axes() != len(d.Dims) {
		return nil, fmt.Errorf("it has shape %s, but %v declares %s", human.Shape(given.Shape()), d.Pos, human.Count(len(d.Dims), "axis", "axes"))
	}
	for k, dim := range d.Dims {
		n, known, err := dim.Extent(a)
		if err != nil {
			return nil, err
		}
		if known && n != given.Extent(k) {
			note := ""
			if d.IsPairs() {
				note = "; with PAIRS, extents and SIZE count complex numbers"
			}
			return nil, fmt.Errorf("it has shape %s, but %v declares its extent %d, counting from 1, by %v, which gives %d%s",
				human.Shape(given.Shape()), d.Pos, k+1, dim.Upper, n, note)
		}
	}
	m, err := d.Mapping(a)
	if err != nil {
		return nil, err
	}
	return layout.New(m, given.Ranks(), given.Shape()...)
}

var errAbsent = errors.New("is absent")

// Layout is part of [hpf.MappingEnv].
func (a *Activation) Layout(d *hpf.Arg) (*layout.Layout, error) {
	if a.values[d.Index].Absent {
		return nil, fmt.Errorf("it depends on %q, which %w", d.Name, errAbsent)
	}
	return a.arrays[d.Index].given(a.Team(), &a.args[d.Index])
}

// Integers is part of [hpf.MappingEnv].
func (a *Activation) Integers(d *hpf.Arg) ([]int, error) {
	if _, err := a.Layout(d); err != nil {
		return nil, err
	}
	a.inputs = 0 // the values may change from call to call, so nothing is kept
	return a.arrays[d.Index].integers(&a.args[d.Index])
}
