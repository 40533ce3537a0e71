package fortranbridge

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

func printAnswer() error {
	var answer int32
	err := files{"answer.c": "int answer(void) { return 42; }"}.compile().C("answer").Call(Result(&answer))
	if err == nil {
		fmt.Print(answer)
	}
	return err
}

// A spy is a C compiler that logs its runs, with an empty cache of its own.
type spy struct{ dir, path string }

// newSpy's compiler runs the shell commands in $AFTER_LINK once it has linked.
func newSpy(t *testing.T) spy {
	t.Helper()
	wrapper, err := mpibuild.C()
	require.NoError(t, err)
	dir := t.TempDir()
	s := spy{dir, filepath.Join(dir, "cc")}
	script := fmt.Sprintf(`#!/bin/sh
echo "$1 $PWD" >> "$0.log"
%q "$@" || exit
if [ "$1" = -shared ]; then eval "$AFTER_LINK"; fi
`, wrapper)
	require.NoError(t, os.WriteFile(s.path, []byte(script), 0o755))
	require.NoError(t, os.WriteFile(s.path+".log", nil, 0o644))
	t.Setenv("TRINE_CC", s.path)
	t.Setenv("TRINE_CACHE", filepath.Join(dir, "cache"))
	return s
}

func (s spy) log(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(s.path + ".log")
	require.NoError(t, err)
	return string(text)
}

func (s spy) builds(t *testing.T) int {
	t.Helper()
	// Each has its own directory. With a compiler that is not the system's, it links twice.
	links := regexp.MustCompile(`(?m)^-shared .*`).FindAllString(s.log(t), -1)
	return len(slices.Compact(slices.Sorted(slices.Values(links))))
}

// answer returns what a new process prints: 42, or its error.
func answer(t *testing.T, env ...string) string {
	t.Helper()
	output, err := program(t, "answer", env...).Output()
	if err != nil {
		return fmt.Sprintf("%v: %s", err, output)
	}
	return string(output)
}

func concurrentAnswers(t *testing.T, n int, env ...string) []string {
	t.Helper()
	answers := make([]string, n)
	var group sync.WaitGroup
	for i := range answers {
		group.Go(func() { answers[i] = answer(t, env...) })
	}
	group.Wait()
	return answers
}

func TestNothingHappensBeforeLoad(t *testing.T) {
	s := newSpy(t)
	routine := files{"lazy.c": "void lazy(void) {}"}.compile().C("lazy")
	assert.NoDirExists(t, filepath.Join(s.dir, "cache"))
	require.NoError(t, routine.Load())
	assert.Equal(t, 1, s.builds(t))
}

func TestProcessesShareOneBuild(t *testing.T) {
	s := newSpy(t)
	assert.Equal(t, []string{"42", "42", "42", "42", "42", "42"}, concurrentAnswers(t, 6, "AFTER_LINK=sleep 0.2"))
	assert.Equal(t, 1, s.builds(t))
}

func TestWaitingProcessesShareAFailureAndLaterOnesRetry(t *testing.T) {
	s := newSpy(t)
	answers := concurrentAnswers(t, 4, "AFTER_LINK=sleep 1; echo disk full; exit 1")
	assert.Contains(t, answers[0], "disk full")
	for _, a := range answers {
		assert.Equal(t, answers[0], a)
	}
	assert.Less(t, s.builds(t), len(answers))
	assert.Equal(t, "42", answer(t))
}

func TestCacheHitStartsNoCompiler(t *testing.T) {
	s := newSpy(t)
	require.Equal(t, "42", answer(t))
	before := s.log(t)
	assert.Equal(t, "42", answer(t))
	assert.Equal(t, before, s.log(t))
}

// withoutPath returns what a build says if PATH is empty. A site's wrapper is found beside its library.
func withoutPath() string {
	if mpibuild.Site && len(mpibuild.Libraries()) > 0 {
		return "mpicc does not work"
	}
	return "mpicc is not on PATH"
}

func TestNodeWithoutCompiler(t *testing.T) {
	newSpy(t)
	noWrapper := []string{"TRINE_CC=", "PATH=" + t.TempDir()}
	onlyWrapper := []string{"OMPI_CC=no-such-compiler", "MPICH_CC=no-such-compiler"}
	assert.Contains(t, answer(t, noWrapper...), withoutPath())
	assert.Contains(t, answer(t, onlyWrapper...), "install its compiler")

	require.Equal(t, "42", answer(t))
	assert.Equal(t, "42", answer(t, noWrapper...))
	assert.Equal(t, "42", answer(t, onlyWrapper...))
}

func TestKilledBuildIsNotTrusted(t *testing.T) {
	s := newSpy(t)
	// The spy's parent is the process that is building.
	require.Contains(t, answer(t, "AFTER_LINK=truncate -s 100 ../library.so; kill -9 $PPID"), "killed")
	assert.Contains(t, answer(t, "TRINE_CC=", "PATH="+t.TempDir()), withoutPath())
	assert.Equal(t, "42", answer(t))

	leftovers, err := filepath.Glob(filepath.Join(s.dir, "cache", "native", "*", "work-*"))
	require.NoError(t, err)
	assert.Empty(t, leftovers)
}

func TestChangesRebuild(t *testing.T) {
	s := newSpy(t)
	value := func(header string, options ...Option) int32 {
		sources := files{"v.c": "#include \"v.h\"\nint v(void) { return V; }", "v.h": header}
		return valueOf[int32](t, sources.compile(options...).C("v"))
	}
	assert.EqualValues(t, 1, value("#define V 1"))
	assert.EqualValues(t, 2, value("#define V 2"))
	assert.EqualValues(t, 3, value("", CFlags("-DV=3")))
	assert.EqualValues(t, 4, value("", CFlags("-DV=4")))
	assert.EqualValues(t, 1, value("#define V 1"))
	assert.Equal(t, 4, s.builds(t))

	script, err := os.ReadFile(s.path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.path, append(script, "# upgraded\n"...), 0o755))
	assert.EqualValues(t, 1, value("#define V 1"))
	assert.Equal(t, 5, s.builds(t))
}

func TestUnusableCache(t *testing.T) {
	t.Setenv("TRINE_CACHE", "testdata/example/scale.f")
	assert.ErrorContains(t, files{"a.c": "int a;"}.compile().Load(), "set TRINE_CACHE to a writable directory")
}
