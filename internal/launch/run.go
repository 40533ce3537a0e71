package launch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

// An Exit is the failure of a program whose exit status this process passes on.
type Exit struct {
	Status  int
	Message string // empty if the user has been told already
}

func (e *Exit) Error() string {
	if e.Message == "" {
		return fmt.Sprintf("exit status %d", e.Status)
	}
	return e.Message
}

// Interruptible returns a context that a request to end this process cancels,
// with an [*Exit] as its cause, so that the process can clean up first.
func Interruptible(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		select {
		case s := <-signals:
			cancel(&Exit{Status: 128 + int(s.(syscall.Signal))})
		case <-ctx.Done():
		}
	}()
	return ctx, func() { signal.Stop(signals); cancel(nil) }
}

// Run runs the job on this process's standard streams, or with no launcher if
// Ranks is 0. A job that fails or is interrupted gives an [*Exit].
func (j Job) Run(ctx context.Context) error {
	ctx, stop := Interruptible(ctx)
	defer stop()
	if j.Ranks == 0 {
		return j.runAlone(ctx)
	}
	if OnTerminal() {
		j.Env = append(slices.Clip(j.Env), terminalVariable+"=1")
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	cmd, err := j.Command(ctx)
	if err != nil {
		return err
	}
	var stderr stderrMonitor
	// Open MPI's launcher waits for a host that is cut off until TCP gives up, many minutes later.
	var abandoned atomic.Bool
	if limit, _ := time.ParseDuration(os.Getenv("TRINE_TIMEOUT")); limit > 0 { // the ranks report a bad one
		start := time.Now()
		stderr.onTimeout = func() {
			if time.Since(start) >= limit { // or the program is only quoting a log
				time.AfterFunc(10*time.Second, func() {
					abandoned.Store(true)
					_ = cmd.Process.Kill() // it may be gone
				})
			}
		}
	}
	finish, err := relayOutput(cmd, &stderr, end)
	if err != nil {
		return err
	}
	status, err := runAndWait(cmd, "the launcher")
	outputErr := finish(ctx)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case abandoned.Load():
		return &Exit{heartbeat.TimeoutStatus, "the launcher could not end the job on all hosts, and was killed; ranks that are cut off end by themselves"}
	case cmd.ProcessState == nil:
		return fmt.Errorf("%w; name %s's launcher in TRINE_MPIRUN", err, mpibuild.Name)
	case status == 0:
		return cmp.Or(err, outputErr)
	}
	return j.explain(ctx, status, &stderr)
}

// relayOutput passes on the ranks' two streams, and ends the job if the reader of standard output
// has gone. Finish is for after the launcher's end, and fails if any of that output was lost.
func relayOutput(cmd *exec.Cmd, stderr *stderrMonitor, end context.CancelCauseFunc) (finish func(context.Context) error, err error) {
	lost := func(err error) error {
		return fmt.Errorf("cannot write standard output: %w", cmp.Or(errors.Unwrap(err), err))
	}
	filter := &BannerFilter{Out: stderr}
	messages, err := startRelay(filter, func(error) {}) // there is nowhere to report a failure
	if err != nil {
		return nil, err
	}
	results, err := startRelay(os.Stdout, func(err error) {
		if errors.Is(err, syscall.EPIPE) {
			end(&Exit{128 + int(syscall.SIGPIPE), lost(err).Error()})
		}
	})
	if err != nil {
		return nil, errors.Join(err, messages.finish(context.Background()))
	}
	cmd.Stdout, cmd.Stderr = results.pipe, messages.pipe
	// Each launcher has an option that keeps its own words apart from the ranks'. The extra file is descriptor 3.
	var deadRanks bytes.Buffer
	if mpibuild.MPICH { // it reports dead ranks on standard output
		cmd.Stdout, cmd.ExtraFiles = &deadRanks, []*os.File{results.pipe}
		cmd.Args = slices.Insert(cmd.Args, 1, "-outfile-pattern", "/dev/fd/3")
	} else if mpibuild.HasORTE() { // its log lines survive --quiet, but explain nothing
		cmd.ExtraFiles = []*os.File{os.Stderr}
		cmd.Env = append(cmd.Env, "OPAL_OUTPUT_STDERR_FD=3")
		cmd.Args = slices.Insert(cmd.Args, 1, "-x", "OPAL_OUTPUT_STDERR_FD=2")
	}
	// Or a broken pipe would kill this process before it has cleaned up.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	return func(ctx context.Context) error {
		defer signal.Stop(brokenPipes)
		err := results.finish(ctx)
		if messages.finish(ctx) == nil { // or it may still be writing; there is nowhere to report that
			filter.Flush()
		}
		if cmd.ProcessState.ExitCode() != 0 || ctx.Err() != nil {
			stderr.eraseBar()
		}
		_, _ = deadRanks.WriteTo(stderr) // likewise
		if err != nil {
			return lost(err)
		}
		return nil
	}, nil
}

func (j Job) runAlone(ctx context.Context) error {
	cmd := child(ctx, j.Program, j.Args, append(os.Environ(), j.Env...))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	status, err := runAndWait(cmd, filepath.Base(j.Program))
	if status != 0 {
		err = &Exit{Status: status}
	}
	return cmp.Or(context.Cause(ctx), err)
}

// runAndWait returns the exit status, or an error if the command did not start or was killed.
func runAndWait(cmd *exec.Cmd, name string) (status int, err error) {
	cmd.Stdin = os.Stdin
	// Ctrl-C reaches the child too, and a second signal would make mpirun leave
	// without ending its ranks. So the child gets a moment to end by itself.
	cmd.Cancel = func() error {
		time.AfterFunc(time.Second, func() { _ = cmd.Process.Signal(syscall.SIGTERM) }) // it may be gone
		return nil
	}
	warnings := make(chan os.Signal, 1)
	signal.Notify(warnings, Warnings...)
	defer func() { signal.Stop(warnings); close(warnings) }()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for range warnings {
			_ = cmd.Process.Signal(syscall.SIGUSR1) // which both launchers pass on; it may be gone
		}
	}()
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	if end := cmd.ProcessState.Sys().(syscall.WaitStatus); end.Signaled() {
		return 0, killed(name, end.Signal())
	}
	return cmd.ProcessState.ExitCode(), nil
}

// explain describes the failures about which a quiet launcher says nothing.
func (j Job) explain(ctx context.Context, status int, stderr *stderrMonitor) *Exit {
	name := filepath.Base(j.Program)
	if s := syscall.Signal(status - 128); s > 0 && s <= syscall.SIGSYS {
		return killed("a rank of "+name, s)
	}
	if stderr.explained() {
		return &Exit{Status: status}
	}
	if err := j.Try(ctx); err != nil {
		if j.HostFile != "" {
			return &Exit{status, fmt.Sprintf("%v; check %s, and that ssh reaches its hosts without a password", err, j.HostFile)}
		}
		return &Exit{status, err.Error() + "; trine doctor checks the installation"}
	}
	return &Exit{status, fmt.Sprintf("%s ended with status %d", name, status)}
}

func killed(who string, s syscall.Signal) *Exit {
	message := fmt.Sprintf("%s was ended by signal %d (%v)", who, int(s), s)
	if s == syscall.SIGKILL {
		message += "; if nobody sent it, the host may have run out of memory"
	}
	return &Exit{128 + int(s), message}
}

// Try starts as many ranks of a program that does nothing. If the launcher
// cannot, the error has its own words.
func (j Job) Try(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	j.Program, j.Args = "true", nil
	cmd, err := j.Command(ctx)
	if err != nil {
		return err
	}
	cmd.Args = slices.DeleteFunc(cmd.Args, func(arg string) bool { return arg == "--quiet" })
	// MPICH's launcher dies if it passes the end of its input to ranks that have just gone.
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	output, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	// Drop the rules that frame Open MPI's messages.
	words := slices.DeleteFunc(strings.Fields(string(output)), func(word string) bool { return strings.HasPrefix(word, "-----") })
	if len(words) > 0 {
		err = errors.New(strings.Join(words, " "))
	}
	return fmt.Errorf("%s cannot start %s: %w", cmd.Path, human.Count(j.Ranks, "rank", "ranks"), err)
}
