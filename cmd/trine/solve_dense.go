package main

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/runtime"
)

// solveDense is solve for lu, cholesky, qr, and auto on a small matrix.
func solveDense[T scalar](t *runtime.Team, s solveArgs) (report, error) {
	a := readFinite[T](t, 2, s.matrix)
	b := rightHandSide(t, s, a.Shape(), func(b, ones *runtime.Array[T]) error { return lapack.Mul(b, a, ones) })
	x, found, err := lapack.SolveChecked(a, b, lapack.Method(s.method), s.illConditioned.option())
	if err != nil {
		return nil, explainDenseSolve(s.matrix, a.Shape(), found.Method, err)
	}
	if s.rtol > 0 && !(found.Residual <= float64(s.rtol)) {
		return nil, fmt.Errorf("%s: the solution by %s has a residual of %.3g, and --rtol is %v; raise that, or leave it out", s.matrix, found.Method, found.Residual, &s.rtol)
	}
	writeArray(s.out, x)
	warnOfFewDigits(t, s.matrix, found.ErrorBound)
	r := solveReport{
		systemReport: systemReport{
			Method: found.Method, Type: fmt.Sprintf("%T", T(0)), Rows: a.Shape()[0], Columns: a.Shape()[1], Sides: columnsOf(b), Ranks: t.Size(),
			Residual: found.Residual, Scaled: found.ScaledResidual, BackwardError: found.BackwardError, Seconds: found.Seconds,
		},
		Condition: unbounded(found.Condition), ErrorBound: unbounded(found.ErrorBound),
	}
	if r.Rows > r.Columns {
		r.Normal = &found.NormalResidual
	}
	return r, nil
}

// explainDenseSolve is explainDense for the errors of a solve.
func explainDenseSolve(path string, shape []int, method string, err error) error {
	var singular *lapack.SingularError
	if errors.As(err, &singular) {
		fault, line := "is singular", "column"
		if shape[0] != shape[1] {
			fault = "does not have full rank"
		}
		if shape[0] < shape[1] {
			line = "row"
		}
		return fmt.Errorf("%s %s: %s %d is zero or a combination of those before it; remove or mend the dependent %[3]ss (trine svd gives its rank)",
			path, fault, line, singular.Index)
	}
	moreStable := map[string]string{"cholesky": "lu", "lu": "qr"}[method]
	if errors.Is(err, lapack.ErrInaccurate) && moreStable != "" {
		return fmt.Errorf("%s: %w, such as --method %s", path, withoutOperation(err), moreStable)
	}
	return explainDense(path, err, "use --method lu")
}

type solveReport struct {
	systemReport
	Normal     *float64  `json:"normal_residual,omitempty"` // for a tall matrix
	Condition  unbounded `json:"condition"`
	ErrorBound unbounded `json:"error_bound"`
}

func (r solveReport) String() string {
	method, test, value := r.Method, "scaled", r.Scaled
	if r.Normal != nil {
		method, test, value = method+" (least squares)", "normal", *r.Normal
	} else if r.Rows < r.Columns {
		method += " (least norm)"
	}
	return r.heading(r.Type, method) + fmt.Sprintf(`
residual         %.3g
%s residual  %.3g (below %d passes)
backward error   %.3g
condition        about %.2g
error bound      about %.2g
`, r.Residual, test, value, lapack.ResidualLimit, r.BackwardError, r.Condition, r.ErrorBound)
}
