package exchange

import (
	"encoding/binary"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/relay"
	"github.com/trine-hpc/trine/internal/profile"
)

// loadOf returns the load of some segments, for records of one byte.
func (t *Transport) loadOf(list []segment) (l relay.Load) {
	for _, s := range list {
		if rank := t.comm.Rank(); s.rank != rank {
			t.relay.Add(&l, rank, s.rank, s.hi-s.lo)
		}
	}
	return l
}

// relayCounts completes a route through the leaders, and reports whether all ranks could. Only real
// partners are sent a count. Collective.
func (r *Route) relayCounts(arriving []int) bool {
	t := r.transport
	out := t.loadOf(r.out)
	if counts := (relay.Load{Bytes: out.Parcels * wordBytes, Parcels: out.Parcels, Far: out.Far}); t.relay.Suits(counts) {
		profile.Combined(counts.Bytes)
		t.relay.Begin()
		for _, s := range r.out {
			if s.rank == t.comm.Rank() {
				arriving[s.rank] = s.hi - s.lo
			} else {
				binary.NativeEndian.PutUint64(t.relay.Post(s.rank, wordBytes), uint64(s.hi-s.lo))
			}
		}
	}
	check(t.relay.Round(new(relay.Ballot)))
	parcels, complete := t.relay.Arrived()
	for _, p := range parcels {
		arriving[p.From] = int(binary.NativeEndian.Uint64(p.Bytes))
	}
	r.in, r.arrived = segments(arriving)

	// All ranks must choose the same way for the records.
	in := t.loadOf(r.in)
	b := relay.Ballot{int64(max(in.Bytes, out.Bytes)), int64(max(in.Parcels, out.Parcels)), int64(max(in.Far, out.Far))}
	if !complete {
		b[3] = 1
	}
	if check(t.relay.Round(&b)); b[3] != 0 {
		return false
	}
	r.busiest = relay.Load{Bytes: int(b[0]), Parcels: int(b[1]), Far: int(b[2])}
	return true
}

// relays reports whether records of a size go through the leaders. Ranks with no more partners on other hosts than
// a round has steps are quicker without, and need not wait for the rest.
func (r *Route) relays(size int) bool {
	leaders, l := r.transport.relay, r.busiest
	l.Bytes *= size
	return leaders != nil && l.Far > leaders.Steps() && leaders.Suits(l)
}

// relayRecords is [carry] in one round of the relay. Collective.
func (r *Route) relayRecords(dst []byte, in []segment, src []byte, out []segment, size int) {
	t := r.transport
	arrive := func(from int, records []byte) {
		k, _ := slices.BinarySearchFunc(in, from, func(s segment, rank int) int { return s.rank - rank })
		t.count(from, copy(dst[in[k].lo*size:in[k].hi*size], records))
	}
	t.relay.Begin()
	for _, s := range out {
		if records := src[s.lo*size : s.hi*size]; s.rank == t.comm.Rank() {
			arrive(s.rank, records)
		} else {
			copy(t.relay.Post(s.rank, len(records)), records)
		}
	}
	check(t.relay.Round(new(relay.Ballot)))
	parcels, _ := t.relay.Arrived()
	for _, p := range parcels {
		arrive(p.From, p.Bytes)
	}
}
