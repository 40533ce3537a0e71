package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/flavor"
)

// A project is a user's module. The sample sources are in app/native, and the
// program that calls them is app/main.go.
type project struct {
	t   *testing.T
	dir string
}

func newProject(t *testing.T) project {
	p := project{t, t.TempDir()}
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	const module = "github.com/trine-hpc/trine"
	require.NoError(t, os.CopyFS(p.path("app/native"), os.DirFS("../../internal/generate/testdata")))
	require.NoError(t, os.Rename(p.path("app/native/program/main.go"), p.path("app/main.go")))
	checkout := project{t, root}
	p.write("go.sum", checkout.read("go.sum"))
	p.write("go.mod", strings.Replace(checkout.read("go.mod"), module, "example.org/user", 1)+
		"require "+module+" v0.0.0\nreplace "+module+` => "`+root+"\"\n")
	return p
}

func (p project) path(name string) string { return filepath.Join(p.dir, name) }

func (p project) read(name string) string {
	text, err := os.ReadFile(p.path(name))
	require.NoError(p.t, err)
	return string(text)
}

func (p project) write(name, text string) {
	require.NoError(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o700))
	require.NoError(p.t, os.WriteFile(p.path(name), []byte(text), 0o600))
}

// bind runs the command in app.
func (p project) bind(line string) outcome {
	cmd := command(p.t, []string{"TRINE_CACHE=" + p.path("cache")}, strings.Fields("bind "+line)...)
	cmd.Dir = p.path("app")
	return finish(p.t, cmd)
}

func (p project) tool(name string, args ...string) {
	cmd := exec.CommandContext(p.t.Context(), name, args...)
	cmd.Dir = p.dir
	output, err := cmd.CombinedOutput()
	require.NoError(p.t, err, "%s", output)
}

// ship builds the program into a new directory, and returns its path.
func (p project) ship() string {
	program := filepath.Join(p.t.TempDir(), "app")
	p.tool("go", "build", "-buildvcs=false", "-tags", flavor.Tag, "-o", program, "./app")
	return program
}

// runShipped runs a program in an empty directory, with an empty cache.
func runShipped(t *testing.T, program, ranks string, env ...string) outcome {
	cmd := command(t, append(env, "TRINE_CACHE="+t.TempDir()), "run", "-n", ranks, program)
	cmd.Dir = t.TempDir()
	return finish(t, cmd)
}

const boundResults = "change 5\nsums [6 15 24]\neigenvalues [1.000000 3.000000 7.000000]\nthe factor adds up to 11.000000\n"

func TestBoundProgramNeedsNoSources(t *testing.T) {
	p := newProject(t)
	p.write("app/native/relax.f", strings.Replace(p.read("app/native/relax.f"), "      OLD = U", "      INCLUDE 'copy.inc'", 1))
	p.write("app/native/include/copy.inc", "      OLD = U\n")
	p.write("outside/sums.c", "/* `odd` */\r\n"+strings.Replace(p.read("app/native/rowsums.c"), "= 0;\n", "= START;\n", 1))

	const relax = "native/relax.hpf --src native/relax.f --fflags -Inative/include"
	assert.Equal(t, "wrote relax_hpf.go, in package main: Relax\n", p.bind(relax).succeeds(t))
	p.bind("native/rowsums.hpf --src ../outside/sums.c --cflags -DSTART=0").succeeds(t)
	r := object[bindReport](t, p.bind("native/libraries.hpf --lib lapack --lib scalapack --json").succeeds(t))
	assert.Equal(t, bindReport{File: "libraries_hpf.go", Package: "main", Functions: []string{"Dsyev", "Pdpotrf"}}, r)

	first := p.read("app/relax_hpf.go")
	p.bind(relax).succeeds(t)
	assert.Equal(t, first, p.read("app/relax_hpf.go"))
	assert.NotContains(t, first+p.read("app/rowsums_hpf.go"), p.dir)

	program := p.ship()
	require.NoError(t, os.RemoveAll(p.dir))
	for _, ranks := range []string{"1", "4"} {
		assert.Equal(t, boundResults, runShipped(t, program, ranks).succeeds(t))
	}
}

func TestBoundProgramNeedsNoCompilerIfPrebuilt(t *testing.T) {
	p := newProject(t)
	r := object[bindReport](t, p.bind("native/relax.hpf --src native/relax.f --prebuild --json").succeeds(t), "library")
	p.tool("gcc", "-shared", "-fPIC", "-o", "libsums.so", "app/native/rowsums.c")
	p.bind("native/rowsums.hpf --lib ../libsums.so").succeeds(t)
	p.bind("native/libraries.hpf --lib lapack --lib scalapack").succeeds(t)
	program := p.ship()

	bare := []string{"TRINE_FC=no-such-compiler", "TRINE_CC=no-such-compiler"}
	runShipped(t, program, "1", bare...).fails(t, "no-such-compiler")
	assert.Equal(t, boundResults, runShipped(t, program, "1", append(bare, "TRINE_LIBRARY_PATH="+p.path("app"))...).succeeds(t))
	require.NoError(t, os.Rename(p.path("app/"+r.Library), filepath.Join(filepath.Dir(program), r.Library)))
	assert.Equal(t, boundResults, runShipped(t, program, "3", bare...).succeeds(t))
}

func TestBindCopesWithAwkwardNames(t *testing.T) {
	p := newProject(t)
	p.write("odd/own.go", "package odd\n\nvar bound, fstest, awkwardInterface, Maybe int\n\ntype runtime struct{}\n")
	p.write("app/native/awkward_test.hpf", p.read("app/native/awkward.hpf"))
	const rest = ".hpf --src native/relax.f --no-check -o ../odd"
	for range 2 { // each keeps its names when the other is there
		assert.Contains(t, p.bind("native/awkward"+rest).succeeds(t), "package odd: Func, Func2, Maybe2, Main\n")
		assert.Contains(t, p.bind("native/awkward_test"+rest).succeeds(t), "package odd: Func3, Func4, Maybe3, Main2\n")
	}
	p.tool("go", "build", "-tags", flavor.Tag, "./odd")
}

func TestBindRefusesAndWritesNothing(t *testing.T) {
	p := newProject(t)
	relax := p.read("app/native/relax.hpf")
	p.write("app/single.hpf", strings.Replace(relax, "DOUBLE PRECISION, INTENT(OUT)", "REAL, INTENT(OUT)", 1))
	p.write("app/misspelt.hpf", strings.Replace(relax, "BLOCK", "BLOK", 1))
	for line, phrases := range map[string][]string{
		"single.hpf --src native/relax.f":         {"change", "REAL"},
		"misspelt.hpf --src native/relax.f":       {"misspelt.hpf:6:"},
		"native/rowsums.hpf --src native/relax.f": {"rowsums"},
		"native/relax.hpf":                        {"--src"},
		"absent.hpf --lib lapack":                 {"absent.hpf"},
		"--draft native/relax.f":                  {"--out does not go with it"},
		"":                                        {"one interface file"},
	} {
		p.bind(line+" -o fresh").fails(t, phrases...)
		assert.NoDirExists(t, p.path("app/fresh"), line)
	}
	p.bind("native/relax.hpf --src native/relax.f -o main.go").fails(t, "-o takes a directory")
	p.bind("native/libraries.hpf --lib lapack --lib scalapack --prebuild").fails(t, "nothing to build")
	assert.NoFileExists(t, p.path("app/libraries_hpf.go"))
}

func TestBindWarnsOfSourcesThatGoWouldRefuse(t *testing.T) {
	o := newProject(t).bind("native/relax.hpf --src native/relax.f --no-check -o native")
	assert.Zero(t, o.status)
	assert.Contains(t, o.stderr, "move rowsums.c, relax.f to a subfolder")
}

func TestBindAcceptsItsOwnDraft(t *testing.T) {
	p := newProject(t)
	p.write("app/first.hpf", p.bind("--draft native/relax.f").succeeds(t))
	assert.Contains(t, p.bind("first.hpf --src native/relax.f").succeeds(t), ": Relax\n")
}
