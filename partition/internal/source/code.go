package source

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A use says what code does with a variable or an element.
type use int

const (
	read use = iota
	write
	update
)

// A coder turns one statement's syntax into code. Unless that is serial code, anything that must run on a particular rank is unsupported.
type coder struct {
	*translator
	serial      bool
	conditional bool
	uses        map[ast.Expr]use

	opaque     bool // the serial code may reach any array
	sliced     bool // it has an array as a slice
	rearranges bool // and may swap its rows
}

func (t *translator) coder() *coder { return &coder{translator: t} }

// code returns a node's text, with pieces of their own for all that may have to be rewritten.
func (c *coder) code(root ast.Node) (code ir.Code) {
	outer, at := c.conditional, root.Pos()
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		c.conditional = outer || isConditional(n, stack)
		kept := len(c.checks)
		var replacement ir.Code
		var replaced bool
		if !c.serial {
			c.requireSupported(n, stack)
			replacement, replaced = c.checked(n, parent(stack))
		}
		if !replaced {
			replacement, replaced = c.replace(n, stack)
		}
		if !c.serial && len(c.checks) > kept && !canCheckEarly(n, stack) {
			c.unsupported(n, "the bounds of %s cannot be checked here", c.quote(n))
		}
		if replaced {
			code, at = slices.Concat(code, ir.Text(c.text(at, n.Pos())), replacement), n.End()
		}
		return !replaced
	})
	c.conditional = outer
	return append(code, ir.Piece{Text: c.text(at, root.End())})
}

func (c *coder) codes(list []ast.Expr) []ir.Code {
	return lists.Map(list, func(e ast.Expr) ir.Code { return c.code(e) })
}

// isConditional reports whether the nodes that enclose a node can complete without evaluating it.
func isConditional(n ast.Node, stack []ast.Node) bool {
	for _, outer := range slices.Backward(stack) {
		switch outer := outer.(type) {
		case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.FuncLit:
			if s, ok := outer.(*ast.IfStmt); !ok || n != s.Cond {
				return true
			}
		case *ast.BinaryExpr:
			if n == outer.Y && (outer.Op == token.LAND || outer.Op == token.LOR) {
				return true
			}
		}
		n = outer
	}
	return false
}

// setUse records what an assignment does with some expressions.
func (c *coder) setUse(u use, targets ...ast.Expr) {
	if c.uses == nil {
		c.uses = map[ast.Expr]use{}
	}
	for _, target := range targets {
		if target == nil {
			continue
		}
		if h := baseOperand(c.info, target); h == ast.Unparen(target) {
			c.uses[h] = u
		} else {
			c.uses[h] = update // the rest of the value stays
		}
	}
}

// requireSupported gives up unless a node is of a kind that only computes values and assigns variables and elements.
func (c *coder) requireSupported(n ast.Node, stack []ast.Node) {
	allowed := true
	switch n := n.(type) {
	case *ast.ArrayType, *ast.BasicLit, *ast.BinaryExpr, *ast.CallExpr, *ast.CompositeLit, *ast.Ident, *ast.IndexExpr, *ast.IndexListExpr,
		*ast.KeyValueExpr, *ast.ParenExpr, *ast.SelectorExpr, *ast.Ellipsis, *ast.StructType, *ast.FieldList, *ast.Field,
		*ast.AssignStmt, *ast.BlockStmt, *ast.BranchStmt, *ast.CaseClause, *ast.DeclStmt, *ast.EmptyStmt, *ast.ExprStmt, *ast.ForStmt,
		*ast.IfStmt, *ast.IncDecStmt, *ast.RangeStmt, *ast.ReturnStmt, *ast.SwitchStmt, *ast.GenDecl, *ast.ValueSpec, *ast.Comment, *ast.CommentGroup:
	case *ast.UnaryExpr:
		allowed = n.Op != token.AND && n.Op != token.ARROW
	case *ast.SliceExpr: // that of a Go array is a way to change it
		_, ofArray := underlying(c.info, n.X).(*types.Array)
		allowed = !ofArray
	case *ast.FuncLit:
		c.unsupported(n, "it has a closure")
	default:
		allowed = false
	}
	if !allowed {
		c.unsupported(n, "it has %s", c.quote(n))
	}
	c.checkOrder(n, stack)
}

func (c *coder) replace(n ast.Node, stack []ast.Node) (ir.Code, bool) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		if c.isRowMake(n) || !c.serial && len(stack) > 0 && c.bindAliases(n, includingIntegers) {
			return nil, true
		}
		if c.serial {
			c.checkRows(n)
		}
		isDistributed := func(e ast.Expr) bool { return c.lookup(c.object(e), e).view != nil }
		if c.usage.joinedSwaps[n] || c.usage.swaps[n] && slices.ContainsFunc(slices.Concat(n.Lhs, n.Rhs), isDistributed) {
			if c.serial {
				c.whollySerial(n, "it swaps slices within serial code")
			}
			c.unsupported(n, "it swaps slices")
		}
		if n.Tok == token.ASSIGN || n.Tok == token.DEFINE {
			c.setUse(write, n.Lhs...)
		} else {
			c.setUse(update, n.Lhs...)
		}
	case *ast.IncDecStmt:
		c.setUse(update, n.X)
	case *ast.DeclStmt:
		return nil, n.Decl.(*ast.GenDecl).Tok == token.CONST
	case *ast.RangeStmt:
		c.setUse(update, n.Key, n.Value)
		return c.rangeOverArray(n)
	case *ast.Ident:
		return c.name(n, stack)
	case *ast.SelectorExpr:
		if _, ok := c.object(n.X).(*types.PkgName); ok {
			return c.name(n.Sel, stack)
		}
	case *ast.IndexExpr:
		return c.element(n)
	case *ast.CallExpr:
		return c.call(n)
	case *ast.BinaryExpr:
		if c.isFactor(n, parent(stack)) {
			return ir.Code{{Factor: c.code(n)}}, true
		}
	case *ast.FuncLit:
		if call, ok := parent(stack).(*ast.CallExpr); c.serial && (!ok || !slices.Contains(call.Args, ast.Expr(n))) {
			c.whollySerial(n, "it keeps a closure")
		}
	}
	return nil, false
}

// holdsRows reports whether an expression is a distributed array, or a plane of one, that is made of slices.
func (c *coder) holdsRows(e ast.Expr) bool {
	axes := 0
	if typ := c.info.TypeOf(e); typ != nil {
		axes, _ = arrayType(typ)
	}
	return axes > 1 && c.view(e) != nil
}

// checkRows gives up if an assignment replaces rows of a distributed array, other than by swapping its own.
func (c *coder) checkRows(s *ast.AssignStmt) {
	texts := func(list []ast.Expr) []string { return slices.Sorted(slices.Values(lists.Map(list, types.ExprString))) }
	var swapped *ir.Var
	for _, target := range s.Lhs {
		row, ok := ast.Unparen(target).(*ast.IndexExpr)
		if !ok || !c.holdsRows(row.X) {
			continue
		}
		array := c.view(row.X).array
		if swapped = cmp.Or(swapped, array); swapped != array || !slices.Equal(texts(s.Lhs), texts(s.Rhs)) {
			c.whollySerial(s, "%s replaces a row", c.quote(s))
		}
	}
}

func parent(stack []ast.Node) ast.Node {
	if len(stack) == 0 {
		return nil
	}
	return stack[len(stack)-1]
}

func (c *coder) needsSerial(at ast.Node, reason string) {
	if !c.serial {
		c.unsupported(at, "%s", reason)
	}
}

func (c *coder) isFactor(n *ast.BinaryExpr, outer ast.Node) bool {
	product, ok := outer.(*ast.BinaryExpr)
	return ok && !c.conditional && (n.Op == token.MUL || n.Op == token.QUO) && (product.Op == token.MUL || product.Op == token.QUO) &&
		basicInfo(c.info.TypeOf(n))&types.IsFloat != 0 && c.info.Types[n].Value == nil
}

func (c *coder) name(id *ast.Ident, stack []ast.Node) (ir.Code, bool) {
	o := c.object(id)
	if v, ok := o.(*types.Var); o == nil || ok && v.IsField() {
		return nil, false
	}
	if _, ok := o.(*types.Var); ok && c.info.Defs[id] != nil {
		v := c.declare(o, id)
		v.Kind = ir.Local
		if !isPlainValue(o.Type()) {
			c.needsSerial(id, id.Name+" is a "+v.Type)
		}
		return writeOf(v), true
	}
	switch o := o.(type) {
	case *types.Var:
		return c.codeFor(c.lookup(o, id), o, id, stack), true
	case *types.Const:
		if o.Pkg() != nil && o.Parent() != o.Pkg().Scope() {
			return readOf(c.lookup(o, id).variable), true
		}
	case *types.Builtin:
		if call, ok := parent(stack).(*ast.CallExpr); !ok || !c.isOperator(call) && o.Name() != "panic" {
			c.needsSerial(id, "it calls "+o.Name())
		}
	case *types.Func:
		if !c.pure(o) {
			c.needsSerial(id, "it calls "+types.ExprString(calledAs(id, stack)))
			c.opaque = c.opaque || o.Pkg() != nil && !c.standard(o.Pkg())
		}
		if o.Signature().Recv() != nil {
			return nil, false
		}
	}
	return ir.Text(c.qualified(o)), true
}

func calledAs(id *ast.Ident, stack []ast.Node) ast.Expr {
	switch outer := parent(stack).(type) {
	case *ast.CallExpr:
		if s, ok := outer.Fun.(*ast.SelectorExpr); ok && s.Sel == id {
			return s
		}
	case *ast.SelectorExpr:
		return outer
	}
	return id
}

// codeFor returns the code for what a name or an inlined call stands for.
func (c *coder) codeFor(b *binding, o types.Object, at ast.Expr, stack []ast.Node) ir.Code {
	switch {
	case b.closure != nil:
		if c.serial {
			c.whollySerial(at, "serial code uses the closure %s", c.quote(at))
		}
		c.unsupported(at, "the closure %s cannot be inlined here", c.quote(at))
	case b.stale:
		c.ambiguous(at, c.quote(at))
	case b.view != nil:
		c.needsSerial(at, "it uses "+c.quote(at)+" as a whole")
		changes := !c.onlyReads(at, stack)
		c.sliced = c.sliced || changes && !c.assignsElement(at, stack)
		c.rearranges = c.rearranges || changes && c.reachesRows(at, stack)
		return c.asSlice(b.view, changes)
	case b.variable == nil:
		return intCode(*b.value)
	}
	v, u := b.variable, c.uses[at]
	switch {
	case v.Kind == ir.OnRank0:
		c.needsSerial(at, c.whyOnRank0(v, o))
		c.opaque = c.opaque || o == nil || !isPlainValue(o.Type()) && !c.isHandle(o.Type())
	case v.Global && u != read:
		c.needsSerial(at, "it assigns the global "+v.Name)
	}
	return ir.Code{{Access: &ir.Access{Var: v, Read: u != write, Write: u != read, Conditional: c.conditional}}}
}

func (c *coder) whyOnRank0(v *ir.Var, o types.Object) string {
	switch {
	case o != nil && !v.Global && c.usage.escapes[o]:
		return "it uses " + v.Name + ", which a pointer or a closure can change"
	case o != nil && !v.Global && isArray(o.Type()):
		return "it uses " + v.Name + ", a slice that is neither a parameter nor made by make, or is reassigned"
	case v.Global:
		return "it uses " + v.Name + ", a global of type " + v.Type
	}
	return "it uses " + v.Name + ", of type " + v.Type
}

// assignsElement reports whether a mention of a slice is the start of a[i][j] = x.
func (c *coder) assignsElement(e ast.Expr, stack []ast.Node) bool {
	e = withIndices(e, stack)
	return c.uses[e] != read && isPointerFree(c.info.TypeOf(e))
}

// reachesRows reports whether a mention of a slice assigns a row, or passes on a slice of rows.
func (c *coder) reachesRows(e ast.Expr, stack []ast.Node) bool {
	e = withIndices(e, stack)
	axes, _ := arrayType(c.info.TypeOf(e))
	return axes > 1 || axes == 1 && c.uses[e] != read
}

// withIndices returns an expression with the indices that follow it.
func withIndices(e ast.Expr, stack []ast.Node) ast.Expr {
	for _, outer := range slices.Backward(stack) {
		index, ok := outer.(*ast.IndexExpr)
		if !ok || index.X != e {
			break
		}
		e = index
	}
	return e
}

func (c *coder) element(e *ast.IndexExpr) (ir.Code, bool) {
	if c.serial || isArray(c.info.TypeOf(e)) {
		return nil, false
	}
	v := c.indexedView(e.X)
	if v == nil {
		return nil, false
	}
	return c.access(c.indexed(v, c.subscript(e.Index), e), c.uses[e]), true
}

// rangeOverArray rewrites a range loop within a statement as one over the indices.
func (c *coder) rangeOverArray(s *ast.RangeStmt) (ir.Code, bool) {
	if c.serial {
		return nil, false
	}
	v := c.view(s.X)
	if v == nil {
		return nil, false
	}
	if s.Tok == token.ASSIGN || !v.stable {
		c.unsupported(s, "it uses %s as a whole", c.quote(s.X))
	}
	key, value := c.object(s.Key), c.object(s.Value)
	if key == nil && value == nil {
		c.conditional = true
		return slices.Concat(ir.Text("for range "), intCode(v.length()), c.code(s.Body)), true
	}
	index := c.newVar("k", types.Typ[types.Int], s)
	if key != nil {
		index = c.declare(key, s)
	}
	index.Kind, c.conditional = ir.Local, true
	code := slices.Concat(ir.Text("for "), writeOf(index), ir.Text(" := range "), intCode(v.length()), ir.Text(" {\n"))
	if value != nil {
		item := c.indexedInBounds(v, ir.Subscript{Code: readOf(index)}, s.X)
		if v.depth() == 1 {
			code = slices.Concat(code, c.code(s.Value), ir.Text(" := "), c.access(item, read), ir.Text("\n"))
		} else if !c.usage.isImmutable(value) || key != nil && !c.usage.isImmutable(key) {
			c.unsupported(s, "the loop assigns its own variables")
		} else {
			c.bindView(value, item)
		}
	}
	return slices.Concat(code, c.statementList(s.Body.List), ir.Text("\n}")), true
}

// statementList returns statements whose names end with them.
func (c *coder) statementList(list []ast.Stmt) ir.Code {
	var lines []ir.Code
	for _, s := range list {
		if code := c.checkedStatement(s); code != nil {
			lines = append(lines, code)
		}
	}
	return join(lines, "\n")
}

// simple returns a statement as code. The variables that it defines are declared apart.
func (c *coder) simple(s ast.Stmt) (code ir.Code, declares []*ir.Var) {
	names, values, ok := definition(s)
	if !ok {
		return c.code(s), nil
	}
	var left []ir.Code
	right := c.codes(values)
	c.setUse(write, names...)
	for i, name := range names {
		o := c.info.Defs[name.(*ast.Ident)]
		if o == nil || o.Name() == "_" {
			left = append(left, c.code(name))
			continue
		}
		v := c.declare(o, name)
		if len(values) == len(names) && c.isConstantTable(o, values[i]) {
			v.Kind = ir.Scalar
		}
		if len(values) == len(names) && c.usage.isImmutable(o) {
			c.bindings[o].periodic = c.periodic(values[i])
		}
		declares, left = append(declares, v), append(left, c.codeFor(c.bindings[o], o, name, nil))
		if len(values) == 0 {
			right = append(right, zero(v))
		}
	}
	return slices.Concat(join(left, ", "), ir.Text(" = "), join(right, ", ")), declares
}

// isConstantTable reports whether a variable is a literal slice that is only read, so that each rank can make its own.
func (c *coder) isConstantTable(o types.Object, value ast.Expr) bool {
	literal, ok := value.(*ast.CompositeLit)
	if !ok || !isArray(o.Type()) || !c.usage.isImmutable(o) || c.serial {
		return false
	}
	hasPointers := func(id *ast.Ident) bool { return c.info.Types[id].IsValue() && !isPointerFree(c.info.TypeOf(id)) }
	return !contains(literal, hasPointers) && !c.mayChange(o, c.inlining[len(c.inlining)-1])
}

func zero(v *ir.Var) ir.Code {
	switch {
	case v.Basic&types.IsNumeric != 0:
		return ir.Text("0")
	case v.Basic&types.IsBoolean != 0:
		return ir.Text("false")
	}
	return ir.Text("*new(" + v.Type + ")")
}
