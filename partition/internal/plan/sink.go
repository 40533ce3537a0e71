package plan

import (
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// orders returns the schedule of each of a phase's statements. It is the source's, but that a loop along rows is moved
// inside one that goes down columns, as j inside k in a product of matrices. Each element still gets its terms in order.
func (p *planner) orders(ph *Phase) []isl.Relation {
	pl := ph.placement
	orders := lists.Map(pl.statements, func(st *statement) isl.Relation { return st.schedule })
	if ph.order != sourceOrder || ph.Pipeline != nil || ph.skewed() {
		return orders
	}
	var sunk []*ir.Loop
	for _, i := range p.byWork(pl.group) {
		st := pl.statements[i]
		free := st.freeLoops()
		if len(free) < 2 || ph.runsAlongRows(st, free[len(free)-1]) {
			continue
		}
		loop := free[len(free)-2]
		clashes := func(other *statement) bool {
			return slices.Contains(other.Loops, loop) && slices.ContainsFunc(other.Loops, func(l *ir.Loop) bool { return slices.Contains(sunk, l) })
		}
		if !ph.runsAlongRows(st, loop) || slices.ContainsFunc(pl.statements, clashes) {
			continue
		}
		trial := p.sinking(pl.group, append(sunk, loop))
		if lists.All(pl.dependences, func(e *dependence) bool {
			return e.pairs.Subtract(trial[pl.find(e.from)].Before(trial[pl.find(e.to)])).IsEmpty()
		}) {
			orders, sunk = trial, append(sunk, loop)
			p.note(loop.Line, "loop %s is interchanged inwards, to run along rows", loop.Iterator.Name)
		}
	}
	return orders
}

// runsAlongRows reports whether a loop steps through the elements that a statement writes, and moves no access from one row to another.
func (ph *Phase) runsAlongRows(st *statement, loop *ir.Loop) (writes bool) {
	for _, a := range st.Accesses {
		last := 0
		if a.Var.Axes > 1 {
			last = ph.layoutOf(a).Kept(a.Var.Axes)[a.Var.Axes-2]
		}
		for axis, e := range a.Exprs() {
			if e == nil || e.Has(loop.Iterator) && axis != last {
				return false
			}
			writes = writes || a.Write && e.Has(loop.Iterator)
		}
	}
	return writes
}

// sinking returns the source's schedules with some loops innermost. No statement lies in two of them.
func (p *planner) sinking(g *group, loops []*ir.Loop) []isl.Relation {
	depth := 0
	for _, st := range g.statements {
		depth = max(depth, len(st.Loops))
	}
	return lists.Map(g.statements, func(st *statement) isl.Relation {
		times := append(sourceSchedule(st.Statement, depth), new(affine.Expr))
		if level := slices.IndexFunc(st.Loops, func(l *ir.Loop) bool { return slices.Contains(loops, l) }); level >= 0 {
			times[2*level+1], times[len(times)-1] = times[len(times)-1], times[2*level+1]
		}
		return st.space.Map("", times...)
	})
}

// Repeats reports whether an access leaves out one of the loops that the phase has round its statement.
func (ph *Phase) Repeats(s *ir.Statement, a *ir.Access) bool {
	st := ph.placement.statements[ph.placement.find(s)]
	return slices.ContainsFunc(st.freeLoops(), func(l *ir.Loop) bool { return !slices.Contains(a.Symbols(), l.Iterator) })
}
