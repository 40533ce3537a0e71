package sparse

import (
	"errors"
	"fmt"
)

// An Option changes how a solver works. The zero Option changes nothing, and of two
// alike the later counts. Making one is not collective.
type Option struct{ apply func(*settings) }

type settings struct {
	tolerance      float64
	limit          int
	restart        int
	restartGiven   bool
	preconditioner Operator
}

// Tolerance sets the relative residual ‖b - a·x‖₂/‖b‖₂ to reach, however the rows are scaled, as
// far as the rounding of large rows allows. The solver also goes on until it estimates the
// relative error of x at no more than 100 times that. The default is 1e-8.
func Tolerance(relative float64) Option {
	return Option{func(s *settings) { s.tolerance = relative }}
}

// MaxIterations sets the most iterations to take. The default is 10,000.
func MaxIterations(n int) Option { return Option{func(s *settings) { s.limit = n }} }

// Precondition gives an operator that approximates the matrix's inverse, or nil for none,
// which is the default. It must be the same linear map at every step.
func Precondition(m Operator) Option { return Option{func(s *settings) { s.preconditioner = m }} }

// Restart sets how many iterations [GMRES] takes before it starts afresh, from 1 to 10,000.
// Each costs a vector. The default is 30.
func Restart(n int) Option {
	return Option{func(s *settings) { s.restart, s.restartGiven = n, true }}
}

const maxRestart = 10_000

func settle(options []Option, restarts bool) (settings, error) {
	s := settings{tolerance: 1e-8, limit: 10_000, restart: 30}
	for _, o := range options {
		if o.apply != nil {
			o.apply(&s)
		}
	}
	switch {
	case !(s.tolerance >= 0 && s.tolerance < 1):
		return s, fmt.Errorf("the tolerance is %v; it must be at least 0 and below 1", s.tolerance)
	case s.limit < 0:
		return s, fmt.Errorf("the iteration limit is %d; it cannot be negative", s.limit)
	case s.restartGiven && !restarts:
		return s, errors.New("it does not take the option Restart")
	case s.restart < 1 || s.restart > maxRestart:
		return s, fmt.Errorf("the restart length is %d; it must be from 1 to %d", s.restart, maxRestart)
	}
	return s, nil
}
