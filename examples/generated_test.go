package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/native/program"
)

var directive = regexp.MustCompile(`(?m)^//go:generate go run github.com/trine-hpc/trine/cmd/trine (bind .*)$`)

func generated(t *testing.T, dir string) map[string]string {
	paths, err := filepath.Glob(filepath.Join(dir, "*_hpf.go"))
	require.NoError(t, err)
	files := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		files[filepath.Base(path)] = string(text)
	}
	return files
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	trine, err := program.Prepare(t.Context(), []string{"../cmd/trine"})
	require.NoError(t, err)
	defer trine.Remove()
	mains, err := filepath.Glob("*/main.go")
	require.NoError(t, err)
	require.NotEmpty(t, mains)
	mains = append(mains, "../internal/testing/modern/doc.go", "../internal/testing/callbacks/doc.go")

	for _, main := range mains {
		example, scratch := filepath.Dir(main), t.TempDir()
		require.NoError(t, os.CopyFS(scratch, os.DirFS(example)))
		for name := range generated(t, scratch) {
			require.NoError(t, os.Remove(filepath.Join(scratch, name)))
		}
		text, err := os.ReadFile(main)
		require.NoError(t, err)
		for _, match := range directive.FindAllStringSubmatch(string(text), -1) {
			// Unchecked, so that the examples' libraries need not be installed.
			cmd := exec.CommandContext(t.Context(), trine.Path, append(strings.Fields(match[1]), "--no-check")...)
			cmd.Dir = scratch
			output, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", output)
		}
		assert.Equal(t, generated(t, scratch), generated(t, example), "run go generate ./examples/%s", example)
	}
}
