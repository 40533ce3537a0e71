package source

import (
	"go/ast"
	"go/token"
)

// structure returns why a body cannot be taken apart, and where.
func structure(body *ast.BlockStmt) (at ast.Node, reason string) {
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

// escape returns a statement by which control leaves a node other than at its end.
func escape(root ast.Node) (found ast.Stmt) {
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

func hasLoop(root ast.Node) bool {
	for n := range ast.Preorder(root) {
		switch n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return true
		}
	}
	return false
}
