package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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
	runtime.Check(s.checkSparse(t, info, isComplex))
	a := readSparse(t, s.matrix)
	b := rightHandSide(t, s, a.Shape(), func(b, ones *runtime.Array[float64]) error { return a.Apply(b, ones) })
	x := runtime.Must(runtime.NewArray[float64](t, rowBlocks(s.rhsAxes), b.Shape()...))
	s.rtol = cmp.Or(s.rtol, defaultTolerance)
	var found sparse.Report
	runtime.Check(interruptibly(ctx, t, func(ctx context.Context) (err error) {
		if found, err = sparse.Solve(ctx, x, a, b, s.sparseOptions()...); err != nil {
			return s.explainSparse(found, err)
		}
		return nil
	}))
	writeArray(s.out, x)
	if len(found.Abandoned) > 0 && t.Rank() == 0 {
		fmt.Fprintln(os.Stderr, "trine: warning:", s.takeover(found))
	}
	return sparseReport{
		systemReport: systemReport{
			Method: found.Method, Type: "float64", Rows: a.Shape()[0], Columns: a.Shape()[1], Sides: columnsOf(b), Ranks: t.Size(),
			Residual: found.Residual, Scaled: found.ScaledResidual, BackwardError: found.BackwardError, Seconds: found.Seconds, Iterations: found.Iterations,
		},
		Precond: precond(found.Preconditioner), Entries: a.Entries(), Tolerance: float64(s.rtol),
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

// takeover says why the first method was given up. It blames the matrix: if that is positive
// definite, so is each of the preconditioners.
func (s *solveArgs) takeover(r sparse.Report) string {
	first := r.Abandoned[0]
	return fmt.Sprintf("%s is not positive definite, as %s found after %s, so %s took over",
		s.matrix, first.Method, human.Count(first.Iterations, "iteration", "iterations"), r.Method)
}

// flagHints follow the advice in an error of sparse.Solve.
var flagHints = map[sparse.Stop]string{
	sparse.IterationLimit:      " (see --max-iterations, --precond and --method)",
	sparse.Stagnated:           " (see --rtol, --precond and, for gmres, --restart)",
	sparse.NotPositiveDefinite: " (--method gmres or lu)",
	sparse.IllConditioned:      "; or pass --accept-ill-conditioned to get the result anyway",
}

// explainSparse adds the file and the flags to an error of sparse.Solve.
func (s *solveArgs) explainSparse(r sparse.Report, err error) error {
	subject := s.matrix
	if len(r.Abandoned) > 0 {
		subject = s.takeover(r)
	}
	switch {
	case r.Stop == sparse.Canceled:
		return fmt.Errorf("%s: %s was interrupted after %s, with a residual of %.3g", subject, r.Method, human.Count(r.Iterations, "iteration", "iterations"), r.Residual)
	case errors.Is(err, sparse.ErrNotFinite): // the files are finite
		return fmt.Errorf("%s: %s overflowed; scale the problem so that its numbers are nearer 1, or check that the matrix is not singular", subject, r.Method)
	}
	return fmt.Errorf("%s: %w%s", subject, withoutOperation(err), flagHints[r.Stop])
}

func isNpy(path string) bool { return strings.EqualFold(filepath.Ext(path), ".npy") }

// checkSparse refuses what it can from the matrix's header. Collective.
func (s *solveArgs) checkSparse(t *runtime.Team, info arrayio.Info, isComplex bool) error {
	h := marketHeader(t, s.matrix)
	tooLarge := func(why, method string) error {
		return fmt.Errorf("%s has shape %s, and --method auto is dense only up to %dx%[3]d, or as many elements; %s; "+
			"pass --method %s if the ranks have room for three dense copies", s.matrix, human.Shape(info.Shape), denseRows, why, method)
	}
	filled := h.Entries // the most rows that can have an entry
	if h.Symmetry != mtx.General {
		filled *= 2
	}
	switch {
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
func marketHeader(t *runtime.Team, path string) (h mtx.Header) {
	if !isNpy(path) {
		o := collective.Begin("reading "+path, (*team.Team)(t))
		runtime.Check(o.Run(func() { h = collective.Must(mtx.Stat(o.Team, path)) }))
	}
	return h
}

// readSparse returns a matrix in row blocks. Collective.
func readSparse(t *runtime.Team, path string) *sparse.Matrix {
	if !isNpy(path) {
		return runtime.Must(sparse.Read(t, rowBlocks(1), path))
	}
	dense := readFinite[float64](t, 2, path)
	defer dense.Free()
	var entries sparse.Triplets
	first, end, _ := dense.Part().Indices(0).Bounds()
	height := end - first
	for k, value := range dense.Local().Data() { // by columns
		if value != 0 {
			entries.Add(first+k%height, k/height, value)
		}
	}
	return runtime.Must(sparse.Assemble(t, rowBlocks(1), dense.Shape()[0], dense.Shape()[1], &entries))
}

type sparseReport struct {
	systemReport
	Precond   precond   `json:"precond"`
	Entries   int       `json:"entries"`
	Tolerance float64   `json:"rtol"`
	History   []float64 `json:"history"` // of the side that took most iterations
}

// residualNote explains a residual above the tolerance, in a solve that converged.
func residualNote(residual, tolerance float64) string {
	if residual <= tolerance {
		return ""
	}
	return " (the rounding of the largest rows)"
}

func (r sparseReport) String() string {
	return r.heading("sparse "+r.Type, r.Method) + fmt.Sprintf(`
entries         %d
preconditioner  %s
iterations      %d
residual        %.3g%s
backward error  %.3g
`, r.Entries, r.Precond, r.Iterations, r.Residual, residualNote(r.Residual, r.Tolerance), r.BackwardError)
}

const (
	defaultTolerance = 1e-8
	defaultLimit     = 10_000
	longestRestart   = 10_000
)

// A tolerance is a flag that is between 0 and 1 once it is set.
type tolerance float64

func (t *tolerance) String() string { return fmt.Sprint(float64(*t)) }
func (t *tolerance) Type() string   { return "number" }

func (t *tolerance) Set(text string) error {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || !(x > 0 && x < 1) {
		return errors.New("it must be above 0 and below 1, such as 1e-8")
	}
	*t = tolerance(x)
	return nil
}

// preconditioners are the values of --precond. Each is collective.
var preconditioners = map[string]func(*sparse.Matrix) (sparse.Operator, error){
	"none":   func(*sparse.Matrix) (sparse.Operator, error) { return nil, nil },
	"jacobi": func(a *sparse.Matrix) (sparse.Operator, error) { return sparse.Jacobi(a) },
	"ic":     func(a *sparse.Matrix) (sparse.Operator, error) { return sparse.IncompleteCholesky(a) },
	"amg":    func(a *sparse.Matrix) (sparse.Operator, error) { return sparse.AMG(a) },
}

// A precond is a flag that names a preconditioner.
type precond string

func precondNames() string { return strings.Join(slices.Sorted(maps.Keys(preconditioners)), ", ") }

func (p *precond) String() string { return string(*p) }
func (p *precond) Type() string   { return "name" }

func (p *precond) Set(text string) error {
	if preconditioners[text] == nil {
		return fmt.Errorf("it must be one of %s", precondNames())
	}
	*p = precond(text)
	return nil
}
