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
			lost := strings.Count(u.text(n.Pos(), n.End()), "\n") - strings.Count(text, "\n")
			if _, isStatement := n.(ast.Stmt); !isStatement && lost > 0 {
				text = "(" + strings.Repeat("\n", lost) + text + ")"
			}
			b.WriteString(u.text(at, n.Pos()) + text)
			at = n.End()
		}
		return text == ""
	})
	return b.String() + u.text(at, root.End())
}

// operand returns what an expression is, if it is one or the field of one.
func (u *unpacker) operand(e ast.Expr) (operand, bool) {
	if s, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
		selection := u.info.Selections[s]
		if o, ok := u.operand(s.X); ok && o.packing == ir.Fields && selection.Kind() == types.FieldVal && len(selection.Index()) == 1 {
			return u.field(o, selection.Obj().(*types.Var)), true
		}
	}
	o, ok := u.operands[u.object(e)]
	return o, ok
}

// element returns the slice and the index of an element of records or rows.
func (u *unpacker) element(e ast.Expr) (o operand, index string, ok bool) {
	if o, ok := u.indices[u.object(e)]; ok {
		return o, u.object(e).Name(), true
	}
	if x, isIndex := ast.Unparen(e).(*ast.IndexExpr); isIndex {
		if o, ok = u.operand(x.X); ok && (o.packing == ir.Records || o.packing == ir.Rows) {
			return o, u.rewrite(x.Index), true
		}
	}
	return o, "", false
}

// whole returns a copy of an element.
func (u *unpacker) whole(o operand, index string, at ast.Node) string {
	t := elementOf(o.typ)
	var values []string
	if array, ok := t.Underlying().(*types.Array); ok && array.Len() <= maxShortArray {
		for k := range array.Len() {
			values = append(values, fmt.Sprintf("%s[%s][%d]", o.stem, index, k))
		}
	} else if ok || !lists.All(fieldsOf(t), func(f *types.Var) bool { return isStorable(f.Type()) && f.Name() != "_" }) {
		u.fail(at, "it copies a %s", u.typeText(t))
	}
	for _, f := range fieldsOf(t) {
		values = append(values, fmt.Sprintf("%s: %s[%s]", f.Name(), u.field(o, f).stem, index))
	}
	return "(" + u.typeText(t) + "{" + strings.Join(values, ", ") + "})"
}

const maxShortArray = 32

// replace returns what stands for a node, or "" if only its parts can change.
func (u *unpacker) replace(n, outer ast.Node) string {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return u.replaceAssignment(n)
	case *ast.RangeStmt:
		return u.replaceRange(n)
	case *ast.CallExpr:
		return u.replaceCall(n, outer)
	case *ast.SelectorExpr:
		if o, index, ok := u.element(n.X); ok && u.info.Selections[n].Kind() == types.FieldVal && isStorable(u.info.TypeOf(n)) && len(u.info.Selections[n].Index()) == 1 {
			return u.field(o, u.info.Selections[n].Obj().(*types.Var)).stem + "[" + index + "]"
		}
	case *ast.IndexExpr:
		if o, index, ok := u.element(n.X); ok && o.packing == ir.Rows {
			return o.stem + "[" + index + "][" + u.rewrite(n.Index) + "]"
		}
		if o, index, ok := u.element(n); ok {
			_, unary := outer.(*ast.UnaryExpr) // a copy has an address too, but not the element's
			if _, parenthesised := outer.(*ast.ParenExpr); unary || parenthesised || contains(n.Index, func(*ast.CallExpr) bool { return true }) {
				u.fail(n, "it has %s", u.quote(outer))
			}
			return u.whole(o, index, n)
		}
	case *ast.Ident:
		if name, ok := u.info.Uses[n].(*types.PkgName); ok {
			u.imported(n.Name, name.Imported(), n)
		}
	}
	e, _ := n.(ast.Expr)
	_, isIndex := u.indices[u.object(e)]
	switch o, ok := u.operand(e); {
	case isIndex || ok && o.packing != ir.Plain:
		u.fail(n, "it uses %s as a whole", u.quote(n))
	case ok:
		return o.stem
	}
	return ""
}

func (u *unpacker) replaceAssignment(s *ast.AssignStmt) string {
	if len(s.Rhs) != 1 {
		return ""
	}
	if address, ok := s.Rhs[0].(*ast.UnaryExpr); ok && address.Op == token.AND && s.Tok == token.DEFINE {
		if o, index, ok := u.element(address.X); ok && u.object(s.Lhs[0]) != nil {
			u.indices[u.object(s.Lhs[0])] = o
			return u.object(s.Lhs[0]).Name() + " := " + index
		}
	}
	if o, method, _ := u.matrixCall(s.Rhs[0]); method == "Dims" {
		u.measures = true
		return fmt.Sprintf("%s %v len(%s), %s", human.Join(s.Lhs, func(e ast.Expr) string { return u.rewrite(e) }, ", "), s.Tok, o.stem, u.name(o.stem+"_columns"))
	}
	return ""
}

func (u *unpacker) replaceRange(s *ast.RangeStmt) string {
	o, ok := u.operand(s.X)
	if !ok || o.packing == ir.Plain {
		return ""
	}
	key, body := u.name(o.stem+"_index"), u.rewrite(s.Body)
	if s.Tok == token.ASSIGN {
		u.fail(s, "a loop does not declare its own variables")
	}
	if u.object(s.Key) != nil {
		key = u.object(s.Key).Name()
	} else if u.object(s.Value) == nil {
		return "for range " + u.parts(o, "")[0].Name + " " + body
	}
	if value := u.object(s.Value); value != nil {
		body = "{ " + value.Name() + " := " + u.whole(o, key, s) + "; " + body + " }"
	}
	return "for " + key + " := range " + u.parts(o, "")[0].Name + " " + body
}

// matrixCall returns the matrix, the method and the arguments of a call.
func (u *unpacker) matrixCall(e ast.Expr) (operand, string, []ast.Expr) {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if s, ok := call.Fun.(*ast.SelectorExpr); ok {
			if o, ok := u.operand(s.X); ok && o.packing == ir.Dense {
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
		return fmt.Sprintf("%s[%s][%s]", o.stem, u.rewrite(args[0]), u.rewrite(args[1]))
	case method == "Set" && len(args) == 3 && isStatement:
		return fmt.Sprintf("%s[%s][%s] = %s", o.stem, u.rewrite(args[0]), u.rewrite(args[1]), u.rewrite(args[2]))
	case method != "":
		u.fail(call, "it calls a matrix's %s", method)
	}
	if name, args := u.builtin(call); name == "len" {
		if o, ok := u.operand(args[0]); ok && o.packing != ir.Plain {
			return "len(" + u.parts(o, "")[0].Name + ")"
		}
	}
	d, args := u.calleeAndArguments(call)
	isPacked := func(e ast.Expr) bool { o, ok := u.operand(e); return ok && o.packing != ir.Plain }
	if d == nil || !slices.ContainsFunc(args, isPacked) || len(args) != len(inputs(u.signatureOf(d))) {
		return ""
	}
	if !slices.Contains(u.copies, d) {
		u.copies = append(u.copies, d)
	}
	var list []string
	for i, v := range inputs(u.signatureOf(d)) {
		switch o, _ := u.operand(args[i]); {
		case packing(v.Type()) == ir.Plain:
			list = append(list, u.rewrite(args[i]))
		case !isPacked(args[i]) || !slices.Equal(fieldsOf(o.typ), fieldsOf(v.Type())):
			u.fail(call, "it passes %s to %s", u.quote(args[i]), d.Name.Name)
		default:
			list = append(list, lists.Map(u.parts(o, ""), func(p ir.Part) string { return p.Name })...)
		}
	}
	return u.copyName(d) + "(" + strings.Join(list, ", ") + ")"
}
