package source

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// Go's own bounds checks cover the elements that the output indexes. The source's rows and subslices are not in the
// output, so each of their checks is proved redundant, hoisted before the nest, or else written out in place.

// A check is a bounds check that the original would have made.
type check struct {
	holds   *affine.Cond // if it is affine
	code    ir.Code
	message string
}

// addCheck adds a bounds check, unless it provably passes.
func (t *translator) addCheck(c affine.Cond, at ast.Node, problem string) {
	if !t.knowsIterators(c) {
		t.unsupported(at, "%s depends on the loop that it bounds", t.quote(at))
	}
	linear, either := isAffine(c), []affine.Cond{c}
	for _, s := range c.Symbols() {
		if t.program.Definitions[s].Array != nil { // no length is negative
			either = append(either, affine.Compare(affine.Of(s), token.LSS, affine.Expr{}))
		}
	}
	if linear && t.prove(affine.Or(either...)) {
		return
	}
	k := check{code: condCode(c), message: t.line(at).String() + ": " + t.quote(at) + " " + problem}
	if linear {
		k.holds = &c
	}
	t.checks = append(slices.Clip(t.checks), k)
}

// addIndexCheck adds the bounds check of a subscript whose value is stable.
func (t *translator) addIndexCheck(s ir.Subscript, length affine.Expr, at ast.Node) {
	if s.Expr != nil {
		t.addCheck(affine.Between(*s.Expr, affine.Expr{}, length), at, "is out of range")
		return
	}
	code := slices.Concat(ir.Text("0 <= "), s.Code, ir.Text(" && "), s.Code, ir.Text(" < "), intCode(length))
	t.checks = append(slices.Clip(t.checks), check{code: code, message: t.line(at).String() + ": " + t.quote(at) + " is out of range"})
}

func isAffine(c affine.Cond) bool {
	return c.Left.IsAffine() && c.Right.IsAffine() && lists.All(c.Parts, isAffine)
}

// knowsIterators reports whether the current code lies within the loops of all iterators in a condition.
func (t *translator) knowsIterators(c affine.Cond) bool {
	return !slices.ContainsFunc(c.Symbols(), func(s *affine.Symbol) bool {
		return s.Iterator && (t.currentNest == nil || !slices.ContainsFunc(t.currentNest.loops, func(l *ir.Loop) bool { return l.Iterator == s }))
	})
}

// takeChecks removes the checks after the first so many, and returns them.
func (t *translator) takeChecks(kept int) []check {
	taken := t.checks[kept:]
	t.checks = t.checks[:kept:kept]
	return taken
}

// underCondition runs work on code that Go evaluates only if a condition holds.
func (t *translator) underCondition(c affine.Cond, work func()) {
	kept := len(t.checks)
	work()
	for _, k := range t.takeChecks(kept) {
		k.code = slices.Concat(condCode(c.Not()), ir.Text(" || "), k.code)
		if k.holds != nil {
			either := affine.Or(c.Not(), *k.holds)
			k.holds = &either
			if !t.knowsIterators(either) {
				panic(unsupported{Line: t.program.Line, Text: "a check depends on the loop that it bounds"})
			}
		}
		t.checks = append(t.checks, k)
	}
}

func condCode(c affine.Cond) ir.Code {
	if !c.IsJoin() {
		return slices.Concat(intCode(c.Left), ir.Text(" "+c.Op.String()+" "), intCode(c.Right))
	}
	if len(c.Parts) == 0 {
		return ir.Text(strconv.FormatBool(c.IsTrue()))
	}
	parts := make([]ir.Code, len(c.Parts))
	for i, part := range c.Parts {
		parts[i] = condCode(part)
		if part.Op == token.LOR {
			parts[i] = slices.Concat(ir.Text("("), parts[i], ir.Text(")"))
		}
	}
	return join(parts, " "+c.Op.String()+" ")
}

// call returns code that makes the check, and is true.
func (k check) call() ir.Code {
	return slices.Concat(ir.Code{{SpmdFunc: "Check"}, {Text: "("}}, k.code, ir.Text(", "+strconv.Quote(k.message)+")"))
}

// checkedStatement returns one of a list of statements, after its checks.
func (c *coder) checkedStatement(s ast.Stmt) ir.Code {
	kept := len(c.checks)
	var code ir.Code
	if !c.bindAliases(s, includingIntegers) {
		code = c.code(s)
	}
	for _, k := range slices.Backward(c.takeChecks(kept)) {
		code = slices.Concat(k.call(), ir.Text(";"), code)
	}
	return code
}

// checkedCondition returns a condition that may not be reached, with its checks.
func (c *coder) checkedCondition(e ast.Expr) ir.Code {
	kept := len(c.checks)
	code := c.code(e)
	for _, k := range slices.Backward(c.takeChecks(kept)) {
		code = slices.Concat(ir.Text("("), k.call(), ir.Text(" && ("), code, ir.Text("))"))
	}
	return code
}

// checked returns a node with its checks, if it is one that can hold them.
func (c *coder) checked(n, outer ast.Node) (ir.Code, bool) {
	switch outer := outer.(type) {
	case *ast.BlockStmt, *ast.CaseClause:
		if _, clause := n.(*ast.CaseClause); !clause {
			if s, ok := n.(ast.Stmt); ok {
				return c.checkedStatement(s), true
			}
		}
	case *ast.IfStmt:
		if n == outer.Cond {
			return c.checkedCondition(outer.Cond), true
		}
	case *ast.ForStmt:
		if n == outer.Cond {
			return c.checkedCondition(outer.Cond), true
		}
	case *ast.BinaryExpr:
		if n == outer.Y && (outer.Op == token.LAND || outer.Op == token.LOR) {
			return c.checkedCondition(outer.Y), true
		}
	}
	return nil, false
}

// canCheckEarly reports whether a node's checks may be made before the nodes that enclose it.
func canCheckEarly(n ast.Node, stack []ast.Node) bool {
	for _, outer := range slices.Backward(stack) {
		switch outer := outer.(type) {
		case *ast.ForStmt:
			if n != outer.Init {
				return false
			}
		case *ast.IfStmt, *ast.SwitchStmt:
			return false
		}
		n = outer
	}
	return true
}

// failures returns the values of the parameters for which a condition fails somewhere in some loops.
func (t *translator) failures(c affine.Cond, here *ir.Statement) isl.Set {
	return t.world.Space("S", here.Iterators()).Set(affine.And(here.Domain(), c.Not())).Parameters().Coalesce()
}

// conditionAgainst returns the condition that the parameters lie outside a set.
func (t *translator) conditionAgainst(failing isl.Set) affine.Cond {
	return t.world.Scanner(t.world.Holds(affine.And())).Cond(failing).Not()
}

// placeChecks emits the pending checks: before the nest if they are affine, and otherwise as statements. It must run
// before the loops or guards change.
func (r *nestBuilder) placeChecks(at ast.Node) {
	defer r.world.Release(r.world.Mark())
	for _, k := range r.takeChecks(0) {
		switch {
		case len(r.loops) == 0 && len(r.statements) == 0:
			r.preconditions = append(slices.Clip(r.preconditions), k)
		case k.holds == nil:
			r.add(at, k.call())
		default:
			if failing := r.failures(*k.holds, &ir.Statement{Loops: r.loops, Guards: r.guards}); !failing.IsEmpty() {
				r.preconditions = append(slices.Clip(r.preconditions), check{code: condCode(r.conditionAgainst(failing)), message: k.message})
			}
		}
	}
}

// placeChecks emits the pending checks.
func (h *controlBlock) placeChecks() {
	for _, k := range h.takeChecks(0) {
		h.nodes = append(h.nodes, &ir.Require{Cond: k.code, Message: k.message})
	}
}
