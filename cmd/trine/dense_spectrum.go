package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/runtime"
)

// spectrumArgs are the arguments that eig and svd have in common.
type spectrumArgs struct {
	matrix, out    string
	dense          bool
	illConditioned acceptFlag
}

// A fileFlag names a file that is written, unless it is an input.
type fileFlag struct {
	path        *string
	name, usage string
	input       bool
}

// command gives cmd the common arguments and the other files, and checks them all before
// run. The values are what --out holds.
func (s *spectrumArgs) command(cmd *cobra.Command, values string, files []fileFlag, run func(*runtime.Team) (report, error)) *cobra.Command {
	files = append([]fileFlag{{path: &s.out, name: "out", usage: "write the " + values + " to this `file`"}}, files...)
	var names []string
	for _, f := range files {
		cmd.Flags().StringVar(f.path, f.name, "", f.usage)
		names = append(names, f.name)
	}
	cmd.Flags().BoolVar(&s.dense, "dense", false, fmt.Sprintf("expand a sparse file even to over %s and %d times its size", human.Bytes(denseBytes), denseGrowth))
	s.illConditioned.addFlag(cmd, values)
	own := cmd.PreRunE
	cmd.Args = operands(1, 1, "one matrix file")
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		s.matrix = args[0]
		if err := requireFileNames(cmd, names...); err != nil || own == nil {
			return err
		}
		return own(cmd, args)
	}
	list := func(list *fileList, _ []string) {
		list.reads("the matrix", s.matrix)
		for _, f := range files {
			if f.input {
				list.reads("--"+f.name, *f.path)
			} else {
				list.writesArray("--"+f.name, *f.path)
			}
		}
	}
	return onRanks(cmd, list, func(t *runtime.Team, _ []string) (report, error) { return run(t) })
}

func vectorLines(v *lapack.VectorErrors) string {
	if v == nil {
		return ""
	}
	return fmt.Sprintf("residual       %.3g\northogonality  %.3g (below %.3g passes, for both)\n", v.Residual, v.Orthogonality, v.Tolerance)
}

// valueLines lists values or, if there are many, those at both ends.
func valueLines(values []float64) string {
	const ends = 5
	var text strings.Builder
	for i, v := range values {
		if i < ends || i >= len(values)-ends || len(values) == 2*ends+1 {
			fmt.Fprintf(&text, "  % .12g\n", v)
		} else if i == ends {
			fmt.Fprintf(&text, "   ... %d more\n", len(values)-2*ends)
		}
	}
	return text.String()
}
