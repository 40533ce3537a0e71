package plan

import (
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
)

// maxHalo is the widest halo, in elements. Beyond it, reads are fetched by all ranks.
const maxHalo = 16

// phases returns the ways to run a group on its owners with no value passing between them.
func (p *planner) phases(g *group) []*Phase {
	if g.phases == nil {
		g.phases = new([]*Phase)
		for _, pl := range p.placements(g) {
			*g.phases = append(*g.phases, p.plain(pl)...)
			if turned := p.turn(pl); turned != nil {
				*g.phases = append(*g.phases, p.plain(turned)...)
			}
		}
	}
	return *g.phases
}

// turn returns a placement that fetches columns, or the like, in the form that has them as slabs. It is nil if none are read.
func (p *planner) turn(pl *placement) *placement {
	turned := *pl
	turned.fetchIn = map[*ir.Var]Form{}
	for _, it := range pl.items {
		for _, a := range it.Accesses {
			for _, f := range p.forms[a.Var] {
				if at, ok := position(it, a, f); ok && !varies(at) && f.Template == pl.template && f.Axis() > 0 && !f.Skewed &&
					a.Var.Changed && !slices.Contains(variables(pl.items, true), a.Var) {
					turned.fetchIn[a.Var] = f
				}
			}
		}
	}
	if len(turned.fetchIn) == 0 {
		return nil
	}
	return &turned
}

// plain returns a placement as a phase in blocks and, if it can be, as a cyclic one.
func (p *planner) plain(pl *placement) (phases []*Phase) {
	c, ok := p.cross(pl)
	if !ok || c.flow.any() {
		return nil
	}
	for _, template := range []*Template{pl.template, pl.template.twin} {
		ph := p.newPhase(pl, template, nil)
		if ph == nil {
			break
		}
		halo := slices.ContainsFunc(ph.Uses, func(u *Use) bool { return len(u.near) > 0 && u.Array.Changed })
		ph.Lasts, ph.Overlapped = c.lasts, halo && !c.order.any() && ph.parallel()
		p.price(ph, !c.order.down)
		phases = append(phases, ph)
		if c.blocked || c.order.down || slices.ContainsFunc(ph.Uses, func(u *Use) bool { return len(u.near) > 0 }) {
			break
		}
	}
	return phases
}

// Reduced returns the phase's reductions, of arrays too.
func (ph *Phase) Reduced() []*ir.Reduction { return ph.placement.reduced }

func (ph *Phase) skewed() bool {
	return slices.ContainsFunc(ph.Uses, func(u *Use) bool { return u.Form.Skewed })
}

// parallel reports whether the phase's heaviest item has several positions.
func (ph *Phase) parallel() bool {
	heaviest := 0
	for i, it := range ph.placement.items {
		if it.work > ph.placement.items[heaviest].work {
			heaviest = i
		}
	}
	return ph.Template != nil && varies(ph.placement.positions[heaviest])
}

// replicated returns the phase in which every rank runs a whole group.
func (p *planner) replicated(g *group) *Phase {
	pl := &placement{group: g, positions: make([]affine.Expr, len(g.items)), private: variables(g.items, true)}
	ph := p.newPhase(pl, nil, nil)
	p.price(ph, false)
	return ph
}

// newPhase finds a table for every access, or returns nil.
func (p *planner) newPhase(pl *placement, template *Template, pipeline *Pipeline) *Phase {
	ph := &Phase{Line: pl.items[0].Line, Template: template, Tables: map[*ir.Access]*Use{}, Pipeline: pipeline, placement: pl}
	if free := pl.items[0].free(); len(free) > 0 {
		ph.Line = free[0].Line
	}
	for _, r := range pl.reduced {
		if r.Var.Kind == ir.Scalar {
			ph.Reductions = append(ph.Reductions, r)
		}
	}
	for _, v := range variables(pl.items, false) {
		if v.Kind == ir.Array && !p.serve(ph, v) {
			return nil
		}
	}
	// What is only read is asked for first, while the forms that it comes from are up to date.
	slices.SortStableFunc(ph.Uses, func(a, b *Use) int {
		return map[bool]int{true: 1}[a.Write] - map[bool]int{true: 1}[b.Write]
	})
	return ph
}

func (ph *Phase) use(v *ir.Var, f Form) *Use {
	if f.Template != nil {
		f.Template = ph.Template
	}
	i := slices.IndexFunc(ph.Uses, func(u *Use) bool { return u.Array == v && u.Form == f })
	if i < 0 {
		i, ph.Uses = len(ph.Uses), append(ph.Uses, &Use{Array: v, Form: f})
	}
	return ph.Uses[i]
}

// A site is an access of an item, and the nearest that a form brings its elements.
type site struct {
	item         int
	access       *ir.Access
	form         Form
	near         bool
	below, above int
}

// serve finds tables for the accesses to an array, and reports whether it could.
func (p *planner) serve(ph *Phase, v *ir.Var) bool {
	pl := ph.placement
	home, distributed := pl.forms[v]
	written := slices.Contains(variables(pl.items, true), v)
	var sites []site
	for i, it := range pl.items {
		for _, a := range it.Accesses {
			if a.Var == v {
				sites = append(sites, site{item: i, access: a})
			}
		}
	}
	for k := range sites {
		if written && !distributed {
			break
		}
		s := &sites[k]
		forms := p.forms[v]
		if distributed {
			// A read that may get a value of this phase must look where that is written.
			if forms = append([]Form{home}, forms...); s.access.Write || slices.ContainsFunc(pl.edgesOf(v, true), func(e *edge) bool { return e.to == pl.items[s.item].Statement }) {
				forms = forms[:1]
			}
		}
		p.nearest(pl, s, forms, distributed)
	}
	if !v.Changed && slices.ContainsFunc(sites, func(s site) bool { return !s.near }) {
		for k := range sites {
			sites[k].near = false
		}
	}
	if i := slices.IndexFunc(sites, func(s site) bool { return s.near && !s.form.Skewed }); !distributed && i >= 0 {
		home = sites[i].form
	} else if !distributed {
		home = pl.fetchIn[v]
	}
	for _, s := range sites {
		if !s.near {
			s.form = home
		}
		if _, ok := position(pl.items[s.item], s.access, s.form); s.form.Skewed && !ok {
			return false
		}
		u := ph.use(v, s.form)
		ph.Tables[s.access], u.Write, u.Reduced = u, u.Write || s.access.Write, pl.reduction(v) != nil
		if !written || distributed {
			p.need(ph, u, s)
		}
	}
	for _, u := range ph.Uses {
		if u.Array == v && u.Form.Template == nil && u.volume > p.size(v)/3 {
			u.far = nil // all of it, which later phases can use too
		}
	}
	return true
}

// nearest picks the form in which a site's elements lie closest to its instances. If the first is
// the array's home, a halo there beats another form.
func (p *planner) nearest(pl *placement, s *site, forms []Form, home bool) {
	it := pl.items[s.item]
	for k, f := range forms {
		at, ok := position(it, s.access, f)
		if f.Template != pl.template || !ok {
			continue
		}
		lo, hi, bounded := p.spread(it, at.Minus(pl.positions[s.item]))
		below, above := max(0, -lo), max(0, hi)
		if bounded && max(below, above) <= maxHalo*f.Stride && (!s.near || below+above < s.below+s.above) {
			if s.form, s.near, s.below, s.above = f, true, below, above; home && k == 0 {
				return
			}
		}
	}
}

// spread returns the least and the greatest value of an expression, if they do not depend on the parameters.
func (p *planner) spread(it *item, e affine.Expr) (lo, hi int, bounded bool) {
	if e.IsConstant() {
		return e.Constant, e.Constant, true
	}
	defer p.Release(p.Mark())
	return extremes(p.image(it, e).Unbind())
}

func extremes(line isl.Set) (lo, hi int, bounded bool) {
	lo, hasLeast := line.Least(0)
	hi, hasGreatest := line.Greatest(0)
	return lo, hi, hasLeast && hasGreatest
}

// need notes the elements that a site reads from other ranks.
func (p *planner) need(ph *Phase, u *Use, s site) {
	if s.near && s.below+s.above == 0 || !s.near && !u.Array.Changed {
		return
	}
	pl := ph.placement
	it := pl.items[s.item]
	reads := p.reaches(it, s.access)
	if ph.Pipeline != nil && u.Array.Changed && !s.near { // the pipeline brings what it writes
		if writes, written := p.touches(pl.items, u.Array, true); written {
			reads = reads.Subtract(p.schedules(pl.group).Before(it.schedule).Reverse().Then(writes))
		}
	}
	r := reading{s.access, reads.Range().Like(p.elementSpace(u.Array).Set(affine.And())).Coalesce()}
	covers := func(other reading) bool { return r.elements.IsSubset(other.elements) }
	switch {
	case s.near:
		u.near, u.Below, u.Above = append(u.near, r), max(u.Below, s.below), max(u.Above, s.above)
	case !r.elements.IsEmpty() && !slices.ContainsFunc(u.far, covers):
		u.far = slices.DeleteFunc(u.far, func(other reading) bool { return other.elements.IsSubset(r.elements) })
		u.far, u.volume = append(u.far, r), min(p.size(u.Array), u.volume+p.volume(r.elements))
	}
}
