package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// denseRows is the largest square matrix that is made dense without being asked.
// Another shape may have as many elements, which take no more memory or time.
const denseRows = 5000

// solveArgs are the arguments of solve.
type solveArgs struct {
	matrix, rhs, out string
	method           string
	rhsAxes          int
	illConditioned   acceptFlag

	// The flags of the iterative methods are zero unless given.
	precond        precond
	rtol           tolerance
	limit, restart count
}

func solveCommand() *cobra.Command {
	var s solveArgs
	cmd := &cobra.Command{
		Use:   "solve A",
		Short: "Solve Ax=b or least squares, with A and b from files",
		Long: fmt.Sprintf(`Solve Ax=b, in float64 or, by a dense method if either file is complex, complex128.

  lu        dense, for a square matrix
  cholesky  dense, for a symmetric or Hermitian positive definite one
  qr        dense: least squares for a tall matrix, least norm for a wide one
  cg        sparse, for a symmetric positive definite matrix
  gmres     sparse, for a square one
  auto      up to %dx%[1]d, or as many elements in another shape: qr unless A is
            square; then cholesky if that works, else lu. For a larger sparse
            file: cg if that works, else gmres

Files are .npy or Matrix Market (.mtx, .mtx.gz and, for reading, .mtx.bz2). The
solution is checked against the original A. Unless the scaled residual of a dense
method is below %d, or a sparse one converges to --rtol, the command
fails and writes nothing. So it does if a dense solution may have no correct
digit, even after A has been scaled and the solution refined.`, denseRows, lapack.ResidualLimit),
		Example: "  trine solve -n 4 west0479.mtx\n  trine solve -n 4 a.npy --rhs b.npy --method qr --out x.npy --json\n" +
			"  trine solve -n 4 stiffness.mtx.gz --method cg --precond amg --rtol 1e-10",
		Args:    operands(1, 1, "one matrix file"),
		PreRunE: func(cmd *cobra.Command, _ []string) error { return s.checkFlags(cmd) },
	}
	cmd.Flags().StringVar(&s.rhs, "rhs", "", "the `file` of b: a vector, or a column for each right-hand side (default: A times ones)")
	cmd.Flags().StringVar(&s.method, "method", "auto", methodNames)
	cmd.Flags().StringVar(&s.out, "out", "", "write x to this `file`")
	cmd.Flags().Var(&s.precond, "precond", "the preconditioner: "+precondNames()+" (default: ic for cg; for gmres jacobi, or none if the diagonal has a zero)")
	cmd.Flags().Var(&s.rtol, "rtol", fmt.Sprintf("the 2-norm of b-Ax to reach, over that of b, however the rows are scaled (default %g)", defaultTolerance))
	cmd.Flags().Var(&s.limit, "max-iterations", fmt.Sprintf("the most iterations for one right-hand side (default %d)", defaultLimit))
	cmd.Flags().Var(&s.restart, "restart", "iterations between restarts of gmres (default: 30, or as many vectors as fit in 8 MiB)")
	s.illConditioned.addFlag(cmd, "a dense solution")
	files := func(f *fileList, args []string) {
		f.reads("the matrix", args[0])
		f.reads("--rhs", s.rhs)
		f.writesArray("--out", s.out)
	}
	return onRanks(cmd, files, func(t *runtime.Team, args []string) (report, error) {
		s.matrix = args[0]
		a, b := s.inspect(t)
		isComplex := holdsComplex(a) || holdsComplex(b)
		switch {
		case isIterative(s.method) || s.method == "auto" && matrixElements(a) > denseRows*denseRows:
			return solveSparse(cmd.Context(), t, s, a, isComplex)
		case givenFlag(cmd, iterativeFlags...) != "":
			return nil, fmt.Errorf("--%s does not apply: %s has shape %s, for which --method auto is dense; leave it out, or pass --method cg or gmres",
				givenFlag(cmd, iterativeFlags...), s.matrix, human.Shape(a.Shape))
		case isComplex:
			return solveDense[complex128](t, s)
		}
		return solveDense[float64](t, s)
	})
}

const methodNames = "auto, lu, cholesky, qr, cg or gmres"

// iterativeFlags lacks --rtol, to which auto can hold a dense solution too.
var iterativeFlags = []string{"precond", "max-iterations", "restart"}

func isIterative(method string) bool { return method == "cg" || method == "gmres" }

// givenFlag returns the first of some flags that the user has set, or "".
func givenFlag(cmd *cobra.Command, names ...string) string {
	if k := slices.IndexFunc(names, cmd.Flags().Changed); k >= 0 {
		return names[k]
	}
	return ""
}

func (s *solveArgs) checkFlags(cmd *cobra.Command) error {
	var inapplicable string
	switch s.method {
	case "auto", "gmres":
	case "cg":
		inapplicable = givenFlag(cmd, "restart")
	case "lu", "cholesky", "qr":
		inapplicable = givenFlag(cmd, append([]string{"rtol"}, iterativeFlags...)...)
	default:
		return fmt.Errorf("--method %q is not known; use %s", s.method, methodNames)
	}
	switch {
	case inapplicable != "":
		return fmt.Errorf("--%s does not apply to --method %s; leave it out", inapplicable, s.method)
	case s.restart > longestRestart:
		return fmt.Errorf("--restart is %d; it can be at most %d", s.restart, longestRestart)
	}
	return requireFileNames(cmd, "rhs", "out")
}

// inspect refuses what it can from the files' headers alone.
func (s *solveArgs) inspect(t *runtime.Team) (a, b arrayio.Info) {
	a = statMatrix(t, s.matrix)
	n := a.Shape[0]
	requireThat(n == a.Shape[1] || s.method == "auto" || s.method == "qr",
		"%s has shape %s, and --method %s needs a square matrix; use --method qr", s.matrix, human.Shape(a.Shape), s.method)
	b = arrayio.Info{Shape: []int{n}}
	if s.rhs != "" {
		b = runtime.Must(arrayio.Stat(t, s.rhs))
	}
	s.rhsAxes = len(b.Shape)
	requireThat((s.rhsAxes == 1 || s.rhsAxes == 2) && b.Shape[0] == n,
		"%s has shape %s; for a %s matrix, --rhs must be %d or %[4]dxK", s.rhs, human.Shape(b.Shape), human.Shape(a.Shape), n)
	// One column is how Matrix Market writes a vector.
	if slices.Equal(b.Shape, []int{n, 1}) && !isNpy(s.rhs) {
		s.rhsAxes = 1
	}
	return a, b
}

// rightHandSide reads b or, by default, has multiply set it to the matrix times ones. Collective.
func rightHandSide[T scalar](t *runtime.Team, s solveArgs, shape []int, multiply func(b, ones *runtime.Array[T]) error) *runtime.Array[T] {
	if s.rhs != "" {
		return readFinite[T](t, s.rhsAxes, s.rhs)
	}
	ones := runtime.Must(global.Full(t, rowBlocks(1), []int{shape[1]}, T(1)))
	defer ones.Free()
	b := runtime.Must(runtime.NewArray[T](t, rowBlocks(1), shape[0]))
	runtime.Check(multiply(b, ones))
	return b
}

// columnsOf counts a vector as one.
func columnsOf[T scalar](a *runtime.Array[T]) int {
	if a.Layout().Axes() == 1 {
		return 1
	}
	return a.Shape()[1]
}

// A systemReport is what the reports of dense and sparse methods share.
type systemReport struct {
	Method        string  `json:"method"`
	Type          string  `json:"type"`
	Rows          int     `json:"rows"`
	Columns       int     `json:"columns"`
	Sides         int     `json:"right_hand_sides"`
	Ranks         int     `json:"ranks"`
	Residual      float64 `json:"residual"`
	Scaled        float64 `json:"scaled_residual"`
	BackwardError float64 `json:"backward_error"` // componentwise, so no scaling of rows changes it
	Seconds       float64 `json:"seconds"`
	Iterations    int     `json:"iterations"` // of the side that took most, or 0 for a direct method
}

func (r systemReport) heading(kind, method string) string {
	return fmt.Sprintf("%dx%d %s with %s, solved by %s on %s in %v", r.Rows, r.Columns, kind,
		human.Count(r.Sides, "right-hand side", "right-hand sides"), method, human.Count(r.Ranks, "rank", "ranks"), duration(r.Seconds))
}
