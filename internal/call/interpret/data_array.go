package interpret

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// GetArray returns an array over a datum's own memory, or a read-only copy where Go cannot use that. Collective.
func GetArray[T storage.Element](d *Datum, t *team.Team, owner *Object) (array *dist.Array[T], _ error) {
	a := d.begin(d.getting, t, owner)
	err := a.run(func() {
		p, absent := a.locate()
		a.requireSomewhere(absent)
		if !a.counts() {
			p = abi.Place{}
		}
		ranks := a.gather(p, absent == nil && a.counts())
		var parts tiling
		if d.Distributed() {
			parts = collective.Must(ranks.parts())
		} else {
			parts = collective.Must(ranks.whole(a.serial))
		}
		if why := ranks.whyCopied(parts); why != "" {
			array = copyOf[T](a, p, parts, why)
		} else {
			array = over[T](a, p, parts.Layout)
		}
		unlike := collective.Must(new(dist.Comparer[T]).Differing(a.Comm(), array.View(), array.Part()))
		if unlike != nil {
			collective.Check(fmt.Errorf("ranks %d and %d have different values for it; %s", unlike[0], unlike[1], adviseOnCopies(d.Datum)))
		}
	})
	if err != nil {
		return nil, err
	}
	return array, nil
}

// gather tells all ranks what each has. Collective.
func (a *access) gather(p abi.Place, exists bool) *arrangement {
	mine := allocation{exists: exists, dense: p.Dense(), lower: p.Lower, extents: p.Extents}
	declared, err := a.declared()
	for k, dim := range a.Window() {
		if dim.Upper != nil && err == nil {
			var first, last hpf.Value
			if first, err = hpf.Eval(dim.Lower, a); err == nil {
				last, err = hpf.Eval(dim.Upper, a)
			}
			mine.first[k], mine.last[k] = first.Int, last.Int
		}
	}
	if isAbsent(err) && declared != nil && !exists { // a rank that takes no part
		mine.last, err = perAxis{-1}, nil
	}
	a.Share(err)
	a.requireAlike(agree.Hash(0).Layout(declared), func() string { return "the mapping " + declared.Mapping().String() },
		"in PROCESSORS and SHADOW lines, use only variables that are the same on all ranks")
	return &arrangement{a.Data.Datum, declared, collective.Must(team.Allgather(a.Team, mine))}
}

// declared returns the declared mapping, on a shape that stands for any.
func (a *access) declared() (*layout.Layout, error) {
	m, err := a.Mapping(a)
	if err != nil {
		return nil, err
	}
	return layout.New(m, a.Comm().Size(), slices.Repeat([]int{1}, len(a.Dims))...)
}

var errNotInBlocks = errors.New("a MODULE or COMMON block cannot use that mapping")

// Integers and Layout are part of [hpf.MappingEnv], for mappings that the parser refuses.
func (a *access) Integers(*hpf.Arg) ([]int, error)        { return nil, errNotInBlocks }
func (a *access) Layout(*hpf.Arg) (*layout.Layout, error) { return nil, errNotInBlocks }

// whyCopied returns why no array can lie over the ranks' memory, or "".
func (a *arrangement) whyCopied(t tiling) string {
	switch {
	case a.Type == hpf.Logical:
		return "a default LOGICAL has four bytes, and Go's bool one"
	case t.repeats:
		return "the ranks' parts overlap"
	case slices.ContainsFunc(a.ranks, func(r allocation) bool { return !r.dense }):
		return "it points to elements that are not next to each other"
	}
	return ""
}

// over returns an array over the memory at p. Collective.
func over[T storage.Element](a *access, p abi.Place, l *layout.Layout) *dist.Array[T] {
	part := l.Part(a.Comm().Rank())
	var memory []T
	if part.Size() > 0 {
		memory = unsafe.Slice((*T)(p.Address), p.Size())
	} else {
		memory = make([]T, part.StoredSize())
	}
	view, err := storage.WrapPart(memory, part)
	var lease *abi.Lease
	if err == nil {
		lease, err = a.Lease(a.base, p, !a.counts(), func(err error) error { return fault.Thrown{Err: err} })
	}
	a.Share(err)

	// It takes the number of an array that is already over this memory, so that their overlap is seen.
	number := []int{0}
	if lease.Team == a.Team {
		number[0] = lease.Number
	}
	if collective.Check(mpi.Allreduce(a.Comm(), number, mpi.Max)); number[0] == 0 {
		number[0] = a.Team.NextArray()
	}
	lease.Team, lease.Number = a.Team, number[0]
	array := dist.Leased(a.Team, l, view, lease, number[0])
	if why := a.readOnly(); why != nil {
		array.Protect(why)
		lease.Protect(why)
	}
	return array
}

// readOnly returns why Go must not write to the datum, if it must not.
func (a *access) readOnly() error {
	switch {
	case a.Pointer: // whose target is not protected
		return nil
	case a.Protected():
		return a.errProtected()
	case a.owner != nil:
		return a.owner.Origin.ReadOnly
	}
	return nil
}

// withoutShadows returns the layout of the elements alone.
func withoutShadows(l *layout.Layout) *layout.Layout {
	return collective.Must(layout.New(l.Mapping().UnevenShadow().Periodic(), l.Ranks(), l.Shape()...))
}

// elements returns those of this rank's part, within the memory at p.
func (t tiling) elements(p abi.Place, rank int) abi.Place {
	skip := t.skip[rank]
	for k := range t.Axes() {
		skip[k] += t.Shadow(k).Low
	}
	p.Axes = t.Axes() // even if it is absent
	return p.Within(skip[:], t.Part(rank).Shape())
}

// copyOf returns a copy that refuses writes, which would not reach the native code. Collective.
func copyOf[T storage.Element](a *access, p abi.Place, parts tiling, why string) *dist.Array[T] {
	l, rank := withoutShadows(parts.Layout), a.Comm().Rank()
	view, err := dist.Alloc[T](a.Team, l.Part(rank))
	a.Share(err)
	own := parts.elements(p, rank)
	own.Read(raw.Cast[byte](view.Data()))
	array := dist.New(a.Team, l, view)
	array.Protect(fmt.Errorf("the array is a copy of %v, since %s, and writing to it would change nothing; write to an array of your own, and pass that to the setter", a.Data.Datum, why))
	return array
}

// SetArray copies an array to a datum. One that can be allocated is given that shape, if it has none or another. Collective.
func SetArray[T storage.Element](d *Datum, t *team.Team, owner *Object, from *dist.Array[T]) error {
	a := d.beginSetting(t, owner)
	a.Reads("", from)
	return a.run(func() {
		shape := from.Layout().Shape()
		collective.Require(len(shape) == len(d.Dims), "it has %s, but the array has the shape %s; pass one with as many", human.Count(len(d.Dims), "axis", "axes"), human.Shape(shape))
		p, absent := a.locate()
		parts, anew := a.gather(p, absent == nil).layoutFor(shape)
		from.Hold(1) // it may be over the memory that is replaced
		defer from.Hold(-1)
		values := collective.Elements(collective.Fetch(a, from, withoutShadows(parts.Layout), collective.Dense))

		part, shadows := parts.Part(a.Comm().Rank()), make([]layout.Shadow, len(shape))
		extents := part.Shape()
		for k := range extents {
			shadows[k] = parts.Shadow(k)
			extents[k] += shadows[k].Low + shadows[k].High
		}
		var err error
		switch {
		case !anew && (d.Distributed() || absent == nil && slices.Equal(p.Extents[:len(shape)], extents)):
		case abi.CanAllocate(d.Datum):
			var lower []int
			if lower, err = a.lowerBounds(shadows); err == nil {
				p, err = a.allocate(lower, extents, 0)
			}
		case absent != nil:
			err = absent
		default:
			err = fmt.Errorf("it has the shape %s, but the array needs %s; pass one that fits", human.Shape(p.Extents[:len(shape)]), human.Shape(extents))
		}
		if err == nil {
			own := parts.elements(p, a.Comm().Rank())
			if !own.Dense() { // they may be some of those that are written
				values = slices.Clone(values)
			}
			own.Write(raw.Cast[byte](values))
			d.Touch()
		}
		a.finishSetting(err)
	})
}

// layoutFor returns where the elements of an array of that shape go, and whether every rank must allocate its part anew.
func (a *arrangement) layoutFor(shape []int) (_ tiling, anew bool) {
	if !a.Distributed() {
		return tiling{Layout: collective.Must(a.withStorage(layout.Replicated, shape))}, false
	}
	t, err := a.parts()
	fits := func() bool { return err == nil && !t.repeats && slices.Equal(t.Shape(), shape) }
	if fits() && slices.ContainsFunc(a.ranks, func(r allocation) bool { return r.exists }) {
		return t, false
	}
	if abi.CanAllocate(a.Datum) && a.Window() == nil {
		collective.Check(a.checkGrid())
		return tiling{Layout: collective.Must(a.withStorage(a.declared.Mapping(), shape))}, true
	}
	for _, withShadows := range []bool{false, true} {
		if abi.CanAllocate(a.Datum) && (err != nil || !t.repeats || withShadows) {
			if t, err = a.tile(a.declaredWindows(shape, withShadows)); fits() {
				return t, true
			}
		}
	}
	collective.Check(err)
	collective.Require(!t.repeats, "the ranks' parts overlap, so it can only be read; call a routine that sets it")
	collective.Check(fmt.Errorf("the ranks' parts make the shape %s, but the array has %s; pass one that fits", human.Shape(t.Shape()), human.Shape(shape)))
	return t, false
}

// declaredWindows returns those that a BOUNDS line gives an array of that shape, however it is allocated.
func (a *arrangement) declaredWindows(shape []int, withShadows bool) map[int]indexBox {
	windows := map[int]indexBox{}
	for rank, r := range a.ranks {
		w, empty := indexBox{r.first, r.last}, false
		for k, dim := range a.Window() {
			if shadow := a.declared.Shadow(k); dim.Upper == nil {
				w.last[k] = shape[k] - 1
			} else if withShadows {
				w.first[k], w.last[k] = w.first[k]+shadow.Low, w.last[k]-shadow.High
			}
			empty = empty || w.last[k] < w.first[k]
		}
		if !empty {
			windows[rank] = w
		}
	}
	return windows
}

// lowerBounds returns those that the interface declares. Otherwise the elements start at 1, above any shadows.
func (a *access) lowerBounds(shadows []layout.Shadow) ([]int, error) {
	lower := slices.Repeat([]int{1}, len(a.Dims))
	for k, dim := range a.Dims {
		if dim.Lower != nil {
			v, err := hpf.Eval(dim.Lower, a)
			if err != nil {
				return nil, err
			}
			lower[k] = v.Int
		} else if shadows != nil {
			lower[k] -= shadows[k].Low
		}
	}
	return lower, nil
}
