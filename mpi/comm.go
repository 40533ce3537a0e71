package mpi

// #include "shim.h"
import "C"

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/profile"
)

// A Comm is an intracommunicator: a group of ranks with a private channel.
//
// Those made by [Comm.Dup], [Comm.Split] and [Comm.SplitByHost] return MPI's
// errors. [World] and those from [FromFortran] are shared with other code and
// keep their error handler, which by default ends the job.
type Comm struct {
	handle     C.MPI_Comm
	rank, size int
	ours       bool
	freed      atomic.Bool
	collective atomic.Bool
	span       profile.Span // of that collective
}

func wrap(handle C.MPI_Comm, ours bool) *Comm {
	if C.trine_is_null(handle) != 0 {
		return nil
	}
	if ours {
		C.trine_return_errors(handle, 1)
	}
	var rank, size C.int
	C.MPI_Comm_rank(handle, &rank)
	C.MPI_Comm_size(handle, &size)
	return &Comm{handle: handle, rank: int(rank), size: int(size), ours: ours}
}

// World returns the communicator of the whole job, which [Spawn] enlarges, or nil
// before [Init].
//
// Not collective.
func World() *Comm {
	if !library.ready.Load() {
		return nil
	}
	return library.world
}

// FromFortran wraps a communicator that other code owns, given its Fortran
// handle; in C that is MPI_Comm_c2f(comm). It needs [Init].
//
// Not collective.
func FromFortran(handle int32) (*Comm, error) {
	if err := enter("FromFortran"); err != nil {
		return nil, err
	}
	defer leave()
	c := C.trine_from_fortran(C.int(handle))
	if C.trine_is_null(c) != 0 {
		return nil, fmt.Errorf("mpi: FromFortran: handle %d is MPI_COMM_NULL, or no communicator at all", handle)
	}
	var inter C.int
	if C.MPI_Comm_test_inter(c, &inter); inter != 0 {
		return nil, fmt.Errorf("mpi: FromFortran: handle %d is an intercommunicator; merge it first", handle)
	}
	return wrap(c, false), nil
}

// Fortran returns the handle by which Fortran knows c; C gets its own from
// MPI_Comm_f2c.
//
// Not collective.
func (c *Comm) Fortran() int32 { return int32(C.trine_to_fortran(c.handle)) }

// Rank returns the caller's rank, from 0.
//
// Not collective.
func (c *Comm) Rank() int { return c.rank }

// Size returns the number of ranks.
//
// Not collective.
func (c *Comm) Size() int { return c.size }

// AbortOnError makes MPI's errors on c end the job. That suits a communicator
// handed to code that never looks at IERR.
//
// Not collective.
func (c *Comm) AbortOnError() error {
	if err := c.enter("AbortOnError"); err != nil {
		return err
	}
	defer leave()
	return failure("AbortOnError", C.trine_return_errors(c.handle, 0))
}

// Dup returns a communicator of the same ranks whose messages never meet c's.
//
// Collective.
func (c *Comm) Dup() (*Comm, error) {
	return c.derive("Dup", func(out *C.MPI_Comm) C.int { return C.MPI_Comm_dup(c.handle, out) })
}

// Split returns a communicator of the ranks that passed the same color, ordered
// by key and then by rank. A negative color joins none and returns nil.
//
// Collective.
func (c *Comm) Split(color, key int) (*Comm, error) {
	if color > math.MaxInt32 || key != int(int32(key)) {
		return nil, fmt.Errorf("mpi: Split: color %d and key %d must fit in 32 bits", color, key)
	}
	if color < 0 {
		color = C.MPI_UNDEFINED
	}
	return c.derive("Split", func(out *C.MPI_Comm) C.int {
		return C.MPI_Comm_split(c.handle, C.int(color), C.int(key), out)
	})
}

// SplitByHost returns a communicator of the ranks on the caller's host, in
// their order in c.
//
// Collective.
func (c *Comm) SplitByHost() (*Comm, error) {
	if hasGrown() {
		return c.splitByName()
	}
	return c.derive("SplitByHost", func(out *C.MPI_Comm) C.int { return C.trine_split_host(c.handle, out) })
}

func (c *Comm) derive(op string, create func(*C.MPI_Comm) C.int) (*Comm, error) {
	if err := c.begin(op); err != nil {
		return nil, err
	}
	defer c.end()
	var handle C.MPI_Comm
	if err := failure(op, create(&handle)); err != nil {
		return nil, err
	}
	return wrap(handle, true), nil
}

// Free releases a communicator made by this package. Using it afterwards is an
// error; freeing it again, or freeing nil, does nothing.
//
// Collective.
func (c *Comm) Free() error {
	if c == nil || c.freed.Load() {
		return nil
	}
	if !c.ours {
		return fmt.Errorf("mpi: Free: the communicator belongs to MPI or to the host program")
	}
	if err := c.begin("Free"); err != nil {
		return err
	}
	defer c.end()
	c.freed.Store(true)
	handle := c.handle
	return failure("Free", C.MPI_Comm_free(&handle))
}

// Barrier returns once every rank has called it.
//
// Collective.
func (c *Comm) Barrier() error {
	if err := c.begin("Barrier"); err != nil {
		return err
	}
	defer c.end()
	return failure("Barrier", C.MPI_Barrier(c.handle))
}

func (c *Comm) enter(op string) error {
	if c == nil || c.freed.Load() {
		return fmt.Errorf("mpi: %s: the communicator is nil or has been freed", op)
	}
	return enter(op)
}

// begin admits a collective call; end ends it.
func (c *Comm) begin(op string) error {
	if err := c.enter(op); err != nil {
		return err
	}
	if !c.collective.CompareAndSwap(false, true) {
		leave()
		return fmt.Errorf("mpi: %s: the communicator is %w; give each goroutine its own with Dup", op, ErrConcurrent)
	}
	c.span = profile.Collective()
	heartbeat.Waits.Start()
	return nil
}

func (c *Comm) end() {
	c.span.End()
	heartbeat.Waits.End()
	c.collective.Store(false)
	leave()
}

func (c *Comm) checkRank(op string, rank int) error {
	if rank < 0 || rank >= c.size {
		return fmt.Errorf("mpi: %s: there is no rank %d; ranks run from 0 to %d", op, rank, c.size-1)
	}
	return nil
}
