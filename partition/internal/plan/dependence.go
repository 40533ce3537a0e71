package plan

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"sync"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/partition/internal/poly"
)

// A statement is some instances of a statement of the program.
type statement struct {
	*ir.Statement
	space    poly.Space
	schedule isl.Relation   // the source's order
	domain   isl.Set        // the instances
	fixed    affine.Binding // iterators that sequential loops round the group have replaced
	work     float64        // in seconds, on one rank; 0 until it is asked for
}

// A dependence relates the instances of one statement to the later ones of another that access the same element of a variable.
type dependence struct {
	from, to   *ir.Statement
	variable   *ir.Var
	kind       dependenceKind
	pairs      isl.Relation
	directions map[string]directions
}

type dependenceKind int

const (
	flowDependence    dependenceKind = iota // from a write to a read
	storageDependence                       // to a write: an anti or an output dependence
)

// A group is statements that run in the source's order, for one iteration of the loops that all ranks follow.
type group struct {
	nest        *group // the whole nest
	statements  []*statement
	dependences []*dependence
	context     isl.Set
	inLoop      bool // a sequential loop of the nest surrounds it
	dataflow    map[*ir.Var]*dataflow
	phases      *[]*Phase // nil until they are asked for
}

// model returns a nest as integer sets.
func (p *planner) model(n *ir.Nest) *group {
	if m := p.models[n]; m != nil {
		return m
	}
	p.line = n.Line
	m := &group{context: p.Holds(affine.And())}
	m.nest, p.models[n] = m, m
	depth := 0
	for _, s := range n.Statements {
		depth = max(depth, len(s.Loops))
	}
	for i, s := range n.Statements {
		st := &statement{Statement: s, space: p.Space("S"+strconv.Itoa(i), s.Iterators())}
		if st.domain = st.space.Set(s.Domain()); !st.domain.IsEmpty() {
			st.schedule = st.space.Map("", sourceSchedule(s, depth)...)
			m.statements = append(m.statements, st)
		}
	}
	for _, from := range m.statements {
		for _, to := range m.statements {
			m.dependences = append(m.dependences, p.dependencesBetween(from, to)...)
		}
	}
	return m
}

// sourceSchedule returns a statement's schedule in 2d+1 form: its position in each body, and each iterator between them.
func sourceSchedule(s *ir.Statement, depth int) []*affine.Expr {
	times := slices.Repeat([]*affine.Expr{{}}, 2*depth+1)
	for level, position := range s.Order {
		times[2*level] = affine.Int(position).Pointer()
	}
	for level, l := range s.Loops {
		times[2*level+1] = affine.Of(l.Iterator).Scale(cmp.Compare(l.Step, 0)).Pointer() // negated if the loop counts down
	}
	return times
}

// accessesOf yields each access of some statements, with its statement.
func accessesOf(statements []*statement) iter.Seq2[*statement, *ir.Access] {
	return func(yield func(*statement, *ir.Access) bool) {
		for _, st := range statements {
			if slices.ContainsFunc(st.Accesses, func(a *ir.Access) bool { return !yield(st, a) }) {
				return
			}
		}
	}
}

func isRead(a *ir.Access) bool  { return a.Read }
func isWrite(a *ir.Access) bool { return a.Write }

func variables(statements []*statement) []*ir.Var {
	return variablesWhere(statements, func(*ir.Access) bool { return true })
}
func writtenVariables(statements []*statement) []*ir.Var { return variablesWhere(statements, isWrite) }

// variablesWhere returns the variables of the accesses that pass a test, each once.
func variablesWhere(statements []*statement, keep func(*ir.Access) bool) (vars []*ir.Var) {
	for _, a := range accessesOf(statements) {
		if keep(a) && !slices.Contains(vars, a.Var) {
			vars = append(vars, a.Var)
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

// inBounds returns the elements that lie within an array along some axes.
func (p *planner) inBounds(v *ir.Var, along func(axis int) bool) isl.Set {
	space := p.elementSpace(v)
	var bounds []affine.Cond
	for axis, x := range space.Dims {
		if along(axis) {
			bounds = append(bounds, within(affine.Of(x), poly.Span{Hi: v.Extents[axis]}))
		}
	}
	return space.Set(affine.And(bounds...))
}

func within(e affine.Expr, s poly.Span) affine.Cond { return affine.Between(e, s.Lo, s.Hi) }

// accessRelation relates a statement's instances to the elements that an access may touch.
func (p *planner) accessRelation(st *statement, a *ir.Access) isl.Relation {
	r := st.space.Map("X", a.Exprs()...).From(st.domain.Sets())
	if !a.IsAffine() {
		r = r.To(p.inBounds(a.Var, func(axis int) bool { return a.Subscripts[axis].Expr == nil }).Sets())
	}
	return r
}

// accessRelations is the union of the relations of those accesses to a variable that pass a test. It reports whether there are any.
func (p *planner) accessRelations(statements []*statement, v *ir.Var, keep func(*ir.Access) bool) (r isl.Relation, some bool) {
	r = p.Relation("{}")
	for st, a := range accessesOf(statements) {
		if a.Var == v && keep(a) {
			r, some = r.Union(p.accessRelation(st, a)), true
		}
	}
	return r, some
}

func (p *planner) dependencesBetween(from, to *statement) (dependences []*dependence) {
	before := sync.OnceValue(func() isl.Relation { return from.schedule.Before(to.schedule) })
	add := func(v *ir.Var, kind dependenceKind, first, second isl.Relation) {
		if pairs := first.Then(second.Reverse()).Intersect(before()); !pairs.IsEmpty() {
			dependences = append(dependences, &dependence{from: from.Statement, to: to.Statement, variable: v, kind: kind, pairs: pairs.Coalesce()})
		}
	}
	for _, v := range variables([]*statement{from}) {
		if !slices.Contains(variables([]*statement{to}), v) || !slices.Contains(writtenVariables([]*statement{from, to}), v) {
			continue
		}
		earlier, writes := p.accessRelations([]*statement{from}, v, isWrite)
		if later, reads := p.accessRelations([]*statement{to}, v, isRead); writes && reads {
			add(v, flowDependence, earlier, later)
		}
		earlier, _ = p.accessRelations([]*statement{from}, v, func(a *ir.Access) bool { return a.Read || a.Write })
		if later, overwrites := p.accessRelations([]*statement{to}, v, isWrite); overwrites {
			add(v, storageDependence, earlier, later)
		}
	}
	return dependences
}

func (g *group) find(s *ir.Statement) int {
	return slices.IndexFunc(g.statements, func(st *statement) bool { return st.Statement == s })
}

// subset returns a group of some of the statements.
func (g *group) subset(statements []*statement) *group {
	part := &group{nest: g.nest, context: g.context, inLoop: g.inLoop}
	part.statements = lists.Filter(g.statements, func(st *statement) bool { return slices.Contains(statements, st) })
	part.dependences = lists.Filter(g.dependences, func(e *dependence) bool { return part.find(e.from) >= 0 && part.find(e.to) >= 0 })
	return part
}

// restrict returns a group of the instances at which a condition for each statement holds.
func (g *group) restrict(context isl.Set, where func(i int) affine.Cond) *group {
	part := &group{nest: g.nest, context: context, inLoop: g.inLoop}
	for i, st := range g.statements {
		narrow := &statement{Statement: st.Statement, space: st.space, schedule: st.schedule, fixed: st.fixed}
		if narrow.domain = st.domain.Intersect(st.space.Set(where(i))).Given(context).Coalesce(); !narrow.domain.IsEmpty() {
			part.statements = append(part.statements, narrow)
		}
	}
	for _, e := range g.dependences {
		if from, to := part.find(e.from), part.find(e.to); from >= 0 && to >= 0 {
			if pairs := e.pairs.From(part.statements[from].domain.Sets()).To(part.statements[to].domain.Sets()); !pairs.IsEmpty() {
				part.dependences = append(part.dependences, &dependence{from: e.from, to: e.to, variable: e.variable, kind: e.kind, pairs: pairs})
			}
		}
	}
	return part
}

func (p *planner) instances(statements []*statement) isl.Sets {
	all := p.Sets("{}")
	for _, st := range statements {
		all = all.Union(st.domain.Sets())
	}
	return all
}

// freeLoops returns the statement's loops that no sequential loop round its group has replaced.
func (st *statement) freeLoops() []*ir.Loop {
	return slices.DeleteFunc(slices.Clone(st.Loops), func(l *ir.Loop) bool {
		_, fixed := st.fixed[l.Iterator]
		return fixed
	})
}

// encloses reports whether the statement lies within the loops of all iterators in an expression.
func (st *statement) encloses(e affine.Expr) bool {
	return lists.All(e.Iterators(), func(s *affine.Symbol) bool { return slices.Contains(st.space.Dims, s) })
}

// image returns the values that an expression takes.
func (p *planner) image(st *statement, e affine.Expr) isl.Set {
	return p.OneDimensional(st.domain.Sets().Apply(st.space.Map("", &e)))
}

// images is image over a group, with an expression for each statement.
func (p *planner) images(g *group, exprs []affine.Expr) isl.Set {
	all := p.image(g.statements[0], exprs[0])
	for i, st := range g.statements[1:] {
		all = all.Union(p.image(st, exprs[i+1]))
	}
	return all
}

// directions says which signs the distances of some dependences have, along one dimension of a schedule or placement.
type directions struct{ backward, forward bool }

func (s directions) any() bool { return s.backward || s.forward }

// distances returns the distances of a dependence, given a coordinate for its source and its sink.
func (p *planner) distances(g *group, e *dependence, from, to affine.Expr) isl.Set {
	start, end := g.statements[g.find(e.from)].space.Map("", &from), g.statements[g.find(e.to)].space.Map("", &to)
	return p.OneDimensional(start.Reverse().Then(e.pairs).Then(end).Deltas())
}

func (p *planner) directionsOf(g *group, e *dependence, from, to affine.Expr) directions {
	key := from.Key() + " " + to.Key()
	s, known := e.directions[key]
	if !known {
		defer p.Release(p.Mark())
		d := p.distances(g, e, from, to)
		s = directions{backward: !d.AtMost(0, -1).IsEmpty(), forward: !d.AtLeast(0, 1).IsEmpty()}
		if e.directions == nil {
			e.directions = map[string]directions{}
		}
		e.directions[key] = s
	}
	return s
}

// directionsAlong returns the directions of some dependences, given a coordinate for each statement.
func (p *planner) directionsAlong(g *group, dependences []*dependence, coordinates []affine.Expr) (all directions) {
	for _, e := range dependences {
		s := p.directionsOf(g, e, coordinates[g.find(e.from)], coordinates[g.find(e.to)])
		all = directions{all.backward || s.backward, all.forward || s.forward}
	}
	return all
}

func (g *group) dependencesOn(v *ir.Var, kind dependenceKind) []*dependence {
	return lists.Filter(g.dependences, func(e *dependence) bool { return e.variable == v && e.kind == kind })
}

// stronglyConnected returns the strongly connected components of the dependence graph, in topological order.
func (g *group) stronglyConnected() (components [][]*statement) {
	n := len(g.statements)
	next := make([][]int, n)
	for _, e := range g.dependences {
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
		var statements []*statement
		for j, st := range g.statements {
			if reach[i][j] && reach[j][i] {
				statements, done[j] = append(statements, st), true
			}
		}
		components = append(components, statements)
		i = -1 // an earlier statement may have become ready
	}
	return components
}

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
	for _, n := range ir.Each[ir.Node](p.Body) {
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
		i := slices.IndexFunc(st.Reductions, func(r *ir.Reduction) bool { return r.Var == v })
		if i < 0 || found != nil && found.Name != st.Reductions[i].Name {
			return nil
		}
		found = st.Reductions[i]
	}
	return found
}
