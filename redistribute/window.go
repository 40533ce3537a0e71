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

// FillWindow sets the cells that stand for elements.
func (m internals) FillWindow(l *layout.Layout, x kernel.WindowMove) error {
	return m.onWindow("FillWindow", l, x, windowPlanner{cells: x.Windows.Held, inward: true}, func(moves []move) error { return m.fill(moves) })
}

// StoreWindow sets each element to the cell that supplies it.
func (m internals) StoreWindow(l *layout.Layout, x kernel.WindowMove) error {
	return m.onWindow("StoreWindow", l, x, windowPlanner{cells: x.Windows.Supplied}, func(moves []move) error { return m.fill(moves) })
}

// AddWindow adds cells to their elements, in the order of the ranks: all cells, or those of the cores.
func (m internals) AddWindow(l *layout.Layout, x kernel.WindowMove, cores bool, add func(sums, terms []byte)) error {
	op, p := "AddWindow", windowPlanner{cells: x.Windows.Held}
	if cores {
		op, p.cells = "AddCores", x.Windows.Cores
	}
	return m.onWindow(op, l, x, p, func(moves []move) error { return m.add(moves[0], add) })
}

func (m internals) onWindow(op string, l *layout.Layout, x kernel.WindowMove, p windowPlanner, execute func([]move) error) error {
	p.WindowMove, p.layout = x, l
	id := layout.ID(x.Windows.ID)
	if x.InPlace {
		id[0]++
	}
	r := [1]request{{move: move{src: x.Window, dst: x.Array, size: x.Size}, from: l, to: l, element: "a window", windows: &id}}
	if p.inward {
		r[0].src, r[0].dst = x.Array, x.Window
	}
	return m.run(op, r[:], nil, func(_, _ *layout.Layout, rank int) *Plan { return p.plan(rank) }, execute)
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
	layout *layout.Layout
	cells  func(rank int) [][]index.Stretch
	inward bool // from the array to the windows
}

func (p *windowPlanner) plan(rank int) *Plan {
	plan, n := &Plan{from: p.layout, to: p.layout}, p.layout.Ranks()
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
	viewer, part := source, p.layout.Part(target)
	if p.inward {
		viewer, part = target, p.layout.Part(source)
	}
	if part.Size() == 0 || p.inward && part.Replica() != replicaFor(p.layout, viewer) {
		return list
	}
	cells := p.cells(viewer)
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
