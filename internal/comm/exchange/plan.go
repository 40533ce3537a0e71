package exchange

import (
	"github.com/trine-hpc/trine/internal/base/radix"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/profile"
)

// A Plan links a rank's list of copies to elements that any ranks own, itself included. There
// is one copy of each element that the rank wants, however often it names it. A plan serves
// any element type, in one exchange at a time.
type Plan struct {
	route   *Route   // from the copies to their owners
	offsets []int    // of the elements that each rank in turn has copies of, among this rank's values
	buffer  []uint64 // for their values
}

// None is an index that names no element, and the slot of such an index.
const None = -1

// NewPlan returns a plan for the elements with the given global indices, and the slot of each
// among the copies. Owner gives the rank that owns an index, and offset, on that rank, its
// place among the values. Collective.
func NewPlan[I int | int64](t *Transport, indices []I, owner, offset func(index int) int) (p *Plan, slots []int) {
	slots = make([]int, len(indices))
	sorted := make([]radix.Record, 0, len(indices))
	for i, index := range indices {
		if slots[i] = None; index != None {
			sorted = append(sorted, radix.Record{Key: uint64(index), Load: uint64(i)})
		}
	}
	radix.Sort(sorted, make([]radix.Record, len(sorted)))
	isNew := func(k int) bool { return k == 0 || sorted[k].Key != sorted[k-1].Key }
	owners := make([]int, 0, len(sorted))
	for k, r := range sorted {
		if isNew(k) {
			owners = append(owners, owner(int(r.Key)))
		}
	}
	// The copies are in the order of their owners, so that they arrive in place.
	places, counts := sortByOwner(owners, t.comm.Size())
	wanted, distinct := make([]int, len(places)), 0
	for k, r := range sorted {
		if isNew(k) {
			wanted[places[distinct]] = int(r.Key)
			distinct++
		}
		slots[r.Load] = places[distinct-1]
	}
	p = &Plan{route: ByCounts(t, counts)}
	p.offsets = Send(p.route, nil, wanted)
	for k, index := range p.offsets {
		p.offsets[k] = offset(index)
	}
	return p, slots
}

// Copies returns how many copies this rank has. Not collective.
func (p *Plan) Copies() int { return p.route.sent }

// buffer returns room for a value for each offset.
func buffer[T any](p *Plan) []T {
	p.buffer = resize(p.buffer, (len(p.offsets)*raw.Size[T]()+wordBytes-1)/wordBytes)
	return raw.Cast[T](p.buffer)[:len(p.offsets)]
}

// Fetch sets the copies to their owners' values. Collective.
func Fetch[T any](p *Plan, copies, values []T) {
	defer profile.Move().End()
	carry(p.route, copies, p.route.out, pack(p, values), p.route.in)
}

func pack[T any](p *Plan, values []T) []T {
	packed := buffer[T](p)
	for k, offset := range p.offsets {
		packed[k] = values[offset]
	}
	return packed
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
	start(r, copies, r.out, pack(p, values), r.in)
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
type Order []int

// Order returns the order of ascending keys, given a key of 0 or more for each copy. Collective.
func (p *Plan) Order(keys []int) Order {
	order := Send(p.route, nil, keys)
	sorted := make([]radix.Record, len(order))
	for k, key := range order {
		sorted[k] = radix.Record{Key: uint64(key), Load: uint64(k)}
	}
	radix.Sort(sorted, make([]radix.Record, len(sorted)))
	for k, r := range sorted {
		order[k] = int(r.Load)
	}
	return order
}

// Reduce is the reverse of [Fetch]: it combines every copy into its owner's value, in the given
// order or, if that is nil, in the order of the ranks. Collective.
func Reduce[T any](p *Plan, values, copies []T, combine func(value, term T) T, order Order) {
	terms := Send(p.route, buffer[T](p), copies)
	for k := range terms {
		if order != nil {
			k = order[k]
		}
		values[p.offsets[k]] = combine(values[p.offsets[k]], terms[k])
	}
}
