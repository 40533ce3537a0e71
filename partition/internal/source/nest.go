package source

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// A nestBuilder collects the statements of a nest. Its slices are never changed in place, so a shallow copy saves it.
type nestBuilder struct {
	*translator
	root  ast.Node
	start int // by the clock

	loops  []*ir.Loop
	guards []affine.Cond
	order  []int

	preconditions []check   // to make before the nest
	made          []ir.Node // arrays that each iteration would make anew
	statements    []*ir.Statement
	declares      []*ir.Var
}

// nest returns the nest that build fills, after any arrays that it needs made.
func (t *translator) nest(root ast.Node, build func(*nestBuilder)) []ir.Node {
	r := &nestBuilder{translator: t, root: root, start: t.tick(), order: []int{0}}
	t.currentNest = r
	r.preconditions = t.takeChecks(0)
	scope := t.inScope
	build(r)
	r.placeChecks(root)
	r.checkOverflow(root)
	t.currentNest, t.inScope, t.checks = nil, scope, r.preconditions
	r.checkDistinct(root)
	nodes := append(slices.Clone(r.made), &ir.Nest{Line: t.line(root), Statements: r.statements, Declares: r.declares})
	for _, m := range r.made {
		nodes = append(nodes, &ir.Free{Array: m.(*ir.Make).Array})
	}
	return nodes
}

// checkDistinct gives up if two of the nest's variables may stand for one array.
func (r *nestBuilder) checkDistinct(at ast.Node) {
	var first *ir.Var
	for _, s := range r.statements {
		for _, a := range s.Accesses {
			if !a.Var.Swappable {
				continue
			}
			first = cmp.Or(first, a.Var)
			if r.arrays[first].aliasGroup != r.arrays[a.Var].aliasGroup {
				r.unsupported(at, "%s and %s may be the same slice", first.Name, a.Var.Name)
			}
		}
	}
}

func (r *nestBuilder) advance() {
	r.order = slices.Clone(r.order)
	r.order[len(r.order)-1]++
}

func (r *nestBuilder) add(at ast.Node, code ir.Code, declares ...*ir.Var) *ir.Statement {
	r.countStatement(at)
	r.placeChecks(at)
	s := &ir.Statement{Line: r.line(at), Loops: r.loops, Guards: r.guards, Order: r.order, Code: code, Accesses: code.Accesses()}
	for _, a := range s.Accesses {
		if !a.Read && (a.Conditional || !a.IsAffine()) {
			a.Read, a.KeepsOld = true, true
		}
	}
	r.statements, r.declares = append(slices.Clip(r.statements), s), slices.Concat(r.declares, declares)
	r.advance()
	return s
}

func (r *nestBuilder) assign(vars []*ir.Var, value ast.Expr, at ast.Node) {
	r.add(at, r.coder().assignment(vars, value, at), vars...)
}

// array makes a vector once for the nest, and clears it where the source makes it.
func (r *nestBuilder) array(o types.Object, value ast.Expr) *binding {
	name, args := r.builtin(value)
	if axes, _ := arrayType(o.Type()); name != "make" || len(args) > 2 || axes != 1 || !r.usage.isImmutable(o) || r.usage.swapped[o] {
		return nil
	}
	n, ok := r.affine(args[1])
	if !ok || len(n.Iterators()) > 0 {
		return nil
	}
	r.addCheck(affine.Compare(affine.Expr{}, token.LEQ, n), value, "has a negative length")
	v := r.newArray(o, value)
	r.learned.extents[o], v.Extents[0] = nil, n
	r.made = append(slices.Clip(r.made), &ir.Make{Array: v, Shape: []affine.Expr{affine.Extreme(affine.Max, n, affine.Expr{})}})
	r.fill(r.whole(v), nil, value)
	return &binding{view: r.whole(v)}
}

func (r *nestBuilder) block(list []ast.Stmt) {
	for _, s := range splitDeclarations(list) {
		r.statement(s)
	}
}

// body is block for a loop's own statements, where continue only skips the rest.
func (r *nestBuilder) body(list []ast.Stmt) {
	for i, s := range list {
		skip := asIfContinue(s)
		if skip == nil {
			r.block(list[i : i+1])
			continue
		}
		first := skip.Body.List[:len(skip.Body.List)-1]
		if c, ok := r.condition(skip.Cond); ok {
			r.guarded(c, func() { r.body(first) })
			r.guarded(c.Not(), func() { r.body(list[i+1:]) })
			return
		}
		added := r.add(s, r.coder().withoutContinue(list[i:]))
		added.Reductions = r.reductions(added.Code, list[i:]...)
		r.rejectHiddenLoops(added, list[i:]...)
		return
	}
}

// withoutContinue returns statements in which each if that ends in continue has the rest as its else branch.
func (c *coder) withoutContinue(list []ast.Stmt) ir.Code {
	i := slices.IndexFunc(list, exitsEarly)
	if i < 0 {
		return c.statementList(list)
	}
	skip := asIfContinue(list[i])
	if skip == nil {
		c.unsupported(earlyExit(list[i]), "it has a %s", c.quote(earlyExit(list[i])))
	}
	code := c.statementList(list[:i])
	if i > 0 {
		code = append(code, ir.Piece{Text: "\n"})
	}
	code = slices.Concat(code, ir.Text("if "), c.checkedCondition(skip.Cond))
	c.conditional = true
	return slices.Concat(code, ir.Text(" {\n"), c.withoutContinue(skip.Body.List[:len(skip.Body.List)-1]),
		ir.Text("\n} else {\n"), c.withoutContinue(list[i+1:]), ir.Text("\n}"))
}

// asIfContinue returns a statement if it is a plain if that ends in continue.
func asIfContinue(s ast.Stmt) *ast.IfStmt {
	skip, ok := s.(*ast.IfStmt)
	if !ok || skip.Init != nil || skip.Else != nil || len(skip.Body.List) == 0 {
		return nil
	}
	if last, ok := skip.Body.List[len(skip.Body.List)-1].(*ast.BranchStmt); !ok || last.Tok != token.CONTINUE {
		return nil
	}
	return skip
}

func (r *nestBuilder) guarded(c affine.Cond, body func()) {
	r.placeChecks(r.root)
	outer := r.guards
	r.guards = append(slices.Clip(outer), c)
	body()
	r.placeChecks(r.root)
	r.guards = outer
}

func (r *nestBuilder) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.BlockStmt:
		r.block(s.List)
	case *ast.ForStmt, *ast.RangeStmt:
		if failure := r.attempt(func() { r.loop(s) }); failure != nil {
			r.compound(s).Obstacle = failure.Text
		}
	case *ast.IfStmt:
		r.branch(s)
	case *ast.AssignStmt, *ast.DeclStmt, *ast.ExprStmt, *ast.IncDecStmt:
		r.simple(s)
	default:
		r.compound(s)
	}
}

func (r *nestBuilder) branch(s *ast.IfStmt) {
	if s.Init != nil {
		r.statement(s.Init)
	}
	c, ok := r.condition(s.Cond)
	if !ok {
		r.mustHoist(r, s.Cond)
		r.compound(s)
		return
	}
	r.guarded(c, func() { r.block(s.Body.List) })
	if s.Else != nil {
		r.guarded(c.Not(), func() { r.statement(s.Else) })
	}
}

// compound adds a statement with control flow of its own. An if statement's first part has been added.
func (r *nestBuilder) compound(s ast.Stmt) *ir.Statement {
	if exit := earlyExit(s); exit != nil {
		r.unsupported(exit, "it has a %s", r.quote(exit))
	}
	c := r.coder()
	var code ir.Code
	source := s
	if branch, ok := s.(*ast.IfStmt); ok {
		source = &ast.IfStmt{Cond: branch.Cond, Body: branch.Body, Else: branch.Else}
		code = slices.Concat(ir.Text("if "), c.code(branch.Cond), ir.Text(" "))
		c.conditional = true
		code = append(code, c.code(branch.Body)...)
		if branch.Else != nil {
			code = slices.Concat(code, ir.Text(" else "), c.code(branch.Else))
		}
	} else {
		code = c.code(s)
	}
	added := r.add(s, code)
	added.Accesses = r.dropKilledReads(added.Accesses, s)
	added.Reductions = r.reductions(code, source)
	r.rejectHiddenLoops(added, s)
	return added
}

// rejectHiddenLoops gives up on the enclosing loops if they cannot be parallel, and a statement contains loops that may be.
func (r *nestBuilder) rejectHiddenLoops(s *ir.Statement, source ...ast.Stmt) {
	if len(r.loops) == 0 || !slices.ContainsFunc(source, func(s ast.Stmt) bool { return contains(s, isLoop) }) {
		return
	}
	for _, a := range s.Accesses {
		if a.Write && a.Var.Kind == ir.Array && !slices.ContainsFunc(a.Symbols(), func(s *affine.Symbol) bool { return s.Iterator }) {
			r.unsupported(source[0], "its iterations may all write the same %v", a)
		}
	}
}

// dropKilledReads leaves only writes of the scalars that a statement assigns on every path before it reads them.
func (r *nestBuilder) dropKilledReads(accesses []*ir.Access, s ast.Stmt) []*ir.Access {
	for o, b := range r.bindings {
		if b.variable == nil || !r.usage.assignedIn(o, s) || !r.setsFirst(s, o) {
			continue
		}
		for i, a := range accesses {
			if a.Var == b.variable {
				accesses[i] = &ir.Access{Var: a.Var, Write: true}
			}
		}
	}
	return accesses
}

func (r *nestBuilder) setsFirst(s ast.Stmt, o types.Object) bool {
	switch s := s.(type) {
	case *ast.AssignStmt:
		return s.Tok == token.ASSIGN && len(s.Lhs) == 1 && r.object(s.Lhs[0]) == o && !r.mentions(s.Rhs[0], o) && !r.callsClosure(s)
	case *ast.IfStmt:
		return s.Init == nil && !r.mentions(s.Cond, o) && !r.callsClosure(s.Cond) && r.setsFirst(s.Body, o) && s.Else != nil && r.setsFirst(s.Else, o)
	case *ast.BlockStmt:
		i := slices.IndexFunc(s.List, func(inner ast.Stmt) bool { return r.mentions(inner, o) || r.callsClosure(inner) })
		return i >= 0 && r.setsFirst(s.List[i], o)
	}
	return false
}

// callsClosure reports whether a node may read variables that it does not name.
func (r *nestBuilder) callsClosure(root ast.Node) bool {
	return contains(root, func(id *ast.Ident) bool {
		b := r.bindings[r.object(id)]
		return b != nil && b.closure != nil
	})
}

func (r *nestBuilder) simple(s ast.Stmt) {
	r.mustHoist(r, s)
	if r.isRowMake(s) || r.bindAliases(s, includingIntegers) || r.wasHoisted(s) || r.copyOrClear(s) {
		return
	}
	if names, values, ok := definition(s); ok && len(names) == 1 && len(values) == 1 && r.object(names[0]) != nil {
		if b := r.array(r.object(names[0]), values[0]); b != nil {
			r.bindings[r.object(names[0])] = b
			return
		}
	}
	for _, part := range r.splitDefinition(s) {
		if !r.bindAliases(part, includingIntegers) {
			code, declares := r.coder().simple(part)
			r.add(s, code, declares...).Reductions = r.reductions(code, part)
		}
	}
}

// splitDefinition turns a, b := x, y into a statement for each, if all the names are new.
func (t *translator) splitDefinition(s ast.Stmt) (parts []ast.Stmt) {
	names, values, ok := definition(s)
	if !ok || len(names) < 2 || len(names) != len(values) || slices.ContainsFunc(names, func(e ast.Expr) bool { return t.info.Defs[e.(*ast.Ident)] == nil }) {
		return []ast.Stmt{s}
	}
	for i := range names {
		parts = append(parts, &ast.AssignStmt{Lhs: names[i : i+1], Tok: token.DEFINE, Rhs: values[i : i+1]})
	}
	return parts
}

// wasHoisted reports whether a statement is only a call that has been inlined.
func (t *translator) wasHoisted(s ast.Stmt) bool {
	if e, ok := s.(*ast.ExprStmt); ok {
		call, _ := ast.Unparen(e.X).(*ast.CallExpr)
		_, hoisted := t.hoisted[call]
		return hoisted
	}
	return false
}

// copyOrClear adds the loop that a call of copy or clear stands for, and reports whether the statement is one.
func (r *nestBuilder) copyOrClear(s ast.Stmt) bool {
	e, ok := s.(*ast.ExprStmt)
	if !ok {
		return false
	}
	name, args := r.builtin(e.X)
	if name != "copy" && name != "clear" {
		return false
	}
	to, from := r.coder().view(args[0]), r.coder().view(args[len(args)-1])
	if to == nil || from == nil || to.depth() != 1 || !to.stable || !from.stable {
		return false
	}
	if name == "clear" {
		from = nil
	} else if to.array == from.array && (to.lo != nil || from.lo != nil) {
		r.unsupported(s, "the copy may overlap its source")
	}
	r.fill(to, from, s)
	return true
}

// fill adds a loop that sets a view to another, or to zero.
func (r *nestBuilder) fill(to, from *view, at ast.Node) {
	count := to.length()
	var shape []affine.Expr
	if from != nil {
		count = affine.Extreme(affine.Min, count, from.length())
	}
	if to.isWhole() && (from == nil || from.isWhole()) {
		if from != nil {
			r.requireSameRows(to.array, from.array, at)
		}
		if shape = flatShape(to.array, to.length()); shape != nil && from != nil {
			shape[0] = affine.Extreme(affine.Min, shape[0], from.array.Extents[0])
		}
	}
	if shape == nil {
		shape = []affine.Expr{count}
	}
	r.countTo(shape, "", at, func(index affine.Expr) {
		c, value := r.coder(), zero(to.array)
		if from != nil {
			value = c.access(c.indexedInBounds(from, ir.Subscript{Expr: &index}, at), read)
		}
		r.add(at, slices.Concat(c.access(c.indexedInBounds(to, ir.Subscript{Expr: &index}, at), write), ir.Text(" = "), value))
	})
}
