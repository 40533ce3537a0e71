package exchange

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/window"
)

// A rank's rings take about ringBudget bytes in all, and only once they are used.
const (
	ringBudget   = 4 << 20
	minRingBytes = 16 << 10
	wordBytes    = 8
)

// maxRingBytes lets a ring stay in the cache. Tests shrink it.
var maxRingBytes = 256 << 10

// A ring is one end of a circular buffer from one rank to another on its host. A transfer in
// it is a word with its length, and then its bytes, padded to whole words. A transfer that
// is longer than the ring streams through it, and a sender that is ahead stops when it is full.
//
// The buffer lies in the receiver's memory, so a rank that has finished can free its own at once.
type ring struct {
	*cursors
	data     []byte
	position uint64 // this end's cursor; it starts at random, so that freed memory looks like a full ring
	sending  bool
	arrived  func(bytes int) // at the receiver, for each transfer

	queue    [][]byte // the buffers of unfinished transfers, oldest first
	begun    bool     // the first has begun, and its buffer is cut to what remains
	length   int      // of the first, at the receiver
	finished int      // transfers so far
}

// The cursors count the bytes that have been written and read. They are kept two cache lines
// apart, since processors fetch lines in pairs.
type cursors struct {
	written atomic.Uint64
	_       [120]byte
	read    atomic.Uint64
	_       [120]byte
}

// connect sets up a ring to each neighbour whose memory this rank can map. Collective.
func (t *Transport) connect(neighbours []int) {
	size := min(max(ringBudget>>bits.Len(uint(len(neighbours)-1)), minRingBytes), maxRingBytes)
	stride := raw.Size[cursors]() + size
	t.window = must(window.New(t.comm, len(neighbours)*stride))
	// A block has a ring for each sender, in the order of the neighbours.
	ringAt := func(block unsafe.Pointer, sender int) *ring {
		start := unsafe.Add(block, sender*stride)
		return &ring{cursors: (*cursors)(start), data: unsafe.Slice((*byte)(unsafe.Add(start, raw.Size[cursors]())), size)}
	}
	self := slices.Index(neighbours, t.comm.Rank())
	for k, rank := range neighbours {
		if block := t.window.Block(rank); block != nil && k != self {
			// Cursors that are not zero tell the receiver that the ring is in use.
			r := ringAt(block, self)
			r.position = wordBytes * (1 + rand.Uint64N(1<<59))
			r.written.Store(r.position)
			r.read.Store(r.position)
			r.sending, t.to[rank] = true, r
		}
	}
	check(t.comm.Barrier())
	own := t.window.Block(t.comm.Rank())
	if own == nil {
		return
	}
	for k, rank := range neighbours {
		if r := ringAt(own, k); r.written.Load() != 0 {
			r.position, r.arrived = r.read.Load(), func(bytes int) { t.count(rank, bytes) }
			t.from[rank] = r
		}
	}
}

// advance copies as much of the queued transfers as the other end allows.
func (r *ring) advance() {
	for len(r.queue) > 0 {
		span := r.available()
		if len(span) == 0 {
			return
		}
		used := 0
		if !r.begun {
			r.begin(span)
			used = wordBytes
		}
		n := min(len(span)-used, len(r.queue[0]))
		r.position += uint64(used + (n+wordBytes-1)/wordBytes*wordBytes)
		if r.sending {
			copy(span[used:], r.queue[0])
			r.written.Store(r.position)
		} else {
			copy(r.queue[0], span[used:])
			r.read.Store(r.position)
		}
		if r.queue[0] = r.queue[0][n:]; len(r.queue[0]) == 0 {
			r.finish()
		}
	}
}

// available returns the bytes that this end may write or read next. It stops at a quarter
// of the ring, so that both ends can copy at once.
func (r *ring) available() []byte {
	size := uint64(len(r.data))
	var n uint64
	if r.sending {
		n = size - min(r.position-r.read.Load(), size)
	} else {
		n = r.written.Load() - r.position
	}
	at := r.position & (size - 1)
	return r.data[at : at+min(n, size-at, size/4)]
}

// begin writes or reads the length of the first transfer.
func (r *ring) begin(span []byte) {
	r.begun = true
	if r.sending {
		binary.NativeEndian.PutUint64(span, uint64(len(r.queue[0])))
		return
	}
	if r.length = int(binary.NativeEndian.Uint64(span)); r.length > len(r.queue[0]) {
		check(fmt.Errorf("%d bytes arrived where at most %d were expected", r.length, len(r.queue[0])))
	}
	r.queue[0] = r.queue[0][:r.length]
}

func (r *ring) finish() {
	r.queue, r.begun = slices.Delete(r.queue, 0, 1), false
	r.finished++
	if !r.sending {
		r.arrived(r.length)
	}
	// The watchdog sees MPI's transfers by itself. This tells it that the rank is not stuck.
	heartbeat.Waits.Start()
	heartbeat.Waits.End()
}
