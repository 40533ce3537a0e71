package redistribute

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/agree"
	"github.com/trine-hpc/trine/internal/kernel"
	"github.com/trine-hpc/trine/internal/raw"
	"github.com/trine-hpc/trine/internal/shm"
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

func offerIn(note *agree.Note) *offer { return &raw.Cast[offer](note[:])[0] }

// pull carries out the plan with no message at all, if the ranks voted in shared memory
// and so showed each other their sources. It reports whether all could. Collective.
func (x *exchange) pull() bool {
	if x.voter.Draft() == nil {
		return false
	}
	work, mapped := x.work[:0], true
	for i := range x.plan.receives {
		t := &x.plan.receives[i]
		theirs := offerIn(x.voter.Note(t.peer)).side()
		work, mapped = append(work, kernel.Transfer{Box: t.box(), Src: theirs, Dst: x.dst}), mapped && theirs.Base != nil
	}
	for i := range x.plan.local {
		work = append(work, kernel.Transfer{Box: x.plan.local[i].box(), Src: x.src, Dst: x.dst})
	}
	if mapped {
		x.copier.Copy(x.size, false, work)
	}
	clear(work) // or it would keep the arrays alive
	// This also keeps each source unchanged until all have read it.
	if x.work = work; !x.voter.All(mapped) {
		return false
	}
	x.traffic.Local += elements(x.plan.local) * x.size
	x.traffic.Shared += elements(x.plan.receives) * x.size
	return true
}

// A deal is one transfer's offer and reply.
type deal struct {
	*transfer
	sending bool // this rank holds the source
	copying bool // and not offering
	offer   offer
	done    bool // the reply
}

func (d *deal) tags() (offer, reply int) {
	if d.sending == d.copying {
		return tagTargetOffer, tagTargetReply
	}
	return tagSourceOffer, tagSourceReply
}

func (d *deal) offered() bool { return d.offer.address.Key != 0 }

// share does the transfers that can be one copy, and returns the others.
func (x *exchange) share() (rest Plan, err error) {
	rest = *x.plan
	deals := x.appendDeals(x.appendDeals(nil, rest.sends, true), rest.receives, false)
	if len(deals) == 0 {
		return rest, nil
	}
	replies, err := x.swapOffers(deals)
	if err != nil || !slices.ContainsFunc(deals, func(d deal) bool { return d.offered() }) {
		return rest, err
	}
	x.copyShared(deals)
	for i := range deals {
		if d := &deals[i]; d.copying && d.offered() {
			_, tag := d.tags()
			r, err := mpi.Isend(x.comm, unsafe.Slice(&d.done, 1), d.peer, tag)
			if err != nil {
				return rest, err
			}
			replies = append(replies, r)
		}
	}
	if err := mpi.WaitAll(replies...); err != nil {
		return rest, err
	}
	deals = slices.DeleteFunc(deals, func(d deal) bool { return !d.done })
	rest.local = nil
	rest.sends, deals = without(rest.sends, deals)
	rest.receives, _ = without(rest.receives, deals)
	x.traffic.Shared += (elements(x.plan.receives) - elements(rest.receives)) * x.size
	return rest, nil
}

// without drops from list the transfers of the leading deals, and returns the
// other deals.
func without(list []transfer, deals []deal) (rest []transfer, _ []deal) {
	for i := range list {
		if len(deals) > 0 && deals[0].transfer == &list[i] {
			deals = deals[1:]
		} else {
			rest = append(rest, list[i])
		}
	}
	return rest, deals
}

func (x *exchange) appendDeals(deals []deal, list []transfer, sending bool) []deal {
	for i := range list {
		if t := &list[i]; t.size*x.size >= shm.MinBytes && x.isNear(t.peer) {
			deals = append(deals, deal{transfer: t, sending: sending, copying: x.pushes(t) == sending})
		}
	}
	return deals
}

// pushes reports whether the source's owner does the copying. Both ends must
// come to the same answer, so it depends on the plan alone.
func (x *exchange) pushes(t *transfer) bool {
	const apart = 512 // bytes, in runs that two ranks can write without sharing many cache lines
	from, to := x.plan.from, x.plan.to
	srcRun, _ := t.overlaps[axisOrder(from)[0]].MeanRuns()
	_, dstRun := t.overlaps[axisOrder(to)[0]].MeanRuns()
	if dstRun*x.size < apart {
		return false
	}
	// The side with more ranks has more hands. Between equals, pulling short runs
	// would read the whole source on every rank.
	return cmp.Or(cmp.Compare(holders(from), holders(to)), cmp.Compare(apart, srcRun*x.size)) > 0
}

func holders(l *layout.Layout) int {
	n := l.Replicas()
	for _, procs := range l.Divisions() {
		n *= procs
	}
	return n
}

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
func (x *exchange) swapOffers(deals []deal) (replies []*mpi.Request, err error) {
	offers := make([]*mpi.Request, len(deals))
	for i := range deals {
		d := &deals[i]
		offerTag, replyTag := d.tags()
		words := raw.Cast[int](unsafe.Slice(&d.offer, 1))
		if d.copying {
			offers[i], err = mpi.Irecv(x.comm, words, d.peer, offerTag)
		} else {
			side := x.dst
			if d.sending {
				side = x.src
			}
			d.offer = offerOf(side)
			offers[i], err = mpi.Isend(x.comm, words, d.peer, offerTag)
		}
		if err == nil && !d.copying && d.offered() {
			var r *mpi.Request
			r, err = mpi.Irecv(x.comm, unsafe.Slice(&d.done, 1), d.peer, replyTag)
			replies = append(replies, r)
		}
		if err != nil {
			return nil, err
		}
	}
	return replies, mpi.WaitAll(offers...)
}

// copyShared does the local transfers, and those of this rank's deals whose
// memory it can map. They go to the kernels together, which interleave them.
func (x *exchange) copyShared(deals []deal) {
	work, size := x.work[:0], elements(x.plan.local)
	for i := range x.plan.local {
		work = append(work, kernel.Transfer{Box: x.plan.local[i].box(), Src: x.src, Dst: x.dst})
	}
	for i := range deals {
		d := &deals[i]
		if !d.copying {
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
	x.copier.Copy(x.size, size*x.size >= kernel.StreamBytes, work)
	clear(work) // or it would keep the arrays alive
	x.work = work
}
