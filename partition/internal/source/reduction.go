package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/ir"
)

// A fold is a statement's way of combining values into a target.
type fold struct {
	target   ast.Expr
	mentions int // of the target
	ir.Reduction
}

// reduction returns how a statement folds values into a variable, if that is all it does with it.
func (t *translator) reduction(s ast.Stmt, code ir.Code) *ir.Reduction {
	f := t.fold(s)
	accesses := code.Accesses()
	i := slices.IndexFunc(accesses, func(a *ir.Access) bool { return a.Write })
	if f == nil || i < 0 {
		return nil
	}
	f.Var = accesses[i].Var
	for _, a := range accesses {
		if a.Var == f.Var {
			f.mentions--
		} else if a.Write {
			return nil
		}
	}
	if f.mentions != 0 || f.Var.Basic&(types.IsNumeric|types.IsBoolean) == 0 || f.Var.Kind == ir.Array && f.Name != "sum" {
		return nil
	}
	if f.Var.Basic&(types.IsFloat|types.IsComplex) == 0 {
		f.Rounds, f.Ordered = false, false
	}
	return &f.Reduction
}

func arithmetic(target ast.Expr, mentions int, op token.Token) *fold {
	switch op {
	case token.ADD, token.SUB:
		return &fold{target, mentions, ir.Reduction{Name: "sum", Identity: "0", Combine: ir.Text("return x + y"), Rounds: true}}
	case token.MUL:
		return &fold{target, mentions, ir.Reduction{Name: "product", Identity: "1", Combine: ir.Text("return x * y"), Rounds: true}}
	case token.XOR:
		return &fold{target, mentions, ir.Reduction{Name: "parity", Identity: "0", Combine: ir.Text("return x ^ y")}}
	case token.AND, token.OR, token.LAND, token.LOR:
		return &fold{target, mentions, ir.Reduction{Name: op.String(), Combine: ir.Text("return x " + op.String() + " y")}}
	}
	return nil
}

func (t *translator) same(a, b ast.Expr) bool {
	return t.text(ast.Unparen(a).Pos(), ast.Unparen(a).End()) == t.text(ast.Unparen(b).Pos(), ast.Unparen(b).End())
}

func (t *translator) fold(s ast.Stmt) *fold {
	switch s := s.(type) {
	case *ast.IncDecStmt:
		return arithmetic(s.X, 1, token.ADD)
	case *ast.AssignStmt:
		if len(s.Lhs) != 1 || s.Tok == token.DEFINE {
			return nil
		}
		if s.Tok != token.ASSIGN {
			return arithmetic(s.Lhs[0], 1, s.Tok-token.ADD_ASSIGN+token.ADD)
		}
		return t.foldOf(s.Lhs[0], ast.Unparen(s.Rhs[0]))
	case *ast.IfStmt:
		if s.Else != nil || len(s.Body.List) != 1 {
			return nil
		}
		if f := t.keepsExtreme(s); f != nil {
			return f
		}
		if inner, ok := s.Body.List[0].(*ast.IfStmt); !ok || inner.Init == nil {
			return t.fold(s.Body.List[0])
		}
	}
	return nil
}

func (t *translator) foldOf(target, value ast.Expr) *fold {
	if truth := t.info.Types[value].Value; truth != nil && truth.Kind() == constant.Bool {
		return arithmetic(target, 1, map[bool]token.Token{true: token.LOR, false: token.LAND}[constant.BoolVal(truth)])
	}
	switch value := value.(type) {
	case *ast.BinaryExpr:
		f := arithmetic(target, 2, value.Op)
		if f == nil || t.same(value.X, target) || t.same(value.Y, target) && value.Op != token.SUB {
			return f
		}
		if inner := t.foldOf(target, ast.Unparen(value.X)); inner != nil && inner.Name == f.Name && inner.mentions == 2 {
			return f
		}
	case *ast.CallExpr:
		name, _ := t.builtin(value)
		if s, ok := value.Fun.(*ast.SelectorExpr); ok && t.info.Uses[s.Sel].Pkg() != nil && t.info.Uses[s.Sel].Pkg().Path() == "math" {
			name = t.qualified(t.info.Uses[s.Sel])
		}
		if slices.Contains([]string{"min", "max", "math.Min", "math.Max"}, name) && slices.ContainsFunc(value.Args, func(e ast.Expr) bool { return t.same(e, target) }) {
			return &fold{target, 2, ir.Reduction{Name: name, Combine: ir.Text("return " + name + "(x, y)")}}
		}
	}
	return nil
}

// keepsExtreme recognises if e > x { x = e }.
func (t *translator) keepsExtreme(s *ast.IfStmt) *fold {
	test, isTest := ast.Unparen(s.Cond).(*ast.BinaryExpr)
	set, isSet := s.Body.List[0].(*ast.AssignStmt)
	if !isTest || !isSet || set.Tok != token.ASSIGN || len(set.Lhs) != 1 {
		return nil
	}
	op := test.Op
	if t.same(test.X, set.Lhs[0]) && t.same(test.Y, set.Rhs[0]) {
		op = map[token.Token]token.Token{token.LSS: token.GTR, token.GTR: token.LSS}[op]
	} else if !t.same(test.X, set.Rhs[0]) || !t.same(test.Y, set.Lhs[0]) {
		return nil
	}
	if op != token.GTR && op != token.LSS {
		return nil
	}
	name := map[token.Token]string{token.GTR: "maximum", token.LSS: "minimum"}[op]
	return &fold{set.Lhs[0], 2, ir.Reduction{Name: name, Combine: ir.Text("if y " + op.String() + " x {\nreturn y\n}\nreturn x"), Ordered: true}}
}
