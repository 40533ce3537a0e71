package source

import (
	"go/ast"
	"go/token"
	"go/types"
)

var purePackages = map[string]bool{"math": true, "math/bits": true, "math/cmplx": true}

// These only make a value, given scalars.
var pureFunctions = map[string]bool{"errors.New": true, "fmt.Errorf": true, "fmt.Sprintf": true, "fmt.Sprint": true}

// pure reports whether any rank can call a function instead of another, and enters the
// globals that it reads.
func (t *translator) pure(f *types.Func) bool {
	f = f.Origin()
	if f.Pkg() != t.types {
		return f.Pkg() != nil && (purePackages[f.Pkg().Path()] || pureFunctions[f.FullName()])
	}
	if result, known := t.purity[f]; known {
		return result
	}
	assumed := len(t.purityOrder)
	t.purity[f], t.purityOrder = true, append(t.purityOrder, f) // for its calls of itself
	if d := t.functions[f]; d == nil || d.Body == nil || !scalarSignature(f.Signature()) || t.mistake(d) != nil || !t.pureBody(d.Body) {
		for _, relied := range t.purityOrder[assumed:] {
			delete(t.purity, relied)
		}
		t.purity[f], t.purityOrder = false, t.purityOrder[:assumed]
	}
	return t.purity[f]
}

func scalarSignature(s *types.Signature) bool {
	scalar := func(t types.Type) bool {
		_, generic := t.(*types.TypeParam) // the arguments of each call are checked
		return generic || plain(t, true)
	}
	for v := range s.Params().Variables() {
		typ := v.Type()
		if s.Variadic() && v == s.Params().At(s.Params().Len()-1) {
			typ = typ.(*types.Slice).Elem()
		}
		if !scalar(typ) {
			return false
		}
	}
	for v := range s.Results().Variables() {
		if !scalar(v.Type()) {
			return false
		}
	}
	return s.Recv() == nil || scalar(s.Recv().Type())
}

func (t *translator) pureBody(body *ast.BlockStmt) bool {
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.GoStmt, *ast.SelectStmt, *ast.ChanType:
			return false
		case *ast.RangeStmt:
			if _, unordered := underlying(t.info, n.X).(*types.Map); unordered {
				return false
			}
		case *ast.Ident:
			if !t.pureUse(t.info.Uses[n], body) {
				return false
			}
		}
	}
	return true
}

func (t *translator) pureUse(o types.Object, body ast.Node) bool {
	switch o := o.(type) {
	case *types.Builtin:
		return o.Name() != "print" && o.Name() != "println"
	case *types.Func:
		return t.pure(o)
	case *types.Var:
		if o.Kind() == types.PackageVar {
			t.ambient[o] = true
			return t.global(o).Ambient && !t.usage.assignedIn(o, body)
		}
	}
	return true
}

// structure returns why a body cannot be taken apart, and where.
func structure(body *ast.BlockStmt) (at ast.Node, reason string) {
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.DeferStmt:
			return n, "it has a defer statement"
		case *ast.GoStmt:
			return n, "it starts a goroutine"
		case *ast.LabeledStmt:
			return n, "it has a label"
		case *ast.TypeSwitchStmt:
			return n, "it has a type switch"
		case *ast.GenDecl:
			if n.Tok == token.TYPE {
				return n, "it declares a type"
			}
		}
	}
	return nil, ""
}

// escape returns a statement by which control leaves a node other than at its end.
func escape(root ast.Node) (found ast.Stmt) {
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			found = n
		case *ast.BranchStmt:
			caught := n.Tok == token.FALLTHROUGH
			for _, outer := range stack {
				switch outer.(type) {
				case *ast.ForStmt, *ast.RangeStmt:
					caught = true
				case *ast.SwitchStmt, *ast.SelectStmt:
					caught = caught || n.Tok == token.BREAK
				}
			}
			if !caught {
				found = n
			}
		}
		return found == nil
	})
	return found
}

func hasLoop(root ast.Node) bool {
	for n := range ast.Preorder(root) {
		switch n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return true
		}
	}
	return false
}
