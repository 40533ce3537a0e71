package exchange

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/relay"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
)

// A Route says which rank each of a rank's records goes to, and how many come from each.
// It serves any number of lists of records, of any types.
type Route struct {
	transport     *Transport
	out, in       []segment
	sent, arrived int   // records
	places        []int // of each record, once they are sorted by owner; nil if they are already
	requests      []Request
	busiest       relay.Load // the greatest of all ranks, for records of one byte, if the transport has a relay
}

// A segment is the records from lo up to hi of a list, which go to or come from one rank.
type segment struct{ rank, lo, hi int }

// ByOwner returns the route that takes record i to rank owners[i]. Collective.
func ByOwner(t *Transport, owners []int) *Route {
	places, counts := sortByOwner(owners, t.comm.Size())
	r := ByCounts(t, counts)
	r.places = places
	return r
}

// ByCounts returns the route that takes the next counts[rank] records to each rank in turn. Collective.
func ByCounts(t *Transport, counts []int) *Route {
	r, arriving := &Route{transport: t}, make([]int, len(counts))
	r.out, r.sent = segments(counts)
	if t.relay != nil && r.relayCounts(arriving) {
		return r
	}
	check(mpi.Alltoall(t.comm, counts, arriving))
	r.in, r.arrived = segments(arriving)
	return r
}

// Arrived returns how many records [Send] delivers to this rank. Not collective.
func (r *Route) Arrived() int { return r.arrived }

// sortByOwner returns each record's place after a stable sort, and how many each rank owns.
func sortByOwner(owners []int, ranks int) (places, counts []int) {
	places, counts = make([]int, len(owners)), make([]int, ranks)
	for _, rank := range owners {
		counts[rank]++
	}
	next := make([]int, ranks)
	for rank, n := range counts[:ranks-1] {
		next[rank+1] = next[rank] + n
	}
	for i, rank := range owners {
		places[i] = next[rank]
		next[rank]++
	}
	return places, counts
}

// segments leaves out the ranks with no records, so that only real partners communicate.
func segments(counts []int) (list []segment, total int) {
	for rank, n := range counts {
		if n > 0 {
			list = append(list, segment{rank, total, total + n})
			total += n
		}
	}
	return list, total
}

// Send delivers the records, and returns those for this rank: the lowest sender's first, and
// each sender's in its order. It uses the memory of buf, which may be nil, if that has room. Collective.
func Send[T any](r *Route, buf, records []T) []T {
	defer profile.Move().End()
	if r.places != nil {
		sorted := make([]T, r.sent)
		for i, place := range r.places {
			sorted[place] = records[i]
		}
		records = sorted
	}
	buf = resize(buf, r.arrived)
	carry(r, buf, r.in, records, r.out)
	return buf
}

// Reply sends back an answer for each record that [Send] delivers. It returns those for this
// rank's records, in their order, using buf as Send does. Collective.
func Reply[T any](r *Route, buf, answers []T) []T {
	defer profile.Move().End()
	buf = resize(buf, r.sent)
	sorted := buf
	if r.places != nil {
		sorted = make([]T, r.sent)
	}
	carry(r, sorted, r.out, answers, r.in)
	for i, place := range r.places {
		buf[i] = sorted[place]
	}
	return buf
}

// carry fills the segments of dst from those of src. Collective.
func carry[T any](r *Route, dst []T, in []segment, src []T, out []segment) {
	if size := raw.Size[T](); r.relays(size) {
		r.relayRecords(raw.Cast[byte](dst), in, raw.Cast[byte](src), out, size)
		return
	}
	start(r, dst, in, src, out)
	r.wait()
}

// start begins to fill the segments of dst, and to send those of src.
func start[T any](r *Route, dst []T, in []segment, src []T, out []segment) {
	t, rank := r.transport, r.transport.comm.Rank()
	var ownDst, ownSrc []T
	for _, s := range in {
		if s.rank == rank {
			ownDst = dst[s.lo:s.hi]
		} else {
			r.requests = append(r.requests, Irecv(t, dst[s.lo:s.hi], s.rank))
		}
	}
	// Each rank starts with the next above it, so that they do not all send to the same one.
	first, _ := slices.BinarySearchFunc(out, rank, func(s segment, rank int) int { return s.rank - rank })
	for k := range out {
		if s := out[(first+k)%len(out)]; s.rank == rank {
			ownSrc = src[s.lo:s.hi]
		} else {
			r.requests = append(r.requests, Isend(t, src[s.lo:s.hi], s.rank))
		}
	}
	t.count(rank, copy(ownDst, ownSrc)*raw.Size[T]())
}

func (r *Route) wait() {
	r.transport.WaitAll(r.requests...)
	r.requests = r.requests[:0]
}

// resize returns n elements with arbitrary values, in the memory of buf if that has room.
func resize[T any](buf []T, n int) []T {
	if cap(buf) < n {
		return make([]T, n)
	}
	return buf[:n]
}

// Allgather returns all ranks' records in rank order, using buf as [Send] does. Collective.
func Allgather[T any](t *Transport, buf, records []T) []T {
	rank, ranks := t.comm.Rank(), t.comm.Size()
	starts := make([]int, ranks+1)
	check(mpi.Allgather(t.comm, []int{len(records)}, starts[1:]))
	defer profile.Move().End()
	for k := range ranks {
		starts[k+1] += starts[k]
	}
	buf = resize(buf, starts[ranks])
	copy(buf[starts[rank]:], records)
	// pieces returns the records of n ranks from first on, in two pieces since the ranks wrap round.
	pieces := func(first, n int) [2][]T {
		return [2][]T{buf[starts[first]:starts[min(first+n, ranks)]], buf[:starts[max(first+n-ranks, 0)]]}
	}
	// Bruck's algorithm: before each step, a rank has the records of gap ranks from itself on.
	for gap := 1; gap < ranks; gap *= 2 {
		n, from, to := min(gap, ranks-gap), (rank+gap)%ranks, (rank-gap+ranks)%ranks
		in, out := pieces(from, n), pieces(rank, n)
		t.WaitAll(Irecv(t, in[0], from), Irecv(t, in[1], from), Isend(t, out[0], to), Isend(t, out[1], to))
	}
	return buf
}
