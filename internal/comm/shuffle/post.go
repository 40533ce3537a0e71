package shuffle

import (
	"fmt"
	"sync"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/mpi"
)

const (
	batchesPerPeer = 2 // one fills while the other travels
	queued         = 8 // batches that may wait for the updater
	firstTag       = 100
)

// A batch is a message: a word with the count and whether it is the sender's last of
// the round, then the values, then the addresses.
type batch struct {
	words []uint64
	count int
}

// A link leads to one peer.
type link struct {
	filling, flying *batch
	request         *mpi.Request
}

// An inbox receives one stage from any rank.
type inbox struct {
	senders int // that have not sent their last batch
	batch   *batch
	request *mpi.Request
}

// A post is the communication stage.
//
// It cannot deadlock: every wait takes in the second stage, which ends at this rank, and
// a wait to send in the first stage takes in the first too.
type post[M any] struct {
	*Router
	capacity int // records in a batch
	links    []link
	inboxes  [stages]inbox
	relay    Sorter[M]
	// deliver gets this rank's records, and the batch that holds them, if any. It may keep that.
	deliver func(Records[M], *batch) (kept bool)

	spare *spare
}

type spare struct {
	sync.Mutex
	batches []*batch
}

func newPost[M any](r *Router) post[M] {
	const overhead = 3 * 8 // the first word, and rounding
	capacity := max((Usual.BatchBytes-overhead)/(raw.Size[M]()+4), 1)
	return post[M]{Router: r, capacity: capacity, links: make([]link, len(r.peers)), relay: newSorter[M](r), spare: new(spare)}
}

// insist ends the job after an error of MPI, which only this rank knows of.
func insist[R any](result R, err error) R {
	if err != nil {
		fault.Abort(1, fmt.Sprintf("exchanging records: %v", err))
	}
	return result
}

// extent returns where the addresses start in a batch of n records, and where they end, in words.
func (p *post[M]) extent(n int) (addresses, end int) {
	addresses = 1 + (n*raw.Size[M]()+7)/8
	return addresses, addresses + (n+1)/2
}

// view returns the records of a batch that is laid out for n.
func (p *post[M]) view(b *batch, n int) Records[M] {
	addresses, _ := p.extent(n)
	return Records[M]{raw.Cast[uint32](b.words[addresses:])[:n], raw.Cast[M](b.words[1:])[:n]}
}

func (p *post[M]) room(b *batch) Records[M] { return p.view(b, p.capacity) }

func (p *post[M]) borrow() *batch {
	p.spare.Lock()
	defer p.spare.Unlock()
	if n := len(p.spare.batches); n > 0 {
		b := p.spare.batches[n-1]
		p.spare.batches, b.count = p.spare.batches[:n-1], 0
		return b
	}
	_, words := p.extent(p.capacity)
	return &batch{words: make([]uint64, words)}
}

func (p *post[M]) release(b *batch) {
	p.spare.Lock()
	defer p.spare.Unlock()
	p.spare.batches = append(p.spare.batches, b)
}

// pack adds what fits to a batch, and returns the rest.
func (p *post[M]) pack(b *batch, r Records[M]) Records[M] {
	room := p.room(b)
	copy(room.Values[b.count:], r.Values)
	n := copy(room.To[b.count:], r.To)
	b.count += n
	return r.Slice(n, r.Len())
}

// tag tells a round from the next. No rank can be two ahead, as a round ends only when all have begun it.
func (p *post[M]) tag(stage int) int { return firstTag + p.round%2*stages + stage }

func (p *post[M]) open(deliver func(Records[M], *batch) bool) {
	p.round++
	p.deliver = deliver
	for stage := range p.inboxes {
		p.inboxes[stage].senders = p.senders[stage]
		p.listen(stage)
	}
}

func (p *post[M]) listen(stage int) {
	in := &p.inboxes[stage]
	in.batch, in.request = nil, nil
	if in.senders > 0 {
		in.batch = p.borrow()
		in.request = insist(mpi.Irecv(p.comm, in.batch.words, mpi.AnySource, p.tag(stage)))
	}
}

// receive handles the batch that has arrived in an inbox.
func (p *post[M]) receive(stage int) {
	b := p.inboxes[stage].batch
	p.inboxes[stage].senders -= int(b.words[0] & 1)
	r := p.view(b, int(b.words[0]>>1))
	if stage == across {
		p.relay.Sort(r)
		p.release(b)
		p.listen(stage)
		p.dispatch(p.relay.Lanes)
		return
	}
	p.listen(stage)
	if !p.deliver(r, b) {
		p.release(b)
	}
}

// send passes on a wave, and then handles whatever has arrived.
func (p *post[M]) send(lanes []Records[M]) {
	p.dispatch(lanes)
	for stage := range p.inboxes {
		for in := &p.inboxes[stage]; in.request != nil && insist(in.request.Test()); {
			p.receive(stage)
		}
	}
}

func (p *post[M]) dispatch(lanes []Records[M]) {
	// Ranks start at different peers, so that they do not all wait for the same one.
	for k := range lanes {
		lane := (p.self + 1 + k) % len(lanes)
		r, l := lanes[lane], &p.links[lane]
		if lane == p.self {
			p.deliver(r, nil)
			continue
		}
		for r.Len() > 0 {
			if l.filling != nil && l.filling.count == p.capacity {
				p.flush(lane, 0)
			}
			if l.filling == nil {
				l.filling = p.borrow()
			}
			r = p.pack(l.filling, r)
		}
	}
}

// flush sends what a lane holds; last is 1 at the end of the round.
func (p *post[M]) flush(lane int, last uint64) {
	p.land(lane)
	l := &p.links[lane]
	if l.flying, l.filling = l.filling, nil; l.flying == nil {
		l.flying = p.borrow()
	}
	b := l.flying
	b.words[0] = uint64(b.count)<<1 | last
	if b.count < p.capacity {
		copy(p.view(b, b.count).To, p.room(b).To)
	}
	_, end := p.extent(b.count)
	l.request = insist(mpi.Isend(p.comm, b.words[:end], p.peers[lane], p.tag(p.stage[lane])))
	p.Messages++
	p.Records += b.count
}

// land waits until a lane's batch has gone.
func (p *post[M]) land(lane int) {
	l := &p.links[lane]
	if l.request == nil {
		return
	}
	for !p.wait(p.stage[lane], l.request) {
		continue
	}
	p.release(l.flying)
	l.flying, l.request = nil, nil
}

// wait handles one arrival in a stage or the next, unless it reports that the request has ended.
func (p *post[M]) wait(stage int, request *mpi.Request) bool {
	requests := [stages + 1]*mpi.Request{within: p.inboxes[within].request, stages: request}
	if stage == across {
		requests[across] = p.inboxes[across].request
	}
	which := insist(mpi.WaitAny(requests[:]...))
	if which < stages {
		p.receive(which)
	}
	return which == stages
}

// close ends the round. A relay's last batches follow those of all that it serves.
func (p *post[M]) close() {
	for stage := range p.inboxes {
		for k := range p.links {
			if lane := (p.self + k) % len(p.links); k > 0 && p.stage[lane] == stage {
				p.flush(lane, 1)
			}
		}
		for p.inboxes[stage].senders > 0 {
			p.wait(stage, nil)
		}
	}
	for lane := range p.links {
		p.land(lane)
	}
	p.deliver = nil
}
