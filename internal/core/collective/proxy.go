package collective

import (
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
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

func meets[T storage.Element](v storage.View[T], l *layout.Layout, need Contiguity) bool {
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
	switch v := a.View(); {
	case !a.Layout().SameOwners(l):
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

// Assign sets dst to src, which has its shape and may overlap it. Collective.
func Assign[T storage.Element](f Frame, dst, src *dist.Array[T]) {
	src = Unaliased(f, src, dst)
	if !dst.Layout().SameOwners(src.Layout()) {
		Check(redistribute.Copy(f.operation().Team.Mover(), dst.View(), dst.Layout(), src.View(), src.Layout()))
	} else if dst.View().Size() > 0 {
		Check(storage.Copy(dst.View(), src.View()))
	}
}

// Overlap reports whether this rank's parts of two arrays may share memory.
func Overlap[T, S storage.Element](a *dist.Array[T], b *dist.Array[S]) bool {
	return raw.Overlap(raw.Cast[byte](a.View().Data()), raw.Cast[byte](b.View().Data()))
}

// Unaliased returns src, or a copy of it if writing dst could change it. A nil src, such as
// a mask that was not given, stays nil. Not collective.
func Unaliased[T, S storage.Element](f Frame, src *dist.Array[S], dst *dist.Array[T]) *dist.Array[S] {
	if src == nil || !Overlap(src, dst) {
		return src
	}
	copied := LocalTemporary[S](f, src.Layout())
	Check(storage.Copy(copied.View(), src.View()))
	return copied
}

// Elements returns the memory of an array that is [Dense].
func Elements[T storage.Element](a *dist.Array[T]) []T {
	if v := a.View(); v.Size() > 0 {
		return v.Data()[v.Origin():][:v.Size()]
	}
	return nil
}
