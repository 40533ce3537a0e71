package list

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/layout"
)

// ErrOutside marks a position that is in no cell.
var ErrOutside = errors.New("outside the grid")

// The buffers of a migration are kept for the next, unless they are large beside the list.
type buffers struct {
	grid     grid
	leavers  []leaver
	counts   []int // by rank
	outgoing []byte
}

// A leaver is a particle that does not stay.
type leaver struct{ index, rank int }

// nowhere is the rank of a particle outside the grid.
const nowhere = -1

// A box is positions that all belong to one rank.
type box struct {
	rank int
	axes [layout.MaxAxes]struct{ lo, hi float64 }
}

// boxOf returns a rank's cells, or an empty box if they have gaps.
func boxOf(l *layout.Layout, rank int) box {
	b, part := box{rank: rank}, l.Part(rank)
	for k := 0; k < l.Axes() && part.Size() > 0; k++ {
		if own := part.Indices(k); own.Global(own.Len()-1)-own.Global(0) == own.Len()-1 {
			b.axes[k].lo, b.axes[k].hi = float64(own.Global(0)), float64(own.Global(0)+own.Len())
		} else {
			return box{rank: rank}
		}
	}
	return b
}

func (b *box) isEmpty() bool { return b.axes[0].lo == b.axes[0].hi }

func (b *box) holds(at []float64) bool {
	for k, x := range at {
		if !(x >= b.axes[k].lo && x < b.axes[k].hi) {
			return false
		}
	}
	return true
}

// A grid finds the owners of positions, for one rank.
type grid struct {
	*layout.Layout
	own box
	// The boxes of the first ranks that particles went to. Most go to a few neighbours, and these are quicker to try than the layout.
	others []box
	at     [layout.MaxAxes]float64
}

const maxOthers = 8

// owner returns the rank for a position: this one, if it has a copy of the cell.
func (g *grid) owner(at []float64) int {
	for i := range g.others {
		if g.others[i].holds(at) {
			return g.others[i].rank
		}
	}
	var room [layout.MaxAxes]int
	cell := room[:len(at)]
	for k, x := range at {
		n := float64(g.Extent(k))
		if !(x >= 0 && x < n) && g.Periodic(k) {
			if x = math.Mod(math.Floor(x), n); x < 0 {
				x += n
			}
		}
		if !(x >= 0 && x < n) {
			return nowhere
		}
		cell[k] = int(x)
	}
	if g.Replicas() == 1 {
		rank := g.Owner(cell...)
		isKnown := func(b box) bool { return b.rank == rank }
		if !g.own.isEmpty() && len(g.others) < maxOthers && !slices.ContainsFunc(g.others, isKnown) {
			g.others = append(g.others, boxOf(g.Layout, rank))
		}
		return rank
	}
	owners := g.Owners(cell...)
	if slices.Contains(owners, g.own.rank) {
		return g.own.rank
	}
	return owners[max(g.Part(g.own.rank).Replica(), 0)]
}

// FindLeavers notes which particles must go, and where, for [Migrate]. One outside the grid is an
// error unless the grid is open and its position is finite. The list does not change. Not collective.
func FindLeavers[P any](l *List, cells *layout.Layout, position func(*P, []float64), open bool) error {
	b, ps := &l.buffers, raw.Cast[P](l.data)
	if b.grid.Layout != cells {
		b.grid = grid{Layout: cells, own: boxOf(cells, l.team.Comm().Rank())}
	}
	g, at := &b.grid, b.grid.at[:cells.Axes()]
	for k := range at {
		at[k] = math.NaN() // so that an axis which is never set is an error
	}
	b.leavers = b.leavers[:0]
	for i := nextOutside(ps, 0, position, g, at); i < len(ps); i = nextOutside(ps, i+1, position, g, at) {
		rank := g.owner(at)
		if rank == nowhere {
			if finite := !slices.ContainsFunc(at, notFinite); !finite || !open {
				return outsideError(fmt.Sprintf("%+v", ps[i]), at, cells, finite)
			}
		}
		if rank != g.own.rank {
			b.leavers = append(b.leavers, leaver{i, rank})
		}
	}
	return nil
}

// nextOutside returns the first particle from i on that is not in the rank's box, with its position in at.
// It takes most of a migration's time, so the usual numbers of axes have loops of their own.
func nextOutside[P any](ps []P, i int, position func(*P, []float64), g *grid, at []float64) int {
	// A method would not be inlined into the caller's package, where this is compiled.
	within := func(k int) bool { return g.at[k] >= g.own.axes[k].lo && g.at[k] < g.own.axes[k].hi }
	switch len(at) {
	case 2:
		for ; i < len(ps); i++ {
			if position(&ps[i], g.at[:2:2]); !within(0) || !within(1) {
				break
			}
		}
	case 3:
		for ; i < len(ps); i++ {
			if position(&ps[i], g.at[:3:3]); !within(0) || !within(1) || !within(2) {
				break
			}
		}
	default:
		for ; i < len(ps); i++ {
			if position(&ps[i], at); !g.own.holds(at) {
				break
			}
		}
	}
	return i
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

func outsideError(particle string, at []float64, cells *layout.Layout, finite bool) error {
	remedy := "keep it inside, make the axis Periodic, or take such particles out with MigrateOrRemove"
	if !finite {
		remedy = "a position must be finite, and set for every axis"
	}
	return fmt.Errorf("the particle %.300s is at %v, %w of %s; %s", particle, at, ErrOutside, human.Shape(cells.Shape()), remedy)
}

// Migrate sends the leavers to their ranks, and returns those that have none. Collective.
func Migrate[P any](l *List) (removed []P) {
	b, ranks := &l.buffers, l.team.Comm().Size()
	b.counts = append(b.counts[:0], make([]int, 2*ranks)...)
	counts, ends := b.counts[:ranks], b.counts[ranks:]
	for _, p := range b.leavers {
		if p.rank != nowhere {
			counts[p.rank]++
		}
	}
	sent := 0
	for rank, n := range counts {
		sent += n
		ends[rank] = sent
	}
	if len(b.outgoing) < sent*l.size {
		b.outgoing = Alloc((sent + sent/4) * l.size)
	}

	// The last particles fill the gaps, so that the cost does not grow with those that stay.
	ps, outgoing := raw.Cast[P](l.data), raw.Cast[P](b.outgoing)[:sent]
	for _, p := range slices.Backward(b.leavers) {
		if p.rank == nowhere {
			removed = append(removed, ps[p.index])
		} else {
			ends[p.rank]--
			outgoing[ends[p.rank]] = ps[p.index]
		}
		ps[p.index], ps = ps[len(ps)-1], ps[:len(ps)-1]
	}
	slices.Reverse(removed)
	l.data = l.data[:len(ps)*l.size]
	route := exchange.ByCounts(l.team.Exchange(), counts)
	l.data = l.Grow(len(ps) + route.Arrived())
	exchange.Send(route, raw.Cast[P](l.data)[len(ps):], outgoing)

	const small = 1 << 20
	if len(b.outgoing) > small && len(b.outgoing) > len(l.data)/2 {
		b.leavers, b.outgoing = nil, nil
	}
	if cap(l.data) > small && cap(l.data) > 4*len(l.data) {
		l.move(l.Len())
	}
	return removed
}
