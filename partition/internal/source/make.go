package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// madeLater reports whether a slice is declared empty and then assigned once, before any other use.
func (t *translator) madeLater(o types.Object) bool {
	assigned := t.usage.assigned[o]
	if v, ok := o.(*types.Var); !ok || v.Kind() != types.ResultVar && (v.Kind() != types.LocalVar || !t.usage.empty[o]) {
		return false
	}
	if !isArray(o.Type()) || len(assigned) != 1 || t.usage.escapes[o] || slices.Min(t.usage.uses[o]) != assigned[0] {
		return false
	}
	body := t.inlining[len(t.inlining)-1]
	return t.currentNest == nil && slices.ContainsFunc(body.List, func(s ast.Stmt) bool {
		a, ok := s.(*ast.AssignStmt)
		return ok && len(a.Lhs) == 1 && a.Pos() == assigned[0] && !t.mentions(a.Rhs[0], o)
	})
}

// define translates a statement that defines one slice or closure, and reports whether it is one.
func (h *controlBlock) define(s ast.Stmt, rest []ast.Stmt) bool {
	names, values, ok := definition(s)
	if len(names) != 1 || len(values) != 1 {
		return false
	}
	o := h.object(names[0])
	if o == nil || (!ok || !h.usage.isImmutable(o)) && !h.madeLater(o) {
		return false
	}
	if h.bindAliases(s, exceptIntegers) {
		return true
	}
	b := h.makeArray(o, values[0], rest)
	if b == nil {
		b = h.array(o, values[0])
	}
	if b == nil && !ok {
		h.add(&ir.Declare{Vars: []*ir.Var{h.declare(o, s)}})
	}
	if b != nil {
		h.bindings[o] = b
	}
	return b != nil
}

// array binds a name to a new vector, or to an array that may later be swapped for another.
func (h *controlBlock) array(o types.Object, value ast.Expr) *binding {
	if !isArray(o.Type()) || !h.usage.isImmutable(o) && !h.madeLater(o) {
		return nil
	}
	if b := h.makeArray(o, value, nil); b != nil {
		return b
	}
	v := h.coder().view(value)
	if v == nil || !v.isWhole() {
		return nil
	}
	from, facts := v.array, h.arrays[v.array]
	if call, ok := ast.Unparen(value).(*ast.CallExpr); ok && facts.fresh && from.ID > h.inlinedAt[call] {
		if h.usage.swapped[o] {
			h.learnSwapped(from)
		}
		from.Name, from.Swappable, facts.owner, facts.fresh = o.Name(), h.usage.swapped[o], o, !h.usage.swapped[o]
		return &binding{view: v, made: h.tick()}
	}
	if !h.usage.swapped[o] {
		return &binding{view: v, made: h.tick()}
	}
	if facts.aliased || from.Swappable {
		h.whollySerial(value, "%s and %s may be the same slice", o.Name(), from.Name)
	}
	to := h.newArray(o, value)
	h.arrays[to].origin, h.arrays[to].aliasGroup = facts.origin, 1
	h.addLearnedAxes(to, value)
	from.Swappable, facts.aliased, facts.fresh = true, true, false
	h.add(&ir.Swap{To: []*ir.Var{to}, From: []*ir.Var{from}, Declares: true})
	return &binding{view: h.whole(to), made: h.tick()}
}

// makeArray translates a call of make, with the later statements that make its rows. It returns nil if it cannot.
func (h *controlBlock) makeArray(o types.Object, value ast.Expr, rest []ast.Stmt) *binding {
	axes, _ := arrayType(o.Type())
	name, args := h.builtin(value)
	if axes == 1 && name == "" {
		return h.cloneArray(o, value)
	}
	if axes == 0 || name != "make" || len(args) > 2 {
		return nil
	}
	lengths, rowMakes := []ast.Expr{args[1]}, []ast.Stmt{}
	all := rest
	for row := o.Name(); len(lengths) < axes; {
		s, list := h.rowMaker(o, row, lengths[len(lengths)-1], rest)
		if s == nil {
			return nil
		}
		if _, args = h.builtin(s.Rhs[0]); len(args) > 2 || h.mentions(args[1], o) || h.usesLoopVariables(args[1], all) && h.rowLength(args[1], all) == nil {
			return nil // a row's length is needed before its loop
		}
		lengths, rowMakes, rest, row = append(lengths, args[1]), append(rowMakes, s), list, types.ExprString(s.Lhs[0])
	}
	var shape []affine.Expr
	for axis, length := range lengths {
		kept := len(h.checks)
		var n affine.Expr
		ok := true
		if known := h.rowLength(length, all); known != nil {
			n = *known
		} else {
			n, ok = h.integer(length)
		}
		if axis > 0 { // they are made with the row
			h.takeChecks(kept)
		}
		if !ok || axes > 1 && !h.stable(n) || len(n.Iterators()) > 0 {
			return nil
		}
		shape = append(shape, n)
	}
	for _, s := range rowMakes {
		h.rowMakes[s] = true
	}
	v := h.newArray(o, value)
	h.addLearnedAxes(v, value)
	if v.Flat {
		if shape = flatShape(v, shape[0]); shape == nil {
			h.restartWithExtents(o, nil)
		}
	}
	for axis, n := range shape {
		if h.stable(n) && !v.Swappable && h.functionOwns(o) {
			v.Extents[axis] = n
		}
	}
	h.arrays[v].fresh = !v.Swappable
	h.add(&ir.Make{Array: v, Shape: shape})
	return &binding{view: h.whole(v), made: h.tick()}
}

// isRowMake reports whether a statement makes a row of an array that has been made whole. If so, it adds the checks in the row's length.
func (t *translator) isRowMake(s ast.Stmt) bool {
	if t.rowMakes[s] {
		_, args := t.builtin(s.(*ast.AssignStmt).Rhs[0])
		t.integer(args[1])
	}
	return t.rowMakes[s]
}

// rowLength returns the value of len(a[i]), whatever i is, for an array that some statements do not declare.
func (h *controlBlock) rowLength(e ast.Expr, list []ast.Stmt) *affine.Expr {
	name, args := h.builtin(e)
	if name != "len" || len(list) == 0 {
		return nil
	}
	root, depth := args[0], 0
	for index, ok := root.(*ast.IndexExpr); ok && h.object(index.Index) != nil; index, ok = root.(*ast.IndexExpr) {
		root, depth = index.X, depth+1
	}
	if b := h.bindings[h.object(root)]; depth > 0 && b != nil && b.view != nil && !b.stale && !h.usesLoopVariables(root, list) {
		return &b.view.array.Extents[len(b.view.subscripts)+depth]
	}
	return nil
}

// cloneArray translates a call of slices.Clone on a vector, or returns nil.
func (h *controlBlock) cloneArray(o types.Object, value ast.Expr) *binding {
	call, ok := ast.Unparen(value).(*ast.CallExpr)
	if !ok {
		return nil
	}
	if f, ok := h.object(baseOperand(h.info, call.Fun)).(*types.Func); !ok || f.FullName() != "slices.Clone" {
		return nil
	}
	from := h.coder().view(call.Args[0])
	if from == nil || !h.isStableView(from) || from.array.Flat && !from.isWhole() {
		return nil
	}
	v := h.newArray(o, value)
	h.addLearnedAxes(v, value)
	m := &ir.Make{Array: v, Shape: []affine.Expr{from.length()}}
	if from.isWhole() {
		h.requireSameRows(v, from.array, value)
	} else if v.Flat {
		h.restartWithExtents(o, nil)
	}
	if v.Flat {
		m.Shape = slices.Clone(from.array.Extents)
	}
	h.arrays[v].fresh = !v.Swappable
	h.add(m)
	h.add(h.nest(value, func(r *nestBuilder) { r.fill(h.whole(v), from, value) })...)
	return &binding{view: h.whole(v), made: h.tick()}
}

// functionOwns reports whether an array stays with the name that it was made for. A helper's may be returned and swapped.
func (h *controlBlock) functionOwns(o types.Object) bool {
	return h.inlining[0].Pos() <= o.Pos() && o.Pos() < h.inlining[0].End()
}

// rowMaker finds row[i] = make(...) in the first statement that mentions an array, if that is a loop over all
// its rows. It also returns the statements that follow within the loop.
func (h *controlBlock) rowMaker(o types.Object, row string, count ast.Expr, list []ast.Stmt) (*ast.AssignStmt, []ast.Stmt) {
	first := func(list []ast.Stmt) int {
		return slices.IndexFunc(list, func(s ast.Stmt) bool { return h.mentions(s, o) })
	}
	at := first(list)
	if at < 0 {
		return nil, nil
	}
	// Names are compared as text, so they must mean at the loop what they did at the make.
	if at > 0 && (slices.ContainsFunc(list[:at], func(s ast.Stmt) bool { return h.usage.reslices[s] || earlyExit(s) != nil }) || h.redeclares(list[:at], count)) {
		return nil, nil
	}
	counts := func(e ast.Expr) bool {
		return types.ExprString(e) == types.ExprString(count) || types.ExprString(e) == "len("+row+")"
	}
	var index string
	var body *ast.BlockStmt
	switch loop := list[at].(type) {
	case *ast.RangeStmt:
		if loop.Key != nil && loop.Value == nil && (types.ExprString(loop.X) == row || counts(loop.X) || "len("+types.ExprString(loop.X)+")" == types.ExprString(count)) {
			index, body = types.ExprString(loop.Key), loop.Body
		}
	case *ast.ForStmt:
		test, ok := loop.Cond.(*ast.BinaryExpr)
		if ok && loop.Init != nil && loop.Post != nil && test.Op == token.LSS && counts(test.Y) {
			if i := types.ExprString(test.X); h.quote(loop.Init) == i+" := 0" && h.quote(loop.Post) == i+"++" {
				index, body = i, loop.Body
			}
		}
	}
	if body == nil || earlyExit(body) != nil || first(body.List) < 0 {
		return nil, nil
	}
	s, ok := body.List[first(body.List)].(*ast.AssignStmt)
	if !ok || s.Tok != token.ASSIGN || len(s.Lhs) != 1 || types.ExprString(s.Lhs[0]) != row+"["+index+"]" ||
		h.usage.assignedIn(h.object(s.Lhs[0].(*ast.IndexExpr).Index), body) {
		return nil, nil
	}
	if name, _ := h.builtin(s.Rhs[0]); name != "make" || !h.usesMadeRows(body, o, row, h.object(s.Lhs[0].(*ast.IndexExpr).Index)) {
		return nil, nil
	}
	return s, body.List[first(body.List)+1:]
}

// redeclares reports whether some statements redeclare a name in an expression.
func (h *controlBlock) redeclares(list []ast.Stmt, e ast.Expr) bool {
	end := list[len(list)-1].End()
	return contains(e, func(id *ast.Ident) bool {
		before := h.info.Uses[id]
		if before == nil || before.Parent() == nil {
			return false
		}
		_, after := h.types.Scope().Innermost(end).LookupParent(id.Name, end)
		return after != nil && after != before
	})
}

// usesMadeRows reports whether the loop that makes a table's rows uses only the current one and those before it.
func (h *controlBlock) usesMadeRows(body *ast.BlockStmt, o types.Object, table string, index types.Object) bool {
	only := true
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		if e, ok := n.(ast.Expr); !ok || !h.mentions(e, o) || types.ExprString(e) != table {
			return true
		}
		switch outer := parent(stack).(type) {
		case *ast.IndexExpr:
			at := outer.Index
			if earlier, ok := at.(*ast.BinaryExpr); ok && earlier.Op == token.SUB {
				if _, constant := earlier.Y.(*ast.BasicLit); constant {
					at = earlier.X
				}
			}
			only = only && h.object(at) == index
		default:
			call, _ := outer.(ast.Expr)
			name, _ := h.builtin(call)
			only = only && name == "len"
		}
		return false
	})
	return only
}

// usesLoopVariables reports whether an expression names a variable that some statements declare.
func (h *controlBlock) usesLoopVariables(e ast.Expr, list []ast.Stmt) bool {
	return contains(e, func(id *ast.Ident) bool {
		v, ok := h.info.Uses[id].(*types.Var)
		return ok && list[0].Pos() <= v.Pos() && v.Pos() < list[len(list)-1].End()
	})
}

// swap translates an assignment that swaps arrays, and reports whether the statement is one.
func (h *controlBlock) swap(s ast.Stmt) bool {
	a, ok := s.(*ast.AssignStmt)
	if !ok || !h.usage.swaps[a] {
		return false
	}
	m := &ir.Swap{}
	for _, e := range slices.Concat(a.Lhs, a.Rhs) {
		if v := h.lookup(h.object(e), e).view; v != nil && v.isWhole() && (h.arrays[v.array].owner == h.object(e) || h.outlivesHelper(v.array) && len(m.To) == 1) {
			m.To = append(m.To, v.array)
		} else if v != nil {
			h.ambiguous(s, h.quote(e))
		}
	}
	if len(m.To) == 0 && !h.usage.joinedSwaps[a] {
		return false
	}
	if len(m.To) < 2*len(a.Lhs) {
		h.whollySerial(s, "it swaps a distributed array with a slice of serial code")
	}
	m.To, m.From = m.To[:len(a.Lhs):len(a.Lhs)], m.To[len(a.Lhs):]
	for i, to := range m.To {
		from := m.From[i]
		handover := len(m.To) == 1 && from != to
		if handover && (!h.arrays[from].fresh || len(h.controlLoops) > 0 && from.ID < h.controlLoops[len(h.controlLoops)-1].start) ||
			!handover && h.arrays[to].aliasGroup != h.arrays[from].aliasGroup {
			h.whollySerial(s, "%s and %s may become the same slice", to.Name, from.Name)
		}
		h.requireSameRows(to, from, s)
		h.invalidateViews(to, s, allViews)
		if handover {
			h.learnSwapped(from)
			h.invalidateViews(from, s, allViews)
			h.arrays[from].aliased = h.arrays[to].aliasGroup > 0 && h.hasAliasedLocal()
		}
	}
	if len(m.To) == 1 && m.To[0] != m.From[0] { // the old array goes to the name that is done with, which frees it
		m.To, m.From = []*ir.Var{m.To[0], m.From[0]}, []*ir.Var{m.From[0], m.To[0]}
	}
	h.add(m)
	return true
}

// outlivesHelper reports whether an array was made by a helper that has returned.
func (h *controlBlock) outlivesHelper(v *ir.Var) bool {
	at := h.arrays[v].owner.Pos()
	return h.arrays[v].fresh && !slices.ContainsFunc(h.inlining, func(body *ast.BlockStmt) bool { return body.Pos() <= at && at < body.End() })
}

// learnSwapped starts again if an array's lengths have been assumed to be invariant.
func (h *controlBlock) learnSwapped(v *ir.Var) {
	for _, extent := range v.Extents {
		if s := extent.Symbol(); s != nil && h.program.Definitions[s].Array == v && h.symbols[s].stable {
			h.learned.swapped[h.arrays[v].origin] = true
			panic(restart{})
		}
	}
}

// hasAliasedLocal reports whether an array that the function made has two names.
func (h *controlBlock) hasAliasedLocal() bool {
	for v, facts := range h.arrays {
		if facts.aliased && !v.Argument {
			return true
		}
	}
	return false
}
