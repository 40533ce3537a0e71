package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch"
)

var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "libtrine"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

// install builds and installs the library, once, and then removes the build's own tree.
var install = sync.OnceValue(func() error {
	// Go runs a test again only if a file that the test itself has looked at changes.
	if err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, _ error) error {
		_, err := os.Stat(path)
		return err
	}); err != nil {
		return err
	}
	build := filepath.Join(scratch, "build")
	text, err := exec.Command("make", "install", "MPI="+mpibuild.Tag, "TAGS="+mpibuild.Tags, "OUT="+build, "PREFIX="+scratch, "DESTDIR=").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, text)
	}
	return os.RemoveAll(build)
})

// installed returns the path of a file under the prefix.
func installed(t *testing.T, path string) string {
	t.Helper()
	require.NoError(t, install())
	return filepath.Join(scratch, path)
}

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	var complaints bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &complaints
	text, err := cmd.Output()
	require.NoError(t, err, "%v\n%s", cmd, &complaints)
	return string(text)
}

// compile builds a program with the flags of a pkg-config file, if one is named.
func compile(t *testing.T, source, pkg string, libraries ...string) string {
	t.Helper()
	require.FileExists(t, source)
	mpicc, err := mpibuild.C()
	require.NoError(t, err)
	compiler, args := mpicc, []string{"-Wall", "-Wextra", "-Werror"}
	switch filepath.Ext(source) {
	case ".cpp":
		if _, err := exec.LookPath("g++"); err != nil {
			t.Skip("needs g++")
		}
		compiler = filepath.Join(filepath.Dir(mpicc), strings.Replace(filepath.Base(mpicc), "mpicc", "mpicxx", 1))
		args = []string{"-std=c++17", "-Wall", "-Werror"}
	case ".f90":
		compiler, err = mpibuild.Fortran()
		require.NoError(t, err)
		args = []string{"-O2", "-ffpe-trap=invalid,zero,overflow"}
	}
	dir := t.TempDir()
	program := filepath.Join(dir, "program")
	// Some wrappers leave the run path to these, as conda-forge's for MPICH does.
	args = append(append(args, strings.Fields(os.Getenv("LDFLAGS"))...), "-o", program, source)
	if mpibuild.MPICH {
		ucx := filepath.Join(dir, "ucx.o")
		output(t, mpicc, "-c", "-o", ucx, "testdata/ucx.c")
		args = append(args, "-rdynamic", ucx, "-lm")
	}
	if pkg != "" {
		args = append(args, strings.Fields(output(t, "pkg-config", "--cflags", "--libs", installed(t, "lib/pkgconfig/"+pkg+".pc")))...)
	}
	output(t, compiler, append(args, libraries...)...)
	return program
}

// run runs a command on some ranks, in a directory of its own.
func run(t *testing.T, ranks int, command ...string) (stdout, stderr string, err error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	job := launch.Job{Ranks: ranks, Program: command[0], Args: command[1:], Crowded: true, Env: []string{"OMPI_MCA_pml=ob1", "TRINE_GRACE=2m"}}
	cmd, err := job.Command(ctx)
	require.NoError(t, err)
	var out, complaints bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), &out, &complaints
	err = cmd.Run()
	require.NoError(t, ctx.Err(), "%s", &complaints)
	return out.String(), complaints.String(), err
}

// prints requires that a command succeeds and prints some text on each number of ranks.
func prints(t *testing.T, want string, ranks []int, command ...string) {
	t.Helper()
	for _, n := range ranks {
		stdout, stderr, err := run(t, n, command...)
		require.NoError(t, err, "on %d ranks\n%s", n, stderr)
		require.Contains(t, stdout, want, "on %d ranks", n)
	}
}

var allRanks = []int{1, 2, 3, 4, 6}
