package emit

import (
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

// A carry keeps in a variable the element that one iteration writes and the next reads, as in a sum or a recurrence.
// Waiting for it to come back from memory would take longer than the arithmetic. It is still stored, so other reads need no care.
type carry struct {
	write       *ir.Access
	reads       []*ir.Access
	before, now string // the variables; one, if it is always the same element
}

// A mention is an access at a call, with its subscripts there, or none if they may vary.
type mention struct {
	*ir.Access
	call       *isl.Call
	subscripts []affine.Expr
}

func (in *innerLoop) mentions(ph *plan.Phase, calls []*isl.Call) (all []mention) {
	for _, c := range calls {
		in.bindIterators(ph, c)
		code := ph.Statements[c.Name].Code
		simple := !strings.Contains(in.code(code), "\n")
		for _, a := range code.Accesses() {
			if a.Var.Kind != ir.Array {
				continue
			}
			m := mention{Access: a, call: c}
			if stored := in.stored(a); simple && !a.Conditional && lists.All(stored, func(s ir.Subscript) bool { return s.Expr != nil }) {
				m.subscripts = lists.Map(stored, func(s ir.Subscript) affine.Expr { return *s.Expr })
			}
			all = append(all, m)
		}
	}
	in.values = nil
	return all
}

// findCarries declares those of the arrays that the loop writes in one place.
func (in *innerLoop) findCarries(ph *plan.Phase, calls []*isl.Call, step int) {
	all := in.mentions(ph, calls)
	for _, w := range all {
		others := lists.Filter(all, func(m mention) bool { return m.Var == w.Var })
		if !w.Write || w.subscripts == nil || len(lists.Filter(others, func(m mention) bool { return m.Write })) > 1 {
			continue
		}
		last := lists.Map(w.subscripts, func(e affine.Expr) affine.Expr {
			return e.Substitute(affine.Binding{in.iterator: affine.Of(in.iterator).Shift(-step)})
		})
		reads := lists.Filter(others, func(m mention) bool {
			return m.Read && in.tables[m.Access] == in.tables[w.Access] && slices.EqualFunc(m.subscripts, last, affine.Expr.Equal)
		})
		steady := slices.EqualFunc(w.subscripts, last, func(x, y affine.Expr) bool { return x.Minus(y).IsConstant() })
		// A statement that comes twice has one set of accesses.
		twice := slices.ContainsFunc(reads, func(r mention) bool {
			return slices.ContainsFunc(calls, func(c *isl.Call) bool { return c != r.call && c.Name == r.call.Name })
		})
		if len(reads) == 0 || !steady || twice {
			continue
		}
		c := carry{write: w.Access, reads: lists.Map(reads, func(m mention) *ir.Access { return m.Access })}
		c.before = in.fresh(in.tables[w.Access].name + "Kept")
		in.preheader = append(in.preheader, c.before+" := "+in.atFirst(ph, reads[0]))
		if c.now = c.before; !slices.EqualFunc(w.subscripts, last, affine.Expr.Equal) {
			c.now = in.fresh(in.tables[w.Access].name + "New")
			in.preheader = append(in.preheader, "var "+c.now+" "+w.Var.Element)
		}
		in.carries = append(in.carries, c)
	}
}

// atFirst returns an element as the first iteration names it.
func (in *innerLoop) atFirst(ph *plan.Phase, m mention) string {
	defer func() { in.values = nil }()
	in.bindIterators(ph, m.call)
	for s, value := range in.values {
		in.values[s] = value.Substitute(affine.Binding{in.iterator: in.first})
	}
	return in.code(ir.Code{{Access: m.Access}})
}

// carrying returns a statement's code with the carries' variables in place of their elements.
func (in *innerLoop) carrying(code ir.Code) string {
	var before, after string
	for _, c := range in.carries {
		if slices.Contains(code.Accesses(), c.write) {
			element := in.code(ir.Code{{Access: c.write}})
			if after += "\n" + element + " = " + c.now; c.write.Read && c.now != c.before {
				before += c.now + " = " + element + "\n"
			}
			in.hoistedAccesses[c.write] = c.now
		}
		for _, a := range c.reads {
			in.hoistedAccesses[a] = c.before
		}
	}
	return before + in.code(code) + after
}

// passOn returns the statements that end an iteration.
func (in *innerLoop) passOn() (text string) {
	for _, c := range in.carries {
		if c.now != c.before {
			text += c.before + " = " + c.now + "\n"
		}
	}
	return text
}

func (in *innerLoop) isCarriedRead(a *ir.Access) bool {
	return !a.Write && slices.ContainsFunc(in.carries, func(c carry) bool { return slices.Contains(c.reads, a) })
}
