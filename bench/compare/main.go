// Compare times Trine against the programs in bench/peers on two ranks, prints
// Markdown tables, and puts them in docs/performance.md. It fails if Trine misses a
// target. Run it from the top of the repository:
//
//	make bench BENCHFLAGS='-launches 3 -only transposes'
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/mpi"
)

const ranks, usualSize = 2, 4096

// A suite makes one block of the page.
type suite struct {
	name string
	run  func(context.Context) (*report, error)
}

var suites = []suite{
	{"large", largeMoves}, {"odd", oddMoves}, {"small", smallMoves}, {"messages", messageMoves}, {"pencils", pencils},
	{"transposes", transposes}, {"fft", transforms}, {"calls", calls}, {"loops", loops}, {"dense", dense}, {"cg", conjugateGradients},
	{"operations", regularOperations}, {"irregular", otherOperations}, {"graphs", graphs}, {"techniques", techniques},
}

func suiteNames() string { return human.Join(suites, func(s suite) string { return s.name }, ", ") }

// scaled returns what stands for a usual size.
func scaled(n int) int { return max(n**size/usualSize, ranks) }

var (
	size     = flag.Int("size", usualSize, "rows and columns of the largest matrix; the others scale with it")
	launches = flag.Int("launches", 9, "launches of each program")
	repeats  = flag.Int("repeats", 9, "timed repeats in each launch")
	only     = flag.String("only", "", "run the suites whose names match this `regexp`: "+suiteNames())
	page     = flag.String("page", filepath.Join("docs", "performance.md"), "the page to update, or nothing")
	hostFile = flag.String("hostfile", "", "run on the hosts in this `file`, which has one slot for each, and leave the page alone")
	timeout  = flag.Duration("timeout", 2*time.Minute, "limit for each launch")
	python   = flag.String("python", "", "a Python `program` that has NumPy and mpi4py-fft; without it, Debian's NumPy is timed")
	root     = flag.String("root", ".", "the top of the repository")
	out      = flag.String("out", filepath.Join("build", "bench-"+mpibuild.Tag), "directory for the programs")
)

func main() {
	flag.Parse()
	ctx, stop := launch.Interruptible(context.Background())
	err := compare(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func compare(ctx context.Context) error {
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is not a flag; -help lists them", flag.Arg(0))
	}
	if *size < ranks || *launches < 1 || *repeats < 1 {
		return fmt.Errorf("-size must be at least %d, and -launches and -repeats at least 1", ranks)
	}
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(suites), func(s suite) bool { return !pattern.MatchString(s.name) })
	if len(chosen) == 0 {
		return fmt.Errorf("-only %q matches none of %s", *only, suiteNames())
	}
	if *out, err = filepath.Abs(*out); err != nil {
		return err
	}
	if err := build(ctx); err != nil {
		return err
	}
	var missed []string
	for _, s := range chosen {
		r, err := s.run(ctx)
		if errors.Is(err, errNoPeer) {
			missed = append(missed, s.name+": not run: "+err.Error())
			continue
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		text := fmt.Sprintf("%s\nIn ms, on %s under %s: medians of %d launches.\n", &r.text, timing.Processor(), mpi.Version(), *launches)
		fmt.Printf("\n## %s\n\n%s", s.name, text)
		// The page describes the usual sizes on one host under the default MPI.
		if *page != "" && *hostFile == "" && *size == usualSize && !mpibuild.MPICH {
			if err := publish(filepath.Join(*root, *page), s.name, text, r.bars); err != nil {
				return err
			}
		}
		for _, miss := range r.missed {
			missed = append(missed, s.name+": "+miss)
		}
	}
	if len(missed) > 0 {
		return errors.New("targets were missed:\n  " + strings.Join(missed, "\n  "))
	}
	return nil
}
