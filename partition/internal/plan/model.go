package plan

import (
	"go/token"
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/poly"
)

// An item is some instances of a statement.
type item struct {
	*ir.Statement
	space    poly.Space
	schedule isl.Relation   // the source's order
	domain   isl.Set        // the instances
	fixed    affine.Binding // iterators that loops round the group stand for
	work     float64        // in seconds, on one rank; 0 until it is asked for
}

// An edge is the dependences on one variable from the instances of one statement to those of another.
type edge struct {
	from, to *ir.Statement
	variable *ir.Var
	flow     bool // from a write to a read; otherwise to a write
	pairs    isl.Relation
	signs    map[string]signs
}

// A group is items that run in the source's order, for one value of the loops that all ranks follow.
type group struct {
	nest    *group // all of it
	items   []*item
	edges   []*edge
	given   isl.Set
	outer   []*affine.Symbol
	privacy map[*ir.Var]*privacy
	phases  *[]*Phase // once they are known
}

// model returns a nest as integer sets.
func (p *planner) model(n *ir.Nest) *group {
	if m := p.models[n]; m != nil {
		return m
	}
	p.line = n.Line
	m := &group{given: p.Holds(affine.And())}
	m.nest, p.models[n] = m, m
	depth := 0
	for _, s := range n.Statements {
		depth = max(depth, len(s.Loops))
	}
	for i, s := range n.Statements {
		it := &item{Statement: s, space: p.Space("S"+strconv.Itoa(i), s.Iterators())}
		if it.domain = it.space.Set(s.Domain()); !it.domain.IsEmpty() {
			it.schedule = it.space.Map("", pointers(order(s, depth))...)
			m.items = append(m.items, it)
		}
	}
	for _, from := range m.items {
		for _, to := range m.items {
			m.edges = append(m.edges, p.edges(from, to)...)
		}
	}
	return m
}

// order returns a statement's place in time: its position in each body, and each iterator between them.
func order(s *ir.Statement, depth int) []affine.Expr {
	times := make([]affine.Expr, 2*depth+1)
	for level, position := range s.Order {
		times[2*level] = affine.Int(position)
	}
	for level, l := range s.Loops {
		times[2*level+1] = affine.Of(l.Iterator).Scale(l.Step / max(l.Step, -l.Step))
	}
	return times
}

func pointers(exprs []affine.Expr) []*affine.Expr {
	result := make([]*affine.Expr, len(exprs))
	for i := range exprs {
		result[i] = &exprs[i]
	}
	return result
}

// variables returns those that some items touch, each once.
func variables(items []*item, written bool) (vars []*ir.Var) {
	for _, it := range items {
		for _, a := range it.Accesses {
			if (a.Write || !written) && !slices.Contains(vars, a.Var) {
				vars = append(vars, a.Var)
			}
		}
	}
	return vars
}

// elementSpace returns the space of a variable's elements, with symbols of its own.
func (p *planner) elementSpace(v *ir.Var) poly.Space {
	dims := make([]*affine.Symbol, v.Axes)
	for axis := range dims {
		dims[axis] = p.Iterator("")
	}
	return p.Space("X", dims)
}

// inside returns the elements that lie within an array along some axes.
func (p *planner) inside(v *ir.Var, along func(axis int) bool) isl.Set {
	space := p.elementSpace(v)
	var bounds []affine.Cond
	for axis, x := range space.Dims {
		if along(axis) {
			bounds = append(bounds, within(affine.Of(x), poly.Span{Hi: v.Extents[axis]}))
		}
	}
	return space.Set(affine.And(bounds...))
}

func within(e affine.Expr, s poly.Span) affine.Cond {
	return affine.And(affine.Compare(s.Lo, token.LEQ, e), affine.Compare(e, token.LSS, s.Hi))
}

// reaches relates an item's instances to the elements that an access may touch.
func (p *planner) reaches(it *item, a *ir.Access) isl.Relation {
	r := it.space.Map("X", a.Exprs()...).From(it.domain.Sets())
	if !a.IsAffine() {
		r = r.To(p.inside(a.Var, func(axis int) bool { return a.Subscripts[axis].Expr == nil }).Sets())
	}
	return r
}

// touches is reaches for all the writes, or all the reads, of a variable. It reports whether there are any.
func (p *planner) touches(items []*item, v *ir.Var, writes bool) (r isl.Relation, some bool) {
	for _, it := range items {
		for _, a := range it.Accesses {
			switch {
			case a.Var != v || writes && !a.Write || !writes && !a.Read:
			case some:
				r = r.Union(p.reaches(it, a))
			default:
				r, some = p.reaches(it, a), true
			}
		}
	}
	return r, some
}

func (p *planner) edges(from, to *item) (edges []*edge) {
	var before *isl.Relation
	add := func(v *ir.Var, flow bool, first, second isl.Relation) {
		if before == nil {
			r := from.schedule.Before(to.schedule)
			before = &r
		}
		if pairs := first.Then(second.Reverse()).Intersect(*before); !pairs.IsEmpty() {
			edges = append(edges, &edge{from: from.Statement, to: to.Statement, variable: v, flow: flow, pairs: pairs.Coalesce()})
		}
	}
	for _, v := range variables([]*item{from}, false) {
		if !slices.Contains(variables([]*item{to}, false), v) || !slices.Contains(variables([]*item{from, to}, true), v) {
			continue
		}
		earlier, writes := p.touches([]*item{from}, v, true)
		if later, reads := p.touches([]*item{to}, v, false); writes && reads {
			add(v, true, earlier, later)
		}
		if read, reads := p.touches([]*item{from}, v, false); reads && writes {
			earlier = earlier.Union(read)
		} else if reads {
			earlier = read
		}
		if later, overwrites := p.touches([]*item{to}, v, true); overwrites {
			add(v, false, earlier, later)
		}
	}
	return edges
}

func (g *group) find(s *ir.Statement) int {
	return slices.IndexFunc(g.items, func(it *item) bool { return it.Statement == s })
}

// subset returns a group of some of the items.
func (g *group) subset(items []*item) *group {
	part := &group{nest: g.nest, given: g.given, outer: g.outer}
	part.items = slices.DeleteFunc(slices.Clone(g.items), func(it *item) bool { return !slices.Contains(items, it) })
	part.edges = slices.DeleteFunc(slices.Clone(g.edges), func(e *edge) bool { return part.find(e.from) < 0 || part.find(e.to) < 0 })
	return part
}

// restrict returns a group of the instances at which a condition for each item holds.
func (g *group) restrict(given isl.Set, where func(i int) affine.Cond) *group {
	part := &group{nest: g.nest, given: given, outer: g.outer}
	for i, it := range g.items {
		narrow := &item{Statement: it.Statement, space: it.space, schedule: it.schedule, fixed: it.fixed}
		if narrow.domain = it.domain.Intersect(it.space.Set(where(i))).Given(given).Coalesce(); !narrow.domain.IsEmpty() {
			part.items = append(part.items, narrow)
		}
	}
	for _, e := range g.edges {
		if from, to := part.find(e.from), part.find(e.to); from >= 0 && to >= 0 {
			if pairs := e.pairs.From(part.items[from].domain.Sets()).To(part.items[to].domain.Sets()); !pairs.IsEmpty() {
				part.edges = append(part.edges, &edge{from: e.from, to: e.to, variable: e.variable, flow: e.flow, pairs: pairs})
			}
		}
	}
	return part
}

func (p *planner) instances(items []*item) isl.Sets {
	all := p.Sets("{}")
	for _, it := range items {
		all = all.Union(it.domain.Sets())
	}
	return all
}

// free returns the item's loops that no loop round its group stands for.
func (it *item) free() []*ir.Loop {
	return slices.DeleteFunc(slices.Clone(it.Loops), func(l *ir.Loop) bool {
		_, fixed := it.fixed[l.Iterator]
		return fixed
	})
}

// encloses reports whether the item has all the iterators of an expression.
func (it *item) encloses(e affine.Expr) bool {
	return !slices.ContainsFunc(e.Iterators(), func(s *affine.Symbol) bool { return !slices.Contains(it.space.Dims, s) })
}

// image returns the values that an expression takes.
func (p *planner) image(it *item, e affine.Expr) isl.Set {
	return p.Line(it.domain.Sets().Apply(it.space.Map("", &e)))
}

// images is image over a group, with an expression for each item.
func (p *planner) images(g *group, exprs []affine.Expr) isl.Set {
	all := p.image(g.items[0], exprs[0])
	for i, it := range g.items[1:] {
		all = all.Union(p.image(it, exprs[i+1]))
	}
	return all
}

// signs says which ways dependences run along some measure.
type signs struct{ down, up bool }

func (s signs) any() bool { return s.down || s.up }

// distances returns by how much a measure grows from the start of a dependence to its end.
func (p *planner) distances(g *group, e *edge, from, to affine.Expr) isl.Set {
	start, end := g.items[g.find(e.from)].space.Map("", &from), g.items[g.find(e.to)].space.Map("", &to)
	return p.Line(start.Reverse().Then(e.pairs).Then(end).Deltas())
}

func (p *planner) signs(g *group, e *edge, from, to affine.Expr) signs {
	key := from.Key() + " " + to.Key()
	s, known := e.signs[key]
	if !known {
		defer p.Release(p.Mark())
		d := p.distances(g, e, from, to)
		if s = (signs{!d.AtMost(0, -1).IsEmpty(), !d.AtLeast(0, 1).IsEmpty()}); e.signs == nil {
			e.signs = map[string]signs{}
		}
		e.signs[key] = s
	}
	return s
}

// along returns the signs of some edges for a measure of each item.
func (p *planner) along(g *group, edges []*edge, measure []affine.Expr) (all signs) {
	for _, e := range edges {
		s := p.signs(g, e, measure[g.find(e.from)], measure[g.find(e.to)])
		all = signs{all.down || s.down, all.up || s.up}
	}
	return all
}

func (g *group) edgesOf(v *ir.Var, flow bool) []*edge {
	return slices.DeleteFunc(slices.Clone(g.edges), func(e *edge) bool { return e.variable != v || e.flow != flow })
}

// components returns the items that depend on each other in cycles, in an order that keeps all dependences.
func (g *group) components() (components [][]*item) {
	n := len(g.items)
	next := make([][]int, n)
	for _, e := range g.edges {
		next[g.find(e.from)] = append(next[g.find(e.from)], g.find(e.to))
	}
	reach := make([][]bool, n)
	for start := range reach {
		reach[start] = make([]bool, n)
		for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
			if !reach[start][queue[0]] {
				reach[start][queue[0]], queue = true, append(queue, next[queue[0]]...)
			}
		}
	}
	done := make([]bool, n)
	ready := func(i int) bool {
		for j := range n {
			if !done[j] && reach[j][i] && !reach[i][j] {
				return false
			}
		}
		return !done[i]
	}
	for i := 0; i < n; i++ {
		if !ready(i) {
			continue
		}
		var items []*item
		for j, it := range g.items {
			if reach[i][j] && reach[j][i] {
				items, done[j] = append(items, it), true
			}
		}
		components, i = append(components, items), -1
	}
	return components
}
