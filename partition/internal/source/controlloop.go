package source

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A controlLoop is a loop that all ranks follow, round the current code.
type controlLoop struct {
	start int      // by the clock
	loop  *ir.Loop // if it counts between stable bounds
}

func (t *translator) isControlIterator(s *affine.Symbol) bool {
	return slices.ContainsFunc(t.controlLoops, func(l controlLoop) bool { return l.loop != nil && l.loop.Iterator == s })
}

// loop adds a loop as a nest, or else round nests, or else as one statement.
func (h *controlBlock) loop(s ast.Stmt) {
	if r, ok := s.(*ast.RangeStmt); ok {
		h.hoist(h, r.X)
		h.placeChecks()
	}
	var nodes []ir.Node
	failure := h.attempt(func() { nodes = h.nest(s, func(r *nestBuilder) { r.loop(s) }) })
	if failure == nil {
		h.add(nodes...)
		return
	}
	reason := failure.Text
	if failure.Line != h.line(s) {
		reason += fmt.Sprintf(" (line %d)", failure.Line.Number)
	}
	if h.attempt(func() { nodes = h.controlLoop(s, reason) }) == nil {
		h.add(nodes...)
		return
	}
	h.addWhole(s, reason)
}

// controlLoop translates a loop that all ranks follow, and whose body has nests.
func (t *translator) controlLoop(s ast.Stmt, reason string) []ir.Node {
	if len(t.controlLoops) == maxDepth {
		t.refuse(s, "loops are nested more than %d deep", maxDepth)
	}
	before, body := &controlBlock{translator: t}, &controlBlock{translator: t}
	loop, scope, outer := &ir.For{Line: t.line(s), Reason: reason}, t.inScope, t.controlLoops
	t.controlLoops = append(slices.Clip(outer), controlLoop{start: t.tick()})
	var list []ast.Stmt
	if classic, ok := s.(*ast.ForStmt); ok {
		loop.Header, list = before.classicHeader(classic, body), classic.Body.List
		loop.Endless = classic.Cond == nil && !breaks(classic.Body)
	} else {
		loop.Header, list = before.rangeHeader(s.(*ast.RangeStmt), body), s.(*ast.RangeStmt).Body.List
	}
	before.placeChecks()
	body.block(list)
	for _, n := range body.nodes {
		if m, ok := n.(*ir.Make); ok && !t.arrays[m.Array].aliased {
			body.add(&ir.Free{Array: m.Array})
		}
	}
	loop.Body, t.inScope, t.controlLoops = body.nodes, scope, outer
	if earlyExit(s) == nil && !worthDistributing(loop) {
		t.unsupported(s, "%s", reason)
	}
	return append(before.nodes, loop)
}

// breaks reports whether a loop's body has a break of that loop.
func breaks(body *ast.BlockStmt) (found bool) {
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.SelectStmt:
			return false
		case *ast.BranchStmt:
			found = found || n.Tok == token.BREAK
		}
		return true
	})
	return found
}

// worthDistributing reports whether a loop's nests have more work than moving arrays for its serial code would cost.
func worthDistributing(loop *ir.For) bool {
	depth, axes, moves := 0, 1, false
	for _, n := range ir.Each[ir.Node](loop.Body) {
		switch n := n.(type) {
		case *ir.Nest:
			for _, s := range n.Statements {
				depth = max(depth, len(s.Loops))
			}
		case *ir.Serial:
			for _, v := range n.Arrays {
				axes = max(axes, v.Axes)
			}
		case *ir.Swap:
			moves = true
		}
	}
	return moves || depth >= axes
}

// scalarStatement returns a statement that every rank can run in a loop's header.
func (t *translator) scalarStatement(s ast.Stmt) ir.Code {
	if s == nil {
		return nil
	}
	kept := len(t.checks)
	code := t.coder().code(s)
	if len(t.checks) > kept || slices.ContainsFunc(code.Accesses(), func(a *ir.Access) bool { return a.Var.Kind == ir.Array }) {
		t.unsupported(s, "its header uses an array")
	}
	return code
}

// classicHeader puts any test that the header cannot hold at the start of the body.
func (h *controlBlock) classicHeader(s *ast.ForStmt, body *controlBlock) ir.Code {
	var first, test ir.Code
	names, _, _ := definition(s.Init)
	for _, name := range names {
		if o := h.object(name); h.usage.escapes[o] {
			h.unsupported(s, "a pointer or a closure can keep each round's %s", o.Name())
		}
	}
	if h.attempt(func() { first = h.scalarStatement(s.Init) }) != nil {
		h.block([]ast.Stmt{s.Init})
	}
	for _, p := range first.Pieces() {
		if p.Access != nil && p.Access.Var.Kind == ir.Local {
			p.Access.Var.Kind = ir.Scalar
		}
	}
	if first != nil {
		h.noteCounter(s)
	}
	if s.Cond != nil {
		h.hoist(body, s.Cond)
		test = body.value(s.Cond, "holds", types.Typ[types.Bool])
		if len(body.nodes) > 0 {
			body.add(&ir.If{Cond: slices.Concat(ir.Text("!("), test, ir.Text(")")), Then: []ir.Node{&ir.Replicated{Code: ir.Text("break")}}})
			test = nil
		}
	}
	return join([]ir.Code{first, test, h.scalarStatement(s.Post)}, "; ")
}

// noteCounter records the range of a loop's induction variable, if it has one, for proofs about subscripts.
func (h *controlBlock) noteCounter(s *ast.ForStmt) {
	var o types.Object
	if h.attempt(func() { o = h.inductionVariable(s) }) != nil {
		return
	}
	b := h.bindings[o]
	var l *ir.Loop
	kept := len(h.checks)
	failure := h.attempt(func() { l = h.header(s, o, b.variable.Symbol) })
	h.takeChecks(kept) // the header makes them
	h.bindings[o] = b
	h.symbols[b.variable.Symbol] = symbolFacts{stable: s.Init.(*ast.AssignStmt).Tok == token.DEFINE}
	if failure == nil && lists.All(l.Domain().Symbols(), func(s *affine.Symbol) bool { return h.symbols[s].stable }) {
		h.controlLoops[len(h.controlLoops)-1].loop = l
	}
}

func (h *controlBlock) rangeHeader(s *ast.RangeStmt, body *controlBlock) ir.Code {
	count, over := h.rangeExtent(s)
	h.placeChecks()
	key, value := h.object(s.Key), h.object(s.Value)
	if key == nil && value == nil {
		return slices.Concat(ir.Text("range "), intCode(count))
	}
	if over != nil && over.array.Swappable && value != nil {
		h.unsupported(s, "%s is swapped", over.array.Name)
	}
	index := h.newVar("i", types.Typ[types.Int], s)
	if key != nil {
		index = h.declare(key, s)
	}
	h.symbols[index.Symbol] = symbolFacts{stable: true}
	if h.stable(count) {
		h.controlLoops[len(h.controlLoops)-1].loop = countingLoop(index.Symbol, count, h.line(s))
	}
	if value != nil {
		if over.depth() > 1 {
			h.bindRangeValue(s, over, symbolOf(index))
		} else {
			body.add(h.nest(s.X, func(r *nestBuilder) {
				code, v := h.bindRangeValue(s, over, symbolOf(index))
				r.add(s, code, v)
			})...)
		}
	}
	return slices.Concat(writeOf(index), ir.Text(" := range "), intCode(count))
}
