package spmd

import (
	"cmp"
	"slices"
)

// A time loop's nests are not run when it comes to them, but collected in a tile. The ranks exchange deep shadows once
// for the whole tile, and each repeats the few slabs of its neighbours' work that it needs. The nests then advance
// together, each a little behind the one before, so that a slab passes through all of them while it is in cache.
// Wide slabs are cut into columns, along their first axis, which are done one after another.

const (
	// What the slabs in use should take, to stay in the core's own cache; and the most, for the shared one.
	coreBytes, sharedBytes = 256 << 10, 4 << 20
	// turnBytes is the least that a nest does in its turn, so that the call costs little.
	turnBytes = 64 << 10
	// Columns are taken at least so many at a time, and so many bytes of each array, for the processor's prefetching.
	leastWidth, leastColumnBytes = 32, 16 << 10
	// A tile reaches at most 1/blockReaches of a block into the next, which bounds the work that is repeated.
	blockReaches = 12
	maxReach     = 16
	maxSweeps    = 256
)

type tile struct {
	sweeps []*Sweep
	arrays []*sweptArray
	period int  // of the ring that the positions form, or 0
	whole  bool // some sweep cannot be cut into columns

	left, right int // how far it reaches into a grid's other columns
}

// fitsRing reports whether a sweep and its arrays lie within one period.
func (s *Sweep) fitsRing(period int) bool {
	return cmp.Or(s.period, period) == period && s.positions.lo >= 0 && s.positions.hi <= period &&
		!slices.ContainsFunc(s.uses, func(u sweptUse) bool { return u.slabs > period || u.offset != 0 })
}

// admits reports whether a sweep can join those that are waiting.
func (t *tile) admits(s *Sweep) bool {
	period := cmp.Or(t.period, s.period)
	if period == 0 {
		return s.template.width() == 1 || max(t.left+s.left, t.right+s.right) <= s.template.margin
	}
	// What a rank repeats must not reach round to its own slabs.
	reach := s.template.block(0).intersect(Range{0, period}).size()
	for _, other := range append(slices.Clip(t.sweeps), s) {
		if !other.fitsRing(period) {
			return false
		}
		most := 0
		for _, u := range other.uses {
			most = max(most, u.Below+u.Above)
		}
		reach += most
	}
	return reach <= period && s.template.span == Range{0, period}
}

func (t *tile) add(s *Sweep) {
	if n := len(t.sweeps); n > 0 {
		last := t.sweeps[n-1]
		s.lag, s.columnLag = last.lag, last.columnLag+max(last.left, s.right)
	}
	for i, u := range s.uses {
		if k := slices.IndexFunc(t.arrays, func(a *sweptArray) bool { return a.geometry == u.geometry }); k >= 0 {
			s.uses[i].sweptArray = t.arrays[k]
		} else {
			t.arrays = append(t.arrays, u.sweptArray)
		}
	}
	for _, u := range s.uses {
		if u.changes {
			s.lag = max(s.lag, u.written+u.Above)
		}
		if u.writes {
			s.lag = max(s.lag, u.read)
		}
	}
	for _, u := range s.uses {
		if u.read = max(u.read, s.lag+u.Below); u.writes {
			u.written, u.changes = s.lag, true
		}
	}
	t.sweeps, t.period, t.whole = append(t.sweeps, s), cmp.Or(t.period, s.period), t.whole || !s.inColumns
	t.left, t.right = t.left+s.left, t.right+s.right
}

// columns returns how many a rank has, the fewest to take at once, and the bytes of one in all the arrays.
func (t *tile) columns() (count, least, bytes int) {
	slabBytes := 0
	for _, a := range t.arrays {
		if slabBytes += a.slabSize() * a.elementBytes; len(a.innerAxes) > 0 && !t.whole {
			count = max(count, a.shape[a.innerAxes[0]])
		}
	}
	count = max(count, 1)
	bytes, count = max(slabBytes/count, 1), ceilDiv(count, t.sweeps[0].template.width())
	return count, min(count, max(leastWidth, len(t.arrays)*leastColumnBytes/bytes)), bytes
}

// reach returns the greatest lag that a tile should have. All ranks find the same.
func (t *tile) reach() int {
	_, width, bytes := t.columns()
	reach := min(maxReach, sharedBytes/(width*bytes)-2)
	if template := t.sweeps[0].template; template.ranks > 1 {
		reach = min(reach, template.span.size()/template.ranks/blockReaches)
	}
	return reach
}

// widen gives each sweep a rank's positions and columns and those round them on which later sweeps depend, and sets the arrays' shadows.
func (t *tile) widen(template *Template, rank int) {
	block, columns := template.block(rank), template.columns(rank)
	if t.period > 0 {
		block = block.intersect(Range{0, t.period})
	}
	for _, s := range slices.Backward(t.sweeps) {
		var repeated Reach
		for _, u := range s.uses {
			if u.writes {
				repeated = repeated.union(u.shadow)
			}
		}
		for _, u := range s.uses {
			u.shadow = u.shadow.union(repeated.plus(u.Reach))
		}
		s.share, s.columns = block.widened(repeated.Below, repeated.Above), columns.widened(repeated.Left, repeated.Right)
		if t.period == 0 {
			s.share = s.share.intersect(s.positions)
		}
	}
}

// advance runs the sweeps in turns.
func (t *tile) advance() {
	fronts, last := Range{far, -far}, t.sweeps[len(t.sweeps)-1]
	for _, s := range t.sweeps {
		if !s.share.empty() {
			fronts = Range{min(fronts.lo, s.share.lo+s.lag), max(fronts.hi, s.share.hi+s.lag)}
		}
	}
	count, least, bytes := t.columns()
	groups := max(1, count/max(least, coreBytes/((last.lag+3)*bytes)))
	turn := max(1, turnBytes*groups/(count*bytes))
	edge := func(k int) int {
		switch k {
		case 0:
			return -far
		case groups:
			return far
		}
		return max(last.columns.lo, 0) + k*(count+last.columnLag)/groups
	}
	for k := range groups {
		from, to := edge(k), edge(k+1)
		for front := fronts.lo; front < fronts.hi; front += turn {
			for _, s := range t.sweeps {
				s.do(s.share.intersect(Range{front - s.lag, front - s.lag + turn}), t.period, s.columns.intersect(Range{from - s.columnLag, to - s.columnLag}))
			}
		}
	}
}

func (s *Sweep) do(part Range, period int, columns Range) {
	parts := []Range{part}
	if period > 0 && (part.lo < 0 || part.hi > period) {
		parts = part.modulo(period)
	}
	for _, p := range parts {
		if p = p.intersect(s.positions); !p.empty() {
			s.body(p.lo, p.hi, columns.lo, columns.hi)
		}
	}
}
