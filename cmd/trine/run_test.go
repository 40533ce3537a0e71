package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

func TestRunBuildsGo(t *testing.T) {
	t.Parallel()
	for name, target := range map[string][]string{
		"directory":   {"testdata/hello"},
		"import path": {"github.com/trine-hpc/trine/cmd/trine/testdata/hello"},
		"files":       {"testdata/hello/main.go", "testdata/hello/greet.go"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cache := t.TempDir()
			args := append(append([]string{"run", "-n", "3"}, target...), "-n", "7", "--json", "two words", "$HOME")
			out := finish(t, command(t, []string{"TRINE_CACHE=" + cache}, args...)).succeeds(t)
			assert.Contains(t, out, fmt.Sprintf(`3 ranks of %s got ["-n" "7" "--json" "two words" "$HOME"] in %s/`, mpibuild.Name, cache))
			assert.Equal(t, []string{filepath.Join(cache, "programs")}, entries(t, cache))
		})
	}
}

func TestRunRefuses(t *testing.T) {
	trine(t, "run", "-n", "2", "./absent").fails(t, `"./absent" is not a file`)
	trine(t, "run", "-n", "2", "../../go.mod").fails(t, "not executable")
	trine(t, "run", "-n", "2", "../../internal/base/human").fails(t, "package main")

	cache := t.TempDir()
	o := finish(t, command(t, []string{"TRINE_CACHE=" + cache}, "run", "-n", "2", file(t, "bad.go", "package main\nfunc main() { absent() }\n")))
	assert.Equal(t, 1, o.status)
	assert.Equal(t, 1, strings.Count(o.stderr, "undefined: absent"), o.stderr)
	assert.Empty(t, entries(t, cache))
}

func TestRunMoreRanksThanCores(t *testing.T) {
	ranks := goruntime.NumCPU() + 6
	assert.Equal(t, strings.Repeat("x", ranks), trine(t, "run", "-n", fmt.Sprint(ranks), "printf", "x").succeeds(t))
}

func TestRunPassesInputAndStatus(t *testing.T) {
	for _, start := range [][]string{{"run"}, {"run", "-n", "1"}} {
		cmd := command(t, nil, append(start, "sh", "-c", `read line; echo "got $line"; echo trouble >&2; exit 3`)...)
		cmd.Stdin = strings.NewReader("input\n")
		assert.Equal(t, outcome{3, "got input\n", "trouble\n"}, finish(t, cmd))
	}
}

func TestRunExplainsSilentFailures(t *testing.T) {
	// MPICH's launcher can itself fail if ranks end while it is still starting them.
	o := trine(t, "run", "-n", "2", "sh", "-c", "sleep 0.2; exit 5")
	o.fails(t, "sh ended with status 5")
	assert.Equal(t, 5, o.status)

	o = trine(t, "run", "-n", "2", "sh", "-c", "sleep 0.2; kill -9 $$")
	assert.Positive(t, o.status)
	assert.Empty(t, o.stdout)
	assert.Equal(t, 1, strings.Count(o.stderr, "signal 9"), o.stderr)

	trine(t, "run", "sh", "-c", "kill -9 $$").fails(t, "signal 9", "memory")
	finish(t, command(t, []string{"TRINE_MPIRUN=false"}, "run", "-n", "2", "true")).fails(t, "cannot start 2 ranks")
	finish(t, command(t, []string{"TRINE_MPIRUN=./absent"}, "run", "-n", "2", "true")).fails(t, "TRINE_MPIRUN")
}

func TestRunEndsItsRanksOnASignal(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal syscall.Signal
		sign   int // a terminal signals the whole process group
	}{"Ctrl-C": {syscall.SIGINT, -1}, "kill": {syscall.SIGTERM, 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cache := t.TempDir()
			source := file(t, "wait.go", `package main
import ("fmt"; "os"; "time")
func main() { fmt.Println(os.Getpid()); time.Sleep(5 * time.Minute) }`)
			cmd := command(t, []string{"TRINE_CACHE=" + cache}, "run", "-n", "2", source)
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			pipe, err := cmd.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			var pids [2]string
			_, err = fmt.Fscan(bufio.NewReader(pipe), &pids[0], &pids[1])
			require.NoError(t, err)

			require.NoError(t, syscall.Kill(c.sign*cmd.Process.Pid, c.signal))
			require.Error(t, cmd.Wait())
			assert.Equal(t, 128+int(c.signal), cmd.ProcessState.ExitCode())
			assert.Equal(t, []string{filepath.Join(cache, "programs")}, entries(t, cache))
			for _, pid := range pids {
				assert.Eventually(t, func() bool {
					stat, err := os.ReadFile(filepath.Join("/proc", pid, "stat"))
					return err != nil || bytes.Contains(stat, []byte(") Z "))
				}, time.Minute, 10*time.Millisecond, "rank process %s is still running", pid)
			}
		})
	}
}
