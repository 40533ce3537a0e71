// Package perfoption has what the options of package perfmodel set, and the one option that
// only the command and the tests use.
package perfoption

import "github.com/trine-hpc/trine/internal/base/option"

// Settings are those of a prediction. A count of 0 stands for its default.
type Settings struct {
	Iterations, RanksPerHost int
	Tolerance, Efficiency    float64
}

// The kinds of option.
const (
	Effort option.Kind = 1 << iota
	Iterations
	Tolerance
	Efficiency
	RanksPerHost
)

// Quick makes a calibration take about a second, over small sizes only.
var Quick = option.New[Settings](Effort, "Quick", nil)
