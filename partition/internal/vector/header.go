package vector

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/trine-hpc/trine/partition/internal/affine"
)

// A header is that of a loop which counts an int by a constant step.
type header struct {
	counter, item types.Object // either may be nil in a range loop
	first         ast.Expr     // nil in a range loop
	bound         ast.Expr     // or what is ranged over
	outer         bool         // the counter is declared before the loop
	inclusive     bool
	step          int
	body          *ast.BlockStmt
}

// hasLoop is the obstacle of a loop that is not innermost, which no report mentions.
const hasLoop = "it has a loop that is not short"

func headerOf(info *types.Info, loop ast.Stmt) (h header, obstacle string) {
	defined := func(e ast.Expr) types.Object {
		if id, ok := e.(*ast.Ident); ok && id.Name != "_" {
			return info.Defs[id]
		}
		return nil
	}
	if s, ok := loop.(*ast.RangeStmt); ok {
		h = header{counter: defined(s.Key), item: defined(s.Value), bound: s.X, step: 1, body: s.Body}
		switch t := info.TypeOf(s.X); {
		case s.Tok == token.ASSIGN:
			return h, "it does not declare its own counter"
		case !isSized(t):
			return h, "the type of what it ranges over is generic, or not known"
		case elementType(t) == nil && (basic(t) != intType || h.counter != nil && !types.Identical(h.counter.Type(), intType)):
			return h, "it ranges over neither an int nor a slice"
		}
		return h, ""
	}
	s := loop.(*ast.ForStmt)
	h.body = s.Body
	test, _ := ast.Unparen(s.Cond).(*ast.BinaryExpr)
	var counter *ast.Ident
	switch start, _ := s.Init.(*ast.AssignStmt); {
	case s.Init == nil && test != nil:
		counter, _ = test.X.(*ast.Ident)
		h.first = test.X
	case start != nil && len(start.Lhs) == 1 && (start.Tok == token.DEFINE || start.Tok == token.ASSIGN):
		counter, _ = start.Lhs[0].(*ast.Ident)
		h.first = start.Rhs[0]
	}
	if h.counter, h.outer = info.ObjectOf(counter), info.Defs[counter] == nil; h.counter == nil {
		return h, "it does not have one counter"
	} else if !types.Identical(h.counter.Type(), intType) {
		return h, "its counter is not an int"
	}
	counts := func(e ast.Expr) bool { id, ok := ast.Unparen(e).(*ast.Ident); return ok && info.Uses[id] == h.counter }
	switch post := s.Post.(type) {
	case *ast.IncDecStmt:
		if counts(post.X) {
			h.step = map[token.Token]int{token.INC: 1, token.DEC: -1}[post.Tok]
		}
	case *ast.AssignStmt:
		if c := info.Types[post.Rhs[0]].Value; c != nil && counts(post.Lhs[0]) {
			if n, exact := constant.Int64Val(constant.ToInt(c)); exact && -maxOffset < n && n < maxOffset {
				h.step = int(n) * map[token.Token]int{token.ADD_ASSIGN: 1, token.SUB_ASSIGN: -1}[post.Tok]
			}
		}
	}
	switch {
	case h.step == 0:
		return h, "its step is not a constant"
	case test == nil || !counts(test.X) || h.step*map[token.Token]int{token.LSS: 1, token.LEQ: 1, token.GTR: -1, token.GEQ: -1}[test.Op] <= 0:
		return h, "its test does not just compare its counter with a bound"
	}
	h.bound, h.inclusive = test.Y, test.Op == token.LEQ || test.Op == token.GEQ
	return h, ""
}

// elementType returns that of a slice or an array, or nil.
func elementType(t types.Type) types.Type {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		return t.Elem()
	case *types.Array:
		return t.Elem()
	}
	return nil
}

// distance returns how many integers lie from a count to the loop's end.
func (h header) distance(count, bound affine.Expr) affine.Expr {
	d := bound.Minus(count)
	if h.step < 0 {
		d = d.Scale(-1)
	}
	if h.inclusive {
		return d.Shift(1)
	}
	return d
}
