package kernel

// #include "kernel.h"
import "C"

import "math"

const (
	pickLines = 6  // the fewest that repay a table
	pickRun   = 32 // bytes in a mean run, below which a table is quicker even without streaming
)

// pick copies transfers that fill stretches of the target's lines between them, in short
// runs. A table of each element's origin lets every cache line of the target be put
// together in registers and written once. It reports whether that suited them.
func (c *Copier) pick(members []Transfer, order Vector, lo, hi int) bool {
	first, inner := &members[0], order[0]
	if !c.stream && !c.Cold || c.mode(false) == C.PORTABLE || c.size != 4 && c.size != 8 && c.size != 16 || len(members) > C.PICK_SOURCES ||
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
	for from := lo; from < hi; from += C.PICK_ELEMENTS {
		to := min(from+C.PICK_ELEMENTS, hi)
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
		c.picked = stretch{from * c.size, (to - from) * c.size}
		c.sweep(members, order, to-from)
		c.picked = stretch{}
	}
	return true
}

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
