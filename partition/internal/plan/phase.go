package plan

import (
	"cmp"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// maxShadow is the widest shadow, in elements. Reads from further away are broadcast.
const maxShadow = 16

// phases returns the ways to run a group by the owner-computes rule with no flow dependence between ranks.
func (p *planner) phases(g *group) []*Phase {
	if g.phases == nil {
		g.phases = new([]*Phase)
		for _, pl := range p.placements(g) {
			*g.phases = append(*g.phases, p.parallelPhases(pl)...)
			if transposed := p.withTransposedReads(pl); transposed != nil {
				*g.phases = append(*g.phases, p.parallelPhases(transposed)...)
			}
		}
	}
	return *g.phases
}

// withTransposedReads returns a placement that fetches the columns that it reads from a layout in which they are
// contiguous, or nil if it reads none.
func (p *planner) withTransposedReads(pl *placement) *placement {
	transposed := *pl
	transposed.readLayouts = map[*ir.Var]Layout{}
	for st, a := range accessesOf(pl.statements) {
		for _, f := range p.layouts[a.Var] {
			if at, ok := position(st, a, f); ok && !varies(at) && f.Template == pl.template && f.Axis() > 0 && !f.Skewed &&
				a.Var.Changed && !slices.Contains(writtenVariables(pl.statements), a.Var) {
				transposed.readLayouts[a.Var] = f
			}
		}
	}
	if len(transposed.readLayouts) == 0 {
		return nil
	}
	return &transposed
}

// parallelPhases returns a placement as a phase in blocks and, if it can be, as a cyclic one.
func (p *planner) parallelPhases(pl *placement) (phases []*Phase) {
	c, ok := p.crossing(pl)
	if !ok || c.flow.any() {
		return nil
	}
	for _, template := range []*Template{pl.template, pl.template.cyclicVersion} {
		ph := p.newPhase(pl, template, nil)
		if ph == nil {
			break
		}
		shadows := slices.ContainsFunc(ph.Uses, func(u *Use) bool { return len(u.shadowReads) > 0 && u.Array.Changed })
		ph.LastValues, ph.Overlapped = c.lastValues, shadows && !c.order.any() && ph.parallel()
		ph.independent = !c.order.any()
		if !c.order.backward && p.prefersInterchange(ph) {
			ph.order = positionsOutermost
		}
		p.estimate(ph)
		phases = append(phases, ph)
		if c.needsBlocks || c.order.backward || slices.ContainsFunc(ph.Uses, func(u *Use) bool { return len(u.shadowReads) > 0 }) {
			break
		}
	}
	return phases
}

// Reduced returns the phase's reductions, of arrays too.
func (ph *Phase) Reduced() []*ir.Reduction { return ph.placement.reduced }

func (ph *Phase) skewed() bool {
	return slices.ContainsFunc(ph.Uses, func(u *Use) bool { return u.Layout.Skewed })
}

// parallel reports whether the phase's heaviest statement runs at more than one position.
func (ph *Phase) parallel() bool {
	pl := ph.placement
	heaviest := slices.MaxFunc(pl.statements, func(a, b *statement) int { return cmp.Compare(a.work, b.work) })
	return ph.Template != nil && varies(pl.positions[pl.find(heaviest.Statement)])
}

// replicated returns the phase in which every rank runs a whole group.
func (p *planner) replicated(g *group) *Phase {
	pl := &placement{group: g, positions: make([]affine.Expr, len(g.statements)), private: writtenVariables(g.statements)}
	ph := p.newPhase(pl, nil, nil)
	p.estimate(ph)
	return ph
}

// newPhase gives every access a use, or returns nil if it cannot.
func (p *planner) newPhase(pl *placement, template *Template, pipeline *Pipeline) *Phase {
	ph := &Phase{Line: pl.statements[0].Line, Template: template, UseOf: map[*ir.Access]*Use{}, Pipeline: pipeline, placement: pl}
	if free := pl.statements[0].freeLoops(); len(free) > 0 {
		ph.Line = free[0].Line
	}
	ph.Reductions = lists.Filter(pl.reduced, func(r *ir.Reduction) bool { return r.Var.Kind == ir.Scalar })
	for _, v := range variables(pl.statements) {
		if v.Kind == ir.Array && !p.addUses(ph, v) {
			return nil
		}
	}
	// What is only read is asked for first, while the layouts that it comes from are up to date.
	reads := lists.Filter(ph.Uses, func(u *Use) bool { return !u.Write })
	ph.Uses = append(reads, lists.Filter(ph.Uses, func(u *Use) bool { return u.Write })...)
	return ph
}

func (ph *Phase) use(v *ir.Var, f Layout) *Use {
	if f.Template != nil {
		f.Template = ph.Template
	}
	i := slices.IndexFunc(ph.Uses, func(u *Use) bool { return u.Array == v && u.Layout == f })
	if i < 0 {
		i, ph.Uses = len(ph.Uses), append(ph.Uses, &Use{Array: v, Layout: f})
	}
	return ph.Uses[i]
}

// A reference is an access of a statement, with the layout in which its elements are nearest, and their distance there.
type reference struct {
	statement    int
	access       *ir.Access
	layout       Layout
	near         bool
	below, above int
	period       *affine.Expr // modulo which it is near
}

// addUses gives a use to each access to an array, and reports whether it could.
func (p *planner) addUses(ph *Phase, v *ir.Var) bool {
	pl := ph.placement
	primary, distributed := pl.layouts[v]
	written := slices.Contains(writtenVariables(pl.statements), v)
	var references []reference
	for st, a := range accessesOf(pl.statements) {
		if a.Var == v {
			references = append(references, reference{statement: pl.find(st.Statement), access: a})
		}
	}
	for k := range references {
		if written && !distributed {
			break
		}
		s := &references[k]
		layouts := p.layouts[v]
		if distributed {
			// A read that may get a value of this phase must look where that is written.
			layouts = append([]Layout{primary}, layouts...)
			flowsHere := func(e *dependence) bool { return e.to == pl.statements[s.statement].Statement }
			if s.access.Write || slices.ContainsFunc(pl.dependencesOn(v, flowDependence), flowsHere) {
				layouts = layouts[:1]
			}
		}
		p.chooseLayout(pl, s, layouts, distributed, ph.Pipeline == nil)
		if s.period != nil && slices.ContainsFunc(references[:k], func(r reference) bool { return r.period != nil && !r.period.Equal(*s.period) }) {
			s.near, s.period = false, nil
		}
	}
	if !v.Changed && !lists.All(references, func(s reference) bool { return s.near }) {
		for k := range references {
			references[k].near = false
		}
	}
	if i := slices.IndexFunc(references, func(s reference) bool { return s.near && !s.layout.Skewed }); !distributed && i >= 0 {
		primary = references[i].layout
	} else if !distributed {
		primary = pl.readLayouts[v]
	}
	for _, s := range references {
		if !s.near {
			s.layout = primary
		}
		if _, ok := position(pl.statements[s.statement], s.access, s.layout); s.layout.Skewed && !ok {
			return false
		}
		u := ph.use(v, s.layout)
		ph.UseOf[s.access], u.Write, u.Reduced = u, u.Write || s.access.Write, pl.reduction(v) != nil
		if !written || distributed {
			p.addRemoteReads(ph, u, s)
		}
	}
	for _, u := range ph.Uses {
		if u.Array == v && u.Layout.Template == nil && u.volume > p.size(v)/3 {
			u.broadcastReads = nil // all of it, which later phases can use too
		}
	}
	return true
}

// chooseLayout picks the layout in which a reference's elements lie closest to its instances. If the group writes the
// array, it does so in the first, and a shadow there beats any other layout.
func (p *planner) chooseLayout(pl *placement, s *reference, layouts []Layout, primary, mayWrap bool) {
	st := pl.statements[s.statement]
	for k, f := range layouts {
		at, ok := position(st, s.access, f)
		var period *affine.Expr
		if wraps := s.access.Subscripts[f.Axis()].Periodic; wraps != nil && mayWrap && !s.access.Write && !f.Skewed && f.Stride == 1 && f.Offset == 0 {
			at, period, ok = wraps.Index.Substitute(st.fixed), &wraps.Period, true
		}
		if f.Template != pl.template || !ok {
			continue
		}
		lo, hi, bounded := p.valueRange(st, at.Minus(pl.positions[s.statement]))
		below, above := max(0, -lo), max(0, hi)
		if bounded && max(below, above) <= maxShadow*f.Stride && (!s.near || below+above < s.below+s.above) {
			s.layout, s.near, s.below, s.above, s.period = f, true, below, above, period
			if primary && k == 0 {
				return
			}
		}
	}
}

// valueRange returns the least and the greatest value of an expression, if they do not depend on the parameters.
func (p *planner) valueRange(st *statement, e affine.Expr) (lo, hi int, bounded bool) {
	if e.IsConstant() {
		return e.Constant, e.Constant, true
	}
	defer p.Release(p.Mark())
	return extremes(p.image(st, e).Unbind())
}

func extremes(line isl.Set) (lo, hi int, bounded bool) {
	lo, hasLeast := line.Least(0)
	hi, hasGreatest := line.Greatest(0)
	return lo, hi, hasLeast && hasGreatest
}

// addRemoteReads records the elements that a reference reads from other ranks.
func (p *planner) addRemoteReads(ph *Phase, u *Use, s reference) {
	if s.near && s.below+s.above == 0 && s.period == nil || !s.near && !u.Array.Changed {
		return
	}
	pl := ph.placement
	st := pl.statements[s.statement]
	reads := p.accessRelation(st, s.access)
	if ph.Pipeline != nil && u.Array.Changed && !s.near { // the pipeline brings what it writes
		if writes, written := p.accessRelations(pl.statements, u.Array, isWrite); written {
			reads = reads.Subtract(p.schedules(pl.group).Before(st.schedule).Reverse().Then(writes))
		}
	}
	r := footprint{s.access, reads.Range().Like(p.elementSpace(u.Array).Set(affine.And())).Coalesce()}
	covers := func(other footprint) bool { return r.elements.IsSubset(other.elements) }
	switch {
	case s.near:
		u.shadowReads, u.Below, u.Above = append(u.shadowReads, r), max(u.Below, s.below), max(u.Above, s.above)
		u.Period = cmp.Or(u.Period, s.period)
	case !r.elements.IsEmpty() && !slices.ContainsFunc(u.broadcastReads, covers):
		u.broadcastReads = slices.DeleteFunc(u.broadcastReads, func(other footprint) bool { return other.elements.IsSubset(r.elements) })
		u.broadcastReads, u.volume = append(u.broadcastReads, r), min(p.size(u.Array), u.volume+p.volume(r.elements))
	}
}
