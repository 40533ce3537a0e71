package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/fft"
	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/graph/graph500"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bench",
		Short:   "Time one of Trine's operations",
		Example: "  trine bench redistribute -n 2 --shape 4096x4096 --from '(BLOCK,*)' --to '(*,BLOCK)'",
	}
	return withSubcommands(cmd, benchRedistributeCommand(), benchTransposeCommand(), benchJacobiCommand(), benchCallCommand(), benchCGCommand(), benchPageRankCommand(), benchFFTCommand(),
		benchDenseCommand("gesv", "an LU solve", timing.Gesv),
		benchDenseCommand("potrf", "a Cholesky factorisation", timing.Potrf),
		benchDenseCommand("gemm", "a product", timing.Gemm))
}

// benchmark is onRanks for a command that takes only flags, and throws its errors.
func benchmark(cmd *cobra.Command, measure func(*runtime.Team) report) *cobra.Command {
	cmd.Args = cobra.NoArgs
	return onRanks(cmd, nil, func(t *runtime.Team, _ []string) (report, error) { return measure(t), nil })
}

// times reports a benchmark's repeats.
type times struct {
	Work    string  `json:"work"`
	Ranks   int     `json:"ranks"`
	Repeats int     `json:"repeats"`
	Seconds float64 `json:"seconds"`
	Min     float64 `json:"min_seconds"`
	Max     float64 `json:"max_seconds"`
}

func timesOf(t *runtime.Team, work string, seconds []float64) times {
	return times{work, t.Size(), len(seconds), timing.Median(seconds), slices.Min(seconds), slices.Max(seconds)}
}

func (r times) String() string {
	return fmt.Sprintf("%s on %s\nmedian  %v of %s (%v to %v)\n", r.Work, human.Count(r.Ranks, "rank", "ranks"),
		duration(r.Seconds), human.Count(r.Repeats, "repeat", "repeats"), duration(r.Min), duration(r.Max))
}

func benchCallCommand() *cobra.Command {
	calls, repeats := count(10_000), count(9)
	cmd := &cobra.Command{
		Use:     "call",
		Short:   "Time an empty LOCAL call to Fortran, with one array in place",
		Example: "  trine bench call -n 2",
	}
	cmd.Flags().Var(&calls, "calls", "calls in each repeat")
	cmd.Flags().Var(&repeats, "repeats", "timed repeats after the first")
	return benchmark(cmd, func(t *runtime.Team) report {
		seconds, allocations := timing.Call(t, int(calls), int(repeats))
		return callTimes{timesOf(t, "an empty call", seconds), allocations}
	})
}

type callTimes struct {
	times
	Allocations int `json:"allocations"`
}

func (r callTimes) String() string {
	return fmt.Sprintf("%vallocations in a call: %d\n", r.times, r.Allocations)
}

func benchJacobiCommand() *cobra.Command {
	var size count
	sweeps, repeats := count(10), count(9)
	kernels := map[string]timing.Sweep{"go": timing.GoSweep, "fortran": timing.FortranSweep}
	cmd := &cobra.Command{
		Use:   "jacobi --size N",
		Short: "Time a five-point Jacobi sweep, with its exchange of shadows",
		Long: `Time a five-point Jacobi sweep over an NxN float64 grid in column blocks, with
its exchange of shadows, and verify the result.

The go kernel is a global.ForAll, and the fortran kernel a LOCAL procedure.`,
		Example: "  trine bench jacobi -n 2 --size 4096 --kernel go",
	}
	cmd.Flags().Var(&size, "size", "rows and columns of the grid")
	kernel := cmd.Flags().String("kernel", "go", "go or fortran")
	cmd.Flags().Var(&sweeps, "sweeps", "sweeps in each repeat")
	cmd.Flags().Var(&repeats, "repeats", "timed repeats after the first")
	requireFlags(cmd, "size")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if kernels[*kernel] == nil {
			return usageError(cmd, fmt.Errorf("--kernel is %q; it must be go or fortran", *kernel))
		}
		return nil
	}
	return benchmark(cmd, func(t *runtime.Team) report {
		seconds := timing.Jacobi(t, int(size), int(sweeps), int(repeats), kernels[*kernel])
		return timesOf(t, fmt.Sprintf("a sweep of %dx%[1]d in %s", size, *kernel), seconds)
	})
}

func benchDenseCommand(name, work string, measure timing.Dense) *cobra.Command {
	var (
		size, block count
		grid        extents
		repeats     = count(5)
	)
	cmd := &cobra.Command{
		Use:   name + " --size N",
		Short: "Time " + work + " by ScaLAPACK",
		Long: "Time " + work + ` of NxN float64 matrices, and verify the result.

Operands are in row blocks, so the time includes all moves and checks.`,
		Example: "  trine bench " + name + " -n 2 --size 4000",
	}
	cmd.Flags().Var(&size, "size", "the order of the matrices")
	cmd.Flags().Var(&block, "block", "the block size, in place of Trine's choice")
	cmd.Flags().Var(&grid, "grid", "the process grid, such as 2x3, in place of Trine's choice")
	cmd.Flags().Var(&repeats, "repeats", "timed repeats after the first")
	requireFlags(cmd, "size")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if grid != nil && len(grid) != 2 {
			return usageError(cmd, errors.New("--grid must have rows and columns, such as 2x3"))
		}
		return nil
	}
	return benchmark(cmd, func(t *runtime.Team) report {
		var options []lapack.Option
		if block > 0 {
			options = append(options, lapack.BlockSize(int(block)))
		}
		if grid != nil {
			options = append(options, lapack.Onto(grid[0], grid[1]))
		}
		seconds := measure(t, int(size), int(repeats), options...)
		return timesOf(t, fmt.Sprintf("%s of order %d", work, size), seconds)
	})
}

func benchFFTCommand() *cobra.Command {
	var (
		size    count
		shape   extents
		repeats = count(9)
	)
	cmd := &cobra.Command{
		Use:   "fft --size N",
		Short: "Time a real Fourier transform and its inverse",
		Long: `Time the transform of an NxNxN float64 array in slabs to its cheapest spectrum,
and back, and verify the result.`,
		Example: "  trine bench fft -n 2 --size 256",
	}
	cmd.Flags().Var(&size, "size", "points along each edge of the cube")
	cmd.Flags().Var(&shape, "shape", "any other shape, such as 1000x1000")
	measure := cmd.Flags().Bool("measure", false, "have FFTW time its plans")
	cmd.Flags().Var(&repeats, "repeats", "timed repeats after the first")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if (size > 0) == (len(shape) > 0) {
			return usageError(cmd, errors.New("give either --size or --shape"))
		}
		return nil
	}
	return benchmark(cmd, func(t *runtime.Team) report {
		if size > 0 {
			shape = slices.Repeat(extents{int(size)}, 3)
		}
		var plans fft.Option
		if *measure {
			plans = fft.Measure
		}
		return timesOf(t, "a real transform of "+human.Shape(shape)+" and its inverse", timing.FFT(t, shape, int(repeats), plans))
	})
}

func benchCGCommand() *cobra.Command {
	var size count
	repeats, kind := count(3), precond("jacobi")
	cmd := &cobra.Command{
		Use:   "cg --size N",
		Short: "Time conjugate gradients on the Laplacian of a cube",
		Long: `Time conjugate gradients on the seven-point Laplacian of an NxNxN grid, held as
a general sparse matrix in row blocks. The time covers making the preconditioner
and solving, from zero, to a true residual of 1e-8.`,
		Example: "  trine bench cg -n 2 --size 100 --precond ic",
	}
	cmd.Flags().Var(&size, "size", "points along each edge of the grid")
	cmd.Flags().Var(&kind, "precond", "the preconditioner: "+precondNames())
	cmd.Flags().Var(&repeats, "repeats", "timed solves after the first")
	requireFlags(cmd, "size")
	return benchmark(cmd, func(t *runtime.Team) report {
		n := int(size)
		a := runtime.Must(timing.Laplacian(t, [3]int{n, n, n}))
		seconds, result := timing.CG(cmd.Context(), a, int(repeats), preconditioners[string(kind)])
		return cgTimes{timesOf(t, fmt.Sprintf("CG on %dx%[1]dx%[1]d with %s", n, kind), seconds), result.Iterations, result.Residual}
	})
}

type cgTimes struct {
	times
	Iterations int     `json:"iterations"`
	Residual   float64 `json:"residual"`
}

func (r cgTimes) String() string {
	return fmt.Sprintf("%viterations: %d, to a residual of %.3g\n", r.times, r.Iterations, r.Residual)
}

func benchPageRankCommand() *cobra.Command {
	const iterations = 10
	var scale count
	repeats := count(3)
	cmd := &cobra.Command{
		Use:   "pagerank --scale S",
		Short: "Time PageRank on the Graph500 graph",
		Long: `Time a float64 PageRank iteration on the Kronecker graph of trine graph500. The
time is a tenth of a whole call with ten iterations.`,
		Example: "  trine bench pagerank -n 2 --scale 20 --hubs off",
	}
	cmd.Flags().Var(&scale, "scale", "the logarithm of the number of vertices")
	cmd.Flags().Var(&repeats, "repeats", "timed calls")
	tuning := techniqueFlags(cmd.Flags())
	requireFlags(cmd, "scale")
	return benchmark(cmd, func(t *runtime.Team) report {
		g := runtime.Must(graph500.Kronecker(t, int(scale), tuning))
		seconds := make([]float64, repeats)
		for k := range seconds {
			var ranks *runtime.Array[float64]
			seconds[k] = runtime.Must(timing.Slowest(t, func() (err error) {
				ranks, _, err = graph.PageRank(cmd.Context(), g, 0.85, iterations)
				return err
			})) / iterations
			if sum := runtime.Must(global.Sum(ranks)); !(math.Abs(sum-1) < 1e-9) {
				runtime.Check(fmt.Errorf("the ranks add up to %v instead of 1", sum))
			}
			ranks.Free()
		}
		return timesOf(t, fmt.Sprintf("a PageRank iteration at scale %d", scale), seconds)
	})
}
