// Package doctor checks an installation by using each part of it.
package doctor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch"
)

// DefaultTimeout is the default limit for one check.
const DefaultTimeout = 30 * time.Second

// A Status is the outcome of a check.
type Status string

// The outcomes. A check is skipped if one that it depends on has failed.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// A Check is a finding about one part of the installation.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

func (c Check) String() string {
	text := c.Detail
	if c.Remedy != "" {
		text += "\nTo fix: " + c.Remedy
	}
	return fmt.Sprintf("%-8s %-14s %s\n", c.Status, c.Name, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 24)))
}

// Examine runs all checks. The command, with a check's name appended, must print
// what [Probe] returns as JSON. The only error is the end of ctx.
func Examine(ctx context.Context, command []string, timeout time.Duration) ([]Check, error) {
	var checks []Check
	status := map[string]Status{"": OK}
	for _, p := range probes {
		c := Check{Status: Skipped, Detail: "needs " + p.needs}
		if status[p.needs] == OK {
			var err error
			if c, err = p.start(ctx, command, timeout); err != nil {
				c = Check{Status: Failed, Detail: err.Error()}
			}
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if c.Status == Failed || c.Status == Warning {
			c.Remedy = cmp.Or(c.Remedy, p.remedy)
		}
		c.Name, status[p.name] = p.name, c.Status
		checks = append(checks, c)
	}
	return append(checks, checkGo(ctx, timeout)), nil
}

func (p probe) start(ctx context.Context, command []string, timeout time.Duration) (c Check, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %v", timeout))
	defer cancel()
	args := append(slices.Clone(command[1:]), p.name)
	cmd := exec.CommandContext(ctx, command[0], args...)
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	job := launch.Job{Ranks: p.ranks, Program: command[0], Args: args}
	if p.ranks > 1 {
		if cmd, err = job.Command(ctx); err != nil {
			return c, err
		}
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return c, context.Cause(ctx)
	}
	if err != nil {
		if p.ranks > 1 {
			if err := job.Try(ctx); err != nil {
				return c, err
			}
		}
		if said := firstLines(stderr.String()); said != "" {
			return c, errors.New(strings.TrimPrefix(said, "trine: "))
		}
		return c, err
	}
	// MPI's warnings may surround the answer.
	for line := range bytes.Lines(output) {
		if json.Unmarshal(line, &c) == nil && c.Status != "" {
			return c, nil
		}
	}
	return c, fmt.Errorf("%s gave no answer, only %q", cmd.Path, firstLines(string(output)))
}

func firstLines(text string) string {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.Trim(line, "- ") == "" })
	return strings.Join(lines[:min(len(lines), 6)], "\n")
}

func checkGo(ctx context.Context, timeout time.Duration) Check {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	c := Check{Name: "go", Status: Warning}
	cmd := exec.CommandContext(ctx, "go", "env", "GOVERSION", "CGO_ENABLED")
	cmd.Env = append(os.Environ(), "GOTOOLCHAIN=local") // a check should download nothing
	output, err := cmd.Output()
	switch version, cgo, _ := strings.Cut(strings.TrimSpace(string(output)), "\n"); {
	case err != nil:
		c.Detail, c.Remedy = fmt.Sprintf("trine run can start only binaries: %v", err), "install Go and put it on PATH"
	case cgo != "1":
		c.Detail, c.Remedy = version+" has cgo off, so it cannot link "+mpibuild.Name, "install gcc and set CGO_ENABLED=1"
	default:
		c.Status, c.Detail = OK, version+" with cgo"
	}
	return c
}
