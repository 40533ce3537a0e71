package source

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/ir"
)

// A controlBlock collects the nodes of a block that all ranks follow.
type controlBlock struct {
	*translator
	nodes []ir.Node
}

func (t *translator) controlNodes(list []ast.Stmt) []ir.Node {
	h, scope := &controlBlock{translator: t}, t.inScope
	h.block(list)
	t.inScope = scope
	return h.nodes
}

func (h *controlBlock) add(nodes ...ir.Node) {
	h.placeChecks()
	for _, n := range nodes {
		s, isSerial := n.(*ir.Serial)
		if isSerial && len(h.nodes) > 0 {
			if before, ok := h.nodes[len(h.nodes)-1].(*ir.Serial); ok {
				before.Code = slices.Concat(before.Code, ir.Text("\n"), s.Code)
				before.Declares, before.Opaque = slices.Concat(before.Declares, s.Declares), before.Opaque || s.Opaque
				before.Arrays = union(before.Arrays, s.Arrays)
				h.program.Notes = append(slices.Clip(h.program.Notes), ir.Note{Line: s.Line, Text: "runs on rank 0, in the same SERIAL call: " + s.Reason})
				continue
			}
		}
		h.nodes = append(h.nodes, n)
	}
}

func union(a, b []*ir.Var) []*ir.Var {
	all := slices.SortedFunc(slices.Values(slices.Concat(a, b)), func(x, y *ir.Var) int { return x.ID - y.ID })
	return slices.Compact(all)
}

func (h *controlBlock) block(list []ast.Stmt) {
	list = splitDeclarations(list)
	for i, s := range list {
		h.countStatement(s)
		h.placeChecks()
		switch s := s.(type) {
		case *ast.BlockStmt:
			h.block(s.List)
		case *ast.ReturnStmt:
			h.addReturn(s)
		case *ast.BranchStmt:
			h.add(&ir.Replicated{Code: ir.Text(s.Tok.String())})
		case *ast.IfStmt:
			h.branch(s)
		case *ast.ForStmt, *ast.RangeStmt:
			h.loop(s)
		case *ast.AssignStmt, *ast.DeclStmt, *ast.ExprStmt, *ast.IncDecStmt:
			h.simple(s, list[i+1:])
		default:
			h.addWhole(s, "")
		}
	}
	h.placeChecks()
}

func (h *controlBlock) simple(s ast.Stmt, rest []ast.Stmt) {
	if call := h.hoist(h, s); call != nil {
		h.add(h.serial(s, h.whyOrderMatters(call), func(c *coder) (ir.Code, []*ir.Var) { return c.simple(s) }))
		return
	}
	if h.isRowMake(s) || h.wasHoisted(s) || h.swap(s) || h.usage.reslices[s] && h.bindAliases(s, exceptIntegers) {
		return
	}
	if names, values, ok := definition(s); ok && len(values) == 0 {
		d := &ir.Declare{}
		for _, name := range names {
			if o := h.object(name); o != nil && !h.madeLater(o) {
				d.Vars = append(d.Vars, h.declare(o, name))
			}
		}
		h.add(d)
		return
	}
	if h.defineEach(s, rest) {
		return
	}
	var nodes []ir.Node
	if _, ok := s.(*ast.ExprStmt); ok && h.attempt(func() {
		nodes = h.nest(s, func(r *nestBuilder) {
			if !r.copyOrClear(s) {
				r.unsupported(s, "it is no copy")
			}
		})
	}) == nil {
		h.add(nodes...)
		return
	}
	h.addStatement(s, "", func(c *coder) (ir.Code, []*ir.Var) { return c.simple(s) })
	h.propagateValues(s)
}

// defineEach translates a definition one name at a time if any is of a slice or a closure, and reports whether it did.
func (h *controlBlock) defineEach(s ast.Stmt, rest []ast.Stmt) bool {
	if h.define(s, rest) {
		return true
	}
	parts := h.splitDefinition(s)
	if len(parts) == 1 || !slices.ContainsFunc(parts, func(part ast.Stmt) bool { return !isPlainValue(h.info.TypeOf(part.(*ast.AssignStmt).Lhs[0])) }) {
		return false
	}
	for _, part := range parts {
		if !h.define(part, rest) {
			h.addStatement(s, "", func(c *coder) (ir.Code, []*ir.Var) { return c.simple(part) })
		}
	}
	return true
}

// propagateValues substitutes the values of integers that are defined once into later expressions.
func (h *controlBlock) propagateValues(s ast.Stmt) {
	names, values, ok := definition(s)
	if !ok || len(names) != len(values) {
		return
	}
	for i, name := range names {
		if o := h.info.Defs[name.(*ast.Ident)]; o != nil && isInt(o.Type()) && h.bindings[o] != nil {
			kept := len(h.checks)
			if b := h.alias(o, values[i]); b != nil {
				h.bindings[o].value = b.value
			}
			h.takeChecks(kept) // the statement has made them
		}
	}
}

func (h *controlBlock) assign(vars []*ir.Var, value ast.Expr, at ast.Node) {
	if value == nil {
		h.add(&ir.Declare{Vars: vars})
		return
	}
	h.addStatement(at, "", func(c *coder) (ir.Code, []*ir.Var) { return c.assignment(vars, value, at), vars })
}

// addWhole adds a statement without analysing its parts.
func (h *controlBlock) addWhole(s ast.Stmt, obstacle string) {
	if exit := earlyExit(s); exit != nil {
		h.whollySerial(exit, "this %s leaves a statement that cannot be taken apart", h.quote(exit))
	}
	h.addStatement(s, obstacle, func(c *coder) (ir.Code, []*ir.Var) { return c.code(s), nil })
}

// addStatement adds one statement: for all ranks if it has only scalars, as a nest if it has
// elements too, and otherwise as serial code.
func (h *controlBlock) addStatement(at ast.Node, obstacle string, build func(*coder) (ir.Code, []*ir.Var)) {
	var nodes []ir.Node
	failure := h.attempt(func() {
		nodes = h.nest(at, func(r *nestBuilder) {
			code, declares := build(r.coder())
			r.add(at, code, declares...).Obstacle = obstacle
		})
	})
	if failure != nil {
		h.add(h.serial(at, failure.Text, build))
		return
	}
	n := nodes[0].(*ir.Nest)
	if s := n.Statements[0]; !slices.ContainsFunc(s.Accesses, func(a *ir.Access) bool { return a.Var.Kind == ir.Array }) {
		a, _ := at.(*ast.AssignStmt)
		h.add(&ir.Replicated{Code: s.Code, Declares: n.Declares, Short: a != nil && len(a.Lhs) == len(n.Declares)})
		return
	}
	h.add(n)
}

func (h *controlBlock) serial(at ast.Node, reason string, build func(*coder) (ir.Code, []*ir.Var)) *ir.Serial {
	c := &coder{translator: h.translator, serial: true}
	s := &ir.Serial{Line: h.line(at), Reason: reason}
	start, kept := h.tick(), len(h.checks)
	h.inSerial = true
	defer func() { h.inSerial = false }()
	s.Code, s.Declares = build(c)
	h.takeChecks(kept) // Go makes them in serial code
	for _, a := range s.Code.Accesses() {
		if a.Var.Kind == ir.Array {
			s.Arrays = union(s.Arrays, []*ir.Var{a.Var})
		}
		if c.sliced && a.Write && a.Var.Kind == ir.OnRank0 && a.Var.Basic == 0 && a.Var.Type != "error" {
			h.whollySerial(at, "%s may keep a part of a distributed array", h.quote(at))
		}
	}
	if s.Opaque = c.opaque; s.Opaque {
		s.Arrays = union(s.Arrays, h.inScope)
	}
	for _, v := range s.Arrays {
		if c.rearranges && h.invalidateViews(v, at, viewsOfRows) > start {
			h.whollySerial(at, "%s uses a name for a row of %s, and may swap its rows", h.quote(at), v.Name)
		}
	}
	return s
}

// value returns code for an expression that any rank can evaluate, after adding what computes it.
func (h *controlBlock) value(e ast.Expr, name string, typ types.Type) ir.Code {
	var code ir.Code
	if h.attempt(func() {
		code = h.coder().code(e)
		if slices.ContainsFunc(code.Accesses(), func(a *ir.Access) bool { return a.Var.Kind == ir.Array || a.Write }) {
			h.unsupported(e, "it needs a statement")
		}
	}) == nil {
		h.placeChecks()
		return code
	}
	v := h.newVar(name, typ, e)
	h.assign([]*ir.Var{v}, e, e)
	return readOf(v)
}

func (h *controlBlock) branch(s *ast.IfStmt) {
	outer := h.nodes
	if h.attempt(func() {
		h.nodes = nil
		if s.Init != nil {
			h.block([]ast.Stmt{s.Init})
		}
		h.hoist(h, s.Cond)
		n := &ir.If{Cond: h.value(s.Cond, "holds", types.Typ[types.Bool]), Then: h.controlNodes(s.Body.List)}
		if s.Else != nil {
			n.Else = h.controlNodes([]ast.Stmt{s.Else})
		}
		h.add(n)
	}) != nil {
		h.nodes = outer
		h.addWhole(s, "")
		return
	}
	h.nodes = append(outer, h.nodes...)
}

// namedResults declares the function's results that have names.
func (t *translator) namedResults(results *types.Tuple, at ast.Node) []ir.Node {
	d := &ir.Declare{}
	for o := range results.Variables() {
		t.results = append(t.results, o)
		if o.Name() != "" && !t.madeLater(o) {
			v := t.declare(o, at)
			d.Vars = append(d.Vars, v)
			nameIfBlank(v, "unnamed")
		}
	}
	return []ir.Node{d}
}

func (h *controlBlock) addReturn(s *ast.ReturnStmt) {
	if call := h.hoist(h, s); call != nil && len(s.Results) > 1 {
		h.unsupported(call, "%s", h.whyOrderMatters(call))
	}
	r := &ir.Return{}
	var vars []*ir.Var
	for i, o := range h.results {
		var b *binding
		switch {
		case len(s.Results) == 0:
			b = h.lookup(o, s)
		case len(s.Results) < len(h.results):
			vars = append(vars, h.newVar("result", o.Type(), s))
			b = &binding{variable: vars[i]}
		default:
			b = h.result(s.Results[i])
		}
		switch {
		case b == nil:
			r.Values = append(r.Values, h.value(s.Results[i], "result", o.Type()))
		case b.view != nil && !b.view.isWhole():
			h.whollySerial(s, "it returns a part of %s", b.view.array.Name)
		case b.view != nil:
			r.Values = append(r.Values, readOf(b.view.array))
		default:
			r.Values = append(r.Values, readOf(b.variable))
		}
	}
	if vars != nil {
		h.assign(vars, s.Results[0], s)
	}
	h.add(r)
}

// result returns the binding of a result that is a whole array or a variable on rank 0, or nil.
func (h *controlBlock) result(e ast.Expr) *binding {
	var b *binding
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && len(h.hoisted[call]) == 1 {
		if b = h.hoisted[call][0]; b.stale {
			h.ambiguous(e, h.quote(e))
		}
	} else if o, ok := h.object(e).(*types.Var); ok {
		b = h.lookup(o, e)
	}
	sendable := shareable(h.info.TypeOf(e)) || isError(h.info.TypeOf(e))
	if b != nil && (b.view != nil && b.view.isWhole() || b.variable != nil && b.variable.Kind == ir.OnRank0 && sendable) {
		return b
	}
	return nil
}
