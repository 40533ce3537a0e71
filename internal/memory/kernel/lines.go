package kernel

import (
	goruntime "runtime"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/trine-hpc/trine/internal/base/index"
)

// A Copier holds the working memory for copies, under 1 MiB for each core it uses. The zero value is
// ready for use, by one goroutine at a time.
type Copier struct {
	// Portable turns the AVX2 kernels off.
	Portable bool
	// Cold says that sources are not in cache, as streaming implies.
	Cold bool
	// Recalls says that the same transfers will come again, with overlaps that never change.
	Recalls bool
	// Turn says which this copy is, if Turns of them read the same lines and then go on to those that follow.
	Turn, Turns int

	size    int // of an element
	stream  bool
	blocks  []index.Block
	lines   []line
	spare   []line
	strips  []strip
	turned  []span
	table   *table // or nil, unless it stands for the strips
	tables  [8]*keptTable
	newest  int
	scratch []byte // the stage, or the tiles of a change of order
	workers []*Copier
	alone   bool // it is one of those

	recalled []*description
}

// A line is where one line of elements starts on each side, in bytes.
type line struct{ dst, src int }

// A strip is count runs at equal steps within a line of one of the transfers.
type strip struct {
	line
	bytes, count int
	step         line
	transfer     int
	// Strips that interleave can be woven together in the stage, whose offsets start at 0,
	// before one strip streams it out.
	toStage, fromStage bool
	// fetchAhead brings in the strip's source for the next line, since the processor cannot
	// foresee short runs with gaps between them.
	fetchAhead bool
}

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
// for each line. The strips take their transfer, stage and origin from base.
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
		// The longest loop is the kernel's.
		for j := 1; j < len(loops); j++ {
			if loops[j].count > loops[0].count {
				loops[0], loops[j] = loops[j], loops[0]
			}
		}
		s.count, s.step = loops[0].count, loops[0].step
		// Long runs gain too: the processor does not foresee the jump from one line to the next.
		s.fetchAhead = (c.stream || c.Cold) && !t.Src.packed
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

func (c *Copier) avx2() bool { return cpu.X86.HasAVX2 && !c.Portable }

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
	if lines := c.lines[:len(c.lines)/len(transfers)]; c.table != nil {
		c.foresee(transfers, len(lines))
		pickLinesAVX2(dst, src, lines, c.table, c.size, stream)
	} else {
		c.copyLines(dst, src, lines, c.strips, stream)
	}
	goruntime.KeepAlive(transfers)
}

// copyLines copies all the strips, in order, for each of the lines. Those of any further transfers follow the first's in memory.
// Their offsets lead from one allocation into another, which the checks of -race would refuse.
//
//go:nocheckptr
func (c *Copier) copyLines(dst, src unsafe.Pointer, lines []line, strips []strip, stream bool) {
	stage := unsafe.Pointer(unsafe.SliceData(c.scratch))
	if c.avx2() {
		copyLinesAVX2(dst, src, stage, lines, strips, stream)
		return
	}
	all := lines[:cap(lines)]
	for i := range lines {
		for k := range strips {
			s := &strips[k]
			to, from, at := dst, src, all[s.transfer*len(lines)+i]
			if s.toStage {
				to, at.dst = stage, 0
			}
			if s.fromStage {
				from, at.src = stage, 0
			}
			s.copy(unsafe.Add(to, at.dst+s.dst), unsafe.Add(from, at.src+s.src))
		}
	}
}

// copy copies the strip's runs, given the first. It picks the loop once, so that a short run costs a load and a store.
func (s *strip) copy(dst, src unsafe.Pointer) {
	switch n := s.bytes; {
	case n > 32:
		for k := range s.count {
			copy(unsafe.Slice((*byte)(unsafe.Add(dst, k*s.step.dst)), n), unsafe.Slice((*byte)(unsafe.Add(src, k*s.step.src)), n))
		}
	case n >= 16:
		copyRuns[[16]byte](dst, src, n, s.count, s.step)
	case n >= 8:
		copyRuns[[8]byte](dst, src, n, s.count, s.step)
	case n >= 4:
		copyRuns[[4]byte](dst, src, n, s.count, s.step)
	case n >= 2:
		copyRuns[[2]byte](dst, src, n, s.count, s.step)
	default:
		copyRuns[byte](dst, src, n, s.count, s.step)
	}
}

// copyRuns copies runs as long as one T, or up to two. It steps by offsets, since a pointer past the end would mislead the collector.
func copyRuns[T any](dst, src unsafe.Pointer, bytes, count int, step line) {
	last, d, s := bytes-int(unsafe.Sizeof(*new(T))), 0, 0
	if last == 0 {
		dstStep, srcStep := 2*step.dst, 2*step.src
		for ; count >= 2; count, d, s = count-2, d+dstStep, s+srcStep {
			to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
			*(*T)(to) = *(*T)(from)
			*(*T)(unsafe.Add(to, step.dst)) = *(*T)(unsafe.Add(from, step.src))
		}
	}
	for ; count > 0; count, d, s = count-1, d+step.dst, s+step.src {
		to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
		*(*T)(to) = *(*T)(from)
		*(*T)(unsafe.Add(to, last)) = *(*T)(unsafe.Add(from, last))
	}
}

// direct copies one transfer that is no larger than a tile, in lines along order[0].
func (c *Copier) direct(t *[1]Transfer, order *Vector, stream bool) {
	c.strips = c.strips[:0]
	c.addStrips(&t[0], order[0], t[0].Windows[order[0]], strip{})
	c.run(t[:], &t[0].Box, order[1:t[0].Axes], stream)
}
