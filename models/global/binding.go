package global

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
)

// A typed array does for a ForAll what depends on the type of its elements.
type typed interface {
	array() array
	memory() []byte
	region() dist.Region
	fillMove(*kernel.Move) bool
	filled()
	// These are collective.
	fetch(o *operation, l *layout.Layout) typed
	assign(o *operation, from typed)
	bind(o *operation, w *loop, m *member, filled bool)
}

type typedAs[T runtime.Element] struct{ a *dist.Array[T] }

func (t typedAs[T]) array() array                 { return t.a }
func (t typedAs[T]) memory() []byte               { return raw.Cast[byte](t.a.Peek().Data()) }
func (t typedAs[T]) region() dist.Region          { return t.a.Region() }
func (t typedAs[T]) fillMove(m *kernel.Move) bool { return t.a.FillMove(m) }
func (t typedAs[T]) filled()                      { t.a.Filled() }

func (t typedAs[T]) fetch(o *operation, l *layout.Layout) typed {
	return typedAs[T]{collective.Fetch(o, t.a, l, collective.InRuns)}
}

func (t typedAs[T]) assign(o *operation, from typed) { collective.Assign(o, t.a, from.(typedAs[T]).a) }

// A binding is how [Read] and [Write] find an array.
type binding struct {
	key      unsafe.Pointer // the user's array
	writes   bool
	memory   unsafe.Pointer
	id, size int // its place in the loop's arrays, and the bytes of an element
	reach    [layout.MaxAxes]reach
	coarse   *coarsening // or nil

	exchange  *redistribute.Exchange // or nil
	unchanged func() error           // in the checking mode
}

// A reach is the offsets from -low to span-low along an axis, and the distance in memory for each.
type reach struct{ low, span, stride int }

// bind attaches a member to the loop: an input as a copy, if it overlaps a target. Its shadows may have been filled where it lies.
func (t typedAs[T]) bind(o *operation, w *loop, m *member, filled bool) {
	w.bindings = append(w.bindings, binding{key: unsafe.Pointer(t.a), writes: m.use == writing, size: raw.Size[T]()})
	a, b, home := t.a, &w.bindings[len(w.bindings)-1], w.part.Layout()
	switch l := a.Layout(); m.use {
	case finer, coarser:
		bindGrid(o, w, b, m, a)
		return
	case writing:
		a = m.proxy.(typedAs[T]).a
	case using:
		a = collective.Fetch(o, a, home, collective.InRuns)
	case stencil:
		if same := collective.SameOwners(o, l, home); l.Order() != home.Order() || !same {
			mapping := l.Mapping()
			if !same {
				mapping = dist.Stored(home.Mapping(), l)
			}
			a, filled = collective.Temporary[T](o, o.layout(mapping.Ordered(home.Order()), l.Shape()...)), false
			collective.Assign(o, a, t.a)
		}
		a.MarkShadows(dist.Filled) // alike on all ranks, whichever of them copy it
	}
	written := m.use != writing && o.isWritten(typedAs[T]{a})
	if written && m.use == stencil && o.skipsNeighbours(m.typed) {
		w.copies, w.stagesAll = true, true
	} else if written {
		a, written = collective.Unaliased(o, a, a), false
	}
	if m.use == stencil && !filled {
		exchange := collective.Must(redistribute.StartShadows(o.Team.Mover(), *a.Peek(), a.Layout()))
		o.Defer(func() { _ = exchange.Wait() }) // in case the body panics
		b.exchange = exchange
	}
	if o.Team.Checking() && m.use != writing {
		b.unchanged = func() error { return nil }
		if !written {
			b.unchanged = watchInput(a, t.a.Describe(), m.use == stencil)
		}
	}
	x := attach(w, a)
	b.memory, b.id = unsafe.Pointer(unsafe.SliceData(x.data)), x.id
	for k := 0; k < len(w.axes) && m.use == stencil; k++ {
		s := a.Layout().Shadow(k)
		b.reach[k] = reach{s.Low, s.Low + s.High, w.arrays[x.id].stride[k]}
	}
}

// Read returns the elements of a that match a run's, for the body of a [ForAll] to
// read but not change. Given an offset for each axis, it returns those that far away,
// which needs [Stencil], [Finer] or [Coarser]. Beyond the edge of an axis that is not periodic they are zero.
//
// Like indexing a slice, it panics if ForAll was not told of a, or the offsets pass
// its shadows. Not collective.
func Read[T runtime.Element](r *Run, a *runtime.Array[T], offsets ...int) []T {
	return unsafe.Slice((*T)(r.read(unsafe.Pointer(a), offsets)), r.n)
}

func asRun[T runtime.Element](r *Run, first unsafe.Pointer) []T {
	return unsafe.Slice((*T)(first), r.n)
}

// read is kept short, and without a call on its usual path, since a body calls it several times for each line.
func (r *Run) read(key unsafe.Pointer, offsets []int) unsafe.Pointer {
	w := r.loop
	for i := range w.bindings {
		b := &w.bindings[i]
		if b.key != key {
			continue
		}
		if b.writes || len(offsets) != len(w.axes) && len(offsets) > 0 {
			break
		}
		at := r.lines[b.id]
		for k, offset := range offsets {
			x := &b.reach[k]
			if uint(offset+x.low) > uint(x.span) {
				return r.refuseRead(key, offsets)
			}
			at += offset * x.stride
		}
		if w.copies {
			return r.readCopy(b, at, offsets)
		}
		return unsafe.Add(b.memory, (at+r.at)*b.size)
	}
	return r.refuseRead(key, offsets)
}

// refuseRead panics.
func (r *Run) refuseRead(key unsafe.Pointer, offsets []int) unsafe.Pointer {
	i := slices.IndexFunc(r.bindings, func(b binding) bool { return b.key == key && !b.writes })
	if i < 0 {
		panic("global.Read: ForAll was not told of the array; name it in Using or Stencil")
	} else if len(offsets) != len(r.axes) {
		panic(fmt.Sprintf("global.Read: the offsets are %v; give one for each axis of %v, or none", slices.Clone(offsets), r.part.Layout()))
	}
	var shadows []layout.Shadow
	for _, x := range r.bindings[i].reach[:len(r.axes)] {
		shadows = append(shadows, layout.Shadow{Low: x.low, High: x.span - x.low})
	}
	panic(fmt.Sprintf("global.Read: the offsets %v are not within the shadows %v; give the array wider ones, and name it in Stencil", slices.Clone(offsets), shadows))
}

// readCopy is read for a loop that copies, given the start of the line.
func (r *Run) readCopy(b *binding, line int, offsets []int) unsafe.Pointer {
	if b.coarse != nil {
		return r.readCoarse(b, offsets)
	}
	step := r.arrays[b.id].step
	first := unsafe.Add(b.memory, (line+r.at*step)*b.size)
	if step == 1 {
		return first
	}
	to := r.room(b, r.n)
	copyStrided(b.size, r.n, to, 1, first, step)
	return to
}

func (r *Run) room(b *binding, n int) unsafe.Pointer {
	return unsafe.Pointer(&buffer[byte](r, n*b.size)[0])
}

// Write returns the elements of a that match a run's, for the body of a [ForAll] to change.
//
// It panics unless a is the target or is named in [Writing]. Not collective.
func Write[T runtime.Element](r *Run, a *runtime.Array[T]) []T {
	for i := len(r.bindings) - 1; i >= 0 && r.bindings[i].writes; i-- {
		if r.bindings[i].key == unsafe.Pointer(a) {
			return asRun[T](r, r.target(i))
		}
	}
	panic(fmt.Sprintf("global.Write: ForAll was not told of %v; name it in Writing", a))
}

// target returns where the body is to write a binding's elements.
func (r *Run) target(i int) unsafe.Pointer {
	if r.copies && r.staged[i] != nil {
		return r.staged[i]
	}
	return r.inPlace(&r.bindings[i])
}

func (r *Run) inPlace(b *binding) unsafe.Pointer {
	return unsafe.Add(b.memory, (r.lines[b.id]+r.at*r.arrays[b.id].step)*b.size)
}

// stage copies the targets whose elements are not adjacent, or are still to be read, and unstage copies them back.
func (r *Run) stage() {
	r.staged, r.expanded = r.staged[:0], r.expanded[:0]
	for i := range r.bindings {
		var room unsafe.Pointer
		if b := &r.bindings[i]; b.writes && (r.stagesAll || r.arrays[b.id].step != 1) {
			room = r.room(b, r.n)
			copyStrided(b.size, r.n, room, 1, r.inPlace(b), r.arrays[b.id].step)
		}
		r.staged = append(r.staged, room)
	}
}

func (r *Run) unstage() {
	for i, room := range r.staged {
		if b := &r.bindings[i]; room != nil {
			copyStrided(b.size, r.n, r.inPlace(b), r.arrays[b.id].step, room, 1)
		}
	}
}

// copyStrided copies n elements of a size. The steps count elements.
func copyStrided(size, n int, to unsafe.Pointer, toStep int, from unsafe.Pointer, fromStep int) {
	switch size {
	case 1:
		copyAs[uint8](n, to, toStep, from, fromStep)
	case 4:
		copyAs[uint32](n, to, 4*toStep, from, 4*fromStep)
	case 8:
		copyAs[uint64](n, to, 8*toStep, from, 8*fromStep)
	default:
		copyAs[complex128](n, to, 16*toStep, from, 16*fromStep)
	}
}

func copyAs[W uint8 | uint32 | uint64 | complex128](n int, to unsafe.Pointer, toBytes int, from unsafe.Pointer, fromBytes int) {
	i, j := 0, 0
	for ; n > 1; n, i, j = n-2, i+2*toBytes, j+2*fromBytes {
		p, q := unsafe.Add(to, i), unsafe.Add(from, j)
		*(*W)(p), *(*W)(unsafe.Add(p, toBytes)) = *(*W)(q), *(*W)(unsafe.Add(q, fromBytes))
	}
	if n > 0 {
		*(*W)(unsafe.Add(to, i)) = *(*W)(unsafe.Add(from, j))
	}
}
