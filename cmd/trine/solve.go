package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/human"
	"github.com/trine-hpc/trine/internal/residual"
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
}

func solveCommand() *cobra.Command {
	var s system
	cmd := &cobra.Command{
		Use:   "solve A",
		Short: "Solve Ax=b or least squares, with A and b from files",
		Long: fmt.Sprintf(`Solve Ax=b by a dense method, in float64 or, if either file is complex, complex128.

  lu        for a square matrix
  cholesky  for a symmetric or Hermitian positive definite one
  qr        least squares for a tall matrix, least norm for a wide one
  auto      qr unless A is square; then cholesky if that works, else lu;
            up to %dx%[1]d, or as many elements in another shape

Files are .npy or Matrix Market (.mtx, .mtx.gz and, for reading, .mtx.bz2). The
solution is checked against the original A. If the scaled residual is not below
%d, the command fails and writes nothing. A nearly singular A gives a warning.`, denseRows, residual.Limit),
		Example: "  trine solve -n 4 west0479.mtx\n  trine solve -n 4 a.npy --rhs b.npy --method qr --out x.npy --json",
		Args:    operands(1, 1, "one matrix file"),
		PreRunE: func(cmd *cobra.Command, _ []string) error { return s.checkFlags(cmd) },
	}
	cmd.Flags().StringVar(&s.rhs, "rhs", "", "the `file` of b: a vector, or a column for each right-hand side (default: A times ones)")
	cmd.Flags().StringVar(&s.method, "method", "auto", "auto, lu, cholesky or qr")
	cmd.Flags().StringVar(&s.out, "out", "", "write x to this `file`")
	return onRanks(cmd, func(t *runtime.Team, args []string) (report, error) {
		s.matrix = args[0]
		if err := checkOutputs(t, []namedFile{{"the matrix", s.matrix}}, namedFile{"--out", s.out}); err != nil {
			return nil, err
		}
		isComplex, err := s.inspect(t)
		if err != nil {
			return nil, err
		}
		if isComplex {
			return solve[complex128](t, s)
		}
		return solve[float64](t, s)
	})
}

func (s *system) checkFlags(cmd *cobra.Command) error {
	switch s.method {
	case "auto", "lu", "cholesky", "qr":
		return requireFileNames(cmd, "rhs", "out")
	case "cg", "gmres":
		return fmt.Errorf("--method %s is not available; use auto, lu, cholesky or qr", s.method)
	}
	return fmt.Errorf("--method %q is not known; use auto, lu, cholesky or qr", s.method)
}

// inspect refuses what it can from the files' headers alone.
func (s *system) inspect(t *runtime.Team) (isComplex bool, err error) {
	a, err := statMatrix(t, s.matrix)
	if err != nil {
		return false, err
	}
	n, fitting := a.Shape[0], "lu"
	if n != a.Shape[1] {
		if fitting = "qr"; s.method == "lu" || s.method == "cholesky" {
			return false, fmt.Errorf("%s has shape %s, and --method %s needs a square matrix; use --method qr", s.matrix, human.Shape(a.Shape), s.method)
		}
	}
	if s.method == "auto" && matrixElements(a) > denseRows*denseRows {
		return false, fmt.Errorf("%s has shape %s, and --method auto is dense only up to %dx%[3]d, or as many elements; "+
			"pass --method %s if the ranks have room for three dense copies", s.matrix, human.Shape(a.Shape), denseRows, fitting)
	}
	b := arrayio.Info{Shape: []int{n}}
	if s.rhs != "" {
		if b, err = arrayio.Stat(t, s.rhs); err != nil {
			return false, err
		}
	}
	if s.rhsAxes = len(b.Shape); s.rhsAxes < 1 || s.rhsAxes > 2 || b.Shape[0] != n {
		return false, fmt.Errorf("%s has shape %s; for a %s matrix, --rhs must be %d or %[4]dxK",
			s.rhs, human.Shape(b.Shape), human.Shape(a.Shape), n)
	}
	// One column is how Matrix Market writes a vector.
	if slices.Equal(b.Shape, []int{n, 1}) && !strings.EqualFold(filepath.Ext(s.rhs), ".npy") {
		s.rhsAxes = 1
	}
	return holdsComplex(a) || holdsComplex(b), nil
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
	var found solution[T]
	err = found.find(s.method, a, b)
	if err := found.verdict(s.matrix, a.Shape(), err); err != nil {
		return nil, err
	}
	if err := writeArray(s.out, found.x); err != nil {
		return nil, err
	}
	warnIfSensitive(t, s.matrix, "the solution", found.condition, found.norms.Sensitivity(found.condition))
	r := solveReport{
		Method: found.method, Type: fmt.Sprintf("%T", T(0)), Rows: a.Shape()[0], Columns: a.Shape()[1], Sides: append(b.Shape(), 1)[1], Ranks: t.Size(),
		Residual: found.norms.Relative, Scaled: found.norms.Scaled, Condition: conditionNumber(found.condition), Seconds: found.seconds,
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
	Method     string          `json:"method"`
	Type       string          `json:"type"`
	Rows       int             `json:"rows"`
	Columns    int             `json:"columns"`
	Sides      int             `json:"right_hand_sides"`
	Ranks      int             `json:"ranks"`
	Residual   float64         `json:"residual"`
	Scaled     float64         `json:"scaled_residual"`
	Normal     *float64        `json:"normal_residual,omitempty"` // for a tall matrix
	Condition  conditionNumber `json:"condition"`
	Seconds    float64         `json:"seconds"`
	Iterations int             `json:"iterations"` // 0 for a direct method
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
condition        about %.2g
`,
		r.Rows, r.Columns, r.Type, human.Count(r.Sides, "right-hand side", "right-hand sides"), method,
		human.Count(r.Ranks, "rank", "ranks"), duration(r.Seconds), r.Residual, test, value, residual.Limit, r.Condition)
}
