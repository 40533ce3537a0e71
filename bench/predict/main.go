// Predict checks trine predict and trine plan against real runs on one and two ranks. It
// calibrates, records every prediction, and only then runs the cases, none of which the
// calibration has timed. It prints Markdown tables, puts them in docs/performance.md, and fails
// if a median error reaches 20%. Run it from the top of the repository:
//
//	make bench-predict
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/internal/timing"
)

var (
	build   = flag.String("build", "build", "the `directory` that has trine and pingpong, and gets the profile, inputs and predictions")
	profile = flag.String("profile", "", "use this `file` instead of calibrating")
	rounds  = flag.Int("rounds", 5, "how often to calibrate, predict and run each case")
	only    = flag.String("only", "", "run the suites whose names match this `regexp`: latency, cg, moves")
	page    = flag.String("page", filepath.Join("docs", "performance.md"), "the page to update, or nothing")
)

const target = 0.2

func main() {
	flag.Parse()
	ctx, stop := launch.Interruptible(context.Background())
	err := validate(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "predict:", err)
		os.Exit(1)
	}
}

func validate(ctx context.Context) (missed error) {
	pattern, err := regexp.Compile(*only)
	if err != nil || *rounds < 1 || flag.NArg() > 0 {
		return errors.Join(errors.New("it takes only flags, with a valid -only and -rounds; -help lists them"), err)
	}
	suites := slices.DeleteFunc([]*suite{{name: "latency", predict: latencies}, {name: "cg", predict: solves, judged: true}, {name: "moves", predict: moves, judged: true}},
		func(s *suite) bool { return !pattern.MatchString(s.name) })
	calibrates := *profile == ""
	if calibrates {
		*profile = filepath.Join(*build, "machine.json")
	}
	// A shared machine's speed drifts, so one calibration is as much a sample as one launch.
	for round := range *rounds {
		fmt.Fprintf(os.Stderr, "round %d of %d\n", round+1, *rounds)
		if calibrates {
			if _, err := run(ctx, 2, "trine", "calibrate", "--out", *profile, "--json"); err != nil {
				return err
			}
		}
		for _, s := range suites {
			if err := s.run(ctx); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	for _, s := range suites {
		text, median := tabulate(s.rounds)
		fmt.Printf("\n## %s\n\n%s", s.name, text)
		if *page != "" {
			if err := timing.Publish(*page, "predict "+s.name, text); err != nil {
				return err
			}
		}
		if s.judged && median >= target {
			missed = errors.Join(missed, fmt.Errorf("%s: the median error is %.0f%%, and the target is under %.0f%%", s.name, 100*median, 100*target))
		}
	}
	return missed
}

// An answer has the keys of all the commands that are run.
type answer struct {
	Seconds     float64  `json:"seconds"`
	Low         float64  `json:"low_seconds"`
	High        float64  `json:"high_seconds"`
	Compute     float64  `json:"compute_seconds,omitempty"`
	Solve       float64  `json:"solve_seconds,omitempty"`
	Iterations  int      `json:"iterations,omitempty"`
	Predictions []answer `json:"predictions,omitempty"`
}

func run(ctx context.Context, ranks int, program string, args ...string) (a answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	path, err := filepath.Abs(filepath.Join(*build, program))
	if err != nil {
		return a, err
	}
	// One rank is bound too, or it would copy with both cores.
	job := launch.Job{Ranks: ranks, Program: path, Args: args, Env: []string{"OMPI_MCA_hwloc_base_binding_policy=core"}}
	cmd, err := job.Command(ctx)
	if err != nil {
		return a, err
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if fmt.Fprint(os.Stderr, &stderr); err == nil {
		err = json.Unmarshal(output, &a)
	}
	if err != nil {
		return a, fmt.Errorf("%s %s: %w", program, strings.Join(args, " "), err)
	}
	return a, nil
}
