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
	maxRun    = 4096    // elements, so that a run's buffers stay in cache
	minThread = 1 << 15 // elements, below which a goroutine costs more than it saves
)

type vector = [layout.MaxAxes]int

// A box is a range of local indices along each axis.
type box struct{ lo, hi vector }

// A loop visits this rank's part of a layout in runs that are contiguous in all
// of its tracks.
type loop struct {
	name    string
	part    layout.Part
	axes    []int // fastest first
	box     box
	tracks  []track
	mask    *loopArray[bool]
	threads int
	inputs  []binding // of a ForAll
}

// A track places the part's elements in some memory.
type track struct {
	origin int
	stride vector
}

// A stream is a track with its memory.
type loopArray[T runtime.Element] struct {
	data  []T
	track int
}

// of returns the elements of a run.
func (s loopArray[T]) of(r *Run) []T { return s.data[r.offsets[s.track]+r.skip:][:r.n:r.n] }

// maskedLoop starts a loop over the operation's mask, which has l's shape. Collective.
func (o *operation) maskedLoop(l *layout.Layout) *loop {
	w := newLoop(o, l)
	if o.mask != nil {
		w.where(collective.Fetch(o, o.mask, l, collective.InRuns))
	}
	return w
}

func newLoop(o *operation, l *layout.Layout) *loop {
	w := &loop{name: o.Name, part: o.Part(l), axes: axesOf(l), threads: team.Threads()}
	copy(w.box.hi[:], w.part.Shape())
	return w
}

func (w *loop) where(mask *dist.Array[bool]) {
	s := attach(w, mask)
	w.mask = &s
}

// attach adds an array that has the loop's owners.
func attach[T runtime.Element](w *loop, a *dist.Array[T]) loopArray[T] {
	v := a.View()
	t := track{origin: v.Origin()}
	for k := 0; k < v.Axes() && v.Size() > 0; k++ {
		t.stride[k] = v.Stride(k)
	}
	w.tracks = append(w.tracks, t)
	return loopArray[T]{v.Data(), len(w.tracks) - 1}
}

// A perLineArray has one element for each line along some axis.
type perLineArray[T runtime.Element] loopArray[T]

// attachPerLine adds an array that has the owners of [operation.acrossLines].
func attachPerLine[T runtime.Element](w *loop, a *dist.Array[T], axis int) perLineArray[T] {
	s := attach(w, a)
	stride := &w.tracks[s.track].stride
	copy(stride[axis+1:], stride[axis:])
	stride[axis] = 0
	return perLineArray[T](s)
}

// of returns the elements for a run's lines: just one if it runs along a line.
func (s perLineArray[T]) of(r *Run) []T {
	if r.steps[s.track] == 0 {
		return s.data[r.offsets[s.track]:][:1]
	}
	return loopArray[T](s).of(r)
}

// A Run is some elements of a [ForAll]'s target that are adjacent in memory. It is
// valid until the body returns, as is all that it gives.
type Run struct {
	*sweep
	worker  int
	start   int   // in the box, counted in storage order
	offsets []int // of start in each track
	skip, n int   // what the mask has left
	indices [layout.MaxAxes][]int
	places  []int
}

// A sweep is a loop through one box.
type sweep struct {
	*loop
	lo, count vector
	size      int
	line      int   // elements that all tracks have at equal steps
	steps     []int // of each track along a line: 1, or 0 for a perLineArray
}

func (w *loop) sweep(b box) *sweep {
	s := &sweep{loop: w, lo: b.lo, size: min(w.part.Size(), 1), line: 1, steps: make([]int, len(w.tracks))}
	joined := true
	for _, k := range w.axes {
		s.count[k] = max(b.hi[k]-b.lo[k], 0)
		if s.size *= s.count[k]; s.count[k] <= 1 {
			continue
		}
		for i, t := range w.tracks {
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
func (w *loop) each(visit func(*Run)) { w.sweep(w.box).each(visit) }

func (s *sweep) each(visit func(*Run)) {
	workers := min(s.threads, s.size/minThread)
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
			s.visit(i, s.size/workers*i, s.size/workers*(i+1)+(i+1)/workers*(s.size%workers), visit)
			returned = true
		})
	}
	group.Wait()
	if i := slices.IndexFunc(thrown, func(err error) bool { return err != nil }); i >= 0 {
		panic(fault.Thrown{Err: thrown[i]})
	}
}

func (s *sweep) visit(worker, from, to int, visit func(*Run)) {
	r := &Run{sweep: s, worker: worker, offsets: make([]int, len(s.tracks))}
	for from < to {
		n := min(s.line-from%s.line, to-from, maxRun)
		for i := range s.tracks {
			r.offsets[i] = s.tracks[i].origin
		}
		rest := from
		for _, k := range s.axes {
			local := s.lo[k] + rest%s.count[k]
			rest /= s.count[k]
			for i := range s.tracks {
				r.offsets[i] += local * s.tracks[i].stride[k]
			}
		}
		if r.start, r.skip, r.n, from = from, 0, n, from+n; s.mask == nil {
			visit(r)
			continue
		}
		mask := s.mask.of(r)
		for i := 0; i < n; i++ {
			for r.skip = i; i < n && mask[i]; {
				i++
			}
			if r.n = i - r.skip; r.n > 0 {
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
	held, before := r.part.Indices(axis), 1
	for _, k := range r.axes[:slices.Index(r.axes, axis)] {
		before *= r.count[k]
	}
	r.indices[axis] = slices.Grow(r.indices[axis][:0], r.n)
	indices, at := r.indices[axis][:r.n], r.start+r.skip
	lo, count := r.lo[axis], r.count[axis]
	first, _, contiguous := held.Bounds()
	if local := at % count; before == 1 && contiguous && local+r.n <= count {
		for i := range indices {
			indices[i] = first + lo + local + i
		}
		return indices
	}
	for i, local, left := 0, at/before%count, before-at%before; i < len(indices); left = before {
		index := first + lo + local
		if !contiguous {
			index = held.Global(lo + local)
		}
		end := min(i+left, len(indices))
		fill(indices[i:end], index)
		i = end
		if local++; local == count {
			local = 0
		}
	}
	return indices
}

// positions returns the place of each element of the run in element order.
func (r *Run) positions() []int {
	r.places = append(r.places[:0], make([]int, r.n)...)
	stride, l := 1, r.part.Layout()
	for k := range l.Axes() {
		for i, index := range r.Indices(k) {
			r.places[i] += index * stride
		}
		stride *= l.Extent(k)
	}
	return r.places
}

// indexAt returns, in index, the element at a position in element order.
func indexAt(index []int, position int, l *layout.Layout) []int {
	index = index[:l.Axes()]
	for k := range index {
		index[k], position = position%l.Extent(k), position/l.Extent(k)
	}
	return index
}
