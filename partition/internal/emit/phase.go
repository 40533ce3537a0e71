package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/partition/internal/plan"
	"github.com/trine-hpc/trine/partition/internal/poly"
)

func (e *emitter) phase(ph *plan.Phase) {
	defer e.scoped()()
	e.paragraph()
	e.comment("Line %d: %s.", ph.Line.Number, ph.Summary)
	if !ph.InRange.IsTrue() {
		e.line("%s.Require(%s, %q)", e.rank, e.cond(ph.InRange), ph.Line.String()+": an index is out of range")
	}
	if ph.Guard.IsTrue() {
		e.line("{")
	} else {
		e.line("if %s {", e.cond(ph.Guard))
	}
	var sweep string
	if ph.Swept {
		sweep = e.fresh("sweep")
		e.line("%s := %s.Sweep(%s, %s, %s)", sweep, e.rank, e.templates[ph.Template], e.expr(ph.Positions.Lo), e.expr(ph.Positions.Hi))
	}
	tables := e.fetch(ph, sweep)
	for _, r := range ph.Reductions {
		if r.Identity != "" {
			e.line("%s = %s.Partial(%s, %[1]s, %[4]s)", e.name(r.Var), e.spmd, e.rank, r.Identity)
		}
	}
	e.withColumns(tables, func() {
		switch {
		case ph.Template == nil:
			e.nodes(ph, ph.Code)
		case ph.Swept:
			e.sweep(ph, sweep)
		default:
			e.parts(ph)
		}
	})
	e.combineResults(ph)
	e.line("}")
}

// fetch asks for the phase's arrays, and records the table of each access.
func (e *emitter) fetch(ph *plan.Phase, sweep string) []*table {
	tables, named := map[*plan.Use]*table{}, map[*ir.Var]bool{}
	for _, u := range ph.Uses {
		t := &table{Use: u, name: e.name(u.Array)}
		switch {
		case u.Layout.Skewed:
			t.name = e.fresh(t.name + "Skewed")
		case u.Layout.Axis() > 0:
			t.name = e.fresh(t.name + "T")
		case named[u.Array]:
			t.name = e.fresh(t.name)
		default:
			named[u.Array] = true
		}
		args := []string{e.places[u.Layout]}
		halo := fmt.Sprintf("%s.Halo(%d, %d, %s)", e.spmd, u.Below, u.Above, e.box(u.Shadow))
		if u.Beside != (plan.Reach{}) {
			args = append(args, fmt.Sprintf("%s.Beside(%d, %d)", halo, u.Beside.Left, u.Beside.Right))
		} else if u.Shadow != nil {
			args = append(args, halo)
		}
		if u.Period != nil {
			args = append(args, fmt.Sprintf("%s.Wrapped(%d, %d, %s, %s, %s)", e.spmd, u.Below, u.Above, e.expr(*u.Period), e.span(&ph.Positions), e.box(u.Shadow)))
		}
		for _, b := range u.Broadcast {
			args = append(args, fmt.Sprintf("%s.Shared(%s)", e.spmd, e.box(b)))
		}
		call := fmt.Sprintf("%s(%s)", accessMethod(u.Write), strings.Join(args, ", "))
		if u.Reduced {
			call = "Partial()"
		} else if ph.Swept && u.Layout.Template != nil {
			call = fmt.Sprintf("Swept(%s, %s, %s, %s)", sweep, args[0], e.reach(u), e.intent(u.Write))
		}
		e.line("%s := %s.%s", t.name, e.handles[u.Array], call)
		if slices.Min(u.Layout.Direction[:]) < 0 {
			t.origin = &affine.Symbol{ID: -1 - len(tables)}
			e.symbols[t.origin] = e.fresh(e.name(u.Array) + "Origin")
			e.line("%s := %s.Origin(%s)", e.symbols[t.origin], e.handles[u.Array], e.places[u.Layout])
		}
		if tables[u] = t; mayCopyColumns(ph, u) {
			t.columns = e.fresh(t.name + "Columns")
		}
	}
	e.tables = map[*ir.Access]*table{}
	for a, u := range ph.UseOf {
		e.tables[a] = tables[u]
	}
	return lists.Map(ph.Uses, func(u *plan.Use) *table { return tables[u] })
}

// accessMethod returns the method of spmd.Array that gives its slices.
func accessMethod(writes bool) string {
	if writes {
		return "Write"
	}
	return "Read"
}

func (e *emitter) span(s *poly.Span) string {
	switch {
	case s == nil:
		return e.spmd + ".All"
	case s.Lo.Shift(1).Equal(s.Hi):
		return fmt.Sprintf("%s.At(%s)", e.spmd, e.expr(s.Lo))
	}
	return fmt.Sprintf("%s.Span(%s, %s)", e.spmd, e.expr(s.Lo), e.expr(s.Hi))
}

func (e *emitter) box(b plan.Box) string { return e.spmd + ".Box{" + list(b, e.span) + "}" }

// parts writes the loop over this rank's positions.
func (e *emitter) parts(ph *plan.Phase) {
	p, template := e.fresh("part"), e.templates[ph.Template]
	bounds := []*affine.Symbol{e.Lo, e.Hi, e.From, e.To}
	if pipeline := ph.Pipeline; pipeline != nil {
		e.line("%s := %s.Pipeline(%s, %s, %d, %s)", p, e.rank, template, e.span(&ph.Positions), pipeline.Direction, e.span(&pipeline.Steps))
		for _, s := range bounds {
			e.symbols[s] = e.fresh(s.Name)
		}
		for _, f := range pipeline.Flows {
			reach := e.spmd + ".Unbounded"
			if f.Reach > 0 {
				reach = fmt.Sprint(f.Reach)
			}
			e.line("%s.Carry(%s, %s, %s, func(%s int) %s.Box {\nreturn %s\n})", e.handles[f.Use.Array], p, e.places[f.Use.Layout], reach,
				list(bounds, e.symbol), e.spmd, e.box(f.Written))
		}
		e.line("for %s.Next() {", p)
	} else {
		method := "Parts"
		if ph.Overlapped {
			method = "Overlapped"
		}
		e.line("for %s := %s.%s(%s, %s, %s); %[1]s.Next(); {", p, e.rank, method, template, e.expr(ph.Positions.Lo), e.expr(ph.Positions.Hi))
	}
	for i, field := range []string{"Lo", "Hi", "From", "To"} {
		e.symbols[bounds[i]] = p + "." + field
	}
	e.nodes(ph, ph.Code)
	e.line("}")
}

// combineResults gives all ranks the results of reductions, and the last values of private variables.
func (e *emitter) combineResults(ph *plan.Phase) {
	for _, r := range ph.Reductions {
		e.line("%s = %s.Combine(%s, %[1]s, func(x, y %[4]s) %[4]s {\n%s\n})", e.name(r.Var), e.spmd, e.rank, r.Var.Type, e.code(r.Combine))
	}
	for _, u := range ph.Uses {
		if u.Reduced {
			e.line("%s.Sum()", e.handles[u.Array])
		}
	}
	for _, last := range ph.LastValues {
		where := e.templates[ph.Template] + ", " + e.expr(last.Position)
		if last.Var.Kind == ir.Array {
			e.line("%s.Last(%s)", e.handles[last.Var], where)
		} else {
			e.line("%s = %s.Last(%s, %s, %[1]s)", e.name(last.Var), e.spmd, e.rank, where)
		}
	}
}
