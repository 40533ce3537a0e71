package perfmodel

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// An Option changes a calibration or a prediction. The zero Option changes nothing, and of
// two alike the later counts. Making one is not collective.
type Option struct {
	name  string
	apply func(*settings) error
}

type settings struct {
	quick                 bool
	iterations, perHost   int
	tolerance, efficiency float64
}

// Quick makes [Calibrate] take about a second, over small sizes only. It is for trying a set-up.
var Quick = Option{"Quick", func(s *settings) error { s.quick = true; return nil }}

// Iterations gives the number of iterations, which is otherwise counted or estimated.
func Iterations(n int) Option {
	return Option{"Iterations", func(s *settings) error {
		s.iterations = n
		return need(n > 0, "the number of iterations is %d; it must be at least 1", n)
	}}
}

// Tolerance sets the relative residual that the solve must reach. The default is 1e-8.
func Tolerance(relative float64) Option {
	return Option{"Tolerance", func(s *settings) error {
		s.tolerance = relative
		return need(relative >= 1e-16 && relative < 1, "the tolerance is %v; it must be at least 1e-16 and below 1", relative)
	}}
}

// Efficiency sets the parallel efficiency that [Forecast.Efficient] meets. The default is 0.7.
func Efficiency(target float64) Option {
	return Option{"Efficiency", func(s *settings) error {
		s.efficiency = target
		return need(target > 0 && target <= 1, "the efficiency is %v; it must be above 0 and at most 1, such as 0.7", target)
	}}
}

// RanksPerHost sets how many consecutive ranks share a host. By default, as many do as in
// the calibration.
func RanksPerHost(n int) Option {
	return Option{"RanksPerHost", func(s *settings) error {
		s.perHost = n
		return need(n > 0, "the number of ranks on a host is %d; it must be at least 1", n)
	}}
}

func need(ok bool, format string, values ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, values...)
}

func settle(ctx context.Context, options []Option, taken ...string) (settings, error) {
	s := settings{tolerance: 1e-8, efficiency: 0.7}
	if ctx == nil {
		return s, errors.New("the context is nil; pass context.Background()")
	}
	for _, o := range options {
		if o.apply == nil {
			continue
		}
		if !slices.Contains(taken, o.name) {
			return s, fmt.Errorf("it does not take the option %s", o.name)
		}
		if err := o.apply(&s); err != nil {
			return s, err
		}
	}
	return s, nil
}
