package fsource

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

// withEachCompiler summarises a source in testdata with gfortran, and with the one that TRINE_TEST_GFORTRAN names.
func withEachCompiler(t *testing.T, name string, test func(t *testing.T, s *Summary, modules Folder)) {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	require.NoError(t, err)
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	statements := statement.Split(string(source), statement.Form{})
	for i := range statements {
		statements[i].File = name
	}
	for _, compiler := range []string{"gfortran", os.Getenv("TRINE_TEST_GFORTRAN")} {
		if compiler == "" {
			continue
		}
		t.Run(compiler, func(t *testing.T) {
			cmd := exec.Command(compiler, append([]string{path}, DumpFlags...)...)
			cmd.Dir, cmd.Stderr = t.TempDir(), os.Stderr
			dump, err := cmd.Output()
			require.NoError(t, err)
			modules := Folder{"lib", os.DirFS(cmd.Dir)}
			s := Summarize(ParseDump(string(dump), name, statements), nil, modules)
			require.NoError(t, s.AddModules(modules))
			test(t, s, modules)
		})
	}
}
