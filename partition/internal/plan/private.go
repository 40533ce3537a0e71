package plan

import (
	"slices"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
)

// privacy is how a variable's values flow within a group.
type privacy struct {
	closed bool    // every read gets a value that the group has written
	ties   []*edge // from each write to the reads of its value
	flow   isl.Relation
	reads  bool
}

func (p *planner) schedules(g *group) isl.Relation {
	all := p.Relation("{}")
	for _, it := range g.items {
		all = all.Union(it.schedule)
	}
	return all
}

func (p *planner) privacy(g *group, v *ir.Var) *privacy {
	if known := g.privacy[v]; known != nil {
		return known
	}
	reads, read := p.touches(g.items, v, false)
	writes, written := p.touches(g.items, v, true)
	result := &privacy{closed: !read, reads: read && written}
	if read && written {
		var exposed isl.Relation
		result.flow, exposed = isl.Flow(reads, writes, p.schedules(g))
		result.closed = exposed.IsEmpty()
		for _, e := range g.edgesOf(v, true) {
			if pairs := result.flow.Intersect(e.pairs); result.closed && !pairs.IsEmpty() {
				result.ties = append(result.ties, &edge{from: e.from, to: e.to, variable: v, flow: true, pairs: pairs})
			}
		}
	}
	if g.privacy == nil {
		g.privacy = map[*ir.Var]*privacy{}
	}
	g.privacy[v] = result
	return result
}

// outlives reports whether a value that a group gives a variable may be read after it.
func (p *planner) outlives(g *group, v *ir.Var) bool {
	if p.isLive(v) {
		return true
	}
	whole, instances := p.privacy(g.nest, v), p.instances(g.items)
	return whole.reads && !whole.flow.From(instances).NotTo(instances).IsEmpty()
}

// isLive reports whether anything may read a value that an earlier nest has left in a variable.
func (p *planner) isLive(v *ir.Var) bool {
	live, known := p.live[v]
	if known {
		return live
	}
	live = v.Kind == ir.Array && (v.Argument || v.Movable)
	for n := range ir.All(p.Body) {
		code := slices.Concat(ir.CodeOf(n)...)
		symbols := code.Symbols()
		switch n := n.(type) {
		case *ir.Nest:
			for _, s := range n.Statements {
				symbols = append(symbols, s.Domain().Symbols()...)
			}
			live = live || !p.privacy(p.model(n), v).closed
			code = nil
		case *ir.Serial:
			live = live || slices.Contains(n.Arrays, v)
		}
		for _, s := range symbols {
			code = append(code, p.Meanings[s].Code...)
		}
		live = live || slices.ContainsFunc(code.Accesses(), func(a *ir.Access) bool { return a.Var == v && (a.Read || a.Conditional) })
	}
	p.live[v] = live
	return live
}

// reduction returns how a group folds values into a variable, if it does nothing else with it.
func (g *group) reduction(v *ir.Var) (found *ir.Reduction) {
	for _, it := range g.items {
		if !slices.Contains(variables([]*item{it}, false), v) {
			continue
		}
		r := it.Reduction
		if r == nil || r.Var != v || found != nil && found.Name != r.Name {
			return nil
		}
		found = r
	}
	return found
}
