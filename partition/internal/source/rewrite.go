package source

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// rewrite returns a node's text in terms of the parts, on as many lines.
func (u *unpacker) rewrite(root ast.Node) string { return u.rewriteWithin(root, nil) }

func (u *unpacker) rewriteWithin(root, outer ast.Node) string {
	var b strings.Builder
	at := root.Pos()
	ast.PreorderStack(root, []ast.Node{outer}, func(n ast.Node, stack []ast.Node) bool {
		text := u.replaceAssigning(n, parent(stack))
		if text == "" {
			text = u.replace(n, parent(stack))
		}
		if text != "" {
			if _, isStatement := n.(ast.Stmt); !isStatement && u.lostLines(n, text) != "" {
				text = "(" + u.lostLines(n, text) + text + ")"
			}
			b.WriteString(u.text(at, n.Pos()) + text)
			at = n.End()
		}
		return text == ""
	})
	return b.String() + u.text(at, root.End())
}

// lostLines returns the line breaks that a node has, and its new text lacks.
func (u *unpacker) lostLines(n ast.Node, text string) string {
	return strings.Repeat("\n", max(0, strings.Count(u.text(n.Pos(), n.End()), "\n")-strings.Count(text, "\n")))
}

// operand returns what an expression is, if it is one or the field of one.
func (u *unpacker) operand(e ast.Expr) (operand, bool) {
	if s, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
		if o, ok := u.holder(s); ok && o.packing == ir.Fields && u.info.Selections[s].Kind() == types.FieldVal {
			return u.field(o, u.info.Selections[s].Obj().(*types.Var)), true
		}
	}
	o, ok := u.operands[u.object(e)]
	return o, ok
}

// holder returns the operand that has a field or a method, which may be embedded in the one that a selector names.
func (u *unpacker) holder(s *ast.SelectorExpr) (operand, bool) {
	o, ok := u.operand(s.X)
	if ok {
		path := u.info.Selections[s].Index()
		for ; len(path) > 1 && o.packing == ir.Fields; path = path[1:] {
			o = u.field(o, fieldsOf(o.typ)[path[0]])
		}
	}
	return o, ok
}

// replace returns what stands for a node, or "" if only its parts can change.
func (u *unpacker) replace(n, outer ast.Node) string {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return u.replaceAssignment(n, outer)
	case *ast.RangeStmt:
		return u.replaceRange(n)
	case *ast.CallExpr:
		return u.replaceCall(n, outer)
	case *ast.SelectorExpr:
		if o, ok := u.holder(n); ok && o.packing == ir.Plain {
			return o.stem + "." + n.Sel.Name
		}
		if el, ok := u.pointee(n.X); ok && u.info.Selections[n].Kind() == types.MethodVal {
			return u.copyOf(el, n) + "." + n.Sel.Name
		}
	case *ast.IndexExpr:
		if el, ok := u.base(n.X); ok && el.of.packing == ir.Rows {
			return el.of.stem + "[" + el.index + "][" + u.rewrite(n.Index) + "]"
		}
	case *ast.BinaryExpr: // a comparison of pointers
		if x, ok := u.pointee(n.X); ok {
			if y, ok := u.pointee(n.Y); ok && x.of == y.of && x.path == y.path {
				return fmt.Sprintf("%s %v %s", x.index, n.Op, y.index)
			}
		}
	case *ast.Ident:
		if name, ok := u.info.Uses[n].(*types.PkgName); ok {
			u.imported(n.Name, name.Imported(), n)
		}
	}
	e, _ := n.(ast.Expr)
	if el, ok := u.element(e); ok {
		if _, unary := outer.(*ast.UnaryExpr); unary && !isStorable(el.typ) { // a copy has an address too, but not the element's
			u.fail(n, "it has %s", u.quote(outer))
		}
		return u.copyOf(el, n)
	}
	_, isIndex := u.indices[u.object(e)]
	switch o, ok := u.operand(e); {
	case isIndex || ok && o.packing != ir.Plain:
		u.fail(n, "it uses %s as a whole", u.quote(n))
	case ok:
		return o.stem
	}
	return ""
}

// inList reports whether a node's statements could each be several.
func inList(outer ast.Node) bool {
	switch outer.(type) {
	case *ast.BlockStmt, *ast.CaseClause:
		return true
	}
	return false
}

func (u *unpacker) replaceAssignment(s *ast.AssignStmt, outer ast.Node) string {
	if s.Tok == token.DEFINE && lists.All(s.Rhs, func(e ast.Expr) bool { _, ok := u.pointee(e); return ok }) && !u.redeclares(s) {
		return u.declareIndices(s)
	}
	if len(s.Rhs) != 1 {
		return ""
	}
	if el, ok := u.element(s.Lhs[0]); ok && len(s.Lhs) == 1 && u.isComposite(el) && inList(outer) {
		return u.assignWhole(el, s)
	}
	if o, method, _ := u.matrixCall(s.Rhs[0]); method == "Dims" {
		u.measures = true
		return fmt.Sprintf("%s %v len(%s), %s", human.Join(s.Lhs, func(e ast.Expr) string { return u.rewrite(e) }, ", "), s.Tok, o.stem, u.derived(o.stem, " columns"))
	}
	return ""
}

func (u *unpacker) replaceRange(s *ast.RangeStmt) string {
	o, ok := u.operand(s.X)
	if !ok || o.packing == ir.Plain {
		return ""
	}
	if s.Tok == token.ASSIGN || o.packing != ir.Records && o.packing != ir.Rows {
		u.fail(s, "a loop does not declare its own variables")
	}
	key, value, first := u.derived(o.stem, " index"), u.object(s.Value), u.parts(o, "")[0].Name
	if u.object(s.Key) != nil {
		key = u.object(s.Key).Name()
	} else if value == nil {
		return "for range " + first + " " + u.rewrite(s.Body)
	}
	header := "for " + key + " := range " + first + " "
	if value == nil {
		return header + u.rewrite(s.Body)
	}
	el, indirect := o.at(key)
	if indirect {
		u.indices[value], _ = o.at(value.Name())
	} else {
		key = u.copyOf(el, s)
	}
	return header + "{ " + value.Name() + " := " + key + "; " + u.rewrite(s.Body) + " }"
}

// matrixCall returns the matrix, the method and the arguments of a call.
func (u *unpacker) matrixCall(e ast.Expr) (operand, string, []ast.Expr) {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if s, ok := call.Fun.(*ast.SelectorExpr); ok {
			if o, ok := u.holder(s); ok && o.packing == ir.Dense {
				return o, s.Sel.Name, call.Args
			}
		}
	}
	return operand{}, "", nil
}

// calleeAndArguments returns the function of the package that a call makes, or nil, and its arguments after any receiver.
func (u *unpacker) calleeAndArguments(call *ast.CallExpr) (*ast.FuncDecl, []ast.Expr) {
	f, _ := u.callee(call).(*types.Func)
	d := u.functions[f]
	if s, ok := call.Fun.(*ast.SelectorExpr); ok && d != nil && d.Recv != nil {
		return d, slices.Insert(slices.Clone(call.Args), 0, s.X)
	}
	return d, call.Args
}

func (u *unpacker) replaceCall(call *ast.CallExpr, outer ast.Node) string {
	_, isStatement := outer.(*ast.ExprStmt)
	switch o, method, args := u.matrixCall(call); {
	case method == "At" && len(args) == 2:
		u.matrices[o.stem] = true
		return fmt.Sprintf("%s[%s][%s]", o.stem, u.rewrite(args[0]), u.rewrite(args[1]))
	case method == "Set" && len(args) == 3 && isStatement:
		target, value := fmt.Sprintf("%s[%s][%s] = ", o.stem, u.rewrite(args[0]), u.rewrite(args[1])), u.rewrite(args[2])
		return target + u.lostLines(call, target+value) + value
	case method != "":
		u.fail(call, "it calls a matrix's %s", method)
	}
	if name, args := u.builtin(call); name == "len" {
		if o, ok := u.operand(args[0]); ok && o.packing != ir.Plain {
			return "len(" + u.parts(o, "")[0].Name + ")"
		}
	}
	return u.callOfCopy(call)
}

// An argument is an operand, or points to an element, or else is plain.
type argument struct {
	ast.Expr
	operand
	element *element
}

func (a argument) isPacked() bool { return a.packing != ir.Plain || a.element != nil }

// arguments returns those of a call of one of the package's functions, after any receiver, or nil if they do not match its inputs.
func (u *unpacker) arguments(call *ast.CallExpr) (list []argument) {
	d, args := u.calleeAndArguments(call)
	if d == nil || len(args) != len(inputs(u.signatureOf(d))) {
		return nil
	}
	for i, v := range inputs(u.signatureOf(d)) {
		o, _ := u.operand(args[i])
		el, points := u.pointee(args[i])
		if s, ok := call.Fun.(*ast.SelectorExpr); ok && i == 0 && d.Recv != nil {
			o, _ = u.holder(s)
			el, points = u.base(s.X)
		}
		a := argument{Expr: args[i], operand: o}
		if pointer, ok := v.Type().Underlying().(*types.Pointer); ok && points && u.isComposite(el) && types.Identical(pointer.Elem(), el.typ) {
			a.element = &el
		}
		list = append(list, a)
	}
	return list
}

// callOfCopy returns a call in terms of the parts, or "" if it passes none.
func (u *unpacker) callOfCopy(call *ast.CallExpr) string {
	args := u.arguments(call)
	if !slices.ContainsFunc(args, argument.isPacked) {
		return ""
	}
	d, _ := u.calleeAndArguments(call)
	if d == u.copies[0] && len(u.assigned) > 0 {
		u.fail(call, "%s assigns fields, and is recursive", d.Name.Name)
	}
	if !slices.Contains(u.copies, d) {
		u.copies = append(u.copies, d)
	}
	var list []string
	for i, v := range inputs(u.signatureOf(d)) {
		switch a := args[i]; {
		case a.element != nil && d != u.copies[0]:
			list = append(list, u.passElement(*a.element, v)...)
		case u.packing(v.Type()) == ir.Plain && !u.pointers[v]:
			list = append(list, u.rewrite(a.Expr))
		case u.pointers[v] || !a.isPacked() || a.element != nil || !slices.Equal(fieldsOf(a.typ), fieldsOf(v.Type())):
			u.fail(call, "it passes %s to %s", u.quote(a.Expr), d.Name.Name)
		default:
			list = append(list, lists.Map(u.parts(a.operand, ""), func(p ir.Part) string { return p.Name })...)
		}
	}
	return u.copyName(d) + "(" + strings.Join(list, ", ") + ")"
}
