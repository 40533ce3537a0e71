package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/relay"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/internal/profile"
)

// Between hosts a small move travels in the messages of its own vote, and so takes none besides. No target
// is written until the vote has passed. If any rank's share is too large, all go on to send messages.

// Announce lets the next vote, which is its caller's, stand for that of a copy between parts that fit their layouts and
// lie apart. It reports whether that could succeed; the caller then calls Finish straight after the vote has passed. Not collective.
func (m internals) Announce(c *kernel.Move) bool {
	leaders := m.voter.Relay()
	if leaders == nil || conform(c.From, c.To) != nil {
		return false
	}
	defer profile.Move().End()
	m.announced = m.planFor(opCopy, &request{from: c.From, to: c.To}, planMove)
	m.post(leaders, agree.Of(c.Element).Layout(c.From).Layout(c.To), m.announcedMove(c))
	m.moves = emptied(m.moves)
	return true
}

func (m *Mover) announcedMove(c *kernel.Move) []move {
	m.moves = append(m.moves, move{m.announced, c.Src, c.Dst, c.Size})
	return m.moves
}

// Finish does the copy if all ranks announced the same one. If not, nothing has moved, and they must all call [Copy]. Collective.
func (m internals) Finish(c *kernel.Move) (done bool, err error) {
	leaders := m.voter.Relay()
	if !leaders.Attended() {
		return false, nil
	}
	defer profile.Move().End()
	defer func() { m.moves = emptied(m.moves) }()
	return true, m.complete(opCopy, m.announcedMove(c), leaders, m.execute)
}

// post hands the relay all that this rank sends, if its share of the moves is small.
func (m *Mover) post(leaders *relay.Relay, step agree.Hash, moves []move) {
	leaders.Attend(uint64(step))
	var out, in relay.Load
	for i := range moves {
		x := &moves[i]
		if x.plan.tooLarge != 0 && x.size >= x.plan.tooLarge {
			return
		}
		for _, t := range x.plan.sends {
			leaders.Add(&out, m.comm.Rank(), t.peer, t.size*x.size)
		}
		for _, t := range x.plan.receives {
			leaders.Add(&in, m.comm.Rank(), t.peer, t.size*x.size)
		}
	}
	if !leaders.Suits(out) || !leaders.Suits(in) {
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
