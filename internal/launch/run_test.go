package launch_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/launch"
)

func TestTryKeepsTheLaunchersInputOpen(t *testing.T) {
	launcher := filepath.Join(t.TempDir(), "mpirun")
	require.NoError(t, os.WriteFile(launcher, []byte("#!/bin/sh\ntest -p /dev/stdin && ! timeout 0.1 cat\n"), 0o700))
	t.Setenv("TRINE_MPIRUN", launcher)
	require.NoError(t, launch.Job{Ranks: 2}.Try(t.Context()))
}

// Both launchers have things of their own to say here: MPICH's on standard output, and Open MPI's in its log.
func TestTheLaunchersOutputIsNotTheRanks(t *testing.T) {
	for _, stream := range []**os.File{&os.Stdout, &os.Stderr} {
		file, err := os.CreateTemp(t.TempDir(), "")
		require.NoError(t, err)
		defer func(old *os.File) { *stream = old }(*stream)
		*stream = file
	}
	t.Setenv("OMPI_MCA_plm_base_verbose", "10")
	lookalike := strings.Repeat("=", 83) + "\n=   BAD TERMINATION\n"
	run := func(ending string) error {
		return launch.Job{Ranks: 1, Program: "sh", Args: []string{"-c", `printf "$0"; sleep 0.2; ` + ending, lookalike}, Crowded: true}.Run(t.Context())
	}
	require.EqualError(t, run("exit 5"), "sh ended with status 5")
	require.Error(t, run("kill -9 $$"))
	stdout, err := os.ReadFile(os.Stdout.Name())
	require.NoError(t, err)
	require.Equal(t, lookalike+lookalike, string(stdout))
}

func TestAHostFileMayComeFromWindows(t *testing.T) {
	hosts := filepath.Join(t.TempDir(), "hosts")
	require.NoError(t, os.WriteFile(hosts, []byte("\ufefflocalhost\r\n\r\n"), 0o600))
	require.NoError(t, launch.Job{Ranks: 2, HostFile: hosts, Crowded: true}.Try(t.Context()))
}

func TestAShellInAnAllocationIsNoRank(t *testing.T) {
	t.Setenv("SLURM_PROCID", "0")
	t.Setenv("SLURM_STEP_NUM_TASKS", "8")
	require.Equal(t, launch.Start{By: launch.Slurm, Ranks: 8}, launch.Started())
	t.Setenv("SLURM_PTY_PORT", "40000")
	require.Zero(t, launch.Started())
}
