// Package source reads a Go function into the form that the paralleliser plans on.
package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/importer"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/partition/internal/ir"
)

// A Package is a file, type-checked with the others of its package.
type Package struct {
	fset      *token.FileSet
	file      *ast.File
	files     []*ast.File
	texts     map[*token.File][]byte
	types     *types.Package
	info      *types.Info
	errors    []types.Error
	functions map[*types.Func]*ast.FuncDecl
	usage     usage
	effects   map[*types.Func]*effect
	importer  *packageReader
	wanted    map[string]bool // the imports that are read
}

// maxFileBytes is far above any file written by hand.
const maxFileBytes = 16 << 20

// Load reads a file and its package, but for a file to skip. Only a mistake in the
// code that is translated is an error, since the rest may call what is yet to be written.
// Trine's own packages are read from trine: for the file itself if it asks so, and for generated code.
func Load(path, skip string, trine fs.FS, importsTrine bool) (*Package, error) {
	p := &Package{fset: token.NewFileSet(), texts: map[*token.File][]byte{}, effects: map[*types.Func]*effect{}, wanted: map[string]bool{}}
	p.importer = &packageReader{importer.ForCompiler(p.fset, "source", nil).(types.ImporterFrom), p.fset, trine, map[string]*types.Package{}}
	err := findGo()
	if err != nil {
		return nil, err
	}
	if p.file, err = p.parse(path); err != nil {
		return nil, err
	}
	p.files = []*ast.File{p.file}
	others, _ := os.ReadDir(filepath.Dir(path)) // if they cannot be listed, what they declare will be missed
	for _, entry := range others {
		other := filepath.Join(filepath.Dir(path), entry.Name())
		if built, _ := build.Default.MatchFile(filepath.Dir(path), entry.Name()); !built || filepath.Ext(other) != ".go" ||
			strings.HasSuffix(other, "_test.go") || atomicfile.Same(path, other) || atomicfile.Same(skip, other) {
			continue
		}
		if f, err := p.parse(other); err == nil && f.Name.Name == p.file.Name.Name {
			p.files = append(p.files, f)
		}
	}
	p.check(importsTrine)
	return p, nil
}

func (p *Package) parse(path string) (*ast.File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %s", path, human.Bytes(maxFileBytes))
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the source: %w", err)
	}
	f, err := parser.ParseFile(p.fset, path, text, parser.ParseComments|parser.SkipObjectResolution)
	if list := (scanner.ErrorList{}); errors.As(err, &list) {
		return nil, list[0]
	} else if err != nil {
		return nil, err
	}
	p.texts[p.fset.File(f.FileStart)] = text
	return f, nil
}

// findGo points the importer at the installed standard library, which need not be the one that built this program.
var findGo = sync.OnceValue(func() error {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return fmt.Errorf("checking types needs the go command: %w", err)
	}
	build.Default.GOROOT = strings.TrimSpace(string(root))
	return nil
})

func (p *Package) check(importsTrine bool) {
	wanted := selectiveImporter{p.importer, p.wanted}
	for _, spec := range p.file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		wanted.paths[path] = importsTrine || !strings.HasPrefix(path, Module)
	}
	p.info = &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{}, Instances: map[*ast.Ident]types.Instance{}}
	config := types.Config{Importer: wanted, FakeImportC: true, Error: func(err error) {
		if e := (types.Error{}); errors.As(err, &e) {
			p.errors = append(p.errors, e)
		}
	}}
	p.types, _ = config.Check(p.file.Name.Name, p.fset, p.files, p.info) // Error has them all
	p.functions, p.usage = map[*types.Func]*ast.FuncDecl{}, collectUsage(p.files, p.info)
	for _, f := range p.files {
		for _, decl := range f.Decls {
			if d, ok := decl.(*ast.FuncDecl); ok {
				if function, ok := p.info.Defs[d.Name].(*types.Func); ok {
					p.functions[function] = d
				}
			}
		}
	}
}

// typeError returns the first type error within a node, or a use of what could not be imported.
func (p *Package) typeError(n ast.Node) (err error) {
	for _, e := range p.errors {
		if n.Pos() <= e.Pos && e.Pos < n.End() {
			return e
		}
	}
	ast.Inspect(n, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && err == nil && id.Name != "_" && p.info.Uses[id] == nil {
			if _, defines := p.info.Defs[id]; !defines {
				err = fmt.Errorf("%v: the type of %s is not known; its package could not be read, is part of Trine, or is not imported by this file, "+
					"for which an import named _ will do", p.fset.Position(id.Pos()), id.Name)
			}
		}
		return err == nil
	})
	return err
}

// FullName returns a function's name, or a method's as Type.Method.
func FullName(d *ast.FuncDecl) string {
	if d.Recv == nil || len(d.Recv.List) == 0 {
		return d.Name.Name
	}
	receiver, _, _ := strings.Cut(strings.Trim(types.ExprString(d.Recv.List[0].Type), "(*)"), "[")
	return receiver + "." + d.Name.Name
}

// find returns a function of the file by its full name, or a method by its own if no other has that.
func (p *Package) find(name string) (*ast.FuncDecl, error) {
	var names []string
	var methods []*ast.FuncDecl
	for _, decl := range p.file.Decls {
		if d, ok := decl.(*ast.FuncDecl); ok {
			if names = append(names, FullName(d)); FullName(d) == name {
				methods = []*ast.FuncDecl{d}
				break
			} else if d.Name.Name == name {
				methods = append(methods, d)
			}
		}
	}
	switch path := p.fset.Position(p.file.Pos()).Filename; {
	case len(methods) == 1 && methods[0].Body == nil:
		return nil, fmt.Errorf("%v: %s has no body", p.fset.Position(methods[0].Pos()), name)
	case len(methods) == 1:
		return methods[0], nil
	case len(names) == 0:
		return nil, fmt.Errorf("%s has no function %s, nor any other", path, name)
	default:
		return nil, fmt.Errorf("%s has no function %s; it has %s", path, name, human.Abridge(strings.Join(names, ", ")))
	}
}

// function returns the declaration to translate.
func (p *Package) function(name string) (*ast.FuncDecl, error) {
	d, err := p.find(name)
	if err != nil {
		return nil, err
	}
	at := p.fset.Position(d.Pos())
	switch err := p.typeError(d); {
	case d.Type.TypeParams != nil:
		return nil, fmt.Errorf("%v: %s is generic; give it concrete types", at, name)
	case err != nil:
		return nil, err
	case p.signatureOf(d).Variadic():
		return nil, fmt.Errorf("%v: %s is variadic; give it a slice", at, name)
	}
	return d, nil
}

// CheckFree returns an error if the package declares any of some names.
func (p *Package) CheckFree(names []string) error {
	for _, name := range names {
		if o := p.types.Scope().Lookup(name); o != nil {
			return fmt.Errorf("%v: %s is declared here, and the translation needs the name; rename it, or write over this file if it is an earlier one", p.fset.Position(o.Pos()), name)
		}
	}
	return nil
}

func (p *Package) constraint() string {
	for _, group := range p.file.Comments {
		for _, c := range group.List {
			if c.Pos() < p.file.Package && constraint.IsGoBuild(c.Text) {
				return c.Text
			}
		}
	}
	return ""
}

func (p *Package) text(from, to token.Pos) string {
	f := p.fset.File(from)
	return string(p.texts[f][f.Offset(from):f.Offset(to)])
}

// quote returns the start of a node's text, for a message.
func (p *Package) quote(n ast.Node) string {
	text, _, _ := strings.Cut(p.text(n.Pos(), n.End()), "\n")
	return human.Abridge(strings.TrimSpace(text))
}

func (p *Package) line(n ast.Node) ir.Line {
	at := p.fset.Position(n.Pos())
	return ir.Line{File: at.Filename, Number: at.Line}
}

// object returns what an expression names, if it is just a name.
func (p *Package) object(e ast.Expr) types.Object { return objectOf(p.info, e) }

func objectOf(info *types.Info, e ast.Expr) types.Object {
	if id, ok := ast.Unparen(e).(*ast.Ident); ok && id.Name != "_" {
		return info.ObjectOf(id)
	}
	return nil
}

// builtin returns the name of the built-in function that an expression calls, and its arguments.
func (p *Package) builtin(e ast.Expr) (string, []ast.Expr) {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if b, ok := p.object(call.Fun).(*types.Builtin); ok {
			return b.Name(), call.Args
		}
	}
	return "", nil
}

// mentions reports whether a node uses an object.
func (p *Package) mentions(n ast.Node, o types.Object) bool {
	return n != nil && slices.ContainsFunc(p.usage.uses[o], func(at token.Pos) bool { return n.Pos() <= at && at < n.End() })
}
