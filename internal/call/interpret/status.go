package interpret

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

var errStatus = errors.New("a STATUS argument means failure")

// status returns the first STATUS argument that means failure.
func (a *Activation) status() (*hpf.Arg, int) {
	for _, d := range a.statuses {
		if n := a.scalars[d.Index].value().Int; d.Status.Fails(n) && !a.values[d.Index].Absent {
			return d, n
		}
	}
	return nil, 0
}

// A StatusError says that the routine set a STATUS argument. Package bound converts it to an extrinsic.StatusError.
type StatusError struct {
	Rank    int
	Value   int
	Message string
	Index   [layout.MaxAxes]int
	Where   string
}

func (e *StatusError) Error() string {
	where := cmp.Or(e.Where, fmt.Sprint("on rank ", e.Rank))
	if e.Message != "" {
		return fmt.Sprintf("the routine set it to %d %s: %s", e.Value, where, e.Message)
	}
	return fmt.Sprintf("the routine set it to %d %s, which means failure", e.Value, where)
}

// fetchStatus gives all ranks the failing rank's STATUS and MESSAGE, if that is what err is about. Collective.
func (a *Activation) fetchStatus(t *team.Team, err error) error {
	if a.each != nil && errors.Is(err, call.ErrCell) {
		return a.each.fetchFailure(t)
	} else if !errors.Is(err, errStatus) {
		return err
	}
	rank := 0
	if one := (*agree.RankError)(nil); errors.As(err, &one) {
		rank = one.Rank
	}
	const index, value = 0, 1
	status, message := make([]int, 2), new(abi.Block)
	if d, n := a.status(); d != nil {
		if status[index], status[value] = d.Index, n; d.Status.Message != nil {
			message = a.values[d.Status.Message.Index].Block
		}
	}
	err = t.Do("fetching the status", 0, nil, nil, func() error {
		return errors.Join(mpi.Bcast(t.Comm(), status, rank), call.Broadcast(t.Comm(), message, rank))
	})
	if err != nil {
		return err
	}
	return call.Blame(a.params[status[index]].Name, &StatusError{Rank: rank, Value: status[value], Message: trimmed(message.Bytes)})
}
