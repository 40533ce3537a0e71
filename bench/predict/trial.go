package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/human"
	"github.com/trine-hpc/trine/internal/outfile"
	"github.com/trine-hpc/trine/internal/timing"
)

type suite struct {
	name    string
	predict func(context.Context) ([]trial, error)
	judged  bool
}

// A trial is a prediction, and the command that puts it to the test.
type trial struct {
	Name      string   `json:"name"`
	Ranks     int      `json:"ranks"`
	Command   []string `json:"command"`
	Predicted answer   `json:"predicted"`
	measured  []float64
}

func (s suite) run(ctx context.Context) ([]trial, error) {
	trials, err := s.predict(ctx)
	if err != nil {
		return nil, err
	}
	record, err := json.MarshalIndent(trials, "", " ")
	if err := cmp.Or(err, outfile.Write(filepath.Join(*build, "predicted-"+s.name+".json"), record)); err != nil {
		return nil, err
	}
	// Taking turns spreads a noisy spell over all trials.
	for launch := range *launches {
		fmt.Fprintf(os.Stderr, "%s: launch %d of %d\n", s.name, launch+1, *launches)
		for i, t := range trials {
			a, err := run(ctx, t.Ranks, t.Command[0], t.Command[1:]...)
			if err != nil {
				return nil, err
			}
			trials[i].measured = append(t.measured, cmp.Or(a.Solve, a.Seconds))
		}
	}
	return trials, nil
}

// tabulate also returns the median error.
func tabulate(trials []trial) (string, float64) {
	var b strings.Builder
	var errs, baseline []float64
	b.WriteString("| Case | Ranks | Predicted | Measured | Error |\n|---|--:|--:|--:|--:|\n")
	covered := 0
	for _, t := range trials {
		p, measured := t.Predicted, timing.Median(t.measured)
		fmt.Fprintf(&b, "| %s | %d | %s | %s | %+.0f%% |\n", t.Name, t.Ranks, human.Seconds(p.Seconds), human.Seconds(measured), 100*(p.Seconds/measured-1))
		if errs = append(errs, math.Abs(p.Seconds/measured-1)); p.Compute > 0 {
			baseline = append(baseline, math.Abs(p.Compute/measured-1))
		}
		for _, seconds := range t.measured {
			if p.Low <= seconds && seconds <= p.High {
				covered++
			}
		}
	}
	fmt.Fprintf(&b, "\nThe median error is **%.0f%%** and the worst **%.0f%%**", 100*timing.Median(errs), 100*slices.Max(errs))
	if baseline != nil {
		fmt.Fprintf(&b, "; by compute time alone they are %.0f%% and %.0f%%", 100*timing.Median(baseline), 100*slices.Max(baseline))
	}
	fmt.Fprintf(&b, ".\nThe intervals held %d of %d launches, on %s.\n", covered, len(trials)**launches, timing.Processor())
	return b.String(), timing.Median(errs)
}
