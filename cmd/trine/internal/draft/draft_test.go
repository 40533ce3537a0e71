package draft_test

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/cmd/trine/internal/draft"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
)

var update = flag.Bool("update", false, "rewrite the drafts in testdata")

// checkAgainst compiles the sources, last first, and checks each drafted routine.
func checkAgainst(t *testing.T, text string, sources []string, flags ...string) *hpf.File {
	t.Helper()
	file, err := hpf.Parse("draft.hpf", []byte(text), nil)
	require.NoError(t, err, text)
	wrapper, err := mpibuild.Fortran()
	require.NoError(t, err)
	cmd := exec.Command(wrapper, append([]string{"-O3", "-g", "-shared", "-fPIC", "-std=legacy", "-o", "library.so"}, flags...)...)
	for _, source := range slices.Backward(sources) {
		path, err := filepath.Abs(source)
		require.NoError(t, err)
		cmd.Args = append(cmd.Args, path)
	}
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	for _, r := range file.Routines {
		_, err := signature.Source{}.Inspect(r, []string{filepath.Join(cmd.Dir, "library.so")})
		assert.NoError(t, err)
	}
	return file
}

func TestDrafts(t *testing.T) {
	for name, sources := range map[string][]string{
		"relax":  {"../../../../examples/files/relax.f"},
		"state":  {"testdata/state.f90"},
		"legacy": {"testdata/legacy.f"},
		"fields": {"testdata/fields.f90", "testdata/kinds.f90"},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := draft.Interface(t.Context(), sources, nil)
			require.NoError(t, err)
			golden := filepath.Join("testdata", name+".hpf")
			if *update {
				require.NoError(t, os.WriteFile(golden, []byte(text), 0o644))
			}
			want, err := os.ReadFile(golden)
			require.NoError(t, err)
			assert.Equal(t, string(want), text)
			checkAgainst(t, text, sources)
		})
	}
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
	text, err := draft.Interface(t.Context(), []string{name, "other.c", "inc/s.f90", name}, []string{"-Iinc", "-DKIND=8", "-fdefault-real-8"})
	require.NoError(t, err)
	include, err := filepath.Abs("inc")
	require.NoError(t, err)
	file := checkAgainst(t, text, []string{name}, "-I"+include, "-DKIND=8", "-fdefault-real-8")
	require.Len(t, file.Routines, 1)
	args := file.Routines[0].Args
	assert.Equal(t, []hpf.Type{hpf.Real64, hpf.Int64}, []hpf.Type{args[0].Type, args[1].Type})
	assert.NoFileExists(t, "m.mod")
}

func TestErrors(t *testing.T) {
	inDirectory(t,
		"bad.f90", "subroutine s\nx = = 1\nend\n",
		"needy.f90", "subroutine s\nuse absent\nend\n",
		"main.f90", "print *, 1\nend\n",
		"pointer.f90", "subroutine s(p)\nreal, pointer :: p\nend\n")
	for file, want := range map[string]string{
		"bad.f90":     "bad.f90:2:",
		"needy.f90":   "'absent.mod'",
		"main.f90":    "no subroutine or function",
		"pointer.f90": "Skipped s: its argument p is a POINTER",
		"missing.f":   "missing.f",
		"a.c":         "made from Fortran",
	} {
		_, err := draft.Interface(t.Context(), []string{file}, nil)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "trine-draft-")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := draft.Interface(ctx, []string{"main.f90"}, nil)
	assert.ErrorIs(t, err, context.Canceled)
}
