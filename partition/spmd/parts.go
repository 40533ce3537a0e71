package spmd

import "slices"

// Parts steps through the positions at which this rank runs a loop nest.
//
//	for p := rank.Parts(template, 1, n-1); p.Next(); {
//		for i := p.Lo; i < p.Hi; i++ { ... }
//	}
type Parts struct {
	Lo, Hi int // the current part; never empty

	post  *post
	rest  []Range
	early int // how many of them need no halo
}

// Parts returns this rank's share of the positions from lo to just before hi, in ascending order.
//
// Collective if halos are coming, for which it waits.
func (r *Rank) Parts(t *Template, lo, hi int) *Parts {
	if t.lo >= t.hi { // no array is aligned with it
		t.cover(lo, hi)
	}
	return &Parts{post: &r.post, rest: t.held(r.comm.Rank(), Range{lo, hi})}
}

// Overlapped is [Rank.Parts] in another order: the interior while the halos travel, and then the rim.
//
// Collective, but a rank waits only for its neighbours.
func (r *Rank) Overlapped(t *Template, lo, hi int) *Parts {
	p, own := &Parts{post: &r.post}, t.stretch(r.comm.Rank())
	mine := own.meet(Range{lo, hi})
	inner := mine.meet(Range{own.lo + r.post.below, own.hi - r.post.above})
	if inner.empty() {
		return r.Parts(t, lo, hi)
	}
	half := (inner.lo + inner.hi) / 2 // MPI gets a turn in between
	p.rest = slices.DeleteFunc([]Range{{inner.lo, half}, {half, inner.hi}}, Range.empty)
	p.early = len(p.rest)
	p.rest = slices.DeleteFunc(append(p.rest, Range{mine.lo, inner.lo}, Range{inner.hi, mine.hi}), Range.empty)
	return p
}

// Next moves to the next part, and reports whether there is one.
//
// Collective as what made p is.
func (p *Parts) Next() bool {
	if p.early--; p.early >= 0 {
		p.post.poll()
	} else {
		p.post.wait()
	}
	if len(p.rest) == 0 {
		return false
	}
	p.Lo, p.Hi, p.rest = p.rest[0].lo, p.rest[0].hi, p.rest[1:]
	return true
}
