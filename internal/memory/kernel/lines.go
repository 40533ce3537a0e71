package kernel

/*
#cgo CFLAGS: -O2
#cgo nocallback trine_copy_lines
#cgo nocallback trine_pick_lines
#include "kernel.h"
*/
import "C"

import (
	goruntime "runtime"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/index"
)

// HasAVX2 reports whether this processor runs the vector kernels.
var HasAVX2 = C.trine_has_avx2() != 0

// A Copier holds the working memory for copies, under 1 MiB for each core it uses. The zero value is
// ready for use, by one goroutine at a time.
type Copier struct {
	// Portable turns the AVX2 kernels off.
	Portable bool
	// Cold says that sources are not in cache, as streaming implies.
	Cold bool
	// Recalls says that the same small transfers will come again, with overlaps that never change.
	Recalls bool

	size    int // of an element
	stream  bool
	blocks  []index.Block
	lines   []line
	spare   []line
	strips  []strip
	picked  stretch // of the target's line that the strips fill, if they go through a table
	scratch []byte
	workers []*Copier
	alone   bool // it is one of those

	recalled []*description
}

// These have the layouts of their namesakes in kernel.h.
type (
	line    struct{ dst, src int }
	stretch struct{ start, bytes int }
	strip   struct {
		line
		bytes, count    int
		step            line
		transfer, flags int
	}
)

const (
	toStage    = C.TO_STAGE
	fromStage  = C.FROM_STAGE
	fetchAhead = C.FETCH_AHEAD
	stageBytes = C.STAGE_BYTES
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

// addStrips describes window w of axis k, which then need not be worked out again
// for each line. The strips take their transfer, flags and origin from base.
func (c *Copier) addStrips(t *Transfer, k int, w Window, base strip) {
	c.blocks = w.Blocks(c.blocks[:0], w.Lo, w.Hi)
	for i := range c.blocks {
		start, loops := t.loops(k, &c.blocks[i])
		s := base
		s.bytes = c.size
		for j, l := range loops {
			if l.step == (line{s.bytes, s.bytes}) {
				s.bytes, loops[j].count = s.bytes*l.count, 1
			}
		}
		// The longest loop runs in C.
		for j := 1; j < len(loops); j++ {
			if loops[j].count > loops[0].count {
				loops[0], loops[j] = loops[j], loops[0]
			}
		}
		s.count, s.step = loops[0].count, loops[0].step
		// Long runs gain too: the processor does not foresee the jump from one line to the next.
		if (c.stream || c.Cold) && !t.Src.packed {
			s.flags |= fetchAhead
		}
		for a := range loops[2].count {
			for b := range loops[1].count {
				s.line = start.plus(1, base.line).plus(a, loops[2].step).plus(b, loops[1].step)
				c.strips = append(c.strips, s)
			}
		}
	}
}

// addLines lists the start of each line of box along the axes in outer, given
// where the coordinates are all 0. Their order depends on the windows alone.
func (c *Copier) addLines(t *Transfer, box *Box, outer []int, origin line) {
	first := len(c.lines)
	c.lines = append(c.lines, origin)
	for _, k := range outer {
		w := box.Windows[k]
		c.blocks = w.Blocks(c.blocks[:0], w.Lo, w.Hi)
		c.spare, c.lines = append(c.spare[:0], c.lines[first:]...), c.lines[:first]
		for i := range c.blocks {
			start, loops := t.loops(k, &c.blocks[i])
			for a := range loops[2].count {
				for b := range loops[1].count {
					at := start.plus(a, loops[2].step).plus(b, loops[1].step)
					for range loops[0].count {
						for _, l := range c.spare {
							c.lines = append(c.lines, l.plus(1, at))
						}
						at = at.plus(1, loops[0].step)
					}
				}
			}
		}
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

// run applies c.strips to each line of box along the axes in outer.
func (c *Copier) run(transfers []Transfer, box *Box, outer []int, stream bool) {
	dst, src := transfers[0].Dst.Base, transfers[0].Src.Base
	c.lines = c.lines[:0]
	for i := range transfers {
		t := &transfers[i]
		c.addLines(t, box, outer, line{
			int(uintptr(t.Dst.Base)-uintptr(dst)) + t.Dst.Offset,
			int(uintptr(t.Src.Base)-uintptr(src)) + t.Src.Offset,
		})
	}
	if lines := c.lines[:len(c.lines)/len(transfers)]; c.picked.bytes > 0 {
		C.trine_pick_lines((*C.char)(dst), (*C.char)(src), (*C.trine_line)(unsafe.Pointer(&lines[0])), C.int64_t(len(lines)), C.int64_t(len(transfers)),
			(*C.trine_strip)(unsafe.Pointer(&c.strips[0])), C.int64_t(len(c.strips)),
			C.trine_stretch{C.int64_t(c.picked.start), C.int64_t(c.picked.bytes)}, C.int(c.size), c.mode(stream))
	} else {
		c.copyLines(dst, src, lines, c.strips, stream)
	}
	goruntime.KeepAlive(transfers)
}

// copyLines applies strips to lines. Those of any further transfers follow the first's in memory.
func (c *Copier) copyLines(dst, src unsafe.Pointer, lines []line, strips []strip, stream bool) {
	C.trine_copy_lines((*C.char)(dst), (*C.char)(src), (*C.trine_line)(unsafe.Pointer(&lines[0])), C.int64_t(len(lines)),
		(*C.trine_strip)(unsafe.Pointer(&strips[0])), C.int64_t(len(strips)), c.mode(stream))
}

// direct copies one transfer that is no larger than a tile, in lines along order[0].
func (c *Copier) direct(t *[1]Transfer, order *Vector, stream bool) {
	c.strips = c.strips[:0]
	c.addStrips(&t[0], order[0], t[0].Windows[order[0]], strip{})
	c.run(t[:], &t[0].Box, order[1:t[0].Axes], stream)
}
