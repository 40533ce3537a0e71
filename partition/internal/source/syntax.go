package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// Syntax is a package as the vectoriser reads it, which rewrites single loops and leaves the rest as it is.
type Syntax struct {
	Info  *types.Info
	Types *types.Package
	File  *ast.File
	p     *Package
}

// Syntax returns the file that was loaded.
func (p *Package) Syntax() *Syntax { return &Syntax{p.info, p.types, p.file, p} }

// With returns a generated file, checked along with the package.
func (p *Package) With(code []byte) (*Syntax, error) {
	with, err := p.with("", code, true)
	if err != nil {
		return nil, err
	}
	return with.Syntax(), nil
}

func (p *Package) with(path string, code []byte, importsTrine bool) (*Package, error) {
	f, err := parser.ParseFile(p.fset, path, code, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	with := &Package{fset: p.fset, file: f, files: append(slices.Clone(p.files), f), texts: maps.Clone(p.texts), importer: p.importer,
		effects: map[*types.Func]*effect{}, wanted: maps.Clone(p.wanted)}
	with.texts[p.fset.File(f.FileStart)] = code
	with.check(importsTrine)
	return with, nil
}

// Text returns the source between two positions.
func (s *Syntax) Text(from, to token.Pos) string { return s.p.text(from, to) }

// Quote returns the start of a node's text, for a message.
func (s *Syntax) Quote(n ast.Node) string { return s.p.quote(n) }

// Line returns where a node starts.
func (s *Syntax) Line(n ast.Node) ir.Line { return s.p.line(n) }

// Declaration returns that of one of the package's functions, or nil.
func (s *Syntax) Declaration(f *types.Func) *ast.FuncDecl { return s.p.functions[f] }

// Escapes reports whether a variable's address is taken, or a closure assigns it.
func (s *Syntax) Escapes(v types.Object) bool { return s.p.usage.escapes[v] }

// UsedOnlyIn reports whether nothing outside a node mentions a variable, other than to declare it.
func (s *Syntax) UsedOnlyIn(v types.Object, n ast.Node) bool {
	return lists.All(s.p.usage.uses[v], func(at token.Pos) bool { return n.Pos() <= at && at < n.End() })
}

// Constraint returns the file's //go:build line, if it has one.
func (s *Syntax) Constraint() string { return s.p.constraint() }

// UsesCgo reports whether any file of the package imports "C".
func (s *Syntax) UsesCgo() bool {
	return slices.ContainsFunc(s.p.files, func(f *ast.File) bool {
		return slices.ContainsFunc(f.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` })
	})
}

// Find returns a function of the file, or a method as Type.Method, unless it has a type error.
func (s *Syntax) Find(name string) (*ast.FuncDecl, error) {
	n, err := s.p.find(name)
	if err != nil {
		return nil, err
	}
	for _, e := range s.p.errors {
		// A generated function that it calls may be yet to write, and not all imports are read.
		if n.Pos() <= e.Pos && e.Pos < n.End() && !strings.HasPrefix(e.Msg, "undefined: ") && !strings.Contains(e.Msg, "invalid type") {
			return nil, e
		}
	}
	return n, nil
}
