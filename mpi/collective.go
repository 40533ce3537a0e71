package mpi

// #include "shim.h"
import "C"

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/profile"
)

// inChunks runs a collective on each stretch of buf that one count can describe.
func inChunks[T any](op string, buf []T, call func(*C.char, C.trine_span) C.int) error {
	span := spanOf[T](0)
	_, unit := unitOf[T]()
	for rest := raw.Cast[byte](buf); len(rest) > 0; {
		span.count = min(C.int64_t(len(rest)/unit), span.limit)
		if err := failure(op, call(buffer(rest), span)); err != nil {
			return err
		}
		rest = rest[int(span.count)*unit:]
	}
	return nil
}

// beginMove admits a collective that moves elements of T. Unless it fails, the caller must end the collective.
func beginMove[T any](c *Comm, op string) error {
	if err := checkType[T](op); err != nil {
		return err
	}
	return c.begin(op)
}

// Bcast copies root's buf into buf on all other ranks.
//
// Collective: all ranks pass the same length and root.
func Bcast[T any](c *Comm, buf []T, root int) error {
	if err := beginMove[T](c, "Bcast"); err != nil {
		return err
	}
	defer c.end()
	if err := c.checkRank("Bcast", root); err != nil {
		return err
	}
	if c.rank != root {
		profile.Combined(len(buf) * raw.Size[T]())
	}
	return bcast(c, "Bcast", buf, root)
}

func bcast[T any](c *Comm, op string, buf []T, root int) error {
	return inChunks(op, buf, func(p *C.char, s C.trine_span) C.int { return C.trine_bcast(p, s, C.int(root), c.handle) })
}

// Reduce combines all ranks' buf, element by element, into root's.
//
// Collective: all ranks pass the same length, op and root.
func Reduce[T Element](c *Comm, buf []T, op Op, root int) error {
	if c != nil {
		if err := c.checkRank("Reduce", root); err != nil {
			return err
		}
	}
	return reduce(c, "Reduce", buf, op, root)
}

// Allreduce combines all ranks' buf, element by element, into everyone's.
//
// Collective: all ranks pass the same length and op.
func Allreduce[T Element](c *Comm, buf []T, op Op) error {
	return reduce(c, "Allreduce", buf, op, C.REDUCE_TO_ALL)
}

// Scan combines buf of ranks 0 to r, element by element, into rank r's.
//
// Collective: all ranks pass the same length and op.
func Scan[T Element](c *Comm, buf []T, op Op) error {
	return reduce(c, "Scan", buf, op, C.REDUCE_SCAN)
}

func reduce[T Element](c *Comm, name string, buf []T, op Op, root int) error {
	if err := c.begin(name); err != nil {
		return err
	}
	defer c.end()
	if !op.takes(spanOf[T](0).kind) {
		return fmt.Errorf("mpi: %s: %v does not apply to %T", name, op, *new(T))
	}
	if c.size > 1 && c.rank != root {
		profile.Combined(len(buf) * raw.Size[T]())
	}
	return inChunks(name, buf, func(p *C.char, s C.trine_span) C.int {
		return C.trine_reduce(p, s, C.int(op), C.int(root), C.int(c.rank), c.handle)
	})
}

// Gather puts all ranks' send, in rank order, into root's recv. Other ranks'
// recv is not used.
//
// Collective: all ranks pass the same root and length of send.
func Gather[T any](c *Comm, send, recv []T, root int) error {
	return equalParts(c, "Gather", C.GATHER, send, recv, root)
}

// Scatter distributes root's send, in equal parts and rank order, into each recv.
// Other ranks' send is not used.
//
// Collective: all ranks pass the same root and length of recv.
func Scatter[T any](c *Comm, send, recv []T, root int) error {
	return equalParts(c, "Scatter", C.SCATTER, send, recv, root)
}

// Allgather puts all ranks' send, in rank order, into everyone's recv.
//
// Collective: all ranks pass the same lengths.
func Allgather[T any](c *Comm, send, recv []T) error {
	return equalParts(c, "Allgather", C.ALLGATHER, send, recv, 0)
}

// Alltoall cuts send into one equal part for each rank, and puts the part from
// rank r at place r in recv.
//
// Collective: all ranks pass the same lengths.
func Alltoall[T any](c *Comm, send, recv []T) error {
	return equalParts(c, "Alltoall", C.ALLTOALL, send, recv, 0)
}

// equalParts runs the collectives that move equal parts.
func equalParts[T any](c *Comm, op string, how C.int, send, recv []T, root int) error {
	if err := beginMove[T](c, op); err != nil {
		return err
	}
	defer c.end()
	each, all := len(send), len(recv)
	switch how {
	case C.SCATTER:
		each, all = len(recv), len(send)
	case C.ALLTOALL:
		each = len(send) / c.size
		if len(send) != len(recv) {
			return fmt.Errorf("mpi: %s: send has %d elements but recv has %d", op, len(send), len(recv))
		}
	}
	err := c.checkRank(op, root)
	if c.rank == root || how == C.ALLGATHER || how == C.ALLTOALL {
		if all != each*c.size {
			return fmt.Errorf("mpi: %s: %d ranks with %d elements each need a buffer of %d, not %d", op, c.size, each, each*c.size, all)
		}
		err = cmp.Or(err, checkApart(op, send, recv))
	}
	if err != nil || each == 0 {
		return err
	}
	if how == C.ALLGATHER || how == C.ALLTOALL {
		profile.Combined((c.size - 1) * each * raw.Size[T]())
	} else if c.rank != root {
		profile.Combined(each * raw.Size[T]())
	}
	return failure(op, C.trine_equal_parts(how, buffer(send), buffer(recv), spanOf[T](each), C.int(root), c.handle))
}

// Allgatherv returns all ranks' send, joined in rank order, and their lengths,
// which may differ.
//
// Collective.
func Allgatherv[T any](c *Comm, send []T) (recv []T, counts []int, err error) {
	const op = "Allgatherv"
	counts, err = swapCounts[T](c, op, C.ALLGATHER, []int{len(send)})
	if err != nil {
		return nil, nil, err
	}
	defer c.end()
	profile.Combined((c.size - 1) * len(send) * raw.Size[T]())
	starts := startsOf(counts)
	recv = make([]T, starts[c.size])
	copy(recv[starts[c.rank]:], send)
	if span := spanOf[T](len(recv)); span.count > span.limit {
		for r := 0; r < c.size && err == nil; r++ {
			err = bcast(c, op, recv[starts[r]:starts[r+1]], r)
		}
	} else if len(recv) > 0 {
		err = failure(op, C.trine_allgatherv(buffer(recv), &inUnits[T, C.int](counts)[0], &inUnits[T, C.int](starts)[0], span.kind, c.handle))
	}
	return recv, counts, err
}

// Alltoallv sends the next counts[r] elements of send to each rank r in turn. It
// returns what arrives, joined in rank order, and how much came from each rank.
//
// Collective.
func Alltoallv[T any](c *Comm, send []T, counts []int) (recv []T, received []int, err error) {
	const op = "Alltoallv"
	if c != nil && (len(counts) != c.size || slices.Min(counts) < 0 || startsOf(counts)[c.size] != len(send)) {
		return nil, nil, fmt.Errorf("mpi: %s: it needs %d counts, none negative, that add up to the %d elements of send", op, c.size, len(send))
	}
	received, err = swapCounts[T](c, op, C.ALLTOALL, counts)
	if err != nil {
		return nil, nil, err
	}
	defer c.end()
	profile.Sent((len(send) - counts[c.rank]) * raw.Size[T]())
	// MPI takes two null buffers for one buffer used twice.
	recv = make([]T, startsOf(received)[c.size]+1)
	err = failure(op, C.trine_alltoallv(buffer(send), &inUnits[T, C.int64_t](counts)[0],
		buffer(recv), &inUnits[T, C.int64_t](received)[0], spanOf[T](0), C.int(c.size), c.handle))
	return recv[:len(recv)-1], received, err
}

// swapCounts begins a collective by getting one count from each rank. Unless it
// fails, the caller must end the collective.
func swapCounts[T any](c *Comm, op string, how C.int, mine []int) ([]int, error) {
	if err := beginMove[T](c, op); err != nil {
		return nil, err
	}
	profile.Combined((c.size - 1) * raw.Size[int]())
	theirs := make([]int, c.size)
	err := failure(op, C.trine_equal_parts(how, buffer(mine), buffer(theirs), spanOf[int](1), 0, c.handle))
	if err != nil {
		c.end()
	}
	return theirs, err
}

func startsOf(counts []int) []int {
	starts := make([]int, len(counts)+1)
	for i, n := range counts {
		starts[i+1] = starts[i] + n
	}
	return starts
}

// inUnits converts counts of T to those that MPI takes.
func inUnits[T any, N C.int | C.int64_t](counts []int) []N {
	out, each := make([]N, len(counts)), N(spanOf[T](1).count)
	for i, n := range counts {
		out[i] = N(n) * each
	}
	return out
}
