package global

import (
	"bytes"
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

const (
	maxRun       = 4096    // elements, so that a run's buffers stay in cache
	maxCopiedRun = 512     // likewise, where each array that is read has one
	minPerThread = 1 << 15 // elements, below which a goroutine costs more than it saves
)

type perAxis = [layout.MaxAxes]int

// A box is local indices along each axis: so many from lo, at equal steps.
type box struct{ lo, count, step perAxis }

// A loop visits a box of this rank's part of a layout, in runs that are contiguous in all of its arrays.
type loop struct {
	name    string
	part    layout.Part
	own     *index.Own
	axes    []int // fastest first
	box     box
	arrays  []addressing
	mask    loopArray[bool]
	masked  bool // runs have only the elements that the mask selects
	copies  bool // a run lies along one axis at any steps, and so may need copying
	threads int
	runs    []*Run // by worker

	bindings   []binding // of a ForAll
	reductions []reduction
	pointwise  bool
	entwined   bool // one target may have elements between the lines of another
	bridges    bool // the gaps between its lines, which are short and alike in all arrays
	stagesAll  bool // its targets, even those whose elements are adjacent

	// These follow from the box. A line is elements that all arrays have at equal steps.
	size, line int
	along      int   // the first axis of a line
	outer      []int // the axes that count the lines

	axisRoom, outerRoom perAxis
}

// An addressing says where an array has the elements of the loop's part.
type addressing struct {
	origin int
	stride perAxis
	step   int     // along a line: 1; 0 for a perLineArray; anything if the loop copies
	jump   perAxis // to the next line, by the outer axis that advances
}

// A loopArray is an array that has been attached to a loop.
type loopArray[T runtime.Element] struct {
	data []T
	id   int // its place in the loop's arrays
}

// of returns the elements of a run.
func (s loopArray[T]) of(r *Run) []T { return s.data[r.lines[s.id]+r.at:][:r.n:r.n] }

// maskedLoop starts a loop over the elements of l that any mask selects. Collective.
func (o *operation) maskedLoop(l *layout.Layout) *loop {
	w := newLoop(o, l)
	if o.mask != nil {
		w.mask, w.masked = attach(w, collective.Fetch(o, o.mask, l, collective.InRuns)), true
	}
	return w
}

func newLoop(o *operation, l *layout.Layout) *loop {
	o.loops = slices.Grow(o.loops, 1)[:len(o.loops)+1]
	w := o.loops[len(o.loops)-1]
	if w == nil {
		w = new(loop)
		o.loops[len(o.loops)-1] = w
	}
	w.name, w.part, w.threads, w.axes = o.Name, o.Part(l), team.Threads(), w.axisRoom[:l.Axes()]
	w.own = hidden.Of(l).Own(o.Comm().Rank())
	for k := range w.axes {
		w.axes[k], w.box.lo[k], w.box.count[k], w.box.step[k] = k, 0, w.own.Len[k], 1
	}
	if l.Order() == layout.RowMajor {
		slices.Reverse(w.axes)
	}
	return w
}

// limit narrows the box along an axis to so many global indices from the first. With a step above 1, the rank's must be contiguous.
func (w *loop) limit(axis, first, count, step int) {
	held := &w.own.Sets[axis]
	lo, end := held.Below(first), held.Below(first+max(count-1, 0)*step+min(count, 1))
	if start := w.own.First[axis]; step > 1 && start > first {
		lo = modulo(first-start, step)
	}
	w.box.lo[axis], w.box.count[axis], w.box.step[axis] = lo, (max(end-lo, 0)+step-1)/step, step
}

// reset keeps the loop's memory, but nothing that it pointed to.
func (w *loop) reset() {
	clear(w.bindings)
	w.part, w.arrays, w.bindings, w.reductions = layout.Part{}, w.arrays[:0], w.bindings[:0], nil
	w.mask, w.masked, w.copies, w.stagesAll, w.pointwise, w.entwined = loopArray[bool]{}, false, false, false, false, false
	for _, r := range w.runs {
		if r.tallies = r.tallies[:0]; r.knowsSome {
			r.known, r.knowsSome = [layout.MaxAxes]knownIndices{}, false
		}
	}
}

// attach adds an array that has the loop's owners.
func attach[T runtime.Element](w *loop, a *dist.Array[T]) loopArray[T] {
	v := a.Peek()
	t := w.address(v.Origin())
	for k := 0; k < len(w.axes) && w.own.Size > 0; k++ {
		t.stride[k] = v.Stride(k)
	}
	return loopArray[T]{v.Data(), len(w.arrays) - 1}
}

// address adds an array, whose strides the caller sets.
func (w *loop) address(origin int) *addressing {
	w.arrays = append(w.arrays, addressing{origin: origin})
	return &w.arrays[len(w.arrays)-1]
}

// A perLineArray has one element for each line along some axis.
type perLineArray[T runtime.Element] loopArray[T]

// attachPerLine adds the elements of an array that is dense, and has the layout of [operation.acrossLines].
func attachPerLine[T runtime.Element](w *loop, values []T, axis int) perLineArray[T] {
	t, stride := w.address(0), 1
	for _, k := range w.axes {
		if k != axis {
			t.stride[k], stride = stride, stride*w.own.Len[k]
		}
	}
	return perLineArray[T]{values, len(w.arrays) - 1}
}

// of returns the elements for a run's lines: just one if it runs along a line.
func (s perLineArray[T]) of(r *Run) []T {
	if r.arrays[s.id].step == 0 {
		return s.data[r.lines[s.id]:][:1]
	}
	return loopArray[T](s).of(r)
}

// formLines divides the box into lines that are as long as they can be.
func (w *loop) formLines() {
	b := &w.box
	w.size, w.line, w.along, w.outer = min(w.own.Size, 1), 1, -1, w.outerRoom[:0]
	for i := range w.arrays {
		w.arrays[i].step = 1
	}
	for _, k := range w.axes {
		if w.size *= b.count[k]; b.count[k] <= 1 {
			continue
		}
		joins := len(w.outer) == 0 && (w.line == 1 || !w.copies)
		for i := 0; i < len(w.arrays) && joins; i++ {
			t := &w.arrays[i]
			stride := t.stride[k] * b.step[k]
			joins = w.line == 1 && (w.copies || stride == 0 || stride == 1) || w.line > 1 && stride == t.step*w.line
		}
		if !joins {
			w.outer = append(w.outer, k)
			continue
		}
		if w.line == 1 {
			w.along = k
			for i := range w.arrays {
				w.arrays[i].step = w.arrays[i].stride[k] * b.step[k]
			}
		}
		w.line *= b.count[k]
	}
	for i := range w.arrays {
		t, back := &w.arrays[i], 0
		for j, k := range w.outer {
			t.jump[j] = t.stride[k]*b.step[k] - back
			back += t.stride[k] * b.step[k] * (b.count[k] - 1)
		}
	}
	w.bridges = w.pointwise && w.canBridge()
}

// A visitor does the work of a run. One that is a struct costs no allocation, as a closure would since threads may share it.
type visitor interface{ visit(*Run) }

type visitorFunc func(*Run)

func (f visitorFunc) visit(r *Run) { f(r) }

// each calls visit for every run of the loop's box.
func (w *loop) each(visit func(*Run)) { visitAll(w, visitorFunc(visit)) }

// inOrder is each on this goroutine, in storage order.
func (w *loop) inOrder(visit func(*Run)) {
	w.formLines()
	for r := w.begin(0, 0, w.size); r.next(); {
		visit(r)
	}
}

func visitAll[V visitor](w *loop, v V) {
	w.formLines()
	if workers := min(w.threads, w.size/minPerThread); workers > 1 {
		w.share(workers, v)
		return
	}
	for r := w.begin(0, 0, w.size); r.next(); {
		v.visit(r)
	}
}

func (w *loop) share(workers int, v visitor) {
	var group sync.WaitGroup
	thrown := make([]error, workers)
	for i := range workers {
		from, to := w.size/workers*i, w.size/workers*(i+1)
		if i == workers-1 {
			to = w.size
		}
		r := w.begin(i, from, to)
		group.Go(func() {
			returned := false
			defer fault.Catch(w.name, &returned, &thrown[i])
			for r.next() {
				v.visit(r)
			}
			returned = true
		})
	}
	group.Wait()
	if i := slices.IndexFunc(thrown, func(err error) bool { return err != nil }); i >= 0 {
		panic(fault.Thrown{Err: thrown[i]})
	}
}

// begin returns a worker's run, placed just before the elements from to end-1 of the box.
func (w *loop) begin(worker, from, end int) *Run {
	if worker == len(w.runs) {
		w.runs = append(w.runs, &Run{loop: w, worker: worker})
	}
	r := w.runs[worker]
	r.start, r.end, r.n, r.at, r.lines = from, end, 0, 0, r.lines[:0]
	if from >= end {
		return r
	}
	clear(r.turns[:])
	if from > 0 {
		r.at = from % w.line
		for j, rest := 0, from/w.line; rest > 0; j++ {
			r.turns[w.outer[j]], rest = rest%w.box.count[w.outer[j]], rest/w.box.count[w.outer[j]]
		}
	}
	for i := range w.arrays {
		t := &w.arrays[i]
		start := t.origin
		for _, k := range w.axes {
			start += (w.box.lo[k] + r.turns[k]*w.box.step[k]) * t.stride[k]
		}
		r.lines = append(r.lines, start)
	}
	return r
}

// next moves on to the next run, and reports whether there is one.
func (r *Run) next() bool {
	w := r.loop
	for skip := r.n; ; {
		if r.start, r.at, r.used = r.start+skip, r.at+skip, 0; r.start >= r.end {
			return false
		}
		if r.at == w.line {
			j, k := 0, w.outer[0]
			for ; r.turns[k] == w.box.count[k]-1; k = w.outer[j] {
				r.turns[k], j = 0, j+1
			}
			r.turns[k], r.at = r.turns[k]+1, 0
			for i := range r.lines {
				r.lines[i] += w.arrays[i].jump[j]
			}
		}
		if r.n = min(w.line-r.at, r.end-r.start, maxRun); w.copies {
			r.n = min(r.n, maxCopiedRun)
		}
		if !w.masked {
			return true
		}
		selected, alike := r.masking()
		if skip = alike; selected {
			r.n = alike
			return true
		}
	}
}

// skipLines moves a run that is a whole line so many further along the first outer axis.
func (r *Run) skipLines(n int) {
	r.start, r.turns[r.outer[0]] = r.start+n*r.line, r.turns[r.outer[0]]+n
	for i := range r.lines {
		r.lines[i] += n * r.arrays[i].jump[0]
	}
}

// masking returns whether the mask selects the run's first element, and for how many it says the same.
func (r *Run) masking() (selected bool, alike int) {
	step := r.arrays[r.mask.id].step
	at := r.lines[r.mask.id] + r.at*step
	selected = r.mask.data[at]
	// A search pays only in a long stretch.
	for alike = 1; alike < r.n && (alike < 8 || step != 1); alike++ {
		if r.mask.data[at+alike*step] != selected {
			return selected, alike
		}
	}
	if alike < r.n {
		flags := raw.Cast[byte](r.mask.of(r))
		if i := bytes.IndexByte(flags, 1-flags[0]); i >= 0 {
			return selected, i
		}
	}
	return selected, r.n
}
