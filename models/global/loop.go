package global

import (
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

const (
	maxRun       = 4096    // elements, so that a run's buffers stay in cache
	minPerThread = 1 << 15 // elements, below which a goroutine costs more than it saves
)

type perAxis = [layout.MaxAxes]int

// A box is a range of local indices along each axis.
type box struct{ lo, hi perAxis }

// A loop visits this rank's part of a layout in runs that are contiguous in all of its arrays.
type loop struct {
	name    string
	part    layout.Part
	axes    []int // fastest first
	box     box
	arrays  []addressing
	mask    *loopArray[bool]
	threads int
	inputs  []binding // of a ForAll
}

// An addressing says where an array has the elements of the loop's part.
type addressing struct {
	origin int
	stride perAxis
}

// A loopArray is an array that has been attached to a loop.
type loopArray[T runtime.Element] struct {
	data []T
	id   int // its place in the loop's arrays
}

// of returns the elements of a run.
func (s loopArray[T]) of(r *Run) []T { return s.data[r.offsets[s.id]+r.skip:][:r.n:r.n] }

// maskedLoop starts a loop over the elements of l that any mask selects. Collective.
func (o *operation) maskedLoop(l *layout.Layout) *loop {
	w := newLoop(o, l)
	if o.mask != nil {
		mask := attach(w, collective.Fetch(o, o.mask, l, collective.InRuns))
		w.mask = &mask
	}
	return w
}

func newLoop(o *operation, l *layout.Layout) *loop {
	w := &loop{name: o.Name, part: o.Part(l), axes: axesOf(l), threads: team.Threads()}
	copy(w.box.hi[:], w.part.Shape())
	return w
}

// attach adds an array that has the loop's owners.
func attach[T runtime.Element](w *loop, a *dist.Array[T]) loopArray[T] {
	v := a.View()
	t := addressing{origin: v.Origin()}
	for k := 0; k < v.Axes() && v.Size() > 0; k++ {
		t.stride[k] = v.Stride(k)
	}
	w.arrays = append(w.arrays, t)
	return loopArray[T]{v.Data(), len(w.arrays) - 1}
}

// A perLineArray has one element for each line along some axis.
type perLineArray[T runtime.Element] loopArray[T]

// attachPerLine adds an array that has the owners of [operation.acrossLines].
func attachPerLine[T runtime.Element](w *loop, a *dist.Array[T], axis int) perLineArray[T] {
	s := attach(w, a)
	stride := &w.arrays[s.id].stride
	copy(stride[axis+1:], stride[axis:])
	stride[axis] = 0
	return perLineArray[T](s)
}

// of returns the elements for a run's lines: just one if it runs along a line.
func (s perLineArray[T]) of(r *Run) []T {
	if r.steps[s.id] == 0 {
		return s.data[r.offsets[s.id]:][:1]
	}
	return loopArray[T](s).of(r)
}

// A Run is some elements of a [ForAll]'s target that are adjacent in memory. It is
// valid until the body returns, as is all that it gives.
type Run struct {
	*boxLoop
	worker         int
	start          int   // in the box, counted in storage order
	offsets        []int // of start in each array
	skip, n        int   // the run is the n elements from start+skip, which the mask selects
	indices        [layout.MaxAxes][]int
	positionBuffer []int
}

// A boxLoop is a loop through one box.
type boxLoop struct {
	*loop
	lo, count perAxis
	size      int
	line      int   // elements that all arrays have at equal steps
	steps     []int // of each array along a line: 1, or 0 for a perLineArray
}

func (w *loop) overBox(b box) *boxLoop {
	s := &boxLoop{loop: w, lo: b.lo, size: min(w.part.Size(), 1), line: 1, steps: make([]int, len(w.arrays))}
	joined := true // the axes so far form one line in every array
	for _, k := range w.axes {
		s.count[k] = max(b.hi[k]-b.lo[k], 0)
		s.size *= s.count[k]
		if s.count[k] <= 1 {
			continue
		}
		for i, t := range w.arrays {
			if s.line == 1 && joined {
				s.steps[i] = min(max(t.stride[k], 0), 1)
			}
			joined = joined && t.stride[k] == s.steps[i]*s.line
		}
		if joined {
			s.line *= s.count[k]
		}
	}
	return s
}

// each calls visit for every run of the loop's box.
func (w *loop) each(visit func(*Run)) { w.overBox(w.box).each(visit) }

func (s *boxLoop) each(visit func(*Run)) {
	workers := min(s.threads, s.size/minPerThread)
	if workers <= 1 {
		s.visit(0, 0, s.size, visit)
		return
	}
	var group sync.WaitGroup
	thrown := make([]error, workers)
	for i := range workers {
		group.Go(func() {
			returned := false
			defer fault.Catch(s.name, &returned, &thrown[i])
			from, to := s.size/workers*i, s.size/workers*(i+1)
			if i == workers-1 {
				to = s.size
			}
			s.visit(i, from, to, visit)
			returned = true
		})
	}
	group.Wait()
	if i := slices.IndexFunc(thrown, func(err error) bool { return err != nil }); i >= 0 {
		panic(fault.Thrown{Err: thrown[i]})
	}
}

func (s *boxLoop) visit(worker, from, to int, visit func(*Run)) {
	r := &Run{boxLoop: s, worker: worker, offsets: make([]int, len(s.arrays))}
	for from < to {
		n := min(s.line-from%s.line, to-from, maxRun)
		for i := range s.arrays {
			r.offsets[i] = s.arrays[i].origin
		}
		rest := from
		for _, k := range s.axes {
			local := s.lo[k] + rest%s.count[k]
			rest /= s.count[k]
			for i := range s.arrays {
				r.offsets[i] += local * s.arrays[i].stride[k]
			}
		}
		r.start, r.skip, r.n = from, 0, n
		from += n
		if s.mask == nil {
			visit(r)
			continue
		}
		mask := s.mask.of(r)
		for i := 0; i < n; i++ {
			r.skip = i
			for i < n && mask[i] {
				i++
			}
			r.n = i - r.skip
			if r.n > 0 {
				visit(r)
			}
		}
	}
}

// Indices returns the global index along an axis of each element of the run. The
// body must not change them.
//
// Not collective.
func (r *Run) Indices(axis int) []int {
	held, period := r.part.Indices(axis), 1 // the index changes every period elements
	for _, k := range r.axes[:slices.Index(r.axes, axis)] {
		period *= r.count[k]
	}
	r.indices[axis] = slices.Grow(r.indices[axis][:0], r.n)
	indices, at := r.indices[axis][:r.n], r.start+r.skip
	lo, count := r.lo[axis], r.count[axis]
	first, _, contiguous := held.Bounds()
	if local := at % count; period == 1 && contiguous && local+r.n <= count {
		for i := range indices {
			indices[i] = first + lo + local + i
		}
		return indices
	}
	local, left := at/period%count, period-at%period
	for i := 0; i < len(indices); left = period {
		index := first + lo + local
		if !contiguous {
			index = held.Global(lo + local)
		}
		end := min(i+left, len(indices))
		fill(indices[i:end], index)
		i = end
		local++
		if local == count {
			local = 0
		}
	}
	return indices
}

// positions returns the place of each element of the run in element order.
func (r *Run) positions() []int {
	r.positionBuffer = append(r.positionBuffer[:0], make([]int, r.n)...)
	stride, l := 1, r.part.Layout()
	for k := range l.Axes() {
		for i, index := range r.Indices(k) {
			r.positionBuffer[i] += index * stride
		}
		stride *= l.Extent(k)
	}
	return r.positionBuffer
}

// indexAt returns, in index, the element at a position in element order.
func indexAt(index []int, position int, l *layout.Layout) []int {
	index = index[:l.Axes()]
	for k := range index {
		index[k], position = position%l.Extent(k), position/l.Extent(k)
	}
	return index
}
