package main

import (
	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/internal/native/program"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run -n N PROGRAM [ARG...]",
		Short: "Start a binary, or build and start a Go package, on N ranks",
		Long: `Start a binary, or build and start a Go package or .go files, on N ranks.

The launcher is that of the MPI which this command links, and Go code is built
for the same MPI. It works as root, and with more ranks than cores. Flags after
PROGRAM are its own. Rank 0 gets standard input; the exit status is the job's.`,
		Example: "  trine run -n 4 ./examples/capacitor -side 16\n  trine run -n 2 main.go kernels.go",
		Args:    operands(1, many, "a binary, a Go package or .go files"),

		DisableFlagsInUseLine: true,
	}
	cmd.Flags().SetInterspersed(false)
	start := launchFlags(cmd)
	checkFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job, err := start.job()
		if err != nil {
			return err
		}
		if err := listFiles(cmd, func(f *fileList, args []string) { f.reads("the program", args[0]) }, args, true).checkDistinct(); err != nil {
			return err
		}
		ctx, stop := launch.Interruptible(cmd.Context())
		defer stop()
		p, err := program.Prepare(ctx, args)
		if err != nil {
			return err
		}
		defer p.Remove()
		job.Program, job.Args = p.Path, p.Args
		return job.Run(ctx)
	}
	return cmd
}
