package sourceset

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// enter writes files, in which TOP stands for the new working directory.
func enter(t *testing.T, files map[string]string) string {
	top := t.TempDir()
	t.Chdir(top)
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(strings.ReplaceAll(text, "TOP", top)), 0o644))
	}
	return top
}

func TestADirectory(t *testing.T) {
	enter(t, map[string]string{
		"p/a/x.f":       "      INCLUDE 'sizes.h'\r\n      INCLUDE 'mpif.h'\r\n      INCLUDE 'twin.h'\r\n",
		"p/a/h/sizes.h": "", "p/far/sizes.h": "", "p/dummy/mpif.h": "", "p/one/twin.h": "", "p/two/twin.h": "C",
		"p/y.f90": "#ifdef A\n#endif\n", "p/z.F08": "", "p/t.fypp": "", "p/data.txt": "", "p/.git/x.c": "",
		"p/build/CMakeCache.txt": "", "p/build/id.c": "", "empty/README": "", "mods/m.mod": "",
	})
	s, err := Collect([]string{"p", "p/z.F08"}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"a/h/sizes.h", "a/x.f", "y.f90", "z.F08"}, s.Names)
	assert.Equal(t, []string{"z.F08"}, s.Layout().Named)
	assert.Equal(t, map[string][]string{"a/x.f": {"-Ia/h"}, "y.f90": {"-cpp"}}, s.Layout().Flags)
	require.Len(t, s.Skipped(), 1)
	assert.Equal(t, "t.fypp", s.Skipped()[0].File)

	s, err = Collect([]string{"p/z.F08", "mods"}, nil)
	require.NoError(t, err)
	assert.Nil(t, s.Layout())
	assert.Equal(t, []string{"-I" + filepath.Dir(s.Root) + "/mods"}, s.FortranFlags(nil))

	for dir, want := range map[string]string{"empty": "holds no Fortran", "p/build": "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"} {
		_, err = Collect([]string{dir}, nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnFpmPackage(t *testing.T) {
	enter(t, map[string]string{
		"p/fpm.toml": "name = 'p'\r\nversion = '1.2'\r\nlibrary = { source-dir = 'lib', include-dir = 'inc' }\r\n" +
			"[preprocess]\r\ncpp.macros = ['V={version}']\r\n[dependencies]\r\nq.path = '../q'\r\nopenmp = '*'\r\n",
		"p/lib/a.f90": "include 'k.h'", "p/inc/k.h": "", "p/app/main.f90": "", "p/test/t.f90": "",
		"q/fpm.toml": "name = 'q'\n[dependencies]\np.path = '../p'", "q/src/q.f90": "", "q/app/tool.f90": "",
	})
	s, err := Collect([]string{"p"}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"p/lib/a.f90", "p/app/main.f90", "q/src/q.f90"}, s.Given)
	assert.Equal(t, []string{"-DV=1.2", "-cpp", "-Ip/inc"}, s.Layout().Flags["p/lib/a.f90"])
	assert.Empty(t, s.Layout().Flags["q/src/q.f90"])
	require.Len(t, s.Skipped(), 1)
	assert.Equal(t, "p/test", s.Skipped()[0].File)
}

func TestACMakeBuild(t *testing.T) {
	enter(t, map[string]string{
		"p/CMakeLists.txt": "", "p/a.F90": "#include \"config.h\"", "p/b.c": "", "p/unused.f": "", "p/out/config.h": "",
		"p/out/CMakeCache.txt": "CMAKE_HOME_DIRECTORY:INTERNAL=TOP/p\r\n",
		"p/out/compile_commands.json": `[
{"directory": "TOP/p/out", "file": "TOP/p/a.F90", "command": "f95 -DNAME=\"\\\"a b\\\"\" -D TWO -I. -isystem /opt/x -O2 -Jmod -fdefault-real-8 -c TOP/p/a.F90"},
{"directory": "TOP/p/out", "file": "../b.c", "arguments": ["cc", "-std=c99", "-Werror", "-c", "../b.c"]},
{"directory": "TOP/p/out", "file": "../b.c", "arguments": ["cc", "-DAGAIN", "-c", "../b.c"]}]`,
	})
	for _, path := range []string{"p", "p/out", "p/out/compile_commands.json"} {
		s, err := Collect([]string{path}, nil)
		require.NoError(t, err)
		assert.Equal(t, []string{"a.F90", "b.c", "out/config.h"}, s.Names)
		assert.Equal(t, map[string][]string{"a.F90": {`-DNAME="a b"`, "-DTWO", "-fdefault-real-8", "-Iout", "-I/opt/x"}, "b.c": {"-std=c99"}}, s.Layout().Flags)
	}
}

func TestLibrariesBringTheirModules(t *testing.T) {
	top := enter(t, map[string]string{
		"prefix/lib/libx.a": "", "prefix/lib/libx.so": "", "prefix/include/x/x.mod": "",
		"build/gfortran_0123456789ABCDE1/y/liby.a": "", "build/gfortran_0123456789ABCDE3/y.mod": "", "build/gfortran_0123456789ABCDE2/y/liby.a": "",
	})
	libraries, flags, err := Libraries([]string{"prefix", "lapack", "build/gfortran_0123456789ABCDE1/y/liby.a"})
	require.NoError(t, err)
	assert.Equal(t, []string{top + "/prefix/lib/libx.so", "lapack", "build/gfortran_0123456789ABCDE1/y/liby.a"}, libraries)
	assert.Equal(t, []string{"-I" + top + "/prefix/include/x", "-I" + top + "/build/gfortran_0123456789ABCDE3"}, flags)
	_, _, err = Libraries([]string{"build"})
	assert.ErrorContains(t, err, "two builds")

	require.NoError(t, os.WriteFile("build/gfortran_0123456789ABCDE2/y.mod", []byte("with other flags"), 0o644))
	_, flags, err = Libraries([]string{"build/gfortran_0123456789ABCDE1/y/liby.a"})
	require.NoError(t, err)
	assert.Empty(t, flags)
}
