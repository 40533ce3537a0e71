package abi

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/locallib"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/layout"
)

func cFunctions(names ...string) (bodies string) {
	for _, name := range names {
		bodies += "EXTRINSIC(C_SERIAL) INTEGER FUNCTION " + name + "()\nEND FUNCTION\n"
	}
	return bodies
}

func withoutCompilers(t *testing.T) {
	t.Setenv("PATH", "")
	t.Setenv("TRINE_CACHE", t.TempDir())
}

func TestLibrariesAreSearchedInOrder(t *testing.T) {
	libraries := []string{
		files{"a.c": "int one(void) { return 1; }"}.binary(t, build.Options{}),
		files{"b.c": "int one(void) { return -1; } int second(void) { return 2; } int third_(void) { return 3; }"}.binary(t, build.Options{}),
	}
	bodies := cFunctions("one", "second", "secund")
	built := declare(t, bodies, Build{Libraries: libraries, Sources: files{"c.c": "int one(void) { return 10; }"}.fs()})
	assert.EqualValues(t, 10, result[int32](t, built, "one"))
	assert.EqualValues(t, 2, result[int32](t, built, "second"), "the sources do not call this library")

	withoutCompilers(t)
	l := declare(t, bodies, Build{Libraries: libraries})
	assert.EqualValues(t, 1, result[int32](t, l, "one"))
	assert.EqualValues(t, 2, result[int32](t, l, "second"))
	assert.ErrorContains(t, l.named("secund").Load(), "similar names: second (C)")
	var third int32
	require.NoError(t, l.External(hpf.F77, "Third").Call(bareResult(&third)))
	assert.EqualValues(t, 3, third)

	assert.ErrorContains(t, l.Save(filepath.Join(t.TempDir(), "x.so")), "nothing to build")
	assert.ErrorContains(t, declare(t, bodies, Build{}).named("one").Load(), "neither sources nor libraries")
	assert.ErrorContains(t, declare(t, bodies, Build{Libraries: []string{"no_such"}}).named("one").Load(), `cannot find library "no_such"`)
}

func TestOneBuildHasOneState(t *testing.T) {
	first := result[int64](t, sample(t, "plain"), "tick")
	assert.Greater(t, first, int64(4e9))
	assert.Equal(t, first+1, result[int64](t, sample(t, "plain"), "tick"))
	var next int64
	require.NoError(t, New(new(hpf.File), Build{Sources: os.DirFS("testdata/plain")}).External(hpf.F77, "tick").Call(bareResult(&next)))
	assert.Equal(t, first+2, next)
}

func TestLoadChecksTheSignature(t *testing.T) {
	l := declare(t, "EXTRINSIC(F77_SERIAL) LOGICAL FUNCTION both(p)\nLOGICAL, INTENT(IN) :: p\nEND FUNCTION", Build{Sources: os.DirFS("testdata/plain")})
	assert.ErrorContains(t, l.named("both").Call([]Value{in(true), in(true)}, nil), "legacy.f")
}

func TestPrebuilt(t *testing.T) {
	dir := t.TempDir()
	b := Build{Sources: files{"sums.f90": totalSource}.fs(), FortranFlags: []string{"-fdefault-real-8"}, Prebuilt: "libsums.so"}
	t.Setenv("TRINE_LIBRARY_PATH", t.TempDir()+"::"+dir)
	total := func(l *Library) float64 { return result[float64](t, l, "total", dense([]float64{1, 2})) }
	assert.Equal(t, 3.0, total(declare(t, totalBody, b)), "a missing file is compiled")

	path := filepath.Join(dir, b.Prebuilt)
	require.Error(t, declare(t, totalBody, Build{Sources: files{"a.f90": "nonsense"}.fs()}).Save(path))
	assert.NoFileExists(t, path)
	require.NoError(t, declare(t, totalBody, b).Save(path))

	withoutCompilers(t)
	assert.Equal(t, 3.0, total(declare(t, "! moved down a line\n"+totalBody, b)))

	sources, flags, foreign := b, b, b
	sources.Sources, flags.CFlags, foreign.Prebuilt = files{"sums.f90": totalSource + "\n"}.fs(), []string{"-DX"}, "text.so"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "text.so"), []byte("text"), 0o644))
	for want, l := range map[string]*Library{
		"libsums.so was built from other sources":    declare(t, totalBody, sources),
		"libsums.so was built with other flags":      declare(t, totalBody, flags),
		"libsums.so was built for another interface": declare(t, strings.Replace(totalBody, "a(:)", "a(:,:)", 1), b),
		"text.so was not written by trine bind":      declare(t, totalBody, foreign),
	} {
		assert.ErrorContains(t, l.named("total").Load(), want)
	}

	self, err := os.Executable()
	require.NoError(t, err)
	beside := filepath.Join(filepath.Dir(self), b.Prebuilt)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(beside, content, 0o644))
	defer func() { assert.NoError(t, os.Remove(beside)) }()
	t.Setenv("TRINE_LIBRARY_PATH", "")
	assert.Equal(t, 3.0, total(declare(t, totalBody, b)))
}

func TestPrebuiltFromAnotherInclude(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TRINE_LIBRARY_PATH", dir)
	included := filepath.Join(dir, "note.inc")
	b := Build{Sources: files{"sums.f90": "include 'note.inc'\n" + totalSource}.fs(), FortranFlags: []string{"-fdefault-real-8", "-I" + dir}, Prebuilt: "libsums.so"}
	require.NoError(t, os.WriteFile(included, []byte("! one\n"), 0o644))
	require.NoError(t, declare(t, totalBody, b).Save(filepath.Join(dir, b.Prebuilt)))
	require.NoError(t, os.WriteFile(included, []byte("! two\n"), 0o644))
	assert.ErrorContains(t, declare(t, totalBody, b).named("total").Load(), "was built from another version of "+included)
	require.NoError(t, os.Remove(included))
	assert.NoError(t, declare(t, totalBody, b).named("total").Load())
}

func TestTheLocalLibrary(t *testing.T) {
	shape, err := layout.New(layout.Replicated, 1, 4, 5)
	require.NoError(t, err)
	handle := locallib.Register(shape.Part(0), 0)
	defer locallib.Release(handle)

	const body = "EXTRINSIC(%s_LOCAL) INTEGER FUNCTION ask(h)\nINTEGER, INTENT(IN) :: h\nEND FUNCTION"
	inC, inFortran := strings.Replace(body, "%s", "C", 1), strings.Replace(body, "%s", "F77", 1)
	const bare = "int trine_global_size(int, int); int ask(int h) { return trine_global_size(h, 2); }"
	for name, l := range map[string]*Library{
		"module": declare(t, inFortran, Build{Sources: files{"a.f": `      integer function ask(h)
      USE Trine_Local
      integer h
      ask = trine_global_size(h, 2)
      end`}.fs(), FortranFlags: []string{"-ffixed-form"}}),
		"header": declare(t, inC, Build{Sources: files{"sub/a.c": "#include <trine_local.h>\nint ask(int h) { return trine_global_size(h, 2); }"}.fs()}),
		"binary": declare(t, inC, Build{Libraries: []string{files{"a.c": bare}.binary(t, build.Options{LinkFlags: []string{"-Wl,-z,undefs"}})}}),
	} {
		assert.EqualValues(t, 5, result[int32](t, l, "ask", integer(handle)), name)
	}

	l := declare(t, inC, Build{Sources: files{"a.c": bare + " void missing(void); void other(void) { missing(); }"}.fs()})
	assert.ErrorContains(t, l.named("ask").Load(), "undefined symbol: missing")
	assert.ErrorContains(t, l.Save(filepath.Join(t.TempDir(), "x.so")), "undefined symbol: missing")
}
