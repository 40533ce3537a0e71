// Compare times Trine against the programs in bench/peers on two ranks, and prints
// Markdown tables. It fails if Trine, in its default settings, misses a target. Run it
// from the top of the repository:
//
//	make bench BENCHFLAGS='-size 512 -only redistribute -cases ad'
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/trine-hpc/trine/internal/flavor"
	"github.com/trine-hpc/trine/internal/launch"
)

var (
	size     = flag.Int("size", 4096, "rows and columns of the matrix")
	launches = flag.Int("launches", 9, "launches of each program")
	repeats  = flag.Int("repeats", 9, "timed repeats in each launch")
	only     = flag.String("only", "", "run the benchmarks whose names match this `regexp`, such as redistribute or jacobi")
	letters  = flag.String("cases", "abcdef", "the cases of redistribution to run")
	timeout  = flag.Duration("timeout", 2*time.Minute, "limit for each launch")
	root     = flag.String("root", ".", "the top of the repository")
	out      = flag.String("out", filepath.Join("build", "bench-"+flavor.Tag), "directory for the programs")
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
	moves, err := chooseMoves(*letters, *size)
	if err != nil {
		return err
	}
	chosen, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	duels := slices.DeleteFunc(allDuels(*size, *repeats), func(d duel) bool { return !chosen.MatchString(d.name) })
	if !chosen.MatchString("redistribute") {
		if moves = nil; len(duels) == 0 {
			return fmt.Errorf("-only %q matches no benchmark", *only)
		}
	}
	dir, err := filepath.Abs(*out)
	if err != nil {
		return err
	}
	if err := build(ctx, dir); err != nil {
		return err
	}
	fmt.Printf("On %d ranks of %s, in ms: medians of %d launches of %d repeats.\n", ranks, flavor.Name, *launches, *repeats)
	return errors.Join(compareMoves(ctx, dir, moves), compareDuels(ctx, dir, duels))
}

func compareDuels(ctx context.Context, dir string, duels []duel) (missed error) {
	for i, d := range duels {
		line, met, err := duelRow(ctx, dir, d)
		if err != nil {
			return fmt.Errorf("%s: %w", d.name, err)
		}
		if i == 0 {
			line = "\n" + duelHeading + line
		}
		if fmt.Print(line); !met {
			missed = errors.Join(missed, fmt.Errorf("%s misses its target", d.name))
		}
	}
	return missed
}

func compareMoves(ctx context.Context, dir string, moves []move) error {
	if len(moves) == 0 {
		return nil
	}
	var rows []row
	for _, m := range moves {
		fmt.Fprintf(os.Stderr, "case %s: %s to %s\n", m.letter, m.from, m.to)
		r, err := measure(ctx, dir, m)
		if err != nil {
			return fmt.Errorf("case %s: %w", m.letter, err)
		}
		rows = append(rows, r)
	}
	fmt.Printf("\nRedistribution of %dx%[1]d float64:\n\n%s", *size, table(rows))
	return verdict(rows)
}

func build(ctx context.Context, dir string) error {
	cc, err := flavor.C()
	if err != nil {
		return err
	}
	fortran, err := flavor.Fortran()
	if err != nil {
		return err
	}
	for _, args := range [][]string{
		{"make", "-s", "-C", "bench/peers", "OUT=" + dir, "MPICC=" + cc, "MPIFORT=" + fortran, "SCALAPACK=-lscalapack-" + flavor.Tag, "alltoallw", "gemr2d", "copy", "jacobi", "gesv", "pingpong"},
		{"go", "build", "-tags", flavor.Tag, "-o", filepath.Join(dir, "trine"), "./cmd/trine"},
	} {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir = *root
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("building with %s: %w\n%s", args[0], err, output)
		}
	}
	return nil
}
