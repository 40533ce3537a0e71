package source

import (
	"go/ast"
	"go/token"
)

// unsupportedStatement returns a statement that keeps a body from being analysed, and why.
func unsupportedStatement(body *ast.BlockStmt) (at ast.Node, reason string) {
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.AssignStmt, *ast.BlockStmt, *ast.BranchStmt, *ast.CaseClause, *ast.DeclStmt, *ast.EmptyStmt, *ast.ExprStmt, *ast.ForStmt,
			*ast.IfStmt, *ast.IncDecStmt, *ast.RangeStmt, *ast.ReturnStmt, *ast.SwitchStmt:
		case *ast.SendStmt, *ast.SelectStmt, *ast.CommClause: // serial code can have these
		case *ast.DeferStmt:
			return n, "it has a defer statement"
		case *ast.GoStmt:
			return n, "it starts a goroutine"
		case *ast.LabeledStmt:
			return n, "it has a label"
		case *ast.TypeSwitchStmt:
			return n, "it has a type switch"
		case *ast.GenDecl:
			if n.Tok == token.TYPE {
				return n, "it declares a type"
			}
		case ast.Stmt:
			return n, "it has a kind of statement that is not analysed"
		}
	}
	return nil, ""
}

// earlyExit returns a statement by which control leaves a node other than at its end.
func earlyExit(root ast.Node) (found ast.Stmt) {
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			found = n
		case *ast.BranchStmt:
			caught := n.Tok == token.FALLTHROUGH
			for _, outer := range stack {
				switch outer.(type) {
				case *ast.ForStmt, *ast.RangeStmt:
					caught = true
				case *ast.SwitchStmt, *ast.SelectStmt:
					caught = caught || n.Tok == token.BREAK
				}
			}
			if !caught {
				found = n
			}
		}
		return found == nil
	})
	return found
}

func exitsEarly(s ast.Stmt) bool { return earlyExit(s) != nil }

// contains reports whether a tree has a node of some type that passes a test.
func contains[N ast.Node](root ast.Node, test func(N) bool) bool {
	for n := range ast.Preorder(root) {
		if n, ok := n.(N); ok && test(n) {
			return true
		}
	}
	return false
}

func isLoop(s ast.Stmt) bool {
	_, classic := s.(*ast.ForStmt)
	_, ranged := s.(*ast.RangeStmt)
	return classic || ranged
}
