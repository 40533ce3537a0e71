package global

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// create makes an array, and has the body that start returns set each run.
func create[T runtime.Element](o *operation, t *runtime.Team, m layout.Mapping, shape []int, start func(*walk) func([]T, *Run)) (*runtime.Array[T], error) {
	a, err := runtime.NewArray[T](t, m, shape...)
	if err != nil {
		return nil, err
	}
	err = o.on(subject, inner(a)).do(func() {
		w := o.walk(a.Layout())
		out, body := follow(w, inner(a)), start(w)
		w.each(func(r *Run) { body(out.of(r), r) })
		collective.Check(inner(a).RequireSameCopies()) // the function may know its rank, or draw random numbers
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

// needs refuses a function that is missing.
func (o *operation) needs(given bool) *operation {
	if !given {
		o.err = errors.New("the function is nil")
	}
	return o
}

// FromFunc returns an array whose element at each global index is f(index). The
// index slice is reused, and f must not change it.
//
// Collective.
func FromFunc[T runtime.Element](t *runtime.Team, m layout.Mapping, shape []int, f func(index []int) T) (*runtime.Array[T], error) {
	return create(begin("FromFunc", 0, nil).needs(f != nil), t, m, shape, func(*walk) func([]T, *Run) {
		return func(out []T, r *Run) {
			var indices [layout.MaxAxes][]int
			index := make([]int, len(shape))
			for k := range index {
				indices[k] = r.Indices(k)
			}
			// Most axes have one index for the whole run.
			var room [layout.MaxAxes]int
			varying := room[:0]
			for k := range index {
				if index[k] = indices[k][0]; slices.ContainsFunc(indices[k], func(i int) bool { return i != index[k] }) {
					varying = append(varying, k)
				}
			}
			for i := range out {
				for _, k := range varying {
					index[k] = indices[k][i]
				}
				out[i] = f(index)
			}
		}
	})
}

// Full returns an array with value in every element.
//
// Collective.
func Full[T runtime.Element](t *runtime.Team, m layout.Mapping, shape []int, value T) (*runtime.Array[T], error) {
	return create(begin("Full", 0, nil).with("%v", value), t, m, shape, func(*walk) func([]T, *Run) {
		return func(out []T, _ *Run) { fill(out, value) }
	})
}

func fill[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}

// Random returns an array whose elements are drawn by draw. Each has a stream of
// its own, which depends only on the seed and its place in element order, so the
// array is the same with any mapping and on any number of ranks.
//
//	a, err := global.Random(t, m, shape, 42, (*rand.Rand).NormFloat64)
//
// Collective.
func Random[T runtime.Element](t *runtime.Team, m layout.Mapping, shape []int, seed uint64, draw func(*rand.Rand) T) (*runtime.Array[T], error) {
	return create(begin("Random", 0, nil).needs(draw != nil).with("seed %d", seed), t, m, shape, func(*walk) func([]T, *Run) {
		key := scramble(seed)
		return func(out []T, r *Run) {
			var state rand.PCG
			generator := rand.New(&state)
			for i, position := range r.positions() {
				// Both halves of the state must look unrelated to the neighbours'.
				low := scramble(key + scramble(uint64(position)))
				state.Seed(scramble(low^seed), low)
				out[i] = draw(generator)
			}
		}
	})
}

// scramble is the one-to-one mixing function of SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
