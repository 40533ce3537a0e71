package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/cmd/trine/internal/residual"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// denseRows is the largest square matrix that is made dense without being asked.
// Another shape may have as many elements, which take no more memory or time.
const denseRows = 5000

type system struct {
	matrix, rhs, out string
	method           string
	rhsAxes          int
	illConditioned   acceptance
	iteration
}

// iteration holds the flags of the iterative methods, which are zero unless given.
type iteration struct {
	precond        precond
	rtol           tolerance
	limit, restart count
}

func solveCommand() *cobra.Command {
	var s system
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
digit, even after A has been scaled and the solution refined.`, denseRows, residual.Limit),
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
		a, b, err := s.inspect(t)
		isComplex := holdsComplex(a) || holdsComplex(b)
		switch {
		case err != nil:
			return nil, err
		case isIterative(s.method) || s.method == "auto" && matrixElements(a) > denseRows*denseRows:
			return solveSparse(cmd.Context(), t, s, a, isComplex)
		case givenFlag(cmd, iterativeFlags...) != "":
			return nil, fmt.Errorf("--%s does not apply: %s has shape %s, for which --method auto is dense; leave it out, or pass --method cg or gmres",
				givenFlag(cmd, iterativeFlags...), s.matrix, human.Shape(a.Shape))
		case isComplex:
			return solve[complex128](t, s)
		}
		return solve[float64](t, s)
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

func (s *system) checkFlags(cmd *cobra.Command) error {
	var needless string
	switch s.method {
	case "auto", "gmres":
	case "cg":
		needless = givenFlag(cmd, "restart")
	case "lu", "cholesky", "qr":
		needless = givenFlag(cmd, append([]string{"rtol"}, iterativeFlags...)...)
	default:
		return fmt.Errorf("--method %q is not known; use %s", s.method, methodNames)
	}
	switch {
	case needless != "":
		return fmt.Errorf("--%s does not apply to --method %s; leave it out", needless, s.method)
	case s.restart > longestRestart:
		return fmt.Errorf("--restart is %d; it can be at most %d", s.restart, longestRestart)
	}
	return requireFileNames(cmd, "rhs", "out")
}

// inspect refuses what it can from the files' headers alone.
func (s *system) inspect(t *runtime.Team) (a, b arrayio.Info, err error) {
	if a, err = statMatrix(t, s.matrix); err != nil {
		return a, b, err
	}
	n := a.Shape[0]
	if n != a.Shape[1] && s.method != "auto" && s.method != "qr" {
		return a, b, fmt.Errorf("%s has shape %s, and --method %s needs a square matrix; use --method qr", s.matrix, human.Shape(a.Shape), s.method)
	}
	b = arrayio.Info{Shape: []int{n}}
	if s.rhs != "" {
		if b, err = arrayio.Stat(t, s.rhs); err != nil {
			return a, b, err
		}
	}
	if s.rhsAxes = len(b.Shape); s.rhsAxes < 1 || s.rhsAxes > 2 || b.Shape[0] != n {
		return a, b, fmt.Errorf("%s has shape %s; for a %s matrix, --rhs must be %d or %[4]dxK",
			s.rhs, human.Shape(b.Shape), human.Shape(a.Shape), n)
	}
	// One column is how Matrix Market writes a vector.
	if slices.Equal(b.Shape, []int{n, 1}) && !isNpy(s.rhs) {
		s.rhsAxes = 1
	}
	return a, b, nil
}

func solve[T residual.Number](t *runtime.Team, s system) (report, error) {
	a, err := readFinite[T](t, 2, s.matrix)
	if err != nil {
		return nil, err
	}
	b, err := rightHandSide(a, s)
	if err != nil {
		return nil, err
	}
	found := solution[T]{accept: s.illConditioned.option()}
	if err := found.find(s.method, a, b); err != nil {
		return nil, found.refusal(s.matrix, a.Shape(), err)
	}
	if s.rtol > 0 && !(found.norms.Relative <= float64(s.rtol)) {
		return nil, fmt.Errorf("%s: the solution by %s has a residual of %.3g, and --rtol is %v; raise that, or leave it out", s.matrix, found.method, found.norms.Relative, &s.rtol)
	}
	if err := writeArray(s.out, found.x); err != nil {
		return nil, err
	}
	warnOfFewDigits(t, s.matrix, found.bound)
	r := solveReport{
		Method: found.method, Type: fmt.Sprintf("%T", T(0)), Rows: a.Shape()[0], Columns: a.Shape()[1], Sides: append(b.Shape(), 1)[1], Ranks: t.Size(),
		Residual: found.norms.Relative, Scaled: found.norms.Scaled, Condition: conditionNumber(found.condition), Seconds: found.seconds,
		BackwardError: found.norms.Backward, ErrorBound: conditionNumber(found.bound),
	}
	if r.Rows > r.Columns {
		r.Normal = &found.norms.Normal
	}
	return r, nil
}

func rightHandSide[T residual.Number](a *runtime.Array[T], s system) (*runtime.Array[T], error) {
	if s.rhs != "" {
		return readFinite[T](a.Team(), s.rhsAxes, s.rhs)
	}
	ones, err := global.Full(a.Team(), residual.Rows(1), a.Shape()[1:], T(1))
	if err != nil {
		return nil, err
	}
	return residual.Product(a, ones)
}

type solveReport struct {
	Method        string          `json:"method"`
	Type          string          `json:"type"`
	Rows          int             `json:"rows"`
	Columns       int             `json:"columns"`
	Sides         int             `json:"right_hand_sides"`
	Ranks         int             `json:"ranks"`
	Residual      float64         `json:"residual"`
	Scaled        float64         `json:"scaled_residual"`
	BackwardError float64         `json:"backward_error"`            // componentwise, so no scaling of rows changes it
	Normal        *float64        `json:"normal_residual,omitempty"` // for a tall matrix
	Condition     conditionNumber `json:"condition"`
	ErrorBound    conditionNumber `json:"error_bound"`
	Seconds       float64         `json:"seconds"`
	Iterations    int             `json:"iterations"` // 0 for a direct method
}

func (r solveReport) String() string {
	method, test, value := r.Method, "scaled", r.Scaled
	if r.Normal != nil {
		method, test, value = method+" (least squares)", "normal", *r.Normal
	} else if r.Rows < r.Columns {
		method += " (least norm)"
	}
	return fmt.Sprintf(`%dx%d %s with %s, solved by %s on %s in %v
residual         %.3g
%s residual  %.3g (below %d passes)
backward error   %.3g
condition        about %.2g
error bound      about %.2g
`,
		r.Rows, r.Columns, r.Type, human.Count(r.Sides, "right-hand side", "right-hand sides"), method,
		human.Count(r.Ranks, "rank", "ranks"), duration(r.Seconds), r.Residual, test, value, residual.Limit, r.BackwardError, r.Condition, r.ErrorBound)
}
