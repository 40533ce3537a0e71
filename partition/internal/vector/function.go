package vector

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/source"
)

// Suffix ends the name of a function's vectorised copy.
const Suffix = "Vector"

// A Copy is a function with its loops vectorised.
type Copy struct {
	*File
	Code       string // without a package clause or imports
	Notes      []ir.Note
	Vectorized int // loops

	syntax *source.Syntax
	copies map[*ast.FuncDecl]string // names; "" for a function that gains nothing
}

// Function copies a function, and those of its file that it calls and that have loops to vectorise.
func Function(s *source.Syntax, d *ast.FuncDecl, o Options) (*Copy, error) {
	name := d.Name.Name + Suffix
	taken := s.Types.Scope().Lookup(name)
	if f, ok := s.Info.Defs[d.Name].(*types.Func); ok && d.Recv != nil {
		taken, _, _ = types.LookupFieldOrMethod(f.Signature().Recv().Type(), true, s.Types, name)
	}
	if taken != nil {
		return nil, fmt.Errorf("%v: %s is declared already; rename it, or write over its file if that is an earlier output", s.Line(d), name)
	}
	o.Prefix = strings.ReplaceAll(source.FullName(d), ".", "") + Suffix
	c := &Copy{File: NewFile(s, o), syntax: s, copies: map[*ast.FuncDecl]string{d: name}}
	for _, spec := range s.File.Imports {
		if spec.Name != nil && spec.Name.Name == "." {
			return nil, fmt.Errorf("%v: %s is imported with a dot; give it a name", s.Line(spec), strings.Trim(spec.Path.Value, "\"`"))
		}
	}
	if at := c.callOfC(d); at != nil {
		return nil, fmt.Errorf("%v: %s uses cgo, which a copy in another file cannot; move its loops to a function of their own", s.Line(at), d.Name.Name)
	}
	if !c.generic(d, name) {
		body := c.rewrite(d.Body)
		c.Code = c.declaration(d, name, body) + c.Code
		if d.Recv == nil && d.Type.TypeParams == nil && !d.Name.IsExported() && d.Name.Name != "init" {
			c.Code += "var _ = " + d.Name.Name + " // the definition, which may have no other use\n\n"
		}
	}
	c.Code += c.Declarations()
	return c, nil
}

func (c *Copy) callOfC(d *ast.FuncDecl) ast.Node {
	for n := range ast.Preorder(d) {
		if id, ok := n.(*ast.Ident); ok {
			if p, ok := c.syntax.Info.Uses[id].(*types.PkgName); ok && p.Imported().Path() == "C" {
				return id
			}
		}
	}
	return nil
}

// use notes the imports that some code of a file needs.
func (c *Copy) use(s *source.Syntax, code ast.Node) {
	for n := range ast.Preorder(code) {
		if id, ok := n.(*ast.Ident); ok {
			(&names{Syntax: s, imports: c.names.imports}).use(id)
		}
	}
}

func (c *Copy) declaration(d *ast.FuncDecl, name, body string) string {
	s := c.syntax
	c.use(s, d)
	return fmt.Sprintf("// %s is [%s] with its loops vectorised.\n%s%s%s%s\n\n", name, source.FullName(d), s.Text(d.Pos(), d.Name.Pos()), name, s.Text(d.Name.End(), d.Body.Pos()), body)
}

// rewrite returns a body with its loops and its calls replaced.
func (c *Copy) rewrite(body *ast.BlockStmt) string {
	var b strings.Builder
	s, at := c.syntax, body.Pos()
	replace := func(n ast.Node, text string) {
		b.WriteString(s.Text(at, n.Pos()) + text)
		at = n.End()
	}
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok {
			if id, name := c.called(call); name != "" {
				replace(id, name)
			}
		}
		if call, ok := outerCall(stack); ok && len(call.Args) > 1 && n == call.Args[1] {
			if option := pointwise(s.Info, call); option != "" {
				f := n.(*ast.FuncLit)
				replace(n, s.Text(f.Pos(), f.Body.Pos())+c.rewrite(f.Body)+", "+option)
				return false
			}
		}
		if !IsLoop(n) {
			return true
		}
		l, obstacle := c.Loop(n.(ast.Stmt), stack)
		if l != nil {
			replace(n, l.Code(l.Original()))
			c.Vectorized, c.Notes = c.Vectorized+1, append(c.Notes, ir.Note{Line: s.Line(n), Text: "the loop " + l.Summary()})
		} else if obstacle != "" {
			c.Notes = append(c.Notes, ir.Note{Line: s.Line(n), Text: "the loop is not vectorised: " + obstacle})
		}
		return l == nil
	})
	return b.String() + s.Text(at, body.End())
}

func outerCall(stack []ast.Node) (*ast.CallExpr, bool) {
	if len(stack) == 0 {
		return nil, false
	}
	call, ok := stack[len(stack)-1].(*ast.CallExpr)
	return call, ok
}

// called returns the name in a call of one of the file's functions, and that of its copy if it has one.
func (c *Copy) called(call *ast.CallExpr) (*ast.Ident, string) {
	s := c.syntax
	function := call.Fun
	if instance, ok := function.(*ast.IndexExpr); ok {
		function = instance.X
	}
	id, _ := function.(*ast.Ident)
	f, _ := s.Info.Uses[id].(*types.Func)
	d := s.Declaration(f)
	if id == nil || d == nil || d.Body == nil || !slices.Contains(s.File.Decls, ast.Decl(d)) || c.callOfC(d) != nil {
		return nil, ""
	}
	if _, known := c.copies[d]; !known {
		c.copies[d] = "" // it may gain nothing, so its call of itself stays
		if name := c.names.free(c.Prefix + "_" + d.Name.Name); source.HasLoop(d) && c.generic(d, name) {
			c.copies[d] = name
		} else if body := c.rewrite(d.Body); body != s.Text(d.Body.Pos(), d.Body.End()) {
			c.copies[d] = name
			c.Code += c.declaration(d, c.copies[d], body)
		}
	}
	return id, c.copies[d]
}
