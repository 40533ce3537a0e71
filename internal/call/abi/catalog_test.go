package abi

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// installed builds a library as CMake would, with no debug information, and returns how to use it.
func installed(t *testing.T, source string) Build {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.f90"), []byte(source), 0o644))
	cmd := exec.Command("gfortran", "-shared", "-fPIC", "a.f90", "-o", "liba.so")
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return Build{Libraries: []string{filepath.Join(dir, "liba.so")}, FortranFlags: []string{"-I", dir}}
}

const installedSource = `module outer
integer, parameter :: wp = 8
contains
subroutine twice(n, x)
  integer, intent(in) :: n
  real(wp), intent(inout) :: x(n)
  x = 2 * x
end subroutine
end module
`

type untouchedFS struct{ t *testing.T }

func (u untouchedFS) Open(name string) (fs.File, error) {
	u.t.Errorf("%s is read before any look-up", name)
	return nil, fs.ErrNotExist
}

func TestCatalogLooksWhereTheCompilerDoes(t *testing.T) {
	Build{Sources: untouchedFS{t}}.Catalog()

	b := installed(t, installedSource)
	b.Sources = files{"own.f90": "module own\nuse outer, only: dp => wp\nreal(dp) :: x\ncommon /c/ y\nend module\n"}.fs()
	c := b.Catalog()
	lookUp := func(scope, name string) *fsource.Entity {
		e, err := c.Lookup(scope, name)
		require.NoError(t, err)
		require.NotNil(t, e, name)
		return e
	}
	assert.Equal(t, "8", lookUp("own", "dp").Parameter.Value)
	assert.Equal(t, "c_", lookUp("/c/", "y").Variable.Symbol)
	assert.True(t, lookUp("outer", "twice").Procedure)
	assert.Equal(t, "mpi_val", lookUp("mpi_f08", "mpi_comm").Type.Components[0].Name)
	_, err := c.Lookup("absent", "x")
	assert.ErrorContains(t, err, "module absent is not known; name its source too, or the directory of absent.mod with -I")
}

func TestModuleFilesCheckALibraryWithoutSources(t *testing.T) {
	const twice = `EXTRINSIC(FORTRAN_LOCAL) SUBROUTINE twice(count, x)
INTEGER, INTENT(IN) :: count
REAL(8), INTENT(INOUT) :: x(count)
!TRINE$ MODULE outer
END SUBROUTINE`
	b := installed(t, installedSource)
	wrong := declare(t, strings.Replace(twice, "INOUT", "IN", 1), b)
	assert.ErrorContains(t, wrong.named("twice").Load(), "x, is INTENT(IN) here but INTENT(INOUT) at outer.mod")

	// The argument has another name in the module, and a node need not have its file.
	b.Prebuilt = "libtwice.so"
	dir := t.TempDir()
	t.Setenv("TRINE_LIBRARY_PATH", dir)
	require.NoError(t, declare(t, twice, b).Save(filepath.Join(dir, b.Prebuilt)))
	require.NoError(t, os.Remove(filepath.Join(b.FortranFlags[1], "outer.mod")))
	assert.NoError(t, declare(t, twice, b).named("twice").Load())
}
