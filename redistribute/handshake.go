package redistribute

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

// Between two ranks of a host, one end of a transfer offers its memory and the
// other does the copying, then replies. The offer also says "I am ready", and the
// reply "I am done". If the memory is not shared or cannot be mapped, both ends
// learn it this way and leave the transfer to messages.

// Tags. Transfers between one pair of ranks match by their order.
const (
	tagPiece = iota
	tagSourceOffer
	tagSourceReply
	tagTargetOffer
	tagTargetReply
	tagShadow
)

// An offer is a side of a transfer, as another process can use it.
type offer struct {
	address shm.Address
	offset  int
	stride  kernel.Vector
}

func offerOf(s kernel.Side) offer { return offer{shm.Locate(s.Base), s.Offset, s.Stride} }

// side has no base if the memory cannot be mapped.
func (o *offer) side() kernel.Side {
	return kernel.Side{Base: shm.Attach(o.address), Offset: o.offset, Stride: o.stride}
}

// A handshake is one transfer's offer and reply.
type handshake struct {
	boundTransfer
	sending bool // this rank holds the source
	copying bool // and not offering
	offer   offer
	done    bool // the reply
}

func (d *handshake) tags() (offer, reply int) {
	if d.sending == d.copying {
		return tagTargetOffer, tagTargetReply
	}
	return tagSourceOffer, tagSourceReply
}

func (d *handshake) offered() bool { return d.offer.address.Key != 0 }

// share does the transfers that can be one copy, and takes them off m.transfers.
func (m *Mover) share(moves []move) error {
	l := &m.transfers
	m.handshakes = m.appendHandshakes(m.appendHandshakes(m.handshakes[:0], l.sends, true), l.receives, false)
	defer clear(m.handshakes)
	handshakes := m.handshakes
	replies, err := m.swapOffers(handshakes)
	if err != nil || !slices.ContainsFunc(handshakes, func(d handshake) bool { return d.offered() }) {
		return err
	}
	for i := range moves {
		m.copyShared(&moves[i], handshakes)
	}
	for i := range handshakes {
		if d := &handshakes[i]; d.copying && d.offered() {
			_, tag := d.tags()
			r, err := mpi.Isend(m.comm, unsafe.Slice(&d.done, 1), d.peer, tag)
			if err != nil {
				return err
			}
			replies = append(replies, r)
		}
	}
	if err := mpi.WaitAll(replies...); err != nil {
		return err
	}
	handshakes = slices.DeleteFunc(handshakes, func(d handshake) bool { return !d.done })
	copied := func(g boundTransfer) bool {
		found := len(handshakes) > 0 && handshakes[0].boundTransfer == g
		if found {
			handshakes = handshakes[1:]
		}
		return found
	}
	m.traffic.Shared += bytesOf(l.receives)
	l.local, l.sends, l.receives = l.local[:0], slices.DeleteFunc(l.sends, copied), slices.DeleteFunc(l.receives, copied)
	m.traffic.Shared -= bytesOf(l.receives)
	return nil
}

func (m *Mover) appendHandshakes(handshakes []handshake, list []boundTransfer, sending bool) []handshake {
	for _, g := range list {
		if g.bytes() >= shm.MinBytes && m.isNear(g.peer) {
			handshakes = append(handshakes, handshake{boundTransfer: g, sending: sending, copying: g.move.pushes(g.transfer) == sending})
		}
	}
	return handshakes
}

// pushes reports whether the source's owner does the copying. Both ends must
// come to the same answer, so it depends on the plan alone.
func (x *move) pushes(t *transfer) bool {
	const apart = 512 // bytes, in runs that two ranks can write without sharing many cache lines
	from, to := x.plan.from, x.plan.to
	srcRun, _ := t.overlaps[axisOrder(from)[0]].MeanRuns()
	_, dstRun := t.overlaps[axisOrder(to)[0]].MeanRuns()
	if dstRun*x.size < apart {
		return false
	}
	// The side with more ranks copies faster. Between equals, pulling short runs
	// would read the whole source on every rank.
	return cmp.Or(cmp.Compare(holders(from), holders(to)), cmp.Compare(apart, srcRun*x.size)) > 0
}

func holders(l *layout.Layout) int { return l.Replicas() * hidden.Of(l).Parts() }

// axisOrder lists the axes as a layout stores them, fastest first.
func axisOrder(l *layout.Layout) (order kernel.Vector) {
	for k := range l.Axes() {
		order[k] = k
	}
	if l.Order() == layout.RowMajor {
		slices.Reverse(order[:l.Axes()])
	}
	return order
}

// swapOffers completes the offers, and starts to receive the replies.
func (m *Mover) swapOffers(handshakes []handshake) (replies []*mpi.Request, err error) {
	offers := make([]*mpi.Request, len(handshakes))
	for i := range handshakes {
		d := &handshakes[i]
		offerTag, replyTag := d.tags()
		words := raw.Cast[int](unsafe.Slice(&d.offer, 1))
		if d.copying {
			offers[i], err = mpi.Irecv(m.comm, words, d.peer, offerTag)
		} else {
			side := d.move.dst
			if d.sending {
				side = d.move.src
			}
			d.offer = offerOf(side)
			offers[i], err = mpi.Isend(m.comm, words, d.peer, offerTag)
		}
		if err == nil && !d.copying && d.offered() {
			var r *mpi.Request
			r, err = mpi.Irecv(m.comm, unsafe.Slice(&d.done, 1), d.peer, replyTag)
			replies = append(replies, r)
		}
		if err != nil {
			return nil, err
		}
	}
	return replies, mpi.WaitAll(offers...)
}

// copyShared does a move's local transfers, and those of this rank's handshakes whose
// memory it can map. They go to the kernels together, which interleave them.
func (m *Mover) copyShared(x *move, handshakes []handshake) {
	work, size := m.work[:0], elements(x.plan.local)
	for i := range x.plan.local {
		work = append(work, kernel.Transfer{Box: x.plan.local[i].box(), Src: x.src, Dst: x.dst})
	}
	for i := range handshakes {
		d := &handshakes[i]
		if !d.copying || d.move != x {
			continue
		}
		theirs := d.offer.side()
		if theirs.Base == nil {
			continue
		}
		t := kernel.Transfer{Box: d.box(), Src: theirs, Dst: x.dst}
		if d.sending {
			t.Src, t.Dst = x.src, theirs
		}
		work, size, d.done = append(work, t), size+d.size, true
	}
	m.copier.Copy(x.size, size*x.size >= kernel.StreamBytes, work)
	clear(work) // or it would keep the arrays alive
	m.work = work
}
