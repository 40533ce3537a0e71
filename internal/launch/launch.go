// Package launch starts ranks through the launcher of the linked MPI.
package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	_ "github.com/trine-hpc/trine/mpi" // which finds the version of MPI, and so the options of its launcher
)

// A Job is a program to run on some ranks.
type Job struct {
	Ranks   int
	Program string // a path
	Args    []string
	Env     []string // added to this process's
	// HostFile lists the hosts, in the launcher's own format. Without one, the launcher chooses.
	HostFile string
	// Crowded says that other jobs share the cores, so that ranks must neither be
	// pinned nor spin.
	Crowded bool
}

// forwarded are the variables that ranks on other hosts get. MPICH's launcher passes on all.
var forwarded = regexp.MustCompile(`^((TRINE|OMP|OPENBLAS)_\w+|\w+_NUM_THREADS|GO(GC|MEMLIMIT|MAXPROCS|DEBUG|TRACEBACK)|(LD_LIBRARY_|LIBRARY_|C_INCLUDE_|C)?PATH|` + mpibuild.MappingPolicy + `)$`)

// Command returns the launcher's command, which works as root and on fewer cores
// than ranks. Cancelling ctx, or the death of this process, ends the ranks.
func (j Job) Command(ctx context.Context) (*exec.Cmd, error) {
	if j.Ranks < 1 {
		return nil, fmt.Errorf("the number of ranks must be at least 1, not %d", j.Ranks)
	}
	launcher, err := mpibuild.Launcher()
	if err != nil {
		return nil, err
	}
	if slices.Contains(j.Args, ":") { // both launchers would start a second program there
		return nil, errors.New(`mpirun cannot pass a lone ":" to a program`)
	}
	env := append(os.Environ(), j.Env...)
	args := []string{"-n", strconv.Itoa(j.Ranks)}
	if j.HostFile != "" {
		hosts, err := plainText(ctx, j.HostFile)
		if err != nil {
			return nil, err
		}
		args = append(args, "-hostfile", hosts)
	}
	// A rank that is bound to one core could not use the spare ones.
	spare := goruntime.NumCPU() >= 2*j.Ranks
	if mpibuild.MPICH {
		if !j.Crowded && !spare && j.Ranks <= goruntime.NumCPU() {
			args = append(args, "-bind-to", "core")
		}
	} else {
		args = append(args, "--oversubscribe")
		defaults := []string{"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"}
		if mpibuild.HasORTE() {
			// Trine reports a failure itself, so the launcher's banner would be a second message.
			args = append(args, "--quiet")
			defaults = append(defaults, "OMPI_MCA_odls_base_sigkill_timeout=0",
				"EVENT_NOEPOLL=1") // or its event library now and then warns about a dead rank's socket
		} else {
			// Or it holds back prompts and progress bars until their line ends, and may lose the last.
			args = append(args, "--output", ":raw")
			// The ranks cannot see the flag. Without "slot", it also puts them all on the first host.
			defaults = append(defaults, mpibuild.MappingPolicy+"=slot:oversubscribe")
		}
		if j.Crowded {
			args = append(args, "--bind-to", "none")
			defaults = append(defaults, "OMPI_MCA_mpi_yield_when_idle=1")
		} else if spare && j.Ranks <= 2 { // more ranks are bound to sockets, not cores
			defaults = append(defaults, "OMPI_MCA_hwloc_base_binding_policy=none", "PRTE_MCA_hwloc_default_binding_policy=none")
		}
		env = append(defaults, env...) // the later of two settings wins
		for _, setting := range env {
			if name, _, _ := strings.Cut(setting, "="); forwarded.MatchString(name) {
				args = append(args, "-x", name)
			}
		}
	}
	return child(ctx, launcher, slices.Concat(args, []string{j.Program}, j.Args), env), nil
}

// plainText returns the path of a file, or of a copy without the carriage returns and byte-order mark
// that the launchers would take as part of a host's name. A copy lasts as long as ctx.
func plainText(ctx context.Context, path string) (string, error) {
	text, err := os.ReadFile(path)
	plain := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(string(text))
	if err != nil || plain == string(text) {
		return path, err
	}
	file, err := os.CreateTemp("", "trine-hosts-")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(plain)
	// The launcher reads it through this process, so nothing is left behind however that ends.
	context.AfterFunc(ctx, func() { _ = file.Close() }) // it has no name, and so nothing to lose
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()), errors.Join(err, os.Remove(file.Name()))
}

// child returns a command that ends with ctx, or with this process.
func child(ctx context.Context, program string, args, env []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = env
	// A launcher that is killed outright leaves its ranks running.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	return cmd
}
