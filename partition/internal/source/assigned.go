package source

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A plain copy gets a struct's fields by value, and returns those that it assigns after its own results: a number as it
// is, and for a slice that is swapped, the place among its like of the field from which it came.
// The functions that assign fields are written out where they are called.

func (u *unpacker) assignedFields(o operand) []*types.Var {
	return lists.Filter(fieldsOf(o.typ), func(f *types.Var) bool { return o.stateful && u.assigned[f] })
}

// outcome returns the variable that is returned for a field.
func (u *unpacker) outcome(o operand, f *types.Var) string {
	if isArray(f.Type()) {
		return u.derived(u.field(o, f).stem, " from")
	}
	return u.field(o, f).stem
}

func (u *unpacker) outcomes(o operand) []string {
	return lists.Map(u.assignedFields(o), func(f *types.Var) string { return u.outcome(o, f) })
}

// like returns the fields with which one may be swapped, itself among them.
func (u *unpacker) like(o operand, f *types.Var) []*types.Var {
	return lists.Filter(u.assignedFields(o), func(g *types.Var) bool { return types.Identical(f.Type(), g.Type()) })
}

// withOutcomes adds the assigned fields to the results of the first copy, and to its body.
func (u *unpacker) withOutcomes(d *ast.FuncDecl, results []string, body string) ([]string, string) {
	o, own, first := u.operands[u.structOf(d)], u.signatureOf(d).Results(), ""
	if !o.stateful {
		return results, body
	}
	if at, reason := unsupportedStatement(d.Body); at != nil {
		u.fail(at, "%s assigns fields, and %s", d.Name.Name, reason)
	}
	for _, f := range u.assignedFields(o) {
		typ := u.typeText(f.Type())
		if isArray(f.Type()) {
			typ, first = "int", fmt.Sprintf("%s%s := %d; ", first, u.outcome(o, f), slices.Index(u.like(o, f), f))
		}
		if own.Len() > 0 && own.At(0).Name() != "" {
			typ = "_ " + typ
		}
		results = append(results, typ)
	}
	if body = "{" + first + body[1:]; own.Len() == 0 {
		body = fmt.Sprintf("%s\nreturn %s }", strings.TrimRight(body[:len(body)-1], "\n"), strings.Join(u.outcomes(o), ", "))
	}
	return results, body
}

// replaceReturn adds the assigned fields to what the first copy returns.
func (u *unpacker) replaceReturn(o operand, r *ast.ReturnStmt) string {
	d := u.chain[0]
	values, own := lists.Map(r.Results, func(e ast.Expr) string { return u.rewrite(e) }), u.signatureOf(d).Results()
	if values == nil {
		values = lists.Map(slices.Collect(own.Variables()), (*types.Var).Name)
	}
	if len(values) != own.Len() || slices.Contains(values, "_") || contains(d.Body, func(f *ast.FuncLit) bool { return f.Pos() < r.Pos() && r.Pos() < f.End() }) {
		u.fail(r, "%s assigns fields, and returns from a closure or does not list its results", d.Name.Name)
	}
	return "return " + strings.Join(append(values, u.outcomes(o)...), ", ")
}

// structOf returns a function's only input that is unpacked into fields, or nil.
func (u *unpacker) structOf(d *ast.FuncDecl) *types.Var {
	if all := lists.Filter(inputs(u.signatureOf(d)), func(v *types.Var) bool { return u.packing(v.Type()) == ir.Fields }); len(all) == 1 {
		return all[0]
	}
	return nil
}

// ownField returns the field of a function's struct that an expression names, or nil.
func (u *unpacker) ownField(d *ast.FuncDecl, e ast.Expr) *types.Var {
	if s, ok := e.(*ast.SelectorExpr); ok && u.structOf(d) != nil && u.object(s.X) == u.structOf(d) {
		if selection := u.info.Selections[s]; selection.Kind() == types.FieldVal && len(selection.Index()) == 1 {
			return selection.Obj().(*types.Var)
		}
	}
	return nil
}

// A fieldSwap gives some fields the slices of the same ones, in another order.
type fieldSwap struct{ to, from []*types.Var }

// findSwaps records the statements of a list that swap fields. Where three do so through a variable, the second stands for all.
func (u *unpacker) findSwaps(d *ast.FuncDecl, list []ast.Stmt) {
	through := map[types.Object]map[ast.Node]fieldSwap{}
	for i, s := range list {
		if swap, ok := u.swapIn(d, s); ok {
			u.swaps[s] = swap
		}
		to, from := chainOf(list[i:])
		if to == nil {
			continue
		}
		swap, ok := u.swapIn(d, &ast.AssignStmt{Lhs: to[1:], Tok: token.ASSIGN, Rhs: []ast.Expr{from[1], from[0]}})
		if kept := u.object(to[0]); ok && kept != nil && kept == u.object(from[2]) && u.ownField(d, from[0]) == swap.to[0] {
			if through[kept] == nil {
				through[kept] = map[ast.Node]fieldSwap{}
			}
			through[kept][s], through[kept][list[i+1]], through[kept][list[i+2]] = fieldSwap{}, swap, fieldSwap{}
		}
	}
	for kept, statements := range through {
		for _, s := range list {
			if u.declaresOnly(s, kept) {
				statements[s] = fieldSwap{}
			}
		}
		isAmong := func(at token.Pos) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(statements)), func(s ast.Node) bool { return s.Pos() <= at && at < s.End() })
		}
		if isAmong(kept.Pos()) && lists.All(u.usage.uses[kept], isAmong) {
			maps.Copy(u.swaps, statements)
		}
	}
}

// declaresOnly reports whether a statement is var v T.
func (u *unpacker) declaresOnly(s ast.Stmt, v types.Object) bool {
	d, ok := s.(*ast.DeclStmt)
	return ok && len(d.Decl.(*ast.GenDecl).Specs) == 1 &&
		contains(d, func(spec *ast.ValueSpec) bool {
			return len(spec.Names) == 1 && spec.Values == nil && u.info.Defs[spec.Names[0]] == v
		})
}

func (u *unpacker) swapIn(d *ast.FuncDecl, n ast.Node) (fieldSwap, bool) {
	s, ok := n.(*ast.AssignStmt)
	if !ok || s.Tok != token.ASSIGN || len(s.Lhs) != len(s.Rhs) {
		return fieldSwap{}, false
	}
	field := func(e ast.Expr) *types.Var { return u.ownField(d, e) }
	to, from := lists.Map(s.Lhs, field), lists.Map(s.Rhs, field)
	for i, f := range to {
		if f == nil || !isArray(f.Type()) || slices.Contains(to[:i], f) || !slices.Contains(from, f) || !types.Identical(f.Type(), to[0].Type()) {
			return fieldSwap{}, false
		}
	}
	return fieldSwap{to, from}, true
}

func (s fieldSwap) text(name func(*types.Var) string) string {
	return human.Join(s.to, name, ", ") + " = " + human.Join(s.from, name, ", ")
}

// calleeWithStruct returns the function to which a call passes d's struct, or nil.
func (u *unpacker) calleeWithStruct(d *ast.FuncDecl, n ast.Node) *ast.FuncDecl {
	if call, ok := n.(*ast.CallExpr); ok && u.structOf(d) != nil {
		if callee, args := u.calleeAndArguments(call); slices.ContainsFunc(args, func(e ast.Expr) bool { return u.object(e) == u.structOf(d) }) {
			return callee
		}
	}
	return nil
}

// findAssigned records the fields that a function assigns, itself or through those that it calls, and reports whether there are any.
func (u *unpacker) findAssigned(d *ast.FuncDecl) (found bool) {
	found, again := u.assigns[d]
	if again || d.Body == nil {
		return found
	}
	u.assigns[d] = false
	for n := range ast.Preorder(d.Body) {
		var targets []ast.Expr
		switch n := n.(type) {
		case *ast.BlockStmt:
			u.findSwaps(d, n.List)
		case *ast.CaseClause:
			u.findSwaps(d, n.Body)
		case *ast.AssignStmt:
			targets = n.Lhs
		case *ast.IncDecStmt:
			targets = []ast.Expr{n.X}
		}
		for _, f := range u.swaps[n].to {
			u.assigned[f], found = true, true
		}
		for _, e := range targets {
			if f := u.ownField(d, e); f != nil && basicInfo(f.Type()) != 0 {
				u.assigned[f], found = true, true
			}
		}
		if callee := u.calleeWithStruct(d, n); callee != nil && u.findAssigned(callee) {
			found = true
		}
	}
	u.assigns[d] = found
	return found
}

// replaceAssigning returns what stands for a swap of fields or a call that assigns some, or "" for any other node.
func (u *unpacker) replaceAssigning(n, outer ast.Node) string {
	d := u.chain[len(u.chain)-1]
	o := u.operands[u.structOf(d)]
	if !o.stateful {
		return ""
	}
	if r, ok := n.(*ast.ReturnStmt); ok {
		return u.replaceReturn(o, r)
	}
	if inList(outer) {
		if swap, ok := u.swaps[n]; ok && swap.to == nil {
			return " "
		} else if ok {
			return swap.text(func(f *types.Var) string { return u.field(o, f).stem }) + "; " +
				swap.text(func(f *types.Var) string { return u.outcome(o, f) })
		}
		switch s := n.(type) {
		case *ast.ExprStmt:
			if u.assigns[u.calleeWithStruct(d, s.X)] {
				return u.inPlace(s.X.(*ast.CallExpr), nil)
			}
		case *ast.AssignStmt:
			if len(s.Rhs) == 1 && u.assigns[u.calleeWithStruct(d, s.Rhs[0])] && lists.All(s.Lhs, func(e ast.Expr) bool { _, ok := e.(*ast.Ident); return ok }) {
				return u.inPlace(s.Rhs[0].(*ast.CallExpr), s)
			}
		}
	}
	if u.assigns[u.calleeWithStruct(d, n)] {
		u.fail(n, "%s assigns fields, and is neither a statement nor all that is assigned to a variable", u.quote(n))
	}
	if e, ok := n.(ast.Expr); ok && u.assigned[u.ownField(d, e)] && isArray(u.info.TypeOf(e)) && !onlyUses(outer, e) {
		u.fail(n, "%s assigns the field %s", d.Name.Name, u.quote(n))
	}
	return ""
}

// onlyUses reports whether a node is sure to leave as it is the slice that one of its operands names.
func onlyUses(n ast.Node, e ast.Expr) bool {
	switch n := n.(type) {
	case *ast.IndexExpr, *ast.SliceExpr, *ast.CallExpr, nil:
		return true
	case *ast.RangeStmt:
		return n.X == e
	case *ast.AssignStmt:
		return !slices.Contains(n.Lhs, e)
	}
	return false
}

// maxInPlace bounds the calls that are written out.
const maxInPlace = 1000

// inPlace returns the body of a function that assigns fields, as a block that stands for its call.
func (u *unpacker) inPlace(call *ast.CallExpr, assignment *ast.AssignStmt) string {
	d, args := u.calleeAndArguments(call)
	s := u.signatureOf(d)
	u.checkInPlace(d, call, len(args))
	var names, values, results []string
	var before, block string
	for i, v := range inputs(s) {
		switch a := u.arguments(call)[i]; {
		case u.packing(v.Type()) == ir.Plain:
			value := u.rewrite(args[i])
			if !isArray(v.Type()) {
				value = "(" + u.typeText(v.Type()) + ")(" + value + ")"
			}
			names, values = append(names, u.nameIfUsed(d, v)), append(values, value)
		case a.packing != ir.Plain && slices.Equal(fieldsOf(a.typ), fieldsOf(v.Type())):
			u.operands[v] = a.operand
			u.requireUnhidden(a.operand, d)
		default:
			u.fail(call, "it passes %s to %s", u.quote(args[i]), d.Name.Name)
		}
	}
	if names != nil {
		block = "var " + strings.Join(names, ", ") + " = " + strings.Join(values, ", ") + "; "
	}
	u.chain = append(u.chain, d)
	for v := range s.Results().Variables() {
		results = append(results, u.name(fmt.Sprint("result", u.placed, "_", len(results))))
		before += fmt.Sprintf("var %s %s; ", results[len(results)-1], u.typeText(v.Type()))
		if u.nameIfUsed(d, v) != "_" {
			block += fmt.Sprintf("var %s %s; ", v.Name(), u.typeText(v.Type()))
		}
	}
	block += u.writeOut(d, d.Body.List, results)
	u.chain = u.chain[:len(u.chain)-1]
	text := before + "{ " + block + "\n" + u.lineMark(call) + "}"
	if assignment != nil {
		return fmt.Sprintf("%s; %s %v %s", text, human.Join(assignment.Lhs, func(e ast.Expr) string { return u.rewrite(e) }, ", "), assignment.Tok, strings.Join(results, ", "))
	} else if results != nil {
		return text + "; " + strings.Repeat("_, ", len(results)-1) + "_ = " + strings.Join(results, ", ")
	}
	return text
}

// writeOut returns some of a function's statements, with assignments to its results for its returns.
// What follows an if that ends in one becomes its else.
func (u *unpacker) writeOut(d *ast.FuncDecl, list []ast.Stmt, results []string) (text string) {
	each := func(list []ast.Expr) string {
		return human.Join(list, func(e ast.Expr) string { return u.rewrite(e) }, ", ")
	}
	for i, statement := range list {
		text += "\n" + u.lineMark(statement)
		switch s := statement.(type) {
		case *ast.ReturnStmt:
			if s.Results != nil {
				return text + strings.Join(results, ", ") + " = " + each(s.Results)
			} else if results != nil {
				u.fail(s, "%s assigns fields, and does not list its results where it returns", d.Name.Name)
			}
			return text
		case *ast.IfStmt:
			if endsInReturn(s.Body) && s.Init == nil && s.Else == nil && !slices.ContainsFunc(list[i:], u.redeclares) {
				return text + "if " + u.rewrite(s.Cond) + " {" + u.writeOut(d, s.Body.List, results) + "\n} else {" + u.writeOut(d, list[i+1:], results) + "\n}"
			}
		case *ast.AssignStmt:
			if u.usage.joinedSwaps[s] { // it has no text of its own
				text += each(s.Lhs) + " = " + each(s.Rhs)
				continue
			}
		}
		if contains(statement, func(*ast.ReturnStmt) bool { return true }) {
			u.fail(statement, "%s assigns fields, and returns from within this statement", d.Name.Name)
		}
		text += u.rewriteWithin(statement, d.Body)
	}
	return text
}

func endsInReturn(b *ast.BlockStmt) bool {
	if len(b.List) == 0 {
		return false
	}
	_, ok := b.List[len(b.List)-1].(*ast.ReturnStmt)
	return ok
}

// redeclares reports whether a statement has an old variable before its :=, which in an inner block would be a new one.
func (u *unpacker) redeclares(s ast.Stmt) bool {
	a, ok := s.(*ast.AssignStmt)
	return ok && a.Tok == token.DEFINE && slices.ContainsFunc(a.Lhs, func(e ast.Expr) bool { return u.info.Uses[e.(*ast.Ident)] != nil })
}

// checkInPlace gives up unless a function's body means the same within its callers.
func (u *unpacker) checkInPlace(d *ast.FuncDecl, call *ast.CallExpr, arguments int) {
	s, name := u.signatureOf(d), d.Name.Name
	if _, pointer := u.structOf(d).Type().Underlying().(*types.Pointer); !pointer {
		u.fail(d, "%s assigns fields of its own copy of %s", name, u.structOf(d).Name())
	}
	if u.placed++; u.placed > maxInPlace || slices.Contains(u.chain, d) || s.Variadic() || s.TypeParams() != nil || s.RecvTypeParams() != nil ||
		arguments != len(inputs(s)) || u.typeError(d) != nil {
		u.fail(call, "%s assigns fields, and is recursive, variadic or generic, or is called in more than %d places", name, maxInPlace)
	}
	if at, reason := unsupportedStatement(d.Body); at != nil {
		u.fail(at, "%s assigns fields, and %s", name, reason)
	}
	local := map[string]bool{}
	for _, caller := range u.chain {
		for n := range ast.Preorder(caller) {
			if id, ok := n.(*ast.Ident); ok && u.info.Defs[id] != nil && id != caller.Name {
				local[id.Name] = true
			}
		}
	}
	for n := range ast.Preorder(d) {
		if id, ok := n.(*ast.Ident); ok && local[id.Name] {
			if o := u.info.Uses[id]; o != nil && o.Parent() != nil && (o.Pos() < d.Pos() || o.Pos() >= d.End()) {
				u.fail(id, "%s assigns fields, and its caller has another %s", name, id.Name)
			}
		}
	}
}

func (u *unpacker) nameIfUsed(d *ast.FuncDecl, v *types.Var) string {
	if u.mentions(d.Body, v) {
		return v.Name()
	}
	return "_"
}

// lineMark has the analysis report what follows at a node's line. The output leaves it out.
func (u *unpacker) lineMark(n ast.Node) string {
	at := u.line(n)
	return fmt.Sprintf("/*line %s:%d*/", at.File, at.Number)
}

var lineMarks = regexp.MustCompile(`(?m)^/\*line .*?:\d+\*/`)

// writeBack returns the drop-in's statement that sets the fields from what the plain copy has returned.
func (u *unpacker) writeBack(o operand) string {
	source := func(f *types.Var) string { return o.stem + "." + f.Name() }
	return human.Join(u.assignedFields(o), source, ", ") + " = " + human.Join(u.assignedFields(o), func(f *types.Var) string {
		if isArray(f.Type()) {
			return fmt.Sprintf("[]%s{%s}[%s]", u.typeText(f.Type()), human.Join(u.like(o, f), source, ", "), u.outcome(o, f))
		}
		return u.outcome(o, f)
	}, ", ")
}
