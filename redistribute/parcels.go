package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/relay"
	"github.com/trine-hpc/trine/internal/profile"
)

// Between hosts a small move travels in the messages of its own vote, and so takes none besides. No target
// is written until the vote has passed. If any rank's share is too large, all go on to send messages.

// Announce lets the next vote, which is its caller's, stand for that of copying a pair. Straight after
// it has passed, finish does the copy if all ranks announced the same one, with valid arguments.
// If not, nothing has moved, and they must all call [Copy]. Finish is nil where it
// could not succeed, and collective otherwise. Announce is not collective.
func (m internals) Announce(pair Pair) (finish func() (done bool, err error)) {
	leaders := m.voter.Relay()
	if leaders == nil || !pair.strided || checkApart([]Pair{pair}, 0) != nil {
		return nil
	}
	r, _, err := pair.ready(m.Mover)
	if err != nil {
		return nil
	}
	defer profile.Move().End()
	r.plan = m.planFor(opCopy, &r, planMove)
	moves := []move{r.move}
	m.post(leaders, stepOf(opCopy, r), moves)
	return func() (bool, error) {
		if !leaders.Attended() {
			return false, nil
		}
		defer profile.Move().End()
		return true, m.complete(opCopy, moves, leaders, m.execute)
	}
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
