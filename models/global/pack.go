package global

import (
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A selection is a mask in a striped layout, and the layout of the vector of the
// elements that it selects, each on the rank where it is.
type selection struct {
	flags           []bool
	striped, packed *layout.Layout
}

func (o *operation) selection(vector, whole operand, mask *dist.Array[bool]) selection {
	requireSameShape(whole, named(theMask, mask))
	collective.Require(vector.Layout().Axes() == 1, "%s has shape %s; it must have one axis", vector.Role, shapeOf(vector))
	s := selection{striped: o.striped(mask.Layout().Shape())}
	s.flags = collective.Elements(collective.Fetch(o, mask, s.striped, collective.Dense))
	counts := make([]int, o.Comm().Size())
	collective.Check(mpi.Allgather(o.Comm(), []int{countTrue(s.flags)}, counts))
	s.packed = o.vector(counts)
	collective.Require(s.packed.Size() <= vector.Layout().Size(), "the mask selects %d elements, but %s has only %d", s.packed.Size(), vector.Role, vector.Layout().Size())
	return s
}

// Pack is PACK: it puts the elements of src at which mask is true, in element order,
// at the start of the vector dst, and returns their number. The rest of dst keeps
// its values. [Count] tells how long dst must be.
//
// Collective.
func Pack[T runtime.Element](dst, src *runtime.Array[T], mask *runtime.Array[bool]) (n int, err error) {
	o := begin("Pack", 0, nil).reads(theMask, inner(mask)).reads(source, inner(src)).writes(target, inner(dst))
	err = o.run(func() {
		s := o.selection(named(target, inner(dst)), named(source, inner(src)), inner(mask))
		packed := collective.Temporary[T](o, s.packed)
		out := collective.Elements(packed)
		for i, x := range collective.Elements(collective.Fetch(o, inner(src), s.striped, collective.Dense)) {
			if s.flags[i] {
				out[0] = x
				out = out[1:]
			}
		}
		n = copyAt(o, inner(dst), 0, packed)
	})
	return n, err
}

// Unpack is UNPACK: it sets the elements of dst at which mask is true, in element
// order, to the first elements of the vector src. The rest of dst keeps its values.
//
// Collective.
func Unpack[T runtime.Element](dst, src *runtime.Array[T], mask *runtime.Array[bool]) error {
	o := begin("Unpack", 0, nil).reads(theMask, inner(mask)).reads(source, inner(src)).writes(target, inner(dst))
	return o.run(func() {
		s := o.selection(named(source, inner(src)), named(target, inner(dst)), collective.Unaliased(o, inner(mask), inner(dst)))
		packed := collective.Temporary[T](o, s.packed)
		copyAt(o, packed, 0, inner(src))
		collective.Store(o, inner(dst), s.striped, collective.Dense, collective.Update, func(staged *dist.Array[T]) {
			out, values := collective.Elements(staged), collective.Elements(packed)
			for i, selected := range s.flags {
				if selected {
					out[i] = values[0]
					values = values[1:]
				}
			}
		})
	})
}
