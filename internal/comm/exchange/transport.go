// Package exchange carries irregular communication: any whose pattern comes from data, where
// package redistribute works it out from two layouts. Get a [Transport] from team.Team.Exchange.
//
// A [Route] sends records to their owners, and can bring back a reply to each:
//
//	route := exchange.ByOwner(t, owners)           // or ByCounts, if the records are in rank order
//	arrived := exchange.Send(route, nil, records)  // in the order of the senders' ranks
//	answers = exchange.Reply(route, nil, answers)  // in the order of records
//
// A [Plan], like PETSc's star forest, links copies to elements that any ranks own. It is made
// once, and replayed by [Fetch], [StartFetch] and [Reduce]. [Allgather] joins all ranks' records.
// All of them are built on [Isend] and [Irecv], which also serve a pattern that both ends know.
//
// Records are of any type without pointers. They go through shared memory between the ranks
// of a host, and as MPI messages otherwise; a route with many partners and few records for each goes
// through the hosts' leaders. The receiver counts them in the profile. An error
// of MPI ends the job, since the ranks cannot agree on one in the middle of an exchange.
package exchange

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/relay"
	"github.com/trine-hpc/trine/internal/comm/window"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
)

// A Transport connects the ranks of a communicator. One goroutine at a time may use it.
type Transport struct {
	comm     *mpi.Comm
	group    profile.Group
	window   *window.Window
	to, from []*ring      // by rank; nil where messages are used
	active   []*ring      // those with unfinished transfers
	watched  []*watch     // those that have found no sender
	relay    *relay.Relay // nil unless there are several hosts, and one has several ranks
	traffic  Traffic
}

// Traffic counts the bytes that have arrived at a rank, by their path.
type Traffic struct{ Local, Shared, Messages int }

// A transport uses the tags from firstTag on: that one for [Isend], and the rest for [Transport.IsendTagged].
const firstTag = 100

// relayTag is not that of the votes, so a rank that has left an exchange is not taken to be in it.
const relayTag = firstTag - 1

// New returns a transport for c, which must outlive it and have no other. Neighbours are the
// ranks on this host in ascending order, this one among them. Collective.
func New(c *mpi.Comm, neighbours []int) *Transport {
	t := &Transport{comm: c, group: profile.Group(c.Fortran()), to: make([]*ring, c.Size()), from: make([]*ring, c.Size())}
	t.connect(neighbours)
	if len(neighbours) < c.Size() {
		if t.relay = must(relay.New(c, neighbours, relayTag)); !t.relay.Led() {
			t.relay.Close()
			t.relay = nil
		}
	}
	return t
}

// Close frees the transport, unless it is nil. Its requests must have ended. Not collective.
func (t *Transport) Close() {
	if t != nil {
		t.window.Free()
		t.relay.Close()
	}
}

// Comm returns the transport's communicator. Not collective.
func (t *Transport) Comm() *mpi.Comm { return t.comm }

// Traffic returns this rank's totals. Not collective.
func (t *Transport) Traffic() Traffic { return t.traffic }

// A Request is a transfer under way, whose buffer the caller must leave alone. The zero
// Request has ended. Test or wait for only one copy of it.
//
// Unlike MPI's, a request advances only during calls of its own transport. So a rank must
// wait for all its requests, sends too, before it enters a vote or any other collective call.
type Request struct {
	ring      *ring // in shared memory
	number    int   // among the ring's transfers, from 1
	message   *mpi.Request
	receiving bool   // the message
	watch     *watch // in place of a message, until that has started
}

// A watch receives from any rank, by probing for a sender. MPICH 5.0 loses messages between hosts if a receive is posted with no source.
type watch struct {
	buf     []byte
	tag     int
	message *mpi.Request
}

// Isend starts to send buf to a rank. Transfers between two ranks match in the order in
// which each starts them, however far one rank is ahead. Not collective.
func Isend[T any](t *Transport, buf []T, to int) Request {
	return t.send(raw.Cast[byte](buf), to, firstTag)
}

// Irecv starts to receive a rank's next transfer, which must fit in buf. Not collective.
func Irecv[T any](t *Transport, buf []T, from int) Request {
	if r := t.from[from]; r != nil {
		return t.enqueue(r, raw.Cast[byte](buf))
	}
	return Request{message: must(mpi.Irecv(t.comm, raw.Cast[byte](buf), from, firstTag)), receiving: true}
}

// SharedFrom reports whether a rank's transfers arrive through shared memory. Not collective.
func (t *Transport) SharedFrom(rank int) bool { return t.from[rank] != nil }

// IsendTagged is [Isend] for a receiver that hears from too many ranks to keep a buffer for
// each. It calls [Irecv] for those that share memory with it, and [Transport.IrecvTagged] for
// all the rest together. Tags count from 0. Not collective.
func (t *Transport) IsendTagged(buf []byte, to, tag int) Request {
	return t.send(buf, to, firstTag+1+tag)
}

// IrecvTagged starts to receive a message with a tag, from any rank. Not collective.
func (t *Transport) IrecvTagged(buf []byte, tag int) Request {
	w := &watch{buf: buf, tag: firstTag + 1 + tag}
	t.watched = append(t.watched, w)
	return Request{watch: w, receiving: true}
}

func (t *Transport) send(buf []byte, to, tag int) Request {
	defer profile.Move().End() // outside a move, package mpi would count a message's bytes too
	if r := t.to[to]; r != nil {
		return t.enqueue(r, buf)
	}
	return Request{message: must(mpi.Isend(t.comm, buf, to, tag))}
}

func (t *Transport) enqueue(r *ring, buf []byte) Request {
	if len(r.queue) == 0 {
		t.active = append(t.active, r)
	}
	r.queue = append(r.queue, buf)
	request := Request{ring: r, number: r.finished + len(r.queue)}
	if r.advance(); len(r.queue) == 0 {
		t.active = slices.DeleteFunc(t.active, func(other *ring) bool { return other == r })
	}
	return request
}

// advance moves what it can through shared memory, and starts the receives whose senders have appeared.
func (t *Transport) advance() {
	t.active = slices.DeleteFunc(t.active, func(r *ring) bool {
		r.advance()
		return len(r.queue) == 0
	})
	t.watched = slices.DeleteFunc(t.watched, func(w *watch) bool {
		s, found, err := mpi.Iprobe[byte](t.comm, mpi.AnySource, w.tag)
		if check(err); found {
			w.message = must(mpi.Irecv(t.comm, w.buf, s.Source, w.tag))
		}
		return found
	})
}

// Test advances all transfers, and reports whether r has ended. Not collective.
func (t *Transport) Test(r *Request) bool {
	t.advance()
	return t.ended(r)
}

// Wait returns when r has ended. Not collective.
func (t *Transport) Wait(r *Request) { window.Await(t.comm, func() bool { return t.Test(r) }) }

// WaitAll returns when all the requests have ended. Not collective.
func (t *Transport) WaitAll(requests ...Request) {
	for i := range requests {
		t.Wait(&requests[i])
	}
}

// TestAny advances all transfers, and returns the position of a request that has ended, or
// -1. It skips nil ones. Not collective.
func (t *Transport) TestAny(requests []*Request) int {
	t.advance()
	return slices.IndexFunc(requests, func(r *Request) bool { return r != nil && t.ended(r) })
}

// WaitAny repeats [Transport.TestAny] until a request has ended. Not collective.
func (t *Transport) WaitAny(requests []*Request) (which int) {
	window.Await(t.comm, func() bool {
		which = t.TestAny(requests)
		return which >= 0
	})
	return which
}

func (t *Transport) ended(r *Request) bool {
	if r.watch != nil {
		if r.message = r.watch.message; r.message == nil {
			return false
		}
	}
	if r.message == nil {
		return r.ring == nil || r.ring.finished >= r.number
	}
	if !must(r.message.Test()) {
		return false
	}
	if r.receiving {
		status := must(r.message.Wait())
		t.count(status.Source, status.Count)
	}
	*r = Request{}
	return true
}

// count records bytes that have arrived from a rank, which may be this one.
func (t *Transport) count(from, bytes int) {
	own := from == t.comm.Rank()
	switch {
	case own:
		t.traffic.Local += bytes
	case t.SharedFrom(from):
		t.traffic.Shared += bytes
	default:
		t.traffic.Messages += bytes
	}
	if profile.On && bytes > 0 {
		t.group.Arrived(from, bytes, own)
	}
}

// check ends the job after an error that only this rank knows of.
func check(err error) {
	if err != nil {
		fault.Abort(1, fmt.Sprintf("exchanging data between ranks: %v", err))
	}
}

func must[R any](result R, err error) R {
	check(err)
	return result
}
