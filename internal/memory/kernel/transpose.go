package kernel

import "slices"

const (
	squareBytes = 128 << 10 // two of these share the second-level cache
	squareEdge  = 128       // elements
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
		c.Rectangle(unpack.Src.Base, pack.Dst.Base, Loop{pack.Windows[a].count(), c.size, pack.Dst.Stride[a]}, Loop{pack.Windows[b].count(), unpack.Src.Stride[b], c.size}, c.size, false)
		c.direct(&last, &dstOrder, c.stream)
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
