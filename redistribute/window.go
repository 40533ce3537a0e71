package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
)

type private = hidden.Field[internals]

// internals has the methods that only Trine's own packages need. They reach it by hidden.Of.
// Those in this file are collective, and move elements between an array and its ranks' windows.
type internals struct{ *Mover }

// FillWindows sets the cells that stand for elements, for several arrays in one exchange.
func (m internals) FillWindows(list ...kernel.WindowMove) error {
	return m.onWindows("FillWindows", list, (*index.Windows).Held, true, func(moves []move) error {
		if len(moves) > 1 {
			return m.executePairwise(moves)
		}
		return m.fill(moves)
	})
}

// StoreWindow sets each element to the cell that supplies it.
func (m internals) StoreWindow(x kernel.WindowMove) error {
	return m.onWindows("StoreWindow", []kernel.WindowMove{x}, (*index.Windows).Supplied, false, func(moves []move) error { return m.fill(moves) })
}

// AddWindow adds all cells to their elements, in the order of the ranks.
func (m internals) AddWindow(x kernel.WindowMove, add func(sums, terms []byte)) error {
	return m.onWindows("AddWindow", []kernel.WindowMove{x}, (*index.Windows).Held, false, func(moves []move) error { return m.add(moves[0], add) })
}

const opContest = "MergeWindows"

func contestOf(x kernel.WindowMove) request {
	planner := &windowPlanner{WindowMove: x, contest: true}
	return request{move: move{src: x.Window, dst: x.Window, size: x.Size}, from: x.Layout, to: x.Layout, element: "a window", windows: planner}
}

// MergeWindows calls merge for each strip of cells that this rank supplies and that others may set too,
// with what one of those holds, in the order of their ranks.
func (m internals) MergeWindows(x kernel.WindowMove, merge func(own, others []byte)) error {
	return m.run(opContest, []request{contestOf(x)}, nil, nil, func(moves []move) error { return m.add(moves[0], merge) })
}

// EditContested lets edit read and change the strips of MergeWindows, in the same order. It alone is not collective.
func (m internals) EditContested(x kernel.WindowMove, edit func(own []byte)) {
	r := contestOf(x)
	r.plan = m.planFor(opContest, &r, nil)
	strips, buffer := wholeMove{m.Mover, &r.move}, []byte(nil)
	for _, a := range arrivalsOf(r.plan, nil, 0) {
		buffer = slices.Grow(buffer[:0], a.size*x.Size)
		own := strips.pack(a.transfer, targetEnd, buffer)
		edit(own)
		strips.unpack(a.transfer, targetEnd, own)
	}
}

func (m internals) onWindows(op string, list []kernel.WindowMove, cells func(*index.Windows, int) [][]index.Stretch, inward bool, execute func([]move) error) error {
	requests, planners := make([]request, len(list)), make([]windowPlanner, len(list))
	for i, x := range list {
		planners[i] = windowPlanner{WindowMove: x, cells: cells, inward: inward}
		requests[i] = request{move: move{src: x.Window, dst: x.Array, size: x.Size}, from: x.Layout, to: x.Layout, element: "a window", windows: &planners[i]}
		if inward {
			requests[i].src, requests[i].dst = x.Array, x.Window
		}
	}
	return m.run(op, requests, nil, nil, execute)
}

type arrival struct {
	*transfer
	terms []byte // nil for the rank's own
}

// arrivalsOf returns what a plan brings to this rank, given the messages, in the order of the ranks:
// every copy of an element must come to the same sum.
func arrivalsOf(p *Plan, messages []byte, size int) (arrivals []arrival) {
	for i := range p.local {
		arrivals = append(arrivals, arrival{&p.local[i], nil})
	}
	for i := range p.receives {
		t := &p.receives[i]
		arrivals, messages = append(arrivals, arrival{t, messages[:t.size*size]}), messages[t.size*size:]
	}
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return a.peer - b.peer })
	return arrivals
}

// add carries out a move by adding what arrives to the target.
func (m internals) add(one move, add func(sums, terms []byte)) error {
	x, target := wholeMove{m.Mover, &one}, wholeMove{m.Mover, &move{one.plan, one.dst, one.dst, one.size}}
	memory, err := x.exchangeAll(x.plan.receives, x.plan.sends, sourceEnd)
	if err != nil {
		return err
	}
	defer shm.Return(memory)
	arrivals := arrivalsOf(x.plan, memory, x.size)
	longest := 0
	for _, a := range arrivals {
		longest = max(longest, a.size*x.size)
	}
	buffers, _, err := shm.Borrow(2 * longest)
	defer shm.Return(buffers)
	if err = m.voter.Vote(0, err, func() string { return "the sum of windows" }); err != nil {
		return err
	}
	for _, a := range arrivals {
		if a.terms == nil {
			a.terms = x.pack(a.transfer, sourceEnd, buffers[longest:])
		}
		sums := target.pack(a.transfer, targetEnd, buffers)
		add(sums, a.terms)
		target.unpack(a.transfer, targetEnd, sums)
	}
	m.traffic.Local += elements(x.plan.local) * x.size
	m.traffic.Messages += elements(x.plan.receives) * x.size
	return nil
}

// A windowPlanner plans the move of some cells of every rank's window.
type windowPlanner struct {
	kernel.WindowMove
	cells  func(w *index.Windows, rank int) [][]index.Stretch
	inward bool // from the array to the windows
	// contest says that the move is between windows, from the cells that may be set to those that supply their elements.
	contest bool
}

// id stands in for a layout's, among the keys of plans.
func (p *windowPlanner) id() layout.ID {
	id := layout.ID(p.Windows.ID)
	if p.InPlace {
		id[0]++
	}
	return id
}

func (p *windowPlanner) plan(rank int) *Plan {
	plan, n := &Plan{from: p.Layout, to: p.Layout}, p.Layout.Ranks()
	plan.local = p.appendTransfers(nil, rank, rank, rank)
	for distance := 1; distance < n; distance++ {
		ahead, behind := (rank+distance)%n, (rank+n-distance)%n
		plan.sends = p.appendTransfers(plan.sends, rank, ahead, ahead)
		plan.receives = p.appendTransfers(plan.receives, behind, rank, behind)
	}
	return plan
}

// appendTransfers adds each combination of the stretches that one rank gives another.
func (p *windowPlanner) appendTransfers(list []transfer, source, target, peer int) []transfer {
	if p.contest {
		return p.appendContests(list, source, target, peer)
	}
	viewer, part := source, p.Layout.Part(target)
	if p.inward {
		viewer, part = target, p.Layout.Part(source)
	}
	if part.Size() == 0 || p.inward && part.Replica() != replicaFor(p.Layout, viewer) {
		return list
	}
	cells := p.cells(p.Windows, viewer)
	if cells == nil {
		return list
	}
	choices := make([][]stretch, len(cells))
	for k, along := range cells {
		for _, s := range along {
			o := s.Overlap(index.Set(part.Indices(k)))
			if o == nil {
				continue
			} else if !p.inward {
				o = o.Reversed()
			}
			choices[k] = append(choices[k], stretch{o, p.InPlace && source == target && !p.Windows.Box(viewer)[k].Wraps(s)})
		}
		if choices[k] == nil {
			return list
		}
	}
	return appendCombinations(list, choices, peer)
}

func (p *windowPlanner) appendContests(list []transfer, source, target, peer int) []transfer {
	settable, supplied := p.Windows.Settable(source), p.Windows.Supplied(target)
	if settable == nil || supplied == nil {
		return list
	}
	choices := make([][]stretch, len(settable))
	for k, along := range settable {
		for _, s := range along {
			for _, t := range supplied[k] {
				if both := s.Meet(t.Span); both.Len() > 0 {
					from, to := s.At+both.Lo-s.Lo, t.At+both.Lo-t.Lo
					choices[k] = append(choices[k], stretch{index.Run(from, to, both.Len()), source == target && from == to})
				}
			}
		}
		if choices[k] == nil {
			return list
		}
	}
	return appendCombinations(list, choices, peer)
}
