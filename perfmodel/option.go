package perfmodel

import (
	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
)

// An Option changes a calibration or a prediction. The zero Option changes nothing, and of two alike the later
// counts. Making one is not collective.
type Option option.Of[settings]

// A count of 0 stands for its default.
type settings struct {
	iterations, ranksPerHost int
	tolerance, efficiency    float64
}

const (
	quickOption option.Kind = 1 << iota
	iterationsOption
	perHostOption
	solveOption // the others that only PredictCG takes
)

type private = hidden.Field[internals] //nolint:unused // the command reaches it

// internals has what only the command needs. It reaches them by hidden.Of(Profile{}).
type internals struct{}

// Quick makes [Calibrate] take about a second, over small sizes only.
func (internals) Quick() Option { return Option(option.New[settings](quickOption, "Quick", nil)) }

// Iterations gives the number of iterations, which is otherwise counted or estimated.
func Iterations(n int) Option {
	return Option(option.New(iterationsOption, "Iterations", func(s *settings) { s.iterations = n }))
}

// Tolerance sets the relative residual that the solve must reach. The default is 1e-8.
func Tolerance(relative float64) Option {
	return Option(option.New(solveOption, "Tolerance", func(s *settings) { s.tolerance = relative }))
}

// Efficiency sets the parallel efficiency that [Forecast.Efficient] meets. The default is 0.7.
func Efficiency(target float64) Option {
	return Option(option.New(solveOption, "Efficiency", func(s *settings) { s.efficiency = target }))
}

// RanksPerHost sets how many consecutive ranks share a host. By default, as many do as in
// the calibration.
func RanksPerHost(n int) Option {
	return Option(option.New(perHostOption, "RanksPerHost", func(s *settings) { s.ranksPerHost = n }))
}

// applyOptions returns the settings of a prediction that takes some kinds of option, and stops at a wrong one.
func applyOptions(takes option.Kind, options []Option) settings {
	s := settings{tolerance: 1e-8, efficiency: 0.7}
	given := collective.Must(option.Apply(&s, takes, options))
	collective.Require(!given.Has(iterationsOption) || s.iterations >= 1, "the number of iterations is %d; it must be at least 1", s.iterations)
	collective.Require(!given.Has(perHostOption) || s.ranksPerHost >= 1, "the number of ranks on a host is %d; it must be at least 1", s.ranksPerHost)
	collective.Require(s.tolerance >= 1e-16 && s.tolerance < 1, "the tolerance is %v; it must be at least 1e-16 and below 1", s.tolerance)
	collective.Require(s.efficiency > 0 && s.efficiency <= 1, "the efficiency is %v; it must be above 0 and at most 1, such as 0.7", s.efficiency)
	return s
}
