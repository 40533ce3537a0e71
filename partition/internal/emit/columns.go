package emit

import (
	"maps"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

// mayCopyColumns reports whether a use is of a matrix that is whole on every rank, and that its phase leaves alone.
func mayCopyColumns(ph *plan.Phase, u *plan.Use) bool {
	return u.Array.Axes == 2 && u.Layout.Template == nil && !ph.Swept && ph.Pipeline == nil &&
		!slices.ContainsFunc(ph.Uses, func(other *plan.Use) bool { return other.Array == u.Array && other.Write })
}

// copyColumns has an innermost loop read from copies of the columns that it goes down, if other iterations of
// the nest go down them too. It returns what to call after the loop.
func (e *emitter) copyColumns(ph *plan.Phase, l *isl.For, first, end affine.Expr, step int) (finish func()) {
	outer, names := e.tables, map[string]string{}
	e.tables = maps.Clone(outer)
	for _, n := range l.Body {
		c, ok := n.(*isl.Call)
		if !ok || step != 1 || hasLoop(l.Body) {
			continue
		}
		e.bindIterators(ph, c)
		s := ph.Statements[c.Name]
		for _, a := range s.Code.Accesses() {
			t := e.tables[a]
			if t == nil || t.columns == "" || a.Conditional || !a.IsAffine() || !ph.Repeats(s, a) {
				continue
			}
			at := e.stored(a)
			offset := at[0].Expr.Minus(affine.Of(l.Iterator))
			if offset.Has(l.Iterator) || at[1].Expr.Has(l.Iterator) {
				continue
			}
			call := t.columns + ".At(" + list([]affine.Expr{*at[1].Expr, first.Plus(offset), end.Plus(offset)}, e.expr) + ")"
			if len(names) == 0 {
				e.line("{")
			}
			if names[call] == "" {
				names[call] = e.fresh(t.name + "Column")
				e.line("%s := %s", names[call], call)
			}
			t.hasColumns, e.tables[a] = true, &table{Use: t.Use, name: names[call], isColumn: true}
		}
		e.values = nil
	}
	return func() {
		if e.tables = outer; len(names) > 0 {
			e.line("}")
		}
	}
}

// withColumns writes a phase's code, after the copies of columns that it turns out to use.
func (e *emitter) withColumns(tables []*table, write func()) {
	code := e.captured(write)
	for _, t := range tables {
		if t.hasColumns {
			e.line("%s := %s.ColumnsOf(%s)", t.columns, e.spmd, t.name)
		}
	}
	e.out.WriteString(code)
}
