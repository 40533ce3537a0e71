package perfmodel

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/costs/perfoption"
)

// An Option changes a prediction. The zero Option changes nothing, and of two alike the later
// counts. Making one is not collective.
type Option option.Of[settings]

type settings = perfoption.Settings

// Iterations gives the number of iterations, which is otherwise counted or estimated.
func Iterations(n int) Option {
	return Option(option.New(perfoption.Iterations, "Iterations", func(s *settings) { s.Iterations = n }))
}

// Tolerance sets the relative residual that the solve must reach. The default is 1e-8.
func Tolerance(relative float64) Option {
	return Option(option.New(perfoption.Tolerance, "Tolerance", func(s *settings) { s.Tolerance = relative }))
}

// Efficiency sets the parallel efficiency that [Forecast.Efficient] meets. The default is 0.7.
func Efficiency(target float64) Option {
	return Option(option.New(perfoption.Efficiency, "Efficiency", func(s *settings) { s.Efficiency = target }))
}

// RanksPerHost sets how many consecutive ranks share a host. By default, as many do as in
// the calibration.
func RanksPerHost(n int) Option {
	return Option(option.New(perfoption.RanksPerHost, "RanksPerHost", func(s *settings) { s.RanksPerHost = n }))
}

// applyOptions returns the checked settings of a prediction that takes some kinds of option.
func applyOptions(takes option.Kind, options []Option) (settings, error) {
	s := settings{Tolerance: 1e-8, Efficiency: 0.7}
	given, err := option.Apply(&s, takes, options)
	switch {
	case err != nil:
	case given.Has(perfoption.Iterations) && s.Iterations < 1:
		err = fmt.Errorf("the number of iterations is %d; it must be at least 1", s.Iterations)
	case given.Has(perfoption.RanksPerHost) && s.RanksPerHost < 1:
		err = fmt.Errorf("the number of ranks on a host is %d; it must be at least 1", s.RanksPerHost)
	case !(s.Tolerance >= 1e-16 && s.Tolerance < 1):
		err = fmt.Errorf("the tolerance is %v; it must be at least 1e-16 and below 1", s.Tolerance)
	case !(s.Efficiency > 0 && s.Efficiency <= 1):
		err = fmt.Errorf("the efficiency is %v; it must be above 0 and at most 1, such as 0.7", s.Efficiency)
	}
	return s, err
}
