package fortranbridge

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

var kernels = Compile(os.DirFS("testdata/kernels"))

// programs are what a test can run as a process of its own.
var programs = map[string]func() error{
	"answer":   printAnswer,
	"in-place": reduceInPlace,
	"output":   interleaveOutput,
	"stack":    useStack,
}

func TestMain(m *testing.M) {
	if name := os.Getenv("BRIDGE_TEST_PROGRAM"); name != "" {
		if err := programs[name](); err != nil {
			fmt.Print(err)
			os.Exit(1)
		}
		return
	}
	cache, err := os.MkdirTemp("", "fortranbridge")
	if err != nil {
		log.Fatal(err)
	}
	if err := os.Setenv("TRINE_CACHE", cache); err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := os.RemoveAll(cache); err != nil {
		log.Fatal(err)
	}
}

func program(t *testing.T, name string, env ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env = append(os.Environ(), "BRIDGE_TEST_PROGRAM="+name, "GORACE=atexit_sleep_ms=0")
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

// files maps names to contents.
type files map[string]string

func (f files) compile(options ...Option) *Library {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Compile(fsys, options...)
}

func valueOf[T Element](t *testing.T, r *Routine, args ...Arg) (value T) {
	t.Helper()
	require.NoError(t, r.Call(append(args, Result(&value))...))
	return value
}

// sharedObject builds C into dir/name without the package's help.
func sharedObject(t *testing.T, dir, name, source string, flags ...string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path+".c", []byte(source), 0o644))
	args := append([]string{"-shared", "-fPIC", path + ".c", "-o", path}, flags...)
	output, err := exec.Command("gcc", args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}
