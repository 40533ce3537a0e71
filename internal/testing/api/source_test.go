package api

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inspect visits the syntax of the product's Go files: not tests, examples or benchmarks.
func inspect(t *testing.T, visit func(pkg, position string, n ast.Node)) {
	files := token.NewFileSet()
	for _, line := range list(t, "-f", `{{.ImportPath}}|{{.Dir}}|{{join .GoFiles " "}} {{join .CgoFiles " "}}`, module+"...") {
		fields := strings.Split(line, "|")
		pkg := strings.TrimPrefix(fields[0], module)
		if within(pkg, "examples", "bench", "internal/testing") {
			continue
		}
		for name := range strings.FieldsSeq(fields[2]) {
			file, err := parser.ParseFile(files, filepath.Join(fields[1], name), nil, parser.SkipObjectResolution)
			require.NoError(t, err)
			ast.Inspect(file, func(n ast.Node) bool {
				if n != nil {
					visit(pkg, files.Position(n.Pos()).String(), n)
				}
				return true
			})
		}
	}
}

func within(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") })
}

func TestFewPackagesSendMessagesThemselves(t *testing.T) {
	direct := regexp.MustCompile(`^(mpi\.|C\.MPI_)(I?[sS]end|Is?send|Ssend|I?[rR]ecv|Sendrecv|I?[pP]robe|I?[aA]lltoall[vw]?)$`)
	found := 0
	inspect(t, func(pkg, position string, n ast.Node) {
		selector, ok := n.(*ast.SelectorExpr)
		if !ok {
			return
		}
		if qualifier, ok := selector.X.(*ast.Ident); ok && direct.MatchString(qualifier.Name+"."+selector.Sel.Name) {
			found++
			assert.True(t, within(pkg, "mpi", "internal/comm", "redistribute", "perfmodel/internal/calibrate"),
				"%s calls %s; use internal/comm/exchange or redistribute", position, selector.Sel.Name)
		}
	})
	assert.Positive(t, found)
}

func TestMessagesNameNoInternalPackage(t *testing.T) {
	var names []string
	for _, pkg := range list(t, module+"...") {
		if strings.Contains(pkg, "/internal/") {
			names = append(names, path.Base(pkg))
		}
	}
	// Such as "dist.Array" anywhere, or "agree: " at the start.
	name := strings.Join(names, "|")
	internal := regexp.MustCompile(`(^|[^\w./])(` + name + `)\.[A-Z][a-z]|^(` + name + `): `)
	inspect(t, func(_, position string, n ast.Node) {
		if literal, ok := n.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			text, err := strconv.Unquote(literal.Value)
			require.NoError(t, err)
			assert.Empty(t, internal.FindString(text), position)
		}
	})
}
