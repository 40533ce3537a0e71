package runtime

import (
	"cmp"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
)

// A Team is a group of ranks that run GLOBAL code in step. One goroutine at a
// time may use it; an operation that overlaps another returns an error that
// wraps [mpi.ErrConcurrent].
type Team team.Team

func (t *Team) inner() *team.Team { return (*team.Team)(t) }

// A RankError is how all ranks receive an error that only some of them met. Its
// fields are Rank, the lowest in the team that failed, and Message. An error
// that reads the same on all ranks is returned as it is.
//
// So that ranks branch alike, [errors.Is] finds the original's sentinels, such as
// io.EOF, on every rank, knowing them by type and text. [errors.As] finds nothing
// inside a RankError on any.
type RankError = agree.RankError

// ErrMismatch marks the error that ranks get when they make different collective
// calls, or pass different arguments.
var ErrMismatch = agree.ErrMismatch

// Join returns a team of the ranks of c, for a program that starts MPI itself.
// Trine's messages never meet those on c. Close the team before MPI ends.
//
//	err := mpi.Init() // joins the running MPI
//	c, err := mpi.FromFortran(handle)
//	t, err := runtime.Join(c)
//
// Collective over c.
func Join(c *mpi.Comm) (*Team, error) {
	own, err := c.Dup()
	if err != nil {
		return nil, fmt.Errorf("runtime.Join: %w", err)
	}
	t, err := newTeam(own)
	if err != nil {
		return nil, fmt.Errorf("runtime.Join: %w", err)
	}
	if err = cmp.Or(t.inner().Watch(), team.CheckSettings()); err == nil && len(t.inner().Neighbours()) < t.Size() {
		err = mpibuild.UnsafeBetweenHosts
	}
	if err = t.Agree(err); err != nil {
		_ = t.Close() // the first error says more
		return nil, err
	}
	return t, nil
}

func newTeam(c *mpi.Comm) (*Team, error) {
	t, err := team.New(c)
	if err != nil {
		return nil, err
	}
	t.Keep("BLAS threads", 1, limitBLAS())
	return (*Team)(t), nil
}

// Rank returns the caller's rank in the team, from 0.
//
// Not collective.
func (t *Team) Rank() int { return t.inner().Comm().Rank() }

// Size returns the number of ranks.
//
// Not collective.
func (t *Team) Size() int { return t.inner().Comm().Size() }

// Comm returns a communicator of the team for the program's own messages. Trine
// sends none on it.
//
// Not collective.
func (t *Team) Comm() *mpi.Comm { return t.inner().UserComm() }

// Printf prints to standard output on rank 0, and does nothing on the others.
//
// Not collective.
func (t *Team) Printf(format string, args ...any) {
	if t.Rank() == 0 {
		fmt.Printf(format, args...)
	}
}

// Agree returns nil if err is nil on all ranks, and otherwise the same error on
// all: see [RankError]. Use it after work that can fail on one rank alone.
//
// Collective.
func (t *Team) Agree(err error) error {
	const op = "Team.Agree"
	if refused := t.inner().Enter(); refused != nil {
		return fmt.Errorf("%s: %w", op, refused)
	}
	defer t.inner().Leave()
	return t.inner().Voter().Vote(agree.Of(op), err, func() string { return op })
}

// Split returns a team of the ranks that passed the same color, in their present
// order. A negative color joins none and returns nil.
//
// Collective.
func (t *Team) Split(color int) (part *Team, err error) {
	if color > math.MaxInt32 {
		err = fmt.Errorf("color %d is above the limit of %d", color, math.MaxInt32)
	}
	err = t.inner().Do("Team.Split", 0, err, nil, func() error {
		c, err := t.inner().Comm().Split(color, 0)
		if c != nil {
			part, err = newTeam(c)
		}
		return err
	})
	return part, err
}

// Close releases the communicators and process grids of a team from [Join] or
// [Team.Split]. Its arrays can still be read locally. Closing a team again, or
// closing nil, does nothing.
//
// Collective, and safe to defer: a rank that leaves early does not wait here for
// ranks that are waiting for it.
func (t *Team) Close() error {
	if t == nil || t.inner().Closed() {
		return nil
	}
	err := t.inner().Enter()
	if err == nil {
		defer t.inner().Leave()
		err = t.inner().Close()
	}
	if err != nil {
		return fmt.Errorf("Team.Close: %w", err)
	}
	return nil
}
