package interpret

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// made holds an array of numbers that is a function's result, ALLOCATABLE or a POINTER.
// Any input goes by the argument's arraySlot, and what the routine makes becomes a new array.
type made[T storage.Element] struct {
	call.Hook
	decl   *hpf.Arg
	block  abi.Block
	result *dist.Array[T]
}

func newMade[T storage.Element](p *Param) blockSlot {
	return &made[T]{Hook: call.Hook{Name: p.Name}, decl: p.Arg}
}

func (s *made[T]) bind(a *Activation, arg *Arg, to *abi.Value) error {
	d := s.decl
	if !arg.absent() && (arg.form != arrayForm || arg.element != kindOf[T]()) || d.IsMade() && !d.Optional && arg.out == nil {
		return errStale(d)
	}
	to.Block, s.block = &s.block, abi.Block{}
	if d.IsMade() {
		s.Finish = func(_ *call.Call, failed bool) error { return s.finish(a, failed) }
		s.Bind(&a.Call)
	}
	if !d.IsDistributed() {
		return nil
	} else if to.Absent = arg.ref == nil; to.Absent { // or unallocated
		a.noteAbsent(d)
		return nil
	}
	given, err := a.arrays[d.Index].given(a.Team(), arg)
	a.inputs = a.inputs.Layout(given)
	return err
}

// shape refuses to assume that the parts lie in the ranks' order along the last axis, where an argument's do not.
func (s *made[T]) shape(a *Activation, _ *Arg, _ *abi.Value) error {
	d := s.decl
	if !d.IsMade() || a.decl.Serial || a.hasSameInputs() || !a.decl.Join(d).Assumed {
		return nil
	}
	for _, x := range a.arrayArgs {
		if l := a.arrays[x.Index].declared(); !a.values[x.Index].Absent && !liesInOrder(l, len(d.Dims) > 1) {
			return fmt.Errorf("nothing says how the ranks' parts of it fit together, and %s is %v; add a line that ALIGNs it with an argument, "+
				"or DISTRIBUTE it by BLOCK on the axis along which the parts follow one another", x.Name, l)
		}
	}
	return nil
}

// liesInOrder reports whether the parts of a layout are copies, or follow one another along one axis, which may have to be the last.
func liesInOrder(l *layout.Layout, last bool) bool {
	for k := l.Axes() - 1; k >= 0 && l.Replicas() < l.Ranks() && (!last || k == l.Axes()-1); k-- {
		sizes, formats := make([]int, l.Ranks()), make([]layout.Format, l.Axes())
		for rank := range sizes {
			if part := l.Part(rank); part.Size() > 0 {
				sizes[rank] = part.Indices(k).Len()
			}
		}
		formats[k] = layout.GenBlock(sizes...)
		if inOrder, err := layout.New(layout.Dist(formats...), l.Ranks(), l.Shape()...); err == nil && inOrder.SameOwners(l) {
			return true
		}
	}
	return l.Replicas() == l.Ranks() || slices.Contains(l.Shape(), 0)
}

func (s *made[T]) forget() { s.block, s.result = abi.Block{}, nil }

func (s *made[T]) deliver(arg *Arg) {
	if arg.out != nil {
		*(**dist.Array[T])(arg.out) = s.result
	}
}

// finish puts the ranks' parts together. Collective.
func (s *made[T]) finish(a *Activation, failed bool) error {
	t, axes := a.Team(), len(s.decl.Dims)
	if failed {
		return nil
	} else if err := t.Share(s.block.Err); err != nil {
		return err
	}
	mine := slices.Clone(s.block.Extents[:axes])
	if !s.block.Exists {
		mine[0] = -1
	}
	all := make([]int, t.Comm().Size()*axes)
	if err := mpi.Allgather(t.Comm(), mine, all); err != nil {
		return err
	}
	l, err := a.joined(s.decl, slices.Collect(slices.Chunk(all, axes)))
	if l == nil {
		return err
	}
	view, err := storage.WrapPart(raw.Cast[T](s.block.Bytes), l.Part(t.Comm().Rank()))
	if err != nil {
		return err
	}
	if s.result = dist.New(t, l, view); l.Replicas() > 1 {
		return s.result.RequireSameCopies()
	}
	return nil
}

// joined returns the layout of parts with these shapes, or nil if no rank has one. A rank that has none has a first extent of -1.
func (a *Activation) joined(d *hpf.Arg, parts [][]int) (*layout.Layout, error) {
	first := slices.IndexFunc(parts, func(shape []int) bool { return slices.Min(shape) > 0 })
	if first < 0 {
		first = slices.IndexFunc(parts, func(shape []int) bool { return shape[0] >= 0 })
	}
	if first < 0 {
		return nil, nil
	} else if a.decl.Serial {
		return layout.New(layout.Serial, len(parts), parts[0]...)
	}
	m, shape := layout.Replicated, slices.Clone(parts[first])
	remedy := "every rank must make the same, or else DISTRIBUTE the axis along which the parts lie"
	switch join := a.decl.Join(d); {
	case join.Like != nil:
		like, err := a.Layout(join.Like)
		if err == nil {
			m, err = d.Mapping(a)
		}
		if err != nil {
			return nil, err
		}
		shape, remedy = like.Shape(), "make it with the shape that the rank owns of "+join.Like.Name+", or DISTRIBUTE one axis in place of its ALIGN"
	case join.Axis >= 0:
		sizes, formats := make([]int, len(parts)), make([]layout.Format, len(shape))
		shape[join.Axis] = 0
		for rank, part := range parts {
			if slices.Min(part) > 0 || slices.Min(parts[first]) == 0 && part[0] >= 0 {
				sizes[rank] = part[join.Axis]
			}
			shape[join.Axis] += sizes[rank]
		}
		formats[join.Axis] = layout.GenBlock(sizes...)
		m, remedy = layout.Dist(formats...), "name the axis along which the parts lie in a DISTRIBUTE line, or ALIGN it with an argument"
	}
	l, err := layout.New(m, len(parts), shape...)
	for rank := 0; err == nil && rank < len(parts); rank++ {
		if want := l.Part(rank); !slices.Equal(want.Shape(), parts[rank]) && (want.Size() > 0 || slices.Min(parts[rank]) > 0) {
			has := "left it unallocated"
			if parts[rank][0] >= 0 {
				has = "made it with shape " + human.Shape(parts[rank])
			}
			return nil, fmt.Errorf("rank %d %s, but its part of the whole would have shape %s; %s", rank, has, human.Shape(want.Shape()), remedy)
		}
	}
	return l, err
}
