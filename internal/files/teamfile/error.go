package teamfile

import (
	"errors"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/internal/base/infile"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
)

// A LineError is a fault in a file's contents.
type LineError struct {
	Line    int // from 1
	Message string
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Locate splits the failure of a file into its line, or 0, and a cause that names no path.
func Locate(err error) (line int, cause error) {
	if fault := (*LineError)(nil); errors.As(err, &fault) {
		return fault.Line, errors.New(fault.Message)
	}
	return 0, infile.WithoutPath(err)
}

// Share stops the work on all ranks, as [collective.Check] does, if any has an error.
// They get the same one, without the path in it. Collective.
func Share(t *team.Team, err error) { collective.Check(share(t, err)) }

func share(t *team.Team, err error) error { return t.Share(infile.WithoutPath(err)) }

// FirstFault returns, on all ranks, the least position at which a rank has a fault, and an error with
// that fault's message, or nil. A nil team stands for this process alone. Collective, in an operation's work.
func FirstFault(t *team.Team, position int, fault error) (first int, shared error) {
	if t == nil {
		return position, fault
	}
	c := t.Comm()
	key, message := []int{math.MaxInt}, ""
	if fault != nil {
		key[0], message = position*c.Size()+c.Rank(), fault.Error()
	}
	collective.Check(mpi.Allreduce(c, key, mpi.Min))
	if key[0] == math.MaxInt {
		return 0, nil
	}
	return key[0] / c.Size(), errors.New(collective.Must(t.Voter().Text(message, key[0]%c.Size())))
}
