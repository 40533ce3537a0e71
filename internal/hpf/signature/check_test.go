package signature

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
)

// parse reads one interface body, whose lines are separated by semicolons and whose
// first is on line 2.
func parse(t *testing.T, body string) *hpf.Routine {
	t.Helper()
	kind, rest, _ := strings.Cut(body, " ")
	source := "INTERFACE\nEXTRINSIC(" + kind + "_LOCAL) " + strings.ReplaceAll(rest, "; ", "\n") + "\nEND\nEND INTERFACE\n"
	source = strings.NewReplacer(",in ", ", INTENT(IN) :: ", ",io ", ", INTENT(INOUT) :: ").Replace(source)
	file, err := hpf.Parse("x.hpf", []byte(source), nil)
	require.NoError(t, err, source)
	return file.Routines[0]
}

// check compares r with the debug information of libraries.
func check(r *hpf.Routine, libraries []string) error {
	_, err := Source{}.Inspect(r, libraries)
	return err
}

// summarized builds sources as Trine does, and returns the library with its summary.
func summarized(t *testing.T, sources fs.FS, fortranFlags ...string) []Library {
	t.Helper()
	t.Setenv("TRINE_CACHE", t.TempDir())
	tree, err := build.Read(sources)
	require.NoError(t, err)
	options := build.Options{FortranFlags: fortranFlags, LinkFlags: []string{"-Wl,-z,undefs"}}
	path, err := build.Cached(tree, options.Shared())
	require.NoError(t, err)
	libraries, err := Open(path)
	require.NoError(t, err)
	return libraries
}

func checkSource(r *hpf.Routine, libraries []Library) error {
	source, err := Resolve(r, libraries)
	if err == nil {
		_, err = source.Inspect(r, []string{libraries[0].path})
	}
	return err
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// compile returns a library for each source in testdata.
func compile(t *testing.T, flags string, sources ...string) (libraries []string) {
	t.Helper()
	dir := t.TempDir()
	for _, source := range sources {
		find := mpibuild.Fortran
		if filepath.Ext(source) == ".c" {
			find = mpibuild.C
		}
		wrapper, err := find()
		require.NoError(t, err)
		path, err := filepath.Abs(filepath.Join("testdata", source))
		require.NoError(t, err)
		library := filepath.Join(dir, source+".so")
		run(t, dir, wrapper, slices.Concat(strings.Fields(flags),
			[]string{"-shared", "-fPIC", "-fno-semantic-interposition", path, "-o", library})...)
		libraries = append(libraries, library)
	}
	return libraries
}

const (
	callback = "INTERFACE; REAL FUNCTION f(x); REAL,in x; END FUNCTION; END INTERFACE"
	values   = "FORTRAN SUBROUTINE values(i, j, x, y, k1, k2, k3, k4, k5, k6); INTEGER,in i, j, k1, k2, k3, k4, k5, k6; REAL,in x, y; VALUE "
	fill     = "FORTRAN SUBROUTINE fill(u, n, label, flag) BIND(C, NAME='Fill'); CHARACTER(*),in label; LOGICAL(c_bool),in flag; "
)

var matching = []string{
	"F77 SUBROUTINE scale(a, m, n, by); REAL(8),io a(:,:), by; INTEGER,in m, n",
	"F77 SUBROUTINE scale(a, m, n, by); REAL(8),io a(:), by; INTEGER,in m, n",
	"FORTRAN SUBROUTINE column(x, n, by); INTEGER,in n; REAL(8),io x(n), by",
	"F77 SUBROUTINE pick(which, any, k); CHARACTER(*),in which, any; INTEGER,io k; !TRINE$ SUPPLY which = 'LM'",
	"F77 SUBROUTINE pick(which, any, k); CHARACTER(*),in which, any; INTEGER,io k; !TRINE$ SUPPLY which = 'L'",
	"F77 SUBROUTINE pick1(any, x); CHARACTER(*),in any; REAL,io x",
	"F77 REAL FUNCTION apply(f, x); REAL,in x; " + callback,
	"F77 INTEGER FUNCTION next(i); INTEGER,in i",
	"F77 INTEGER FUNCTION next2(i); INTEGER,in i",
	"F77 INTEGER FUNCTION jump(i); INTEGER,in i",
	"F77 COMPLEX(8) FUNCTION kinds(l, c, k); LOGICAL,in l; COMPLEX,in c; INTEGER(8),in k",
	"F77 SUBROUTINE nothing()",
	"F77 SUBROUTINE absent(x); REAL,in x",
	"F77 SUBROUTINE translated(s, n); CHARACTER(*),in s; INTEGER,io n",
	"F77 SUBROUTINE handmade(s, n); CHARACTER(*),in s; INTEGER,io n",
	"FORTRAN SUBROUTINE smooth(u, weight); REAL(8),io u(:,:); REAL(8), OPTIONAL,in weight; !TRINE$ MODULE fields",
	"FORTRAN SUBROUTINE smooth(u, weight); REAL(8),io u(3,3); REAL(8),in weight; !TRINE$ MODULE fields",
	"FORTRAN REAL(8) FUNCTION total(x); REAL(8),in x(:); !TRINE$ MODULE fields",
	"FORTRAN SUBROUTINE clip(k); INTEGER,io k(:); !TRINE$ MODULE fields",
	fill + "REAL(8),io u(:,:); INTEGER, VALUE,in n",
	"FORTRAN SUBROUTINE shaped(a, b); REAL,io a(:,:), b(3)",
	values + "i, x, k5",
	"FORTRAN SUBROUTINE maybe(j); INTEGER, OPTIONAL,io j",
	"FORTRAN SUBROUTINE initial(c) BIND(C); CHARACTER(1),in c",
	"FORTRAN SUBROUTINE untyped(b, r); INTEGER(8),in b(4); REAL,in r(:,:,:)",
	"C SUBROUTINE sums(m, n, a, out); INTEGER,in m, n; REAL(8),io a(:,:), out(:)",
	"C COMPLEX(8) FUNCTION mixed(n, k, u, b, flag, data, s); INTEGER(8),in n, k(:); INTEGER,in u; " +
		"LOGICAL(c_bool),in b; LOGICAL,in flag; REAL,io data(:); CHARACTER(*),in s",
	"C INTEGER FUNCTION size(comm); INTEGER,in comm; !TRINE$ SUPPLY comm = COMM()",
	"C REAL FUNCTION apply(f, x); REAL,in x; " + callback,
}

var differing = map[string]string{
	"F77 SUBROUTINE pick(w, any, k); CHARACTER,in w, any; INTEGER,io k":                          "w, is CHARACTER(1) here but CHARACTER(2)",
	"FORTRAN SUBROUTINE initial(c) BIND(C); CHARACTER(*),in c":                                   "but CHARACTER(1) at",
	"F77 SUBROUTINE column(x, n); REAL(8),io x(:); INTEGER,in n":                                 "column has 2 arguments here but 3 at legacy.f:8; list them as the routine does: (x, n, by)",
	"F77 SUBROUTINE column(v, n, by); REAL,io v(:), by; INTEGER,in n":                            "argument 1 of column, v, is REAL(4) here but REAL(8) (named x) at legacy.f:8; declare it REAL(8)",
	"F77 SUBROUTINE column(x, n, by); REAL(8),io x, by; INTEGER,in n":                            "x, is a scalar here but an array",
	"F77 SUBROUTINE column(x, n, by); REAL(8),io x(:), n, by":                                    "n, is REAL(8) here but INTEGER(4)",
	"F77 SUBROUTINE pick1(any, x); CHARACTER(*),in any; REAL,io x(:)":                            "x, is an array here but a scalar",
	"F77 SUBROUTINE pick1(any, x); REAL,io any, x":                                               "any, is REAL(4) here but CHARACTER(*)",
	"F77 SUBROUTINE nothing(x); REAL,in x":                                                       "has 1 argument here but 0",
	"F77 REAL FUNCTION nothing()":                                                                "is a function here but returns nothing",
	"F77 SUBROUTINE next(i); INTEGER,in i":                                                       "is a subroutine here but a function returning INTEGER(4)",
	"F77 REAL FUNCTION next2(i); INTEGER,in i":                                                   "the result of next2 is REAL(4) here but INTEGER(4)",
	"F77 SUBROUTINE word(i); INTEGER,in i":                                                       "a function returning CHARACTER(4)",
	"F77 REAL FUNCTION apply(f, x); REAL,in f, x":                                                "f, is REAL(4) here but a procedure",
	"F77 INTEGER FUNCTION next(f); " + callback:                                                  "f, is a procedure here but INTEGER(4)",
	"F77 SUBROUTINE shaped(a, b); REAL,io a(:,:), b(3)":                                          "a, is passed by address here but assumed-shape",
	"FORTRAN SUBROUTINE shaped(a, b); REAL,io a(2,2), b(3)":                                      "a, is explicit-shape here but assumed-shape",
	"FORTRAN SUBROUTINE shaped(a, b); REAL,io a(:,:), b(:)":                                      "b, is assumed-shape here but explicit-shape or assumed-size",
	"FORTRAN SUBROUTINE shaped(a, b); REAL,io a(:), b(3)":                                        "a, is of rank 1 here but assumed-shape of rank 2",
	"FORTRAN SUBROUTINE grow(a); REAL,io a(:)":                                                   "ALLOCATABLE at modern.f90:78",
	"FORTRAN SUBROUTINE aim(p); REAL,io p":                                                       "POINTER",
	"FORTRAN SUBROUTINE move(p); REAL(8),io p; !TRINE$ MODULE fields":                            "p, is REAL(8) here but TYPE(point)",
	fill + "REAL,io u(:,:); INTEGER, VALUE,in n":                                                 "u, is REAL(4) here but REAL(8)",
	fill + "REAL(8),io u(:); INTEGER, VALUE,in n":                                                "u, is of rank 1 here but assumed-shape of rank 2",
	fill + "REAL(8),io u(:,:); INTEGER,in n":                                                     "n, is passed by reference here but by value",
	values + "i, k5":                                                                             "x, is passed by reference here but by value",
	values + "i, x":                                                                              "k5, is passed by reference here but by value",
	values + "i, x, y, k5":                                                                       "y, is passed by value here but by reference",
	values + "i, x, k5, k6":                                                                      "k6, is passed by value here but by reference",
	"C SUBROUTINE sums(m, n, a, s); INTEGER,in m, n; REAL,io a(:), s":                            "a, is REAL(4) here but double *",
	"C SUBROUTINE sums(m, n, a, s); INTEGER,io m, n; REAL(8),io a, s":                            "m, is passed by reference here but by value, as int",
	"C SUBROUTINE sums(m, n, a, s); INTEGER,in m, n; REAL(8),in a, s":                            "a, is passed by value here but by reference, as double *",
	"C SUBROUTINE rows(a); REAL(8),io a(:,:)":                                                    "but a pointer to a pointer",
	"C SUBROUTINE letter(c, code); CHARACTER(*),in c; INTEGER,io code":                           "c, is a string here but char, passed by value",
	"C INTEGER FUNCTION size(comm); INTEGER,in comm":                                             "SUPPLY it with COMM()",
	"C SUBROUTINE size(c); INTEGER,in c; !TRINE$ SUPPLY c = COMM()":                              "a function returning int",
	"C REAL FUNCTION apply(f, x); REAL,in x; REAL,io f":                                          "but a pointer to a function",
	"C SUBROUTINE sums(m, n, a, s); INTEGER,in m, n; REAL(8),io a, s; !TRINE$ SUPPLY m = COMM()": "m, is an MPI_Comm, from COMM(), here but int",
	"FORTRAN SUBROUTINE smooth(u, weight); REAL,io u(:,:), weight; !TRINE$ MODULE fields":        "u, is REAL(4) here but REAL(8) at modern.f90:14",
}

func TestCheck(t *testing.T) {
	for _, flags := range []string{"-g -O0", "-g -O3", "-g -O2 -gz"} {
		t.Run(flags, func(t *testing.T) {
			libraries := compile(t, flags, "legacy.f", "modern.f90", "native.c")
			for _, body := range matching {
				assert.NoError(t, check(parse(t, body), libraries), body)
			}
			for body, want := range differing {
				assert.ErrorContains(t, check(parse(t, body), libraries), want, body)
			}
		})
	}
}

// The sources give the same verdicts as the debug information, with none of that for Fortran.
func TestCheckFromSources(t *testing.T) {
	libraries := summarized(t, os.DirFS("testdata"), "-g0", "-O0")
	for _, body := range matching {
		if err := checkSource(parse(t, body), libraries); strings.HasPrefix(body, values) {
			assert.ErrorContains(t, err, "j, is INTENT(IN) here but is written") // which only the source shows
		} else {
			assert.NoError(t, err, body)
		}
	}
	for body, want := range differing {
		assert.ErrorContains(t, checkSource(parse(t, body), libraries), want, body)
	}
}

func TestHiddenConventionsAreRefused(t *testing.T) {
	sources := fstest.MapFS{"a.f90": {Data: []byte("real function half()\nhalf = 0.5\nend\nfunction aim()\nreal(8), pointer :: aim\nallocate(aim)\nend\n" +
		"subroutine run(f)\nprocedure(real), pointer :: f\nend\n")}}
	half := parse(t, "F77 REAL FUNCTION half()")
	plain := summarized(t, sources)
	assert.NoError(t, checkSource(half, plain))
	assert.ErrorContains(t, checkSource(parse(t, "F77 REAL(8) FUNCTION aim()"), plain), "the result of aim is not POINTER here but POINTER at a.f90:4")
	assert.ErrorContains(t, checkSource(parse(t, "F77 SUBROUTINE run(f); "+callback), plain), "f, is a procedure here but a POINTER")
	assert.ErrorContains(t, checkSource(half, summarized(t, sources, "-ff2c")), "the result of half is REAL(4) here but REAL(8)")
}

func TestOtherFlagsRaiseNoFalseAlarm(t *testing.T) {
	for _, flags := range []string{"", "-g1", "-g -O3 -flto", "-gdwarf-4 -O2", "-gdwarf-2 -O1", "-g -gsplit-dwarf", "-g -O2 -fno-var-tracking", "-g -Og -fcheck=all"} {
		libraries := compile(t, flags, "legacy.f", "modern.f90")
		for _, body := range matching {
			assert.NoError(t, check(parse(t, body), libraries), "%s: %s", flags, body)
		}
	}
}

const wrongKind = "F77 SUBROUTINE column(x, n, by); INTEGER,in n; REAL,io x(:), by"

func TestErrorIsAtTheDeclarationAndNamesNoDirectory(t *testing.T) {
	var mistake *hpf.Error
	require.ErrorAs(t, check(parse(t, wrongKind), compile(t, "-g", "legacy.f")), &mistake)
	assert.Equal(t, 4, mistake.Pos.Line)
	assert.NotContains(t, mistake.Error(), "/")
}

func TestFirstLibraryToDefineTheRoutineCounts(t *testing.T) {
	with, without := compile(t, "-g", "legacy.f")[0], compile(t, "", "legacy.f")[0]
	r := parse(t, wrongKind)
	assert.NoError(t, check(r, []string{without, with}))
	assert.Error(t, check(r, []string{"testdata/absent.so", "testdata/legacy.f", with, without}))
}

func TestSeparateDebugFile(t *testing.T) {
	library, debugDir := compile(t, "-g -O2 -Wl,--build-id=0xabcdef0123", "legacy.f")[0], t.TempDir()
	dir := filepath.Join(debugDir, ".build-id", "ab")
	require.NoError(t, os.MkdirAll(dir, 0o755))
	run(t, dir, "objcopy", "--only-keep-debug", "--compress-debug-sections", library, "cdef0123.debug")
	run(t, dir, "objcopy", "--strip-all", library)
	r := parse(t, wrongKind)
	_, err := Source{}.inspect(r, []string{library}, t.TempDir())
	require.NoError(t, err)
	_, err = Source{}.inspect(r, []string{library}, debugDir)
	assert.ErrorContains(t, err, "REAL(8) at legacy.f:8")
}
