package source

import (
	"go/ast"
	"go/token"
	"slices"
)

// The translator hoists some calls before their statement, and inlines others as expressions. Go fixes the order of
// calls, but not when other operands are read. So a statement is split only if no order of evaluation could matter,
// apart from that of the hoisted calls, which is kept. Any other statement runs unchanged, as serial code.

// orderSensitiveCall returns a call whose order of evaluation within a simple statement or an expression matters, or nil.
func (t *translator) orderSensitiveCall(root ast.Node, isHoisted func(*ast.CallExpr) bool) *ast.CallExpr {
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
		if t.conflicts(effects[i], operands.effect) {
			return call
		}
		for k, earlier := range calls[:i] {
			if !isHoisted(earlier) && (t.conflicts(effects[i], effects[k]) || t.conflicts(effects[k], effects[i])) {
				return call
			}
		}
		if inner := t.orderSensitiveCall(&ast.ReturnStmt{Results: append([]ast.Expr{call.Fun}, call.Args...)}, isHoisted); inner != nil {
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

func (t *translator) whyOrderMatters(call *ast.CallExpr) string {
	return "the order of " + t.quote(call) + " and the rest of its statement may matter"
}

// startsEvaluation reports whether a node is a simple statement, or an expression that lies in none.
func startsEvaluation(n ast.Node, stack []ast.Node) bool {
	switch n.(type) {
	case *ast.AssignStmt, *ast.DeclStmt, *ast.ExprStmt, *ast.IncDecStmt, *ast.ReturnStmt, ast.Expr:
		switch parent(stack).(type) {
		case nil, *ast.BlockStmt, *ast.CaseClause, *ast.ForStmt, *ast.IfStmt, *ast.RangeStmt, *ast.SwitchStmt:
			return true
		}
	}
	return false
}

// checkOrder gives up if a node starts an evaluation whose order matters.
func (c *coder) checkOrder(n ast.Node, stack []ast.Node) {
	if !startsEvaluation(n, stack) {
		return
	}
	if call := c.orderSensitiveCall(n, func(call *ast.CallExpr) bool { _, ok := c.hoisted[call]; return ok }); call != nil {
		c.unsupported(call, "%s", c.whyOrderMatters(call))
	}
}

// hoist inlines, before their statement, the calls in a node that have loops over arrays. If the statement must stay
// whole it does nothing, and returns the call that is the reason.
func (t *translator) hoist(to sink, root ast.Node) *ast.CallExpr {
	var calls []*ast.CallExpr
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok {
			delete(t.hoisted, call)
			if h := t.helper(call); h != nil && !h.pure && !isConditional(n, stack) && t.worthHoisting(h) {
				calls = append(calls, call)
			}
		}
		return true
	})
	if call := t.orderSensitiveCall(root, func(call *ast.CallExpr) bool { return slices.Contains(calls, call) }); call != nil {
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
		t.unsupported(call, "%s", t.whyOrderMatters(call))
	}
}
