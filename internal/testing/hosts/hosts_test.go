// Package hosts tests the command on three hosts of two ranks each. See make test-hosts.
package hosts

import (
	"bufio"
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
	"github.com/trine-hpc/trine/internal/native/program"
	"github.com/trine-hpc/trine/mpi"
)

type cluster struct {
	*testing.T
	binary string
}

// command runs a subcommand on all hosts, or else alone.
func (c cluster) command(spread bool, subcommand string, args ...string) *exec.Cmd {
	words := strings.Fields(subcommand)
	if spread {
		words = append(words, "-n", "6", "--hostfile", filepath.Join(os.Getenv("TRINE_TEST_HOSTS"), mpibuild.Tag))
	}
	ctx, cancel := context.WithTimeout(c.Context(), 2*time.Minute)
	c.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, c.binary, append(words, args...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

func (c cluster) output(spread bool, subcommand string, args ...string) string {
	var stderr bytes.Buffer
	cmd := c.command(spread, subcommand, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(c, err, "%s%s", stdout, &stderr)
	return string(stdout)
}

// A report has keys of several subcommands.
type report struct {
	Path        string
	Shared      int `json:"shared_bytes"`
	Sent        int `json:"message_bytes"`
	Iterations  int
	Validated   bool
	Predictions []struct{ Extrapolated []string }
}

func (c cluster) report(spread bool, subcommand string, args ...string) (r report) {
	require.NoError(c, json.Unmarshal([]byte(c.output(spread, subcommand, append(args, "--json")...)), &r))
	return r
}

// writesAlike checks a file, whose name is the last argument, against the one that a lone rank writes.
func (c cluster) writesAlike(subcommand string, args ...string) (path string) {
	var contents [2][]byte
	for i, name := 0, args[len(args)-1]; i < 2; i++ {
		path = filepath.Join(c.TempDir(), name)
		c.output(i == 1, subcommand, append(args[:len(args)-1], path)...)
		var err error
		contents[i], err = os.ReadFile(path)
		require.NoError(c, err)
	}
	assert.NotEmpty(c, contents[0])
	assert.True(c, bytes.Equal(contents[0], contents[1]), "%s differs", path)
	return path
}

func (c cluster) file(name string, lines int, line func(i int) string) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintln(&text, line(i))
	}
	path := filepath.Join(c.TempDir(), name)
	require.NoError(c, os.WriteFile(path, []byte(text.String()), 0o600))
	return path
}

func TestThreeHosts(t *testing.T) {
	if os.Getenv("TRINE_TEST_HOSTS") == "" {
		t.Skip("this needs the hosts that make test-hosts sets up")
	}
	p, err := program.Prepare(t.Context(), []string{"../../../cmd/trine"})
	require.NoError(t, err)
	defer p.Remove()
	for _, test := range []struct {
		name string
		run  func(cluster)
	}{
		{"placement", placement}, {"demo", demo}, {"redistribution", redistribution}, {"files", files}, {"CG", cg}, {"BFS", bfs},
		{"calibration", calibration}, {"faults", faults},
		{"last host cut off", func(c cluster) { cut(c, "node3", "ranks 4-5") }},
		{"first host cut off", func(c cluster) { cut(c, "node1", "ranks 0-1") }},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(cluster{t, p.Path}) })
	}
}

func placement(c cluster) {
	c.Setenv("GOGC", "77")
	lines := c.output(true, "run", "sh", "-c", `echo "$OMPI_COMM_WORLD_RANK$PMI_RANK@$(hostname),$GOGC"`)
	assert.ElementsMatch(c, strings.Fields("0@node1,77 1@node1,77 2@node2,77 3@node2,77 4@node3,77 5@node3,77"), strings.Fields(lines))
}

func demo(c cluster) {
	c.Setenv("TRINE_CACHE", c.TempDir()) // so that the hosts have the Fortran to build
	for _, spread := range []bool{true, false} {
		assert.Contains(c, c.output(spread, "run", "../../../examples/capacitor", "-side=12"), "capacitance 0.658137 ")
	}
	if mpibuild.MPICH && regexp.MustCompile(`^MPICH (3|4\.[01])\.`).MatchString(mpi.Version()) { // which would answer 0.952180
		c.Setenv("MPIR_CVAR_REDUCE_DEVICE_COLLECTIVE", "1")
		output, err := c.command(true, "run", "../../../examples/capacitor", "-side=12").CombinedOutput()
		require.Error(c, err)
		assert.Contains(c, string(output), "gives wrong sums between hosts")
	}
}

func redistribution(c cluster) {
	r := c.report(true, "bench redistribute", "--shape=1200x1200", "--from=(BLOCK,*)", "--to=(*,BLOCK)", "--repeats=2")
	const tile = 200 * 200 * 8 // each rank gets one from its neighbour, and four from other hosts
	assert.Equal(c, report{Path: "mixed", Shared: 6 * tile, Sent: 6 * 4 * tile}, r)
	for from, to := range map[string]string{
		"(CYCLIC(3),*)":           "(CYCLIC(5),*)",
		"SERIAL":                  "(CYCLIC(64),CYCLIC(64))",
		"(BLOCK,BLOCK) ROW_MAJOR": "SERIAL",
		"(*,BLOCK)":               "REPLICATED",
	} {
		r := c.report(true, "bench redistribute", "--shape=1201x997", "--from="+from, "--to="+to, "--repeats=2")
		assert.Equal(c, "mixed", r.Path, "%s to %s", from, to) // the benchmark checks every element
	}
}

func files(c cluster) {
	const n = 400
	text := c.file("a.mtx", 1+n*n, func(i int) string {
		if i == 0 {
			return fmt.Sprint("%%MatrixMarket matrix array real general\n", n, n)
		}
		return fmt.Sprint(float64(i) / 7)
	})
	c.writesAlike("convert", c.writesAlike("convert", text, "a.npy"), "b.mtx.gz")
}

func cg(c cluster) {
	alone := c.report(false, "bench cg", "--size=24", "--precond=jacobi", "--repeats=1")
	assert.Positive(c, alone.Iterations)
	assert.Equal(c, alone.Iterations, c.report(true, "bench cg", "--size=24", "--precond=jacobi", "--repeats=1").Iterations)
}

func bfs(c cluster) {
	const n = 20000
	edges := c.file("edges.txt", 3*n, func(i int) string { return fmt.Sprint(i%n, (i*i+1)%n) })
	c.writesAlike("graph bfs", edges, "--undirected", "--out", "depths.txt")
	assert.True(c, c.report(true, "graph500", "--scale=13", "--roots=4").Validated)
}

func calibration(c cluster) {
	profile := filepath.Join(c.TempDir(), "cluster.json")
	c.output(true, "calibrate", "--quick", "--out", profile)
	r := c.report(false, "predict cg", "--profile", profile, "--grid=20", "--ranks=6")
	require.Len(c, r.Predictions, 1)
	assert.NotContains(c, r.Predictions[0].Extrapolated, "network")
}

func faults(c cluster) {
	for routine, phrase := range map[string]string{"stops": "ended the process", "errs": "met an MPI error", "crashes": "crashed"} {
		cmd := c.command(true, "call", "testdata/faults.hpf", routine, "--src", "testdata/faults.f90")
		output, err := cmd.CombinedOutput()
		require.Error(c, err)
		assert.Less(c, cmd.ProcessState.ExitCode(), 128, "the job had to be killed")
		assert.Contains(c, string(output), "trine: rank 3: "+routine+" "+phrase)
		assert.Contains(c, string(output), "last words")
	}
}

func cut(c cluster, host, ranks string) {
	link := func(state string) { require.NoError(c, exec.Command("ip", "link", "set", host, state).Run()) }
	c.Setenv("TRINE_TIMEOUT", "4s")
	var stderr bytes.Buffer
	cmd := c.command(true, "run", "./testdata/endless")
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(c, err)
	require.NoError(c, cmd.Start())
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	assert.Equal(c, "running\n", line)
	link("down")
	defer link("up")

	require.Error(c, cmd.Wait())
	c.Log(&stderr)
	assert.Equal(c, 124, cmd.ProcessState.ExitCode())
	assert.Equal(c, 1, strings.Count(stderr.String(), "outlasted TRINE_TIMEOUT=4s"))
	assert.Contains(c, stderr.String(), ranks+": no answer; stopped, or cut off from the network")
	assert.Eventually(c, func() bool { return exec.Command("pgrep", "-x", "endless").Run() != nil }, time.Minute, time.Second/10,
		"ranks are left running")
}
