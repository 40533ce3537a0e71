package source

import (
	"go/ast"
	"go/token"
	"slices"
)

// The translator takes a statement apart: it runs some calls ahead of it, and puts the results of others in their
// place. Go fixes the order of calls, and leaves it to the compiler when other operands are read. So a statement is
// taken apart only if no order could matter, except that of calls which go ahead, one after the other. Any other
// statement is left to the compiler as it stands, in serial code.

// ordered returns a call whose place in a simple statement or an expression matters, or nil.
func (t *translator) ordered(root ast.Node, goesAhead func(*ast.CallExpr) bool) *ast.CallExpr {
	var calls []*ast.CallExpr
	operands := t.newAnalysis(nil)
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && !t.isOperator(call) {
			calls = append(calls, call)
			return false
		}
		if !isTarget(n, parent(stack)) {
			operands.operand(n)
		}
		_, closure := n.(*ast.FuncLit)
		return !closure
	})
	effects := make([]*effect, len(calls))
	for i, call := range calls {
		effects[i] = t.effectOf(call)
		if t.disturbs(effects[i], operands.effect) {
			return call
		}
		for k, earlier := range calls[:i] {
			if !goesAhead(earlier) && (t.disturbs(effects[i], effects[k]) || t.disturbs(effects[k], effects[i])) {
				return call
			}
		}
		if inner := t.ordered(&ast.ReturnStmt{Results: append([]ast.Expr{call.Fun}, call.Args...)}, goesAhead); inner != nil {
			return inner
		}
	}
	return nil
}

// isTarget reports whether a statement assigns to a node without reading it.
func isTarget(n, statement ast.Node) bool {
	s, ok := statement.(*ast.AssignStmt)
	return ok && s.Tok == token.ASSIGN && slices.ContainsFunc(s.Lhs, func(target ast.Expr) bool { return target == n })
}

func (t *translator) whyOrdered(call *ast.CallExpr) string {
	return "the order of " + t.quote(call) + " and the rest of its statement may matter"
}

// checkOrder is unsupported if a node starts an evaluation whose order matters.
func (c *coder) checkOrder(n ast.Node, stack []ast.Node) {
	switch n.(type) {
	case *ast.AssignStmt, *ast.DeclStmt, *ast.ExprStmt, *ast.IncDecStmt, *ast.ReturnStmt, ast.Expr:
	default:
		return
	}
	switch parent(stack).(type) {
	case nil, *ast.BlockStmt, *ast.CaseClause, *ast.ForStmt, *ast.IfStmt, *ast.RangeStmt, *ast.SwitchStmt:
		if call := c.ordered(n, func(call *ast.CallExpr) bool { _, ok := c.hoisted[call]; return ok }); call != nil {
			c.unsupported(call, "%s", c.whyOrdered(call))
		}
	}
}

// hoist inlines the calls in a node that have loops over arrays, ahead of their statement. If the
// statement must stay whole it does nothing, and returns the call that is to blame.
func (t *translator) hoist(to sink, root ast.Node) *ast.CallExpr {
	var calls []*ast.CallExpr
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok {
			delete(t.hoisted, call)
			if h := t.helper(call); h != nil && !h.pure && !guarded(n, stack) && t.worthHoisting(h) {
				calls = append(calls, call)
			}
		}
		return true
	})
	if call := t.ordered(root, func(call *ast.CallExpr) bool { return slices.Contains(calls, call) }); call != nil {
		return call
	}
	slices.SortStableFunc(calls, func(a, b *ast.CallExpr) int { return int(a.Rparen - b.Rparen) })
	for _, call := range calls {
		t.inlinedAt[call] = t.tick()
		t.hoisted[call] = t.inlineStatements(to, t.helper(call), call)
	}
	return nil
}

// mustHoist is hoist where a statement cannot be left whole.
func (t *translator) mustHoist(to sink, root ast.Node) {
	if call := t.hoist(to, root); call != nil {
		t.unsupported(call, "%s", t.whyOrdered(call))
	}
}
