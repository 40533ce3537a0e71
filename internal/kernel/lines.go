package kernel

/*
#cgo CFLAGS: -O2
#cgo nocallback trine_copy_lines
#include "kernel.h"
*/
import "C"

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/index"
)

// HasAVX2 reports whether this processor runs the vector kernels.
var HasAVX2 = C.trine_has_avx2() != 0

// A Copier holds the working memory for copies, under 1 MiB. The zero value is
// ready for use, by one goroutine at a time.
type Copier struct {
	// Portable turns the AVX2 kernels off.
	Portable bool

	size    int // of an element
	stream  bool
	blocks  []index.Block
	lines   []line
	spare   []line
	strips  [][]strip // for each member of a bundle
	flush   [1]strip  // on the heap already, as cgo wants it
	scratch []byte
}

// line and strip have the layouts of their namesakes in kernel.h.
type (
	line  struct{ dst, src int }
	strip struct {
		line
		bytes, count int
		step         line
	}
)

func (l line) plus(n int, step line) line { return line{l.dst + n*step.dst, l.src + n*step.src} }

// bytes converts a place or a step along axis k.
func (t *Transfer) bytes(k int, p index.Place) line {
	if t.Dst.packed {
		p.Dst = p.Pos
	}
	if t.Src.packed {
		p.Src = p.Pos
	}
	return line{p.Dst * t.Dst.Stride[k], p.Src * t.Src.Stride[k]}
}

var unit = index.Place{Pos: 1, Src: 1, Dst: 1}

type loop struct {
	count int
	step  line
}

// loops returns a block along axis k as a start and three nested loops.
func (t *Transfer) loops(k int, b *index.Block) (line, [3]loop) {
	return t.bytes(k, b.Place), [3]loop{
		{b.Len, t.bytes(k, unit)},
		{b.Inner.Count, t.bytes(k, b.Inner.Step)},
		{b.Outer.Count, t.bytes(k, b.Outer.Step)},
	}
}

// appendStrips describes window w of axis k, which then need not be worked out
// again for each line.
func (c *Copier) appendStrips(strips []strip, t *Transfer, k int, w Window) []strip {
	c.blocks = w.Blocks(c.blocks[:0], w.Lo, w.Hi)
	for i := range c.blocks {
		start, loops := t.loops(k, &c.blocks[i])
		bytes := c.size
		for j, l := range loops {
			if l.step == (line{bytes, bytes}) {
				bytes, loops[j].count = bytes*l.count, 1
			}
		}
		// The longest loop runs in C.
		for j := 1; j < len(loops); j++ {
			if loops[j].count > loops[0].count {
				loops[0], loops[j] = loops[j], loops[0]
			}
		}
		for a := range loops[2].count {
			for b := range loops[1].count {
				at := start.plus(a, loops[2].step).plus(b, loops[1].step)
				strips = append(strips, strip{at, bytes, loops[0].count, loops[0].step})
			}
		}
	}
	return strips
}

// listLines sets c.lines to the start of each line of box along the axes in
// outer. Their order depends on the windows alone.
func (c *Copier) listLines(t *Transfer, box *Box, outer []int) {
	c.lines = append(c.lines[:0], line{t.Dst.Offset, t.Src.Offset})
	for _, k := range outer {
		w := box.Windows[k]
		c.blocks = w.Blocks(c.blocks[:0], w.Lo, w.Hi)
		next := c.spare[:0]
		for i := range c.blocks {
			start, loops := t.loops(k, &c.blocks[i])
			for a := range loops[2].count {
				for b := range loops[1].count {
					at := start.plus(a, loops[2].step).plus(b, loops[1].step)
					for range loops[0].count {
						for _, l := range c.lines {
							next = append(next, l.plus(1, at))
						}
						at = at.plus(1, loops[0].step)
					}
				}
			}
		}
		c.lines, c.spare = next, c.lines
	}
}

func (c *Copier) mode(stream bool) C.int {
	switch {
	case c.Portable || !HasAVX2:
		return C.PORTABLE
	case stream:
		return C.STREAM
	}
	return C.AVX2
}

// run copies the strips of each of c.lines.
func (c *Copier) run(dst, src unsafe.Pointer, strips []strip, stream bool) {
	C.trine_copy_lines((*C.char)(dst), (*C.char)(src),
		(*C.trine_line)(unsafe.Pointer(&c.lines[0])), C.int64_t(len(c.lines)),
		(*C.trine_strip)(unsafe.Pointer(&strips[0])), C.int64_t(len(strips)), c.mode(stream))
}

// direct copies a transfer that is no larger than a tile, in lines along order[0].
func (c *Copier) direct(t *Transfer, order *Vector, stream bool) {
	c.needStrips(1)
	c.strips[0] = c.appendStrips(c.strips[0][:0], t, order[0], t.Windows[order[0]])
	c.listLines(t, &t.Box, order[1:t.Axes])
	c.run(t.Dst.Base, t.Src.Base, c.strips[0], stream)
}

func (c *Copier) needStrips(members int) {
	for len(c.strips) < members {
		c.strips = append(c.strips, nil)
	}
}

// buffer returns scratch memory that starts on a cache line.
func (c *Copier) buffer(bytes int) []byte {
	if len(c.scratch) < bytes {
		c.scratch = make([]byte, max(bytes, 64<<10)) // large objects are page-aligned
	}
	return c.scratch[:bytes]
}
