package mpi

// #include "shim.h"
import "C"

import (
	"cmp"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/profile"
)

// Wildcards for receiving.
const (
	AnySource = -1
	AnyTag    = -1
)

// maxTag is the least upper bound that the standard allows an MPI, so a program
// that keeps to it runs on all of them.
const maxTag = 32767

// A Status describes a message that was received.
type Status struct {
	Source, Tag int
	Count       int // elements
}

func statusOf(op string, s C.trine_status, size int) (Status, error) {
	if err := failure(op, s.code); err != nil {
		return Status{}, err
	}
	if int(s.bytes)%size != 0 {
		return Status{}, fmt.Errorf("mpi: %s: rank %d sent %d bytes, which is no whole number of %d-byte elements; use one type on both sides",
			op, s.source, s.bytes, size)
	}
	return Status{int(s.source), int(s.tag), int(s.bytes) / size}, nil
}

// address admits a point-to-point call after checking its type, peer and tag.
func address[T any](c *Comm, op string, peer, tag int, receiving bool) error {
	err := checkType[T](op)
	if err == nil {
		err = c.enter(op)
	}
	if err != nil {
		return err
	}
	if !receiving || peer != AnySource {
		err = c.checkRank(op, peer)
	}
	if (tag < 0 || tag > maxTag) && (!receiving || tag != AnyTag) {
		err = fmt.Errorf("mpi: %s: tag %d is outside 0 to %d", op, tag, maxTag)
	}
	if err != nil {
		leave()
	}
	return err
}

// Send sends buf to a rank, with a tag from 0 to 32767. It may wait until that
// rank receives.
//
// Not collective.
func Send[T any](c *Comm, buf []T, to, tag int) error {
	if err := address[T](c, "Send", to, tag, false); err != nil {
		return err
	}
	defer leave()
	heartbeat.Waits.Start()
	defer heartbeat.Waits.End()
	countSend(c, buf, to)
	return failure("Send", C.trine_send(buffer(buf), spanOf[T](len(buf)), C.int(to), C.int(tag), c.handle))
}

// Recv waits for a message of at most len(buf) elements.
//
// Not collective.
func Recv[T any](c *Comm, buf []T, from, tag int) (Status, error) {
	if err := address[T](c, "Recv", from, tag, true); err != nil {
		return Status{}, err
	}
	defer leave()
	heartbeat.Waits.Start()
	defer heartbeat.Waits.End()
	return statusOf("Recv", C.trine_recv(buffer(buf), spanOf[T](len(buf)), C.int(from), C.int(tag), c.handle), raw.Size[T]())
}

// Iprobe reports whether a message of T is waiting to be received, without waiting for one.
//
// Not collective.
func Iprobe[T any](c *Comm, from, tag int) (s Status, found bool, err error) {
	if err := address[T](c, "Iprobe", from, tag, true); err != nil {
		return s, false, err
	}
	defer leave()
	probed := C.trine_probe(C.int(from), C.int(tag), c.handle)
	if probed.done == 0 {
		return s, false, nil
	}
	s, err = statusOf("Iprobe", probed, raw.Size[T]())
	return s, err == nil, err
}

// Sendrecv sends and receives at once, so a ring of ranks cannot deadlock.
//
// Not collective.
func Sendrecv[T any](c *Comm, send []T, to int, recv []T, from, tag int) (Status, error) {
	const op = "Sendrecv"
	if err := address[T](c, op, to, tag, false); err != nil {
		return Status{}, err
	}
	defer leave()
	err := checkApart(op, send, recv)
	if from != AnySource {
		err = cmp.Or(err, c.checkRank(op, from))
	}
	if err != nil {
		return Status{}, err
	}
	heartbeat.Waits.Start()
	defer heartbeat.Waits.End()
	countSend(c, send, to)
	return statusOf(op, C.trine_sendrecv(buffer(send), spanOf[T](len(send)), C.int(to),
		buffer(recv), spanOf[T](len(recv)), C.int(from), C.int(tag), c.handle), raw.Size[T]())
}

func countSend[T any](c *Comm, buf []T, to int) {
	if c != nil && to != c.rank {
		profile.Sent(len(buf) * raw.Size[T]())
	}
}
