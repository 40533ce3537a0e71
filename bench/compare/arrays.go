package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/timing"
)

// A cell is one operation at one size, as bench/wide and its peers name them.
type cell struct{ Work, Size string }

// A survey is the median seconds of each program in each cell.
type survey struct {
	works   []string
	seconds map[cell]map[string]float64
}

// surveyOf times a group of bench/wide in turns with its peers, and compares their results.
func surveyOf(ctx context.Context, group string, numPy bool, sizes ...int) (*survey, error) {
	fmt.Fprintln(os.Stderr, "timing", group)
	args := append([]string{group}, words(sizes...)...)
	programs := []variant{{program: "gowide", args: args}, {program: "wide", args: args}}
	if numPy {
		programs = append(programs, variant{program: pythonProgram(), args: append([]string{filepath.Join(*root, "bench", "peers", "wide.py")}, args...)})
	}
	s, times, checks := &survey{seconds: map[cell]map[string]float64{}}, map[cell]map[string][]float64{}, map[cell]float64{}
	for range *launches {
		for i, e := range programs {
			output, err := e.output(ctx, []int{ranks, ranks, 1}[i])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.program, err)
			}
			for lines := json.NewDecoder(bytes.NewReader(output)); lines.More(); {
				var row struct {
					cell
					Who            string
					Seconds, Check float64
				}
				if err := lines.Decode(&row); err != nil {
					return nil, fmt.Errorf("%s: %w", e.program, err)
				}
				if i == 0 && !slices.Contains(s.works, row.Work) {
					s.works = append(s.works, row.Work)
				}
				if times[row.cell] == nil {
					times[row.cell], s.seconds[row.cell], checks[row.cell] = map[string][]float64{}, map[string]float64{}, row.Check
				}
				if first := checks[row.cell]; first != 0 && row.Check != 0 && !(math.Abs(row.Check/first-1) < 1e-6) {
					return nil, fmt.Errorf("%s at %s gives %v in Trine, and %v in %s", row.Work, row.Size, first, row.Check, row.Who)
				}
				times[row.cell][row.Who] = append(times[row.cell][row.Who], row.Seconds)
				s.seconds[row.cell][row.Who] = timing.Median(slices.Clone(times[row.cell][row.Who]))
			}
		}
	}
	return s, nil
}

// at returns Trine's seconds in a cell, and their ratio to the best peer's, or NaN if there is none.
func (s *survey) at(work string, size int) (seconds, ratio float64) {
	by, best := s.seconds[cell{work, strconv.Itoa(size)}], math.NaN()
	for who, t := range by {
		if who != "trine" && !(t >= best) {
			best = t
		}
	}
	return by["trine"], by["trine"] / best
}

// table adds a row for each operation, and returns the geometric mean of the ratios at each size.
func (s *survey) table(r *report, title string, sizes []int, mean bool) (means []float64) {
	heading, logs, counts := []string{title}, make([]float64, len(sizes)), make([]float64, len(sizes))
	for _, n := range sizes {
		heading = append(heading, strconv.Itoa(n), "/ peer")
	}
	r.heading(heading...)
	for _, work := range s.works {
		cells := []string{work}
		for k, n := range sizes {
			seconds, over := s.at(work, n)
			if cells = append(cells, ms(result{Seconds: seconds}), ""); !math.IsNaN(over) {
				cells[len(cells)-1], logs[k], counts[k] = ratio(over), logs[k]+math.Log(over), counts[k]+1
			}
		}
		r.row(cells...)
	}
	cells := []string{"geometric mean"}
	for k := range sizes {
		means = append(means, math.Exp(logs[k]/counts[k]))
		cells = append(cells, "", ratio(means[k]))
	}
	if mean {
		r.row(cells...)
	}
	return means
}

// buildWide returns the sizes of a matrix in cache, in the shared cache and out of both. The Fortran needs multiples of 4.
func buildWide(ctx context.Context) (sizes []int, err error) {
	if err := makePeers(ctx, *out, scalapackFlag(), "wide"); err != nil {
		return nil, err
	}
	for _, n := range []int{256, 1000, 4096} {
		sizes = append(sizes, max(scaled(n)/4*4, 8))
	}
	return sizes, tool(ctx, "go", "build", "-tags", mpibuild.Tags, "-o", filepath.Join(*out, "gowide"), "./bench/wide")
}

// regularOperations times the array library against Fortran and MPI.
func regularOperations(ctx context.Context) (*report, error) {
	sizes, err := buildWide(ctx)
	if err != nil {
		return nil, err
	}
	const tiny = 8
	s, err := surveyOf(ctx, "ops", false, append([]int{tiny}, sizes...)...)
	if err != nil {
		return nil, err
	}
	r := new(report)
	means := s.table(r, "Operation", sizes, true)
	r.atMost(means[0], 1.5, "the mean in cache")
	r.atMost(means[2], 1, "the mean out of cache")
	for _, work := range s.works {
		for _, n := range sizes {
			switch _, over := s.at(work, n); {
			case work == "halo":
				r.atMost(over, 1.1, fmt.Sprint(work, " at ", n))
			case strings.Contains(work, "stencil"):
				r.atMost(over, 1.3, fmt.Sprint(work, " at ", n))
			case !strings.Contains(work, "map ") && !strings.Contains(work, "zip "):
				r.atMost(over, 1.5, fmt.Sprint(work, " at ", n))
			}
		}
	}
	// Fortran's sum of so few elements is its allreduce.
	allreduce := s.seconds[cell{"sum", strconv.Itoa(tiny)}]["fortran"]
	r.heading("8x8", "Trine", "In allreduces")
	for _, work := range []string{"fill", "zip x+y", "forall x+y*z", "sum", "sum along 1", "cshift 1", "halo", "stencil 5"} {
		seconds, _ := s.at(work, tiny)
		r.row(work, ms(result{Seconds: seconds}), ratio(seconds/allreduce))
		r.atMost(seconds/allreduce, 4, work+" at 8, in allreduces")
	}
	edges := []int{max(sizes[0]/16*4, 8), sizes[0]}
	if s, err = surveyOf(ctx, "stencil3", false, edges...); err != nil {
		return nil, err
	}
	s.table(r, "On a cube", edges, false)
	_, over := s.at("stencil 7", edges[0])
	r.atMost(over, 1.3, "stencil 7")
	return r, nil
}

// otherOperations times irregular operations, new arrays and moves, against the better of Fortran and NumPy.
func otherOperations(ctx context.Context) (*report, error) {
	sizes, err := buildWide(ctx)
	if err != nil {
		return nil, err
	}
	version, err := exec.CommandContext(ctx, pythonProgram(), "-c", "import numpy; print(numpy.__version__, end='')").Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s lacks NumPy; scripts/setup.sh numpy installs Debian's, and -python names another", errNoPeer, pythonProgram())
	}
	r := new(report)
	for _, group := range []struct{ name, title string }{{"irregular", "Irregular"}, {"memory", "New arrays"}, {"moves", "Moves"}} {
		s, err := surveyOf(ctx, group.name, group.name != "moves", sizes...)
		if err != nil {
			return nil, err
		}
		if means := s.table(r, group.title, sizes, group.name == "irregular"); group.name == "irregular" {
			r.atMost(slices.Max(means), 2, "the mean of the irregular operations")
		}
	}
	fmt.Fprintf(&r.text, "\nNumPy is %s.\n", version)
	return r, nil
}

func pythonProgram() string { return cmp.Or(*python, "/usr/bin/python3") }
