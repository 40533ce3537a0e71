package vector

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/partition/internal/source"
)

// A pointwiseBody is that of a global.ForAll, as it is checked for the promise of global.Pointwise.
type pointwiseBody struct {
	*types.Info
	loop    *ast.RangeStmt
	runs    []types.Object // slices of the run
	lengths []types.Object // their length
	run     types.Object   // the *Run
}

// pointwise returns the option to add to a call, if it is of ForAll with a body that only names runs and then sets each element from the same of those.
func pointwise(info *types.Info, call *ast.CallExpr) string {
	name, _ := call.Fun.(*ast.SelectorExpr)
	if name == nil || globalFunction(info, call) != "ForAll" || len(call.Args) < 2 || call.Ellipsis.IsValid() {
		return ""
	}
	f, _ := call.Args[1].(*ast.FuncLit)
	if f == nil || len(f.Body.List) == 0 || len(f.Type.Params.List) != 2 || len(f.Type.Params.List[0].Names) != 1 || len(f.Type.Params.List[1].Names) != 1 {
		return ""
	}
	b := &pointwiseBody{Info: info, runs: []types.Object{info.Defs[f.Type.Params.List[0].Names[0]]}, run: info.Defs[f.Type.Params.List[1].Names[0]]}
	last := len(f.Body.List) - 1
	b.loop, _ = f.Body.List[last].(*ast.RangeStmt)
	if b.loop == nil || !lists.All(f.Body.List[:last], b.namesRuns) || b.loop.Tok != token.DEFINE || !b.isRun(b.loop.X) && !b.isLength(b.loop.X) || !b.isHarmless(b.loop.Body) {
		return ""
	}
	return types.ExprString(name.X) + ".Pointwise"
}

// globalFunction returns the name of what a call calls, if that is in package global.
func globalFunction(info *types.Info, call *ast.CallExpr) string {
	if f, ok := callee(info, call).(*types.Func); ok && f.Pkg() != nil && f.Pkg().Path() == source.Module+"/models/global" {
		return f.Name()
	}
	return ""
}

func (b *pointwiseBody) object(e ast.Expr) types.Object {
	if id, ok := ast.Unparen(e).(*ast.Ident); ok {
		return b.ObjectOf(id)
	}
	return nil
}

func (b *pointwiseBody) namesRuns(s ast.Stmt) bool {
	a, ok := s.(*ast.AssignStmt)
	if !ok || a.Tok != token.DEFINE || len(a.Lhs) != len(a.Rhs) {
		return false
	}
	for i, value := range a.Rhs {
		switch {
		case b.isRun(value):
			b.runs = append(b.runs, b.object(a.Lhs[i]))
		case b.isLength(value):
			b.lengths = append(b.lengths, b.object(a.Lhs[i]))
		default:
			return false
		}
	}
	return true
}

func (b *pointwiseBody) isRun(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.SliceExpr:
		return e.Low == nil && !e.Slice3 && b.isRun(e.X) && (e.High == nil || b.isLength(e.High))
	case *ast.CallExpr:
		name := globalFunction(b.Info, e)
		return (name == "Read" || name == "Write") && b.object(e.Args[0]) == b.run && lists.All(e.Args[1:], b.isFixed)
	}
	return b.object(e) != nil && slices.Contains(b.runs, b.object(e))
}

func (b *pointwiseBody) isLength(e ast.Expr) bool {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		return b.object(call.Fun) == types.Universe.Lookup("len") && b.isRun(call.Args[0])
	}
	return b.object(e) != nil && slices.Contains(b.lengths, b.object(e))
}

// isOwn reports whether a name stands for something that depends on how the elements are cut into runs.
func (b *pointwiseBody) isOwn(id *ast.Ident) bool {
	o := b.Uses[id]
	return o != nil && (o == b.run || slices.Contains(b.runs, o) || slices.Contains(b.lengths, o) || b.loop.Key != nil && o == b.object(b.loop.Key))
}

// isFixed reports whether an expression is the same for every run.
func (b *pointwiseBody) isFixed(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.CallExpr, *ast.FuncLit:
			return false
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return false
			}
		case *ast.Ident:
			if b.isOwn(n) {
				return false
			}
		}
	}
	return true
}

func (b *pointwiseBody) isElement(e ast.Expr) bool {
	x, ok := ast.Unparen(e).(*ast.IndexExpr)
	return ok && b.object(x.X) != nil && b.isRun(x.X) && b.loop.Key != nil && b.object(x.Index) == b.object(b.loop.Key)
}

// isHarmless reports whether code sets only elements and its own variables, and cannot panic whatever values the elements have.
func (b *pointwiseBody) isHarmless(code ast.Node) bool {
	harmless := true
	sets := func(e ast.Expr) bool {
		o := b.object(e)
		return b.isElement(e) || o != nil && o.Pos() > b.loop.Body.Pos() && o.Pos() < b.loop.Body.End()
	}
	divides := func(op token.Token, by ast.Expr) bool {
		basic, _ := b.TypeOf(by).Underlying().(*types.Basic)
		return slices.Contains([]token.Token{token.QUO, token.REM, token.SHL, token.SHR, token.QUO_ASSIGN, token.REM_ASSIGN, token.SHL_ASSIGN, token.SHR_ASSIGN}, op) &&
			b.Types[by].Value == nil && (basic == nil || basic.Info()&types.IsInteger != 0)
	}
	ast.Inspect(code, func(n ast.Node) bool {
		ok := false
		switch n := n.(type) {
		case nil, *ast.BlockStmt, *ast.IfStmt, *ast.ParenExpr, *ast.BasicLit:
			ok = true
		case *ast.IndexExpr:
			harmless = harmless && b.isElement(n)
			return false
		case *ast.SelectorExpr:
			_, imported := b.object(n.X).(*types.PkgName)
			harmless = harmless && imported
			return false
		case *ast.Ident:
			ok = !b.isOwn(n)
		case *ast.AssignStmt:
			ok = lists.All(n.Lhs, sets) && b.TypeOf(n.Rhs[0]) != nil && !divides(n.Tok, n.Rhs[0])
		case *ast.BinaryExpr:
			ok = b.TypeOf(n.Y) != nil && !divides(n.Op, n.Y)
		case *ast.UnaryExpr:
			ok = n.Op != token.AND && n.Op != token.ARROW
		case *ast.CallExpr:
			f := callee(b.Info, n)
			_, builtin := f.(*types.Builtin)
			ok = b.Types[n.Fun].IsType() && b.isNumber(n) || builtin && slices.Contains([]string{"min", "max", "real", "imag", "complex"}, f.Name()) ||
				f != nil && f.Pkg() != nil && f.Pkg().Path() == "math"
		}
		harmless = harmless && ok
		return harmless
	})
	return harmless
}

func (b *pointwiseBody) isNumber(e ast.Expr) bool {
	basic, ok := b.TypeOf(e).Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsNumeric != 0
}
