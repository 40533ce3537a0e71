package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/mtx"
	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

// solveSparse is solve for cg, gmres, and auto on a large matrix.
func solveSparse(ctx context.Context, t *runtime.Team, s solveArgs, info arrayio.Info, isComplex bool) (report, error) {
	if err := s.checkSparse(t, info, isComplex); err != nil {
		return nil, err
	}
	a, err := readSparse(t, s.matrix)
	if err != nil {
		return nil, err
	}
	b, err := rightHandSide(t, s, a.Shape(), func(b, ones *runtime.Array[float64]) error { return a.Apply(b, ones) })
	if err != nil {
		return nil, err
	}
	x, err := runtime.NewArray[float64](t, rowBlocks(s.rhsAxes), b.Shape()...)
	if err != nil {
		return nil, err
	}
	s.rtol = cmp.Or(s.rtol, defaultTolerance)
	var found sparse.Report
	err = interruptibly(ctx, t, func(ctx context.Context) (err error) {
		if found, err = sparse.Solve(ctx, x, a, b, s.sparseOptions()...); err != nil {
			return s.explainSparse(found, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := writeArray(s.out, x); err != nil {
		return nil, err
	}
	if len(found.Abandoned) > 0 && t.Rank() == 0 {
		fmt.Fprintf(os.Stderr, "trine: warning: %s, so %s took over\n", s.indefinite(found.Abandoned[0]), found.Method)
	}
	return sparseReport{
		Method: found.Method, Precond: precond(found.Preconditioner), Type: "float64", Rows: a.Shape()[0], Columns: a.Shape()[1], Entries: a.Entries(),
		Sides: columnsOf(b), Ranks: t.Size(), Residual: found.Residual, Scaled: found.ScaledResidual, Backward: found.BackwardError,
		Tolerance: float64(s.rtol), Seconds: found.Seconds, Iterations: found.Iterations,
		History: append([]float64{}, found.History...), // none is [] in JSON, not null
	}, nil
}

func (s *solveArgs) sparseOptions() []sparse.Option {
	options := []sparse.Option{sparse.Method(s.method), sparse.Tolerance(float64(s.rtol)), sparse.MaxIterations(int(cmp.Or(s.limit, defaultLimit)))}
	if s.restart > 0 {
		options = append(options, sparse.Restart(int(s.restart)))
	}
	if s.illConditioned {
		options = append(options, sparse.AcceptIllConditioned)
	}
	if s.precond != "" {
		options = append(options, sparse.PreconditionWith(func(a *sparse.Matrix) (sparse.Operator, error) {
			m, err := preconditioners[string(s.precond)](a)
			if err != nil {
				return nil, fmt.Errorf("--precond %s: %w", s.precond, withoutOperation(err))
			}
			return m, nil
		}))
	}
	return options
}

// interruptibly runs work with a context that Ctrl-C on any rank cancels, and then gives its error
// the signal's exit status. Collective.
func interruptibly(ctx context.Context, t *runtime.Team, work func(context.Context) error) error {
	ctx, stop := launch.Interruptible(ctx)
	defer stop()
	err := work(ctx)
	status := []int{0}
	if exit := (*launch.Exit)(nil); errors.As(context.Cause(ctx), &exit) {
		status[0] = exit.Status
	}
	if err := mpi.Allreduce(t.Comm(), status, mpi.Max); err != nil {
		return err
	}
	if status[0] != 0 {
		return &launch.Exit{Status: status[0], Message: cmp.Or(err, errors.New("interrupted")).Error()}
	}
	return err
}

// indefinite blames the matrix: if that is positive definite, so is each of the preconditioners.
func (s *solveArgs) indefinite(r sparse.Report) string {
	return fmt.Sprintf("%s is not positive definite, as %s found after %s", s.matrix, r.Method, human.Count(r.Iterations, "iteration", "iterations"))
}

// explainSparse words an error of sparse.Solve with the flags that may mend it.
func (s *solveArgs) explainSparse(r sparse.Report, err error) error {
	who := fmt.Sprintf("%s: %s with --precond %s", s.matrix, r.Method, r.Preconditioner)
	if len(r.Abandoned) > 0 {
		who = fmt.Sprintf("%s, and %s with --precond %s", s.indefinite(r.Abandoned[0]), r.Method, r.Preconditioner)
	}
	which := ""
	if s.rhsAxes == 2 {
		which = fmt.Sprintf(" for right-hand side %d", r.Column)
	}
	progress := fmt.Sprintf("after %s%s, with a residual of %.3g", human.Count(r.Iterations, "iteration", "iterations"), which, r.Residual)
	if r.Residual <= float64(s.rtol) {
		progress += " that may hide an error in x"
	}
	failed := fmt.Sprintf("%s did not converge to %g: it", who, float64(s.rtol))
	switch {
	case r.Stop == sparse.NotPositiveDefinite:
		return fmt.Errorf("%s, with a residual of %.3g; use --method gmres or lu", s.indefinite(r), r.Residual)
	case r.Stop == sparse.IllConditioned:
		return fmt.Errorf("%s: %w; or pass --accept-ill-conditioned to get the result anyway", s.matrix, withoutOperation(err))
	case r.Stop == sparse.Canceled:
		return fmt.Errorf("%s was interrupted %s", who, progress)
	case r.Stop == sparse.IterationLimit:
		return fmt.Errorf("%s reached the iteration limit %s; raise --max-iterations, or try another --precond or --method", failed, progress)
	case r.Stop == sparse.Stagnated && r.Method == "cg":
		return fmt.Errorf("%s stagnated %s; rounding allows no more, so raise --rtol", failed, progress)
	case r.Stop == sparse.Stagnated:
		return fmt.Errorf("%s stagnated %s; raise --restart or --rtol, try another --precond or --method, or check that the matrix is not singular", failed, progress)
	case errors.Is(err, sparse.ErrNotFinite): // the files are finite, so something overflowed
		return fmt.Errorf("%s overflowed%s; scale the problem so that its numbers are nearer 1, or check that the matrix is not singular", who, which)
	}
	return fmt.Errorf("%s: %w", s.matrix, withoutOperation(err))
}

func isNpy(path string) bool { return strings.EqualFold(filepath.Ext(path), ".npy") }

// checkSparse refuses what it can from the matrix's header. Collective.
func (s *solveArgs) checkSparse(t *runtime.Team, info arrayio.Info, isComplex bool) error {
	h, err := marketHeader(t, s.matrix)
	tooLarge := func(why, method string) error {
		return fmt.Errorf("%s has shape %s, and --method auto is dense only up to %dx%[3]d, or as many elements; %s; "+
			"pass --method %s if the ranks have room for three dense copies", s.matrix, human.Shape(info.Shape), denseRows, why, method)
	}
	filled := h.Entries // the most rows that can have an entry
	if h.Symmetry != mtx.General {
		filled *= 2
	}
	switch {
	case err != nil:
		return err
	case info.Shape[0] != info.Shape[1]:
		return tooLarge("cg and gmres need a square matrix", "qr")
	case isComplex && s.method == "auto":
		return tooLarge("cg and gmres need a real system", "lu")
	case isComplex:
		return fmt.Errorf("the system is complex, and --method %s needs a real one; use --method lu or cholesky", s.method)
	case !h.Coordinate && s.method == "auto":
		return tooLarge("it leaves a dense file to cg or gmres only if they are named", "lu")
	case h.Coordinate && filled < h.Rows:
		return fmt.Errorf("%s is singular: with %s, some of its %d rows are zero; remove or mend them",
			s.matrix, human.Count(h.Entries, "entry", "entries"), h.Rows)
	}
	return nil
}

// marketHeader is zero for NumPy's format. Collective.
func marketHeader(t *runtime.Team, path string) (h mtx.Header, err error) {
	if isNpy(path) {
		return h, nil
	}
	o := collective.Begin("reading "+path, (*team.Team)(t))
	err = o.Run(func() { h = collective.Must(mtx.Stat(o.Team, path)) })
	return h, err
}

// readSparse returns a matrix in row blocks. Collective.
func readSparse(t *runtime.Team, path string) (*sparse.Matrix, error) {
	if !isNpy(path) {
		return sparse.Read(t, rowBlocks(1), path)
	}
	dense, err := readFinite[float64](t, 2, path)
	if err != nil {
		return nil, err
	}
	defer dense.Free()
	var entries sparse.Triplets
	first, end, _ := dense.Part().Indices(0).Bounds()
	height := end - first
	for k, value := range dense.Local().Data() { // by columns
		if value != 0 {
			entries.Add(first+k%height, k/height, value)
		}
	}
	return sparse.Assemble(t, rowBlocks(1), dense.Shape()[0], dense.Shape()[1], &entries)
}

type sparseReport struct {
	Method     string    `json:"method"`
	Precond    precond   `json:"precond"`
	Type       string    `json:"type"`
	Rows       int       `json:"rows"`
	Columns    int       `json:"columns"`
	Entries    int       `json:"entries"`
	Sides      int       `json:"right_hand_sides"`
	Ranks      int       `json:"ranks"`
	Residual   float64   `json:"residual"`
	Scaled     float64   `json:"scaled_residual"`
	Backward   float64   `json:"backward_error"`
	Tolerance  float64   `json:"rtol"`
	Seconds    float64   `json:"seconds"`
	Iterations int       `json:"iterations"` // of the side that took most
	History    []float64 `json:"history"`    // likewise
}

// residualNote explains a residual above the tolerance, in a solve that converged.
func residualNote(residual, tolerance float64) string {
	if residual <= tolerance {
		return ""
	}
	return " (the rounding of the largest rows)"
}

func (r sparseReport) String() string {
	return fmt.Sprintf(`%dx%d sparse %s with %s, solved by %s on %s in %v
entries         %d
preconditioner  %s
iterations      %d
residual        %.3g%s
backward error  %.3g
`,
		r.Rows, r.Columns, r.Type, human.Count(r.Sides, "right-hand side", "right-hand sides"), r.Method,
		human.Count(r.Ranks, "rank", "ranks"), duration(r.Seconds), r.Entries, r.Precond, r.Iterations, r.Residual, residualNote(r.Residual, r.Tolerance), r.Backward)
}
