package sourceset

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIncludesComeAlongAndNothingElse(t *testing.T) {
	top := t.TempDir()
	t.Chdir(top)
	for name, text := range map[string]string{
		"code/src/a.f":       "      INCLUDE 'mpif.h'\r\n      include \"sizes.inc\"\r\n",
		"code/src/sizes.inc": "      INCLUDE '../shared.inc'\n      INCLUDE 'sizes.inc'\n",
		"code/shared.inc":    "C shared\n",
		"code/src/b.c":       "#include <stdio.h>\n# include \"b.h\"\n",
		"code/headers/b.h":   "int b;\n",
		"code/src/other.f":   "not asked for",
		"code/.old/c.f":      "",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
	flags := []string{"-I", "code/headers", "-Imodules", "-I/usr/include", "-DN=1", "-Llib"}
	s, err := Collect([]string{"code/src/a.f", "./code/src/b.c"}, flags)
	require.NoError(t, err)
	assert.Equal(t, top+"/code", s.Root)
	assert.Equal(t, []string{"headers/b.h", "shared.inc", "src/a.f", "src/b.c", "src/sizes.inc"}, s.Names)
	assert.Equal(t, []string{"-I", "headers", "-I" + top + "/modules", "-I/usr/include", "-DN=1", "-L" + top + "/lib"}, s.Flags(flags))
	text, err := fs.ReadFile(s, "shared.inc")
	require.NoError(t, err)
	assert.Equal(t, "C shared\n", string(text))

	for path, want := range map[string]string{"code/none.f": "no such file", "/dev/null": "neither a file nor a directory", "code/.old/c.f": "starts with a dot"} {
		_, err = Collect([]string{"code/src/a.f", path}, nil)
		assert.ErrorContains(t, err, want)
	}
}
