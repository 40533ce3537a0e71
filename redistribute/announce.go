package redistribute

import (
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/internal/profile"
)

// An operation votes anyway. If it announces its moves first, that vote is theirs too.
// They are between parts that fit their layouts: copies between parts that lie apart, or else fillings of shadows, with no To.

// load makes m.requests of some moves, and returns their kind.
func (m *Mover) load(list []kernel.Move) (op string, plan planner) {
	op, plan = opCopy, planMove
	m.requests = m.requests[:0]
	for i := range list {
		c := &list[i]
		r := request{move: move{nil, c.Src, c.Dst, c.Size}, from: c.From, to: c.To, element: c.Element, shift: c.Shift}
		if c.To == nil {
			op, plan, r.to = opFillShadows, planFilling, c.From
		}
		m.requests = append(m.requests, r)
	}
	return op, plan
}

// Announce reports whether the next vote could stand for that of some moves. The caller then calls Finish straight after it has passed.
// Not collective.
func (m internals) Announce(list []kernel.Move) bool {
	carrier := m.voter.Carrier()
	if carrier == nil {
		return false
	}
	defer profile.Move().End()
	op, plan := m.load(list)
	m.planAll(op, m.requests, plan)
	m.post(carrier, stepOf(op, m.requests...), m.moves)
	m.announced = m.announced[:0]
	for i := range m.moves {
		m.announced = append(m.announced, m.moves[i].plan)
	}
	m.forget()
	return true
}

// forget drops what would keep the arrays alive.
func (m *Mover) forget() {
	clear(m.requests)
	clear(m.moves)
	m.moves = m.moves[:0]
}

// Finish does the moves if all ranks announced the same, and unless it is to be quick and they need messages of their own.
// Otherwise it returns false on all ranks. Collective.
func (m internals) Finish(list []kernel.Move, quick bool) (done bool, err error) {
	carrier := m.voter.Carrier()
	if _, carried := carrier.Arrived(); !carrier.Attended() || quick && !carried && m.voter.Draft() == nil {
		return false, nil
	}
	defer profile.Move().End()
	defer m.forget()
	for i := range list {
		m.moves = append(m.moves, move{m.announced[i], list[i].Src, list[i].Dst, list[i].Size})
	}
	if list[0].To == nil {
		return true, m.complete(opFillShadows, m.moves, carrier, m.fill)
	}
	return true, m.complete(opCopy, m.moves, carrier, m.execute)
}

// Copy does copies with a vote of their own. Collective.
func (m internals) Copy(list []kernel.Move) error {
	op, plan := m.load(list)
	return m.run(op, m.requests, nil, plan, m.execute)
}
