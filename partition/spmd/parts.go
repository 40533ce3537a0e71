package spmd

import "slices"

// Parts steps through the positions at which this rank runs a loop nest.
//
//	for p := rank.Parts(template, 1, n-1); p.Next(); {
//		for i := p.Lo; i < p.Hi; i++ { ... }
//	}
type Parts struct {
	Lo, Hi   int // the current part; never empty
	From, To int // this rank's columns

	rank     *Rank
	rest     []Range
	interior int // how many of them need no shadow
}

// Parts returns this rank's share of the positions from lo to just before hi, in ascending order.
//
// Collective if shadows are under way, for which it waits.
func (r *Rank) Parts(t *Template, lo, hi int) *Parts {
	if t.span.empty() { // no array is aligned with it
		t.cover(Range{lo, hi})
	}
	columns := t.columns(r.comm.Rank())
	return &Parts{From: columns.lo, To: columns.hi, rank: r, rest: t.owned(r.comm.Rank(), Range{lo, hi})}
}

// Overlapped is [Rank.Parts] in another order: the interior while the shadows are under way, and then the boundary.
//
// Collective, but a rank waits only for its neighbours.
func (r *Rank) Overlapped(t *Template, lo, hi int) *Parts {
	own := t.block(r.comm.Rank())
	mine := own.intersect(Range{lo, hi})
	inner := mine.intersect(Range{own.lo + r.below, own.hi - r.above})
	p := r.Parts(t, lo, hi)
	if inner.empty() || t.width() > 1 {
		return p
	}
	half := (inner.lo + inner.hi) / 2 // the transfers advance between the halves
	p.rest = slices.DeleteFunc([]Range{{inner.lo, half}, {half, inner.hi}}, Range.empty)
	p.interior = len(p.rest)
	p.rest = slices.DeleteFunc(append(p.rest, Range{mine.lo, inner.lo}, Range{inner.hi, mine.hi}), Range.empty)
	return p
}

// Next moves to the next part, and reports whether there is one.
//
// Collective as what made p is.
func (p *Parts) Next() bool {
	if p.interior > 0 {
		p.interior--
		p.rank.queue.Poll()
	} else {
		p.rank.wait()
	}
	if len(p.rest) == 0 {
		return false
	}
	p.Lo, p.Hi, p.rest = p.rest[0].lo, p.rest[0].hi, p.rest[1:]
	return true
}
