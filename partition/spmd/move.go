package spmd

import (
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/exchange"
)

// latest returns a replica that is up to date, or nil if only the argument is.
func (a *state[T]) latest() (found *replica[T]) {
	for _, c := range a.replicas {
		if c.valid && (found == nil || found.skewed || c.Place == Whole) {
			found = c
		}
	}
	return found
}

// refresh brings the slabs that each rank holds at a place up to date. Collective.
func (a *state[T]) refresh(to *replica[T]) {
	if to.valid {
		return
	}
	a.rank.wait()
	a.attach(to)
	switch from := a.latest(); {
	case a.zero:
	case from != nil && from.Place == Whole:
		to.copyFromWhole(from, to.owned(a.rank.comm.Rank()), to.ownBox(a.rank.comm.Rank(), everything))
	case a.argumentValid && !to.skewed:
		a.load(to, a.argument)
	case from == nil:
		a.sendToOwners(to, a.inRows())
	case to.Place == Whole && (to.atHome || from.skewed):
		a.gather(to, from, everything)
	case from.skewed || to.skewed:
		a.sendToOwners(to, from)
	default:
		a.load(to, a.save(from))
	}
	to.valid = true
}

// inRows returns the array in blocks of rows, through which it moves between a skewed place and a distributed argument. Collective.
func (a *state[T]) inRows() *replica[T] {
	t := a.rank.Block()
	t.cover(Range{0, a.shape[0]})
	c := a.at(t.Axis(0))
	a.refresh(c)
	return c
}

// copyOut brings a distributed argument up to date. Collective.
func (a *state[T]) copyOut() {
	from := a.latest()
	if from.skewed {
		from = a.inRows()
	}
	if s := a.save(from); s != a.argument {
		a.argument.set(s)
	}
}

// load sets a replica from a store, which may be distributed in any way. Collective.
func (a *state[T]) load(to *replica[T], from store) {
	if s := a.storeFor(to); s != from {
		s.set(from)
	}
	if me := a.rank.comm.Rank(); to.staged() {
		bytes, _ := to.store.memory()
		to.unpack(to, raw.Cast[T](bytes), to.owned(me), to.ownBox(me, everything))
	}
}

// save returns a store with a replica's values. Collective.
func (a *state[T]) save(from *replica[T]) store {
	s := a.storeFor(from)
	if me := a.rank.comm.Rank(); from.staged() {
		bytes, _ := s.memory() // dense: a store that fits has shadows only round a vector
		from.pack(raw.Cast[T](bytes)[:0], from.owned(me), from.ownBox(me, everything))
	}
	return s
}

// sendToOwners moves the elements one by one, since no regular plan leads to or from a skewed place. Collective.
func (a *state[T]) sendToOwners(to, from *replica[T]) {
	slabOwners := make([]int, to.slabs)
	for slab := range slabOwners {
		slabOwners[slab] = to.template.owner(to.position(slab))
	}
	var owners, offsets []int // an offset counts the cells of all slabs, in order
	owned, step := from.owned(a.rank.comm.Rank()), from.step()
	size, width := to.slabSize(), to.width()
	from.eachRun(owned, everything, func(r run) {
		for n := range r.cells.size() {
			slab, cell := to.locate([3]int{r.index[0] + n*step[0], r.index[1] + n*step[1], r.index[2] + n*step[2]})
			owners, offsets = append(owners, slabOwners[slab]), append(offsets, slab*size+cell)
		}
	})
	route := exchange.ByOwner(a.rank.queue.Transport, owners)
	values := exchange.Send(route, nil, from.pack(nil, owned, everything))
	for i, offset := range exchange.Send(route, nil, offsets) {
		to.table.memory(run{slab: offset / size, line: offset % size / width, cells: At(offset % width)})[0] = values[i]
	}
}
