package spmd

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
)

// A replica is an array's elements at one place.
type replica[T Element] struct {
	geometry
	table table[T]
	valid bool // the slabs that each rank holds are up to date

	atHome   bool  // the table is the array's home, and the store only serves for moves
	attached bool  // the table has the slabs that this rank holds
	store    store // nil until needed, and always if skewed
	flat     []T

	fetched  []Need // what has been copied from other ranks since the last change
	borrowed []loan[T]
	spare    [][]T
}

// A loan is memory for a slab that another rank holds.
type loan[T Element] struct {
	slab int
	data []T
}

func (a *state[T]) at(p Place) *replica[T] {
	for _, c := range a.replicas {
		if c.Place == p {
			return c
		}
	}
	c := &replica[T]{geometry: newGeometry(p, a.shape)}
	if len(a.shape) == 1 && a.home == nil { // pages that a rank never touches cost it nothing
		home := emptyTable[T](1, a.shape[0])
		a.home = &home
	}
	if c.atHome = a.home != nil && !p.skewed && c.dropped == 0; c.atHome {
		c.table, c.attached = *a.home, true
	} else {
		c.table = emptyTable[T](len(a.shape), c.slabs)
	}
	a.replicas = append(a.replicas, c)
	return c
}

// changeAt notes that c alone is up to date.
func (a *state[T]) changeAt(c *replica[T]) {
	for _, other := range a.replicas {
		other.valid, other.fetched = other == c, nil
	}
	a.zero, a.current = false, !c.atHome && c.store != nil && c.store == a.given
}

// storeFor returns a replica's store, which is the argument itself if that fits. Collective.
func (a *state[T]) storeFor(c *replica[T]) store {
	ranks := a.rank.comm.Size()
	switch {
	case c.store != nil:
	case a.given != nil && c.fits(a.given, ranks) && !slices.ContainsFunc(a.replicas, a.usesGiven):
		c.store = a.given
	default:
		c.store = makers[storedKind[T]()](a.rank.team, c.mapping(ranks), a.shape)
	}
	return c.store
}

func (a *state[T]) usesGiven(c *replica[T]) bool { return c.store == a.given }

// attach gives a replica the memory for this rank's slabs. Collective.
func (a *state[T]) attach(c *replica[T]) {
	if c.attached {
		return
	}
	c.repay()
	c.attached = true
	if !c.skewed {
		c.flat = a.view(c, &c.table)
		return
	}
	for _, positions := range c.held(a.rank.comm.Rank()) {
		slabs, size := c.slabsAt(positions), c.slabSize()
		data := make([]T, max(0, slabs.hi-slabs.lo)*size)
		for slab := slabs.lo; slab < slabs.hi; slab++ {
			c.table.attach(&c.geometry, slab, data[(slab-slabs.lo)*size:], c.width())
		}
	}
}

func (c *replica[T]) width() int { return c.shape[c.kept[len(c.kept)-1]] }

// view points the slabs of a table into a replica's store, and returns that memory. Collective.
func (a *state[T]) view(c *replica[T], t *table[T]) []T {
	bytes, strides := a.storeFor(c).memory()
	data, local := raw.Cast[T](bytes), 0
	if c.slabs == 0 && c.dropped == 0 { // rows without elements still have their lengths
		*t = emptyTable[T](len(a.shape), a.shape[0])
		for slab := range a.shape[0] {
			t.attach(&c.geometry, slab, make([]T, c.slabSize()), 0)
		}
	}
	for _, positions := range c.held(a.rank.comm.Rank()) {
		slabs := c.slabsAt(positions)
		for slab := slabs.lo; slab < slabs.hi; slab++ {
			t.attach(&c.geometry, slab, data[local*strides[c.dropped]:], strides[c.kept[0]])
			local++
		}
	}
	return data
}

// borrow finds memory for a slab, unless it has some.
func (c *replica[T]) borrow(slab int) {
	if c.table.has(slab) {
		return
	}
	if len(c.spare) == 0 {
		c.spare = append(c.spare, make([]T, c.slabSize()))
	}
	data := c.spare[len(c.spare)-1]
	c.spare = c.spare[:len(c.spare)-1]
	c.borrowed = append(c.borrowed, loan[T]{slab, data})
	c.table.attach(&c.geometry, slab, data, c.width())
}

// repay drops the copies of other ranks' slabs.
func (c *replica[T]) repay() {
	for _, l := range c.borrowed {
		c.table.detach(l.slab)
		c.spare = append(c.spare, l.data)
	}
	c.borrowed, c.fetched = c.borrowed[:0], nil
}

// pack appends the elements of a box at some positions.
func (c *replica[T]) pack(buffer []T, positions Range, b Box) []T {
	for r := range c.runs(positions, b) {
		buffer = append(buffer, c.table.memory(r)...)
	}
	return buffer
}

// unpack stores what from has packed, and returns the rest of the buffer. Unless c is
// from, it has the array's own indices.
func (c *replica[T]) unpack(from *replica[T], buffer []T, positions Range, b Box) []T {
	step := from.step()
	if c != from && (from.skewed || from.dropped != 0) && !c.attached {
		for slab, rows := 0, c.clip(b)[0]; slab < rows.hi-rows.lo; slab++ {
			c.borrow(rows.lo + slab)
		}
	}
	for r := range from.runs(positions, b) {
		if c == from {
			c.borrow(r.slab)
			copy(c.table.memory(r), buffer)
		} else {
			c.borrow(r.index[0])
			c.table.exchange(r.index, step, buffer[:r.size()], true)
		}
		buffer = buffer[r.size():]
	}
	return buffer
}

// pick copies the elements of a box at some positions from the whole array.
func (c *replica[T]) pick(whole *replica[T], positions Range, b Box) {
	if c.atHome {
		return
	}
	step := c.step()
	for r := range c.runs(positions, b) {
		c.borrow(r.slab)
		whole.table.exchange(r.index, step, c.table.memory(r), false)
	}
}
