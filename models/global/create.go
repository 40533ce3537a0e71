package global

import (
	"math/rand/v2"
	"slices"
	"sync"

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

// A newLine is elements of a new array whose indices differ only along one axis.
type newLine struct {
	index []int // along the other axes
	axis  int
	along []int // each element's index along that one
}

// setLines has body set each line of a new array.
func setLines[T runtime.Element](o *operation, a *dist.Array[T], body func(out []T, l newLine)) {
	part, axes := a.Part(), axesOf(a.Layout())
	if len(axes) == 0 {
		setRuns(o, a, func(out []T, _ *Run) { body(out, newLine{index: make([]int, 1), along: []int{0}}) })
		return
	}
	var held [layout.MaxAxes]layout.Indices
	for k := range axes {
		held[k] = part.Indices(k)
	}
	extents := part.Shape()
	if k := slices.IndexFunc(axes, func(k int) bool { return extents[k] > 1 }); k > 0 {
		axes[0], axes[k] = axes[k], axes[0]
	}
	setRuns(o, a, func(out []T, r *Run) {
		index, along, rest := make([]int, len(axes)), r.Indices(axes[0]), r.start
		var local [layout.MaxAxes]int
		for _, k := range axes {
			local[k], rest = rest%extents[k], rest/extents[k]
			index[k] = held[k].Global(local[k])
		}
		for n := extents[axes[0]] - local[axes[0]]; n < len(out); n = extents[axes[0]] {
			body(out[:n], newLine{index, axes[0], along[:n]})
			out, along = out[n:], along[n:]
			for _, k := range axes[1:] {
				if local[k]++; local[k] == extents[k] {
					local[k] = 0
				}
				if index[k] = held[k].Global(local[k]); local[k] > 0 {
					break
				}
			}
		}
		body(out, newLine{index, axes[0], along})
	})
}

// FromFunc returns an array whose element at each global index is f(index). The
// index slice is reused, and f must not change it.
//
// Collective.
func FromFunc[T runtime.Element](t *runtime.Team, m layout.Mapping, shape []int, f func(index []int) T) (*runtime.Array[T], error) {
	o := begin("FromFunc", 0, nil).needsFunction(f != nil)
	return create(o, t, m, shape, func(a *dist.Array[T]) {
		setLines(o, a, func(out []T, l newLine) {
			index, varying := l.index[:len(shape)], &l.index[l.axis]
			for i, at := range l.along[:len(out)] {
				*varying = at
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
	o := begin("Full", 0, nil)
	collective.WithValue(o, "%v", value)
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
		key, strides, stride := scramble(seed), make([]int, len(shape)+1), 1
		for k, n := range shape {
			strides[k], stride = stride, stride*n
		}
		setLines(o, a, func(out []T, l newLine) {
			base := 0
			for k, i := range l.index {
				if k != l.axis {
					base += i * strides[k]
				}
			}
			s := streams.Get().(*stream)
			defer streams.Put(s)
			for along := l.along; len(along) > 0; {
				states := s.states[:min(len(along), len(s.states))]
				seedAll(states, along, base, strides[l.axis], key, seed)
				for i := range states {
					s.state = states[i]
					out[i] = draw(s.generator)
				}
				out, along = out[len(states):], along[len(states):]
			}
		})
	})
}

// A stream is a generator, and the states that it will start from for some elements.
type stream struct {
	generator *rand.Rand
	state     rand.PCG
	states    [256]rand.PCG
}

var streams = sync.Pool{New: func() any {
	s := new(stream)
	s.generator = rand.New(&s.state)
	return s
}}

// seedAll sets the states of the elements whose positions are base + index*stride. In a loop
// of their own, the processor works on several at once.
func seedAll(states []rand.PCG, indices []int, base, stride int, key, seed uint64) {
	for i, index := range indices[:len(states)] {
		// Both halves of the state must look unrelated to the neighbours'.
		low := scramble(key + scramble(uint64(base+index*stride)))
		states[i].Seed(scramble(low^seed), low)
	}
}

// scramble is the one-to-one mixing function of SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
