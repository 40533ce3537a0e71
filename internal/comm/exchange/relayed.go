package exchange

import (
	"encoding/binary"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/relay"
	"github.com/trine-hpc/trine/internal/profile"
)

// A load is what a rank sends to others, or receives from them.
type load struct {
	records, partners int
	far               int // partners on other hosts
}

func (t *Transport) loadOf(list []segment) (l load) {
	for _, s := range list {
		if rank := t.comm.Rank(); s.rank != rank {
			l.records, l.partners = l.records+s.hi-s.lo, l.partners+1
			if t.relay.Apart(rank, s.rank) {
				l.far++
			}
		}
	}
	return l
}

// relayCounts completes a route through the leaders, and reports whether all ranks could. Only real
// partners are sent a count. Collective.
func (r *Route) relayCounts(arriving []int) bool {
	t := r.transport
	out := t.loadOf(r.out)
	if t.relay.Suits(out.partners*wordBytes, out.partners) {
		profile.Combined(out.partners * wordBytes)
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
	b := relay.Ballot{int64(max(in.records, out.records)), int64(max(in.partners, out.partners)), int64(max(in.far, out.far))}
	if !complete {
		b[3] = 1
	}
	if check(t.relay.Round(&b)); b[3] != 0 {
		return false
	}
	r.busiest = load{int(b[0]), int(b[1]), int(b[2])}
	return true
}

// relays reports whether records of a size go through the leaders. Ranks with no more partners on other hosts than
// a round has steps are quicker without, and need not wait for the rest.
func (r *Route) relays(size int) bool {
	leaders, l := r.transport.relay, r.busiest
	return leaders != nil && l.far > leaders.Steps() && leaders.Suits(l.records*size, l.partners)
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
