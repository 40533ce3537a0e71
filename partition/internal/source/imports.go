package source

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"strings"
)

// Module is Trine's own import path.
const Module = "github.com/trine-hpc/trine"

var errNotNeeded = errors.New("not needed")

// A packageReader imports packages from their source.
type packageReader struct {
	types.ImporterFrom
	fset  *token.FileSet
	trine fs.FS // the module's files, or as many as are wanted
	own   map[string]*types.Package
}

// Import reads one of Trine's packages: only its declarations, and without the other modules that they name, which would take cgo and seconds.
func (r *packageReader) Import(importPath string) (*types.Package, error) {
	dir, ours := strings.CutPrefix(importPath, Module+"/")
	if p := r.own[importPath]; p != nil {
		return p, nil
	} else if importPath == "iter" { // loops range over its types
		return r.ImporterFrom.Import(importPath)
	} else if !ours {
		return nil, errNotNeeded
	}
	names, _ := fs.Glob(r.trine, path.Join(dir, "*.go")) // a bad pattern matches nothing
	var files []*ast.File
	for _, name := range names {
		text, err := fs.ReadFile(r.trine, name)
		if err != nil || strings.HasSuffix(name, "_test.go") {
			continue
		}
		if f, err := parser.ParseFile(r.fset, name, text, parser.SkipObjectResolution); err == nil {
			files = append(files, f)
		}
	}
	if files == nil {
		return nil, errNotNeeded
	}
	config := types.Config{Importer: struct{ types.Importer }{r}, IgnoreFuncBodies: true, FakeImportC: true, Error: func(error) {}}
	r.own[importPath], _ = config.Check(importPath, r.fset, files, nil)
	return r.own[importPath], nil
}

// A selectiveImporter imports only one file's own imports and the pure packages, since each takes time.
type selectiveImporter struct {
	*packageReader
	paths map[string]bool
}

func (s selectiveImporter) ImportFrom(path, dir string, mode types.ImportMode) (*types.Package, error) {
	switch {
	case !s.paths[path] && !purePackages[path]:
		return nil, errNotNeeded
	case strings.HasPrefix(path, Module+"/"):
		return s.Import(path)
	}
	return s.ImporterFrom.ImportFrom(path, dir, mode)
}
