// Package partition turns a sequential Go function of loops over slices into a parallel
// Trine program. It is what trine parallelize calls. Nothing in it is collective or needs MPI.
//
// For a function Jacobi it writes two: JacobiParallel, which takes a team and the same
// parameters, and JacobiDistributed, which takes distributed arrays. Both give the original's
// results bit for bit, unless [Options.Reassociate] is set.
//
// The analysis uses go/types, and the Integer Set Library, which it loads on first use.
package partition

import (
	"cmp"
	"context"
	"fmt"

	"github.com/trine-hpc/trine/partition/internal/emit"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/plan"
	"github.com/trine-hpc/trine/partition/internal/poly"
	"github.com/trine-hpc/trine/partition/internal/source"
)

// Options change a translation. The zero value suits most.
type Options struct {
	// Reassociate lets ranks share a floating-point sum or product, which changes its last bits.
	Reassociate bool
	// Test asks for [Result.Test].
	Test bool
	// Ranks and Size are what the choice of layouts is made for; the code runs with any. Size stands for
	// every integer parameter and length. By default they are 8, and what gives the largest array millions of elements.
	Ranks, Size int
	// Replaces is the file that the code will be written to, if any. It is not read.
	Replaces string
}

// A Result is a translation.
type Result struct {
	Code   []byte // a file for the function's package
	Test   []byte // and one that compares it with the original
	Report Report
}

// maxSize keeps the analysis's counts within an int.
const maxSize = 1_000_000_000

// Translate translates a function of a file. Code that it cannot analyse runs serially, as the
// report says; what cannot even do that is an error with its line. The analysis ends with ctx.
func Translate(ctx context.Context, file, function string, options Options) (result *Result, err error) {
	if options.Ranks < 0 || options.Size < 0 || options.Size > maxSize {
		return nil, fmt.Errorf("cannot plan for %d ranks and a size of %d; the size is at most %d", options.Ranks, options.Size, maxSize)
	}
	pkg, err := source.Load(file, []string{options.Replaces})
	if err != nil {
		return nil, err
	}
	sets, err := isl.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer sets.Close()
	defer isl.Recover(func(failure error) { result, err = nil, fmt.Errorf("%s: %w", file, failure) })
	world := poly.New(sets)
	program, err := pkg.Translate(ctx, world, function)
	if err != nil {
		return nil, err
	}
	if err := pkg.CheckFree(emit.Names(function)); err != nil {
		return nil, err
	}
	p, err := plan.Make(world, program, plan.Options{Reassociate: options.Reassociate, Ranks: cmp.Or(options.Ranks, 8), Size: options.Size})
	if err != nil {
		return nil, err
	}
	result = &Result{Report: newReport(p)}
	if result.Code, err = emit.Functions(p); err == nil && options.Test {
		result.Test, err = emit.Test(p)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}
