package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/perfmodel"
)

func predictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "predict",
		Short:   "Predict a solve's time and memory, and how many ranks are worth asking for",
		Example: "  trine predict cg --profile cluster.json --grid 500",
	}
	return withSubcommands(cmd, predictCGCommand())
}

// predictFlags are those of trine predict cg.
type predictFlags struct {
	profile                   *profileName
	grid, iterations, perHost count
	matrix, mesh              string
	elasticity                bool
	ranks                     rankCounts
	tolerance, efficiency     float64
}

func predictCGCommand() *cobra.Command {
	var q predictFlags
	cmd := &cobra.Command{
		Use:   "cg --profile F.json --grid N|--matrix F|--mesh F",
		Short: "Predict conjugate gradients with Jacobi's preconditioner",
		Long: `Predict conjugate gradients with Jacobi's preconditioner, from a profile that
trine calibrate made. No job is started.

The time covers the preconditioner and the iterations, with a 90% interval. Whatever
goes beyond the profile's measurements is marked as extrapolated.`,
		Example: "  trine predict cg --profile cluster.json --grid 500\n" +
			"  trine predict cg --profile cluster.json --matrix k.mtx.gz --ranks 1,2,4,24-32\n" +
			"  trine predict cg --profile cluster.json --mesh part.msh --elasticity --iterations 2000",
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return requireFileNames(cmd, "matrix", "mesh") },
	}
	flags := cmd.Flags()
	q.profile = profileFlag(cmd, "predict from")
	flags.Var(&q.grid, "grid", "the work of trine bench cg --size `N`")
	flags.StringVar(&q.matrix, "matrix", "", "the work of trine solve on this Matrix Market `file`")
	flags.StringVar(&q.mesh, "mesh", "", "the work of trine fem poisson on this Gmsh `file`, square:N or cube:N")
	flags.BoolVar(&q.elasticity, "elasticity", false, "with --mesh, that of trine fem elasticity instead")
	flags.Var(&q.ranks, "ranks", "counts of ranks, such as 1,2,4 or 48-64 (default: powers of two up to 65536)")
	perHostFlag(cmd, &q.perHost)
	flags.Var(&q.iterations, "iterations", "the number of iterations (default: counted or estimated)")
	flags.Float64Var(&q.tolerance, "rtol", 1e-8, "the relative residual to reach")
	flags.Float64Var(&q.efficiency, "efficiency", 0.7, "find the most ranks that keep this parallel efficiency")
	files := func(f *fileList, _ []string) {
		f.reads("--matrix", q.matrix)
		f.reads("--mesh", q.mesh)
	}
	return onOneRank(cmd, files, func([]string) (report, error) { return q.run(cmd.Context()), nil })
}

func (q *predictFlags) run(ctx context.Context) report {
	profile := collective.Must(q.profile.load())
	collective.Require(profile != nil, "a prediction needs --profile; make one with trine calibrate --out F.json")
	f, err := profile.PredictCG(ctx, collective.Must(q.problem()), q.ranks, perfmodel.Tolerance(q.tolerance), perfmodel.Efficiency(q.efficiency),
		q.iterations.option(perfmodel.Iterations), q.perHost.option(perfmodel.RanksPerHost))
	collective.Check(cmp.Or(errors.Unwrap(err), err)) // without the name of the Go function
	return forecastReport(f)
}

func (q *predictFlags) problem() (*perfmodel.Problem, error) {
	problems := 0
	for _, given := range []bool{q.grid > 0, q.matrix != "", q.mesh != ""} {
		if given {
			problems++
		}
	}
	switch {
	case problems != 1:
		return nil, errors.New("give one problem: --grid, --matrix or --mesh")
	case q.elasticity && q.mesh == "":
		return nil, errors.New("--elasticity needs --mesh")
	case q.grid > 0:
		return perfmodel.Grid(int(q.grid))
	case q.matrix != "":
		return perfmodel.ReadMatrix(q.matrix)
	case q.elasticity:
		return perfmodel.Elasticity(q.mesh)
	}
	return perfmodel.Poisson(q.mesh)
}

type forecastReport perfmodel.Forecast

func (r forecastReport) String() string {
	var b strings.Builder
	iterations := human.Count(r.Iterations, "iteration", "iterations")
	if r.LowIterations < r.HighIterations {
		iterations = fmt.Sprintf("about %s (%d to %d)", iterations, r.LowIterations, r.HighIterations)
	}
	fmt.Fprintf(&b, "Jacobi PCG on %s: %s, %s, %s\n\n", r.Problem, human.Count(r.Rows, "row", "rows"), human.Count(r.Entries, "entry", "entries"), iterations)
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	lines, extrapolated := "ranks\ttime\t90% interval\tefficiency\tmemory a rank\tassembling\textrapolated\n", []string{}
	for _, p := range r.Predictions {
		lines += fmt.Sprintf("%d\t%s\t%s\t%.0f%%\t%s\t%s\t%s\n", p.Ranks, human.Seconds(p.Seconds), interval(p.Time),
			100*p.Efficiency, human.Bytes(p.Bytes), human.Bytes(p.PeakBytes), cmp.Or(strings.Join(p.Extrapolated, ", "), "no"))
		extrapolated = append(extrapolated, p.Extrapolated...)
	}
	_, _ = table.Write([]byte(lines)) // a builder cannot fail
	_ = table.Flush()
	fmt.Fprintf(&b, "\nfastest     %s\n", human.Count(r.Fastest, "rank", "ranks"))
	if r.Efficient == 0 {
		fmt.Fprintf(&b, "efficient   none of these reaches %.3g%%\n", 100*r.Target)
	} else {
		fmt.Fprintf(&b, "efficient   %s, the most that reach %.3g%%\n", human.Count(r.Efficient, "rank", "ranks"), 100*r.Target)
	}
	return b.String() + explainExtrapolations(slices.Compact(slices.Sorted(slices.Values(extrapolated))))
}

func interval(t perfmodel.Time) string { return human.Seconds(t.Low) + " to " + human.Seconds(t.High) }

func explainExtrapolations(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "\nExtrapolated:\n" + human.Join(names, func(name string) string { return fmt.Sprintf("  %-12s %s\n", name, machine.Meaning(name)) }, "")
}

// A profileName is the flag --profile. It sets TRINE_MACHINE, from which the library reads the name.
type profileName struct{ given bool }

func profileFlag(cmd *cobra.Command, use string) *profileName {
	p := new(profileName)
	cmd.Flags().Var(p, "profile", use+" this file from trine calibrate (default: $"+machine.Variable+")")
	return p
}

func (p *profileName) String() string { return "" }
func (p *profileName) Type() string   { return "file" }

func (p *profileName) Set(path string) error {
	p.given = true
	if path == "" {
		return errors.New("it is empty; name a file, or leave the flag out")
	}
	return os.Setenv(machine.Variable, path)
}

// load returns nil if no profile is named.
func (p *profileName) load() (*perfmodel.Profile, error) {
	path := os.Getenv(machine.Variable)
	if path == "" {
		return nil, nil
	}
	profile, err := perfmodel.ReadProfile(path)
	if err != nil && !p.given {
		err = fmt.Errorf("%s: %w", machine.Variable, err)
	}
	return profile, err
}

func perHostFlag(cmd *cobra.Command, n *count) {
	cmd.Flags().Var(n, "ranks-per-host", "how many ranks share a host (default: as in the calibration)")
}

// option passes the count on, if it is set.
func (c count) option(set func(int) perfmodel.Option) perfmodel.Option {
	if c == 0 {
		return perfmodel.Option{}
	}
	return set(int(c))
}

// rankCounts is a flag that holds counts and ranges of them.
type rankCounts []int

func (r *rankCounts) String() string { return "" }
func (r *rankCounts) Type() string   { return "list" }

func (r *rankCounts) Set(text string) error {
	const most = 1 << 16
	for field := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(field, "-")
		if !isRange {
			to = from
		}
		var lo, hi count
		if lo.Set(strings.TrimSpace(from)) != nil || hi.Set(strings.TrimSpace(to)) != nil || lo > hi || hi > most || len(*r) > most {
			return fmt.Errorf("write counts from 1 to %d, such as 1,2,4 or 48-64", most)
		}
		for ; lo <= hi; lo++ {
			*r = append(*r, int(lo))
		}
	}
	return nil
}
