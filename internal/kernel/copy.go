package kernel

import (
	"slices"
	"sort"
	"unsafe"
)

const (
	// StreamBytes is the size of a target above which it will not stay in cache,
	// so that reading it before writing it would be waste.
	StreamBytes = 8 << 20

	bundleBytes = 16 << 10  // of interleaved lines, kept in the first-level cache
	tileBytes   = 128 << 10 // of lines that are touched once
	maxLines    = 4096      // in a tile, to bound the table of their starts
	longRun     = 4 << 10   // bytes, above which interleaving gains nothing
)

// Copy carries out the transfers, on elements of the given size, and may
// reorder the slice. With stream it writes past the cache where it can.
func (c *Copier) Copy(size int, stream bool, transfers []Transfer) {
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
		if byDst && dstRun*c.size >= longRun || !byDst && srcRun*c.size >= longRun {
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

// bundle copies transfers that differ only along order[0], a stretch of lines
// at a time, so that memory they have in common is fetched once.
func (c *Copier) bundle(members []Transfer, order Vector, byDst bool) {
	inner := order[0]
	c.needStrips(len(members))
	if len(members) == 1 {
		t := &members[0]
		w := t.Windows[inner]
		width := min(w.count(), 2*bundleBytes/c.size)
		for lo := w.Lo; lo < w.Hi; lo += width {
			c.strips[0] = c.appendStrips(c.strips[0][:0], t, inner, Window{w.Overlap, lo, min(lo+width, w.Hi)})
			c.sweep(members, order, tileBytes/(width*c.size), stretch{})
		}
		return
	}
	key := func(w Window, pos int) int {
		if byDst {
			return w.At(pos).Dst
		}
		return w.At(pos).Src
	}
	lo, hi := 1<<62, -1<<62
	for i := range members {
		w := members[i].Windows[inner]
		lo, hi = min(lo, key(w, w.Lo)), max(hi, key(w, w.Hi-1)+1)
	}
	// Many members make many small calls, which a larger stretch pays for.
	budget := min(bundleBytes*len(members)/2, tileBytes) / c.size
	width := min(hi-lo, budget)
	for from := lo; from < hi; from += width {
		to, elements := min(from+width, hi), 0
		for i := range members {
			w := members[i].Windows[inner]
			if width < hi-lo {
				below := func(limit int) int {
					return w.Lo + sort.Search(w.count(), func(n int) bool { return key(w, w.Lo+n) >= limit })
				}
				w.Lo, w.Hi = below(from), below(to)
			}
			c.strips[i] = c.appendStrips(c.strips[i][:0], &members[i], inner, w)
			elements += w.count()
		}
		var whole stretch
		if byDst && c.stream && elements == to-from && members[0].Dst.Stride[inner] == c.size {
			whole = stretch{from * c.size, elements * c.size}
		}
		if elements > 0 {
			c.sweep(members, order, budget/elements, whole)
		}
	}
}

// A stretch is bytes within a line.
type stretch struct{ start, bytes int }

// sweep applies each member's strips to all the lines, height lines at a time.
// If together they fill a stretch of the target, they are first woven together
// in cache, so that whole cache lines can be streamed.
func (c *Copier) sweep(members []Transfer, order Vector, height int, whole stretch) {
	lines := members[0].Box
	lines.Windows[order[0]].Hi = lines.Windows[order[0]].Lo + 1
	outer := order[1:lines.Axes]
	height = min(height, maxLines)
	tiles := lines.Tiles(order, height)
	var stage unsafe.Pointer
	if whole.bytes > 0 {
		stage = unsafe.Pointer(&c.buffer(height * whole.bytes)[0])
	}
	var tile Box
	for n := range tiles.Len() {
		tiles.Tile(&tile, n)
		for i := range members {
			if len(c.strips[i]) == 0 {
				continue
			}
			t := &members[i]
			c.listLines(t, &tile, outer)
			if stage == nil {
				c.run(t.Dst.Base, t.Src.Base, c.strips[i], c.stream)
				continue
			}
			for j := range c.lines {
				c.lines[j].dst = j*whole.bytes - whole.start
			}
			c.run(stage, t.Src.Base, c.strips[i], false)
		}
		if stage != nil {
			c.listLines(&members[0], &tile, outer)
			for j := range c.lines {
				c.lines[j].src = j * whole.bytes
			}
			c.flush[0] = strip{line: line{dst: whole.start}, bytes: whole.bytes, count: 1}
			c.run(members[0].Dst.Base, stage, c.flush[:], true)
		}
	}
}
