package main

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/cmd/trine/internal/residual"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

type factorisation[T residual.Number] interface {
	Solve(b *runtime.Array[T], options ...lapack.Option) (*runtime.Array[T], error)
	Cond() (float64, error)
	Free()
}

// A solution is the outcome of the last method tried, and the time of them all.
type solution[T residual.Number] struct {
	accept    lapack.Option
	method    string
	x         *runtime.Array[T]
	norms     residual.Norms
	condition float64
	bound     float64 // on the relative error
	seconds   float64
}

// find solves a·x = b by a method, which may be auto.
func (s *solution[T]) find(method string, a, b *runtime.Array[T]) error {
	if method != "auto" {
		return s.try(method, a, b)
	}
	if a.Shape()[0] != a.Shape()[1] {
		return s.try("qr", a, b)
	}
	// Cholesky is itself the cheapest test of whether it applies.
	if s.try("cholesky", a, b) == nil {
		return nil
	}
	return s.try("lu", a, b)
}

// errInaccurate marks a solution that fails the residual test, which shares no code with the solvers.
var errInaccurate = errors.New("not accurate")

func (s *solution[T]) try(method string, a, b *runtime.Array[T]) error {
	s.method = method
	s.x.Free() // an earlier method's
	var f factorisation[T]
	var failure error // kept apart, so that a failed attempt is timed too
	seconds, err := timing.Slowest(a.Team(), func() error {
		var form lapack.Option
		if f, form, failure = factorise(method, a); failure == nil {
			s.x, failure = f.Solve(b, form, s.accept, lapack.ErrorBound(&s.bound))
		}
		return nil
	})
	if s.seconds += seconds; err != nil {
		return err
	}
	if f != nil {
		defer f.Free()
	}
	if failure != nil {
		return failure
	}
	if s.condition, err = f.Cond(); err != nil {
		return err
	}
	if s.norms, err = residual.Measure(a, s.x, b); err == nil && !s.norms.Acceptable() {
		return errInaccurate
	}
	return err
}

// factorise also returns the option with which the factors solve a·x = b.
func factorise[T residual.Number](method string, a *runtime.Array[T]) (f factorisation[T], form lapack.Option, err error) {
	rows, columns := a.Shape()[0], a.Shape()[1]
	switch {
	case method == "lu":
		f, err = lapack.FactorLU(a)
	case method == "cholesky":
		f, err = lapack.FactorCholesky(a)
	case rows >= columns:
		f, err = lapack.FactorQR(a)
	default:
		f, err = factorTranspose(a) // LeastSquares would give no condition number
		form = lapack.TransposeA
	}
	return f, form, err
}

func factorTranspose[T residual.Number](a *runtime.Array[T]) (*lapack.QR[T], error) {
	turned, err := runtime.NewArray[T](a.Team(), layout.Dist(layout.Whole, layout.Block), a.Shape()[1], a.Shape()[0])
	if err != nil {
		return nil, err
	}
	defer turned.Free()
	if err := global.Transpose(turned, a); err != nil {
		return nil, err
	}
	return lapack.FactorQR(turned)
}

// refusal words an error of find.
func (s *solution[T]) refusal(path string, shape []int, err error) error {
	var singular *lapack.SingularError
	switch {
	case errors.As(err, &singular):
		fault, line := "is singular", "column"
		if shape[0] != shape[1] {
			fault = "does not have full rank"
		}
		if shape[0] < shape[1] {
			line = "row"
		}
		return fmt.Errorf("%s %s: %s %d is zero or a combination of those before it; remove or mend the dependent %[3]ss (trine svd gives its rank)",
			path, fault, line, singular.Index)
	case errors.Is(err, errInaccurate):
		remedy := map[string]string{"cholesky": "--method lu", "lu": "--method qr", "qr": "scaling the equations"}[s.method]
		return fmt.Errorf("%s: the solution by %s is not accurate: its scaled residual is %.3g, and must be below %d; "+
			"try %s, and check the libraries with trine doctor", path, s.method, s.norms.Decisive(), residual.Limit, remedy)
	}
	return denseRefusal(path, err, "use --method lu")
}
