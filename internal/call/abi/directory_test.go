package abi

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/fsource/sourceset"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// onDisk writes the files into a new directory.
func (f files) onDisk(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, f.fs()))
	return dir
}

func fortranFunctions(module string, names ...string) (bodies string) {
	for _, name := range names {
		bodies += "EXTRINSIC(FORTRAN_SERIAL) INTEGER FUNCTION " + name + "()\n" + when(module != "", "!TRINE$ MODULE "+module+"\n") + "END FUNCTION\n"
	}
	return bodies
}

func returning(name, value string) string {
	return fmt.Sprintf("      integer function %s()\n      implicit integer (a-z)\n      %[1]s = %s\n      end function\n", name, value)
}

func TestADirectoryBuildsWhatItCan(t *testing.T) {
	dir := files{
		"src/model.f90": "module model\ncontains\n#include \"seven.inc\"\n" + returning("saves", "nf_open(1)") + returning("runs", "saves() + 1") +
			"end module\n" + returning("near", "pick()") + returning("torn", "either()"),
		"headers/seven.inc": returning("seven", "7"),
		"src/PICK.FOR":      returning("pick", "1"),
		"src/a.f":           returning("either", "1"),
		"src/b.f":           returning("either", "2"),
		"src/io.f90":        "module io\nuse netcdf\nend module",
		"src/version.f.in":  "@VERSION@",
		"old/model.f90":     "module model\nend module",
		"test/own.f":        returning("pick", "2") + returning("tested", "pick()"),
		"serial/mpi.c":      "int MPI_Init(void) { return 0; }",
		"src/count.cpp":     `extern "C" int caught(void) { try { throw 5; } catch (int n) { return n; } }`,
	}.onDisk(t)
	set, err := sourceset.Collect([]string{dir}, nil)
	require.NoError(t, err)
	b := Build{Sources: set, FortranFlags: []string{"-O0"}}
	omitted, err := b.Omissions()
	require.NoError(t, err)
	const doubt = "either is defined in each of src/a.f, src/b.f; name the one that you mean with a --src of its own"
	const leftOut = "it reaches nf_open, which no source or library defines; add that with --src or --lib"
	var lines []string
	for _, o := range omitted[1:] {
		lines = append(lines, o.String())
	}
	assert.Contains(t, omitted[0].String(), "src/version.f.in: it is a template")
	assert.Equal(t, []string{
		"old/model.f90: the module model is taken from src/model.f90",
		"serial/mpi.c: it stands in for MPI, and the real one is used",
		"either in src/a.f: " + doubt,
		"either in src/b.f: " + doubt,
		"src/io.f90: it uses the module netcdf, which is not among the sources or in a directory given with -I",
		"model.runs in src/model.f90: " + leftOut,
		"model.saves in src/model.f90: " + leftOut,
		"torn in src/model.f90: it reaches a routine that is in doubt: " + doubt,
		"pick in test/own.f: pick is taken from src/PICK.FOR",
	}, lines)

	external := fortranFunctions("", "near", "pick", "tested", "torn", "either")
	l := declare(t, fortranFunctions("model", "seven", "runs")+fortranFunctions("io", "writes")+external+cFunctions("caught"), b)
	for name, want := range map[string]int32{"seven": 7, "near": 1, "pick": 1, "tested": 2, "caught": 5} {
		assert.Equal(t, want, result[int32](t, l, name), name)
	}
	for name, want := range map[string]string{"runs": leftOut, "torn": doubt, "either": doubt, "writes": "the module io is in src/io.f90, which is left out"} {
		assert.ErrorContains(t, l.named(name).Load(), want)
	}

	t.Setenv("PATH", "")
	rest := set.Without(omitted)
	assert.NotContains(t, rest.Names, "src/io.f90")
	b.Sources = &build.Directory{FS: rest.FS, Of: *rest.Layout()}
	assert.EqualValues(t, 2, result[int32](t, declare(t, external, b), "tested"), "what was built needs no second build")
}

func TestALeftOutFileIsTriedAgainOnceItsModuleExists(t *testing.T) {
	modules := t.TempDir()
	b := Build{Sources: &build.Directory{FS: files{"a.f90": "subroutine s\nuse later\nend"}.fs()}, FortranFlags: []string{"-I" + modules}}
	omitted, err := b.Omissions()
	require.NoError(t, err)
	assert.Len(t, omitted, 1)
	require.NoError(t, os.CopyFS(modules, os.DirFS(build.ModulesOf(files{"m.f90": "module later\nend"}.binary(t, build.Options{})))))
	omitted, err = b.Omissions()
	require.NoError(t, err)
	assert.Empty(t, omitted)
}

func TestAShimFailsAlone(t *testing.T) {
	var names []string
	source := "module many\nprivate :: f7\ncontains\n"
	for i := range 30 {
		names = append(names, fmt.Sprint("f", i))
		source += returning(names[i], fmt.Sprint(i))
	}
	l := declare(t, fortranFunctions("absent", "g")+fortranFunctions("many", names...), Build{Sources: files{"a.f90": source + "end"}.fs(), FortranFlags: []string{"-O0"}})
	assert.ErrorContains(t, l.named("g").Load(), "cannot build the call of g: it uses the module absent")
	for i, name := range names {
		if i == 7 {
			assert.ErrorContains(t, l.named(name).Load(), "f7")
		} else {
			assert.EqualValues(t, i, result[int32](t, l, name))
		}
	}
}

func TestABuildDirectoryWithAnArchive(t *testing.T) {
	dir := files{
		"st.f90": stateSource, "a_rather_long_name.f": returning("old", "9"), "lost.f": returning("lost", "dgemm(1)"), "CMakeCache.txt": "",
	}.onDisk(t)
	script := exec.Command("sh", "-ec", `mkdir lib mod; gfortran -fPIC -Jmod -c *.f*; ar rc lib/libst.a *.o; gfortran -fno-pic -c st.f90 -Jmod; ar rc fixed.a st.o`)
	script.Dir = dir
	output, err := script.CombinedOutput()
	require.NoError(t, err, "%s", output)

	var b Build
	b.Libraries, b.FortranFlags, err = sourceset.Libraries([]string{dir})
	require.NoError(t, err)
	run(t, declare(t, setBody, b), "setk", integer(42))
	l := declare(t, getBody+"\n"+fortranFunctions("", "old", "lost"), b)
	assert.EqualValues(t, 4242, result[int32](t, l, "getk"), "two interface files share its variables")
	assert.EqualValues(t, 9, result[int32](t, l, "old"))
	assert.ErrorContains(t, l.named("lost").Load(), "libst.a(lost.o): it reaches dgemm")

	b.Libraries = []string{filepath.Join(dir, "fixed.a")}
	assert.ErrorContains(t, declare(t, getBody, b).named("getk").Load(), "-DCMAKE_POSITION_INDEPENDENT_CODE=ON")
}

func TestAnotherCompilersLibrary(t *testing.T) {
	library := files{"a.c": "int _QMgeoParea(void) { return 1; } int old_(void) { return 2; } void shaped_(void) {} void bound(void) {}"}.binary(t, build.Options{})
	withoutCompilers(t)
	l := declare(t, fortranFunctions("geo", "area")+fortranFunctions("", "old")+
		"EXTRINSIC(FORTRAN_SERIAL) SUBROUTINE shaped(a)\nREAL, INTENT(IN) :: a(:)\nEND SUBROUTINE\n"+
		"EXTRINSIC(FORTRAN_SERIAL) SUBROUTINE bound(a) BIND(C)\nREAL, INTENT(IN) :: a(:)\nEND SUBROUTINE", Build{Libraries: []string{library}})
	assert.EqualValues(t, 2, result[int32](t, l, "old"))
	for _, name := range []string{"area", "shaped", "bound"} {
		assert.ErrorContains(t, l.named(name).Load(), "was built by LLVM's flang", name)
	}
}

func TestFittingTheProcessorKeepsTheRounding(t *testing.T) {
	const n = 203
	const head = "(n, x, y)\ninteger :: n\nreal(8) :: x(2*n), y(2*n)\n"
	dir := t.TempDir()
	b := Build{Prebuilt: "libfit.so", Sources: files{
		"a.f90": "subroutine products" + head + `complex(8) :: z(n), w(n)
z = cmplx(x(:n), x(n+1:), 8); w = z(n:1:-1); z = z*w + w
y = transfer(z, y)*x + 0.1d0*x + sum(x*x)
y(:64) = y(:64) + reshape(matmul(reshape(x, [8, 8]), reshape(y, [8, 8])), [64])
end`,
		"b.f90": "subroutine waves" + head + "y = y + sin(x) + exp(x) + log(x)\nend",
	}.fs()}
	var bodies string
	for _, name := range []string{"products", "waves"} {
		bodies += "EXTRINSIC(F77_SERIAL) SUBROUTINE " + name + "(n, x, y)\nINTEGER, INTENT(IN) :: n\nREAL(8), INTENT(IN) :: x(2*n)\nREAL(8), INTENT(INOUT) :: y(2*n)\nEND SUBROUTINE\n"
	}
	answer := func(b Build) (bits []uint64) {
		random, x, y := rand.New(rand.NewPCG(1, 2)), make([]float64, 2*n), make([]float64, 2*n)
		for i := range x {
			x[i] = 3 * random.Float64()
		}
		l := declare(t, bodies, b)
		run(t, l, "products", integer(n), dense(x), dense(y))
		products := append([]float64(nil), y...)
		clear(y)
		run(t, l, "waves", integer(n), dense(x), dense(y))
		for _, v := range append(products, y...) {
			bits = append(bits, math.Float64bits(v))
		}
		return bits
	}
	path := filepath.Join(dir, b.Prebuilt)
	require.NoError(t, declare(t, bodies, b).Save(path))
	if !strings.Contains(string(solib.Section(path, ".trine.processor")), "avx2") {
		t.Skip("this processor gets the portable code")
	}
	plain := b
	plain.FortranFlags = []string{"-march=x86-64"}
	assert.Equal(t, answer(plain), answer(b))

	if filepath.IsAbs(os.Getenv("MPICH_FC")) || filepath.IsAbs(os.Getenv("OMPI_FC")) {
		t.Skip("the rest needs to hide the compiler, which is named by its path")
	}
	t.Setenv("TRINE_PORTABLE", "1") // as on an older node
	searchPath := os.Getenv("PATH")
	t.Setenv("PATH", "")
	assert.ErrorContains(t, declare(t, bodies, b).Load(), "in the cache is for a processor with")
	t.Setenv("TRINE_LIBRARY_PATH", dir)
	assert.ErrorContains(t, declare(t, bodies, b).Load(), "libfit.so is for a processor with")
	t.Setenv("PATH", searchPath)
	require.NoError(t, declare(t, bodies, b).Save(path))
	t.Setenv("PATH", "")
	assert.NoError(t, declare(t, bodies, b).Load())
}

func TestAShimsOwnVariableIsNotAnArchives(t *testing.T) {
	tree := new(build.Tree).WithUnits([]build.Unit{{Name: "u", Wordings: []string{"subroutine s(n)\ninteger, save :: k\nk = k + n; n = k\nend"}}})
	path, err := build.Cached(tree, build.Options{})
	require.NoError(t, err)
	assert.Contains(t, solib.Functions(path), "s_")
	assert.Empty(t, solib.Variables(path))
}
