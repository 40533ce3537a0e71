package global

import (
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// Transpose sets dst to src with axis k as axis order[k], as in HPF. With no order
// given, it reverses the axes.
//
// Collective.
func Transpose[T runtime.Element](dst, src *runtime.Array[T], order ...int) error {
	o := begin("Transpose", 0, nil).reads(source, inner(src)).writes(target, inner(dst)).with("order %v", order)
	return o.run(func() {
		if len(order) == 0 {
			order = axesIn(layout.RowMajor, src.Layout().Axes())
		}
		requireOrder(inner(src), order)
		transposed := permute(o, inner(src), inverse(order))
		requireSameShape(named(target, inner(dst)), named("the transposed source", transposed))
		collective.Assign(o, inner(dst), transposed)
	})
}

// Reshape sets the elements of dst to those of src, both taken in element order.
// They have the same size, unless [Pad] is given. It also takes [Order].
//
// Collective.
func Reshape[T runtime.Element](dst, src *runtime.Array[T], options ...Option) error {
	o := begin("Reshape", pad|order, options).reads(source, inner(src)).writes(target, inner(dst))
	return o.run(func() {
		to, size, given := inner(dst), dst.Layout().Size(), src.Layout().Size()
		if o.Has(order) {
			requireOrder(to, o.axes)
			to = permute(o, to, o.axes)
		}
		collective.Require(size == given || o.Has(pad), "the target has shape %s, with %d elements, but the source has %s, with %d; only with Pad may they differ",
			shapeOf(inner(dst)), size, shapeOf(inner(src)), given)
		var padding *dist.Array[T]
		if o.Has(pad) {
			padding = flatten(o, collective.Unaliased(o, fillerOf(o, to), to))
			collective.Require(size <= given || padding.Layout().Size() > 0, "the padding is empty, but the source is %d elements short", size-given)
		}
		values := flatten(o, inner(src))
		storeFlat(o, to, func(out *dist.Array[T]) {
			done := copyAt(o, out, 0, values)
			if done < size {
				done = copyAt(o, out, done, padding)
			}
			for done < size { // the padding doubles each time
				done = copyAt(o, out, done, subvector(out, given, done))
			}
		})
	})
}

// subvector returns the elements lo to hi-1 of a vector.
func subvector[T runtime.Element](vector *dist.Array[T], lo, hi int) *dist.Array[T] {
	if lo == 0 && hi == vector.Layout().Size() {
		return vector
	}
	return sectionAlong(vector, 0, layout.Span(lo, hi, 1))
}

// copyAt copies as much of a vector as fits into another, and returns where it ends.
func copyAt[T runtime.Element](o *operation, dst *dist.Array[T], at int, src *dist.Array[T]) int {
	n := min(src.Layout().Size(), dst.Layout().Size()-at)
	collective.Assign(o, subvector(dst, at, at+n), subvector(src, 0, n))
	return at + n
}
