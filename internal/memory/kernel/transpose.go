package kernel

import (
	"slices"
	"unsafe"
)

const (
	squareBytes = 128 << 10 // two of these share the second-level cache
	squareEdge  = 128       // elements
	cacheLine   = 64

	// A band is a stretch of many of the source's lines, which is turned in one call.
	bandBytes = 512
	bandLines = 2048
)

// transpose copies a transfer whose sides run along different axes. Unless it can be turned directly, each tile
// is packed along the source's lines, turned in cache, and unpacked along the
// target's, so main memory sees long runs only, whatever the two patterns are.
func (c *Copier) transpose(t *Transfer, dstOrder, srcOrder Vector) {
	a, b := dstOrder[0], srcOrder[0]
	if c.turnDirectly(t, dstOrder, a, b) {
		return
	}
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

// A span is a run along one axis: where it starts, and its elements.
type span struct {
	line
	count int
}

// spans lists the runs of axis k, cut to a length.
func (c *Copier) spans(list []span, t *Transfer, k, most int) []span {
	w := t.Windows[k]
	c.blocks = w.Blocks(c.blocks[:0], w.Lo, w.Hi)
	for i := range c.blocks {
		start, loops := t.loops(k, &c.blocks[i])
		for n := range loops[1].count * loops[2].count {
			run := start.plus(n%loops[1].count, loops[1].step).plus(n/loops[1].count, loops[2].step)
			for j := 0; j < loops[0].count; j += most {
				list = append(list, span{run.plus(j, loops[0].step), min(most, loops[0].count-j)})
			}
		}
	}
	return list
}

// turnDirectly copies a transfer of long runs along a and b in one step, so that its reading and writing
// overlap. It reports whether that suited: only whole cache lines can be streamed.
//
//go:nocheckptr
func (c *Copier) turnDirectly(t *Transfer, order Vector, a, b int) bool {
	along, across := t.bytes(a, unit), t.bytes(b, unit)
	if !c.avx2() || !fitsVectors(c.size) || along.dst != c.size || across.src != c.size {
		return false
	}
	width := bandBytes / c.size
	if !c.stream {
		width /= 2
	}
	for _, k := range []int{a, b} {
		if src, dst := t.Windows[k].MeanRuns(); min(src, dst)*c.size < 4*cacheLine || t.Windows[k].count() > maxLines*min(src, dst, width) {
			return false
		}
	}
	rows := c.spans(c.turned[:0], t, a, bandLines)
	c.turned = c.spans(rows, t, b, width)
	columns, starts := c.turned[len(rows):], int(uintptr(t.Dst.Base))+t.Dst.Offset
	for _, k := range order[1:t.Axes] {
		starts |= t.Dst.Stride[k]
	}
	for _, r := range rows {
		starts |= r.dst
	}
	if c.stream && starts%cacheLine != 0 {
		return false
	}
	second(order[:t.Axes], b)
	planes := t.Box
	planes.Windows[a].Hi, planes.Windows[b].Hi = planes.Windows[a].Lo+1, planes.Windows[b].Lo+1
	tiles, tile := planes.Tiles(order, 1), Box{}
	for i := range tiles.Len() {
		tiles.Tile(&tile, i)
		c.lines = c.lines[:0]
		c.addLines(t, &tile, order[2:t.Axes], line{t.Dst.Offset, t.Src.Offset})
		plane := c.lines[0]
		for _, r := range rows {
			for _, column := range columns {
				at := plane.plus(1, r.line).plus(1, column.line)
				c.Rectangle(unsafe.Add(t.Dst.Base, at.dst), unsafe.Add(t.Src.Base, at.src), Loop{r.count, along.dst, along.src}, Loop{column.count, across.dst, across.src}, c.size, c.stream)
			}
		}
	}
	return true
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
