package redistribute

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/relay"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
)

// A Mover moves arrays among the ranks of a communicator. It keeps recent plans
// and 2 MiB of buffers. One goroutine at a time may use it.
type Mover struct {
	private
	comm       *mpi.Comm // private, for the data
	voter      *agree.Voter
	host       []int // the ranks of this one's host, ascending
	near       []int // those that can share memory with it
	busy       atomic.Bool
	plans      planCache
	copier     kernel.Copier
	work       []kernel.Transfer
	moves      []move
	transfers  transferLists
	handshakes []handshake
	pipeline   pipeline
	buffers    []byte
	traffic    Traffic
	group      profile.Group
	pending    []*Exchange
	requests   []request
	announced  []*Plan
	loads      [2]relay.Load // out and in
}

// Traffic counts the bytes that have arrived in a rank's targets, by their route.
type Traffic struct {
	Local    int // from its own memory
	Shared   int // from another rank, in one copy
	Messages int // from another rank, through MPI
}

// NewMover returns a mover for the ranks of c. Its operations count as
// collective calls on c, which must outlive it.
//
// Collective.
func NewMover(c *mpi.Comm) (*Mover, error) {
	own, err := c.Dup()
	if err != nil {
		return nil, err
	}
	m := &Mover{comm: own, voter: agree.New(c), copier: kernel.Copier{Recalls: true}, group: profile.Group(c.Fortran())}
	hidden.Set(&m.private, internals{m})
	// Ranks cannot agree on a failure in the middle of a move.
	if err := own.AbortOnError(); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	if err := m.meetNeighbours(c); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *Mover) meetNeighbours(c *mpi.Comm) error {
	host, err := c.SplitByHost()
	if err != nil {
		return err
	}
	me, all := []int{c.Rank(), 0}, make([]int, 2*host.Size())
	if shm.Enabled {
		me[1] = 1
	}
	err = mpi.Allgather(host, me, all)
	for other := range slices.Chunk(all, 2) {
		if m.host = append(m.host, other[0]); shm.Enabled && other[1] == 1 {
			m.near = append(m.near, other[0])
		}
	}
	return errors.Join(err, host.Free())
}

// Close completes any exchange that has not been waited for, and releases the
// mover's communicator.
//
// Collective.
func (m *Mover) Close() (err error) {
	for len(m.pending) > 0 && err == nil {
		err = m.pending[0].Wait()
	}
	return errors.Join(err, m.comm.Free())
}

// Traffic returns this rank's totals since the mover was made.
//
// Not collective.
func (m *Mover) Traffic() Traffic { return m.traffic }

// count tells the profile what the moves of an operation bring to this rank.
func (m *Mover) count(op string, moves []move) {
	for _, x := range moves {
		arriving := x.plan.receives
		if op == "AddShadows" { // it follows its plan backwards
			arriving = x.plan.sends
		}
		m.group.Arrived(m.comm.Rank(), elements(x.plan.local)*x.size, true)
		for _, t := range arriving {
			m.group.Arrived(t.peer, t.size*x.size, false)
		}
	}
}

func (m *Mover) isNear(rank int) bool {
	_, near := slices.BinarySearch(m.near, rank)
	return near
}
