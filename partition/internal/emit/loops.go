package emit

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

func (e *emitter) nodes(ph *plan.Phase, nodes []isl.Node) {
	for _, n := range nodes {
		switch n := n.(type) {
		case *isl.For:
			e.loop(ph, n)
		case *isl.If:
			e.line("if %s {", e.cond(n.Cond.Substitute(e.iterators)))
			e.nodes(ph, n.Then)
			if len(n.Else) > 0 {
				e.line("} else {")
				e.nodes(ph, n.Else)
			}
			e.line("}")
		case *isl.Call:
			e.bindIterators(ph, n)
			e.line("%s", e.code(ph.Statements[n.Name].Code))
			e.values = nil
		}
	}
}

// bindIterators gives a statement's iterators their values at a call.
func (e *emitter) bindIterators(ph *plan.Phase, c *isl.Call) {
	e.values = affine.Binding{}
	for i, iterator := range ph.Statements[c.Name].Iterators() {
		e.values[iterator] = c.Args[i].Substitute(e.iterators)
	}
}

func calls(nodes []isl.Node) (found []*isl.Call) {
	for _, n := range nodes {
		switch n := n.(type) {
		case *isl.For:
			found = append(found, calls(n.Body)...)
		case *isl.If:
			found = slices.Concat(found, calls(n.Then), calls(n.Else))
		case *isl.Call:
			found = append(found, n)
		}
	}
	return found
}

// sourceIterator returns the name of the source's iterator that a loop stands for, and whether it runs the other way.
func (e *emitter) sourceIterator(ph *plan.Phase, l *isl.For) (name string, reversed bool) {
	for _, exact := range []bool{true, false} {
		for _, c := range calls(l.Body) {
			for i, arg := range c.Args {
				for _, sign := range []int{1, -1} {
					if rest := arg.Minus(affine.Of(l.Iterator).Scale(sign)); rest.IsConstant() && (rest.Constant == 0 || !exact) {
						return ph.Statements[c.Name].Loops[i].Iterator.Name, sign < 0
					}
				}
			}
		}
	}
	return "v", false
}

func (e *emitter) loop(ph *plan.Phase, l *isl.For) {
	defer e.scoped()()
	outer := e.iterators
	defer func() { e.iterators = outer }()
	name, reversed := e.sourceIterator(ph, l)
	first, end, step := l.First.Substitute(outer), l.End.Substitute(outer), l.Step
	e.symbols[l.Iterator], e.iterators = e.fresh(name), maps.Collect(maps.All(outer))
	if reversed {
		first, end, step = first.Scale(-1), end.Scale(-1), -step
		e.iterators[l.Iterator] = affine.Of(l.Iterator).Scale(-1)
	}
	defer e.copyColumns(ph, l, first, end, step)()
	if trips := end.Minus(first); e.vectorizing && !hasLoop(l.Body) && (!trips.IsConstant() || max(trips.Constant, -trips.Constant) > shortLoop) {
		e.plain(ph, l, first, end, step)
	} else {
		e.tunedLoop(ph, l, first, end, step)
	}
}

func hasLoop(nodes []isl.Node) bool {
	return slices.ContainsFunc(nodes, func(n isl.Node) bool {
		branch, ok := n.(*isl.If)
		_, loops := n.(*isl.For)
		return loops || ok && (hasLoop(branch.Then) || hasLoop(branch.Else))
	})
}

func (e *emitter) tunedLoop(ph *plan.Phase, l *isl.For, first, end affine.Expr, step int) {
	if e.innermost(ph, l, first, end, step) {
		return
	}
	e.loopHeader(l.Iterator, first, end, step)
	e.nodes(ph, l.Body)
	e.line("}")
}

// An innerLoop writes an innermost loop. Go's compiler neither hoists loop invariants nor removes the bounds check
// of a[i][j+1]. So the invariants are computed before the loop, and rows are cut to windows of one length.
type innerLoop struct {
	*emitter
	iterator     *affine.Symbol
	first, end   affine.Expr
	windowed     bool // it may run along windows of rows
	shifted      bool // and so counts from 0
	unrollOffset int  // in a copy of an unrolled body
	written      map[*ir.Var]bool
	preheader    []string          // the lines ahead of the loop
	known        map[string]string // names, by what they stand for
	firstWindow  string            // the first window
	counts       map[string]int
	carries      []carry
}

// shortLoop is the highest trip count at which hoisting costs more than it saves.
const shortLoop = 7

// innermost writes a loop if it contains only statements and has invariants to hoist, and reports whether it did.
func (e *emitter) innermost(ph *plan.Phase, l *isl.For, first, end affine.Expr, step int) bool {
	trips := end.Minus(first)
	if slices.ContainsFunc(l.Body, func(n isl.Node) bool { _, ok := n.(*isl.Call); return !ok }) ||
		trips.IsConstant() && max(trips.Constant, -trips.Constant) <= shortLoop {
		return false
	}
	var bounds string
	simple := func(x affine.Expr) bool { return !strings.Contains(e.expr(x), ",") }
	if step == 1 && (!simple(first) || !simple(end)) {
		lo, hi := &affine.Symbol{ID: -11}, &affine.Symbol{ID: -10} // the analysis has the positive IDs, and origins the first negative ones
		e.symbols[lo], e.symbols[hi] = e.fresh("first"), e.fresh("end")
		bounds = fmt.Sprintf("%s, %s := %s, %s; ", e.symbols[lo], e.symbols[hi], e.expr(first), e.expr(end))
		first, end = affine.Of(lo), affine.Of(hi)
	}
	in := &innerLoop{emitter: e, iterator: l.Iterator, first: first, end: end, windowed: step == 1,
		written: map[*ir.Var]bool{}, known: map[string]string{}, counts: map[string]int{}}
	for _, c := range calls(l.Body) {
		for _, a := range ph.Statements[c.Name].Accesses {
			in.written[a.Var] = in.written[a.Var] || a.Write
		}
	}
	in.findCarries(ph, calls(l.Body), step)
	body := in.body(ph, calls(l.Body))
	if in.firstWindow != "" {
		e.iterators[l.Iterator], in.shifted = affine.Of(l.Iterator).Plus(first), true
		body = in.body(ph, calls(l.Body))
	}
	if in.preheader == nil {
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
	for _, text := range in.preheader {
		e.line("%s", text)
	}
	switch j := e.symbols[l.Iterator]; {
	case in.firstWindow == "":
		e.loopHeader(l.Iterator, first, end, step)
	case in.worthUnrolling(ph, calls(l.Body)):
		e.line("%s := 0\nfor ; %[1]s < len(%s)-3; %[1]s += 4 {\n%[3]s", j, in.firstWindow, strings.TrimSpace(body))
		for in.unrollOffset = 1; in.unrollOffset < 4; in.unrollOffset++ {
			e.iterators[l.Iterator] = e.iterators[l.Iterator].Shift(1)
			e.line("%s", strings.TrimSpace(in.body(ph, calls(l.Body))))
		}
		e.line("}\nfor ; %s < len(%s); %[1]s++ {", j, in.firstWindow)
	default:
		e.line("for %s := range %s {", j, in.firstWindow)
	}
	e.line("%s}\n}", body)
	return true
}

// maxUnrolled is the length in bytes of the longest statement for which the loop's overhead matters.
const maxUnrolled = 70

// worthUnrolling reports whether a loop is one short assignment to a window, and is the deepest of its phase.
func (in *innerLoop) worthUnrolling(ph *plan.Phase, calls []*isl.Call) bool {
	s, text := ph.Statements[calls[0].Name], strings.TrimSpace(in.body(ph, calls))
	target, _, _ := strings.Cut(text, " ")
	for _, other := range ph.Statements {
		if len(other.Loops) > len(s.Loops) {
			return false
		}
	}
	return len(s.Loops) > 1 && len(text) <= maxUnrolled && !strings.Contains(text, "\n") && target == in.firstWindow+"["+in.symbols[in.iterator]+"]"
}

func (in *innerLoop) body(ph *plan.Phase, calls []*isl.Call) (text string) {
	for _, c := range calls {
		in.bindIterators(ph, c)
		code := ph.Statements[c.Name].Code
		in.hoistedAccesses, in.hoistedFactors = map[*ir.Access]string{}, map[*ir.Piece]string{}
		for _, a := range code.Accesses() {
			if a.Var.Kind == ir.Array && !a.Conditional && !in.isCarriedRead(a) {
				in.hoistAccess(a)
			}
		}
		in.hoistFactors(code)
		text += in.carrying(code) + "\n"
		in.values, in.hoistedAccesses, in.hoistedFactors = nil, nil, nil
	}
	return text + in.passOn()
}

// hoist sets a variable to a value before the loop, once, and returns its name.
func (in *innerLoop) hoist(base, value string) string {
	if in.known[value] == "" {
		name := base
		if last := base[len(base)-1]; '0' <= last && last <= '9' {
			name += "_"
		}
		in.known[value] = in.fresh(fmt.Sprint(name, in.counts[base]))
		in.counts[base]++
		in.preheader = append(in.preheader, in.known[value]+" := "+value)
	}
	return in.known[value]
}

func (in *innerLoop) isInvariant(s ir.Subscript) bool {
	return s.Expr != nil && !s.Expr.Has(in.iterator)
}

func (in *innerLoop) hoistAccess(a *ir.Access) {
	subscripts, table := in.stored(a), in.tables[a].name
	leading, last := subscripts[:len(subscripts)-1], subscripts[len(subscripts)-1]
	if !lists.All(leading, in.isInvariant) {
		return
	}
	row := table + in.subscripts(leading)
	var offset ir.Subscript
	if last.Expr != nil {
		x := last.Expr.Minus(affine.Of(in.iterator))
		if in.shifted {
			x = x.Minus(in.first).Shift(-in.unrollOffset)
		}
		offset.Expr = &x
	}
	switch {
	case in.isInvariant(last) && !in.written[a.Var]:
		in.hoistedAccesses[a] = in.hoist(table, row+in.subscripts(subscripts[len(leading):]))
	case in.windowed && in.isInvariant(offset):
		in.hoistedAccesses[a] = in.window(table, row, *offset.Expr) + "[" + in.expr(affine.Of(in.iterator).Shift(in.unrollOffset)) + "]"
	case len(leading) > 0 && last.Expr != nil:
		in.hoistedAccesses[a] = in.hoist(table, row) + in.subscripts(subscripts[len(leading):])
	}
}

// window returns the name of the part of a row that the loop traverses.
func (in *innerLoop) window(table, row string, offset affine.Expr) string {
	lo, hi := in.first.Plus(offset), in.end.Plus(offset)
	value := fmt.Sprintf("%s[%s:%s]", row, in.index(lo), in.index(hi))
	if lo.Equal(affine.Expr{}) {
		value = fmt.Sprintf("%s[:%s]", row, in.index(hi))
	}
	if in.firstWindow == "" {
		in.firstWindow = in.hoist(table, value)
	} else if in.known[value] == "" {
		value += "[:len(" + in.firstWindow + ")]"
	}
	return in.hoist(table, value)
}

// hoistFactors hoists the products that are loop invariants.
func (in *innerLoop) hoistFactors(code ir.Code) {
	for i := range code {
		switch p := &code[i]; {
		case p.Factor == nil:
		case in.isInvariantCode(p.Factor):
			in.hoistedFactors[p] = in.hoist("factor", in.code(p.Factor))
		default:
			in.hoistFactors(p.Factor)
		}
	}
}

func (in *innerLoop) isInvariantCode(code ir.Code) bool {
	for _, p := range code.Pieces() {
		if p.Int != nil && p.Int.Substitute(in.values).Has(in.iterator) {
			return false
		}
		if a := p.Access; a != nil && (in.written[a.Var] || a.Var.Kind == ir.Local ||
			a.Var.Kind == ir.Array && !lists.All(in.stored(a), in.isInvariant)) {
			return false
		}
	}
	return true
}
