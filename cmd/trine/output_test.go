package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// kept is the text of every input. No subcommand gets as far as parsing it.
const kept = "an input\n"

// inputFolder makes files, each with a symbolic link soft.NAME.EXT and a hard link hard.NAME.EXT for some endings.
func inputFolder(t *testing.T, names ...string) (dir string, unchanged func()) {
	dir = t.TempDir()
	for _, name := range names {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(kept), 0o600))
		for _, ending := range []string{".npy", ".json", ".vtu"} {
			require.NoError(t, os.Symlink(name, filepath.Join(dir, "soft."+name+ending)))
			require.NoError(t, os.Link(filepath.Join(dir, name), filepath.Join(dir, "hard."+name+ending)))
		}
	}
	require.NoError(t, os.Symlink(".", filepath.Join(dir, "here")))
	return dir, func() {
		for _, name := range names {
			text, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			require.True(t, kept == string(text), "%s was changed", name)
		}
	}
}

func TestAnOutputIsNeverAnInput(t *testing.T) {
	dir, unchanged := inputFolder(t, "a.mtx", "b.npy", "m.json", "hosts", "k.inc", "libtwo_hpf.so", "f.go", "g.go")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "two.f90"), []byte("include 'k.inc'\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "two.hpf"), []byte(`INTERFACE
  EXTRINSIC(F77_SERIAL) SUBROUTINE two(u, v)
    REAL(8), INTENT(INOUT) :: u(3), v(3)
  END SUBROUTINE
END INTERFACE
`), 0o600))
	const call = "call two.hpf two --src two.f90 --arg u=b.npy --arg v=1 "
	for line, roles := range map[string]string{
		call + "--out u=b.npy":                                     "--arg u and --out u",
		call + "-n 2 --out v=hard.b.npy.npy":                       "--arg u and --out v",
		call + "-n 2 --out u=new.npy --out v=here/new.npy":         "--out u and --out v",
		call + "-n 2 --out u=soft.k.inc.npy":                       "an included file and --out u",
		call + "-n 2 --profile m.json --out u=soft.m.json.npy":     "the machine's profile and --out u",
		"bind two.hpf --lib ./libtwo_hpf.so --prebuild":            "--lib and the library in -o",
		"solve a.mtx --rhs b.npy --out ./b.npy":                    "--rhs and --out",
		"solve a.mtx -n 2 --hostfile hosts --out soft.hosts.npy":   "--hostfile and --out",
		"eig a.mtx -n 2 --metric b.npy --vectors here/b.npy":       "--metric and --vectors",
		"svd a.mtx -n 2 --u hard.a.mtx.npy":                        "the matrix and --u",
		"convert a.mtx soft.a.mtx.npy -n 2":                        "the input and the output",
		"fem poisson -n 2 --mesh a.mtx --out hard.a.mtx.vtu":       "--mesh and --out",
		"graph wcc a.mtx -n 2 --vertices hosts --out hosts":        "--vertices and --out",
		"parallelize f.go --func F -o o.go --report soft.g.go.npy": "a file of the source's package and --report",
		"calibrate -n 2 --out new.json --report here/new.json":     "--out and --report",

		"TRINE_PROFILE=m.json calibrate --out m.json":               "--out and TRINE_PROFILE",
		"TRINE_PROFILE=soft.a.mtx.json solve a.mtx":                 "the matrix and TRINE_PROFILE",
		"TRINE_PROFILE=m.json " + call + "--profile m.json":         "the machine's profile and TRINE_PROFILE",
		"TRINE_PROFILE=m.json TRINE_MACHINE=./m.json bench call":    "the machine's profile and TRINE_PROFILE",
		"TRINE_PROFILE=m.json run -n 2 --hostfile m.json /bin/true": "--hostfile and TRINE_PROFILE",
	} {
		args := strings.Fields(line)
		var env []string
		for strings.HasPrefix(args[0], "TRINE_") {
			env, args = append(env, args[0]), args[1:]
		}
		cmd := command(t, env, args...)
		cmd.Dir = dir
		finish(t, cmd).fails(t, roles+" are the same file")
		unchanged()
	}
}

func TestStandardOutputIsAnOutput(t *testing.T) {
	dir, unchanged := inputFolder(t, "a.mtx", "m.json")
	for line, target := range map[string]string{
		"solve a.mtx -n 2":                                                    "a.mtx",
		"convert absent.npy a.mtx":                                            "a.mtx",
		"predict cg --profile m.json --grid 10":                               "m.json",
		"bind --draft a.mtx":                                                  "a.mtx",
		"layout --shape 4 --map SERIAL --ranks 1 --svg m.json":                "m.json",
		"plan --shape 4 --from SERIAL --to SERIAL --ranks 1 --profile m.json": "m.json",
	} {
		stdout, err := os.OpenFile(filepath.Join(dir, target), os.O_WRONLY|os.O_APPEND, 0)
		require.NoError(t, err)
		var stderr strings.Builder
		cmd := command(t, nil, strings.Fields(line)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, stdout, &stderr
		assert.Error(t, cmd.Run(), line)
		assert.Contains(t, stderr.String(), "and standard output are the same file", line)
		require.NoError(t, stdout.Close())
		unchanged()
	}
}

func TestARefusedJobWritesNoProfileOverItsInput(t *testing.T) {
	dir, unchanged := inputFolder(t, "m.json")
	path := filepath.Join(dir, "m.json")
	t.Setenv("TRINE_PROFILE", path)
	assert.Contains(t, underLauncher(t, 2, "graph", "wcc", path).stderr, "the graph and TRINE_PROFILE are the same file")
	assert.Contains(t, underLauncher(t, 2, "graph", "wcc", path, "--frobnicate").stderr, "unknown flag")
	unchanged()
}

func TestLostOutputFailsTheCommand(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	reader, broken, err := os.Pipe()
	require.NoError(t, errors.Join(err, reader.Close()))
	defer func() { assert.NoError(t, errors.Join(full.Close(), broken.Close())) }()
	for _, c := range []struct {
		line   string
		stdout *os.File
		cause  string
	}{
		{"fem poisson --mesh square:4 --json", full, "no space left on device"},
		{"fem poisson --mesh square:4 -n 2 --json", full, "no space left on device"},
		{"fem poisson --mesh square:4 -n 2", broken, "broken pipe"},
		{"run -n 2 yes", broken, "broken pipe"},
	} {
		var stderr strings.Builder
		cmd := command(t, nil, strings.Fields(c.line)...)
		cmd.Stdout, cmd.Stderr = c.stdout, &stderr
		assert.Error(t, cmd.Run(), c.line)
		assert.Contains(t, stderr.String(), "trine: cannot write standard output: "+c.cause+"\n", c.line)
	}
}
