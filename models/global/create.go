package global

import (
	"math/rand/v2"
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// create makes an array, and has set give every element its value in the operation.
func create[T runtime.Element](o *operation, t *runtime.Team, m layout.Mapping, shape []int, set func(*dist.Array[T])) (*runtime.Array[T], error) {
	a, err := dist.Create("runtime.NewArray", (*team.Team)(t), m, shape, dist.New, dist.AllocUnset[T])
	if err != nil {
		return nil, err
	}
	if err := o.reads(subject, a).run(func() { set(a) }); err != nil {
		a.Free()
		return nil, err
	}
	return (*runtime.Array[T])(a), nil
}

// setRuns has body set each run of a new array.
func setRuns[T runtime.Element](o *operation, a *dist.Array[T], body func(out []T, r *Run)) {
	w := newLoop(o, a.Layout())
	out := attach(w, a)
	w.each(func(r *Run) { body(out.of(r), r) })
}

// FromFunc returns an array whose element at each global index is f(index). The
// index slice is reused, and f must not change it.
//
// Collective.
func FromFunc[T runtime.Element](t *runtime.Team, m layout.Mapping, shape []int, f func(index []int) T) (*runtime.Array[T], error) {
	o := begin("FromFunc", 0, nil).needsFunction(f != nil)
	return create(o, t, m, shape, func(a *dist.Array[T]) {
		setRuns(o, a, func(out []T, r *Run) {
			var indices [layout.MaxAxes][]int
			index := make([]int, len(shape))
			for k := range index {
				indices[k] = r.Indices(k)
			}
			// Most axes have one index for the whole run.
			var room [layout.MaxAxes]int
			varying := room[:0]
			for k := range index {
				index[k] = indices[k][0]
				if slices.ContainsFunc(indices[k], func(i int) bool { return i != index[k] }) {
					varying = append(varying, k)
				}
			}
			for i := range out {
				for _, k := range varying {
					index[k] = indices[k][i]
				}
				out[i] = f(index)
			}
		})
		collective.Check(a.RequireSameCopies()) // the function may know its rank, or draw random numbers
	})
}

// Full returns an array with value in every element.
//
// Collective.
func Full[T runtime.Element](t *runtime.Team, m layout.Mapping, shape []int, value T) (*runtime.Array[T], error) {
	o := begin("Full", 0, nil).with("%v", value)
	return create(o, t, m, shape, func(a *dist.Array[T]) {
		setRuns(o, a, func(out []T, _ *Run) { fill(out, value) })
	})
}

// Random returns an array whose elements are drawn by draw. Each has a stream of
// its own, which depends only on the seed and its place in element order, so the
// array is the same with any mapping and on any number of ranks.
//
//	a, err := global.Random(t, m, shape, 42, (*rand.Rand).NormFloat64)
//
// Collective.
func Random[T runtime.Element](t *runtime.Team, m layout.Mapping, shape []int, seed uint64, draw func(*rand.Rand) T) (*runtime.Array[T], error) {
	o := begin("Random", 0, nil).needsFunction(draw != nil).with("seed %d", seed)
	return create(o, t, m, shape, func(a *dist.Array[T]) {
		key := scramble(seed)
		setRuns(o, a, func(out []T, r *Run) {
			var state rand.PCG
			generator := rand.New(&state)
			for i, position := range r.positions() {
				// Both halves of the state must look unrelated to the neighbours'.
				low := scramble(key + scramble(uint64(position)))
				state.Seed(scramble(low^seed), low)
				out[i] = draw(generator)
			}
		})
	})
}

// scramble is the one-to-one mixing function of SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
