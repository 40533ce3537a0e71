package spmd

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/profile"
)

// A Need names elements that a rank reads but may not hold. All ranks state the same needs.
type Need struct {
	shadow       bool
	below, above int
	left, right  int // on a grid
	period       int // of a wrapped one
	readers      Range
	box          Box
}

// Halo is a shadow: the elements of a box that lie up to so many positions below and above a rank's own.
// The template is not cyclic.
//
// Not collective.
func Halo(below, above int, b Box) Need {
	return Need{shadow: true, below: below, above: above, box: b}
}

// Shared is all the elements of a box.
//
// Not collective.
func Shared(b Box) Need { return Need{box: b} }

func (a *state[T]) read(p Place, needs []Need) *table[T] {
	c := a.at(p)
	if c.Place != p {
		p, needs = c.Place, nil
	}
	if p != Whole || len(needs) == 0 || a.zero || a.argumentValid {
		a.refresh(c)
	}
	if len(needs) == 0 || p == Whole && c.valid || slices.Equal(needs, c.fetched) {
		return &c.table
	}
	c.dropCopies()
	c.fetched = slices.Clone(needs)
	from := a.latest()
	if from.Place != Whole && p != Whole {
		from = c
	}
	for _, n := range needs {
		switch {
		case from.Place == Whole && p.onGrid():
			positions, b := n.reachOf(p.template, a.rank.comm.Rank())
			c.copyFromWhole(from, []Range{positions}, b)
		case p.onGrid():
			a.startGridShadows(c, n)
		case from.Place == Whole && n.shadow:
			c.copyFromWhole(from, n.shadowOf(p.template.block(a.rank.comm.Rank())), n.box)
		case from.Place == Whole && n.period > 0:
			c.copyFromWhole(from, n.wrappedFor(p.template.block(a.rank.comm.Rank())), n.box)
		case from.Place == Whole:
			c.copyFromWhole(from, []Range{All}, n.box)
		case n.shadow:
			a.startShadows(c, n)
		case n.period > 0:
			a.startWrapped(c, n)
		default:
			a.gather(c, from, n.box)
		}
	}
	return &c.table
}

// shadowOf returns the positions below and above a block. An empty block has no shadow.
func (n Need) shadowOf(block Range) []Range {
	if block.empty() {
		return nil
	}
	return []Range{{block.lo - n.below, block.lo}, {block.hi, block.hi + n.above}}
}

// startShadows starts a transfer each way between this rank and each that is within reach.
func (a *state[T]) startShadows(c *replica[T], n Need) {
	r, t := a.rank, c.template
	r.below, r.above = max(r.below, n.below), max(r.above, n.above)
	start := func(owner, reader int) {
		if block := t.block(reader); owner != reader && !block.empty() {
			c.transfer(r, owner, reader, t.block(owner).intersect(Range{block.lo - n.below, block.hi + n.above}), n.box)
		}
	}
	me, reach := r.comm.Rank(), max(n.below, n.above)
	first, last := t.owner(t.block(me).lo-reach), t.owner(t.block(me).hi-1+reach)
	for peer := first; peer <= last; peer++ {
		start(peer, me)
		start(me, peer)
	}
}

// transfer starts this rank's end of a transfer of a box's elements at some positions.
func (c *replica[T]) transfer(r *Rank, owner, reader int, positions Range, b Box) {
	at := []Range{positions}
	switch size := c.count(at, b) * raw.Size[T](); {
	case size == 0:
	case owner == r.comm.Rank():
		r.queue.Send(reader, size, func(bytes []byte) { c.pack(raw.Cast[T](bytes)[:0], at, b) })
	default:
		r.queue.Receive(owner, size, func(bytes []byte) { c.unpack(c, raw.Cast[T](bytes), at, b) })
	}
}

// roundBytes is about how much a gather moves at a time: little enough to stay in cache.
const roundBytes = 1 << 19

// gather gives all ranks a box of from's elements. To is from itself, or the whole array. Collective.
func (a *state[T]) gather(to, from *replica[T], b Box) {
	a.rank.wait()
	defer profile.Move().End()
	all, slabBytes := from.positions(b), raw.Size[T]()
	for _, axis := range from.innerAxes {
		slabBytes *= max(1, from.clip(b)[axis].size())
	}
	span := from.stride * max(1, roundBytes/slabBytes)
	for lo := all.lo; lo < all.hi; lo += span {
		a.gatherRound(to, from, Range{lo, min(lo+span, all.hi)}, b)
	}
}

func (a *state[T]) gatherRound(to, from *replica[T], round Range, b Box) {
	x, t, me := a.rank.queue.Transport, from.template, a.rank.comm.Rank()
	senders := At(t.owner(round.lo))
	size := from.count([]Range{round}, b)
	a.packed = from.pack(slices.Grow(a.packed[:0], size), t.owned(me, round), from.ownBox(me, b))
	values := a.packed[:size]
	if t.width() == 1 && t.owned(senders.lo, round)[0] == round {
		exchange.Broadcast(x, values, senders.lo)
	} else {
		a.gathered = exchange.Allgather(x, a.gathered, a.packed)
		senders, values = Range{0, t.ranks * t.width()}, a.gathered
	}
	inPlace := to == from || to.atHome && from.atHome
	for rank := senders.lo; rank < senders.hi; rank++ {
		if rank == me && inPlace {
			values = values[len(a.packed):]
		} else {
			values = to.unpack(from, values, t.owned(rank, round), from.ownBox(rank, b))
		}
	}
}
