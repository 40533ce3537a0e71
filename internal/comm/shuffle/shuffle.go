// Package shuffle sends small records from any rank to any other, in bounded memory.
//
// A record's address has its rank in the high bits. Workers make records in chunks and sort
// them by peer; one goroutine batches and relays them, over a transport of package exchange;
// what arrives goes to the caller.
package shuffle

import (
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/comm/fault"
)

// Sizes are the units of work. Tests shrink them.
var Sizes = struct {
	Chunk      int // records that a worker makes at a time
	BatchBytes int // the longest transfer
}{Chunk: 8 << 10, BatchBytes: 64 << 10}

// MaxValue is the most bytes in a record's value.
const MaxValue = 1 << 10

// Settings say how to shuffle. Shift and Group are the same on all ranks.
type Settings struct {
	Shift    int // the bits of an address below its rank
	Group    int // see Routes
	Workers  int
	LockFree bool
	Pipeline bool
}

// A Router is what the shufflers on one transport share.
type Router struct {
	Settings
	routingTable
	Messages, Records int // sent by this rank so far, with those that it relayed

	transport *exchange.Transport
	round     int
}

// NewRouter returns a router over t, which nothing else may use during a run. A collective
// call must separate the runs of two routers. Not collective.
func NewRouter(t *exchange.Transport, s Settings) *Router {
	c := t.Comm()
	return &Router{Settings: s, routingTable: Routes{c.Size(), s.Group}.table(c.Rank()), transport: t}
}

// Address returns the address of a position on a rank.
func (r *Router) Address(rank int, position uint32) uint32 { return uint32(rank)<<r.Shift | position }

// Split undoes [Router.Address].
func (r *Router) Split(address uint32) (rank int, position uint32) {
	return int(uint64(address) >> (r.Shift & 63)), address & r.Mask()
}

// Mask has the bits of an address that are its position.
func (r *Router) Mask() uint32 { return uint32(1<<(r.Shift&63) - 1) }

// A Source makes the records for out.Len() items, from item lo on, and returns how many
// it has put at the start of out: one for each item at most. Workers call it at once.
type Source[M any] func(out Records[M], lo int) int

// A Shuffler sends records with values of type M. It keeps its buffers from one run to the next.
type Shuffler[M any] struct {
	batcher[M]
	parts  []Records[M] // by worker
	chunks [chunksInFlight]Sorter[M]

	outgoing batch // these three are for Broadcast
	incoming []uint64
	gathered Records[M]
}

// chunksInFlight is how many the pipeline can hold.
const chunksInFlight = 3

// New returns a shuffler of values that take MaxValue bytes or fewer. Not collective.
func New[M any](r *Router) *Shuffler[M] {
	x := &Shuffler[M]{batcher: newBatcher[M](r), parts: make([]Records[M], r.Workers)}
	for i := range x.chunks {
		x.chunks[i] = newSorter[M](r)
	}
	return x
}

func newSorter[M any](r *Router) Sorter[M] {
	return Sorter[M]{LockFree: r.LockFree, Shift: r.Shift, BucketOf: r.bucketOf, Buckets: make([]Records[M], len(r.peers))}
}

// Run sends the records of the given number of items, and gives take those for this rank, with their
// addresses cut to positions. Take gets one batch at a time, perhaps while source is running,
// and must not keep it. Collective.
func (x *Shuffler[M]) Run(items int, source Source[M], take func(Records[M])) {
	arrive := func(r Records[M]) {
		mask := x.Mask()
		for i := range r.To {
			r.To[i] &= mask
		}
		fault.RunWorkers(1, func(int) { take(r) })
	}
	if x.Pipeline && items > Sizes.Chunk {
		x.pipeline(items, source, arrive)
		return
	}
	x.beginRound(func(r Records[M], _ *batch) bool { arrive(r); return false })
	for lo := 0; lo < items; {
		lo = x.generate(&x.chunks[0], lo, items, source)
		x.send(x.chunks[0].Buckets)
	}
	x.endRound()
}

// generate fills a chunk from item lo on, and returns the next item.
func (x *Shuffler[M]) generate(chunk *Sorter[M], lo, items int, source Source[M]) int {
	size := max(Sizes.Chunk, len(x.peers))
	parts := x.parts[:min(x.Workers, (items-lo+size-1)/size)]
	fault.RunWorkers(len(parts), func(k int) {
		first := lo + k*size
		parts[k].Resize(min(size, items-first))
		parts[k] = parts[k].Slice(0, source(parts[k], first))
	})
	chunk.Sort(parts...)
	return lo + len(parts)*size
}

// pipeline gives generation and updating a goroutine each. The caller's does all communication.
func (x *Shuffler[M]) pipeline(items int, source Source[M], arrive func(Records[M])) {
	type delivery struct {
		records Records[M]
		memory  *batch
	}
	empty, full, deliveries := make(chan *Sorter[M], chunksInFlight), make(chan *Sorter[M], chunksInFlight), make(chan delivery, queuedBatches)
	for i := range x.chunks {
		empty <- &x.chunks[i]
	}
	var stages sync.WaitGroup
	stages.Go(func() {
		defer close(full)
		for lo := 0; lo < items; {
			chunk := <-empty
			lo = x.generate(chunk, lo, items, source)
			full <- chunk
		}
	})
	stages.Go(func() {
		for d := range deliveries {
			arrive(d.records)
			x.pool.Put(d.memory)
		}
	})
	x.beginRound(func(r Records[M], memory *batch) bool {
		if memory != nil {
			deliveries <- delivery{r, memory}
			return true
		}
		for r.Len() > 0 {
			b := x.borrow()
			r = x.pack(b, r)
			deliveries <- delivery{x.room(b).Slice(0, b.count), b}
		}
		return false
	})
	for chunk := range full {
		x.send(chunk.Buckets)
		empty <- chunk
	}
	x.endRound()
	close(deliveries)
	stages.Wait()
}

// Send is [Shuffler.Run] for records that exist already. Collective.
func (x *Shuffler[M]) Send(r Records[M], take func(Records[M])) {
	x.Run(r.Len(), func(out Records[M], lo int) int {
		copy(out.Values, r.Values[lo:])
		return copy(out.To, r.To[lo:])
	}, take)
}

// Broadcast returns all ranks' records, in rank order, with each rank's offset added to its
// addresses. They are valid until the next call. Collective.
func (x *Shuffler[M]) Broadcast(r Records[M], offset uint32) Records[M] {
	_, end := x.extent(r.Len())
	x.outgoing.words = append(slices.Grow(x.outgoing.words[:0], end), uint64(r.Len()))[:end]
	mine := x.view(&x.outgoing, r.Len())
	copy(mine.Values, r.Values)
	for k, to := range r.To {
		mine.To[k] = offset + to
	}
	x.incoming = exchange.Allgather(x.transport, x.incoming, x.outgoing.words)
	x.gathered.Resize(0)
	for all := x.incoming; len(all) > 0; all = all[end:] {
		x.gathered.Append(x.view(&batch{words: all}, int(all[0])))
		_, end = x.extent(int(all[0]))
	}
	return x.gathered
}

// Lookup returns the value at each address, which the address's rank finds by calling value.
// It goes straight to that rank, without batches or relays. Collective.
func Lookup[T any](r *Router, addresses []uint32, value func(position uint32) T) []T {
	owners := make([]int, len(addresses))
	for i, address := range addresses {
		owners[i], _ = r.Split(address)
	}
	route := exchange.ByOwner(r.transport, owners)
	asked := exchange.Send(route, nil, addresses)
	answers := make([]T, len(asked))
	for i, address := range asked {
		answers[i] = value(address & r.Mask())
	}
	return exchange.Reply(route, nil, answers)
}
