package plan

import (
	"cmp"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// tile finds the outermost loops, of those that all ranks follow, whose phases can be put off and run together.
func (p *planner) tile(steps []Step) {
	for _, s := range steps {
		var body []Step
		var line ir.Line
		var tiled *bool
		switch s := s.(type) {
		case *Loop:
			body, line, tiled = s.Body, s.group.statements[0].Line, &s.Tiled
			if loop := s.group.commonLoop(); loop != nil {
				line = loop.Line
			}
		case *Control:
			p.tile(s.Else)
			if body = s.Body; isFor(s) {
				line, tiled = s.Node.(*ir.For).Line, &s.Tiled
			}
		}
		phases, ok := sweeps(body)
		if tiled == nil || !ok || !slices.ContainsFunc(phases, (*Phase).parallel) || !alike(phases) {
			p.tile(body)
			continue
		}
		for _, ph := range phases {
			ph.Swept, ph.Columns = true, p.columns(ph, false)
		}
		*tiled, p.TimeTiled = true, true
		p.note(line, "this loop is tiled in time: its nests advance together, and exchange deep shadows once for several steps")
	}
}

func isFor(c *Control) bool { _, ok := c.Node.(*ir.For); return ok }

// sweeps returns the phases of a loop's body, and whether all can wait. Those within a branch are left out: they end a tile.
func sweeps(body []Step) (phases []*Phase, ok bool) {
	for _, s := range body {
		var inner []Step
		switch s := s.(type) {
		case *Phase:
			if s.canWait() {
				phases = append(phases, s)
			} else if s.Template != nil || !lists.All(s.Uses, (*Use).isFixed) { // one that only sets scalars runs at once
				return nil, false
			}
		case *Loop:
			inner = s.Body
		case *Control:
			switch s.Node.(type) {
			case *ir.Nest, *ir.For:
				inner = s.Body
			case *ir.If:
			default:
				if s.UsesArrays() {
					return nil, false
				}
			}
		}
		more, ok := sweeps(inner)
		if !ok {
			return nil, false
		}
		phases = append(phases, more...)
	}
	return phases, true
}

// UsesArrays reports whether a step, or one within it, needs the arrays to be up to date.
func (c *Control) UsesArrays() bool {
	return slices.ContainsFunc(flatten([]Step{c}), func(s Step) bool {
		c, ok := s.(*Control)
		if !ok {
			return true
		}
		switch c.Node.(type) {
		case *ir.Replicated, *ir.Declare, *ir.Require, *ir.Swap, *ir.If, *ir.For:
			return false
		}
		return true
	})
}

// canWait reports whether a phase may run later, in parts, and on more ranks than own its positions.
func (ph *Phase) canWait() bool {
	pl := ph.placement
	if ph.Template == nil || ph.Template.Cyclic || !ph.independent || len(pl.reduced)+len(ph.LastValues) > 0 {
		return false
	}
	for _, a := range accessesOf(pl.statements) {
		if v := a.Var; v.Kind != ir.Array && (a.Write && !slices.Contains(pl.private, v) || v.Nonlocal && v.Changed) {
			return false
		}
	}
	return slices.ContainsFunc(ph.Uses, func(u *Use) bool { return u.Write }) && lists.All(ph.Uses, func(u *Use) bool {
		if u.Layout.Template == nil {
			return u.isFixed()
		}
		return !u.Layout.Skewed && u.Layout.Stride == 1 && len(u.broadcastReads) == 0 &&
			(u.Period == nil || u.Period.Equal(*ph.Period())) && (ph.Period() == nil || u.Layout.Offset == 0)
	})
}

func (u *Use) isFixed() bool { return !u.Array.Changed && !u.Array.Swappable && !u.Write }

// Period returns that of the phase's first shadow which wraps round, or nil.
func (ph *Phase) Period() (period *affine.Expr) {
	for _, u := range ph.Uses {
		period = cmp.Or(period, u.Period)
	}
	return period
}

// alike reports whether some phases have one template, and use each array in one layout. Arrays that are swapped count as one.
func alike(phases []*Phase) bool {
	layouts := map[*ir.Var]Layout{}
	for _, ph := range phases {
		for _, u := range ph.Uses {
			v := u.Array
			if v.Swappable {
				v = nil
			}
			if f, seen := layouts[v]; seen && f != u.Layout && (v == nil || v.Changed) || ph.Template != phases[0].Template {
				return false
			}
			layouts[v] = u.Layout
		}
	}
	return true
}
