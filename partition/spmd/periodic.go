package spmd

// Wrapped is what a [Halo] lacks if its positions are taken modulo a period, for a nest that runs at some positions.
// An element's position is its index.
//
// Not collective.
func Wrapped(below, above, period int, positions Range, b Box) Need {
	return Need{below: below, above: above, period: max(period, -period, 1), readers: positions, box: b}
}

// wrappedFor returns the positions that a rank reaches only by wrapping round.
func (n Need) wrappedFor(block Range) (list []Range) {
	own := block.intersect(n.readers)
	if own.empty() {
		return nil
	}
	reach := Range{own.lo - n.below, own.hi + n.above}
	for _, beyond := range []Range{reach.intersect(Range{-far, 0}), reach.intersect(Range{n.period, far})} {
		list = append(list, beyond.modulo(n.period)...)
	}
	return list
}

// modulo returns the remainders of a range's indices, in their order, but each only once.
func (r Range) modulo(period int) []Range {
	lo := r.lo - FloorDiv(r.lo, period)*period
	switch hi := lo + min(r.size(), period); {
	case r.empty():
		return nil
	case hi > period:
		return []Range{{lo, period}, {0, hi - period}}
	default:
		return []Range{{lo, hi}}
	}
}

// startWrapped starts this rank's transfers between the two ends of a period.
func (a *state[T]) startWrapped(c *replica[T], n Need) {
	r, t := a.rank, c.template
	r.below, r.above = far, far // no part of a block is sure to need none of it
	me, lastLow := r.comm.Rank(), t.owner(n.below)
	for reader := 0; reader < t.ranks; reader++ {
		if reader == lastLow+1 { // those in the middle need nothing
			reader = max(reader, t.owner(n.period-1-n.above))
		}
		for _, positions := range n.wrappedFor(t.block(reader)) {
			for owner := t.owner(positions.lo); owner <= t.owner(positions.hi-1); owner++ {
				if owner != reader && (me == owner || me == reader) {
					c.transfer(r, owner, reader, t.block(owner).intersect(positions), n.box)
				}
			}
		}
	}
}
