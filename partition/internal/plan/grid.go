package plan

import (
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// Columns say how a phase is cut along the first axis of its slabs.
type Columns struct {
	Reach // of all that it reads
	uses  map[*Use]Reach
	of    []*affine.Expr // by statement; nil for one that only sets a private scalar, for all columns
}

// A Reach is how far a phase reads from its own column.
type Reach struct{ Left, Right int }

func (r Reach) with(lo, hi int) Reach { return Reach{max(r.Left, -lo), max(r.Right, hi)} }

// grid finds the templates whose columns the ranks can divide too: those of stencils.
func (p *planner) grid() {
	var phases []*Phase
	for _, step := range flatten(p.Steps) {
		if ph, ok := step.(*Phase); ok && ph.skewed() {
			return
		} else if ok && ph.Template != nil {
			phases = append(phases, ph)
		}
	}
	for i, first := range phases {
		t := first.Template
		on := func(ph *Phase) bool { return ph.Template == t }
		all := lists.Filter(phases, on)
		if t.Cyclic || slices.ContainsFunc(phases[:i], on) || !lists.All(all, p.mayBeOnGrid) {
			continue
		}
		columns := lists.Map(all, func(ph *Phase) *Columns { return p.columns(ph, true) })
		if slices.Contains(columns, nil) {
			continue
		}
		for k, ph := range all {
			t.Grid = t.Grid || p.spansColumns(ph, columns[k])
		}
		if !t.Grid {
			continue
		}
		for k, ph := range all {
			ph.Columns, t.Reach = columns[k], max(t.Reach, columns[k].Left, columns[k].Right)
			for _, u := range ph.Uses {
				u.Beside = columns[k].uses[u]
			}
		}
		p.note(first.Line, "the ranks may form a grid of two axes, which divides the columns too")
	}
}

// mayBeOnGrid reports whether a phase writes only in blocks of rows, and needs at most plain shadows there.
func (p *planner) mayBeOnGrid(ph *Phase) bool {
	ordered := func(r *ir.Reduction) bool { return r.ZeroSignSensitive && !p.Options.Reassociate }
	return ph.Pipeline == nil && len(ph.LastValues) == 0 && !slices.ContainsFunc(ph.Reductions, ordered) && lists.All(ph.Uses, func(u *Use) bool {
		switch f := u.Layout; {
		case f.Template == nil:
			return !u.Write
		case u.Array.Axes == 1: // every rank of a grid holds it
			return u.isFixed()
		default:
			return f.Axis() == 0 && f.Stride == 1 && u.Period == nil && len(u.broadcastReads) == 0
		}
	})
}

// spansColumns reports whether a phase runs in more than a constant number of columns.
func (p *planner) spansColumns(ph *Phase, c *Columns) bool {
	for i, st := range ph.placement.statements {
		if e := c.of[i]; e != nil && varies(*e) {
			if _, _, bounded := p.valueRange(st, *e); !bounded {
				return true
			}
		}
	}
	return false
}

func column(ph *Phase, st *statement, a *ir.Access) *affine.Expr {
	if u := ph.UseOf[a]; u != nil && a.Var.Axes > 1 {
		if e := a.Subscripts[u.Layout.Kept(a.Var.Axes)[0]].Expr; e != nil {
			return e.Substitute(st.fixed).Pointer()
		}
	}
	return nil
}

// ownColumns returns the column of each statement: that of what it writes, else that of a statement in the
// same loop, and else that of what it reads on the template.
func ownColumns(ph *Phase) []*affine.Expr {
	pl := ph.placement
	of := make([]*affine.Expr, len(pl.statements))
	for _, writes := range []bool{true, false} {
		for st, a := range accessesOf(pl.statements) {
			if i, u := pl.find(st.Statement), ph.UseOf[a]; of[i] == nil && u != nil && u.Layout.Template != nil && a.Write == writes {
				of[i] = column(ph, st, a)
			}
		}
		for i, st := range pl.statements {
			if k := slices.IndexFunc(of, func(e *affine.Expr) bool { return e != nil && varies(*e) && st.encloses(*e) }); of[i] == nil && k >= 0 {
				of[i] = of[k]
			}
		}
	}
	return of
}

// columns returns nil unless a phase's columns are independent, and read only near themselves: in the
// arrays that change or, on a grid, in all whose columns are divided.
func (p *planner) columns(ph *Phase, onGrid bool) *Columns {
	pl := ph.placement
	c := &Columns{of: ownColumns(ph), uses: map[*Use]Reach{}}
	for st, a := range accessesOf(pl.statements) {
		own, u := c.of[pl.find(st.Statement)], ph.UseOf[a]
		switch {
		case own == nil && pl.reduction(a.Var) != nil: // it would count in every column
			return nil
		case a.Var.Kind != ir.Array, onGrid && (u.Layout.Template == nil || a.Var.Axes == 1), !onGrid && !a.Var.Changed && !a.Var.Swappable:
			continue
		}
		at := column(ph, st, a)
		if own == nil || at == nil {
			return nil
		}
		lo, hi, bounded := p.valueRange(st, at.Minus(*own))
		if c.Reach = c.with(lo, hi); !bounded || max(c.Left, c.Right) > maxShadow || a.Write && (lo != 0 || hi != 0) {
			return nil
		}
		c.uses[u] = c.uses[u].with(lo, hi)
	}
	for _, v := range writtenVariables(pl.statements) {
		dependences := slices.Concat(pl.dependencesOn(v, flowDependence), pl.dependencesOn(v, storageDependence))
		if pl.reduction(v) != nil {
			continue
		} else if v.Kind != ir.Array {
			dependences = p.dataflowOf(pl.group, v).defUses
		}
		for _, e := range dependences {
			from, to := c.of[pl.find(e.from)], c.of[pl.find(e.to)]
			if from != nil && (to == nil || p.directionsOf(pl.group, e, *from, *to).any()) {
				return nil
			}
		}
	}
	return c
}
