package plan

import (
	"go/token"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/partition/internal/poly"
)

// generate works out the bounds, boxes and loops of a phase that has been chosen.
func (p *planner) generate(ph *Phase) {
	p.line = ph.Line
	pl := ph.placement
	context := pl.context
	ph.Guard, ph.InRange = affine.And(), p.inRange(ph)
	if slices.ContainsFunc(pl.statements, func(st *statement) bool { return len(st.Guards) > 0 || len(st.freeLoops()) == 0 }) {
		some := p.instances(pl.statements).Parameters().Coalesce()
		ph.Guard, context = p.cond(some, context), context.Intersect(some)
	}
	for _, u := range ph.Uses {
		if len(u.shadowReads) > 0 {
			u.Shadow = p.boxWithinSlabs(u, u.shadowReads, context)
		}
		u.Broadcast = lists.Map(u.broadcastReads, func(r footprint) Box { return p.box(u, []footprint{r}, context) })
	}
	for _, last := range ph.LastValues {
		// If no rank writes it, any rank's value will do.
		last.Position = p.Scanner(context.Intersect(last.writer.Parameters())).Expr(last.writer.Max(0))
	}
	owned := func(int) affine.Cond { return affine.And() }
	if ph.Template != nil {
		ph.Positions = p.Bounds(p.images(pl.group, pl.positions), context)
		part, tile := poly.Span{Lo: affine.Of(p.Lo), Hi: affine.Of(p.Hi)}, poly.Span{Lo: affine.Of(p.From), Hi: affine.Of(p.To)}
		owned = func(i int) affine.Cond { return within(pl.positions[i], part) }
		known := nonEmptyWithin(part, ph.Positions)
		if pipeline := ph.Pipeline; pipeline != nil {
			pipeline.Steps = p.Bounds(p.images(pl.group, pipeline.steps), context)
			owned = func(i int) affine.Cond {
				return affine.And(within(pl.positions[i], part), within(pipeline.steps[i], tile))
			}
			known = affine.And(known, nonEmptyWithin(tile, pipeline.Steps))
		} else if ph.Columns != nil {
			owned = func(i int) affine.Cond {
				if ph.Columns.of[i] == nil {
					return within(pl.positions[i], part)
				}
				return affine.And(within(pl.positions[i], part), within(*ph.Columns.of[i], tile))
			}
		}
		context = context.Intersect(p.Holds(known)).Coalesce()
	}
	p.scan(ph, context, owned)
}

// nonEmptyWithin is the condition that a range is not empty, and lies within another.
func nonEmptyWithin(part, whole poly.Span) affine.Cond {
	return affine.And(affine.Compare(whole.Lo, token.LEQ, part.Lo), affine.Compare(part.Lo, token.LSS, part.Hi), affine.Compare(part.Hi, token.LEQ, whole.Hi))
}

func (p *planner) cond(parameters, context isl.Set) affine.Cond {
	return p.Scanner(context).Cond(parameters.Gist(context).Coalesce())
}

// inRange returns the condition that a phase stays within its skewed arrays.
func (p *planner) inRange(ph *Phase) affine.Cond {
	pl := ph.placement
	outside := p.Holds(affine.Or())
	for st, a := range accessesOf(pl.statements) {
		if u := ph.UseOf[a]; u != nil && u.Layout.Skewed {
			outside = outside.Union(p.accessRelation(st, a).NotTo(p.inBounds(a.Var, func(int) bool { return true }).Sets()).Range().Parameters())
		}
	}
	if outside.IsEmpty() {
		return affine.And()
	}
	return p.cond(outside.Coalesce(), pl.context).Not()
}

// boxWithinSlabs is box without bounds on the distributed axis, which positions on the template bound instead.
func (p *planner) boxWithinSlabs(u *Use, sets []footprint, context isl.Set) Box {
	box := p.box(u, sets, context)
	if !u.Layout.Skewed {
		box[u.Layout.Axis()] = nil
	}
	return box
}

// box returns the bounding box of some sets of elements.
func (p *planner) box(u *Use, sets []footprint, context isl.Set) Box {
	box := make(Box, u.Array.Axes)
	elements := sets[0].elements
	for _, r := range sets[1:] {
		elements = elements.Union(r.elements)
	}
	for axis := range box {
		unknown := slices.ContainsFunc(sets, func(r footprint) bool { return r.access.Subscripts[axis].Expr == nil })
		if !unknown {
			span := p.Bounds(elements.Project(axis), context)
			box[axis] = &span
		}
	}
	return box
}

// scan generates the loops over the instances for which a condition holds: those of one rank's current part.
func (p *planner) scan(ph *Phase, context isl.Set, owned func(statement int) affine.Cond) {
	pl := ph.placement
	schedule, parts := p.Relation("{}"), make([]*statement, len(pl.statements))
	ph.Statements = map[string]*ir.Statement{}
	orders := p.orders(ph)
	for i, st := range pl.statements {
		part, times := *st, orders[i]
		part.domain = st.domain.Intersect(st.space.Set(owned(i)))
		if ph.order == positionsOutermost {
			times = st.space.Map("", &pl.positions[i]).Join(times)
		}
		parts[i], schedule, ph.Statements[st.space.Name] = &part, schedule.Union(times.From(part.domain.Sets())), st.Statement
	}
	ph.Code = p.Scanner(context).Scan(schedule)
	if ph.Pipeline == nil {
		return
	}
	for _, f := range ph.Pipeline.Flows {
		var writes []footprint
		for st, a := range accessesOf(parts) {
			if a.Var == f.Use.Array && a.Write {
				writes = append(writes, footprint{a, p.accessRelation(st, a).Range().Like(p.elementSpace(a.Var).Set(affine.And()))})
			}
		}
		f.Written = p.boxWithinSlabs(f.Use, writes, context)
	}
}
