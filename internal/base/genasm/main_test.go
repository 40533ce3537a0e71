package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheAssemblyIsCurrent(t *testing.T) {
	for _, pkg := range []string{"internal/memory/kernel", "internal/solver/csr", "fft/internal/scale"} {
		dir := filepath.Join("../../..", pkg)
		text, err := os.ReadFile(filepath.Join(dir, output))
		require.NoError(t, err)
		require.True(t, bytes.Equal(assembly(dir), text), "run go generate ./%s", pkg)
	}
}
