package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/timing"
)

type suite struct {
	name    string
	predict func(context.Context) ([]trial, error)
	judged  bool
	rounds  [][]trial
}

// A trial is a prediction, and the command that puts it to the test.
type trial struct {
	Name      string   `json:"name"`
	Ranks     int      `json:"ranks"`
	Command   []string `json:"command"`
	Predicted answer   `json:"predicted"`
	measured  float64
}

// run adds a round.
func (s *suite) run(ctx context.Context) error {
	trials, err := s.predict(ctx)
	if err != nil {
		return err
	}
	record, err := json.MarshalIndent(trials, "", " ")
	if err := cmp.Or(err, atomicfile.Write(filepath.Join(*build, fmt.Sprintf("predicted-%s-%d.json", s.name, len(s.rounds))), record)); err != nil {
		return err
	}
	for i, t := range trials {
		a, err := run(ctx, t.Ranks, t.Command[0], t.Command[1:]...)
		if err != nil {
			return err
		}
		trials[i].measured = cmp.Or(a.Solve, a.Seconds)
	}
	s.rounds = append(s.rounds, trials)
	return nil
}

// tabulate also returns the median error.
func tabulate(rounds [][]trial) (string, float64) {
	var b strings.Builder
	var errs, baseline, single []float64
	b.WriteString("| Case | Ranks | Predicted | Measured | Error |\n|---|--:|--:|--:|--:|\n")
	covered := 0
	for i, t := range rounds[0] {
		var predictions, computes, times []float64
		for _, round := range rounds {
			p, seconds := round[i].Predicted, round[i].measured
			predictions, computes, times = append(predictions, p.Seconds), append(computes, p.Compute), append(times, seconds)
			if single = append(single, math.Abs(p.Seconds/seconds-1)); p.Low <= seconds && seconds <= p.High {
				covered++
			}
		}
		predicted, compute, measured := timing.Median(predictions), timing.Median(computes), timing.Median(times)
		fmt.Fprintf(&b, "| %s | %d | %s | %s | %+.0f%% |\n", t.Name, t.Ranks, human.Seconds(predicted), human.Seconds(measured), 100*(predicted/measured-1))
		if errs = append(errs, math.Abs(predicted/measured-1)); compute > 0 {
			baseline = append(baseline, math.Abs(compute/measured-1))
		}
	}
	fmt.Fprintf(&b, "\nThe median error is **%.0f%%** and the worst **%.0f%%**", 100*timing.Median(errs), 100*slices.Max(errs))
	if baseline != nil {
		fmt.Fprintf(&b, "; by compute time alone they are %.0f%% and %.0f%%", 100*timing.Median(baseline), 100*slices.Max(baseline))
	}
	fmt.Fprintf(&b, ".\nOne calibration against one launch errs by %.0f%% in the median and %.0f%% at worst, and the intervals held %d of %d launches.\nThe processor was %s.\n",
		100*timing.Median(single), 100*slices.Max(single), covered, len(single), timing.Processor())
	return b.String(), timing.Median(errs)
}
