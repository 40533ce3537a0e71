package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// A placement gives each instance of a group a position on a template, and says what becomes of
// the variables that the group writes: each has a form, is private to an iteration, or is reduced.
type placement struct {
	*group
	template  *Template
	positions []affine.Expr // by item
	forms     map[*ir.Var]Form
	fetchIn   map[*ir.Var]Form // for arrays that are only read, and nowhere near; by default whole
	private   []*ir.Var
	reduced   []*ir.Reduction

	ambiguous bool // an array had several forms that fit
	lastAxes  bool // and then takes the last
}

// position returns where the element of an access lies in a form.
func position(it *item, a *ir.Access, f Form) (affine.Expr, bool) {
	slab, ok := f.Slab(a.Exprs())
	return slab.Scale(f.Stride).Shift(f.Offset).Substitute(it.fixed), ok && (!f.Skewed || a.IsAffine() && !a.Conditional)
}

func varies(e affine.Expr) bool { return len(e.Iterators()) > 0 }

// byWork returns the indices of a group's items, the heaviest first.
func (p *planner) byWork(g *group) []int {
	indices := make([]int, len(g.items))
	for i := range indices {
		indices[i] = i
	}
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(p.work(g.items[b]), p.work(g.items[a])) })
	return indices
}

// A seed is a position for one item.
type seed struct {
	template *Template
	position affine.Expr
}

// seeds returns the positions that an item's writes, loops and skewed reads suggest.
func (p *planner) seeds(it *item) (seeds []seed) {
	add := func(t *Template, e affine.Expr) {
		if !slices.ContainsFunc(seeds, func(s seed) bool { return s.template == t && s.position.Equal(e) }) {
			seeds = append(seeds, seed{t, e})
		}
	}
	for _, a := range it.Accesses {
		for _, f := range p.forms[a.Var] {
			if e, ok := position(it, a, f); ok && (a.Write || f.Skewed) {
				add(f.Template, e)
			}
		}
	}
	for _, l := range it.free() {
		add(p.loops[l].Template, affine.Of(l.Iterator).Scale(p.loops[l].Stride).Shift(p.loops[l].Offset))
	}
	return seeds
}

// placements returns what follows from each seed of the heaviest item.
func (p *planner) placements(g *group) (placements []*placement) {
	order := p.byWork(g)
	for _, s := range p.seeds(g.items[order[0]]) {
		first := p.propagate(g, order, s, false)
		if first == nil {
			continue
		}
		// The diagonal a[k][k] is in place by rows and by columns alike.
		if placements = append(placements, first); first.ambiguous {
			if second := p.propagate(g, order, s, true); second != nil && !maps.Equal(first.forms, second.forms) {
				placements = append(placements, second)
			}
		}
	}
	return placements
}

// propagate places the items one by one, each by what those before have settled.
func (p *planner) propagate(g *group, order []int, first seed, lastAxes bool) *placement {
	pl := &placement{group: g, lastAxes: lastAxes, template: first.template, positions: make([]affine.Expr, len(g.items)), forms: map[*ir.Var]Form{}}
	if !p.settle(pl, order[0], first.position) {
		return nil
	}
	placed, rest := order[:1:1], slices.Clone(order[1:])
	for len(rest) > 0 {
		next := max(0, slices.IndexFunc(rest, func(i int) bool { return pl.related(i, placed) }))
		i := rest[next]
		if !slices.ContainsFunc(p.candidates(pl, i, placed), func(e affine.Expr) bool { return p.settle(pl, i, e) }) {
			return nil
		}
		placed, rest = append(placed, i), slices.Delete(rest, next, next+1)
	}
	return pl
}

// related reports whether an item has a variable that the group writes in common with others.
func (pl *placement) related(i int, others []int) bool {
	written := variables(pl.items, true)
	return slices.ContainsFunc(others, func(j int) bool {
		return slices.ContainsFunc(variables(pl.items[j:j+1], false), func(v *ir.Var) bool {
			return slices.Contains(written, v) && slices.Contains(variables(pl.items[i:i+1], false), v)
		})
	})
}

// candidates returns positions for an item, the likeliest first.
func (p *planner) candidates(pl *placement, i int, placed []int) (candidates []affine.Expr) {
	it := pl.items[i]
	for _, a := range it.Accesses {
		if f, ok := pl.forms[a.Var]; ok && a.Write {
			if e, ok := position(it, a, f); ok {
				return []affine.Expr{e}
			}
		}
	}
	for _, related := range []bool{true, false} {
		for _, j := range placed {
			if e := pl.positions[j]; pl.related(i, []int{j}) == related && it.encloses(e) && (related || varies(e)) {
				candidates = append(candidates, e.Substitute(it.fixed))
			}
		}
	}
	for _, moving := range []bool{true, false} {
		for _, s := range p.seeds(it) {
			if s.template == pl.template && varies(s.position) == moving {
				candidates = append(candidates, s.position)
			}
		}
	}
	return candidates
}

// settle puts an item at a position if all that it writes can be there, and reports whether it did.
func (p *planner) settle(pl *placement, i int, at affine.Expr) bool {
	it, before := pl.items[i], *pl
	var added []*ir.Var
	for _, a := range it.Accesses {
		v := a.Var
		if !a.Write || slices.Contains(pl.private, v) || pl.reduction(v) != nil {
			continue
		}
		fits := func(f Form) bool {
			e, ok := position(it, a, f)
			return f.Template == pl.template && ok && e.Equal(at)
		}
		f, settled := pl.forms[v]
		r := pl.group.reduction(v)
		switch fitting := slices.DeleteFunc(slices.Clone(p.forms[v]), func(f Form) bool { return !fits(f) }); {
		case settled && fits(f):
		case !settled && len(fitting) > 0:
			if pl.lastAxes {
				slices.Reverse(fitting)
			}
			pl.forms[v], added, pl.ambiguous = fitting[0], append(added, v), pl.ambiguous || len(fitting) > 1
		case !settled && r != nil && (!r.Rounds || p.Options.Reassociate):
			pl.reduced = append(slices.Clip(pl.reduced), r)
		case !settled && p.privacy(pl.group, v).closed:
			pl.private = append(slices.Clip(pl.private), v)
		default:
			for _, v := range added {
				delete(pl.forms, v)
			}
			*pl = before
			return false
		}
	}
	pl.positions[i] = at
	return true
}

func (pl *placement) reduction(v *ir.Var) *ir.Reduction {
	if i := slices.IndexFunc(pl.reduced, func(r *ir.Reduction) bool { return r.Var == v }); i >= 0 {
		return pl.reduced[i]
	}
	return nil
}

// A crossing is the dependences of a placement that join different positions.
type crossing struct {
	flow    signs // values that would pass between ranks
	order   signs // dependences that only a rank's own order of work must keep
	blocked bool  // the ranks must hold the positions in ascending order
	lasts   []*Last
}

// cross returns what crosses, unless a private variable or a reduction rules the placement out.
func (p *planner) cross(pl *placement) (c crossing, ok bool) {
	var flows, others []*edge
	for _, e := range pl.edges {
		if _, distributed := pl.forms[e.variable]; distributed && e.flow {
			flows = append(flows, e)
		} else if distributed {
			others = append(others, e)
		}
	}
	for _, v := range pl.private {
		if p.along(pl.group, p.privacy(pl.group, v).ties, pl.positions).any() {
			return c, false
		}
		if p.outlives(pl.group, v) {
			last := p.last(pl, v)
			if last == nil {
				return c, false
			}
			c.lasts, others = append(c.lasts, last), append(others, pl.edgesOf(v, false)...)
		}
	}
	for _, r := range pl.reduced {
		if edges := pl.edgesOf(r.Var, true); r.Ordered && !p.Options.Reassociate {
			if p.along(pl.group, edges, pl.positions).down {
				return c, false
			}
			c.blocked, others = true, append(others, edges...)
		}
	}
	c.flow, c.order = p.along(pl.group, flows, pl.positions), p.along(pl.group, others, pl.positions)
	return c, true
}

// last returns where the last values of a private variable arise, if that is one position.
func (p *planner) last(pl *placement, v *ir.Var) *Last {
	writes, _ := p.touches(pl.items, v, true)
	times, positions := p.schedules(pl.group), p.Relation("{}")
	for i, it := range pl.items {
		positions = positions.Union(it.space.Map("", &pl.positions[i]).From(it.domain.Sets()))
	}
	writer := p.Line(writes.Reverse().Then(times).Last().Then(times.Reverse()).Then(positions).Range()).Coalesce()
	if !writer.IsSingle() {
		return nil
	}
	return &Last{Var: v, writer: writer}
}
