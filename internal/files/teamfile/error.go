package teamfile

import (
	"errors"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/internal/base/infile"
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

// Share returns the same error on all ranks, without the path in it, or nil if none has one. Collective.
func Share(t *team.Team, err error) error { return t.Share(infile.WithoutPath(err)) }

// FirstFault returns, on all ranks, the least position at which a rank has a fault, and that fault's
// message. The message is empty if none has one. A nil team stands for this process alone.
// Collective, inside an operation.
func FirstFault(t *team.Team, position int, fault error) (first int, message string, err error) {
	if fault != nil {
		message = fault.Error()
	}
	if t == nil {
		return position, message, nil
	}
	c := t.Comm()
	key := []int{math.MaxInt}
	if fault != nil {
		key[0] = position*c.Size() + c.Rank()
	}
	if err := mpi.Allreduce(c, key, mpi.Min); err != nil || key[0] == math.MaxInt {
		return 0, "", err
	}
	message, err = t.Voter().Text(message, key[0]%c.Size())
	return key[0] / c.Size(), message, err
}
