package kernel

import "unsafe"

// Describing a small copy takes longer than doing it, and programs repeat the same few.

const (
	recallBytes   = 256 << 10 // the most in the transfers of a small copy
	recallLines   = 256
	recallStrips  = 16
	recallAcross  = 2 << 10 // bytes, above which a change of order is quicker in tiles
	recallEntries = 64
)

// A description is what the kernels were told for one transfer. It holds for any memory of the same form.
type description struct {
	Transfer     // with no bases. It keeps its overlaps alive, so no others can take their addresses
	size     int // of an element
	lines    []line
	strips   []strip // none if the transfer does not suit
}

func (s *Side) sameForm(other *Side, axes int) bool {
	for k := range axes {
		if s.Stride[k] != other.Stride[k] {
			return false
		}
	}
	return s.Offset == other.Offset && s.packed == other.packed
}

func (d *description) fits(t *Transfer, size int) bool {
	for k := range t.Axes {
		if d.Windows[k] != t.Windows[k] {
			return false
		}
	}
	return d.Axes == t.Axes && d.size == size && d.Src.sameForm(&t.Src, t.Axes) && d.Dst.sameForm(&t.Dst, t.Axes)
}

// recall returns the description of t, and makes it if the copier has not kept it.
func (c *Copier) recall(t *Transfer, size int) *description {
	if c.recalled == nil {
		c.recalled = make([]*description, recallEntries)
	}
	hash := uint64(t.Src.Stride[t.Axes-1] + 3*t.Dst.Stride[t.Axes-1])
	for _, w := range t.Windows[:t.Axes] {
		hash = (hash + uint64(uintptr(unsafe.Pointer(w.Overlap))) + uint64(w.Lo)) * 0x9e3779b97f4a7c15
	}
	// Two places for each, so that two transfers of one move cannot keep evicting each other.
	pair := c.recalled[hash>>32%(recallEntries/2)*2:][:2]
	for _, d := range pair {
		if d != nil && d.fits(t, size) {
			return d
		}
	}
	if pair[0], pair[1] = pair[1], pair[0]; pair[0] == nil {
		pair[0] = new(description)
	}
	c.describe(pair[0], t, size)
	return pair[0]
}

func (c *Copier) describe(d *description, t *Transfer, size int) {
	*d = description{*t, size, d.lines[:0], d.strips[:0]}
	d.Src.Base, d.Dst.Base = nil, nil
	order := t.order(&t.Dst)
	inner := order[0]
	if t.Size() > recallLines*t.Windows[inner].count() || inner != t.order(&t.Src)[0] && t.Size()*size > recallAcross {
		return
	}
	c.size, c.stream, c.strips, c.lines = size, false, c.strips[:0], c.lines[:0]
	if c.addStrips(t, inner, t.Windows[inner], strip{}); len(c.strips) <= recallStrips {
		c.addLines(t, &t.Box, order[1:t.Axes], line{t.Dst.Offset, t.Src.Offset})
		d.lines, d.strips = append(d.lines, c.lines...), append(d.strips, c.strips...)
	}
}

// copySmall is [Copier.copy] for transfers that stay in cache, and so gain nothing by taking turns.
func (c *Copier) copySmall(size int, transfers []Transfer) {
	for i := range transfers {
		t := &transfers[i]
		if d := c.recall(t, size); len(d.strips) == 0 {
			c.copy(size, false, transfers[i:i+1])
		} else {
			c.copyLines(t.Dst.Base, t.Src.Base, d.lines, d.strips, false)
		}
	}
}
