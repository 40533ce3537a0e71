package exchange

import (
	"github.com/trine-hpc/trine/internal/base/radix"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/workspace"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
)

// A Plan links a rank's list of copies to elements that any ranks own, itself included. There
// is one copy of each element that the rank wants, however often it names it. A plan serves
// any element type, in one exchange at a time.
type Plan struct {
	route   *Route   // from the copies to their owners
	offsets []int    // of the elements that each rank in turn has copies of, among this rank's values
	buffer  []uint64 // for their values, in a [StartFetch]
}

// NewPlan returns a plan for the wanted elements of a layout, whose indices are their positions in element order. A rank's
// values are its part, without shadows. It also returns the slot among the copies of each index that [Want]
// was given; one that was outside has the slot after the last. It uses w up. Collective.
func NewPlan(t *Transport, w Wanted, l *layout.Layout) (p *Plan, slots []uint32) {
	d := newDirectory(l, t.comm.Rank())
	counts := w.sortByOwner(d, t.comm.Size())
	p = &Plan{route: ByCounts(t, counts)}
	p.offsets = Send(p.route, workspace.Get[int](p.route.arrived), w.distinct)
	workspace.Put(w.distinct)
	for _, s := range p.route.in {
		for indices := p.offsets[s.lo:s.hi]; len(indices) > 0; {
			first := indices[0]
			offset, step, end := d.offset(first)
			run := indices[:countBelow(indices, end)]
			for k, index := range run {
				run[k] = offset + (index-first)*step
			}
			indices = indices[len(run):]
		}
	}
	return p, w.slots
}

// Copies returns how many copies this rank has. Not collective.
func (p *Plan) Copies() int { return p.route.sent }

// Fetch sets the copies to their owners' values. Collective.
func Fetch[T any](p *Plan, copies, values []T) {
	defer profile.Move().End()
	packed := workspace.Get[T](len(p.offsets))
	defer workspace.Put(packed)
	Pick(packed, values, p.offsets)
	carry(p.route, copies, p.route.out, packed, p.route.in)
}

// Pick sets each dst[k] to src[at[k]]. Not collective.
//
//go:noinline
func Pick[T any, I int | uint32](dst, src []T, at []I) {
	dst = dst[:len(at)]
	for k, i := range at {
		dst[k] = src[i]
	}
}

// StartFetch begins [Fetch], and [Plan.Wait] completes it. Meanwhile the caller may change
// the values, but must not use the copies or make another collective call. It waits for no rank, and so
// never goes through leaders. Collective.
func StartFetch[T any](p *Plan, copies, values []T) {
	r := p.route
	if r.sent+r.arrived == 0 {
		return
	}
	defer profile.Move().End()
	p.buffer = resize(p.buffer, (len(p.offsets)*raw.Size[T]()+wordBytes-1)/wordBytes)
	packed := raw.Cast[T](p.buffer)[:len(p.offsets)]
	Pick(packed, values, p.offsets)
	start(r, copies, r.out, packed, r.in)
}

// Poll advances a fetch without waiting. Call it now and then during a long computation. Not collective.
func (p *Plan) Poll() {
	for i := range p.route.requests {
		if !p.route.transport.Test(&p.route.requests[i]) {
			return
		}
	}
}

// Wait completes a fetch. Collective.
func (p *Plan) Wait() {
	if len(p.route.requests) > 0 {
		defer profile.Wait().End()
		p.route.wait()
	}
}

// An Order is a sequence in which [Reduce] combines the copies that arrive.
type Order struct{ arrivals, offsets []int }

// Order returns the order of ascending keys, given a key of 0 or more for each copy. Collective.
func (p *Plan) Order(keys []int) *Order {
	n := len(p.offsets)
	order := &Order{Send(p.route, workspace.Get[int](n), keys), workspace.Get[int](n)}
	sorted := workspace.Get[radix.Record](2 * n)
	defer workspace.Put(sorted)
	for k, key := range order.arrivals {
		sorted[k] = radix.Record{Key: uint64(key), Load: uint64(k)}
	}
	radix.Sort(sorted[:n], sorted[n:])
	for k, r := range sorted[:n] {
		order.arrivals[k], order.offsets[k] = int(r.Load), p.offsets[r.Load]
	}
	return order
}

// Reduce is the reverse of [Fetch]: it brings every copy to its owner, and has combine join each terms[k] in turn to the
// value at offsets[k]. They come in the given order or, if that is nil, in the order of the ranks. Collective.
func Reduce[T any](p *Plan, copies []T, order *Order, combine func(offsets []int, terms []T)) {
	terms := Send(p.route, workspace.Get[T](len(p.offsets)), copies)
	defer workspace.Put(terms)
	if order == nil {
		combine(p.offsets, terms)
		return
	}
	ordered := workspace.Get[T](len(terms))
	defer workspace.Put(ordered)
	Pick(ordered, terms, order.arrivals)
	combine(order.offsets, ordered)
}
