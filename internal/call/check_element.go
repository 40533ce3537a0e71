package call

import (
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/layout"
)

// subscripts writes an index, counted from 0, as the body's language does.
func (c *Call) subscripts(index []int) string {
	switch {
	case c.Fortran:
		return "(" + human.Join(index, func(i int) string { return strconv.Itoa(i + 1) }, ",") + ")"
	case c.Native:
		return "[" + human.Join(index, strconv.Itoa, "][") + "]"
	}
	return "[" + human.Join(index, strconv.Itoa, ", ") + "]"
}

// order returns how a native body lays its arrays out.
func (c *Call) order() layout.Order {
	if c.Fortran {
		return layout.ColumnMajor
	}
	return layout.RowMajor
}

// unravel returns the index at a position of dense storage. Beyond its end, the slowest
// axis runs on; just before its start, the fastest runs back.
func unravel(position int, extents []int, order layout.Order) []int {
	index := make([]int, len(extents))
	for n := range extents {
		k := n
		if order == layout.RowMajor {
			k = len(extents) - 1 - n
		}
		if index[k] = position; n < len(extents)-1 {
			extent := max(extents[k], 1)
			index[k], position = position%extent, position/extent
		}
	}
	return index
}

// Elements returns how a native body names the elements of an array that is not distributed.
func (c *Call) Elements(name string, extents ...int) func(position int) string {
	return func(position int) string { return name + c.subscripts(unravel(position, extents, c.order())) }
}

// ownedElement names an element by its position in a part, without the shadows.
func (c *Call) ownedElement(name string, part layout.Part, position int) string {
	return c.element(name, part, unravel(position, part.Shape(), part.Layout().Order()))
}

// storedElement is ownedElement for a position in memory, with the shadows.
func (c *Call) storedElement(name string, part layout.Part, position int) string {
	l, extents := part.Layout(), part.Shape()
	for k := range extents {
		extents[k] += l.Shadow(k).Low + l.Shadow(k).High
	}
	index := unravel(position, extents, l.Order())
	for k := range index {
		index[k] -= l.Shadow(k).Low
	}
	return c.element(name, part, index)
}

// element names a local index as the body would, and then in the whole array.
func (c *Call) element(name string, part layout.Part, local []int) string {
	if len(local) == 0 {
		return name
	}
	l, own, global := part.Layout(), slices.Clone(local), make([]int, len(local))
	placed, owned, stored := part.Size() > 0, true, true
	for k, i := range local {
		held, shadow := part.Indices(k), l.Shadow(k)
		if c.Native { // it sees the shadows as part of the array
			own[k] += shadow.Low
		}
		if i >= 0 && i < held.Len() {
			global[k] = held.Global(i)
			continue
		}
		lo, _, contiguous := held.Bounds()
		global[k], placed = lo+i, placed && contiguous
		owned, stored = false, stored && i >= -shadow.Low && i < held.Len()+shadow.High
	}
	if c.Native && l.Order() != c.order() {
		slices.Reverse(own)
	}
	text := name + c.subscripts(own)
	if stored && !owned {
		text = "the shadow cell " + text
	}
	if placed {
		text += ", globally " + name + c.subscripts(global)
	}
	return text
}
