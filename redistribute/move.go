package redistribute

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// A move is one execution of a plan.
type move struct {
	plan     *Plan
	src, dst kernel.Side
	size     int // of an element
}

// A request is a move that the ranks have yet to agree on, and has no plan.
type request struct {
	move
	from, to *layout.Layout
	element  string
	windows  *windowPlanner // if one end is windows, and not a layout
	shift    kernel.Shift
}

func requestFor[T storage.Element](to, from *layout.Layout) request {
	return request{move: move{size: raw.Size[T]()}, from: from, to: to, element: raw.Name[T]()}
}

func (r request) String() string { return fmt.Sprintf("%s from %v to %v", r.element, r.from, r.to) }

type planner = func(from, to *layout.Layout, rank int) *Plan

// run agrees on the requests and on err, and then has execute do their plans.
func (m *Mover) run(op string, requests []request, err error, plan planner, execute func([]move) error) error {
	if !m.busy.CompareAndSwap(false, true) {
		return fmt.Errorf("redistribute: %s: the mover is %w", op, mpi.ErrConcurrent)
	}
	defer m.busy.Store(false)
	defer profile.Move().End()
	defer m.forget()
	var carrier agree.Carrier
	if err == nil && (op == opCopy || op == opFillShadows) { // the rest do more than copy along their plans
		carrier = m.voter.Carrier()
	}
	step := stepOf(op, requests...)
	if carrier != nil {
		m.planAll(op, requests, plan)
		m.post(carrier, step, m.moves)
	} else if err == nil && len(requests) == 1 {
		m.publish(&requests[0].move)
	}
	err = m.voter.Vote(step, err, func() string {
		return fmt.Sprintf("redistribute.%s of %s", op, human.Join(requests, request.String, " and "))
	})
	if err != nil {
		return fmt.Errorf("redistribute: %s: %w", op, err)
	}
	if carrier == nil {
		m.planAll(op, requests, plan)
	}
	return m.complete(op, m.moves, carrier, execute)
}

func stepOf(op string, requests ...request) agree.Hash {
	step := agree.Of(op)
	for i := range requests {
		step = step.Text(requests[i].element).Layout(requests[i].from).Layout(requests[i].to).Int(requests[i].shift.By)
	}
	return step
}

// complete does moves that the ranks have agreed on, and that may have been posted to a carrier. Collective.
func (m *Mover) complete(op string, moves []move, carrier agree.Carrier, execute func([]move) error) error {
	if profile.On {
		m.count(op, moves)
	}
	if carrier != nil && m.collect(carrier, moves) {
		return nil
	}
	if err := execute(moves); err != nil {
		return fmt.Errorf("redistribute: %s: %w", op, err)
	}
	return nil
}

// planAll makes the requests m.moves.
func (m *Mover) planAll(op string, requests []request, plan planner) {
	for i := range requests {
		r := &requests[i]
		r.plan = m.planFor(op, r, plan)
		m.moves = append(m.moves, r.move)
	}
}

// planFor returns a request's plan, and makes it if the mover has not kept it.
func (m *Mover) planFor(op string, r *request, plan planner) *Plan {
	key := planKey{op, r.from.ID(), r.to.ID(), r.shift}
	if r.windows != nil {
		key.to = r.windows.id()
	}
	if kept := m.plans.find(key); kept != nil {
		return kept
	} else if r.windows != nil {
		return m.plans.add(key, r.windows.plan(m.comm.Rank()))
	}
	if r.shift.By != 0 {
		return m.plans.add(key, planShift(r.from, r.to, r.shift, m.comm.Rank()))
	}
	p := plan(r.from, r.to, m.comm.Rank())
	p.stays = op == opCopy && (r.from.Replicas() == r.from.Ranks() || r.from.SameOwners(r.to))
	return m.plans.add(key, p)
}

// execute does moves by the quickest route. Collective.
func (m *Mover) execute(moves []move) error {
	if m.voter.Draft() == nil {
		return m.executePairwise(moves)
	}
	rest := moves[:0]
	for i := range moves {
		x := &moves[i]
		from, to := x.plan.from, x.plan.to
		part := to.Size() * x.size / holders(to) * to.Replicas()
		// Small parts are not shared, and the source ranks do the copying in a large gather.
		pulls := !x.plan.stays && from.Size()*x.size/holders(from)*from.Replicas() >= shm.MinBytes && (part < kernel.StreamBytes || holders(to) >= holders(from))
		if pulls && len(moves) > 1 {
			m.publish(x)
			m.voter.All(true)
		}
		if !pulls || !m.pull(x, m.copyGroupOf(x, part)) {
			rest = append(rest, *x)
		}
	}
	return m.executePairwise(rest)
}

// copyGroupOf returns the copy group for a move whose targets have about so many bytes each.
func (m *Mover) copyGroupOf(x *move, part int) *copyGroup {
	if part < copyGroupBytes || x.plan.shifted {
		return nil
	}
	c, known := x.plan.copyGroups[x.size]
	if !known {
		if c = copyGroupFor(x.plan.from, x.plan.to, m.comm.Rank(), x.size); x.plan.copyGroups == nil {
			x.plan.copyGroups = map[int]*copyGroup{}
		}
		x.plan.copyGroups[x.size] = c
	}
	return c
}

// A boundTransfer is one transfer of a move.
type boundTransfer struct {
	*transfer
	move *move
}

func (g boundTransfer) bytes() int { return g.size * g.move.size }

func bytesOf(list []boundTransfer) (n int) {
	for _, g := range list {
		n += g.bytes()
	}
	return n
}

// transferLists are the transfers still to be done, in the order of a plan's.
type transferLists struct{ local, sends, receives []boundTransfer }

// executePairwise does in one copy each transfer whose ends can, and the others by messages.
func (m *Mover) executePairwise(moves []move) error {
	l := &m.transfers
	defer func() { *l = transferLists{emptied(l.local), emptied(l.sends), emptied(l.receives)} }()
	for i := range moves {
		x := &moves[i]
		l.local, l.sends, l.receives = x.appendBound(l.local, x.plan.local), x.appendBound(l.sends, x.plan.sends), x.appendBound(l.receives, x.plan.receives)
	}
	if rank, n := m.comm.Rank(), m.comm.Size(); len(moves) > 1 {
		slices.SortStableFunc(l.sends, func(a, b boundTransfer) int { return (a.peer-rank+n)%n - (b.peer-rank+n)%n })
		slices.SortStableFunc(l.receives, m.byArrival)
	}
	m.traffic.Local += bytesOf(l.local)
	if err := m.share(moves); err != nil {
		return err
	}
	m.traffic.Messages += bytesOf(l.receives)
	if len(l.sends)+len(l.receives) > 0 {
		return m.sendAndReceive()
	}
	for i := 0; i < len(moves) && len(l.local) > 0; i++ {
		m.copyShared(&moves[i], nil)
	}
	return nil
}

// byArrival orders what this rank receives, from the rank just behind it round the ring.
func (m *Mover) byArrival(a, b boundTransfer) int {
	rank, n := m.comm.Rank(), m.comm.Size()
	return (rank-a.peer+n)%n - (rank-b.peer+n)%n
}

func (x *move) appendBound(list []boundTransfer, transfers []transfer) []boundTransfer {
	for i := range transfers {
		list = append(list, boundTransfer{&transfers[i], x})
	}
	return list
}

// emptied keeps a list's memory, but nothing that it pointed to.
func emptied[T any](list []T) []T {
	clear(list[:cap(list)])
	return list[:0]
}
