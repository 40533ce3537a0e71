package source

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/lists"
)

const maxInstances = 32

// An Instance is a generic function written out for some types.
type Instance struct {
	Name, Types string
	// Functions are it and the copies of those that it calls. There are none if there is an Obstacle.
	Functions []*ast.FuncDecl
	Obstacle  string
}

// Instantiate writes a generic function out for each choice of the basic types that its constraints list, as a file of its own.
// There are no instances if it is not generic, or has no such choice or too many.
func (s *Syntax) Instantiate(d *ast.FuncDecl, prefix string) (*Syntax, []Instance) {
	if d.Type.TypeParams == nil {
		return nil, nil
	}
	choices := [][]types.Type{nil}
	for p := range s.p.signatureOf(d).TypeParams().TypeParams() {
		var longer [][]types.Type
		for _, first := range choices {
			for _, t := range listedTypes(p) {
				longer = append(longer, append(slices.Clip(first), t))
			}
		}
		if choices = longer; len(choices) == 0 || len(choices) > maxInstances {
			return nil, nil
		}
	}
	code, writers := "package "+s.Types.Name()+"\n", make([]*instantiator, len(choices))
	for _, spec := range s.File.Imports {
		code += "import " + s.Text(spec.Pos(), spec.End()) + "\n"
	}
	for i, choice := range choices {
		writers[i] = &instantiator{Syntax: s, prefix: prefix + "_" + strings.Join(lists.Map(choice, types.Type.String), "_")}
		writers[i].write(d, choice)
		code += writers[i].code
	}
	with, err := s.p.with(s.Line(d).File, []byte(code), true)
	if err != nil {
		return nil, nil
	}
	instances := make([]Instance, len(choices))
	for i, w := range writers {
		instances[i] = w.instance(with.Syntax())
		instances[i].Types = strings.Join(lists.Map(choices[i], types.Type.String), ", ")
	}
	return with.Syntax(), instances
}

// listedTypes returns the basic types that a parameter's constraint names.
func listedTypes(p *types.TypeParam) (list []types.Type) {
	constraint := p.Constraint().Underlying().(*types.Interface)
	for _, t := range types.Typ[types.Bool : types.Complex128+1] {
		if !constraint.IsMethodSet() && !types.Satisfies(types.Typ[types.UnsafePointer], constraint) && types.Satisfies(t, constraint) {
			list = append(list, t)
		}
	}
	return list
}

// An instantiator writes one instance.
type instantiator struct {
	*Syntax
	prefix, code string
	names        []string
	originals    []*ast.FuncDecl
}

// write returns the name of a function's copy for some types.
func (w *instantiator) write(d *ast.FuncDecl, arguments []types.Type) string {
	name := w.prefix
	if w.names != nil {
		name = strings.Join(slices.Concat([]string{name, d.Name.Name}, lists.Map(arguments, types.Type.String)), "_")
	}
	if slices.Contains(w.names, name) {
		return name
	}
	w.names, w.originals = append(w.names, name), append(w.originals, d)
	concrete := func(t types.Type) types.Type {
		if p, ok := types.Unalias(t).(*types.TypeParam); ok {
			return arguments[p.Index()]
		}
		return types.Unalias(t)
	}
	text, at := "func "+name, d.Type.Params.Pos()
	ast.Inspect(d, func(n ast.Node) bool {
		if n == nil || n.End() <= at {
			return false
		}
		replacement := w.callee(n, concrete)
		if id, ok := n.(*ast.Ident); ok {
			if t, ok := w.Info.Uses[id].(*types.TypeName); ok {
				if _, parameter := t.Type().(*types.TypeParam); parameter {
					replacement = concrete(t.Type()).String()
				}
			}
		}
		if replacement != "" {
			text, at = text+w.Text(at, n.Pos())+replacement, n.End()
		}
		return replacement == ""
	})
	start := w.Line(d.Type.Params)
	w.code += fmt.Sprintf("\n//line %s:%d\n%s%s\n", start.File, start.Number, text, w.Text(at, d.End()))
	return name
}

// callee returns the name of the copy that stands for a mention of a function, if it needs one: it is generic, or has loops of its own.
func (w *instantiator) callee(n ast.Node, concrete func(types.Type) types.Type) string {
	switch e := n.(type) {
	case *ast.IndexExpr:
		n = e.X
	case *ast.IndexListExpr:
		n = e.X
	}
	id, _ := n.(*ast.Ident)
	f, _ := w.Info.Uses[id].(*types.Func)
	d := w.Declaration(f)
	if d == nil || d.Body == nil || d.Recv != nil || !slices.Contains(w.File.Decls, ast.Decl(d)) {
		return ""
	}
	var arguments []types.Type
	for t := range w.Info.Instances[id].TypeArgs.Types() {
		if _, basic := concrete(t).(*types.Basic); !basic {
			return ""
		}
		arguments = append(arguments, concrete(t))
	}
	if arguments == nil && !HasLoop(d) {
		return ""
	}
	return w.write(d, arguments)
}

// HasLoop reports whether a function's own text has one.
func HasLoop(d *ast.FuncDecl) bool {
	return contains(d, func(*ast.ForStmt) bool { return true }) || contains(d, func(*ast.RangeStmt) bool { return true })
}

// instance finds what was written in the file, and whether it means the same as the generic code.
func (w *instantiator) instance(file *Syntax) Instance {
	in := Instance{Name: w.prefix}
	for i, name := range w.names {
		d, err := file.Find(name)
		switch {
		case err != nil:
			return Instance{Obstacle: "it would not compile if it were written for that type alone"}
		case file.constantOperations(d) != w.constantOperations(w.originals[i]):
			return Instance{Obstacle: "its arithmetic on converted constants would be the compiler's, which has no -0 or overflow; keep those in variables"}
		}
		in.Functions = append(in.Functions, d)
	}
	return in
}

func (s *Syntax) constantOperations(d *ast.FuncDecl) (count int) {
	for n := range ast.Preorder(d.Body) {
		switch e := n.(type) {
		case *ast.UnaryExpr, *ast.BinaryExpr:
			if s.Info.Types[e.(ast.Expr)].Value != nil {
				count++
			}
		}
	}
	return count
}
