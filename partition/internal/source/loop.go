package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// within runs body inside a loop.
func (r *nestBuilder) within(l *ir.Loop, at ast.Node, body func()) {
	if len(r.loops) == maxDepth {
		r.refuse(at, "loops are nested more than %d deep", maxDepth)
	}
	r.placeChecks(at)
	loops, order := r.loops, r.order
	r.loops, r.order = append(slices.Clip(loops), l), append(slices.Clip(order), 0)
	body()
	r.placeChecks(at)
	r.loops, r.order = loops, order
	r.advance()
}

func countingLoop(i *affine.Symbol, count affine.Expr, line ir.Line) *ir.Loop {
	return &ir.Loop{Iterator: i, Step: 1, While: affine.Compare(affine.Of(i), token.LSS, count), End: count, Line: line}
}

// countTo runs body inside a loop from 0 for each extent, and gives it the position in row-major order.
func (r *nestBuilder) countTo(shape []affine.Expr, name string, at ast.Node, body func(position affine.Expr)) {
	var nest func(axis int, position affine.Expr)
	nest = func(axis int, position affine.Expr) {
		if axis == len(shape) {
			body(position)
			return
		}
		if !shape[axis].IsAffine() {
			r.unsupported(at, "its bound, %v, is not affine", shape[axis])
		}
		if name == "" || len(shape) > 1 {
			name = string(rune('i' + len(r.loops)))
		}
		i := r.world.Iterator(name)
		r.within(countingLoop(i, shape[axis], r.line(at)), at, func() { nest(axis+1, position.Times(shape[axis]).Plus(affine.Of(i))) })
	}
	nest(0, affine.Expr{})
}

func (r *nestBuilder) loop(s ast.Stmt) {
	if s, ok := s.(*ast.RangeStmt); ok {
		r.rangeLoop(s)
		return
	}
	classic := s.(*ast.ForStmt)
	o := r.inductionVariable(classic)
	before := r.bindings[o]
	l := r.header(classic, o, r.world.Iterator(o.Name()))
	shape := flatShape(r.flatTarget(o, classic.Body), l.End)
	if shape != nil && l.Step == 1 && l.First.Equal(affine.Expr{}) && !l.End.Equal(l.First) {
		r.countTo(shape, "", s, func(position affine.Expr) {
			r.bindings[o] = &binding{value: &position}
			r.body(classic.Body.List)
		})
	} else {
		r.within(l, s, func() { r.body(classic.Body.List) })
	}
	r.rebind(o, before)
}

// inductionVariable returns the variable of a loop that has just one, and assigns it only in its header.
func (t *translator) inductionVariable(s *ast.ForStmt) types.Object {
	first, ok := s.Init.(*ast.AssignStmt)
	if !ok || len(first.Lhs) != 1 || s.Cond == nil || s.Post == nil || t.object(first.Lhs[0]) == nil {
		t.unsupported(s, "it does not count")
	}
	o := t.object(first.Lhs[0])
	switch {
	case !isInt(o.Type()):
		t.unsupported(s, "%s is not an int", o.Name())
	case t.usage.assignedIn(o, s.Body):
		t.unsupported(s, "its body changes %s", o.Name())
	case first.Tok != token.DEFINE && (first.Tok != token.ASSIGN || !t.usage.isOnlyCounter(o) || t.mentions(first.Rhs[0], o)):
		t.unsupported(s, "%s is used after it", o.Name())
	}
	return o
}

// header returns a counting loop with affine bounds, and binds its variable to a symbol.
func (t *translator) header(s *ast.ForStmt, o types.Object, i *affine.Symbol) *ir.Loop {
	l, start, value := &ir.Loop{Iterator: i, Line: t.line(s)}, s.Init.(*ast.AssignStmt).Rhs[0], affine.Of(i)
	var ok bool
	if l.First, ok = t.affine(start); !ok {
		t.unsupported(s, "its start, %s, is not affine", t.quote(start))
	}
	t.bindings[o] = &binding{value: &value}
	if l.Step = t.step(s.Post, o, value); l.Step == 0 {
		t.unsupported(s, "its step, %s, is not a constant", t.quote(s.Post))
	}
	if l.While, ok = t.condition(s.Cond); !ok {
		t.unsupported(s, "its test, %s, is not affine", t.quote(s.Cond))
	}
	tests, bounded := []affine.Cond{l.While}, false
	l.End = l.First
	if l.While.Op == token.LAND {
		tests = l.While.Parts
	}
	for _, test := range tests {
		if !slices.Contains(test.Symbols(), i) {
			continue
		}
		excess := test.Left.Minus(test.Right) // negative, or not positive, while the loop runs
		if test.Op == token.GTR || test.Op == token.GEQ {
			excess = excess.Scale(-1)
		}
		slope, rest := excess.DivMod(value)
		if test.IsJoin() || test.Op == token.EQL || test.Op == token.NEQ || rest.Has(i) || slope.Constant*l.Step <= 0 {
			t.unsupported(s, "its test, %s, is not a bound", t.quote(s.Cond))
		}
		bounded = true
		if len(tests) == 1 && slope.Constant*slope.Constant == 1 {
			l.End = rest.Scale(-slope.Constant)
			if test.Op == token.LEQ || test.Op == token.GEQ {
				l.End = l.End.Shift(slope.Constant)
			}
		}
	}
	if !bounded {
		t.unsupported(s, "its test, %s, is not a bound", t.quote(s.Cond))
	}
	return l
}

// step returns the constant that a statement adds to a variable, or 0.
func (t *translator) step(post ast.Stmt, o types.Object, value affine.Expr) int {
	switch post := post.(type) {
	case *ast.IncDecStmt:
		if t.object(post.X) == o {
			return map[token.Token]int{token.INC: 1, token.DEC: -1}[post.Tok]
		}
	case *ast.AssignStmt:
		n, ok := t.affine(post.Rhs[0])
		if post.Tok == token.ASSIGN {
			n = n.Minus(value)
		}
		if ok && len(post.Lhs) == 1 && t.object(post.Lhs[0]) == o && n.IsConstant() {
			return n.Constant * map[token.Token]int{token.ASSIGN: 1, token.ADD_ASSIGN: 1, token.SUB_ASSIGN: -1}[post.Tok]
		}
	}
	return 0
}

// rangeExtent returns how often a range loop runs, and the view that it runs over, if any.
func (t *translator) rangeExtent(s *ast.RangeStmt) (count affine.Expr, over *view) {
	if key := t.object(s.Key); s.Tok == token.ASSIGN || key != nil && !t.usage.isImmutable(key) {
		t.unsupported(s, "its index is assigned")
	}
	if over = t.coder().view(s.X); over != nil && t.isStableView(over) {
		return over.length(), over
	}
	count, ok := t.integer(s.X)
	if !ok {
		t.unsupported(s, "it ranges over %s, which is neither affine nor a distributed array", t.quote(s.X))
	}
	return count, nil
}

func (r *nestBuilder) rangeLoop(s *ast.RangeStmt) {
	count, over := r.rangeExtent(s)
	key, name := r.object(s.Key), ""
	if key != nil {
		name = key.Name()
	}
	flat := r.flatTarget(key, s.Body)
	if over != nil && over.isWhole() {
		if flat != nil {
			r.requireSameRows(flat, over.array, s)
		}
		flat = over.array
	}
	shape := flatShape(flat, count)
	if shape == nil {
		shape = []affine.Expr{count}
	}
	r.countTo(shape, name, s, func(position affine.Expr) {
		if key != nil {
			r.bindings[key] = &binding{value: &position}
		}
		if code, v := r.bindRangeValue(s, over, position); v != nil {
			r.add(s, code, v)
		}
		r.body(s.Body.List)
	})
}

// bindRangeValue binds the value of a range loop. If that is an element, it returns the variable and code that sets it.
func (t *translator) bindRangeValue(s *ast.RangeStmt, over *view, position affine.Expr) (ir.Code, *ir.Var) {
	o, c := t.object(s.Value), t.coder()
	if o == nil {
		return nil, nil
	}
	item := c.indexedInBounds(over, ir.Subscript{Expr: &position}, s.X)
	if t.usage.escapes[o] || over.depth() > 1 && (!t.usage.isImmutable(o) || t.usage.swapped[o]) {
		t.unsupported(s, "its value is assigned")
	}
	if over.depth() > 1 {
		t.bindView(o, item)
		return nil, nil
	}
	v := t.declare(o, s)
	return slices.Concat(writeOf(v), ir.Text(" = "), c.access(item, read)), v
}
