package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/comm/relay"
)

// Between hosts a small move travels in the messages of its own vote, and so takes none besides. No target
// is written until the vote has passed. If any rank's share is too large, all go on to send messages.

// post hands the relay all that this rank sends, if its share of the moves is small.
func (m *Mover) post(leaders *relay.Relay, moves []move) {
	var sent, sends, arriving, receives int
	for i := range moves {
		x := &moves[i]
		if x.plan.tooLarge != 0 && x.size >= x.plan.tooLarge {
			return
		}
		sent, sends = sent+elements(x.plan.sends)*x.size, sends+len(x.plan.sends)
		arriving, receives = arriving+elements(x.plan.receives)*x.size, receives+len(x.plan.receives)
	}
	if !leaders.Suits(sent, sends) || !leaders.Suits(arriving, receives) {
		return
	}
	leaders.Begin()
	for i := range moves {
		x := wholeMove{m, moves[i]}
		for k := range x.plan.sends {
			t := &x.plan.sends[k]
			x.pack(t, sourceEnd, leaders.Post(t.peer, t.size*x.size))
		}
	}
}

// collect completes moves that came with the last vote, and reports whether they did.
func (m *Mover) collect(leaders *relay.Relay, moves []move) bool {
	parcels, carried := leaders.Arrived()
	if !carried {
		if len(moves) == 1 {
			moves[0].plan.tooLarge = moves[0].size
		}
		return false
	}
	list := m.transfers.receives
	for i := range moves {
		x := &moves[i]
		list = x.appendBound(list, x.plan.receives)
		m.copyShared(x, nil)
		m.traffic.Local += elements(x.plan.local) * x.size
	}
	slices.SortStableFunc(list, m.byArrival)
	for i, g := range list {
		x := wholeMove{m, *g.move}
		x.unpack(g.transfer, targetEnd, parcels[i].Bytes)
	}
	m.traffic.Messages += bytesOf(list)
	m.transfers.receives = emptied(list)
	return true
}
