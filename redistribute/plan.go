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

	"github.com/trine-hpc/trine/internal/human"
	"github.com/trine-hpc/trine/internal/index"
	"github.com/trine-hpc/trine/internal/kernel"
	"github.com/trine-hpc/trine/layout"
)

// A Plan is one rank's share of a move between two layouts. It is a pure
// function of them and the rank, and its size does not grow with the array's.
type Plan struct {
	from, to *layout.Layout
	// Peers are listed by their distance round the ring of ranks, so the oldest
	// unfinished transfer is at the head of both its ends' lists.
	local, sends, receives []transfer
}

// A transfer is the product of one overlap for each axis.
type transfer struct {
	peer, size int
	overlaps   []*index.Overlap
}

func newTransfer(peer int, overlaps []*index.Overlap) transfer {
	t := transfer{peer, 1, slices.Clone(overlaps)}
	if len(overlaps) == 0 {
		t.overlaps = []*index.Overlap{index.Run(0, 0, 1)}
	}
	for _, o := range overlaps {
		t.size *= o.Len()
	}
	return t
}

func (t *transfer) box() (b kernel.Box) {
	b.Axes = len(t.overlaps)
	for k, o := range t.overlaps {
		b.Windows[k] = kernel.All(o)
	}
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
	same := from.Axes() == to.Axes()
	for k := 0; same && k < from.Axes(); k++ {
		same = from.Extent(k) == to.Extent(k)
	}
	if !same {
		return fmt.Errorf("the source has shape %s but the target has %s", human.Shape(from.Shape()), human.Shape(to.Shape()))
	}
	return nil
}

// build fills in p from what pair finds between each source and target rank.
func (p *Plan) build(rank int, pair func(list []transfer, src, dst, peer int) []transfer) *Plan {
	n := p.from.Ranks()
	p.local = pair(nil, rank, rank, rank)
	for distance := 1; distance < n; distance++ {
		ahead, behind := (rank+distance)%n, (rank-distance+n)%n
		p.sends = pair(p.sends, rank, ahead, ahead)
		p.receives = pair(p.receives, behind, rank, behind)
	}
	return p
}

func planMove(from, to *layout.Layout, rank int) *Plan {
	// Ranks in one row of a grid have the same overlap along that axis. The
	// kernels notice that by its address.
	known := map[[2]index.Set]*index.Overlap{}
	overlaps := make([]*index.Overlap, from.Axes())
	return (&Plan{from: from, to: to}).build(rank, func(list []transfer, src, dst, peer int) []transfer {
		source, target := from.Part(src), to.Part(dst)
		replica := from.Part(dst).Replica()
		if replica < 0 {
			replica = dst % from.Replicas()
		}
		if source.Replica() != replica || target.Replica() < 0 {
			return list
		}
		for k := range overlaps {
			sets := [2]index.Set{index.Set(source.Indices(k)), index.Set(target.Indices(k))}
			if overlaps[k] = known[sets]; overlaps[k] == nil {
				if overlaps[k] = index.Intersect(sets[0], sets[1]); overlaps[k] == nil {
					return list
				}
				known[sets] = overlaps[k]
			}
		}
		return append(list, newTransfer(peer, overlaps))
	})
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
