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
	sameShape(whole, operand{theMask, mask})
	require(vector.Layout().Axes() == 1, "%s has shape %s; it must have one axis", vector.role, shapeOf(vector))
	s := selection{striped: o.striped(mask.Layout().Shape())}
	s.flags = elements(fetch(o, mask, s.striped, inOnePiece))
	counts := make([]int, o.comm.Size())
	collective.Check(mpi.Allgather(o.comm, []int{countTrue(s.flags)}, counts))
	s.packed = o.vector(counts)
	require(s.packed.Size() <= vector.Layout().Size(), "the mask selects %d elements, but %s has only %d", s.packed.Size(), vector.role, vector.Layout().Size())
	return s
}

// Pack is PACK: it puts the elements of src at which mask is true, in element order,
// at the start of the vector dst, and returns their number. The rest of dst keeps
// its values. [Count] tells how long dst must be.
//
// Collective.
func Pack[T runtime.Element](dst, src *runtime.Array[T], mask *runtime.Array[bool]) (n int, err error) {
	o := begin("Pack", 0, nil).on(theMask, inner(mask)).on(source, inner(src)).on(target, inner(dst))
	err = o.do(func() {
		s := o.selection(operand{target, inner(dst)}, operand{source, inner(src)}, inner(mask))
		packed := temporary[T](o, s.packed)
		out := elements(packed)
		for i, x := range elements(fetch(o, inner(src), s.striped, inOnePiece)) {
			if s.flags[i] {
				out[0], out = x, out[1:]
			}
		}
		n = place(o, inner(dst), 0, packed)
	})
	return n, err
}

// Unpack is UNPACK: it sets the elements of dst at which mask is true, in element
// order, to the first elements of the vector src. The rest of dst keeps its values.
//
// Collective.
func Unpack[T runtime.Element](dst, src *runtime.Array[T], mask *runtime.Array[bool]) error {
	o := begin("Unpack", 0, nil).on(theMask, inner(mask)).on(source, inner(src)).on(target, inner(dst))
	return o.do(func() {
		s := o.selection(operand{source, inner(src)}, operand{target, inner(dst)}, apart(o, inner(mask), inner(dst)))
		packed := temporary[T](o, s.packed)
		place(o, packed, 0, inner(src))
		store(o, inner(dst), s.striped, inOnePiece, update, func(staged *dist.Array[T]) {
			out, values := elements(staged), elements(packed)
			for i, selected := range s.flags {
				if selected {
					out[i], values = values[0], values[1:]
				}
			}
		})
	})
}
