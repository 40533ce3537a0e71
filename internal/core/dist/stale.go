package dist

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/memory/stale"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/storage"
)

// A staleCell is a shadow cell whose element an operation has changed.
type staleCell[T storage.Element] struct {
	memory        []T // of the one cell
	held, current T
	index         []int
}

func addressOf[T storage.Element](memory []T) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(memory)))
}

func sameBits[T storage.Element](a, b T) bool {
	return bytes.Equal(raw.Cast[byte]([]T{a}), raw.Cast[byte]([]T{b}))
}

// NoteStale follows an operation that wrote to a, in the checking mode. If the shadows had been
// filled, it fills a copy's too, and has At refuse the cells that differ. Collective.
func (a *Array[T]) NoteStale(by string) error {
	if a = cmp.Or(a.parent, a); a.shadows != Filled || !HasShadows(a.Layout()) {
		return nil
	}
	view, part := a.View(), a.Part()
	// Neither can fail, as the shape is the part's own.
	fresh, _ := storage.WrapPart(make([]T, part.StoredSize()), part)
	_ = storage.Copy(fresh, view)
	if err := redistribute.FillShadows(a.team.Mover(), fresh, a.Layout()); err != nil || part.Size() == 0 {
		return err
	}
	cells, name, t := map[uintptr]staleCell[T]{}, a.Describe(), a.team
	eachShadow(part, nil, false, func(index []int) {
		cell, current := view.Data()[view.Offset(index...):][:1], fresh.Data()[fresh.Offset(index...)]
		if !sameBits(cell[0], current) {
			cells[addressOf(cell)] = staleCell[T]{cell, cell[0], current, slices.Clone(index)}
		}
	})
	a.stale = &stale.Record{Start: addressOf(view.Data()), Read: func(address uintptr) {
		// A cell that the program has set since is not stale.
		if c, ok := cells[address]; ok && !t.Closed() && sameBits(c.memory[0], c.held) {
			panic(fault.Thrown{Err: fmt.Errorf("the shadow cell [%s] of %s was read while stale: it holds %v, but its element is %v since %s; "+
				"call FillShadows first", human.Join(c.index, strconv.Itoa, ", "), name, c.held, c.current, by)})
		}
	}}
	stale.Replace(a.stale.Start, a.stale)
	return nil
}

// ForgetStale undoes NoteStale, even that of a dummy with the same memory.
func (a *Array[T]) ForgetStale() {
	if a.team.Checking() {
		stale.Replace(addressOf(a.view.Data()), nil)
	}
}

// dropStale precedes the loss of a's memory.
func (a *Array[T]) dropStale() {
	if a.stale != nil {
		stale.Remove(a.stale)
		a.stale = nil
	}
}

// eachShadow visits the shadow cells whose index starts as given, and that stand for an element.
func eachShadow(part layout.Part, index []int, outside bool, visit func(index []int)) {
	l, k := part.Layout(), len(index)
	if k == l.Axes() {
		visit(index)
		return
	}
	held, shadow := part.Indices(k), l.Shadow(k)
	for i := -shadow.Low; i < held.Len()+shadow.High; i++ {
		owned, global := i >= 0 && i < held.Len(), held.Global(0)+i
		switch {
		case owned && !outside && k == l.Axes()-1:
			i = held.Len() - 1
		case owned || l.Periodic(k) || global >= 0 && global < l.Extent(k):
			eachShadow(part, append(index, i), outside || !owned, visit)
		}
	}
}
