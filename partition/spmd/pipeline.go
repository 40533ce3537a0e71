package spmd

// A Pipeline runs a loop nest whose values flow one way along a template. A second
// dimension is cut into tiles, and each rank passes on its results tile by tile.
type Pipeline struct {
	Lo, Hi   int // this rank's positions; never empty
	From, To int // the current tile

	rank      *Rank
	template  *Template
	positions Range
	end       int
	width     int
	direction int
	flows     []flow
}

// A flow is an array whose new values ranks further on read.
type flow struct {
	reach    int
	written  func(lo, hi, from, to int) Box
	transfer func(r *Rank, owner, reader int, positions Range, b Box)
}

// Pipeline returns a pipeline over some positions of a template that is not cyclic, and
// some steps of the second dimension. Values flow upwards if direction is 1, and downwards if -1.
//
// Collective if shadows are under way, for which it waits.
func (r *Rank) Pipeline(t *Template, positions Range, direction int, steps Range) *Pipeline {
	r.wait()
	mine := t.block(r.comm.Rank()).intersect(positions)
	// Narrow tiles fill the pipeline sooner, and wide ones send fewer messages.
	width := max(1, min(steps.size()/(8*t.ranks), 512))
	if t.ranks == 1 {
		width = max(1, steps.size())
	}
	return &Pipeline{Lo: mine.lo, Hi: mine.hi, From: steps.lo, To: steps.lo,
		rank: r, template: t, positions: positions, end: steps.hi, width: width, direction: direction}
}

// Unbounded is the reach of values that all ranks further on read.
const Unbounded = far

// Carry has a pipeline pass on the array's new values at a place, to ranks up to reach
// positions further on. Written returns a box round what a tile writes at some positions.
//
// Not collective.
func (a *Array[T, S]) Carry(p *Pipeline, place Place, reach int, written func(lo, hi, from, to int) Box) {
	c := a.at(place)
	transfer := func(r *Rank, owner, reader int, positions Range, b Box) { c.transfer(r, owner, reader, positions, b) }
	p.flows = append(p.flows, flow{reach, written, transfer})
}

// Next passes on the results of a tile, waits for what the next one needs, and reports whether there is one.
//
// Collective, but until the last tile a rank waits only for those before it.
func (p *Pipeline) Next() bool {
	if p.Lo >= p.Hi {
		return false
	}
	me := p.rank.comm.Rank()
	if p.From < p.To {
		for peer := me + p.direction; p.startTransfers(me, peer); {
			peer += p.direction
		}
	}
	p.From, p.To = p.To, min(p.To+p.width, p.end)
	if p.From >= p.To {
		p.rank.wait()
		return false
	}
	for peer := me - p.direction; p.startTransfers(peer, me); {
		peer -= p.direction
	}
	p.rank.queue.WaitReceives()
	return true
}

// startTransfers starts this rank's end of the current tile's messages between two ranks, and
// reports whether they are within reach of each other.
func (p *Pipeline) startTransfers(owner, reader int) (near bool) {
	t := p.template
	if min(owner, reader) < 0 || max(owner, reader) >= t.ranks {
		return false
	}
	owned, reading := t.block(owner).intersect(p.positions), t.block(reader).intersect(p.positions)
	for _, f := range p.flows {
		positions := owned.intersect(Range{reading.lo - f.reach, reading.hi + f.reach})
		if positions.empty() || reading.empty() {
			continue
		}
		near = true
		f.transfer(p.rank, owner, reader, positions, f.written(positions.lo, positions.hi, p.From, p.To))
	}
	return near
}
