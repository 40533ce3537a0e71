package interpret

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/core/list"
	"github.com/trine-hpc/trine/internal/hpf"
)

// Particles passes a list of particles.
func Particles(l *list.List) Arg {
	return Arg{form: listForm, element: reflect.Struct, ref: unsafe.Pointer(l)}
}

// particles holds a list. Its block is native records: the list's own memory, if the two types lie alike.
type particles struct {
	call.List
	decl  *hpf.Arg
	block abi.Block
	match *match // for the last list's type
}

func (s *particles) bind(a *Activation, arg *Arg, to *abi.Value) error {
	if arg.form != listForm {
		return errStale(s.decl)
	}
	l := (*list.List)(arg.ref)
	if err := s.Bind(&a.Call, l); err != nil {
		return err
	}
	if arg.length = l.Len(); s.decl.Intent == hpf.Out {
		arg.length = 0
	}
	to.Block, a.inputs = &s.block, a.inputs.Int(arg.length)
	return nil
}

func (s *particles) shape(a *Activation, arg *Arg, to *abi.Value) error {
	d, l, n := s.decl, s.List.List, arg.length
	if a.isKept(d) {
		return errors.New("the routine stores a pointer to it, but particles move; make the routine store their values")
	}
	room, known, err := d.LastDim.Extent(a)
	switch {
	case err != nil:
		return err
	case !known:
		room = n
	case room < n || room > n && d.Particles.Count == nil:
		return fmt.Errorf("this rank has %d particles, but %v declares %d; work that extent out from LOCAL_SIZE(%s)", n, d.Pos, room, d.Name)
	case room > 1<<40:
		return fmt.Errorf("%v declares room for %d particles, which no rank has; declare fewer", d.Pos, room)
	}
	if s.match == nil || s.match.goType != l.Element() {
		if s.match, err = newMatch(a.native.Library(), d.Derived, l.Element()); err != nil {
			return err
		}
	}
	s.block = abi.Block{Width: s.match.nativeSize, Exists: true}
	s.block.Extents[0] = room
	to.Shape = &a.rankStates[d.Index].shape
	to.Shape.Extents = s.block.Extents

	// The ranks have yet to vote, so the list must keep its particles, even if it is an output.
	if s.match.alike && d.Intent != hpf.Out {
		s.block.Bytes = l.Grow(room)
		clear(s.block.Bytes[n*s.block.Width:])
		return nil
	}
	s.block.Bytes = list.Alloc(room * s.block.Width)
	return s.match.toNative(s.block.Bytes, l.Bytes(), n)
}

// returned gives the list what the routine has left, even if the call then fails, as an array would hold it.
func (s *particles) returned(a *Activation) error {
	d, n := s.decl, s.block.Extents[0]
	if d.Intent == hpf.In {
		return nil
	}
	if count := d.Particles.Count; count != nil {
		left := a.scalars[count.Index].value().Int
		if left < 0 || left > n {
			return fmt.Errorf("the routine has set %s to %d, but had room for %d particles; declare a greater extent at %v", count.Name, left, n, d.Pos)
		}
		n = left
	}
	if native := s.block.Bytes[:n*s.block.Width]; s.match.alike {
		s.List.List.Set(native)
	} else {
		s.List.List.Set(s.match.fromNative(native, n))
	}
	return nil
}

func (s *particles) deliver(*Arg) {}
func (s *particles) forget()      { s.block = abi.Block{} }
