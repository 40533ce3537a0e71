package fft

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/storage"
)

// byMessages is the same on all ranks. It is a variable so that tests can take both ways.
var byMessages = func(t *team.Team) bool { return t.Comm().Size() > 1 && t.Voter().Draft() == nil }

// An array is a rank's part of an operand or of a temporary.
type array[T Number] struct {
	storage.View[T]
	layout   *layout.Layout
	fastest  int
	borrowed []byte
}

// transform follows a route. At most two temporaries are in use at a time. Collective.
func transform[M, D, S Number](o *collective.Operation, r *route, dst storage.View[D], src storage.View[S]) {
	in, out := &array[S]{View: src, layout: r.src, fastest: fastest(r.src)}, &array[D]{View: dst, layout: r.dst}
	if len(r.sweeps) == 1 {
		advance(o, &r.sweeps[0], out, in)
		return
	}
	between, last := advance[M](o, &r.sweeps[0], nil, in), len(r.sweeps)-1
	for i := 1; i < last; i++ {
		between = advance[M](o, &r.sweeps[i], nil, between)
	}
	advance(o, &r.sweeps[last], out, between)
}

// advance does a sweep into dst, or if that is nil into a temporary that it returns. On one host the sweep
// does the moves before and after it too, by reading and writing the other ranks' parts. Collective.
func advance[D, S Number](o *collective.Operation, s *sweep, dst *array[D], src *array[S]) *array[D] {
	mover, out := o.Team.Mover(), dst
	sources, reads := reach(o, src, &s.source)
	if sources == nil {
		moved := temporary[S](o, s.from, src.fastest)
		collective.Check(redistribute.Copy(mover, moved.View, s.from, src.View, src.layout))
		src.release()
		src, sources = moved, moved.own()
	}
	var targets []piece
	writes := false
	if dst != nil {
		targets, writes = reach(o, dst, &s.target)
	}
	if targets == nil {
		out = temporary[D](o, s.to, s.fastest)
		targets = out.own()
	}
	if part := o.Part(s.from); part.Size() > 0 {
		s.run(part, targets, sources)
	}
	if reads || writes {
		hidden.Of(mover).Leave()
	}
	src.release()
	if dst != nil && out != dst {
		collective.Check(redistribute.Copy(mover, dst.View, dst.layout, out.View, s.to))
		out.release()
	}
	return out
}

// reach returns the memory in which a rank's part of a sweep lies, or nil on all ranks if the array
// must be moved. It reports whether the memory is other ranks' too. Collective.
func reach[T Number](o *collective.Operation, a *array[T], e *elsewhere) (pieces []piece, shared bool) {
	if !e.moves {
		return a.own(), false
	}
	sides := make([]kernel.Side, len(e.ranks))
	small := a.borrowed == nil && a.layout.Size()*raw.Size[T]() < shm.MinBytes // and so not shared
	if !e.boxed || small || byMessages(o.Team) || !hidden.Of(o.Team.Mover()).Reach(a.side(), e.ranks, sides) {
		return nil, false
	}
	pieces = make([]piece, len(sides))
	for i, side := range sides {
		for k, lo := range e.boxes[i].lo {
			side.Offset -= lo * side.Stride[k]
		}
		pieces[i] = piece{side, &e.boxes[i]}
	}
	return pieces, true
}

func (a *array[T]) own() []piece { return []piece{{Side: a.side()}} }

func (a *array[T]) side() kernel.Side {
	if a.Size() == 0 {
		return kernel.Side{}
	}
	return kernel.SideOf[T](a.View)
}

func (a *array[T]) release() {
	shm.Return(a.borrowed)
	a.borrowed = nil
}

// temporary returns an array of arbitrary values that runs along an axis. Collective.
func temporary[T Number](o *collective.Operation, l *layout.Layout, along int) *array[T] {
	const cacheLine = 64
	axes := slices.Insert(slices.DeleteFunc(fastestFirst(l), func(k int) bool { return k == along }), 0, along)
	shape, room := o.Part(l).Shape(), make([]int, len(axes))
	for i, k := range axes {
		room[i] = shape[k]
	}
	// Whole cache lines can be streamed, and an odd number of them keeps rows out of each other's sets.
	// But a message goes in place only if it has no gaps.
	if each := cacheLine / raw.Size[T](); room[0] >= 8*each && len(room) > 1 && !byMessages(o.Team) {
		room[0] = ((room[0]+each-1)/each | 1) * each
	}
	// A smaller block would be neither pooled nor shared.
	memory, _, err := shm.Borrow(max(index.Product(room)*raw.Size[T](), shm.MinBytes))
	if err != nil {
		err = fmt.Errorf("a temporary for %v: %w", l, err)
	}
	o.Share(err)
	v := collective.Must(storage.Wrap(raw.Cast[T](memory)[:index.Product(room)], layout.ColumnMajor, room...))
	return &array[T]{v.Slice(0, 0, shape[along], 1).Transpose(axes...), l, along, memory}
}
