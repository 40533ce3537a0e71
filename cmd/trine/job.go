package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/runtime"
)

// launchedFlag marks the copies of the command that -n starts. A variable would
// reach their own children too.
const launchedFlag = "launched"

// onRanks makes cmd a parallel job, with the flags -n and --json. The body runs
// on every rank, and rank 0's report is printed. Checks that need no ranks
// belong in cmd.PreRunE, which comes before any launch. A *launch.Exit, which
// all ranks must return, gives the exit status.
func onRanks(cmd *cobra.Command, ownFiles fileLister, body func(t *runtime.Team, args []string) (report, error)) *cobra.Command {
	start := launchFlags(cmd)
	jsonFlag(cmd)
	launched := cmd.Flags().Bool(launchedFlag, false, "")
	cmd.Flags().Lookup(launchedFlag).Hidden = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// Before any launch, which hides where standard output goes, and before any job, which writes its profile.
		files := listFiles(cmd, ownFiles, args, true)
		if err := files.checkDistinct(); err != nil {
			return err
		}
		if !*launched {
			if job, err := start.job(); err != nil {
				return err
			} else if job.Ranks > 0 {
				return relaunch(cmd, job)
			}
		}
		var exit *launch.Exit // Main would give any error status 1
		runtime.Main(func(t *runtime.Team) error {
			defer teamfile.KeepInputs()()
			var unwritable error
			if t.Rank() == 0 {
				unwritable = files.checkWritable()
			}
			if err := t.Agree(unwritable); err != nil {
				return err
			}
			var r report
			err := fault.Protect("the program", func() (err error) { // so that runtime.Check is like a return
				r, err = body(t, args)
				return err
			})
			if errors.As(err, &exit) {
				if t.Rank() == 0 {
					fmt.Fprintln(os.Stderr, "trine:", err)
				}
				return nil
			}
			if err == nil && t.Rank() == 0 {
				err = show(cmd, r)
			}
			return withoutGoNames(err)
		})
		if exit != nil {
			return &launch.Exit{Status: exit.Status}
		}
		return nil
	}
	return cmd
}

// operationNames are the library's names for the steps of a subcommand. A file's name, such as graph.TXT, is not one.
var operationNames = regexp.MustCompile(`(^| )(arrayio|extrinsic|fem|global|graph|graph500|lapack|perfmodel|runtime|sparse)\.(([A-Z][a-z][\w.]*)|BFS|CG|GMRES|AMG|SVD): `)

// withoutGoNames removes those names from an error, for a user who has called no Go.
func withoutGoNames(err error) error {
	for err != nil && operationNames.MatchString(err.Error()) {
		err = errors.New(operationNames.ReplaceAllString(err.Error(), "$1"))
	}
	return err
}

// onOneRank is onRanks for work that needs no job. Under a launcher, only rank 0
// does it. The body may stop by collective.Check. A report that comes with an error is printed too.
func onOneRank(cmd *cobra.Command, ownFiles fileLister, body func(args []string) (report, error)) *cobra.Command {
	jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		several := launch.Started().Ranks > 1
		files := listFiles(cmd, ownFiles, args, several)
		if err := files.checkDistinct(); err != nil {
			return err
		}
		work := func() error {
			if err := files.checkWritable(); err != nil {
				return err
			}
			var r report
			var err error
			stopped := collective.Attempt(func() { r, err = body(args) })
			if err = cmp.Or(stopped, err); r != nil {
				err = errors.Join(err, show(cmd, r))
			}
			return err
		}
		if !several {
			return work()
		}
		runtime.Main(func(t *runtime.Team) error {
			if t.Rank() != 0 {
				return nil
			}
			return work()
		})
		return nil
	}
	return cmd
}

// launchOptions are the flags that start ranks.
type launchOptions struct {
	ranks    count
	hostFile fileName
}

func launchFlags(cmd *cobra.Command) *launchOptions {
	l := new(launchOptions)
	cmd.Flags().VarP(&l.ranks, "np", "n", "start `N` ranks (default: run as started, alone or under mpirun)")
	cmd.Flags().Var(&l.hostFile, "hostfile", "start them on the hosts in this `file`, which has the launcher's own format")
	return l
}

// job returns a job without its program. It has no ranks if none are to be started.
func (l *launchOptions) job() (job launch.Job, err error) {
	job = launch.Job{Ranks: int(l.ranks), HostFile: string(l.hostFile)}
	if l.ranks == 0 {
		if l.hostFile != "" {
			err = errors.New("--hostfile needs -n, the number of ranks to start")
		}
		return job, err
	}
	if l.hostFile != "" {
		if text, err := os.ReadFile(job.HostFile); err != nil {
			return job, fmt.Errorf("--hostfile: %w", err)
		} else if len(bytes.TrimSpace(text)) == 0 {
			return job, fmt.Errorf("--hostfile: %s lists no host", l.hostFile)
		}
	}
	return job, outsideLauncher("-n")
}

func relaunch(cmd *cobra.Command, job launch.Job) (err error) {
	if job.Program, err = os.Executable(); err != nil {
		return err
	}
	job.Args = append([]string{"--" + launchedFlag + "=true"}, os.Args[1:]...)
	return job.Run(cmd.Context())
}

func outsideLauncher(what string) error {
	if launch.Started().Ranks > 1 {
		return fmt.Errorf("%s starts ranks, but a launcher has already done so; use one or the other", what)
	}
	return nil
}
