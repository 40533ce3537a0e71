package mpi

/*
#cgo noescape trine_start
#cgo nocallback trine_start
#cgo noescape trine_test
#cgo nocallback trine_test
#cgo noescape trine_wait_any
#cgo nocallback trine_wait_any
#include "shim.h"
*/
import "C"

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/base/raw"
)

// A Request is a transfer in flight. It keeps its buffer alive; the caller must
// leave the buffer alone until a wait or test reports the end.
type Request struct {
	handle  C.MPI_Request
	buffer  *C.char // this puts it on the heap, where it does not move
	place   int     // in inFlight
	op      string
	size    int // of a received element; 0 for a send
	waiting atomic.Bool
	done    atomic.Bool
	status  Status
	err     error
}

// inFlight holds requests that the caller may have dropped, since MPI still
// uses their buffers.
var inFlight struct {
	sync.Mutex
	requests []*Request
}

// Isend starts to send buf. See [Send].
//
// Not collective.
func Isend[T any](c *Comm, buf []T, to, tag int) (*Request, error) {
	return startTransfer(c, &Request{op: "Isend"}, buf, to, tag)
}

// Irecv starts to receive into buf. See [Recv].
//
// Not collective.
func Irecv[T any](c *Comm, buf []T, from, tag int) (*Request, error) {
	return startTransfer(c, &Request{op: "Irecv", size: raw.Size[T]()}, buf, from, tag)
}

func startTransfer[T any](c *Comm, r *Request, buf []T, peer, tag int) (*Request, error) {
	if err := address[T](c, r.op, peer, tag, r.size > 0); err != nil {
		return nil, err
	}
	defer leave()
	r.buffer = buffer(buf)
	var handle C.MPI_Request
	var send C.int
	if r.size == 0 {
		send = 1
		countSend(c, buf, peer)
	}
	if err := failure(r.op, C.trine_start(send, r.buffer, spanOf[T](len(buf)), C.int(peer), C.int(tag), c.handle, &handle)); err != nil {
		return nil, err
	}
	inFlight.Lock()
	defer inFlight.Unlock()
	r.handle, r.place, inFlight.requests = handle, len(inFlight.requests), append(inFlight.requests, r)
	return r, nil
}

func (r *Request) finish(s C.trine_status) {
	if r.size > 0 {
		r.status, r.err = statusOf(r.op, s, r.size)
	} else {
		r.err = failure(r.op, s.code)
	}
	r.buffer = nil
	r.done.Store(true)
	inFlight.Lock()
	defer inFlight.Unlock()
	list, last := inFlight.requests, len(inFlight.requests)-1
	list[last].place = r.place
	list[r.place] = list[last]
	list[last], inFlight.requests = nil, list[:last]
}

// claim admits a call that completes some of the requests; release ends it.
func claim(op string, requests ...*Request) error {
	if err := enter(op); err != nil {
		return err
	}
	for i, r := range requests {
		if r != nil && !r.waiting.CompareAndSwap(false, true) {
			release(requests[:i]...)
			return fmt.Errorf("mpi: %s: a request is listed twice or is %w", op, ErrConcurrent)
		}
	}
	return nil
}

func release(requests ...*Request) {
	for _, r := range requests {
		if r != nil {
			r.waiting.Store(false)
		}
	}
	leave()
}

// Test reports whether the transfer has ended, without waiting. If it has,
// [Request.Wait] returns at once.
//
// Not collective.
func (r *Request) Test() (done bool, err error) {
	if err := claim("Test", r); err != nil {
		return false, err
	}
	defer release(r)
	if handle := r.handle; !r.done.Load() {
		if s := C.trine_test(&handle); s.done != 0 {
			r.finish(s)
		}
	}
	return r.done.Load(), r.err
}

// Wait returns when the transfer has ended, and gives the same answer if called
// again. The status of a send is zero.
//
// Not collective.
func (r *Request) Wait() (Status, error) {
	if _, err := WaitAny(r); err != nil {
		return Status{}, err
	}
	return r.status, r.err
}

// WaitAll waits for every request that is not nil, and returns the first error.
//
// Not collective.
func WaitAll(requests ...*Request) (err error) {
	for _, r := range requests {
		if r != nil {
			_, failed := r.Wait()
			err = cmp.Or(err, failed)
		}
	}
	return err
}

// WaitAny waits for one more of the requests to end, and returns its position
// and error. It passes over those that are nil or had already ended, and
// returns -1 if no other is left.
//
// Not collective.
func WaitAny(requests ...*Request) (int, error) {
	if err := claim("Wait", requests...); err != nil {
		return -1, err
	}
	defer release(requests...)
	const few = 16 // stay off the heap
	handles, positions := make([]C.MPI_Request, 0, few), make([]int, 0, few)
	for i, r := range requests {
		if r != nil && !r.done.Load() {
			handles, positions = append(handles, r.handle), append(positions, i)
		}
	}
	if len(handles) == 0 {
		return -1, nil
	}
	heartbeat.Waits.Start()
	defer heartbeat.Waits.End()
	var which C.int
	s := C.trine_wait_any(C.int(len(handles)), &handles[0], &which)
	if which < 0 {
		return -1, failure("Wait", s.code)
	}
	r := requests[positions[which]]
	r.finish(s)
	return positions[which], r.err
}
