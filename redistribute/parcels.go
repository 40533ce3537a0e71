package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/relay"
)

// A small move travels with its own vote, and so takes no message besides. No target is written until
// the vote has passed. If any rank's share is too large, all go on to copy or to send messages.

// post hands the carrier all that this rank sends if its share of the moves is small, and publishes where a single one lies.
func (m *Mover) post(carrier agree.Carrier, step agree.Hash, moves []move) {
	carrier.Attend(uint64(step))
	if len(moves) == 1 && moves[0].size > moves[0].plan.carried {
		m.publish(&moves[0])
	}
	m.loads = [2]relay.Load{}
	for i := range moves {
		x := &moves[i]
		if x.plan.tooLarge != 0 && x.size >= x.plan.tooLarge {
			return
		}
		for _, t := range x.plan.sends {
			carrier.Add(&m.loads[0], m.comm.Rank(), t.peer, t.size*x.size)
		}
		for _, t := range x.plan.receives {
			carrier.Add(&m.loads[1], m.comm.Rank(), t.peer, t.size*x.size)
		}
	}
	if !carrier.Suits(m.loads[0]) || !carrier.Suits(m.loads[1]) {
		return
	}
	carrier.Begin()
	for i := range moves {
		x := wholeMove{m, &moves[i]}
		for k := range x.plan.sends {
			t := &x.plan.sends[k]
			x.pack(t, sourceEnd, carrier.Post(t.peer, t.size*x.size))
		}
	}
	arrivals := m.arrivals(moves)
	for i, g := range arrivals {
		if i == 0 || g.peer != arrivals[i-1].peer {
			carrier.Expect(g.peer)
		}
	}
	clear(arrivals)
}

// arrivals lists what the moves bring, in the order of the parcels. The caller clears the list, or it would keep the arrays alive.
func (m *Mover) arrivals(moves []move) []boundTransfer {
	list := m.transfers.receives[:0]
	for i := range moves {
		list = moves[i].appendBound(list, moves[i].plan.receives)
	}
	if m.transfers.receives = list[:0]; len(moves) > 1 {
		slices.SortStableFunc(list, m.byArrival)
	}
	return list
}

// collect completes moves that came with the last vote, and reports whether they did.
func (m *Mover) collect(carrier agree.Carrier, moves []move) bool {
	parcels, carried := carrier.Arrived()
	if len(moves) == 1 && carried {
		moves[0].plan.carried = max(moves[0].plan.carried, moves[0].size)
	} else if len(moves) == 1 {
		moves[0].plan.tooLarge = moves[0].size
	}
	if !carried {
		return false
	}
	for i := range moves {
		if x := &moves[i]; len(x.plan.local) > 0 {
			m.copyShared(x, nil)
			m.traffic.Local += elements(x.plan.local) * x.size
		}
	}
	arrivals := m.arrivals(moves)
	for i, g := range arrivals {
		wholeMove{m, g.move}.unpack(g.transfer, targetEnd, parcels[i].Bytes)
	}
	m.traffic.Messages += bytesOf(arrivals)
	clear(arrivals)
	return true
}
