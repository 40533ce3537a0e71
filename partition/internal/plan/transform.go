package plan

import (
	"go/token"
	"maps"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// alternatives are the ways to run one piece of a program.
type alternatives [][]Step

// alternativesFor returns the best ways to run a group, with as little loop fission as it needs.
func (p *planner) alternativesFor(g *group) alternatives {
	if len(g.statements) == 0 {
		return alternatives{nil}
	}
	if p.Options.whole {
		return alternatives{{p.replicated(g)}}
	}
	parts := p.fission(g)
	sequence := lists.Map(parts, func(part *group) alternatives { return p.transformations(part) })
	if len(parts) == 1 {
		return sequence[0]
	}
	where := inSequence
	if g.inLoop {
		where = inLoop
	}
	return append(p.cheapest(sequence, where), []Step{p.replicated(g)})
}

// fission splits a group into its strongly connected components, and fuses neighbours that are parallel together.
func (p *planner) fission(g *group) (parts []*group) {
	components := g.stronglyConnected()
	if len(components) == 1 || p.whollyParallel(g) {
		return []*group{g}
	}
	for _, statements := range components {
		if last := len(parts) - 1; last >= 0 {
			if joined := g.subset(slices.Concat(parts[last].statements, statements)); p.whollyParallel(joined) {
				parts[last] = joined
				continue
			}
		}
		parts = append(parts, g.subset(statements))
	}
	return parts
}

// whollyParallel reports whether a group lies in one loop, and is a phase that divides all its statements among the ranks.
func (p *planner) whollyParallel(g *group) bool {
	return g.commonLoop() != nil && slices.ContainsFunc(p.phases(g), func(ph *Phase) bool {
		return lists.All(ph.placement.positions, varies) &&
			!slices.ContainsFunc(ph.Uses, func(u *Use) bool { return u.Write && len(u.broadcastReads) > 0 && u.volume > p.size(u.Array)/3 })
	})
}

// commonLoop returns the first free loop of all the statements, if they have it in common.
func (g *group) commonLoop() (loop *ir.Loop) {
	for _, st := range g.statements {
		free := st.freeLoops()
		if len(free) == 0 || loop != nil && free[0] != loop {
			return nil
		}
		loop = free[0]
	}
	return loop
}

// transformations returns the ways to run a group that is not split further.
func (p *planner) transformations(g *group) (c alternatives) {
	for _, ph := range p.phases(g) {
		c = append(c, []Step{ph})
	}
	all := []Step{p.replicated(g)}
	// Moving to a skewed layout is expensive, so unless it serves all nests, other transformations are tried too.
	if slices.ContainsFunc(p.phases(g), func(ph *Phase) bool { return ph.parallel() && (p.communicationFree || !ph.skewed()) }) {
		return append(c, all)
	}
	if split := p.splitAtPivot(g); split != nil {
		return append(append(c, split...), all)
	}
	if !slices.ContainsFunc(g.statements, func(st *statement) bool { return len(st.freeLoops()) > 1 }) {
		return append(c, all)
	}
	for _, pl := range p.placements(g) {
		if ph := p.pipeline(pl); ph != nil {
			c = append(c, []Step{ph})
		}
	}
	// Interchanges are tried only while the best alternative is far from a perfect speed-up.
	enough := 1.3 * p.seconds(all) / float64(p.Options.Ranks)
	good := func() bool {
		return slices.ContainsFunc(c, func(alternative []Step) bool { return p.seconds(alternative) < enough })
	}
	if loop := g.commonLoop(); loop != nil {
		c = append(c, p.sequential(g, slices.Repeat([]affine.Expr{affine.Of(loop.Iterator)}, len(g.statements)), loop.Step, loop)...)
	}
	for _, direction := range []int{1, -1} {
		if good() {
			break
		}
		orders := p.legalSchedules(g, nil, func(_ int, e affine.Expr) affine.Expr { return e.Scale(direction) })
		slices.SortStableFunc(orders, func(a, b []affine.Expr) int { return g.stridedWithin(a) - g.stridedWithin(b) })
		for _, times := range orders {
			loop := g.commonLoop()
			interchanges := loop == nil || slices.ContainsFunc(times, func(e affine.Expr) bool { return e.Symbol() != loop.Iterator })
			if interchanges && !good() {
				c = append(c, p.sequential(g, times, direction, nil)...)
			}
		}
	}
	return append(c, all)
}

// sequential returns the ways to run a group inside a loop that all ranks follow. Times gives each statement's
// iteration of it. Source is the program's loop whose iterator those are, or nil.
func (p *planner) sequential(g *group, times []affine.Expr, step int, source *ir.Loop) (c alternatives) {
	l := Loop{Iterator: p.Parameter(times[p.byWork(g)[0]].Iterators()[0].Name), Step: step, group: g}
	now, fixed := affine.Of(l.Iterator), g.statements[0].fixed
	var runs affine.Cond
	if source == nil {
		l.schedule = times
	}
	hasOtherBounds := func(st *statement) bool {
		return !source.First.Substitute(st.fixed).Equal(source.First.Substitute(fixed)) || !source.End.Substitute(st.fixed).Equal(source.End.Substitute(fixed))
	}
	if source != nil && !source.End.Equal(source.First) && !slices.ContainsFunc(g.statements, hasOtherBounds) {
		l.First, l.End = source.First.Substitute(fixed), source.End.Substitute(fixed)
		runs = source.Domain().Substitute(affine.Binding{source.Iterator: now}).Substitute(fixed)
	} else {
		span := p.Bounds(p.images(g, times), g.context)
		l.First, l.End, l.Step, runs = span.Lo, span.Hi, 1, within(now, span)
		if step < 0 {
			l.First, l.End, l.Step = span.Hi.Shift(-1), span.Lo.Shift(-1), -1
		}
	}
	first, trips := l.First.Value(p.value), (l.End.Value(p.value)-l.First.Value(p.value))/l.Step
	l.trips, p.values[l.Iterator] = float64(max(2, trips)), first+trips/2*l.Step

	inner := g.restrict(g.context.Intersect(p.Holds(runs)), func(i int) affine.Cond { return affine.Compare(times[i], token.EQL, now) })
	inner.inLoop = true
	for _, st := range inner.statements {
		st.work = p.work(g.statements[g.find(st.Statement)]) / l.trips // whatever the order, it is the same work
		if s := times[g.find(st.Statement)].Symbol(); s != nil && s.Iterator {
			st.fixed = maps.Collect(maps.All(st.fixed))
			st.fixed[s] = now
		}
	}
	for _, body := range p.alternativesFor(inner) {
		alternative := l
		alternative.Body = body
		c = append(c, []Step{&alternative})
	}
	return c
}

// The search for schedules stops at these.
const (
	maxSchedules = 8
	maxTrials    = 2000
)

// legalSchedules returns one-dimensional schedules: an iterator for each statement, or a bound of an adjacent loop,
// along which no dependence runs backwards once adjust has been applied. A private variable's values must stay within
// one iteration. The results differ only in the deepest statements.
func (p *planner) legalSchedules(g *group, pl *placement, adjust func(statement int, e affine.Expr) affine.Expr) (found [][]affine.Expr) {
	var forward, level []*dependence
	for _, v := range writtenVariables(g.statements) {
		switch {
		case pl != nil && pl.reduction(v) != nil:
		case pl != nil && slices.Contains(pl.private, v) || pl == nil && v.Kind == ir.Scalar && p.dataflowOf(g, v).privatizable && !p.isLiveOut(g, v):
			level = append(level, p.dataflowOf(g, v).defUses...)
		default:
			forward = slices.Concat(forward, g.dependencesOn(v, flowDependence), g.dependencesOn(v, storageDependence))
		}
	}
	order, chosen, adjusted, trials := p.byWork(g), make([]affine.Expr, len(g.statements)), make([]affine.Expr, len(g.statements)), 0
	depth := len(g.statements[order[0]].freeLoops())
	var extend func(n int) bool
	extend = func(n int) (complete bool) {
		if n == len(order) {
			found = append(found, slices.Clone(chosen))
			return true
		}
		i := order[n]
		decided := func(dependences []*dependence) []*dependence {
			return lists.Filter(dependences, func(e *dependence) bool {
				return max(slices.Index(order, g.find(e.from)), slices.Index(order, g.find(e.to))) == n
			})
		}
		maySink := n > 0 // the heaviest statement keeps its loops
		for k, e := range g.candidateTimes(i, maySink) {
			deep := len(g.statements[i].freeLoops()) >= depth && k < len(g.statements[i].freeLoops())
			trials++
			if trials > maxTrials || len(found) == maxSchedules || complete && !deep {
				break
			}
			if n == 0 && pl != nil && pl.positions[i].Has(e.Symbol()) {
				continue
			}
			chosen[i], adjusted[i] = e, adjust(i, e)
			if !p.directionsAlong(g, decided(forward), adjusted).backward && !p.directionsAlong(g, decided(level), adjusted).any() && extend(n+1) {
				complete = true
			}
		}
		return complete
	}
	extend(0)
	return found
}

// candidateTimes returns a statement's free iterators and, to sink it into an adjacent loop, that loop's bounds.
func (g *group) candidateTimes(i int, maySink bool) (times []affine.Expr) {
	st := g.statements[i]
	for _, l := range st.freeLoops() {
		times = append(times, affine.Of(l.Iterator))
	}
	for _, other := range g.statements {
		for _, l := range other.freeLoops() {
			for _, e := range []affine.Expr{l.First, l.End} {
				if maySink && !slices.Contains(st.Loops, l) && st.encloses(e) && !slices.ContainsFunc(times, e.Substitute(st.fixed).Equal) {
					times = append(times, e.Substitute(st.fixed))
				}
			}
		}
	}
	return times
}

// splitAtPivot splits a group's index set after a position whose values all others read, such as row k in Floyd's algorithm.
func (p *planner) splitAtPivot(g *group) (c alternatives) {
	for _, pl := range p.placements(g) {
		pivot, found := pl.pivot()
		if across, ok := p.crossing(pl); !found || !ok || across.flow.backward || across.order.backward || len(pl.reduced)+len(across.lastValues) > 0 {
			continue
		}
		var halves [2][]*Phase
		for k, side := range []token.Token{token.LEQ, token.GTR} {
			half := *pl
			half.group = g.restrict(g.context, func(i int) affine.Cond { return affine.Compare(pl.positions[i], side, pivot) })
			if len(half.statements) == len(g.statements) {
				halves[k] = p.parallelPhases(&half)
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
	for st, a := range accessesOf(pl.statements) {
		if f, ok := pl.layouts[a.Var]; ok && !a.Write {
			if e, ok := position(st, a, f); ok && !varies(e) {
				return e, true
			}
		}
	}
	return affine.Expr{}, false
}

// pipeline returns a placement as a pipeline, if all its dependences run one way and a second dimension can be tiled.
func (p *planner) pipeline(pl *placement) *Phase {
	c, ok := p.crossing(pl)
	direction := 1
	if c.flow.backward {
		direction = -1
	}
	bothWays := (c.flow.forward || c.order.forward) && (c.flow.backward || c.order.backward)
	if !ok || c.needsBlocks || len(c.lastValues) > 0 || !c.flow.any() || bothWays || !varies(pl.positions[p.byWork(pl.group)[0]]) {
		return nil
	}
	for _, skew := range []int{0, 1, 2, 4} {
		for _, sign := range []int{1, -1} {
			adjust := func(i int, e affine.Expr) affine.Expr {
				return e.Scale(sign).Plus(pl.positions[i].Scale(skew * direction))
			}
			found := p.legalSchedules(pl.group, pl, adjust)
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
				p.estimate(ph)
			}
			return ph
		}
	}
	return nil
}

func (p *planner) addFlows(ph *Phase) {
	pl := ph.placement
	for _, u := range ph.Uses {
		dependences := pl.dependencesOn(u.Array, flowDependence)
		if !u.Write || u.Layout.Template == nil || !p.directionsAlong(pl.group, dependences, pl.positions).any() {
			continue
		}
		flow := &Flow{Use: u}
		for _, e := range dependences {
			lo, hi, bounded := extremes(p.distances(pl.group, e, pl.positions[pl.find(e.from)], pl.positions[pl.find(e.to)]).Unbind())
			flow.Reach = max(flow.Reach, -lo, hi)
			if !bounded {
				flow.Reach = 0
				break
			}
		}
		ph.Pipeline.Flows = append(ph.Pipeline.Flows, flow)
	}
}
