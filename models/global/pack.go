package global

import (
	"encoding/binary"

	"github.com/trine-hpc/trine/internal/base/raw"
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
		compress(collective.Elements(packed), collective.Elements(collective.Fetch(o, inner(src), s.striped, collective.Dense)), raw.Cast[uint8](s.flags))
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
			expand(collective.Elements(staged), collective.Elements(packed), raw.Cast[uint8](s.flags))
		})
	})
}

// A branch on each flag would often be mispredicted, so these loops have none.

// compress fills packed with the elements whose flags are 1. Each element is stored, and the next overwrites it unless it was selected.
func compress[T any](packed, whole []T, flags []uint8) {
	i, k := 0, 0
	for ; k+8 <= len(packed); i += 8 {
		sums := binary.LittleEndian.Uint64(flags[i:i+8]) * 0x0101010101010101 // each byte has that of the flags up to it
		to, from := (*[8]T)(packed[k:k+8]), (*[8]T)(whole[i:i+8])
		// All are loaded first, since a load may have to wait for the address of an earlier store.
		x0, x1, x2, x3, x4, x5, x6, x7 := from[0], from[1], from[2], from[3], from[4], from[5], from[6], from[7]
		to[0], to[sums&7], to[sums>>8&7], to[sums>>16&7] = x0, x1, x2, x3
		to[sums>>24&7], to[sums>>32&7], to[sums>>40&7], to[sums>>48&7] = x4, x5, x6, x7
		k += int(sums >> 56)
	}
	for ; k < len(packed); i++ {
		packed[k] = whole[i]
		k += int(flags[i])
	}
}

// expand is the reverse of [compress].
func expand[T any](whole, packed []T, flags []uint8) {
	whole = whole[:len(flags)]
	for i, k := 0, 0; k < len(packed); i++ {
		flag, choice := flags[i], [2]T{whole[i], packed[k]}
		whole[i] = choice[flag&1]
		k += int(flag)
	}
}
