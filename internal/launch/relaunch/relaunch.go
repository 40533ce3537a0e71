// Package relaunch runs the current test again, on real ranks.
package relaunch

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/trine-hpc/trine/internal/launch"
)

const (
	testVariable = "TRINE_TEST_NAME"
	dirVariable  = "TRINE_TEST_DIR"
)

// OnRank reports whether this process is a rank started by [Run].
func OnRank() bool { return os.Getenv(testVariable) != "" }

// Chosen reports whether t is the test that this rank was started for.
func Chosen(t *testing.T) bool { return os.Getenv(testVariable) == t.Name() }

// Dir returns a directory that all ranks of the launch share.
func Dir() string { return os.Getenv(dirVariable) }

// An Outcome is how a launch ended.
type Outcome struct {
	Status         int
	Stdout, Stderr string
	Ended          time.Time
	Dir            string
}

// Run starts the test binary on that many ranks, running only t, and waits.
func Run(t *testing.T, ranks int, env ...string) Outcome {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	// End the ranks, and show their output, before go test kills this process.
	deadline, limited := t.Deadline()
	if !limited {
		deadline = time.Now().Add(24 * time.Hour)
	}
	ctx, cancel := context.WithDeadline(t.Context(), deadline.Add(-min(10*time.Second, time.Until(deadline)/5)))
	defer cancel()
	dir := t.TempDir()
	cmd, err := launch.Job{Ranks: ranks, Program: self, Args: arguments(t), Crowded: true, Env: append(env,
		testVariable+"="+t.Name(), dirVariable+"="+dir, "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"),
		// Launchers that start together can trip over each other's session directory.
		"OMPI_MCA_orte_tmpdir_base="+shortTempDir(t),
	)}.Command(ctx)
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	filter := &launch.BannerFilter{Out: &stderr}
	cmd.Stdout, cmd.Stderr = &stdout, filter
	err = cmd.Run()
	filter.Flush()
	if ctx.Err() != nil {
		t.Fatalf("the ranks were still running at the test's deadline:\n%s%s", &stdout, &stderr)
	}
	if exit := (*exec.ExitError)(nil); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return Outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String(), time.Now(), dir}
}

// shortTempDir leaves room for a socket's name, which t.TempDir may not.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "trine")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) }) // the system clears what is left
	return dir
}

func arguments(t *testing.T) []string {
	levels := strings.Split(t.Name(), "/")
	for i, name := range levels {
		levels[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	// Verbose output is written at once, so it survives an abort.
	args := []string{"-test.run=" + strings.Join(levels, "/"), "-test.v=true"}
	flag.Visit(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") || f.Name == "test.short" || f.Name == "test.gocoverdir" {
			args = append(args, "-"+f.Name+"="+f.Value.String())
		}
	})
	return args
}

// Job runs main on that many ranks, as the whole of a program, and passes how it
// ended to check. It is for failures that end a job.
func Job(t *testing.T, ranks int, main func(), check func(Outcome), env ...string) {
	t.Helper()
	switch {
	case Chosen(t):
		main()
	case !OnRank():
		check(Run(t, ranks, env...))
	}
}
