package plan

import (
	"slices"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
)

// A dataflow is the value-based flow dependences of a variable within a group.
type dataflow struct {
	privatizable bool          // every read gets a value that the group has written
	defUses      []*dependence // from each write to the reads of its value
	flow         isl.Relation
	hasFlow      bool
}

func (p *planner) schedules(g *group) isl.Relation {
	all := p.Relation("{}")
	for _, st := range g.statements {
		all = all.Union(st.schedule)
	}
	return all
}

func (p *planner) dataflowOf(g *group, v *ir.Var) *dataflow {
	if known := g.dataflow[v]; known != nil {
		return known
	}
	reads, read := p.accessRelations(g.statements, v, isRead)
	writes, written := p.accessRelations(g.statements, v, isWrite)
	result := &dataflow{privatizable: !read, hasFlow: read && written}
	if read && written {
		var exposed isl.Relation
		result.flow, exposed = isl.Flow(reads, writes, p.schedules(g))
		result.privatizable = exposed.IsEmpty()
		for _, e := range g.dependencesOn(v, flowDependence) {
			if pairs := result.flow.Intersect(e.pairs); result.privatizable && !pairs.IsEmpty() {
				result.defUses = append(result.defUses, &dependence{from: e.from, to: e.to, variable: v, kind: flowDependence, pairs: pairs})
			}
		}
	}
	if g.dataflow == nil {
		g.dataflow = map[*ir.Var]*dataflow{}
	}
	g.dataflow[v] = result
	return result
}

// isLiveOut reports whether a value that a group gives a variable may be read after it.
func (p *planner) isLiveOut(g *group, v *ir.Var) bool {
	if p.isLive(v) {
		return true
	}
	whole, instances := p.dataflowOf(g.nest, v), p.instances(g.statements)
	return whole.hasFlow && !whole.flow.From(instances).NotTo(instances).IsEmpty()
}

// isLive reports whether anything may read a value that an earlier nest has left in a variable.
func (p *planner) isLive(v *ir.Var) bool {
	live, known := p.live[v]
	if known {
		return live
	}
	live = v.Kind == ir.Array && (v.Argument || v.Swappable)
	for n := range ir.All(p.Body) {
		code := slices.Concat(ir.CodeOf(n), p.SymbolCode(n))
		switch n := n.(type) {
		case *ir.Nest:
			live = live || !p.dataflowOf(p.model(n), v).privatizable
			code = p.SymbolCode(n) // the dataflow has covered its own reads
		case *ir.Serial:
			live = live || slices.Contains(n.Arrays, v)
		}
		live = live || slices.ContainsFunc(code.Accesses(), func(a *ir.Access) bool { return a.Var == v && (a.Read || a.Conditional) })
	}
	p.live[v] = live
	return live
}

// reduction returns the reduction into a variable, if that is the group's only use of it.
func (g *group) reduction(v *ir.Var) (found *ir.Reduction) {
	for _, st := range g.statements {
		if !slices.Contains(variables([]*statement{st}), v) {
			continue
		}
		r := st.Reduction
		if r == nil || r.Var != v || found != nil && found.Name != r.Name {
			return nil
		}
		found = r
	}
	return found
}
