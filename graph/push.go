package graph

import (
	"context"
	"slices"

	"github.com/trine-hpc/trine/graph/internal/prefetch"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
)

// A frontierSize sums up a frontier over all ranks.
type frontierSize struct {
	vertices, arcs, hubArcs int
	cancelled               bool // the context has ended on some rank
}

// measureFrontier counts a frontier of ascending slots. Collective.
func (g *Graph) measureFrontier(ctx context.Context, frontier []uint32) frontierSize {
	arcs, hubArcs, hubs := 0, 0, g.hubsAmong(frontier)
	for _, slot := range frontier[:hubs] {
		hubArcs += int(g.degrees[slot])
	}
	for _, slot := range frontier[hubs:] {
		arcs += int(g.degrees[slot])
	}
	sums := g.sum(len(frontier), arcs+hubArcs, hubArcs, oneIf(ctx.Err() != nil))
	g.team.Beat()
	return frontierSize{sums[0], sums[1], sums[2], sums[3] > 0}
}

// hubsAmong returns how many broadcasting hubs start a list of ascending slots.
func (g *Graph) hubsAmong(slots []uint32) int {
	n, _ := slices.BinarySearch(slots, g.hubs.ranges[g.rank()].broadcastEnd)
	return n
}

// A pusher carries messages along the arcs that leave a frontier.
type pusher[M any] struct {
	*Graph
	along     func(M, float64) M // nil unless each arc has a message of its own
	updateAll bool               // every vertex takes its message, so the recipients need not be noted
	inbox     *accumulator[M]    // by slot
	mirrors   *accumulator[M]
	private   map[*accumulator[M]][]*accumulator[M] // for the other workers
	shuffler  *shuffle.Shuffler[M]
	bins      *bins[M]
	starts    []int              // see measure
	reduced   shuffle.Records[M] // from the mirrors, for their hubs
}

func newPusher[M any](g *Graph, c Op[M], along func(M, float64) M) *pusher[M] {
	p := &pusher[M]{Graph: g, along: along, inbox: newAccumulator(c, len(g.ids)), mirrors: newAccumulator(c, len(g.hubs.mirrors)),
		private: map[*accumulator[M]][]*accumulator[M]{}, shuffler: shuffle.New[M](g.router)}
	if g.techniques.BinSize > 0 {
		p.bins = newBins[M](g)
	}
	return p
}

// push combines into the inbox the messages of a frontier, by ascending slot. Collective.
func (p *pusher[M]) push(frontier shuffle.Records[M], c frontierSize) {
	const sparse = 8 // vertices for each arc, above which a scan costs more than a list
	p.mirrors.marking = scanned
	if c.arcs*sparse < p.Vertices() {
		p.mirrors.marking = listed
	}
	p.inbox.marking = p.mirrors.marking
	if p.updateAll {
		p.inbox.marking = unmarked
	}
	hubs := p.hubsAmong(frontier.To)
	if others := frontier.Slice(hubs, frontier.Len()); c.arcs > c.hubArcs {
		p.combine(p.mirrors, &p.toHubs, others)
		p.shuffle(others)
	}
	if c.hubArcs > 0 {
		p.broadcast(frontier.Slice(0, hubs))
	}
}

// measure notes where the arcs of each sender start among those of all, and returns the total.
func (p *pusher[M]) measure(r *rows, senders []uint32) (total int) {
	p.starts = slices.Grow(p.starts[:0], len(senders)+1)[:len(senders)+1]
	for k, i := range senders {
		p.starts[k], total = total, total+r.length(i)
	}
	p.starts[len(senders)] = total
	return total
}

// combine follows arcs whose targets are on this rank.
func (p *pusher[M]) combine(into *accumulator[M], r *rows, senders shuffle.Records[M]) {
	// Each further worker needs an accumulator of its own, and enough arcs to pay for merging that.
	arcs, workers := 0, 1
	if p.router.Workers > 1 && into.marking != listed {
		arcs = p.measure(r, senders.To)
		workers = min(p.router.Workers, 1+arcs/(2*len(into.values)+shuffle.Sizes.Chunk))
	}
	if workers == 1 {
		fault.RunWorkers(1, func(int) { p.follow(into, r, senders) })
		return
	}
	for len(p.private[into]) < workers-1 {
		p.private[into] = append(p.private[into], newAccumulator(into.Op, len(into.values)))
	}
	accumulators := append([]*accumulator[M]{into}, p.private[into][:workers-1]...)
	for _, t := range accumulators {
		t.marking = into.marking
	}
	fault.RunWorkers(workers, func(k int) {
		lo, _ := slices.BinarySearch(p.starts, arcs*k/workers)
		hi, _ := slices.BinarySearch(p.starts, arcs*(k+1)/workers)
		p.follow(accumulators[k], r, senders.Slice(lo, hi))
	})
	fault.DivideWork(workers, len(into.values), shuffle.Sizes.Chunk, func(lo, hi int) {
		for _, other := range accumulators[1:] {
			into.absorb(other, lo, hi)
		}
	})
}

// follow combines the message of each sender into the targets of its row.
func (p *pusher[M]) follow(into *accumulator[M], r *rows, senders shuffle.Records[M]) {
	// The random accesses to the targets defeat the hardware prefetcher, so prefetch the arcs by hand.
	const piece, distance = 128, 2 << 10
	var own []M
	if p.along != nil {
		own = make([]M, piece)
	}
	fetched := 0 // the arcs before this have been prefetched
	for k, i := range senders.To {
		for lo, hi := r.starts[i], r.starts[i+1]; lo < hi; lo += piece {
			at := r.to[lo:min(lo+piece, hi)]
			if lo >= fetched {
				fetched = min(lo+piece, len(r.to))
				prefetch.Ahead(r.to[lo:fetched], distance)
			}
			if own == nil {
				into.spread(into.values, at, senders.Values[k])
			} else {
				p.weigh(own[:len(at)], senders.Values[k], r.weights[lo:])
				into.fold(into.values, at, own)
			}
			if into.marking != unmarked {
				into.mark(at)
			}
		}
	}
}

// weigh sets out to a message as it arrives along arcs of the given weights.
func (p *pusher[M]) weigh(out []M, m M, weights []float64) {
	for k := range out {
		out[k] = p.along(m, weights[k])
	}
}

// shuffle sends a record along each plain arc, and one from each mirror to its hub. Collective.
func (p *pusher[M]) shuffle(senders shuffle.Records[M]) {
	p.reduced.Resize(0)
	for _, mirror := range p.mirrors.recipients() {
		p.reduced.Add(p.hubs.mirrors[mirror], p.mirrors.take(mirror))
	}
	arcs := p.measure(&p.plain, senders.To)
	binned := p.bins != nil && p.inbox.marking != listed
	p.shuffler.Run(arcs+p.reduced.Len(), func(out shuffle.Records[M], lo int) int {
		n := min(max(arcs-lo, 0), out.Len())
		p.emit(out.Slice(0, n), senders, lo)
		if n < out.Len() {
			copy(out.To[n:], p.reduced.To[lo+n-arcs:])
			copy(out.Values[n:], p.reduced.Values[lo+n-arcs:])
		}
		return out.Len()
	}, func(r shuffle.Records[M]) {
		if binned {
			p.bins.add(p.inbox, r)
		} else {
			p.inbox.apply(r)
		}
	})
	if binned {
		p.bins.flush(p.inbox)
	}
}

// emit fills out with the records of the senders' plain arcs, from the given one on.
func (p *pusher[M]) emit(out, senders shuffle.Records[M], first int) {
	for k, n := rowAt(p.starts, first), 0; n < out.Len(); k++ {
		left := p.starts[k+1] - first - n
		if left == 0 {
			continue
		}
		end := p.plain.starts[senders.To[k]+1]
		copied := copy(out.To[n:], p.plain.to[end-left:end])
		values, m := out.Values[n:n+copied], senders.Values[k]
		n += copied
		if p.along != nil {
			p.weigh(values, m, p.plain.weights[end-left:])
			continue
		}
		for i := range values {
			values[i] = m
		}
	}
}

// broadcast gives all ranks the messages of the hubs, to follow the arcs that they hold. Collective.
func (p *pusher[M]) broadcast(hubs shuffle.Records[M]) {
	p.hubs.sent += hubs.Len() * (p.ranks() - 1)
	p.combine(p.inbox, &p.fromHubs, p.shuffler.Broadcast(hubs, p.hubs.ranges[p.rank()].broadcastBefore))
}
