package kernel

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const (
	pickLines = 6  // the fewest that repay a table
	pickRun   = 32 // bytes in a mean run, below which a table is quicker even without streaming

	pickElements = 4096 // the most in a table
	pickSources  = 256
)

// A table says where each element of a stretch of the target's line comes from.
type table struct {
	start    int // of the stretch, in bytes
	elements int
	sources  int
	offset   [pickElements]int32 // from the start of the source's line
	source   [pickElements]uint8
	whole    [pickElements]uint8 // 1 if a cache line's worth from here is one run

	// With inOrder, the kernel fetches as much as it writes from so far into the source, and for each line a step further.
	inOrder          bool
	fetch, fetchStep int

	// The kernel keeps here each source's current line, and the distance to its next.
	line, ahead [pickSources]int //nolint:unused // only assembly uses them
}

// fill enters strips that count their targets from the start of the stretch.
func (t *table) fill(strips []strip, size int) {
	shift := bits.TrailingZeros(uint(size))
	for i := range strips {
		s := &strips[i]
		first, step, run := line{s.dst >> shift, s.src}, line{s.step.dst >> shift, s.step.src}, s.bytes>>shift
		source, whole := uint8(s.transfer), max(run+1-cacheLine>>shift, 0)
		// The longer loop is the inner one.
		if s.count > run {
			for k := range run {
				t.enterSpaced(first.plus(k, line{1, size}), step, s.count, source, uint8(min(max(whole-k, 0), 1)))
			}
		} else {
			for k := range s.count {
				t.enterRun(first.plus(k, step), run, size, source, whole)
			}
		}
	}
}

// enterSpaced enters one element of each run. The target's side counts elements.
func (t *table) enterSpaced(at, step line, count int, source, whole uint8) {
	for ; count > 0; count, at = count-1, at.plus(1, step) {
		t.offset[at.dst], t.source[at.dst], t.whole[at.dst] = int32(at.src), source, whole
	}
}

// enterRun enters a run, of whose elements so many start a whole cache line's worth.
func (t *table) enterRun(at line, run, size int, source uint8, whole int) {
	offsets := t.offset[at.dst:][:run]
	for i := range offsets {
		offsets[i] = int32(at.src + i*size)
	}
	setAll(t.source[at.dst:][:run], source)
	setAll(t.whole[at.dst:][:whole], 1)
	clear(t.whole[at.dst:][whole:run])
}

func setAll(s []uint8, value uint8) {
	for word := uint64(value) * 0x0101010101010101; len(s) >= 8; s = s[8:] {
		binary.LittleEndian.PutUint64(s, word)
	}
	for i := range s {
		s[i] = value
	}
}

// pick copies transfers that fill stretches of the target's lines between them, in short
// runs. A table of each element's origin lets every cache line of the target be put
// together in registers and written once. It reports whether that suited them.
func (c *Copier) pick(members []Transfer, order Vector, lo, hi int) bool {
	first, inner := &members[0], order[0]
	if !c.stream && !c.Cold || !c.avx2() || !fitsVectors(c.size) || len(members) > pickSources ||
		first.Size() < pickLines*first.Windows[inner].count() {
		return false
	}
	for i := range members {
		t := &members[i]
		w := t.Windows[inner]
		if stride := t.Src.Stride[inner]; max(w.local(w.Hi-1, false), w.Hi)*max(stride, -stride) > math.MaxInt32 {
			return false
		}
	}
	for from := lo; from < hi; from += pickElements {
		to := min(from+pickElements, hi)
		if c.table = c.keptTable(members, inner, from); c.table == nil {
			c.strips = c.strips[:0]
			for i := range members {
				t := &members[i]
				w := t.Windows[inner]
				if t.Dst.packed {
					w.Lo, w.Hi = from, to
				} else if to-from < hi-lo {
					w.Lo, w.Hi = w.below(from, true), w.below(to, true)
				}
				c.addStrips(t, inner, w, strip{line: line{dst: -from * c.size}, transfer: i})
			}
			if from == lo && !c.ragged(to-from) {
				return false
			}
			c.table = c.newTable(members, inner)
			c.table.start, c.table.elements, c.table.sources = from*c.size, to-from, len(members)
			c.table.fill(c.strips, c.size)
		}
		c.sweep(members, order, to-from)
		c.table = nil
	}
	return true
}

// A keptTable is a table, with what it was made from. Filling one takes as long as several lines.
type keptTable struct {
	table
	origins []origin
}

// An origin is all that a table takes from a transfer. It keeps its overlap alive, so no other can take that address.
type origin struct {
	Window
	stride               line
	dstPacked, srcPacked bool
}

func (t *Transfer) origin(k int) origin {
	return origin{t.Windows[k], line{t.Dst.Stride[k], t.Src.Stride[k]}, t.Dst.packed, t.Src.packed}
}

// keptTable returns the table for a stretch of the members' lines, or nil if the copier has none.
func (c *Copier) keptTable(members []Transfer, inner, from int) *table {
	for _, kept := range c.tables {
		same := c.Recalls && kept != nil && kept.start == from*c.size && len(kept.origins) == len(members)
		for i := 0; same && i < len(members); i++ {
			same = kept.origins[i] == members[i].origin(inner)
		}
		if same {
			return &kept.table
		}
	}
	return nil
}

// newTable returns a table to fill, in place of the oldest.
func (c *Copier) newTable(members []Transfer, inner int) *table {
	if c.Recalls {
		c.newest = (c.newest + 1) % len(c.tables)
	}
	if c.tables[c.newest] == nil {
		c.tables[c.newest] = new(keptTable)
	}
	kept := c.tables[c.newest]
	kept.origins = kept.origins[:0]
	for i := range members {
		kept.origins = append(kept.origins, members[i].origin(inner))
	}
	return &kept.table
}

// fitsVectors reports whether the assembly can put elements of that size together in registers.
func fitsVectors(size int) bool { return size == 4 || size == 8 || size == 16 }

// ragged reports whether c.strips, which cover that many elements, are worth a table.
// One strip of single elements has a faster kernel of its own.
func (c *Copier) ragged(elements int) bool {
	runs, limit := 0, pickRun
	for i := range c.strips {
		runs += c.strips[i].count
	}
	if c.stream {
		limit = LongRun
	}
	return runs > 1 && elements*c.size < runs*limit && (len(c.strips) > 1 || c.strips[0].bytes > c.size)
}

// foresee tells the table what to fetch, given the starts of each member's lines. Copies that take turns would
// wait for memory in the first, and leave it idle in the rest. So each fetches one source's next lines instead.
func (c *Copier) foresee(members []Transfer, lines int) {
	t := c.table
	if t.inOrder = c.Turns == len(members) && lines > 1; !t.inOrder {
		return
	}
	for i := range members {
		place := 0 // which is the same in every turn
		for j := range members {
			if uintptr(members[j].Src.Base) < uintptr(members[i].Src.Base) {
				place++
			}
		}
		if own := c.lines[i*lines:]; place == c.Turn {
			t.fetchStep = own[1].src - own[0].src
			t.fetch = own[0].src + lines*t.fetchStep + t.start
		}
	}
}
