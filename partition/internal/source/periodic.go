package source

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// periodic returns what an int is the remainder of, if that is affine, as for (i+n-1)%n. Otherwise it returns nil.
func (t *translator) periodic(e ast.Expr) *ir.Periodic {
	if t.currentNest == nil || !isInt(t.info.TypeOf(e)) {
		return nil
	}
	defer t.takeChecks(len(t.checks)) // the expression itself is translated too
	if b := t.bindings[t.object(e)]; b != nil {
		return b.periodic
	}
	remainder, ok := ast.Unparen(e).(*ast.BinaryExpr)
	if !ok || remainder.Op != token.REM {
		return nil
	}
	period, ok := t.affine(remainder.Y)
	if !ok || len(period.Iterators()) > 0 || period.Equal(affine.Expr{}) {
		return nil
	}
	index, ok := t.congruent(remainder.X, period)
	if !ok {
		return nil
	}
	if _, index = index.DivMod(period); period.IsConstant() && 2*index.Constant > period.Constant {
		index = index.Minus(period)
	}
	return &ir.Periodic{Index: index, Period: period, Natural: t.isNatural(remainder.X, period)}
}

// isNatural reports whether a dividend is not negative, if the period is positive.
func (t *translator) isNatural(e ast.Expr, period affine.Expr) bool {
	if x, ok := t.affine(e); ok {
		return period.IsAffine() && t.prove(affine.Or(affine.Compare(x, token.GEQ, affine.Expr{}), affine.Compare(period, token.LEQ, affine.Expr{})))
	}
	sum, ok := ast.Unparen(e).(*ast.BinaryExpr)
	if !ok || sum.Op != token.ADD {
		return false
	}
	p := t.periodic(sum.X)
	y, ok := t.affine(sum.Y)
	return p != nil && ok && p.Period.Equal(period) && y.Equal(period)
}

// standIn returns a new symbol for a periodic int.
func (t *translator) standIn(e ast.Expr) (affine.Expr, bool) {
	remainders := t.remainders
	t.remainders = nil
	defer func() { t.remainders = remainders }()
	p := t.periodic(e)
	if p == nil {
		return affine.Expr{}, false
	}
	symbol := &affine.Symbol{ID: -1 - len(remainders)}
	remainders[symbol], t.symbols[symbol] = ir.Subscript{Code: t.coder().code(e), Periodic: p}, symbolFacts{stable: true}
	return affine.Of(symbol), true
}

// splitPeriodic sets the subscripts of an element of a whole flat array, such as a[(i+1)%n*m+(j+1)%m], and reports whether it could.
func (t *translator) splitPeriodic(v *ir.Var, e *ast.IndexExpr, subscripts []ir.Subscript) bool {
	if b := t.bindings[t.object(e.X)]; b == nil || b.view == nil || !b.view.isWhole() {
		return false
	}
	remainders := map[*affine.Symbol]ir.Subscript{}
	t.remainders = remainders
	index, ok := t.integer(e.Index)
	t.remainders = nil
	for axis := v.Axes - 1; ok && axis >= 0; axis-- {
		outer, part := affine.Expr{}, index
		if axis > 0 {
			outer, part = index.DivMod(v.Extents[axis])
		}
		s, wraps := remainders[part.Symbol()]
		switch {
		case wraps:
			ok = axis == 0 || s.Periodic.Natural && s.Periodic.Period.Equal(v.Extents[axis])
		case !part.IsAffine() || slices.ContainsFunc(part.Symbols(), func(s *affine.Symbol) bool { return s.ID < 0 }):
			return false
		case axis > 0:
			var carry *affine.Expr
			if carry, part, ok = t.splitIndex(part, v.Extents[axis]); ok {
				outer = outer.Plus(*carry)
			}
			fallthrough
		default:
			s.Expr = &part
		}
		subscripts[axis], index = s, outer
	}
	return ok
}

// congruent returns an expression that differs from an int by a multiple of the period.
func (t *translator) congruent(e ast.Expr, period affine.Expr) (affine.Expr, bool) {
	if p := t.periodic(e); p != nil && p.Period.Equal(period) {
		return p.Index, true
	}
	if sum, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && sum.Op == token.ADD {
		x, okX := t.congruent(sum.X, period)
		y, okY := t.congruent(sum.Y, period)
		return x.Plus(y), okX && okY
	}
	return t.affine(e)
}
