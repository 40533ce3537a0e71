package draft_test

import (
	"context"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/cmd/trine/internal/draft"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/fsource/sourceset"
)

var update = flag.Bool("update", false, "rewrite the drafts in testdata")

func codeOf(sources []string, flags ...string) (draft.Code, error) {
	set, err := sourceset.Collect(sources, flags)
	if err != nil {
		return draft.Code{}, err
	}
	return draft.Code{Build: abi.Build{Sources: set, FortranFlags: set.FortranFlags(flags)}, Set: set}, nil
}

func draftOf(ctx context.Context, sources []string, flags ...string) (string, error) {
	code, err := codeOf(sources, flags...)
	if err != nil {
		return "", err
	}
	d, err := draft.New(ctx, code)
	if err != nil {
		return "", err
	}
	return d.Text(), nil
}

func compareWithGolden(t *testing.T, name, text string) {
	t.Helper()
	golden := filepath.Join("testdata", name+".hpf")
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(text), 0o644))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	assert.Equal(t, string(want), text)
}

// checkAgainst builds the sources, and checks each drafted routine.
func checkAgainst(t *testing.T, text string, sources []string, flags ...string) *hpf.File {
	t.Helper()
	code, err := codeOf(sources, append(flags, "-O0")...)
	require.NoError(t, err)
	file, err := hpf.Parse("draft.hpf", []byte(text), code.Catalog())
	require.NoError(t, err, text)
	library := abi.New(file, code.Build)
	for _, r := range file.Routines {
		assert.NoError(t, library.Routine(r).Load())
	}
	return file
}

func TestDrafts(t *testing.T) {
	for name, sources := range map[string][]string{
		"relax":  {"../../../../examples/files/relax.f"},
		"state":  {"testdata/state.f90"},
		"legacy": {"testdata/legacy.f", "testdata/elsewhere.c"},
		"fields": {"testdata/fields.f90", "testdata/kinds.f90"},
		"modern": {"testdata/modern"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, err := draftOf(t.Context(), slices.DeleteFunc(slices.Clone(sources), build.IsC))
			require.NoError(t, err)
			compareWithGolden(t, name, text)
			checkAgainst(t, text, sources)
		})
	}
}

// Module files show no statements, so any routine that is not PURE may set static data.
func TestDraftFromModuleFiles(t *testing.T) {
	wrapper, err := mpibuild.Fortran()
	require.NoError(t, err)
	dir := t.TempDir()
	output, err := exec.CommandContext(t.Context(), wrapper, "-fsyntax-only", "-J"+dir, "testdata/modern/shapes.f90").CombinedOutput()
	require.NoError(t, err, "%s", output)
	d, err := draft.New(t.Context(), draft.Code{Build: abi.Build{FortranFlags: []string{"-I" + dir}}, Set: new(sourceset.Set), Modules: []string{"shapes"}})
	require.NoError(t, err)
	compareWithGolden(t, "modules", d.Text())
}

func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "trine-cache-")
	if err == nil {
		err = os.Setenv("TRINE_CACHE", cache)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cache) //nolint:errcheck // leftovers only waste space
	m.Run()
}

// inDirectory moves the test to a new directory with these files: a name, its text, and so on.
func inDirectory(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		require.NoError(t, os.MkdirAll(filepath.Dir(file[0]), 0o755))
		require.NoError(t, os.WriteFile(file[0], []byte(file[1]), 0o644))
	}
}

func TestFlagsAndOddNames(t *testing.T) {
	const name = "-a b;$x.F90"
	inDirectory(t, name, "module m\ncontains\n#include \"s.f90\"\nend\n", "inc/s.f90", "subroutine s(x, k)\ninteger(KIND) k\nend\n", "other.c", "")
	text, err := draftOf(t.Context(), []string{name, "other.c", "inc/s.f90", name}, "-Iinc", "-DKIND=8", "-fdefault-real-8")
	require.NoError(t, err)
	file := checkAgainst(t, text, []string{name}, "-Iinc", "-DKIND=8", "-fdefault-real-8")
	require.Len(t, file.Routines, 1)
	args := file.Routines[0].Args
	assert.Equal(t, []hpf.Type{hpf.Real64, hpf.Int64}, []hpf.Type{args[0].Type, args[1].Type})
	assert.NoFileExists(t, "m.mod")
}

func TestErrors(t *testing.T) {
	inDirectory(t,
		"bad.f90", "subroutine s\nx = = 1\nend\n",
		"needy.f90", "subroutine s\nuse absent\nend\n",
		"empty.f90", "module m\nend\n",
		"wide.f90", "subroutine s(p)\nreal(16) :: p\nend\n")
	for file, want := range map[string]string{
		"bad.f90":   "bad.f90:2:",
		"needy.f90": "'absent.mod'",
		"empty.f90": "no subroutine or function",
		"wide.f90":  "s (wide.f90:1): its argument p is of type REAL(16)",
		"missing.f": "missing.f",
	} {
		_, err := draftOf(t.Context(), []string{file})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "trine-draft-")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := draftOf(ctx, []string{"wide.f90"})
	assert.ErrorIs(t, err, context.Canceled)
}
