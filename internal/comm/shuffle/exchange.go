// Package shuffle sends small records from any rank to any other, in bounded memory.
//
// A record's address has its rank in the high bits. Workers make records in waves and sort
// them by peer; one goroutine batches, sends, receives and relays them; what arrives goes
// to the caller.
package shuffle

import (
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/mpi"
)

// Sizes are the units of work.
type Sizes struct {
	Wave       int // records that a worker makes at a time
	BatchBytes int // the longest message
}

// Usual are the sizes for real jobs. Tests shrink them.
var Usual = Sizes{Wave: 8 << 10, BatchBytes: 64 << 10}

// MaxValue is the most bytes in a record's value.
const MaxValue = 1 << 10

// Settings say how to exchange. Shift and Group are the same on all ranks.
type Settings struct {
	Shift    int // the bits of an address below its rank
	Group    int // see Routes
	Workers  int
	LockFree bool
	Pipeline bool
}

// A Router is what the exchanges on one communicator share.
type Router struct {
	Settings
	plan
	Messages, Records int // sent by this rank so far, with those that it relayed

	comm  *mpi.Comm
	round int
}

// NewRouter returns a router for c, on which nothing else may run during an exchange.
// Another router needs a collective between their exchanges. Not collective.
func NewRouter(c *mpi.Comm, s Settings) *Router {
	return &Router{Settings: s, plan: Routes{c.Size(), s.Group}.plan(c.Rank()), comm: c}
}

// Address returns that of a position on a rank.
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

// An Exchange keeps its buffers from one run to the next.
type Exchange[M any] struct {
	post[M]
	parts []Records[M] // by worker
	waves [waves]Sorter[M]

	outgoing batch
	gathered Records[M]
}

// waves is how many can be under way in the pipeline.
const waves = 3

// New returns an exchange of values that take MaxValue bytes or fewer. Not collective.
func New[M any](r *Router) *Exchange[M] {
	x := &Exchange[M]{post: newPost[M](r), parts: make([]Records[M], r.Workers)}
	for i := range x.waves {
		x.waves[i] = newSorter[M](r)
	}
	return x
}

func newSorter[M any](r *Router) Sorter[M] {
	return Sorter[M]{LockFree: r.LockFree, Shift: r.Shift, LaneOf: r.laneOf, Lanes: make([]Records[M], len(r.peers))}
}

// Run sends the records of so many items, and gives take those for this rank, with their
// addresses cut to positions. Take gets one batch at a time, perhaps while source is running,
// and must not keep it. Collective.
func (x *Exchange[M]) Run(items int, source Source[M], take func(Records[M])) {
	arrive := func(r Records[M]) {
		mask := x.Mask()
		for i := range r.To {
			r.To[i] &= mask
		}
		fault.RunWorkers(1, func(int) { take(r) })
	}
	if x.Pipeline && items > Usual.Wave {
		x.pipeline(items, source, arrive)
		return
	}
	x.open(func(r Records[M], _ *batch) bool { arrive(r); return false })
	for lo := 0; lo < items; {
		lo = x.generate(&x.waves[0], lo, items, source)
		x.send(x.waves[0].Lanes)
	}
	x.close()
}

// generate fills a wave from item lo on, and returns the next item.
func (x *Exchange[M]) generate(wave *Sorter[M], lo, items int, source Source[M]) int {
	size := max(Usual.Wave, len(x.peers))
	parts := x.parts[:min(x.Workers, (items-lo+size-1)/size)]
	fault.RunWorkers(len(parts), func(k int) {
		first := lo + k*size
		parts[k].Resize(min(size, items-first))
		parts[k] = parts[k].Slice(0, source(parts[k], first))
	})
	wave.Sort(parts...)
	return lo + len(parts)*size
}

// pipeline gives generation and updating a goroutine each. The caller's makes all MPI calls.
func (x *Exchange[M]) pipeline(items int, source Source[M], arrive func(Records[M])) {
	type delivery struct {
		records Records[M]
		memory  *batch
	}
	empty, full, deliveries := make(chan *Sorter[M], waves), make(chan *Sorter[M], waves), make(chan delivery, queued)
	for i := range x.waves {
		empty <- &x.waves[i]
	}
	var stages sync.WaitGroup
	stages.Go(func() {
		defer close(full)
		for lo := 0; lo < items; {
			wave := <-empty
			lo = x.generate(wave, lo, items, source)
			full <- wave
		}
	})
	stages.Go(func() {
		for d := range deliveries {
			arrive(d.records)
			x.release(d.memory)
		}
	})
	x.open(func(r Records[M], memory *batch) bool {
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
	for wave := range full {
		x.send(wave.Lanes)
		empty <- wave
	}
	x.close()
	close(deliveries)
	stages.Wait()
}

// Send is [Exchange.Run] for records that exist already. Collective.
func (x *Exchange[M]) Send(r Records[M], take func(Records[M])) {
	x.Run(r.Len(), func(out Records[M], lo int) int {
		copy(out.Values, r.Values[lo:])
		return copy(out.To, r.To[lo:])
	}, take)
}

// Broadcast returns all ranks' records, in rank order, with each rank's offset added to its
// addresses. They are valid until the next call. Collective.
func (x *Exchange[M]) Broadcast(r Records[M], offset uint32) Records[M] {
	_, end := x.extent(r.Len())
	x.outgoing.words = append(slices.Grow(x.outgoing.words[:0], end), uint64(r.Len()))[:end]
	mine := x.view(&x.outgoing, r.Len())
	copy(mine.Values, r.Values)
	for k, to := range r.To {
		mine.To[k] = offset + to
	}
	all, _, err := mpi.Allgatherv(x.comm, x.outgoing.words)
	x.gathered.Resize(0)
	for all = insist(all, err); len(all) > 0; all = all[end:] {
		x.gathered.Append(x.view(&batch{words: all}, int(all[0])))
		_, end = x.extent(int(all[0]))
	}
	return x.gathered
}
