package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strconv"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// Beyond these, arithmetic on expressions could overflow or take long.
const (
	maxCoefficient = 1 << 31
	maxKey         = 2000
)

// integer returns an expression of type int as a polynomial, if it is one in iterators and
// in values that hold throughout the current nest.
func (t *translator) integer(e ast.Expr) (affine.Expr, bool) {
	if !isInt(t.info.TypeOf(e)) {
		return affine.Expr{}, false
	}
	kept := len(t.checks)
	result, ok := t.polynomial(ast.Unparen(e))
	if !ok {
		if t.takeChecks(kept); t.remainders != nil {
			if symbol, ok := t.standIn(e); ok {
				return symbol, true
			}
		}
		return t.invariantParameter(e)
	}
	return result, -maxCoefficient < result.Constant && result.Constant < maxCoefficient && magnification(result) < maxCoefficient && len(result.Key()) < maxKey
}

func (t *translator) affine(e ast.Expr) (affine.Expr, bool) {
	result, ok := t.integer(e)
	return result, ok && result.IsAffine()
}

func (t *translator) polynomial(e ast.Expr) (affine.Expr, bool) {
	if value := t.info.Types[e].Value; value != nil {
		n, exact := constant.Int64Val(constant.ToInt(value))
		return affine.Int(int(n)), exact
	}
	switch e := e.(type) {
	case *ast.Ident:
		return t.integerOf(t.lookup(t.object(e), e))
	case *ast.UnaryExpr:
		x, ok := t.integer(e.X)
		if e.Op == token.SUB {
			x = x.Scale(-1)
		}
		return x, ok && (e.Op == token.SUB || e.Op == token.ADD)
	case *ast.BinaryExpr:
		return t.binary(e)
	case *ast.CallExpr:
		return t.integerCall(e)
	}
	return affine.Expr{}, false
}

func (t *translator) integerOf(b *binding) (affine.Expr, bool) {
	if b.value != nil {
		return *b.value, true
	}
	return symbolOf(b.variable), b.variable.Symbol != nil && t.isInvariant(b.variable)
}

// isInvariant reports whether all ranks have one value of a scalar throughout the current nest.
func (t *translator) isInvariant(v *ir.Var) bool {
	if v.Kind != ir.Scalar {
		return v.Kind == ir.Constant
	}
	if t.currentNest == nil {
		return true
	}
	for o, b := range t.bindings {
		if b.variable == v && t.currentNest.root != nil && t.usage.assignedIn(o, t.currentNest.root) && !v.Global {
			return false
		}
	}
	return v.Global || v.ID < t.currentNest.start
}

func (t *translator) binary(e *ast.BinaryExpr) (affine.Expr, bool) {
	x, ok := t.integer(e.X)
	if !ok {
		return x, false
	}
	y, ok := t.integer(e.Y)
	if !ok {
		return y, false
	}
	n, constant := y.Constant, y.IsConstant()
	switch {
	case e.Op == token.ADD:
		return x.Plus(y), true
	case e.Op == token.SUB:
		return x.Minus(y), true
	case e.Op == token.MUL:
		return x.Times(y), true
	case e.Op == token.QUO && constant && n != 0:
		return x.Divide(affine.Quo, max(n, -n)).Scale(n / max(n, -n)), true
	case e.Op == token.REM && constant && n != 0:
		return x.Divide(affine.Rem, max(n, -n)), true
	case e.Op == token.SHL && constant && 0 <= n && n < 31:
		return x.Scale(1 << n), true
	case e.Op == token.SHR && constant && 0 <= n && n < 31:
		return x.Divide(affine.Floor, 1<<n), true
	case e.Op == token.AND && constant && n > 0 && n&(n+1) == 0:
		return x.Minus(x.Divide(affine.Floor, n+1).Scale(n + 1)), true
	}
	return x, false
}

func (t *translator) integerCall(call *ast.CallExpr) (affine.Expr, bool) {
	if results := t.hoisted[call]; len(results) == 1 {
		return t.integerOf(results[0])
	}
	switch name, args := t.builtin(call); name {
	case "len":
		if v := t.coder().view(args[0]); v != nil && v.stable {
			return v.length(), true
		}
		return affine.Expr{}, false
	case "min", "max":
		values := make([]affine.Expr, len(args))
		for i, arg := range args {
			var ok bool
			if values[i], ok = t.integer(arg); !ok {
				return values[i], false
			}
		}
		return affine.Extreme(map[string]affine.Op{"min": affine.Min, "max": affine.Max}[name], values...), true
	}
	h := t.helper(call)
	if h == nil || !t.bindArguments(h, call) {
		return affine.Expr{}, false
	}
	defer t.enterHelper(h, call)()
	return t.returnedValue(h.body.List)
}

// returnedValue returns the value of a body that only defines integers and chooses between them.
func (t *translator) returnedValue(list []ast.Stmt) (affine.Expr, bool) {
	for i, s := range list {
		switch s := s.(type) {
		case *ast.ReturnStmt:
			if len(s.Results) == 1 {
				return t.integer(s.Results[0])
			}
		case *ast.IfStmt:
			if s.Init == nil && s.Else == nil {
				return t.conditionalValue(s, list[i+1:])
			}
		default:
			if t.bindAliases(s, includingIntegers) {
				continue
			}
		}
		break
	}
	return affine.Expr{}, false
}

func (t *translator) conditionalValue(s *ast.IfStmt, rest []ast.Stmt) (result affine.Expr, ok bool) {
	c, ok := t.condition(s.Cond)
	if !ok {
		return result, false
	}
	var yes, no affine.Expr
	t.underCondition(c, func() { yes, ok = t.returnedValue(s.Body.List) })
	if !ok {
		return result, false
	}
	t.underCondition(c.Not(), func() { no, ok = t.returnedValue(rest) })
	if c.Op != token.EQL && c.Op != token.NEQ && !c.IsJoin() && yes.Minus(no).Equal(c.Left.Minus(c.Right)) {
		if c.Op == token.LSS || c.Op == token.LEQ {
			return affine.Extreme(affine.Min, yes, no), ok
		}
		return affine.Extreme(affine.Max, yes, no), ok
	}
	return affine.Choose(c, yes, no), ok
}

// invariantParameter makes a parameter of an expression that is invariant in the nest and cannot fail, such as p.N.
func (t *translator) invariantParameter(e ast.Expr) (affine.Expr, bool) {
	facts, key := symbolFacts{stable: true, atEntry: true}, t.text(e.Pos(), e.End())
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.SelectorExpr, *ast.ParenExpr:
		case *ast.CallExpr:
			if !t.info.Types[n.Fun].IsType() || !isPlainValue(t.info.TypeOf(n)) {
				return affine.Expr{}, false
			}
		case *ast.Ident:
			o, ok := t.object(n).(*types.Var)
			if !ok || o.IsField() {
				continue
			}
			v := t.lookup(o, n).variable
			if v == nil || !t.isInvariant(v) {
				return affine.Expr{}, false
			}
			facts.stable = facts.stable && t.usage.isImmutable(o) && !v.Nonlocal
			facts.atEntry, key = facts.atEntry && facts.stable && v.Argument, key+" "+strconv.Itoa(v.ID)
		default:
			return affine.Expr{}, false
		}
	}
	if t.invariant[key] == nil {
		s := t.world.Parameter(t.quote(e))
		t.invariant[key], t.symbols[s] = s, facts
		t.program.Definitions[s] = ir.Definition{Code: t.coder().code(e)}
	}
	return affine.Of(t.invariant[key]), true
}

// condition returns a test of affine expressions.
func (t *translator) condition(e ast.Expr) (affine.Cond, bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		c, ok := t.condition(e.X)
		return c.Not(), ok
	case *ast.BinaryExpr:
		if e.Op == token.LAND || e.Op == token.LOR {
			x, ok := t.condition(e.X)
			if !ok {
				return x, false
			}
			var y affine.Cond
			if e.Op == token.LOR {
				t.underCondition(x.Not(), func() { y, ok = t.condition(e.Y) })
				return affine.Or(x, y), ok
			}
			t.underCondition(x, func() { y, ok = t.condition(e.Y) })
			return affine.And(x, y), ok
		}
		x, okX := t.affine(e.X)
		y, okY := t.affine(e.Y)
		return affine.Compare(x, e.Op, y), okX && okY
	}
	return affine.Cond{}, false
}
