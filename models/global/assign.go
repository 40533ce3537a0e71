package global

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global/internal/loops"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
)

// elementwise lets visit set dst where it lies, through a loop that has the target attached.
func elementwise[T runtime.Element](o *operation, dst *dist.Array[T], visit func(w *loop, out *dist.Array[T], y loopArray[T])) {
	collective.Store(o, dst, dst.Layout(), collective.InRuns, updateIf(o.mask != nil), func(out *dist.Array[T]) {
		o.mask = collective.Unaliased(o, o.mask, out)
		w := o.maskedLoop(dst.Layout())
		visit(w, out, attach(w, out))
	})
}

// attachSource attaches src to a loop in which each element of out depends only on the same
// element of src, so that the two may be one array.
func attachSource[T, S runtime.Element](o *operation, w *loop, src *dist.Array[S], out *dist.Array[T]) loopArray[S] {
	src = collective.Fetch(o, src, w.part.Layout(), collective.InRuns)
	if collective.Overlap(src, out) && !sameElements(src, out) {
		src = collective.Unaliased(o, src, out)
	}
	return attach(w, src)
}

// sameElements reports whether two strided views of one shape are the same memory.
func sameElements[T, S runtime.Element](a *dist.Array[T], b *dist.Array[S]) bool {
	x, y := a.Peek(), b.Peek()
	if x.Size() == 0 {
		return true
	}
	same := raw.Size[T]() == raw.Size[S]() && &raw.Cast[byte](x.Data()[x.Origin():])[0] == &raw.Cast[byte](y.Data()[y.Origin():])[0]
	for k := range x.Axes() {
		same = same && x.Stride(k) == y.Stride(k)
	}
	return same
}

// Copy sets dst to src. This is how values get into another mapping or storage
// order. The shapes are equal or, if one has more axes, equal but for extents of 1;
// [Reshape] takes any others. It takes [Where], with the shape of dst.
//
// Collective.
func Copy[T runtime.Element](dst, src *runtime.Array[T], options ...Option) error {
	o := begin("Copy", where, options).reads(source, inner(src)).writes(target, inner(dst))
	to, from := inner(dst), inner(src)
	return o.runMoving(func() bool { return o.mask == nil && to.MoveFrom(from, o.newMove()) }, func() {
		if o.finishMoves(false) {
			return
		}
		if o.mask != nil {
			requireSameShape(named(target, to), named(theMask, o.mask))
		}
		if to.Layout().Axes() != from.Layout().Axes() && slices.Equal(squeeze(to).Layout().Shape(), squeeze(from).Layout().Shape()) {
			to, from = squeeze(to), squeeze(from)
			if o.mask != nil {
				o.mask = squeeze(o.mask)
			}
		}
		requireSameShape(named(target, to), named(source, from))
		if o.mask == nil {
			// The mover counts the traffic, even if none leaves its rank.
			from = collective.Unaliased(o, from, to)
			collective.Check(redistribute.Copy(o.Team.Mover(), *to.Peek(), to.Layout(), *from.Peek(), from.Layout()))
			return
		}
		elementwise(o, to, func(w *loop, out *dist.Array[T], y loopArray[T]) {
			w.masked = false
			visitAll(w, choosing[T]{y, attachSource(o, w, from, out)})
		})
	})
}

type choosing[T runtime.Element] struct{ y, x loopArray[T] }

func (c choosing[T]) visit(r *Run) { chooseIn(r, c.y.of(r), c.x.of(r)) }

// chooseIn copies what the mask selects of a run. A target that it selects nothing of is not touched.
func chooseIn[T runtime.Element](r *Run, y, x []T) {
	if selected, alike := r.masking(); alike < r.n {
		tableOf[T]().choose(y, x, r.mask.of(r))
	} else if selected {
		copy(y, x)
	}
}

// CopyAll sets each of dst to the array at its place in src, which has its shape, in one
// exchange. Small arrays then share their messages. All sources are read before any
// target is written, and no two targets may be parts of one array.
//
// Collective.
func CopyAll[T runtime.Element](dst, src []*runtime.Array[T]) error {
	if len(dst)+len(src) == 0 {
		return nil
	}
	o := begin("CopyAll", 0, nil).with("%d targets", len(dst))
	for i, a := range src {
		o.reads(fmt.Sprintf("source %d", i), inner(a))
	}
	for i, a := range dst {
		o.writes(fmt.Sprintf("target %d", i), inner(a))
	}
	return o.run(func() {
		collective.Require(len(dst) == len(src), "it has %s for %s", human.Count(len(dst), "target", "targets"), human.Count(len(src), "source", "sources"))
		pairs := make([]redistribute.Pair, len(dst))
		for i := range pairs {
			requireSameShape(o.Operands()[len(src)+i], o.Operands()[i])
			to, from := inner(dst[i]), inner(src[i])
			for _, other := range dst {
				from = collective.Unaliased(o, from, inner(other))
			}
			pairs[i] = redistribute.NewPair(*to.Peek(), to.Layout(), *from.Peek(), from.Layout())
		}
		collective.Check(redistribute.CopyAll(o.Team.Mover(), pairs...))
	})
}

// squeeze drops the axes of extent 1.
func squeeze[T runtime.Element](a *dist.Array[T]) *dist.Array[T] {
	ranges := make([]layout.Range, a.Layout().Axes())
	for k := range ranges {
		if a.Layout().Extent(k) == 1 {
			ranges[k] = layout.At(0)
		}
	}
	return collective.Must(a.Section(ranges))
}

// Fill sets every element of dst to value. It takes [Where].
//
// Collective.
func Fill[T runtime.Element](dst *runtime.Array[T], value T, options ...Option) error {
	o := begin("Fill", where, options).writes(target, inner(dst))
	collective.WithValue(o, "%v", value)
	return o.run(func() {
		o.requireConformable(target)
		elementwise(o, inner(dst), func(w *loop, _ *dist.Array[T], y loopArray[T]) {
			w.masked = false
			visitAll(w, filling[T]{y, value})
		})
	})
}

type filling[T runtime.Element] struct {
	y     loopArray[T]
	value T
}

func (f filling[T]) visit(r *Run) {
	if r.mask.data == nil {
		fill(f.y.of(r), f.value)
		return
	}
	values := buffer[T](r, r.n)
	fill(values, f.value)
	chooseIn(r, f.y.of(r), values)
}

// Map sets each element of dst to f of the same element of src. It takes [Where],
// and then calls f only where the mask is true. [ForAll] is faster in a hot loop, but
// math.Exp, Log, Sin, Cos, Sqrt and Abs are vectorised if they are passed as they are.
//
// Collective.
func Map[T, S runtime.Element](dst *runtime.Array[T], src *runtime.Array[S], f func(S) T, options ...Option) error {
	o := begin("Map", where, options).reads(source, inner(src)).writes(target, inner(dst)).needsFunction(f != nil)
	return o.run(func() {
		o.requireConformable(target)
		elementwise(o, inner(dst), func(w *loop, out *dist.Array[T], y loopArray[T]) {
			visitAll(w, mapping[T, S]{y, attachSource(o, w, inner(src), out), f, loops.Vectorized(f)})
		})
	})
}

type mapping[T, S runtime.Element] struct {
	y      loopArray[T]
	x      loopArray[S]
	f      func(S) T
	vector func(y []T, x []S) // or nil
}

func (m mapping[T, S]) visit(r *Run) {
	y, x := m.y.of(r), m.x.of(r)
	if m.vector != nil {
		m.vector(y, x)
		return
	}
	apply(y, x, m.f)
}

// apply is a function of its own so that few values are live across each call.
//
//go:noinline
func apply[T, S runtime.Element](y []T, x []S, f func(S) T) {
	for i := range y[:len(x)] {
		y[i] = f(x[i])
	}
}

// Zip is [Map] for a function of two arrays.
//
// Collective.
func Zip[T, A, B runtime.Element](dst *runtime.Array[T], a *runtime.Array[A], b *runtime.Array[B], f func(A, B) T, options ...Option) error {
	o := begin("Zip", where, options).reads("the first source", inner(a)).reads("the second source", inner(b)).writes(target, inner(dst)).needsFunction(f != nil)
	return o.run(func() {
		o.requireConformable(target)
		elementwise(o, inner(dst), func(w *loop, out *dist.Array[T], z loopArray[T]) {
			visitAll(w, zipping[T, A, B]{z, attachSource(o, w, inner(a), out), attachSource(o, w, inner(b), out), f})
		})
	})
}

type zipping[T, A, B runtime.Element] struct {
	z loopArray[T]
	x loopArray[A]
	y loopArray[B]
	f func(A, B) T
}

func (v zipping[T, A, B]) visit(r *Run) {
	z, y, f := v.z.of(r), v.y.of(r), v.f
	for i, x := range v.x.of(r) {
		z[i] = f(x, y[i])
	}
}
