package source

import (
	"go/ast"
	"go/token"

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
	return &ir.Periodic{Index: index, Period: period}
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
