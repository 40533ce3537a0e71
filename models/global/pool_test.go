package global_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// A program draws random operands from a pool of arrays, and keeps a serial model of each.
type program struct {
	*rand.Rand
	t        *testing.T
	team     *runtime.Team // nil if only the models are wanted
	mappings *rand.Rand    // apart, so that the rest does not depend on the ranks
	shape    []int         // of most operands
	pool     []pooled
	used     []pooled // by this step
	log      []string // of this step
}

type pooled interface {
	verify(*program)
	free()
	mirrored
}

func newProgram(t *testing.T, team *runtime.Team, seed uint64) *program {
	return &program{Rand: rand.New(rand.NewPCG(seed, 1)), t: t, team: team, mappings: rand.New(rand.NewPCG(seed, 2))}
}

func (p *program) oneIn(n int) bool { return p.IntN(n) == 0 }

func oneOf[E any](p *program, choices ...E) E { return choices[p.IntN(len(choices))] }

func (p *program) note(format string, values ...any) {
	p.log = append(p.log, fmt.Sprintf(format, values...))
}

func (p *program) fail(format string, values ...any) {
	p.t.Fatalf("rank %d: %s\n%s", p.team.Rank(), fmt.Sprintf(format, values...), strings.Join(p.log, "\n"))
}

func (p *program) ok(err error) {
	if err != nil {
		p.fail("%v", err)
	}
}

// endStep compares the arrays that the step used with their models.
func (p *program) endStep() {
	for _, v := range p.used {
		v.verify(p)
	}
	p.used, p.log = nil, nil
}

func (p *program) end() {
	for _, v := range p.pool {
		v.verify(p)
		v.free()
	}
}

// A variable is an array of the pool.
type variable[T runtime.Element] struct {
	name  string
	array *runtime.Array[T]
	held  oracle.Case
	shape []int
	model []T  // in element order
	fresh bool // the values have just been drawn
}

func (v *variable[T]) free() { v.array.Free() }

func (v *variable[T]) verify(p *program) {
	view := v.array.Local()
	for local, index := range v.held.Elements(p.team.Rank()) {
		if got, want := view.At(local...), v.model[positionIn(v.shape, index)]; !identical(got, want) {
			p.fail("%s%v is %v, want %v", v.name, index, got, want)
		}
	}
}

// publish stores the model in the array, without the code under test.
func (v *variable[T]) publish(p *program) {
	if v.fresh = true; p.team != nil {
		view := v.array.Local()
		for local, index := range v.held.Elements(p.team.Rank()) {
			view.Set(v.model[positionIn(v.shape, index)], local...)
		}
	}
}

// refill draws ordinary values and, for some arrays, a few or many extreme ones.
func (v *variable[T]) refill(p *program) {
	spread, rarity := oneOf(p, 2, 9, 2000, 1<<40), oneOf(p, 3, 2*len(v.model)+1, math.MaxInt, math.MaxInt)
	for i := range v.model {
		if v.model[i] = fromInt[T](p.IntN(spread) - spread/2); p.oneIn(rarity) {
			v.model[i] = extreme[T](p)
		}
	}
	if flags, ok := any(v.model).([]bool); ok && p.oneIn(2) {
		for i, flag := 0, p.oneIn(2); i < len(flags); i++ { // long runs
			flag = flag != p.oneIn(1+len(flags)/2)
			flags[i] = flag
		}
	}
	v.publish(p)
}

// A piece is a variable or a section of one.
type piece[T runtime.Element] struct {
	*runtime.Array[T]
	of     *variable[T]
	ranges []layout.Range // nil for the whole
	shape  []int
	at     []int // of each element in the variable's model
}

func (a piece[T]) values() []T {
	values := make([]T, len(a.at))
	for i, at := range a.at {
		values[i] = a.of.model[at]
	}
	return values
}

// expect sets the model's first elements, where mask is true or nil.
func (a piece[T]) expect(values []T, mask []bool) {
	for i, x := range values {
		if mask == nil || mask[i] {
			a.of.model[a.at[i]] = x
		}
	}
}

// draw gives the array and the model new values, unless f is nil.
func (a piece[T]) draw(p *program, f func(*program) T) piece[T] {
	if f != nil {
		a.expect(tabulate(len(a.at), func(int) T { return f(p) }), nil)
		a.of.publish(p)
	}
	return a
}

// pick returns an operand of that shape, often one that overlaps another of the step.
func pick[T runtime.Element](p *program, shape []int) piece[T] {
	v, fixed := reuse[T](p, shape)
	if v == nil {
		v, fixed = declare[T](p, shape)
	}
	if !slices.Contains(p.used, pooled(v)) {
		if p.used = append(p.used, v); p.oneIn(3) {
			v.refill(p)
		}
	}
	a := piece[T]{Array: v.array, of: v, shape: shape}
	if slices.Equal(shape, v.shape) && !p.oneIn(3) {
		a.at = tabulate(len(v.model), func(i int) int { return i })
	} else {
		s := oracle.RandomSection(p.Rand, v.shape, fixed, shape)
		for index := range oracle.Indices(shape) {
			a.at = append(a.at, positionIn(v.shape, s.Outer(index)))
		}
		if a.ranges = s.Ranges; p.team != nil {
			a.Array = runtime.Must(v.array.Section(s.Ranges...))
		}
	}
	p.note("%s%v of %v", v.name, a.ranges, v.array)
	return a
}

// reuse looks for a variable with room for the shape, if some of its axes are fixed.
func reuse[T runtime.Element](p *program, shape []int) (*variable[T], []bool) {
	candidates := slices.Concat(p.used, p.used, p.pool)
	for _, i := range p.Perm(len(candidates)) {
		v, ok := candidates[i].(*variable[T])
		if !ok || len(v.shape) < len(shape) || p.oneIn(3) {
			continue
		}
		fixed, rest, fits := make([]bool, len(v.shape)), shape, true
		for _, k := range p.Perm(len(v.shape))[len(shape):] {
			fixed[k] = true
		}
		for k, n := range v.shape {
			if fixed[k] {
				fits = fits && n > 0
			} else {
				fits, rest = fits && n >= rest[0], rest[1:]
			}
		}
		if fits {
			return v, fixed
		}
	}
	return nil, nil
}

func declare[T runtime.Element](p *program, shape []int) (*variable[T], []bool) {
	larger, fixed := oracle.Around(p.Rand, shape)
	if size := sizeOf(shape); p.oneIn(3) || sizeOf(larger) > min(10*size, 2*size+20000)+100 {
		larger, fixed = shape, make([]bool, len(shape))
	}
	v := &variable[T]{name: fmt.Sprint("v", len(p.pool)), shape: larger, model: make([]T, sizeOf(larger))}
	if p.team != nil {
		v.held = oracle.Random(p.mappings, p.team.Size(), larger)
		// Operands with equal mappings take paths of their own.
		for _, other := range p.pool {
			if like, ok := other.(*variable[T]); ok && slices.Equal(like.shape, larger) && p.mappings.IntN(3) == 0 {
				v.held = like.held
			}
		}
		v.array = runtime.Must(runtime.NewArray[T](p.team, v.held.Mapping, larger...))
	}
	v.refill(p)
	p.pool = append(p.pool, v)
	return v, fixed
}

// A maybeMask is a mask or, if its piece is zero, none.
type maybeMask struct{ piece[bool] }

func (p *program) mask(shape []int) maybeMask {
	if p.oneIn(2) {
		return maybeMask{}
	}
	p.note("Where")
	return maybeMask{pick[bool](p, shape)}
}

func (m maybeMask) option() global.Option {
	if m.of == nil {
		return global.Option{}
	}
	return global.Where(m.Array)
}

// flags returns the mask's n values.
func (m maybeMask) flags(n int) []bool {
	if m.of == nil {
		return slices.Repeat([]bool{true}, n)
	}
	return m.values()
}
