package exchange

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
)

// A Queue buffers transfers whose sizes and order both ends know, so that they need no plan,
// and ranks can compute while they are under way. None of its methods is collective.
type Queue struct {
	Transport       *Transport
	sends, receives []transfer // oldest first
	spare           [][]uint64
}

type transfer struct {
	request Request
	memory  []uint64
	unpack  func()
}

// maxSends bounds how far a sender can be ahead of its receivers.
const maxSends = 16

func (q *Queue) buffer(size int) (memory []uint64, bytes []byte) {
	if last := len(q.spare) - 1; last >= 0 {
		memory, q.spare = q.spare[last], q.spare[:last]
	}
	memory = resize(memory, size/wordBytes+1)
	return memory, raw.Cast[byte](memory)[:size]
}

// fits reports whether a transfer should use a ring. A long one goes through MPI, since it would stall while its sender computes.
func (r *ring) fits(size int) bool { return r != nil && size <= len(r.data)/2 }

// Send starts to send a rank the size bytes that pack writes.
func (q *Queue) Send(to, size int, pack func([]byte)) {
	defer profile.Move().End()
	t := q.Transport
	memory, bytes := q.buffer(size)
	pack(bytes)
	next := transfer{memory: memory}
	if t.to[to].fits(size) {
		next.request = Isend(t, bytes, to)
	} else {
		next.request.message = must(mpi.Isend(t.comm, bytes, to, firstTag))
	}
	q.sends = append(q.sends, next)
	for len(q.sends) > maxSends || len(q.sends) > 1 && t.Test(&q.sends[0].request) {
		q.completeOldest(&q.sends)
	}
}

// Receive starts to receive size bytes from a rank. A later wait passes them to unpack.
func (q *Queue) Receive(from, size int, unpack func([]byte)) {
	t := q.Transport
	memory, bytes := q.buffer(size)
	next := transfer{memory: memory, unpack: func() { unpack(bytes) }}
	if t.from[from].fits(size) {
		next.request = Irecv(t, bytes, from)
	} else {
		next.request = Request{message: must(mpi.Irecv(t.comm, bytes, from, firstTag)), receiving: true}
	}
	q.receives = append(q.receives, next)
}

// Poll advances the transfers without waiting.
func (q *Queue) Poll() {
	for i := range q.receives {
		q.Transport.Test(&q.receives[i].request)
	}
}

// WaitReceives completes the receives. Sends may still be under way.
func (q *Queue) WaitReceives() {
	for len(q.receives) > 0 {
		q.completeOldest(&q.receives)
	}
}

// Wait completes all transfers. It must come before any collective call.
func (q *Queue) Wait() {
	q.WaitReceives()
	for len(q.sends) > 0 {
		q.completeOldest(&q.sends)
	}
}

func (q *Queue) completeOldest(list *[]transfer) {
	defer profile.Wait().End()
	oldest := &(*list)[0]
	q.Transport.Wait(&oldest.request)
	if oldest.unpack != nil {
		oldest.unpack()
	}
	q.spare = append(q.spare, oldest.memory)
	*list = slices.Delete(*list, 0, 1)
}
