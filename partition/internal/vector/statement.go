package vector

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/lanes"
)

// A state is what an iteration has assigned so far. It is nil on a path that leaves the loop.
type state map[cell]slot

// A slot is a value that holds in the lanes of a mask. Only a stream's has a mask other than true.
type slot struct {
	value
	mask *lanes.Node
}

// cells returns those of some states, in an order that is the same in every run.
func cells(states ...state) (list []cell) {
	for _, s := range states {
		list = slices.AppendSeq(list, maps.Keys(s))
	}
	slices.SortFunc(list, func(a, b cell) int { return cmp.Or(a.id-b.id, a.offset-b.offset) })
	return slices.Compact(list)
}

// run does statements, up to their end, a continue or a return.
func (r *reader) run(list []ast.Stmt) {
	for i := 0; i < len(list) && r.state != nil; i++ {
		r.spend(list[i])
		var rest []ast.Stmt // that only some paths reach
		if jumps(list[i], token.CONTINUE) || r.depth > 0 && jumps(list[i], token.RETURN) {
			list, rest = list[:i+1], list[i+1:]
		}
		switch s := list[i].(type) {
		case nil, *ast.EmptyStmt:
		case *ast.BlockStmt:
			r.run(slices.Concat(s.List, rest))
		case *ast.IfStmt:
			r.run([]ast.Stmt{s.Init})
			r.branch(r.vector(r.value(s.Cond), s.Cond), s,
				func() { r.run(slices.Concat(s.Body.List, rest)) }, func() { r.run(append([]ast.Stmt{s.Else}, rest...)) })
		case *ast.SwitchStmt:
			r.cases(s, rest)
		case *ast.ForStmt, *ast.RangeStmt:
			r.unroll(s)
		case *ast.ReturnStmt:
			r.returns(s)
		case *ast.BranchStmt:
			if s.Tok != token.CONTINUE || s.Label != nil {
				r.leave(s)
			}
		default:
			r.simple(s)
		}
	}
}

// jumps reports whether a statement has a return, or an unlabelled branch of some kind that is not an inner loop's.
func jumps(s ast.Stmt, kind token.Token) (found bool) {
	if s == nil {
		return false
	}
	ast.Inspect(s, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return kind == token.RETURN
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			found = found || kind == token.RETURN
		case *ast.BranchStmt:
			found = found || n.Tok == kind && n.Label == nil
		}
		return true
	})
	return found
}

// leave hands the iterations that come here, and all after them, back to the loop itself.
func (r *reader) leave(at ast.Stmt) {
	if _, isBranch := at.(*ast.BranchStmt); isBranch && r.depth > 0 {
		r.refuse(at, "it has %s", r.Quote(at))
	}
	r.LeaveIf(r.path)
	r.state, r.exits = nil, true
}

func (r *reader) returns(s *ast.ReturnStmt) {
	if r.depth == 0 {
		r.leave(s)
		return
	}
	for i, v := range r.values(s.Results) {
		r.write(r.results[i], v, s)
	}
}

// branch runs both sides of a choice, and merges what they assign.
func (r *reader) branch(mask *lanes.Node, at ast.Node, yes, no func()) {
	before, path := r.state, r.path
	side := func(mask *lanes.Node, run func()) state {
		if r.state, r.path = nil, r.Both(path, mask); !mask.Is(false) {
			r.state = maps.Clone(before)
			run()
		}
		return r.state
	}
	a, b := side(mask, yes), side(r.Not(mask), no)
	if r.state, r.path = a, path; a == nil {
		r.state = b
	}
	if a == nil || b == nil {
		return
	}
	for _, c := range cells(a, b) {
		r.spend(at)
		x, inA := a[c]
		y, inB := b[c]
		switch {
		case inA && inB:
		case c.stream != nil && inA:
			y = slot{x.value, r.Bool(false)}
		case c.stream != nil:
			x = slot{y.value, r.Bool(false)}
		case c.outside == nil: // it ended with its branch
			delete(a, c)
			continue
		case inA:
			y = slot{r.initial(c, x.typ, at), x.mask}
		default:
			x = slot{r.initial(c, y.typ, at), y.mask}
		}
		a[c] = slot{r.choose(mask, x.value, y.value, at), r.SelectMask(mask, x.mask, y.mask)}
	}
}

func (r *reader) cases(s *ast.SwitchStmt, rest []ast.Stmt) {
	if jumps(s.Body, token.BREAK) || jumps(s.Body, token.FALLTHROUGH) {
		r.refuse(s, "a switch has break or fallthrough")
	}
	r.run([]ast.Stmt{s.Init})
	tag := value{typ: boolType, node: r.Bool(true)}
	if s.Tag != nil {
		tag = r.value(s.Tag)
	}
	var from func(clauses, otherwise []ast.Stmt)
	from = func(clauses, otherwise []ast.Stmt) {
		if len(clauses) == 0 {
			r.run(slices.Concat(otherwise, rest))
			return
		}
		clause, mask := clauses[0].(*ast.CaseClause), r.Bool(false)
		if clause.List == nil {
			otherwise = clause.Body
		}
		for _, e := range clause.List {
			mask = r.Either(mask, r.vector(r.binary(token.EQL, tag, r.value(e), e), e))
		}
		r.branch(mask, clause, func() { r.run(slices.Concat(clause.Body, rest)) }, func() { from(clauses[1:], otherwise) })
	}
	from(s.Body.List, nil)
}

// unroll does each iteration of a short inner loop.
func (r *reader) unroll(s ast.Stmt) {
	h, obstacle := headerOf(r.Info, s)
	if obstacle != "" || h.outer || jumps(h.body, token.BREAK) || jumps(h.body, token.RETURN) {
		r.refuse(s, hasLoop)
	}
	first, bound, items := integer(intType, affine.Int(0)), value{}, value{}
	if h.first != nil {
		first = r.value(h.first)
	}
	if array, ok := r.typeOf(h.bound).Underlying().(*types.Array); ok {
		bound, items = integer(intType, affine.Int(int(array.Len()))), r.value(h.bound)
	} else if is(r.typeOf(h.bound), types.IsInteger) {
		bound = r.value(h.bound)
	}
	if first.sum == nil || bound.sum == nil {
		r.refuse(s, hasLoop)
	}
	distance := h.distance(*first.sum, *bound.sum)
	stride := max(h.step, -h.step)
	if !distance.IsConstant() || distance.Constant > maxMembers*stride {
		r.refuse(s, hasLoop)
	}
	for k := 0; k*stride < distance.Constant && r.state != nil; k++ {
		if h.first != nil && !r.value(h.bound).equal(bound) {
			r.refuse(s, hasLoop)
		}
		r.bindCounter(h, first.sum.Shift(k*h.step), s)
		if h.item != nil {
			r.declare(h.item, items.parts[k], s)
		}
		r.run(h.body.List)
	}
}

func (r *reader) bindCounter(h header, count affine.Expr, at ast.Node) {
	if h.counter != nil {
		r.declare(h.counter, integer(intType, count), at).storage.counts = true
	}
}

func (r *reader) declare(o types.Object, v value, at ast.Node) place {
	if !isSized(o.Type()) || isScalar(v.typ) != isScalar(o.Type()) || types.IsInterface(o.Type()) {
		r.refuse(at, "%s has a type that vectors cannot hold", o.Name())
	}
	v.typ = o.Type()
	r.locals[o] = r.local(v, at)
	return r.locals[o]
}

func (r *reader) simple(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.AssignStmt:
		if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
			r.assign(s.Lhs, r.values(s.Rhs))
		} else {
			r.update(s.Lhs[0], s.Tok-token.ADD_ASSIGN+token.ADD, r.value(s.Rhs[0]), s)
		}
		return
	case *ast.IncDecStmt:
		r.update(s.X, s.Tok-token.INC+token.ADD, r.constant(r.typeOf(s.X), constant.MakeInt64(1)), s)
		return
	case *ast.DeclStmt:
		for _, spec := range s.Decl.(*ast.GenDecl).Specs {
			if v, ok := spec.(*ast.ValueSpec); ok && s.Decl.(*ast.GenDecl).Tok == token.VAR {
				r.declareVariables(v)
			}
		}
		return
	case *ast.ExprStmt:
		call, ok := ast.Unparen(s.X).(*ast.CallExpr)
		if ok && callee(r.Info, call) == types.Universe.Lookup("panic") {
			r.leave(s)
			return
		} else if ok {
			r.invoke(call)
			return
		}
	}
	r.refuse(s, "it has %s", r.Quote(s))
}

func (r *reader) declareVariables(spec *ast.ValueSpec) {
	values := r.values(spec.Values)
	for i, name := range spec.Names {
		if values == nil {
			r.declare(r.Info.Defs[name], r.zero(r.typeOf(name)), name)
		} else {
			r.declare(r.Info.Defs[name], values[i], name)
		}
	}
}

func (r *reader) assign(targets []ast.Expr, values []value) {
	places := make([]*place, len(targets))
	for i, e := range targets {
		if id, ok := e.(*ast.Ident); !ok || id.Name != "_" && r.Info.Defs[id] == nil {
			p := r.place(e)
			places[i] = &p
		}
	}
	for i, e := range targets {
		if id, _ := e.(*ast.Ident); places[i] != nil {
			r.write(*places[i], values[i], e)
		} else if id.Name != "_" {
			r.declare(r.Info.Defs[id], values[i], e)
		}
	}
}

func (r *reader) update(target ast.Expr, op token.Token, v value, at ast.Node) {
	p := r.place(target)
	r.write(p, r.binary(op, r.read(p, target), v, at), target)
}
