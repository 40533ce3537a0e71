package global

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
)

// elementwise sets dst where it lies. Start attaches the sources to the loop, and returns the body for each run.
func elementwise[T runtime.Element](o *operation, dst *dist.Array[T], start func(*loop, *dist.Array[T]) func(*Run)) {
	collective.Store(o, dst, dst.Layout(), collective.InRuns, updateIf(o.mask != nil), func(out *dist.Array[T]) {
		o.mask = collective.Unaliased(o, o.mask, out)
		w := o.maskedLoop(dst.Layout())
		w.each(start(w, out))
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
	x, y := a.View(), b.View()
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
	defer o.recycle()
	to, from := inner(dst), inner(src)
	// Between hosts a second vote would cost as much as a small copy.
	var move kernel.Move
	announced := false
	return o.RunAfter(func() {
		announced = o.mask == nil && o.Team.Voter().Relay() != nil && to.MoveFrom(from, &move) && hidden.Of(o.Team.Mover()).Announce(&move)
	}, func() {
		if announced {
			done, err := hidden.Of(o.Team.Mover()).Finish(&move)
			if collective.Check(err); done {
				return
			}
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
			collective.Check(redistribute.Copy(o.Team.Mover(), to.View(), to.Layout(), from.View(), from.Layout()))
			return
		}
		elementwise(o, to, func(w *loop, out *dist.Array[T]) func(*Run) {
			y, x := attach(w, out), attachSource(o, w, from, out)
			return func(r *Run) { copy(y.of(r), x.of(r)) }
		})
	})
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
			pairs[i] = redistribute.NewPair(to.View(), to.Layout(), from.View(), from.Layout())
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
	o := begin("Fill", where, options).writes(target, inner(dst)).with("%v", value)
	return o.run(func() {
		o.requireConformable(target)
		elementwise(o, inner(dst), func(w *loop, out *dist.Array[T]) func(*Run) {
			y := attach(w, out)
			return func(r *Run) { fill(y.of(r), value) }
		})
	})
}

// Map sets each element of dst to f of the same element of src. It takes [Where],
// and then calls f only where the mask is true. [ForAll] is faster in a hot loop.
//
// Collective.
func Map[T, S runtime.Element](dst *runtime.Array[T], src *runtime.Array[S], f func(S) T, options ...Option) error {
	o := begin("Map", where, options).reads(source, inner(src)).writes(target, inner(dst)).needsFunction(f != nil)
	return o.run(func() {
		o.requireConformable(target)
		elementwise(o, inner(dst), func(w *loop, out *dist.Array[T]) func(*Run) {
			y, x := attach(w, out), attachSource(o, w, inner(src), out)
			return func(r *Run) {
				y := y.of(r)
				for i, x := range x.of(r) {
					y[i] = f(x)
				}
			}
		})
	})
}

// Zip is [Map] for a function of two arrays.
//
// Collective.
func Zip[T, A, B runtime.Element](dst *runtime.Array[T], a *runtime.Array[A], b *runtime.Array[B], f func(A, B) T, options ...Option) error {
	o := begin("Zip", where, options).reads("the first source", inner(a)).reads("the second source", inner(b)).writes(target, inner(dst)).needsFunction(f != nil)
	return o.run(func() {
		o.requireConformable(target)
		elementwise(o, inner(dst), func(w *loop, out *dist.Array[T]) func(*Run) {
			z, x, y := attach(w, out), attachSource(o, w, inner(a), out), attachSource(o, w, inner(b), out)
			return func(r *Run) {
				z, y := z.of(r), y.of(r)
				for i, x := range x.of(r) {
					z[i] = f(x, y[i])
				}
			}
		})
	})
}
