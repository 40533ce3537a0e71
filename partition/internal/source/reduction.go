package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A reductionPattern is a statement's way of combining values into a target.
type reductionPattern struct {
	mentions int // of the target
	ir.Reduction
}

// reductions returns how some statements fold values into each variable with which they do nothing else.
func (t *translator) reductions(code ir.Code, statements ...ast.Stmt) (list []*ir.Reduction) {
	var found []*reductionPattern
	for _, s := range statements {
		ast.Inspect(s, func(n ast.Node) bool {
			f, target := t.matchReduction(n)
			if f == nil {
				return true
			}
			if f.Var = t.variableIn(target); f.Var != nil {
				found = append(found, f)
			}
			return false
		})
	}
	for i, f := range found {
		same := lists.Filter(found, func(g *reductionPattern) bool { return g.Var == f.Var })
		others := len(lists.Filter(code.Accesses(), func(a *ir.Access) bool { return a.Var == f.Var }))
		for _, g := range same {
			others -= g.mentions
		}
		if same[0] != found[i] || others != 0 || !lists.All(same, func(g *reductionPattern) bool { return g.Name == f.Name }) ||
			f.Var.Basic&(types.IsNumeric|types.IsBoolean) == 0 || f.Var.Kind == ir.Array && f.Name != "sum" {
			continue
		}
		if f.Var.Basic&(types.IsFloat|types.IsComplex) == 0 {
			f.OrderSensitive, f.ZeroSignSensitive = false, false
		}
		list = append(list, &f.Reduction)
	}
	return list
}

func operatorReduction(mentions int, op token.Token) *reductionPattern {
	switch op {
	case token.ADD, token.SUB:
		return &reductionPattern{mentions, ir.Reduction{Name: "sum", Identity: "0", Combine: ir.Text("return x + y"), OrderSensitive: true}}
	case token.MUL:
		return &reductionPattern{mentions, ir.Reduction{Name: "product", Identity: "1", Combine: ir.Text("return x * y"), OrderSensitive: true}}
	case token.XOR:
		return &reductionPattern{mentions, ir.Reduction{Name: "parity", Identity: "0", Combine: ir.Text("return x ^ y")}}
	case token.AND, token.OR, token.LAND, token.LOR:
		return &reductionPattern{mentions, ir.Reduction{Name: op.String(), Combine: ir.Text("return x " + op.String() + " y")}}
	}
	return nil
}

func (t *translator) sameText(a, b ast.Expr) bool {
	return t.text(ast.Unparen(a).Pos(), ast.Unparen(a).End()) == t.text(ast.Unparen(b).Pos(), ast.Unparen(b).End())
}

// matchReduction returns the pattern that a node has, if any, and its target.
func (t *translator) matchReduction(n ast.Node) (*reductionPattern, ast.Expr) {
	switch s := n.(type) {
	case *ast.IncDecStmt:
		return operatorReduction(1, token.ADD), s.X
	case *ast.AssignStmt:
		if len(s.Lhs) != 1 || s.Tok == token.DEFINE {
			return nil, nil
		}
		if s.Tok != token.ASSIGN {
			return operatorReduction(1, s.Tok-token.ADD_ASSIGN+token.ADD), s.Lhs[0] // go/token lists op and op= in the same order
		}
		return t.matchUpdate(s.Lhs[0], ast.Unparen(s.Rhs[0])), s.Lhs[0]
	case *ast.IfStmt:
		if s.Else == nil && len(s.Body.List) == 1 {
			if f := t.matchExtremum(s); f != nil {
				return f, s.Body.List[0].(*ast.AssignStmt).Lhs[0]
			}
		}
	}
	return nil, nil
}

// variableIn returns the scalar or the array that an assignment to an expression changes, or nil.
func (t *translator) variableIn(target ast.Expr) *ir.Var {
	for {
		switch e := ast.Unparen(target).(type) {
		case *ast.IndexExpr:
			target = e.X
		case *ast.SliceExpr:
			target = e.X
		default:
			if b := t.bindings[t.object(e)]; b != nil && b.view != nil {
				return b.view.array
			} else if b != nil && b.variable != nil && b.variable.Kind != ir.Local {
				return b.variable
			}
			return nil
		}
	}
}

func (t *translator) matchUpdate(target, value ast.Expr) *reductionPattern {
	if truth := t.info.Types[value].Value; truth != nil && truth.Kind() == constant.Bool {
		if constant.BoolVal(truth) { // x = true is x = x || true
			return operatorReduction(1, token.LOR)
		}
		return operatorReduction(1, token.LAND)
	}
	switch value := value.(type) {
	case *ast.BinaryExpr:
		f := operatorReduction(2, value.Op)
		if f == nil || t.sameText(value.X, target) || t.sameText(value.Y, target) && value.Op != token.SUB {
			return f
		}
		if inner := t.matchUpdate(target, ast.Unparen(value.X)); inner != nil && inner.Name == f.Name && inner.mentions == 2 {
			return f
		}
	case *ast.CallExpr:
		name, _ := t.builtin(value)
		if s, ok := value.Fun.(*ast.SelectorExpr); ok && t.info.Uses[s.Sel].Pkg() != nil && t.info.Uses[s.Sel].Pkg().Path() == "math" {
			name = t.qualified(t.info.Uses[s.Sel])
		}
		if slices.Contains([]string{"min", "max", "math.Min", "math.Max"}, name) && slices.ContainsFunc(value.Args, func(e ast.Expr) bool { return t.sameText(e, target) }) {
			return &reductionPattern{2, ir.Reduction{Name: name, Combine: ir.Text("return " + name + "(x, y)")}}
		}
	}
	return nil
}

// matchExtremum recognises if e > x { x = e }.
func (t *translator) matchExtremum(s *ast.IfStmt) *reductionPattern {
	test, isTest := ast.Unparen(s.Cond).(*ast.BinaryExpr)
	set, isSet := s.Body.List[0].(*ast.AssignStmt)
	if !isTest || !isSet || set.Tok != token.ASSIGN || len(set.Lhs) != 1 {
		return nil
	}
	op := test.Op
	if t.sameText(test.X, set.Lhs[0]) && t.sameText(test.Y, set.Rhs[0]) {
		op = map[token.Token]token.Token{token.LSS: token.GTR, token.GTR: token.LSS}[op]
	} else if !t.sameText(test.X, set.Rhs[0]) || !t.sameText(test.Y, set.Lhs[0]) {
		return nil
	}
	if op != token.GTR && op != token.LSS {
		return nil
	}
	name := map[token.Token]string{token.GTR: "maximum", token.LSS: "minimum"}[op]
	return &reductionPattern{2, ir.Reduction{Name: name, Combine: ir.Text("if y " + op.String() + " x {\nreturn y\n}\nreturn x"), ZeroSignSensitive: true}}
}
