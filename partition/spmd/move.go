package spmd

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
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
	a.attach(to)
	switch from := a.latest(); {
	case a.zero:
	case from != nil && from.Place == Whole:
		for _, positions := range to.held(a.rank.comm.Rank()) {
			to.pick(from, positions, everything)
		}
	case a.current && !to.skewed:
		a.load(to, a.given)
	case from == nil:
		a.deal(to, a.inRows())
	case to.Place == Whole:
		a.gather(to, from, everything)
	case from.skewed || to.skewed:
		a.deal(to, from)
	default:
		a.load(to, a.save(from))
	}
	to.valid = true
}

// inRows returns the array in blocks of rows: the way between a skewed place and a store. Collective.
func (a *state[T]) inRows() *replica[T] {
	t := a.rank.Block()
	t.cover(0, a.shape[0])
	c := a.at(t.Axis(0))
	a.refresh(c)
	return c
}

// giveBack brings a distributed argument up to date. Collective.
func (a *state[T]) giveBack() {
	from := a.latest()
	if from.skewed {
		from = a.inRows()
	}
	if s := a.save(from); s != a.given {
		a.given.set(s)
	}
}

// load sets a replica from a store. Collective.
func (a *state[T]) load(to *replica[T], from store) {
	if s := a.storeFor(to); s != from {
		s.set(from)
	}
	a.stage(to, func(home, stored []T) { copy(home, stored) })
}

// save returns a store with a replica's values. Collective.
func (a *state[T]) save(from *replica[T]) store {
	a.stage(from, func(home, stored []T) { copy(stored, home) })
	return a.storeFor(from)
}

// stage pairs the lines of a replica that is at home with those of its store. Collective.
func (a *state[T]) stage(c *replica[T], move func(home, stored []T)) {
	if !c.atHome {
		return
	}
	bytes, _ := a.storeFor(c).memory()
	data := raw.Cast[T](bytes) // dense: a store that fits has shadows only round a vector
	for _, positions := range c.held(a.rank.comm.Rank()) {
		for r := range c.runs(positions, everything) {
			move(c.table.memory(r), data[:r.size()])
			data = data[r.size():]
		}
	}
}

// deal moves the elements one by one, each with its place in element order. Collective.
func (a *state[T]) deal(to, from *replica[T]) {
	defer profile.Move().End()
	comm, step := a.rank.comm, from.step()
	values, places := make([][]T, comm.Size()), make([][]int, comm.Size())
	for _, positions := range from.held(comm.Rank()) {
		for r := range from.runs(positions, everything) {
			index := r.index
			for _, value := range from.table.memory(r) {
				owner, place := to.template.owner(to.position(to.locate(index).slab)), 0
				for axis, n := range a.shape {
					place = place*n + index[axis]
					index[axis] += step[axis]
				}
				values[owner], places[owner] = append(values[owner], value), append(places[owner], place)
			}
		}
	}
	counts := make([]int, comm.Size())
	for rank := range counts {
		counts[rank] = len(values[rank])
	}
	mine, received, err := mpi.Alltoallv(comm, slices.Concat(values...), counts)
	check(err)
	for rank, n := range received {
		a.rank.post.arrived(rank, n*raw.Size[T]())
	}
	where, _, err := mpi.Alltoallv(comm, slices.Concat(places...), counts)
	check(err)
	for i, place := range where {
		var index [3]int
		for axis, n := range slices.Backward(a.shape) {
			place, index[axis] = place/n, place%n
		}
		to.table.memory(to.locate(index))[0] = mine[i]
	}
}
