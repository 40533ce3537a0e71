package fortranbridge

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each case's script puts the value $V where the build will find it in the directory $D.
// In flags and settings, % is a directory that holds "early" and "late".
func TestFilesOutsideTheSourcesRebuild(t *testing.T) {
	const (
		header   = `echo "#define V $V" > "$D/v.h"`
		included = `echo "      parameter (k = $V)" > "$D/v.inc"`
		object   = `echo "int w(void) { return $V; }" | gcc -fPIC -xc -c - -o "$D/w.o"`
		archive  = object + `; ar rc "$D/libw.a" "$D/w.o"`
	)
	var (
		usesHeader  = files{"v.c": "#include <v.h>\nint v_(void) { return V; }"}
		usesInclude = files{"v.f": "c don't /* preprocess\n      integer function v()\n      include 'v.inc'\n      v = k\n      end\n"}
		usesModule  = files{"sub/v.f90": "integer function v()\nuse m\nv = k\nend"}
		callsW      = files{"v.c": "int w(void); int v_(void) { return w(); }"}
	)
	for name, c := range map[string]struct {
		sources                 files
		script, flags, lib, env string
		shadows                 bool // "early" is searched too
	}{
		"header":        {sources: usesHeader, script: header, flags: "-I%/early -I%/late", shadows: true},
		"CPATH":         {sources: usesHeader, script: header, env: "CPATH=%/early:%/late", shadows: true},
		"preprocessed":  {sources: files{"v.F90": "#include \"v.h\"\ninteger function v()\nv = V\nend"}, script: header, flags: "-I%/late"},
		"include":       {sources: usesInclude, script: included, flags: "-I%/early -I%/late", shadows: true},
		"module":        {sources: usesModule, flags: "-I%/early -I%/late", shadows: true, script: `cd "$D"; echo "module m; integer, parameter :: k = $V; end" > m.f90; gfortran -c m.f90`},
		"archive":       {sources: callsW, script: archive, flags: "-L%/early -L%/late", lib: "w", shadows: true},
		"LIBRARY_PATH":  {sources: callsW, script: archive, env: "LIBRARY_PATH=%/early:%/late", lib: "w", shadows: true},
		"thin archive":  {sources: callsW, script: object + `; [ -e "$D/libw.a" ] || ar rcT "$D/libw.a" "$D/w.o"`, flags: "-L%/late -lw"},
		"object":        {sources: callsW, script: object, flags: "%/late/w.o"},
		"response file": {sources: files{"v.c": "int v_(void) { return V; }"}, script: `echo "'@$D/inner'" > "$D/outer"; echo -DV=$V > "$D/inner"`, flags: "@%/late/outer"},
	} {
		t.Run(name, func(t *testing.T) {
			root := filepath.Join(t.TempDir(), "a b#")
			var options []Option
			for flag := range strings.FieldsSeq(c.flags) {
				flag = strings.ReplaceAll(flag, "%", root)
				if c.sources["v.c"] != "" {
					options = append(options, CFlags(flag))
				} else {
					options = append(options, FortranFlags(flag))
				}
			}
			if c.lib != "" {
				options = append(options, Link(c.lib))
			}
			if setting, value, ok := strings.Cut(c.env, "="); ok {
				t.Setenv(setting, strings.ReplaceAll(value, "%", root))
			}
			dirs := []string{"late", "late"}
			if c.shadows {
				dirs = append(dirs, "early")
			}
			for i, dir := range dirs {
				value := fmt.Sprint(len(name)*10 + i)
				shell(t, `mkdir -p "$D"; `+c.script, "D="+filepath.Join(root, dir), "V="+value)
				assert.Equal(t, value, fmt.Sprint(valueOf[int32](t, c.sources.compile(options...).Fortran("v"))), "step %d", i)
			}
		})
	}
}

func shell(t *testing.T, script string, env ...string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestOnlyAnotherContentRebuilds(t *testing.T) {
	s := newSpy(t)
	value := func() int32 {
		return valueOf[int32](t, files{"v.c": "#include <v.h>\nint v(void) { return V; }"}.compile(CFlags("-I"+s.dir)).C("v"))
	}
	for _, v := range []string{"1", "2"} {
		shell(t, `echo "#define V $V" > "$D/v.h"`, "D="+s.dir, "V="+v)
		require.Equal(t, v, fmt.Sprint(value()))
	}
	before := s.log(t)
	shell(t, `echo "#define V 1" > "$D/v.h"; touch "$D/unrelated.h"`, "D="+s.dir)
	assert.EqualValues(t, 1, value())
	assert.Equal(t, before, s.log(t))
}

func TestNodeWithoutCompilerRefusesAnOldBuild(t *testing.T) {
	s := newSpy(t)
	header := filepath.Join(s.dir, "v.h")
	load := func() error { return files{"v.c": "#include <v.h>\nint v = V;"}.compile(CFlags("-I" + s.dir)).Load() }
	require.NoError(t, os.WriteFile(header, []byte("#define V 1"), 0o644))
	require.NoError(t, load())
	require.NoError(t, os.WriteFile(header, []byte("#define V 2"), 0o644))
	t.Setenv("TRINE_CC", "")
	t.Setenv("PATH", t.TempDir())
	assert.ErrorContains(t, load(), header+" has changed since v.c was built")
	require.NoError(t, os.Remove(header))
	assert.NoError(t, load(), "such a node need not have the headers")
}

func TestAFileWrittenDuringTheBuildIsNotTrusted(t *testing.T) {
	s := newSpy(t)
	header := filepath.Join(s.dir, "v.h")
	require.NoError(t, os.WriteFile(header, []byte("#define V 1"), 0o644))
	t.Setenv("AFTER_LINK", "echo '#define V 2' > "+header)
	assert.ErrorContains(t, files{"v.c": "#include <v.h>\nint v = V;"}.compile(CFlags("-I"+s.dir)).Load(), header+" was written during the build")
}
