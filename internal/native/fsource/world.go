package fsource

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// This file finds the routines that need all of the job's ranks, in a graph of what calls or uses what.

const (
	commWorld = "MPI_COMM_WORLD"
	commSelf  = "MPI_COMM_SELF"
)

var (
	// Communicating matches the symbols of routines that involve other ranks.
	Communicating = regexp.MustCompile(`(?i)^(c?blacs_(grid|barrier)|p?mpi_(` +
		`i?[bsr]?send|i?m?recv|i?m?probe|i?barrier|i?bcast|i?(ex)?scan|i?neighbor_|i?(all)?(gather|toall)|i?scatter|i?allreduce|` +
		`i?reduce(_scatter|_*$|_f08)|comm_(i?dup|split|create(_group)?(_*$|_f08))|(cart|graph|dist_graph)_create|win_(create|allocate)|file_open))`)
	startsFromWorld = regexp.MustCompile(`^(C?blacs_(pinfo|setup|get)|sl_init)_?$`)
)

// A vertex is a procedure, or a constant or variable that has an initial value.
type vertex struct {
	name    string
	defined bool // by the sources
	isData  bool
	edges   []edge
}

// An edge is a call or a use. It needs a place only if it leads out of the sources.
type edge struct {
	to    *vertex
	place string
}

// A vertexKey has a name that is known in all sources, such as the linker's, or else a unit or a symbol.
type vertexKey struct {
	name   string
	unit   *Unit
	symbol *Symbol
}

type graph struct {
	vertices []*vertex // in the same order in every build
	byKey    map[vertexKey]*vertex
}

func (g *graph) vertex(key vertexKey, name string) *vertex {
	if g.byKey[key] == nil {
		g.byKey[key] = &vertex{name: name}
		g.vertices = append(g.vertices, g.byKey[key])
	}
	return g.byKey[key]
}

func (g *graph) global(name string) *vertex { return g.vertex(vertexKey{name: name}, name) }

func (v *vertex) link(to *vertex, place string) { v.edges = append(v.edges, edge{to, place}) }

// addFortran takes the calls from the dump. The uses come from the text, since the dump has a constant's value in place of its name.
func (g *graph) addFortran(p *Program, units []*Unit) {
	for _, proc := range slices.Concat(p.Procedures, p.Mains) { // the ENTRYs of a unit share its vertex
		g.byKey[vertexKey{name: proc.linkName()}] = g.unit(proc.Unit)
	}
	for _, u := range allUnits(units) {
		v := g.unit(u)
		v.defined = true
		for _, s := range u.text {
			values, isDeclaration := initializers(s.Text)
			if !isDeclaration {
				g.addUses(p, v, u, s.Text, place(s.File, s.Line))
			}
			for _, init := range values {
				if symbol := u.Symbols[init.name]; symbol != nil {
					data := g.data(symbol)
					data.defined = true
					g.addUses(p, data, u, init.value, place(s.File, s.Line))
				}
			}
		}
		names, procedures := p.called(u)
		for _, callee := range procedures {
			v.link(g.unit(callee.Unit), "")
		}
		for _, name := range names {
			g.addCall(p, v, u, name)
		}
	}
}

func (g *graph) unit(u *Unit) *vertex { return g.vertex(vertexKey{unit: u}, u.ownName()) }

func (g *graph) data(s *Symbol) *vertex {
	key := vertexKey{symbol: s}
	if module := s.homeModule(); module != "" {
		key = vertexKey{name: module + "." + s.Name}
	}
	v := g.vertex(key, s.Name)
	v.isData = true
	return v
}

func (g *graph) addUses(p *Program, v *vertex, u *Unit, text, place string) {
	u.mentions(text, map[string]bool{}, func(name string) {
		s := u.Lookup(name)
		if s != nil {
			name = s.Name // before any renaming
		}
		switch {
		case s != nil && s.isDummy():
		case name == "mpi_comm_world" || name == "mpi_comm_self":
			v.link(g.global(strings.ToUpper(name)), place)
		case s == nil:
		case s.Value != "" && !s.IsProcedure(), s.Is("IMPLICIT-SAVE"), s.Is("EXPLICIT-SAVE"), s.Is("DATA"):
			v.link(g.data(s), place)
		case v.isData && s.IsProcedure(): // the target of a pointer
			g.addCall(p, v, u, name)
		}
	})
}

func (g *graph) addCall(p *Program, v *vertex, u *Unit, name string) {
	s := u.Lookup(name)
	switch callee := p.Callee(u, name); {
	case callee != nil:
		v.link(g.unit(callee.Unit), "")
	case s == nil && p.ByName[name] != nil:
		for _, candidate := range p.ByName[name] {
			v.link(g.unit(candidate.Unit), "")
		}
	case s == nil || !s.isDummy() && !s.Is("INTRINSIC-PROC") && !s.Is("STATEMENT-PROC"):
		symbol, at := name+"_", ""
		if s != nil && s.Label != "" {
			symbol = s.Label
		}
		if m := mpiRoutine.FindStringSubmatch(name); m != nil {
			name = "mpi_" + m[1] // as the source has it
		}
		if Communicating.MatchString(name) || startsFromWorld.MatchString(name) {
			at = u.placeOf(name)
		}
		v.link(g.vertex(vertexKey{name: symbol}, name), at)
	}
}

// called returns what u calls, passes on or points at: procedures among the sources where the call shows
// which, and otherwise names. Those include the finalisers of what it frees.
func (p *Program) called(u *Unit) (names []string, procedures []*Procedure) {
	var visit func(nodes []*Node)
	visit = func(nodes []*Node) {
		for i, n := range nodes {
			var callees []*Procedure
			s, isCall := u.Variable(n), i > 0 && nodes[i-1].Text == "CALL" && n.kind == atomNode
			if n.kind == callNode {
				callees = p.callees(u, n.Text, arguments(n.Children), n.isBinding)
			} else if isCall && i+1 < len(nodes) {
				callees = p.callees(u, n.Text, arguments(nodes[i+1].Children), false)
			} else if path := u.path(n); path != nil && nodes[0].Text == "DEALLOCATE" {
				callees = p.finalisersOf(path[len(path)-1])
			}
			if procedures = append(procedures, callees...); callees == nil && (n.kind == callNode || isCall || s != nil && s.IsProcedure()) {
				names = append(names, n.Text)
			}
			visit(n.Children)
			visit(n.parts)
		}
	}
	for _, line := range u.code {
		visit(parseNodes(line))
	}
	for _, s := range u.Symbols {
		if s.Is("STATEMENT-PROC") {
			visit(parseNodes(s.Value))
		} else if s.Is("VARIABLE") && !s.Is("POINTER") && (s.Intent() == "OUT" || !s.isDummy() && p.statics.canonical(s).static == "") {
			procedures = append(procedures, p.finalisersOf(s)...)
		}
	}
	slices.Sort(names)
	slices.SortFunc(procedures, func(a, b *Procedure) int {
		return cmp.Or(cmp.Compare(a.Symbol.Name, b.Symbol.Name), cmp.Compare(a.Module, b.Module), cmp.Compare(a.Unit.Position, b.Unit.Position))
	})
	return slices.Compact(names), slices.Compact(procedures)
}

// A route is the shortest way from a vertex to something that is sought.
type route struct {
	next, last *vertex // next is nil at the last
	steps      int
	ending     string // what the last does
}

// routes searches backwards from each edge out of the sources whose target is sought.
func (g *graph) routes(isSought func(name string) bool) map[*vertex]route {
	routes, users := map[*vertex]route{}, map[*vertex][]*vertex{}
	sought := map[*vertex]bool{}
	for _, v := range g.vertices {
		sought[v] = !v.defined && !v.isData && isSought(v.name)
	}
	var queue []*vertex
	for _, v := range g.vertices {
		for _, e := range v.edges {
			users[e.to] = append(users[e.to], v)
			if sought[e.to] && routes[v].last == nil {
				routes[v], queue = route{last: v, ending: phrase(e.to.name) + " at " + e.place}, append(queue, v)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		r := routes[queue[0]]
		r.next, r.steps = queue[0], r.steps+1
		for _, user := range users[queue[0]] {
			if routes[user].last == nil {
				routes[user], queue = r, append(queue, user)
			}
		}
	}
	return routes
}

// explain returns a clause such as "it calls sweep, which uses MPI_COMM_WORLD at relax.f:12", or "" if v has no route.
func explain(v *vertex, routes map[*vertex]route) string {
	const mostSteps = 4
	whole := routes[v]
	if whole.last == nil {
		return ""
	}
	var steps []string
	for next := whole.next; next != nil && len(steps) < mostSteps; next = routes[next].next {
		verb := "calls "
		if next.isData {
			verb = "uses "
		}
		steps = append(steps, verb+next.name)
	}
	if whole.steps > mostSteps {
		steps[mostSteps-1] = "leads to " + whole.last.name
	}
	return "it " + strings.Join(append(steps, whole.ending), ", which ")
}

// phrase says what it is to name something outside the sources.
func phrase(name string) string {
	switch {
	case name == commWorld || name == commSelf:
		return "uses " + name
	case startsFromWorld.MatchString(name):
		return "uses " + commWorld + " through " + name
	}
	return "calls " + name
}

// noteWorld fills in the routines' UsesWorld and Communicates.
func (g *graph) noteWorld(routines map[string]*Routine) {
	toWorld := g.routes(func(name string) bool { return name == commWorld || startsFromWorld.MatchString(name) })
	toSelf := g.routes(func(name string) bool { return name == commSelf })
	toCommunication := g.routes(Communicating.MatchString)
	for symbol, r := range routines {
		v := g.byKey[vertexKey{name: symbol}]
		r.UsesWorld = explain(v, toWorld)
		if toSelf[v].last == nil {
			r.Communicates = explain(v, toCommunication)
		}
	}
}
