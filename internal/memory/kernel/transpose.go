package kernel

import (
	"slices"
	"unsafe"
)

const (
	squareBytes = 128 << 10 // two of these share the second-level cache
	squareEdge  = 128       // elements
	band        = 64        // lines that stay in the first-level cache while their elements are used up
	cacheLine   = 64
)

// transpose copies a transfer whose sides run along different axes. Each tile
// is packed along the source's lines, turned in cache, and unpacked along the
// target's, so main memory sees long runs only, whatever the two patterns are.
func (c *Copier) transpose(t *Transfer, dstOrder, srcOrder Vector) {
	a, b := dstOrder[0], srcOrder[0]
	limit := squareBytes / c.size
	step := Vector{1, 1, 1, 1, 1, 1, 1}
	step[b] = min(t.Windows[b].count(), squareEdge)
	step[a] = min(t.Windows[a].count(), limit/step[b], maxLines)
	step[b] = min(t.Windows[b].count(), limit/step[a], maxLines)

	// Padding keeps a tile's lines from competing for the same cache sets.
	spare := func(k int) int {
		if step[k]*c.size < 4*cacheLine {
			return 0
		}
		return cacheLine
	}
	inBytes := (step[b]*c.size + spare(b)) * step[a]
	inBytes += -inBytes & (cacheLine - 1)
	buf := c.buffer(inBytes + (step[a]*c.size+spare(a))*step[b])
	in, out := buf[:inBytes], buf[inBytes:]
	second(srcOrder[:t.Axes], a)
	second(dstOrder[:t.Axes], b)

	tiles := t.tiling(srcOrder, step)
	first, last := [1]Transfer{{Src: t.Src}}, [1]Transfer{{Dst: t.Dst}}
	pack, unpack := &first[0], &last[0]
	for i := range tiles.Len() {
		tiles.Tile(&pack.Box, i)
		unpack.Box = pack.Box
		pack.Dst = pack.padded(in, srcOrder, c.size, spare(b))
		unpack.Src = unpack.padded(out, dstOrder, c.size, spare(a))
		c.direct(&first, &srcOrder, false)
		c.turn(unpack.Src.Base, pack.Dst.Base, line{unpack.Src.Stride[b], pack.Dst.Stride[a]}, pack.Windows[b].count(), pack.Windows[a].count())
		c.direct(&last, &dstOrder, c.stream)
	}
}

// turn sets element j of dst's line i to element i of src's line j. They have m and n lines, a pitch apart.
func (c *Copier) turn(dst, src unsafe.Pointer, pitch line, m, n int) {
	m0, n0 := 0, 0
	if c.avx2() && fitsVectors(c.size) {
		m0, n0 = m-m%(16/c.size), n-n%(cacheLine/c.size)
		turnAVX2(dst, src, pitch, m0, n0, c.size)
	}
	c.turnElements(dst, src, pitch, m0, m, 0, n)
	c.turnElements(dst, src, pitch, 0, m0, n0, n)
}

// turnElements is [Copier.turn] for i from i0 to i1-1 and j from j0 to j1-1, as strips of single elements.
func (c *Copier) turnElements(dst, src unsafe.Pointer, pitch line, i0, i1, j0, j1 int) {
	if i0 == i1 || j0 == j1 {
		return
	}
	across, along := loop{i1 - i0, line{pitch.dst, c.size}}, loop{j1 - j0, line{c.size, pitch.src}}
	start := line{}.plus(i0, across.step).plus(j0, along.step)
	if along.count < min(across.count, band) {
		across, along = along, across
	}
	c.lines = c.lines[:0]
	for k := range across.count {
		c.lines = append(c.lines, start.plus(k, across.step))
	}
	for k := 0; k < along.count; k += band {
		s := [1]strip{{line: line{}.plus(k, along.step), bytes: c.size, count: min(band, along.count-k), step: along.step}}
		c.copyLines(dst, src, c.lines, s[:], false)
	}
}

// buffer returns scratch memory that starts on a cache line.
func (c *Copier) buffer(bytes int) []byte {
	if len(c.scratch) < bytes {
		c.scratch = make([]byte, max(bytes, 64<<10)) // large objects are page-aligned
	}
	return c.scratch[:bytes]
}

// second makes axis the second in order.
func second(order []int, axis int) {
	i := slices.Index(order, axis)
	order[1], order[i] = order[i], order[1]
}
