package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/partition"
)

func vectorizeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vectorize FILE.go --func NAME -o OUT.go",
		Short: "Copy a Go function, with its innermost loops in vector assembly",
		Long: `Copy a Go function, with its innermost loops in vector assembly.

OUT.go belongs to the same package. It has NAMEVector, which takes the same
parameters and gives the same results, bit for bit. OUT.s has the assembly, for
amd64 with AVX2; on other processors the loops themselves run.

The report says, by line, which loops are vectorised and what prevents the rest.`,
		Example: `  trine vectorize kernels.go --func Smooth -o smooth_vector.go
  trine vectorize grid.go --func Grid.Norm -o norm_vector.go --reassociate`,
		Args: operands(1, 1, "one Go file"),
	}
	var g generating
	g.addFlags(cmd, "let lanes share")
	return onOneRank(cmd, func(f *fileList, args []string) { g.list(f, args[0]) }, func(args []string) (report, error) {
		collective.Check(g.check(cmd))
		options := []partition.Option{partition.WithAssembly(g.out)}
		if g.reassociate {
			options = append(options, partition.Reassociate)
		}
		result := collective.Must(partition.Vectorize(args[0], g.function, options...))
		return vectorizeReport{result.Report, g.write(result.Code, result.Beside)}, nil
	})
}

type vectorizeReport struct {
	partition.VectorReport
	Files []string `json:"files"`
}

func (r vectorizeReport) String() string {
	return r.VectorReport.String() + "\nwrote " + strings.Join(r.Files, ", ") + "\n"
}
