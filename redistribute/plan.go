// Package redistribute moves an array between any two layouts, changing its
// storage order in the same pass, and fills shadows. It works on plain storage
// and any communicator; programs that use runtime.Array reach it through
// global.Copy and through extrinsic calls.
//
// A [Plan] says what one rank sends and receives. A [Mover] carries plans out:
// in one copy between ranks of a host whose storage came from storage.New, and
// otherwise as pipelined messages. TRINE_SHARED=0 forces messages.
package redistribute

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
)

// A Plan is one rank's share of a move between two layouts. It is a pure
// function of them and the rank, and its size does not grow with the array's.
type Plan struct {
	from, to *layout.Layout
	// Peers are listed by their distance round the ring of ranks, so the oldest
	// unfinished transfer is at the head of both its ends' lists.
	local, sends, receives []transfer
	copyGroups             map[int]*copyGroup // by element size, as a mover has needed them
	tooLarge               int                // an element size at which the move could not go with its vote, or 0
	carried                int                // one at which it could
	stays                  bool               // no rank sends anything
	shifted                bool
}

// A transfer is the product of one overlap for each axis.
type transfer struct {
	peer, size int
	overlaps   []*index.Overlap
}

func newTransfer(peer int, overlaps []*index.Overlap) (t transfer) {
	t.set(peer, overlaps)
	return t
}

func (t *transfer) set(peer int, overlaps []*index.Overlap) {
	if len(overlaps) == 0 {
		overlaps = []*index.Overlap{index.Run(0, 0, 1)}
	}
	t.peer, t.size, t.overlaps = peer, 1, overlaps
	for _, o := range overlaps {
		t.size *= o.Len()
	}
}

func (t *transfer) box() (b kernel.Box) {
	t.orient(&b, false)
	return b
}

// NewPlan returns a rank's plan for moving an array from one layout to another.
// Of a replicated source, each rank reads its own copy if it has one.
//
// Not collective, and needs no MPI.
func NewPlan(from, to *layout.Layout, rank int) (*Plan, error) {
	if err := conform(from, to); err != nil {
		return nil, fmt.Errorf("redistribute: %w", err)
	}
	if rank < 0 || rank >= from.Ranks() {
		return nil, fmt.Errorf("redistribute: there is no rank %d among %d", rank, from.Ranks())
	}
	return planMove(from, to, rank), nil
}

func conform(from, to *layout.Layout) error {
	if from == nil || to == nil {
		return errors.New("a layout is nil; make one with layout.New")
	}
	if from.Ranks() != to.Ranks() {
		return fmt.Errorf("the source is laid out for %d ranks but the target for %d", from.Ranks(), to.Ranks())
	}
	if !hidden.Of(from).SameShape(to) {
		return fmt.Errorf("the source has shape %s but the target has %s", human.Shape(from.Shape()), human.Shape(to.Shape()))
	}
	return nil
}

func planMove(from, to *layout.Layout, rank int) *Plan {
	p := &Plan{from: from, to: to}
	source, target := from.Part(rank), to.Part(rank)
	out, in := intersect(source, to, true), intersect(target, from, false)
	if source.Size() > 0 && target.Size() > 0 {
		own := make([]*index.Overlap, from.Axes())
		for k := range own {
			own[k] = out.overlaps[k][divisionOf(target, k)]
			in.overlaps[k][divisionOf(source, k)] = own[k]
		}
		if !slices.Contains(own, nil) {
			p.local = []transfer{newTransfer(rank, own)}
		}
	}
	if source.Size() > 0 {
		var readers []int
		for replica := range to.Replicas() {
			readers = appendHolders(readers, to, replica, out.divisions)
		}
		if from.Replicas() > 1 {
			readers = slices.DeleteFunc(readers, func(peer int) bool { return replicaFor(from, peer) != source.Replica() })
		}
		p.sends = out.transfers(ahead(readers, rank))
	}
	if target.Size() > 0 {
		p.receives = in.transfers(behind(appendHolders(nil, from, replicaFor(from, rank), in.divisions), rank))
	}
	return p
}

// An intersection is what one part shares with the divisions of another layout. Ranks in
// one division have the same overlap along that axis, which the kernels notice by
// its address.
type intersection struct {
	other     *layout.Layout
	overlaps  [][]*index.Overlap // by axis and division
	divisions [][]int            // by axis, those with an overlap
}

func intersect(part layout.Part, other *layout.Layout, sending bool) intersection {
	if part.Size() == 0 {
		return intersection{}
	}
	m := intersection{other, make([][]*index.Overlap, other.Axes()), make([][]int, other.Axes())}
	for k, n := range hidden.Of(other).Divisions() {
		mine, batch := index.Set(part.Indices(k)), index.NewBatch(n)
		m.overlaps[k], m.divisions[k] = make([]*index.Overlap, n), make([]int, 0, n)
		for division := range n {
			var o *index.Overlap
			if theirs := index.Set(hidden.Of(other).Indices(k, division)); sending {
				o = batch.Intersect(mine, theirs)
			} else {
				o = batch.Intersect(theirs, mine)
			}
			if o != nil {
				m.overlaps[k][division], m.divisions[k] = o, append(m.divisions[k], division)
			}
		}
	}
	return m
}

func (m intersection) transfers(peers []int) []transfer {
	axes := len(m.overlaps)
	list, overlaps := make([]transfer, len(peers)), make([]*index.Overlap, len(peers)*axes)
	for i, peer := range peers {
		part, own := m.other.Part(peer), overlaps[i*axes:][:axes:axes]
		for k, along := range m.overlaps {
			if own[k] = along[0]; len(along) > 1 {
				own[k] = along[divisionOf(part, k)]
			}
		}
		list[i].set(peer, own)
	}
	return list
}

// Kept returns the number of elements that the rank copies within its own memory.
//
// Not collective.
func (p *Plan) Kept() int { return elements(p.local) }

// Sends yields each other rank that this one sends to, and how many elements.
//
// Not collective.
func (p *Plan) Sends() iter.Seq2[int, int] { return peers(p.sends) }

// Receives yields each other rank that this one receives from, and how many elements.
//
// Not collective.
func (p *Plan) Receives() iter.Seq2[int, int] { return peers(p.receives) }

func peers(list []transfer) iter.Seq2[int, int] {
	return func(yield func(rank, elements int) bool) {
		for _, t := range list {
			if !yield(t.peer, t.size) {
				return
			}
		}
	}
}

func elements(list []transfer) (n int) {
	for i := range list {
		n += list[i].size
	}
	return n
}
