package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/partition"
)

type parallelizing struct {
	generating
	report, test string
	scalar       bool
	ranks, size  count
	limit        time.Duration
}

func parallelizeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "parallelize FILE.go --func NAME -o OUT.go [--report F]",
		Short: "Turn a sequential Go function of loops into a parallel one",
		Long: `Turn a sequential Go function of loops over slices into a parallel one.

OUT.go belongs to the same package. It has NAMEParallel, which takes a team and
the same parameters, whole on every rank, and NAMEDistributed, which takes
distributed arrays. Both give the original's results bit for bit. OUT.s has the
assembly of the innermost loops.

The report says, by line, how each array is laid out, what is communicated, and
what keeps a loop serial. Code that cannot be analysed runs once, on rank 0.`,
		Example: `  trine parallelize jacobi.go --func Jacobi -o jacobi_parallel.go
  trine parallelize cg.go --func Solve -o solve.go --reassociate --test solve_test.go`,
		Args: operands(1, 1, "one Go file"),
	}
	p := parallelizing{ranks: 8}
	flags := cmd.Flags()
	p.addFlags(cmd, "let ranks and lanes share")
	flags.StringVar(&p.report, "report", "", "write the report to a `file` instead of printing it; as JSON if that ends in .json")
	flags.StringVar(&p.test, "test", "", "also write a `file` with a test that compares the result with the original")
	flags.BoolVar(&p.scalar, "scalar", false, "write no assembly")
	flags.Var(&p.ranks, "ranks", "the ranks to choose layouts for; the code runs on any number")
	flags.Var(&p.size, "size", "the loop bounds to choose layouts for (default: millions of elements in the largest array)")
	flags.DurationVar(&p.limit, "time-limit", time.Minute, "give up if the analysis takes longer")
	return onOneRank(cmd, p.files, func(args []string) (report, error) {
		collective.Check(p.check(cmd))
		return p.run(cmd.Context(), args[0]), nil
	})
}

func (p *parallelizing) files(f *fileList, args []string) {
	p.list(f, args[0], p.test)
	f.writes("--test", p.test)
	f.writes("--report", p.report)
}

func (p *parallelizing) check(cmd *cobra.Command) error {
	if err := requireFileNames(cmd, "report", "test"); err != nil {
		return err
	}
	switch {
	case p.limit <= 0:
		return usageError(cmd, errors.New("--time-limit must be positive, such as 5m"))
	case p.test != "" && !strings.HasSuffix(p.test, "_test.go"):
		return usageError(cmd, fmt.Errorf("--test is %q; its name must end in _test.go", p.test))
	}
	return p.generating.check(cmd, p.test, p.report)
}

func (p *parallelizing) run(ctx context.Context, source string) report {
	ctx, cancel := context.WithTimeoutCause(ctx, p.limit,
		fmt.Errorf("the analysis took longer than %v; raise --time-limit, or translate a smaller function", p.limit))
	defer cancel()
	options := []partition.Option{partition.Ranks(int(p.ranks)), partition.Size(int(p.size)), partition.Replacing(p.out)}
	if p.reassociate {
		options = append(options, partition.Reassociate)
	}
	if !p.scalar {
		options = append(options, partition.WithAssembly(p.out))
	}
	if p.test != "" {
		options = append(options, partition.WithTest)
	}
	result := collective.Must(partition.Translate(ctx, source, p.function, options...))
	text := []byte(result.Report.String())
	if strings.EqualFold(filepath.Ext(p.report), ".json") {
		text = collective.Must(json.MarshalIndent(result.Report, "", "  "))
	}
	r := parallelizeReport{Report: result.Report, Files: p.write(result.Code, result.Beside), brief: p.report != ""}
	for i, path := range []string{p.test, p.report} {
		if path == "" {
			continue
		}
		collective.Check(atomicfile.Write(path, [][]byte{result.Test, text}[i]))
		r.Files = append(r.Files, path)
	}
	return r
}

type parallelizeReport struct {
	partition.Report
	Files []string `json:"files"`
	brief bool
}

func (r parallelizeReport) String() string {
	text := r.Report.String()
	if r.brief {
		text, _, _ = strings.Cut(text, "\n")
	}
	return text + "\nwrote " + strings.Join(r.Files, ", ") + "\n"
}
