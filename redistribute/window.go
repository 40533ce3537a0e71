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
// All are collective, and move elements between an array and its ranks' windows.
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

// AddWindow adds cells to their elements, in the order of the ranks: all cells, or those of the cores.
func (m internals) AddWindow(x kernel.WindowMove, cores bool, add func(sums, terms []byte)) error {
	op, cells := "AddWindow", (*index.Windows).Held
	if cores {
		op, cells = "AddCores", (*index.Windows).Cores
	}
	return m.onWindows(op, []kernel.WindowMove{x}, cells, false, func(moves []move) error { return m.add(moves[0], add) })
}

func (m internals) onWindows(op string, list []kernel.WindowMove, cells func(*index.Windows, int) [][]index.Stretch, inward bool, execute func([]move) error) error {
	requests, planners := make([]request, len(list)), make([]windowPlanner, len(list))
	for i, x := range list {
		planners[i] = windowPlanner{x, cells, inward}
		requests[i] = request{move{src: x.Window, dst: x.Array, size: x.Size}, x.Layout, x.Layout, "a window", &planners[i]}
		if inward {
			requests[i].src, requests[i].dst = x.Array, x.Window
		}
	}
	return m.run(op, requests, nil, nil, execute)
}

// add carries out a move by adding what arrives to the target.
func (m internals) add(one move, add func(sums, terms []byte)) error {
	x, target := shadowMove{m.Mover, one}, shadowMove{m.Mover, move{one.plan, one.dst, one.dst, one.size}}
	memory, err := x.exchangeAll(x.plan.receives, x.plan.sends, elementEnd)
	if err != nil {
		return err
	}
	defer shm.Return(memory)
	type arrival struct {
		*transfer
		terms []byte // nil for the rank's own
	}
	var arrivals []arrival
	for i := range x.plan.local {
		arrivals = append(arrivals, arrival{&x.plan.local[i], nil})
	}
	for i, rest := 0, memory; i < len(x.plan.receives); i++ {
		t := &x.plan.receives[i]
		arrivals, rest = append(arrivals, arrival{t, rest[:t.size*x.size]}), rest[t.size*x.size:]
	}
	// Every copy of an element must come to the same sum.
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return a.peer - b.peer })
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
			a.terms = x.pack(a.transfer, elementEnd, buffers[longest:])
		}
		sums := target.pack(a.transfer, shadowEnd, buffers)
		add(sums, a.terms)
		target.unpack(a.transfer, shadowEnd, sums)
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
