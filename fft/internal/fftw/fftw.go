// Package fftw has FFTW 3 transform lines. It loads the library on first use, so that nothing needs it to build.
//
// MKL exports FFTW's names. So every address comes from FFTW's own handle, and plans from
// its guru64 routines, which unlike the simpler ones call no other public name.
package fftw

/*
#include <stddef.h>
#include <stdlib.h>

typedef struct { ptrdiff_t n, in, out; } dim;
enum { COMPLEX, HALVING, REAL };

static void *plan(void *make, int form, dim line, dim batch, dim parts, void *in, void *out, int kind, unsigned flags) {
	dim loops[] = {batch, parts};
	switch (form) {
	case COMPLEX: return ((void *(*)(int, dim *, int, dim *, void *, void *, int, unsigned))make)(1, &line, 2, loops, in, out, kind, flags);
	case HALVING: return ((void *(*)(int, dim *, int, dim *, void *, void *, unsigned))make)(1, &line, 2, loops, in, out, flags);
	default: return ((void *(*)(int, dim *, int, dim *, void *, void *, int *, unsigned))make)(1, &line, 2, loops, in, out, &kind, flags);
	}
}

static void execute(void *routine, void *plan, char *in, ptrdiff_t in_step, char *out, ptrdiff_t out_step, ptrdiff_t count) {
	for (ptrdiff_t i = 0; i < count; i++)
		((void (*)(void *, void *, void *))routine)(plan, in + i * in_step, out + i * out_step);
}

static void destroy(void *routine, void *plan) { ((void (*)(void *))routine)(plan); }
static char *export_wisdom(void *routine) { return ((char *(*)(void))routine)(); }
static void forget_wisdom(void *routine) { ((void (*)(void))routine)(); }
static void import_wisdom(void *routine, char *text) { ((int (*)(char *))routine)(text); }
*/
import "C"

import (
	"fmt"
	"math"
	"runtime"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/fft/internal/scale"
	"github.com/trine-hpc/trine/internal/native/optional"
)

// A Kind is a transform of a line. None is scaled.
type Kind int

// The cosine and sine transforms come in the order of their types, 1 to 4.
const (
	Forward Kind = iota
	Backward
	FromReal
	ToReal // it destroys its input
	Cosine
	Sine = Cosine + 4
)

// Alignment is what the address of each line must be a multiple of.
const Alignment = 16

// A Problem is all that a plan depends on.
type Problem struct {
	Kind    Kind
	N       int
	Single  bool // precision
	Complex bool // both sides are; a cosine or sine transform then takes the two parts separately
	Measure bool
}

// A Side describes the input or the output of a line.
type Side struct {
	Count, Size int // of the elements
	Pitch       int // bytes between the lines of a batch
}

// A Plan transforms lines. Any number of goroutines may use it at once.
type Plan struct {
	Problem
	In, Out Side
	Batch   int // lines are done so many at a time

	plan, execute unsafe.Pointer
	// FFTW has no vector code for short real lines, so such a line is taken as a complex one of half the length, with these factors.
	turns []complex128
}

const maxPlans = 64

// FFTW's planner is not reentrant.
var planner = struct {
	sync.Mutex
	plans map[Problem]*Plan
}{plans: map[Problem]*Plan{}}

// New returns a plan for lines of at least one element.
func New(problem Problem) (*Plan, error) {
	library, prefix := optional.FFTW, "fftw_"
	if problem.Single {
		library, prefix = optional.FFTWSingle, "fftwf_"
	}
	handle, err := library.Load()
	if err != nil {
		return nil, err
	}
	planner.Lock()
	defer planner.Unlock()
	if p := planner.plans[problem]; p != nil {
		return p, nil
	}
	p := describe(problem)
	routine := func(name string) unsafe.Pointer { return handle.Symbol(prefix + name) }
	if p.make(routine); p.plan == nil {
		return nil, fmt.Errorf("FFTW has no plan for lines of %d elements", p.N)
	}
	runtime.AddCleanup(p, func(plan unsafe.Pointer) {
		planner.Lock()
		defer planner.Unlock()
		C.destroy(routine("destroy_plan"), plan)
	}, p.plan)
	if len(planner.plans) == maxPlans {
		clear(planner.plans)
	}
	planner.plans[problem] = p
	return p, nil
}

func describe(problem Problem) *Plan {
	n, word := problem.N, 8
	if problem.Single {
		word = 4
	}
	side := func(count, size int) Side {
		// An odd number of cache lines keeps a batch's lines out of each other's sets.
		return Side{count, size, ((count*size+63)/64 | 1) * 64}
	}
	// For short lines FFTW puts one in each lane of a vector. Given several longer ones, it estimates badly.
	p, short := &Plan{Problem: problem, In: side(n, word), Out: side(n, word), Batch: 1}, 32
	switch {
	case p.Kind == FromReal:
		p.Out = side(n/2+1, 2*word)
	case p.Kind == ToReal:
		p.In = side(n/2+1, 2*word)
	case p.Complex:
		p.In, p.Out, short = side(n, 2*word), side(n, 2*word), 64
	}
	if real := &p.In; (p.Kind == FromReal || p.Kind == ToReal) && n%8 == 0 && n <= 256 {
		sign, weight := -1.0, 0.5
		if p.Kind == ToReal {
			real, sign, weight = &p.Out, 1, 1
		}
		for k := range n / 4 {
			sin, cos := math.Sincos(2 * math.Pi * float64(k) / float64(n))
			p.turns = append(p.turns, complex(-weight*sin, sign*weight*cos))
		}
		real.Pitch, short = n*word, 128 // as in an array, whose lines can then be used where they lie
	}
	if n <= short {
		p.Batch = 8
	}
	return p
}

func (p *Plan) make(routine func(name string) unsafe.Pointer) {
	const destroyInput, preserveInput, estimate = 1, 1 << 4, 1 << 6
	flags, name, form, kind, parts := preserveInput, "dft", C.COMPLEX, 0, 1
	switch p.Kind {
	case Forward:
		kind = -1
	case Backward:
		kind = 1
	case FromReal:
		name, form = "dft_r2c", C.HALVING
	case ToReal:
		name, form, flags = "dft_c2r", C.HALVING, destroyInput
	default:
		name, form, kind = "r2r", C.REAL, []int{3, 5, 4, 6, 7, 9, 8, 10}[p.Kind-Cosine]
		if p.Complex {
			parts = 2
		}
	}
	n, inSize, outSize := p.N, p.In.Size/parts, p.Out.Size/parts
	if p.turns != nil {
		n, inSize, outSize = n/2, max(inSize, outSize), max(inSize, outSize)
		name, form, kind = "dft", C.COMPLEX, map[Kind]int{FromReal: -1, ToReal: 1}[p.Kind]
	}
	if !p.Measure {
		flags |= estimate
	}
	dim := func(n, in, out int) C.dim { return C.dim{C.ptrdiff_t(n), C.ptrdiff_t(in), C.ptrdiff_t(out)} }
	in, out := C.aligned_alloc(64, C.size_t(p.Batch*p.In.Pitch)), C.aligned_alloc(64, C.size_t(p.Batch*p.Out.Pitch))
	defer C.free(in)
	defer C.free(out)
	if in == nil || out == nil {
		return
	}

	// Even an estimate follows any timings that the process has gathered, so those are set aside meanwhile.
	wisdom := C.export_wisdom(routine("export_wisdom_to_string"))
	defer C.free(unsafe.Pointer(wisdom))
	C.forget_wisdom(routine("forget_wisdom"))
	p.execute = routine("execute_" + name)
	p.plan = C.plan(routine("plan_guru64_"+name), C.int(form), dim(n, parts, parts),
		dim(p.Batch, p.In.Pitch/inSize, p.Out.Pitch/outSize), dim(parts, 1, 1), in, out, C.int(kind), C.unsigned(flags))
	if C.forget_wisdom(routine("forget_wisdom")); wisdom != nil {
		C.import_wisdom(routine("import_wisdom_from_string"), wisdom)
	}
}

// Execute transforms lines that start so many bytes apart, rounding their number up to whole batches.
// Unless a batch is one line, the pitches must be the plan's. The two sides must not overlap.
func (p *Plan) Execute(out unsafe.Pointer, outPitch int, in unsafe.Pointer, inPitch, lines int) {
	if p.turns != nil && p.Kind == ToReal {
		p.pair(in, inPitch, lines)
	}
	C.execute(p.execute, p.plan, (*C.char)(in), C.ptrdiff_t(inPitch*p.Batch), (*C.char)(out), C.ptrdiff_t(outPitch*p.Batch), C.ptrdiff_t((lines+p.Batch-1)/p.Batch))
	if p.turns != nil && p.Kind == FromReal {
		p.pair(out, outPitch, lines)
	}
	runtime.KeepAlive(p)
}

// pair changes the spectra of complex lines into those of the real lines that have the same memory, or back.
func (p *Plan) pair(start unsafe.Pointer, pitch, lines int) {
	if p.Single {
		scale.Pair[complex64](start, pitch, lines, p.turns, p.Kind == ToReal)
	} else {
		scale.Pair[complex128](start, pitch, lines, p.turns, p.Kind == ToReal)
	}
}
