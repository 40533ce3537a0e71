package fortranbridge

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/native/solib"
)

func TestModulesCompileInDependencyOrder(t *testing.T) {
	library := files{
		"a.f": "      INTEGER FUNCTION ANSWER()\n      USE\n     &  SHAPES\n      ANSWER = AREA(7)\n      END\n",
		"b.f08": `submodule (shapes:middle) leaf
contains
  module procedure area
    area = n * side
  end procedure
end submodule`,
		"c.f03": "submodule (shapes) middle\nuse sizes\nend submodule",
		"d.f95": `module shapes
  interface
    module integer function area(n)
      integer :: n
    end function
  end interface
end module`,
		"z/sizes.F90": "module sizes\n#include \"side.h\"\nend module",
		"z/side.h":    "integer, parameter :: side = SIDE",
		"sizes.mod":   "left by another build",
		".old/a.f":    "not Fortran",
	}.compile(FortranFlags("-DSIDE=6"))
	assert.EqualValues(t, 42, valueOf[int32](t, library.Fortran("answer")))
}

func TestNamesAndFlagsAreTakenLiterally(t *testing.T) {
	library := files{
		"-o.c":          "int a(void) { return sizeof TEXT; }",
		"@b.c":          "int a(void); int b(void) { return a() + 1; }",
		"b.c":           "int b(void); int c_(void) { return b() + 1; }",
		"$(d); 'e' *.f": "      INTEGER FUNCTION D()\n      INTEGER C\n      D = C() + 1\n      END\n",
		"-Werror.for":   "      SUBROUTINE E\n      END\n",
	}.compile(CFlags(`-DTEXT="$HOME; *"`), CFlags("-std=c99"))
	assert.EqualValues(t, len("$HOME; *\x00")+3, valueOf[int32](t, library.Fortran("d")))
}

func TestCompileErrorIsTheCompilersOwn(t *testing.T) {
	broken := files{"dir/broken.f90": "subroutine s\n  implicit none\n  x = 1\nend subroutine\n"}
	library := broken.compile()
	err := library.Load()
	require.ErrorContains(t, err, "fortranbridge: cannot compile dir/broken.f90")
	assert.ErrorContains(t, err, "\ndir/broken.f90:3:3:")
	assert.ErrorContains(t, err, "Symbol 'x' at (1) has no IMPLICIT type")
	assert.ErrorIs(t, err, library.Fortran("s").Call())

	t.Setenv("TRINE_CACHE", t.TempDir())
	assert.EqualError(t, broken.compile().Load(), err.Error())
}

func TestUndefinedSymbolFailsLoad(t *testing.T) {
	sources := files{"caller.f90": "subroutine s\n  call absent()\nend subroutine\n"}
	err := sources.compile().Load()
	require.Error(t, err)
	assert.Regexp(t, "\ncaller.f90:2:\\S* undefined reference to `absent_'", err.Error())
	assert.ErrorContains(t, err, "Link")

	t.Setenv("TRINE_CACHE", t.TempDir())
	assert.EqualError(t, sources.compile().Load(), err.Error())
}

func TestLink(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "with, comma")
	require.NoError(t, os.Mkdir(dir, 0o755))
	byPath := sharedObject(t, dir, "libsix.so", "int six_(void) { return 6; }")
	sharedObject(t, dir, "libseven.so.1", "int seven_(void) { return 7; }", "-Wl,-soname,libseven.so.1")
	library := files{"f.f90": `double precision function f()
  integer :: six, seven
  double precision :: ddot
  f = ddot(1, [dble(six())], 1, [dble(seven())], 1)
end function`}.compile(Link("blas", byPath), Link("seven"), FortranFlags("-L", dir))
	assert.Equal(t, 42.0, valueOf[float64](t, library.Fortran("f")))
}

func TestBadBuildRequests(t *testing.T) {
	source := files{"a.c": "void a(void) {}"}
	for want, library := range map[string]*Library{
		"the sources are nil":           Compile(nil),
		"cannot read the sources":       Compile(os.DirFS("testdata/absent")),
		"no source among 1 files":       files{"notes.txt": ""}.compile(),
		`cannot link "-lm"`:             source.compile(Link("-lm")),
		`cannot link ""`:                source.compile(Link("")),
		"cannot find -lno_such_library": source.compile(Link("no_such_library")),
		"stat ./libabsent.so":           source.compile(Link("./libabsent.so")),
		"unrecognized command-line":     source.compile(CFlags("-fno-such-flag")),
		"make it with Compile or Open":  {},
	} {
		assert.ErrorContains(t, library.Load(), want)
	}
	assert.ErrorContains(t, new(Routine).Call(), "the Routine is a zero value")
}

// reduceInPlace uses MPI from two libraries, one through the module and one
// through mpif.h. Each must agree with MPI on the address of MPI_IN_PLACE.
func reduceInPlace() error {
	if os.Getenv("ONLY_THE_LOADER_FINDS_MPI") != "" {
		solib.SystemDirs = func() []string { return nil }
	}
	modern := files{"modern.f90": `subroutine start(n)
  use mpi
  call mpi_init(ierr)
  call mpi_allreduce(mpi_in_place, n, 1, mpi_integer, mpi_sum, mpi_comm_world, ierr)
end subroutine`}.compile()
	legacy := files{"legacy.F90": `subroutine finish(n, x)
  include 'mpif.h'
  call mpi_allreduce(mpi_in_place, n, 1, mpi_integer, mpi_sum, mpi_comm_world, ierr)
  call mpi_allreduce(2.5, x, 1, mpi_real, mpi_sum, mpi_comm_world, ierr)
  call mpi_finalize(ierr)
end subroutine`}.compile()

	n, x := int32(7), float32(0)
	if err := modern.Fortran("start").Call(Ref(&n)); err != nil {
		return err
	}
	if err := legacy.Fortran("finish").Call(Ref(&n), Ref(&x)); err != nil {
		return err
	}
	fmt.Print(n, x)
	return nil
}

func TestFortranCallsMPI(t *testing.T) {
	for _, hidden := range []string{"", "1"} {
		output, err := program(t, "in-place", "OMPI_MCA_pml=ob1", "OMPI_MCA_ess_singleton_isolated=1", "ONLY_THE_LOADER_FINDS_MPI="+hidden).Output()
		require.NoError(t, err, "%s", output)
		assert.Equal(t, "7 2.5", string(output))
	}
}

func TestCCallsMPI(t *testing.T) {
	library := files{"version.c": `#include <mpi.h>
int agrees(void) { int major, minor; MPI_Get_version(&major, &minor); return major == MPI_VERSION; }`}.compile()
	assert.EqualValues(t, 1, valueOf[int32](t, library.C("agrees")))
}
