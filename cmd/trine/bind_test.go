package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/testing/env"
)

// A project is a user's module. The sample sources are in app/native, and the
// program that calls them is app/main.go.
type project struct {
	env.Folder
	t *testing.T
}

func newProject(t *testing.T) project {
	p := project{env.NewModule(t), t}
	require.NoError(t, os.CopyFS(p.Path("app/native"), os.DirFS("internal/bindgen/testdata")))
	require.NoError(t, os.CopyFS(p.Path("app/native"), os.DirFS(samples)))
	require.NoError(t, os.Rename(p.Path("app/native/program/main.go"), p.Path("app/main.go")))
	return p
}

// bind runs the command in app.
func (p project) bind(line string) outcome {
	cmd := command(p.t, []string{"TRINE_CACHE=" + p.Path("cache")}, strings.Fields("bind "+line)...)
	cmd.Dir = p.Path("app")
	return finish(p.t, cmd)
}

func (p project) tool(name string, args ...string) {
	cmd := exec.CommandContext(p.t.Context(), name, args...)
	cmd.Dir = p.Dir
	output, err := cmd.CombinedOutput()
	require.NoError(p.t, err, "%s", output)
}

// ship builds the program into a new directory, and returns its path.
func (p project) ship() string {
	program := filepath.Join(p.t.TempDir(), "app")
	p.tool("go", "build", "-buildvcs=false", "-tags", mpibuild.Tags, "-o", program, "./app")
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
	p.Write("app/native/relax.f", strings.Replace(p.Read("app/native/relax.f"), "      OLD = U", "      INCLUDE 'copy.inc'", 1))
	p.Write("app/native/include/copy.inc", "      OLD = U\n")
	p.Write("outside/sums.c", "/* `odd` */\r\n"+strings.Replace(p.Read("app/native/rowsums.c"), "= 0;\n", "= START;\n", 1))

	const relax = "native/relax.hpf --src native/relax.f --fflags -Inative/include"
	assert.Equal(t, "wrote relax_hpf.go, in package main: Relax\n", p.bind(relax).succeeds(t))
	p.bind("native/rowsums.hpf --src ../outside/sums.c --cflags -DSTART=0").succeeds(t)
	r := object[bindReport](t, p.bind("native/libraries.hpf --lib lapack --lib scalapack --json").succeeds(t))
	assert.Equal(t, bindReport{File: "libraries_hpf.go", Package: "main", Functions: []string{"Dsyev", "Pdpotrf"}}, r)

	first := p.Read("app/relax_hpf.go")
	p.bind(relax).succeeds(t)
	assert.Equal(t, first, p.Read("app/relax_hpf.go"))
	assert.NotContains(t, first+p.Read("app/rowsums_hpf.go"), p.Dir)

	program := p.ship()
	require.NoError(t, os.RemoveAll(p.Dir))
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
	assert.Equal(t, boundResults, runShipped(t, program, "1", append(bare, "TRINE_LIBRARY_PATH="+p.Path("app"))...).succeeds(t))
	require.NoError(t, os.Rename(p.Path("app/"+r.Library), filepath.Join(filepath.Dir(program), r.Library)))
	assert.Equal(t, boundResults, runShipped(t, program, "3", bare...).succeeds(t))
}

func TestBindCopesWithAwkwardNames(t *testing.T) {
	p := newProject(t)
	p.Write("odd/own.go", "package odd\n\nvar bound, fstest, awkwardInterface, Maybe int\n\ntype runtime struct{}\n")
	p.Write("app/native/awkward_test.hpf", p.Read("app/native/awkward.hpf"))
	const rest = ".hpf --src native/relax.f --no-check -o ../odd"
	for range 2 { // each keeps its names when the other is there
		assert.Contains(t, p.bind("native/awkward"+rest).succeeds(t), "package odd: Func, Func2, Maybe2, Main\n")
		assert.Contains(t, p.bind("native/awkward_test"+rest).succeeds(t), "package odd: Func3, Func4, Maybe3, Main2\n")
	}
	p.tool("go", "build", "-tags", mpibuild.Tags, "./odd")
}

func TestBindRefusesAndWritesNothing(t *testing.T) {
	p := newProject(t)
	relax := p.Read("app/native/relax.hpf")
	p.Write("app/single.hpf", strings.Replace(relax, "DOUBLE PRECISION, INTENT(OUT)", "REAL, INTENT(OUT)", 1))
	p.Write("app/misspelt.hpf", strings.Replace(relax, "BLOCK", "BLOK", 1))
	for line, phrases := range map[string][]string{
		"single.hpf --src native/relax.f":         {"change", "REAL"},
		"misspelt.hpf --src native/relax.f":       {"misspelt.hpf:6:"},
		"native/rowsums.hpf --src native/relax.f": {"rowsums"},
		"native/relax.hpf":                        {"--src"},
		"absent.hpf --lib lapack":                 {"absent.hpf"},
		"--draft native/relax.f":                  {"--out does not go with it"},
		"":                                        {"or one interface file"},
	} {
		p.bind(line+" -o fresh").fails(t, phrases...)
		assert.NoDirExists(t, p.Path("app/fresh"), line)
	}
	p.bind("native/relax.hpf --src native/relax.f -o main.go").fails(t, "-o takes a directory")
	p.bind("native/libraries.hpf --lib lapack --lib scalapack --prebuild").fails(t, "nothing to build")
	assert.NoFileExists(t, p.Path("app/libraries_hpf.go"))
}

func TestBindWarnsOfSourcesThatGoWouldRefuse(t *testing.T) {
	o := newProject(t).bind("native/relax.hpf --src native/relax.f --no-check -o native")
	assert.Zero(t, o.status)
	assert.Contains(t, o.stderr, "move rowsums.c, relax.f to a subfolder")
}

func TestBindAcceptsItsOwnDraft(t *testing.T) {
	p := newProject(t)
	p.Write("app/first.hpf", p.bind("--draft native/relax.f").succeeds(t))
	assert.Contains(t, p.bind("first.hpf --src native/relax.f").succeeds(t), ": Relax\n")
}
