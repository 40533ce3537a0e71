package redistribute

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

const opFillShadows = "FillShadows"

// onShadows runs an operation that follows the plan of l's shadows.
func onShadows[T storage.Element](m *Mover, op string, v storage.View[T], l *layout.Layout, execute func([]move) error) error {
	err := checkView(m, "view", v, l)
	if err == nil && !v.Strided() {
		err = errors.New("the view has an axis with no stride")
	}
	for k := 0; err == nil && k < l.Axes(); k++ {
		if v.Shadow(k) != l.Shadow(k) {
			err = fmt.Errorf("axis %d of the view has a shadow of %v, but the layout has %v", k, v.Shadow(k), l.Shadow(k))
		}
	}
	r := [1]request{requestFor[T](l, l)}
	if err == nil {
		r[0].src = kernel.SideOf[T](v)
		r[0].dst = r[0].src
	}
	return m.run(op, r[:], err, planFilling, execute)
}

func planFilling(l, _ *layout.Layout, rank int) *Plan { return planShadows(l, rank) }

// FillShadows sets the shadow cells of v, this rank's part under l, to the
// current values of the elements that they stand for, corners included. Cells
// beyond the edge of an axis that is not periodic become zero.
//
// Collective: all ranks pass the same layout and element type. Wrong arguments
// on any rank give the same error on all, and nothing moves.
func FillShadows[T storage.Element](m *Mover, v storage.View[T], l *layout.Layout) error {
	err := onShadows(m, opFillShadows, v, l, func(moves []move) error { return m.fill(moves) })
	if err == nil {
		kernel.ClearEdges[T](&v, l, m.comm.Rank())
	}
	return err
}

// fill does moves in which each rank fills its own target, if it can reach the sources. Collective.
func (m *Mover) fill(moves []move) error {
	if m.voter.Draft() == nil {
		return m.executePairwise(moves)
	}
	rest := moves[:0]
	for i := range moves {
		if len(moves) > 1 {
			m.publish(&moves[i])
			m.voter.All(true)
		}
		if !m.pull(&moves[i], nil) {
			rest = append(rest, moves[i])
		}
	}
	return m.executePairwise(rest)
}

// An Exchange is the filling of shadows, begun by [StartShadows].
type Exchange struct {
	mover    *Mover
	move     move
	memory   []byte
	requests []*mpi.Request
}

// StartShadows begins [FillShadows], and [Exchange.Wait] completes it. The
// shadows get the values that the elements have now, so the caller may read and
// write its elements meanwhile, but not its shadows.
//
// Collective, like FillShadows.
func StartShadows[T storage.Element](m *Mover, v storage.View[T], l *layout.Layout) (*Exchange, error) {
	e := new(Exchange)
	err := onShadows(m, "StartShadows", v, l, func(moves []move) (err error) {
		e.mover, e.move = m, moves[0]
		x := wholeMove{m, &e.move}
		if e.memory, e.requests, err = x.postAll(x.plan.receives, x.plan.sends, sourceEnd); err != nil {
			return err
		}
		m.copyShared(x.move, nil)
		m.pending = append(m.pending, e)
		return nil
	})
	if err != nil {
		return nil, err
	}
	kernel.ClearEdges[T](&v, l, m.comm.Rank())
	return e, nil
}

// Wait returns when the shadows are filled. Waiting again does nothing.
//
// Collective, but ranks need not wait at the same point.
func (e *Exchange) Wait() error {
	if e == nil || e.mover == nil {
		return nil
	}
	m, x := e.mover, wholeMove{e.mover, &e.move}
	if !m.busy.CompareAndSwap(false, true) {
		return fmt.Errorf("redistribute: Wait: the mover is %w", mpi.ErrConcurrent)
	}
	defer m.busy.Store(false)
	defer profile.Move().End()
	m.pending = slices.DeleteFunc(m.pending, func(other *Exchange) bool { return other == e })
	if err := mpi.WaitAll(e.requests...); err != nil {
		return err
	}
	rest := e.memory
	for i := range x.plan.receives {
		rest = rest[len(x.unpack(&x.plan.receives[i], targetEnd, rest)):]
	}
	m.traffic.Local += elements(x.plan.local) * x.size
	m.traffic.Messages += elements(x.plan.receives) * x.size
	shm.Return(e.memory)
	*e = Exchange{}
	return nil
}

// AddShadows is the reverse of [FillShadows]: it adds each shadow cell to the
// element that it stands for, and then sets all shadow cells to zero.
//
// Collective, like FillShadows.
func AddShadows[T float32 | float64 | complex64 | complex128 | int32 | int64 | uint8](m *Mover, v storage.View[T], l *layout.Layout) error {
	err := onShadows(m, "AddShadows", v, l, func(moves []move) error {
		x := wholeMove{m, &moves[0]}
		memory, err := x.exchangeAll(x.plan.sends, x.plan.receives, targetEnd)
		if err != nil {
			return err
		}
		defer shm.Return(memory)
		add := func(t *transfer, terms []T) {
			sums := make([]T, t.size)
			x.pack(t, sourceEnd, raw.Cast[byte](sums))
			for i := range sums {
				sums[i] += terms[i]
			}
			x.unpack(t, sourceEnd, raw.Cast[byte](sums))
		}
		for i := range x.plan.local {
			t := &x.plan.local[i]
			terms := make([]T, t.size)
			x.pack(t, targetEnd, raw.Cast[byte](terms))
			add(t, terms)
		}
		arrived := raw.Cast[T](memory)
		for i := range x.plan.sends {
			add(&x.plan.sends[i], arrived)
			arrived = arrived[x.plan.sends[i].size:]
		}
		return nil
	})
	if err == nil {
		v.ClearShadows()
	}
	return err
}

// A wholeMove is a move whose messages are whole transfers, as those of shadows are.
type wholeMove struct {
	*Mover
	*move
}

// An end is one side of a transfer. For shadows, the elements are the source.
type end bool

const (
	sourceEnd end = false
	targetEnd end = true
)

// pack copies one end of a transfer to the start of buf, and returns the bytes used.
func (x wholeMove) pack(t *transfer, from end, buf []byte) []byte {
	var work [1]kernel.Transfer
	t.orient(&work[0].Box, from == targetEnd)
	work[0].Src = x.src
	return x.copyPacked(&work, false, buf[:t.size*x.size])
}

// unpack is the reverse of pack.
func (x wholeMove) unpack(t *transfer, to end, buf []byte) []byte {
	var work [1]kernel.Transfer
	t.orient(&work[0].Box, to == sourceEnd)
	work[0].Dst = x.dst
	return x.copyPacked(&work, true, buf[:t.size*x.size])
}

// copyPacked does a transfer that has buf for its source, or else for its target.
func (x wholeMove) copyPacked(work *[1]kernel.Transfer, unpacking bool, buf []byte) []byte {
	if side := work[0].Packed(buf, axisOrder(x.plan.from), x.size); unpacking {
		work[0].Src = side
	} else {
		work[0].Dst = side
	}
	x.copier.Copy(x.size, false, work[:])
	return buf
}

// orient sets b to a transfer's box. The kernels read at an overlap's source and write at its target,
// so it must be reversed to go from the shadow to the elements.
func (t *transfer) orient(b *kernel.Box, reversed bool) {
	b.Axes = len(t.overlaps)
	for k, o := range t.overlaps {
		if reversed {
			o = o.Reversed()
		}
		w := &b.Windows[k]
		w.Overlap, w.Lo, w.Hi = o, 0, o.Len()
	}
}

// exchangeAll is postAll, and waits for the messages.
func (x wholeMove) exchangeAll(in, out []transfer, from end) ([]byte, error) {
	memory, requests, err := x.postAll(in, out, from)
	if err == nil {
		err = mpi.WaitAll(requests...)
	}
	return memory, err
}

// postAll starts one message for each transfer. What arrives comes first in memory.
func (x wholeMove) postAll(in, out []transfer, from end) (memory []byte, requests []*mpi.Request, err error) {
	if memory, _, err = shm.Borrow((elements(in) + elements(out)) * x.size); err != nil {
		return nil, nil, err
	}
	requests, rest := make([]*mpi.Request, len(in)+len(out)), memory
	for i := 0; i < len(requests) && err == nil; i++ {
		var buf []byte
		if i < len(in) {
			buf = rest[:in[i].size*x.size]
			requests[i], err = mpi.Irecv(x.comm, buf, in[i].peer, tagShadow)
		} else {
			t := &out[i-len(in)]
			buf = x.pack(t, from, rest)
			requests[i], err = mpi.Isend(x.comm, buf, t.peer, tagShadow)
		}
		rest = rest[len(buf):]
	}
	return memory, requests, err
}
