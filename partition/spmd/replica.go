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

	atHome   bool  // the table is the array's home memory
	attached bool  // the table has the slabs that this rank holds
	store    store // nil until needed
	flat     []T
	reserved []byte // the addresses of a long vector

	fetched []Need // what has been copied from other ranks since the last change
	copies  []slabCopy[T]
	spare   [][]T
}

// A slabCopy is memory for a slab that another rank owns.
type slabCopy[T Element] struct {
	slab int
	data []T
}

// staged reports whether the table has memory of its own, so that the store only serves redistributions.
func (c *replica[T]) staged() bool { return c.atHome || len(c.shape) == 1 || c.onGrid() && c.slabs > 0 }

func (a *state[T]) at(p Place) *replica[T] {
	if len(a.shape) == 1 && p.onGrid() { // it never changes, and is only as long as a side
		p = Whole
	}
	for _, c := range a.replicas {
		if c.Place == p {
			return c
		}
	}
	c := &replica[T]{geometry: newGeometry(p, a.shape)}
	switch {
	case len(a.shape) == 1 && a.original == nil && p != Whole && p != First:
		c.attachVector(a.name)
		c.attached = true
	case len(a.shape) == 1 && a.home == nil:
		home := tableOf[T](make([]T, a.shape[0]))
		a.home = &home
		fallthrough
	case a.home != nil && !p.skewed && c.slabAxis == 0:
		c.table, c.atHome, c.attached = *a.home, true, true
	default:
		c.table = emptyTable[T](len(a.shape), c.slabs)
	}
	a.replicas = append(a.replicas, c)
	return c
}

// invalidateOthers records that c alone is up to date.
func (a *state[T]) invalidateOthers(c *replica[T]) {
	for _, other := range a.replicas {
		other.valid, other.fetched = other == c, nil
	}
	a.zero, a.argumentValid = false, !c.staged() && c.store != nil && c.store == a.argument
}

// storeFor returns a replica's store, which is the argument itself if that fits. Collective.
func (a *state[T]) storeFor(c *replica[T]) store {
	usesArgument := func(other *replica[T]) bool { return other.store == a.argument }
	switch {
	case c.store != nil:
	case a.argument != nil && c.fits(a.argument) && !slices.ContainsFunc(a.replicas, usesArgument):
		c.store = a.argument
	default:
		c.store = makers[storedKind[T]()](a.rank.team, c.mapping(), c.storedShape())
	}
	return c.store
}

// attach points a replica's table at this rank's slabs in its store. Collective.
func (a *state[T]) attach(c *replica[T]) {
	if c.attached {
		return
	}
	if c.dropCopies(); c.staged() {
		c.attachWindow(a.rank.comm.Rank())
		c.attached = true
		return
	}
	bytes, strides := a.storeFor(c).memory()
	c.flat, c.attached = raw.Cast[T](bytes), true
	if c.slabs == 0 && !c.skewed && c.slabAxis == 0 { // rows without elements still have their lengths
		c.table = emptyTable[T](len(a.shape), a.shape[0])
		for slab := range a.shape[0] {
			c.table.attach(&c.geometry, slab, make([]T, c.slabSize()), 0)
		}
	}
	slabAxis, lineAxis := c.storedAxes()
	local := 0
	for _, positions := range c.owned(a.rank.comm.Rank()) {
		slabs := c.slabsAt(positions)
		for slab := slabs.lo; slab < slabs.hi; slab++ {
			c.table.attach(&c.geometry, slab, c.flat[local*strides[slabAxis]:], strides[lineAxis])
			local++
		}
	}
}

// ensureSlab allocates a copy of another rank's slab, unless the table has that slab.
func (c *replica[T]) ensureSlab(slab int) {
	if c.table.has(slab) {
		return
	}
	if len(c.spare) == 0 {
		c.spare = append(c.spare, make([]T, c.slabSize()))
	}
	data := c.spare[len(c.spare)-1]
	c.spare = c.spare[:len(c.spare)-1]
	c.copies = append(c.copies, slabCopy[T]{slab, data})
	c.table.attach(&c.geometry, slab, data, c.width())
}

// dropCopies forgets the copies of other ranks' slabs, and keeps their memory for reuse.
func (c *replica[T]) dropCopies() {
	for _, l := range c.copies {
		c.table.detach(l.slab)
		c.spare = append(c.spare, l.data)
	}
	c.copies, c.fetched = c.copies[:0], nil
}

// pack appends the elements of a box at some positions.
func (c *replica[T]) pack(buffer []T, positions []Range, b Box) []T {
	c.eachRun(positions, b, func(r run) { buffer = append(buffer, c.table.memory(r)...) })
	return buffer
}

// unpack stores what from has packed, and returns the rest of the buffer. Unless c is from, c is the whole array.
func (c *replica[T]) unpack(from *replica[T], buffer []T, positions []Range, b Box) []T {
	step := from.step()
	if c != from && (from.skewed || from.slabAxis != 0) && !c.attached {
		rows := c.clip(b)[0] // which the runs cross
		for row := rows.lo; row < rows.hi; row++ {
			c.ensureSlab(row)
		}
	}
	from.eachRun(positions, b, func(r run) {
		if c == from {
			c.ensureSlab(r.slab)
			copy(c.table.memory(r), buffer)
		} else {
			c.ensureSlab(r.index[0])
			c.table.set(r.index, step, buffer[:r.cells.size()])
		}
		buffer = buffer[r.cells.size():]
	})
	return buffer
}

// copyFromWhole copies the elements of a box at some positions from the whole array.
func (c *replica[T]) copyFromWhole(whole *replica[T], positions []Range, b Box) {
	if c.atHome {
		return
	}
	step := c.step()
	c.eachRun(positions, b, func(r run) {
		c.ensureSlab(r.slab)
		whole.table.get(c.table.memory(r), r.index, step)
	})
}
