package interpret

import (
	"fmt"
	"reflect"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
)

// A blockSlot holds an argument that is [abi.InBlock].
type blockSlot interface {
	// bind accepts what the caller passed. An argument that the caller does not see has the zero Arg.
	bind(a *Activation, arg *Arg, to *abi.Value) error
	// shape follows the binding of all that the caller passes, on which extents may depend.
	shape(a *Activation, arg *Arg, to *abi.Value) error
	// deliver follows a call that succeeded.
	deliver(arg *Arg)
	// forget drops what refers to the caller's values.
	forget()
}

func newBlockSlot(p *Param) blockSlot {
	switch {
	case !abi.InBlock(p.Arg):
		return nil
	case p.Particles != nil:
		return &particles{List: call.List{Name: p.Name, Intent: p.CallIntent}, decl: p.Arg}
	case p.Type == hpf.Object:
		return newObjects(p)
	case p.Type == hpf.Character || p.Type == hpf.Record:
		s := &packed{Block: call.Block{Name: p.Name, Intent: p.CallIntent, Axes: len(p.Dims)}, decl: p.Arg}
		s.Show = func() string { return s.show() }
		return s
	}
	return slotTypes[abi.Element(p.Type).Kind()].made(p)
}

// packed holds strings or records.
type packed struct {
	call.Block
	decl *hpf.Arg
}

func (s *packed) bind(a *Activation, arg *Arg, to *abi.Value) error {
	d := s.decl
	to.Block, s.Exists, s.Err = &s.Block.Block, false, nil
	if !d.Visible() {
		return nil
	}
	if arg.form != dataForm && !arg.absent() {
		return errStale(d)
	}
	if arg.length = 1; !arg.absent() && d.Dims != nil {
		arg.length = arg.variable().Len()
	}
	isNil := arg.absent() || d.Dims != nil && arg.variable().IsNil()
	switch to.Absent = isNil && d.Optional && (arg.absent() || !d.IsMade() || d.Intent != hpf.Out); {
	case arg.absent() && !d.Optional:
		return fmt.Errorf("it is nil, but is not OPTIONAL; pass a %s", d.Spelling())
	case to.Absent:
		a.Step = a.Step.Int(d.Index)
		arg.length = -1
	default:
		s.Exists = !isNil || !d.IsDynamic()
	}
	a.inputs = a.inputs.Int(arg.length)
	return nil
}

func errStale(d *hpf.Arg) error {
	return fmt.Errorf("it is not what %v declares; run trine bind again", d.Pos)
}

func (s *packed) shape(a *Activation, arg *Arg, to *abi.Value) error {
	d := s.decl
	if to.Absent {
		return nil
	} else if err := a.checkKeptRecord(d); err != nil {
		return err
	}
	n := 0
	if d.Dims == nil || !d.IsMade() || d.Intent != hpf.Out {
		if err := a.shapeList(d, arg, to); err != nil {
			return err
		}
		n = s.Count(len(d.Dims))
	}
	if d.Type == hpf.Record {
		s.Resize(n, abi.PackedSize(d.Derived))
	} else {
		s.Resize(n, longest(d, arg, n))
	}
	clear(s.Bytes)
	if !d.Visible() {
		s.Exists = true
		return nil
	}
	for i := 0; i < n && d.Intent != hpf.Out; i++ {
		if err := Pack(d, elementOf(d, arg.variable(), i), s.Element(i)); err != nil {
			return err
		}
	}
	if d.Role == hpf.Given {
		s.Bind(&a.Call)
	}
	return nil
}

// shapeList gives a block the extents that the interface declares, and the last from the slice if that is open.
func (a *Activation) shapeList(d *hpf.Arg, arg *Arg, to *abi.Value) error {
	if d.Dims == nil {
		return nil
	}
	extents, size, err := a.extents(d)
	if d.IsDynamic() {
		extents[0], size = arg.length, arg.length
	}
	if err != nil {
		return err
	}
	if n, known, err := d.LastDim.Extent(a); err != nil {
		return err
	} else if known && n != extents[len(d.Dims)-1] {
		extents[len(d.Dims)-1], size = n, -1
	}
	if d.Visible() && size != arg.length {
		return fmt.Errorf("the slice has %d elements, but %v declares the shape %s", arg.length, d.Pos, human.Shape(extents[:len(d.Dims)]))
	}
	to.Shape = &a.rankStates[d.Index].shape
	to.Block.Extents, to.Shape.Extents = extents, extents
	return nil
}

// longest returns the length of the longest of n strings that go in.
func longest(d *hpf.Arg, arg *Arg, n int) (length int) {
	for i := 0; i < n && d.Intent != hpf.Out && d.Visible(); i++ {
		length = max(length, elementOf(d, arg.variable(), i).Len())
	}
	return length
}

func elementOf(d *hpf.Arg, v reflect.Value, i int) reflect.Value {
	if d.Dims == nil {
		return v
	}
	return v.Index(i)
}

func (s *packed) deliver(arg *Arg) {
	if s.decl.Intent != hpf.In && arg.length >= 0 {
		s.unpack(arg.variable())
	}
}

func (s *packed) unpack(v reflect.Value) {
	d, n := s.decl, s.Count(len(s.decl.Dims))
	switch {
	case d.IsDynamic() && !s.Exists:
		v.SetZero()
		return
	case d.Dims != nil && (d.IsMade() || v.Len() != n):
		v.Set(reflect.MakeSlice(v.Type(), n, n))
	}
	for i := 0; i < n && len(s.Bytes) == n*s.Width; i++ {
		_ = Unpack(d, elementOf(d, v, i), s.Element(i)) // it cannot fail
	}
}

func (s *packed) forget() {}

func (s *packed) show() string {
	t := GoType(s.decl)
	if s.decl.Dims != nil {
		t = reflect.SliceOf(t)
	}
	v := reflect.New(t).Elem()
	if s.unpack(v); s.decl.Type == hpf.Character {
		return human.Abridge(fmt.Sprintf("%q", v))
	}
	return fmt.Sprintf("%.400s", fmt.Sprint(v))
}
