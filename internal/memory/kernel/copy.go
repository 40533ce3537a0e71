package kernel

import (
	"slices"
	"sort"
)

const (
	// StreamBytes is the size of a target above which it will not stay in cache,
	// so that reading it before writing it would be waste.
	StreamBytes = 8 << 20

	turnBytes  = 1 << 10  // that one transfer of a bundle copies before the next
	stageBytes = 16 << 10 // of a line that is woven at once
	lineBytes  = 32 << 10 // of a line that is described at once
	callBytes  = 2 << 20  // in one call of a kernel, since assembly cannot be preempted
	maxLines   = 4096     // in a tile, to bound the table of their starts
	LongRun    = 4 << 10  // bytes, above which interleaving gains nothing
)

func (c *Copier) copy(size int, stream bool, transfers []Transfer) {
	c.size, c.stream = size, stream
	for len(transfers) > 0 {
		t, n := &transfers[0], 1
		order, srcOrder := t.order(&t.Dst), t.order(&t.Src)
		if order[0] != srcOrder[0] {
			c.transpose(t, order, srcOrder)
		} else {
			var byDst bool
			n, byDst = c.gather(transfers, order[0])
			c.bundle(transfers[:n], order, byDst)
		}
		transfers = transfers[n:]
	}
}

// gather moves to the front the transfers that take turns with the first along
// the same lines of its target, or else of its source. It returns their number.
func (c *Copier) gather(transfers []Transfer, inner int) (n int, byDst bool) {
	if len(transfers) == 1 {
		return 1, true
	}
	first := &transfers[0]
	srcRun, dstRun := first.Windows[inner].MeanRuns()
	for _, byDst = range []bool{true, false} {
		if byDst && dstRun*c.size >= LongRun || !byDst && srcRun*c.size >= LongRun {
			continue
		}
		n = 1
		for i := 1; i < len(transfers); i++ {
			t := &transfers[i]
			sameSide := byDst && t.Dst == first.Dst || !byDst && t.Src == first.Src
			if sameSide && slices.Equal(t.Windows[:inner], first.Windows[:inner]) &&
				slices.Equal(t.Windows[inner+1:], first.Windows[inner+1:]) {
				transfers[n], transfers[i] = transfers[i], transfers[n]
				n++
			}
		}
		if n > 1 {
			return n, byDst
		}
	}
	return 1, true
}

// bundle copies transfers that differ only along order[0], a line of each in turn,
// so that memory they have in common is fetched once.
func (c *Copier) bundle(members []Transfer, order Vector, byDst bool) {
	inner := order[0]
	lo, hi, elements := 1<<62, -1<<62, 0
	for i := range members {
		w := members[i].Windows[inner]
		lo, hi, elements = min(lo, w.local(w.Lo, byDst)), max(hi, w.local(w.Hi-1, byDst)+1), elements+w.count()
	}
	dst := &members[0].Dst
	if w := members[0].Windows[inner]; len(members) == 1 && dst.packed {
		lo, hi = w.Lo, w.Hi
	}
	fills := byDst && elements == hi-lo && dst.Stride[inner] == c.size
	if fills && c.pick(members, order, lo, hi) {
		return
	}
	if len(members) == 1 {
		w := members[0].Windows[inner]
		for lo, width := w.Lo, lineBytes/c.size; lo < w.Hi; lo += width {
			part := Window{w.Overlap, lo, min(lo+width, w.Hi)}
			c.strips = c.strips[:0]
			c.addStrips(&members[0], inner, part, strip{})
			c.sweep(members, order, part.count())
		}
		return
	}
	// Members that fill the target between them are woven together in cache, so that
	// whole cache lines can be streamed.
	weave := fills && c.stream
	if weave {
		c.buffer(stageBytes)
	}
	width := stageBytes / c.size
	if c.stream {
		// Short turns let reading from memory overlap with writing to it.
		width = min(width, len(members)*turnBytes/c.size)
	}
	c.strips, elements = c.strips[:0], 0
	for from := lo; from < hi; from += width {
		to := min(from+width, hi)
		for i := range members {
			base, w := strip{transfer: i}, members[i].Windows[inner]
			if weave {
				base.dst, base.toStage = -from*c.size, true
			}
			if width < hi-lo {
				w.Lo, w.Hi = w.below(from, byDst), w.below(to, byDst)
			}
			c.addStrips(&members[i], inner, w, base)
			elements += w.count()
		}
		if weave {
			c.strips = append(c.strips, strip{line: line{dst: from * c.size}, bytes: (to - from) * c.size, count: 1, fromStage: true})
		}
		if elements*c.size >= lineBytes || to == hi {
			c.sweep(members, order, elements)
			c.strips, elements = c.strips[:0], 0
		}
	}
}

// local returns the local position of the index at pos, in the target or the source.
func (w Window) local(pos int, dst bool) int {
	if dst {
		return w.At(pos).Dst
	}
	return w.At(pos).Src
}

// below returns the first position whose local position is not below limit.
func (w Window) below(limit int, dst bool) int {
	return w.Lo + sort.Search(w.count(), func(n int) bool { return w.local(w.Lo+n, dst) >= limit })
}

// sweep applies c.strips, which cover that many elements, to all the lines.
func (c *Copier) sweep(members []Transfer, order Vector, elements int) {
	lines := members[0].Box
	lines.Windows[order[0]].Hi = lines.Windows[order[0]].Lo + 1
	tiles := lines.Tiles(order, min(callBytes/(elements*c.size), maxLines/len(members)))
	var tile Box
	for n := range tiles.Len() {
		tiles.Tile(&tile, n)
		c.run(members, &tile, order[1:lines.Axes], c.stream)
	}
}
