package interpret

import (
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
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
	windows  *index.Windows
}

// A windowSlot is a window of any type.
type windowSlot interface {
	set(w *index.Windows, first [layout.MaxAxes]int)
	extent(rank, axis int) int
}

func newWindow[T storage.Element](p *Param, strided bool) arraySlot {
	s := &window[T]{slot: call.Window[T]{Name: p.Name, Intent: p.CallIntent, Strided: strided}}
	if s.Name = p.Name; p.RowMajor {
		s.slot.Order = layout.RowMajor
	}
	return s
}

// set keeps the old windows if they are the same, and so all that has been worked out from them.
func (s *window[T]) set(w *index.Windows, first [layout.MaxAxes]int) {
	if s.slot.First = first; s.windows == nil || s.windows.ID != w.ID {
		s.windows = w
	}
}

func (s *window[T]) extent(rank, axis int) int           { return s.windows.Box(rank)[axis].Len() }
func (s *window[T]) declared() *layout.Layout            { return s.mapped }
func (s *window[T]) Guarded(c *call.Call) guard.Argument { return s.slot.Guarded(c) }

func (s *window[T]) bind(c *call.Call, arg *Arg, declared *layout.Layout, to *abi.Value) error {
	s.mapped = declared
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
	shape, ranks := declared.Shape(), declared.Ranks()
	var first [layout.MaxAxes]int
	periodic, boxes, idle := make([]bool, len(shape)), make([][]index.Window, ranks), make([]bool, ranks)
	for k := range shape {
		periodic[k] = d.Periodic(k)
		if first[k], err = d.FirstIndex(k, a); err != nil {
			return err
		}
	}
	env := &otherRank{Activation: a, layouts: map[*hpf.Arg]*layout.Layout{d: declared}}
	for rank := range ranks {
		env.rank, env.asked, env.holds, boxes[rank] = rank, false, false, make([]index.Window, len(shape))
		for k := 0; k < len(shape) && (rank == 0 || !a.decl.Serial); k++ {
			if boxes[rank][k], err = d.Window(k, shape[k], env); err != nil {
				return err
			}
		}
		idle[rank] = env.asked && !env.holds
	}
	a.arrays[d.Index].(windowSlot).set(index.NewWindows(shape, periodic, boxes, idle), first)
	return nil
}

// An otherRank is the [hpf.Env] of any rank in this call.
type otherRank struct {
	*Activation
	rank    int
	layouts map[*hpf.Arg]*layout.Layout // since the arrays may not be bound yet
	// These say whether the bounds asked about the rank's part of an array, and whether any of those has elements.
	asked, holds bool
}

// Scalar is part of [hpf.Env].
func (s *otherRank) Scalar(d *hpf.Arg) (hpf.Value, error) {
	if d.Role == hpf.Supplied {
		return hpf.Eval(d.Supply, s)
	}
	return s.Activation.Scalar(d)
}

// Inquire is part of [hpf.Env].
func (s *otherRank) Inquire(q *hpf.Inquiry) (_ int, err error) {
	switch {
	case q.Name == "RANK":
		return s.rank, nil
	case q.Array == nil || q.Name == "SIZE" || !s.isMapped(q.Array):
		return s.Activation.Inquire(q)
	case s.layouts[q.Array] == nil:
		if s.layouts[q.Array], err = s.resolve(q.Array); err != nil {
			return 0, fmt.Errorf("its BOUNDS depend on %w", call.Blame(q.Array.Name, err))
		}
	}
	part := s.layouts[q.Array].Part(s.rank)
	s.asked, s.holds = true, s.holds || part.Size() > 0
	return s.askPart(q, part)
}
