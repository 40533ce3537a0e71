package sparse

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/solver/krylov"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A Report tells what [Solve] did. Beside an error, it has what was known by then.
type Report struct {
	// Result is that of the right-hand side that failed, or else took the most iterations.
	// After success, its Stop, Residual and BackwardError are the worst of any.
	Result
	// Column is that right-hand side's, from 0.
	Column int
	// Method is the last one used, as the option [Method] names it.
	Method string
	// Preconditioner is "none", "jacobi", "ic", "amg", or "user" for any other [Operator].
	Preconditioner string
	// ScaledResidual is HPL's ‖b - a·x‖/((‖a‖‖x‖ + ‖b‖)·n·2⁻⁵³) in infinity norms, for comparison
	// with a dense solver. It is not tested.
	ScaledResidual float64
	// Abandoned has the attempts that Solve gave up for another method, in order.
	Abandoned []Report
	// Seconds is the slowest rank's time in making the preconditioner and in all attempts.
	Seconds float64
}

// String returns a line such as "cg with ic: converged after 37 iterations, with a residual of 8e-09".
// Not collective.
func (r Report) String() string {
	return fmt.Sprintf("%s with %s: %v", r.Method, r.Preconditioner, r.Result)
}

// Solve solves a·x = b by a method that it chooses from the matrix, starting from x. The arrays
// are vectors, or have a column for each right-hand side, in any mappings. It succeeds only if
// each solution passes the tests of [CG].
//
// A symmetric matrix with a positive diagonal gets CG with [IncompleteCholesky]; if it proves to
// be indefinite, [GMRES] takes over with the same preconditioner, or with [Jacobi] if that could not
// be made. Any other gets GMRES, with Jacobi unless the diagonal has a zero. Later releases may choose
// better: [Method], [Precondition] and [PreconditionWith] fix a choice. Solve takes every [Option].
//
// Collective. It stops on all ranks within an iteration of ctx ending on any.
func Solve(ctx context.Context, x *runtime.Array[float64], a *Matrix, b *runtime.Array[float64], options ...Option) (Report, error) {
	s := &solver{system: system{operator: a, matrix: a, settings: defaults(automatic)}}
	o := a.begin("sparse.Solve").Options(s.applyOptions(restartOption|solveOption, options))
	err := s.run(ctx, o, x, b, func() {
		n, shape := s.layout.Size(), b.Shape()
		collective.Require(len(shape) >= 1 && len(shape) <= 2 && shape[0] == n, "b has shape %s; it must be %d or %[2]dxK", human.Shape(shape), n)
		collective.Require(slices.Equal(x.Shape(), shape), "x has shape %s; it must be %s, like b", human.Shape(x.Shape()), human.Shape(shape))
		if !o.Has(restartOption) {
			// A long cycle is far more robust, and costs little while its vectors fit in 8 MiB.
			s.restart = max(s.restart, min(n, 1<<20/max(n, 1)))
		}
		s.choose()
		s.solveColumns(x, b)
	})
	return s.report, err
}

// A solver is one call of [Solve]. Its methods are collective.
type solver struct {
	system
	mayFallBack bool    // from CG to GMRES
	norm        float64 // the matrix's infinity norm
	report      Report
}

const noRow = math.MaxInt

// firstRow returns the first row on any rank whose local index satisfies f, or noRow.
func (s *solver) firstRow(f func(i int) bool) int {
	first := []int{noRow}
	for i, row := range s.op.Part(s.layout).Indices(0).All() {
		if f(i) {
			first[0] = row
			break
		}
	}
	collective.Check(mpi.Allreduce(s.comm, first, mpi.Min))
	return first[0]
}

// choose sets the method and makes the preconditioner, as far as the options have left them open.
func (s *solver) choose() {
	a := s.matrix
	sizes := a.rowSums()
	s.norm = krylov.Largest(s, sizes)
	zeroRow := s.firstRow(func(i int) bool { return sizes[i] == 0 })
	collective.Require(zeroRow == noRow, "the matrix is singular: row %d is zero; remove or mend it", zeroRow)
	notPositive := s.firstRow(func(i int) bool { return a.own.Diagonal(i) <= 0 })
	switch {
	case s.method == cg:
		collective.Require(a.symmetric(), "the matrix is not symmetric, as cg needs; use the method gmres")
		collective.Require(notPositive == noRow, "the matrix is %w, as cg needs: the diagonal is not positive in row %d; use the method gmres",
			ErrNotPositiveDefinite, notPositive)
	case s.method == automatic && notPositive == noRow && a.symmetric():
		s.method, s.mayFallBack = cg, true
	default:
		s.method = gmres
	}
	s.report.Method = s.method

	start := time.Now()
	switch {
	case s.makePreconditioner != nil:
		collective.Check(s.op.Team.Yield("making the preconditioner", func() (err error) {
			s.preconditioner, err = s.makePreconditioner(a)
			return err
		}))
	case s.preconditionerGiven:
	case s.method == cg:
		if err := collective.Attempt(func() { s.preconditioner = a.incompleteCholesky() }); err != nil {
			collective.Require(s.mayFallBack, "%w; use the method gmres", err)
			s.fallBack(Result{Stop: NotPositiveDefinite}, "ic")
			s.preconditioner = a.jacobi()
		}
	case s.firstRow(func(i int) bool { return a.own.Diagonal(i) == 0 }) == noRow:
		s.preconditioner = a.jacobi()
	}
	s.report.Preconditioner = preconditionerName(s.preconditioner)
	s.addTimeSince(start)
}

// fallBack gives up an attempt by CG for GMRES.
func (s *solver) fallBack(r Result, preconditioner string) {
	s.report.Abandoned = append(s.report.Abandoned, Report{Result: r, Column: s.report.Column, Method: cg, Preconditioner: preconditioner})
	s.method, s.report.Method = gmres, gmres
}

func (s *solver) addTimeSince(start time.Time) {
	s.report.Seconds += s.Max(time.Since(start).Seconds())[0]
}

func (s *solver) solveColumns(x, b *runtime.Array[float64]) {
	if b.Layout().Axes() == 1 {
		s.solveColumn(x, b, 0, "")
		return
	}
	if b.Shape()[1] == 0 {
		s.report.Stop = Converged
	}
	for k := range b.Shape()[1] {
		xk, bk := collective.Must(x.Section(layout.All, layout.At(k))), collective.Must(b.Section(layout.All, layout.At(k)))
		s.solveColumn(xk, bk, k, fmt.Sprintf(", for right-hand side %d", k))
	}
}

// solveColumn adds one solve to the report. An error names the right-hand side by its label.
func (s *solver) solveColumn(x, b *runtime.Array[float64], column int, label string) {
	report, start := &s.report, time.Now()
	earlier, earlierColumn := report.Result, report.Column
	report.Result, report.Column = Result{}, column // in case an error stops the iterations
	r, solution := s.iterate(x, b)
	if r.Stop == krylov.NotPositiveDefinite && s.mayFallBack {
		s.fallBack(resultOf(r), report.Preconditioner)
		r, solution = s.iterate(x, b)
	}
	s.addTimeSince(start)
	report.Result = resultOf(r)
	if r.Stop != krylov.NotFinite {
		report.ScaledResidual = max(report.ScaledResidual, s.scaledResidual(solution, b))
		collective.Assign(s.op, inner(x), s.arrays[solution.ID])
	}
	if err := s.failure(r); err != nil {
		collective.Check(fmt.Errorf("%s with the preconditioner %s%s: %w", s.method, report.Preconditioner, label, err))
	}

	latest := report.Result
	if earlier.Iterations > latest.Iterations {
		report.Result, report.Column = earlier, earlierColumn
	}
	if earlier.Stop == IllConditioned || latest.Stop == IllConditioned {
		report.Stop = IllConditioned
	}
	report.Residual = max(earlier.Residual, latest.Residual)
	report.BackwardError = max(earlier.BackwardError, latest.BackwardError)
}

// scaledResidual returns [Report.ScaledResidual] for the solution of [system.iterate].
func (s *solver) scaledResidual(x *krylov.Vector, b *runtime.Array[float64]) float64 {
	s.used = x.ID + 1 // the later work vectors are free
	v := s.Vectors(2)
	rhs, residual := v[0], v[1]
	collective.Assign(s.op, s.arrays[rhs.ID], inner(b))
	s.Multiply(residual, x)
	floats.Sub(residual.Data, rhs.Data)
	largest := krylov.Largest(s, residual.Data)
	if largest == 0 {
		return 0
	}
	bound := min(s.norm*krylov.Largest(s, x.Data)+krylov.Largest(s, rhs.Data), math.MaxFloat64)
	return largest / bound / (float64(s.layout.Size()) * 0x1p-53)
}
