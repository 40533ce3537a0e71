package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A placement is a computation partition: it gives each instance of a group a position on a template. Each variable
// that the group writes has a layout, is private to an iteration, or is a reduction.
type placement struct {
	*group
	template    *Template
	positions   []affine.Expr // by statement
	layouts     map[*ir.Var]Layout
	readLayouts map[*ir.Var]Layout // for arrays that are only read, beyond any shadow; by default replicated
	private     []*ir.Var
	reduced     []*ir.Reduction

	ambiguous bool // an array had several layouts that fit
	prefer    axisPreference
}

// An axisPreference decides between several layouts of an array that fit.
type axisPreference int

const (
	firstAxis axisPreference = iota
	lastAxis
)

// position returns where the element of an access lies in a layout.
func position(st *statement, a *ir.Access, f Layout) (affine.Expr, bool) {
	slab, ok := f.Slab(a.Exprs())
	return slab.Scale(f.Stride).Shift(f.Offset).Substitute(st.fixed), ok && (!f.Skewed || a.IsAffine() && !a.Conditional)
}

func varies(e affine.Expr) bool { return len(e.Iterators()) > 0 }

// byWork returns the indices of a group's statements, the heaviest first.
func (p *planner) byWork(g *group) []int {
	indices := index.UpTo[int](len(g.statements))
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(p.work(g.statements[b]), p.work(g.statements[a])) })
	return indices
}

// A seed is a position for the heaviest statement, from which the others follow.
type seed struct {
	template *Template
	position affine.Expr
}

// seeds returns the positions that a statement's writes, loops and skewed reads suggest.
func (p *planner) seeds(st *statement) (seeds []seed) {
	add := func(t *Template, e affine.Expr) {
		if !slices.ContainsFunc(seeds, func(s seed) bool { return s.template == t && s.position.Equal(e) }) {
			seeds = append(seeds, seed{t, e})
		}
	}
	for _, a := range st.Accesses {
		for _, f := range p.layouts[a.Var] {
			if e, ok := position(st, a, f); ok && (a.Write || f.Skewed) {
				add(f.Template, e)
			}
		}
	}
	for _, l := range st.freeLoops() {
		add(p.loopLayouts[l].Template, affine.Of(l.Iterator).Scale(p.loopLayouts[l].Stride).Shift(p.loopLayouts[l].Offset))
	}
	return seeds
}

// placements returns what follows from each seed of the heaviest statement.
func (p *planner) placements(g *group) (placements []*placement) {
	order := p.byWork(g)
	for _, s := range p.seeds(g.statements[order[0]]) {
		first := p.propagate(g, order, s, firstAxis)
		if first == nil {
			continue
		}
		// The diagonal a[k][k] is in place by rows and by columns alike.
		placements = append(placements, first)
		if first.ambiguous {
			if second := p.propagate(g, order, s, lastAxis); second != nil && !maps.Equal(first.layouts, second.layouts) {
				placements = append(placements, second)
			}
		}
	}
	return placements
}

// propagate places the statements one by one, each constrained by the layouts that earlier ones have fixed.
func (p *planner) propagate(g *group, order []int, first seed, prefer axisPreference) *placement {
	pl := &placement{group: g, prefer: prefer, template: first.template, positions: make([]affine.Expr, len(g.statements)), layouts: map[*ir.Var]Layout{}}
	if !p.tryPosition(pl, order[0], first.position) {
		return nil
	}
	placed, rest := order[:1:1], slices.Clone(order[1:])
	for len(rest) > 0 {
		next := max(0, slices.IndexFunc(rest, func(i int) bool { return pl.sharesWritten(i, placed) }))
		i := rest[next]
		if !slices.ContainsFunc(p.candidates(pl, i, placed), func(e affine.Expr) bool { return p.tryPosition(pl, i, e) }) {
			return nil
		}
		placed, rest = append(placed, i), slices.Delete(rest, next, next+1)
	}
	return pl
}

// sharesWritten reports whether a statement shares a written variable with any of some others.
func (pl *placement) sharesWritten(i int, others []int) bool {
	written := writtenVariables(pl.statements)
	return slices.ContainsFunc(others, func(j int) bool {
		return slices.ContainsFunc(variables(pl.statements[j:j+1]), func(v *ir.Var) bool {
			return slices.Contains(written, v) && slices.Contains(variables(pl.statements[i:i+1]), v)
		})
	})
}

// candidates returns positions for a statement, the likeliest first.
func (p *planner) candidates(pl *placement, i int, placed []int) (candidates []affine.Expr) {
	st := pl.statements[i]
	for _, a := range st.Accesses {
		if f, ok := pl.layouts[a.Var]; ok && a.Write {
			if e, ok := position(st, a, f); ok {
				return []affine.Expr{e}
			}
		}
	}
	for _, related := range []bool{true, false} {
		for _, j := range placed {
			if e := pl.positions[j]; pl.sharesWritten(i, []int{j}) == related && st.encloses(e) && (related || varies(e)) {
				candidates = append(candidates, e.Substitute(st.fixed))
			}
		}
	}
	for _, moving := range []bool{true, false} {
		for _, s := range p.seeds(st) {
			if s.template == pl.template && varies(s.position) == moving {
				candidates = append(candidates, s.position)
			}
		}
	}
	return candidates
}

// tryPosition puts a statement at a position if all that it writes can be there, and reports whether it did.
func (p *planner) tryPosition(pl *placement, i int, at affine.Expr) bool {
	st, before := pl.statements[i], *pl
	before.layouts = maps.Clone(pl.layouts)
	for _, a := range st.Accesses {
		v := a.Var
		if !a.Write || slices.Contains(pl.private, v) || pl.reduction(v) != nil {
			continue
		}
		fits := func(f Layout) bool {
			e, ok := position(st, a, f)
			return f.Template == pl.template && ok && e.Equal(at)
		}
		f, decided := pl.layouts[v]
		r := pl.group.reduction(v)
		fitting := lists.Filter(p.layouts[v], fits)
		switch {
		case decided && fits(f):
		case !decided && len(fitting) > 0:
			if pl.prefer == lastAxis {
				slices.Reverse(fitting)
			}
			pl.layouts[v], pl.ambiguous = fitting[0], pl.ambiguous || len(fitting) > 1
		case !decided && r != nil && (!r.OrderSensitive || p.Options.Reassociate):
			pl.reduced = append(slices.Clip(pl.reduced), r)
		case !decided && p.dataflowOf(pl.group, v).privatizable:
			pl.private = append(slices.Clip(pl.private), v)
		default:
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

// crossDependences are the dependences of a placement between different positions.
type crossDependences struct {
	flow        directions // values that would pass between ranks
	order       directions // dependences that only a rank's own order of work must keep
	needsBlocks bool       // the ranks must hold the positions in ascending order
	lastValues  []*LastValue
}

// crossing returns a placement's dependences between positions. It fails if a private variable or a reduction rules the placement out.
func (p *planner) crossing(pl *placement) (c crossDependences, ok bool) {
	var flows, others []*dependence
	for _, e := range pl.dependences {
		if _, distributed := pl.layouts[e.variable]; distributed && e.kind == flowDependence {
			flows = append(flows, e)
		} else if distributed {
			others = append(others, e)
		}
	}
	for _, v := range pl.private {
		if p.directionsAlong(pl.group, p.dataflowOf(pl.group, v).defUses, pl.positions).any() {
			return c, false
		}
		if p.isLiveOut(pl.group, v) {
			last := p.lastValue(pl, v)
			if last == nil {
				return c, false
			}
			c.lastValues, others = append(c.lastValues, last), append(others, pl.dependencesOn(v, storageDependence)...)
		}
	}
	for _, r := range pl.reduced {
		if dependences := pl.dependencesOn(r.Var, flowDependence); r.ZeroSignSensitive && !p.Options.Reassociate {
			if p.directionsAlong(pl.group, dependences, pl.positions).backward {
				return c, false
			}
			c.needsBlocks, others = true, append(others, dependences...)
		}
	}
	c.flow, c.order = p.directionsAlong(pl.group, flows, pl.positions), p.directionsAlong(pl.group, others, pl.positions)
	return c, true
}

// lastValue returns the position that writes the last values of a private variable, or nil if there are several.
func (p *planner) lastValue(pl *placement, v *ir.Var) *LastValue {
	writes, _ := p.accessRelations(pl.statements, v, isWrite)
	times, positions := p.schedules(pl.group), p.Relation("{}")
	for i, st := range pl.statements {
		positions = positions.Union(st.space.Map("", &pl.positions[i]).From(st.domain.Sets()))
	}
	writer := p.OneDimensional(writes.Reverse().Then(times).Last().Then(times.Reverse()).Then(positions).Range()).Coalesce()
	if !writer.IsSingle() {
		return nil
	}
	return &LastValue{Var: v, writer: writer}
}
