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
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// denseRows is the largest matrix that is made dense without being asked.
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
		Short: "Solve Ax=b, with A and b from files",
		Long: fmt.Sprintf(`Solve Ax=b by dense LU, in float64 or, if either file is complex, in complex128.

Files are .npy or Matrix Market (.mtx, .mtx.gz and, for reading, .mtx.bz2). The
solution is checked against the original A. If HPL's scaled residual is not
below %d, the command fails and writes nothing.`, residual.Limit),
		Example: "  trine solve -n 4 west0479.mtx\n  trine solve -n 4 a.npy --rhs b.npy --out x.npy --json",
		Args:    operands(1, 1, "one matrix file"),
		PreRunE: func(cmd *cobra.Command, _ []string) error { return s.checkFlags(cmd) },
	}
	cmd.Flags().StringVar(&s.rhs, "rhs", "", "the `file` of b: a vector, or a column for each right-hand side (default: A times ones)")
	cmd.Flags().StringVar(&s.method, "method", "auto", fmt.Sprintf("lu, or auto, which is lu up to %d rows", denseRows))
	cmd.Flags().StringVar(&s.out, "out", "", "write x to this `file`")
	return onRanks(cmd, func(t *runtime.Team, args []string) (report, error) {
		s.matrix = args[0]
		if err := checkArrayOutput(t, s.out); err != nil {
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
	for _, name := range []string{"rhs", "out"} {
		// An unset shell variable must not pass for the default.
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty; name a file, or leave the flag out", name)
		}
	}
	switch s.method {
	case "auto", "lu":
		return nil
	case "cholesky", "qr", "cg", "gmres":
		return fmt.Errorf("--method %s is not available; use auto or lu", s.method)
	}
	return fmt.Errorf("--method %q is not known; use auto or lu", s.method)
}

// inspect refuses what it can from the files' headers alone.
func (s *system) inspect(t *runtime.Team) (isComplex bool, err error) {
	a, err := arrayio.Stat(t, s.matrix)
	if err != nil {
		return false, err
	}
	if len(a.Shape) != 2 || a.Shape[0] != a.Shape[1] {
		return false, fmt.Errorf("%s has shape %s; LU needs a square matrix", s.matrix, human.Shape(a.Shape))
	}
	n := a.Shape[0]
	if s.method == "auto" && n > denseRows {
		return false, fmt.Errorf("%s has %d rows, and --method auto is dense only up to %d; "+
			"pass --method lu if the ranks have room for two dense copies", s.matrix, n, denseRows)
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
	return strings.HasPrefix(a.Type, "complex") || strings.HasPrefix(b.Type, "complex"), nil
}

func solve[T residual.Number](t *runtime.Team, s system) (report, error) {
	a, err := arrayio.Read[T](t, residual.Rows(2), s.matrix)
	if err != nil {
		return nil, err
	}
	b, err := rightHandSide(a, s)
	if err != nil {
		return nil, err
	}
	var x *runtime.Array[T]
	seconds, err := timing.Slowest(t, func() (err error) {
		x, err = lapack.Solve(a, b)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.matrix, err)
	}
	norms, err := residual.Measure(a, x, b)
	if err != nil {
		return nil, err
	}
	if !norms.Acceptable() {
		return nil, fmt.Errorf("%s: the solution is not accurate: its scaled residual is %.3g, and must be below %d; "+
			"try scaling or reordering the equations, and check the libraries with trine doctor", s.matrix, norms.Scaled, residual.Limit)
	}
	if s.out != "" {
		if err := arrayio.Write(s.out, x); err != nil {
			return nil, err
		}
	}
	return solveReport{
		Method: "lu", Type: fmt.Sprintf("%T", T(0)), Rows: a.Shape()[0], Sides: append(b.Shape(), 1)[1], Ranks: t.Size(),
		Residual: norms.Relative, Scaled: norms.Scaled, Seconds: seconds,
	}, nil
}

func rightHandSide[T residual.Number](a *runtime.Array[T], s system) (*runtime.Array[T], error) {
	if s.rhs != "" {
		return arrayio.Read[T](a.Team(), residual.Rows(s.rhsAxes), s.rhs)
	}
	ones, err := global.Full(a.Team(), residual.Rows(1), a.Shape()[1:], T(1))
	if err != nil {
		return nil, err
	}
	return residual.Product(a, ones)
}

type solveReport struct {
	Method     string  `json:"method"`
	Type       string  `json:"type"`
	Rows       int     `json:"rows"`
	Sides      int     `json:"right_hand_sides"`
	Ranks      int     `json:"ranks"`
	Residual   float64 `json:"residual"`
	Scaled     float64 `json:"scaled_residual"`
	Seconds    float64 `json:"seconds"`
	Iterations int     `json:"iterations"` // 0 for a direct method
}

func (r solveReport) String() string {
	return fmt.Sprintf(`%dx%[1]d %s with %s, solved by %s on %s in %v
residual         %.3g
scaled residual  %.3g (below %d passes)
`,
		r.Rows, r.Type, human.Count(r.Sides, "right-hand side", "right-hand sides"), r.Method,
		human.Count(r.Ranks, "rank", "ranks"), duration(r.Seconds), r.Residual, r.Scaled, residual.Limit)
}
