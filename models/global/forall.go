package global

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
)

// An input is an array that the body of a ForAll reads.
type input struct {
	array
	stencil bool
	// bind attaches it to the loop, as a copy if it overlaps the target's memory. Collective.
	bind func(o *operation, w *loop, target []byte) binding
}

// A binding is how [Read] finds an input.
type binding struct {
	array    array
	memory   []byte
	id       int // its place in the loop's arrays
	reach    [layout.MaxAxes]layout.Shadow
	exchange *redistribute.Exchange
	// unchanged is set in the checking mode.
	unchanged func() error
}

// Using lets the body of a [ForAll] [Read] these arrays at the target's indices.
// It can be given several times.
func Using[T runtime.Element](arrays ...*runtime.Array[T]) Option {
	return inputOption("Using", input{}, arrays)
}

// Stencil is [Using] for arrays whose neighbours are read too, as far as their shadows
// reach. ForAll fills those shadows, and works on the interior meanwhile.
func Stencil[T runtime.Element](arrays ...*runtime.Array[T]) Option {
	return inputOption("Stencil", input{stencil: true}, arrays)
}

// inputOption adds each array as an input like the model.
func inputOption[T runtime.Element](name string, model input, arrays []*runtime.Array[T]) Option {
	arrays, stencil := slices.Clone(arrays), model.stencil
	return Option(option.New(using, name, func(o *operation) {
		for _, a := range arrays {
			o.reads("an array in "+name, inner(a))
			in := input{inner(a), stencil, func(o *operation, w *loop, target []byte) binding { return bind(o, w, inner(a), stencil, target) }}
			if i := slices.IndexFunc(o.inputs, func(other input) bool { return other.array == in.array }); i < 0 {
				o.inputs = append(o.inputs, in)
			} else if stencil {
				o.inputs[i] = in
			}
		}
	}))
}

func bind[T runtime.Element](o *operation, w *loop, a *dist.Array[T], stencil bool, target []byte) binding {
	b, home, l := binding{array: a}, w.part.Layout(), a.Layout()
	switch {
	case !stencil:
		a = collective.Fetch(o, a, home, collective.InRuns)
	case l.Order() != home.Order() || !l.SameOwners(home):
		m := l.Mapping()
		if !l.SameOwners(home) {
			m = dist.Stored(home.Mapping(), l)
		}
		moved := collective.Temporary[T](o, o.layout(m.Ordered(home.Order()), l.Shape()...))
		collective.Assign(o, moved, a)
		a = moved
	}
	if stencil {
		a.MarkShadows(dist.Filled) // alike on all ranks, whichever of them copy it
	}
	if raw.Overlap(raw.Cast[byte](a.View().Data()), target) {
		a = collective.Unaliased(o, a, a)
	}
	if stencil {
		for k := range l.Axes() {
			b.reach[k] = l.Shadow(k)
		}
		b.exchange = collective.Must(redistribute.StartShadows(o.Team.Mover(), a.View(), a.Layout()))
		o.Defer(func() { _ = b.exchange.Wait() }) // in case the body panics
	}
	if o.Team.Checking() {
		b.unchanged = watchInput(a, b.array.Describe(), stencil)
	}
	b.memory, b.id = raw.Cast[byte](a.View().Data()), attach(w, a).id
	return b
}

// ForAll is Fortran's FORALL, and the way to write a hot loop. It calls body for
// runs of dst's elements that are adjacent in memory; out holds their values, for
// the body to change. [Run.Indices] gives their indices, and [Read] the matching
// elements of the arrays named by [Using] and [Stencil], as they were before the call.
//
//	err := global.ForAll(v, func(out []float64, r *global.Run) {
//		left, right := global.Read(r, u, -1), global.Read(r, u, 1)
//		for i := range out {
//			out[i] = (left[i] + right[i]) / 2
//		}
//	}, global.Stencil(u))
//
// All arrays have one shape. It also takes [Where] and [Within].
//
// Collective.
func ForAll[T runtime.Element](dst *runtime.Array[T], body func(out []T, r *Run), options ...Option) error {
	o := begin("ForAll", where|within|using, options).writes(target, inner(dst)).needsFunction(body != nil)
	return o.run(func() {
		o.requireConformable(target)
		home := o.computeLayout(dst.Layout())
		b := o.selectedBox(home)
		collective.Store(o, inner(dst), home, collective.InRuns, collective.Update, func(out *dist.Array[T]) {
			o.mask = collective.Unaliased(o, o.mask, out)
			w := o.maskedLoop(home)
			y := attach(w, out)
			for _, in := range o.inputs {
				w.inputs = append(w.inputs, in.bind(o, w, raw.Cast[byte](y.data)))
			}
			visit := func(r *Run) { body(y.of(r), r) }
			interior, borders := w.splitInterior(b)
			w.overBox(interior).each(visit)
			for _, in := range w.inputs {
				collective.Check(in.exchange.Wait())
			}
			for _, border := range borders {
				w.overBox(border).each(visit)
			}
			for _, in := range w.inputs {
				if in.unchanged != nil {
					o.Share(in.unchanged())
				}
			}
		})
	})
}

// computeLayout returns the layout in which to compute: where the stencils are, if any.
func (o *operation) computeLayout(dst *layout.Layout) *layout.Layout {
	var home *layout.Layout
	unaligned := false
	for _, in := range o.inputs {
		if l := in.Layout(); in.stencil {
			requireShadows(in.array)
			if home == nil {
				home = l
			}
			unaligned = unaligned || !l.SameOwners(home)
		}
	}
	if unaligned {
		// Only blocks are sure to allow every array's shadows.
		return o.layout(layout.Dist(slices.Repeat([]layout.Format{layout.Block}, dst.Axes())...), dst.Shape()...)
	} else if home == nil {
		return dst
	}
	return home
}

// selectedBox returns the local indices that any Within selects.
func (o *operation) selectedBox(l *layout.Layout) (b box) {
	part := o.Part(l)
	copy(b.hi[:], part.Shape())
	if !o.Has(within) {
		return b
	}
	collective.Require(len(o.ranges) == l.Axes(), "Within has the ranges %v; it needs one for each axis of %v", o.ranges, l)
	for k, r := range o.ranges {
		first, step, count, _, err := index.Range(r).Resolve(l.Extent(k))
		collective.Require(err == nil, "axis %d of Within: %w", k, err)
		collective.Require(step == 1, "axis %d of Within has a step of %d; for any but 1, pick the elements by a mask, with Where", k, step)
		b.lo[k], b.hi[k] = countBelow(part.Indices(k), first), countBelow(part.Indices(k), first+count)
	}
	return b
}

// splitInterior divides a box into the elements that need no other rank's, and the rest.
func (w *loop) splitInterior(b box) (interior box, borders []box) {
	grid := hidden.Of(w.part.Layout()).Divisions()
	for _, k := range slices.Backward(w.axes) {
		var reach layout.Shadow
		for _, in := range w.inputs {
			reach = layout.Shadow{Low: max(reach.Low, in.reach[k].Low), High: max(reach.High, in.reach[k].High)}
		}
		if grid[k] == 1 || reach == (layout.Shadow{}) {
			continue
		}
		low, high := b, b
		b.lo[k] = min(max(b.lo[k], reach.Low), b.hi[k])
		b.hi[k] = max(min(b.hi[k], w.box.hi[k]-reach.High), b.lo[k])
		low.hi[k], high.lo[k] = b.lo[k], b.hi[k]
		borders = append(borders, low, high)
	}
	return b, borders
}

// Read returns the elements of a that match a run's, for the body of a [ForAll] to
// read but not change. Given an offset for each axis, it returns those that far away,
// which needs [Stencil]. Beyond the edge of an axis that is not periodic they are zero.
//
// Like indexing a slice, it panics if ForAll was not told of a, or the offsets pass
// its shadows. Not collective.
func Read[T runtime.Element](r *Run, a *runtime.Array[T], offsets ...int) []T {
	for i := range r.inputs {
		in := &r.inputs[i]
		if in.array != array(inner(a)) {
			continue
		}
		at := r.offsets[in.id] + r.skip
		for k, offset := range offsets {
			if len(offsets) != len(r.axes) {
				panic(fmt.Sprintf("global.Read: the offsets are %v; give one for each axis of %v, or none", slices.Clone(offsets), a))
			}
			if offset < -in.reach[k].Low || offset > in.reach[k].High {
				panic(fmt.Sprintf("global.Read: the offsets %v are not within the shadows %v; give the array wider ones, and name it in Stencil",
					slices.Clone(offsets), in.reach[:len(r.axes)]))
			}
			at += offset * r.arrays[in.id].stride[k]
		}
		return raw.Cast[T](in.memory)[at:][:r.n:r.n]
	}
	panic(fmt.Sprintf("global.Read: ForAll was not told of %v; name it in Using or Stencil", a))
}

// A ForAll fills its stencils' shadows itself, so they go stale only if the elements change
// while it runs. The checking mode looks for that.

// watchInput notes the elements of an input. The function that it returns fails if one has changed.
func watchInput[T runtime.Element](a *dist.Array[T], name string, stencil bool) func() error {
	var before []byte
	for _, run := range a.View().Runs() {
		before = append(before, raw.Cast[byte](run)...)
	}
	return func() error {
		for index, run := range a.View().Runs() {
			now := raw.Cast[byte](run)
			if offset := guard.Difference(before[:len(now)], now); offset >= 0 {
				return changedInput(a, name, stencil, index, offset/raw.Size[T]())
			}
			before = before[len(now):]
		}
		return nil
	}
}

// changedInput words the change of an element that lies some steps into the run at an index.
func changedInput[T runtime.Element](a *dist.Array[T], name string, stencil bool, index []int, steps int) error {
	local, global := slices.Clone(index), make([]int, len(index))
	for k := range local {
		if v := a.View(); steps > 0 && v.Extent(k) > 1 && v.Stride(k) == 1 {
			local[k], steps = local[k]+steps, 0
		}
		global[k] = a.Part().Indices(k).Global(local[k])
	}
	harm := "Read may have given old values or new"
	if stencil {
		harm = "its shadows were stale"
	}
	return fmt.Errorf("%s changed at [%s], globally [%s], while the loop was reading it, so %s; "+
		"let the body write only to out", name, human.Join(local, strconv.Itoa, ", "), human.Join(global, strconv.Itoa, ", "), harm)
}
