package api

import (
	"fmt"
	"go/doc"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

const module = "github.com/trine-hpc/trine/"

// list returns the lines that go list prints for all the module's packages.
func list(t *testing.T, flags ...string) []string {
	// The test cache sees what this process reads, and not what go list does.
	require.NoError(t, filepath.WalkDir("../../..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	}))
	output, err := exec.CommandContext(t.Context(), "go", slices.Concat([]string{"list", "-tags", mpibuild.Tags}, flags)...).Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

// public returns the import paths that users' programs can have.
func public(t *testing.T) []string {
	return slices.DeleteFunc(list(t, "-f", `{{if and (or .GoFiles .CgoFiles) (ne .Name "main")}}{{.ImportPath}}{{end}}`, module+"..."),
		func(path string) bool { return strings.Contains(path, "/internal/") })
}

func TestGoExportsAreAsRecorded(t *testing.T) {
	paths, compiled := public(t), map[string]string{}
	for _, line := range list(t, append([]string{"-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...) {
		path, file, _ := strings.Cut(line, " ")
		compiled[path] = file
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	var lines []string
	for _, path := range paths {
		p, err := loader.Import(path)
		require.NoError(t, err)
		for _, name := range p.Scope().Names() {
			if token.IsExported(name) {
				for _, line := range (surface{p}).object(p.Scope().Lookup(name)) {
					lines = append(lines, strings.TrimPrefix(path, module)+": "+line)
				}
			}
		}
	}
	Compare(t, "../../../api/go.txt", lines)
}

// A surface words all that a program can depend on in a package. That leaves out parameters' names.
type surface struct{ own *types.Package }

func (s surface) text(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		switch {
		case p == s.own:
			return ""
		case strings.Contains(p.Path(), "/internal/"):
			return "internal/" + p.Name()
		}
		return p.Name()
	})
}

func (s surface) object(o types.Object) []string {
	switch o := o.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", o.Name(), s.text(o.Type()), o.Val().ExactString())}
	case *types.Var:
		return []string{fmt.Sprintf("var %s %s", o.Name(), s.text(o.Type()))}
	case *types.Func:
		return []string{"func " + o.Name() + s.parameters(o.Signature().TypeParams()) + s.signature(o.Signature())}
	}
	head := "type " + o.Name() + s.parameters(o.Type().(interface{ TypeParams() *types.TypeParamList }).TypeParams())
	if target := s.text(types.Unalias(o.Type())); o.(*types.TypeName).IsAlias() && !strings.HasPrefix(target, "internal/") {
		return []string{head + " = " + target}
	}
	return append(s.members(o), head+" "+s.kind(o.Type()))
}

func (s surface) kind(t types.Type) string {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		if types.Comparable(t) {
			return "struct, comparable"
		}
		return "struct"
	case *types.Signature:
		return "func" + s.signature(u)
	case *types.Interface:
		if u.NumMethods() > 0 { // a further method would break the types that implement it
			var names []string
			for m := range u.Methods() {
				if !m.Exported() {
					return "interface, sealed"
				}
				names = append(names, m.Name())
			}
			return "interface{" + strings.Join(names, ", ") + "}"
		}
	}
	return s.text(t.Underlying())
}

// members returns the fields and methods, promoted ones too.
func (s surface) members(o types.Object) (lines []string) {
	var fields func(t types.Type)
	fields = func(t types.Type) {
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem()
		}
		structure, _ := t.Underlying().(*types.Struct)
		for i := 0; structure != nil && i < structure.NumFields(); i++ {
			f := structure.Field(i)
			if f.Exported() {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("field %s.%s %s %s", o.Name(), f.Name(), s.text(f.Type()), structure.Tag(i))))
			}
			if f.Embedded() {
				fields(f.Type())
			}
		}
	}
	fields(o.Type())
	seen := map[string]bool{}
	for i, receiver := range []types.Type{o.Type(), types.NewPointer(o.Type())} {
		for m := range types.NewMethodSet(receiver).Methods() {
			if name := m.Obj().Name(); m.Obj().Exported() && !seen[name] {
				seen[name] = true
				lines = append(lines, fmt.Sprintf("method (%s%s) %s%s", "*"[:i], o.Name(), name, s.signature(m.Type().(*types.Signature))))
			}
		}
	}
	return lines
}

func (s surface) parameters(list *types.TypeParamList) string {
	var words []string
	for p := range list.TypeParams() {
		words = append(words, p.String()+" "+s.text(p.Constraint()))
	}
	if words == nil {
		return ""
	}
	return "[" + strings.Join(words, ", ") + "]"
}

func (s surface) signature(f *types.Signature) string {
	return strings.TrimPrefix(s.text(unnamed(f)), "func")
}

func unnamed(t types.Type) types.Type {
	f, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	tuple := func(named *types.Tuple) *types.Tuple {
		var variables []*types.Var
		for v := range named.Variables() {
			variables = append(variables, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(variables...)
	}
	return types.NewSignatureType(nil, nil, nil, tuple(f.Params()), tuple(f.Results()), f.Variadic())
}

func TestTheTracesKeysAreAsRecorded(t *testing.T) {
	var lines []string
	for _, name := range []string{"report", "advice", "trace"} {
		lines = append(lines, Keys(t, "../../profile/report/"+name+".go")...)
	}
	Compare(t, "../../../api/trace.txt", lines)
}

func TestLibtrineIsAsRecorded(t *testing.T) {
	header, err := os.ReadFile("../../../capi/trine.h")
	require.NoError(t, err)
	bare := regexp.MustCompile(`(?sm)/\*.*?\*/|^#[^\n]*|extern "C" \{`).ReplaceAllString(string(header), "")
	var lines []string
	for _, declaration := range regexp.MustCompile(`TRINE_\w+ = -?\d+|(typedef|int|const) [^;]*;`).FindAllString(bare, -1) {
		lines = append(lines, strings.Join(strings.Fields(declaration), " "))
	}
	fortran, err := os.ReadFile("../../../capi/fortran/trine.f90")
	require.NoError(t, err)
	for _, public := range regexp.MustCompile(`public :: (.*)`).FindAllStringSubmatch(string(fortran), -1) {
		for _, name := range regexp.MustCompile(`trine_\w+`).FindAllString(public[1], -1) {
			lines = append(lines, "fortran: "+name)
		}
	}
	Compare(t, "../../../api/c.txt", lines)
}

func TestEveryPackageHasAnOverviewAndAnExampleThatRuns(t *testing.T) {
	for _, line := range list(t, append([]string{"-f", "{{.Dir}}\t{{.Name}}\t{{.Doc}}"}, public(t)...)...) {
		fields := strings.Split(line, "\t")
		assert.Contains(t, fields[2], "Package "+fields[1]+" ")
		if fields[1] == "runtest" { // an example has no testing.T
			continue
		}
		tests, err := filepath.Glob(filepath.Join(fields[0], "*_test.go"))
		require.NoError(t, err)
		assert.True(t, slices.ContainsFunc(tests, func(path string) bool {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			require.NoError(t, err)
			return slices.ContainsFunc(doc.Examples(file), func(e *doc.Example) bool { return e.Output != "" })
		}), "%s has no example with an output", fields[0])
	}
}
