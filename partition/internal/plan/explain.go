package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

func (p *planner) note(line ir.Line, format string, args ...any) {
	if n := (ir.Note{Line: line, Text: fmt.Sprintf(format, args...)}); !slices.Contains(p.Notes, n) {
		p.Notes = append(p.Notes, n)
	}
}

// Describe returns a layout as an HPF mapping.
func (f Layout) Describe(v *ir.Var) string {
	if f.Template == nil {
		return "REPLICATED"
	}
	format := strings.ToUpper(f.Template.Format())
	indices := make([]*affine.Expr, v.Axes)
	formats := slices.Repeat([]string{"*"}, v.Axes)
	for axis := range indices {
		indices[axis] = affine.Of(&affine.Symbol{ID: axis, Name: string(rune('i' + axis))}).Pointer()
	}
	slab, _ := f.Slab(indices)
	at := slab.Scale(f.Stride).Shift(f.Offset)
	if f.Skewed {
		return fmt.Sprintf("%s by %v", format, at)
	}
	formats[f.Axis()] = format
	text := "(" + strings.Join(formats, ",") + ")"
	if !at.Equal(slab) {
		text += fmt.Sprintf(" with %v at position %v", slab, at)
	}
	return text
}

// Mapping returns the layout in which an array is first used, with its storage order, or "" if no nest uses it.
func (plan *Plan) Mapping(v *ir.Var) string {
	i := slices.IndexFunc(plan.Layouts, func(p ArrayLayout) bool { return p.Array == v })
	if i < 0 {
		return ""
	}
	f := plan.Layouts[i].Layout
	switch {
	case v.Axes == 1 || f.Skewed:
		return f.Describe(v)
	case f.Axis() == v.Axes-1:
		return f.Describe(v) + " COLUMN_MAJOR"
	}
	return f.Describe(v) + " ROW_MAJOR"
}

// Describe returns a box with the name of its array.
func (b Box) Describe(v *ir.Var) string {
	text := v.Name
	for _, span := range b {
		switch {
		case span == nil:
			text += "[:]"
		case span.Lo.Shift(1).Equal(span.Hi):
			text += fmt.Sprintf("[%v]", span.Lo)
		default:
			text += fmt.Sprintf("[%v:%v]", span.Lo, span.Hi)
		}
	}
	return text
}

func listed(vars []*ir.Var) string {
	return human.Join(vars, func(v *ir.Var) string { return v.Name }, ", ")
}

// explain adds a step's lines to the report.
func (p *planner) explain(step Step) {
	switch step := step.(type) {
	case *Phase:
		p.explainPhase(step)
	case *Loop:
		p.explainLoop(step)
		p.explainFission(step.Body)
	case *Control:
		switch n := step.Node.(type) {
		case *ir.Nest:
			p.explainFission(step.Body)
			for _, s := range n.Statements {
				if s.Obstacle != "" {
					p.note(s.Line, "this loop stays serial, as one statement: %s", s.Obstacle)
				}
			}
		case *ir.For:
			p.note(n.Line, "all ranks follow this loop: %s", n.Reason)
		case *ir.Serial:
			text := "runs on rank 0, in a SERIAL call: " + n.Reason
			if len(n.Arrays) > 0 {
				text += "; it needs all of " + listed(n.Arrays)
			}
			p.note(n.Line, "%s", text)
		}
	}
}

func groupOf(s Step) *group {
	if l, ok := s.(*Loop); ok {
		return l.group
	}
	return s.(*Phase).placement.group
}

// explainFission names the loops whose statements have gone to several steps.
func (p *planner) explainFission(steps []Step) {
	parts := map[*ir.Loop][]*group{}
	var loops []*ir.Loop
	for _, s := range steps {
		for _, st := range groupOf(s).statements {
			if free := st.freeLoops(); len(free) > 0 && !slices.Contains(parts[free[0]], groupOf(s)) {
				parts[free[0]], loops = append(parts[free[0]], groupOf(s)), append(loops, free[0])
			}
		}
	}
	for _, l := range loops {
		if len(parts[l]) > 1 {
			p.note(l.Line, "loop %s is split into %d", l.Iterator.Name, len(parts[l]))
		}
	}
}

func (p *planner) explainLoop(l *Loop) {
	g := l.group
	if l.schedule == nil {
		loop := g.commonLoop()
		p.note(loop.Line, "loop %s stays serial, and all ranks follow it: %s", loop.Iterator.Name, p.obstacle(g, loop))
		return
	}
	for i, st := range g.statements {
		free := st.freeLoops()
		k := slices.IndexFunc(free, func(loop *ir.Loop) bool { return loop.Iterator == l.schedule[i].Symbol() })
		switch {
		case k > 0:
			p.note(free[k].Line, "loop %s is interchanged outwards, and all ranks follow it", free[k].Iterator.Name)
			p.note(free[0].Line, "loop %s is not parallel as written: %s", free[0].Iterator.Name, p.obstacle(g, free[0]))
		case k < 0 || free[k].Iterator.Name != l.Iterator.Name:
			p.note(st.Line, "this statement is sunk into loop %s, where that is %v", l.Iterator.Name, l.schedule[i])
		}
	}
}

// obstacle says why a loop's iterations are not divided among the ranks.
func (p *planner) obstacle(g *group, loop *ir.Loop) string {
	for _, kind := range []dependenceKind{flowDependence, storageDependence} {
		for _, e := range g.dependences {
			if e.kind != kind || !slices.Contains(e.from.Loops, loop) || !slices.Contains(e.to.Loops, loop) {
				continue
			}
			if flows := p.dataflowOf(g, e.variable); kind == flowDependence {
				e = &dependence{from: e.from, to: e.to, variable: e.variable, kind: flowDependence, pairs: e.pairs.Intersect(flows.flow)}
			} else if flows.privatizable && e.variable.Kind == ir.Scalar && !p.isLiveOut(g, e.variable) {
				continue
			}
			if text := p.carried(g, e, loop); text != "" {
				return text
			}
		}
	}
	return "it carries no dependence, but no layout was found that pays for dividing it"
}

// carried describes a dependence if a loop carries it, and otherwise returns "".
func (p *planner) carried(g *group, e *dependence, loop *ir.Loop) string {
	defer p.Release(p.Mark())
	from, to := g.statements[g.find(e.from)], g.statements[g.find(e.to)]
	outer := lists.Map(from.Loops[:slices.Index(from.Loops, loop)], func(l *ir.Loop) *affine.Expr { return affine.Of(l.Iterator).Pointer() })
	level := e.pairs.Intersect(from.space.Map("", outer...).Then(to.space.Map("", outer...).Reverse()))
	for _, a := range from.Accesses {
		for _, b := range to.Accesses {
			kind := e.kind.between(a, b)
			if a.Var != e.variable || b.Var != e.variable || kind == "" {
				continue
			}
			pair := &dependence{from: e.from, to: e.to, pairs: level.Intersect(p.accessRelation(from, a).Then(p.accessRelation(to, b).Reverse()))}
			if !p.directionsOf(g, pair, affine.Of(loop.Iterator), affine.Of(loop.Iterator)).any() {
				continue
			}
			verb := "carries"
			if !a.IsAffine() || !b.IsAffine() {
				verb = "may carry"
			}
			text := fmt.Sprintf("it %s %s dependence from %v (line %d) to %v (line %d)", verb, kind, a, from.Line.Number, b, to.Line.Number)
			if r := g.reduction(e.variable); r != nil && r.OrderSensitive && !p.Options.Reassociate {
				text += "; that is a " + r.Name + ", which --reassociate would let the ranks share"
			}
			return text
		}
	}
	return ""
}

// between names the dependence of this kind from one access to a later one, or returns "" if there can be none.
func (k dependenceKind) between(a, b *ir.Access) string {
	switch {
	case k == flowDependence && a.Write && b.Read && !b.KeepsOld:
		return "a flow"
	case k == flowDependence || !b.Write:
		return ""
	case a.Write:
		return "an output"
	}
	return "an anti"
}

func (p *planner) explainPhase(ph *Phase) {
	pl := ph.placement
	heaviest := p.byWork(pl.group)[0]
	at := pl.positions[heaviest]
	switch {
	case ph.Template == nil:
		ph.Summary = "every rank runs all of this"
		for _, st := range pl.statements {
			for _, loop := range st.freeLoops() {
				p.note(loop.Line, "loop %s stays serial, on every rank: %s", loop.Iterator.Name, p.obstacle(pl.group, loop))
			}
		}
	case !varies(at):
		ph.Summary = fmt.Sprintf("the owner of position %v runs this", at)
		p.note(ph.Line, "%s", ph.Summary)
	default:
		p.explainDivided(ph, heaviest)
	}
	for _, u := range ph.Uses {
		p.explainUse(ph, u)
	}
	if ph.Template == nil {
		return
	}
	if len(pl.private) > 0 {
		p.note(ph.Line, "private to an iteration: %s", listed(pl.private))
	}
	for _, last := range ph.LastValues {
		p.note(ph.Line, "the last value of %s is broadcast from position %v", last.Var.Name, last.Position)
	}
	for _, r := range pl.reduced {
		text := fmt.Sprintf("%s is a reduction (%s)", r.Var.Name, r.Name)
		if r.OrderSensitive {
			text += ", so its last bits depend on the ranks"
		}
		p.note(ph.Line, "%s", text)
	}
}

func (p *planner) explainDivided(ph *Phase, heaviest int) {
	pl := ph.placement
	st, at := pl.statements[heaviest], pl.positions[heaviest]
	what := fmt.Sprintf("%v", at)
	if iterators := at.Iterators(); len(iterators) == 1 {
		loop := st.Loops[slices.Index(st.space.Dims, iterators[0])]
		what, ph.Line = "loop "+loop.Iterator.Name, loop.Line
		if ph.order == positionsOutermost && st.freeLoops()[0] != loop {
			p.note(loop.Line, "%s is interchanged outwards", what)
		}
	} else {
		p.note(ph.Line, "the loops are transformed by %s, so that %v is outermost", transformation(st, at), at)
	}
	how := "in blocks"
	if ph.Template.Cyclic {
		how = "cyclically"
	}
	ph.Summary = fmt.Sprintf("%s%s is divided among the ranks %s", what, ph.Summary, how)
	if ph.Pipeline != nil {
		ph.Summary += fmt.Sprintf(", as a pipeline with tiles along %v", ph.Pipeline.steps[heaviest])
	}
	p.note(ph.Line, "%s", ph.Summary)
	if ph.Pipeline == nil {
		return
	}
	for _, f := range ph.Pipeline.Flows {
		reach := "all ranks further on"
		if f.Reach > 0 {
			reach = "the ranks within " + human.Count(f.Reach, "position", "positions")
		}
		p.note(ph.Line, "after each tile, new values of %s go to %s", f.Use.Array.Name, reach)
	}
}

// transformation returns a unimodular matrix for a statement's free loops whose first row gives a position.
func transformation(st *statement, at affine.Expr) string {
	free := st.freeLoops()
	first, divisor := make([]int, len(free)), 0
	for i, l := range free {
		first[i] = at.Coefficient(l.Iterator).Constant
		divisor = index.GCD(divisor, first[i])
	}
	for i := range first {
		first[i] /= max(1, divisor)
	}
	return "T = " + strings.ReplaceAll(fmt.Sprint(completeUnimodular(first)), " ", ",")
}

// completeUnimodular returns a matrix of determinant 1 or -1 that starts with a row without common factors. Euclid's
// algorithm takes the row to a unit vector by column operations, and the matrix undoes them.
func completeUnimodular(row []int) [][]int {
	rest, matrix := slices.Clone(row), make([][]int, len(row))
	for i := range matrix {
		matrix[i] = make([]int, len(row))
		matrix[i][i] = 1
	}
	last := len(row) - 1
	for i := last - 1; i >= 0; i-- {
		for rest[i] != 0 {
			if rest[last] == 0 || rest[last]*rest[last] > rest[i]*rest[i] {
				rest[i], rest[last], matrix[i], matrix[last] = rest[last], rest[i], matrix[last], matrix[i]
				continue
			}
			q := rest[i] / rest[last]
			rest[i] -= q * rest[last]
			for k := range row {
				matrix[last][k] += q * matrix[i][k]
			}
		}
	}
	return append([][]int{row}, matrix[:last]...)
}

func (p *planner) explainUse(ph *Phase, u *Use) {
	name := u.Array.Name
	switch u.moved {
	case Redistribute:
		p.note(ph.Line, "%s is redistributed to %s", name, u.Layout.Describe(u.Array))
	case Broadcast:
		p.note(ph.Line, "all of %s is broadcast", name)
	}
	if u.Shadow != nil && u.fetched != None {
		text := fmt.Sprintf("shadow of %s: %d below and %d above", u.Shadow.Describe(u.Array), u.Below, u.Above)
		if u.Period != nil {
			text += fmt.Sprintf(", wrapped round %v", *u.Period)
		} else if ph.Overlapped && !ph.Swept {
			text += ", overlapped with the interior"
		}
		p.note(ph.Line, "%s", text)
	}
	for _, b := range u.Broadcast {
		if u.fetched == Broadcast {
			p.note(ph.Line, "%s is broadcast", b.Describe(u.Array))
		}
	}
}
