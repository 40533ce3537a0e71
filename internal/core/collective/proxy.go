package collective

import (
	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/storage"
)

// A proxy stands for an operand in the layout that the work of [Operation.Run] needs: it is the
// operand itself if that will do, and otherwise a temporary. Whether ranks communicate depends
// on layouts alone; what each does with its own memory may differ.

// Contiguity is what work needs of a proxy's memory.
type Contiguity int

const (
	InRuns Contiguity = iota // neighbours along the layout's fastest axis are adjacent
	Dense                    // the part is one stretch of memory, in the layout's order
)

func meets[T storage.Element](v *storage.View[T], l *layout.Layout, need Contiguity) bool {
	if !v.Strided() {
		return false
	}
	stride := 1
	for i := range l.Axes() {
		k := i
		if l.Order() == layout.RowMajor {
			k = l.Axes() - 1 - i
		}
		if v.Extent(k) <= 1 {
			continue
		}
		if v.Stride(k) != stride {
			return false
		}
		if need == InRuns {
			break
		}
		stride *= v.Extent(k)
	}
	return true
}

// proxy returns a proxy without moving any values. Collective.
func proxy[T storage.Element](f Frame, a *dist.Array[T], l *layout.Layout, need Contiguity) *dist.Array[T] {
	switch v := a.Peek(); {
	case !SameOwners(f, a.Layout(), l):
		return Temporary[T](f, l)
	case v.Size() == 0 || meets(v, l, need):
		return a
	}
	return LocalTemporary[T](f, l)
}

// Fetch returns the values of a with l's owners, to be read. Collective.
func Fetch[T storage.Element](f Frame, a *dist.Array[T], l *layout.Layout, need Contiguity) *dist.Array[T] {
	p := proxy(f, a, l, need)
	if p != a {
		Assign(f, p, a)
	}
	return p
}

// An Intent says whether a target's old values matter.
type Intent int

const (
	Overwrite Intent = iota // the work sets every element, and reads none
	Update                  // the work sees the old values
)

// Store lets write set the values of dst, with l's owners. Collective.
func Store[T storage.Element](f Frame, dst *dist.Array[T], l *layout.Layout, need Contiguity, intent Intent, write func(*dist.Array[T])) {
	p := proxy(f, dst, l, need)
	if p != dst && intent == Update {
		Assign(f, p, dst)
	}
	write(p)
	if p != dst {
		Assign(f, dst, p)
	}
}

// smallCopy is the elements below which the kernels would not repay describing the copy.
const smallCopy = 1 << 14

// Assign sets dst to src, which has its shape and may overlap it. Collective.
func Assign[T storage.Element](f Frame, dst, src *dist.Array[T]) {
	src = Unaliased(f, src, dst)
	var move [1]kernel.Move
	switch mover := f.operation().Team.Mover(); {
	case SameOwners(f, dst.Layout(), src.Layout()):
		if to, from := dst.Peek(), src.Peek(); to.Size() > 0 && to.Size() < smallCopy && meets(to, dst.Layout(), Dense) && meets(from, dst.Layout(), Dense) {
			copy(Elements(dst), Elements(src))
		} else if to.Size() > 0 {
			Check(storage.Copy(*to, *from))
		}
	case dst.MoveFrom(src, &move[0]): // it holds the same vote, and allocates nothing
		Check(hidden.Of(mover).Copy(move[:]))
	default:
		Check(redistribute.Copy(mover, *dst.Peek(), dst.Layout(), *src.Peek(), src.Layout()))
	}
}

// SameOwners is that of the layouts, which visits every rank. The team remembers the answer.
func SameOwners(f Frame, a, b *layout.Layout) bool {
	return a == b || a.ID() == b.ID() || team.Remember(f.operation().Team, team.Topic{What: "owners", A: a.ID(), B: b.ID()}, func() bool { return a.SameOwners(b) })
}

// Overlap reports whether this rank's parts of two arrays may share memory.
func Overlap[T, S storage.Element](a *dist.Array[T], b *dist.Array[S]) bool {
	return raw.Overlap(raw.Cast[byte](a.Peek().Data()), raw.Cast[byte](b.Peek().Data()))
}

// Unaliased returns src, or a copy of it if writing dst could change it. A nil src, such as
// a mask that was not given, stays nil. Not collective.
func Unaliased[T, S storage.Element](f Frame, src *dist.Array[S], dst *dist.Array[T]) *dist.Array[S] {
	if src == nil || !Overlap(src, dst) {
		return src
	}
	copied := LocalTemporary[S](f, src.Layout())
	Check(storage.Copy(*copied.Peek(), *src.Peek()))
	return copied
}

// Elements returns the memory of an array that is [Dense].
func Elements[T storage.Element](a *dist.Array[T]) []T {
	if v := a.Peek(); v.Size() > 0 {
		return v.Data()[v.Origin():][:v.Size()]
	}
	return nil
}
