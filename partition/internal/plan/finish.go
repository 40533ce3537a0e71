package plan

import (
	"go/token"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/poly"
)

// finish works out the bounds, boxes and loops of a phase that has been chosen.
func (p *planner) finish(step Step) {
	ph, ok := step.(*Phase)
	if !ok {
		return
	}
	p.line = ph.Line
	pl := ph.placement
	given := pl.given
	ph.Guard, ph.InRange = affine.And(), p.inRange(ph)
	if slices.ContainsFunc(pl.items, func(it *item) bool { return len(it.Guards) > 0 || len(it.free()) == 0 }) {
		some := p.instances(pl.items).Parameters().Coalesce()
		ph.Guard, given = p.cond(some, given), given.Intersect(some)
	}
	for _, u := range ph.Uses {
		if len(u.near) > 0 {
			u.Halo = p.box(u, u.near, given, true)
		}
		for _, r := range u.far {
			u.Shared = append(u.Shared, p.box(u, []reading{r}, given, false))
		}
	}
	for _, last := range ph.Lasts {
		// If no rank writes it, any rank's value will do.
		last.Position = p.Scanner(given.Intersect(last.writer.Parameters())).Expr(last.writer.Max(0))
	}
	mine := func(int) affine.Cond { return affine.And() }
	if ph.Template != nil {
		ph.Positions = p.Bounds(p.images(pl.group, pl.positions), given)
		part, tile := poly.Span{Lo: affine.Of(p.Lo), Hi: affine.Of(p.Hi)}, poly.Span{Lo: affine.Of(p.From), Hi: affine.Of(p.To)}
		mine = func(i int) affine.Cond { return within(pl.positions[i], part) }
		known := inside(part, ph.Positions)
		if pipeline := ph.Pipeline; pipeline != nil {
			pipeline.Steps = p.Bounds(p.images(pl.group, pipeline.steps), given)
			mine = func(i int) affine.Cond {
				return affine.And(within(pl.positions[i], part), within(pipeline.steps[i], tile))
			}
			known = affine.And(known, inside(tile, pipeline.Steps))
		}
		given = given.Intersect(p.Holds(known)).Coalesce()
	}
	p.scan(ph, given, mine)
}

// inside is the condition that a range has values, all within another.
func inside(part, whole poly.Span) affine.Cond {
	return affine.And(affine.Compare(whole.Lo, token.LEQ, part.Lo), affine.Compare(part.Lo, token.LSS, part.Hi), affine.Compare(part.Hi, token.LEQ, whole.Hi))
}

func (p *planner) cond(parameters, given isl.Set) affine.Cond {
	return p.Scanner(given).Cond(parameters.Gist(given).Coalesce())
}

// inRange returns the condition that a phase stays within its skewed arrays.
func (p *planner) inRange(ph *Phase) affine.Cond {
	pl := ph.placement
	outside := p.Holds(affine.Or())
	for _, it := range pl.items {
		for _, a := range it.Accesses {
			if u := ph.Tables[a]; u != nil && u.Form.Skewed {
				outside = outside.Union(p.reaches(it, a).NotTo(p.inside(a.Var, func(int) bool { return true }).Sets()).Range().Parameters())
			}
		}
	}
	if outside.IsEmpty() {
		return affine.And()
	}
	return p.cond(outside.Coalesce(), pl.given).Not()
}

// box returns bounds round the elements of some readings. Positions may bound the distributed axis instead.
func (p *planner) box(u *Use, readings []reading, given isl.Set, byPosition bool) Box {
	box := make(Box, u.Array.Axes)
	elements := readings[0].elements
	for _, r := range readings[1:] {
		elements = elements.Union(r.elements)
	}
	for axis := range box {
		unknown := slices.ContainsFunc(readings, func(r reading) bool { return r.access.Subscripts[axis].Expr == nil })
		if !unknown && (!byPosition || u.Form.Skewed || axis != u.Form.Axis()) {
			span := p.Bounds(elements.Project(axis), given)
			box[axis] = &span
		}
	}
	return box
}

// scan generates the loops over the instances that a condition gives one rank at a time.
func (p *planner) scan(ph *Phase, given isl.Set, mine func(item int) affine.Cond) {
	pl := ph.placement
	schedule, parts := p.Relation("{}"), make([]*item, len(pl.items))
	ph.Statements = map[string]*ir.Statement{}
	for i, it := range pl.items {
		part, times := *it, it.schedule
		part.domain = it.domain.Intersect(it.space.Set(mine(i)))
		if ph.outermost {
			times = it.space.Map("", &pl.positions[i]).Join(times)
		}
		parts[i], schedule, ph.Statements[it.space.Name] = &part, schedule.Union(times.From(part.domain.Sets())), it.Statement
	}
	ph.Code = p.Scanner(given).Scan(schedule)
	if ph.Pipeline == nil {
		return
	}
	for _, f := range ph.Pipeline.Flows {
		var writes []reading
		for _, it := range parts {
			for _, a := range it.Accesses {
				if a.Var == f.Use.Array && a.Write {
					writes = append(writes, reading{a, p.reaches(it, a).Range().Like(p.elementSpace(a.Var).Set(affine.And()))})
				}
			}
		}
		f.Written = p.box(f.Use, writes, given, true)
	}
}
