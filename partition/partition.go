// Package partition turns a sequential Go function of loops over slices into a parallel
// Trine program. It is what trine parallelize calls. Nothing in it is collective or needs MPI.
//
// For a function Jacobi it writes two: JacobiParallel, which takes a team and the same
// parameters, and JacobiDistributed, which takes distributed arrays. Both give the original's
// results bit for bit, unless [Reassociate] is given or the compiler fuses multiplications and additions.
//
// The analysis uses go/types, and the Integer Set Library, which it loads on first use.
package partition

import (
	"cmp"
	"context"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/partition/internal/emit"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/plan"
	"github.com/trine-hpc/trine/partition/internal/poly"
	"github.com/trine-hpc/trine/partition/internal/source"
	"github.com/trine-hpc/trine/partition/internal/vector"
)

// An Option changes a translation. The zero Option changes nothing.
type Option option.Of[settings]

type settings struct {
	plan.Options
	test     bool
	assembly bool
	replaces string
}

func newOption(text string, apply func(*settings)) Option {
	return Option(option.New(option.General, text, apply))
}

var (
	// Reassociate lets ranks share a floating-point sum or product, which changes its last bits.
	Reassociate = newOption("Reassociate", func(s *settings) { s.Reassociate = true })
	// WithTest asks for [Result.Test].
	WithTest = newOption("WithTest", func(s *settings) { s.test = true })
)

// Ranks has the layouts chosen for so many ranks; the code runs on any number. The default,
// or 0, stands for 8.
func Ranks(n int) Option { return newOption("Ranks", func(s *settings) { s.Ranks = n }) }

// Size has the layouts chosen as if every integer parameter and length were n. The default,
// or 0, gives the largest array millions of elements.
func Size(n int) Option { return newOption("Size", func(s *settings) { s.Size = n }) }

// Replacing names the file that the code will be written to, so that it is not read.
func Replacing(path string) Option {
	return newOption("Replacing", func(s *settings) { s.replaces = path })
}

// WithAssembly has innermost loops vectorised, in assembly that goes beside the code. It is [Replacing] too.
func WithAssembly(path string) Option {
	return newOption("WithAssembly", func(s *settings) { s.replaces, s.assembly = path, true })
}

// A Result is a translation.
type Result struct {
	Code []byte // a file for the function's package
	Test []byte // and one that compares it with the original
	// Beside has the files that Code needs under [WithAssembly], by their paths from its folder.
	Beside map[string][]byte
	Report Report
}

// maxSize keeps the analysis's counts within an int.
const maxSize = 1_000_000_000

// Translate translates a function of a file. Code that it cannot analyse runs serially, as the
// report says; what cannot even do that is an error with its line. The analysis ends with ctx.
func Translate(ctx context.Context, file, function string, options ...Option) (result *Result, err error) {
	var s settings
	if _, err := option.Apply(&s, option.General, options); err != nil {
		return nil, err
	}
	if s.Ranks < 0 || s.Size < 0 || s.Size > maxSize {
		return nil, fmt.Errorf("cannot plan for %d ranks and a size of %d; the size is at most %d", s.Ranks, s.Size, maxSize)
	}
	pkg, err := source.Load(file, s.replaces, carried{}, false)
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
	program, extended, err := pkg.Translate(ctx, world, function)
	if err != nil {
		return nil, err
	}
	if err := pkg.CheckFree(emit.Names(program)); err != nil {
		return nil, err
	}
	s.Ranks = cmp.Or(s.Ranks, 8)
	p, err := plan.Make(world, program, s.Options)
	if err != nil {
		return nil, err
	}
	var vectors *vector.Options
	if s.assembly {
		o, err := s.vectorOptions(pkg.Syntax(), file, "parallelize")
		if vectors = &o; err != nil {
			return nil, err
		}
	}
	out, err := emit.Functions(p, extended, vectors)
	result = &Result{Code: out.Code, Beside: s.beside(out.Assembly, out.Apart), Report: newReport(p, out)}
	if err == nil && s.test {
		result.Test, err = emit.Test(p)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}
