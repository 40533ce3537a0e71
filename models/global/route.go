package global

import (
	"github.com/trine-hpc/trine/internal/base/radix"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A route links each element of one array to an element of another, the table.
// Between two ranks, an element of the table travels once however many link to it.
type route struct {
	home, table *layout.Layout // compact, and with no replicas
	slots       []int          // of each of this rank's elements among what it asks for, or nowhere
	asked       []int          // how many it asks of each rank
	serves      []int          // how many each rank asks of it
	offsets     []int          // of those in its part of the table, by rank
	turns       []int          // places in offsets, by the last element to link to each
}

const nowhere = -1

// single returns a compact layout with no replicas: l's own, if it can.
func (o *operation) single(l *layout.Layout, order layout.Order) *layout.Layout {
	if l.Replicas() > 1 {
		return o.striped(l.Shape())
	}
	return o.compact(l, order)
}

// newRoute links this rank's elements of home, which is column-major, to positions
// in the table's element order. Collective.
func newRoute(o *operation, home, table *layout.Layout, positions []int64) *route {
	r := &route{home: home, table: o.single(table, table.Order()), slots: make([]int, len(positions)), asked: make([]int, o.Comm().Size())}
	links := make([]radix.Record, 0, len(positions))
	for i, position := range positions {
		if r.slots[i] = nowhere; position != nowhere {
			links = append(links, radix.Record{Key: uint64(position), Load: uint64(i)})
		}
	}
	spare := make([]radix.Record, len(links))
	radix.Sort(links, spare)

	// One request for each distinct position, grouped by owner.
	requests, index := spare[:0], make([]int, table.Axes())
	for i, link := range links {
		if i+1 == len(links) || links[i+1].Key != link.Key {
			owner := r.table.Owner(indexAt(index, int(link.Key), table)...)
			requests = append(requests, radix.Record{Key: uint64(owner), Load: uint64(i)})
			r.asked[owner]++
		}
	}
	next := make([]int, len(r.asked))
	for rank, n := range r.asked[:len(next)-1] {
		next[rank+1] = next[rank] + n
	}
	wanted, latest, first := make([]int, len(requests)), make([]int, len(requests)), 0
	places := positionsIn(o, home)
	for _, request := range requests {
		slot, last := next[request.Key], links[request.Load]
		next[request.Key]++
		wanted[slot], latest[slot] = int(last.Key), places[last.Load]
		for ; first <= int(request.Load); first++ {
			r.slots[links[first].Load] = slot
		}
	}
	r.accept(o, wanted, latest)
	return r
}

// accept tells the owners what is wanted of them. Collective.
func (r *route) accept(o *operation, wanted, latest []int) {
	var err error
	r.offsets, r.serves, err = mpi.Alltoallv(o.Comm(), wanted, r.asked)
	collective.Check(err)
	part, axes, index := o.Part(r.table), axesOf(r.table), make([]int, r.table.Axes())
	var held [layout.MaxAxes]layout.Indices
	extents := part.Shape()
	for k := range extents {
		held[k] = part.Indices(k)
	}
	for i, position := range r.offsets {
		indexAt(index, position, r.table)
		offset, stride := 0, 1
		for _, k := range axes {
			local, _ := held[k].Local(index[k])
			offset, stride = offset+local*stride, stride*extents[k]
		}
		r.offsets[i] = offset
	}
	r.turns = make([]int, len(r.offsets))
	swap(o, r.turns, r.serves, latest, r.asked)
	order := make([]radix.Record, 2*len(r.turns))
	for i, position := range r.turns {
		order[i] = radix.Record{Key: uint64(position), Load: uint64(i)}
	}
	radix.Sort(order[:len(r.turns)], order[len(r.turns):])
	for i := range r.turns {
		r.turns[i] = int(order[i].Load)
	}
}

// positionsIn returns the place in element order of each of this rank's elements of
// a column-major layout.
func positionsIn(o *operation, l *layout.Layout) []int {
	w := newLoop(o, l)
	positions := make([]int, w.part.Size())
	w.each(func(r *Run) { copy(positions[r.start:], r.positions()) })
	return positions
}

// swap sends each rank its share of out, and receives in, whose shares are known.
// Only ranks with something to say to each other communicate. Collective.
func swap[T mpi.Element](o *operation, in []T, from []int, out []T, to []int) {
	defer profile.Move().End()
	var requests []*mpi.Request
	var own []T
	for rank, n := range from {
		if profile.On && n > 0 {
			profile.Group(o.Comm().Fortran()).Arrived(rank, n*raw.Size[T](), rank == o.Comm().Rank())
		}
		if rank == o.Comm().Rank() {
			own = in[:n]
		} else if n > 0 {
			requests = append(requests, collective.Must(mpi.Irecv(o.Comm(), in[:n], rank, 0)))
		}
		in = in[n:]
	}
	for rank, n := range to {
		if rank == o.Comm().Rank() {
			copy(own, out)
		} else if n > 0 {
			requests = append(requests, collective.Must(mpi.Isend(o.Comm(), out[:n], rank, 0)))
		}
		out = out[n:]
	}
	collective.Check(mpi.WaitAll(requests...))
}

// exchange is swap for a receiver that knows only its total.
func exchange[T mpi.Element](o *operation, in, out []T, to []int) {
	from := make([]int, len(to))
	collective.Check(mpi.Alltoall(o.Comm(), to, from))
	swap(o, in, from, out, to)
}

func sum(counts []int) (n int) {
	for _, count := range counts {
		n += count
	}
	return n
}

// room returns a buffer of arbitrary values, until the operation ends. Not collective.
func room[T runtime.Element](o *operation, n int) []T {
	return collective.Elements(collective.LocalTemporary[T](o, o.layout(layout.Replicated, n)))
}

// gather sets the linked elements of dst, which may be only some. Collective.
func gather[T runtime.Element](o *operation, r *route, dst, table *dist.Array[T], partial bool) {
	values := collective.Elements(collective.Fetch(o, table, r.table, collective.Dense))
	served, got := room[T](o, len(r.offsets)), room[T](o, sum(r.asked))
	for i, offset := range r.offsets {
		served[i] = values[offset]
	}
	swap(o, got, r.asked, served, r.serves)
	collective.Store(o, dst, r.home, collective.Dense, updateIf(partial), func(staged *dist.Array[T]) {
		out := collective.Elements(staged)
		for i, slot := range r.slots {
			if slot != nowhere {
				out[i] = got[slot]
			}
		}
	})
}

// scatter combines the linked elements of src into the table. Collective.
func scatter[T runtime.Element](o *operation, r *route, table, src *dist.Array[T], rule Rule[T]) {
	sent, got := room[T](o, sum(r.asked)), room[T](o, len(r.offsets))
	fill(sent, rule.identity)
	for i, x := range collective.Elements(collective.Fetch(o, src, r.home, collective.Dense)) {
		if slot := r.slots[i]; slot != nowhere {
			sent[slot] = rule.combine(sent[slot], x)
		}
	}
	swap(o, got, r.serves, sent, r.asked)
	collective.Store(o, table, r.table, collective.Dense, collective.Update, func(staged *dist.Array[T]) {
		values := collective.Elements(staged)
		for i := range got {
			if rule.ordered {
				i = r.turns[i]
			}
			values[r.offsets[i]] = rule.combine(values[r.offsets[i]], got[i])
		}
	})
}
