package abi

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

func TestStateInAnArchiveIsNotSplit(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "st.f90"), []byte(stateSource), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pure.f90"), []byte(`module plain
  use mpi
  type t
    integer :: n = 7
  end type
contains
  integer function seven()
    type(t) :: x
    seven = x%n
  end function
  integer function eight()
    eight = 8
  end function
end module`), 0o644))
	compiler, err := mpibuild.Fortran()
	require.NoError(t, err)
	script := exec.Command("sh", "-ec", `"$0" -fPIC -O2 -c st.f90 pure.f90; ar rc libst.a st.o pure.o; gfortran -shared st.o -o libshared.so`, compiler)
	script.Dir = dir
	output, err := script.CombinedOutput()
	require.NoError(t, err, "%s", output)

	b := Build{FortranFlags: []string{"-I" + dir, "-L" + dir}, Libraries: []string{"st"}}
	run(t, declare(t, setBody, b), "setk", integer(42))
	assert.ErrorContains(t, declare(t, getBody, b).named("getk").Load(), "link a shared library in place of the archive")

	for name, want := range map[string]int32{"seven": 7, "eight": 8} {
		body := "EXTRINSIC(FORTRAN_SERIAL) INTEGER FUNCTION " + name + "()\n!TRINE$ MODULE plain\nEND FUNCTION"
		assert.Equal(t, want, result[int32](t, declare(t, body, b), name), "a member without state may be linked twice")
	}

	b.Libraries = []string{"shared"}
	run(t, declare(t, setBody, b), "setk", integer(42))
	assert.EqualValues(t, 4242, result[int32](t, declare(t, getBody, b), "getk"))
}
