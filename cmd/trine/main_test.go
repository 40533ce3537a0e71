package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/internal/native/program"
)

// Generous, since a test may have to compile the library first.
const patience = 3 * time.Minute

var binary string

func TestMain(m *testing.M) {
	p, err := program.Prepare(context.Background(), []string{"."})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer p.Remove()
	binary = p.Path
	m.Run()
}

type outcome struct {
	status         int
	stdout, stderr string
}

// command runs the binary as a user would, among other tests' jobs.
func command(t *testing.T, env []string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env = append(append(os.Environ(), "OMPI_MCA_mpi_yield_when_idle=1", sessionDir(t)), env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// sessionDir keeps launchers that start together out of each other's way.
func sessionDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "trine") // t.TempDir is too long for a socket's name
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return "OMPI_MCA_orte_tmpdir_base=" + dir
}

func finish(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	require.NotNil(t, cmd.ProcessState, "%v", err)
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), strayWarning.ReplaceAllString(stderr.String(), "")}
}

// On a busy machine Open MPI's launcher now and then logs a line, which starts as "[host:123]" or "[warn]".
var strayWarning = regexp.MustCompile(`(?m)^\[(warn|[\w.-]+:\d+)\] .*\n`)

func trine(t *testing.T, args ...string) outcome {
	t.Helper()
	return finish(t, command(t, nil, args...))
}

func underLauncher(t *testing.T, ranks int, args ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd, err := launch.Job{Ranks: ranks, Program: binary, Args: args, Crowded: true, Env: []string{sessionDir(t)}}.Command(ctx)
	require.NoError(t, err)
	o := finish(t, cmd)
	var own strings.Builder
	filter := launch.BannerFilter{Out: &own} // Open MPI 5 has no --quiet
	_, err = filter.Write([]byte(o.stderr))
	require.NoError(t, err)
	filter.Flush()
	o.stderr = own.String()
	return o
}

func (o outcome) succeeds(t *testing.T) string {
	t.Helper()
	require.Zero(t, o.status, "%s%s", o.stdout, o.stderr)
	assert.Empty(t, o.stderr)
	return o.stdout
}

// fails wants exactly one line, which has all the phrases.
func (o outcome) fails(t *testing.T, phrases ...string) {
	t.Helper()
	assert.Positive(t, o.status)
	assert.Empty(t, o.stdout)
	assert.Regexp(t, `^trine: [^\n]+\n$`, o.stderr)
	for _, phrase := range phrases {
		assert.Contains(t, o.stderr, phrase)
	}
}

// object decodes exactly one JSON object, which must have those keys.
func object[T any](t *testing.T, text string, keys ...string) (value T) {
	t.Helper()
	var members map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(text), &members), text)
	for _, key := range keys {
		require.Contains(t, members, key)
	}
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

func file(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

func entries(t *testing.T, dir string) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	return names
}

func TestBadUsage(t *testing.T) {
	for line, phrase := range map[string]string{
		"frobnicate":                     `unknown command "frobnicate"`,
		"bench frobnicate":               `unknown command "frobnicate"`,
		"run -n 2":                       "got 0 arguments",
		"run -n 0 true":                  "whole number from 1",
		"solve":                          "one matrix file",
		"solve a.mtx -n 4 --colour":      "unknown flag: --colour; see 'trine solve --help'",
		"solve a.mtx --method guess":     `"guess" is not known`,
		"solve a.mtx --rhs=":             "--rhs is empty",
		"doctor --timeout 0s":            "must be positive",
		"layout --shape 4":               `"map", "ranks" not set`,
		"layout --shape 4x-1":            "a shape is written",
		"layout --map (BLOK)":            "BLOK",
		"bench redistribute --repeats 0": "whole number from 1",
	} {
		t.Run(line, func(t *testing.T) { trine(t, strings.Fields(line)...).fails(t, phrase) })
	}
}

func TestOneVoiceUnderLauncher(t *testing.T) {
	underLauncher(t, 3, "solve", "--colour").fails(t, "unknown flag")
	underLauncher(t, 3, "solve", "a.mtx", "-n", "2").fails(t, "a launcher has already done so")
	underLauncher(t, 2, "layout", "--shape", "4x4", "--map", "(BLOCK)", "--ranks", "2").fails(t, "axes")
	assert.Equal(t, 1, strings.Count(underLauncher(t, 2, "--help").succeeds(t), "Usage:"))
	l := object[layoutReport](t, underLauncher(t, 2, "layout", "--shape", "3", "--map", "(BLOCK)", "--ranks", "2", "--json").succeeds(t))
	assert.Equal(t, []int{2, 1}, l.Elements)
}

func TestForeignLauncherWritesNothing(t *testing.T) {
	other := []string{"PMI_SIZE=4", "PMI_RANK=0"}
	if mpibuild.MPICH {
		other = []string{"OMPI_COMM_WORLD_SIZE=4", "OMPI_COMM_WORLD_RANK=0"}
	}
	dir := t.TempDir()
	finish(t, command(t, other, "solve", file(t, "a.mtx", pivoting), "--out", filepath.Join(dir, "x.npy"))).fails(t, "each is alone")
	assert.Empty(t, entries(t, dir))
}
