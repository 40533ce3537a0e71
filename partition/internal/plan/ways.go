package plan

import (
	"go/token"
	"maps"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// A choice is the ways to run one piece of a program.
type choice [][]Step

// ways returns the best ways to run a group, split into as few loops as it must be.
func (p *planner) ways(g *group) choice {
	if len(g.items) == 0 {
		return choice{nil}
	}
	parts := p.split(g)
	var choices []choice
	for _, part := range parts {
		choices = append(choices, p.options(part))
	}
	if len(parts) == 1 {
		return choices[0]
	}
	return append(p.best(choices, map[bool]setting{false: amid, true: repeated}[len(g.outer) > 0]), []Step{p.replicated(g)})
}

// split divides a group along its dependences' cycles, and joins again what is parallel together.
func (p *planner) split(g *group) (parts []*group) {
	components := g.components()
	if len(components) == 1 || p.whollyParallel(g) {
		return []*group{g}
	}
	for _, items := range components {
		if last := len(parts) - 1; last >= 0 {
			if joined := g.subset(slices.Concat(parts[last].items, items)); p.whollyParallel(joined) {
				parts[last] = joined
				continue
			}
		}
		parts = append(parts, g.subset(items))
	}
	return parts
}

// whollyParallel reports whether a group lies in one loop, and is a phase that spreads all its items.
func (p *planner) whollyParallel(g *group) bool {
	return g.outermost() != nil && slices.ContainsFunc(p.phases(g), func(ph *Phase) bool {
		return !slices.ContainsFunc(ph.placement.positions, func(e affine.Expr) bool { return !varies(e) }) &&
			!slices.ContainsFunc(ph.Uses, func(u *Use) bool { return u.Write && len(u.far) > 0 && u.volume > p.size(u.Array)/3 })
	})
}

// outermost returns the first free loop of all the items, if they have one in common.
func (g *group) outermost() (loop *ir.Loop) {
	for _, it := range g.items {
		free := it.free()
		if len(free) == 0 || loop != nil && free[0] != loop {
			return nil
		}
		loop = free[0]
	}
	return loop
}

// options returns the ways to run a group that is not split further.
func (p *planner) options(g *group) (c choice) {
	for _, ph := range p.phases(g) {
		c = append(c, []Step{ph})
	}
	all := []Step{p.replicated(g)}
	// A skewed form that does not serve all nests is dear to reach, so it leaves room for other ways.
	if slices.ContainsFunc(p.phases(g), func(ph *Phase) bool { return ph.parallel() && (p.free || !ph.skewed()) }) {
		return append(c, all)
	}
	if split := p.aroundPivot(g); split != nil {
		return append(append(c, split...), all)
	}
	if !slices.ContainsFunc(g.items, func(it *item) bool { return len(it.free()) > 1 }) {
		return append(c, all)
	}
	for _, pl := range p.placements(g) {
		if ph := p.pipeline(pl); ph != nil {
			c = append(c, []Step{ph})
		}
	}
	// Another order of the loops is sought only while the best way leaves much to gain.
	enough := 1.3 * p.seconds(all) / float64(p.Options.Ranks)
	good := func() bool { return slices.ContainsFunc(c, func(way []Step) bool { return p.seconds(way) < enough }) }
	if loop := g.outermost(); loop != nil {
		c = append(c, p.sequential(g, slices.Repeat([]affine.Expr{affine.Of(loop.Iterator)}, len(g.items)), loop.Step, loop)...)
	}
	for _, direction := range []int{1, -1} {
		if good() {
			break
		}
		orders := p.measures(g, nil, func(_ int, e affine.Expr) affine.Expr { return e.Scale(direction) })
		slices.SortStableFunc(orders, func(a, b []affine.Expr) int { return g.jumpsWithin(a) - g.jumpsWithin(b) })
		for _, times := range orders {
			if loop := g.outermost(); !good() && (loop == nil || slices.ContainsFunc(times, func(e affine.Expr) bool { return e.Symbol() != loop.Iterator })) {
				c = append(c, p.sequential(g, times, direction, nil)...)
			}
		}
	}
	return append(c, all)
}

// sequential returns the ways to run a group inside a loop that all ranks follow. Times says when
// each item's instances run, and source is the loop that those are the iterator of, if any.
func (p *planner) sequential(g *group, times []affine.Expr, step int, source *ir.Loop) (c choice) {
	l := Loop{Iterator: p.Parameter(times[p.byWork(g)[0]].Iterators()[0].Name), Step: step, group: g}
	now, fixed := affine.Of(l.Iterator), g.items[0].fixed
	var runs affine.Cond
	if source == nil {
		l.chosen = times
	}
	if source != nil && !source.End.Equal(source.First) && !slices.ContainsFunc(g.items, func(it *item) bool {
		return !source.First.Substitute(it.fixed).Equal(source.First.Substitute(fixed)) || !source.End.Substitute(it.fixed).Equal(source.End.Substitute(fixed))
	}) {
		l.First, l.End = source.First.Substitute(fixed), source.End.Substitute(fixed)
		runs = source.Domain().Substitute(affine.Binding{source.Iterator: now}).Substitute(fixed)
	} else {
		span := p.Bounds(p.images(g, times), g.given)
		if l.First, l.End, l.Step, runs = span.Lo, span.Hi, 1, within(now, span); step < 0 {
			l.First, l.End, l.Step = span.Hi.Shift(-1), span.Lo.Shift(-1), -1
		}
	}
	first, trips := l.First.Value(p.value), (l.End.Value(p.value)-l.First.Value(p.value))/l.Step
	l.trips, p.values[l.Iterator] = float64(max(2, trips)), first+trips/2*l.Step

	inner := g.restrict(g.given.Intersect(p.Holds(runs)), func(i int) affine.Cond { return affine.Compare(times[i], token.EQL, now) })
	inner.outer = append(slices.Clip(g.outer), l.Iterator)
	for _, it := range inner.items {
		it.work = p.work(g.items[g.find(it.Statement)]) / l.trips // whatever the order, it is the same work
		if s := times[g.find(it.Statement)].Symbol(); s != nil && s.Iterator {
			it.fixed = maps.Collect(maps.All(it.fixed))
			it.fixed[s] = now
		}
	}
	for _, body := range p.ways(inner) {
		way := l
		way.Body = body
		c = append(c, []Step{&way})
	}
	return c
}

// The search for measures stops at these.
const (
	maxMeasures = 8
	maxTrials   = 2000
)

// measures returns ways to give each item an iterator, or a bound of a loop beside it, along which
// no dependence runs backwards once adjust has been applied. The ends of a private variable's
// values must be level instead. Only the deepest items are varied from one result to the next.
func (p *planner) measures(g *group, pl *placement, adjust func(item int, e affine.Expr) affine.Expr) (found [][]affine.Expr) {
	var forward, level []*edge
	for _, v := range variables(g.items, true) {
		switch {
		case pl != nil && pl.reduction(v) != nil:
		case pl != nil && slices.Contains(pl.private, v) || pl == nil && v.Kind == ir.Scalar && p.privacy(g, v).closed && !p.outlives(g, v):
			level = append(level, p.privacy(g, v).ties...)
		default:
			forward = slices.Concat(forward, g.edgesOf(v, true), g.edgesOf(v, false))
		}
	}
	order, chosen, adjusted, trials := p.byWork(g), make([]affine.Expr, len(g.items)), make([]affine.Expr, len(g.items)), 0
	depth := len(g.items[order[0]].free())
	var extend func(n int) bool
	extend = func(n int) (complete bool) {
		if n == len(order) {
			found = append(found, slices.Clone(chosen))
			return true
		}
		i := order[n]
		settled := func(edges []*edge) []*edge {
			return slices.DeleteFunc(slices.Clone(edges), func(e *edge) bool {
				return max(slices.Index(order, g.find(e.from)), slices.Index(order, g.find(e.to))) != n
			})
		}
		for k, e := range g.times(i, n > 0) {
			deep := len(g.items[i].free()) >= depth && k < len(g.items[i].free())
			if trials++; trials > maxTrials || len(found) == maxMeasures || complete && !deep {
				break
			}
			if n == 0 && pl != nil && pl.positions[i].Has(e.Symbol()) {
				continue
			}
			chosen[i], adjusted[i] = e, adjust(i, e)
			if !p.along(g, settled(forward), adjusted).down && !p.along(g, settled(level), adjusted).any() && extend(n+1) {
				complete = true
			}
		}
		return complete
	}
	extend(0)
	return found
}

// times returns an item's free iterators and, to sink it into a loop beside it, that loop's first and last values.
func (g *group) times(i int, sinking bool) (times []affine.Expr) {
	it := g.items[i]
	for _, l := range it.free() {
		times = append(times, affine.Of(l.Iterator))
	}
	for _, other := range g.items {
		for _, l := range other.free() {
			for _, e := range []affine.Expr{l.First, l.End} {
				if sinking && !slices.Contains(it.Loops, l) && it.encloses(e) && !slices.ContainsFunc(times, e.Substitute(it.fixed).Equal) {
					times = append(times, e.Substitute(it.fixed))
				}
			}
		}
	}
	return times
}

// aroundPivot splits a group in two phases after a position whose values all others read, as row k in Floyd's algorithm.
func (p *planner) aroundPivot(g *group) (c choice) {
	for _, pl := range p.placements(g) {
		pivot, found := pl.pivot()
		if crossing, ok := p.cross(pl); !found || !ok || crossing.flow.down || crossing.order.down || len(pl.reduced)+len(crossing.lasts) > 0 {
			continue
		}
		var halves [2][]*Phase
		for k, side := range []token.Token{token.LEQ, token.GTR} {
			half := *pl
			half.group = g.restrict(g.given, func(i int) affine.Cond { return affine.Compare(pl.positions[i], side, pivot) })
			if len(half.items) == len(g.items) {
				halves[k] = p.plain(&half)
			}
		}
		for k := range min(len(halves[0]), len(halves[1])) {
			halves[0][k].Summary, halves[1][k].Summary = " up to "+pivot.String(), " after "+pivot.String()
			if halves[0][k].parallel() {
				c = append(c, []Step{halves[0][k], halves[1][k]})
			}
		}
	}
	return c
}

// pivot returns a position that the group reads an array at, whatever its iterators are.
func (pl *placement) pivot() (affine.Expr, bool) {
	for _, it := range pl.items {
		for _, a := range it.Accesses {
			if f, ok := pl.forms[a.Var]; ok && !a.Write {
				if e, ok := position(it, a, f); ok && !varies(e) {
					return e, true
				}
			}
		}
	}
	return affine.Expr{}, false
}

// pipeline returns a placement as a pipeline, if all its dependences run one way and some second measure can be tiled.
func (p *planner) pipeline(pl *placement) *Phase {
	c, ok := p.cross(pl)
	direction := 1
	if c.flow.down {
		direction = -1
	}
	if !ok || c.blocked || len(c.lasts) > 0 || !c.flow.any() || (c.flow.up || c.order.up) && (c.flow.down || c.order.down) ||
		!varies(pl.positions[p.byWork(pl.group)[0]]) {
		return nil
	}
	for _, skew := range []int{0, 1, 2, 4} {
		for _, sign := range []int{1, -1} {
			adjust := func(i int, e affine.Expr) affine.Expr {
				return e.Scale(sign).Plus(pl.positions[i].Scale(skew * direction))
			}
			found := p.measures(pl.group, pl, adjust)
			if len(found) == 0 {
				continue
			}
			pipeline := &Pipeline{Direction: direction}
			for i, e := range found[0] {
				pipeline.steps = append(pipeline.steps, adjust(i, e))
			}
			ph := p.newPhase(pl, pl.template, pipeline)
			if ph != nil {
				p.addFlows(ph)
				p.price(ph, false)
			}
			return ph
		}
	}
	return nil
}

func (p *planner) addFlows(ph *Phase) {
	pl := ph.placement
	for _, u := range ph.Uses {
		edges := pl.edgesOf(u.Array, true)
		if !u.Write || u.Form.Template == nil || !p.along(pl.group, edges, pl.positions).any() {
			continue
		}
		flow := &Flow{Use: u}
		for _, e := range edges {
			lo, hi, bounded := extremes(p.distances(pl.group, e, pl.positions[pl.find(e.from)], pl.positions[pl.find(e.to)]).Unbind())
			if flow.Reach = max(flow.Reach, -lo, hi); !bounded {
				flow.Reach = 0
				break
			}
		}
		ph.Pipeline.Flows = append(ph.Pipeline.Flows, flow)
	}
}
