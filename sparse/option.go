package sparse

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/option"
)

// An Option changes how a solver works. The zero Option changes nothing, and of two
// alike the later counts. Making one is not collective.
type Option option.Of[settings]

// The kinds of option that not every solver takes.
const (
	restartOption option.Kind = 1 << iota
	solveOption               // only Solve takes it
)

type settings struct {
	method               string
	tolerance            float64
	limit                int
	restart              int
	acceptIllConditioned bool

	preconditionerGiven bool // even as nil
	preconditioner      Operator
	makePreconditioner  func(*Matrix) (Operator, error)
}

func defaults(method string) settings {
	return settings{method: method, tolerance: 1e-8, limit: 10_000, restart: 30}
}

// Tolerance sets the relative residual ‖b - a·x‖₂/‖b‖₂ to reach, however the rows are scaled, as
// far as the rounding of large rows allows. The solver also goes on until it estimates the
// relative error of x at no more than 100 times that. The default is 1e-8.
func Tolerance(relative float64) Option {
	return Option(option.New(option.General, fmt.Sprintf("Tolerance(%g)", relative), func(s *settings) { s.tolerance = relative }))
}

// MaxIterations sets the most iterations that a method takes for one right-hand side. The default is 10,000.
func MaxIterations(n int) Option {
	return Option(option.New(option.General, fmt.Sprintf("MaxIterations(%d)", n), func(s *settings) { s.limit = n }))
}

// Precondition gives an operator that approximates the matrix's inverse, or nil for none, which
// is the default of [CG] and [GMRES]. It must be the same linear map at every step.
func Precondition(m Operator) Option {
	return Option(option.New(option.General, "Precondition("+describe(m)+")", func(s *settings) {
		s.preconditionerGiven, s.preconditioner, s.makePreconditioner = true, m, nil
	}))
}

// PreconditionWith is [Precondition] for [Solve], with a function such as [AMG] that makes the
// operator. Solve calls it on all ranks, once it has accepted the matrix.
func PreconditionWith[M Operator](newPreconditioner func(*Matrix) (M, error)) Option {
	return Option(option.New(solveOption, "PreconditionWith", func(s *settings) {
		s.makePreconditioner = func(a *Matrix) (Operator, error) { return newPreconditioner(a) }
	}))
}

// Method makes [Solve] use "cg" or "gmres", and no other. The default is "auto".
func Method(name string) Option {
	return Option(option.New(solveOption, fmt.Sprintf("Method(%q)", name), func(s *settings) { s.method = name }))
}

// Restart sets how many iterations [GMRES] takes before it restarts, from 1 to 10,000.
// Each costs a vector. The default is 30 or, in [Solve], as many more as fit in 8 MiB.
func Restart(n int) Option {
	return Option(option.New(restartOption, fmt.Sprintf("Restart(%d)", n), func(s *settings) { s.restart = n }))
}

// AcceptIllConditioned lets a solve that stops as [IllConditioned] return no error.
var AcceptIllConditioned = Option(option.New(option.General, "AcceptIllConditioned", func(s *settings) { s.acceptIllConditioned = true }))

const maxRestart = 10_000

// applyOptions is [option.Apply], and also checks the values.
func (s *settings) applyOptions(takes option.Kind, options []Option) (option.Given, error) {
	given, err := option.Apply(s, takes, options)
	switch {
	case err != nil:
	case !(s.tolerance >= 0 && s.tolerance < 1):
		err = fmt.Errorf("the tolerance is %v; it must be at least 0 and below 1", s.tolerance)
	case s.limit < 0:
		err = fmt.Errorf("the iteration limit is %d; it cannot be negative", s.limit)
	case s.restart < 1 || s.restart > maxRestart:
		err = fmt.Errorf("the restart length is %d; it must be from 1 to %d", s.restart, maxRestart)
	case s.method != automatic && s.method != cg && s.method != gmres:
		err = fmt.Errorf("there is no method %q; use auto, cg or gmres", s.method)
	case s.method == cg && given.Has(restartOption):
		err = errors.New("the method cg does not take the option Restart")
	}
	return given, err
}

// describe names an operator, so that the ranks can compare theirs.
func describe(o Operator) string {
	switch o := o.(type) {
	case nil:
		return "nil"
	case *Matrix:
		if o == nil || o.team == nil {
			return "no matrix"
		}
		return fmt.Sprintf("matrix #%d (%s)", o.number, human.Abridge(o.String()))
	case *Multigrid:
		if o != nil {
			return "amg of " + describe(o.matrix)
		}
	case *Preconditioner:
		if o != nil {
			return preconditionerName(o) + " of " + describe(o.matrix)
		}
	}
	return fmt.Sprintf("a %T", o)
}
