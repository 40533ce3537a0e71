package bindgen

import (
	"go/ast"
	"go/constant"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource/sourceset"
)

const samples = "../../../../examples/files/"

// generate returns the Go for an interface file, as it would be written in dir.
func generate(t *testing.T, dir, path string, sources ...string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	in := Input{Text: text}
	in.File, err = hpf.Parse(path, text, nil)
	require.NoError(t, err)
	if sources != nil {
		set, err := sourceset.Collect(sources, nil)
		require.NoError(t, err)
		in.Sources, in.Root = set, set.Root
	}
	folder, err := Inspect(dir, path)
	require.NoError(t, err)
	out, err := Go(folder, in)
	require.NoError(t, err)

	formatted, err := format.Source(out.Text)
	require.NoError(t, err)
	assert.Equal(t, string(formatted), string(out.Text))
	file, err := parser.ParseFile(token.NewFileSet(), "", out.Text, parser.ParseComments)
	require.NoError(t, err)
	assert.True(t, ast.IsGenerated(file))
	return string(out.Text)
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestSignatures(t *testing.T) {
	for path, want := range map[string][]string{
		samples + "relax.hpf":   {"Relax(t *runtime.Team, u *runtime.Array[float64]) (change float64, err error)"},
		samples + "rowsums.hpf": {"Rowsums(t *runtime.Team, a, sums *runtime.Array[float64]) error"},
		samples + "libraries.hpf": {
			"Dsyev(t *runtime.Team, jobz string, a, w *runtime.Array[float64]) error",
			"Pdpotrf(t *runtime.Team, uplo string, a *runtime.Array[float64]) error",
		},
		"../../../../examples/minpack/minpack.hpf": {
			"Lmdif1(t *runtime.Team, fcn func(m, n int, x, fvec []float64, iflag int) int, " +
				"x, fvec *runtime.Array[float64], tol float64) (info int, err error)",
		},
		"testdata/awkward.hpf": {
			"Func(t *runtime.Team, t_, err_, bound_ int, runtime_ *runtime.Array[float32], len_ bool, t__, funcRoutine_ int) " +
				"(nil_ float64, errOut int, type_ int64, float64_ float64, err error)",
			"Func2(t *runtime.Team, n int) (nOut_, nOut int, err error)",
			"Maybe(t *runtime.Team, n *int, x *complex128, title *string, a *runtime.Array[bool], state []int32, kept []complex64) error",
			"Main(t *runtime.Team, range_ func(n int, map_ []int32, var_ float32) (float64, int, float32)) error",
		},
	} {
		var got []string
		for line := range strings.Lines(generate(t, t.TempDir(), path)) {
			if signature, ok := strings.CutPrefix(line, "func "); ok && token.IsExported(signature) {
				got = append(got, strings.TrimSuffix(signature, " {\n"))
			}
		}
		assert.Equal(t, want, got)
	}
}

func TestCommentsGiveModelAndIntents(t *testing.T) {
	text := generate(t, t.TempDir(), samples+"libraries.hpf")
	for _, phrase := range []string{"dsyev, which is SERIAL", "pdpotrf, which is LOCAL", "- a: INOUT", "- w: OUT", "if info is not zero", "// Collective"} {
		assert.Contains(t, text, phrase)
	}
}

func TestTextStaysText(t *testing.T) {
	for _, text := range []string{
		"", "plain\n\tlines\n", "a`b\n`+os.Exit(1)+`\nc", "dos\r\nlines\r\n", "\ufeffmark\n", "latin \xe9\nnul \x00\n",
		"int i;\n//go:generate false\nint j;\n",
	} {
		expression := literal(text)
		value, err := types.Eval(token.NewFileSet(), nil, token.NoPos, expression)
		require.NoError(t, err, expression)
		assert.Equal(t, text, constant.StringVal(value.Value))
		assert.NotContains(t, expression, "\n//go:")
	}

	text, err := os.ReadFile(samples + "relax.hpf")
	require.NoError(t, err)
	odd := write(t, t.TempDir(), "1\nvar x = \"é_test.hpf", string(text))
	assert.NotContains(t, generate(t, t.TempDir(), odd), "\nvar x =")
}

func TestSourcesAreEmbeddedOnlyWhereGoAllows(t *testing.T) {
	dir := t.TempDir()
	const source = "! the source"
	assert.Contains(t, generate(t, dir, samples+"relax.hpf", write(t, dir, "fortran/a.f", source)), "\n//go:embed fortran/a.f\n")

	write(t, dir, "nested/go.mod", "module nested")
	outside := write(t, t.TempDir(), "a.f", source)
	link := filepath.Join(dir, "fortran/link.f")
	require.NoError(t, os.Symlink(outside, link))
	for _, path := range []string{
		outside, link, write(t, dir, "nested/a.f", source), write(t, dir, "fortran/aux.f", source), write(t, dir, "fortran/a [1].f", source),
	} {
		text := generate(t, dir, samples+"relax.hpf", path)
		assert.NotContains(t, text, "go:embed")
		assert.Contains(t, text, source)
		assert.NotContains(t, text, filepath.Dir(path))
	}
}

func TestThePackageIsTheFolders(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "My-Kernels")
	name := func(dir string) string {
		folder, err := Inspect(dir, "relax.hpf")
		require.NoError(t, err)
		return folder.Package
	}
	t.Setenv("GOPACKAGE", "generating")
	assert.Equal(t, "mykernels", name(dir), "go generate is running somewhere else")
	assert.Equal(t, "pkg3d", name(filepath.Join(dir, "3d")))
	assert.Equal(t, "pkgfunc", name(filepath.Join(dir, "func")))

	write(t, dir, "a.go", "//go:build ignore\n\npackage main")
	t.Chdir(dir)
	assert.Equal(t, "generating", name("."))
	write(t, dir, "b_test.go", "package solver_test\n\nfunc unfinished(")
	assert.Equal(t, "solver", name("."))
}

func TestOtherFilesAreNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "relax_hpf.go", generate(t, dir, samples+"relax.hpf"))
	_, err := Inspect(dir, "relax.hpf")
	require.NoError(t, err)
	_, err = Inspect(dir, "Relax.hpf")
	assert.ErrorContains(t, err, "was not generated from Relax.hpf")
}
