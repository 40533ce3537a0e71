package perfmodel

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/internal/costs/perfoption"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
)

// A Time is a prediction, with a 90% interval.
type Time struct {
	Seconds float64 `json:"seconds"`
	Low     float64 `json:"low_seconds"`
	High    float64 `json:"high_seconds"`
	// Extrapolated has a word for each way in which the prediction goes beyond what was
	// measured: "ranks", "network", "size", "iterations", "partition" or "calibration".
	// If there is any, the interval is a guess too.
	Extrapolated []string `json:"extrapolated"`
}

func timeOf(r fit.Range, extrapolated machine.Extrapolations) Time {
	return Time{r.Mid, r.Low, r.High, extrapolated.Names()}
}

// PredictMove predicts a redistribution of elements of the given size, once its
// plan and its target exist. It takes the option [RanksPerHost], and has the limits of
// [redistribute.Price]. Not collective.
func (p *Profile) PredictMove(from, to *layout.Layout, elementBytes int, options ...Option) (Time, error) {
	s, err := applyOptions(perfoption.RanksPerHost, options)
	var cost redistribute.Cost
	switch {
	case err != nil:
	case p.missing():
		err = errNoProfile
	case elementBytes < 1:
		err = fmt.Errorf("an element cannot take %d bytes", elementBytes)
	default:
		cost, err = redistribute.Price(from, to)
	}
	if err != nil {
		return Time{}, fmt.Errorf("perfmodel.PredictMove: %w", err)
	}
	job := p.fitted.Job(to.Ranks(), s.RanksPerHost)
	time := job.Move(from, to, cost, elementBytes)
	return timeOf(time, job.Extrapolated), nil
}
