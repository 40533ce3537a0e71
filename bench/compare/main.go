// Compare times Trine's redistribution against MPI_Alltoallw and ScaLAPACK's
// pdgemr2d on two ranks, and prints a Markdown table. It fails unless Trine, in
// its default settings, beats both in every case. Run it from the top of the
// repository:
//
//	make bench BENCHFLAGS='-size 512 -cases ad'
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/trine-hpc/trine/internal/flavor"
	"github.com/trine-hpc/trine/internal/launch"
)

var (
	size     = flag.Int("size", 4096, "rows and columns of the matrix")
	launches = flag.Int("launches", 9, "launches of each program")
	repeats  = flag.Int("repeats", 9, "timed moves in each launch")
	letters  = flag.String("cases", "abcdef", "the cases to run")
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
	dir, err := filepath.Abs(*out)
	if err != nil {
		return err
	}
	if err := build(ctx, dir); err != nil {
		return err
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
	fmt.Printf("%dx%[1]d float64 on %d ranks of %s, in ms: medians of %d launches of %d moves.\n\n%s",
		*size, ranks, flavor.Name, *launches, *repeats, table(rows))
	return verdict(rows)
}

func build(ctx context.Context, dir string) error {
	cc, err := flavor.C()
	if err != nil {
		return err
	}
	for _, args := range [][]string{
		{"make", "-s", "-C", "bench/peers", "OUT=" + dir, "MPICC=" + cc, "SCALAPACK=-lscalapack-" + flavor.Tag, "alltoallw", "gemr2d", "copy"},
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
