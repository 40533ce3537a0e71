package interpret

import (
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// A window holds an array that has BOUNDS. Its mapping only answers inquiries.
type window[T storage.Element] struct {
	array[T] // for what it says of the caller's array
	slot     call.Window[T]
	mapped   *layout.Layout
	foundWindows
}

// foundWindows are all the ranks' windows of an array.
type foundWindows struct {
	windows *index.Windows
	first   [layout.MaxAxes]int // the declared index of its first element
	read    agree.Hash          // what they were worked out from
}

// A windowSlot is a window of any type.
type windowSlot interface{ found() *foundWindows }

func newWindow[T storage.Element](p *Param, strided bool) arraySlot {
	s := &window[T]{slot: call.Window[T]{Name: p.Name, Intent: p.CallIntent, Strided: strided}}
	if s.Name = p.Name; p.RowMajor {
		s.slot.Order = layout.RowMajor
	}
	return s
}

func (s *window[T]) found() *foundWindows                { return &s.foundWindows }
func (s *window[T]) declared() *layout.Layout            { return s.mapped }
func (s *window[T]) Guarded(c *call.Call) guard.Argument { return s.slot.Guarded(c) }

func (s *window[T]) bind(c *call.Call, arg *Arg, declared *layout.Layout, to *abi.Value) error {
	s.mapped, s.slot.First = declared, s.first
	if err := s.slot.Bind(c, (*dist.Array[T])(arg.ref), s.windows); err != nil {
		return err
	}
	v := &s.slot.View
	for k := range v.Axes() {
		s.shape.Extents[k], s.shape.Strides[k] = v.Extent(k), v.Stride(k)
	}
	if to.Shape = &s.shape; v.Size() > 0 {
		to.Data = unsafe.Pointer(&v.Data()[v.Origin()])
	}
	return nil
}

// findWindows works out every rank's window of d, so that none need ask another.
func (a *Activation) findWindows(d *hpf.Arg, declared *layout.Layout) (err error) {
	shape, ranks, found := declared.Shape(), declared.Ranks(), a.arrays[d.Index].(windowSlot).found()
	env := &otherRank{Activation: a, layouts: map[*hpf.Arg]*layout.Layout{d: declared}, read: agree.Hash(0).Layout(declared)}
	// One rank's bounds read all that any do, so a step's number among the arguments costs no more than that.
	first, err := env.box(d, shape)
	read := env.read
	if err != nil || found.windows != nil && read == found.read {
		return err
	}
	periodic, boxes, idle := make([]bool, len(shape)), make([][]index.Window, ranks), make([]bool, ranks)
	for rank := range ranks {
		if env.rank = rank; rank == 0 {
			boxes[rank] = first
		} else if a.decl.Serial {
			boxes[rank] = make([]index.Window, len(shape))
		} else if boxes[rank], err = env.box(d, shape); err != nil {
			return err
		}
		idle[rank] = env.asked && !env.holds
	}
	now := foundWindows{read: read}
	for k := range shape {
		periodic[k] = d.Periodic(k)
		if now.first[k], err = d.FirstIndex(k, a); err != nil {
			return err
		}
	}
	now.windows = index.NewWindows(shape, periodic, boxes, idle)
	*found = now
	return nil
}

// An otherRank is the [hpf.Env] of any rank in this call.
type otherRank struct {
	*Activation
	rank    int
	layouts map[*hpf.Arg]*layout.Layout // since the arrays may not be bound yet
	read    agree.Hash                  // all that it has been asked, but for the rank
	// These say whether the bounds asked about the rank's part of an array, and whether any of those has elements.
	asked, holds bool
}

func (s *otherRank) box(d *hpf.Arg, shape []int) (box []index.Window, err error) {
	s.asked, s.holds, box = false, false, make([]index.Window, len(shape))
	for k := 0; k < len(shape) && err == nil; k++ {
		box[k], err = d.Window(k, shape[k], s)
	}
	return box, err
}

// Scalar is part of [hpf.Env].
func (s *otherRank) Scalar(d *hpf.Arg) (hpf.Value, error) {
	if d.Role == hpf.Supplied {
		return hpf.Eval(d.Supply, s)
	}
	v, err := s.Activation.Scalar(d)
	s.read = s.read.Int(v.Int)
	return v, err
}

// Inquire is part of [hpf.Env].
func (s *otherRank) Inquire(q *hpf.Inquiry) (n int, err error) {
	switch {
	case q.Name == "RANK":
		return s.rank, nil
	case q.Array == nil || q.Name == "SIZE" || !s.isMapped(q.Array):
		n, err = s.Activation.Inquire(q)
		s.read = s.read.Int(n)
		return n, err
	case s.layouts[q.Array] == nil:
		if s.layouts[q.Array], err = s.resolve(q.Array); err != nil {
			return 0, fmt.Errorf("its BOUNDS depend on %w", call.Blame(q.Array.Name, err))
		}
		s.read = s.read.Layout(s.layouts[q.Array])
	}
	part := s.layouts[q.Array].Part(s.rank)
	s.asked, s.holds = true, s.holds || part.Size() > 0
	return s.askPart(q, part)
}
