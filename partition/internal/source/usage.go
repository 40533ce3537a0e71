package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// usage is what a package does with its variables, apart from declaring them.
type usage struct {
	info        *types.Info
	uses        map[types.Object][]token.Pos
	assigned    map[types.Object][]token.Pos // itself, or a field or an element of its value
	escapes     map[types.Object]bool        // by its address, or to a closure that assigns it
	swapped     map[types.Object]bool        // a slice, which is swapped with others
	selected    map[types.Object]int         // how often a field is read through it
	counted     map[types.Object][]ast.Node  // the loops that start by assigning it
	empty       map[types.Object]bool        // declared with no value
	initial     map[types.Object]ast.Expr    // the value that it is declared with
	captured    map[types.Object]bool        // a closure uses it
	swaps       map[*ast.AssignStmt]bool
	reslices    map[ast.Stmt]bool // a = a[:n], among a function's own statements
	joinedSwaps map[ast.Stmt]bool // swaps that the source writes as three statements
}

func collectUsage(files []*ast.File, info *types.Info) usage {
	u := usage{info: info, uses: map[types.Object][]token.Pos{}, assigned: map[types.Object][]token.Pos{}, escapes: map[types.Object]bool{},
		swapped: map[types.Object]bool{}, selected: map[types.Object]int{}, counted: map[types.Object][]ast.Node{}, empty: map[types.Object]bool{},
		initial: map[types.Object]ast.Expr{}, captured: map[types.Object]bool{},
		swaps: map[*ast.AssignStmt]bool{}, reslices: map[ast.Stmt]bool{}, joinedSwaps: map[ast.Stmt]bool{}}
	for id, o := range info.Uses {
		u.uses[o] = append(u.uses[o], id.Pos())
	}
	for _, f := range files {
		ast.PreorderStack(f, nil, func(n ast.Node, stack []ast.Node) bool {
			u.note(n, stack)
			return true
		})
	}
	return u
}

func (u *usage) note(n ast.Node, stack []ast.Node) {
	switch n := n.(type) {
	case *ast.BlockStmt:
		u.joinSwaps(n)
	case *ast.Ident:
		if o := u.info.Uses[n]; o != nil && captures(stack, o) {
			u.captured[o] = true
		}
	case *ast.ValueSpec:
		for i, id := range n.Names {
			u.empty[u.info.Defs[id]] = len(n.Values) == 0
			if len(n.Values) == len(n.Names) {
				u.initial[u.info.Defs[id]] = ast.Unparen(n.Values[i])
			}
		}
	case *ast.AssignStmt:
		for i, target := range n.Lhs {
			if id, ok := target.(*ast.Ident); ok && u.info.Defs[id] != nil && len(n.Rhs) == len(n.Lhs) {
				u.initial[u.info.Defs[id]] = ast.Unparen(n.Rhs[i])
			}
		}
		if u.reslices[n] = u.isReslice(n, stack[len(stack)-2]); u.reslices[n] {
			return
		}
		if u.swaps[n] = u.isSwap(n) || u.isHandover(n, stack[len(stack)-1]); u.swaps[n] {
			for _, target := range n.Lhs {
				u.swapped[objectOf(u.info, target)] = true
			}
			return
		}
		u.assign(stack, n.Lhs...)
	case *ast.IncDecStmt:
		u.assign(stack, n.X)
	case *ast.RangeStmt:
		u.assign(stack, n.Key, n.Value)
	case *ast.ForStmt:
		if first, ok := n.Init.(*ast.AssignStmt); ok && first.Tok == token.ASSIGN {
			o := objectOf(u.info, first.Lhs[0])
			u.counted[o] = append(u.counted[o], n)
		}
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			u.escapes[u.root(n.X)] = true
		}
	case *ast.SliceExpr:
		if _, ok := underlying(u.info, n.X).(*types.Array); ok {
			u.escapes[u.root(n.X)] = true
		}
	case *ast.SelectorExpr:
		s := u.info.Selections[n]
		if s != nil && s.Kind() == types.FieldVal {
			u.selected[objectOf(u.info, n.X)]++
		} else if s != nil {
			_, byAddress := types.Unalias(s.Obj().(*types.Func).Signature().Recv().Type()).(*types.Pointer)
			if _, isPointer := underlying(u.info, n.X).(*types.Pointer); byAddress && !isPointer {
				u.escapes[u.root(n.X)] = true
			}
		}
	}
}

func underlying(info *types.Info, e ast.Expr) types.Type {
	if t := info.TypeOf(e); t != nil {
		return t.Underlying()
	}
	return nil
}

// baseOperand strips the fields and array indices from an expression, leaving the value that contains it.
func baseOperand(info *types.Info, e ast.Expr) ast.Expr {
	for {
		switch x := ast.Unparen(e).(type) {
		case *ast.SelectorExpr:
			if info.Selections[x] == nil {
				return x.Sel
			}
			e = x.X
		case *ast.IndexExpr:
			if _, ok := underlying(info, x.X).(*types.Array); !ok {
				return x
			}
			e = x.X
		default:
			return x
		}
	}
}

func (u *usage) root(e ast.Expr) types.Object { return objectOf(u.info, baseOperand(u.info, e)) }

func (u *usage) assign(stack []ast.Node, targets ...ast.Expr) {
	for _, target := range targets {
		if id, ok := target.(*ast.Ident); target == nil || ok && u.info.Defs[id] != nil {
			continue
		}
		o := u.root(target)
		if o == nil {
			continue
		}
		u.assigned[o] = append(u.assigned[o], target.Pos())
		u.escapes[o] = u.escapes[o] || captures(stack, o)
	}
}

// captures reports whether any of some nodes is a closure that a local variable lies outside of.
func captures(stack []ast.Node, o types.Object) bool {
	v, ok := o.(*types.Var)
	return ok && !isGlobal(v) && slices.ContainsFunc(stack, func(n ast.Node) bool {
		_, closure := n.(*ast.FuncLit)
		return closure && o.Pos() < n.Pos()
	})
}

// chainOf returns the two sides of a list's first three statements, if each assigns one value and only the first may declare it.
func chainOf(list []ast.Stmt) (to, from []ast.Expr) {
	for k, s := range list[:min(3, len(list))] {
		if a, ok := s.(*ast.AssignStmt); ok && len(a.Lhs) == 1 && (a.Tok == token.ASSIGN || k == 0 && a.Tok == token.DEFINE) {
			to, from = append(to, a.Lhs[0]), append(from, a.Rhs[0])
		}
	}
	if len(to) < 3 {
		return nil, nil
	}
	return to, from
}

// joinSwaps rewrites kept := a; a = b; b = kept as one assignment.
func (u *usage) joinSwaps(block *ast.BlockStmt) {
	for i := 0; i+3 <= len(block.List); i++ {
		to, from := chainOf(block.List[i:])
		if to == nil {
			continue
		}
		swap := &ast.AssignStmt{Lhs: to[1:], TokPos: to[1].End(), Tok: token.ASSIGN, Rhs: []ast.Expr{from[1], from[0]}}
		if kept := objectOf(u.info, to[0]); kept != nil && kept.Pos() == to[0].Pos() && kept == objectOf(u.info, from[2]) && len(u.uses[kept]) == 1 &&
			objectOf(u.info, from[0]) == objectOf(u.info, to[1]) && u.isSwap(swap) {
			block.List, u.joinedSwaps[swap] = slices.Replace(block.List, i, i+3, ast.Stmt(swap)), true
		}
	}
}

func (u *usage) isReslice(s *ast.AssignStmt, owner ast.Node) bool {
	_, inFunction := owner.(*ast.FuncDecl)
	slice, sliced := s.Rhs[0].(*ast.SliceExpr)
	v, _ := objectOf(u.info, s.Lhs[0]).(*types.Var)
	return inFunction && sliced && s.Tok == token.ASSIGN && len(s.Lhs) == 1 && v != nil && v.Kind() == types.ParamVar &&
		objectOf(u.info, slice.X) == v && isArray(v.Type())
}

// isSwap reports whether an assignment only permutes slices.
func (u *usage) isSwap(s *ast.AssignStmt) bool {
	if s.Tok != token.ASSIGN || len(s.Lhs) != len(s.Rhs) {
		return false
	}
	from := map[types.Object]bool{}
	for _, e := range s.Rhs {
		from[objectOf(u.info, e)] = true
	}
	for _, e := range s.Lhs {
		o := objectOf(u.info, e)
		if o == nil || !from[o] || !isArray(o.Type()) {
			return false
		}
		delete(from, o)
	}
	return true
}

// isHandover reports whether an assignment is the last use of a slice that its block declared, as in cur = next.
func (u *usage) isHandover(s *ast.AssignStmt, block ast.Node) bool {
	if _, ok := block.(*ast.BlockStmt); !ok || s.Tok != token.ASSIGN || len(s.Lhs) != 1 {
		return false
	}
	to, from := objectOf(u.info, s.Lhs[0]), objectOf(u.info, s.Rhs[0])
	if _, isVariable := from.(*types.Var); !isVariable || to == nil {
		return false
	}
	return isArray(from.Type()) && !u.captured[from] && from.Pos() > block.Pos() && from.Pos() < block.End() && slices.Max(u.uses[from]) < s.End()
}

// isImmutable reports whether a variable keeps the value that it was declared with.
func (u *usage) isImmutable(o types.Object) bool { return len(u.assigned[o]) == 0 && !u.escapes[o] }

func (u *usage) assignedIn(o types.Object, n ast.Node) bool {
	return u.escapes[o] || slices.ContainsFunc(u.assigned[o], func(at token.Pos) bool { return n.Pos() <= at && at < n.End() })
}

// isOnlyCounter reports whether a local variable is used nowhere but in loops that start by assigning it.
func (u *usage) isOnlyCounter(o types.Object) bool {
	v, ok := o.(*types.Var)
	return ok && v.Kind() == types.LocalVar && !u.captured[o] && !slices.ContainsFunc(u.uses[o], func(at token.Pos) bool {
		return !slices.ContainsFunc(u.counted[o], func(loop ast.Node) bool { return loop.Pos() <= at && at < loop.End() })
	})
}
