package spmd

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
)

// A Need names elements that a rank reads but may not hold. All ranks state the same needs.
type Need struct {
	halo         bool
	below, above int
	box          Box
}

// Halo is the elements of a box that lie up to so many positions below and above a rank's own.
// The template is not cyclic.
//
// Not collective.
func Halo(below, above int, b Box) Need { return Need{halo: true, below: below, above: above, box: b} }

// Shared is all the elements of a box.
//
// Not collective.
func Shared(b Box) Need { return Need{box: b} }

func (a *state[T]) read(p Place, needs []Need) *table[T] {
	c := a.at(p)
	if p != Whole || len(needs) == 0 || a.zero || a.current {
		a.refresh(c)
	}
	if len(needs) == 0 || p == Whole && c.valid || slices.Equal(needs, c.fetched) {
		return &c.table
	}
	c.repay()
	c.fetched = slices.Clone(needs)
	from := a.latest()
	if from.Place != Whole && p != Whole {
		from = c
	}
	for _, n := range needs {
		switch {
		case from.Place == Whole && n.halo:
			for _, side := range n.sides(p.template, a.rank.comm.Rank()) {
				c.pick(from, side, n.box)
			}
		case from.Place == Whole:
			c.pick(from, All, n.box)
		case n.halo:
			a.startHalo(c, n)
		default:
			a.gather(c, from, n.box)
		}
	}
	return &c.table
}

// sides returns the positions of a rank's halo.
func (n Need) sides(t *Template, rank int) [2]Range {
	own := t.stretch(rank)
	return [2]Range{{own.lo - n.below, own.lo}, {own.hi, own.hi + n.above}}
}

// startHalo sends this rank's edges to its neighbours and asks for theirs, a message to each.
func (a *state[T]) startHalo(c *replica[T], n Need) {
	t, me, p := c.template, a.rank.comm.Rank(), &a.rank.post
	between := func(holder, reader int) Range {
		side := n.sides(t, reader)[0]
		if holder > reader {
			side = n.sides(t, reader)[1]
		}
		return side.meet(t.stretch(holder))
	}
	own, reach := t.stretch(me), max(n.below, n.above)
	first, last := t.owner(own.lo-reach), t.owner(own.hi-1+reach)
	p.below, p.above = max(p.below, n.below), max(p.above, n.above)
	for peer := first; peer <= last; peer++ {
		if peer != me {
			c.receive(p, peer, between(peer, me), n.box)
		}
	}
	for peer := first; peer <= last; peer++ {
		if peer != me {
			c.send(p, peer, between(me, peer), n.box)
		}
	}
}

func (c *replica[T]) send(p *post, peer int, positions Range, b Box) {
	if n := c.count(positions, b); n > 0 {
		buffer := p.buffer(n * raw.Size[T]())
		c.pack(raw.Cast[T](buffer)[:0], positions, b)
		p.send(buffer, peer)
	}
}

func (c *replica[T]) receive(p *post, peer int, positions Range, b Box) {
	if n := c.count(positions, b); n > 0 {
		p.receive(n*raw.Size[T](), peer, func(buffer []byte) { c.unpack(c, raw.Cast[T](buffer), positions, b) })
	}
}

// roundBytes is about how much a gather moves at a time: little enough to stay in cache.
const roundBytes = 1 << 19

// gather gives all ranks a box of from's elements, in to: from itself, or the whole array. Collective.
func (a *state[T]) gather(to, from *replica[T], b Box) {
	defer profile.Move().End()
	all, cells := from.positions(b), 1
	for _, axis := range from.kept {
		r := from.clip(b)[axis]
		cells *= max(1, r.hi-r.lo)
	}
	span := from.stride * max(1, roundBytes/(cells*raw.Size[T]()))
	for lo := all.lo; lo < all.hi; lo += span {
		a.gatherRound(to, from, Range{lo, min(lo+span, all.hi)}, b)
	}
}

func (a *state[T]) gatherRound(to, from *replica[T], round Range, b Box) {
	comm, t, p := a.rank.comm, from.template, &a.rank.post
	me, root := comm.Rank(), t.owner(round.lo)
	inPlace := to == from || to.atHome && from.atHome
	bytes := p.buffer(from.count(round, b) * raw.Size[T]())
	defer p.recycle(bytes)
	values := raw.Cast[T](bytes)[:0]
	for _, positions := range t.held(me, round) {
		values = from.pack(values, positions, b)
	}
	first, last := 0, t.ranks-1
	if t.held(root, round)[0] == round {
		first, last, values = root, root, raw.Cast[T](bytes)
		check(mpi.Bcast(comm, values, root))
	} else {
		var err error
		values, _, err = mpi.Allgatherv(comm, values)
		check(err)
	}
	for rank := first; rank <= last; rank++ {
		for _, positions := range t.held(rank, round) {
			before := len(values)
			if rank == me && inPlace {
				values = values[from.count(positions, b):]
			} else {
				values = to.unpack(from, values, positions, b)
			}
			p.arrived(rank, (before-len(values))*raw.Size[T]())
		}
	}
}
