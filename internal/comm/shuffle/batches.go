package shuffle

import (
	"sync"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/profile"
)

const (
	batchesPerPeer = 2 // one fills while the other travels
	queuedBatches  = 8 // that may wait in the pipeline to be applied
)

// A batch is one transfer: a header word, then the values, then the addresses.
type batch struct {
	words []uint64
	count int
}

// The header holds the number of records, with this bit set in a sender's last batch of the round.
const lastBatch = 1 << 63

// An outbox holds the batches for one peer.
type outbox struct {
	filling, inFlight *batch
	request           exchange.Request
}

// An inbox receives one stage's batches, either from one rank that shares memory with this
// one, or from all those that do not.
type inbox struct {
	stage, from int // from is a rank, or byMessage
	senders     int
	unfinished  int // senders whose last batch has yet to come
	batch       *batch
	request     exchange.Request
}

const byMessage = -1

// A batcher collects records into batches, and sends, receives and relays those.
//
// It cannot deadlock. Every wait accepts batches on their way to their owner, which need no
// further send, and a wait to send to a relay also accepts batches to be relayed.
type batcher[M any] struct {
	*Router
	capacity   int      // records in a batch
	outboxes   []outbox // by bucket
	inboxes    []inbox  // in the order of the stages
	firstInbox [stages]int
	pending    []*exchange.Request // each inbox's, or nil if it has finished; then room for a send's
	relay      Sorter[M]
	// deliver gets this rank's records, and the batch that holds them, if any. It may keep that.
	deliver func(Records[M], *batch) (kept bool)

	pool *sync.Pool // of idle batches
}

func newBatcher[M any](r *Router) batcher[M] {
	const overhead = 3 * 8 // the header, and rounding
	p := batcher[M]{Router: r, outboxes: make([]outbox, len(r.peers)), relay: newSorter[M](r), pool: new(sync.Pool)}
	p.capacity = max((Sizes.BatchBytes-overhead)/(raw.Size[M]()+4), 1)
	for stage, senders := range r.senders {
		p.firstInbox[stage] = len(p.inboxes)
		others := inbox{stage: stage, from: byMessage}
		for _, rank := range senders {
			if r.transport.SharedFrom(rank) {
				p.inboxes = append(p.inboxes, inbox{stage: stage, from: rank, senders: 1})
			} else {
				others.senders++
			}
		}
		p.inboxes = append(p.inboxes, others)
	}
	p.pending = make([]*exchange.Request, len(p.inboxes)+1)
	return p
}

// extent returns where the addresses start in a batch of n records, and where they end, in words.
func (p *batcher[M]) extent(n int) (addresses, end int) {
	addresses = 1 + (n*raw.Size[M]()+7)/8
	return addresses, addresses + (n+1)/2
}

// view returns the records of a batch that is laid out for n.
func (p *batcher[M]) view(b *batch, n int) Records[M] {
	addresses, _ := p.extent(n)
	return Records[M]{raw.Cast[uint32](b.words[addresses:])[:n], raw.Cast[M](b.words[1:])[:n]}
}

// room returns the whole of a batch that is being filled.
func (p *batcher[M]) room(b *batch) Records[M] { return p.view(b, p.capacity) }

func (p *batcher[M]) borrow() *batch {
	if b, idle := p.pool.Get().(*batch); idle {
		b.count = 0
		return b
	}
	_, words := p.extent(p.capacity)
	return &batch{words: make([]uint64, words)}
}

// pack adds what fits to a batch, and returns the rest.
func (p *batcher[M]) pack(b *batch, r Records[M]) Records[M] {
	room := p.room(b)
	copy(room.Values[b.count:], r.Values)
	n := copy(room.To[b.count:], r.To)
	b.count += n
	return r.Slice(n, r.Len())
}

// tag tells a round's messages from the next's. No rank can be two rounds ahead, since a round
// ends only when all have begun it. Shared memory needs no tag: it keeps a sender's order.
func (p *batcher[M]) tag(stage int) int { return p.round%2*stages + stage }

func (p *batcher[M]) beginRound(deliver func(Records[M], *batch) bool) {
	p.round++
	p.deliver = deliver
	for i := range p.inboxes {
		p.inboxes[i].unfinished = p.inboxes[i].senders
		p.listen(i)
	}
}

// listen starts to receive an inbox's next batch, if one is due.
func (p *batcher[M]) listen(i int) {
	in := &p.inboxes[i]
	if in.unfinished == 0 {
		in.batch, p.pending[i] = nil, nil
		return
	}
	in.batch, p.pending[i] = p.borrow(), &in.request
	if in.from == byMessage {
		in.request = p.transport.IrecvTagged(raw.Cast[byte](in.batch.words), p.tag(in.stage))
	} else {
		in.request = exchange.Irecv(p.transport, in.batch.words, in.from)
	}
}

// receive handles the batch that has arrived in an inbox.
func (p *batcher[M]) receive(i int) {
	in := &p.inboxes[i]
	b, header := in.batch, in.batch.words[0]
	if header&lastBatch != 0 {
		in.unfinished--
	}
	r := p.view(b, int(header&^lastBatch))
	if in.stage == toRelay {
		p.relay.Sort(r)
		p.pool.Put(b)
		p.listen(i)
		p.dispatch(p.relay.Buckets)
		return
	}
	p.listen(i)
	if !p.deliver(r, b) {
		p.pool.Put(b)
	}
}

// send passes on sorted records, and then handles whatever has arrived.
func (p *batcher[M]) send(buckets []Records[M]) {
	p.dispatch(buckets)
	for {
		i := p.transport.TestAny(p.pending[:len(p.inboxes)])
		if i < 0 {
			return
		}
		p.receive(i)
	}
}

// dispatch delivers this rank's bucket, and adds each other one to its peer's batches.
func (p *batcher[M]) dispatch(buckets []Records[M]) {
	// Ranks start at different peers, so that they do not all wait for the same one.
	for k := range buckets {
		bucket := (p.self + 1 + k) % len(buckets)
		r, out := buckets[bucket], &p.outboxes[bucket]
		if bucket == p.self {
			p.deliver(r, nil)
			continue
		}
		for r.Len() > 0 {
			if out.filling != nil && out.filling.count == p.capacity {
				p.flush(bucket, 0)
			}
			if out.filling == nil {
				out.filling = p.borrow()
			}
			r = p.pack(out.filling, r)
		}
	}
}

// flush sends what an outbox holds, with flags in the header.
func (p *batcher[M]) flush(bucket int, flags uint64) {
	p.completeSend(bucket)
	out := &p.outboxes[bucket]
	b := out.filling
	if b == nil {
		b = p.borrow()
	}
	out.inFlight, out.filling = b, nil
	b.words[0] = uint64(b.count) | flags
	if b.count < p.capacity {
		copy(p.view(b, b.count).To, p.room(b).To)
	}
	_, end := p.extent(b.count)
	out.request = p.transport.IsendTagged(raw.Cast[byte](b.words[:end]), p.peers[bucket], p.tag(p.stage[bucket]))
	p.Messages++
	p.Records += b.count
}

// completeSend waits until an outbox's batch has gone.
func (p *batcher[M]) completeSend(bucket int) {
	out := &p.outboxes[bucket]
	if out.inFlight == nil {
		return
	}
	for !p.transport.Test(&out.request) {
		p.wait(p.stage[bucket], &out.request)
	}
	p.pool.Put(out.inFlight)
	out.inFlight = nil
}

// wait handles one arrival of a stage or a later one, unless the send, which may be nil, ends first.
func (p *batcher[M]) wait(stage int, send *exchange.Request) {
	first := p.firstInbox[stage]
	p.pending[len(p.inboxes)] = send
	span := profile.Wait()
	i := first + p.transport.WaitAny(p.pending[first:])
	span.End()
	if i < len(p.inboxes) {
		p.receive(i)
	}
}

// endRound sends each peer its last batch, and waits for theirs. A relay sends its own last
// batches only after it has relayed all the others.
func (p *batcher[M]) endRound() {
	for stage := range stages {
		for k := 1; k < len(p.outboxes); k++ {
			if bucket := (p.self + k) % len(p.outboxes); p.stage[bucket] == stage {
				p.flush(bucket, lastBatch)
			}
		}
		for i := range p.inboxes {
			for p.inboxes[i].stage == stage && p.inboxes[i].unfinished > 0 {
				p.wait(stage, nil)
			}
		}
	}
	for bucket := range p.outboxes {
		p.completeSend(bucket)
	}
	p.deliver = nil
}
