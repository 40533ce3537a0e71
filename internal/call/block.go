package call

import (
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/mpi"
)

// A Block is the slot of strings or records, of which every rank has the same.
type Block struct {
	Name   string
	Intent Intent
	Axes   int
	// Show returns the value for a report of ranks that disagree.
	Show func() string
	abi.Block
}

// Bind passes the block's value, or only its shape if it is an output.
func (s *Block) Bind(c *Call) {
	c.slots, c.Step = append(c.slots, s), c.Step.Int(s.Count(s.Axes))
	if s.Intent.Read() {
		c.Step = c.Step.Bytes(s.Bytes)
	}
}

func (s *Block) checkReturn(c *Call) error {
	if s.Intent.Written() && c.Model != Serial {
		c.Step = c.Step.Int(s.Count(s.Axes)).Bytes(s.Bytes)
	}
	return Blame(s.Name, s.Err)
}

func (s *Block) combine(c *Call, failed bool) error {
	if !s.Intent.Written() || failed || c.Model != Serial {
		return nil
	}
	return Blame(s.Name, Broadcast(c.team.Comm(), &s.Block, 0))
}

func (s *Block) enter(*Call) error      { return nil }
func (s *Block) exit(*Call, bool) error { return nil }
func (s *Block) release()               {}
func (s *Block) String() string         { return s.Name + " = " + s.Show() }

// Broadcast gives all ranks the root's block. Collective.
func Broadcast(c *mpi.Comm, b *abi.Block, root int) error {
	const size, width, exists, extents = 0, 1, 2, 3
	header := append([]int{len(b.Bytes), b.Width, 0}, b.Extents[:]...)
	if b.Exists {
		header[exists] = 1
	}
	if err := mpi.Bcast(c, header, root); err != nil {
		return err
	}
	b.Resize(header[size], 1)
	b.Width, b.Exists = header[width], header[exists] == 1
	copy(b.Extents[:], header[extents:])
	return mpi.Bcast(c, b.Bytes, root)
}

// A Hook is the slot of an argument that only the body's driver knows how to finish.
type Hook struct {
	Name string
	// Finish follows the body and the vote on its outcome. Collective.
	Finish func(c *Call, failed bool) error
}

// Bind adds the hook to the call.
func (s *Hook) Bind(c *Call) { c.slots = append(c.slots, s) }

func (s *Hook) enter(*Call) error               { return nil }
func (s *Hook) checkReturn(*Call) error         { return nil }
func (s *Hook) combine(*Call, bool) error       { return nil }
func (s *Hook) exit(c *Call, failed bool) error { return Blame(s.Name, s.Finish(c, failed)) }
func (s *Hook) release()                        {}
func (s *Hook) String() string                  { return s.Name }
