package emit

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A File is what comes before generated declarations.
type File struct {
	Header, Constraint, Package string
	Imports                     map[string]string // paths by name; those that go unused are left out
}

// Format returns the whole file.
func (f File) Format(declarations string) ([]byte, error) {
	text, err := f.text(declarations)
	if err != nil {
		return nil, err
	}
	return format.Source([]byte(text))
}

func (f File) text(declarations string) (string, error) {
	start := f.Header + "\n\n"
	if f.Constraint != "" {
		start += f.Constraint + "\n\n"
	}
	start += "package " + f.Package + "\n\n"
	parsed, err := parser.ParseFile(token.NewFileSet(), "", start+declarations, parser.SkipObjectResolution)
	if err != nil {
		return "", fmt.Errorf("the generated code does not parse, which is a bug in Trine: %w", err)
	}
	used := map[string]bool{}
	for n := range ast.Preorder(parsed) {
		if s, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := s.X.(*ast.Ident); ok && f.Imports[id.Name] != "" {
				used[id.Name] = true
			}
		}
	}
	var standard, others string
	for _, name := range slices.Sorted(maps.Keys(used)) {
		spec := strconv.Quote(f.Imports[name]) + "\n"
		if name != path.Base(f.Imports[name]) {
			spec = name + " " + spec
		}
		if first, _, _ := strings.Cut(f.Imports[name], "/"); strings.Contains(first, ".") {
			others += spec
		} else {
			standard += spec
		}
	}
	if len(used) > 0 {
		start += "import (\n" + standard + "\n" + others + ")\n\n"
	}
	return start + declarations, nil
}
