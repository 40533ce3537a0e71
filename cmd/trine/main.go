// Trine starts parallel programs, calls Fortran and C, and runs the library's solvers and
// graph algorithms on files. Run "trine help" for its subcommands.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/base/version"
	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/runtime"
)

func main() {
	root := rootCommand()
	root.SetArgs(spreadSources(os.Args[1:]))
	if err := root.Execute(); err != nil {
		fail(err)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Version:       version.Number + ", for " + mpibuild.Name,
		Use:           "trine",
		Short:         "Distributed arrays, Fortran and ScaLAPACK from Go, over MPI",
		Example:       "  trine doctor\n  trine run -n 4 ./examples/capacitor",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(runCommand(), doctorCommand(), probeCommand(), layoutCommand(), planCommand(), solveCommand(), eigCommand(), svdCommand(),
		convertCommand(), femCommand(), calibrateCommand(), predictCommand(), graphCommand(), graph500Command(), bindCommand(), callCommand(),
		parallelizeCommand(), vectorizeCommand(), benchCommand())
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it was just added
	withSubcommands(completion).Example = "  trine completion bash > ~/.local/share/bash-completion/completions/trine"
	for _, shell := range completion.Commands() {
		shell.Example = "  " + shell.CommandPath() + " > trine." + shell.Name()
	}
	root.SetFlagErrorFunc(usageError)
	if launch.Started().Rank != 0 {
		root.SetOut(io.Discard) // one copy of the help is enough
	}
	return root
}

// withSubcommands makes cmd a heading for others.
func withSubcommands(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	// Without these, cobra answers an unknown subcommand with help and success.
	cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(subcommands...)
	return cmd
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
}

// fail reports an error that arose outside a job, once, and exits.
func fail(err error) {
	status := 1
	if exit := (*launch.Exit)(nil); errors.As(err, &exit) {
		if status = exit.Status; exit.Message == "" {
			os.Exit(status)
		}
	} else if launch.Started().Ranks > 1 {
		// A rank that left in silence would have the launcher end the one that speaks.
		profile.On = false // nothing has run, and its file has not been compared with the inputs
		runtime.Main(func(*runtime.Team) error { return err })
	}
	fmt.Fprintln(os.Stderr, "trine:", err)
	os.Exit(status)
}
