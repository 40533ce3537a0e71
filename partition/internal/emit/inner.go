package emit

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

// Go neither moves anything out of a loop nor sees that a[i][j+1] stays in range. So an innermost
// loop gets its rows beforehand, cut to one length, and what it does not change.
type inner struct {
	*emitter
	iterator   *affine.Symbol
	first, end affine.Expr
	windowed   bool // it may run along windows of rows
	shifted    bool // and so counts from 0
	ahead      int  // in a copy of an unrolled body
	written    map[*ir.Var]bool
	before     []string          // the lines ahead of the loop
	known      map[string]string // names, by what they stand for
	lead       string            // the first window
	counts     map[string]int
}

// shortLoop is the most iterations for which preparing would cost more than it saves.
const shortLoop = 7

// innermost writes a loop if it has only statements and anything can be moved out of it, and reports whether it did.
func (e *emitter) innermost(ph *plan.Phase, l *isl.For, first, end affine.Expr, step int) bool {
	trips := end.Minus(first)
	if slices.ContainsFunc(l.Body, func(n isl.Node) bool { _, ok := n.(*isl.Call); return !ok }) ||
		trips.IsConstant() && max(trips.Constant, -trips.Constant) <= shortLoop {
		return false
	}
	var bounds string
	simple := func(x affine.Expr) bool { return !strings.Contains(e.expr(x), ",") }
	if step == 1 && (!simple(first) || !simple(end)) {
		lo, hi := &affine.Symbol{ID: -11}, &affine.Symbol{ID: -10}
		e.symbols[lo], e.symbols[hi] = e.fresh("first"), e.fresh("end")
		bounds = fmt.Sprintf("%s, %s := %s, %s; ", e.symbols[lo], e.symbols[hi], e.expr(first), e.expr(end))
		first, end = affine.Of(lo), affine.Of(hi)
	}
	in := &inner{emitter: e, iterator: l.Iterator, first: first, end: end, windowed: step == 1,
		written: map[*ir.Var]bool{}, known: map[string]string{}, counts: map[string]int{}}
	for _, c := range calls(l.Body) {
		for _, a := range ph.Statements[c.Name].Accesses {
			in.written[a.Var] = in.written[a.Var] || a.Write
		}
	}
	body := in.body(ph, calls(l.Body))
	if in.lead != "" {
		e.iterators[l.Iterator], in.shifted = affine.Of(l.Iterator).Plus(first), true
		body = in.body(ph, calls(l.Body))
	}
	if in.before == nil {
		return false
	}
	guard := affine.Compare(end, token.GTR, first)
	if step < 0 {
		guard = affine.Compare(first, token.GTR, end)
	}
	if bounds == "" && (trips.IsConstant() || trips.Equal(affine.Of(e.Hi).Minus(affine.Of(e.Lo)))) {
		e.line("{")
	} else {
		e.line("if %s%s {", bounds, e.cond(guard))
	}
	for _, text := range in.before {
		e.line("%s", text)
	}
	switch j := e.symbols[l.Iterator]; {
	case in.lead == "":
		e.header(l.Iterator, first, end, step)
	case in.unrolls(ph, calls(l.Body)):
		e.line("%s := 0\nfor ; %[1]s < len(%s)-3; %[1]s += 4 {\n%[3]s", j, in.lead, strings.TrimSpace(body))
		for in.ahead = 1; in.ahead < 4; in.ahead++ {
			e.iterators[l.Iterator] = e.iterators[l.Iterator].Shift(1)
			e.line("%s", strings.TrimSpace(in.body(ph, calls(l.Body))))
		}
		e.line("}\nfor ; %s < len(%s); %[1]s++ {", j, in.lead)
	default:
		e.line("for %s := range %s {", j, in.lead)
	}
	e.line("%s}\n}", body)
	return true
}

// maxUnrolled is the longest statement, in bytes, whose time the loop's own counting would add much to.
const maxUnrolled = 70

// unrolls reports whether a loop is one short statement that sets a window, at the greatest depth of its phase.
func (in *inner) unrolls(ph *plan.Phase, calls []*isl.Call) bool {
	s, text := ph.Statements[calls[0].Name], strings.TrimSpace(in.body(ph, calls))
	target, _, _ := strings.Cut(text, " ")
	for _, other := range ph.Statements {
		if len(other.Loops) > len(s.Loops) {
			return false
		}
	}
	return len(s.Loops) > 1 && len(text) <= maxUnrolled && !strings.Contains(text, "\n") && target == in.lead+"["+in.symbols[in.iterator]+"]"
}

func (in *inner) body(ph *plan.Phase, calls []*isl.Call) (text string) {
	for _, c := range calls {
		in.enter(ph, c)
		code := ph.Statements[c.Name].Code
		in.moved, in.early = map[*ir.Access]string{}, map[*ir.Piece]string{}
		for _, a := range code.Accesses() {
			if a.Var.Kind == ir.Array && !a.Conditional {
				in.move(a)
			}
		}
		in.factors(code)
		text += in.code(code) + "\n"
		in.values, in.moved, in.early = nil, nil, nil
	}
	return text
}

// named returns the name for a value that is set before the loop.
func (in *inner) named(base, value string) string {
	if in.known[value] == "" {
		name := base
		if last := base[len(base)-1]; '0' <= last && last <= '9' {
			name += "_"
		}
		in.known[value] = in.fresh(fmt.Sprint(name, in.counts[base]))
		in.counts[base]++
		in.before = append(in.before, in.known[value]+" := "+value)
	}
	return in.known[value]
}

func (in *inner) steady(s ir.Subscript) bool { return s.Expr != nil && !s.Expr.Has(in.iterator) }

func (in *inner) move(a *ir.Access) {
	subscripts, table := in.stored(a), in.tables[a].name
	leading, last := subscripts[:len(subscripts)-1], subscripts[len(subscripts)-1]
	if slices.ContainsFunc(leading, func(s ir.Subscript) bool { return !in.steady(s) }) {
		return
	}
	row := table + in.subscripts(leading)
	var offset ir.Subscript
	if last.Expr != nil {
		x := last.Expr.Minus(affine.Of(in.iterator))
		if in.shifted {
			x = x.Minus(in.first).Shift(-in.ahead)
		}
		offset.Expr = &x
	}
	switch {
	case in.steady(last) && !in.written[a.Var]:
		in.moved[a] = in.named(table, row+in.subscripts(subscripts[len(leading):]))
	case in.windowed && in.steady(offset):
		in.moved[a] = in.window(table, row, *offset.Expr) + "[" + in.expr(affine.Of(in.iterator).Shift(in.ahead)) + "]"
	case len(leading) > 0 && last.Expr != nil:
		in.moved[a] = in.named(table, row) + in.subscripts(subscripts[len(leading):])
	}
}

// window returns the name of the stretch of a row that the loop runs along.
func (in *inner) window(table, row string, offset affine.Expr) string {
	lo, hi := in.first.Plus(offset), in.end.Plus(offset)
	value := fmt.Sprintf("%s[%s:%s]", row, map[bool]string{false: in.index(lo)}[lo.Equal(affine.Expr{})], in.index(hi))
	if in.lead == "" {
		in.lead = in.named(table, value)
	} else if in.known[value] == "" {
		value += "[:len(" + in.lead + ")]"
	}
	return in.named(table, value)
}

// factors moves out the products that the loop does not change.
func (in *inner) factors(code ir.Code) {
	for i := range code {
		switch p := &code[i]; {
		case p.Factor == nil:
		case in.unchanging(p.Factor):
			in.early[p] = in.named("factor", in.code(p.Factor))
		default:
			in.factors(p.Factor)
		}
	}
}

func (in *inner) unchanging(code ir.Code) bool {
	for p := range code.Pieces() {
		if p.Int != nil && p.Int.Substitute(in.values).Has(in.iterator) {
			return false
		}
		if a := p.Access; a != nil && (in.written[a.Var] || a.Var.Kind == ir.Local ||
			a.Var.Kind == ir.Array && slices.ContainsFunc(in.stored(a), func(s ir.Subscript) bool { return !in.steady(s) })) {
			return false
		}
	}
	return true
}
