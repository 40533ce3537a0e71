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

var directive = regexp.MustCompile(`(?m)^//go:generate go run github.com/trine-hpc/trine/cmd/trine ((?:bind|vectorize) .*)$`)

func generated(t *testing.T, dir, pattern string) map[string]string {
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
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
	generate := func(source []byte, dir string, flags ...string) {
		for _, match := range directive.FindAllStringSubmatch(string(source), -1) {
			cmd := exec.CommandContext(t.Context(), trine.Path, append(strings.Fields(match[1]), flags...)...)
			cmd.Dir = dir
			output, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", output)
		}
	}
	mains, err := filepath.Glob("*/main.go")
	require.NoError(t, err)
	require.NotEmpty(t, mains)
	mains = append(mains, "../internal/testing/modern/doc.go", "../internal/testing/callbacks/doc.go")

	for _, main := range mains {
		example, scratch := filepath.Dir(main), t.TempDir()
		require.NoError(t, os.CopyFS(scratch, os.DirFS(example)))
		for name := range generated(t, scratch, "*_hpf.go") {
			require.NoError(t, os.Remove(filepath.Join(scratch, name)))
		}
		text, err := os.ReadFile(main)
		require.NoError(t, err)
		// Unchecked, so that the examples' libraries need not be installed.
		generate(text, scratch, "--no-check")
		assert.Equal(t, generated(t, scratch, "*_hpf.go"), generated(t, example, "*_hpf.go"), "run go generate ./examples/%s", example)
	}

	for _, source := range []string{"../fft/internal/scale/scale.go", "../internal/comm/exchange/narrow.go", "../internal/solver/csr/update.go", "../lapack/internal/onepass/sums.go", "../models/global/internal/loops/loops.go"} {
		dir, scratch := filepath.Dir(source), t.TempDir()
		text, err := os.ReadFile(source)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(scratch, filepath.Base(source)), text, 0o666))
		generate(text, scratch)
		assert.Equal(t, generated(t, scratch, "*_vector.*"), generated(t, dir, "*_vector.*"), "run go generate .%s", dir[2:])
	}
}
