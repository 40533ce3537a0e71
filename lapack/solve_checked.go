package lapack

import (
	"fmt"
	"slices"
	"time"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Method makes [SolveChecked] use "lu", "cholesky" or "qr", and no other. The default is "auto".
func Method(name string) Option {
	return single(method, fmt.Sprintf("Method(%q)", name), func(s *settings) { s.method = name })
}

// A Report tells what [SolveChecked] did. Beside an error, it has what was known by then.
type Report struct {
	// Method is the last one used, as the option [Method] names it.
	Method string
	Residuals
	// Condition estimates the 1-norm condition number of the matrix or, for QR, of its triangular factor.
	Condition float64
	// ErrorBound is what the option [ErrorBound] gives.
	ErrorBound float64
	// Seconds is the slowest rank's time in factoring and solving, in all attempts.
	Seconds float64
}

// SolveChecked returns x with a·x = b, by a method that it chooses from the matrix, and only if
// x passes [CheckSolution]. For a matrix that is not square it is [LeastSquares]. For a square one
// it tries [FactorCholesky], and then [FactorLU] if that fails in any way.
//
// It takes [Method] and [AcceptIllConditioned]. Its errors are those of the last method and of the check.
//
// Collective; all ranks get the report.
func SolveChecked[T Float](a, b *runtime.Array[T], options ...Option) (x *runtime.Array[T], report Report, err error) {
	defer profile.Call("lapack.SolveChecked", profile.Library).End()
	// Each step is an operation of its own, so that its copies of the matrix are freed before the next.
	step := func(takes option.Kind, options []Option, work func(*operation[T])) error {
		o := begin[T]("SolveChecked", takes, options).on("a", a).on("b", b)
		return o.run(func() { work(o) })
	}
	var methods []string
	err = step(illConditioned|method, options, func(o *operation[T]) { methods = o.chooseMethods(a, b) })
	options = append(slices.Clip(options), ErrorBound(&report.ErrorBound))
	start, checking := time.Now(), time.Duration(0)
	for _, name := range methods {
		var solved time.Time
		report = Report{Method: name}
		err = step(accuracy|method, options, func(o *operation[T]) {
			var condition func() float64
			x, condition = o.solveBy(name, a, b)
			solved = time.Now()
			seconds := []float64{(solved.Sub(start) - checking).Seconds()}
			allreduce(o, seconds, mpi.Max)
			report.Seconds, report.Condition = seconds[0], condition()
		})
		if err != nil {
			continue
		}
		err = step(option.General, nil, func(o *operation[T]) { o.checkSolution(&report.Residuals, "the solution by "+name, a, x, b) })
		if err == nil {
			return x, report, nil
		}
		x.Free()
		checking += time.Since(solved)
	}
	return nil, report, err
}

// chooseMethods returns those to try, in order.
func (o *operation[T]) chooseMethods(a, b *runtime.Array[T]) []string {
	rows, columns := requireMatrix(a)
	requireRightSides(b, a, rows)
	switch {
	case o.method == "lu" || o.method == "cholesky":
		requireSquare(a)
	case o.method == "qr":
	case o.Has(method) && o.method != "auto":
		collective.Check(fmt.Errorf("there is no method %q; use auto, lu, cholesky or qr", o.method))
	case rows == columns:
		return []string{"cholesky", "lu"} // Cholesky is itself the cheapest test of whether it applies
	default:
		return []string{"qr"}
	}
	return []string{o.method}
}

// solveBy also returns what estimates the condition number from the factors.
func (o *operation[T]) solveBy(method string, a, b *runtime.Array[T]) (x *runtime.Array[T], condition func() float64) {
	var qr *QR[T]
	switch rows, columns := size(a); {
	case method == "lu":
		f := o.prepareSolves(o.lu(a), a)
		return f.solveSquare(o, b), func() float64 { return f.cond(o) }
	case method == "cholesky":
		f := o.cholesky(a)
		return f.solveSquare(o, b), func() float64 { return f.cond(o) }
	case rows >= columns:
		qr = o.factorQR(a)
		x = qr.solve(o, "N", b)
	default:
		qr = o.factorAdjoint(a)
		x = qr.solve(o, "C", b)
	}
	return x, func() float64 { return qr.cond(o) }
}
