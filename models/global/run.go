package global

import (
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/layout"
)

// A Run is some elements of a [ForAll]'s target that follow one another in storage order. It is
// valid until the body returns, as is all that it gives.
type Run struct {
	*loop
	worker     int
	start, end int     // of the run and of the worker's share, in the box's storage order
	at, n      int     // the run is n elements from that place in a line
	lines      []int   // where the line starts in each array
	turns      perAxis // the line's place in the box, along the outer axes

	buffers   []uint64 // of which the run has used some
	used      int
	staged    []unsafe.Pointer // by binding, the copy of a target, or nil
	expanded  []expansion
	tallies   []tally
	lead      [1]complex128 // see [leading]
	leadStart int
	indices   [layout.MaxAxes][]int
	known     [layout.MaxAxes]knownIndices
	knowsSome bool
}

// knownIndices says what a run's indices along an axis hold, since the next run often has the same.
type knownIndices struct{ lo, turn, left, period, count, n int }

// buffer returns room for n values of any kind, until the next run.
func buffer[T any](r *Run, n int) []T {
	words := (n*raw.Size[T]() + 7) / 8
	if r.used+words > len(r.buffers) {
		r.buffers, r.used = make([]uint64, 2*len(r.buffers)+words), 0
	}
	r.used += words
	return raw.Cast[T](r.buffers[r.used-words : r.used])[:n:n]
}

// place returns the place in the box, along an axis, of the run's element i. That changes every period elements, next after left.
func (r *Run) place(axis, i int) (turn, left, period int) {
	period = 1
	for _, k := range r.axes[:slices.Index(r.axes, axis)] {
		period *= r.box.count[k]
	}
	switch at := r.at + i; {
	case period >= r.line:
		return r.turns[axis], r.n, r.n
	case period == 1 && at < r.box.count[axis]:
		return at, 1, 1
	default:
		return at / period % r.box.count[axis], period - at%period, period
	}
}

// Indices returns the global index along an axis of each element of the run. The
// body must not change them.
//
// Not collective.
func (r *Run) Indices(axis int) []int {
	if r.pointwise {
		panic("global.Run.Indices: the ForAll is Pointwise, so a run may have cells that have no indices")
	}
	turn, left, period := r.place(axis, 0)
	lo, step, count := r.box.lo[axis], r.box.step[axis], r.box.count[axis]
	wanted := knownIndices{lo, turn, min(left, r.n), period, count, r.n}
	if r.known[axis] == wanted {
		return r.indices[axis][:r.n:r.n]
	}
	r.known[axis], r.knowsSome, r.indices[axis] = wanted, true, slices.Grow(r.indices[axis][:0], r.n)
	indices, held := r.indices[axis][:r.n:r.n], &r.own.Sets[axis]
	first, contiguous := r.own.First[axis], held.IsInterval()
	// After one round they repeat.
	round := min(len(indices), period*count)
	for i := 0; i < round; left = period {
		index := first + lo + turn*step
		if !contiguous {
			index = held.At(lo + turn*step)
		}
		if left == 1 {
			indices[i] = index
		} else {
			fill(raw.Cast[int64](indices[i:min(i+left, round)]), int64(index))
		}
		if i, turn = i+left, turn+1; turn == count {
			turn = 0
		}
	}
	for i := round; i < len(indices); {
		i += copy(indices[i:], indices[:i])
	}
	return indices
}

// position returns the place of the run's element i in element order.
func (r *Run) position(i int) (position int) {
	for k, l := len(r.axes)-1, r.part.Layout(); k >= 0; k-- {
		turn, _, _ := r.place(k, i)
		position = position*l.Extent(k) + r.own.Sets[k].At(r.box.lo[k]+turn*r.box.step[k])
	}
	return position
}

// positions returns those of all its elements.
func (r *Run) positions() []int {
	positions, stride, l := buffer[int](r, r.n), 1, r.part.Layout()
	clear(positions)
	for k := range l.Axes() {
		for i, index := range r.Indices(k) {
			positions[i] += index * stride
		}
		stride *= l.Extent(k)
	}
	return positions
}

// indexAt returns, in index, the element at a position in element order.
func indexAt(index []int, position int, l *layout.Layout) []int {
	index = index[:l.Axes()]
	for k := range index {
		index[k], position = position%l.Extent(k), position/l.Extent(k)
	}
	return index
}
