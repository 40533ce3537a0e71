package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/cmd/trine/internal/doctor"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/runtime"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check MPI, the launcher, the compilers, ScaLAPACK and BLAS",
		Long: `Check MPI, the launcher, the compilers, ScaLAPACK and BLAS by using each, and say
how to fix what is wrong. The exit status is 1 if a check fails. A warning is
about speed or convenience, and leaves it 0.`,
		Example: "  trine doctor\n  trine doctor --json",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return outsideLauncher("doctor") },
	}
	timeout := cmd.Flags().Duration("timeout", doctor.DefaultTimeout, "limit for each check")
	return onOneRank(cmd, nil, func([]string) (report, error) {
		if *timeout <= 0 {
			return nil, usageError(cmd, fmt.Errorf("--timeout is %v; it must be positive", *timeout))
		}
		self := collective.Must(os.Executable())
		ctx, stop := launch.Interruptible(cmd.Context())
		defer stop()
		checks := collective.Must(doctor.Examine(ctx, []string{self, "probe", "--json"}, *timeout))
		var failed []string
		for _, c := range checks {
			if c.Status == doctor.Failed {
				failed = append(failed, c.Name)
			}
		}
		var err error
		if len(failed) > 0 {
			err = fmt.Errorf("failed: %s", strings.Join(failed, ", "))
		}
		return doctorReport{OK: err == nil, Checks: checks}, err
	})
}

// probeCommand is the far end of a check, in a process whose crash the doctor survives.
func probeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "probe NAME", Hidden: true, Args: cobra.ExactArgs(1)}
	return onRanks(cmd, nil, func(t *runtime.Team, args []string) (report, error) { return doctor.Probe(t, args[0]) })
}

type doctorReport struct {
	OK     bool           `json:"ok"`
	Checks []doctor.Check `json:"checks"`
}

func (r doctorReport) String() string {
	var b strings.Builder
	for _, c := range r.Checks {
		b.WriteString(c.String())
	}
	return b.String()
}
