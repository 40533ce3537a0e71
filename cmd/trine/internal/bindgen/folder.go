package bindgen

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/version"
)

// A Folder is the Go package that an interface file's functions join.
type Folder struct {
	Package  string
	FileName string // of the generated file

	dir      string   // absolute
	source   string   // the interface file's name, without its directory
	declared []string // by the package's other files
}

// Inspect looks at the directory that is to get the Go for an interface file. It
// need not exist yet.
func Inspect(dir, interfaceFile string) (*Folder, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: absolute, source: filepath.Base(interfaceFile)}
	// The ending keeps a name such as x_test.hpf or x_arm.hpf from meaning anything to go.
	f.FileName = strings.ToLower(strings.Join(append(f.stem(), "hpf.go"), "_"))

	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot write into %q: %w; -o takes a directory", dir, errors.Unwrap(err))
	}
	if old, err := os.ReadFile(filepath.Join(dir, f.FileName)); err == nil && len(old) > 0 && !version.HasHeader(old, f.command()) {
		return nil, fmt.Errorf("%s was not generated from %s, so it is left alone; delete it, or rename one of the two",
			filepath.Join(dir, f.FileName), f.source)
	}
	f.read(entries)
	return f, nil
}

func (f *Folder) stem() []string {
	return words(strings.TrimSuffix(f.source, filepath.Ext(f.source)))
}

// prefix starts the names of the file's own variables.
func (f *Folder) prefix() string { return unexported(strings.Join(f.stem(), "_")) }

// command is what the header says wrote the file.
func (f *Folder) command() string { return fmt.Sprintf("bind from %q", f.source) }

// read finds the package's name, and the names that it declares.
func (f *Folder) read(entries []fs.DirEntry) {
	declared := map[string][]string{}
	for _, entry := range entries {
		name := entry.Name()
		if name == f.FileName || filepath.Ext(name) != ".go" || name[0] == '.' || name[0] == '_' {
			continue
		}
		// Work in progress is common, and what parses of it is enough.
		file, _ := parser.ParseFile(token.NewFileSet(), filepath.Join(f.dir, name), nil, parser.SkipObjectResolution)
		if file == nil || !token.IsIdentifier(file.Name.Name) {
			continue
		}
		pkg := file.Name.Name
		declared[pkg] = append(declared[pkg], topLevel(file)...)
		if built, _ := build.Default.MatchFile(f.dir, name); built && f.Package == "" {
			f.Package = strings.TrimSuffix(pkg, "_test")
		}
	}
	f.Package = cmp.Or(f.Package, f.generating(), f.ownName())
	f.declared = declared[f.Package]
}

// generating returns the package that go generate is running in, if that is this one.
func (f *Folder) generating() string {
	name := strings.TrimSuffix(os.Getenv("GOPACKAGE"), "_test")
	if here, _ := os.Getwd(); here != f.dir || !token.IsIdentifier(name) {
		return ""
	}
	return name
}

func (f *Folder) ownName() string {
	name := strings.ToLower(strings.Join(words(filepath.Base(f.dir)), ""))
	if !token.IsIdentifier(name) {
		return "pkg" + name
	}
	return name
}

func topLevel(file *ast.File) (names []string) {
	for _, decl := range file.Decls {
		switch d := decl.(type) {
		case *ast.FuncDecl:
			if d.Recv == nil {
				names = append(names, d.Name.Name)
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				switch s := spec.(type) {
				case *ast.TypeSpec:
					names = append(names, s.Name.Name)
				case *ast.ValueSpec:
					for _, name := range s.Names {
						names = append(names, name.Name)
					}
				}
			}
		}
	}
	return names
}

// Strays returns the C, C++ and Fortran files that lie in the folder itself, where go
// refuses them unless the package uses cgo.
func (f *Folder) Strays() []string {
	p, _ := build.ImportDir(f.dir, 0) // it lists the files even of a broken package
	if len(p.CgoFiles) > 0 {
		return nil
	}
	return slices.Concat(p.CFiles, p.CXXFiles, p.FFiles)
}
