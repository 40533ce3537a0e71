package scripts

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// setup runs the script on a machine that has only the given programs, each a
// line of shell. The file $STATE stands for the installed packages.
func setup(t *testing.T, programs map[string]string, args ...string) (status int, output string) {
	t.Helper()
	dir := t.TempDir()
	for name, body := range programs {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "./setup.sh", args...)
	cmd.Env = []string{"PATH=" + dir, "STATE=" + filepath.Join(dir, "installed")}
	text, err := cmd.CombinedOutput()
	require.NotNil(t, cmd.ProcessState, "%v", err)
	return cmd.ProcessState.ExitCode(), string(text)
}

// debian lacks only ScaLAPACK for Open MPI.
func debian(uid string) map[string]string {
	return map[string]string{
		"go": "", "gfortran": "", "pkg-config": "", "mpirun.openmpi": "",
		"id":      "echo " + uid,
		"gcc":     `case "$*" in *scalapack*) [ -e "$STATE" ] ;; esac`,
		"env":     `shift; exec "$@"`,
		"sudo":    `printf 'as root: ' >&2; exec "$@"`,
		"apt-get": `echo "apt-get $*" >&2; [ "$1" = update ] || : >"$STATE"`,
	}
}

func TestInstallsOnlyWhatIsMissing(t *testing.T) {
	status, output := setup(t, debian("0"), "openmpi")
	assert.Zero(t, status)
	assert.Regexp(t, `^setup: installing: libscalapack-openmpi-dev\napt-get update.*\napt-get install .*=0 libscalapack-openmpi-dev\n$`, output)
}

func TestUsesSudoUnlessRoot(t *testing.T) {
	machine := debian("1000")
	status, output := setup(t, machine, "openmpi")
	assert.Zero(t, status)
	assert.Regexp(t, `through sudo.*\nas root: apt-get update.*\nas root: apt-get install`, output)

	delete(machine, "sudo")
	status, output = setup(t, machine, "openmpi")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "as root, run: apt-get update && apt-get install libscalapack-openmpi-dev")
}

func TestLeavesScaLAPACKToTheSite(t *testing.T) {
	status, output := setup(t, debian("0"), "openmpi", "sitescalapack")
	assert.Zero(t, status)
	assert.Empty(t, output)
}

func TestListsPackagesElsewhere(t *testing.T) {
	status, output := setup(t, map[string]string{"go": ""}, "mpich")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "gcc libc6-dev gfortran pkg-config libffi-dev libmpich-dev mpich libscalapack-mpich-dev libopenblas-dev\n")
}

func TestRefusesAnUnknownMPI(t *testing.T) {
	status, output := setup(t, debian("0"), "lam")
	assert.Equal(t, 2, status)
	assert.Contains(t, output, "openmpi or mpich")
}
