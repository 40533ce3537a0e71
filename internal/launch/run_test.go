package launch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTryKeepsTheLaunchersInputOpen(t *testing.T) {
	launcher := filepath.Join(t.TempDir(), "mpirun")
	require.NoError(t, os.WriteFile(launcher, []byte("#!/bin/sh\ntest -p /dev/stdin && ! timeout 0.1 cat\n"), 0o700))
	t.Setenv("TRINE_MPIRUN", launcher)
	require.NoError(t, Job{Ranks: 2}.Try(t.Context()))
}
