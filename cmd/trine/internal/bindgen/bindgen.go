// Package bindgen writes the typed Go functions of an interface file, for trine
// bind. The same input always gives the same output.
package bindgen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/format"
	"path/filepath"
	"strings"

	"github.com/trine-hpc/trine/internal/base/version"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
)

const (
	boundPackage     = "github.com/trine-hpc/trine/extrinsic/bound"
	particlesPackage = "github.com/trine-hpc/trine/particles"
	runtimePackage   = "github.com/trine-hpc/trine/runtime"
)

// An Input is an interface file with its native code.
type Input struct {
	File *hpf.File
	Text []byte // that File was parsed from

	abi.Build
	Root string // the directory on disk that Sources shows part of
}

// An Output is a Go file.
type Output struct {
	Text      []byte
	Functions []string // those of the routines, in order, and then those for types and data
}

// A generator holds one file while it is written.
type generator struct {
	Input
	folder  *Folder
	globals scope
	imports map[string]string // from path to name
	types   map[*hpf.Derived]*goType
	body    bytes.Buffer
}

// Go returns the file for a folder. It writes nothing.
func Go(folder *Folder, in Input) (*Output, error) {
	g := &generator{Input: in, folder: folder, globals: newScope(folder.declared...), imports: map[string]string{}}
	variable := g.globals.numbered(folder.prefix() + "Interface")
	g.printf("// If this does not compile, the file is for another version of Trine.\n")
	g.printf("const _ = %s.RerunTrineBindIfUndefinedV2 // run go generate, or trine bind, again\n\n", g.use(boundPackage))
	g.use(runtimePackage)

	out := new(Output)
	var handles []string
	g.nameTypes()
	for _, r := range in.File.Routines {
		name, shown := g.functionName(r)
		handle := g.globals.numbered(unexported(shown) + "Routine")
		out.Functions, handles = append(out.Functions, shown), append(handles, handle)
		if second := g.functions(r, name, handle); second != "" {
			out.Functions = append(out.Functions, strings.TrimSuffix(shown, name)+second)
		}
	}
	out.Functions = append(out.Functions, g.declareTypes(variable)...)
	out.Functions = append(out.Functions, g.declareData(variable)...)
	for i, r := range in.File.Routines {
		g.printf("var %s = %s.Routine(%q)\n", handles[i], variable, r.Name)
	}
	if err := g.declareInterface(variable); err != nil {
		return nil, err
	}

	text := g.heading() + g.body.String()
	var err error
	if out.Text, err = format.Source([]byte(text)); err != nil {
		return nil, fmt.Errorf("the Go for %s is malformed, which is a bug in Trine: %w", in.File.Name, err)
	}
	return out, nil
}

func (g *generator) printf(format string, args ...any) { fmt.Fprintf(&g.body, format, args...) }

// use imports a package, under a name that the folder's other files leave free.
func (g *generator) use(path string) (name string) {
	if g.imports[path] == "" {
		g.imports[path] = g.globals.numbered(filepath.Base(path))
	}
	return g.imports[path]
}

func (g *generator) heading() string {
	var standard, others strings.Builder
	for path, name := range g.imports { // formatting sorts each group
		group := &standard
		if strings.Contains(path, ".") {
			group = &others
		}
		if name == filepath.Base(path) {
			name = ""
		}
		fmt.Fprintf(group, "%s %q\n", name, path)
	}
	return fmt.Sprintf("%s\n\npackage %s\n\nimport (\n%s\n%s)\n\n", version.Header(g.folder.command()), g.folder.Package, &standard, &others)
}

// declareInterface holds the interface as text, not by go:embed, so that it cannot
// change without the signatures.
func (g *generator) declareInterface(variable string) error {
	sources, err := g.sources()
	if err != nil {
		return err
	}
	g.printf("\nvar %s = &%s.Interface{\nFile: %q,\n", variable, g.use(boundPackage), g.folder.source)
	g.list("Libraries", g.Libraries)
	g.list("FortranFlags", g.FortranFlags)
	g.list("CFlags", g.CFlags)
	if g.Prebuilt != "" {
		g.printf("Prebuilt: %q,\n", g.Prebuilt)
	}
	if sources != "" {
		g.printf("Sources: %s,\n", sources)
	}
	if len(g.File.Names) > 0 {
		names, err := json.Marshal(g.File.Names)
		if err != nil {
			return err
		}
		g.printf("Names: %s,\n", literal(string(names)))
	}
	g.printf("Text: %s,\n}\n", literal(string(g.Text)))
	return nil
}

func (g *generator) list(field string, values []string) {
	if len(values) > 0 {
		g.printf("%s: %#v,\n", field, values)
	}
}
