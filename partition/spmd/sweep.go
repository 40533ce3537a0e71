package spmd

import (
	"github.com/trine-hpc/trine/internal/base/raw"
)

// A Sweep is one nest's pass over some positions.
//
//	sweep := rank.Sweep(template, 1, n-1)
//	a, b := aArray.Swept(sweep, rows, Reach{Below: 1, Above: 1}, In), bArray.Swept(sweep, rows, Reach{}, InOut)
//	sweep.Run(func(lo, hi, from, to int) { ... })
type Sweep struct {
	rank        *Rank
	template    *Template
	positions   Range
	period      int // or 0
	inColumns   bool
	left, right int
	uses        []sweptUse
	body        func(lo, hi, from, to int)

	lag, columnLag int   // behind the tile's first sweep
	share          Range // this rank's positions, and those that it repeats
	columns        Range // likewise
}

// A Reach is how far code reads from its own position, and on a grid from its own column.
type Reach struct{ Below, Above, Left, Right int }

func (r Reach) plus(s Reach) Reach {
	return Reach{r.Below + s.Below, r.Above + s.Above, r.Left + s.Left, r.Right + s.Right}
}

func (r Reach) union(s Reach) Reach {
	return Reach{max(r.Below, s.Below), max(r.Above, s.Above), max(r.Left, s.Left), max(r.Right, s.Right)}
}

type sweptUse struct {
	*sweptArray
	Reach
	writes bool
}

// A sweptArray is a replica that a tile uses.
type sweptArray struct {
	*geometry
	elementBytes int
	fetch        func(...Need)
	fetched      *[]Need

	// The least lags of a sweep that is to read what has been written, and to write what has been read.
	written, read int
	changes       bool
	shadow        Reach
}

// Sweep starts one that is to run at the positions from lo to just before hi. Its iterations are independent.
//
// Not collective.
func (r *Rank) Sweep(t *Template, lo, hi int) *Sweep {
	return &Sweep{rank: r, template: t.distribute(), positions: Range{lo, hi}}
}

// Across says that the sweep can be cut into columns. It reads what changes up to so far to the left and right of what it writes.
//
// Not collective.
func (s *Sweep) Across(left, right int) { s.inColumns, s.left, s.right = true, left, right }

// Wraps says that some of the positions that it reads are taken modulo a period.
//
// Not collective.
func (s *Sweep) Wraps(period int) { s.period = max(period, -period, 1) }

// Swept is [Array.Read] or [Array.Write] for a sweep. All sweeps of a tile use an array at the same place.
//
// Collective.
func (a *Array[T, S]) Swept(s *Sweep, p Place, reach Reach, intent Intent) S {
	c := a.at(p)
	if !c.valid {
		a.rank.Flush()
		a.refresh(c)
	}
	if intent == InOut {
		a.invalidateOthers(c)
	}
	array := &sweptArray{geometry: &c.geometry, elementBytes: raw.Size[T](), fetch: func(needs ...Need) { a.read(p, needs) }, fetched: &c.fetched}
	s.uses = append(s.uses, sweptUse{array, reach, intent == InOut})
	return nested[T, S](&c.table)
}

// Run has body called for parts of the positions and of the columns, by the next [Rank.Flush] at the latest.
//
// Collective.
func (s *Sweep) Run(body func(lo, hi, from, to int)) {
	r := s.rank
	if s.body = body; !r.tile.admits(s) {
		r.Flush()
	}
	if r.tile.add(s); s.lag+1 >= r.tile.reach() || len(r.tile.sweeps) == maxSweeps {
		r.Flush()
	}
}

// Flush runs the sweeps that are waiting. It must come before any other use of their arrays.
//
// Collective, but a rank waits only for its neighbours.
func (r *Rank) Flush() {
	t := r.tile
	if r.tile = (tile{}); t.sweeps == nil {
		return
	}
	first := t.sweeps[0]
	readers := first.positions
	if len(t.sweeps) > 1 {
		readers = Range{0, t.period}
	}
	t.widen(first.template, r.comm.Rank())
	for _, a := range t.arrays {
		switch halo := Halo(a.shadow.Below, a.shadow.Above, everything).Beside(a.shadow.Left, a.shadow.Right); {
		case t.period > 0:
			a.fetch(halo, Wrapped(halo.below, halo.above, t.period, readers, everything))
		case a.shadow != Reach{}:
			a.fetch(halo)
		}
	}
	if len(t.sweeps) > 1 {
		r.wait()
		t.advance()
	} else {
		for p := r.Overlapped(first.template, readers.lo, readers.hi); p.Next(); {
			first.body(p.Lo, p.Hi, p.From, p.To)
		}
	}
	for _, a := range t.arrays {
		if a.changes {
			*a.fetched = nil
		}
	}
}
