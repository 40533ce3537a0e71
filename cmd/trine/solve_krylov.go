package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/trine-hpc/trine/cmd/trine/internal/residual"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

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

// A krylov is an iterative solve under way. Its methods are collective.
type krylov struct {
	system
	survey
	a         *sparse.Matrix
	x, b      *runtime.Array[float64] // a vector, or a column for each side
	m         sparse.Operator
	abandoned error // why auto gave up cg
	report    sparseReport
}

func newKrylov(s system, a *sparse.Matrix) (k *krylov, err error) {
	t, n := a.Team(), a.Shape()[0]
	s.limit = cmp.Or(s.limit, defaultLimit)
	// A long cycle is far more robust, and costs little while its vectors fit in 8 MiB.
	s.restart = cmp.Or(s.restart, count(max(30, min(n, 1<<20/max(n, 1)))))
	k = &krylov{system: s, a: a, report: sparseReport{
		Type: "float64", Rows: n, Columns: n, Entries: a.Entries(), Ranks: t.Size(),
		Tolerance: float64(cmp.Or(s.rtol, defaultTolerance)), History: []float64{},
	}}
	if k.survey, err = surveyOf(a); err != nil {
		return nil, err
	}
	if k.report.Method, k.report.Precond, err = k.choose(s); err != nil {
		return nil, err
	}
	if s.rhs != "" {
		k.b, err = readFinite[float64](t, s.rhsAxes, s.rhs)
	} else if k.b, err = global.Full(t, residual.Rows(1), []int{n}, 1.0); err == nil {
		err = a.Apply(k.b, k.b)
	}
	if err != nil {
		return nil, err
	}
	k.report.Sides = append(k.b.Shape(), 1)[1]
	k.x, err = runtime.NewArray[float64](t, residual.Rows(s.rhsAxes), k.b.Shape()...)
	return k, err
}

// timed adds the time of some work to the report.
func (k *krylov) timed(work func() error) error {
	seconds, err := timing.Slowest(k.a.Team(), work)
	k.report.Seconds += seconds
	return err
}

func (k *krylov) solveAll(ctx context.Context) error {
	err := k.timed(func() (err error) {
		k.m, err = preconditioners[string(k.report.Precond)](k.a)
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: --precond %s: %w", k.matrix, k.report.Precond, cmp.Or(errors.Unwrap(err), err))
	}
	// Until here Ctrl-C ends the process at once, since nothing would look at the context.
	ctx, stop := launch.Interruptible(ctx)
	defer stop()
	for side := 0; side < k.report.Sides && err == nil; side++ {
		err = k.solveSide(ctx, side)
	}
	status := []int{0}
	if exit := (*launch.Exit)(nil); errors.As(context.Cause(ctx), &exit) {
		status[0] = exit.Status
	}
	if err := mpi.Allreduce(k.a.Team().Comm(), status, mpi.Max); err != nil {
		return err
	}
	if status[0] != 0 {
		return &launch.Exit{Status: status[0], Message: cmp.Or(err, errors.New("interrupted")).Error()}
	}
	return err
}

func (k *krylov) solveSide(ctx context.Context, side int) error {
	x, b, which := k.x, k.b, ""
	if k.rhsAxes == 2 {
		x, b = runtime.Must(x.Section(layout.All, layout.At(side))), runtime.Must(b.Section(layout.All, layout.At(side)))
		which = fmt.Sprintf(" for right-hand side %d", side)
	}
	var result sparse.Result
	var failure error // kept apart, so that an abandoned attempt is timed too
	err := k.timed(func() error {
		result, failure = k.iterate(ctx, x, b)
		if result.Stop == sparse.NotPositiveDefinite && k.method == "auto" {
			k.abandoned, k.report.Method = k.indefinite(result), "gmres"
			if failure = global.Fill(x, 0); failure == nil {
				result, failure = k.iterate(ctx, x, b)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if failure != nil && (result.Stop != sparse.IllConditioned || !bool(k.illConditioned)) {
		return k.explain(result, which, failure)
	}
	if r := &k.report; result.Iterations >= r.Iterations {
		r.Iterations, r.History = result.Iterations, result.History
	}
	k.report.Backward = max(k.report.Backward, result.BackwardError)
	scaled, err := k.scaledResidual(x, b)
	k.report.Residual, k.report.Scaled = max(k.report.Residual, result.Residual), max(k.report.Scaled, scaled)
	return err
}

func (k *krylov) iterate(ctx context.Context, x, b *runtime.Array[float64]) (sparse.Result, error) {
	options := []sparse.Option{sparse.Precondition(k.m), sparse.Tolerance(k.report.Tolerance), sparse.MaxIterations(int(k.limit))}
	if k.report.Method == "cg" {
		return sparse.CG(ctx, x, k.a, b, options...)
	}
	return sparse.GMRES(ctx, x, k.a, b, append(options, sparse.Restart(int(k.restart)))...)
}

// indefinite blames the matrix: if that is positive definite, so is each of the preconditioners.
func (k *krylov) indefinite(r sparse.Result) error {
	return fmt.Errorf("%s is not positive definite, as cg found after %s", k.matrix, human.Count(r.Iterations, "iteration", "iterations"))
}

// explain words an error of package sparse, whose own text names Go functions.
func (k *krylov) explain(r sparse.Result, which string, err error) error {
	who := fmt.Sprintf("%s: %s with --precond %s", k.matrix, k.report.Method, k.report.Precond)
	if k.abandoned != nil {
		who = fmt.Sprintf("%v, and gmres with --precond %s", k.abandoned, k.report.Precond)
	}
	reach := fmt.Sprintf("after %s%s, with a residual of %.3g", human.Count(r.Iterations, "iteration", "iterations"), which, r.Residual)
	if r.Residual <= k.report.Tolerance {
		reach += " that may hide an error in x"
	}
	failed := fmt.Sprintf("%s did not converge to %g: it", who, k.report.Tolerance)
	switch {
	case r.Stop == sparse.NotPositiveDefinite:
		return fmt.Errorf("%w, with a residual of %.3g; use --method gmres or lu", k.indefinite(r), r.Residual)
	case r.Stop == sparse.IllConditioned:
		return fmt.Errorf("%s%s: %w; or pass --accept-ill-conditioned to get the result anyway", who, which, cmp.Or(errors.Unwrap(err), err))
	case r.Stop == sparse.Canceled:
		return fmt.Errorf("%s was interrupted %s", who, reach)
	case r.Stop == sparse.IterationLimit:
		return fmt.Errorf("%s reached the iteration limit %s; raise --max-iterations, or try another --precond or --method", failed, reach)
	case r.Stop == sparse.Stagnated && k.report.Method == "cg":
		return fmt.Errorf("%s stagnated %s; rounding allows no more, so raise --rtol", failed, reach)
	case r.Stop == sparse.Stagnated:
		return fmt.Errorf("%s stagnated %s; raise --restart or --rtol, try another --precond or --method, or check that the matrix is not singular", failed, reach)
	case errors.Is(err, sparse.ErrNotFinite): // the files are finite, so something overflowed
		return fmt.Errorf("%s overflowed%s; scale the problem so that its numbers are nearer 1, or check that the matrix is not singular", who, which)
	}
	return fmt.Errorf("%s: %w", who, cmp.Or(errors.Unwrap(err), err))
}

// scaledResidual is HPL's, for comparison with the dense methods.
func (k *krylov) scaledResidual(x, b *runtime.Array[float64]) (float64, error) {
	ax, err := runtime.NewArray[float64](k.a.Team(), residual.Rows(1), k.report.Rows)
	if err != nil {
		return 0, err
	}
	defer ax.Free()
	if err := k.a.Apply(ax, x); err != nil {
		return 0, err
	}
	return residual.Scaled(k.norm, ax, x, b)
}
