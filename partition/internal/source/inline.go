package source

import (
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A helper is a function of the package, or a closure, whose body can stand for a call.
type helper struct {
	name      string
	signature *types.Signature
	body      *ast.BlockStmt
	pure      bool // so the call can stay
	closure   bool
}

func (t *translator) helper(call *ast.CallExpr) *helper {
	var h *helper
	switch o := t.object(call.Fun).(type) {
	case *types.Func:
		if d := t.functions[o]; d != nil && d.Body != nil && d.Type.TypeParams == nil && t.typeError(d) == nil {
			h = &helper{name: o.Name(), signature: o.Signature(), body: d.Body, pure: t.pure(o)}
		}
	case *types.Var:
		if b := t.bindings[o]; b != nil && b.closure != nil {
			h = &helper{name: o.Name(), signature: t.info.TypeOf(b.closure).(*types.Signature), body: b.closure.Body, closure: true}
		}
	}
	if h == nil || h.signature.Variadic() || len(call.Args) != h.signature.Params().Len() || slices.Contains(t.inlining, h.body) || len(t.inlining) > maxDepth {
		return nil
	}
	if at, _ := unsupportedStatement(h.body); at != nil {
		return nil
	}
	return h
}

func (t *translator) enterHelper(h *helper, at ast.Node) (leave func()) {
	t.countStatement(at)
	outer := t.inlining
	t.inlining = append(slices.Clip(outer), h.body)
	return func() { t.inlining = outer }
}

// countStatement enforces the limits on statements and time, since nested inlining can grow exponentially.
func (t *translator) countStatement(at ast.Node) {
	t.statements++
	if t.statements > maxStatements {
		t.refuse(at, "with its calls inlined, the function has more than %d statements; translate a part of it", maxStatements)
	}
	if t.limit.Err() != nil {
		t.refuse(at, "%v", context.Cause(t.limit))
	}
}

// argument returns what a parameter can stand for without a variable of its own, or nil.
func (t *translator) argument(o *types.Var, arg ast.Expr) *binding {
	outer := t.currentNest
	if outer == nil && !t.usesNonlocal(arg) { // a helper cannot change its caller's own variables, so those need not be stable
		t.currentNest = &nestBuilder{start: t.tick()}
	}
	b := t.alias(o, arg)
	t.currentNest = outer
	if from, ok := t.object(arg).(*types.Var); ok && b == nil && t.usage.isImmutable(o) && !t.usage.swapped[o] && from.Kind() != types.PackageVar {
		// Whatever a pointer or a closure can change is on rank 0, so these keep their values during the call.
		given := t.lookup(from, arg)
		if keeps := given.view == nil && (given.variable == nil || given.variable.Kind != ir.OnRank0); keeps && types.Identical(from.Type(), o.Type()) {
			return &binding{variable: given.variable, value: given.value, closure: given.closure}
		}
	}
	return b
}

// usesNonlocal reports whether an expression depends on a variable that other code can reach.
func (t *translator) usesNonlocal(e ast.Expr) bool {
	for v := range t.effectOf(e).reads {
		if isGlobal(v) || t.nonlocal[v] {
			return true
		}
	}
	return false
}

// bindArguments binds a helper's parameters if none needs a variable, and reports whether it did.
func (t *translator) bindArguments(h *helper, call *ast.CallExpr) bool {
	bindings := make([]*binding, len(call.Args))
	for i, arg := range call.Args {
		if bindings[i] = t.argument(h.signature.Params().At(i), arg); bindings[i] == nil {
			return false
		}
	}
	for i, b := range bindings {
		t.bindings[h.signature.Params().At(i)] = b
	}
	return true
}

func (t *translator) noteInlined(h *helper, call *ast.CallExpr) {
	if note := t.note(call, "%s is inlined", h.name); !slices.Contains(t.program.Notes, note) {
		t.program.Notes = append(slices.Clip(t.program.Notes), note)
	}
}

func (c *coder) call(call *ast.CallExpr) (ir.Code, bool) {
	if results, ok := c.hoisted[call]; ok {
		values := lists.Map(results, func(b *binding) ir.Code { return c.codeFor(b, nil, call, nil) })
		return join(values, ", "), true
	}
	if !c.serial && c.formats(call) {
		args := c.codes(call.Args)
		return slices.Concat(ir.Text(c.qualified(c.callee(call))+"("), join(args, ", "), ir.Text(")")), true
	}
	if c.serial {
		name, _ := c.builtin(call)
		c.opaque = c.opaque || c.effectOf(call).unknown || name == "append" // spare capacity may be another array
	}
	if name, args := c.builtin(call); (name == "copy" || name == "clear" || name == "append") && c.serial && c.holdsRows(args[0]) {
		c.whollySerial(call, "%s replaces rows", c.quote(call))
	} else if name == "len" {
		if n, ok := c.integer(call); ok && isArray(c.info.TypeOf(args[0])) && !c.serial {
			return intCode(n), true
		}
	}
	h := c.helper(call)
	if h == nil || h.pure || c.serial {
		return nil, false
	}
	var code ir.Code
	if failure := c.attempt(func() { code = c.inlineExpression(h, call) }); failure != nil {
		c.unsupported(call, "it calls %s, in which %s (line %d)", h.name, failure.Text, failure.Line.Number)
	}
	c.noteInlined(h, call)
	return code, true
}

// inlineExpression returns a helper's result, or failing that its body as a function literal.
func (c *coder) inlineExpression(h *helper, call *ast.CallExpr) ir.Code {
	if result := c.soleResult(h); result != nil && c.bindArguments(h, call) {
		defer c.enterHelper(h, call)()
		conversion := ""
		if contains(result, isShift) { // the constant in 1<<k takes its type from its context
			conversion = c.typeText(h.signature.Results().At(0).Type())
		}
		return slices.Concat(ir.Text(conversion+"("), c.code(result), ir.Text(")"))
	}
	var parameters, args, results []ir.Code
	bindings := make([]*binding, len(call.Args))
	for i, arg := range call.Args {
		if bindings[i] = c.argument(h.signature.Params().At(i), arg); bindings[i] == nil {
			args = append(args, c.code(arg))
		}
	}
	local := func(o *types.Var) ir.Code {
		v := c.declare(o, call)
		if v.Kind != ir.Scalar {
			c.unsupported(call, "%s", c.whyOnRank0(v, o))
		}
		v.Kind = ir.Local
		nameIfBlank(v, "unnamed")
		return slices.Concat(readOf(v), ir.Text(" "+v.Type))
	}
	for i, b := range bindings {
		if o := h.signature.Params().At(i); b == nil {
			parameters = append(parameters, local(o))
		} else {
			c.bindings[o] = b
		}
	}
	for o := range h.signature.Results().Variables() {
		results = append(results, local(o))
	}
	defer c.enterHelper(h, call)()
	outer := c.conditional
	c.conditional = true
	body := c.statementList(h.body.List)
	c.conditional = outer
	return slices.Concat(ir.Text("func("), join(parameters, ", "), ir.Text(") ("), join(results, ", "), ir.Text(") { // "+h.name+"\n"),
		body, ir.Text("\n}("), join(args, ", "), ir.Text(")"))
}

// soleResult returns e if a helper's body is "return e", and e has the same type and value in place of the call.
func (c *coder) soleResult(h *helper) ast.Expr {
	if len(h.body.List) != 1 || h.signature.Results().Len() != 1 {
		return nil
	}
	r, ok := h.body.List[0].(*ast.ReturnStmt)
	declared := h.signature.Results().At(0)
	if !ok || declared.Name() != "" || c.info.Types[r.Results[0]].Value != nil || !types.Identical(c.info.TypeOf(r.Results[0]), declared.Type()) {
		return nil
	}
	return r.Results[0]
}

func isShift(e *ast.BinaryExpr) bool { return e.Op == token.SHL || e.Op == token.SHR }

// A sink receives the statements of an inlined body: a nest, or a block that all ranks follow.
type sink interface {
	block(list []ast.Stmt)
	// assign adds a statement that gives new variables the value of an expression, or zero if it is nil.
	assign(vars []*ir.Var, value ast.Expr, at ast.Node)
	// array returns the binding of a name for a slice that is no alias, or nil.
	array(o types.Object, value ast.Expr) *binding
}

// split returns a helper's statements, and apart from them the return that ends it, if any.
func (h *helper) split() (list []ast.Stmt, last *ast.ReturnStmt) {
	list = h.body.List
	if len(list) > 0 {
		if last, ok := list[len(list)-1].(*ast.ReturnStmt); ok {
			return list[:len(list)-1], last
		}
	}
	return list, nil
}

// worthHoisting reports whether a helper is more than an expression, works on arrays or is a closure, and returns only at its end.
func (t *translator) worthHoisting(h *helper) bool {
	list, last := h.split()
	results := h.signature.Results()
	switch {
	case len(h.body.List) == 0:
		return true
	case last == nil && results.Len() > 0, slices.ContainsFunc(list, exitsEarly):
		return false
	case last != nil && len(last.Results) != 0 && len(last.Results) != results.Len():
		return false
	}
	arrays := h.closure || anyVariable(h.signature.Params(), isArray) || anyVariable(results, isArray)
	calls := contains(h.body, func(call *ast.CallExpr) bool {
		inner := t.helper(call)
		return inner != nil && !inner.pure
	})
	return arrays && (len(list) > 0 || calls || anyVariable(results, isNotScalar))
}

// inlineStatements puts a helper's statements into a sink, and returns its results.
func (t *translator) inlineStatements(to sink, h *helper, call *ast.CallExpr) (results []*binding) {
	bindings := make([]*binding, len(call.Args))
	for i, arg := range call.Args {
		o := h.signature.Params().At(i)
		if bindings[i] = t.argument(o, arg); bindings[i] == nil {
			bindings[i] = t.bindToVariable(to, o, arg)
		}
	}
	for i, b := range bindings {
		t.bindings[h.signature.Params().At(i)] = b
	}
	defer t.enterHelper(h, call)()
	t.noteInlined(h, call)
	for o := range h.signature.Results().Variables() {
		delete(t.bindings, o)
		if o.Name() != "" && !t.madeLater(o) {
			to.assign([]*ir.Var{t.declare(o, call)}, nil, call)
		}
	}
	list, last := h.split()
	to.block(list)
	if last != nil {
		t.mustHoist(to, last)
	}
	for i := range h.signature.Results().Len() {
		o := h.signature.Results().At(i)
		if len(last.Results) == 0 {
			named := *t.lookup(o, last)
			results = append(results, &named)
			continue
		}
		if t.learned.results[o] == nil {
			t.learned.results[o] = types.NewVar(o.Pos(), o.Pkg(), h.name+"Result", o.Type())
		}
		unnamed := t.learned.results[o]
		b := t.argument(unnamed, last.Results[i])
		if b == nil || b.value != nil && !t.stable(*b.value) {
			b = t.bindToVariable(to, unnamed, last.Results[i])
		}
		results = append(results, b)
	}
	maps.DeleteFunc(t.hoisted, func(inner *ast.CallExpr, _ []*binding) bool {
		return h.body.Pos() <= inner.Pos() && inner.Pos() < h.body.End()
	})
	return results
}

// bindToVariable gives a parameter or a result a variable of its own.
func (t *translator) bindToVariable(to sink, o *types.Var, value ast.Expr) *binding {
	defer t.rebind(o, t.bindings[o])
	if b := to.array(o, value); b != nil {
		return b
	}
	v := t.declare(o, value)
	nameIfBlank(v, "unused")
	to.assign([]*ir.Var{v}, value, value)
	return &binding{variable: v}
}

// assignment returns code that gives variables the value of an expression, or zero if it is nil.
func (c *coder) assignment(vars []*ir.Var, value ast.Expr, at ast.Node) ir.Code {
	var left []ir.Code
	for _, v := range vars {
		if v.Kind == ir.OnRank0 {
			c.needsSerial(at, c.whyOnRank0(v, nil))
		}
		left = append(left, writeOf(v))
	}
	right := zero(vars[0])
	if value != nil {
		right = c.code(value)
	}
	return slices.Concat(join(left, ", "), ir.Text(" = "), right)
}
