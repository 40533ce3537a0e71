package source

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// What the effect analysis knows of the standard library. All else is unknown code.
var (
	// These compute a value from numbers.
	purePackages = map[string]bool{"math": true, "math/bits": true, "math/cmplx": true}
	// These do too, unless an argument has methods for them to call.
	formatters = strings.Fields("errors.New fmt.Errorf fmt.Sprint fmt.Sprintf fmt.Sprintln")
	// These only read the slices that they are given.
	readers = strings.Fields("slices.Clone slices.Contains slices.Equal slices.Index slices.Max slices.Min")
	// These write their arguments out, and do not change them.
	printers = strings.Fields("fmt.Print fmt.Printf fmt.Println fmt.Fprint fmt.Fprintf fmt.Fprintln log.Print log.Printf log.Println")
	// These packages, and those below them, reach only what they are given, and keep none of it but in their results.
	plainPackages = strings.Fields("bufio bytes cmp encoding errors flag fmt hash io log math os path slices sort strconv strings time unicode")
	// The types of these are streams, clocks, generators and the like.
	handlePackages = strings.Fields("bufio context encoding io log math/rand net os regexp strings testing text time")
)

// imported adds the effect of a function of another package, apart from what it does with its arguments.
func (a *analysis) imported(f *types.Func) {
	if f.Pkg() == nil { // the method of error
		a.external = true
		return
	}
	top, _, _ := strings.Cut(f.Pkg().Path(), "/")
	switch {
	case purePackages[f.Pkg().Path()]:
	case slices.Contains(readers, f.FullName()):
		a.loads = anything
	case slices.Contains(plainPackages, top) && a.standard(f.Pkg()):
		a.loads, a.external = anything, true
	default:
		a.callsUnknown()
	}
}

// formats reports whether a call only turns plain values into text.
func (p *Package) formats(call *ast.CallExpr) bool {
	f, ok := p.callee(call).(*types.Func)
	return ok && f.Pkg() != p.types && slices.Contains(formatters, f.FullName()) && !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		return memoryOf(p.info.TypeOf(arg)) != numbers || len(p.methodsWithin(p.info.TypeOf(arg))) > 0
	})
}

// passArguments adds what a function of another package may do with the arguments of a call.
func (a *analysis) passArguments(f *types.Func, call *ast.CallExpr) {
	given := call.Args
	if s, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && a.info.Selections[s] != nil {
		given = append(slices.Clip(given), s.X)
	}
	changes := !slices.Contains(slices.Concat(formatters, readers, printers), f.FullName())
	for _, arg := range given {
		typ := a.info.TypeOf(arg)
		if typ == nil || a.isHandle(typ) {
			continue
		}
		for _, method := range a.methodsWithin(typ) {
			a.callsUnknown()
			a.mention(method)
		}
		switch _, literal := ast.Unparen(arg).(*ast.FuncLit); {
		case literal, isPlainValue(typ):
		case !shareable(typ): // it may hold functions
			a.callsUnknown()
		case changes:
			a.stores = anything
		}
	}
}

// methodsWithin returns the methods of a type and of its parts, but for those of the standard library.
func (p *Package) methodsWithin(t types.Type) (methods []*types.Func) {
	seen := map[types.Type]bool{}
	var visit func(types.Type)
	visit = func(t types.Type) {
		if t = types.Unalias(t); seen[t] || p.isHandle(t) {
			return
		}
		seen[t] = true
		switch t := t.(type) {
		case *types.Named:
			methods = slices.AppendSeq(methods, t.Origin().Methods())
			visit(t.Underlying())
		case *types.Struct:
			for f := range t.Fields() {
				visit(f.Type())
			}
		case interface{ Elem() types.Type }:
			visit(t.Elem())
		}
	}
	visit(t)
	return methods
}

// isHandle reports whether a type is an error or one of the standard library's like a file or a clock. Such values
// belong to rank 0, and code that uses one reaches none of the function's arrays through it.
func (p *Package) isHandle(t types.Type) bool {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return ok
	}
	path := named.Obj().Pkg().Path()
	listed := slices.ContainsFunc(handlePackages, func(top string) bool { return strings.HasPrefix(path+"/", top+"/") })
	return (listed || slices.Contains([]string{"bytes.Buffer", "sync.Mutex", "sync.RWMutex"}, path+"."+named.Obj().Name())) && p.standard(named.Obj().Pkg())
}
