package fortranbridge

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

func TestOpenLAPACK(t *testing.T) {
	a, b := []float64{2, 1, 4, 3}, []float64{10, 7} // 2x+4y = 10, x+3y = 7
	info := int32(-1)
	require.NoError(t, Open("lapack").Fortran("dgesv").Call(
		Int(2), Int(1), Slice(a), Int(2), Slice(make([]int32, 2)), Slice(b), Int(2), Ref(&info)))
	assert.Zero(t, info)
	assert.InDeltaSlice(t, []float64{1, 2}, b, 1e-14)
}

func TestOpenScaLAPACK(t *testing.T) {
	// Of 10 rows in blocks of 3 over 2 processes, the first has 6.
	assert.EqualValues(t, 6, valueOf[int32](t, Open("scalapack").Fortran("numroc"), Int(10), Int(3), Int(0), Int(0), Int(2)))
}

func TestOpenByName(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("LD_LIBRARY_PATH", dir)
	for _, version := range []int{2, 10} {
		sharedObject(t, dir, fmt.Sprint("libdemo.so.", version), fmt.Sprintf("int version(void) { return %d; }", version))
	}
	assert.EqualValues(t, 10, valueOf[int32](t, Open("demo").C("version")))
	assert.EqualValues(t, 2, valueOf[int32](t, Open("libdemo.so.2").C("version")))

	require.NoError(t, os.Symlink("libdemo.so.2", filepath.Join(dir, "libdemo.so")))
	assert.EqualValues(t, 2, valueOf[int32](t, Open("demo").C("version")))
	assert.Equal(t, 8.0, valueOf[float64](t, Open("m").C("pow"), Value(2.0), Value(3.0)), "libm.so is a linker script")
}

func TestTwoPathsToOneFileShareState(t *testing.T) {
	dir := t.TempDir()
	path := sharedObject(t, dir, "libcount.so", "int next(void) { static int n; return ++n; }")
	require.NoError(t, os.Symlink(path, filepath.Join(dir, "alias")))
	t.Chdir(dir)
	first, second := Open(path), Open("./alias")
	assert.EqualValues(t, 1, valueOf[int32](t, first.C("next")))
	assert.EqualValues(t, 2, valueOf[int32](t, second.C("next")))
}

func TestOpenErrors(t *testing.T) {
	unresolved := sharedObject(t, t.TempDir(), "libholes.so", "void absent(void); void f(void) { absent(); }")
	assert.ErrorContains(t, Open(unresolved).Load(), "undefined symbol: absent")
	assert.ErrorContains(t, Open("no_such").Load(), "no libno_such.so in LD_LIBRARY_PATH")
	assert.ErrorIs(t, Open("./no_such.so").Load(), os.ErrNotExist)
	assert.ErrorContains(t, Open("testdata/example/scale.f").Load(), "is not a readable shared library")
}

func TestOtherMPIIsRefusedBeforeItRuns(t *testing.T) {
	other, marker := "MPICH", "MPIR_Dup_fn"
	if mpibuild.MPICH {
		other, marker = "Open MPI", "ompi_mpi_comm_world"
	}
	dir := t.TempDir()
	sharedObject(t, dir, "libmpi.so.99", "int "+marker+";", "-Wl,-soname,libmpi.so.99")
	near := []string{"-L" + dir, "-Wl,--no-as-needed,-rpath,$ORIGIN"}
	sharedObject(t, dir, "libsolver.so", "int solver;", append(near, "-l:libmpi.so.99")...)
	path := sharedObject(t, dir, "libtop.so",
		"void abort(void); __attribute__((constructor)) static void start(void) { abort(); }", append(near, "-lsolver")...)

	assert.ErrorContains(t, Open(path).Load(), "it uses "+other+" (in libmpi.so.99), but this program uses "+mpibuild.Name)
}

func TestLibrariesKeepTheirOwnRoutines(t *testing.T) {
	numbered := func(n int) *Library {
		return files{
			"inner.c": fmt.Sprintf("int inner(void) { return %d; } int rand(void) { return %[1]d; }", n),
			"outer.c": "int inner(void), rand(void); int outer(void) { return 10 * inner() + rand(); }",
		}.compile()
	}
	assert.EqualValues(t, 11, valueOf[int32](t, numbered(1).C("outer")))
	assert.EqualValues(t, 22, valueOf[int32](t, numbered(2).C("outer")))
}

func TestMissingRoutineListsNearNames(t *testing.T) {
	assert.EqualError(t, kernels.Fortran("ZDOTT").Load(), `fortranbridge: ZDOTT: the library built from `+
		`legacy.f, modern.f90, plain.c has no routine with the symbol "zdott_"; similar names: zdot (Fortran), cdot (Fortran)`)
	for routine, want := range map[*Routine]string{
		kernels.C("axpy"):            "axpy (Fortran)",
		kernels.Fortran("successor"): "Successor (C)",
		kernels.Fortran("smooth"):    "smooth (in module hidden;",
		kernels.Fortran("qqqqqq"):    "nothing in it has a similar name",
		kernels.Fortran("state"):     `no routine with the symbol "state_"`, // a COMMON block
		kernels.C("nothing\x00"):     "nothing (C)",
	} {
		assert.ErrorContains(t, routine.Call(), want)
	}
}

func TestFastMathLibraryLeavesDenormalsAlone(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	library := files{"fast.f90": "real function twice(x)\n  twice = 2 * x\nend function"}.compile(FortranFlags("-Ofast"))
	assert.Equal(t, float32(3), valueOf[float32](t, library.Fortran("twice"), Const(float32(1.5))))
	assert.Equal(t, uint64(1)<<51, math.Float64bits(smallestNormal/2))
}
